/* A whole study: its runs side by side, and then its statistics. */
#include "system/study.h"

#include <glasstree/glasstree.h>

#include "base/files.h"
#include "base/result.h"
#include "base/threads.h"
#include "env/catalog.h"
#include "study/summary.h"
#include "train/run.h"

#include <math.h>
#include <string.h>

typedef struct {
    gt_grid grid;
    gt_monitor monitor;
    int count;
    gt_member **due;
    _Atomic int refused; /* runs whose input was bad */
} study;

/* A run shows no progress of its own, but it stops with the study. */
static bool goes_on(const gt_progress *progress, void *monitor) {
    (void)progress;
    return gt_monitor_advance(monitor, 0, NULL) == GT_OK;
}

gt_status gt_bench_open(gt_bench *bench, const gt_grid *grid, const gt_member *member,
                        gt_monitor *monitor, gt_error *error) {
    *bench = (gt_bench){0};
    GT_TRY(gt_member_options(grid, member, &bench->options, error));
    gt_options_on_progress(bench->options, goes_on, monitor);
    const char *teacher = gt_options_get(bench->options, "teacher");
    GT_TRY(grid->command != GT_FIT && grid->subject
               ? gt_env_open(grid->subject, bench->options, &bench->env, error)
               : GT_OK);
    return teacher ? gt_teacher_open(teacher, bench->env, bench->options, &bench->teacher, error)
                   : GT_OK;
}

void gt_bench_close(gt_bench *bench) {
    gt_teacher_close(bench->teacher);
    gt_env_close(bench->env);
    gt_options_free(bench->options);
}

/* A run that fails says why in its folder, and the others go on. One that another process has taken
 * is left to it. */
static gt_status run_member(void *context, int index, gt_error *error) {
    study *own = context;
    const gt_grid *grid = &own->grid;
    const gt_member *member = own->due[index];
    const gt_path fault = gt_path_join(member->folder, GT_FAULT_FILE);
    const gt_path result = gt_path_join(member->folder, "result.json");
    gt_bench bench;
    gt_error trouble;
    remove(fault.text);
    if (!gt_path_exists(gt_path_join(member->folder, "model.json").text)) {
        remove(result.text);
    }
    gt_status status = gt_bench_open(&bench, grid, member, &own->monitor, &trouble);
    if (status == GT_OK) {
        status = grid->command == GT_FIT
                     ? gt_fit(grid->subject, bench.options, NULL, NULL, &trouble)
                 : grid->command == GT_TRAIN
                     ? gt_train(bench.env, bench.options, NULL, NULL, &trouble)
                     : gt_distill(bench.env, bench.teacher, bench.options, NULL, NULL, &trouble);
    }
    gt_bench_close(&bench);
    own->refused += status == GT_BAD_INPUT;
    if (status != GT_OK && status != GT_INTERRUPTED && !gt_run_is_busy(member->folder) &&
        !gt_path_exists(result.text)) {
        GT_TRY(gt_folder_make(member->folder, error));
        GT_TRY(
            gt_file_write(fault.text, &(gt_text){trouble.message, strlen(trouble.message)}, error));
    }
    return gt_monitor_advance(&own->monitor, 1, error);
}

/* Shard N is shard 0, so that job arrays may count from 0 or from 1. */
static gt_status claim_due(study *own, gt_error *error) {
    gt_grid *grid = &own->grid;
    const int total = grid->group_count * grid->seed_count;
    char *shards = gt_arena_copy(&grid->arena,
                                 grid->settings.study.shard ? grid->settings.study.shard : "0/1");
    own->due = GT_NEW(&grid->arena, gt_member *, total);
    GT_TRY(gt_arena_check(&grid->arena, error));
    const char *first = strsep(&shards, "/");
    double shard = 0;
    double count = 0;
    if (!shards || !gt_parse_number(first, &shard) || !gt_parse_number(shards, &count) ||
        shard != floor(shard) || count != floor(count) || shard < 0 || shard > count || count < 1) {
        return GT_REFUSE(
            error, "--shard is \"%s\", but must be I/N with I from 0 or 1 up to N, as in 3/10",
            grid->settings.study.shard);
    }
    GT_TRY(gt_grid_claim(grid, error));
    for (int index = 0; index < total; index++) {
        own->due[own->count] = &grid->members[index];
        own->count += !grid->members[index].result && fmod(index - shard, count) == 0;
    }
    return GT_OK;
}

