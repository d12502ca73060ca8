#include "rules/header.h"

#include "base/list.h"
#include "base/path.h"
#include "base/source.h"
#include "table/table.h"

#include <string.h>

static bool has_suffix(const char *word, const char *suffix) {
    return strlen(word) > strlen(suffix) &&
           strcmp(word + strlen(word) - strlen(suffix), suffix) == 0;
}

/* The argument's name without the suffix of its kind, as lactate for lactate_sum. */
static char *stem_of(const char *argument, gt_input_kind kind, gt_arena *arena) {
    size_t length = strlen(argument);
    if (has_suffix(argument, gt_input_suffix(kind))) {
        length -= strlen(gt_input_suffix(kind));
    }
    return gt_arena_format(arena, "%.*s", (int)length, argument);
}

/* Printing */

/* Ends a comment with its value, trimmed as it will be when it is read. */
static void end_comment(gt_text *text, const char *value) {
    gt_text_add_python_comment(text, value + strspn(value, " \t\r\n"));
    while (text->length > 0 && text->data[text->length - 1] == ' ') {
        text->length--;
    }
    gt_text_add(text, "\n");
}

/* Says nothing where the value is the one that a reader assumes. */
static void print_unless_default(gt_text *text, const char *key, const char *value,
                                 const char *default_value) {
    if (strcmp(value, default_value) != 0) {
        gt_text_add(text, "# %s: ", key);
        end_comment(text, value);
    }
}

static void print_column_name(gt_text *text, const char *argument, const char *column) {
    if (strcmp(argument, column) != 0) {
        gt_text_add(text, "# column of %s: ", argument);
        end_comment(text, column);
    }
}

void gt_header_print_task(const char *env, const gt_spaces *spaces, gt_text *text) {
    if (env) {
        gt_text_add(text, "# env: ");
        end_comment(text, env);
    }
    if (spaces->named_actions) {
        gt_text_add(text, "# actions: ");
        gt_actions_print(spaces, text);
        gt_text_add(text, "\n");
    }
}

void gt_header_print_columns(const gt_spaces *spaces, const char *const *arguments, gt_text *text) {
    for (int i = 0; i < spaces->observation_count; i++) {
        print_column_name(text, arguments[i], spaces->observation_names[i]);
    }
    if (gt_spaces_names_show_keys(spaces)) {
        return;
    }
    for (int i = 0; i < spaces->observation_count; i++) {
        gt_text_add(text, "# key of %s: ", arguments[i]);
        end_comment(text, spaces->key_paths[i]);
    }
}

/* Describes one column of the schema, if an argument comes from it. */
static void print_column(const gt_schema *schema, int index, const char *const *arguments,
                         gt_arena *arena, gt_text *text) {
    const gt_column *column = &schema->columns[index];
    const char *stem = NULL;
    bool reads_value = false;
    for (int i = 0; i < schema->input_count; i++) {
        if (schema->inputs[i].column == index) {
            stem = stem_of(arguments[i], schema->inputs[i].kind, arena);
            reads_value = reads_value || gt_needs_fill(schema->inputs[i].kind);
        }
    }
    if (!stem) {
        return;
    }
    print_column_name(text, stem, column->name);
    if (column->unit) {
        gt_text_add(text, "# unit: %s = ", stem);
        end_comment(text, column->unit);
    }
    for (int level = 0; level < column->level_count; level++) {
        if (*column->levels[level]) {
            gt_text_add(text, "# code: %s %d = ", stem, level);
            end_comment(text, column->levels[level]);
        }
    }
    if (reads_value && !isnan(column->fill)) {
        gt_text_add(text, "# fill: %s = ", stem);
        gt_text_add_number(text, column->fill);
        gt_text_add(text, "\n");
    }
}

static void print_trends(const gt_schema *schema, const char *const *arguments, gt_arena *arena,
                         gt_text *text) {
    if (gt_schema_reads_time(schema)) {
        const gt_word unit = gt_choice_word(GT_TIME_UNITS, (int)schema->time_unit);
        print_unless_default(text, "time unit", unit.text, "any");
    }
    for (int i = 0; i < schema->input_count; i++) {
        const char *meaning = gt_input_describe(schema, schema->inputs[i], arena);
        if (meaning && gt_is_trend(schema->inputs[i].kind)) {
            gt_text_add(text, "# trend: %s = ", arguments[i]);
            end_comment(text, meaning);
        }
        if (schema->inputs[i].kind == GT_INPUT_RECENT_SHARE_TREATED) {
            gt_text_add(text, "# fill: %s = ", arguments[i]);
            gt_text_add_number(text, gt_first_share(schema));
            gt_text_add(text, "\n");
        }
    }
}

