#include "harden/formula/steps.h"

#include "harden/formula/new_terms.h"
#include "harden/formula/splits.h"
#include "harden/formula/thinning.h"
#include "harden/limits.h"
#include "harden/search.h"
#include "rules/passes/normalize.h"

/* So many rewrites are fitted, and by return so many of those are played. */
enum { FITTED_REWRITES = 14, PLAYED_REWRITES = 6, FIT_STEPS = 3 };
enum { SCREENING_DIVISOR = 4, MIN_SCREENING_EPISODES = 4 };
/* It is added to every harm, so that of the harmless rewrites the larger come first. */
static const double BASE_HARM = 1e-4;

/* By return, so many new parts are added at once, and the search sorts out which of them pay. By
 * agreement, so many are fitted one by one. */
enum { ADDED_TOGETHER = 4, FITTED_ADDITIONS = 8, FITTED_SPLITS = 6 };
/* A large regression fits that many times fewer rewrites of each kind. */
enum { FITS_DIVISOR = 3 };

/* By agreement, a formula with more numbers than this may lose that share of its parts at once. */
enum { LONG_FORMULA = 64 };
static const double PRUNED_SHARE = 0.25;

gt_status gt_formula_set(gt_formula_stepper *stepper, gt_formula *formula, const gt_rules *rules,
                         gt_error *error) {
    gt_evaluator *evaluator = stepper->evaluator;
    GT_TRY(gt_rules_normalize(rules, stepper->arena, &formula->rules, error));
    return gt_evaluator_evaluate(evaluator, formula->rules,
                                 evaluator->by_return ? evaluator->episodes : 0,
                                 &formula->evaluation, error);
}

static gt_status tune(gt_formula_stepper *stepper, gt_formula *formula, double share,
                      gt_arena *scratch, gt_error *error) {
    gt_rules *tuned = gt_rules_clone(formula->rules, scratch);
    GT_TRY(gt_arena_check(scratch, error));
    const gt_random stream = {gt_random_bits(&stepper->random)};
    gt_search *search = NULL;
    GT_TRY(gt_search_create(stepper->evaluator, tuned, stepper->radius, stream, scratch, &search,
                            error));
    gt_search_expect_tuned(search);
    GT_TRY(gt_search_run(search, share, tuned, &formula->evaluation, error));
    GT_TRY(gt_rules_normalize(tuned, stepper->arena, &formula->rules, error));
    formula->evaluation.size = gt_evaluator_size(stepper->evaluator, formula->rules);
    return GT_OK;
}

gt_status gt_formula_tune(gt_formula_stepper *stepper, gt_formula *formula, double steps,
                          gt_error *error) {
    if (steps <= 0) {
        return GT_OK;
    }
    gt_arena scratch = {0};
    const double share = steps / (double)stepper->evaluator->settings->search_steps;
    const gt_status status = tune(stepper, formula, share, &scratch, error);
    gt_arena_free(&scratch);
    return status;
}

/* One step that rewrites a formula. */
typedef struct {
    gt_formula_stepper *stepper;
    gt_formula *formula;
    double penalty;
    gt_formula_workspace workspace;
    gt_trial *trials; /* [trial_count], in the workspace's arena */
    int trial_count;
} rewriting_step;

static gt_status make_trials(rewriting_step *step, const gt_rewrite *rewrites, int count,
                             gt_error *error) {
    step->trials = GT_NEW(&step->workspace.arena, gt_trial, count);
    GT_TRY(gt_arena_check(&step->workspace.arena, error));
    step->trial_count = count;
    for (int i = 0; i < count; i++) {
        step->trials[i].rewrite = rewrites[i];
    }
    return GT_OK;
}

static int affordable_fits(const rewriting_step *step, int usual) {
    return gt_is_large_regression(&step->workspace) ? usual / FITS_DIVISOR : usual;
}

static void close_step(rewriting_step *step) {
    gt_trials_free(step->trials, step->trial_count);
    gt_formula_workspace_close(&step->workspace);
}

