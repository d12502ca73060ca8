#include "config/option_table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct gt_options {
    gt_arena arena;
    gt_command command;
    unsigned commands; /* as bits: its own, and GT_STUDY in a study of it */
    gt_progress_callback callback;
    void *user;
    const char **given; /* [gt_option_count], NULL where not set */
};

typedef struct {
    char text[64];
} option_name;

/* The name with `separator` between its words. */
static option_name spell(const char *name, char separator) {
    option_name spelt;
    gt_format(spelt.text, sizeof spelt.text, "%s", name);
    for (char *at = strpbrk(spelt.text, "-_"); at; at = strpbrk(at + 1, "-_")) {
        *at = separator;
    }
    return spelt;
}

static bool belongs(const gt_option *option, unsigned commands) {
    return option->commands & commands;
}

/* The row of the table, or -1. */
static int find(unsigned commands, const char *name) {
    option_name wanted = spell(name, '_');
    for (int row = 0; row < gt_option_count; row++) {
        const gt_option *option = &gt_option_table[row];
        if (belongs(option, commands) && strcmp(option->info.name, wanted.text) == 0) {
            return row;
        }
    }
    return -1;
}

static gt_status refuse_name(unsigned commands, const char *name, gt_error *error) {
    option_name flag = spell(name, '-');
    option_name nearest = {""};
    const gt_word own = gt_choice_nearest("json|quiet|help", flag.text); /* the command line's */
    if (strcmp(own.text, flag.text) != 0) {
        gt_format(nearest.text, sizeof nearest.text, "%s", own.text);
    }
    int least = 3;
    for (int row = 0; row < gt_option_count; row++) {
        option_name known = spell(gt_option_table[row].info.name, '-');
        const bool is_part = strlen(flag.text) > 3 && strstr(known.text, flag.text);
        const int distance = GT_MIN(is_part ? 2 : least, gt_edit_distance(flag.text, known.text));
        if (belongs(&gt_option_table[row], commands) && distance < least) {
            least = distance;
            nearest = known;
        }
    }
    return *nearest.text ? GT_REFUSE(error, "unknown option --%s; did you mean --%s?", flag.text,
                                     nearest.text)
                         : GT_REFUSE(error, "unknown option --%s; --help lists them", flag.text);
}

static gt_status parse_number(const gt_option *option, const char *value, void *field,
                              gt_error *error) {
    bool whole = option->type != GT_OPTION_REAL;
    double number = 0;
    if (!gt_parse_number(value, &number) || number < option->low || number > option->high ||
        (whole && number != floor(number))) {
        return GT_REFUSE(error, "--%s is \"%s\", but must be a %snumber from %.*g to %.*g",
                         spell(option->info.name, '-').text, value, whole ? "whole " : "",
                         whole ? 16 : 6, option->low, whole ? 16 : 6, option->high);
    }
    if (option->type == GT_OPTION_INT) {
        *(int *)field = (int)number;
    } else if (option->type == GT_OPTION_INT64) {
        *(int64_t *)field = (int64_t)number;
    } else {
        *(double *)field = number;
    }
    return GT_OK;
}

/* Stores `value`, which may be NULL for a choice or a text, in the option's field. */
static gt_status parse(const gt_option *option, const char *value, gt_settings *settings,
                       gt_error *error) {
    void *field = (char *)settings + option->offset;
    option_name flag = spell(option->info.name, '-');
    if (option->type == GT_OPTION_TEXT) {
        *(const char **)field = value;
        return value && !*value
                   ? GT_REFUSE(error, "--%s is empty; give it %s", flag.text, option->info.value)
                   : GT_OK;
    }
    if (option->type != GT_OPTION_BOOL && option->type != GT_OPTION_CHOICE) {
        return parse_number(option, value, field, error);
    }
    const char *choices = option->info.value ? option->info.value : "off|on";
    int index = value ? gt_choice_index(choices, value) : -1;
    if (value && index < 0) {
        return GT_REFUSE(error, "--%s is \"%s\", but must be %s%s", flag.text, value,
                         strchr(choices, '|') ? "one of " : "", choices);
    }
    if (option->type == GT_OPTION_BOOL) {
        *(bool *)field = index == 1;
    } else {
        *(int *)field = index;
    }
    return GT_OK;
}

