#include "explain/importance.h"

#include "base/floats.h"
#include "base/interval.h"
#include "rollout/play.h"

#include <string.h>

enum { DRAWS_PER_ROUND = 4 };

/* The steps of a central difference, in standard deviations of the input. A teacher needs a larger
 * one, because its observations are rounded to floats. */
static const double MODEL_STEP = 1e-4;
static const double TEACHER_STEP = 1e-2;

/* This is in standard deviations of the subject's own continuous actions. */
static const double ACTION_TOLERANCE = 0.25;

static gt_status set_action_tolerances(gt_importance *importance, gt_arena *arena,
                                       gt_error *error) {
    const int dimensions = importance->subject->spaces->action_count;
    gt_moments *actions = GT_NEW(arena, gt_moments, dimensions);
    importance->action_tolerances = GT_NEW(arena, double, dimensions);
    GT_TRY(gt_arena_check(arena, error));
    for (int index = 0; index < importance->states->count; index++) {
        GT_TRY(gt_subject_predict(importance->subject, gt_state_at(importance->states, index), 1,
                                  importance->prediction, error));
        for (int k = 0; k < dimensions; k++) {
            gt_moments_add(&actions[k], importance->prediction[k]);
        }
    }
    for (int k = 0; k < dimensions; k++) {
        importance->action_tolerances[k] = ACTION_TOLERANCE * gt_moments_std(&actions[k]);
    }
    return GT_OK;
}

bool gt_importance_is_altered(const gt_importance *importance, const double *changed) {
    const gt_spaces *spaces = importance->subject->spaces;
    const int outputs = spaces->action_count;
    if (!spaces->continuous) {
        return gt_argmax(changed, outputs) != gt_argmax(importance->prediction, outputs);
    }
    for (int k = 0; k < outputs; k++) {
        if (fabs(changed[k] - importance->prediction[k]) > importance->action_tolerances[k]) {
            return true;
        }
    }
    return false;
}

gt_status gt_importance_open(gt_importance *importance, gt_subject *subject,
                             const gt_states *states, gt_arena *arena, gt_error *error) {
    const bool has_gates = subject->model && gt_tracer_has_gates(&subject->tracer);
    const size_t max_queries = GT_QUERIES_PER_INPUT * (size_t)GT_MAX(1, states->inputs);
    const size_t query_values = max_queries * (size_t)gt_state_width(states);
    const size_t prediction_values = max_queries * (size_t)subject->spaces->action_count;
    *importance = (gt_importance){
        .subject = subject,
        .states = states,
        .has_measure =
            {
                [GT_PATH_SUM] = has_gates,
                [GT_PATH_MEAN] = has_gates,
                [GT_GRADIENT] = gt_subject_is_smooth(subject),
                [GT_PERMUTATION] = true,
            },
        .permutation_rounds = 1,
        .prediction = GT_NEW(arena, double, subject->spaces->action_count),
        .queries = GT_NEW(arena, double, query_values),
        .query_predictions = GT_NEW(arena, double, prediction_values),
        .query_masks = GT_NEW(arena, uint8_t, prediction_values),
        .carried = GT_NEW(arena, double, (GT_PLAY_SLOTS * gt_subject_carried_count(subject))),
    };
    for (gt_measure measure = 0; measure < GT_MEASURE_COUNT; measure++) {
        importance->local.by_measure[measure] = GT_NEW(arena, gt_attribution, states->inputs);
        importance->global.by_measure[measure] = GT_NEW(arena, gt_attribution, states->inputs);
    }
    GT_TRY(gt_arena_check(arena, error));
    if (subject->spaces->continuous) {
        GT_TRY(set_action_tolerances(importance, arena, error));
    }
    return GT_OK;
}

void gt_importance_close(gt_importance *importance) {
    if (importance->subject) {
        importance->subject->undefined_prediction = NULL;
    }
    gt_text_free(&importance->path);
}

void gt_importance_set_query(gt_importance *importance, int row, const double *state, int input,
                             double value) {
    const int width = gt_state_width(importance->states);
    double *query = &importance->queries[row * width];
    memcpy(query, state, (size_t)width * sizeof *state);
    query[importance->states->memory + input] = value;
}

static double sample_input(gt_importance *importance, int input) {
    return gt_states_draw_input(importance->states, input, &importance->random);
}

