#include "harden/rounding.h"

#include "base/floats.h"
#include "harden/saliency.h"
#include "harden/simplifier.h"
#include "rules/passes/tidy.h"

/* Rounding tries these in turn, and takes the last whatever its objective. */
static const struct {
    int max_digits;
    double max_harm; /* the agreement that one number may lose by fewer digits than that */
} ROUNDING_ATTEMPTS[] = {
    {.max_digits = 2, .max_harm = 0.0005},
    {.max_digits = 2},
    {.max_digits = 3, .max_harm = 0.002},
    {.max_digits = 3},
    {.max_digits = 4},
    {.max_digits = 6},
    {.max_digits = 9},
};

static double edited_agreement(const gt_simplifier *simplifier) {
    return gt_simplifier_agreement(simplifier, simplifier->edited, GT_ALL_STATES);
}

typedef struct {
    const gt_simplifier *simplifier;
    int max_digits;
    double max_harm;
} rounding;

/* Gives a number of `edited` the fewest digits that do at most `max_harm`, or else `max_digits`. */
static void round_number(const rounding *attempt, double *number) {
    const double exact = *number;
    const double before = edited_agreement(attempt->simplifier);
    int digits = 1;
    *number = gt_round_to_digits(exact, digits);
    while (digits < attempt->max_digits &&
           edited_agreement(attempt->simplifier) < before - attempt->max_harm) {
        digits++;
        *number = gt_round_to_digits(exact, digits);
    }
}

static void round_sum(void *context, gt_sum sum) {
    const rounding *attempt = context;
    gt_rules *rules = attempt->simplifier->edited;
    const bool is_long =
        gt_is_long_sum(attempt->simplifier->evaluator, gt_sum_count_inputs(rules, sum));
    for (int i = sum.first; i < sum.first + sum.count; i++) {
        double *weight = &rules->terms[i].weight;
        if (is_long && gt_term_is_input(rules, rules->terms[i])) {
            *weight = gt_round_to_digits(*weight, attempt->max_digits);
        } else if (*weight != gt_round_to_digits(*weight, 1)) {
            round_number(attempt, weight);
        }
    }
}

static void round_edited(gt_simplifier *simplifier, int max_digits, double max_harm) {
    rounding attempt = {.simplifier = simplifier, .max_digits = max_digits, .max_harm = max_harm};
    gt_rules_visit_sums(simplifier->edited, round_sum, &attempt);
    gt_rules_tidy(simplifier->edited);
}

static gt_status round_rules(gt_simplifier *simplifier, gt_evaluation *evaluation,
                             double min_objective, gt_error *error) {
    const gt_evaluator *evaluator = simplifier->evaluator;
    GT_TRY(gt_simplifier_rescale(simplifier, error));
    if (evaluator->by_return) {
        /* In a chaotic task any change makes new episodes, so one standard error is forgiven. */
        min_objective -= evaluation->return_std / sqrt(evaluator->episodes);
    }
    bool is_accepted = false;
    for (int i = 0; i < GT_COUNT(ROUNDING_ATTEMPTS) && !is_accepted; i++) {
        const bool is_last = i + 1 == GT_COUNT(ROUNDING_ATTEMPTS);
        gt_rules_assign(simplifier->edited, simplifier->rules);
        round_edited(simplifier, ROUNDING_ATTEMPTS[i].max_digits, ROUNDING_ATTEMPTS[i].max_harm);
        GT_TRY(gt_simplifier_accept_if_good(
            simplifier, evaluation, is_last ? -INFINITY : min_objective, &is_accepted, error));
    }
    return GT_OK;
}

gt_status gt_round(gt_evaluator *evaluator, gt_rules *rules, gt_evaluation *evaluation,
                   double min_objective, gt_error *error) {
    gt_simplifier simplifier;
    gt_status status = gt_simplifier_open(&simplifier, evaluator, rules, error);
    if (status == GT_OK) {
        status = round_rules(&simplifier, evaluation, min_objective, error);
    }
    gt_simplifier_close(&simplifier);
    return status;
}
