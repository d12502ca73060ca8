#include "config/options.h"

#include "base/memory_names.h"
#include "config/option_value.h"
#include "config/table_converter.h"

#include <stdlib.h>
#include <string.h>

static const char STUDY_COMMANDS[] = "study train|study distill|study fit";

/* The command line handles these flags itself, so they have no row in the table. */
static const char COMMAND_LINE_FLAGS[] = "json|quiet|help|help-all";

struct gt_options {
    gt_arena arena;
    gt_command command; /* In a study, this is the command of its runs. */
    unsigned commands;  /* This is the bit of `command`, and in a study that of GT_STUDY too. */
    gt_progress_listener listener;
    gt_file_listener file_listener;
    gt_convert_table convert_table;
    const char *sources;
    const char **given; /* [gt_option_count]: the value of each row, or NULL if it is not set. */
    /* [gt_option_count]: what the user set, without the library's own values. A copy for another
     * command keeps it all, also the options that it drops. */
    const char **from_user;
};

bool gt_options_are_for_study(const gt_options *options) {
    return (options->commands & gt_command_bit(GT_STUDY)) != 0;
}

static bool affects_result(const gt_option *option) {
    return (option->commands & GT_INCIDENTAL) == 0;
}

/* Returns the row of the table that these commands have under that name, or -1. */
static int find_row(unsigned commands, const char *name) {
    const gt_option_name key = gt_option_spell(name, '_');
    for (int row = 0; row < gt_option_count; row++) {
        const gt_option *option = &gt_option_table[row];
        if (gt_option_applies(option, commands) && strcmp(option->info.name, key.text) == 0) {
            return row;
        }
    }
    return -1;
}

/* A long enough part of a flag, such as "conditions" of "max-conditions", counts as a typo too. */
static int typo_distance(const char *typed, const char *flag) {
    enum { MIN_PART_LENGTH = 4 };
    const int distance = gt_edit_distance(typed, flag);
    if (strlen(typed) >= MIN_PART_LENGTH && strstr(flag, typed)) {
        return GT_MIN(distance, GT_MAX_TYPO_DISTANCE);
    }
    return distance;
}

/* Returns the flag that the user probably meant, or an empty name. */
static gt_option_name nearest_flag(unsigned commands, const char *typed) {
    gt_option_name nearest = {""};
    const gt_word command_line_flag = gt_choice_nearest(COMMAND_LINE_FLAGS, typed);
    if (strcmp(command_line_flag.text, typed) != 0) {
        nearest = gt_option_spell(command_line_flag.text, '-');
    }
    int best_distance = GT_MAX_TYPO_DISTANCE + 1;
    for (int row = 0; row < gt_option_count; row++) {
        if (!gt_option_applies(&gt_option_table[row], commands)) {
            continue;
        }
        const gt_option_name flag = gt_option_spell(gt_option_table[row].info.name, '-');
        const int distance = typo_distance(typed, flag.text);
        if (distance < best_distance) {
            best_distance = distance;
            nearest = flag;
        }
    }
    return nearest;
}

/* Stable-Baselines3's names for options. By its spelling, n-steps would be taken for --steps. */
static const struct {
    const char *theirs;
    const char *ours;
} SB3_NAMES[] = {
    {"total-timesteps", "steps"}, {"n-envs", "envs"},     {"n-steps", "rollout"},
    {"batch-size", "minibatch"},  {"n-epochs", "epochs"}, {"clip-range", "clip"},
    {"ent-coef", "entropy"},
};

static gt_status refuse_unknown_option(unsigned commands, const char *name, gt_error *error) {
    const gt_option_name flag = gt_option_spell(name, '-');
    for (int i = 0; i < GT_COUNT(SB3_NAMES); i++) {
        if (strcmp(flag.text, SB3_NAMES[i].theirs) == 0 &&
            find_row(commands, SB3_NAMES[i].ours) >= 0) {
            return GT_REFUSE(error, "unknown option --%s; did you mean --%s?", flag.text,
                             SB3_NAMES[i].ours);
        }
    }
    const gt_option_name nearest = nearest_flag(commands, flag.text);
    if (*nearest.text) {
        return GT_REFUSE(error, "unknown option --%s; did you mean --%s?", flag.text, nearest.text);
    }
    return GT_REFUSE(error, "unknown option --%s; --help-all lists them", flag.text);
}

