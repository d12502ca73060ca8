#include "harden/recover/features.h"

/* Whether the row is first_weight * first + second_weight * second, which it finds from the two
 * terms that tell those apart best. */
static bool is_sum_of(const gt_term_row *row, const gt_term_row *first, const gt_term_row *second,
                      double *weights) {
    const double *a = first->weights;
    const double *b = second->weights;
    const int i = gt_row_first_term(first);
    double best_share = 0;
    for (int j = 1; j < GT_MAX_TERMS; j++) {
        const double determinant = a[i] * b[j] - a[j] * b[i];
        const double size = fabs(a[i] * b[j]) + fabs(a[j] * b[i]);
        if (fabs(determinant) > best_share * size) {
            best_share = fabs(determinant) / size;
            weights[0] = (row->weights[i] * b[j] - row->weights[j] * b[i]) / determinant;
            weights[1] = (a[i] * row->weights[j] - a[j] * row->weights[i]) / determinant;
        }
    }
    if (best_share == 0) {
        return false;
    }
    gt_term_row sum = {0};
    gt_row_add(&sum, weights[0], first);
    gt_row_add(&sum, weights[1], second);
    gt_row_add(&sum, -1, row);
    return gt_row_count_terms(&sum) == 0;
}

static bool find_pair(const gt_factoring *factoring, const gt_term_row *row,
                      gt_factored_row *factored) {
    for (int second = 1; second < factoring->feature_count; second++) {
        for (int first = 0; first < second; first++) {
            if (is_sum_of(row, &factoring->features[first], &factoring->features[second],
                          factored->weights)) {
                factored->count = 2;
                factored->features[0] = first;
                factored->features[1] = second;
                return true;
            }
        }
    }
    return false;
}

/* Adds a feature if the row needs one. */
static gt_factored_row factor(gt_factoring *factoring, const gt_term_row *row, bool may_be_pair) {
    gt_factored_row factored = {.constant = row->weights[GT_CONSTANT_TERM]};
    if (gt_row_count_terms(row) == 0) {
        return factored;
    }
    int feature = 0;
    while (feature < factoring->feature_count &&
           gt_row_ratio(row, &factoring->features[feature]) == 0) {
        feature++;
    }
    if (feature == factoring->feature_count) {
        if (may_be_pair && find_pair(factoring, row, &factored)) {
            return factored;
        }
        gt_term_row *added = &factoring->features[factoring->feature_count++];
        gt_row_add(added, 1 / row->weights[gt_row_first_term(row)], row);
        added->weights[GT_CONSTANT_TERM] = 0;
    }
    factored.count = 1;
    factored.features[0] = feature;
    factored.weights[0] = gt_row_ratio(row, &factoring->features[feature]);
    return factored;
}

/* If two rows are c + d and c - d at some scale, where c and d share no term, this adds those two
 * as features, and returns true. */
static bool split_mirrored(gt_factoring *factoring, const gt_term_row *first,
                           const gt_term_row *second) {
    const int lead = gt_row_first_term(first);
    if (lead == GT_NONE || second->weights[lead] == 0) {
        return false;
    }
    const double scale = first->weights[lead] / second->weights[lead];
    gt_term_row parts[2] = {*first, *first};
    gt_row_add(&parts[0], scale, second);
    gt_row_add(&parts[1], -scale, second);
    for (int term = 1; term < GT_MAX_TERMS; term++) {
        if (parts[0].weights[term] != 0 && parts[1].weights[term] != 0) {
            return false;
        }
    }
    if (gt_row_count_terms(&parts[1]) == 0) {
        return false;
    }
    factor(factoring, &parts[0], false);
    factor(factoring, &parts[1], false);
    return true;
}

gt_status gt_factor_rows(const gt_term_row *rows, int count, int compared, gt_arena *arena,
                         gt_factoring *factoring, gt_error *error) {
    /* A row adds two features as the first of a mirrored pair, and one of its own. */
    *factoring = (gt_factoring){.features = GT_NEW(arena, gt_term_row, 3 * count),
                                .rows = GT_NEW(arena, gt_factored_row, count)};
    GT_TRY(gt_arena_check(arena, error));
    for (int first = 0; first < compared; first++) {
        int second = first + 1;
        while (second < compared && !split_mirrored(factoring, &rows[first], &rows[second])) {
            second++;
        }
    }
    /* The short rows come first, and so are the ones that become features. */
    for (int terms = 0; terms < GT_MAX_TERMS; terms++) {
        for (int i = 0; i < count; i++) {
            if (gt_row_count_terms(&rows[i]) == terms) {
                factoring->rows[i] = factor(factoring, &rows[i], i < compared && terms > 1);
            }
        }
    }
    return GT_OK;
}
