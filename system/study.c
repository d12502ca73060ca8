/* The command `study`: executes a grid of runs side by side, and then reports their statistics. */
#include <glasstree/glasstree.h>

#include "base/cores.h"
#include "base/files.h"
#include "base/result.h"
#include "base/threads.h"
#include "config/task_id.h"
#include "config/unused.h"
#include "env/catalog.h"
#include "study/folder.h"
#include "study/notes.h"
#include "study/result_files.h"
#include "study/statistics.h"
#include "study/summary.h"
#include "system/cluster.h"
#include "system/group_stability.h"
#include "system/run_inputs.h"
#include "table/encoding.h"
#include "table/formats.h"
#include "train/run.h"

#include <math.h>
#include <string.h>

typedef struct {
    gt_settings settings;
    gt_monitor monitor;
    gt_grid grid;
    gt_stored_study stored;
    int pending_count;
    int *pending; /* [pending_count]: the indices of the runs that this process executes */
    _Atomic int refused_count; /* This counts the runs that failed on bad input. */
} study_job;

static gt_status check_options(const gt_settings *settings, const gt_options *options,
                               gt_error *error) {
    const bool needs_folder = !gt_options_file_listener(options).callback ||
                              settings->output.resume || settings->study.shard ||
                              settings->study.scheduler;
    if (!settings->output.path && needs_folder) {
        return GT_REFUSE(error, "a study needs a folder; add -o");
    }
    if (gt_options_get(options, "seed")) {
        return GT_REFUSE(error, "a study takes --seeds, not --seed; write --seeds 0-9");
    }
    if (settings->output.force && (settings->output.resume || settings->study.shard)) {
        return GT_REFUSE(error, "--force goes with neither --resume nor --shard; leave it out");
    }
    return GT_OK;
}

/* Checks the options, completes them from a study that is resumed, and lists the runs. */
static gt_status plan_study(study_job *job, const char *subject, const gt_options *options,
                            gt_error *error) {
    gt_grid *grid = &job->grid;
    *grid = (gt_grid){
        .subject = subject,
        .settings = &job->settings.study,
        .output = &job->settings.output,
        .listener = gt_options_file_listener(options),
    };
    GT_TRY(gt_options_clone_study(options, &grid->options, &grid->command, error));
    gt_settings_read(&job->settings, GT_STUDY, grid->options);
    GT_TRY(check_options(&job->settings, options, error));

    GT_TRY(gt_study_folder_read(grid, &job->stored, error));
    gt_settings_read(&job->settings, GT_STUDY, grid->options); /* It may have added options. */
    if (!grid->subject && !gt_options_get(grid->options, "demos")) {
        return GT_REFUSE(
            error,
            "a study needs the task or the table of its runs, as in: study train CartPole-v1");
    }
    return gt_grid_build(grid, job->stored.seeds, error);
}

static gt_status check_table_file(const char *path, gt_error *error) {
    if (path && gt_path_is_file(path) && !gt_needs_conversion(path)) {
        FILE *stream = NULL;
        GT_TRY(gt_open_as_utf8(path, &stream, error));
        fclose(stream);
    }
    return GT_OK;
}

static gt_status check_model_file(const char *path, gt_error *error) {
    if (path && gt_path_is_file(path)) {
        gt_model *model = NULL;
        GT_TRY(gt_model_load(path, &model, error));
        gt_model_free(model);
    }
    return GT_OK;
}

/* study.json has a digest of every byte of the inputs. A file that no run could read may be of any
 * size, so it is refused before that is taken. */
static gt_status check_input_files(const gt_grid *grid, gt_error *error) {
    if (grid->command == GT_FIT) {
        GT_TRY(check_table_file(grid->subject, error));
    }
    GT_TRY(check_table_file(gt_options_get(grid->options, "demos"), error));
    const char *folds = gt_options_get(grid->options, "folds");
    double fold_count = 0;
    if (folds && !gt_parse_number(folds, &fold_count)) {
        GT_TRY(check_table_file(folds, error));
    }
    const char *teacher = gt_options_get(grid->options, "teacher");
    if (teacher && strcmp(teacher, "heuristic") != 0) {
        GT_TRY(check_model_file(teacher, error));
    }
    return check_model_file(gt_options_get(grid->options, "init"), error);
}

