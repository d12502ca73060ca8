#include "data/demo_warnings.h"

#include <float.h>

/* The rows on which an input is compared with its text. */
enum { COMPARED_ROWS = 2000 };

/* float32 blurs an input if its rounding error is this share of the standard deviation. */
static const double MAX_ROUNDING_SHARE = 0.003;

/* More whole numbers than this are seldom separate choices. */
enum { MAX_USUAL_ACTIONS = 20 };

static gt_status note_if_blurred(const gt_samples *samples, gt_table *table, int input, int column,
                                 gt_error *error) {
    const int rows = GT_MIN(COMPARED_ROWS, samples->count);
    gt_moments stored = {0};
    for (int row = 0; row < rows; row++) {
        gt_moments_add(&stored, gt_sample_at(samples, row)[input]);
    }
    if (FLT_EPSILON * fabs(stored.mean) <= MAX_ROUNDING_SHARE * gt_moments_std(&stored)) {
        return GT_OK;
    }
    gt_moments exact = {0};
    gt_moments rounding = {0};
    gt_table_rewind(table);
    bool has_row = false;
    GT_TRY(gt_table_next(table, &has_row, error));
    for (int row = 0; row < rows && has_row; row++) {
        double value = 0;
        GT_TRY(gt_table_number(table, column, &value, error));
        gt_moments_add(&exact, value);
        gt_moments_add(&rounding, value - (float)value);
        GT_TRY(gt_table_next(table, &has_row, error));
    }
    if (gt_moments_std(&rounding) > MAX_ROUNDING_SHARE * gt_moments_std(&exact)) {
        gt_text_add(table->notes,
                    "%s: float32 loses column \"%s\", which varies by about %.2g around %.6g; "
                    "subtract that offset\n",
                    table->path, table->names[column], gt_moments_std(&exact), exact.mean);
    }
    return GT_OK;
}

/* Whether the input has one value for each action, and another for every other. */
static bool encodes_discrete_action(const gt_samples *samples, int input) {
    float values[GT_MAX_ACTIONS];
    bool is_seen[GT_MAX_ACTIONS] = {false};
    int seen_count = 0;
    for (int index = 0; index < samples->count; index++) {
        const float *sample = gt_sample_at(samples, index);
        const int action = (int)sample[samples->inputs + GT_SAMPLE_ACTION];
        if (is_seen[action]) {
            if (values[action] != sample[input]) {
                return false;
            }
            continue;
        }
        for (int other = 0; other < GT_MAX_ACTIONS; other++) {
            if (is_seen[other] && values[other] == sample[input]) {
                return false;
            }
        }
        values[action] = sample[input];
        is_seen[action] = true;
        seen_count++;
    }
    return seen_count > 1;
}

static bool equals_dimension(const gt_samples *samples, int input, int dimension) {
    bool varies = false;
    for (int index = 0; index < samples->count; index++) {
        const float *sample = gt_sample_at(samples, index);
        if (sample[input] != sample[samples->inputs + GT_SAMPLE_SCORES + dimension]) {
            return false;
        }
        varies = varies || sample[input] != gt_sample_at(samples, 0)[input];
    }
    return varies;
}

static bool copies_action(const gt_demos *demos, int input) {
    if (!demos->spaces.continuous) {
        return encodes_discrete_action(&demos->samples, input);
    }
    for (int k = 0; k < demos->spaces.action_count; k++) {
        if (equals_dimension(&demos->samples, input, k)) {
            return true;
        }
    }
    return false;
}

static bool is_numbered(const gt_spaces *spaces) {
    const char first = *spaces->action_names[0];
    return !spaces->continuous && (first == '-' || (first >= '0' && first <= '9'));
}

gt_status gt_demos_warn(const gt_demos *demos, gt_table *table, const gt_columns *inputs,
                        bool has_task, gt_error *error) {
    for (int input = 0; input < inputs->count; input++) {
        const int column = inputs->indices[input];
        GT_TRY(note_if_blurred(&demos->samples, table, input, column, error));
        if (copies_action(demos, input)) {
            gt_text_add(table->notes,
                        "%s: column \"%s\" gives the action away on every row; if it records the "
                        "decision, leave it out with --ignore\n",
                        table->path, table->names[column]);
        }
    }
    if (!has_task && is_numbered(&demos->spaces) &&
        demos->spaces.action_count > MAX_USUAL_ACTIONS) {
        gt_text_add(
            table->notes,
            "%s: the actions are whole numbers, so they count as %d separate choices; if "
            "they measure a quantity, name the task, or give them in a unit with fractions\n",
            table->path, demos->spaces.action_count);
    }
    return GT_OK;
}
