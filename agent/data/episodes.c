#include "data/episodes.h"

#include "data/samples.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_ID_DIGITS = 31 };

/* A column is taken for a counter once it has restarted this often, or the table has ended. */
enum { RESTARTS_SEARCHED = 20 };

/* Whether the column mostly rises, and always falls back to the value that it began with. A column
 * "t" of temperatures does not. Without `is_strict`, any fall or repeat counts as a restart. */
static bool restarts_like_counter(gt_table *table, int column, bool is_strict) {
    int rows = 0;
    int restarts = 0;
    double first = 0;
    double previous = 0;
    bool has_row = false;
    gt_table_rewind(table);
    while (restarts < RESTARTS_SEARCHED && gt_table_next(table, &has_row, NULL) == GT_OK &&
           has_row) {
        double step = 0;
        if (gt_table_number(table, column, &step, NULL) != GT_OK) {
            break;
        }
        if (rows == 0) {
            first = step;
        } else if (step <= previous) {
            if (!is_strict || step != first) {
                return !is_strict;
            }
            restarts++;
        }
        previous = step;
        rows++;
    }
    return restarts > 0 && rows > 2 * restarts;
}

static int find_role(const gt_table *table, const gt_log_column *log, gt_log_role role) {
    for (int column = 0; column < table->columns; column++) {
        if (log[column].role == role) {
            return column;
        }
    }
    return -1;
}

static void list_role(const gt_table *table, const gt_log_column *log, gt_log_role role,
                      gt_columns *columns) {
    for (int column = 0; column < table->columns && columns->count < GT_MAX_OBSERVATIONS;
         column++) {
        if (log[column].role == role) {
            columns->indices[columns->count++] = column;
        }
    }
}

/* A column "step" that restarts comes before the flags, and they come before any other counter. */
static void find_counter_or_flags(gt_episode_marks *marks, gt_table *table,
                                  const gt_log_column *log) {
    const int step = gt_table_find(table, "step");
    if (step >= 0 && marks->env < 0 && restarts_like_counter(table, step, false)) {
        marks->counter = step;
        return;
    }
    list_role(table, log, GT_LOG_END, &marks->ends);
    list_role(table, log, GT_LOG_START, &marks->starts);
    marks->counter = step;
    if (marks->ends.count + marks->starts.count > 0) {
        return;
    }
    for (int column = 0; column < table->columns && marks->counter < 0; column++) {
        if (log[column].role == GT_LOG_CLOCK && restarts_like_counter(table, column, true)) {
            marks->counter = column;
        }
    }
}

