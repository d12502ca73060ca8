#include "explain/counterfactual.h"

/* The changes that are tried grow geometrically between these two, in standard deviations. */
static const double MIN_CHANGE = 1e-5;
static const double MAX_CHANGE = 20;
enum { BATCH_SIZE = GT_QUERIES_PER_INPUT, SCAN_STEPS = 20 * BATCH_SIZE, BISECTIONS = 30 };

typedef struct {
    gt_importance *importance;
    const double *state;
    int input;
    double start; /* the input's value in the state */
} input_search;

/* Tries each of `values` for the input. Sets `first` to the index of the first that alters the
 * action, or to -1. */
static gt_status find_first_altering(const input_search *search, const double *values, int count,
                                     int *first, gt_error *error) {
    gt_importance *importance = search->importance;
    const gt_spaces *spaces = importance->subject->spaces;
    for (int row = 0; row < count; row++) {
        gt_importance_set_query(importance, row, search->state, search->input, values[row]);
    }
    GT_TRY(gt_subject_predict(importance->subject, importance->queries, count,
                              importance->query_predictions, error));
    *first = -1;
    for (int row = 0; row < count; row++) {
        const double *changed = &importance->query_predictions[row * spaces->action_count];
        if (gt_importance_is_altered(importance, changed)) {
            *first = row;
            break;
        }
    }
    return GT_OK;
}

/* Narrows the gap between a value that keeps the action and one that alters it. */
static gt_status bisect(const input_search *search, double keeping, double altering, double *found,
                        gt_error *error) {
    for (int bisection = 0; bisection < BISECTIONS; bisection++) {
        const double middle = (keeping + altering) / 2;
        int first = -1;
        GT_TRY(find_first_altering(search, &middle, 1, &first, error));
        if (first < 0) {
            keeping = middle;
        } else {
            altering = middle;
        }
    }
    *found = altering;
    return GT_OK;
}

/* Scans outwards from the start. `direction` is 1 or -1. */
static gt_status search_direction(const input_search *search, double direction, double *found,
                                  gt_error *error) {
    const double std = search->importance->states->stds[search->input];
    double keeping = search->start;
    for (int done = 0; done < SCAN_STEPS; done += BATCH_SIZE) {
        double values[BATCH_SIZE];
        for (int i = 0; i < BATCH_SIZE; i++) {
            const double growth = pow(MAX_CHANGE / MIN_CHANGE, (double)(done + i + 1) / SCAN_STEPS);
            values[i] = search->start + direction * std * MIN_CHANGE * growth;
        }
        int first = -1;
        GT_TRY(find_first_altering(search, values, BATCH_SIZE, &first, error));
        if (first >= 0) {
            if (first > 0) {
                keeping = values[first - 1];
            }
            return bisect(search, keeping, values[first], found, error);
        }
        keeping = values[BATCH_SIZE - 1];
    }
    *found = NAN;
    return GT_OK;
}

static gt_status search_continuous(const input_search *search, double *found, gt_error *error) {
    double above = NAN;
    double below = NAN;
    GT_TRY(search_direction(search, 1, &above, error));
    GT_TRY(search_direction(search, -1, &below, error));
    const bool is_below_nearer = isnan(above) || search->start - below < above - search->start;
    *found = is_below_nearer ? below : above;
    return GT_OK;
}

/* A discrete input, such as a category, is given only the whole numbers of its range. */
static gt_status search_discrete(const input_search *search, gt_range range, double *found,
                                 gt_error *error) {
    *found = NAN;
    for (int offset = 0; offset <= (int)(range.high - range.low); offset++) {
        const double value = (double)range.low + offset;
        int first = -1;
        GT_TRY(find_first_altering(search, &value, 1, &first, error));
        const bool is_nearer =
            isnan(*found) || fabs(value - search->start) < fabs(*found - search->start);
        if (first >= 0 && is_nearer) {
            *found = value;
        }
    }
    return GT_OK;
}

gt_status gt_counterfactual_find(gt_importance *importance, const double *state, int input,
                                 double *found, gt_error *error) {
    const input_search search = {
        .importance = importance,
        .state = state,
        .input = input,
        .start = state[importance->states->memory + input],
    };
    const gt_range range = importance->states->discrete_ranges[input];
    if (range.low == range.high) {
        return search_continuous(&search, found, error);
    }
    return search_discrete(&search, range, found, error);
}
