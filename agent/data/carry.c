#include "data/carry.h"

#include <math.h>

/* Where the action and the first column lie, in a visit and in a gt_carry. */
enum { ACTION_INDEX = 0, FIRST_COLUMN_INDEX = 1 };

/* A difference keeps this many digits of its larger operand. */
enum { DIFFERENCE_DIGITS = 14 };

/* Each visit moves the recent share this part of the way to 0 or 1. */
static const double RECENT_WEIGHT = 1.0 / 3;

void gt_carry_reset(gt_carry *carry, const gt_schema *schema) {
    carry->last[ACTION_INDEX] = 0;
    carry->sum[ACTION_INDEX] = 0;
    carry->highest[ACTION_INDEX] = NAN;
    carry->lowest[ACTION_INDEX] = NAN;
    for (int column = 0; column < schema->column_count; column++) {
        carry->last[FIRST_COLUMN_INDEX + column] = NAN;
        carry->highest[FIRST_COLUMN_INDEX + column] = NAN;
        carry->lowest[FIRST_COLUMN_INDEX + column] = NAN;
        carry->sum[FIRST_COLUMN_INDEX + column] = 0;
    }
    carry->visits = 0;
    carry->known_actions = 0;
    carry->treated_visits = 0;
    carry->change_visit = 0;
    carry->recent_share_treated = gt_first_share(schema);
}

/* Subtracts as on paper, so that 3.8 - 3.5 is 0.3 and not a hair below it. */
static double difference(double later, double earlier) {
    const double exact = later - earlier;
    if (exact == floor(exact)) {
        return exact;
    }
    const double scale = pow(10, DIFFERENCE_DIGITS - ceil(log10(fmax(fabs(later), fabs(earlier)))));
    return isfinite(scale) ? round(exact * scale) / scale : exact;
}

/* What stands for a column, or the action, until this visit measures it. */
static double carried_value(const gt_carry *carry, const gt_schema *schema, gt_input input) {
    const double last = carry->last[FIRST_COLUMN_INDEX + input.column];
    if (isnan(last)) {
        return schema->columns[input.column].fill;
    }
    return gt_range_clip(last, gt_input_range(schema, input));
}

static double latest_value(const gt_carry *carry, const gt_schema *schema, gt_input input,
                           double cell) {
    if (input.column == GT_ACTION_COLUMN || isnan(cell)) {
        return carried_value(carry, schema, input);
    }
    return gt_range_clip(cell, gt_input_range(schema, input));
}

static double compute_column_input(const gt_carry *carry, const gt_schema *schema, gt_input input,
                                   const double *visit) {
    const int index = FIRST_COLUMN_INDEX + input.column; /* GT_ACTION_COLUMN gives ACTION_INDEX. */
    const double cell = visit[index];
    switch (input.kind) {
    case GT_INPUT_MISSING:
        return isnan(cell) ? 1 : 0;
    case GT_INPUT_SUM:
        return carry->sum[index];
    case GT_INPUT_CHANGE:
        if (isnan(cell) || isnan(carry->last[index])) {
            return 0;
        }
        return gt_range_clip(difference(cell, carry->last[index]), gt_input_range(schema, input));
    case GT_INPUT_HIGHEST:
        return latest_value(carry, schema, input, fmax(cell, carry->highest[index]));
    case GT_INPUT_LOWEST:
        return latest_value(carry, schema, input, fmin(cell, carry->lowest[index]));
    case GT_INPUT_PREVIOUS:
        if (!isnan(carry->last[index])) {
            return carried_value(carry, schema, input);
        }
        break;
    default:
        break;
    }
    const double value = latest_value(carry, schema, input, cell);
    if (input.level == GT_NUMERIC) {
        return value;
    }
    return value == input.level ? 1 : 0;
}

static double compute_timeline_input(const gt_carry *carry, gt_input_kind kind, double time) {
    switch (kind) {
    case GT_INPUT_TIME_SINCE_LAST_VISIT:
        return difference(time, carry->last_time);
    case GT_INPUT_TIME_SINCE_FIRST_VISIT:
        return difference(time, carry->first_time);
    case GT_INPUT_VISITS_SINCE_ACTION_CHANGED:
        return carry->visits - carry->change_visit;
    case GT_INPUT_TIME_SINCE_ACTION_CHANGED:
        return difference(time, carry->change_time);
    case GT_INPUT_SHARE_TREATED:
        return (double)carry->treated_visits / GT_MAX(1, carry->known_actions);
    case GT_INPUT_RECENT_SHARE_TREATED:
        return carry->recent_share_treated;
    default:
        return carry->visits + 1;
    }
}

static void add_visit(gt_carry *carry, const gt_schema *schema, double time, const double *visit) {
    const double action = visit[ACTION_INDEX];
    if (!isnan(action)) {
        carry->known_actions++;
        const int treated = action != 0 ? 1 : 0;
        carry->treated_visits += treated;
        carry->recent_share_treated += RECENT_WEIGHT * (treated - carry->recent_share_treated);
        if (action != carry->last[ACTION_INDEX]) {
            carry->change_visit = carry->visits;
            carry->change_time = time;
        }
    }
    for (int index = 0; index < FIRST_COLUMN_INDEX + schema->column_count; index++) {
        if (!isnan(visit[index])) {
            carry->last[index] = visit[index];
            carry->sum[index] += visit[index];
            carry->highest[index] = fmax(carry->highest[index], visit[index]);
            carry->lowest[index] = fmin(carry->lowest[index], visit[index]);
        }
    }
    carry->last_time = time;
    carry->visits++;
}

void gt_carry_step(gt_carry *carry, const gt_schema *schema, double time, const double *visit,
                   double *inputs) {
    if (carry->visits == 0) {
        carry->first_time = time;
        carry->last_time = time;
        carry->change_time = time;
    }
    for (int i = 0; i < schema->input_count; i++) {
        const gt_input input = schema->inputs[i];
        if (gt_is_of_timeline(input.kind)) {
            inputs[i] = compute_timeline_input(carry, input.kind, time);
        } else {
            inputs[i] = compute_column_input(carry, schema, input, visit);
        }
    }
    /* The visit is added last, so that only later visits see its action. */
    add_visit(carry, schema, time, visit);
}
