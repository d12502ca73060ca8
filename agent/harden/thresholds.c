#include "harden/thresholds.h"

#include "base/floats.h"
#include "data/cuts.h"
#include "rules/evaluate.h"
#include "rules/size.h"

/* A sum ties with a threshold within this share of the size of its terms, which covers the
 * rounding of its inputs to floats. */
static const double TIE_TOLERANCE = 2 * FLT_EPSILON;

/* A threshold of 0 is exact in every format and costs no number. It stays unless the gap beside it
 * is this share of the standard deviation, as it is for a flag or a count. */
static const double MIN_GAP_AT_ZERO = 0.02;

typedef struct {
    gt_rules *rules;
    const gt_samples *samples;
    int max_numbers;
    double *values; /* [variable_count] */
} threshold_mover;

/* The values of a condition's left side about its threshold. */
typedef struct {
    int ties;
    int ties_that_hold; /* for which the condition is true */
    double below;       /* the nearest value that is no tie, or an infinity */
    double above;
    gt_moments all;
} neighbourhood;

static double size_of_terms(const gt_rules *rules, gt_sum sum, const double *values) {
    double size = 0;
    for (int index = sum.first; index < sum.first + sum.count; index++) {
        size += fabs(gt_sum_value(rules, (gt_sum){.first = index, .count = 1}, values));
    }
    return size;
}

static neighbourhood find_neighbours(const threshold_mover *mover, const gt_condition *condition) {
    const gt_rules *rules = mover->rules;
    neighbourhood found = {.below = -INFINITY, .above = INFINITY};
    for (int index = 0; index < mover->samples->count; index++) {
        const float *sample = gt_sample_at(mover->samples, index);
        /* A feature that this sample's path does not assign stays NaN. */
        for (int i = 0; i < rules->variable_count; i++) {
            mover->values[i] = i < rules->inputs ? sample[i] : NAN;
        }
        gt_rules_run(rules, mover->values, NULL);
        const double left = gt_sum_value(rules, condition->left, mover->values);
        const double threshold = gt_sum_value(rules, condition->right, mover->values);
        if (isnan(left - threshold)) {
            continue;
        }
        gt_moments_add(&found.all, left);
        if (fabs(left - threshold) <=
            TIE_TOLERANCE * size_of_terms(rules, condition->left, mover->values)) {
            found.ties++;
            found.ties_that_hold += gt_compare(left, condition->comparison, threshold) ? 1 : 0;
        } else if (left < threshold) {
            found.below = fmax(found.below, left);
        } else {
            found.above = fmin(found.above, left);
        }
    }
    return found;
}

/* With nothing on the threshold, <= and < act alike, and only one of them is ever printed. */
static void make_strict(gt_condition *condition) {
    condition->comparison = gt_comparison_is_less(condition->comparison) ? GT_BELOW : GT_ABOVE;
}

static void move_threshold(const threshold_mover *mover, gt_condition *condition) {
    double *threshold = &gt_sum_constant(mover->rules, condition->right)->weight;
    const double tied = *threshold;
    const neighbourhood found = find_neighbours(mover, condition);
    if (found.ties == 0) {
        make_strict(condition);
        return;
    }
    if (!gt_sum_is_number(mover->rules, condition->right)) {
        return;
    }
    const bool ties_hold = 2 * found.ties_that_hold > found.ties;
    const bool moves_up = ties_hold == gt_comparison_is_less(condition->comparison);
    const double gap_above = found.above - tied;
    const double gap_below = tied - found.below;
    double gap = moves_up ? gap_above : gap_below;
    if (isinf(gap)) {
        gap = fmin(gap_above, gap_below);
    }
    if (isinf(gap) || (tied == 0 && gap < MIN_GAP_AT_ZERO * gt_moments_std(&found.all))) {
        return;
    }
    *threshold =
        moves_up ? gt_roundest_between(tied, tied + gap) : gt_roundest_between(tied - gap, tied);
    if (tied == 0 && gt_rules_size(mover->rules).numbers > mover->max_numbers) {
        *threshold = tied;
    } else {
        make_strict(condition);
    }
}

static void move_thresholds_of(void *context, int index) {
    const threshold_mover *mover = context;
    const gt_statement *statement = &mover->rules->statements[index];
    if (statement->kind != GT_IF) {
        return;
    }
    for (int i = 0; i < statement->condition_count; i++) {
        gt_condition *condition = gt_statement_condition(mover->rules, statement, i);
        if (gt_comparison_is_order(condition->comparison)) {
            move_threshold(mover, condition);
        }
    }
}

gt_status gt_move_thresholds_off_samples(gt_rules *rules, const gt_samples *samples,
                                         int max_numbers, gt_error *error) {
    gt_arena arena = {0};
    threshold_mover mover = {
        .rules = rules,
        .samples = samples,
        .max_numbers = max_numbers,
        .values = GT_NEW(&arena, double, rules->variable_count),
    };
    const gt_status status = gt_arena_check(&arena, error);
    if (status == GT_OK) {
        gt_rules_visit(rules, rules->first, move_thresholds_of, &mover);
    }
    gt_arena_free(&arena);
    return status;
}
