/* Finding out what the columns of a table of visits hold. */
#include "clinical/visit_source.h"
#include "table/columns.h"
#include "table/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Text with more different values than this is no category, and numbers with more are a dose. */
enum { MOST_WORDS = 1000, MOST_NUMBERED_ACTIONS = 10 };

typedef struct {
    const char *text;
    double number; /* NaN for a word */
    int count;
} entry;

typedef struct {
    int column;
    bool listed; /* its numbers are told apart too */
    int numbers, truths, words;
    long word_line; /* of the first */
    const char *word;
    int count; /* of entries, or one over the most */
    entry *entries;
} tally;

static int compare_entries(const void *first, const void *second) {
    const entry *a = first;
    const entry *b = second;
    if (isnan(a->number) || isnan(b->number)) {
        return isnan(a->number) && isnan(b->number) ? gt_compare_names(a->text, b->text)
               : isnan(a->number)                   ? 1
                                                    : -1;
    }
    return (a->number > b->number) - (a->number < b->number);
}

static int commonest_first(const void *first, const void *second) {
    const int difference = ((const entry *)second)->count - ((const entry *)first)->count;
    return difference != 0 ? difference : compare_entries(first, second);
}

/* The entries stay sorted. Of several spellings the least is kept, whatever the rows' order. */
static void enter(tally *own, entry seen, gt_arena *arena) {
    int low = 0;
    for (int high = own->count; low < high && own->count <= MOST_WORDS;) {
        entry *middle = &own->entries[(low + high) / 2];
        const int order = compare_entries(&seen, middle);
        if (order == 0) {
            const char *copy =
                strcmp(seen.text, middle->text) < 0 ? gt_arena_copy(arena, seen.text) : NULL;
            middle->text = copy ? copy : middle->text;
            middle->count++;
            return;
        }
        *(order < 0 ? &high : &low) = (low + high) / 2 + (order > 0);
    }
    seen.text = own->count <= MOST_WORDS ? gt_arena_copy(arena, seen.text) : NULL;
    if (seen.text) {
        memmove(&own->entries[low + 1], &own->entries[low],
                (size_t)(own->count++ - low) * sizeof(entry));
        own->entries[low] = seen;
    }
}

static gt_status count_cell(tally *own, const gt_table *table, bool is_action, gt_arena *arena,
                            gt_error *error) {
    const char *cell = gt_table_cell(table, own->column);
    double number = NAN;
    if (gt_is_missing(cell)) {
        return GT_OK;
    }
    const bool held = gt_table_holds_number(table, own->column);
    const bool truth = held && gt_read_truth(cell, &number);
    own->truths += truth;
    own->numbers += held && !truth;
    if (!held && own->words++ == 0) {
        own->word_line = table->csv->line;
        own->word = gt_arena_copy(arena, cell);
    }
    GT_TRY(held && is_action ? gt_table_number(table, own->column, &number, error) : GT_OK);
    /* A column of measurements is not worth listing to its end. */
    if (!held || truth || own->listed || own->count < GT_MAX_LEVELS) {
        enter(own, (entry){cell, is_action ? number : NAN, 1}, arena);
    }
    return gt_arena_check(arena, error);
}

static gt_status refuse_word(const gt_table *table, const tally *own, const char *remedy,
                             gt_error *error) {
    return GT_REFUSE(error, "%s:%ld: column \"%s\" holds \"%.60s\", which is not a number; %s",
                     table->path, own->word_line, table->names[own->column], own->word, remedy);
}

static const char *const *list_names(const entry *entries, int count, gt_arena *arena) {
    const char **names = GT_NEW(arena, const char *, count);
    for (int i = 0; names && i < count; i++) {
        gt_text text = {0};
        double truth = 0;
        if (isnan(entries[i].number) || gt_read_truth(entries[i].text, &truth)) {
            gt_text_add(&text, "%s", entries[i].text);
        } else {
            gt_text_add_number(&text, entries[i].number);
        }
        names[i] = gt_arena_copy(arena, text.data);
        arena->failed |= text.failed;
        gt_text_free(&text);
    }
    return names;
}

static gt_status settle_actions(const gt_table *table, tally *own,
                                const gt_table_settings *settings, gt_visits *visits,
                                gt_error *error) {
    const char *name = table->names[own->column];
    const bool amounts = own->count > MOST_NUMBERED_ACTIONS && own->numbers > own->words;
    if (own->count < 2) {
        return GT_REFUSE(
            error, "%s: column \"%s\" holds %s, so there is no choice to learn; check --action",
            table->path, name, own->count ? "one action only" : "no action");
    }
    if (settings->action_type == GT_ACTIONS_CONTINUOUS ||
        (settings->action_type == GT_ACTIONS_AUTO && !settings->actions && amounts)) {
        gt_text_add(&visits->notes, "%s: took column \"%s\" for an amount, such as a dose\n",
                    table->path, name);
        visits->spaces = (gt_spaces){
            .action_count = 1, .action_names = &visits->schema.action, .continuous = true};
        GT_TRY(gt_spaces_copy(&visits->spaces, &visits->spaces, &visits->arena, error));
        return own->words ? refuse_word(table, own, "mend it, or add --action-type named", error)
                          : GT_OK;
    }
    if (own->count > GT_MAX_NAMED_ACTIONS) {
        return GT_REFUSE(error, "%s: column \"%s\" holds over %d actions; group them", table->path,
                         name, GT_MAX_NAMED_ACTIONS);
    }
    if (own->words > 0) {
        qsort(own->entries, (size_t)own->count, sizeof(entry), commonest_first);
    }
    visits->spaces =
        (gt_spaces){.action_count = own->count,
                    .action_names = list_names(own->entries, own->count, &visits->arena),
                    .named_actions = true};
    GT_TRY(gt_arena_check(&visits->arena, error));
    return settings->actions ? gt_error_at(gt_actions_parse(settings->actions, &visits->spaces,
                                                            &visits->arena, error),
                                           "--actions", error)
                             : GT_OK;
}

