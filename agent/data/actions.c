#include "data/actions.h"

#include "base/floats.h"

#include <string.h>

/* Numbers form a range of actions if they span less than twice their count, plus this. */
enum { RANGE_SLACK = 8 };
enum { MAX_TUPLE_BYTES = 256 };

static const char NOT_WHOLE[] = "but a discrete action is a whole number or a word; mend it";

/* The index in `spaces` of the action with that provisional index, or -1. */
static int final_index(const gt_action_parser *parser, int provisional, const gt_spaces *spaces) {
    for (int index = 0; index < spaces->action_count; index++) {
        const bool number_matches =
            !spaces->named_actions && parser->numbers[provisional] == spaces->action_start + index;
        if (number_matches ||
            gt_compare_names(parser->cells[provisional], spaces->action_names[index]) == 0) {
            return index;
        }
    }
    return -1;
}

/* The provisional index of an action that has appeared before, or -1. */
static int find_provisional(const gt_action_parser *parser, const char *cell, double number) {
    for (int i = 0; i < parser->count; i++) {
        const bool matches = isnan(number) ? gt_compare_names(parser->cells[i], cell) == 0
                                           : parser->numbers[i] == number;
        if (matches) {
            return i;
        }
    }
    return -1;
}

static gt_status check_new_action(const gt_action_parser *parser, int provisional,
                                  const gt_table *table, gt_error *error) {
    const gt_spaces *task = parser->task_spaces;
    const double number = parser->numbers[provisional];
    const bool is_word = isnan(number);
    const bool first_is_word = isnan(parser->numbers[0]);
    char cause[160];
    const char *cell = parser->cells[provisional];
    if (gt_cell_is_array(cell) && strchr(cell, '.')) {
        return gt_table_refuse_array(table, parser->columns->indices[0], error);
    }
    if (task && final_index(parser, provisional, task) < 0) {
        const int last = task->action_count - 1;
        gt_format(cause, sizeof cause,
                  "which is none of the actions %d (%.30s) to %d (%.30s); mend it",
                  task->action_start, task->action_names[0], task->action_start + last,
                  task->action_names[last]);
        return gt_table_refuse_cell(table, parser->columns->indices[0], cause, error);
    }
    if (!is_word && number != floor(number)) {
        return gt_table_refuse_cell(table, parser->columns->indices[0], NOT_WHOLE, error);
    }
    if (!task && is_word != first_is_word) {
        gt_format(cause, sizeof cause,
                  "but the first action is \"%.30s\"; use numbers or words, not both",
                  parser->cells[0]);
        return gt_table_refuse_cell(table, parser->columns->indices[0], cause, error);
    }
    return GT_OK;
}

/* name: [MAX_TUPLE_BYTES] */
static gt_status name_tuple(const gt_columns *columns, const gt_table *table, char *name,
                            gt_error *error) {
    size_t length = 0;
    for (int k = 0; k < columns->count; k++) {
        double number = 0;
        GT_TRY(gt_table_number(table, columns->indices[k], &number, error));
        if (number != floor(number)) {
            return gt_table_refuse_cell(table, columns->indices[k], NOT_WHOLE, error);
        }
        /* Adding 0 turns -0 into 0. */
        gt_format(name + length, MAX_TUPLE_BYTES - length, "%s%.0f%s", k == 0 ? "(" : ", ",
                  number + 0, k + 1 == columns->count ? ")" : "");
        length += strlen(name + length);
    }
    if (name[length - 1] != ')') {
        return gt_table_refuse_cell(table, columns->indices[0],
                                    "which starts too long a tuple; use fewer columns", error);
    }
    return GT_OK;
}

gt_status gt_action_parse(gt_action_parser *parser, const gt_table *table, float *action,
                          gt_error *error) {
    const int column = parser->columns->indices[0];
    const char *cell = gt_table_cell(table, column);
    double number = NAN;
    char tuple[MAX_TUPLE_BYTES] = "";
    if (parser->columns->count > 1) {
        GT_TRY(name_tuple(parser->columns, table, tuple, error));
        cell = tuple;
    } else if (gt_table_holds_number(table, column) || gt_is_missing(cell)) {
        /* A missing value is read as a number too, so that it is refused and not taken for a word.
         */
        GT_TRY(gt_table_number(table, column, &number, error));
    }
    int provisional = find_provisional(parser, cell, number);
    if (provisional < 0) {
        if (parser->count == GT_MAX_ACTIONS) {
            return gt_table_refuse_cell(table, parser->columns->indices[0],
                                        "which is past the limit of 1024 actions; group them",
                                        error);
        }
        provisional = parser->count++;
        parser->cells[provisional] = gt_arena_copy(&parser->arena, cell);
        parser->numbers[provisional] = number;
        GT_TRY(gt_arena_check(&parser->arena, error));
        GT_TRY(check_new_action(parser, provisional, table, error));
    }
    *action = (float)provisional;
    return GT_OK;
}

