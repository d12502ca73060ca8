#include "explain/importance.h"

#include "rollout/play.h"

#include <string.h>

enum { DRAWS = 4 };
/* In spreads: of an input for a difference quotient, and of the amounts between two actions. */
static const double MODEL_STEP = 1e-4;
static const double TEACHER_STEP = 1e-2; /* its observations are floats */
static const double GAP = 0.25;

static int width_of(const gt_states *states) {
    return states->memory + states->inputs;
}

gt_status gt_importance_open(gt_importance *importance, gt_subject *subject,
                             const gt_states *states, gt_arena *arena, gt_error *error) {
    const bool gates = subject->model && gt_tracer_has_gates(&subject->tracer);
    const size_t asked = GT_ASKED_PER_INPUT * (size_t)GT_MAX(1, states->inputs);
    const size_t outputs = (size_t)subject->spaces->action_count;
    *importance =
        (gt_importance){subject,
                        states,
                        {gates, gates, gt_subject_is_smooth(subject), true},
                        .rounds = 1,
                        .local = GT_NEW(arena, gt_weight, GT_MEASURE_COUNT * states->inputs),
                        .global = GT_NEW(arena, gt_weight, GT_MEASURE_COUNT * states->inputs),
                        .answer = GT_NEW(arena, double, outputs),
                        .asked = GT_NEW(arena, double, asked *(size_t)width_of(states)),
                        .answers = GT_NEW(arena, double, asked *outputs)};
    GT_TRY(gt_arena_check(arena, error));
    gt_moments amounts = {0};
    for (int index = 0; subject->spaces->continuous && index < states->count; index++) {
        GT_TRY(gt_subject_ask(subject, gt_state_at(states, index), 1, false, importance->answer,
                              error));
        gt_moments_add(&amounts, *importance->answer);
        importance->gap = GAP * gt_moments_std(&amounts);
    }
    return GT_OK;
}

/* A hard gate's weights have no size of their own, so they get a unit L1 norm in spreads. */
static void meet(void *context, const gt_gate *gate) {
    gt_importance *own = context;
    const int inputs = own->states->inputs;

    double norm = 0;
    for (int i = 0; i < inputs; i++) {
        norm += fabs(gate->form[1 + i]) * own->states->stds[i];
    }
    const double factor =
        (gate->held ? 1 : -1) * (gt_tracer_is_hard(&own->subject->tracer) ? 1 / norm : 1);
    for (int i = 0; norm > 0 && i < 2 * inputs; i++) {
        const double weight = factor * gate->form[1 + i % inputs] * (i < inputs ? 1 : gate->chance);
        own->local[i].value += weight;
        own->local[i].magnitude += fabs(weight);
    }
    own->chances += norm > 0 ? gate->chance : 0;
    gt_text_add_bytes(&own->path, gate->held ? "y" : "n", gate->decides);
}

/* Row `row` of the next question is the state, and this is its input's place. */
static double *vary(gt_importance *own, const double *state, int row, int input) {
    const int width = width_of(own->states);
    double *copy = memcpy(&own->asked[row * width], state, (size_t)width * sizeof *state);
    return &copy[own->states->memory + input];
}

static double draw(gt_importance *own, int input) {
    const int index = (int)gt_random_below(&own->random, (uint32_t)own->states->count);
    return gt_state_at(own->states, index)[own->states->memory + input];
}

static gt_status find_gradient(gt_importance *own, const double *state, gt_error *error) {
    const int inputs = own->states->inputs;
    const int outputs = own->subject->spaces->action_count;
    const int chosen = own->subject->spaces->continuous ? 0 : gt_argmax(own->answer, outputs);
    double steps[GT_MAX_OBSERVATIONS];
    for (int i = 0; i < inputs; i++) {
        steps[i] = (own->subject->model ? MODEL_STEP : TEACHER_STEP) *
                   (own->states->stds[i] > 0 ? own->states->stds[i] : 1);
        *vary(own, state, 2 * i, i) += steps[i];
        *vary(own, state, 2 * i + 1, i) -= steps[i];
    }
    GT_TRY(gt_subject_ask(own->subject, own->asked, 2 * inputs, true, own->answers, error));
    for (int i = 0; i < inputs; i++) {
        const double *pair = &own->answers[2 * i * outputs + chosen];
        const double slope = (pair[0] - pair[outputs]) / (2 * steps[i]);
        own->local[GT_GRADIENT * inputs + i] = (gt_weight){slope, fabs(slope)};
    }
    return GT_OK;
}

/* Clinicians' actions are spread as the probabilities say, so any shift of those is a change. */
static double change_to(const gt_importance *own, const double *answer) {
    const gt_spaces *spaces = own->subject->spaces;
    double shift = 0;
    for (int k = 0; k < spaces->action_count; k++) {
        shift += fabs(answer[k] - own->answer[k]) / 2;
    }
    return own->states->visits && !spaces->continuous
               ? shift
               : gt_answers_differ(spaces, own->answer, answer, own->gap);
}