static gt_status refuse_unknown_command(const char *command, gt_error *error) {
    const bool means_study = strncmp(command, "study", strlen("study")) == 0;
    const char *choices = means_study ? STUDY_COMMANDS : GT_COMMANDS;
    const gt_word nearest = gt_choice_nearest(choices, command);
    if (*nearest.text) {
        return GT_REFUSE(error, "unknown command \"%s\"; did you mean %s?", command, nearest.text);
    }
    return GT_REFUSE(error, "unknown command \"%s\"; it must be one of %s", command, choices);
}

/* Copies the sources, all callbacks but that for files, and the values of those options that `to`
 * has too. */
static gt_status copy_values(const gt_options *from, gt_options *to, gt_error *error) {
    to->listener = from->listener;
    to->convert_table = from->convert_table;
    to->sources = gt_arena_copy(&to->arena, from->sources);
    GT_TRY(gt_arena_check(&to->arena, error));
    for (int row = 0; row < gt_option_count; row++) {
        const char *name = gt_option_table[row].info.name;
        if (from->given[row] && find_row(to->commands, name) >= 0) {
            GT_TRY(gt_options_imply(to, name, from->given[row], error));
        }
        if (from->from_user[row]) {
            to->from_user[row] = gt_arena_copy(&to->arena, from->from_user[row]);
        }
    }
    return gt_arena_check(&to->arena, error);
}

/* The new options start with the values of `source`, which may be NULL. */
static gt_status create_options(const gt_options *source, gt_command command, unsigned commands,
                                gt_options **options, gt_error *error) {
    gt_options *created = calloc(1, sizeof *created);
    if (!created) {
        return GT_NO_MEMORY(error);
    }
    created->command = command;
    created->commands = commands;
    created->given = GT_NEW(&created->arena, const char *, gt_option_count);
    created->from_user = GT_NEW(&created->arena, const char *, gt_option_count);
    gt_status status = gt_arena_check(&created->arena, error);
    if (status == GT_OK && source) {
        status = copy_values(source, created, error);
    }
    if (status != GT_OK) {
        gt_options_free(created);
        return status;
    }
    *options = created;
    return GT_OK;
}

gt_status gt_options_create(const char *command, gt_options **options, gt_error *error) {
    const char *name = command;
    unsigned commands = 0;
    if (gt_choice_index(STUDY_COMMANDS, command) >= 0) {
        name += strlen("study ");
        commands = gt_command_bit(GT_STUDY);
    }
    const int index = gt_choice_index(GT_COMMANDS, name);
    if (index < 0 || index == GT_STUDY) {
        return refuse_unknown_command(command, error);
    }
    commands |= gt_command_bit((gt_command)index);
    return create_options(NULL, (gt_command)index, commands, options, error);
}

gt_status gt_options_copy(const gt_options *options, gt_command command, gt_options **copy,
                          gt_error *error) {
    return create_options(options, command, gt_command_bit(command), copy, error);
}

gt_status gt_options_clone_study(const gt_options *options, gt_options **copy, gt_command *command,
                                 gt_error *error) {
    if (!options || !gt_options_are_for_study(options)) {
        return GT_REFUSE(
            error,
            "a study takes the options of \"study train\", \"study distill\" or \"study fit\"");
    }
    *command = options->command;
    return create_options(options, options->command, options->commands, copy, error);
}

void gt_options_free(gt_options *options) {
    if (options) {
        gt_arena_free(&options->arena);
        free(options);
    }
}

gt_status gt_options_imply(gt_options *options, const char *name, const char *value,
                           gt_error *error) {
    const int row = find_row(options->commands, name);
    if (row < 0) {
        return refuse_unknown_option(options->commands, name, error);
    }
    const gt_option *option = &gt_option_table[row];
    gt_settings scratch; /* The value is parsed only to check it. */
    GT_TRY(gt_option_parse(option, value ? value : "", &scratch, error));
    const char *earlier = options->given[row];
    if (earlier && (option->commands & GT_REPEATED)) {
        options->given[row] = gt_arena_format(&options->arena, "%s\n%s", earlier, value);
    } else {
        options->given[row] = gt_arena_copy(&options->arena, value);
    }
    return gt_arena_check(&options->arena, error);
}

