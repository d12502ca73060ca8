#include "study/summary.h"

#include "base/files.h"
#include "base/floats.h"
#include "base/moments.h"
#include "base/random.h"
#include "table/csv.h"

#include <string.h>

enum { RESAMPLES = 2000, LISTED_CONDITIONS = 8 };

/* A group's score is the first of these that its runs have. */
static const char *const FIGURES[] = {"return_mean", "auroc", "r2",     "accuracy",
                                      "auprc",       "brier", "rmse",   "conditions",
                                      "parameters",  "steps", "seconds"};
enum { SCORES = 4 };
static const char *const GROUP_COLUMNS[] = {"runs",      "failed",      "mean",    "mean_low",
                                            "mean_high", "iqm",         "iqm_low", "iqm_high",
                                            "std",       "solved_share"};
static const char *const STABILITY_COLUMNS[] = {"imitator_distance",    "random_distance",
                                                "teacher_distance",     "action_agreement",
                                                "importance_agreement", "typical_seed"};

/* The mean without the `trimmed` least and greatest. It sorts the values. */
static double trimmed_mean(double *values, int count, int trimmed) {
    double sum = 0;
    gt_sort(values, count);
    for (int i = trimmed; i < count - trimmed; i++) {
        sum += values[i];
    }
    return sum / (count - 2 * trimmed);
}

/* scores: [count], then as much room, then RESAMPLES more */
static json_t *estimate(const char *name, double *scores, int count, int trimmed) {
    double *drawn = &scores[count];
    double *means = &drawn[count];
    const double whole = trimmed_mean(scores, count, trimmed);
    gt_random random = {0};
    for (int round = 0; round < RESAMPLES; round++) {
        for (int i = 0; i < count; i++) {
            drawn[i] = scores[gt_random_below(&random, (uint32_t)count)];
        }
        means[round] = count > 1 ? trimmed_mean(drawn, count, trimmed) : NAN;
    }
    gt_sort(means, count > 1 ? RESAMPLES : 0);
    return json_pack("{so s+o s+o}", name, gt_json_number(whole), name, "_low",
                     gt_json_number(means[RESAMPLES / 40]), name, "_high",
                     gt_json_number(means[RESAMPLES - 1 - RESAMPLES / 40]));
}

/* The values of a key among the group's runs. `values` may be NULL. */
static gt_moments collect(const gt_grid *grid, int group, const char *key, double *values) {
    gt_moments seen = {0};
    for (int seed = 0; seed < grid->seed_count; seed++) {
        const double value =
            gt_json_get_number(grid->members[group * grid->seed_count + seed].result, key);
        if (!isnan(value) && values) {
            values[(int)seen.count] = value;
        }
        if (!isnan(value)) {
            gt_moments_add(&seen, value);
        }
    }
    return seen;
}

json_t *gt_group_to_json(const gt_grid *grid, int group, double solved) {
    json_t *setting = json_object();
    for (int i = 0; i < grid->varied; i++) {
        setting = gt_json_merge(setting, json_pack("{so}", grid->names[i],
                                                   gt_json_text(grid->groups[group].values[i])));
    }
    int counts[2] = {0};
    for (int seed = 0; seed < grid->seed_count; seed++) {
        counts[0] += grid->members[group * grid->seed_count + seed].result != NULL;
        counts[1] += grid->members[group * grid->seed_count + seed].fault != NULL;
    }
    json_t *values = json_pack("{so so si si}", "name", gt_json_text(grid->groups[group].name),
                               "setting", setting, "runs", counts[0], "failed", counts[1]);
    const char *score = NULL;
    for (int i = 0; i < GT_COUNT(FIGURES); i++) {
        const gt_moments seen = collect(grid, group, FIGURES[i], NULL);
        values = gt_json_merge(
            values, json_pack("{so}", FIGURES[i], gt_json_number(gt_moments_mean(&seen))));
        score = !score && i < SCORES && seen.count > 0 ? FIGURES[i] : score;
    }
    gt_arena arena = {0};
    double *scores = GT_NEW(&arena, double, 2 * grid->seed_count + RESAMPLES);
    const gt_moments seen =
        scores ? collect(grid, group, score ? score : *FIGURES, scores) : (gt_moments){0};
    const int count = (int)seen.count;
    double solvers = isnan(solved) ? NAN : 0;
    for (int i = 0; i < count; i++) {
        solvers += scores[i] >= solved;
    }
    values = gt_json_merge(values, json_pack("{so so so}", "score", gt_json_text(score), "std",
                                             gt_json_number(sqrt(seen.squares / (count - 1))),
                                             "solved_share", gt_json_number(solvers / count)));
    values = gt_json_merge(values, scores ? estimate("mean", scores, count, 0) : NULL);
    values = gt_json_merge(values, scores ? estimate("iqm", scores, count, count / 4) : NULL);
    gt_arena_free(&arena);
    return values;
}

/* With NULL for `group`, the header. */
static void add_setting(const gt_grid *grid, const gt_group *group, gt_text *text) {
    gt_csv_add_cell(text, "", group ? group->name : "group");
    for (int i = 0; i < grid->varied; i++) {
        gt_text_add(text, ",");
        gt_csv_add_cell(text, "", group ? group->values[i] : grid->names[i]);
    }
}

static void add_cells(gt_text *text, bool header, const json_t *values, const char *const *keys,
                      int count) {
    for (int i = 0; i < count; i++) {
        const double value = gt_json_get_number(values, keys[i]);
        gt_text_add(text, header ? ",%s" : ",", keys[i]);
        if (!isnan(value)) {
            gt_text_add_number(text, value);
        }
    }
}