static bool sorts_before(const gt_action_parser *parser, int a, int b) {
    if (isnan(parser->numbers[b])) {
        return gt_compare_names(parser->cells[a], parser->cells[b]) < 0;
    }
    return parser->numbers[a] < parser->numbers[b];
}

/* names: [parser->count] */
static void sort_names(const gt_action_parser *parser, const char **names) {
    for (int i = 0; i < parser->count; i++) {
        int rank = 0;
        for (int other = 0; other < parser->count; other++) {
            if (sorts_before(parser, other, i)) {
                rank++;
            }
        }
        names[rank] = parser->cells[i];
    }
}

/* Numbers that lie close together become a range of actions, with any gaps. Words become names, and
 * so do numbers that lie far apart, such as codes. `spaces` may point to `names` afterwards. */
static void infer_action_space(const gt_action_parser *parser, gt_spaces *spaces,
                               const char **names) {
    double min = INFINITY; /* fmin() ignores NaN, so this stays infinite for words. */
    double max = -INFINITY;
    for (int i = 0; i < parser->count; i++) {
        min = fmin(min, parser->numbers[i]);
        max = fmax(max, parser->numbers[i]);
    }
    const bool is_range = fabs(min) <= GT_MAX_ACTION_START &&
                          max - min < 2 * parser->count + RANGE_SLACK && max - min < GT_MAX_ACTIONS;
    spaces->named_actions = !is_range;
    if (is_range) {
        spaces->action_start = (int)min;
        spaces->action_count = (int)(max - min) + 1;
        spaces->action_names = NULL;
    } else {
        sort_names(parser, names);
        spaces->action_start = 0;
        spaces->action_count = parser->count;
        spaces->action_names = names;
    }
}

static bool has_all_actions(const gt_spaces *spaces, const gt_action_parser *parser) {
    for (int i = 0; i < parser->count; i++) {
        if (final_index(parser, i, spaces) < 0) {
            return false;
        }
    }
    return true;
}

gt_status gt_action_parser_finish(const gt_action_parser *parser, gt_samples *samples,
                                  gt_spaces *spaces, gt_arena *arena, gt_error *error) {
    const char *names[GT_MAX_ACTIONS] = {0};
    gt_spaces chosen = *spaces;
    if (!has_all_actions(spaces, parser)) {
        infer_action_space(parser, &chosen, names);
    }
    GT_TRY(gt_spaces_copy(spaces, &chosen, arena, error));

    float final_indices[GT_MAX_ACTIONS];
    for (int i = 0; i < parser->count; i++) {
        final_indices[i] = (float)final_index(parser, i, spaces);
    }
    for (int index = 0; index < samples->count; index++) {
        float *action = &gt_sample_at(samples, index)[samples->inputs + GT_SAMPLE_ACTION];
        *action = final_indices[(int)*action];
    }
    return GT_OK;
}

void gt_action_add_cell(gt_text *text, const char *prefix, const gt_spaces *spaces, double action) {
    if (spaces->named_actions || spaces->tuple_length > 0) {
        gt_csv_add_cell(text, prefix, spaces->action_names[(int)action]);
    } else {
        gt_text_add(text, "%s%.9g", prefix, spaces->action_start + action);
    }
}

void gt_action_add_chosen_cells(gt_text *text, const gt_spaces *spaces, const double *output) {
    if (!spaces->continuous) {
        gt_action_add_cell(text, "", spaces, gt_argmax(output, spaces->action_count));
        return;
    }
    for (int k = 0; k < spaces->action_count; k++) {
        if (k > 0) {
            gt_text_add(text, ",");
        }
        gt_action_add_cell(text, "", spaces, output[k]);
    }
}

void gt_action_add_header(gt_text *text, const gt_spaces *spaces) {
    const int width = gt_action_width(spaces);
    if (width == 1) {
        gt_text_add(text, "action");
        return;
    }
    for (int k = 0; k < width; k++) {
        gt_text_add(text, "%saction_%d", k > 0 ? "," : "", k);
    }
}
