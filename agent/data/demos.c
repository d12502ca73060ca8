#include "data/demos.h"

#include "base/floats.h"
#include "data/action_columns.h"
#include "data/actions.h"
#include "data/demo_columns.h"
#include "data/demo_warnings.h"
#include "data/outliers.h"

enum { ROWS_BETWEEN_REPORTS = 4096 };

/* Bounds that are taken from the data have this many significant digits. */
enum { BOUND_DIGITS = 3 };

typedef struct {
    gt_table table;
    gt_demo_columns columns;
    gt_action_parser action_parser;
    gt_episode_reader episodes;
    gt_samples *samples;
} demo_parser;

/* A task with masks allows every action on the rows of a table that has none. */
static gt_status read_mask(const demo_parser *parser, float *sample, gt_error *error) {
    const gt_columns *masks = &parser->columns.masks;
    uint8_t allowed[GT_MAX_ACTIONS];
    GT_TRY(gt_mask_read(&parser->table, masks, allowed, error));
    gt_sample_set_allowed(parser->samples, sample, masks->count > 0 ? allowed : NULL,
                          parser->columns.spaces.action_count);
    return GT_OK;
}

/* Adds the table's current row to the samples. */
static gt_status read_sample(demo_parser *parser, gt_error *error) {
    const gt_table *table = &parser->table;
    const gt_demo_columns *columns = &parser->columns;
    GT_TRY(gt_demo_columns_check_text(columns, table, error));
    float *sample = NULL;
    GT_TRY(gt_samples_add(parser->samples, &sample, error));
    GT_TRY(gt_columns_read(table, &columns->inputs, sample, error));
    float *labels = sample + parser->samples->inputs;
    if (columns->continuous) {
        labels[GT_SAMPLE_ACTION] = 0;
        GT_TRY(gt_columns_read(table, &columns->actions, &labels[GT_SAMPLE_SCORES], error));
    } else {
        GT_TRY(gt_action_parse(&parser->action_parser, table, &labels[GT_SAMPLE_ACTION], error));
        GT_TRY(read_mask(parser, sample, error));
    }
    int episode = 0;
    GT_TRY(gt_episode_read(&parser->episodes, table, &episode, error));
    labels[GT_SAMPLE_EPISODE] = (float)episode;
    parser->samples->episodes = parser->episodes.count;
    return GT_OK;
}

/* The table must stand on its first row. */
static gt_status read_samples(demo_parser *parser, gt_monitor *monitor, gt_error *error) {
    *parser->samples = gt_samples_empty_for(&parser->columns.spaces, false);
    gt_monitor_begin(monitor, "reading", "rows", 0, 0);
    bool has_row = true;
    while (has_row) {
        GT_TRY(read_sample(parser, error));
        if (parser->samples->count % ROWS_BETWEEN_REPORTS == 0) {
            GT_TRY(gt_monitor_advance(monitor, ROWS_BETWEEN_REPORTS, error));
        }
        GT_TRY(gt_table_next(&parser->table, &has_row, error));
    }
    return GT_OK;
}

/* Goes back to the row of a sample, for a message about it. */
static gt_status return_to_row(gt_table *table, int index, gt_error *error) {
    gt_table_rewind(table);
    for (int row = 0; row <= index; row++) {
        bool has_row = false;
        GT_TRY(gt_table_next(table, &has_row, error));
        if (!has_row) {
            return GT_FAIL(error, "%s changed while it was read; try again", table->path);
        }
    }
    return GT_OK;
}

/* A mask that forbids the recorded action is inverted, or belongs to another step. */
static gt_status check_masks(demo_parser *parser, gt_error *error) {
    const gt_samples *samples = parser->samples;
    const gt_columns *masks = &parser->columns.masks;
    for (int index = 0; masks->count > 0 && index < samples->count; index++) {
        const float *sample = gt_sample_at(samples, index);
        const int action = (int)sample[samples->inputs + GT_SAMPLE_ACTION];
        if (!gt_sample_allowed(samples, sample)[action]) {
            GT_TRY(return_to_row(&parser->table, index, error));
            return gt_table_refuse_cell(&parser->table, masks->indices[action],
                                        "but that action was taken; give each row the mask from "
                                        "before its action, or leave the masks out with --ignore",
                                        error);
        }
    }
    return GT_OK;
}

static int count_ranges(const gt_spaces *spaces) {
    return spaces->observation_count + (spaces->continuous ? spaces->action_count : 0);
}

/* Where in a sample the values of one of the demos' ranges lie. */
static int range_position(const gt_samples *samples, int range) {
    return range < samples->inputs ? range : range + GT_SAMPLE_SCORES;
}

static gt_status note_first_outlier(demo_parser *parser, int column, int position, gt_range range,
                                    gt_error *error) {
    gt_table *table = &parser->table;
    for (int index = 0; index < parser->samples->count; index++) {
        const float value = gt_sample_at(parser->samples, index)[position];
        if (value < range.low || value > range.high) {
            GT_TRY(return_to_row(table, index, error));
            gt_note_outlier(table->notes, table->path, table->csv->line, table->names[column],
                            value, "remove the row");
            break;
        }
    }
    return GT_OK;
}

static gt_status find_ranges(demo_parser *parser, gt_demos *demos, gt_error *error) {
    const gt_demo_columns *columns = &parser->columns;
    const int inputs = columns->inputs.count;
    const int count = count_ranges(&columns->spaces);
    demos->ranges = GT_NEW(&demos->arena, gt_range, count);
    GT_TRY(gt_arena_check(&demos->arena, error));
    for (int i = 0; i < count; i++) {
        const int column =
            i < inputs ? columns->inputs.indices[i] : columns->actions.indices[i - inputs];
        const int position = range_position(&demos->samples, i);
        demos->ranges[i] = gt_range_without_outliers(&demos->samples, position);
        GT_TRY(note_first_outlier(parser, column, position, demos->ranges[i], error));
    }
    return GT_OK;
}