static gt_status copy_options(const gt_options *options, gt_command command, unsigned commands,
                              gt_options **copy, gt_error *error) {
    gt_options *made = calloc(1, sizeof *made);
    if (!made) {
        return GT_NO_MEMORY(error);
    }
    made->command = command;
    made->commands = commands;
    made->given = GT_NEW(&made->arena, const char *, gt_option_count);
    gt_status status = gt_arena_check(&made->arena, error);
    for (int row = 0; options && status == GT_OK && row < gt_option_count; row++) {
        const char *name = gt_option_table[row].info.name;
        if (options->given[row] && find(commands, name) >= 0) {
            status = gt_options_set(made, name, options->given[row], error);
        }
    }
    if (status != GT_OK) {
        gt_options_free(made);
        return status;
    }
    if (options) {
        gt_options_on_progress(made, options->callback, options->user);
    }
    *copy = made;
    return GT_OK;
}

gt_status gt_options_copy(const gt_options *options, gt_command command, gt_options **copy,
                          gt_error *error) {
    return copy_options(options, command, 1U << command, copy, error);
}

gt_status gt_options_clone_study(const gt_options *options, gt_options **copy, gt_command *command,
                                 gt_error *error) {
    if (!options || !(options->commands >> GT_STUDY & 1U)) {
        return GT_REFUSE(
            error,
            "a study takes the options of \"study train\", \"study distill\" or \"study fit\"");
    }
    *command = options->command;
    return copy_options(options, options->command, options->commands, copy, error);
}

gt_status gt_options_create(const char *command, gt_options **options, gt_error *error) {
    static const char STUDIES[] = "study train|study distill|study fit";
    const bool study = gt_choice_index(STUDIES, command) >= 0;
    const int index = gt_choice_index(GT_COMMANDS, study ? command + strlen("study ") : command);
    if (index < 0 || index == GT_STUDY) {
        const bool studies = strncmp(command, "study", strlen("study")) == 0;
        const gt_word nearest = gt_choice_nearest(studies ? STUDIES : GT_COMMANDS, command);
        return *nearest.text ? GT_REFUSE(error, "unknown command \"%s\"; did you mean %s?", command,
                                         nearest.text)
                             : GT_REFUSE(error, "unknown command \"%s\"; it must be one of %s",
                                         command, studies ? STUDIES : GT_COMMANDS);
    }
    return copy_options(NULL, (gt_command)index, 1U << index | (unsigned)study << GT_STUDY, options,
                        error);
}

bool gt_options_has_row(const gt_options *options, int row) {
    return belongs(&gt_option_table[row], options->commands);
}

json_t *gt_options_given(const gt_options *options, bool all) {
    json_t *object = json_object();
    for (int row = 0; row < gt_option_count; row++) {
        if (options->given[row] && (all || !(gt_option_table[row].commands & GT_INCIDENTAL))) {
            object = gt_json_merge(object, json_pack("{so}", gt_option_table[row].info.name,
                                                     gt_json_text(options->given[row])));
        }
    }
    return object;
}

void gt_options_free(gt_options *options) {
    if (options) {
        gt_arena_free(&options->arena);
        free(options);
    }
}

gt_status gt_options_set(gt_options *options, const char *name, const char *value,
                         gt_error *error) {
    int row = find(options->commands, name);
    if (row < 0) {
        return refuse_name(options->commands, name, error);
    }
    gt_settings trial;
    GT_TRY(parse(&gt_option_table[row], value ? value : "", &trial, error));
    const char *earlier = gt_option_table[row].commands & GT_REPEATED ? options->given[row] : NULL;
    options->given[row] = earlier ? gt_arena_format(&options->arena, "%s\n%s", earlier, value)
                                  : gt_arena_copy(&options->arena, value);
    return gt_arena_check(&options->arena, error);
}

void gt_options_unset(gt_options *options, const char *name) {
    int row = find(options->commands, name);
    if (row >= 0) {
        options->given[row] = NULL;
    }
}

const char *gt_options_get(const gt_options *options, const char *name) {
    int row = options ? find(options->commands, name) : -1;
    return row < 0 ? NULL : options->given[row];
}

const gt_option_info *gt_options_describe(const gt_options *options, int index) {
    for (int row = 0; row < gt_option_count; row++) {
        const gt_option *option = &gt_option_table[row];
        const bool is_set_by_study =
            (options->commands >> GT_STUDY & 1U) && option->offset == offsetof(gt_settings, seed);
        if (belongs(option, options->commands) && !is_set_by_study && index-- == 0) {
            return &option->info;
        }
    }
    return NULL;
}

void gt_options_on_progress(gt_options *options, gt_progress_callback callback, void *user) {
    options->callback = callback;
    options->user = user;
}

