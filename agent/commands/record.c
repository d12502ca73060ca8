/* The command `record`: a teacher's episodes as a CSV table, with one row for each step. */
#include <glasstree/train.h>

#include "base/files.h"
#include "base/result.h"
#include "commands/unused_inputs.h"
#include "data/actions.h"
#include "rollout/demonstrate.h"
#include "rollout/score.h"

/* Episodes are played and written in batches, which bounds the memory. */
enum { BATCH_EPISODES = 1024 };

enum { NO_SAMPLE = -1 };

typedef struct {
    gt_demonstration demonstration;
    gt_atomic_file file;
    gt_samples samples; /* of the present batch */
    gt_text rows;       /* that are not written yet */
    gt_score score;     /* of all batches so far */
} episode_recorder;

static bool is_reserved_column(const gt_spaces *spaces, const char *name) {
    if (spaces->continuous) {
        for (int k = 0; k < spaces->action_count; k++) {
            if (gt_compare_names(name, spaces->action_names[k]) == 0) {
                return true;
            }
        }
    }
    return gt_choice_index("episode|step|action", name) >= 0;
}

static gt_status check_observation_names(const gt_spaces *spaces, gt_error *error) {
    for (int i = 0; i < spaces->observation_count; i++) {
        const char *name = spaces->observation_names[i];
        if (is_reserved_column(spaces, name)) {
            return GT_REFUSE(error,
                             "the observation \"%s\" has the name of one of the table's own "
                             "columns; rename it with --feature-names",
                             name);
        }
    }
    return GT_OK;
}

static void add_header(gt_text *rows, const gt_spaces *spaces) {
    gt_text_add(rows, "episode,step");
    for (int i = 0; i < spaces->observation_count; i++) {
        gt_text_add(rows, ",");
        gt_csv_add_cell(rows, "", spaces->observation_names[i]);
    }
    gt_text_add(rows, ",");
    gt_action_add_header(rows, spaces);
    for (int k = 0; spaces->has_action_masks && k < spaces->action_count; k++) {
        gt_text_add(rows, ",allowed_%d", k);
    }
    gt_text_add(rows, "\n");
}

static void add_row(gt_text *rows, const gt_spaces *spaces, int episode, int step,
                    const float *sample, const uint8_t *allowed) {
    gt_text_add(rows, "%d,%d", episode, step);
    for (int i = 0; i < spaces->observation_count; i++) {
        gt_text_add(rows, ",%.9g", sample[i]);
    }
    float action[GT_MAX_ACTIONS];
    gt_sample_action(spaces, sample, action);
    for (int k = 0; k < gt_action_width(spaces); k++) {
        gt_text_add(rows, ",");
        gt_action_add_cell(rows, "", spaces, (double)action[k] - spaces->action_start);
    }
    for (int k = 0; allowed && k < spaces->action_count; k++) {
        gt_text_add(rows, ",%d", allowed[k]);
    }
    gt_text_add(rows, "\n");
}

/* Episodes are played side by side, so their samples are interleaved. This makes a linked list of
 * each episode's samples, which ends in NO_SAMPLE.
 * first: [episodes]   next: [samples] */
static void link_episodes(const gt_samples *samples, int *first, int *next) {
    for (int episode = 0; episode < samples->episodes; episode++) {
        first[episode] = NO_SAMPLE;
    }
    for (int index = samples->count - 1; index >= 0; index--) {
        const int episode = (int)gt_sample_at(samples, index)[samples->inputs + GT_SAMPLE_EPISODE];
        next[index] = first[episode];
        first[episode] = index;
    }
}

