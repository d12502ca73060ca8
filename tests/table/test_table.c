/* The table reader, on the many ways in which people save a table. */
#include "support/check.h"
#include "table/numbers.h"
#include "table/table.h"

#include <glob.h>

#define BYTES(literal) literal, sizeof(literal) - 1

/* The choices of the option decimal. */
enum { DECIMAL_AUTO, DECIMAL_POINT, DECIMAL_COMMA };

/* The notes of the table that was read last. */
static gt_text notes;

static gt_status read_rows(gt_table *table, gt_text *pairs) {
    const int columns[] = {gt_table_find(table, "a"), gt_table_find(table, "b")};
    assert_true(columns[0] >= 0 && columns[1] >= 0);
    gt_table_focus(table, columns, GT_COUNT(columns));
    for (;;) {
        bool found = false;
        GT_TRY(gt_table_next(table, &found, &trouble));
        if (!found) {
            return GT_OK;
        }
        double a = 0;
        double b = 0;
        GT_TRY(gt_table_number(table, columns[0], &a, &trouble));
        GT_TRY(gt_table_number(table, columns[1], &b, &trouble));
        gt_text_add(pairs, "%g %g;", a, b);
    }
}

/* Saves the bytes as a table, and adds the columns a and b of every row, as "a b;a b;". */
static gt_status read_pairs(const char *bytes, size_t count, int decimal, gt_text *pairs) {
    const gt_path path = gt_path_join(scratch_folder().text, "t.csv");
    const gt_text contents = {.data = (char *)bytes, .length = count};
    assert_ok(gt_file_write(path.text, &contents, &trouble));
    const char *const names[] = {"a", "b"};
    const gt_table_settings settings = {.decimal = decimal};
    gt_table table;
    gt_text_free(&notes);
    gt_status status =
        gt_table_open(&table, path.text, names, GT_COUNT(names), &settings, &notes, &trouble);
    if (status == GT_OK) {
        status = read_rows(&table, pairs);
    }
    gt_table_close(&table);
    return status;
}

TEST(every_way_of_saving_a_table_gives_the_same_numbers) {
    const struct {
        const char *bytes;
        size_t count;
        const char *note; /* NULL if there must be none */
    } cases[] = {
        {BYTES("a,b\n1.5,-2\n1234,0.25\n")},
        {BYTES("a;b\r\n1,5;-2\r\n1234;0,25")},
        {BYTES("a\tb\r1,5\t-2\r1.234\t0,25\r")},
        {BYTES("a,b\n\"1,5\",\"-2\"\n\"1 234\",\"0,25\"\n")},
        {BYTES("a,b\n1.5,\xe2\x88\x92"
               "2\n\"1,234\",2.5E-1\n")},
        {BYTES("\xef\xbb\xbf"
               "a,b\n1.5,-2\n1234,.25\n")},
        {BYTES("\xff\xfe"
               "a\0,\0b\0\n\0001\0.\0005\0,\0-\0002\0\n\0001\0002\0003\0004\0,\0.\0002\0005\0")},
        {BYTES("\0a\0,\0b\0\n\0001\0.\0005\0,\0-\0002\0\n\0001\0002\0003\0004\0,\0.\0002\0005")},
        {BYTES("a;b;caf\xe9\n1,5\xa0;-2;\x80\n1234;0,25;\n")},
        {BYTES("\n\n B , A ,\n\n -2 , 1.5 ,\n,,\n0.25,\t\"1234\" ,\n\n"), "empty cells on line 6"},
        {BYTES("sep=;\na;b\n1.5;-2\n1234;0.25\n")},
        {BYTES("# a,b\n1.5,-2\n1234,0.25\n")},
        {BYTES("Ward 7, visits, all of May;;\n;;\na;b\n1,5;-2\n1234;0,25\n"), "header on line 3"},
        {BYTES(",a,b\n0,1.5,-2\n1,1234,0.25\n"), "row index"},
        {BYTES("Unnamed: 0,a,b\n0,1.5,-2\n1,1234,0.25\n"), "row index"},
        {BYTES("a,b\n1.5,-2\na,b\n1234,0.25\n"), "repeated header on line 3"},
    };
    for (int i = 0; i < GT_COUNT(cases); i++) {
        gt_text pairs = {0};
        assert_ok(read_pairs(cases[i].bytes, cases[i].count, DECIMAL_AUTO, &pairs));
        FAIL_UNLESS(strcmp(pairs.data, "1.5 -2;1234 0.25;") == 0, "case %d: %s", i, pairs.data);
        const char *noted = notes.data ? notes.data : "";
        if (cases[i].note) {
            FAIL_UNLESS(strstr(noted, cases[i].note), "case %d notes %s", i, noted);
        } else {
            assert_string_equal(noted, "");
        }
        gt_text_free(&pairs);
    }
}

