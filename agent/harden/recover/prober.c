#include "harden/recover/prober.h"

#include "base/floats.h"

enum { BATCH = 512 };

/* A bound that lies more widths of the visited range than this beyond it is as good as none. The
 * questions then go that many widths beyond it. */
static const double FARTHEST_BOUND = 100;
static const double UNBOUNDED_REACH = 3;

/* The ways of making up a state, which are equally common. */
enum { BESIDE_VISITED, AROUND_VISITED, PARTLY_UNIFORM, UNIFORM, STATE_KINDS };
static const double BESIDE_RADIUS = 0.2;
static const double AROUND_RADIUS = 1;
static const double UNIFORM_INPUT_SHARE = 0.3;

/* `direction` is -1 for the lower limit, and 1 for the upper. */
static float limit_of_questions(double visited, double bound, double width, double direction) {
    if (direction * (bound - visited) <= FARTHEST_BOUND * width) {
        return (float)bound;
    }
    return (float)gt_clamp(visited + direction * UNBOUNDED_REACH * width, -FLT_MAX, FLT_MAX);
}

static gt_probed_input survey_input(const gt_prober *prober, int input) {
    gt_moments moments = {0};
    gt_probed_input found = {.low = INFINITY, .high = -INFINITY};
    for (int index = 0; index < prober->visited->count; index++) {
        const float value = gt_sample_at(prober->visited, index)[input];
        gt_moments_add(&moments, value);
        found.low = fminf(found.low, value);
        found.high = fmaxf(found.high, value);
        found.is_smooth = found.is_smooth || value != truncf(value);
    }
    found.mean = moments.mean;
    found.std = gt_moments_std(&moments);
    found.is_smooth = found.is_smooth && found.low < found.high;

    const float *bounds = prober->env->def.observation_bounds;
    if (found.is_smooth && bounds && input < prober->observation_count) {
        const double width = (double)found.high - found.low;
        found.low = limit_of_questions(found.low, bounds[2 * input], width, -1);
        found.high = limit_of_questions(found.high, bounds[2 * input + 1], width, 1);
    }
    return found;
}

bool gt_prober_holds_fixed(const gt_prober *prober, int input) {
    const float *bounds = prober->env->def.observation_bounds;
    const bool has_one_value = bounds && bounds[2 * input] == bounds[2 * input + 1];
    const bool has_levels = prober->env->levels[2 * input + 1] > 0;
    return prober->inputs[input].low == prober->inputs[input].high && !has_levels && !has_one_value;
}

static double action_std(const gt_samples *visited, int dimension) {
    gt_moments moments = {0};
    for (int index = 0; index < visited->count; index++) {
        const float *sample = gt_sample_at(visited, index);
        gt_moments_add(&moments, sample[visited->inputs + GT_SAMPLE_SCORES + dimension]);
    }
    return gt_moments_scale(&moments);
}

gt_status gt_prober_open(gt_prober *prober, gt_arena *arena, gt_error *error) {
    const gt_spaces *spaces = &prober->env->spaces;
    prober->observation_count = spaces->observation_count - prober->definitions->count;
    prober->inputs = GT_NEW(arena, gt_probed_input, spaces->observation_count);
    prober->action_stds = GT_NEW(arena, double, spaces->action_count);
    prober->observations = GT_NEW(arena, float, (BATCH * spaces->observation_count));
    prober->actions = GT_NEW(arena, float, (BATCH * gt_action_width(spaces)));
    prober->scores = GT_NEW(arena, float, (BATCH * spaces->action_count));
    GT_TRY(gt_arena_check(arena, error));
    for (int i = 0; i < spaces->observation_count; i++) {
        prober->inputs[i] = survey_input(prober, i);
    }
    for (int k = 0; spaces->continuous && k < spaces->action_count; k++) {
        prober->action_stds[k] = action_std(prober->visited, k);
    }
    return GT_OK;
}

/* A value beyond a limit is reflected, so that the states do not pile up there. */
static float moved(gt_prober *prober, int input, double value, double radius) {
    const gt_probed_input *limits = &prober->inputs[input];
    value += radius * gt_prober_step(prober, input, value) * gt_random_normal(&prober->random);
    const double inside = gt_clamp(value, limits->low, limits->high);
    return (float)gt_clamp(2 * inside - value, limits->low, limits->high);
}