/* The least short number that is not below `value`. */
static float round_up(float value) {
    double rounded = gt_round_to_digits(value, BOUND_DIGITS);
    if ((float)rounded < value) {
        const double unit = pow(10, floor(log10(fabs((double)value))) - (BOUND_DIGITS - 1));
        rounded = gt_round_to_digits(rounded + unit, BOUND_DIGITS);
    }
    return (float)fmin(rounded, FLT_MAX);
}

/* Without a task, a continuous action is bounded by the least and the greatest in the table. */
static gt_status bound_actions(const demo_parser *parser, gt_demos *demos, gt_error *error) {
    const gt_table *table = &parser->table;
    float low[GT_MAX_ACTIONS];
    float high[GT_MAX_ACTIONS];
    gt_spaces spaces = demos->spaces;
    spaces.low = low;
    spaces.high = high;
    gt_text_add(table->notes, "%s: the actions are continuous, and the table gives their bounds",
                table->path);
    for (int k = 0; k < spaces.action_count; k++) {
        const gt_range range = demos->ranges[spaces.observation_count + k];
        low[k] = 0 - round_up(-range.low);
        high[k] = round_up(range.high);
        gt_text_add(table->notes, "%s \"%s\" from %g to %g", k == 0 ? ":" : ",",
                    table->names[parser->columns.actions.indices[k]], low[k], high[k]);
    }
    gt_text_add(table->notes, "; name the task to use its bounds\n");
    return gt_spaces_copy(&demos->spaces, &spaces, &demos->arena, error);
}

/* Gives the spaces what the columns tell of the actions, before any row is read. */
static void describe_actions(gt_demo_columns *columns, const gt_spaces *task_spaces) {
    gt_spaces *spaces = &columns->spaces;
    if (!task_spaces && columns->continuous) {
        *spaces = (gt_spaces){
            .observation_count = spaces->observation_count,
            .observation_names = spaces->observation_names,
            .action_count = columns->actions.count,
            .continuous = true,
        };
    } else if (!task_spaces && columns->masks.count > 0) {
        spaces->action_count = columns->masks.count;
        spaces->action_names = NULL;
        spaces->has_action_masks = true;
    }
}

static gt_status read_demos(demo_parser *parser, gt_demos *demos, const gt_spaces *task_spaces,
                            const gt_table_settings *settings, gt_monitor *monitor, gt_text *notes,
                            gt_error *error) {
    gt_demo_columns *columns = &parser->columns;
    const char *expected[] = {settings->action, settings->id, "step"};
    GT_TRY(gt_table_open(&parser->table, settings->demos, expected, GT_COUNT(expected), settings,
                         notes, error));
    GT_TRY(
        gt_demo_columns_find(columns, &parser->table, task_spaces, settings, &demos->arena, error));
    describe_actions(columns, task_spaces);
    demos->spaces = columns->spaces;
    demos->table_order = columns->table_order;
    parser->episodes = (gt_episode_reader){.marks = &columns->episodes, .notes = notes};
    parser->action_parser.columns = &columns->actions;
    parser->action_parser.task_spaces = task_spaces;
    if (!task_spaces && columns->masks.count > 0) {
        /* The masks fix the actions, as a task does. */
        GT_TRY(gt_spaces_copy(&demos->spaces, &demos->spaces, &demos->arena, error));
        parser->action_parser.task_spaces = &demos->spaces;
    }

    GT_TRY(read_samples(parser, monitor, error));
    GT_TRY(find_ranges(parser, demos, error));
    if (!columns->continuous) {
        GT_TRY(gt_action_parser_finish(&parser->action_parser, &demos->samples, &demos->spaces,
                                       &demos->arena, error));
        GT_TRY(check_masks(parser, error));
    } else if (!task_spaces) {
        GT_TRY(bound_actions(parser, demos, error));
    }
    return gt_demos_warn(demos, &parser->table, &columns->inputs, task_spaces != NULL, error);
}

gt_status gt_demos_read_any(gt_demos *demos, const gt_spaces *task_spaces,
                            const gt_table_settings *settings, gt_monitor *monitor, gt_text *notes,
                            gt_error *error) {
    *demos = (gt_demos){0};
    demo_parser parser = {.samples = &demos->samples};
    const gt_status status =
        read_demos(&parser, demos, task_spaces, settings, monitor, notes, error);
    gt_table_close(&parser.table);
    gt_arena_free(&parser.action_parser.arena);
    gt_episode_reader_free(&parser.episodes);
    return status;
}

gt_status gt_demos_read(gt_demos *demos, const gt_spaces *task_spaces,
                        const gt_table_settings *settings, gt_monitor *monitor, gt_text *notes,
                        gt_error *error) {
    GT_TRY(gt_demos_read_any(demos, task_spaces, settings, monitor, notes, error));
    if (demos->samples.episodes < 2) {
        return GT_REFUSE(error,
                         "%s has %d rows in 1 episode; it needs at least 2 episodes, so that one "
                         "can be held out. Check that it marks those that a time limit ends too",
                         settings->demos, demos->samples.count);
    }
    return GT_OK;
}

void gt_demos_clip_outliers(const gt_demos *demos, gt_samples *samples) {
    for (int i = 0; demos->ranges && i < count_ranges(&demos->spaces); i++) {
        gt_clip_outliers(samples, range_position(samples, i), demos->ranges[i]);
    }
}

void gt_demos_free(gt_demos *demos) {
    gt_samples_free(&demos->samples);
    gt_arena_free(&demos->arena);
}
