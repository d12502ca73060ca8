#include "envs/arguments.h"

#include "base/choices.h"
#include "base/error.h"
#include "base/json.h"

#include <math.h>
#include <string.h>

static bool is_word(const char *text, size_t length, const char *word) {
    return strlen(word) == length && strncmp(text, word, length) == 0;
}

/* A number, or 1 and 0 for True and False. Anything else is NaN. */
static double read_value(const char *text, size_t length) {
    if (is_word(text, length, "True") || is_word(text, length, "true")) {
        return 1;
    }
    if (is_word(text, length, "False") || is_word(text, length, "false")) {
        return 0;
    }
    json_t *number = json_loadb(text, length, JSON_DECODE_ANY, NULL);
    const double value = json_is_number(number) ? json_number_value(number) : NAN;
    json_decref(number);
    return value;
}

static gt_status refuse_name(const gt_task *task, const char *item, gt_error *error) {
    char name[64];
    gt_format(name, sizeof name, "%.*s", (int)strcspn(item, "=&"), item);
    char names[256] = "max_episode_steps";
    for (int i = 0; task->arguments && task->arguments[i].name; i++) {
        const size_t length = strlen(names);
        gt_format(names + length, sizeof names - length, "|%s", task->arguments[i].name);
    }
    const gt_word nearest = gt_choice_nearest(names, name);
    if (*nearest.text) {
        return GT_REFUSE(error, "the native %s has no argument %s; did you mean %s?", task->id,
                         name, nearest.text);
    }
    return GT_REFUSE(error, "the native %s has no argument %s; use --backend gym, or one of %s",
                     task->id, name, names);
}

/* `item` is NAME=VALUE, up to the next & or the end. */
static gt_status read_item(const gt_task *task, const char *item, gt_task_arguments *arguments,
                           gt_error *error) {
    const size_t name_length = strcspn(item, "=&");
    if (item[name_length] != '=') {
        return refuse_name(task, item, error);
    }
    const char *text = &item[name_length + 1];
    const int text_length = (int)strcspn(text, "&");
    const double value = read_value(text, (size_t)text_length);
    if (is_word(item, name_length, "max_episode_steps")) {
        if (!(value >= 1 && value <= INT32_MAX && value == floor(value))) {
            return GT_REFUSE(error, "max_episode_steps is %.*s; give a whole number from 1",
                             text_length, text);
        }
        arguments->max_episode_steps = (int)value;
        return GT_OK;
    }
    for (int i = 0; task->arguments && task->arguments[i].name; i++) {
        const gt_task_argument *argument = &task->arguments[i];
        if (!is_word(item, name_length, argument->name)) {
            continue;
        }
        if (!(value > argument->above && value < argument->below)) {
            return GT_REFUSE(error,
                             "the native %s cannot take %s=%.*s; give a number above %g and below "
                             "%g, or use --backend gym",
                             task->id, argument->name, text_length, text, argument->above,
                             argument->below);
        }
        arguments->values[i] = value;
        return GT_OK;
    }
    return refuse_name(task, item, error);
}

gt_status gt_task_arguments_read(const gt_task *task, const char *id, gt_task_arguments *arguments,
                                 gt_error *error) {
    *arguments = (gt_task_arguments){.max_episode_steps = task->max_episode_steps};
    for (int i = 0; task->arguments && task->arguments[i].name; i++) {
        arguments->values[i] = task->arguments[i].fallback;
    }
    for (const char *mark = strchr(id, '?'); mark; mark = strchr(mark + 1, '&')) {
        GT_TRY(read_item(task, mark + 1, arguments, error));
    }
    return GT_OK;
}