static gt_status take_first_trial(rewriting_step *step, gt_error *error) {
    if (!step->stepper->evaluator->by_return) {
        GT_TRY(gt_trials_run(&step->workspace, step->trials, 1, GT_LONG_FIT_STEPS, error));
    }
    return gt_formula_set(step->stepper, step->formula, step->trials[0].rules, error);
}

/* Sorts the first trials by the agreement lost for each unit saved, and returns how many save. */
static int rank_by_harm(const rewriting_step *step, double agreement, int count) {
    int savers = 0;
    for (int i = 0; i < count; i++) {
        gt_trial *trial = &step->trials[i];
        const bool saves = trial->saving > 0 && trial->is_within_limits;
        trial->rank = saves ? (agreement - trial->agreement + BASE_HARM) / trial->saving : INFINITY;
        savers += saves ? 1 : 0;
    }
    gt_trials_sort(step->trials, count);
    return savers;
}

static gt_status rank_by_return(const rewriting_step *step, int count, gt_error *error) {
    gt_evaluator *evaluator = step->stepper->evaluator;
    const int episodes = GT_MAX(MIN_SCREENING_EPISODES, evaluator->episodes / SCREENING_DIVISOR);
    for (int i = 0; i < count; i++) {
        gt_trial *trial = &step->trials[i];
        gt_moments returns;
        GT_TRY(gt_evaluator_play(evaluator, &trial->rules, 1, NULL, episodes, &returns, error));
        trial->rank = -returns.mean - step->penalty * trial->saving;
    }
    gt_trials_sort(step->trials, count);
    return GT_OK;
}

/* Dropping one part at a time would take the fourth power of a long formula's size. So this makes
 * as many of the first `count` trials' edits as pay for themselves together. They are sorted by
 * harm. `has_pruned` is false if no two do. */
static gt_status prune(rewriting_step *step, double agreement, int count, bool *has_pruned,
                       gt_error *error) {
    gt_formula_workspace *workspace = &step->workspace;
    gt_rewrite *edits = GT_NEW(&workspace->arena, gt_rewrite, count);
    GT_TRY(gt_arena_check(&workspace->arena, error));
    int edit_count = 0;
    for (int i = 0; i < PRUNED_SHARE * count && step->trials[i].rank <= step->penalty; i++) {
        if (step->trials[i].rewrite.kind == GT_EDIT) {
            edits[edit_count++] = step->trials[i].rewrite;
        }
    }
    for (; edit_count > 1; edit_count /= 2) {
        gt_trial pruned = {0};
        GT_TRY(gt_rewrites_apply(workspace->rules, edits, edit_count, workspace->inputs,
                                 &workspace->arena, &pruned.rules, error));
        GT_TRY(gt_trials_run(workspace, &pruned, 1, FIT_STEPS, error));
        if (pruned.is_within_limits &&
            agreement - pruned.agreement < step->penalty * pruned.saving) {
            *has_pruned = true;
            return gt_formula_set(step->stepper, step->formula, pruned.rules, error);
        }
    }
    return GT_OK;
}

static gt_status shrink(rewriting_step *step, gt_error *error) {
    gt_formula_workspace *workspace = &step->workspace;
    GT_TRY(gt_formula_workspace_open(workspace, step->stepper->evaluator, step->formula->rules,
                                     error));
    gt_rewrite *rewrites = NULL;
    int count = 0;
    GT_TRY(gt_rewrites_list(workspace->rules, &workspace->profile, workspace->inputs,
                            &workspace->arena, &rewrites, &count, error));
    if (!step->stepper->evaluator->by_return) {
        gt_rules *thinned = NULL;
        GT_TRY(gt_thin_formula(workspace, step->penalty, rewrites, &count, &thinned, error));
        if (thinned) {
            return gt_formula_set(step->stepper, step->formula, thinned, error);
        }
    }
    GT_TRY(make_trials(step, rewrites, count, error));

    gt_trial unchanged = {.rules = workspace->rules};
    GT_TRY(gt_trials_run(workspace, &unchanged, 1, 0, error));
    GT_TRY(gt_trials_run(workspace, step->trials, count, 0, error));
    count = rank_by_harm(step, unchanged.agreement, count);
    if (!step->stepper->evaluator->by_return &&
        gt_rules_size(workspace->rules).numbers > LONG_FORMULA) {
        bool has_pruned = false;
        GT_TRY(prune(step, unchanged.agreement, count, &has_pruned, error));
        if (has_pruned) {
            return GT_OK;
        }
    }
    count = GT_MIN(affordable_fits(step, FITTED_REWRITES), count);
    GT_TRY(gt_trials_run(workspace, step->trials, count, FIT_STEPS, error));
    count = rank_by_harm(step, unchanged.agreement, count);
    if (count == 0) {
        return GT_OK;
    }
    if (step->stepper->evaluator->by_return) {
        GT_TRY(rank_by_return(step, GT_MIN(PLAYED_REWRITES, count), error));
    }
    return take_first_trial(step, error);
}

