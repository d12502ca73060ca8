#include "clinical/reading/episode_visits.h"

#include "base/files.h"
#include "data/demos.h"
#include "data/episodes.h"

#include <string.h>

/* The names that `distill` takes by default. */
static gt_table_settings log_settings(const char *path, const gt_table_settings *settings) {
    gt_table_settings log = *settings;
    log.demos = path;
    log.id = settings->id ? settings->id : "episode";
    log.action = settings->action ? settings->action : "action";
    log.is_episode_log = true;
    return log;
}

static bool needs_reading_as_log(gt_table *table, const gt_spaces *spaces, const char *id) {
    const bool has_time = gt_table_find(table, "step") >= 0 || gt_table_find(table, "time") >= 0;
    if (has_time && gt_table_find(table, "id") >= 0) {
        return false;
    }
    if (has_time && gt_table_find(table, id) >= 0 && gt_columns_have_names(table, spaces) &&
        !spaces->has_action_masks) {
        return false;
    }
    const gt_log_column *log = NULL;
    gt_episode_marks marks;
    return gt_log_columns_describe(table, &log, NULL) == GT_OK &&
           gt_episode_marks_find(&marks, table, log, id);
}

bool gt_is_log_of_episodes(const char *path, const gt_spaces *spaces,
                           const gt_table_settings *settings) {
    /* A pipe can be opened only once. */
    if (settings->time || settings->cohort_column || !gt_path_is_file(path)) {
        return false;
    }
    const gt_table_settings log = log_settings(path, settings);
    const char *const expected[] = {log.action, log.id, "step"};
    gt_table table;
    gt_text unused_notes = {0};
    const bool is_log = gt_table_open(&table, path, expected, GT_COUNT(expected), &log,
                                      &unused_notes, NULL) == GT_OK &&
                        needs_reading_as_log(&table, spaces, log.id);
    gt_table_close(&table);
    gt_text_free(&unused_notes);
    return is_log;
}

/* Sets visits->starts. Episodes may be interleaved, so their steps are counted first. */
static void count_steps(gt_visits *visits, const gt_samples *samples) {
    for (int row = 0; row < samples->count; row++) {
        const int episode = (int)gt_sample_at(samples, row)[samples->inputs + GT_SAMPLE_EPISODE];
        visits->starts[episode + 1]++;
    }
    for (int episode = 0; episode < samples->episodes; episode++) {
        visits->starts[episode + 1] += visits->starts[episode];
    }
}

static gt_status copy_samples(gt_visits *visits, const gt_samples *samples, gt_error *error) {
    gt_arena *arena = &visits->arena;
    const size_t width = 1 + (size_t)samples->inputs;
    visits->count = samples->count;
    visits->patient_count = samples->episodes;
    visits->visits = GT_NEW(arena, gt_visit, samples->count);
    visits->starts = GT_NEW(arena, int, samples->episodes + 1);
    int *steps = GT_NEW(arena, int, samples->episodes); /* of each episode so far */
    gt_word *ids = GT_NEW(arena, gt_word, samples->episodes);
    double *cells = gt_arena_alloc(arena, (size_t)samples->count, width * sizeof(double));
    const size_t mask_size = samples->mask_offset > 0 ? (size_t)visits->spaces.action_count : 0;
    uint8_t *masks = GT_NEW(arena, uint8_t, (size_t)samples->count * mask_size);
    GT_TRY(gt_arena_check(arena, error));
    count_steps(visits, samples);
    /* Patients are sorted by the text of their ids, so the numbers are padded to one length. */
    const int digits = snprintf(NULL, 0, "%d", samples->episodes - 1);
    for (int episode = 0; episode < samples->episodes; episode++) {
        gt_format(ids[episode].text, sizeof ids->text, "%0*d", digits, episode);
    }

    for (int row = 0; row < samples->count; row++) {
        const float *sample = gt_sample_at(samples, row);
        const int episode = (int)sample[samples->inputs + GT_SAMPLE_EPISODE];
        const int step = steps[episode]++;
        gt_visit *visit = &visits->visits[visits->starts[episode] + step];
        *visit = (gt_visit){
            .id = ids[episode].text,
            .time = "",
            .when = step,
            .row = row,
            .first = step == 0,
            .cells = &cells[(size_t)row * width],
        };
        if (mask_size > 0) {
            visit->allowed = memcpy(&masks[(size_t)row * mask_size],
                                    gt_sample_allowed(samples, sample), mask_size);
        }
        visit->cells[0] = sample[samples->inputs + GT_SAMPLE_ACTION];
        for (int i = 0; i < samples->inputs; i++) {
            visit->cells[1 + i] = sample[i];
        }
    }
    return GT_OK;
}

gt_status gt_visits_from_episodes(gt_visits *visits, const char *path, const gt_schema *schema,
                                  const gt_spaces *spaces, const gt_table_settings *settings,
                                  gt_monitor *monitor, gt_error *error) {
    *visits =
        (gt_visits){.arena = visits->arena, .path = path, .schema = *schema, .spaces = *spaces};
    const gt_table_settings log = log_settings(path, settings);
    visits->schema.id = log.id;
    visits->schema.time = "step";
    gt_demos demos;
    gt_status status = gt_demos_read_any(&demos, spaces, &log, monitor, &visits->notes, error);
    if (status == GT_OK) {
        status = copy_samples(visits, &demos.samples, error);
    }
    gt_demos_free(&demos);
    return status;
}
