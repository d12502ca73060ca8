#include "train/dataset.h"

#include "train/journaled_play.h"

/* One episode to train on, and one to hold out. */
enum { MIN_EPISODES = 2 };

enum { OWN_PER_OTHER = 16 };

gt_status gt_dataset_check(const gt_env *env, const gt_teacher *teacher, const gt_options *options,
                           gt_error *error) {
    const char *const need_teacher[] = {"steps", "demo-episodes", "noise", "vecnormalize"};
    const char *const need_table[] = {"id", "action", "features", "decimal"};
    const char *const need_task[] = {"episodes", "backend", "connect",           "search-steps",
                                     "env-arg",  "wrapper", "max-episode-steps", "feature-names"};
    if (gt_options_get(options, "demos")) {
        if (teacher) {
            return GT_REFUSE(error,
                             "--demos and --teacher are two things to imitate; leave one out");
        }
        GT_TRY(gt_options_forbid(options, need_teacher, GT_COUNT(need_teacher),
                                 "a task and a --teacher", error));
    } else {
        GT_TRY(gt_options_forbid(options, need_table, GT_COUNT(need_table), "a table as --demos",
                                 error));
    }
    if (!env) {
        GT_TRY(gt_options_forbid(options, need_task, GT_COUNT(need_task), "a task", error));
    }
    return GT_OK;
}

/* Fills the samples that are not split yet with the teacher's own episodes. */
static gt_status play_teacher(gt_dataset *dataset, int64_t steps, int episodes, int64_t first_seed,
                              gt_monitor *monitor, gt_error *error) {
    const gt_demonstration demonstration = {
        .env = dataset->env,
        .teacher = dataset->teacher,
        .monitor = monitor,
    };
    gt_samples *samples = &dataset->demos.samples;
    *samples = gt_samples_for(dataset->env, dataset->teacher);
    gt_score score;
    if (episodes > 0) {
        gt_monitor_begin(monitor, "watching", "episodes", 0, episodes);
        episodes = GT_MAX(MIN_EPISODES, episodes);
    } else {
        gt_monitor_begin(monitor, "watching", "steps", 0, steps);
    }
    GT_TRY(gt_journaled_demonstrate(dataset->journal, &demonstration, first_seed, episodes, steps,
                                    samples, &score, error));
    dataset->steps += samples->count;
    dataset->teacher_return = score.returns.mean;
    return GT_OK;
}

gt_status gt_dataset_gather(gt_dataset *dataset, const gt_dataset_settings *settings, int64_t steps,
                            int episodes, gt_random random, gt_monitor *monitor, gt_error *error) {
    /* Under --noise, half of the steps show how the teacher recovers from random actions. They are
     * added after the split, so that the test part holds only the teacher's own episodes. */
    int64_t noisy_steps = 0;
    if (dataset->teacher) {
        if (episodes == 0 && settings->noise > 0) {
            noisy_steps = steps / 2;
        }
        GT_TRY(play_teacher(dataset, steps - noisy_steps, episodes, gt_random_episode_seed(&random),
                            monitor, error));
    }

    gt_samples *samples = &dataset->demos.samples;
    for (int part = 0; part < GT_PARTS; part++) {
        dataset->parts[part] = gt_samples_empty_like(samples);
    }
    GT_TRY(gt_samples_split(samples, settings->validation_share, settings->test_share, &random,
                            dataset->parts, error));
    /* The test part keeps its outliers, so that the reported score is that of the real table. */
    gt_demos_clip_outliers(&dataset->demos, &dataset->parts[GT_TRAINING]);
    gt_demos_clip_outliers(&dataset->demos, &dataset->parts[GT_VALIDATION]);
    const int64_t own_in_training = dataset->parts[GT_TRAINING].count;
    dataset->own_in_validation = dataset->parts[GT_VALIDATION].count;
    if (noisy_steps > 0) {
        GT_TRY(gt_dataset_extend(dataset, settings, NULL, noisy_steps, random, monitor, error));
    }
    const gt_samples *training = &dataset->parts[GT_TRAINING];
    GT_TRY(gt_samples_subsample(training, GT_SUBSET_STEPS, &dataset->subset, error));
    dataset->own_in_subset =
        (int)(own_in_training * dataset->subset.count / GT_MAX(1, training->count));
    return GT_OK;
}

gt_status gt_samples_favouring_own(const gt_samples *samples, int own, int limit, gt_samples *copy,
                                   gt_error *error) {
    if (own == 0) {
        return gt_samples_subsample(samples, limit, copy, error);
    }
    const int others = samples->count - own;
    const int other_count = GT_MIN(others, GT_MIN(own, limit) / OWN_PER_OTHER);
    const int own_count = GT_MIN(own, limit - other_count);
    *copy = gt_samples_empty_like(samples);
    for (int64_t i = 0; i < own_count + other_count; i++) {
        const int64_t index =
            i < own_count ? i * own / own_count : own + (i - own_count) * others / other_count;
        GT_TRY(gt_samples_append(copy, gt_sample_at(samples, (int)index), error));
    }
    return GT_OK;
}

gt_status gt_dataset_extend(gt_dataset *dataset, const gt_dataset_settings *settings,
                            const gt_model *student, int64_t steps, gt_random random,
                            gt_monitor *monitor, gt_error *error) {
    const gt_demonstration demonstration = {
        .env = dataset->env,
        .teacher = dataset->teacher,
        .student = student,
        .monitor = monitor,
        .noise = student ? 0 : settings->noise,
    };
    gt_samples *samples = &dataset->demos.samples;
    gt_score score;
    gt_monitor_begin(monitor, "asking", "steps", 0, steps);
    GT_TRY(gt_journaled_demonstrate(dataset->journal, &demonstration,
                                    gt_random_episode_seed(&random), 0, steps, samples, &score,
                                    error));
    dataset->steps += samples->count;
    return gt_samples_split(samples, settings->validation_share, 0, &random, dataset->parts, error);
}

void gt_dataset_free(gt_dataset *dataset) {
    gt_demos_free(&dataset->demos);
    for (int part = 0; part < GT_PARTS; part++) {
        gt_samples_free(&dataset->parts[part]);
    }
    gt_samples_free(&dataset->subset);
    gt_text_free(&dataset->notes);
}
