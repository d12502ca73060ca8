/* LunarLander-v3 and LunarLanderContinuous-v3: the terrain, the engines, the wind and the rewards.
 * These are as in Gymnasium, and so is every random draw. The motion, in envs/lander, approximates
 * Box2D's. docs/tasks.md has the measured error. */
#include "envs/lander/dynamics.h"
#include "envs/task.h"

enum { VECTORS = GT_TASK_LANES / LANES };
enum { VERTICES = 11, PAD_VERTEX = VERTICES / 2 };
enum { X, Y, X_VELOCITY, Y_VELOCITY, ANGLE, SPIN, FIRST_LEG, OBSERVATIONS = FIRST_LEG + LEGS };
enum { NO_ENGINE, LEFT_ENGINE, MAIN_ENGINE, RIGHT_ENGINE };

enum { GRAVITY, ENABLE_WIND, WIND_POWER, TURBULENCE_POWER };
static const gt_task_argument ARGUMENTS[] = {
    [GRAVITY] = {.name = "gravity", .fallback = -10, .above = -12, .below = 0},
    [ENABLE_WIND] = {.name = "enable_wind", .above = -1, .below = 2},
    [WIND_POWER] = {.name = "wind_power", .fallback = 15, .above = -1e3, .below = 1e3},
    [TURBULENCE_POWER] = {.name = "turbulence_power", .fallback = 1.5, .above = -1e3, .below = 1e3},
    /* It has chosen between the two tasks already. */
    {.name = "continuous", .above = -1, .below = 2},
    {0},
};

static const float WORLD_WIDTH = PIXELS(600);
static const float WORLD_HEIGHT = PIXELS(400);
static const float PAD_HEIGHT = PIXELS(100);
static const float EDGE_WIDTH = PIXELS(60);
/* There is no ground past the first and the last vertex, so the edges there fall this far. */
static const float CLIFF_DEPTH = 100;

static const float MAIN_ENGINE_POWER = 13;
static const float SIDE_ENGINE_POWER = 0.6F;
static const double MAX_FIRST_PUSH = 1000;
enum { MAX_WIND_PHASE = 9999 };

/* Gymnasium creates the legs out of place. Box2D's first step pulls them to this angle, and the
 * first push meanwhile turns the lander by this much for each unit of its sideways impulse. */
static const float FIRST_OPENING = 0.492F;
static const float FIRST_SPIN_PER_IMPULSE = -0.0226F;
/* The centre of mass lies this far above the hull's origin before that. */
static const float FIRST_CENTRE_HEIGHT = 0.0984F;

/* What differs from lane to lane, and is worked on one lane at a time. */
typedef struct {
    float heights[VERTICES];
    int wind_phase, turbulence_phase;
} lander_episode;

typedef struct {
    landers vectors[VECTORS];
    lanes shaping[VECTORS]; /* of the last observation */
    lander_episode episodes[GT_TASK_LANES];
} lander_state;

/* What acts on the landers in one step. */
typedef struct {
    lanes main_power;     /* from 0 to 1 */
    lanes side_power;     /* from -1 for the left engine to 1 for the right */
    lanes dispersions[2]; /* the engines' scatter */
    lanes wind, turbulence;
} lander_controls;

static void draw_terrain(gt_numpy_random *random, float *heights) {
    double drawn[VERTICES + 1];
    for (int i = 0; i <= VERTICES; i++) {
        drawn[i] = gt_numpy_uniform(random, 0, WORLD_HEIGHT / 2);
    }
    for (int i = PAD_VERTEX - 2; i <= PAD_VERTEX + 2; i++) {
        drawn[i] = PAD_HEIGHT;
    }
    for (int i = 0; i < VERTICES; i++) {
        const double before = drawn[i > 0 ? i - 1 : VERTICES];
        heights[i] = (float)(0.33 * (before + drawn[i] + drawn[i + 1]));
    }
}

static void set_normal(point *normal, int lane, float rise) {
    const float length = sqrtf(EDGE_WIDTH * EDGE_WIDTH + rise * rise);
    normal->x[lane] = -rise / length;
    normal->y[lane] = EDGE_WIDTH / length;
}

static void set_nearby_ground(nearby_ground *ground, int lane, const float *heights, float x) {
    const int vertex = (int)fminf(VERTICES - 1, fmaxf(0, x / EDGE_WIDTH + 0.5F));
    const float height = heights[vertex];
    ground->index[lane] = (float)vertex;
    ground->vertex.x[lane] = (float)vertex * EDGE_WIDTH;
    ground->vertex.y[lane] = height;
    set_normal(&ground->left_normal, lane, vertex > 0 ? height - heights[vertex - 1] : CLIFF_DEPTH);
    set_normal(&ground->right_normal, lane,
               vertex + 1 < VERTICES ? heights[vertex + 1] - height : -CLIFF_DEPTH);
}

