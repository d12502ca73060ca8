#include "explain/collect.h"

#include "data/action_columns.h"
#include "data/episodes.h"
#include "policy/model_teacher.h"
#include "rollout/demonstrate.h"
#include "table/columns.h"

/* A table that marks no episodes is one episode, and its reader has no marks. */
static gt_status read_rows(gt_table *table, const gt_spaces *spaces,
                           const gt_table_settings *settings, gt_episode_reader *episodes,
                           gt_samples *samples, gt_error *error) {
    gt_columns columns;
    gt_columns masks;
    GT_TRY(gt_columns_match_observation(table, spaces, settings, &columns, error));
    GT_TRY(gt_mask_columns_find(table, spaces, settings, &masks, error));
    while (true) {
        bool has_row = false;
        GT_TRY(gt_table_next(table, &has_row, error));
        if (!has_row) {
            return GT_OK;
        }
        float *sample = NULL;
        GT_TRY(gt_samples_add(samples, &sample, error));
        GT_TRY(gt_columns_read(table, &columns, sample, error));

        uint8_t allowed[GT_MAX_ACTIONS];
        GT_TRY(gt_mask_read(table, &masks, allowed, error));
        gt_sample_set_allowed(samples, sample, masks.count > 0 ? allowed : NULL,
                              spaces->action_count);
        int episode = 0;
        if (episodes->marks) {
            GT_TRY(gt_episode_read(episodes, table, &episode, error));
        }
        samples->episodes = GT_MAX(1, episodes->count);
        sample[samples->inputs + GT_SAMPLE_EPISODE] = (float)episode;
    }
}

static gt_status read_table(gt_table *table, const gt_spaces *spaces,
                            const gt_table_settings *settings, gt_samples *samples,
                            gt_error *error) {
    const gt_log_column *log = NULL;
    GT_TRY(gt_log_columns_describe(table, &log, error));
    gt_episode_marks marks;
    const bool is_marked = gt_episode_marks_find(&marks, table, log, "episode");
    gt_episode_reader episodes = {.marks = is_marked ? &marks : NULL};
    const gt_status status = read_rows(table, spaces, settings, &episodes, samples, error);
    gt_episode_reader_free(&episodes);
    return status;
}

gt_status gt_samples_read(gt_samples *samples, const char *path, const gt_spaces *spaces,
                          const gt_table_settings *settings, gt_text *notes, gt_error *error) {
    gt_table table;
    gt_status status = gt_table_open(&table, path, spaces->observation_names,
                                     spaces->observation_count, settings, notes, error);
    if (status == GT_OK) {
        status = read_table(&table, spaces, settings, samples, error);
    }
    gt_table_close(&table);
    return status;
}

gt_status gt_samples_play_teacher(gt_samples *samples, const gt_teacher *teacher, const gt_env *env,
                                  int64_t first_seed, int episodes, gt_monitor *monitor,
                                  gt_error *error) {
    const gt_demonstration demonstration = {.env = env, .teacher = teacher, .monitor = monitor};
    gt_score score = {0};
    return gt_demonstrate(&demonstration, first_seed, episodes, samples, &score, error);
}

/* Makes a teacher that acts on the task as the model does in that mode. */
static gt_status open_as_teacher(const gt_model *model, gt_mode mode, const gt_env *env,
                                 gt_teacher **teacher, gt_error *error) {
    gt_model *copy = NULL;
    GT_TRY(gt_model_clone(model, &copy, error));
    copy->mode = gt_model_mode(model, mode);
    gt_status status = gt_model_adapt(copy, "the model", &env->spaces, env->def.id, error);
    if (status == GT_OK) {
        status = gt_model_as_teacher(copy, "the model", teacher, error);
    }
    gt_model_free(copy);
    return status;
}

gt_status gt_samples_play(gt_samples *samples, const gt_model *model, gt_mode mode,
                          const gt_env *env, int64_t first_seed, int episodes, gt_monitor *monitor,
                          gt_error *error) {
    gt_teacher *teacher = NULL;
    GT_TRY(open_as_teacher(model, mode, env, &teacher, error));
    const gt_status status =
        gt_samples_play_teacher(samples, teacher, env, first_seed, episodes, monitor, error);
    gt_teacher_close(teacher);
    return status;
}
