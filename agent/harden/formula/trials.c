#include "harden/formula/trials.h"

#include "base/threads.h"
#include "harden/formula/fit.h"
#include "harden/limits.h"

/* Imitating itself, a formula needs fewer samples than it does for a teacher. */
enum { OWN_SAMPLES = 2000, TEACHER_SAMPLES = 5000, ALL_SAMPLES = 20000 };

gt_status gt_formula_workspace_open(gt_formula_workspace *workspace, gt_evaluator *evaluator,
                                    gt_rules *rules, gt_error *error) {
    *workspace = (gt_formula_workspace){
        .evaluator = evaluator, .rules = rules, .states = evaluator->training};
    if (evaluator->by_return) {
        GT_TRY(gt_evaluator_collect_states(evaluator, rules, &workspace->own_states, error));
        workspace->states = &workspace->own_states;
    }
    workspace->inputs = GT_NEW(&workspace->arena, gt_moments, rules->inputs);
    GT_TRY(gt_evaluator_profile(rules, workspace->states, &workspace->profile, &workspace->arena,
                                error));
    gt_samples_add_to_moments(workspace->states, workspace->inputs);
    return GT_OK;
}

void gt_formula_workspace_close(gt_formula_workspace *workspace) {
    gt_samples_free(&workspace->own_states);
    gt_arena_free(&workspace->arena);
}

bool gt_is_large_regression(const gt_formula_workspace *workspace) {
    enum { MANY_NUMBERS = 24 };
    return workspace->evaluator->spaces->continuous && !workspace->evaluator->by_return &&
           gt_rules_size(workspace->rules).numbers > MANY_NUMBERS;
}

typedef struct {
    const gt_formula_workspace *workspace;
    gt_trial *trials;
    gt_fit_plan plan;
} trial_batch;

static gt_status run_trial(void *context, int index, gt_error *error) {
    const trial_batch *batch = context;
    const gt_formula_workspace *workspace = batch->workspace;
    gt_trial *trial = &batch->trials[index];
    const bool keeps_rules = trial->rules || batch->plan.steps > 0;
    if (!trial->rules) {
        GT_TRY(gt_rewrites_apply(workspace->rules, &trial->rewrite, 1, workspace->inputs,
                                 &trial->arena, &trial->rules, error));
    }
    if (batch->plan.steps > 0) {
        GT_TRY(gt_fit_numbers(&batch->plan, trial->rules, error));
    }
    const gt_size size = gt_evaluator_size(workspace->evaluator, trial->rules);
    trial->saving = gt_complexity(gt_evaluator_size(workspace->evaluator, workspace->rules)) -
                    gt_complexity(size);
    trial->is_within_limits = gt_is_within_limits(workspace->evaluator->settings, size);
    trial->agreement = gt_evaluator_agreement(workspace->evaluator, trial->rules, workspace->states,
                                              batch->plan.max_samples);
    if (!keeps_rules) {
        gt_arena_free(&trial->arena);
        trial->rules = NULL;
    }
    return GT_OK;
}

static int sample_limit(const gt_evaluator *evaluator, int fit_steps) {
    if (evaluator->by_return) {
        return OWN_SAMPLES;
    }
    return fit_steps >= GT_LONG_FIT_STEPS ? ALL_SAMPLES : TEACHER_SAMPLES;
}

gt_status gt_trials_run(const gt_formula_workspace *workspace, gt_trial *trials, int count,
                        int fit_steps, gt_error *error) {
    const gt_evaluator *evaluator = workspace->evaluator;
    trial_batch batch = {.workspace = workspace,
                         .trials = trials,
                         .plan = {.spaces = evaluator->spaces,
                                  .samples = workspace->states,
                                  .max_samples = sample_limit(evaluator, fit_steps),
                                  .steps = fit_steps,
                                  .journal = evaluator->journal}};
    GT_TRY(gt_parallel(evaluator->threads, count, run_trial, &batch, evaluator->monitor, error));
    return gt_monitor_advance(evaluator->monitor, 0, error);
}

gt_status gt_trials_measure_savings(const gt_formula_workspace *workspace, gt_trial *trials,
                                    int count, gt_error *error) {
    trial_batch batch = {.workspace = workspace, .trials = trials, .plan = {.max_samples = 0}};
    return gt_parallel(workspace->evaluator->threads, count, run_trial, &batch,
                       workspace->evaluator->monitor, error);
}

void gt_trials_sort(gt_trial *trials, int count) {
    for (int i = 1; i < count; i++) {
        const gt_trial moving = trials[i];
        int place = i;
        for (; place > 0 && trials[place - 1].rank > moving.rank; place--) {
            trials[place] = trials[place - 1];
        }
        trials[place] = moving;
    }
}

void gt_trials_free(gt_trial *trials, int count) {
    for (int i = 0; i < count; i++) {
        gt_arena_free(&trials[i].arena);
    }
}
