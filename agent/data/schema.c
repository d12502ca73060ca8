#include "data/schema.h"

#include <string.h>

static const struct {
    const char *suffix;
    const char *before, *after; /* the words around the column's name */
    int column;                 /* that an input of the timeline reads */
} KINDS[GT_INPUT_KIND_COUNT] = {
    [GT_INPUT_VALUE] = {.suffix = "", .before = "", .after = ""},
    [GT_INPUT_MISSING] = {.suffix = "_missing", .before = "", .after = "_missing"},
    [GT_INPUT_SUM] = {.suffix = "_sum", .before = "the sum of ", .after = " over earlier visits"},
    [GT_INPUT_CHANGE] = {.suffix = "_change",
                         .before = "the change of ",
                         .after = " since the last visit"},
    [GT_INPUT_PREVIOUS] = {.suffix = "_previous", .before = "", .after = " at the last visit"},
    [GT_INPUT_HIGHEST] = {.suffix = "_highest", .before = "the highest ", .after = " so far"},
    [GT_INPUT_LOWEST] = {.suffix = "_lowest", .before = "the lowest ", .after = " so far"},
    [GT_INPUT_VISIT_NUMBER] = {.before = "the number of the visit", .column = GT_TIME_COLUMN},
    [GT_INPUT_TIME_SINCE_LAST_VISIT] = {.before = "the time since the last visit",
                                        .column = GT_TIME_COLUMN},
    [GT_INPUT_TIME_SINCE_FIRST_VISIT] = {.before = "the time since the first visit",
                                         .column = GT_TIME_COLUMN},
    [GT_INPUT_VISITS_SINCE_ACTION_CHANGED] = {.before =
                                                  "the number of visits since the action changed",
                                              .column = GT_ACTION_COLUMN},
    [GT_INPUT_TIME_SINCE_ACTION_CHANGED] = {.before = "the time since the action changed",
                                            .column = GT_ACTION_COLUMN},
    [GT_INPUT_SHARE_TREATED] = {.before = "the share of earlier visits with treatment",
                                .column = GT_ACTION_COLUMN},
    [GT_INPUT_RECENT_SHARE_TREATED] = {.before =
                                           "the recency-weighted share of visits with treatment",
                                       .column = GT_ACTION_COLUMN},
};

const char *gt_input_suffix(gt_input_kind kind) {
    return gt_is_of_timeline(kind) ? "" : KINDS[kind].suffix;
}

static const char *default_base(const gt_schema *schema, gt_input input) {
    if (input.column != GT_ACTION_COLUMN) {
        return schema->columns[input.column].name;
    }
    return input.kind == GT_INPUT_VALUE ? "previous_action" : schema->action;
}

const char *gt_input_name(const gt_schema *schema, const gt_spaces *spaces, gt_input input,
                          const char *base, gt_arena *arena) {
    if (gt_is_of_timeline(input.kind)) {
        return gt_arena_copy(arena, gt_choice_word(GT_INPUT_KINDS, (int)input.kind).text);
    }
    if (!base) {
        base = default_base(schema, input);
    }
    if (input.level == GT_NUMERIC) {
        return gt_arena_format(arena, "%s%s", base, KINDS[input.kind].suffix);
    }
    const char *const *levels = input.column == GT_ACTION_COLUMN
                                    ? spaces->action_names
                                    : schema->columns[input.column].levels;
    return gt_arena_format(arena, "%s%s=%s", base, KINDS[input.kind].suffix, levels[input.level]);
}

gt_input gt_timeline_input(gt_input_kind kind) {
    return (gt_input){.kind = kind, .column = KINDS[kind].column, .level = GT_NUMERIC};
}

gt_input gt_input_by_name(const char *name, int *stem_length) {
    const int named = gt_choice_index(GT_INPUT_KINDS, name);
    if (named >= 0 && gt_is_of_timeline((gt_input_kind)named)) {
        *stem_length = 0;
        return gt_timeline_input((gt_input_kind)named);
    }
    gt_input input = {.kind = GT_INPUT_VALUE, .level = GT_NUMERIC};
    const int length = (int)strlen(name);
    *stem_length = length;
    for (gt_input_kind kind = GT_INPUT_MISSING; !gt_is_of_timeline(kind); kind++) {
        const int stem = length - (int)strlen(KINDS[kind].suffix);
        if (stem > 0 && strcmp(&name[stem], KINDS[kind].suffix) == 0) {
            input.kind = kind;
            *stem_length = stem;
        }
    }
    return input;
}

const char *gt_input_describe(const gt_schema *schema, gt_input input, gt_arena *arena) {
    const char *before = KINDS[input.kind].before;
    if (gt_is_of_timeline(input.kind)) {
        const bool in_days = gt_is_elapsed_time(input.kind) && schema->time_unit == GT_DAYS;
        return gt_arena_format(arena, "%s%s", before, in_days ? " in days" : "");
    }
    if (input.kind == GT_INPUT_VALUE && input.column == GT_ACTION_COLUMN) {
        return "the previous action";
    }
    return gt_arena_format(arena, "%s%s%s", before, default_base(schema, input),
                           KINDS[input.kind].after);
}

gt_range gt_input_range(const gt_schema *schema, gt_input input) {
    if (input.column < 0 || input.kind == GT_INPUT_MISSING || input.kind == GT_INPUT_SUM) {
        return (gt_range){0};
    }
    const gt_range range = schema->columns[input.column].range;
    if (input.kind == GT_INPUT_CHANGE) {
        return (gt_range){.low = range.low - range.high, .high = range.high - range.low};
    }
    return range;
}

bool gt_schema_reads_time(const gt_schema *schema) {
    for (int i = 0; i < schema->input_count; i++) {
        if (gt_is_elapsed_time(schema->inputs[i].kind)) {
            return true;
        }
    }
    return false;
}

bool gt_schema_has_trends(const gt_schema *schema) {
    for (int i = 0; i < schema->input_count; i++) {
        if (gt_is_trend(schema->inputs[i].kind)) {
            return true;
        }
    }
    return false;
}