void gt_header_print_schema(const gt_schema *schema, const char *const *arguments, gt_text *text) {
    print_unless_default(text, "id", schema->id, "id");
    print_unless_default(text, "time", schema->time, "time");
    print_unless_default(text, "action", schema->action, "action");
    print_unless_default(text, "dates", gt_choice_word(GT_DATE_ORDERS, (int)schema->dates).text,
                         "auto");
    print_unless_default(text, "duplicates",
                         gt_choice_word(GT_DUPLICATE_RULES, (int)schema->duplicates).text,
                         "refuse");
    if (schema->missing) {
        print_unless_default(text, "missing", schema->missing, "");
    }
    gt_arena arena = {0};
    for (int index = 0; index < schema->column_count; index++) {
        print_column(schema, index, arguments, &arena, text);
    }
    print_trends(schema, arguments, &arena, text);
    if (arena.failed) {
        text->failed = true;
    }
    gt_arena_free(&arena);
}

/* Reading */

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " \t");
}

static const char *next_line(const char *text) {
    text += strcspn(text, "\r\n");
    return *text ? text + 1 : text;
}

/* What follows the key in the first comment, from `line` down to `def`, that starts with it. NULL
 * if there is none. */
static const char *find_comment(const char *line, const char *key) {
    for (; *line && !starts_with(line, "def"); line = next_line(line)) {
        const char *words = line + strspn(line, "# \t");
        if (*line == '#' && starts_with(words, key)) {
            return words + strlen(key);
        }
    }
    return NULL;
}

/* A copy of the text before any of `ends`, without spaces around it. NULL if that is empty. */
static char *copy_trimmed(const char *text, const char *ends, gt_arena *arena) {
    text = skip_spaces(text);
    int length = (int)strcspn(text, ends);
    while (length > 0 && strchr(" \t", text[length - 1])) {
        length--;
    }
    if (length == 0) {
        return NULL;
    }
    return gt_arena_format(arena, "%.*s", length, text);
}

char *gt_header_value(const char *text, const char *key, gt_arena *arena) {
    const char *value = key ? find_comment(text, key) : NULL;
    if (!value) {
        return NULL;
    }
    /* A task's id is one word, and a remark may follow it. */
    return copy_trimmed(value, strcmp(key, "env:") == 0 ? " \t\r\n" : "\r\n", arena);
}

/* The value of "# key name = value", or NULL. */
static char *find_named_value(const char *text, const char *key, const char *name,
                              gt_arena *arena) {
    if (!name) {
        return NULL;
    }
    for (const char *rest = find_comment(text, key); rest;
         rest = find_comment(next_line(rest), key)) {
        const char *words = skip_spaces(rest);
        if (!starts_with(words, name)) {
            continue;
        }
        const char *sign = skip_spaces(words + strlen(name));
        if (*sign == '=') {
            return copy_trimmed(sign + 1, "\r\n", arena);
        }
    }
    return NULL;
}

char *gt_header_column(const char *text, const char *argument, gt_arena *arena) {
    return gt_header_value(text, gt_arena_format(arena, "column of %s:", argument), arena);
}

gt_status gt_header_key_paths(const char *text, const gt_rules *rules, gt_arena *arena,
                              const char *const **paths, gt_error *error) {
    const char **found = GT_NEW(arena, const char *, rules->inputs);
    GT_TRY(gt_arena_check(arena, error));
    const char *without_key = NULL;
    bool has_one_word_key = false;
    for (int i = 0; i < rules->inputs; i++) {
        const char *argument = rules->names[rules->memory + i];
        found[i] = gt_header_value(text, gt_arena_format(arena, "key of %s:", argument), arena);
        if (found[i]) {
            has_one_word_key |= !strpbrk(found[i], " \t");
        } else {
            without_key = argument;
        }
    }
    /* Several words about only some of the arguments are their author's remarks. */
    if (has_one_word_key && without_key) {
        return GT_REFUSE(error, "other arguments have a key, and %s has none; add \"# key of %s:\"",
                         without_key, without_key);
    }
    if (rules->inputs > 0 && !without_key) {
        *paths = found;
    }
    return GT_OK;
}

