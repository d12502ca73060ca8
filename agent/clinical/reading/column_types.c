#include "clinical/reading/column_types.h"

#include "data/schema.h"
#include "table/measurements.h"

#include <string.h>
#include <strings.h>

/* Labels such as 1st and 2nd, or 3a and 3b, come in no more kinds than this. */
enum { MAX_NUMBERED_LABELS = 10 };

/* On average, a label fills at least this many cells. */
enum { MIN_CELLS_PER_LABEL = 3 };

/* With more kinds of text after its numbers, a column holds names and not units. */
enum { MAX_MIXED_UNITS = 3 };

/* The counts are of distinct values. */
typedef struct {
    int labels;       /* that hold no measurement */
    int measurements; /* of every kind */
    int exact;
    int unreadable; /* pairs, and numbers with a mark */
    bool has_pair;
    bool has_fraction;    /* other than in a limit */
    bool has_spaced_unit; /* as "5 mg" has, and the ward "5W" has not */
    int unit_count;       /* It stops at MAX_MIXED_UNITS + 1. */
    const char *units[MAX_MIXED_UNITS + 1];
} column_profile;

static void add_unit(column_profile *profile, const char *unit) {
    for (int i = 0; i < profile->unit_count; i++) {
        if (gt_compare_names(profile->units[i], unit) == 0) {
            return;
        }
    }
    if (profile->unit_count < GT_COUNT(profile->units)) {
        profile->units[profile->unit_count++] = unit;
    }
}

static void add_measurement(column_profile *profile, const gt_measurement *measurement) {
    profile->measurements++;
    const bool is_limit = measurement->kind == GT_MEASURED_LIMIT;
    if (measurement->kind == GT_MEASURED_EXACT) {
        profile->exact++;
    } else if (!is_limit) {
        profile->unreadable++;
    }
    profile->has_pair |= measurement->kind == GT_MEASURED_PAIR;
    profile->has_fraction |= !is_limit && strpbrk(measurement->number, ".,") != NULL;
    profile->has_spaced_unit |= *measurement->unit && measurement->unit[-1] == ' ';
    if (!is_limit || *measurement->unit) {
        add_unit(profile, measurement->unit);
    }
}

static column_profile profile_column(const gt_value_counts *counts) {
    column_profile profile = {0};
    for (int i = 0; i < counts->distinct; i++) {
        gt_measurement measurement;
        if (gt_split_measurement(counts->values[i].text, &measurement)) {
            add_measurement(&profile, &measurement);
        } else {
            profile.labels++;
        }
    }
    return profile;
}

/* Whether the column repeats a few labels that start with a number, as "4 West" and "1 - mild" do.
 */
static bool has_numbered_labels(const gt_value_counts *counts, const column_profile *profile) {
    if (counts->numbers > 0 || counts->words < MIN_CELLS_PER_LABEL * counts->distinct) {
        return false;
    }
    const bool has_names =
        profile->unit_count > MAX_MIXED_UNITS && !profile->has_fraction && !profile->has_pair;
    return counts->distinct <= (has_names ? GT_MAX_LEVELS : MAX_NUMBERED_LABELS);
}

bool gt_is_meant_as_numbers(const gt_value_counts *counts) {
    if (counts->words == 0 || counts->numbers > counts->words) {
        return true;
    }
    const column_profile profile = profile_column(counts);
    /* Limits alone, such as <65 and >=65, are bands. */
    const bool is_readable = profile.exact > 0 && profile.labels + profile.unreadable == 0;
    if (is_readable && profile.unit_count == 1) {
        return true;
    }
    if (has_numbered_labels(counts, &profile)) {
        return false;
    }
    if (is_readable && profile.has_spaced_unit) {
        return true;
    }
    /* One word, such as "not done", may fill most cells, so it is the distinct values that count.
     */
    return profile.measurements > profile.labels &&
           (counts->numbers > 0 || profile.has_pair || profile.has_fraction ||
            profile.measurements > MAX_NUMBERED_LABELS);
}

/* It goes by the order of names, so that Unicode's other forms of the digits count too. */
static bool starts_with_digit(const char *text) {
    return gt_compare_names(text, "0") >= 0 && gt_compare_names(text, ":") < 0;
}

const gt_distinct_value *gt_find_number(const gt_value_counts *counts) {
    int numbered = 0;
    for (int i = 0; i < counts->distinct; i++) {
        if (starts_with_digit(counts->values[i].text) && ++numbered > MAX_NUMBERED_LABELS) {
            return &counts->values[i];
        }
        gt_measurement measurement;
        if (gt_split_measurement(counts->values[i].text, &measurement) &&
            measurement.kind != GT_MEASURED_LIMIT) {
            return &counts->values[i];
        }
    }
    return NULL;
}

bool gt_may_mean_not_recorded(const char *name) {
    static const char *const NAMES[] = {"unknown",        "unk",       "missing",
                                        "not recorded",   "not known", "not available",
                                        "not documented", "nd",        "nr"};
    return name[strspn(name, "?-*.")] == '\0' || gt_name_is_among(name, NAMES, GT_COUNT(NAMES));
}

/* Whether an action's name says that nothing was done, as "None" does. */
static bool means_no_action(const char *name) {
    static const char *const NAMES[] = {"0",         "no",        "none",         "nothing",
                                        "no action", "no change", "no treatment", "do nothing",
                                        "untreated", "wait"};
    return gt_name_is_among(name, NAMES, GT_COUNT(NAMES));
}

const gt_distinct_value *gt_find_stray_action(const gt_value_counts *actions) {
    const gt_distinct_value *stray = NULL;
    int numbers = 0;
    for (int i = 0; i < actions->distinct; i++) {
        const char *text = actions->values[i].text;
        double truth = 0;
        if (gt_cell_is_number(text) || gt_read_boolean(text, &truth)) {
            numbers++;
        } else if (!strpbrk(text, "0123456789") && !means_no_action(text) &&
                   (!stray || gt_may_mean_not_recorded(text))) {
            stray = &actions->values[i];
        }
    }
    return 2 * numbers > actions->distinct ? stray : NULL;
}

static const char SEPARATORS[] = " _-";

/* What follows `prefix`, in any letter case, at the start of `name`; or NULL. */
static const char *after_prefix(const char *name, const char *prefix) {
    return strncasecmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : NULL;
}

static bool starts_with_negation(const char *name) {
    static const char *const WORDS[] = {"no", "not", "without"};
    for (int i = 0; i < GT_COUNT(WORDS); i++) {
        const char *rest = after_prefix(name, WORDS[i]);
        if (rest && strspn(rest, SEPARATORS) > 0) {
            return true;
        }
    }
    return false;
}

/* "Non-invasive ventilation" is a treatment, so these prefixes count only before another action. */
static bool negates_an_action(const char *name, const char *const *names, int count) {
    static const char *const PREFIXES[] = {"no", "not", "non", "un", "do not", "don't"};
    for (int i = 0; i < GT_COUNT(PREFIXES); i++) {
        const char *rest = after_prefix(name, PREFIXES[i]);
        for (int other = 0; rest && other < count; other++) {
            if (gt_compare_names(rest + strspn(rest, SEPARATORS), names[other]) == 0) {
                return true;
            }
        }
    }
    return false;
}

int gt_find_no_action(const char *const *names, int count) {
    int negation = -1;
    for (int i = 0; i < count; i++) {
        const char *name = names[i];
        if (means_no_action(name)) {
            return i;
        }
        if (negation < 0 && !gt_may_mean_not_recorded(name) &&
            (starts_with_negation(name) || negates_an_action(name, names, count))) {
            negation = i;
        }
    }
    return negation;
}
