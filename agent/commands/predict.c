/* The command `predict`: a model's action, and its probabilities, for each row of a table. */
#include "base/files.h"
#include "base/monitor.h"
#include "base/result.h"
#include "clinical/follow.h"
#include "clinical/prediction_cells.h"
#include "commands/unused_inputs.h"
#include "data/action_columns.h"
#include "data/actions.h"
#include "data/episodes.h"
#include "policy/actor.h"
#include "table/columns.h"

#include <errno.h>
#include <string.h>

enum { FLUSH_BYTES = 1 << 16 };

typedef struct {
    const gt_model *model;
    gt_settings settings;
    gt_monitor monitor;
    gt_arena arena;
    gt_table table;   /* A model of a task reads this, one row at a time. */
    gt_visits visits; /* A model of visits reads these. Their `notes` serve both kinds. */

    /* A model with memory follows the table's episodes, whose rows may be interleaved. */
    gt_episode_marks marks;
    gt_episode_reader episodes;
    gt_text memories; /* the bytes of each episode's memory so far */

    /* Output goes through `buffer` to a temporary file, and reaches the caller only after the last
     * row, so that a bad row leaves no partial output. */
    gt_text buffer;
    FILE *temporary;
    json_int_t rows;
} predict_job;

static gt_status flush_buffer(predict_job *job, gt_error *error) {
    GT_TRY(gt_text_check(&job->buffer, error));
    const size_t length = job->buffer.length;
    job->buffer.length = 0;
    if (!job->temporary || fwrite(job->buffer.data, 1, length, job->temporary) != length ||
        fflush(job->temporary) != 0) {
        return GT_FAIL(error, "cannot write a temporary file: %s; free some space in /tmp",
                       strerror(errno));
    }
    return GT_OK;
}

/* Writes the header, and starts to report progress. */
static void begin_output(predict_job *job) {
    const gt_spaces *spaces = &job->model->spaces;
    if (job->settings.table.writes_ids) {
        gt_add_key_cells(&job->buffer, job->visits.schema.id, job->visits.schema.time);
    }
    gt_action_add_header(&job->buffer, spaces);
    gt_end_prediction_header(&job->buffer, spaces);
    gt_monitor_begin(&job->monitor, "predicting", "rows", 0, job->visits.row_count);
}

static gt_status write_row(predict_job *job, const double *prediction, gt_error *error) {
    gt_end_prediction_row(&job->buffer, &job->model->spaces, prediction);
    job->rows++;
    if (job->buffer.length >= FLUSH_BYTES) {
        GT_TRY(flush_buffer(job, error));
    }
    return gt_monitor_advance(&job->monitor, 1, error);
}

static gt_status read_observation(predict_job *job, const gt_columns *columns, double *observation,
                                  gt_error *error) {
    for (int i = 0; i < columns->count; i++) {
        GT_TRY(gt_table_number(&job->table, columns->indices[i], &observation[i], error));
    }
    return GT_OK;
}

static gt_status find_episodes(predict_job *job, gt_error *error) {
    const gt_log_column *log = NULL;
    GT_TRY(gt_log_columns_describe(&job->table, &log, error));
    if (gt_episode_marks_find(&job->marks, &job->table, log, "episode")) {
        job->episodes.marks = &job->marks;
    } else {
        gt_text_add(&job->visits.notes,
                    "the model has memory, and the rows were taken for the "
                    "steps of one episode; to part them, add a column episode\n");
    }
    return GT_OK;
}

static gt_status act_in_episode(predict_job *job, gt_actor *actor, const double *observation,
                                const uint8_t *allowed, gt_error *error) {
    int episode = 0;
    GT_TRY(gt_episode_read(&job->episodes, &job->table, &episode, error));
    double *memory = gt_actor_memory(actor, 0);
    const size_t bytes = (size_t)job->model->policy->memory * sizeof *memory;
    gt_actor_reset(actor, 0);
    while (job->memories.length <= (size_t)episode * bytes) {
        gt_text_add_bytes(&job->memories, (const char *)memory, bytes);
        GT_TRY(gt_text_check(&job->memories, error));
    }
    char *kept = &job->memories.data[(size_t)episode * bytes];
    memcpy(memory, kept, bytes);
    gt_actor_act_double(actor, 0, observation, allowed);
    memcpy(kept, memory, bytes);
    return GT_OK;
}