static void list_runs(const gt_grid *grid, gt_text *text) {
    add_setting(grid, NULL, text);
    gt_text_add(text, ",seed,status");
    add_cells(text, true, NULL, FIGURES, GT_COUNT(FIGURES));
    gt_text_add(text, ",folder,error\n");
    for (const gt_member *member = grid->members;
         member < grid->members + grid->group_count * grid->seed_count; member++) {
        add_setting(grid, member->group, text);
        gt_text_add(text, ",%lld,%s", (long long)member->seed,
                    member->result  ? "done"
                    : member->fault ? "failed"
                                    : "waiting");
        add_cells(text, false, member->result, FIGURES, GT_COUNT(FIGURES));
        gt_text_add(text, ",%s,", member->folder + strlen(grid->settings.output.path) + 1);
        gt_csv_add_cell(text, "", member->fault ? member->fault : "");
        gt_text_add(text, "\n");
    }
}

static void list_groups(const gt_grid *grid, const json_t *groups, gt_text *text) {
    for (int index = -1; index < grid->group_count; index++) {
        const json_t *group = json_array_get(groups, (size_t)index);
        add_setting(grid, index < 0 ? NULL : &grid->groups[index], text);
        gt_text_add(text, ",%s", index < 0 ? "score" : gt_json_get_text(group, "score"));
        add_cells(text, index < 0, group, GROUP_COLUMNS, GT_COUNT(GROUP_COLUMNS));
        add_cells(text, index < 0, json_object_get(group, "stability"), STABILITY_COLUMNS,
                  GT_COUNT(STABILITY_COLUMNS));
        gt_text_add(text, "\n");
    }
}

gt_status gt_study_save(const gt_grid *grid, const json_t *values, gt_error *error) {
    const char *folder = grid->settings.output.path;
    gt_text texts[2] = {{0}};
    list_runs(grid, &texts[0]);
    list_groups(grid, json_object_get(values, "groups"), &texts[1]);
    gt_status status = gt_file_write(gt_path_join(folder, "runs.csv").text, &texts[0], error);
    status = status == GT_OK
                 ? gt_file_write(gt_path_join(folder, "groups.csv").text, &texts[1], error)
                 : status;
    gt_text_free(&texts[0]);
    gt_text_free(&texts[1]);
    return status == GT_OK ? gt_json_save(gt_path_join(folder, "result.json").text, values,
                                          GT_DOUBLE_DIGITS, error)
                           : status;
}

static void add_figure(gt_text *text, const char *format, const json_t *values, const char *key,
                       double factor) {
    const double value = gt_json_get_number(values, key);
    if (!isnan(value)) {
        gt_text_add(text, format, factor * value);
    }
}

static void describe_group(const json_t *group, gt_text *text) {
    const json_t *stability = json_object_get(group, "stability");
    const json_t *conditions = json_object_get(stability, "conditions");
    gt_text_add(text, "%s: %.0f finished\n", gt_json_get_text(group, "name"),
                gt_json_get_number(group, "runs"));
    if (gt_json_get_number(group, "runs") == 0) {
        return;
    }
    gt_text_add(text, "  %s:",
                *gt_json_get_text(group, "score") ? gt_json_get_text(group, "score") : "no score");
    const char *const parts[][2] = {
        {" mean %.4g", "mean"},     {" (%.4g", "mean_low"},
        {" to %.4g)", "mean_high"}, {", interquartile mean %.4g", "iqm"},
        {" (%.4g", "iqm_low"},      {" to %.4g)", "iqm_high"}};
    for (int i = 0; i < GT_COUNT(parts); i++) {
        add_figure(text, parts[i][0], group, parts[i][1], 1);
    }
    add_figure(text, "; %.0f%% solve the task", group, "solved_share", 100);
    add_figure(text, "\n  Conditions %.3g", group, "conditions", 1);
    add_figure(text, "; distance %.2f between seeds", stability, "imitator_distance", 1);
    add_figure(text, "; distance %.2f to random trees", stability, "random_distance", 1);
    add_figure(text, ", %.2f to the teacher", stability, "teacher_distance", 1);
    add_figure(text, "\n  Seeds agree on %.1f%% of actions", stability, "action_agreement", 100);
    add_figure(text, ", and on importance with a rank correlation of %.2f", stability,
               "importance_agreement", 1);
    const char *typical = gt_json_get_text(group, "typical_run");
    gt_text_add(text, *typical ? "\n  The most typical run is %s\n" : "\n", typical);
    for (size_t i = 0; i < GT_MIN(json_array_size(conditions), LISTED_CONDITIONS); i++) {
        const json_t *own = json_array_get(conditions, i);
        gt_text_add(text, "  %3.0f%% of seeds test %s against %.3g +- %.2g\n",
                    100 * gt_json_get_number(own, "share"), gt_json_get_text(own, "sum"),
                    gt_json_get_number(own, "threshold"), gt_json_get_number(own, "threshold_std"));
    }
}

void gt_study_describe(const json_t *values, gt_text *text) {
    const json_t *groups = json_object_get(values, "groups");
    const json_t *failures = json_object_get(values, "failures");
    for (size_t i = 0; i < json_array_size(groups); i++) {
        describe_group(json_array_get(groups, i), text);
    }
    for (size_t i = 0; i < json_array_size(failures); i++) {
        const json_t *own = json_array_get(failures, i);
        gt_text_add(text, "%s failed: %s\n", gt_json_get_text(own, "run"),
                    gt_json_get_text(own, "error"));
    }
    const double waiting = gt_json_get_number(values, "waiting");
    gt_text_add(text,
                waiting > 0 ? "Other shards or processes have %.0f runs left. When they end, "
                              "--resume gives the statistics\n"
                            : "Intervals hold 95%% of resamples of the seeds\n",
                waiting);
    gt_text_add(text, "Saved in %s\n", gt_json_get_text(values, "run"));
}
