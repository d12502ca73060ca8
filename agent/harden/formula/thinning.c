#include "harden/formula/thinning.h"

#include "harden/saliency.h"
#include "rules/passes/normalize.h"

enum { FIT_STEPS = 2 };
static const double LARGEST_CUT = 0.7;
/* No cut takes fewer than one term in this many, so the cuts do not multiply with the inputs. */
enum { FINEST_CUT = 32 };
/* A term whose estimated harm is this many times its penalty is left alone. A fit can make up for
 * much of a term, but only if other inputs are nearly collinear with it. */
static const double HOPELESS_HARM = 8;

static gt_status try_cut(gt_formula_workspace *workspace, const gt_edit *edits, int count,
                         gt_trial *trial, gt_error *error) {
    gt_rules *edited = gt_rules_clone(workspace->rules, &workspace->arena);
    GT_TRY(gt_arena_check(&workspace->arena, error));
    gt_edits_apply(edited, edits, count);
    *trial = (gt_trial){0};
    GT_TRY(gt_rules_normalize(edited, &workspace->arena, &trial->rules, error));
    return gt_trials_run(workspace, trial, 1, FIT_STEPS, error);
}

/* The edits are sorted. It halves the cut for as long as that does better, or none has paid. */
static gt_status find_best_cut(gt_formula_workspace *workspace, double penalty,
                               const gt_edit *edits, int count, gt_rules **thinned,
                               gt_error *error) {
    const int smallest = GT_MAX(1, count / FINEST_CUT);
    int cut = 0;
    while (cut < LARGEST_CUT * count && edits[cut].cost < HOPELESS_HARM * penalty) {
        cut++;
    }
    gt_trial unchanged = {.rules = workspace->rules};
    GT_TRY(gt_trials_run(workspace, &unchanged, 1, 0, error));
    double best_gain = 0;
    for (; cut >= smallest; cut /= 2) {
        gt_trial trial;
        GT_TRY(try_cut(workspace, edits, cut, &trial, error));
        const double harm = unchanged.agreement - trial.agreement;
        const double gain = penalty * trial.saving - harm;
        if (trial.is_within_limits && trial.saving > 0 && gain >= best_gain) {
            best_gain = gain;
            *thinned = trial.rules;
        } else if (*thinned) {
            break;
        }
        /* No term of this cut can have earned its place. */
        if (*thinned && harm < penalty) {
            break;
        }
    }
    return GT_OK;
}

gt_status gt_thin_formula(gt_formula_workspace *workspace, double penalty, gt_rewrite *rewrites,
                          int *count, gt_rules **thinned, gt_error *error) {
    *thinned = NULL;
    gt_edit *edits = GT_NEW(&workspace->arena, gt_edit, *count);
    GT_TRY(gt_arena_check(&workspace->arena, error));
    const bool ranks_all = gt_is_large_regression(workspace);
    int edit_count = 0;
    int kept = 0;
    for (int i = 0; i < *count; i++) {
        const gt_edit *edit = &rewrites[i].edit;
        const bool drops_term = rewrites[i].kind == GT_EDIT && edit->kind == GT_ZERO;
        const bool is_long = drops_term && gt_edit_thins_long_sum(workspace->evaluator, edit);
        if (is_long || (drops_term && ranks_all)) {
            edits[edit_count++] = *edit;
        }
        if (!is_long) {
            rewrites[kept++] = rewrites[i];
        }
    }
    *count = kept;
    if (edit_count == 0) {
        return GT_OK;
    }
    GT_TRY(gt_estimate_harms(workspace->evaluator, workspace->rules, workspace->states, edits,
                             edit_count, error));
    gt_edits_sort(edits, edit_count);
    return find_best_cut(workspace, penalty, edits, edit_count, thinned, error);
}
