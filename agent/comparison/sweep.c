#include "comparison/sweep.h"

#include "config/task_id.h"

#include <math.h>
#include <string.h>

static const char NOISE_KEY[] = "observation_noise";
static const double MAX_NOISE = 1e6;

/* A swept time limit has the range of --max-episode-steps, without the 0 that stands for none. */
static gt_status check_time_limits(const gt_list *limits, gt_error *error) {
    const double longest = 100000;
    for (int i = 0; i < limits->count; i++) {
        const char *text = limits->items[i];
        double steps = 0;
        if (text[strspn(text, "0123456789")] || !gt_parse_number(text, &steps) || steps < 1 ||
            steps > longest) {
            return GT_REFUSE(error,
                             "--sweep has max_episode_steps=%s; give whole numbers from 1 to %.0f",
                             text, longest);
        }
    }
    return GT_OK;
}

/* A number, a truth value, or else the text without any quotes around it. */
static json_t *value_to_json(const char *text) {
    if (gt_choice_index("True|true|False|false", text) >= 0) {
        return json_boolean(*text == 'T' || *text == 't');
    }
    double number = 0;
    if (gt_parse_number(text, &number)) {
        const bool is_whole = !strpbrk(text, ".eE") && fabs(number) < 0x1p53;
        return is_whole ? json_integer((json_int_t)number) : json_real(number);
    }
    const size_t length = strlen(text);
    json_t *unquoted = NULL;
    if (length >= 2 && text[0] == '\'' && text[length - 1] == '\'') {
        unquoted = json_stringn(text + 1, length - 2);
    }
    return unquoted ? unquoted : gt_json_text(text);
}

static bool are_same_value(const json_t *first, const json_t *second) {
    if (json_is_number(first) && json_is_number(second)) {
        return json_number_value(first) == json_number_value(second);
    }
    return json_equal(first, second);
}

/* Whether two items spell one value, as false and False do, or 1 and 1.0. */
static bool repeats_value(const gt_list *list) {
    json_t *values = json_array();
    bool repeats = false;
    for (int i = 0; i < list->count && !repeats; i++) {
        values = gt_json_append(values, value_to_json(list->items[i]));
        const json_t *value = json_array_get(values, (size_t)i);
        for (int earlier = 0; earlier < i && !repeats; earlier++) {
            repeats = are_same_value(json_array_get(values, (size_t)earlier), value);
        }
    }
    json_decref(values);
    return repeats;
}

/* `line` is NAME=X,Y,Z, and is cut at its equals sign. */
static gt_status add_argument(gt_sweep *sweep, char *line, gt_arena *arena, gt_error *error) {
    char *equals = strchr(line, '=');
    if (!equals || equals == line || !equals[1]) {
        return GT_REFUSE(error, "--sweep is \"%s\", but must look like NAME=X,Y,Z", line);
    }
    *equals = '\0';
    for (char *dash = strchr(line, '-'); dash; dash = strchr(dash, '-')) {
        *dash = '_';
    }
    if (!gt_task_argument_name_is_valid(line)) {
        return GT_REFUSE(error, "--sweep has the name \"%s\"; give one of the task's arguments",
                         line);
    }
    if (strcmp(line, NOISE_KEY) == 0) {
        return GT_REFUSE(error, "noise is no argument of the task; write --observation-noise %s",
                         equals + 1);
    }
    if (gt_find_name(sweep->names, sweep->argument_count, line) >= 0) {
        return GT_REFUSE(error, "--sweep has %s twice; list all its values at once", line);
    }
    gt_list values;
    if (gt_list_parse(equals + 1, "value", arena, &values, NULL) != GT_OK ||
        repeats_value(&values)) {
        GT_TRY(gt_arena_check(arena, error));
        return GT_REFUSE(error, "--sweep %s must list up to %d different values, and no empty one",
                         line, GT_MAX_LIST_ITEMS);
    }
    if (sweep->argument_count == GT_MAX_SWEPT_ARGUMENTS ||
        sweep->variant_count * values.count > GT_MAX_VARIANTS) {
        return GT_REFUSE(error, "--sweep has over %d arguments or %d combinations; give fewer",
                         GT_MAX_SWEPT_ARGUMENTS, GT_MAX_VARIANTS);
    }
    if (strcmp(line, "max_episode_steps") == 0) {
        GT_TRY(check_time_limits(&values, error));
    }
    sweep->names[sweep->argument_count] = line;
    sweep->values[sweep->argument_count] = values;
    sweep->argument_count++;
    sweep->variant_count *= values.count;
    return GT_OK;
}

