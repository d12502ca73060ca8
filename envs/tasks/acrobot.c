/* Acrobot-v1: two hanging links with a motor between them, as in Sutton and Barto's book,
 * integrated by the fourth-order Runge-Kutta method. Each link has a mass, a length and an inertia
 * of 1, and its centre of mass half-way. The constants below have those multiplied out. */
#include "base/error.h"
#include "base/floats.h"
#include "envs/task.h"

/* The variables that are integrated. A spin is an angular velocity. */
enum { ANGLE_1, ANGLE_2, SPIN_1, SPIN_2, VARIABLES };
/* The state keeps these too, since both the observation and the next step need them. */
enum { COS_1 = VARIABLES, SIN_1, COS_2, SIN_2, QUANTITIES };
enum { RUNGE_KUTTA_STAGES = 4 };

typedef struct {
    gt_lane_doubles quantities[QUANTITIES];
} acrobot_state;

static const double GRAVITY = 9.8;
static const double TIME_STEP = 0.2;
static const double MAX_SPIN_1 = 4 * M_PI;
static const double MAX_SPIN_2 = 9 * M_PI;

/* The integrator works on a copy of one lane, which is called `links`: [QUANTITIES]. */
static void load_lane(const acrobot_state *state, int lane, double *links) {
    for (int i = 0; i < QUANTITIES; i++) {
        links[i] = state->quantities[i][lane];
    }
}

static void store_lane(acrobot_state *state, int lane, const double *links) {
    for (int i = 0; i < QUANTITIES; i++) {
        state->quantities[i][lane] = links[i];
    }
}

static void update_trigonometry(double *links) {
    links[COS_1] = cos(links[ANGLE_1]);
    links[SIN_1] = sin(links[ANGLE_1]);
    links[COS_2] = cos(links[ANGLE_2]);
    links[SIN_2] = sin(links[ANGLE_2]);
}

static void observe(const double *links, float *observation) {
    const int order[] = {COS_1, SIN_1, COS_2, SIN_2, SPIN_1, SPIN_2};
    for (int i = 0; i < GT_COUNT(order); i++) {
        observation[i] = (float)links[order[i]];
    }
}

static void reset(gt_task_block *block, int lane) {
    double links[QUANTITIES];
    for (int i = 0; i < VARIABLES; i++) {
        /* Gymnasium rounds the first state to float32. */
        links[i] = (float)gt_numpy_uniform(&block->random[lane], -0.1, 0.1);
    }
    update_trigonometry(links);
    store_lane(block->state, lane, links);
    observe(links, gt_lane_observation(block, lane));
}

/* The equations of motion. rates: [VARIABLES], the derivatives with respect to time */
static inline void differentiate(const double *links, double torque, double *rates) {
    const double spin_1 = links[SPIN_1];
    const double spin_2 = links[SPIN_2];
    const double inertia = 3.5 + links[COS_2];
    const double coupling = 1.25 + 0.5 * links[COS_2];
    const double outer_weight =
        0.5 * GRAVITY * (links[SIN_1] * links[COS_2] + links[COS_1] * links[SIN_2]);
    const double inner_load = 1.5 * GRAVITY * links[SIN_1] + outer_weight -
                              links[SIN_2] * spin_2 * (0.5 * spin_2 + spin_1);
    const double outer_load = torque - outer_weight - 0.5 * spin_1 * spin_1 * links[SIN_2];
    const double inverse = 1 / (1.25 * inertia - coupling * coupling);
    rates[ANGLE_1] = spin_1;
    rates[ANGLE_2] = spin_2;
    rates[SPIN_1] = -(1.25 * inner_load + coupling * outer_load) * inverse;
    rates[SPIN_2] = (inertia * outer_load + coupling * inner_load) * inverse;
}

/* Advances the variables by one time step. */
static void integrate(double *links, double torque) {
    double rates[RUNGE_KUTTA_STAGES][VARIABLES];
    differentiate(links, torque, rates[0]);
    for (int stage = 1; stage < RUNGE_KUTTA_STAGES; stage++) {
        const double time = stage < RUNGE_KUTTA_STAGES - 1 ? TIME_STEP / 2 : TIME_STEP;
        double ahead[QUANTITIES];
        for (int i = 0; i < VARIABLES; i++) {
            ahead[i] = links[i] + time * rates[stage - 1][i];
        }
        update_trigonometry(ahead);
        differentiate(ahead, torque, rates[stage]);
    }
    for (int i = 0; i < VARIABLES; i++) {
        links[i] += TIME_STEP / 6 * (rates[0][i] + 2 * rates[1][i] + 2 * rates[2][i] + rates[3][i]);
    }
}

/* The same angle between -pi and pi. */
static double wrap(double angle) {
    return fabs(angle) > M_PI ? remainder(angle, 2 * M_PI) : angle;
}

static void step_lane(gt_task_block *block, int lane) {
    const double torque = *gt_lane_action(block, lane) - 1;
    double links[QUANTITIES];
    load_lane(block->state, lane, links);
    integrate(links, torque);
    links[ANGLE_1] = wrap(links[ANGLE_1]);
    links[ANGLE_2] = wrap(links[ANGLE_2]);
    links[SPIN_1] = gt_clamp(links[SPIN_1], -MAX_SPIN_1, MAX_SPIN_1);
    links[SPIN_2] = gt_clamp(links[SPIN_2], -MAX_SPIN_2, MAX_SPIN_2);
    update_trigonometry(links);
    store_lane(block->state, lane, links);

    const double tip_height = links[SIN_1] * links[SIN_2] - links[COS_1] * (1 + links[COS_2]);
    const bool reached_goal = tip_height > 1;
    observe(links, gt_lane_observation(block, lane));
    block->terminated[lane] = reached_goal;
    block->rewards[lane] = reached_goal ? 0 : -1;
}

static void step(gt_task_block *block) {
    gt_step_running_lanes(block, step_lane);
}

const gt_task GT_THIS_BUILD(gt_acrobot) = {
    .id = "Acrobot-v1",
    /* It drives the joint in the direction in which it already turns, which pumps energy in. */
    .heuristic = " if angular_velocity2 > 0: return 2\n return 0\n",
    .max_episode_steps = 500,
    .state_size = sizeof(acrobot_state),
    .reset = reset,
    .step = step,
};
