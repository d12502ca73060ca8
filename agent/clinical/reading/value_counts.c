#include "clinical/reading/value_counts.h"

#include "data/schema.h"
#include "table/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int compare_values(const void *first, const void *second) {
    const gt_distinct_value *a = first;
    const gt_distinct_value *b = second;
    if (isnan(a->number) && isnan(b->number)) {
        return gt_compare_names(a->text, b->text);
    }
    if (isnan(a->number) || a->number > b->number) {
        return 1;
    }
    if (isnan(b->number) || a->number < b->number) {
        return -1;
    }
    return 0;
}

static int commonest_first(const void *first, const void *second) {
    const gt_distinct_value *a = first;
    const gt_distinct_value *b = second;
    if (a->count != b->count) {
        return b->count - a->count;
    }
    return compare_values(a, b);
}

/* Of several spellings of a value it keeps the first in ASCII order, so that the order of the rows
 * does not matter. */
static void count_again(gt_distinct_value *value, const char *spelling, gt_arena *arena) {
    value->count++;
    if (strcmp(spelling, value->text) < 0) {
        const char *copy = gt_arena_copy(arena, spelling);
        if (copy) {
            value->text = copy;
        }
    }
}

/* Finds the value by binary search, or inserts it in its place. */
static void count_value(gt_value_counts *counts, const char *text, double number, gt_table *table) {
    gt_arena *arena = &table->arena;
    if (counts->distinct > GT_MAX_DISTINCT_VALUES) {
        return;
    }
    gt_distinct_value value = {
        .text = text, .number = number, .count = 1, .line = table->csv->line};
    int low = 0;
    int high = counts->distinct;
    while (low < high) {
        const int middle = (low + high) / 2;
        const int order = compare_values(&value, &counts->values[middle]);
        if (order == 0) {
            count_again(&counts->values[middle], text, arena);
            return;
        }
        if (order < 0) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    value.text = gt_arena_copy(arena, text);
    if (value.text) {
        memmove(&counts->values[low + 1], &counts->values[low],
                (size_t)(counts->distinct - low) * sizeof value);
        counts->values[low] = value;
        counts->distinct++;
    }
}

gt_status gt_value_counts_init(gt_value_counts *counts, gt_table *table, int column,
                               gt_column_role role, gt_error *error) {
    *counts = (gt_value_counts){
        .column = column,
        .role = role,
        .values = GT_NEW(&table->arena, gt_distinct_value, GT_MAX_DISTINCT_VALUES + 1),
    };
    return gt_arena_check(&table->arena, error);
}

gt_status gt_value_counts_add(gt_value_counts *counts, gt_table *table, gt_error *error) {
    const char *cell = gt_table_cell(table, counts->column);
    const bool is_word = !gt_table_holds_number(table, counts->column);
    double truth = 0;
    if (is_word) {
        counts->words++;
    } else if (gt_read_boolean(cell, &truth)) {
        counts->booleans++;
    } else {
        counts->numbers++;
        /* A column of measurements is not worth listing to its end. */
        if (counts->role == GT_COLUMN_FEATURE && counts->distinct >= GT_MAX_LEVELS) {
            return GT_OK;
        }
    }
    double number = NAN;
    if (counts->role == GT_COLUMN_ACTION && !is_word) {
        GT_TRY(gt_table_number(table, counts->column, &number, error));
    }
    count_value(counts, cell, number, table);
    return gt_arena_check(&table->arena, error);
}

void gt_value_counts_sort_by_frequency(gt_value_counts *counts) {
    qsort(counts->values, (size_t)counts->distinct, sizeof *counts->values, commonest_first);
}

void gt_value_counts_keep_commonest(gt_value_counts *counts, int limit) {
    gt_value_counts_sort_by_frequency(counts);
    counts->distinct = GT_MIN(counts->distinct, limit);
    qsort(counts->values, (size_t)counts->distinct, sizeof *counts->values, compare_values);
}

/* A number is named in its shortest form, and a word or a boolean as it is spelt. */
static const char *value_name(const gt_distinct_value *value, gt_arena *arena) {
    double truth = 0;
    if (isnan(value->number) || gt_read_boolean(value->text, &truth)) {
        return gt_arena_copy(arena, value->text);
    }
    gt_text text = {0};
    gt_text_add_number(&text, value->number);
    const char *name = gt_arena_copy(arena, text.data);
    arena->failed |= text.failed;
    gt_text_free(&text);
    return name;
}

const char *const *gt_value_counts_names(const gt_value_counts *counts, gt_arena *arena) {
    const char **names = GT_NEW(arena, const char *, counts->distinct);
    if (!names) {
        return NULL;
    }
    for (int i = 0; i < counts->distinct; i++) {
        names[i] = value_name(&counts->values[i], arena);
    }
    return names;
}