static gt_status predict_observations(predict_job *job, const char *path, gt_error *error) {
    const gt_spaces *spaces = &job->model->spaces;
    const gt_settings *settings = &job->settings;
    gt_actor actor;
    GT_TRY(gt_actor_open(&actor, job->model, (gt_mode)settings->inference.mode, 1, &job->arena,
                         error));
    GT_TRY(gt_table_open(&job->table, path, spaces->observation_names, spaces->observation_count,
                         &settings->table, &job->visits.notes, error));
    gt_columns columns;
    GT_TRY(gt_columns_match_observation(&job->table, spaces, &settings->table, &columns, error));
    gt_columns masks;
    GT_TRY(gt_mask_columns_find(&job->table, spaces, &settings->table, &masks, error));
    if (spaces->has_action_masks && masks.count == 0) {
        gt_text_add(
            &job->visits.notes,
            "the model obeys action masks, and the table has none, so every action counts as "
            "allowed; to give masks, add the columns allowed_0, allowed_1 and so on\n");
    }
    if (job->model->policy->memory > 0) {
        GT_TRY(find_episodes(job, error));
    }

    begin_output(job);
    while (true) {
        bool has_row = false;
        GT_TRY(gt_table_next(&job->table, &has_row, error));
        if (!has_row) {
            return GT_OK;
        }
        double observation[GT_MAX_OBSERVATIONS];
        GT_TRY(read_observation(job, &columns, observation, error));
        uint8_t allowed[GT_MAX_ACTIONS];
        GT_TRY(gt_mask_read(&job->table, &masks, allowed, error));
        const uint8_t *mask = masks.count > 0 ? allowed : NULL;
        if (job->episodes.marks) {
            GT_TRY(act_in_episode(job, &actor, observation, mask, error));
        } else {
            gt_actor_act_double(&actor, 0, observation, mask);
        }
        GT_TRY(gt_actor_check(&actor, error));
        GT_TRY(write_row(job, actor.outputs, error));
    }
}

/* Visits are predicted patient by patient in time, but written in the order of the table's rows. */
static gt_status predict_visits(predict_job *job, const char *path, gt_error *error) {
    gt_visits *visits = &job->visits;
    gt_model with_schema;
    GT_TRY(gt_visits_read_for_model(visits, path, job->model, &with_schema, false,
                                    &job->settings.table, &job->monitor, error));
    gt_follower follower;
    GT_TRY(gt_follower_open(&follower, &with_schema, visits, &job->settings.inference, &job->arena,
                            error));
    const size_t outputs = (size_t)job->model->spaces.action_count;
    double *predictions =
        gt_arena_alloc(&job->arena, (size_t)visits->count, outputs * sizeof(double));
    GT_TRY(gt_arena_check(&job->arena, error));

    for (int index = 0; index < visits->count; index++) {
        const gt_visit *visit = &visits->visits[index];
        const double *prediction = gt_follow(&follower, visit);
        memcpy(&predictions[(size_t)index * outputs], prediction, outputs * sizeof(double));
    }
    GT_TRY(gt_actor_check(&follower.actor, error));
    begin_output(job);
    for (int row = 0; row < visits->row_count; row++) {
        const int index = visits->visit_of_row[row];
        if (job->settings.table.writes_ids) {
            gt_add_key_cells(&job->buffer, visits->visits[index].id, visits->visits[index].time);
        }
        GT_TRY(write_row(job, &predictions[(size_t)index * outputs], error));
    }
    return GT_OK;
}

static gt_status run_predict(predict_job *job, const char *path, FILE *output, gt_result **result,
                             gt_error *error) {
    if (job->model->schema) {
        GT_TRY(predict_visits(job, path, error));
    } else {
        if (job->settings.table.writes_ids) {
            return GT_REFUSE(error, "--ids is for a model of patients' visits; leave it out");
        }
        GT_TRY(predict_observations(job, path, error));
    }
    GT_TRY(flush_buffer(job, error));
    rewind(job->temporary);
    gt_stream_copy(job->temporary, output);

    json_t *values =
        json_pack("{sI so}", "rows", job->rows, "notes", gt_json_lines(&job->visits.notes));
    gt_text summary = {0};
    gt_result_add_notes(&summary, values);
    return gt_result_create(values, &summary, result, error);
}

gt_status gt_model_predict_table(const gt_model *model, const char *path, const gt_options *options,
                                 FILE *output, gt_result **result, gt_error *error) {
    GT_TRY(gt_thresholds_check(model, options, error));
    predict_job job = {.model = model, .temporary = tmpfile()};
    gt_settings_read(&job.settings, GT_PREDICT, options);
    gt_monitor_init(&job.monitor, job.settings.listener);

    const gt_status status = run_predict(&job, path, output, result, error);

    if (job.temporary) {
        fclose(job.temporary);
    }
    gt_episode_reader_free(&job.episodes);
    gt_text_free(&job.memories);
    gt_text_free(&job.buffer);
    gt_table_close(&job.table);
    gt_visits_free(&job.visits);
    gt_arena_free(&job.arena);
    GT_TRY(status);
    gt_unused_reasons unused =
        gt_find_unused((gt_used_inputs){.model = model, .reads_table = true}, options);
    unused.no_visits = !model->schema;
    return gt_result_note_unused(result, options, GT_PREDICT, &unused, error);
}
