#include "clinical/reading/missing_words.h"

#include "base/list.h"
#include "table/columns.h"
#include "table/measurements.h"

#include <math.h>
#include <string.h>

static gt_status parse_list(const char *text, gt_arena *arena, gt_list *list, gt_error *error) {
    *list = (gt_list){0};
    if (!text) {
        return GT_OK;
    }
    return gt_error_at(gt_list_parse(text, "word", arena, list, error), "--missing", error);
}

static bool contains(const gt_list *list, const char *word) {
    for (int i = 0; i < list->count; i++) {
        if (strcmp(list->items[i], word) == 0) {
            return true;
        }
    }
    return false;
}

static bool needs_quotes(const char *word) {
    for (; *word; word++) {
        if ((unsigned char)*word <= ' ' || *word == ',' || *word == '"') {
            return true;
        }
    }
    return false;
}

/* Quotes the word as gt_list_parse() expects, and so that the rules' comment is not taken for a
 * remark. A control character would not survive there, and matches as a space does. */
static void add_word(gt_text *text, const char *word) {
    const char *quote = needs_quotes(word) ? "\"" : "";
    gt_text_add(text, "%s%s", text->length > 0 ? ", " : "", quote);
    for (; *word; word++) {
        if (*word == '"') {
            gt_text_add(text, "\"");
        }
        gt_text_add_bytes(text, (unsigned char)*word < ' ' ? " " : word, 1);
    }
    gt_text_add(text, "%s", quote);
}

gt_status gt_missing_words_join(const char **list, const char *more, gt_arena *arena,
                                gt_error *error) {
    if (!more) {
        return GT_OK;
    }
    gt_list known;
    gt_list added;
    GT_TRY(parse_list(*list, arena, &known, error));
    GT_TRY(parse_list(more, arena, &added, error));
    gt_text text = {0};
    for (int i = 0; i < known.count; i++) {
        add_word(&text, known.items[i]);
    }
    for (int i = 0; i < added.count; i++) {
        if (!contains(&known, added.items[i])) {
            add_word(&text, added.items[i]);
        }
    }
    *list = gt_arena_copy(arena, text.data);
    arena->failed |= text.failed;
    gt_text_free(&text);
    return gt_arena_check(arena, error);
}

/* NaN if the text is no number. */
static double number_in(const char *text, const gt_table *table) {
    const bool has_commas = table->decimal_mark == ',';
    double number = NAN;
    if (gt_read_number(text, has_commas ? ',' : '.', &number) ||
        gt_read_number(text, has_commas ? '.' : ',', &number)) {
        return number;
    }
    return NAN;
}

gt_status gt_missing_words_parse(gt_missing_words *missing, const char *list, gt_table *table,
                                 gt_error *error) {
    gt_list items;
    GT_TRY(parse_list(list, &table->arena, &items, error));
    missing->count = items.count;
    missing->words = GT_NEW(&table->arena, gt_missing_word, items.count);
    GT_TRY(gt_arena_check(&table->arena, error));
    for (int i = 0; i < items.count; i++) {
        gt_missing_word *word = &missing->words[i];
        const char *text = items.items[i];
        const int name_length = (int)strcspn(text, "=");
        const char *name = gt_arena_format(&table->arena, "%.*s", name_length, text);
        GT_TRY(gt_arena_check(&table->arena, error));
        word->column = text[name_length] ? gt_column_find(table, name) : -1;
        word->text = word->column >= 0 ? &text[name_length + 1] : text;
        if (!gt_parse_number(word->text, &word->number)) {
            word->number = NAN;
        }
    }
    return GT_OK;
}

/* A number matches by its value, so that -999 stands for -999.0 and "-999 mg" too. */
static bool matches(const gt_missing_word *word, const gt_table *table, const char *cell) {
    if (isnan(word->number)) {
        return gt_compare_names(cell, word->text) == 0;
    }
    const double number = number_in(cell, table);
    if (!isnan(number)) {
        return number == word->number;
    }
    gt_measurement measurement;
    return gt_split_measurement(cell, &measurement) && measurement.kind == GT_MEASURED_EXACT &&
           number_in(measurement.number, table) == word->number;
}

bool gt_missing_words_match(const gt_missing_words *missing, const gt_table *table, int column) {
    const char *cell = gt_table_cell(table, column);
    if (gt_is_missing(cell) || strcmp(cell, ".") == 0) {
        return true;
    }
    for (int i = 0; i < missing->count; i++) {
        const gt_missing_word *word = &missing->words[i];
        if ((word->column < 0 || word->column == column) && matches(word, table, cell)) {
            return true;
        }
    }
    return false;
}
