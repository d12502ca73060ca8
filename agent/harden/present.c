#include "harden/present.h"

#include "harden/names.h"
#include "harden/recover/check.h"
#include "harden/thresholds.h"
#include "rules/passes/discrete_thresholds.h"
#include "rules/passes/layout.h"
#include "rules/passes/tidy.h"

gt_status gt_present_rules(gt_evaluator *evaluator, const gt_env *env, bool is_recovered,
                           gt_rules **rules, gt_samples *visited, gt_arena *arena,
                           gt_error *error) {
    if (gt_makes_formulas(evaluator)) {
        GT_TRY(gt_rules_lay_out(rules, arena, error));
    }
    GT_TRY(gt_evaluator_visited_states(evaluator, *rules, visited, error));
    GT_TRY(gt_name_features(*rules, evaluator->spaces, visited, arena, error));
    gt_rules_order_branches(*rules);
    if (is_recovered) {
        gt_settle_comparisons(*rules, evaluator->spaces, evaluator->training);
    } else {
        GT_TRY(gt_move_thresholds_off_samples(*rules, evaluator->training,
                                              evaluator->settings->max_numbers, error));
    }
    if (env) {
        GT_TRY(gt_rules_discretize_thresholds(rules, env, arena, error));
    }
    return GT_OK;
}