/* Shard I of N takes every Nth run from run I. Shard N is the same as shard 0, so that job arrays
 * may count from 0 or from 1. Both are whole numbers, but may be too large for an int. */
typedef struct {
    double index, count;
} study_shard;

static bool parse_shard(char *text, study_shard *shard) {
    const char *index_text = strsep(&text, "/");
    if (!text || !gt_parse_number(index_text, &shard->index) ||
        !gt_parse_number(text, &shard->count)) {
        return false;
    }
    const bool are_whole =
        shard->index == floor(shard->index) && shard->count == floor(shard->count);
    return are_whole && shard->count >= 1 && shard->index >= 0 && shard->index <= shard->count;
}

static gt_status read_shard(const char *option, gt_arena *arena, study_shard *shard,
                            gt_error *error) {
    *shard = (study_shard){.index = 0, .count = 1};
    if (!option) {
        return GT_OK;
    }
    char *text = gt_arena_copy(arena, option);
    GT_TRY(gt_arena_check(arena, error));
    if (!parse_shard(text, shard)) {
        return GT_REFUSE(
            error, "--shard is \"%s\", but must be I/N with I from 0 or 1 up to N, as in 3/10",
            option);
    }
    return GT_OK;
}

static gt_status list_pending_runs(study_job *job, study_shard shard, gt_error *error) {
    gt_grid *grid = &job->grid;
    job->pending = GT_NEW(&grid->arena, int, gt_grid_run_count(grid));
    GT_TRY(gt_arena_check(&grid->arena, error));
    for (int index = 0; index < gt_grid_run_count(grid); index++) {
        const bool is_in_shard = fmod(index - shard.index, shard.count) == 0;
        if (is_in_shard && !grid->runs[index].result) {
            job->pending[job->pending_count++] = index;
        }
    }
    return GT_OK;
}

static gt_status run_command(const gt_grid *grid, const gt_run_inputs *inputs, gt_error *error) {
    switch (grid->command) {
    case GT_FIT:
        return gt_fit(grid->subject, inputs->options, NULL, NULL, error);
    case GT_TRAIN:
        return gt_train(inputs->env, inputs->options, NULL, NULL, error);
    default: /* A study has only these three commands. */
        return gt_distill(inputs->env, inputs->teacher, inputs->options, NULL, NULL, error);
    }
}

static void clear_earlier_outcome(const gt_study_run *run) {
    remove(gt_path_join(run->folder, GT_RUN_ERROR_FILE).text);
    /* A result whose model is gone must not make the run look finished. */
    if (!gt_path_exists(gt_path_join(run->folder, "model.json").text)) {
        remove(gt_path_join(run->folder, "result.json").text);
    }
}

static gt_status keep_failure(const gt_study_run *run, char *message, gt_error *error) {
    if (run->files) {
        if (json_object_set_new(run->files, GT_RUN_ERROR_FILE, gt_json_text(message)) != 0) {
            return GT_NO_MEMORY(error);
        }
        return GT_OK;
    }
    /* It is no failure if another process has taken the run, or has finished it meanwhile. */
    if (gt_run_is_busy(run->folder) ||
        gt_path_exists(gt_path_join(run->folder, "result.json").text)) {
        return GT_OK;
    }
    const gt_text text = {.data = message, .length = strlen(message)};
    GT_TRY(gt_folder_make(run->folder, error));
    return gt_file_write(gt_path_join(run->folder, GT_RUN_ERROR_FILE).text, &text, error);
}

/* Executes pending run number `index`, on any thread. A run that fails leaves its message among its
 * files, and the others go on. */
