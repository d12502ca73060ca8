#include "comparison/files.h"

#include "comparison/sweep.h"
#include "rollout/score.h"
#include "table/csv.h"

static const char RESULT_FILE[] = "comparison.json";
static const char ROW_FILE[] = "rows.csv";
static const char EPISODE_FILE[] = "episodes.csv";
/* python/glasstree/report/sweep.py writes these. */
static const char SVG_FILE[] = "return.svg";
static const char PNG_FILE[] = "return.png";

/* The columns of the row file that hold numbers. The last come from a row's "actions". */
static const char *const ROW_KEYS[] = {"return_mean",    "return_low",       "return_high",
                                       "return_std",     "return_min",       "worst_seed",
                                       "length_mean",    "terminated_share", "difference",
                                       "difference_low", "difference_high"};
static const char *const ACTION_KEYS[] = {"different_share", "mean_absolute_difference", "r2"};

gt_status gt_comparison_folder_check(const gt_output_settings *output, gt_error *error) {
    static const char *const FILES[] = {RESULT_FILE, ROW_FILE, EPISODE_FILE, SVG_FILE, PNG_FILE};
    const char *folder = output->path;
    const char *extension = strrchr(folder, '.');
    const bool is_named_as_file =
        extension && gt_choice_index(".csv|.json|.svg|.png|.pdf", extension) >= 0;
    if (!gt_path_is_folder(folder) && (is_named_as_file || gt_path_exists(folder))) {
        return GT_REFUSE(error, "-o is %s, but must name a folder, which gets %s, %s and more",
                         folder, ROW_FILE, SVG_FILE);
    }
    for (int i = 0; !output->force && i < GT_COUNT(FILES); i++) {
        const gt_path path = gt_path_join(folder, FILES[i]);
        if (gt_path_exists(path.text)) {
            return GT_REFUSE(error, "%s exists; replace it with --force, or choose another -o",
                             path.text);
        }
    }
    return GT_OK;
}

gt_status gt_comparison_folder_open(const char *folder, gt_atomic_file *episode_file,
                                    gt_error *error) {
    GT_TRY(gt_folder_make(folder, error));
    return gt_atomic_file_open_new(episode_file, gt_path_join(folder, EPISODE_FILE).text, true,
                                   error);
}

/* Both tables start with the policy, and a column for each name of the setting. An argument of the
 * task may have any name, so those columns have a prefix. */
static void add_leading_columns(gt_text *text, const json_t *row) {
    json_t *setting = json_object_get(row, "setting");
    gt_text_add(text, "policy,");
    for (void *item = json_object_iter(setting); item;
         item = json_object_iter_next(setting, item)) {
        gt_text_add(text, "setting_%s,", json_object_iter_key(item));
    }
}

static void add_leading_cells(gt_text *text, const json_t *row) {
    json_t *setting = json_object_get(row, "setting");
    gt_csv_add_cell(text, "", gt_json_get_text(row, "policy"));
    for (void *item = json_object_iter(setting); item;
         item = json_object_iter_next(setting, item)) {
        const json_t *value = json_object_iter_value(item);
        gt_text_add(text, ",");
        if (json_is_string(value)) {
            gt_csv_add_cell(text, "", json_string_value(value));
        } else {
            gt_setting_add_value(text, value);
        }
    }
    gt_text_add(text, ",");
}

gt_status gt_comparison_write_episodes(gt_atomic_file *file, const json_t *row, bool with_header,
                                       const gt_episode_outcome *outcomes, int count,
                                       gt_error *error) {
    gt_text leading = {0};
    add_leading_cells(&leading, row);
    gt_text text = {.failed = leading.failed};
    if (with_header) {
        add_leading_columns(&text, row);
        gt_text_add(&text, GT_OUTCOME_COLUMNS "\n");
    }
    for (int episode = 0; episode < count; episode++) {
        gt_text_add_bytes(&text, leading.data, leading.length);
        gt_episode_outcome_add_cells(&text, &outcomes[episode]);
    }
    const gt_status status = gt_atomic_file_add(file, &text, error);
    gt_text_free(&leading);
    gt_text_free(&text);
    return status;
}

static void add_columns(gt_text *text, const char *const *keys, int count) {
    for (int i = 0; i < count; i++) {
        gt_text_add(text, ",%s", keys[i]);
    }
}

/* A value that is missing or null leaves its cell empty. */
static void add_numbers(gt_text *text, const json_t *object, const char *const *keys, int count) {
    for (int i = 0; i < count; i++) {
        gt_text_add(text, ",");
        gt_setting_add_value(text, json_object_get(object, keys[i]));
    }
}

static void add_rows(gt_text *text, const json_t *rows) {
    add_leading_columns(text, json_array_get(rows, 0));
    gt_text_add(text, "backend");
    add_columns(text, ROW_KEYS, GT_COUNT(ROW_KEYS));
    add_columns(text, ACTION_KEYS, GT_COUNT(ACTION_KEYS));
    gt_text_add(text, "\n");
    for (size_t index = 0; index < json_array_size(rows); index++) {
        const json_t *row = json_array_get(rows, index);
        add_leading_cells(text, row);
        gt_csv_add_cell(text, "", gt_json_get_text(row, "backend"));
        add_numbers(text, row, ROW_KEYS, GT_COUNT(ROW_KEYS));
        add_numbers(text, json_object_get(row, "actions"), ACTION_KEYS, GT_COUNT(ACTION_KEYS));
        gt_text_add(text, "\n");
    }
}

gt_status gt_comparison_save(const char *folder, const json_t *values, gt_error *error) {
    static const char *const CHARTS[] = {SVG_FILE, PNG_FILE};
    GT_TRY(gt_entries_move(CHARTS, GT_COUNT(CHARTS), folder, NULL, error));
    gt_text table = {0};
    add_rows(&table, json_object_get(values, "rows"));
    const gt_status status = gt_file_write(gt_path_join(folder, ROW_FILE).text, &table, error);
    gt_text_free(&table);
    GT_TRY(status);
    return gt_json_save(gt_path_join(folder, RESULT_FILE).text, values, GT_DOUBLE_DIGITS, error);
}