static const gt_column *find_known(const gt_table *table, int column, const gt_schema *known) {
    for (int i = 0; known && i < known->column_count; i++) {
        if (gt_column_find(table, known->columns[i].name) == column) {
            return &known->columns[i];
        }
    }
    return NULL;
}

/* Adds the column to the schema, or says why not. */
static gt_status settle_column(gt_visit_source *source, tally *own, const gt_column *known,
                               gt_visits *visits, gt_error *error) {
    const gt_table *table = &source->table;
    gt_column column = {gt_arena_copy(&visits->arena, table->names[own->column]), NAN};
    const int cells = own->numbers + own->truths + own->words;
    if (known) {
        column = (gt_column){column.name, known->fill, known->level_count, known->levels};
    } else if (own->words > 0 && !own->listed && own->numbers > own->words) {
        return refuse_word(table, own, "mend it, or name the column in --categories or --ignore",
                           error);
    } else if (own->words > 0 || own->listed) {
        if (own->count > GT_MAX_LEVELS && (own->count > MOST_WORDS || 2 * own->count > cells)) {
            gt_text_add(&visits->notes,
                        "%s: left out column \"%s\", whose text is too varied for a category\n",
                        table->path, column.name);
            return GT_OK;
        }
        qsort(own->entries, (size_t)own->count, sizeof(entry), commonest_first);
        column.level_count = GT_MIN(own->count, GT_MAX_LEVELS);
        qsort(own->entries, (size_t)column.level_count, sizeof(entry), compare_entries);
        column.levels = list_names(own->entries, column.level_count, &visits->arena);
    }
    source->columns[visits->schema.column_count] = own->column;
    visits->schema.columns[visits->schema.column_count++] = column;
    return gt_arena_check(&visits->arena, error);
}

/* tallies: [1 + count], the action's first */
static gt_status count_cells(gt_table *table, tally *tallies, int count, gt_monitor *monitor,
                             gt_error *error) {
    gt_monitor_begin(monitor, "surveying", "rows", 0, 0);
    for (bool found = true;;) {
        GT_TRY(gt_table_next(table, &found, error));
        if (!found) {
            return GT_OK;
        }
        for (int i = 0; i <= count; i++) {
            GT_TRY(count_cell(&tallies[i], table, i == 0, &table->arena, error));
        }
        GT_TRY(gt_monitor_advance(monitor, 1, error));
    }
}

static gt_status survey(gt_visit_source *source, gt_visits *visits, const gt_schema *known,
                        const gt_spaces *actions, const gt_table_settings *settings,
                        gt_monitor *monitor, gt_error *error) {
    gt_table *table = &source->table;
    gt_table_settings named = *settings;
    gt_columns offered;
    gt_columns categories;
    GT_TRY(gt_source_open(source, visits, true, settings, error));
    named.id = table->names[source->id];
    named.time = table->names[source->time];
    named.action = table->names[source->action];
    GT_TRY(gt_columns_offered(table, &named, &offered, error));
    GT_TRY(
        gt_columns_listed(table, settings->categories, "check --categories", &categories, error));
    tally *tallies = GT_NEW(&table->arena, tally, 1 + offered.count);
    for (int i = 0; tallies && i <= offered.count; i++) {
        const int column = i == 0 ? source->action : offered.at[i - 1];
        tallies[i] = (tally){column, i == 0 || gt_columns_hold(&categories, column),
                             .entries = GT_NEW(&table->arena, entry, MOST_WORDS + 1)};
    }
    visits->schema.columns = GT_NEW(&visits->arena, gt_column, offered.count);
    GT_TRY(gt_arena_check(&table->arena, error));
    GT_TRY(gt_arena_check(&visits->arena, error));
    gt_table_focus(table, &source->action, 1);
    GT_TRY(count_cells(table, tallies, offered.count, monitor, error));
    visits->spaces = actions ? *actions : visits->spaces;
    GT_TRY(actions ? GT_OK : settle_actions(table, tallies, settings, visits, error));
    for (int i = 1; i <= offered.count; i++) {
        GT_TRY(settle_column(source, &tallies[i], find_known(table, tallies[i].column, known),
                             visits, error));
    }
    return gt_source_load(source, visits, settings, monitor, error);
}

gt_status gt_visits_survey(gt_visits *visits, const char *path, const gt_schema *known,
                           const gt_spaces *actions, const gt_table_settings *settings,
                           gt_monitor *monitor, gt_error *error) {
    gt_visit_source source = {0};
    *visits = (gt_visits){.path = path, .schema = {"id", "time", "action"}};
    if (known) {
        visits->schema = (gt_schema){known->id, known->time, known->action, known->dates};
    }
    gt_status status = survey(&source, visits, known, actions, settings, monitor, error);
    gt_table_close(&source.table);
    return status;
}