/* Repeats the state's action mask for that many queries. Returns NULL if it has none. */
static const uint8_t *repeat_mask(gt_importance *importance, int rows) {
    if (!importance->allowed) {
        return NULL;
    }
    const int actions = importance->subject->spaces->action_count;
    for (int row = 0; row < rows; row++) {
        memcpy(&importance->query_masks[row * actions], importance->allowed, (size_t)actions);
    }
    return importance->query_masks;
}

static void add_weight(gt_attribution *attribution, double weight) {
    attribution->value += weight;
    attribution->magnitude += fabs(weight);
}

typedef struct {
    gt_importance *importance;
    double probability_sum; /* over the branches taken so far */
} path_totals;

static void add_gate_weights(void *context, const gt_gate *gate) {
    path_totals *totals = context;
    gt_importance *importance = totals->importance;
    const gt_states *states = importance->states;
    if (gate->decides) {
        gt_text_add_bytes(&importance->path, gate->held ? "y" : "n", 1);
    }

    const double *weights = gate->form + 1;
    double norm = 0;
    for (int i = 0; i < states->inputs; i++) {
        norm += fabs(weights[i]) * states->stds[i];
    }
    if (!(norm > 0)) {
        return;
    }
    /* Scaling a hard gate changes nothing, so it gets an L1 norm of 1 in standard deviations. */
    const double scale = gt_tracer_is_hard(&importance->subject->tracer) ? 1 / norm : 1;
    const double factor = gate->held ? scale : -scale;
    for (int i = 0; i < states->inputs; i++) {
        const double weight = factor * weights[i];
        add_weight(&importance->local.by_measure[GT_PATH_SUM][i], weight);
        add_weight(&importance->local.by_measure[GT_PATH_MEAN][i], weight * gate->chance);
    }
    totals->probability_sum += gate->chance;
}

static void measure_path(gt_importance *importance, const double *state) {
    path_totals totals = {.importance = importance};
    gt_trace_path(&importance->subject->tracer, state, add_gate_weights, &totals);
    if (totals.probability_sum > 0) {
        gt_attribution *means = importance->local.by_measure[GT_PATH_MEAN];
        for (int i = 0; i < importance->states->inputs; i++) {
            means[i].value /= totals.probability_sum;
            means[i].magnitude /= totals.probability_sum;
        }
    }
}

static double difference_step(const gt_importance *importance, int input) {
    const double step = importance->subject->model ? MODEL_STEP : TEACHER_STEP;
    const double std = importance->states->stds[input];
    return std > 0 ? step * std : step;
}

/* Reads one output's central difference from the queries of measure_gradient(). */
static double output_slope(const gt_importance *importance, int input, int output) {
    const int outputs = importance->subject->spaces->action_count;
    const double above = importance->query_predictions[2 * input * outputs + output];
    const double below = importance->query_predictions[(2 * input + 1) * outputs + output];
    return (above - below) / (2 * difference_step(importance, input));
}

/* Differentiates the chosen action's probability, or a continuous action. The signed value is that
 * of its first dimension, and the magnitude sums over all of them. */
static gt_status measure_gradient(gt_importance *importance, const double *state, gt_error *error) {
    const gt_spaces *spaces = importance->subject->spaces;
    const int inputs = importance->states->inputs;
    for (int i = 0; i < inputs; i++) {
        const double value = state[importance->states->memory + i];
        const double step = difference_step(importance, i);
        gt_importance_set_query(importance, 2 * i, state, i, value + step);
        gt_importance_set_query(importance, 2 * i + 1, state, i, value - step);
    }
    GT_TRY(gt_subject_predict_soft(importance->subject, importance->queries, 2 * inputs,
                                   importance->query_predictions, error));

    const int outputs = spaces->action_count;
    const int output = spaces->continuous ? 0 : gt_argmax(importance->prediction, outputs);
    for (int i = 0; i < inputs; i++) {
        gt_attribution *gradient = &importance->local.by_measure[GT_GRADIENT][i];
        add_weight(gradient, output_slope(importance, i, output));
        for (int k = 1; spaces->continuous && k < outputs; k++) {
            gradient->magnitude += fabs(output_slope(importance, i, k));
        }
    }
    return GT_OK;
}

