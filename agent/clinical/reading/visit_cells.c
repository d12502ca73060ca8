#include "clinical/reading/visit_cells.h"

#include "table/measurements.h"
#include "table/numbers.h"

#include <math.h>
#include <string.h>

/* A value beyond a limit is read as lying this share of the limit beyond it, so that it sorts on
 * the right side of a measurement or a threshold at the limit itself. */
static const double BEYOND_LIMIT = 0.01;

/* One cell of the present row, and what is known of its column. */
typedef struct {
    gt_table *table;
    int column; /* of the table */
    const char *text;
    gt_column_counts *counts;
    const char *expected_unit; /* the model's, or NULL */
    bool is_surveyed;          /* Otherwise a model has settled that the column is numbers. */
    const char *last_resort;   /* ends a refusal with a way to read the column as something else */
} visit_cell;

static void count_cell(gt_cell_count *kind, const visit_cell *cell) {
    if (kind->count++ == 0) {
        kind->line = cell->table->csv->line;
        kind->cell = gt_arena_copy(&cell->table->arena, cell->text);
    }
}

static int find_exact_name(const char *const *names, int count, const char *cell) {
    for (int i = 0; i < count; i++) {
        if (strcmp(names[i], cell) == 0) {
            return i;
        }
    }
    return GT_OTHER;
}

/* The index of the name that a cell spells, or GT_OTHER. */
static int find_name(const char *const *names, int count, const char *cell) {
    int index = find_exact_name(names, count, cell);
    for (int i = 0; i < count && index == GT_OTHER; i++) {
        if (gt_compare_names(names[i], cell) == 0) {
            index = i;
        }
    }
    return index;
}

static gt_status refuse(const visit_cell *cell, const char *cause, gt_error *error) {
    char message[400];
    gt_format(message, sizeof message, "%s%s", cause, cell->last_resort);
    return gt_table_refuse_cell(cell->table, cell->column, message, error);
}

/* Refuses a cell that is unlike an earlier one. */
static gt_status refuse_mixture(const visit_cell *cell, const gt_cell_count *earlier,
                                const char *remedy, gt_error *error) {
    GT_TRY(gt_arena_check(&cell->table->arena, error));
    char cause[300];
    gt_format(cause, sizeof cause, "but line %ld has \"%.60s\"; %s", earlier->line, earlier->cell,
              remedy);
    return refuse(cell, cause, error);
}

static const char ONE_UNIT[] = "write every number with the same unit after it, or with nothing";

static gt_status check_unit(const visit_cell *cell, const char *unit, gt_error *error) {
    gt_column_counts *counts = cell->counts;
    if (counts->bare.count > 0) {
        return refuse_mixture(cell, &counts->bare, ONE_UNIT, error);
    }
    if (counts->unit && strcmp(unit, counts->unit) != 0 &&
        gt_compare_names(unit, counts->unit) != 0) {
        return refuse_mixture(cell, &counts->with_unit, ONE_UNIT, error);
    }
    if (!counts->unit) {
        if (cell->expected_unit && gt_compare_names(unit, cell->expected_unit) != 0) {
            char cause[160];
            gt_format(cause, sizeof cause, "but the model reads it in %.60s; convert the column",
                      cell->expected_unit);
            return gt_table_refuse_cell(cell->table, cell->column, cause, error);
        }
        counts->unit = gt_arena_copy(&cell->table->arena, unit);
    }
    count_cell(&counts->with_unit, cell);
    return GT_OK;
}

/* Reads a number that has a comparison before it, or a unit after it. */
static gt_status read_measurement(const visit_cell *cell, double *value, gt_error *error) {
    gt_measurement measurement;
    if (gt_cell_is_array(cell->text)) {
        return gt_table_refuse_array(cell->table, cell->column, error);
    }
    if (!gt_split_measurement(cell->text, &measurement) || measurement.kind == GT_MEASURED_MARKED) {
        return refuse(cell,
                      "which is not a number; if it means not measured, list it in --missing, or "
                      "else mend it",
                      error);
    }
    if (measurement.kind == GT_MEASURED_PAIR) {
        return refuse(cell,
                      "which is two numbers, as a blood pressure is; give each a column of its own",
                      error);
    }
    if (*measurement.unit) {
        GT_TRY(check_unit(cell, measurement.unit, error));
    }
    GT_TRY(gt_table_number_in(cell->table, cell->column, measurement.number, value, error));
    if (measurement.kind == GT_MEASURED_LIMIT) {
        count_cell(&cell->counts->limits, cell);
        *value += measurement.side * BEYOND_LIMIT * (*value == 0 ? 1 : fabs(*value));
    }
    return GT_OK;
}