bool gt_header_has(const char *text, const char *key) {
    return find_comment(text, key) != NULL;
}

/* Whether a comment is "# trend: NAME = ...", with the name of a trend. */
static bool declares_trend(const char *text) {
    for (const char *rest = find_comment(text, "trend:"); rest;
         rest = find_comment(next_line(rest), "trend:")) {
        const char *words = skip_spaces(rest);
        const int length = (int)strcspn(words, "= \t\r\n");
        gt_path name;
        gt_format(name.text, sizeof name.text, "%.*s", length, words);
        int stem_length = 0;
        if (*skip_spaces(words + length) == '=' &&
            gt_is_trend(gt_input_by_name(name.text, &stem_length).kind)) {
            return true;
        }
    }
    return false;
}

bool gt_header_describes_table(const char *text) {
    return gt_header_has(text, "fill:") || gt_header_has(text, "code:") || declares_trend(text);
}

bool gt_rules_read_visits(const char *text, const gt_rules *rules) {
    if (gt_header_has(text, "env:") || rules->start) {
        return false;
    }
    if (rules->memory > 0) {
        return true;
    }
    if (rules->leaf_kind != GT_RETURNS_ACTION) {
        return false;
    }
    for (int i = 0; i < rules->inputs; i++) {
        if (strcmp(rules->names[i], "previous_action") == 0) {
            return true;
        }
    }
    return gt_header_describes_table(text);
}

/* Reads the codes and the fill of the column whose arguments have that stem. */
static gt_status read_column(const char *text, const char *stem, gt_column *column, gt_arena *arena,
                             gt_error *error) {
    const char *fill = find_named_value(text, "fill:", stem, arena);
    const char **levels = GT_NEW(arena, const char *, GT_MAX_LEVELS);
    GT_TRY(gt_arena_check(arena, error));
    column->levels = levels;
    for (int level = 0; level < GT_MAX_LEVELS; level++) {
        const char *name = gt_arena_format(arena, "%s %d", stem, level);
        levels[level] = find_named_value(text, "code:", name, arena);
        if (levels[level]) {
            column->level_count = level + 1;
        } else {
            levels[level] = ""; /* No cell matches this, since an empty cell is missing. */
        }
    }
    column->unit = find_named_value(text, "unit:", stem, arena);
    column->fill = NAN;
    if (fill && !gt_parse_number(fill, &column->fill)) {
        return GT_REFUSE(error, "the fill of %s is \"%s\"; give each fill a line and one number",
                         stem, fill);
    }
    return GT_OK;
}

static bool is_action_column(const gt_schema *schema, const char *stem, gt_arena *arena) {
    const char *const *identifier = gt_identifiers(&schema->action, 1, false, arena);
    return identifier && gt_compare_names(*identifier, stem) == 0;
}

static gt_status read_first_share(const char *text, const char *argument, gt_schema *schema,
                                  gt_arena *arena, gt_error *error) {
    const char *fill = find_named_value(text, "fill:", argument, arena);
    double *share = &schema->first_share;
    if (fill && !(gt_parse_number(fill, share) && *share > 0 && *share <= 1)) {
        return GT_REFUSE(error, "the fill of %s is \"%s\"; give a number above 0 and at most 1",
                         argument, fill);
    }
    return GT_OK;
}

/* Adds the argument's input to the schema, and its column if that is new. */
static gt_status read_argument(const char *text, const char *argument, gt_schema *schema,
                               gt_arena *arena, gt_error *error) {
    /* An argument with a comment of its own is a column's value, whatever its name looks like. */
    const bool has_comment =
        gt_header_column(text, argument, arena) || find_named_value(text, "fill:", argument, arena);
    gt_input *input = &schema->inputs[schema->input_count++];
    *input = (gt_input){.kind = GT_INPUT_VALUE, .column = GT_ACTION_COLUMN, .level = GT_NUMERIC};
    int stem_length = 0;
    const gt_input named = gt_input_by_name(argument, &stem_length);
    /* So is one that is named as a trend but not declared, unless the table lacks that column. */
    const bool is_declared = find_named_value(text, "trend:", argument, arena) != NULL;
    if (is_declared && gt_is_of_timeline(named.kind)) {
        *input = named;
        return named.kind == GT_INPUT_RECENT_SHARE_TREATED
                   ? read_first_share(text, argument, schema, arena, error)
                   : GT_OK;
    }
    if (!has_comment && (is_declared || !gt_is_trend(named.kind))) {
        input->kind = named.kind;
    }
    const char *stem = stem_of(argument, input->kind, arena);
    GT_TRY(gt_arena_check(arena, error));
    const char *renamed = gt_header_column(text, stem, arena);
    const bool is_previous_action = !has_comment && strcmp(argument, "previous_action") == 0;
    const bool is_action_sum =
        input->kind == GT_INPUT_SUM && !renamed && is_action_column(schema, stem, arena);
    if (is_previous_action || is_action_sum) {
        return GT_OK;
    }
    const char *name = renamed ? renamed : stem;
    for (input->column = 0; input->column < schema->column_count; input->column++) {
        if (strcmp(schema->columns[input->column].name, name) == 0) {
            return GT_OK;
        }
    }
    gt_column *column = &schema->columns[schema->column_count++];
    column->name = name;
    return read_column(text, stem, column, arena, error);
}