static gt_status permute(gt_importance *own, const double *state, gt_error *error) {
    const int inputs = own->states->inputs;
    const gt_spaces *spaces = own->subject->spaces;
    for (int row = 0; row < DRAWS * inputs; row++) {
        *vary(own, state, row, row / DRAWS) = draw(own, row / DRAWS);
    }
    GT_TRY(gt_subject_ask(own->subject, own->asked, DRAWS * inputs, false, own->answers, error));
    for (int row = 0; row < DRAWS * inputs; row++) {
        gt_weight *weight = &own->local[GT_PERMUTATION * inputs + row / DRAWS];
        weight->magnitude +=
            change_to(own, &own->answers[row * spaces->action_count]) / (DRAWS * own->rounds);
        weight->value = weight->magnitude;
    }
    return GT_OK;
}

gt_status gt_importance_at(gt_importance *importance, const double *state, gt_error *error) {
    const int inputs = importance->states->inputs;
    gt_weight *local = importance->local;
    memset(local, 0, (size_t)(GT_MEASURE_COUNT * inputs) * sizeof *local);
    importance->chances = 0;
    importance->path.length = 0;
    GT_TRY(gt_subject_ask(importance->subject, state, 1, false, importance->answer, error));
    if (importance->measured[GT_PATH_MEAN]) {
        gt_trace_path(&importance->subject->tracer, state, meet, importance);
    }
    for (int i = inputs; importance->chances > 0 && i < 2 * inputs; i++) {
        local[i] = (gt_weight){local[i].value / importance->chances,
                               local[i].magnitude / importance->chances};
    }
    GT_TRY(importance->measured[GT_GRADIENT] ? find_gradient(importance, state, error) : GT_OK);
    for (int round = 0; importance->measured[GT_PERMUTATION] && round < importance->rounds;
         round++) {
        GT_TRY(permute(importance, state, error));
    }
    for (int i = 0; i < GT_MEASURE_COUNT * inputs; i++) {
        importance->global[i].value += local[i].value / importance->states->count;
        importance->global[i].magnitude += local[i].magnitude / importance->states->count;
    }
    return gt_text_check(&importance->path, error);
}

double gt_importance_of(const gt_importance *importance, const gt_weight *weights, int measure,
                        int input, bool is_signed, bool in_spreads) {
    const gt_weight weight = weights[measure * importance->states->inputs + input];
    const double unit =
        in_spreads && measure != GT_PERMUTATION ? importance->states->stds[input] : 1;
    return importance->measured[measure] ? unit * (is_signed ? weight.value : weight.magnitude)
                                         : NAN;
}

typedef struct {
    gt_importance *importance;
    int input; /* that is drawn at random, or -1 */
} blinded;

static gt_status act_blinded(void *context, gt_vector *vector, gt_slot_positions positions,
                             gt_error *error) {
    const blinded *own = context;
    gt_importance *importance = own->importance;
    const gt_spaces *spaces = importance->subject->spaces;
    const int inputs = spaces->observation_count;
    int count = 0;
    for (int slot = 0; slot < vector->slots; slot++) {
        for (int i = 0; positions.episodes[slot] >= 0 && i < inputs; i++) {
            importance->asked[count * inputs + i] =
                i == own->input ? draw(importance, i)
                                : vector->step.observations[slot * inputs + i];
        }
        count += positions.episodes[slot] >= 0;
    }
    GT_TRY(gt_subject_ask(importance->subject, importance->asked, count, false, importance->answers,
                          error));
    const double *answer = importance->answers;
    for (int slot = 0; slot < vector->slots; slot++) {
        if (positions.episodes[slot] >= 0) {
            gt_action_choose(spaces, answer, &vector->actions[slot * gt_action_width(spaces)]);
            answer += spaces->action_count;
        }
    }
    return GT_OK;
}

gt_status gt_importance_by_return(gt_importance *importance, const gt_env *env,
                                  const gt_settings *settings, gt_monitor *monitor, double *whole,
                                  double *drops, gt_error *error) {
    const int inputs = importance->states->inputs;
    const gt_episode_plan match = {settings->seed, settings->episodes, monitor, true};
    gt_monitor_begin(monitor, "permuting", "episodes", 0,
                     (int64_t)(1 + inputs) * settings->episodes);
    for (blinded own = {importance, -1}; own.input < inputs; own.input++) {
        gt_score score;
        GT_TRY(gt_play_alone(env, &match, act_blinded, &own, &score, error));
        if (own.input < 0) {
            *whole = score.returns.mean;
        } else {
            drops[own.input] = *whole - score.returns.mean;
        }
    }
    return GT_OK;
}
