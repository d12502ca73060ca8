#include "envs/arguments.h"

#include "base/json.h"

#include <math.h>
#include <string.h>

static bool is_word(const char *text, size_t length, const char *word) {
    return strlen(word) == length && strncmp(text, word, length) == 0;
}

/* A number, or 1 and 0 for True and False. Anything else is NaN. */
static double read_value(const char *text, size_t length) {
    if (is_word(text, length, "True") || is_word(text, length, "False")) {
        return *text == 'T' ? 1 : 0;
    }
    json_t *number = json_loadb(text, length, JSON_DECODE_ANY, NULL);
    const double value = json_is_number(number) ? json_number_value(number) : NAN;
    json_decref(number);
    return value;
}

/* `item` is NAME=VALUE, up to the next & or the end. */
static bool read_item(const gt_task *task, const char *item, gt_task_arguments *arguments) {
    const size_t name_length = strcspn(item, "=&");
    if (item[name_length] != '=') {
        return false;
    }
    const char *text = &item[name_length + 1];
    const double value = read_value(text, strcspn(text, "&"));
    if (is_word(item, name_length, "max_episode_steps")) {
        const bool is_valid = value >= 1 && value <= INT32_MAX && value == floor(value);
        arguments->max_episode_steps = is_valid ? (int)value : 0;
        return is_valid;
    }
    for (int i = 0; task->arguments[i].name; i++) {
        if (is_word(item, name_length, task->arguments[i].name)) {
            arguments->values[i] = value;
            return value > task->arguments[i].above && value < task->arguments[i].below;
        }
    }
    return false;
}

bool gt_task_arguments_read(const gt_task *task, const char *id, gt_task_arguments *arguments) {
    *arguments = (gt_task_arguments){.max_episode_steps = task->max_episode_steps};
    if (!task->arguments) {
        return !strchr(id, '?');
    }
    for (int i = 0; task->arguments[i].name; i++) {
        arguments->values[i] = task->arguments[i].fallback;
    }
    for (const char *mark = strchr(id, '?'); mark; mark = strchr(mark + 1, '&')) {
        if (!read_item(task, mark + 1, arguments)) {
            return false;
        }
    }
    return true;
}