/* Returns how much a prediction differs from that of the state being measured, from 0 to 1. */
static double action_change(const gt_importance *importance, const double *changed) {
    const gt_spaces *spaces = importance->subject->spaces;
    const double *original = importance->prediction;
    if (importance->states->visits && !spaces->continuous) {
        /* A model of clinicians says how often each action is taken, so any shift of its
         * probabilities counts. This is the total variation distance. */
        double distance = 0;
        for (int k = 0; k < spaces->action_count; k++) {
            distance += fabs(changed[k] - original[k]) / 2;
        }
        return distance;
    }
    return gt_importance_is_altered(importance, changed) ? 1 : 0;
}

static gt_status add_permutation_round(gt_importance *importance, const double *state,
                                       gt_error *error) {
    const int rows = DRAWS_PER_ROUND * importance->states->inputs;
    for (int row = 0; row < rows; row++) {
        const int input = row / DRAWS_PER_ROUND;
        gt_importance_set_query(importance, row, state, input, sample_input(importance, input));
    }
    GT_TRY(gt_subject_predict_masked(importance->subject, importance->queries,
                                     repeat_mask(importance, rows), rows,
                                     importance->query_predictions, error));

    const int outputs = importance->subject->spaces->action_count;
    const int total_draws = DRAWS_PER_ROUND * importance->permutation_rounds;
    for (int row = 0; row < rows; row++) {
        const int input = row / DRAWS_PER_ROUND;
        const double change =
            action_change(importance, &importance->query_predictions[row * outputs]);
        add_weight(&importance->local.by_measure[GT_PERMUTATION][input], change / total_draws);
    }
    return GT_OK;
}

static void add_local_to_global(gt_importance *importance) {
    const gt_states *states = importance->states;
    for (gt_measure measure = 0; measure < GT_MEASURE_COUNT; measure++) {
        const gt_attribution *local = importance->local.by_measure[measure];
        gt_attribution *global = importance->global.by_measure[measure];
        for (int i = 0; i < states->inputs; i++) {
            global[i].value += local[i].value / states->count;
            global[i].magnitude += local[i].magnitude / states->count;
        }
    }
}

gt_status gt_importance_measure(gt_importance *importance, const double *state, gt_error *error) {
    for (gt_measure measure = 0; measure < GT_MEASURE_COUNT; measure++) {
        memset(importance->local.by_measure[measure], 0,
               (size_t)importance->states->inputs * sizeof(gt_attribution));
    }
    importance->path.length = 0;

    /* The state must have an action. A changed state that has none counts as keeping it. */
    importance->subject->undefined_prediction = NULL;
    GT_TRY(gt_subject_predict_masked(importance->subject, state, importance->allowed, 1,
                                     importance->prediction, error));
    importance->subject->undefined_prediction = importance->prediction;
    if (importance->has_measure[GT_PATH_MEAN]) {
        measure_path(importance, state);
    }
    if (importance->has_measure[GT_GRADIENT]) {
        GT_TRY(measure_gradient(importance, state, error));
    }
    if (importance->has_measure[GT_PERMUTATION]) {
        for (int round = 0; round < importance->permutation_rounds; round++) {
            GT_TRY(add_permutation_round(importance, state, error));
        }
    }
    add_local_to_global(importance);
    return gt_text_check(&importance->path, error);
}

double gt_importance_get(const gt_importance *importance, const gt_attributions *attributions,
                         gt_measure measure, int input, gt_importance_format format) {
    if (!importance->has_measure[measure]) {
        return NAN;
    }
    const gt_attribution attribution = attributions->by_measure[measure][input];
    const double raw = format.is_signed ? attribution.value : attribution.magnitude;
    /* The permutation measure is a share, which has no unit. */
    if (format.per_std && measure != GT_PERMUTATION) {
        return importance->states->stds[input] * raw;
    }
    return raw;
}

enum { NO_INPUT = -1 };

typedef struct {
    gt_importance *importance;
    int random_input; /* It may be NO_INPUT. */
} permuted_actor;

_Static_assert((int)GT_PLAY_SLOTS <= (int)GT_QUERIES_PER_INPUT, "every slot needs a query");

