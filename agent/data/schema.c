#include "data/schema.h"

#include <math.h>

/* Where the action and the first column lie, in a visit and in a gt_carry. */
enum { ACTION_INDEX = 0, FIRST_COLUMN_INDEX = 1 };

static const char *const SUFFIXES[] = {
    [GT_INPUT_VALUE] = "", [GT_INPUT_MISSING] = "_missing", [GT_INPUT_SUM] = "_sum"};

static const char *default_base(const gt_schema *schema, gt_input input) {
    if (input.column != GT_ACTION_COLUMN) {
        return schema->columns[input.column].name;
    }
    return input.kind == GT_INPUT_VALUE ? "previous_action" : schema->action;
}

const char *gt_input_name(const gt_schema *schema, const gt_spaces *spaces, gt_input input,
                          const char *base, gt_arena *arena) {
    if (!base) {
        base = default_base(schema, input);
    }
    if (input.level == GT_NUMERIC) {
        return gt_arena_format(arena, "%s%s", base, SUFFIXES[input.kind]);
    }
    const char *const *levels = input.column == GT_ACTION_COLUMN
                                    ? spaces->action_names
                                    : schema->columns[input.column].levels;
    return gt_arena_format(arena, "%s%s=%s", base, SUFFIXES[input.kind], levels[input.level]);
}

void gt_carry_reset(gt_carry *carry, const gt_schema *schema) {
    carry->last[ACTION_INDEX] = 0;
    carry->sum[ACTION_INDEX] = 0;
    for (int column = 0; column < schema->column_count; column++) {
        carry->last[FIRST_COLUMN_INDEX + column] = schema->columns[column].fill;
        carry->sum[FIRST_COLUMN_INDEX + column] = 0;
    }
}

static double compute_input(const gt_carry *carry, gt_input input, const double *visit) {
    const int index = FIRST_COLUMN_INDEX + input.column; /* GT_ACTION_COLUMN gives ACTION_INDEX. */
    switch (input.kind) {
    case GT_INPUT_MISSING:
        return isnan(visit[index]) ? 1 : 0;
    case GT_INPUT_SUM:
        return carry->sum[index];
    case GT_INPUT_VALUE:
        break;
    }
    if (input.level == GT_NUMERIC) {
        return carry->last[index];
    }
    return carry->last[index] == input.level ? 1 : 0;
}

void gt_carry_step(gt_carry *carry, const gt_schema *schema, const double *visit, double *inputs) {
    for (int column = 0; column < schema->column_count; column++) {
        const int index = FIRST_COLUMN_INDEX + column;
        if (!isnan(visit[index])) {
            carry->last[index] = gt_range_clip(visit[index], schema->columns[column].range);
        }
    }
    for (int i = 0; i < schema->input_count; i++) {
        inputs[i] = compute_input(carry, schema->inputs[i], visit);
    }
    /* The action and the sums are updated last, so that only later visits see them. */
    if (!isnan(visit[ACTION_INDEX])) {
        carry->last[ACTION_INDEX] = visit[ACTION_INDEX];
    }
    for (int index = 0; index < FIRST_COLUMN_INDEX + schema->column_count; index++) {
        if (!isnan(visit[index])) {
            carry->sum[index] += visit[index];
        }
    }
}