gt_status gt_options_suggest(gt_options *options, const char *pairs, gt_error *error) {
    char *copy = gt_arena_copy(&options->arena, pairs);
    GT_TRY(gt_arena_check(&options->arena, error));
    char *rest = NULL;
    for (char *name = strtok_r(copy, "= ", &rest); name; name = strtok_r(NULL, "= ", &rest)) {
        const char *value = strtok_r(NULL, " ", &rest);
        if (!gt_options_get(options, name)) {
            GT_TRY(gt_options_set(options, name, value, error));
        }
    }
    return GT_OK;
}

gt_status gt_options_forbid(const gt_options *options, const char *const *names, int count,
                            const char *need, gt_error *error) {
    for (int i = 0; i < count; i++) {
        if (gt_options_get(options, names[i])) {
            return GT_REFUSE(error, "--%s needs %s; add that, or leave it out", names[i], need);
        }
    }
    return GT_OK;
}

void gt_settings_read(gt_settings *settings, gt_command command, const gt_options *options) {
    *settings = (gt_settings){
        .command = command,
        .table.is_episode_log = command != GT_FIT,
    };
    if (options) {
        settings->listener =
            (gt_progress_listener){.callback = options->callback, .user = options->user};
    }
    for (int row = 0; row < gt_option_count; row++) {
        const gt_option *option = &gt_option_table[row];
        if (belongs(option, 1U << command)) {
            const char *given = gt_options_get(options, option->info.name);
            if (!given || parse(option, given, settings, NULL) != GT_OK) {
                parse(option, option->info.fallback, settings, NULL);
            }
        }
    }
}

static json_t *value_to_json(const gt_option *option, const gt_settings *settings) {
    const void *field = (const char *)settings + option->offset;
    switch (option->type) {
    case GT_OPTION_INT:
        return json_integer(*(const int *)field);
    case GT_OPTION_INT64:
        return json_integer(*(const int64_t *)field);
    case GT_OPTION_REAL:
        return json_real(*(const double *)field);
    case GT_OPTION_BOOL:
        return json_boolean(*(const bool *)field);
    case GT_OPTION_CHOICE:
        return *(const int *)field < 0
                   ? json_null()
                   : json_string(gt_choice_word(option->info.value, *(const int *)field).text);
    default:
        return gt_json_text(*(const char *const *)field);
    }
}

json_t *gt_settings_to_json(const gt_settings *settings) {
    json_t *object = json_object();
    for (int row = 0; row < gt_option_count; row++) {
        const gt_option *option = &gt_option_table[row];
        if (belongs(option, 1U << settings->command) &&
            json_object_set_new(object, option->info.name, value_to_json(option, settings)) != 0) {
            json_decref(object);
            return NULL;
        }
    }
    return object;
}

static bool same_value(const gt_option *option, const char *given, const char *stored) {
    double x = 0;
    double y = 0;
    if (option->offset == offsetof(gt_settings, policy.spec) && !strchr(given, ':')) {
        return strncmp(given, stored, strcspn(stored, ":")) == 0; /* a kind, without its shape */
    }
    return option->type != GT_OPTION_TEXT && gt_parse_number(given, &x) &&
                   gt_parse_number(stored, &y)
               ? x == y
               : strcmp(given, stored) == 0;
}

static gt_status restore(gt_options *options, int row, const json_t *stored, gt_error *error) {
    const gt_option *option = &gt_option_table[row];
    const char *given = options->given[row];
    gt_text value = {0};
    if (json_is_number(stored)) {
        gt_text_add_number(&value, json_number_value(stored));
    } else if (json_is_boolean(stored)) {
        gt_text_add(&value, "%s", json_is_true(stored) ? "on" : "off");
    } else {
        gt_text_add(&value, "%s", json_is_string(stored) ? json_string_value(stored) : "");
    }
    gt_status status = gt_text_check(&value, error);
    if (status == GT_OK && given && !same_value(option, given, value.data)) {
        status = GT_REFUSE(error,
                           "--%s is \"%s\", but the run was started with \"%s\"; leave it out, or "
                           "start a new run with --init",
                           spell(option->info.name, '-').text, given, value.data);
    } else if (status == GT_OK && !json_is_null(stored)) {
        options->given[row] = NULL; /* or a repeated option would get its values twice */
        status = gt_options_set(options, option->info.name, value.data, error);
    }
    gt_text_free(&value);
    return status;
}

gt_status gt_options_restore(gt_options *options, const json_t *stored, gt_error *error) {
    for (int row = 0; row < gt_option_count; row++) {
        const gt_option *option = &gt_option_table[row];
        const json_t *value = json_object_get(stored, option->info.name);
        if (value && belongs(option, options->commands) && !(option->commands & GT_INCIDENTAL)) {
            GT_TRY(restore(options, row, value, error));
        }
    }
    return GT_OK;
}