static gt_status act_permuted(void *context, gt_vector *vector, gt_slot_positions positions,
                              gt_error *error) {
    const permuted_actor *actor = context;
    gt_importance *importance = actor->importance;
    const gt_spaces *spaces = importance->subject->spaces;
    const int inputs = spaces->observation_count;

    uint8_t masks[GT_PLAY_SLOTS * GT_MAX_ACTIONS];
    int playing = 0;
    for (int slot = 0; slot < vector->slots; slot++) {
        if (positions.episodes[slot] < 0) {
            continue;
        }
        double *query = &importance->queries[playing * inputs];
        for (int i = 0; i < inputs; i++) {
            query[i] = vector->step.observations[slot * inputs + i];
        }
        if (actor->random_input != NO_INPUT) {
            query[actor->random_input] = sample_input(importance, actor->random_input);
        }
        if (vector->step.allowed) {
            memcpy(&masks[playing * spaces->action_count], gt_vector_allowed(vector, slot),
                   (size_t)spaces->action_count);
        }
        playing++;
    }
    GT_TRY(gt_subject_predict_masked(importance->subject, importance->queries,
                                     vector->step.allowed ? masks : NULL, playing,
                                     importance->query_predictions, error));

    const double *prediction = importance->query_predictions;
    for (int slot = 0; slot < vector->slots; slot++) {
        if (positions.episodes[slot] >= 0) {
            gt_action_choose(spaces, prediction, &vector->actions[slot * gt_action_width(spaces)]);
            prediction += spaces->action_count;
        }
    }
    return GT_OK;
}

/* The same, for a subject with memory. */
static gt_status act_permuted_in_episodes(void *context, gt_vector *vector,
                                          gt_slot_positions positions, gt_error *error) {
    const permuted_actor *actor = context;
    gt_importance *importance = actor->importance;
    gt_subject *subject = importance->subject;
    const int observed = gt_subject_observation_count(subject);
    double *state = importance->queries;
    double *inputs = &state[importance->states->memory];
    for (int slot = 0; slot < vector->slots; slot++) {
        if (!gt_slot_is_playing(positions, slot)) {
            continue;
        }
        double *carried = &importance->carried[slot * gt_subject_carried_count(subject)];
        if (positions.episode_steps[slot] == 0) {
            gt_subject_start(subject, carried);
        }
        for (int i = 0; i < observed; i++) {
            inputs[i] = vector->step.observations[slot * observed + i];
        }
        gt_subject_recall(subject, carried, state);
        if (actor->random_input != NO_INPUT) {
            inputs[actor->random_input] = sample_input(importance, actor->random_input);
        }
        const uint8_t *allowed = vector->step.allowed ? gt_vector_allowed(vector, slot) : NULL;
        GT_TRY(gt_subject_act(subject, state, allowed, carried,
                              &vector->actions[slot * gt_action_width(subject->spaces)], error));
    }
    return GT_OK;
}

gt_status gt_importance_by_return(gt_importance *importance, const gt_env *env, int64_t first_seed,
                                  int episodes, gt_monitor *monitor, gt_arena *arena,
                                  gt_return_losses *losses, gt_error *error) {
    const int inputs = importance->states->inputs;
    *losses = (gt_return_losses){
        .returns = GT_NEW(arena, double, episodes),
        .lost = GT_NEW(arena, double, inputs),
        .lows = GT_NEW(arena, double, inputs),
        .highs = GT_NEW(arena, double, inputs),
    };
    double *permuted_returns = GT_NEW(arena, double, episodes);
    GT_TRY(gt_arena_check(arena, error));
    gt_episode_plan plan = {
        .first_seed = first_seed,
        .episodes = episodes,
        .monitor = monitor,
        .counts_episodes = true,
        .returns = losses->returns,
    };
    gt_monitor_begin(monitor, "permuting", "episodes", 0, (int64_t)(1 + inputs) * episodes);

    permuted_actor actor = {.importance = importance, .random_input = NO_INPUT};
    const gt_act_callback act =
        gt_subject_carried_count(importance->subject) > 0 ? act_permuted_in_episodes : act_permuted;
    gt_score score;
    GT_TRY(gt_play_alone(env, &plan, act, &actor, &score, error));
    losses->mean_return = score.returns.mean;
    plan.returns = permuted_returns;
    for (int input = 0; input < inputs; input++) {
        actor.random_input = input;
        GT_TRY(gt_play_alone(env, &plan, act, &actor, &score, error));
        gt_moments differences = {0};
        for (int episode = 0; episode < episodes; episode++) {
            gt_moments_add(&differences, losses->returns[episode] - permuted_returns[episode]);
        }
        const gt_interval interval = gt_mean_interval(&differences);
        losses->lost[input] = losses->mean_return - score.returns.mean;
        losses->lows[input] = interval.low;
        losses->highs[input] = interval.high;
    }
    return GT_OK;
}
