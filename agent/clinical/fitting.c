#include "clinical/fitting.h"

#include "base/threads.h"
#include "clinical/guideline.h"
#include "clinical/inputs.h"
#include "config/defaults.h"
#include "policy/recurrent/recurrent.h"
#include "policy/rules_policy.h"
#include "policy/spec.h"
#include "rules/rules.h"
#include "train/recurrent_growth.h"

#include <string.h>

enum { VALIDATION_VISITS = 50000, VALIDATION_BLOCK = 1024 };

static const char *const BASELINE_POLICIES[GT_BASELINE_COUNT] = {"linear", "sdt:3", "lstm:64"};

typedef struct {
    gt_settings settings;
    gt_sequence_trainer descender;
    gt_arena arena;
    gt_policy *policy;
    gt_text log;
} start;

typedef struct {
    const gt_fit_plan *plan;
    const char *name;
    gt_arena arena;
    gt_model frame; /* all of a model but its policy */
    gt_fit_data data;
    int count;
    start *starts; /* the restarts, then the baselines */
} fitting;

static gt_status choose_inputs(fitting *own, const gt_split *split, gt_error *error) {
    const gt_visits *visits = own->plan->visits;
    gt_arena *arena = &own->arena;
    gt_schema *schema = GT_NEW(arena, gt_schema, 1);
    gt_moments *observed = NULL;
    GT_TRY(gt_arena_check(arena, error));
    GT_TRY(gt_inputs_choose(visits, split->training, &own->plan->settings->table, arena, schema,
                            &observed, error));
    const int inputs = schema->input_count;
    const char **names = GT_NEW(arena, const char *, inputs);
    own->frame = (gt_model){.spaces = visits->spaces,
                            .schema = schema,
                            .mean = GT_NEW(arena, float, inputs + visits->spaces.action_count),
                            .scale = GT_NEW(arena, float, inputs + visits->spaces.action_count)};
    GT_TRY(gt_arena_check(arena, error));
    for (int i = 0; i < inputs; i++) {
        names[i] = gt_input_name(schema, &visits->spaces, schema->inputs[i], NULL, arena);
    }
    own->frame.spaces.observation_count = inputs;
    own->frame.spaces.observation_names = names;
    gt_model_fit_normalization(&own->frame, observed);
    for (int k = 0; k < visits->spaces.action_count; k++) {
        own->frame.scale[inputs + k] = 1;
    }
    if (!visits->spaces.continuous) {
        return gt_arena_check(arena, error);
    }
    /* The tanh of a leaf must reach the greatest dose. */
    const double farthest = fmax(schema->action_range.high - observed[inputs].mean,
                                 observed[inputs].mean - schema->action_range.low);
    own->frame.mean[inputs] = (float)observed[inputs].mean;
    own->frame.scale[inputs] =
        (float)fmax(gt_moments_scale(&observed[inputs]), farthest / (GT_TANH_REACH - 1));
    return gt_arena_check(arena, error);
}

static gt_status prepare(fitting *own, const gt_split *split, gt_error *error) {
    const gt_fit_plan *plan = own->plan;
    if (plan->init && plan->init->policy->kind != &gt_rules_class) {
        own->frame = *plan->init;
    } else {
        GT_TRY(choose_inputs(own, split, error));
    }
    own->frame.mode = (gt_mode)plan->settings->inference.mode;
    own->data =
        (gt_fit_data){plan->kernel, plan->monitor, .continuous = own->frame.spaces.continuous};
    const gt_scaling scaling = {own->frame.schema, own->frame.mean, own->frame.scale};
    GT_TRY(gt_sequences_pack(&own->data.training, plan->visits, split->training, scaling,
                             plan->settings->fit.minibatch, &own->arena, error));
    GT_TRY(gt_sequences_pack(&own->data.validation, plan->visits,
                             gt_patients_limit(plan->visits, split->validation, VALIDATION_VISITS),
                             scaling, VALIDATION_BLOCK, &own->arena, error));
    if (own->data.validation.scored == 0) {
        own->data.validation = own->data.training;
    }
    return own->data.training.scored > 0
               ? GT_OK
               : GT_REFUSE(error, "%s has no action among its training patients; check --action",
                           plan->visits->path);
}