gt_status gt_options_set(gt_options *options, const char *name, const char *value,
                         gt_error *error) {
    GT_TRY(gt_options_imply(options, name, value, error));
    const int row = find_row(options->commands, name);
    const char *key = gt_option_table[row].info.name;
    for (int other = 0; other < gt_option_count; other++) {
        if (strcmp(gt_option_table[other].info.name, key) == 0) {
            options->from_user[other] = other == row ? options->given[row] : NULL;
        }
    }
    return GT_OK;
}

const char *gt_options_from_user(const gt_options *options, int row) {
    return options->from_user[row];
}

void gt_options_unset(gt_options *options, const char *name) {
    const int row = find_row(options->commands, name);
    if (row >= 0) {
        options->given[row] = NULL;
        options->from_user[row] = NULL;
    }
}

const char *gt_options_get(const gt_options *options, const char *name) {
    if (!options) {
        return NULL;
    }
    const int row = find_row(options->commands, name);
    return row < 0 ? NULL : options->given[row];
}

gt_command gt_options_command(const gt_options *options) {
    return options->command;
}

bool gt_options_are_for(const gt_options *options, gt_command command) {
    return options && options->command == command;
}

/* Returns whether that row of gt_option_table applies to these options. */
static bool has_row(const gt_options *options, int row) {
    return gt_option_applies(&gt_option_table[row], options->commands);
}

static bool is_listed(const gt_options *options, const gt_option *option) {
    /* A study takes --seeds instead, and sets the seed of each run. */
    if (gt_options_are_for_study(options) && option->offset == offsetof(gt_settings, seed)) {
        return false;
    }
    return gt_option_applies(option, options->commands);
}

static bool is_common(const gt_options *options, const gt_option *option) {
    const gt_command command = gt_options_are_for_study(options) ? GT_STUDY : options->command;
    return (option->common_in & gt_command_bit(command)) != 0;
}

const gt_option_info *gt_options_describe(const gt_options *options, int index) {
    int listed = 0;
    for (int row = 0; row < gt_option_count; row++) {
        const gt_option *option = &gt_option_table[row];
        if (!is_listed(options, option)) {
            continue;
        }
        if (listed == index) {
            return is_common(options, option) ? &option->common_info : &option->info;
        }
        listed++;
    }
    return NULL;
}

void gt_options_on_progress(gt_options *options, gt_progress_callback callback, void *user) {
    options->listener = (gt_progress_listener){.callback = callback, .user = user};
}

gt_progress_listener gt_options_listener(const gt_options *options) {
    return options->listener;
}

void gt_options_on_file(gt_options *options, gt_file_callback callback, void *user) {
    options->file_listener = (gt_file_listener){.callback = callback, .user = user};
}

gt_file_listener gt_options_file_listener(const gt_options *options) {
    return options ? options->file_listener : (gt_file_listener){0};
}

gt_status gt_options_add_source(gt_options *options, const char *source, const char *digest,
                                gt_error *error) {
    const char *earlier = options->sources ? options->sources : "";
    if (digest) {
        options->sources = gt_arena_format(&options->arena, "%s%s\t%s\n", earlier, source, digest);
    } else {
        options->sources = gt_arena_format(&options->arena, "%s%s\n", earlier, source);
    }
    return gt_arena_check(&options->arena, error);
}

const char *gt_options_sources(const gt_options *options) {
    return options->sources;
}

void gt_options_set_table_converter(gt_options *options, gt_convert_table convert) {
    options->convert_table = convert;
}

gt_table_converter gt_options_table_converter(const gt_options *options) {
    return (gt_table_converter){.convert = options->convert_table, .listener = options->listener};
}

json_t *gt_options_given(const gt_options *options, bool all) {
    json_t *object = json_object();
    for (int row = 0; row < gt_option_count; row++) {
        const gt_option *option = &gt_option_table[row];
        if (options->given[row] && (all || affects_result(option))) {
            json_t *pair = json_pack("{so}", option->info.name, gt_json_text(options->given[row]));
            object = gt_json_merge(object, pair);
        }
    }
    return object;
}

