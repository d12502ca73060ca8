#include "clinical/reading/time_column.h"

#include "table/numbers.h"

static gt_time_kind kind_of_time(const char *cell) {
    double number = 0;
    if (gt_read_number(cell, '.', &number) || gt_read_number(cell, ',', &number)) {
        return GT_TIMES_NUMBERS;
    }
    return gt_starts_with_time_of_day(cell) ? GT_TIMES_OF_DAY : GT_TIMES_DATES;
}

static bool is_ruled_out(const gt_time_column *times, gt_date_order order) {
    return times->counterexamples[order].line != 0;
}

static void rule_out(gt_time_column *times, gt_date_order order, long line, const char *cell) {
    if (!is_ruled_out(times, order)) {
        times->counterexamples[order].line = line;
        gt_format(times->counterexamples[order].cell.text, sizeof(gt_word), "%s", cell);
    }
}

/* Reads a cell in each order, and records those that fail. Returns false if all do. */
static bool try_date_orders(gt_time_column *times, long line, const char *cell) {
    double seconds[GT_DATE_ORDER_COUNT] = {0};
    bool readable[GT_DATE_ORDER_COUNT] = {false};
    for (gt_date_order order = GT_DAY_FIRST; order <= GT_YEAR_FIRST; order++) {
        readable[order] = gt_read_time(cell, order, &seconds[order]);
        if (!readable[order]) {
            rule_out(times, order, line, cell);
        }
    }
    if (seconds[GT_DAY_FIRST] != seconds[GT_MONTH_FIRST]) {
        rule_out(times, GT_DATES_AUTO, line, cell);
    }
    if (readable[GT_YEAR_FIRST] && seconds[GT_YEAR_FIRST] != seconds[GT_DAY_FIRST] &&
        seconds[GT_YEAR_FIRST] != seconds[GT_MONTH_FIRST]) {
        gt_format(times->short_year.text, sizeof times->short_year, "%s", cell);
    }
    return readable[GT_DAY_FIRST] || readable[GT_MONTH_FIRST] || readable[GT_YEAR_FIRST];
}

gt_status gt_time_column_add(gt_time_column *times, const gt_table *table, int column,
                             gt_error *error) {
    const char *cell = gt_table_cell(table, column);
    const gt_time_kind kind = kind_of_time(cell);
    if (kind != GT_TIMES_NUMBERS && !try_date_orders(times, table->csv->line, cell)) {
        return gt_table_refuse_cell(
            table, column,
            "which is neither a number nor a date such as 2024-01-31 08:30; "
            "mend it, or remove the row",
            error);
    }
    if (times->kind != GT_TIMES_UNSEEN && times->kind != kind) {
        return gt_table_refuse_cell(
            table, column, "but the column mixes times of day, numbers and dates; use one kind",
            error);
    }
    times->kind = kind;
    if (kind == GT_TIMES_NUMBERS && !times->has_plain_number) {
        times->has_plain_number = !gt_is_compact_date(cell);
    }
    return GT_OK;
}

void gt_time_column_choose_kind(gt_time_column *times, gt_date_order asked, gt_visits *visits) {
    const gt_schema *schema = &visits->schema;
    const bool learnt_from_numbers =
        gt_schema_reads_time(schema) && schema->time_unit == GT_TABLE_TIME_UNIT;
    if (times->kind != GT_TIMES_NUMBERS || times->has_plain_number || learnt_from_numbers) {
        return;
    }
    times->kind = GT_TIMES_DATES;
    if (asked == GT_DATES_AUTO) {
        gt_text_add(&visits->notes,
                    "%s: took the numbers in column \"%s\" for dates, as 20240131 is 31 January "
                    "2024; --dates ymd confirms that\n",
                    visits->path, schema->time);
    }
}

/* Refuses the cell that rules out the schema's order. */
static gt_status refuse_order(const gt_time_column *times, gt_date_order asked,
                              const gt_visits *visits, gt_error *error) {
    const gt_date_order order = visits->schema.dates;
    char cause[200] = "but that is no date in the order of --dates; mend one or the other";
    if (order == GT_DATES_AUTO) {
        gt_format(cause, sizeof cause,
                  "which is ambiguous: its day or its month may come first; say which with "
                  "--dates dmy, mdy or ymd");
    } else if (asked == GT_DATES_AUTO) {
        gt_format(cause, sizeof cause,
                  "with the day first, but line %ld has \"%s\", with the month first; use one "
                  "order, or name it with --dates",
                  times->counterexamples[GT_DAY_FIRST].line,
                  times->counterexamples[GT_DAY_FIRST].cell.text);
    }
    return GT_REFUSE(error, "%s:%ld: column \"%s\" holds \"%s\", %s", visits->path,
                     times->counterexamples[order].line, visits->schema.time,
                     times->counterexamples[order].cell.text, cause);
}

gt_status gt_time_column_choose_order(const gt_time_column *times, gt_date_order asked,
                                      gt_visits *visits, gt_error *error) {
    gt_schema *schema = &visits->schema;
    if (asked != GT_DATES_AUTO) {
        schema->dates = asked;
    } else if (is_ruled_out(times, GT_DAY_FIRST)) {
        schema->dates = GT_MONTH_FIRST;
    } else if (is_ruled_out(times, GT_MONTH_FIRST)) {
        schema->dates = GT_DAY_FIRST;
    }
    if (is_ruled_out(times, schema->dates)) {
        return refuse_order(times, asked, visits, error);
    }
    const bool year_might_come_first = times->short_year.text[0] != '\0';
    if (year_might_come_first && asked == GT_DATES_AUTO && schema->dates != GT_YEAR_FIRST) {
        gt_text_add(&visits->notes,
                    "%s: took the year to come last in dates such as \"%s\"; if it comes "
                    "first, add --dates ymd\n",
                    visits->path, times->short_year.text);
    }
    return GT_OK;
}

void gt_time_column_choose_unit(const gt_time_column *times, gt_visits *visits) {
    gt_schema *schema = &visits->schema;
    const gt_time_unit unit = times->kind == GT_TIMES_NUMBERS ? GT_TABLE_TIME_UNIT : GT_DAYS;
    if (gt_schema_reads_time(schema) && schema->time_unit != GT_ANY_TIME_UNIT &&
        schema->time_unit != unit) {
        const char *mismatch =
            "numbers, but the model counts time in days; check that they are days";
        if (unit == GT_DAYS) {
            mismatch = "dates, which count in days, but the model learnt from numbers; give the "
                       "times in the unit of those";
        }
        gt_text_add(&visits->notes, "%s: warning: column \"%s\" holds %s\n", visits->path,
                    schema->time, mismatch);
    }
    schema->time_unit = unit;
}
