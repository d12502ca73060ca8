#include "study/result_files.h"

#include "base/files.h"
#include "study/statistics.h"
#include "table/csv.h"

#include <math.h>
#include <string.h>

/* The columns of groups.csv are these keys of a group, and then these of its "stability". */
static const char *const GROUP_KEYS[] = {"runs", "failed",  "mean",     "mean_low", "mean_high",
                                         "iqm",  "iqm_low", "iqm_high", "std",      "solved_share"};
static const char *const STABILITY_KEYS[] = {"imitator_distance",    "random_distance",
                                             "teacher_distance",     "action_agreement",
                                             "importance_agreement", "typical_seed"};

/* Every line of both tables starts with a cell for the group, and one for each varied option. */
static void begin_line(gt_text *text, const char *first, const char *const *others, int count) {
    gt_csv_add_cell(text, "", first);
    for (int i = 0; i < count; i++) {
        gt_text_add(text, ",");
        gt_csv_add_cell(text, "", others[i]);
    }
}

static void add_headings(gt_text *text, const char *const *keys, int count) {
    for (int i = 0; i < count; i++) {
        gt_text_add(text, ",%s", keys[i]);
    }
}

/* A key that `object` lacks leaves its cell empty. */
static void add_numbers(gt_text *text, const json_t *object, const char *const *keys, int count) {
    for (int i = 0; i < count; i++) {
        const double value = gt_json_get_number(object, keys[i]);
        gt_text_add(text, ",");
        if (!isnan(value)) {
            gt_text_add_number(text, value);
        }
    }
}

static const char *status_name(const gt_study_run *run) {
    if (run->result) {
        return "done";
    }
    return run->error_message ? "failed" : "waiting";
}

static void print_runs(const gt_grid *grid, gt_text *text) {
    begin_line(text, "group", grid->varied_names, grid->varied_count);
    gt_text_add(text, ",seed,status");
    add_headings(text, gt_study_metrics, GT_STUDY_METRIC_COUNT);
    gt_text_add(text, ",folder,error\n");
    for (int index = 0; index < gt_grid_run_count(grid); index++) {
        const gt_study_run *run = &grid->runs[index];
        const char *relative_folder = run->folder + strlen(grid->output->path) + strlen("/");
        begin_line(text, run->group->name, run->group->values, grid->varied_count);
        gt_text_add(text, ",%lld,%s", (long long)run->seed, status_name(run));
        add_numbers(text, run->result, gt_study_metrics, GT_STUDY_METRIC_COUNT);
        gt_text_add(text, ",%s,", relative_folder);
        gt_csv_add_cell(text, "", run->error_message ? run->error_message : "");
        gt_text_add(text, "\n");
    }
}

static void print_groups(const gt_grid *grid, const json_t *groups, gt_text *text) {
    begin_line(text, "group", grid->varied_names, grid->varied_count);
    gt_text_add(text, ",score");
    add_headings(text, GROUP_KEYS, GT_COUNT(GROUP_KEYS));
    add_headings(text, STABILITY_KEYS, GT_COUNT(STABILITY_KEYS));
    gt_text_add(text, "\n");
    for (int index = 0; index < grid->group_count; index++) {
        const gt_group *group = &grid->groups[index];
        const json_t *values = json_array_get(groups, (size_t)index);
        const json_t *stability = json_object_get(values, "stability");
        begin_line(text, group->name, group->values, grid->varied_count);
        gt_text_add(text, ",%s", gt_json_get_text(values, "score"));
        add_numbers(text, values, GROUP_KEYS, GT_COUNT(GROUP_KEYS));
        add_numbers(text, stability, STABILITY_KEYS, GT_COUNT(STABILITY_KEYS));
        gt_text_add(text, "\n");
    }
}

/* Writes the text to a file of the study's folder, and frees it. */
static gt_status write_and_free(const gt_grid *grid, const char *name, gt_text *text,
                                gt_error *error) {
    const gt_status status =
        gt_file_write(gt_path_join(grid->output->path, name).text, text, error);
    gt_text_free(text);
    return status;
}

gt_status gt_study_save(const gt_grid *grid, const json_t *values, gt_error *error) {
    gt_text runs = {0};
    print_runs(grid, &runs);
    GT_TRY(write_and_free(grid, "runs.csv", &runs, error));

    gt_text groups = {0};
    print_groups(grid, json_object_get(values, "groups"), &groups);
    GT_TRY(write_and_free(grid, "groups.csv", &groups, error));

    const gt_path result_path = gt_path_join(grid->output->path, "result.json");
    return gt_json_save(result_path.text, values, GT_DOUBLE_DIGITS, error);
}
