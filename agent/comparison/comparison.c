#include "comparison/comparison.h"

#include "base/hash.h"
#include "base/interval.h"
#include "comparison/disagreement.h"
#include "comparison/files.h"
#include "rollout/score.h"

/* Where all differences are equal, their interval has no width. A sign test needs this many. */
enum { MIN_EQUAL_DIFFERENCES = 6 };

/* The play of one setting. */
typedef struct {
    gt_policy_comparison *comparison;
    int variant;
    const gt_env *env;
    json_t *setting;
    gt_sensor_noise noise;
    gt_trace trace; /* of the first player, if there are others */
} setting_play;

/* An input that is only ever 0 or 1 is a flag, such as a leg's contact, whatever its space says. */
static double unit_of_noise(const gt_trace *trace, int input) {
    gt_moments moments = {0};
    bool is_flag = true;
    for (int index = 0; index < trace->step_count; index++) {
        const float value = trace->steps[index][input];
        gt_moments_add(&moments, value);
        is_flag = is_flag && (value == 0 || value == 1);
    }
    return is_flag ? 0 : gt_moments_std(&moments);
}

/* The unit depends on neither the seed, the number of episodes nor the sweep. So one episode of one
 * setting can be played again alone, with the same noise. */
static gt_status measure_inputs(gt_policy_comparison *comparison, const gt_env *task,
                                gt_trace *trace, gt_error *error) {
    const gt_episode_plan plan = {
        .episodes = GT_TRACE_MIN_EPISODES, .monitor = &comparison->monitor, .trace = trace};
    const gt_player *first = &comparison->players[0];
    gt_score score;
    gt_monitor_begin(&comparison->monitor, "measuring the inputs", "episodes", 0, plan.episodes);
    GT_TRY(gt_trace_open(trace, &task->spaces, plan.episodes, error));
    GT_TRY(gt_error_at(gt_player_score(first, task, &plan, &score, error), first->name, error));
    GT_TRY(gt_trace_finish(trace, error));
    bool disturbs_any = false;
    for (int input = 0; input < task->spaces.observation_count; input++) {
        if (gt_env_level_count(task, input) == 0) {
            comparison->input_stds[input] = unit_of_noise(trace, input);
        }
        disturbs_any = disturbs_any || comparison->input_stds[input] > 0;
    }
    if (!disturbs_any) {
        gt_text_add(&comparison->notes,
                    "every observation of %s is discrete or constant, so --observation-noise has "
                    "nothing to disturb; use a --wrapper that corrupts them\n",
                    task->def.id);
    }
    return GT_OK;
}

/* As wherever a model acts, its names win over the task's default ones. */
static gt_status name_inputs(gt_policy_comparison *comparison, const gt_env *task,
                             gt_error *error) {
    const gt_player *first = &comparison->players[0];
    const gt_spaces *spaces = &task->spaces;
    gt_model *adapted = NULL;
    gt_status status = GT_OK;
    if (first->model && spaces->has_default_names) {
        status = gt_model_prepare_for_task(first->model, first->name, task, &adapted, error);
        spaces = adapted ? &adapted->spaces : &first->model->spaces;
    }
    for (int input = 0; status == GT_OK && input < task->spaces.observation_count; input++) {
        comparison->input_names[input] =
            gt_arena_copy(&comparison->arena, spaces->observation_names[input]);
    }
    gt_model_free(adapted);
    GT_TRY(status);
    return gt_arena_check(&comparison->arena, error);
}

gt_status gt_comparison_start(gt_policy_comparison *comparison, const gt_env *task,
                              gt_error *error) {
    const gt_sweep *sweep = &comparison->sweep;
    gt_arena *arena = &comparison->arena;
    comparison->input_stds = GT_NEW(arena, double, task->spaces.observation_count);
    comparison->first_outcomes = GT_NEW(arena, gt_episode_outcome, comparison->episodes);
    comparison->outcomes = GT_NEW(arena, gt_episode_outcome, comparison->episodes);
    comparison->input_names = GT_NEW(arena, const char *, task->spaces.observation_count);
    comparison->variant_hashes = GT_NEW(arena, uint64_t, sweep->variant_count);
    comparison->rows = json_array();
    GT_TRY(gt_arena_check(arena, error));
    GT_TRY(name_inputs(comparison, task, error));
    if (sweep->has_noise) {
        gt_trace trace = {0};
        const gt_status status = measure_inputs(comparison, task, &trace, error);
        gt_trace_free(&trace);
        GT_TRY(status);
    }
    const int64_t rows =
        (int64_t)sweep->variant_count * sweep->level_count * comparison->player_count;
    gt_monitor_begin(&comparison->monitor, "comparing", "episodes", 0, rows * comparison->episodes);
    return GT_OK;
}

