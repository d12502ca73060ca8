/* A column `ahead` leads a column `behind` if ahead[t] equals behind[t + 1]. Either `ahead` is the
 * next observation, or `behind` is a past one, as in a stack of frames, and both are fair inputs.
 * The equality cannot tell which. The action can: it causes the change from `behind` to `ahead` in
 * the first case, and the previous action did in the second. Where that is unclear, the names
 * decide. */
#include "data/future_columns.h"

#include "base/floats.h"
#include "base/moments.h"

#include <string.h>

enum { ROWS_SEARCHED = 2000, NO_ROW = -1 };

/* With fewer changes than this, two columns may match by chance. */
enum { MIN_CHANGES = 16 };
/* A pair is given up early once it has this many more mismatches than matches. */
enum { MAX_MISMATCH_LEAD = 8 };

/* Values match if they differ by at most this share of the step's change. It allows for rounding.
 */
static const double TOLERANCE = 0.02;
/* Measurements may mismatch on this share of the steps, since the end of an episode may be
 * unmarked. Whole numbers match by chance more easily, and are allowed fewer. */
static const double MAX_MISMATCHES = 0.1;
static const double MAX_WHOLE_MISMATCHES = 0.01;

/* One action explains a change better than the other if its R2 is higher by this margin. */
static const double R2_MARGIN = 0.1;
/* An R2 from here on outweighs the names. */
static const double DECISIVE_R2 = 0.9;

static const char PAST_WORDS[] = "prev|previous|prior|last|past|old|before|lag|lagged|tm|ago|"
                                 "delayed|history|hist";

/* The first rows of the log. Its series are the inputs, and then the action's columns. */
typedef struct {
    int input_count;
    int series_count;
    int rows;
    float *values;  /* [series_count][ROWS_SEARCHED]; NaN for a cell that is missing */
    int *changes;   /* [series_count]: the steps on which each changes */
    int *following; /* [rows]: the next row of the same episode, or NO_ROW */
} log_preview;

static float *series_at(const log_preview *preview, int series) {
    return &preview->values[(size_t)series * ROWS_SEARCHED];
}

/* A word gets an arbitrary whole number, which is the same wherever it appears. */
static float preview_cell(const gt_table *table, int column) {
    const char *cell = gt_table_cell(table, column);
    double value = 0;
    if (gt_is_missing(cell)) {
        return NAN;
    }
    if (gt_read_number(cell, '.', &value) || gt_read_number(cell, ',', &value) ||
        gt_read_boolean(cell, &value)) {
        return (float)gt_clamp(value, -FLT_MAX, FLT_MAX);
    }
    uint16_t hash = 0;
    for (; *cell; cell++) {
        hash = (uint16_t)(31 * hash + (unsigned char)*cell);
    }
    return hash;
}

/* It stops at a bad row, which is reported when the table is read in earnest. */
static void read_preview(log_preview *preview, gt_table *table, const gt_episode_marks *marks,
                         const gt_columns *inputs, const gt_columns *actions) {
    gt_episode_reader episodes = {.marks = marks};
    int last_rows[ROWS_SEARCHED]; /* of each episode so far */
    bool has_row = false;
    gt_table_rewind(table);
    while (preview->rows < ROWS_SEARCHED && gt_table_next(table, &has_row, NULL) == GT_OK &&
           has_row) {
        const int known_episodes = episodes.count;
        int episode = 0;
        if (gt_episode_read(&episodes, table, &episode, NULL) != GT_OK) {
            break;
        }
        const int row = preview->rows++;
        preview->following[row] = NO_ROW;
        if (episode < known_episodes) {
            preview->following[last_rows[episode]] = row;
        }
        last_rows[episode] = row;
        for (int i = 0; i < inputs->count; i++) {
            series_at(preview, i)[row] = preview_cell(table, inputs->indices[i]);
        }
        for (int k = 0; k < actions->count; k++) {
            series_at(preview, inputs->count + k)[row] = preview_cell(table, actions->indices[k]);
        }
    }
    gt_episode_reader_free(&episodes);
    gt_table_rewind(table);
}

static void count_changes(log_preview *preview) {
    for (int series = 0; series < preview->series_count; series++) {
        const float *values = series_at(preview, series);
        for (int row = 0; row < preview->rows; row++) {
            const int next = preview->following[row];
            if (next != NO_ROW && values[next] != values[row]) {
                preview->changes[series]++;
            }
        }
    }
}