static gt_status parse_levels(gt_sweep *sweep, const char *text, gt_arena *arena, gt_error *error) {
    gt_list levels;
    bool is_valid =
        gt_list_parse(text, "level", arena, &levels, NULL) == GT_OK && !repeats_value(&levels);
    sweep->level_count = levels.count;
    sweep->levels = GT_NEW(arena, double, GT_MAX(1, levels.count));
    GT_TRY(gt_arena_check(arena, error));
    for (int i = 0; is_valid && i < levels.count; i++) {
        double *level = &sweep->levels[i];
        is_valid = gt_parse_number(levels.items[i], level) && *level >= 0 && *level <= MAX_NOISE;
    }
    if (!is_valid) {
        return GT_REFUSE(error,
                         "--observation-noise is \"%s\", but must list different numbers from 0 to "
                         "%g, as in 0,0.1,0.3",
                         text, MAX_NOISE);
    }
    return GT_OK;
}

gt_status gt_sweep_parse(const gt_sweep_settings *settings, gt_arena *arena, gt_sweep *sweep,
                         gt_error *error) {
    *sweep = (gt_sweep){.variant_count = 1, .has_noise = settings->noise != NULL};
    char *lines = gt_arena_copy(arena, settings->arguments);
    GT_TRY(gt_arena_check(arena, error));
    while (lines) {
        GT_TRY(add_argument(sweep, strsep(&lines, "\n"), arena, error));
    }
    return parse_levels(sweep, sweep->has_noise ? settings->noise : "0", arena, error);
}

/* How many variants in a row have one value of the argument. */
static int stride_of(const gt_sweep *sweep, int argument) {
    int stride = 1;
    for (int later = argument + 1; later < sweep->argument_count; later++) {
        stride *= sweep->values[later].count;
    }
    return stride;
}

static int value_index(const gt_sweep *sweep, int variant, int argument) {
    return variant / stride_of(sweep, argument) % sweep->values[argument].count;
}

static const char *value_of(const gt_sweep *sweep, int variant, int argument) {
    return sweep->values[argument].items[value_index(sweep, variant, argument)];
}

int gt_sweep_at_first_value(const gt_sweep *sweep, int variant, int argument) {
    return variant - value_index(sweep, variant, argument) * stride_of(sweep, argument);
}

gt_status gt_sweep_task_id(const gt_sweep *sweep, int variant, const char *id, gt_text *full,
                           gt_error *error) {
    gt_text rest = {0};
    gt_text lines = {0};
    gt_task_id_without(id, sweep->names, sweep->argument_count, &rest);
    for (int i = 0; i < sweep->argument_count; i++) {
        gt_text_add(&lines, "%s=%s\n", sweep->names[i], value_of(sweep, variant, i));
    }
    gt_status status = rest.failed || lines.failed ? GT_NO_MEMORY(error) : GT_OK;
    if (status == GT_OK) {
        status =
            gt_task_id_build(rest.data, &(gt_env_settings){.arguments = lines.data}, full, error);
    }
    gt_text_free(&rest);
    gt_text_free(&lines);
    return status;
}

json_t *gt_sweep_setting(const gt_sweep *sweep, int variant, int level) {
    json_t *setting = json_object();
    for (int i = 0; i < sweep->argument_count; i++) {
        json_t *value = value_to_json(value_of(sweep, variant, i));
        setting = gt_json_merge(setting, json_pack("{so}", sweep->names[i], value));
    }
    if (sweep->has_noise && level >= 0) {
        setting = gt_json_merge(setting, json_pack("{sf}", NOISE_KEY, sweep->levels[level]));
    }
    return setting;
}

void gt_setting_add_value(gt_text *text, const json_t *value) {
    if (json_is_number(value)) {
        gt_text_add_number(text, json_number_value(value));
    } else if (json_is_boolean(value)) {
        gt_text_add(text, "%s", json_is_true(value) ? "True" : "False");
    } else {
        gt_text_add(text, "%s", json_is_string(value) ? json_string_value(value) : "");
    }
}

void gt_setting_describe(json_t *setting, gt_text *text) {
    const char *separator = "";
    for (void *item = json_object_iter(setting); item;
         item = json_object_iter_next(setting, item)) {
        gt_text_add(text, "%s%s=", separator, json_object_iter_key(item));
        gt_setting_add_value(text, json_object_iter_value(item));
        separator = " ";
    }
}