/* outcomes: [episodes] */
static json_t *difference_to_json(const gt_policy_comparison *comparison,
                                  const gt_episode_outcome *outcomes) {
    gt_moments differences = {0};
    for (int episode = 0; episode < comparison->episodes; episode++) {
        gt_moments_add(&differences, outcomes[episode].total_reward -
                                         comparison->first_outcomes[episode].total_reward);
    }
    gt_interval interval = {0};
    if (outcomes != comparison->first_outcomes) {
        interval = gt_mean_interval(&differences);
    }
    const bool is_enough = differences.squares > 0 || differences.count >= MIN_EQUAL_DIFFERENCES;
    const bool is_clear = is_enough && (interval.low > 0 || interval.high < 0);
    return json_pack("{so so so sb}", "difference", gt_json_number(differences.mean),
                     "difference_low", gt_json_number(interval.low), "difference_high",
                     gt_json_number(interval.high), "difference_is_clear", is_clear);
}

static gt_status compare_actions(setting_play *play, const gt_player *player, json_t **values,
                                 gt_error *error) {
    gt_spaces spaces = play->env->spaces;
    spaces.observation_names = play->comparison->input_names;
    gt_arena arena = {0};
    float *actions =
        GT_NEW(&arena, float, (size_t)play->trace.step_count *(size_t)gt_action_width(&spaces));
    gt_status status = gt_arena_check(&arena, error);
    if (status == GT_OK) {
        status = gt_player_follow(player, play->env, &play->trace, play->comparison->first_seed,
                                  &play->comparison->monitor, actions, error);
    }
    if (status == GT_OK) {
        status = gt_disagreement_measure(&play->trace, &spaces, actions, values, error);
    }
    gt_arena_free(&arena);
    return status;
}

/* A teacher is expected to score as in its training only on the undisturbed task, so other returns
 * stay out of the history that its notes go by. */
static gt_status score_player(const setting_play *play, const gt_player *player,
                              const gt_episode_plan *plan, gt_score *score, gt_error *error) {
    const bool is_disturbed = plan->noise || play->comparison->sweep.argument_count > 0;
    if (!player->teacher || !is_disturbed) {
        return gt_player_score(player, play->env, plan, score, error);
    }
    const gt_moments returns = player->teacher->history->returns;
    const gt_status status = gt_player_score(player, play->env, plan, score, error);
    player->teacher->history->returns = returns;
    return status;
}

/* outcomes: [count] */
static uint64_t hash_outcomes(uint64_t hash, const gt_episode_outcome *outcomes, int count) {
    for (int episode = 0; episode < count; episode++) {
        const gt_episode_outcome *outcome = &outcomes[episode];
        const double fields[] = {outcome->total_reward, (double)outcome->length,
                                 outcome->terminated};
        hash = gt_hash_add(hash, fields, sizeof fields);
    }
    return hash;
}

static gt_status add_row(setting_play *play, int index, gt_error *error) {
    gt_policy_comparison *comparison = play->comparison;
    const gt_player *player = &comparison->players[index];
    const gt_episode_plan plan = {
        .first_seed = comparison->first_seed,
        .episodes = comparison->episodes,
        .monitor = &comparison->monitor,
        .outcomes = index == 0 ? comparison->first_outcomes : comparison->outcomes,
        .noise = play->noise.level > 0 ? &play->noise : NULL,
        .trace = index == 0 && comparison->player_count > 1 ? &play->trace : NULL,
    };
    gt_score score;
    GT_TRY(score_player(play, player, &plan, &score, error));
    gt_score_merge(&comparison->variant_score, &score);
    uint64_t *hash = &comparison->variant_hashes[play->variant];
    *hash = hash_outcomes(*hash, plan.outcomes, plan.episodes);
    if (plan.trace) {
        GT_TRY(gt_trace_finish(plan.trace, error));
    }
    json_t *actions = json_null();
    if (index > 0) {
        GT_TRY(compare_actions(play, player, &actions, error));
    }

    json_t *row =
        json_pack("{so sO}", "policy", gt_json_text(player->name), "setting", play->setting);
    row = gt_json_merge(row, gt_score_to_json(&score, play->env));
    row = gt_json_merge(row, difference_to_json(comparison, plan.outcomes));
    row = gt_json_merge(
        row, json_pack("{sI sf sf so}", "worst_seed", (json_int_t)score.worst[0].seed,
                       "length_mean", (double)score.steps / plan.episodes, "terminated_share",
                       (double)score.terminations / plan.episodes, "actions", actions));
    comparison->rows = gt_json_append(comparison->rows, row);
    if (!comparison->rows) {
        return GT_NO_MEMORY(error);
    }
    if (comparison->episode_file) {
        const bool is_first_row = json_array_size(comparison->rows) == 1;
        return gt_comparison_write_episodes(comparison->episode_file, row, is_first_row,
                                            plan.outcomes, plan.episodes, error);
    }
    return GT_OK;
}