static bool leads(const log_preview *preview, int first, int second) {
    /* Two columns that hardly change, as one-hot ones do, would be compared to their last row. */
    if (preview->changes[second] < MIN_CHANGES) {
        return false;
    }
    const float *ahead = series_at(preview, first);
    const float *behind = series_at(preview, second);
    int matches = 0;
    int mismatches = 0;
    bool is_whole = true;
    for (int row = 0; row < preview->rows; row++) {
        const int next = preview->following[row];
        if (next == NO_ROW) {
            continue;
        }
        const double change = fabs((double)behind[next] - behind[row]);
        const double miss = fabs((double)behind[next] - ahead[row]);
        /* A step on which nothing changes shows nothing, and nor does a missing value. */
        if (miss > TOLERANCE * change) {
            mismatches++;
        } else if (change > 0 && !isnan(miss)) {
            matches++;
            is_whole &= behind[next] == floorf(behind[next]);
        }
        if (mismatches > matches + MAX_MISMATCH_LEAD) {
            return false;
        }
    }
    const double allowed = is_whole ? MAX_WHOLE_MISMATCHES : MAX_MISMATCHES;
    return matches >= MIN_CHANGES && mismatches <= allowed * (matches + mismatches);
}

/* The series that an input leads, or -1. Two that take turns lead each other, and do not count. */
static int find_led(const log_preview *preview, int input) {
    for (int other = 0; other < preview->series_count; other++) {
        if (other != input && leads(preview, input, other) && !leads(preview, other, input)) {
            return other;
        }
    }
    return -1;
}

/* The R2 of ahead - behind on one column of the action, of the same step or of the one before. */
static double change_r2(const log_preview *preview, int ahead, int behind, int action,
                        bool of_previous_step) {
    gt_moments changes = {0};
    gt_moments actions = {0};
    double products = 0;
    for (int row = 0; row < preview->rows; row++) {
        const int at = of_previous_step ? preview->following[row] : row;
        if (at == NO_ROW) {
            continue;
        }
        const double change =
            (double)series_at(preview, ahead)[at] - series_at(preview, behind)[at];
        const double taken = series_at(preview, action)[row];
        if (!isnan(change + taken)) {
            gt_moments_add(&changes, change);
            products += (change - changes.mean) * (taken - actions.mean);
            gt_moments_add(&actions, taken);
        }
    }
    const double squares = changes.squares * actions.squares;
    return squares > 0 ? products * products / squares : 0;
}

/* What the two names of a pair suggest. */
typedef enum {
    NAMES_UNRELATED,
    NAMES_OF_ONE_VECTOR, /* They differ only in their numbers, as x0 and x4 do. */
    NAMES_SAY_PAST,      /* as prev_speed does beside speed, or both are in one obs_N */
    NAME_KINDS
} name_kind;

static bool differ_only_in_numbers(const char *a, const char *b) {
    static const char DIGITS[] = "0123456789";
    while (*a && *b) {
        if (strspn(a, DIGITS) > 0 && strspn(b, DIGITS) > 0) {
            a += strspn(a, DIGITS);
            b += strspn(b, DIGITS);
        } else if (*a++ != *b++) {
            return false;
        }
    }
    return *a == *b;
}

static name_kind compare_pair_names(const gt_log_column *first, const gt_log_column *second) {
    const gt_log_name *ahead = &first->name;
    const gt_log_name *behind = &second->name;
    if (gt_log_name_has_word(ahead, GT_FUTURE_WORDS)) {
        return NAMES_UNRELATED;
    }
    const size_t length = strlen(ahead->words);
    const bool adds_suffix =
        strncmp(behind->words, ahead->words, length) == 0 && behind->words[length] == '_';
    const bool share_observation =
        first->role == GT_LOG_OBSERVATION && strcmp(ahead->stem, behind->stem) == 0;
    if (adds_suffix || share_observation || gt_log_name_has_word(behind, PAST_WORDS)) {
        return NAMES_SAY_PAST;
    }
    return differ_only_in_numbers(ahead->words, behind->words) ? NAMES_OF_ONE_VECTOR
                                                               : NAMES_UNRELATED;
}

/* An action moves only some columns directly, so all pairs with one kind of names are judged
 * together, by the highest R2 among them. */
typedef struct {
    double same_step;
    double previous_step;
} action_evidence;

