/* The comments above `def`: the task, the actions, and how a table gives the arguments. */
#include "rules/header.h"
#include "base/source.h"
#include "rules/rules.h"
#include "table/table.h"

#include <string.h>

static const char *const SUFFIXES[] = {"", "_missing", "_sum"};

/* The value is trimmed, as it will be when it is read. */
static void add_line(gt_text *text, const char *value, const char *format, const char *name) {
    gt_text_add(text, "# ");
    gt_text_add(text, format, name);
    gt_text_add_comment(text, value + strspn(value, " \t\r\n"));
    while (text->length > 0 && text->data[text->length - 1] == ' ') {
        text->length--;
    }
    gt_text_add(text, "\n");
}

static bool ends_with(const char *word, const char *suffix) {
    return strlen(word) > strlen(suffix) &&
           strcmp(word + strlen(word) - strlen(suffix), suffix) == 0;
}

static char *base_of(const char *argument, gt_input_kind kind, gt_arena *arena) {
    const size_t cut = ends_with(argument, SUFFIXES[kind]) ? strlen(SUFFIXES[kind]) : 0;
    return gt_arena_format(arena, "%.*s", (int)(strlen(argument) - cut), argument);
}

static void print_column(const gt_column *column, const char *base, bool has_value, gt_text *text) {
    if (strcmp(base, column->name) != 0) {
        add_line(text, column->name, "column of %s: ", base);
    }
    for (int level = 0; level < column->level_count; level++) {
        if (*column->levels[level]) {
            char key[256];
            gt_format(key, sizeof key, "%s %d", base, level);
            add_line(text, column->levels[level], "code: %s = ", key);
        }
    }
    if (has_value && !isnan(column->fill)) {
        gt_text_add(text, "# fill: %s = ", base);
        gt_text_add_number(text, column->fill);
        gt_text_add(text, "\n");
    }
}

void gt_header_print_schema(const gt_schema *schema, const char *const *arguments, gt_text *text) {
    const char *const roles[][2] = {
        {"id", schema->id}, {"time", schema->time}, {"action", schema->action}};
    for (int i = 0; i < GT_COUNT(roles); i++) {
        if (strcmp(roles[i][0], roles[i][1]) != 0) {
            add_line(text, roles[i][1], "%s: ", roles[i][0]);
        }
    }
    if (schema->dates != GT_DATES_AUTO) {
        add_line(text, gt_choice_word(GT_DATE_ORDERS, (int)schema->dates).text, "%s: ", "dates");
    }
    gt_arena arena = {0};
    for (int column = 0; column < schema->column_count; column++) {
        const char *base = NULL;
        bool has_value = false;
        for (int i = 0; i < schema->input_count; i++) {
            if (schema->inputs[i].column == column) {
                base = base_of(arguments[i], schema->inputs[i].kind, &arena);
                has_value |= schema->inputs[i].kind == GT_INPUT_VALUE;
            }
        }
        if (base) {
            print_column(&schema->columns[column], base, has_value, text);
        }
    }
    text->failed |= arena.failed;
    gt_arena_free(&arena);
}

void gt_header_print_task(const char *env, const gt_spaces *spaces, gt_text *text) {
    if (env) {
        add_line(text, env, "%s: ", "env");
    }
    if (spaces->named_actions) {
        gt_text_add(text, "# actions: ");
        gt_actions_print(spaces, text);
        gt_text_add(text, "\n");
    }
}

void gt_header_print_columns(const gt_spaces *spaces, const char *const *arguments, gt_text *text) {
    for (int i = 0; i < spaces->observation_count; i++) {
        if (strcmp(spaces->observation_names[i], arguments[i]) != 0) {
            add_line(text, spaces->observation_names[i], "column of %s: ", arguments[i]);
        }
    }
}

/* What follows the key in the next comment above `def` that starts with it, or NULL. */
static const char *next_comment(const char *text, const char *from, const char *key) {
    for (const char *line = from == text ? text : from + strcspn(from, "\r\n");
         *line && strncmp(line, "def", 3) != 0;
         line += strcspn(line, "\r\n"), line += *line != '\0') {
        const char *at = line + strspn(line, "# \t");
        if (*line == '#' && strncmp(at, key, strlen(key)) == 0) {
            return at + strlen(key);
        }
    }
    return NULL;
}

static char *trimmed(const char *at, const char *ends, gt_arena *arena) {
    at += strspn(at, " \t");
    int length = (int)strcspn(at, ends);
    while (length > 0 && strchr(" \t", at[length - 1])) {
        length--;
    }
    return length > 0 ? gt_arena_format(arena, "%.*s", length, at) : NULL;
}

char *gt_header_value(const char *text, const char *key, gt_arena *arena) {
    const char *at = key ? next_comment(text, text, key) : NULL;
    return at ? trimmed(at, strcmp(key, "env:") == 0 ? " \t\r\n" : "\r\n", arena) : NULL;
}