/* The strength of the wind, from -1 to 1. It never repeats. */
static float next_gust(int *phase) {
    const double time = (*phase)++;
    return (float)tanh(sin(0.02 * time) + sin(M_PI * 0.01 * time));
}

/* Draws what is random in one lane's step. The wind blows only while no leg is down. */
static inline void draw_disturbances(gt_task_block *block, int slot, lander_controls *controls) {
    lander_state *state = block->state;
    const lander_leg *legs = state->vectors[slot / LANES].legs;
    const int lane = slot % LANES;
    if (block->arguments[ENABLE_WIND] != 0 && !legs[0].is_down[lane] && !legs[1].is_down[lane]) {
        lander_episode *episode = &state->episodes[slot];
        controls->wind[lane] =
            (float)block->arguments[WIND_POWER] * next_gust(&episode->wind_phase);
        controls->turbulence[lane] =
            (float)block->arguments[TURBULENCE_POWER] * next_gust(&episode->turbulence_phase);
    }
    for (int i = 0; i < 2; i++) {
        controls->dispersions[i][lane] =
            PIXELS((float)gt_numpy_uniform(&block->random[slot], -1, 1));
    }
}

/* observation: [OBSERVATIONS]. The velocity is that of the hull's own centre of mass. */
static inline void observe(const landers *lander, lanes *observation) {
    const point pin = point_add(lander->centre, pin_offset(lander));
    const point from_spin =
        point_scale(lander->axis, (CENTRE_HEIGHT - HULL_CENTRE_HEIGHT) * lander->spin);
    const point velocity = point_add(lander->velocity, from_spin);
    observation[X] = (pin.x - WORLD_WIDTH / 2) * (2 / WORLD_WIDTH);
    observation[Y] = (pin.y - (PAD_HEIGHT + LEG_DOWN)) * (2 / WORLD_HEIGHT);
    observation[X_VELOCITY] = velocity.x * (WORLD_WIDTH / 2 * TIME_STEP);
    observation[Y_VELOCITY] = velocity.y * (WORLD_HEIGHT / 2 * TIME_STEP);
    observation[ANGLE] = lander->angle;
    observation[SPIN] = lander->spin * (20 * TIME_STEP);
    for (int leg = 0; leg < LEGS; leg++) {
        observation[FIRST_LEG + leg] =
            lanes_select(lander->legs[leg].is_down, lanes_all(1), lanes_all(0));
    }
}

/* A step's reward is the change of this, less the cost of fuel. */
static inline lanes shaping_of(const lanes *observation) {
    const point position = {observation[X], observation[Y]};
    const point velocity = {observation[X_VELOCITY], observation[Y_VELOCITY]};
    const lanes distance = lanes_sqrt(dot(position, position));
    const lanes speed = lanes_sqrt(dot(velocity, velocity));
    return -100 * (distance + speed + lanes_abs(observation[ANGLE])) +
           10 * (observation[FIRST_LEG] + observation[FIRST_LEG + 1]);
}

static inline void write_observation(const gt_task_block *block, int slot,
                                     const lanes *observation) {
    float *written = gt_lane_observation(block, slot);
    for (int i = 0; i < OBSERVATIONS; i++) {
        written[i] = observation[i][slot % LANES];
    }
}

/* Puts one lander high above the ground, where the first push has taken it in one step. */
static void launch(landers *lander, int lane, const float *velocity, float spin) {
    lander->velocity.x[lane] = velocity[0];
    lander->velocity.y[lane] = velocity[1];
    lander->spin[lane] = spin;
    lander->centre.x[lane] = WORLD_WIDTH / 2 + TIME_STEP * velocity[0];
    lander->centre.y[lane] = WORLD_HEIGHT + FIRST_CENTRE_HEIGHT + TIME_STEP * velocity[1];
    lander->angle[lane] = TIME_STEP * spin;
    lander->axis.x[lane] = cosf(TIME_STEP * spin);
    lander->axis.y[lane] = sinf(TIME_STEP * spin);
    lander->hull_gap[lane] = WORLD_HEIGHT;
    lander->still_steps[lane] = 0;
    for (int index = 0; index < LEGS; index++) {
        lander_leg *leg = &lander->legs[index];
        leg->opening[lane] = FIRST_OPENING;
        leg->gap[lane] = WORLD_HEIGHT;
        leg->foot.x[lane] = leg->foot.y[lane] = 0;
        leg->normal.x[lane] = leg->normal.y[lane] = 0;
        leg->touches[lane] = leg->is_down[lane] = 0;
    }
}

