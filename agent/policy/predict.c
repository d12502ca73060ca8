/* A model's choices for the rows of a table. */
#include "base/files.h"
#include "base/monitor.h"
#include "base/result.h"
#include "data/columns.h"
#include "policy/rules.h"

#include <errno.h>
#include <string.h>

enum { FLUSH_BYTES = 1 << 16 };

typedef struct {
    gt_settings settings;
    gt_arena arena;
    gt_table table;
    gt_text notes, lines;
    FILE *held; /* the output, until the last row has been read without fault */
    json_int_t rows;
} prediction;

static void add_action(gt_text *text, const char *prefix, const gt_spaces *spaces, int index) {
    if (spaces->named_actions) {
        gt_csv_add_cell(text, prefix, spaces->action_names[index]);
    } else {
        gt_text_add(text, "%s%d", prefix, spaces->action_start + index);
    }
}

static gt_status flush(prediction *state, gt_error *error) {
    GT_TRY(gt_text_check(&state->lines, error));
    size_t length = state->lines.length;
    state->lines.length = 0;
    return state->held && fwrite(state->lines.data, 1, length, state->held) == length &&
                   fflush(state->held) == 0
               ? GT_OK
               : GT_FAIL(error, "cannot write a temporary file: %s; free some space in /tmp",
                         strerror(errno));
}

static gt_status predict(prediction *state, const gt_model *model, const char *path,
                         gt_error *error) {
    const gt_spaces *spaces = &model->spaces;
    gt_reader reader;
    gt_columns columns;
    gt_monitor monitor;
    GT_TRY(gt_reader_open(&reader, model, (gt_mode)state->settings.mode, &state->arena, error));
    GT_TRY(gt_table_open(&state->table, path, spaces->observation_names, spaces->observation_count,
                         &state->settings, &state->notes, error));
    GT_TRY(gt_columns_for(&state->table, spaces, &state->settings, &columns, error));
    gt_monitor_init(&monitor, &state->settings);
    gt_monitor_begin(&monitor, "predicting", "rows", 0, 0);

    gt_text_add(&state->lines, "action");
    for (int action = 0; action < spaces->action_count; action++) {
        gt_text_add(&state->lines, ",");
        add_action(&state->lines, "p_", spaces, action);
    }
    gt_text_add(&state->lines, "\n");
    for (bool found = true;; state->rows++) {
        GT_TRY(gt_table_next(&state->table, &found, error));
        if (!found) {
            return flush(state, error);
        }
        /* In rules, a cell of 0.1 must equal a printed 0.1, as it does in Python. */
        for (int i = 0; i < columns.count; i++) {
            GT_TRY(gt_table_number(&state->table, columns.at[i], &reader.x[i], error));
            reader.x[i] = model->policy->kind == &gt_rules_class ? reader.x[i] : (float)reader.x[i];
        }
        add_action(&state->lines, "", spaces, gt_reader_decide(&reader));
        for (int action = 0; action < spaces->action_count; action++) {
            gt_text_add(&state->lines, ",%.9g", reader.probabilities[action]);
        }
        gt_text_add(&state->lines, "\n");
        GT_TRY(state->lines.length >= FLUSH_BYTES ? flush(state, error) : GT_OK);
        GT_TRY(gt_monitor_advance(&monitor, 1, error));
    }
}

gt_status gt_model_predict_table(const gt_model *model, const char *path, const gt_options *options,
                                 FILE *output, gt_result **result, gt_error *error) {
    prediction state = {.held = tmpfile()};
    gt_settings_read(&state.settings, GT_PREDICT, options);
    gt_status status = predict(&state, model, path, error);
    if (status == GT_OK) {
        gt_text summary = {0};
        json_t *values =
            json_pack("{sI so}", "rows", state.rows, "notes", gt_json_lines(&state.notes));
        gt_result_add_notes(&summary, values);
        rewind(state.held);
        gt_stream_copy(state.held, output);
        status = gt_result_create(values, &summary, result, error);
    }
    if (state.held) {
        fclose(state.held);
    }
    gt_table_close(&state.table);
    gt_text_free(&state.notes);
    gt_text_free(&state.lines);
    gt_arena_free(&state.arena);
    return status;
}
