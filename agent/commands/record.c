/* A teacher's episodes as a table. */
#include <glasstree/train.h>

#include "base/files.h"
#include "base/result.h"
#include "data/actions.h"
#include "rollout/demonstrate.h"
#include "rollout/score.h"

enum { EPISODES_AT_ONCE = 1024 };

typedef struct {
    gt_demonstration show;
    gt_atomic_file draft;
    gt_samples samples;
    gt_text lines;
    gt_score total;
} recording;

static void add_header(gt_text *lines, const gt_spaces *spaces) {
    gt_text_add(lines, "episode,step");
    for (int i = 0; i < spaces->observation_count; i++) {
        gt_text_add(lines, ",");
        gt_csv_add_cell(lines, "", spaces->observation_names[i]);
    }
    gt_text_add(lines, ",");
    gt_answer_add_names(lines, spaces);
    gt_text_add(lines, "\n");
}

static void add_action(gt_text *lines, const gt_spaces *spaces, const float *sample) {
    float action[GT_MAX_ACTIONS];
    gt_sample_action(spaces, sample, action);
    for (int k = 0; k < gt_action_width(spaces); k++) {
        gt_text_add(lines, ",");
        gt_action_add_cell(lines, "", spaces, (double)action[k] - spaces->action_start);
    }
}

static gt_status check_names(const gt_spaces *spaces, gt_error *error) {
    for (int i = 0; i < spaces->observation_count; i++) {
        const char *name = spaces->observation_names[i];
        bool taken = gt_choice_index("episode|step|action", name) >= 0;
        for (int k = 0; spaces->continuous && k < spaces->action_count; k++) {
            taken |= gt_compare_names(name, spaces->action_names[k]) == 0;
        }
        if (taken) {
            return GT_REFUSE(error,
                             "the observation \"%s\" has the name of one of the table's own "
                             "columns; rename it with --feature-names",
                             name);
        }
    }
    return GT_OK;
}

/* Slots play side by side, so each episode's steps are first chained together. */
static gt_status write_episodes(recording *state, int first_episode, gt_arena *arena,
                                gt_error *error) {
    const gt_samples *samples = &state->samples;
    int *first = GT_NEW(arena, int, samples->episodes); /* these count from 1, and end with 0 */
    int *next = GT_NEW(arena, int, samples->count);
    GT_TRY(gt_arena_check(arena, error));
    for (int index = samples->count - 1; index >= 0; index--) {
        int episode = (int)gt_sample_at(samples, index)[samples->inputs + GT_SAMPLE_EPISODE];
        next[index] = first[episode];
        first[episode] = index + 1;
    }
    for (int episode = 0; episode < samples->episodes; episode++) {
        for (int at = first[episode], step = 0; at > 0; at = next[at - 1], step++) {
            const float *sample = gt_sample_at(samples, at - 1);
            gt_text_add(&state->lines, "%d,%d", first_episode + episode, step);
            for (int i = 0; i < samples->inputs; i++) {
                gt_text_add(&state->lines, ",%.9g", sample[i]);
            }
            add_action(&state->lines, &state->show.env->spaces, sample);
            gt_text_add(&state->lines, "\n");
        }
        GT_TRY(gt_atomic_file_add(&state->draft, &state->lines, error));
        state->lines.length = 0;
    }
    return GT_OK;
}

static gt_status record(recording *state, const gt_settings *settings, gt_error *error) {
    gt_random random = {(uint64_t)settings->seed};
    const int64_t first_seed = gt_random_episode_seed(&random);
    add_header(&state->lines, &state->show.env->spaces);
    gt_monitor_begin(state->show.monitor, "recording", "episodes", 0, settings->episodes);
    for (int done = 0; done < settings->episodes; done += EPISODES_AT_ONCE) {
        gt_score score;
        gt_arena arena = {0};
        GT_TRY(gt_demonstrate(&state->show, first_seed + done,
                              GT_MIN(EPISODES_AT_ONCE, settings->episodes - done), &state->samples,
                              &score, error));
        gt_score_merge(&state->total, &score);
        gt_status status = write_episodes(state, done, &arena, error);
        gt_arena_free(&arena);
        gt_samples_free(&state->samples);
        GT_TRY(status);
    }
    return GT_OK;
}

gt_status gt_record(gt_env *env, gt_teacher *teacher, const gt_options *options, gt_result **result,
                    gt_error *error) {
    gt_settings settings;
    gt_monitor monitor;
    gt_settings_read(&settings, GT_RECORD, options);
    gt_monitor_init(&monitor, settings.listener);
    if (!settings.output.path) {
        return GT_REFUSE(error, "record needs a file to write; add -o FILE");
    }
    GT_TRY(check_names(&env->spaces, error));
    recording state = {
        .show = {env, teacher, NULL, &monitor},
        .samples = gt_samples_for(env, teacher),
        .total = {.least = INFINITY, .greatest = -INFINITY},
    };
    GT_TRY(
        gt_atomic_file_open_new(&state.draft, settings.output.path, settings.output.force, error));
    gt_status status = gt_atomic_file_close(&state.draft, record(&state, &settings, error), error);
    gt_samples_free(&state.samples);
    gt_text_free(&state.lines);
    GT_TRY(status);

    json_t *values = gt_json_merge(gt_score_to_json(&state.total, env),
                                   json_pack("{so sI}", "teacher", gt_json_text(teacher->def.name),
                                             "steps", (json_int_t)state.total.steps));
    gt_text summary = {0};
    gt_text_add(&summary, "Recorded %lld steps of %s in %s\n", (long long)state.total.steps,
                teacher->def.name, settings.output.path);
    gt_score_describe(values, &summary);
    return gt_result_create(values, &summary, result, error);
}
