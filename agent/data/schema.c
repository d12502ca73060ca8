#include "data/schema.h"

#include <math.h>

const char *gt_input_name(const gt_schema *schema, const gt_spaces *spaces, gt_input input,
                          const char *base, gt_arena *arena) {
    const char *const suffixes[] = {"", "_missing", "_sum"};
    const gt_column *column = input.column >= 0 ? &schema->columns[input.column] : NULL;
    if (!base) {
        base = column                         ? column->name
               : input.kind == GT_INPUT_VALUE ? "previous_action"
                                              : schema->action;
    }
    return input.level == GT_NUMERIC
               ? gt_arena_format(arena, "%s%s", base, suffixes[input.kind])
               : gt_arena_format(arena, "%s%s=%s", base, suffixes[input.kind],
                                 (column ? column->levels : spaces->action_names)[input.level]);
}

void gt_carry_reset(gt_carry *carry, const gt_schema *schema) {
    for (int i = 0; i <= schema->column_count; i++) {
        carry->last[i] = i == 0 ? 0 : schema->columns[i - 1].fill;
        carry->sum[i] = 0;
    }
}

void gt_carry_step(gt_carry *carry, const gt_schema *schema, const double *visit, double *x) {
    for (int i = 1; i <= schema->column_count; i++) {
        carry->last[i] =
            isnan(visit[i]) ? carry->last[i] : gt_bound(visit[i], schema->columns[i - 1].range);
    }
    for (int i = 0; i < schema->input_count; i++) {
        const gt_input input = schema->inputs[i];
        const int at = 1 + input.column;
        x[i] = input.kind == GT_INPUT_MISSING ? isnan(visit[at]) != 0
               : input.kind == GT_INPUT_SUM   ? carry->sum[at]
               : input.level == GT_NUMERIC    ? carry->last[at]
                                              : carry->last[at] == input.level;
    }
    carry->last[0] = isnan(visit[0]) ? carry->last[0] : visit[0];
    for (int i = 0; i <= schema->column_count; i++) {
        carry->sum[i] += isnan(visit[i]) ? 0 : visit[i];
    }
}