/* The value of "# key name = value". */
static char *header_pair(const char *text, const char *key, const char *name, gt_arena *arena) {
    for (const char *at = text; name && (at = next_comment(text, at, key));) {
        const char *own = at + strspn(at, " \t");
        if (strncmp(own, name, strlen(name)) == 0) {
            own += strlen(name) + strspn(own + strlen(name), " \t");
            if (*own == '=') {
                return trimmed(own + 1, "\r\n", arena);
            }
        }
    }
    return NULL;
}

char *gt_header_column(const char *text, const char *argument, gt_arena *arena) {
    return gt_header_value(text, gt_arena_format(arena, "column of %s:", argument), arena);
}

bool gt_rules_read_visits(const char *text, const gt_rules *rules) {
    bool found =
        rules->memory > 0 || next_comment(text, text, "fill:") || next_comment(text, text, "code:");
    for (int i = 0; i < rules->inputs; i++) {
        found |= strcmp(rules->names[i], "previous_action") == 0;
    }
    return found && (rules->memory > 0 || rules->leaf_kind == GT_RETURNS_ACTION) &&
           !next_comment(text, text, "env:");
}

static gt_status read_column(const char *text, const char *base, gt_column *column, gt_arena *arena,
                             gt_error *error) {
    const char *fill = header_pair(text, "fill:", base, arena);
    const char **levels = GT_NEW(arena, const char *, GT_MAX_LEVELS);
    GT_TRY(gt_arena_check(arena, error));
    column->levels = levels;
    column->fill = NAN;
    for (int level = 0; level < GT_MAX_LEVELS; level++) {
        const char *name =
            header_pair(text, "code:", gt_arena_format(arena, "%s %d", base, level), arena);
        levels[level] = name ? name : ""; /* which no cell matches, since it is missing */
        column->level_count = name ? level + 1 : column->level_count;
    }
    return !fill || gt_parse_number(fill, &column->fill)
               ? GT_OK
               : GT_REFUSE(error, "the fill of %s is \"%s\"; give each fill a line and one number",
                           base, fill);
}

static bool is_action_column(const gt_schema *schema, const char *base, gt_arena *arena) {
    const char *const *word = gt_identifiers(&schema->action, 1, false, arena);
    return word && gt_compare_names(*word, base) == 0;
}

static gt_status read_argument(const char *text, const char *argument, gt_schema *schema,
                               gt_arena *arena, gt_error *error) {
    gt_input *input = &schema->inputs[schema->input_count++];
    const bool declared =
        gt_header_column(text, argument, arena) || header_pair(text, "fill:", argument, arena);
    *input = (gt_input){GT_INPUT_VALUE, GT_ACTION_COLUMN, GT_NUMERIC};
    for (int kind = GT_INPUT_MISSING; !declared && kind <= GT_INPUT_SUM; kind++) {
        input->kind = ends_with(argument, SUFFIXES[kind]) ? (gt_input_kind)kind : input->kind;
    }
    const char *base = base_of(argument, input->kind, arena);
    GT_TRY(gt_arena_check(arena, error));
    const char *renamed = gt_header_column(text, base, arena);
    if ((!declared && strcmp(argument, "previous_action") == 0) ||
        (input->kind == GT_INPUT_SUM && !renamed && is_action_column(schema, base, arena))) {
        return GT_OK;
    }
    const char *name = renamed ? renamed : base;
    for (input->column = 0; input->column < schema->column_count; input->column++) {
        if (strcmp(schema->columns[input->column].name, name) == 0) {
            return GT_OK;
        }
    }
    schema->columns[schema->column_count].name = name;
    return read_column(text, base, &schema->columns[schema->column_count++], arena, error);
}

gt_status gt_header_schema(const char *text, const gt_rules *rules, gt_arena *arena,
                           gt_schema *schema, gt_error *error) {
    const char *id = gt_header_value(text, "id:", arena);
    const char *time = gt_header_value(text, "time:", arena);
    const char *action = gt_header_value(text, "action:", arena);
    const char *dates = gt_header_value(text, "dates:", arena);
    const int order = dates ? gt_choice_index(GT_DATE_ORDERS, dates) : GT_DATES_AUTO;
    GT_TRY(order >= 0 ? GT_OK : GT_REFUSE(error, "\"# dates:\" must be dmy, mdy or ymd"));
    *schema = (gt_schema){id ? id : "id",
                          time ? time : "time",
                          action ? action : "action",
                          (gt_date_order)order,
                          .columns = GT_NEW(arena, gt_column, rules->inputs),
                          .inputs = GT_NEW(arena, gt_input, rules->inputs)};
    GT_TRY(gt_arena_check(arena, error));
    for (int i = 0; i < rules->inputs; i++) {
        GT_TRY(read_argument(text, rules->names[rules->memory + i], schema, arena, error));
    }
    return gt_arena_check(arena, error);
}