/* Writes the present batch, whose episodes are numbered from `first_episode` in the table. */
static gt_status write_batch(episode_recorder *recorder, int first_episode, gt_arena *arena,
                             gt_error *error) {
    const gt_spaces *spaces = &recorder->demonstration.env->spaces;
    const gt_samples *samples = &recorder->samples;
    int *first = GT_NEW(arena, int, samples->episodes);
    int *next = GT_NEW(arena, int, samples->count);
    GT_TRY(gt_arena_check(arena, error));
    link_episodes(samples, first, next);
    for (int episode = 0; episode < samples->episodes; episode++) {
        int step = 0;
        for (int index = first[episode]; index != NO_SAMPLE; index = next[index]) {
            const float *sample = gt_sample_at(samples, index);
            add_row(&recorder->rows, spaces, first_episode + episode, step, sample,
                    gt_sample_allowed(samples, sample));
            step++;
        }
        GT_TRY(gt_atomic_file_add(&recorder->file, &recorder->rows, error));
        recorder->rows.length = 0;
    }
    return GT_OK;
}

static gt_status record_episodes(episode_recorder *recorder, int64_t seed, int episodes,
                                 gt_error *error) {
    const gt_demonstration *demonstration = &recorder->demonstration;
    gt_random random = {(uint64_t)seed};
    const int64_t first_seed = gt_random_episode_seed(&random);
    add_header(&recorder->rows, &demonstration->env->spaces);
    gt_monitor_begin(demonstration->monitor, "recording", "episodes", 0, episodes);
    for (int first = 0; first < episodes; first += BATCH_EPISODES) {
        const int count = GT_MIN(BATCH_EPISODES, episodes - first);
        gt_score score;
        GT_TRY(gt_demonstrate(demonstration, first_seed + first, count, &recorder->samples, &score,
                              error));
        gt_score_merge(&recorder->score, &score);

        gt_arena arena = {0};
        const gt_status status = write_batch(recorder, first, &arena, error);
        gt_arena_free(&arena);
        gt_samples_free(&recorder->samples);
        GT_TRY(status);
    }
    return GT_OK;
}

static gt_status report(const episode_recorder *recorder, const char *path, gt_result **result,
                        gt_error *error) {
    const char *teacher = recorder->demonstration.teacher->def.name;
    const json_int_t steps = recorder->score.steps;
    gt_text notes = {0};
    gt_env_add_notes(recorder->demonstration.env, &notes);
    gt_score_add_notes(&recorder->score, recorder->demonstration.env, &notes);
    gt_teacher_add_notes(recorder->demonstration.teacher, &notes);
    json_t *values = gt_json_merge(gt_score_to_json(&recorder->score, recorder->demonstration.env),
                                   json_pack("{so sI so}", "teacher", gt_json_text(teacher),
                                             "steps", steps, "notes", gt_json_lines(&notes)));
    gt_text_free(&notes);
    gt_text summary = {0};
    gt_text_add(&summary, "Recorded %lld steps of %s in %s\n", (long long)steps, teacher, path);
    gt_score_describe(values, &summary);
    gt_result_add_notes(&summary, values);
    return gt_result_create(values, &summary, result, error);
}

gt_status gt_record(gt_env *env, gt_teacher *teacher, const gt_options *options, gt_result **result,
                    gt_error *error) {
    gt_settings settings;
    gt_monitor monitor;
    gt_settings_read(&settings, GT_RECORD, options);
    gt_monitor_init(&monitor, settings.listener);
    const char *path = settings.output.path;
    if (!path) {
        return GT_REFUSE(error, "record needs a file to write; add -o FILE");
    }
    GT_TRY(check_observation_names(&env->spaces, error));

    episode_recorder recorder = {
        .demonstration = {.env = env, .teacher = teacher, .monitor = &monitor},
        .samples = gt_samples_for(env, teacher),
        .score = gt_score_empty(),
    };
    GT_TRY(gt_atomic_file_open_new(&recorder.file, path, settings.output.force, error));
    gt_status status = record_episodes(&recorder, settings.seed, settings.episodes, error);
    status = gt_atomic_file_close(&recorder.file, status, error);
    gt_samples_free(&recorder.samples);
    gt_text_free(&recorder.rows);
    GT_TRY(status);
    GT_TRY(report(&recorder, path, result, error));
    const gt_unused_reasons unused =
        gt_find_unused((gt_used_inputs){.teacher = teacher, .env = env}, options);
    return gt_result_note_unused(result, options, GT_RECORD, &unused, error);
}