bool gt_episode_marks_find(gt_episode_marks *marks, gt_table *table, const gt_log_column *log,
                           const char *id) {
    *marks = (gt_episode_marks){
        .id = gt_table_find(table, id),
        .counter = -1,
        .env = find_role(table, log, GT_LOG_ENV),
    };
    const bool is_default = strcmp(id, "episode") == 0;
    if (marks->id < 0 && is_default) {
        marks->id = find_role(table, log, GT_LOG_EPISODE);
    }
    if (marks->id < 0 && is_default) {
        find_counter_or_flags(marks, table, log);
    }
    gt_table_rewind(table);
    return marks->id >= 0 || marks->counter >= 0 || marks->ends.count + marks->starts.count > 0;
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

/* Numbers the distinct ids from 0, in the order in which they first appear. */
static gt_status number_id(gt_episode_reader *reader, const char *cell, int *number, bool *is_new,
                           gt_error *error) {
    char buffer[MAX_ID_DIGITS + 1];
    const char *id = normalize_id(cell, buffer);
    const json_t *known = json_object_get(reader->numbers, id);
    *is_new = !known;
    if (known) {
        *number = (int)json_integer_value(known);
        return GT_OK;
    }
    if (!reader->numbers) {
        reader->numbers = json_object();
    }
    *number = (int)json_object_size(reader->numbers);
    if (json_object_set_new(reader->numbers, id, json_integer(*number)) != 0) {
        return GT_NO_MEMORY(error);
    }
    return GT_OK;
}

/* A word among numbers is more often a typing error than an id, but it may be either. */
static void note_mixed_ids(gt_episode_reader *reader, const gt_table *table) {
    const bool is_number = gt_table_holds_number(table, reader->marks->id);
    if (reader->notes && reader->count > 0 && is_number != reader->previous_id_is_number &&
        !reader->has_noted_mixed_ids) {
        reader->has_noted_mixed_ids = true;
        gt_text_add(reader->notes,
                    "%s:%ld: column \"%s\" mixes numbers and words; each names an episode\n",
                    table->path, table->csv->line, table->names[reader->marks->id]);
    }
    reader->previous_id_is_number = is_number;
}

static gt_status episode_from_id(gt_episode_reader *reader, const gt_table *table, int *episode,
                                 gt_error *error) {
    const char *cell = gt_table_cell(table, reader->marks->id);
    if (gt_is_missing(cell)) {
        return gt_table_refuse_cell(table, reader->marks->id,
                                    "which names no episode; fill it in on every row", error);
    }
    bool is_new = false;
    GT_TRY(number_id(reader, cell, episode, &is_new, error));
    if (is_new) {
        note_mixed_ids(reader, table);
        reader->count++;
    }
    return GT_OK;
}

static gt_status find_cursor(gt_episode_reader *reader, const gt_table *table,
                             gt_episode_cursor **cursor, gt_error *error) {
    int env = 0;
    bool is_new = !reader->cursors;
    if (reader->marks->env >= 0) {
        GT_TRY(number_id(reader, gt_table_cell(table, reader->marks->env), &env, &is_new, error));
    }
    if (is_new) {
        gt_episode_cursor *cursors = realloc(reader->cursors, (size_t)(env + 1) * sizeof *cursors);
        if (!cursors) {
            return GT_NO_MEMORY(error);
        }
        cursors[env] = (gt_episode_cursor){0};
        reader->cursors = cursors;
    }
    *cursor = &reader->cursors[env];
    return GT_OK;
}

static gt_status read_any_flag(const gt_table *table, const gt_columns *columns, bool *any,
                               gt_error *error) {
    for (int i = 0; i < columns->count; i++) {
        bool is_set = false;
        GT_TRY(gt_table_flag(table, columns->indices[i], &is_set, error));
        *any |= is_set;
    }
    return GT_OK;
}

static gt_status episode_from_order(gt_episode_reader *reader, const gt_table *table, int *episode,
                                    gt_error *error) {
    const gt_episode_marks *marks = reader->marks;
    gt_episode_cursor *cursor = NULL;
    GT_TRY(find_cursor(reader, table, &cursor, error));
    bool starts = !cursor->is_in_episode;
    bool ends = false;
    GT_TRY(read_any_flag(table, &marks->starts, &starts, error));
    GT_TRY(read_any_flag(table, &marks->ends, &ends, error));
    if (marks->counter >= 0) {
        double step = 0;
        GT_TRY(gt_table_number(table, marks->counter, &step, error));
        starts |= step <= cursor->step;
        cursor->step = step;
    }
    if (starts) {
        cursor->episode = reader->count++;
    }
    cursor->is_in_episode = !ends;
    *episode = cursor->episode;
    return GT_OK;
}

gt_status gt_episode_read(gt_episode_reader *reader, const gt_table *table, int *episode,
                          gt_error *error) {
    if (reader->marks->id >= 0) {
        GT_TRY(episode_from_id(reader, table, episode, error));
    } else {
        GT_TRY(episode_from_order(reader, table, episode, error));
    }
    if (reader->count > GT_MAX_EPISODES) {
        return GT_REFUSE(error, "%s:%ld: this row is past the limit of 16 million episodes",
                         table->path, table->csv->line);
    }
    return GT_OK;
}

void gt_episode_reader_free(gt_episode_reader *reader) {
    json_decref(reader->numbers);
    free(reader->cursors);
}
