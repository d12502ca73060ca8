#include "data/demos.h"

#include "data/actions.h"
#include "data/demo_columns.h"

#include <string.h>

enum { ROWS_BETWEEN_REPORTS = 4096, MAX_ID_DIGITS = 31 };

typedef struct {
    gt_table table;
    gt_demo_columns columns;
    gt_action_parser action_parser;
    gt_samples *samples;

    double previous_step;       /* if episodes are told apart by a step counter */
    json_t *episode_numbers;    /* otherwise, a map from each episode's id to its number */
    bool previous_id_is_number; /* of the last new episode */
    bool has_noted_mixed_ids;
} demo_parser;

static gt_status episode_from_step(demo_parser *parser, int *episode, gt_error *error) {
    gt_samples *samples = parser->samples;
    double step = 0;
    GT_TRY(gt_table_number(&parser->table, parser->columns.episode, &step, error));
    if (samples->episodes == 0 || step <= parser->previous_step) {
        samples->episodes++;
    }
    parser->previous_step = step;
    *episode = samples->episodes - 1;
    return GT_OK;
}

/* Drops a final ".0" or ",0", so that 7 and 7.0 are one episode. buffer: [MAX_ID_DIGITS + 1] */
static const char *normalize_id(const char *cell, char *buffer) {
    const size_t digits = strspn(cell, "0123456789");
    const char *rest = cell + digits;
    const bool has_zero_fraction = strcmp(rest, ".0") == 0 || strcmp(rest, ",0") == 0;
    if (digits == 0 || digits > MAX_ID_DIGITS || !has_zero_fraction) {
        return cell;
    }
    memcpy(buffer, cell, digits);
    buffer[digits] = '\0';
    return buffer;
}

/* A word among numbers is more often a typing error than an id, but it may be either. */
static void note_mixed_ids(demo_parser *parser) {
    const gt_table *table = &parser->table;
    const bool is_number = gt_table_holds_number(table, parser->columns.episode);
    if (parser->samples->episodes > 0 && is_number != parser->previous_id_is_number &&
        !parser->has_noted_mixed_ids) {
        parser->has_noted_mixed_ids = true;
        gt_text_add(table->notes,
                    "%s:%ld: column \"%s\" mixes numbers and words; each names an episode\n",
                    table->path, table->csv->line, table->names[parser->columns.episode]);
    }
    parser->previous_id_is_number = is_number;
}

/* Episodes are numbered in the order in which their ids first appear. */
static gt_status episode_from_id(demo_parser *parser, int *episode, gt_error *error) {
    char buffer[MAX_ID_DIGITS + 1];
    const char *id = normalize_id(gt_table_cell(&parser->table, parser->columns.episode), buffer);
    const json_t *number = json_object_get(parser->episode_numbers, id);
    if (number) {
        *episode = (int)json_integer_value(number);
        return GT_OK;
    }
    if (gt_is_missing(id)) {
        return gt_table_refuse_cell(&parser->table, parser->columns.episode,
                                    "which names no episode; fill it in on every row", error);
    }
    note_mixed_ids(parser);
    *episode = parser->samples->episodes++;
    if (json_object_set_new(parser->episode_numbers, id, json_integer(*episode)) != 0) {
        return GT_NO_MEMORY(error);
    }
    return GT_OK;
}

static gt_status read_episode(demo_parser *parser, float *episode, gt_error *error) {
    int number = 0;
    if (parser->columns.episode_counts_steps) {
        GT_TRY(episode_from_step(parser, &number, error));
    } else {
        GT_TRY(episode_from_id(parser, &number, error));
    }
    if (parser->samples->episodes > GT_MAX_EPISODES) {
        return gt_table_refuse_cell(&parser->table, parser->columns.episode,
                                    "which is past the limit of 16 million episodes", error);
    }
    *episode = (float)number;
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
    }
    return read_episode(parser, &labels[GT_SAMPLE_EPISODE], error);
}

/* The table must stand on its first row. */
static gt_status read_samples(demo_parser *parser, gt_monitor *monitor, gt_error *error) {
    const gt_demo_columns *columns = &parser->columns;
    const int score_count = columns->continuous ? columns->actions.count : 0;
    *parser->samples = gt_samples_empty(columns->inputs.count, score_count);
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

static gt_status read_demos(demo_parser *parser, gt_demos *demos, const gt_spaces *task_spaces,
                            const gt_table_settings *settings, gt_monitor *monitor, gt_text *notes,
                            gt_error *error) {
    const char *expected[] = {settings->action, settings->id, "step"};
    GT_TRY(gt_table_open(&parser->table, settings->demos, expected, GT_COUNT(expected), settings,
                         notes, error));
    GT_TRY(gt_demo_columns_find(&parser->columns, &parser->table, task_spaces, settings,
                                &demos->arena, error));
    demos->spaces = parser->columns.spaces;
    demos->table_order = parser->columns.table_order;
    parser->action_parser.column = parser->columns.actions.indices[0];
    parser->action_parser.task_spaces = task_spaces;

    GT_TRY(read_samples(parser, monitor, error));
    if (demos->samples.episodes < 2) {
        return GT_REFUSE(error,
                         "%s has %d rows in %d episodes; it needs at least 2 episodes, so that one "
                         "can be held out",
                         settings->demos, demos->samples.count, demos->samples.episodes);
    }
    if (parser->columns.continuous) {
        return GT_OK;
    }
    return gt_action_parser_finish(&parser->action_parser, &demos->samples, &demos->spaces,
                                   &demos->arena, error);
}

gt_status gt_demos_read(gt_demos *demos, const gt_spaces *task_spaces,
                        const gt_table_settings *settings, gt_monitor *monitor, gt_text *notes,
                        gt_error *error) {
    *demos = (gt_demos){0};
    demo_parser parser = {.samples = &demos->samples, .episode_numbers = json_object()};
    const gt_status status =
        read_demos(&parser, demos, task_spaces, settings, monitor, notes, error);
    gt_table_close(&parser.table);
    gt_arena_free(&parser.action_parser.arena);
    json_decref(parser.episode_numbers);
    return status;
}

void gt_demos_free(gt_demos *demos) {
    gt_samples_free(&demos->samples);
    gt_arena_free(&demos->arena);
}
