#include "train/dataset.h"

#include "base/result.h"
#include "rollout/score.h"
#include "train/imitation.h"

#include <string.h>

enum { WIDEST_CONFUSION = 12 };

gt_status gt_dataset_check(const gt_env *env, const gt_teacher *teacher, const gt_options *options,
                           gt_error *error) {
    const bool has_table = gt_options_get(options, "demos") != NULL;
    if (has_table && teacher) {
        return GT_REFUSE(error, "--demos and --teacher are two things to imitate; leave one out");
    }
    const char *const live[] = {"steps", "demo-episodes", "noise", "vecnormalize"};
    const char *const played[] = {"episodes", "backend", "connect",           "search-steps",
                                  "env-arg",  "wrapper", "max-episode-steps", "feature-names"};
    const char *const tabular[] = {"id", "action", "features", "ignore", "decimal"};
    GT_TRY(
        has_table
            ? gt_options_forbid(options, live, GT_COUNT(live), "a task and a --teacher", error)
            : gt_options_forbid(options, tabular, GT_COUNT(tabular), "a table as --demos", error));
    return env ? GT_OK : gt_options_forbid(options, played, GT_COUNT(played), "a task", error);
}

gt_status gt_dataset_gather(gt_dataset *material, const gt_dataset_settings *settings,
                            int64_t steps, int episodes, gt_random random, gt_monitor *monitor,
                            gt_error *error) {
    gt_samples *all = &material->demos.samples;
    const int64_t noisy = material->teacher && !episodes && settings->noise > 0 ? steps / 2 : 0;
    steps -= noisy;
    if (material->teacher) {
        gt_demonstration show = {material->env, material->teacher, NULL, monitor};
        int64_t first_seed = gt_random_episode_seed(&random);
        gt_score score;
        *all = gt_samples_for(material->env, material->teacher);
        gt_monitor_begin(monitor, "watching", episodes ? "episodes" : "steps", 0,
                         episodes ? episodes : steps);
        GT_TRY(episodes ? gt_demonstrate(&show, first_seed, GT_MAX(2, episodes), all, &score, error)
                        : gt_demonstrate_steps(&show, first_seed, steps, all, &score, error));
        material->steps += all->count;
        material->teacher_return = score.returns.mean;
    }
    for (int part = 0; part < GT_PARTS; part++) {
        material->parts[part] = (gt_samples){.inputs = all->inputs, .width = all->width};
    }
    GT_TRY(gt_samples_split(all, settings->validation_share, settings->test_share, &random,
                            material->parts, error));
    GT_TRY(noisy ? gt_dataset_extend(material, settings, NULL, noisy, random, monitor, error)
                 : GT_OK);
    return gt_samples_thin(&material->parts[GT_TRAINING], GT_SUBSET_STEPS, &material->subset,
                           error);
}

gt_status gt_dataset_extend(gt_dataset *material, const gt_dataset_settings *settings,
                            const gt_model *driver, int64_t steps, gt_random random,
                            gt_monitor *monitor, gt_error *error) {
    gt_demonstration show = {material->env, material->teacher, driver, monitor,
                             driver ? 0 : settings->noise};
    gt_samples *all = &material->demos.samples;
    gt_monitor_begin(monitor, "asking", "steps", 0, steps);
    GT_TRY(gt_demonstrate_steps(&show, gt_random_episode_seed(&random), steps, all, &(gt_score){0},
                                error));
    material->steps += all->count;
    return gt_samples_split(all, settings->validation_share, 0, &random, material->parts, error);
}

static json_t *confusion_to_json(const int64_t *confusion, int actions) {
    json_t *rows = json_array();
    for (int taught = 0; taught < actions; taught++) {
        json_t *row = json_array();
        for (int chosen = 0; chosen < actions; chosen++) {
            row = gt_json_append(row, json_integer(confusion[taught * actions + chosen]));
        }
        rows = gt_json_append(rows, row);
    }
    return rows;
}