static const char *value_or(const char *text, const char *key, const char *default_value,
                            gt_arena *arena) {
    const char *value = gt_header_value(text, key, arena);
    return value ? value : default_value;
}

/* The index of the choice in the first comment with that key that names one, or -1. */
static int find_choice(const char *text, const char *key, const char *choices, gt_arena *arena) {
    for (const char *rest = find_comment(text, key); rest;
         rest = find_comment(next_line(rest), key)) {
        const char *value = copy_trimmed(rest, "\r\n", arena);
        const int index = value ? gt_choice_index(choices, value) : -1;
        if (index >= 0) {
            return index;
        }
    }
    return -1;
}

/* Whether each item of the list is one word, or is in quotes. */
static bool is_list_of_words(const char *list, gt_arena *arena) {
    bool is_quoted = false;
    for (const char *letter = list; *letter; letter++) {
        if (*letter == '"') {
            is_quoted = !is_quoted;
        }
        const char *next = skip_spaces(letter + 1);
        const bool ends_word = next > letter + 1 && !strchr(", \t", *letter);
        if (!is_quoted && ends_word && *next != ',') {
            return false;
        }
    }
    gt_list items;
    return gt_list_parse(list, "word", arena, &items, NULL) == GT_OK;
}

/* The list of the first "# missing:" comment that is no remark, or NULL. */
static const char *find_missing_words(const char *text, gt_arena *arena) {
    for (const char *rest = find_comment(text, "missing:"); rest;
         rest = find_comment(next_line(rest), "missing:")) {
        const char *list = copy_trimmed(rest, "\r\n", arena);
        if (list && is_list_of_words(list, arena)) {
            return list;
        }
    }
    return NULL;
}

gt_status gt_header_schema(const char *text, const gt_rules *rules, gt_arena *arena,
                           gt_schema *schema, gt_error *error) {
    const int date_order = gt_choice_index(GT_DATE_ORDERS, value_or(text, "dates:", "auto", arena));
    if (date_order < 0) {
        return GT_REFUSE(error, "\"# dates:\" must be dmy, mdy or ymd");
    }
    const int duplicates = find_choice(text, "duplicates:", GT_DUPLICATE_RULES, arena);
    const int unit = find_choice(text, "time unit:", GT_TIME_UNITS, arena);
    *schema = (gt_schema){
        .id = value_or(text, "id:", "id", arena),
        .time = value_or(text, "time:", "time", arena),
        .action = value_or(text, "action:", "action", arena),
        .dates = (gt_date_order)date_order,
        .duplicates = duplicates < 0 ? GT_DUPLICATES_REFUSE : (gt_duplicate_rule)duplicates,
        .missing = find_missing_words(text, arena),
        .time_unit = unit < 0 ? GT_ANY_TIME_UNIT : (gt_time_unit)unit,
        .columns = GT_NEW(arena, gt_column, rules->inputs),
        .inputs = GT_NEW(arena, gt_input, rules->inputs),
    };
    GT_TRY(gt_arena_check(arena, error));
    for (int i = 0; i < rules->inputs; i++) {
        GT_TRY(read_argument(text, rules->names[rules->memory + i], schema, arena, error));
    }
    /* In rules that declare no time, "# time unit: hours" is only their author's comment. */
    if (unit < 0 && gt_header_has(text, "time unit:") && gt_schema_reads_time(schema)) {
        return GT_REFUSE(error,
                         "\"# time unit:\" must be days, or table for times that are numbers");
    }
    return gt_arena_check(arena, error);
}