/* As in Gymnasium, a reset includes one step with no engine. */
static void reset(gt_task_block *block, int slot) {
    lander_state *state = block->state;
    lander_episode *episode = &state->episodes[slot];
    landers *lander = &state->vectors[slot / LANES];
    gt_numpy_random *random = &block->random[slot];
    const int lane = slot % LANES;

    draw_terrain(random, episode->heights);
    float push[2];
    for (int i = 0; i < 2; i++) {
        push[i] = (float)gt_numpy_uniform(random, -MAX_FIRST_PUSH, MAX_FIRST_PUSH);
    }
    if (block->arguments[ENABLE_WIND] != 0) {
        episode->wind_phase = gt_numpy_integer(random, -MAX_WIND_PHASE, MAX_WIND_PHASE);
        episode->turbulence_phase = gt_numpy_integer(random, -MAX_WIND_PHASE, MAX_WIND_PHASE);
    }
    lander_controls controls = {0};
    lander->legs[0].is_down[lane] = lander->legs[1].is_down[lane] = 0;
    draw_disturbances(block, slot, &controls);

    const float sideways = TIME_STEP * (push[0] + controls.wind[lane]);
    const float velocity[2] = {sideways / MASS,
                               TIME_STEP * (push[1] / MASS + (float)block->arguments[GRAVITY])};
    launch(lander, lane, velocity,
           FIRST_SPIN_PER_IMPULSE * sideways + TIME_STEP * controls.turbulence[lane] / INERTIA);
    set_nearby_ground(&lander->ground, lane, episode->heights, lander->centre.x[lane]);

    lanes observation[OBSERVATIONS];
    observe(lander, observation);
    state->shaping[slot / LANES][lane] = shaping_of(observation)[lane];
    write_observation(block, slot, observation);
}

/* An engine pushes against its exhaust, which points from the pin to the nozzle. */
static inline void apply_controls(landers *lander, const lander_controls *controls, float gravity) {
    const lanes *dispersions = controls->dispersions;
    const point axis = lander->axis;
    const point pin = pin_offset(lander);

    const point main_exhaust = rotate(axis, -dispersions[1], -(PIXELS(4) + 2 * dispersions[0]));
    apply_impulse(lander, point_scale(main_exhaust, -MAIN_ENGINE_POWER * controls->main_power),
                  pin);

    const lanes outwards = 3 * dispersions[1] + lanes_copysign(PIXELS(12), controls->side_power);
    const point side_exhaust = rotate(axis, -outwards, -dispersions[0]);
    /* Gymnasium uses two different lengths for the height of the side engines. */
    const point side_mount = {-PIXELS(17) * axis.y, PIXELS(14) * axis.x};
    apply_impulse(lander,
                  point_scale(side_exhaust, -SIDE_ENGINE_POWER * lanes_abs(controls->side_power)),
                  point_add(pin, side_mount));

    const point hull_centre =
        rotate(axis, lanes_all(0), lanes_all(HULL_CENTRE_HEIGHT - CENTRE_HEIGHT));
    apply_impulse(lander, (point){TIME_STEP * controls->wind, lanes_all(0)}, hull_centre);
    lander->spin += controls->turbulence * (TIME_STEP / INERTIA);
    lander->velocity.y += TIME_STEP * gravity;
}

/* A continuous action fires the main engine above 0, and a side engine beyond 0.5 either way. Both
 * then run at half their power or more. */
static inline void read_actions(const gt_task_block *block, int first_slot,
                                lander_controls *controls) {
    lanes first = {0};
    lanes second = {0};
    for (int lane = 0; lane < LANES && first_slot + lane < block->lane_count; lane++) {
        const float *action = gt_lane_action(block, first_slot + lane);
        first[lane] = action[0];
        second[lane] = action[block->action_width - 1];
    }
    const lanes zero = lanes_all(0);
    const lanes one = lanes_all(1);
    if (block->action_width == 1) {
        controls->main_power = lanes_select((lane_bits)(first == MAIN_ENGINE), one, zero);
        controls->side_power = lanes_select((lane_bits)(first == RIGHT_ENGINE), one, zero) -
                               lanes_select((lane_bits)(first == LEFT_ENGINE), one, zero);
        return;
    }
    controls->main_power =
        lanes_select((lane_bits)(first > 0), (lanes_min(first, one) + 1) / 2, zero);
    controls->side_power = lanes_select((lane_bits)(lanes_abs(second) > 0.5F),
                                        lanes_min(one, lanes_max(-one, second)), zero);
}

