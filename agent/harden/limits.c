#include "harden/limits.h"

#include "harden/simplify.h"

/* A loss is worth a note from this much agreement on. A loss of return must be this share of the
 * return's size, beyond this many standard errors. */
static const double NOTABLE_AGREEMENT = 0.01;
static const double NOTABLE_RETURN_SHARE = 0.02;
static const double STANDARD_ERRORS = 3;

/* Numbers go a whole condition or sum at a time, so rules with this share of the limit fill it. */
static const double FULL_SHARE = 0.8;

static double validation_agreement(const gt_evaluator *evaluator, const gt_rules *rules) {
    return gt_evaluator_agreement(evaluator, rules, evaluator->validation, GT_AGREEMENT_SAMPLES);
}

gt_status gt_cut_to_limits(gt_evaluator *evaluator, gt_rules *rules, int max_conditions,
                           gt_error *error) {
    if (!gt_is_within_limits(evaluator->settings, gt_rules_size(rules))) {
        /* DAgger changes the validation samples, so the former best is measured again. */
        const gt_rules *best = evaluator->best_oversized;
        if (!best ||
            validation_agreement(evaluator, rules) > validation_agreement(evaluator, best)) {
            evaluator->best_oversized = gt_rules_clone(rules, &evaluator->arena);
            GT_TRY(gt_arena_check(&evaluator->arena, error));
        }
    }
    return gt_shrink_to(evaluator, rules, max_conditions, evaluator->settings->max_numbers, error);
}

static bool goes_by_return(const gt_evaluator *evaluator, const gt_evaluation *result) {
    return evaluator->settings->goal == GT_GOAL_RETURN && !isnan(result->return_mean);
}

static bool is_clearly_better(const gt_evaluator *evaluator, const gt_evaluation *larger,
                              const gt_evaluation *result) {
    if (!goes_by_return(evaluator, result)) {
        return larger->agreement > result->agreement + NOTABLE_AGREEMENT;
    }
    const double noise = hypot(larger->return_std, result->return_std) / sqrt(evaluator->episodes);
    return larger->return_mean > result->return_mean + STANDARD_ERRORS * noise +
                                     NOTABLE_RETURN_SHARE * fabs(larger->return_mean);
}

typedef struct {
    bool conditions;
    bool numbers;
} binding_limits;

static void add_note(const gt_evaluator *evaluator, binding_limits limits, const char *larger_name,
                     const gt_evaluation *larger, const gt_evaluation *result, gt_text *notes) {
    gt_text_add(notes, "the rules were held back by the cap ");
    if (limits.conditions) {
        gt_text_add(notes, "--max-conditions %d%s", evaluator->settings->max_conditions,
                    limits.numbers ? " or " : "");
    }
    if (limits.numbers) {
        gt_text_add(notes, "--max-numbers %d", evaluator->settings->max_numbers);
    }
    gt_text_add(notes, ": in validation, %s had ", larger_name);
    if (goes_by_return(evaluator, result)) {
        gt_text_add(notes, "a return of %s against %s", gt_round_text(larger->return_mean, 4).text,
                    gt_round_text(result->return_mean, 4).text);
    } else if (evaluator->spaces->continuous) {
        gt_text_add(notes, "an R2 of %.3f against %.3f", larger->agreement, result->agreement);
    } else {
        gt_text_add(notes, "%.1f%% agreement against %.1f%%", 100 * larger->agreement,
                    100 * result->agreement);
    }
    gt_text_add(notes, "; raise it if longer rules will do\n");
}

gt_status gt_note_binding_limits(gt_evaluator *evaluator, const gt_evaluation *result,
                                 const gt_evaluation *soft, gt_text *notes, gt_error *error) {
    const gt_harden_settings *settings = evaluator->settings;
    if (evaluator->best_oversized) {
        const int episodes = goes_by_return(evaluator, result) ? evaluator->episodes : 0;
        gt_evaluation larger;
        GT_TRY(
            gt_evaluator_evaluate(evaluator, evaluator->best_oversized, episodes, &larger, error));
        if (is_clearly_better(evaluator, &larger, result)) {
            const binding_limits exceeded = {
                .conditions = larger.size.conditions > settings->max_conditions,
                .numbers = larger.size.numbers > settings->max_numbers,
            };
            add_note(evaluator, exceeded, "longer rules", &larger, result, notes);
            return GT_OK;
        }
    }
    const binding_limits filled = {
        .conditions = result->size.conditions >= settings->max_conditions,
        .numbers = result->size.numbers >= floor(FULL_SHARE * settings->max_numbers),
    };
    if (soft && (filled.conditions || filled.numbers) &&
        is_clearly_better(evaluator, soft, result)) {
        add_note(evaluator, filled, "the soft model", soft, result, notes);
    }
    return GT_OK;
}