static const float *random_visited(gt_prober *prober) {
    const uint32_t index = gt_random_below(&prober->random, (uint32_t)prober->visited->count);
    return gt_sample_at(prober->visited, (int)index);
}

static float uniform_value(gt_prober *prober, int input) {
    const gt_probed_input *limits = &prober->inputs[input];
    const double width = (double)limits->high - limits->low;
    return (float)(limits->low + width * gt_random_uniform(&prober->random));
}

gt_status gt_prober_add_random(gt_prober *prober, const float *like, gt_samples *states,
                               gt_error *error) {
    float *state = NULL;
    GT_TRY(gt_samples_add(states, &state, error));
    const uint32_t kind = gt_random_below(&prober->random, STATE_KINDS);
    const float *visited = random_visited(prober);
    /* Whole inputs come from one state together, since they may be a one-hot code. */
    const float *discrete_source = like ? like : random_visited(prober);
    for (int i = 0; i < prober->observation_count; i++) {
        const int *levels = &prober->env->levels[2 * i];
        const bool is_uniform =
            kind == UNIFORM ||
            (kind == PARTLY_UNIFORM && gt_random_uniform(&prober->random) < UNIFORM_INPUT_SHARE);
        if (prober->inputs[i].is_smooth) {
            const double radius = kind == AROUND_VISITED ? AROUND_RADIUS : BESIDE_RADIUS;
            state[i] = is_uniform ? uniform_value(prober, i) : moved(prober, i, visited[i], radius);
        } else if (!like && is_uniform && levels[1] > 0) {
            state[i] =
                (float)(levels[0] + (int)gt_random_below(&prober->random, (uint32_t)levels[1]));
        } else {
            state[i] = discrete_source[i];
        }
    }
    return GT_OK;
}

gt_status gt_prober_add_nearby(gt_prober *prober, const float *centre, double radius,
                               gt_samples *states, gt_error *error) {
    float *state = NULL;
    GT_TRY(gt_samples_add(states, &state, error));
    for (int i = 0; i < prober->observation_count; i++) {
        state[i] = prober->inputs[i].is_smooth ? moved(prober, i, centre[i], radius) : centre[i];
    }
    return GT_OK;
}

void gt_prober_define(const gt_prober *prober, float *state) {
    const gt_definitions *definitions = prober->definitions;
    if (definitions->count == 0) {
        return;
    }
    double values[GT_MAX_OBSERVATIONS];
    for (int i = 0; i < definitions->inputs; i++) {
        values[i] = state[i];
    }
    const bool are_defined = gt_definitions_compute(definitions, values) == GT_NONE;
    for (int i = definitions->inputs; i < definitions->inputs + definitions->count; i++) {
        state[i] = are_defined ? (float)values[i] : 0;
    }
}

gt_status gt_prober_ask(gt_prober *prober, gt_samples *states, int first, gt_error *error) {
    const gt_spaces *spaces = &prober->env->spaces;
    const int inputs = spaces->observation_count;
    for (; first < states->count; first += BATCH) {
        const gt_query query = {.count = GT_MIN(BATCH, states->count - first),
                                .observations = prober->observations};
        for (int row = 0; row < query.count; row++) {
            float *state = gt_sample_at(states, first + row);
            gt_prober_define(prober, state);
            memcpy(&prober->observations[row * inputs], state, (size_t)inputs * sizeof *state);
        }
        const gt_status status =
            gt_teacher_ask(prober->teacher, spaces, &query, prober->actions, prober->scores, error);
        prober->has_teacher_failed = status != GT_OK && status != GT_INTERRUPTED;
        GT_TRY(status);
        for (int row = 0; row < query.count; row++) {
            gt_sample_set_action(spaces, gt_sample_at(states, first + row),
                                 &prober->actions[row * gt_action_width(spaces)]);
        }
        GT_TRY(gt_monitor_advance(prober->monitor, query.count, error));
    }
    return GT_OK;
}