static gt_status list_groups(study *own, bool complete, json_t **groups, gt_error *error) {
    const gt_grid *grid = &own->grid;
    double solved = grid->command == GT_FIT ? NAN : gt_catalog_solved(grid->subject);
    solved = gt_options_get(grid->options, "solved") ? grid->settings.study.solved : solved;
    gt_monitor_begin(&own->monitor, "comparing", "runs", 0,
                     (int64_t)grid->group_count * grid->seed_count);
    for (int group = 0; group < grid->group_count; group++) {
        json_t *compared = NULL;
        GT_TRY(complete ? gt_group_compare(grid, group, &own->monitor, &compared, error) : GT_OK);
        *groups = gt_json_append(
            *groups, gt_json_merge(gt_group_to_json(grid, group, solved),
                                   compared ? compared : json_pack("{sn}", "stability")));
    }
    return GT_OK;
}

static gt_status summarize(study *own, json_t **values, gt_error *error) {
    gt_grid *grid = &own->grid;
    const int total = grid->group_count * grid->seed_count;
    json_t *failures = json_array();
    int waiting = 0;
    for (gt_member *member = grid->members; member < grid->members + total; member++) {
        gt_member_look(grid, member);
        waiting += !member->result && !member->fault;
        if (member->fault) {
            failures =
                gt_json_append(failures, json_pack("{so so}", "run", gt_json_text(member->folder),
                                                   "error", gt_json_text(member->fault)));
        }
    }
    const int failed = (int)json_array_size(failures);
    *values = json_pack(
        "{ss so si si si so so}", "command", gt_choice_word(GT_COMMANDS, (int)grid->command).text,
        "subject", gt_json_text(grid->subject), "runs", total - failed - waiting, "failed", failed,
        "waiting", waiting, "failures", failures, "run", gt_json_text(grid->settings.output.path));
    if (failed == total) {
        GT_TRY(grid->fresh ? gt_grid_settle(grid, false, error) : GT_OK);
        gt_error_set(error, "every run failed; the first says: %s", grid->members->fault);
        return own->refused == total ? GT_BAD_INPUT : GT_FAILED;
    }
    GT_TRY(gt_grid_settle(grid, true, error));
    json_t *groups = json_array();
    const gt_status status = list_groups(own, waiting == 0, &groups, error);
    *values = gt_json_merge(*values, json_pack("{so}", "groups", groups));
    return status == GT_OK && waiting == 0 ? gt_study_save(grid, *values, error) : status;
}

static gt_status run(study *own, const char *subject, const gt_options *options, json_t **values,
                     gt_error *error) {
    gt_grid *grid = &own->grid;
    GT_TRY(gt_grid_open(grid, subject, options, error));
    gt_monitor_init(&own->monitor, grid->settings.listener);
    GT_TRY(claim_due(own, error));
    gt_monitor_begin(&own->monitor, "studying", "runs", 0, own->count);
    GT_TRY(grid->settings.study.scheduler && own->count > 0
               ? gt_cluster_run(grid, own->due, own->count, &own->monitor, error)
               : gt_parallel(grid->settings.threads ? grid->settings.threads : gt_core_count(),
                             own->count, run_member, own, &own->monitor, error));
    return summarize(own, values, error);
}

gt_status gt_study(const char *subject, const gt_options *options, gt_result **result,
                   gt_error *error) {
    study own = {0};
    json_t *values = NULL;
    gt_status status = run(&own, subject, options, &values, error);
    if (status == GT_INTERRUPTED) {
        gt_error_set(error, "interrupted; the finished runs are in %s, and --resume does the rest",
                     own.grid.settings.output.path);
    }
    gt_text summary = {0};
    if (status == GT_OK) {
        gt_study_describe(values, &summary);
        status = gt_result_create(json_incref(values), &summary, result, error);
    }
    json_decref(values);
    gt_grid_close(&own.grid);
    return status;
}