TEST(what_is_wrong_or_ambiguous_is_named_with_its_place) {
    const struct {
        const char *table;
        const char *message;
    } cases[] = {
        {"a,b\n1,2\n\n3,7o\n", "t.csv:4: column \"b\" holds \"7o\", which is not a number"},
        {"a,b\n1,NA\n", "t.csv:2: column \"b\" holds \"NA\", which is a missing value"},
        {"a,b\n1,1e39\n", "too large"},
        {"a,b\n1,inf\n", "not a number"},
        {"a,b,c\n1,2,\"x\ny\"\n3,4\n", "t.csv:4: the row ends before column \"c\""},
        {"a,b\n1,5,2\n", "t.csv:2: column 3 holds \"2\", but has no name"},
        {"a,b\n1,\"2\n3,4\n", "t.csv:2: the quote that opens column 2 is never closed"},
        {"a,b\n1,\"2\"3\n", "t.csv:2: column 2 goes on after its closing quote"},
        {"a,b,A\n1,2,3\n", "columns 1 and 3 are both named"},
        {"a;b\n1,234;2\n", "t.csv:2: column \"a\" holds \"1,234\", whose mark may"},
        {"a;b\n1.234;2\n", "--decimal"},
        {"a;b;version\n1,250;2;1.0\n", "--decimal"},
        {"a;b\n0,5;2\n0.5;2\n",
         "t.csv:3: column \"a\" holds \"0.5\", but line 2 has a decimal comma"},
        {"1,2\na,b\n3,4\n", "t.csv:1: this row looks like data"},
        {"1,2\n3,4\n", "no row names the columns"},
        {"", "no row names the columns"},
        {"a,b,\xc3\xa9\n1,2,\xe9\n", "t.csv:2: this line is not UTF-8"},
        {"PK\3\4", "workbook"},
    };
    for (int i = 0; i < GT_COUNT(cases); i++) {
        gt_text pairs = {0};
        assert_refused(read_pairs(cases[i].table, strlen(cases[i].table), DECIMAL_AUTO, &pairs),
                       cases[i].message);
        gt_text_free(&pairs);
    }
}

TEST(the_user_can_choose_the_decimal_mark) {
    gt_text pairs = {0};
    assert_ok(read_pairs(BYTES("a;b\n1,234;2\n"), DECIMAL_POINT, &pairs));
    assert_ok(read_pairs(BYTES("a;b\n1,234;2\n"), DECIMAL_COMMA, &pairs));
    assert_string_equal(pairs.data, "1234 2;1.234 2;");
    gt_text_free(&pairs);
}

TEST(short_numbers_round_as_strtod_does) {
    gt_random random = {1};
    for (int trial = 0; trial < 20000; trial++) {
        char text[48];
        double value = 0;
        gt_format(text, sizeof text, "%.*f", trial % 18, 100.0 * gt_random_normal(&random));
        assert_true(gt_read_number(text, '.', &value) && value == strtod(text, NULL));
    }
}

TEST(a_written_cell_is_quoted_and_is_never_a_formula) {
    gt_text text = {0};
    const char *const cells[] = {"=1+1", "-1", "a,\"b\""};
    for (int i = 0; i < GT_COUNT(cells); i++) {
        gt_csv_add_cell(&text, "", cells[i]);
        gt_text_add(&text, " ");
    }
    assert_string_equal(text.data, "'=1+1 -1 \"a,\"\"b\"\"\" ");
    gt_text_free(&text);
}

/* In the csv-spectrum suite, csvs/NAME.csv must give the rows that json/NAME.json lists. */
static void check_spectrum_file(const char *path) {
    const char *name = strrchr(path, '/') + 1;
    char json_path[GT_PATH_SIZE];
    gt_format(json_path, sizeof json_path, "%.*s../json/%.*s.json", (int)(name - path), path,
              (int)(strlen(name) - strlen(".csv")), name);
    json_t *rows = NULL;
    gt_table table;
    bool found = false;
    assert_ok(gt_json_load(json_path, &rows, &trouble));
    assert_ok(gt_table_open(&table, path, NULL, 0, &(gt_table_settings){0}, &notes, &trouble));
    for (size_t index = 0; index < json_array_size(rows); index++) {
        const json_t *row = json_array_get(rows, index);
        assert_ok(gt_table_next(&table, &found, &trouble));
        assert_true(found);
        assert_int_equal(table.columns, json_object_size(row));
        for (int column = 0; column < table.columns; column++) {
            assert_string_equal(gt_table_cell(&table, column),
                                gt_json_get_text(row, table.names[column]));
        }
    }
    assert_ok(gt_table_next(&table, &found, &trouble));
    assert_false(found);
    gt_table_close(&table);
    json_decref(rows);
}

TEST(csv_spectrum_files_give_the_expected_rows) {
    glob_t files;
    if (glob(SOURCE_FOLDER "/../shared/data/csv-spectrum/csvs/*.csv", 0, NULL, &files) != 0) {
        print_message("../shared/data/csv-spectrum is absent\n");
        skip();
    }
    for (size_t i = 0; i < files.gl_pathc; i++) {
        check_spectrum_file(files.gl_pathv[i]);
    }
    globfree(&files);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(every_way_of_saving_a_table_gives_the_same_numbers),
        CASE(what_is_wrong_or_ambiguous_is_named_with_its_place),
        CASE(the_user_can_choose_the_decimal_mark),
        CASE(short_numbers_round_as_strtod_does),
        CASE(a_written_cell_is_quoted_and_is_never_a_formula),
        CASE(csv_spectrum_files_give_the_expected_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