static bool mixes_words_and_numbers(const gt_column_counts *counts) {
    return counts->booleans.count > 0 && counts->non_binary.count > 0;
}

static gt_status read_number(const visit_cell *cell, double *value, gt_error *error) {
    gt_column_counts *counts = cell->counts;
    if (!gt_table_holds_number(cell->table, cell->column)) {
        GT_TRY(read_measurement(cell, value, error));
    } else if (gt_read_boolean(cell->text, value)) {
        count_cell(&counts->booleans, cell);
    } else if (counts->with_unit.count > 0) {
        return refuse_mixture(cell, &counts->with_unit, ONE_UNIT, error);
    } else {
        GT_TRY(gt_table_number(cell->table, cell->column, value, error));
        count_cell(&counts->bare, cell);
    }
    const bool is_binary = *value == 0 || *value == 1;
    if (!is_binary) {
        count_cell(&counts->non_binary, cell);
    }
    /* Among measurements, "no" or "N" may not be the number 0. */
    if (cell->is_surveyed && mixes_words_and_numbers(counts)) {
        return refuse_mixture(
            cell, is_binary ? &counts->non_binary : &counts->booleans,
            "if the word means not measured, list it in --missing, or else write its number",
            error);
    }
    return GT_OK;
}

/* A category that is a number also goes by its value, since pandas writes 1 as 1.0 in a column with
 * gaps. */
static int read_category(const visit_cell *cell, const gt_column *column) {
    int level = find_name(column->levels, column->level_count, cell->text);
    double number = 0;
    if (level == GT_OTHER && gt_parse_number(cell->text, &number) && number == floor(number)) {
        char whole[32];
        gt_format(whole, sizeof whole, strchr(cell->text, '.') ? "%.0f" : "%.1f", number);
        level = find_exact_name(column->levels, column->level_count, whole);
    }
    if (level == GT_OTHER) {
        count_cell(&cell->counts->unknown_categories, cell);
    }
    return level;
}

/* The last discrete action that stands for this number, or GT_OTHER. */
static int find_action_by_number(const gt_spaces *spaces, double number) {
    for (int action = spaces->action_count - 1; action >= 0; action--) {
        const char *name = spaces->action_names[action];
        double value = spaces->action_start + action;
        const bool has_value = !spaces->named_actions || gt_parse_number(name, &value) ||
                               gt_read_boolean(name, &value);
        if (has_value && value == number) {
            return action;
        }
    }
    return GT_OTHER;
}

static gt_status refuse_action(const gt_table *table, int column, const gt_spaces *spaces,
                               gt_error *error) {
    gt_text cause = {0};
    gt_text_add(&cause, "which is none of the actions ");
    gt_actions_print(spaces, &cause);
    gt_text_add(&cause, "; mend it, or list it in --missing%s",
                spaces->named_actions ? "" : ", or name them on the rules' \"# actions:\" line");
    gt_status status = gt_text_check(&cause, error);
    if (status == GT_OK) {
        status = gt_table_refuse_cell(table, column, cause.data, error);
    }
    gt_text_free(&cause);
    return status;
}

/* A discrete action is found by its name, or else by its value, so that 1.0 and yes are both the
 * action 1. */
static gt_status read_action(const visit_cell *cell, const gt_spaces *spaces, double *action,
                             gt_error *error) {
    if (spaces->continuous) {
        return read_number(cell, action, error);
    }
    int index = find_name(spaces->action_names, spaces->action_count, cell->text);
    if (index == GT_OTHER && gt_table_holds_number(cell->table, cell->column)) {
        double number = NAN;
        GT_TRY(gt_table_number(cell->table, cell->column, &number, error));
        index = find_action_by_number(spaces, number);
    }
    if (index == GT_OTHER) {
        return refuse_action(cell->table, cell->column, spaces, error);
    }
    *action = index;
    return GT_OK;
}

/* A lone point is not missing for a model that has it among its `names`. */
static bool take_if_missing(const gt_cell_reader *reader, const visit_cell *cell,
                            const char *const *names, int count) {
    if (!gt_missing_words_match(&reader->source->missing, cell->table, cell->column)) {
        return false;
    }
    if (strcmp(cell->text, ".") == 0 && find_exact_name(names, count, ".") != GT_OTHER) {
        return false;
    }
    if (!gt_is_missing(cell->text)) {
        count_cell(&cell->counts->missing_words, cell);
    }
    return true;
}

