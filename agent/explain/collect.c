#include "explain/collect.h"

#include "policy/model_teacher.h"
#include "rollout/demonstrate.h"
#include "table/columns.h"

#include <string.h>

/* Episodes are told apart by this many bytes of their names. */
enum { EPISODE_NAME_BYTES = 63 };

static gt_status read_rows(gt_table *table, const gt_spaces *spaces,
                           const gt_table_settings *settings, gt_samples *samples,
                           gt_error *error) {
    const int episode_column = gt_table_find(table, "episode");
    gt_columns columns;
    GT_TRY(gt_columns_match_observation(table, spaces, settings, &columns, error));
    char previous_episode[EPISODE_NAME_BYTES + 1] = "";
    while (true) {
        bool has_row = false;
        GT_TRY(gt_table_next(table, &has_row, error));
        if (!has_row) {
            return GT_OK;
        }
        float *sample = NULL;
        GT_TRY(gt_samples_add(samples, &sample, error));
        GT_TRY(gt_columns_read(table, &columns, sample, error));

        const char *episode = episode_column < 0 ? "" : gt_table_cell(table, episode_column);
        if (samples->episodes == 0 || strncmp(episode, previous_episode, EPISODE_NAME_BYTES) != 0) {
            samples->episodes++;
        }
        gt_format(previous_episode, sizeof previous_episode, "%s", episode);
        sample[samples->inputs + GT_SAMPLE_EPISODE] = (float)(samples->episodes - 1);
    }
}

gt_status gt_samples_read(gt_samples *samples, const char *path, const gt_spaces *spaces,
                          const gt_table_settings *settings, gt_text *notes, gt_error *error) {
    gt_table table;
    gt_status status = gt_table_open(&table, path, spaces->observation_names,
                                     spaces->observation_count, settings, notes, error);
    if (status == GT_OK) {
        status = read_rows(&table, spaces, settings, samples, error);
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