static gt_status first_policy(const fitting *own, start *next, bool given, gt_error *error) {
    const gt_model *init = given ? own->plan->init : NULL;
    if (init && init->policy->kind == &gt_rules_class) {
        return gt_guideline_soften(init, next->settings.policy.init, &own->frame,
                                   &next->settings.policy, &next->arena, &next->policy, error);
    }
    if (init) {
        json_t *stored = init->policy->kind->to_json(init->policy);
        const gt_status status =
            stored ? gt_policy_from_json(stored, &init->spaces, &next->arena, &next->policy, error)
                   : GT_NO_MEMORY(error);
        json_decref(stored);
        return status;
    }
    GT_TRY(gt_policy_for_visits(&next->settings.policy, &own->frame, &next->arena, &next->policy,
                                error));
    next->policy->kind->randomize(next->policy, &next->descender.random);
    return GT_OK;
}

static gt_status run_start(void *context, int job, gt_error *error) {
    fitting *own = context;
    const int index = own->count - 1 - job; /* the LSTM is the slowest, so it goes first */
    const int baseline = index - own->plan->settings->fit.restarts;
    start *next = &own->starts[index];
    gt_text prefix = {0};
    gt_csv_add_cell(&prefix, "", own->name);
    if (baseline >= 0) {
        gt_text_add(&prefix, ",%s,", gt_choice_word(GT_BASELINES, baseline).text);
    } else {
        gt_text_add(&prefix, ",%d,", index);
    }
    gt_status status = gt_text_check(&prefix, error);
    status = status == GT_OK ? gt_fit_and_grow(&next->descender, &next->policy, &next->arena,
                                               prefix.data, &next->log, error)
                             : status;
    gt_text_free(&prefix);
    return status;
}

static gt_status to_model(const fitting *own, const start *chosen, gt_model **model,
                          gt_error *error) {
    gt_model made = own->frame;
    made.policy = chosen->policy;
    made.mode = (gt_mode)chosen->settings.inference.mode;
    return gt_model_clone(&made, model, error);
}

static gt_status fit(fitting *own, const gt_split *split, bool baselines, gt_random random,
                     gt_fitted *fitted, gt_error *error) {
    const gt_settings *settings = own->plan->settings;
    const int restarts = settings->fit.restarts;
    GT_TRY(prepare(own, split, error));
    own->starts = GT_NEW(&own->arena, start, restarts + GT_BASELINE_COUNT);
    GT_TRY(gt_arena_check(&own->arena, error));
    own->count = restarts + (baselines ? GT_BASELINE_COUNT : 0);
    for (int index = 0; index < own->count; index++) {
        start *next = &own->starts[index];
        const uint64_t stream =
            index < restarts ? (uint64_t)index : (uint64_t)(restarts - 1 - index);
        next->settings = *settings;
        next->descender =
            (gt_sequence_trainer){&own->data, &next->settings, gt_random_branch(random, stream)};
        if (index >= restarts) {

            GT_TRY(gt_defaults_read(&next->settings, GT_FIT, BASELINE_POLICIES[index - restarts],
                                    NULL, error));
            next->settings.policy.spec = BASELINE_POLICIES[index - restarts];
        }
        GT_TRY(first_policy(own, next, index < restarts, error));
    }
    gt_monitor_begin(own->plan->monitor, "fitting", "updates", 0, 0);
    GT_TRY(gt_parallel(settings->threads, own->count, run_start, own, own->plan->monitor, error));
    const start *best = own->starts;
    for (int index = 0; index < own->count; index++) {
        const start *next = &own->starts[index];
        best = index < restarts && next->descender.score < best->descender.score ? next : best;
        gt_text_add_bytes(own->plan->log, next->log.data, next->log.length);
        GT_TRY(index >= restarts ? to_model(own, next, &fitted->baselines[index - restarts], error)
                                 : GT_OK);
    }
    fitted->updates = best->descender.updates;
    return to_model(own, best, &fitted->soft, error);
}

gt_status gt_fit_split(const gt_fit_plan *plan, const gt_split *split, const char *name,
                       bool baselines, gt_random random, gt_fitted *fitted, gt_error *error) {
    fitting own = {plan, name};
    const gt_status status = fit(&own, split, baselines, random, fitted, error);
    for (int index = 0; index < own.count; index++) {
        gt_arena_free(&own.starts[index].arena);
        gt_text_free(&own.starts[index].log);
    }
    gt_arena_free(&own.arena);
    return status;
}

void gt_fitted_free(gt_fitted *fitted) {
    gt_model_free(fitted->soft);
    for (int i = 0; i < GT_BASELINE_COUNT; i++) {
        gt_model_free(fitted->baselines[i]);
    }
}