/* `index` is a column of the schema, or GT_ACTION_COLUMN. */
static visit_cell find_cell(const gt_cell_reader *reader, int index) {
    gt_visit_source *source = reader->source;
    visit_cell cell = {.table = &source->table, .counts = &reader->counts[1 + index]};
    if (index == GT_ACTION_COLUMN) {
        cell.column = source->action;
        cell.last_resort = ", or add --action-type named";
    } else {
        cell.column = source->columns[index];
        cell.expected_unit = reader->visits->schema.columns[index].unit;
        cell.last_resort = ", or name the column in --categories or --ignore";
    }
    cell.is_surveyed = source->is_surveyed;
    if (!source->is_surveyed) {
        cell.last_resort = "";
    }
    cell.text = gt_table_cell(cell.table, cell.column);
    return cell;
}

gt_status gt_cell_reader_init(gt_cell_reader *reader, gt_visit_source *source, gt_visits *visits,
                              gt_error *error) {
    *reader = (gt_cell_reader){
        .source = source,
        .visits = visits,
        .counts = GT_NEW(&source->table.arena, gt_column_counts, 1 + visits->schema.column_count),
    };
    return gt_arena_check(&source->table.arena, error);
}

gt_status gt_cell_reader_read(gt_cell_reader *reader, double *cells, gt_error *error) {
    const gt_visits *visits = reader->visits;
    cells[0] = NAN;
    if (reader->source->action >= 0) {
        const visit_cell cell = find_cell(reader, GT_ACTION_COLUMN);
        if (!take_if_missing(reader, &cell, visits->spaces.action_names,
                             visits->spaces.action_count)) {
            GT_TRY(read_action(&cell, &visits->spaces, &cells[0], error));
        }
    }
    for (int i = 0; i < visits->schema.column_count; i++) {
        const gt_column *column = &visits->schema.columns[i];
        const visit_cell cell = find_cell(reader, i);
        if (take_if_missing(reader, &cell, column->levels, column->level_count)) {
            cells[1 + i] = NAN;
        } else if (column->level_count == 0) {
            GT_TRY(read_number(&cell, &cells[1 + i], error));
        } else {
            cells[1 + i] = read_category(&cell, column);
        }
    }
    return GT_OK;
}

/* Starts a note on the first cell of a kind. Returns false if there is none. */
static bool begin_note(gt_visits *visits, const char *column, const gt_cell_count *kind) {
    if (kind->count > 0) {
        gt_text_add(&visits->notes, "%s:%ld: column \"%s\" holds \"%.60s\"", visits->path,
                    kind->line, column, kind->cell);
    }
    return kind->count > 0;
}

static void note_column(gt_visits *visits, const char *name, const gt_column_counts *counts) {
    gt_text *notes = &visits->notes;
    if (begin_note(visits, name, &counts->missing_words)) {
        gt_text_add(notes, "; such cells were read as missing: %d\n", counts->missing_words.count);
    }
    if (begin_note(visits, name, &counts->unknown_categories)) {
        gt_text_add(notes, ", which has no code; it and any other such value count as %d\n",
                    GT_OTHER);
    }
    if (begin_note(visits, name, &counts->limits)) {
        gt_text_add(notes,
                    "; such cells were read as their limit, or %g%% beyond it for < and >: %d\n",
                    100 * BEYOND_LIMIT, counts->limits.count);
    }
    if (mixes_words_and_numbers(counts) && begin_note(visits, name, &counts->booleans)) {
        gt_text_add(notes, " among numbers; such words were read as 1 for yes and 0 for no, so "
                           "list any that means not measured in --missing\n");
    }
    if (begin_note(visits, name, &counts->with_unit)) {
        gt_text_add(notes, ", and was read as numbers in the unit \"%s\"\n", counts->unit);
    }
}

gt_status gt_cell_reader_finish(gt_cell_reader *reader, gt_error *error) {
    gt_visits *visits = reader->visits;
    GT_TRY(gt_arena_check(&reader->source->table.arena, error));
    note_column(visits, visits->schema.action, &reader->counts[0]);
    for (int i = 0; i < visits->schema.column_count; i++) {
        gt_column *column = &visits->schema.columns[i];
        const gt_column_counts *counts = &reader->counts[1 + i];
        note_column(visits, column->name, counts);
        if (reader->source->is_surveyed && !column->unit) {
            column->unit = gt_arena_copy(&visits->arena, counts->unit);
        }
    }
    return gt_arena_check(&visits->arena, error);
}
