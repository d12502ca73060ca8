/* A model's choices for the rows of a table. */
#include "base/files.h"
#include "base/monitor.h"
#include "base/result.h"
#include "clinical/follow.h"
#include "data/actions.h"
#include "policy/actor.h"
#include "policy/rules_policy.h"
#include "rules/rules.h"
#include "table/columns.h"

#include <errno.h>
#include <string.h>

enum { FLUSH_BYTES = 1 << 16 };

typedef struct {
    gt_settings settings;
    gt_monitor monitor;
    gt_table table;
    gt_visits visits; /* for any model, it has the arena and the notes */
    gt_text lines;
    FILE *held; /* the output, until the last row has been read without fault */
    json_int_t rows;
} prediction;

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

static void add_header(prediction *state, const gt_spaces *spaces) {
    gt_answer_add_names(&state->lines, spaces);
    for (int action = 0; !spaces->continuous && action < spaces->action_count; action++) {
        gt_text_add(&state->lines, ",");
        gt_action_add_cell(&state->lines, "p_", spaces, action);
    }
    gt_text_add(&state->lines, "\n");
    gt_monitor_begin(&state->monitor, "predicting", "rows", 0, state->visits.count);
}

static gt_status add_row(prediction *state, const gt_spaces *spaces, const double *predicted,
                         gt_error *error) {
    gt_answer_add_cells(&state->lines, spaces, predicted);
    for (int action = 0; !spaces->continuous && action < spaces->action_count; action++) {
        gt_text_add(&state->lines, ",%.9g", predicted[action]);
    }
    gt_text_add(&state->lines, "\n");
    state->rows++;
    GT_TRY(state->lines.length >= FLUSH_BYTES ? flush(state, error) : GT_OK);
    return gt_monitor_advance(&state->monitor, 1, error);
}

static gt_status predict_rows(prediction *state, const gt_model *model, const char *path,
                              gt_error *error) {
    const gt_spaces *spaces = &model->spaces;
    gt_actor reader;
    gt_columns columns;
    GT_TRY(gt_actor_open(&reader, model, (gt_mode)state->settings.inference.mode, 1,
                         &state->visits.arena, error));
    GT_TRY(gt_table_open(&state->table, path, spaces->observation_names, spaces->observation_count,
                         &state->settings.table, &state->visits.notes, error));
    GT_TRY(gt_columns_for(&state->table, spaces, &state->settings.table, &columns, error));
    add_header(state, spaces);
    for (bool found = true;;) {
        GT_TRY(gt_table_next(&state->table, &found, error));
        if (!found) {
            return flush(state, error);
        }
        /* In rules, a cell of 0.1 must equal a printed 0.1, as it does in Python. */
        for (int i = 0; i < columns.count; i++) {
            GT_TRY(gt_table_number(&state->table, columns.at[i], &reader.x[i], error));
            reader.x[i] = model->policy->kind == &gt_rules_class ? reader.x[i] : (float)reader.x[i];
        }
        gt_actor_decide(&reader, 0);
        GT_TRY(add_row(state, spaces, reader.outputs, error));
    }
}

static gt_status predict_visits(prediction *state, const gt_model *model, const char *path,
                                gt_error *error) {
    gt_visits *visits = &state->visits;
    const size_t outputs = (size_t)model->spaces.action_count;
    gt_model own;
    gt_follower follower;
    GT_TRY(gt_visits_for(visits, path, model, &own, false, &state->settings.table, &state->monitor,
                         error));
    double *predicted = GT_NEW(&visits->arena, double, (size_t)visits->count *outputs);
    GT_TRY(gt_follower_open(&follower, &own, visits, &state->settings.inference, &visits->arena,
                            error));
    for (const gt_visit *visit = visits->visits; visit < visits->visits + visits->count; visit++) {
        memcpy(&predicted[(size_t)visit->row * outputs], gt_follow(&follower, visit),
               outputs * sizeof *predicted);
    }
    add_header(state, &model->spaces);
    for (size_t row = 0; row < (size_t)visits->count; row++) {
        GT_TRY(add_row(state, &model->spaces, &predicted[row * outputs], error));
    }
    return flush(state, error);
}

gt_status gt_model_predict_table(const gt_model *model, const char *path, const gt_options *options,
                                 FILE *output, gt_result **result, gt_error *error) {
    GT_TRY(gt_thresholds_check(model, options, error));
    prediction state = {.held = tmpfile()};
    gt_settings_read(&state.settings, GT_PREDICT, options);
    gt_monitor_init(&state.monitor, state.settings.listener);
    gt_status status = (model->schema ? predict_visits : predict_rows)(&state, model, path, error);
    if (status == GT_OK) {
        gt_text summary = {0};
        json_t *values =
            json_pack("{sI so}", "rows", state.rows, "notes", gt_json_lines(&state.visits.notes));
        gt_result_add_notes(&summary, values);
        rewind(state.held);
        gt_stream_copy(state.held, output);
        status = gt_result_create(values, &summary, result, error);
    }
    if (state.held) {
        fclose(state.held);
    }
    gt_table_close(&state.table);

    gt_text_free(&state.lines);
    gt_visits_free(&state.visits);
    return status;
}