/* Puts the player and the setting before the message of a failure. */
static gt_status locate_failure(const setting_play *play, int index, gt_status status,
                                gt_error *error) {
    if (status == GT_OK || status == GT_INTERRUPTED) {
        return status;
    }
    gt_text where = {0};
    gt_text_add(&where, "%s%s", play->comparison->players[index].name,
                json_object_size(play->setting) > 0 ? " at " : "");
    gt_setting_describe(play->setting, &where);
    if (!where.failed) {
        gt_error_at(status, where.data, error);
    }
    gt_text_free(&where);
    return status;
}

static gt_status play_setting(setting_play *play, gt_error *error) {
    const gt_policy_comparison *comparison = play->comparison;
    GT_TRY(gt_trace_open(&play->trace, &play->env->spaces, comparison->episodes, error));
    for (int index = 0; index < comparison->player_count; index++) {
        GT_TRY(locate_failure(play, index, add_row(play, index, error), error));
    }
    return GT_OK;
}

/* Adds each of the lines that is no note yet, after `about` unless that is NULL. It frees them. */
static void add_new_notes(gt_policy_comparison *comparison, const char *about, gt_text *lines) {
    gt_text *notes = &comparison->notes;
    notes->failed = notes->failed || lines->failed;
    for (char *rest = lines->data; rest;) {
        const char *line = strsep(&rest, "\n");
        if (about && *line) {
            gt_text_add(notes, "%s: %s\n", about, line);
        } else if (*line && (!notes->data || !strstr(notes->data, line))) {
            gt_text_add(notes, "%s\n", line);
        }
    }
    gt_text_free(lines);
}

gt_status gt_comparison_play(gt_policy_comparison *comparison, int variant, const gt_env *env,
                             gt_error *error) {
    const gt_sweep *sweep = &comparison->sweep;
    comparison->variant_score = gt_score_empty();
    for (int level = 0; level < sweep->level_count; level++) {
        setting_play play = {
            .comparison = comparison,
            .variant = variant,
            .env = env,
            .setting = gt_sweep_setting(sweep, variant, level),
            .noise = {.inputs = env->spaces.observation_count,
                      .input_stds = comparison->input_stds,
                      .level = sweep->levels[level]},
        };
        const gt_status status = play_setting(&play, error);
        gt_trace_free(&play.trace);
        json_decref(play.setting);
        GT_TRY(status);
    }
    gt_text lines = {0};
    gt_env_add_notes(env, &lines);
    gt_score_add_notes(&comparison->variant_score, env, &lines);
    add_new_notes(comparison, NULL, &lines);
    return GT_OK;
}

static bool has_effect(const gt_policy_comparison *comparison, int argument) {
    const uint64_t *hashes = comparison->variant_hashes;
    for (int variant = 0; variant < comparison->sweep.variant_count; variant++) {
        if (hashes[variant] !=
            hashes[gt_sweep_at_first_value(&comparison->sweep, variant, argument)]) {
            return true;
        }
    }
    return false;
}

/* Equal rows look like robustness, but a task that takes any keyword gives them for a typo too. */
static void note_arguments_without_effect(gt_policy_comparison *comparison) {
    const gt_sweep *sweep = &comparison->sweep;
    for (int argument = 0; argument < sweep->argument_count; argument++) {
        if (sweep->values[argument].count > 1 && !has_effect(comparison, argument)) {
            gt_text_add(&comparison->notes,
                        "each episode has the same return and length at every value of %s; check "
                        "that the task uses that argument, or try values further apart\n",
                        sweep->names[argument]);
        }
    }
}

json_t *gt_comparison_finish(gt_policy_comparison *comparison, const gt_env *task) {
    note_arguments_without_effect(comparison);
    json_t *names = json_array();
    for (int index = 0; index < comparison->player_count; index++) {
        const gt_player *player = &comparison->players[index];
        names = gt_json_append(names, gt_json_text(player->name));
        gt_text lines = {0};
        gt_teacher_add_notes_for_student(player->teacher, false, &lines);
        add_new_notes(comparison, player->name, &lines);
    }
    const int inputs = task->spaces.observation_count;
    json_t *input_stds = json_null();
    if (comparison->sweep.has_noise) {
        input_stds = gt_json_doubles(comparison->input_stds, inputs);
    }
    return json_pack("{so so sI si so so sO so}", "env", gt_json_text(task->def.id), "policies",
                     names, "seed", (json_int_t)comparison->first_seed, "episodes",
                     comparison->episodes, "inputs", gt_json_texts(comparison->input_names, inputs),
                     "input_stds", input_stds, "rows", comparison->rows, "notes",
                     gt_json_lines(&comparison->notes));
}

void gt_comparison_free(gt_policy_comparison *comparison) {
    json_decref(comparison->rows);
    gt_text_free(&comparison->notes);
    gt_arena_free(&comparison->arena);
}