static gt_status execute_run(void *context, int index, gt_error *error) {
    study_job *job = context;
    const gt_study_run *run = &job->grid.runs[job->pending[index]];
    if (!run->files) {
        clear_earlier_outcome(run);
    }

    gt_run_inputs inputs;
    gt_error run_error;
    gt_status status = gt_run_inputs_open(&inputs, &job->grid, run, &job->monitor, &run_error);
    if (status == GT_OK) {
        status = run_command(&job->grid, &inputs, &run_error);
    }
    gt_run_inputs_close(&inputs);

    if (status == GT_BAD_INPUT) {
        job->refused_count++;
    }
    if (status != GT_OK && status != GT_INTERRUPTED) {
        GT_TRY(keep_failure(run, run_error.message, error));
    }
    return gt_monitor_advance(&job->monitor, 1, error);
}

static gt_status execute_pending_runs(study_job *job, gt_error *error) {
    gt_monitor_begin(&job->monitor, "studying", "runs", 0, job->pending_count);
    if (job->settings.study.scheduler && job->pending_count > 0) {
        return gt_cluster_run(&job->grid, job->pending, job->pending_count, &job->monitor, error);
    }
    const int threads = job->settings.threads != 0 ? job->settings.threads : gt_core_count();
    return gt_parallel(threads, job->pending_count, execute_run, job, &job->monitor, error);
}

typedef struct {
    int finished, failed;
    int waiting; /* These belong to other shards or processes. */
} run_counts;

static run_counts count_runs(const gt_grid *grid) {
    run_counts counts = {0};
    for (int index = 0; index < gt_grid_run_count(grid); index++) {
        if (grid->runs[index].result) {
            counts.finished++;
        } else if (grid->runs[index].error_message) {
            counts.failed++;
        } else {
            counts.waiting++;
        }
    }
    return counts;
}

/* A new study in which nothing worked is removed, so that the command can be corrected and run
 * again. */
static gt_status fail_study(study_job *job, gt_error *error) {
    const gt_grid *grid = &job->grid;
    if (!job->stored.is_resumed) {
        GT_TRY(gt_study_folder_roll_back(grid->output->path, error));
    }
    gt_error_set(error, "every run failed; the first says: %s", grid->runs[0].error_message);
    return job->refused_count == gt_grid_run_count(grid) ? GT_BAD_INPUT : GT_FAILED;
}

static json_t *overview_to_json(const gt_grid *grid, run_counts counts) {
    json_t *failures = json_array();
    for (int index = 0; index < gt_grid_run_count(grid); index++) {
        const gt_study_run *run = &grid->runs[index];
        if (run->error_message) {
            json_t *failure = json_pack("{so so}", "run", gt_json_text(run->folder), "error",
                                        gt_json_text(run->error_message));
            failures = gt_json_append(failures, failure);
        }
    }
    const gt_word command = gt_choice_word(GT_COMMANDS, (int)grid->command);
    return json_pack("{ss so si si si so so so}", "command", command.text, "subject",
                     gt_json_text(grid->subject), "runs", counts.finished, "failed", counts.failed,
                     "waiting", counts.waiting, "failures", failures, "run",
                     gt_json_text(grid->output->path), "notes", gt_study_notes(grid));
}

static gt_status note_other_build(const gt_stored_study *stored, json_t *notes, gt_error *error) {
    const gt_kernel *kernel = NULL;
    GT_TRY(gt_kernel_choose(&kernel, error));
    gt_text note = {0};
    gt_note_other_build(stored->first_version, stored->first_kernel, kernel, &note);
    json_t *lines = gt_json_lines(&note);
    const bool is_added = json_array_extend(notes, lines) == 0;
    json_decref(lines);
    gt_text_free(&note);
    return is_added ? GT_OK : GT_NO_MEMORY(error);
}

/* Finds the score that solves a group's task, or NaN if none is known. The catalog knows only plain
 * ids, so any argument, wrapper or time limit drops its threshold. */
