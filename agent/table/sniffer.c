#include "table/sniffer.h"

#include "table/names.h"
#include "table/numbers.h"

#include <limits.h>
#include <string.h>
#include <strings.h>

/* One expected name outweighs any number of other cells. */
enum { ROWS_SEARCHED = 100, EXPECTED_NAME_SCORE = GT_MAX_COLUMNS };
static const char USUAL_SEPARATORS[] = ",;\t|";
static const char NO_SEPARATOR = '\x7f';

typedef struct {
    long score;
    char separator;
    gt_csv_position position;
} header_candidate;

/* Whether the cell is a row of numbers that the wrong separator has left in one piece. */
static bool starts_with_numbers(const char *cell) {
    const size_t length = strspn(cell, "0123456789+-.eE,;|\t ");
    const size_t first_length = strcspn(cell, ",;|\t ");
    const bool starts_like_number = strchr("0123456789+-.", *cell) != NULL;
    return starts_like_number && first_length + 1 < length &&
           strcspn(cell + first_length, "0123456789") < length - first_length;
}

static bool may_be_name(const char *cell) {
    return *cell && !gt_cell_is_number(cell) && !starts_with_numbers(cell) &&
           strcasecmp(cell, "true") != 0 && strcasecmp(cell, "false") != 0;
}

/* How much the row that was read last looks like the header. */
static long score_row(const gt_csv *csv, const char *const *expected, int expected_count) {
    long score = 0;
    for (int column = 0; column < csv->count; column++) {
        const char *cell = csv->cells[column];
        if (!may_be_name(cell)) {
            continue;
        }
        score++;
        for (int i = 0; i < expected_count; i++) {
            if (gt_compare_names(cell, expected[i]) == 0) {
                score += EXPECTED_NAME_SCORE;
            }
        }
    }
    return score;
}

/* Reads the next rows with the present separator, and updates `best`. The earlier row wins a tie.
 */
static void search_rows(gt_csv *csv, const char *const *expected, int expected_count,
                        header_candidate *best) {
    for (int row = 0; row < ROWS_SEARCHED; row++) {
        header_candidate candidate = {.separator = csv->separator, .position = gt_csv_tell(csv)};
        if (gt_csv_next(csv, NULL) == GT_OK) {
            candidate.score = score_row(csv, expected, expected_count);
            if (candidate.score > best->score) {
                *best = candidate;
            }
        } else if (csv->count == GT_MAX_COLUMNS) {
            /* A row that is too wide wins, so that reading it as the header reports its width. */
            candidate.score = LONG_MAX;
            *best = candidate;
        }
    }
}

/* Reads Excel's line "sep=;" and returns its separator. Without one, reads nothing and returns 0.
 */
static char read_declared_separator(gt_csv *csv) {
    const gt_csv_position start = gt_csv_tell(csv);
    char head[8] = "";
    const char *declaration = head;
    if (fgets(head, sizeof head, csv->stream) && *head == '"') {
        declaration++;
    }
    gt_csv_seek(csv, start);
    const size_t key_length = strlen("sep=");
    const char separator = declaration[key_length];
    if (strncasecmp(declaration, "sep=", key_length) != 0 || separator == '\0' ||
        strchr("\r\n\"", separator)) {
        return '\0';
    }
    csv->separator = NO_SEPARATOR;
    gt_csv_next(csv, NULL);
    return separator;
}

gt_status gt_csv_refuse_headless(const gt_csv *csv, gt_error *error) {
    return GT_REFUSE(error,
                     "%s:1: no row names the columns; put a header first, with a name for each "
                     "column. numpy.savetxt() takes it as header=",
                     csv->path);
}

gt_status gt_csv_sniff(gt_csv *csv, const char *const *expected, int expected_count,
                       gt_csv_layout *layout, gt_error *error) {
    const char declared[] = {read_declared_separator(csv), '\0'};
    const char *separators = *declared ? declared : USUAL_SEPARATORS;
    const gt_csv_position first_row = gt_csv_tell(csv);
    header_candidate best = {0};
    for (const char *separator = separators; *separator; separator++) {
        csv->separator = *separator;
        gt_csv_seek(csv, first_row);
        search_rows(csv, expected, expected_count, &best);
    }
    if (best.score == 0) {
        return gt_csv_refuse_headless(csv, error);
    }
    csv->separator = best.separator;
    *layout = (gt_csv_layout){.first_row = first_row, .header = best.position};
    return GT_OK;
}
