/* Acrobot-v1: two hanging links with a motor between them, as in Sutton and Barto's book,
 * integrated by the fourth-order Runge-Kutta method. Each link has a mass, a length and an inertia
 * of 1, and its centre of mass half-way. The constants below have those multiplied out. */
#include "envs/task_simd.h"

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

/* The quantities that are observed, in Gymnasium's order. */
enum { OBSERVATIONS = 6 };
static const int OBSERVED[OBSERVATIONS] = {COS_1, SIN_1, COS_2, SIN_2, SPIN_1, SPIN_2};

/* The functions below work on a copy of one vector of the state, `links`: [QUANTITIES]. */
static inline void update_trigonometry(doubles *links) {
    const doubles_sine_cosine inner = doubles_sincos(links[ANGLE_1]);
    const doubles_sine_cosine outer = doubles_sincos(links[ANGLE_2]);
    links[COS_1] = inner.cosine;
    links[SIN_1] = inner.sine;
    links[COS_2] = outer.cosine;
    links[SIN_2] = outer.sine;
}

static void reset(gt_task_block *block, int lane) {
    acrobot_state *state = block->state;
    doubles links[QUANTITIES];
    for (int i = 0; i < VARIABLES; i++) {
        /* Gymnasium rounds the first state to float32. */
        links[i] = doubles_all((float)gt_numpy_uniform(&block->random[lane], -0.1, 0.1));
    }
    update_trigonometry(links);
    for (int i = 0; i < QUANTITIES; i++) {
        state->quantities[i][lane] = links[i][0];
    }
    for (int i = 0; i < OBSERVATIONS; i++) {
        gt_lane_observation(block, lane)[i] = (float)links[OBSERVED[i]][0];
    }
}

/* The equations of motion. rates: [VARIABLES], the derivatives with respect to time */
static inline void differentiate(const doubles *links, doubles torque, doubles *rates) {
    const doubles spin_1 = links[SPIN_1];
    const doubles spin_2 = links[SPIN_2];
    const doubles inertia = 3.5 + links[COS_2];
    const doubles coupling = 1.25 + 0.5 * links[COS_2];
    const doubles outer_weight =
        0.5 * GRAVITY * (links[SIN_1] * links[COS_2] + links[COS_1] * links[SIN_2]);
    const doubles inner_load = 1.5 * GRAVITY * links[SIN_1] + outer_weight -
                               links[SIN_2] * spin_2 * (0.5 * spin_2 + spin_1);
    const doubles outer_load = torque - outer_weight - 0.5 * spin_1 * spin_1 * links[SIN_2];
    const doubles inverse = 1 / (1.25 * inertia - coupling * coupling);
    rates[ANGLE_1] = spin_1;
    rates[ANGLE_2] = spin_2;
    rates[SPIN_1] = -(1.25 * inner_load + coupling * outer_load) * inverse;
    rates[SPIN_2] = (inertia * outer_load + coupling * inner_load) * inverse;
}

/* One vector of lanes in the course of a step. */
typedef struct {
    int first; /* its first lane */
    doubles torque;
    doubles start[VARIABLES];
    doubles links[QUANTITIES];                    /* where the next stage takes the derivatives */
    doubles rates[RUNGE_KUTTA_STAGES][VARIABLES]; /* what each stage found */
} vector_step;

static inline void begin_step(const gt_task_block *block, int first, vector_step *vector) {
    const acrobot_state *state = block->state;
    vector->first = first;
    vector->torque = gt_read_actions(block, first) - 1;
    for (int i = 0; i < QUANTITIES; i++) {
        vector->links[i] = doubles_load(&state->quantities[i][first]);
    }
    for (int i = 0; i < VARIABLES; i++) {
        vector->start[i] = vector->links[i];
    }
}

/* Moves the variables to where the stage after this one looks. */
static inline void look_ahead(vector_step *vector, int stage) {
    const double time = stage < RUNGE_KUTTA_STAGES - 2 ? TIME_STEP / 2 : TIME_STEP;
    for (int i = 0; i < VARIABLES; i++) {
        vector->links[i] = vector->start[i] + time * vector->rates[stage][i];
    }
}

/* Moves them to the end of the step, by the weighted mean of all stages. */
static inline void advance(vector_step *vector) {
    doubles *links = vector->links;
    for (int i = 0; i < VARIABLES; i++) {
        const doubles sum = vector->rates[0][i] + 2 * vector->rates[1][i] +
                            2 * vector->rates[2][i] + vector->rates[3][i];
        links[i] = vector->start[i] + TIME_STEP / 6 * sum;
    }
    links[ANGLE_1] = doubles_wrap_angle(links[ANGLE_1]);
    links[ANGLE_2] = doubles_wrap_angle(links[ANGLE_2]);
    links[SPIN_1] = doubles_clamp(links[SPIN_1], -MAX_SPIN_1, MAX_SPIN_1);
    links[SPIN_2] = doubles_clamp(links[SPIN_2], -MAX_SPIN_2, MAX_SPIN_2);
}

static inline void finish_step(gt_task_block *block, const vector_step *vector) {
    acrobot_state *state = block->state;
    const doubles *links = vector->links;
    for (int i = 0; i < QUANTITIES; i++) {
        doubles_store(&state->quantities[i][vector->first], links[i]);
    }
    doubles observation[OBSERVATIONS];
    for (int i = 0; i < OBSERVATIONS; i++) {
        observation[i] = links[OBSERVED[i]];
    }
    const doubles tip_height = links[SIN_1] * links[SIN_2] - links[COS_1] * (1 + links[COS_2]);
    const double_bits reached_goal = (double_bits)(tip_height > 1);
    const gt_vector_outputs outputs = {
        .observation = observation,
        .observation_count = OBSERVATIONS,
        .reward = doubles_select(reached_goal, doubles_all(0), doubles_all(-1)),
        .terminated = reached_goal,
    };
    gt_write_outputs(block, vector->first, outputs);
}

/* Each stage waits for the one before it, so all vectors go through the stages together. The
 * processor then works on one while it waits for another. */
static void step(gt_task_block *block) {
    vector_step vectors[GT_TASK_LANES / DOUBLE_LANES];
    int count = 0;
    for (int first = 0; first < block->lane_count; first += DOUBLE_LANES) {
        if (gt_any_lane_runs(block, first)) {
            begin_step(block, first, &vectors[count++]);
        }
    }
    for (int stage = 0; stage < RUNGE_KUTTA_STAGES; stage++) {
        for (int v = 0; v < count; v++) {
            differentiate(vectors[v].links, vectors[v].torque, vectors[v].rates[stage]);
            if (stage < RUNGE_KUTTA_STAGES - 1) {
                look_ahead(&vectors[v], stage);
            } else {
                advance(&vectors[v]);
            }
        }
        for (int v = 0; v < count; v++) {
            update_trigonometry(vectors[v].links);
        }
    }
    for (int v = 0; v < count; v++) {
        finish_step(block, &vectors[v]);
    }
}

static const float OBSERVATION_BOUNDS[][2] = {
    {-1, 1}, {-1, 1}, {-1, 1}, {-1, 1}, {-12.566371F, 12.566371F}, {-28.274334F, 28.274334F}};

const gt_task GT_THIS_BUILD(gt_acrobot) = {
    .id = "Acrobot-v1",
    /* It drives the joint in the direction in which it already turns, which pumps energy in. */
    .heuristic = " if angular_velocity2 > 0: return 2\n return 0\n",
    .observation_bounds = OBSERVATION_BOUNDS,
    .max_episode_steps = 500,
    .state_size = sizeof(acrobot_state),
    .reset = reset,
    .step = step,
};