static gt_status find_solved_score(const gt_grid *grid, int group, double *score, gt_error *error) {
    *score = gt_options_get(grid->options, "solved") ? grid->settings->solved : NAN;
    if (!isnan(*score) || grid->command == GT_FIT || !grid->subject) {
        return GT_OK;
    }
    gt_options *options = NULL;
    const gt_status status =
        gt_grid_run_options(grid, gt_grid_group_runs(grid, group), &options, error);
    gt_settings settings;
    gt_settings_read(&settings, grid->command, options);
    gt_text id = {0};
    /* The runs of an id that cannot be built have failed, and say why. */
    if (status == GT_OK && gt_task_id_build(grid->subject, &settings.env, &id, NULL) == GT_OK) {
        *score = gt_catalog_reward_threshold(id.data);
    }
    gt_text_free(&id);
    gt_options_free(options);
    return status;
}

/* Adds the key "groups" to `values`. The models are compared only in a complete study. */
static gt_status add_groups(study_job *job, bool is_complete, json_t **values, gt_error *error) {
    const gt_grid *grid = &job->grid;
    gt_monitor_begin(&job->monitor, "comparing", "runs", 0, gt_grid_run_count(grid));
    json_t *groups = json_array();
    for (int group = 0; group < grid->group_count; group++) {
        json_t *comparison = NULL;
        double solved_score = NAN;
        gt_status status = find_solved_score(grid, group, &solved_score, error);
        if (status == GT_OK && is_complete) {
            status = gt_group_measure_stability(grid, group, &job->monitor, &comparison, error);
        }
        if (status != GT_OK) {
            json_decref(groups);
            return status;
        }
        if (!comparison) {
            comparison = json_pack("{sn}", "stability");
        }
        json_t *statistics = gt_group_to_json(grid, group, solved_score);
        groups = gt_json_append(groups, gt_json_merge(statistics, comparison));
    }
    *values = gt_json_merge(*values, json_pack("{so}", "groups", groups));
    return GT_OK;
}

static gt_status run_study(study_job *job, const char *subject, const gt_options *options,
                           json_t **values, gt_error *error) {
    gt_grid *grid = &job->grid;
    study_shard shard;
    GT_TRY(plan_study(job, subject, options, error));
    GT_TRY(read_shard(job->settings.study.shard, &grid->arena, &shard, error));
    GT_TRY(check_input_files(grid, error));
    gt_monitor_init(&job->monitor, job->settings.listener);

    GT_TRY(gt_study_folder_begin(grid, &job->stored, error));
    GT_TRY(list_pending_runs(job, shard, error));
    GT_TRY(execute_pending_runs(job, error));

    gt_grid_read_outcomes(grid);
    const run_counts counts = count_runs(grid);
    if (counts.failed == gt_grid_run_count(grid)) {
        return fail_study(job, error);
    }
    GT_TRY(gt_study_folder_commit(grid->output->path, error));

    const bool is_complete = counts.waiting == 0;
    *values = overview_to_json(grid, counts);
    if (job->refused_count > 0) {
        *values = gt_json_merge(*values, json_pack("{si}", "refused", (int)job->refused_count));
    }
    if (job->pending_count > 0) {
        GT_TRY(note_other_build(&job->stored, json_object_get(*values, "notes"), error));
    }
    GT_TRY(add_groups(job, is_complete, values, error));
    if (is_complete && grid->output->path) {
        gt_json_name_memory_files(*values);
        GT_TRY(gt_study_save(grid, *values, error));
    }
    return GT_OK;
}

gt_status gt_study(const char *subject, const gt_options *options, gt_result **result,
                   gt_error *error) {
    study_job job = {0};
    json_t *values = NULL;
    gt_status status = run_study(&job, subject, options, &values, error);
    if (status == GT_OK) {
        gt_text summary = {0};
        gt_study_describe(values, &summary);
        status = gt_result_create(json_incref(values), &summary, result, error);
    } else if (status == GT_INTERRUPTED && job.settings.output.path) {
        gt_error_set(error, "interrupted; the finished runs are in %s, and --resume does the rest",
                     job.settings.output.path);
    }
    json_decref(values);
    gt_grid_free(&job.grid);
    GT_TRY(status);
    const gt_unused_reasons unused = {.threads_elsewhere = gt_options_get(options, "scheduler")};
    return gt_result_note_unused(result, options, gt_options_command(options), &unused, error);
}