static void add_evidence(action_evidence *evidence, const log_preview *preview, int ahead,
                         int behind) {
    for (int action = preview->input_count; action < preview->series_count; action++) {
        evidence->same_step =
            fmax(evidence->same_step, change_r2(preview, ahead, behind, action, false));
        evidence->previous_step =
            fmax(evidence->previous_step, change_r2(preview, ahead, behind, action, true));
    }
}

typedef enum { IN_PRESENT, IN_DOUBT, IN_FUTURE } column_time;

static column_time classify_column(name_kind names, action_evidence evidence) {
    const double advantage = evidence.same_step - evidence.previous_step;
    if (advantage > R2_MARGIN && evidence.same_step >= DECISIVE_R2) {
        return IN_FUTURE;
    }
    if (names == NAMES_SAY_PAST) {
        return IN_PRESENT;
    }
    if (names == NAMES_UNRELATED) {
        const bool seems_past = advantage < -R2_MARGIN && evidence.previous_step >= DECISIVE_R2;
        return seems_past ? IN_DOUBT : IN_FUTURE;
    }
    return advantage < -R2_MARGIN ? IN_PRESENT : IN_DOUBT;
}

/* An input, and the column that it leads. */
typedef struct {
    int led_column; /* of the table, or -1 */
    bool leads_action;
    name_kind names;
} input_lead;

/* evidence: [NAME_KINDS] */
static input_lead examine_input(const log_preview *preview, const gt_log_column *log,
                                const gt_columns *inputs, const gt_columns *actions, int input,
                                action_evidence *evidence) {
    const int led = find_led(preview, input);
    if (led < 0) {
        return (input_lead){.led_column = -1};
    }
    if (led >= inputs->count) {
        return (input_lead){.led_column = actions->indices[led - inputs->count],
                            .leads_action = true};
    }
    const int column = inputs->indices[led];
    const name_kind names = compare_pair_names(&log[inputs->indices[input]], &log[column]);
    add_evidence(&evidence[names], preview, input, led);
    return (input_lead){.led_column = column, .names = names};
}

/* Only the first column of each verdict gets a note. The note on unused columns lists the rest. */
static void note_column(const gt_table *table, int column, int led_column, column_time time) {
    gt_text_add(table->notes, "%s: column \"%s\" holds what \"%s\" holds one step later",
                table->path, table->names[column], table->names[led_column]);
    if (time == IN_FUTURE) {
        gt_text_add(table->notes, ", so it and any like it were left out as the future; if it is "
                                  "known when acting, list it in --features\n");
    } else {
        gt_text_add(table->notes, "; if it and any like it are known only after acting, leave them "
                                  "out with --ignore\n");
    }
}

gt_status gt_drop_future_columns(gt_table *table, const gt_log_column *log,
                                 const gt_episode_marks *marks, const gt_columns *actions,
                                 gt_columns *inputs, gt_error *error) {
    const int series_count = inputs->count + actions->count;
    log_preview preview = {
        .input_count = inputs->count,
        .series_count = series_count,
        .values = GT_NEW(&table->arena, float, ROWS_SEARCHED *series_count),
        .changes = GT_NEW(&table->arena, int, series_count),
        .following = GT_NEW(&table->arena, int, ROWS_SEARCHED),
    };
    input_lead *found = GT_NEW(&table->arena, input_lead, inputs->count);
    GT_TRY(gt_arena_check(&table->arena, error));
    read_preview(&preview, table, marks, inputs, actions);
    count_changes(&preview);

    action_evidence evidence[NAME_KINDS] = {{0}};
    for (int i = 0; i < inputs->count; i++) {
        found[i] = examine_input(&preview, log, inputs, actions, i, evidence);
    }

    bool is_noted[IN_FUTURE + 1] = {false};
    int kept = 0;
    for (int i = 0; i < inputs->count; i++) {
        column_time time = IN_PRESENT;
        if (found[i].leads_action) {
            time = IN_FUTURE;
        } else if (found[i].led_column >= 0) {
            time = classify_column(found[i].names, evidence[found[i].names]);
        }
        if (time != IN_PRESENT && !is_noted[time]) {
            is_noted[time] = true;
            note_column(table, inputs->indices[i], found[i].led_column, time);
        }
        if (time != IN_FUTURE) {
            inputs->indices[kept++] = inputs->indices[i];
        }
    }
    inputs->count = kept;
    return GT_OK;
}
