#include "harden/simplifier.h"

#include "rules/passes/rescale.h"
#include "rules/passes/unit_scales.h"

gt_status gt_simplifier_open(gt_simplifier *simplifier, gt_evaluator *evaluator, gt_rules *rules,
                             gt_error *error) {
    *simplifier = (gt_simplifier){.evaluator = evaluator, .rules = rules};
    gt_arena *arena = &simplifier->arena;
    simplifier->edited = gt_rules_clone(rules, arena);
    simplifier->evaluated = gt_rules_clone(rules, arena);
    simplifier->edits = GT_NEW(arena, gt_edit, gt_edits_capacity(rules));
    GT_TRY(gt_arena_check(arena, error));
    return gt_evaluator_collect_states(evaluator, rules, &simplifier->states, error);
}

void gt_simplifier_close(gt_simplifier *simplifier) {
    gt_samples_free(&simplifier->states);
    gt_arena_free(&simplifier->arena);
}

double gt_simplifier_agreement(const gt_simplifier *simplifier, const gt_rules *rules, int limit) {
    return gt_evaluator_agreement(simplifier->evaluator, rules, &simplifier->states, limit);
}

gt_status gt_simplifier_accept_if_good(gt_simplifier *simplifier, gt_evaluation *evaluation,
                                       double min_objective, bool *is_accepted, gt_error *error) {
    gt_evaluator *evaluator = simplifier->evaluator;
    const int episodes = evaluator->by_return ? evaluator->episodes : 0;
    gt_evaluation found;
    GT_TRY(gt_evaluator_evaluate(evaluator, simplifier->edited, episodes, &found, error));
    *is_accepted = gt_evaluator_objective(evaluator, &found) >= min_objective;
    if (*is_accepted) {
        *evaluation = found;
        gt_rules_assign(simplifier->rules, simplifier->edited);
        gt_rules_assign(simplifier->evaluated, simplifier->edited);
    }
    return GT_OK;
}

static gt_status update_profile(gt_simplifier *simplifier, gt_error *error) {
    return gt_evaluator_profile(simplifier->rules, &simplifier->states, &simplifier->profile,
                                &simplifier->arena, error);
}

gt_status gt_simplifier_rescale(gt_simplifier *simplifier, gt_error *error) {
    if (simplifier->rules->has_masks) {
        GT_TRY(update_profile(simplifier, error));
        gt_rules_drop_unused_preferences(simplifier->rules, &simplifier->profile);
    }
    if (gt_makes_formulas(simplifier->evaluator)) {
        GT_TRY(gt_rules_use_unit_scales(simplifier->rules, error));
    } else {
        GT_TRY(update_profile(simplifier, error));
        gt_rules_rescale(simplifier->rules, &simplifier->profile);
    }
    return update_profile(simplifier, error);
}