gt_status gt_formula_shrink(gt_formula_stepper *stepper, gt_formula *formula, double penalty,
                            gt_error *error) {
    rewriting_step step = {.stepper = stepper, .formula = formula, .penalty = penalty};
    const gt_status status = shrink(&step, error);
    close_step(&step);
    return status;
}

static gt_status grow_by_return(rewriting_step *step, double share, gt_error *error) {
    gt_formula_workspace *workspace = &step->workspace;
    gt_rewrite rewrites[ADDED_TOGETHER];
    int count = ADDED_TOGETHER;
    GT_TRY(gt_find_new_terms(workspace, &step->formula->evaluation, share, &step->stepper->random,
                             rewrites, &count, error));
    for (int i = 0; i < count; i++) {
        if (rewrites[i].kind == GT_ADD_TERM) {
            rewrites[i].weight /= count;
        }
    }
    for (; count > 0; count--) {
        gt_rules *grown = NULL;
        GT_TRY(gt_rewrites_apply(workspace->rules, rewrites, count, workspace->inputs,
                                 &workspace->arena, &grown, error));
        if (gt_is_within_limits(step->stepper->evaluator->settings, gt_rules_size(grown))) {
            return gt_formula_set(step->stepper, step->formula, grown, error);
        }
    }
    return GT_OK;
}

static gt_status grow_by_agreement(rewriting_step *step, gt_error *error) {
    gt_rewrite rewrites[FITTED_ADDITIONS + FITTED_SPLITS] = {0};
    int count = affordable_fits(step, FITTED_ADDITIONS);
    int split_count = affordable_fits(step, FITTED_SPLITS);
    GT_TRY(gt_find_new_terms(&step->workspace, &step->formula->evaluation, 0,
                             &step->stepper->random, rewrites, &count, error));
    GT_TRY(make_trials(step, rewrites, count + split_count, error));
    GT_TRY(
        gt_find_splits(&step->workspace, step->penalty, &step->trials[count], &split_count, error));
    count += split_count;
    GT_TRY(gt_trials_run(&step->workspace, step->trials, count, FIT_STEPS, error));
    for (int i = 0; i < count; i++) {
        gt_trial *trial = &step->trials[i];
        trial->rank =
            trial->is_within_limits ? -trial->agreement - step->penalty * trial->saving : INFINITY;
    }
    gt_trials_sort(step->trials, count);
    if (count == 0 || isinf(step->trials[0].rank)) {
        return GT_OK;
    }
    return take_first_trial(step, error);
}

gt_status gt_formula_grow(gt_formula_stepper *stepper, gt_formula *formula, double penalty,
                          double steps, gt_error *error) {
    gt_evaluator *evaluator = stepper->evaluator;
    rewriting_step step = {.stepper = stepper, .formula = formula, .penalty = penalty};
    gt_status status = gt_formula_workspace_open(&step.workspace, evaluator, formula->rules, error);
    if (status == GT_OK && evaluator->by_return) {
        status = grow_by_return(&step, steps / fmax(1, (double)evaluator->settings->search_steps),
                                error);
    } else if (status == GT_OK) {
        status = grow_by_agreement(&step, error);
    }
    close_step(&step);
    return status;
}
