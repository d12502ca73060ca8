#include "data/outliers.h"

#include "base/floats.h"

/* The percentiles come from at most this many evenly spaced samples. */
enum { MAX_SAMPLE_SIZE = 4000 };

enum { FEW_VALUES = 5, SAMPLES_PER_FAULT = 500 };

/* A gap is wide if it is this many times the width of all the values before it. */
static const double WIDE_GAP = 3;

gt_range gt_usual_range(const double *sorted, int count, double margin) {
    if (count == 0) {
        return (gt_range){0};
    }
    const int tail = count / 20;
    const double low = sorted[tail];
    const double high = sorted[count - 1 - tail];
    return (gt_range){
        .low = (float)fmax(-FLT_MAX, low - margin * (high - low)),
        .high = (float)fmin(FLT_MAX, high + margin * (high - low)),
    };
}

void gt_note_outlier(gt_text *notes, const char *path, long line, const char *column, double value,
                     const char *remedy) {
    gt_text_add(notes,
                "%s:%ld: column \"%s\" holds %g, far from its other values; if that stands for "
                "missing, %s\n",
                path, line, column, value, remedy);
}

static gt_range widen(gt_range range, double margin) {
    const double width = (double)range.high - range.low;
    return (gt_range){
        .low = (float)fmax(-FLT_MAX, range.low - margin * width),
        .high = (float)fmin(FLT_MAX, range.high + margin * width),
    };
}

/* A column that nearly always holds one value has no usual range. Its range is then the one that
 * reaches most of its other values, and is empty if those are too few to tell. sorted: [count] */
static gt_range sparse_range(const double *sorted, int count) {
    const double common = sorted[count / 2];
    double distances[MAX_SAMPLE_SIZE];
    int others = 0;
    for (int i = 0; i < count; i++) {
        if (sorted[i] != common) {
            distances[others++] = fabs(sorted[i] - common);
        }
    }
    gt_sort(distances, others);
    const double reach = others > 2 ? GT_OUTLIER_MARGIN * distances[others * 2 / 3 - 1] : 0;
    return (gt_range){.low = (float)fmax(-FLT_MAX, common - reach),
                      .high = (float)fmin(FLT_MAX, common + reach)};
}

/* No value within this range is an outlier. */
static gt_range safe_range(const gt_samples *samples, int position) {
    double sorted[MAX_SAMPLE_SIZE];
    const int count = GT_MIN(samples->count, MAX_SAMPLE_SIZE);
    for (int i = 0; i < count; i++) {
        sorted[i] = gt_sample_spaced(samples, i, count)[position];
    }
    gt_sort(sorted, count);
    gt_range range = gt_usual_range(sorted, count, GT_OUTLIER_MARGIN);
    if (range.low == range.high) {
        range = sparse_range(sorted, count);
    }
    if (range.low == range.high) {
        return (gt_range){.low = -FLT_MAX, .high = FLT_MAX};
    }
    return range;
}

/* The values that lie outside some limits. */
typedef struct {
    int count;
    gt_range below, above; /* of those on each side; `low` exceeds `high` if there are none */
} far_values;

static const gt_range NO_RANGE = {.low = FLT_MAX, .high = -FLT_MAX};

static void include(gt_range *range, float value) {
    range->low = GT_MIN(range->low, value);
    range->high = GT_MAX(range->high, value);
}

/* Extends `range` to the values within `limits`, and returns the others. */
static far_values extend_range(const gt_samples *samples, int position, gt_range limits,
                               gt_range *range) {
    far_values far = {.below = NO_RANGE, .above = NO_RANGE};
    for (int index = 0; index < samples->count; index++) {
        const float value = gt_sample_at(samples, index)[position];
        if (value < limits.low || value > limits.high) {
            far.count++;
            include(value < limits.low ? &far.below : &far.above, value);
        } else {
            include(range, value);
        }
    }
    return far;
}

/* Far values are faults if they are very few. In an input they may also be a code that repeats.
 * Otherwise they are real, as a rare burst of thrust is. */
static bool are_outliers(const far_values *far, const gt_samples *samples, int position) {
    const bool is_code = far->below.low >= far->below.high && far->above.low >= far->above.high;
    return far->count <= GT_MAX(FEW_VALUES, samples->count / SAMPLES_PER_FAULT) ||
           (is_code && position < samples->inputs);
}

gt_range gt_range_without_outliers(const gt_samples *samples, int position) {
    gt_range range = NO_RANGE;
    far_values far = extend_range(samples, position, safe_range(samples, position), &range);
    /* The range grows along a long tail, and crosses a wide gap if real values lie beyond it. */
    while (far.count > 0) {
        const int earlier_count = far.count;
        far = extend_range(samples, position, widen(range, WIDE_GAP), &range);
        if (far.count < earlier_count) {
            continue;
        }
        if (are_outliers(&far, samples, position)) {
            break;
        }
        const bool is_below_nearer =
            (double)range.low - far.below.high < (double)far.above.low - range.high;
        const bool goes_below =
            far.above.low > far.above.high || (far.below.low <= far.below.high && is_below_nearer);
        include(&range, goes_below ? far.below.high : far.above.low);
    }
    return range;
}

void gt_clip_outliers(gt_samples *samples, int position, gt_range range) {
    const gt_range limits = widen(range, 1);
    for (int index = 0; index < samples->count; index++) {
        float *value = &gt_sample_at(samples, index)[position];
        *value = (float)gt_range_clip(*value, limits);
    }
}
