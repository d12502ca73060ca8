#include "data/actions.h"

#include "base/floats.h"

#include <string.h>

/* The index in `spaces` of the action numbered `seen` so far, or -1. */
static int index_in(const gt_spaces *spaces, const gt_action_reader *reader, int seen) {
    for (int index = 0; index < spaces->action_count; index++) {
        bool by_number =
            !spaces->named_actions && reader->numbers[seen] == spaces->action_start + index;
        if (by_number || gt_compare_names(reader->words[seen], spaces->action_names[index]) == 0) {
            return index;
        }
    }
    return -1;
}

static gt_status check_new(const gt_action_reader *reader, const gt_table *table, int seen,
                           gt_error *error) {
    const double number = reader->numbers[seen];
    const gt_spaces *given = reader->given;
    char cause[160] = "";
    if (given && index_in(given, reader, seen) < 0) {
        gt_format(cause, sizeof cause,
                  "which is none of the actions %d (%.30s) to %d (%.30s); mend it",
                  given->action_start, given->action_names[0],
                  given->action_start + given->action_count - 1,
                  given->action_names[given->action_count - 1]);
    } else if (!isnan(number) && number != floor(number)) {
        gt_format(cause, sizeof cause,
                  "but an action is a whole number or a word; group the values");
    } else if (!given && isnan(number) != isnan(reader->numbers[0])) {
        gt_format(cause, sizeof cause,
                  "but the first action is \"%.30s\"; use numbers or words, not both",
                  reader->words[0]);
    }
    return *cause ? gt_table_refuse(table, reader->column, cause, error) : GT_OK;
}

gt_status gt_action_read(gt_action_reader *reader, const gt_table *table, float *action,
                         gt_error *error) {
    const char *cell = gt_table_cell(table, reader->column);
    double value = NAN;
    if (gt_table_holds_number(table, reader->column) || gt_is_missing(cell)) {
        GT_TRY(gt_table_number(table, reader->column, &value, error));
    }
    int seen = 0;
    while (seen < reader->count && (isnan(value) ? gt_compare_names(reader->words[seen], cell) != 0
                                                 : reader->numbers[seen] != value)) {
        seen++;
    }
    *action = (float)seen;
    if (seen < reader->count) {
        return GT_OK;
    }
    if (seen == GT_MAX_ACTIONS) {
        return gt_table_refuse(table, reader->column,
                               "which is past the limit of 1024 actions; group them", error);
    }
    reader->words[seen] = gt_arena_copy(&reader->arena, cell);
    reader->numbers[seen] = value;
    reader->count++;
    GT_TRY(gt_arena_check(&reader->arena, error));
    return check_new(reader, table, seen, error);
}

static void take_actions(const gt_action_reader *reader, gt_spaces *spaces, const char **words) {
    double least = INFINITY;
    double greatest = -INFINITY;
    for (int seen = 0; seen < reader->count; seen++) {
        int rank = 0;
        for (int other = 0; other < reader->count; other++) {
            rank += isnan(reader->numbers[seen])
                        ? gt_compare_names(reader->words[other], reader->words[seen]) < 0
                        : reader->numbers[other] < reader->numbers[seen];
        }
        words[rank] = reader->words[seen];
        least = fmin(least, reader->numbers[seen]);
        greatest = fmax(greatest, reader->numbers[seen]);
    }
    /* Numbers that lie far apart, such as codes, are names too. */
    bool named = !(fabs(least) <= GT_MAX_ACTION_START && greatest - least < 2 * reader->count + 8 &&
                   greatest - least < GT_MAX_ACTIONS);
    spaces->named_actions = named;
    spaces->action_start = named ? 0 : (int)least;
    spaces->action_count = named ? reader->count : (int)(greatest - least) + 1;
    spaces->action_names = named ? words : NULL;
}

gt_status gt_actions_finish(const gt_action_reader *reader, gt_samples *samples, gt_spaces *spaces,
                            gt_arena *arena, gt_error *error) {
    const char *words[GT_MAX_ACTIONS] = {0};
    bool covered = true;
    for (int seen = 0; seen < reader->count; seen++) {
        covered &= index_in(spaces, reader, seen) >= 0;
    }
    gt_spaces found = *spaces;
    if (!covered) {
        take_actions(reader, &found, words);
    }
    GT_TRY(gt_spaces_copy(spaces, &found, arena, error));
    float indices[GT_MAX_ACTIONS];
    for (int seen = 0; seen < reader->count; seen++) {
        indices[seen] = (float)index_in(spaces, reader, seen);
    }
    for (int index = 0; index < samples->count; index++) {
        float *action = &gt_sample_at(samples, index)[samples->inputs + GT_SAMPLE_ACTION];
        *action = indices[(int)*action];
    }
    return GT_OK;
}

void gt_action_add_cell(gt_text *text, const char *prefix, const gt_spaces *spaces, double action) {
    if (spaces->named_actions || spaces->parts) {
        gt_csv_add_cell(text, prefix, spaces->action_names[(int)action]);
    } else {
        gt_text_add(text, "%s%.9g", prefix, spaces->action_start + action);
    }
}

void gt_answer_add_cells(gt_text *text, const gt_spaces *spaces, const double *answer) {
    for (int k = 0; k < gt_action_width(spaces); k++) {
        gt_text_add(text, "%s", k ? "," : "");
        gt_action_add_cell(text, "", spaces,
                           spaces->continuous ? answer[k]
                                              : gt_argmax(answer, spaces->action_count));
    }
}

void gt_answer_add_names(gt_text *text, const gt_spaces *spaces) {
    for (int k = 0; k < gt_action_width(spaces); k++) {
        gt_text_add(text, gt_action_width(spaces) > 1 ? "%saction_%d" : "%saction", k ? "," : "",
                    k);
    }
}