gt_status gt_dataset_test(const gt_dataset *material, const gt_model *model, json_t **values,
                          gt_error *error) {
    const gt_samples *test = &material->parts[GT_TEST];
    const int actions = model->spaces.action_count;
    gt_arena arena = {0};
    int64_t *confusion = GT_NEW(&arena, int64_t, actions * actions);
    double accuracy[] = {NAN, NAN, NAN};
    gt_status status = gt_arena_check(&arena, error);
    for (int mode = 0; status == GT_OK && mode < GT_COUNT(accuracy); mode++) {
        status = gt_agreement(model, (gt_mode)mode, test, test->count, &accuracy[mode],
                              mode == model->mode ? confusion : NULL, error);
    }
    if (status == GT_OK) {
        *values = json_pack(
            "{sf s{sf sf sf} si si so so}", "accuracy", accuracy[model->mode], "accuracy_by_mode",
            "soft", accuracy[GT_MODE_SOFT], "likeliest", accuracy[GT_MODE_LIKELIEST], "hard",
            accuracy[GT_MODE_HARD], "held_out_episodes", test->episodes, "held_out_steps",
            test->count, "actions", gt_json_texts(model->spaces.action_names, actions), "confusion",
            confusion_to_json(confusion, model->spaces.continuous ? 0 : actions));
    }
    gt_arena_free(&arena);
    return status;
}

gt_status gt_dataset_report(gt_dataset *material, gt_job *job, json_t **values, gt_error *error) {
    const gt_settings *settings = &job->settings;
    gt_score student = {.least = NAN, .greatest = NAN};
    gt_score teacher = student;
    if (material->env) {
        GT_TRY(gt_score_model(job->model, (gt_mode)settings->inference.mode, material->env,
                              &(gt_episode_plan){.first_seed = settings->seed,
                                                 .episodes = settings->episodes,
                                                 .monitor = &job->monitor},
                              &student, error));
    }
    if (material->teacher) {
        gt_demonstration show = {material->env, material->teacher, NULL, &job->monitor};
        gt_monitor_begin(&job->monitor, "scoring the teacher", "episodes", 0, settings->episodes);
        GT_TRY(gt_demonstrate(&show, settings->seed, settings->episodes, NULL, &teacher, error));
    }
    const char *name = material->teacher ? material->teacher->def.name : settings->table.demos;
    json_t *more =
        json_pack("{so so so sI si so}", "teacher", gt_json_text(name), "teacher_return_mean",
                  gt_json_number(gt_moments_mean(&teacher.returns)), "teacher_return_std",
                  gt_json_number(gt_moments_std(&teacher.returns)), "steps",
                  (json_int_t)material->steps + student.steps + teacher.steps, "ppo_steps", 0,
                  "notes", gt_json_lines(&material->notes));
    json_t *all =
        gt_json_merge(gt_json_merge(gt_score_to_json(&student, material->env), more), *values);
    *values = NULL;
    return gt_job_report(job, all, 0, error);
}

static void describe_confusion(const json_t *values, gt_text *text) {
    const json_t *names = json_object_get(values, "actions");
    const json_t *rows = json_object_get(values, "confusion");
    const size_t actions = json_array_size(rows);
    for (size_t row = 0; actions > 0 && actions <= WIDEST_CONFUSION && row <= actions; row++) {
        const char *name = json_string_value(json_array_get(names, row - 1));
        gt_text_add(text, "  %-20.20s", row > 0 && name ? name : "teacher \\ student");
        for (size_t column = 0; column < actions; column++) {
            const char *heading = json_string_value(json_array_get(names, column));
            int width = (int)GT_MAX(8, heading ? strlen(heading) : 0) + 2;
            if (row == 0) {
                gt_text_add(text, "%*s", width, heading ? heading : "");
            } else {
                gt_text_add(
                    text, "%*lld", width,
                    json_integer_value(json_array_get(json_array_get(rows, row - 1), column)));
            }
        }
        gt_text_add(text, "\n");
    }
}

void gt_dataset_describe(const json_t *values, gt_text *text) {
    gt_text_add(text, "Agreement with the teacher %.2f%% on %.0f steps of %.0f held-out episodes\n",
                100 * gt_json_get_number(values, "accuracy"),
                gt_json_get_number(values, "held_out_steps"),
                gt_json_get_number(values, "held_out_episodes"));
    describe_confusion(values, text);
    gt_score_describe(values, text);
    if (!isnan(gt_json_get_number(values, "teacher_return_mean"))) {
        gt_text_add(text, "Return %.5g +- %.3g for the teacher, %s, on the same episodes\n",
                    gt_json_get_number(values, "teacher_return_mean"),
                    gt_json_get_number(values, "teacher_return_std"),
                    gt_json_get_text(values, "teacher"));
    }
    gt_result_add_notes(text, values);
}

void gt_dataset_free(gt_dataset *material) {
    gt_demos_free(&material->demos);
    for (int part = 0; part < GT_PARTS; part++) {
        gt_samples_free(&material->parts[part]);
    }
    gt_samples_free(&material->subset);
    gt_text_free(&material->notes);
}