static inline void prepare_step(gt_task_block *block, int vector, lander_controls *controls) {
    lander_state *state = block->state;
    landers *lander = &state->vectors[vector];
    *controls = (lander_controls){0};
    read_actions(block, vector * LANES, controls);
    for (int lane = 0; lane < LANES; lane++) {
        const int slot = vector * LANES + lane;
        if (slot >= block->lane_count || !block->running[slot]) {
            continue;
        }
        draw_disturbances(block, slot, controls);
        const float x = lander->centre.x[lane];
        if (fabsf(x - lander->ground.vertex.x[lane]) > EDGE_WIDTH / 2) {
            set_nearby_ground(&lander->ground, lane, state->episodes[slot].heights, x);
        }
    }
    apply_controls(lander, controls, (float)block->arguments[GRAVITY]);
}

static inline void report_step(gt_task_block *block, int vector, const lander_controls *controls) {
    lander_state *state = block->state;
    const landers *lander = &state->vectors[vector];
    lanes observation[OBSERVATIONS];
    observe(lander, observation);
    const lanes shaping = shaping_of(observation);
    const lanes fuel = 0.3F * controls->main_power + 0.03F * lanes_abs(controls->side_power);
    const lane_bits is_lost = lander->has_crashed | (lane_bits)(lanes_abs(observation[X]) >= 1);
    const lane_bits is_asleep = (lane_bits)(lander->still_steps >= SLEEP_STEPS);
    lanes reward = shaping - state->shaping[vector] - fuel;
    reward =
        lanes_select(is_asleep, lanes_all(100), lanes_select(is_lost, lanes_all(-100), reward));
    state->shaping[vector] = shaping;

    const lane_bits is_over = is_lost | is_asleep;
    for (int lane = 0; lane < LANES; lane++) {
        const int slot = vector * LANES + lane;
        if (slot < block->lane_count && block->running[slot]) {
            write_observation(block, slot, observation);
            block->rewards[slot] = reward[lane];
            block->terminated[slot] = is_over[lane] != 0;
        }
    }
}

static void step(gt_task_block *block) {
    lander_state *state = block->state;
    lander_controls controls[VECTORS];
    foot_contact contacts[VECTORS][LEGS];
    for (int vector = 0; vector < VECTORS; vector++) {
        prepare_step(block, vector, &controls[vector]);
    }
    advance(state->vectors, contacts, VECTORS);
    for (int vector = 0; vector < VECTORS; vector++) {
        report_step(block, vector, &controls[vector]);
    }
}

/* The controller that ships with Gymnasium. It leans towards the pad, and hovers higher when it is
 * further away. On the ground, it only brakes the fall. */
#define TURN_AND_LIFT                                                                              \
    " if left_leg + right_leg > 0.5:\n"                                                            \
    "  turn = 0\n"                                                                                 \
    "  lift = -0.5 * y_velocity\n"                                                                 \
    " else:\n"                                                                                     \
    "  lean = 0.5 * x + x_velocity\n"                                                              \
    "  if lean > 0.4: lean = 0.4\n"                                                                \
    "  elif lean < -0.4: lean = -0.4\n"                                                            \
    "  turn = 0.5 * lean - 0.5 * angle - angular_velocity\n"                                       \
    "  if x > 0: lift = 0.275 * x - 0.5 * y - 0.5 * y_velocity\n"                                  \
    "  else: lift = -0.275 * x - 0.5 * y - 0.5 * y_velocity\n"

static const float OBSERVATION_BOUNDS[][2] = {
    {-2.5F, 2.5F}, {-2.5F, 2.5F}, {-10, 10}, {-10, 10}, {-6.2831855F, 6.2831855F},
    {-10, 10},     {0, 1},        {0, 1}};

const gt_task GT_THIS_BUILD(gt_lunar_lander) = {
    .id = "LunarLander-v3",
    .heuristic = TURN_AND_LIFT " if lift > turn and lift > -turn and lift > 0.05: return 2\n"
                               " if turn < -0.05: return 3\n"
                               " if turn > 0.05: return 1\n"
                               " return 0\n",
    .is_approximate = true,
    .arguments = ARGUMENTS,
    .observation_bounds = OBSERVATION_BOUNDS,
    .max_episode_steps = 1000,
    .state_size = sizeof(lander_state),
    .reset = reset,
    .step = step,
};

const gt_task GT_THIS_BUILD(gt_lunar_lander_continuous) = {
    .id = "LunarLanderContinuous-v3",
    .heuristic = TURN_AND_LIFT
    " return (min(max(20 * lift - 1, -1), 1), min(max(-20 * turn, -1), 1))\n",
    .is_approximate = true,
    .arguments = ARGUMENTS,
    .observation_bounds = OBSERVATION_BOUNDS,
    .max_episode_steps = 1000,
    .state_size = sizeof(lander_state),
    .reset = reset,
    .step = step,
};