gt_status gt_options_set_defaults(gt_options *options, const char *pairs, gt_error *error) {
    char *copy = gt_arena_copy(&options->arena, pairs);
    GT_TRY(gt_arena_check(&options->arena, error));
    char *rest = NULL;
    for (char *name = strtok_r(copy, "= ", &rest); name; name = strtok_r(NULL, "= ", &rest)) {
        const char *value = strtok_r(NULL, " ", &rest);
        if (!gt_options_get(options, name)) {
            GT_TRY(gt_options_imply(options, name, value, error));
        }
    }
    return GT_OK;
}

gt_status gt_options_forbid(const gt_options *options, const char *const *names, int count,
                            const char *need, gt_error *error) {
    for (int i = 0; i < count; i++) {
        if (gt_options_get(options, names[i])) {
            return GT_REFUSE(error, "--%s needs %s; leave it out", names[i], need);
        }
    }
    return GT_OK;
}

static bool matches_stored(const gt_option *option, const char *given, const char *stored) {
    /* A kind of policy without a shape, such as "cdt", matches the shape that it was given. */
    if (option->offset == offsetof(gt_settings, policy.spec) && !strchr(given, ':')) {
        return strncmp(given, stored, strcspn(stored, ":")) == 0;
    }
    double given_number = 0;
    double stored_number = 0;
    if (option->type != GT_OPTION_TEXT && gt_parse_number(given, &given_number) &&
        gt_parse_number(stored, &stored_number)) {
        return given_number == stored_number;
    }
    return strcmp(given, stored) == 0;
}

/* Appends a stored value as it would be written on the command line. */
static void print_stored(const json_t *stored, gt_text *text) {
    if (json_is_number(stored)) {
        gt_text_add_number(text, json_number_value(stored));
    } else if (json_is_boolean(stored)) {
        gt_text_add(text, "%s", json_is_true(stored) ? "on" : "off");
    } else {
        gt_text_add(text, "%s", json_is_string(stored) ? json_string_value(stored) : "");
    }
}

static gt_status restore_row(gt_options *options, int row, const json_t *stored, gt_error *error) {
    const gt_option *option = &gt_option_table[row];
    const char *given = options->given[row];
    gt_text value = {0};
    print_stored(stored, &value);
    gt_status status = gt_text_check(&value, error);
    const bool is_in_memory = status == GT_OK && given && gt_is_memory_file(given, value.data);
    if (status == GT_OK && given && !is_in_memory && !matches_stored(option, given, value.data)) {
        status = GT_REFUSE(error,
                           "--%s is \"%s\", but the run was started with \"%s\"; leave it out, or "
                           "start a new run with --init",
                           gt_option_spell(option->info.name, '-').text, given, value.data);
    }
    if (status == GT_OK && !is_in_memory && !json_is_null(stored)) {
        options->given[row] = NULL; /* Otherwise a repeated option would get its values twice. */
        status = gt_options_imply(options, option->info.name, value.data, error);
    }
    gt_text_free(&value);
    return status;
}

gt_status gt_options_restore(gt_options *options, const json_t *stored, gt_error *error) {
    for (int row = 0; row < gt_option_count; row++) {
        const gt_option *option = &gt_option_table[row];
        const json_t *value = json_object_get(stored, option->info.name);
        if (value && has_row(options, row) && affects_result(option)) {
            GT_TRY(restore_row(options, row, value, error));
        }
    }
    return GT_OK;
}

gt_status gt_options_restore_given(gt_options *options, const json_t *stored, gt_error *error) {
    for (int row = 0; row < gt_option_count; row++) {
        const gt_option *option = &gt_option_table[row];
        const char *name = option->info.name;
        const char *given = options->given[row];
        const char *value = gt_json_get_text(stored, name);
        /* No file chooses servers, keys, pickles or where to write. */
        if (!has_row(options, row) || !affects_result(option)) {
            continue;
        }
        if (!given) {
            if (*value) {
                GT_TRY(gt_options_set(options, name, value, error));
            }
            continue;
        }
        const bool may_differ = strcmp(name, "seeds") == 0;
        if (!may_differ && strcmp(given, value) != 0 && !gt_is_memory_file(given, value)) {
            return GT_REFUSE(error,
                             "--%s is \"%s\", but the %s was started with%s%s; leave it out, or "
                             "choose another -o",
                             gt_option_spell(name, '-').text, given,
                             gt_options_are_for_study(options) ? "study" : "run",
                             *value ? " " : "out it", value);
        }
    }
    return GT_OK;
}
