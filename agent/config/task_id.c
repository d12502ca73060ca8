#include "config/task_id.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const char NAME_CHARACTERS[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

/* An argument keeps these, letters and digits. Every other byte is percent-encoded. */
static const char UNESCAPED_PUNCTUATION[] = "_=.,+-/[]()";

static int line_length(const char *line) {
    return (int)strcspn(line, "\n");
}

static const char *next_line(const char *line) {
    const char *end = line + line_length(line);
    return *end ? end + 1 : end;
}

/* Returns whether the first `length` bytes of `item` are an item of `list`, which may be NULL. */
static bool list_contains(const char *list, const char *separators, const char *item,
                          size_t length) {
    while (list && *list) {
        const size_t listed_length = strcspn(list, separators);
        if (listed_length == length && strncmp(list, item, length) == 0) {
            return true;
        }
        list += listed_length;
        list += strspn(list, separators);
    }
    return false;
}

/* As in a URL, '?' comes before the first item and '&' before the others. */
static void add_separator(gt_text *full) {
    gt_text_add(full, "%c", full->data && strchr(full->data, '?') ? '&' : '?');
}

static gt_status add_argument(const char *line, gt_text *full, gt_error *error) {
    const int length = line_length(line);
    const size_t name_length = strspn(line, NAME_CHARACTERS);
    if (name_length == 0 || line[name_length] != '=') {
        return GT_REFUSE(error, "--env-arg is \"%.*s\", but must look like NAME=VALUE", length,
                         line);
    }
    add_separator(full);
    for (int i = 0; i < length; i++) {
        const unsigned char byte = (unsigned char)line[i];
        if ((byte < 0x80 && isalnum(byte)) || strchr(UNESCAPED_PUNCTUATION, byte)) {
            gt_text_add(full, "%c", byte);
        } else {
            gt_text_add(full, "%%%02X", byte);
        }
    }
    return GT_OK;
}

/* An id that has the wrapper already does not get it twice. */
static gt_status add_wrapper(const char *id, const char *line, gt_text *full, gt_error *error) {
    const int length = line_length(line);
    const int module_length = (int)strcspn(line, ":");
    if (module_length == 0 || module_length + 1 >= length || (int)strcspn(line, "?&@, ") < length) {
        return GT_REFUSE(error, "--wrapper is \"%.*s\", but must look like module:function", length,
                         line);
    }
    if (!list_contains(strchr(id, '@'), "&@", line, (size_t)length)) {
        add_separator(full);
        gt_text_add(full, "@%.*s", length, line);
    }
    return GT_OK;
}

gt_status gt_task_id_build(const char *id, const gt_env_settings *settings, gt_text *full,
                           gt_error *error) {
    gt_text_add(full, "%s", id);
    for (const char *line = settings->arguments; line && *line; line = next_line(line)) {
        GT_TRY(add_argument(line, full, error));
    }
    for (const char *line = settings->wrappers; line && *line; line = next_line(line)) {
        GT_TRY(add_wrapper(id, line, full, error));
    }
    if (settings->max_episode_steps > 0) {
        add_separator(full);
        gt_text_add(full, "max_episode_steps=%d", settings->max_episode_steps);
    }
    return gt_text_check(full, error);
}

static bool has_name(const char *id, const char *name) {
    return strcspn(id, "?") == strlen(name) && strncmp(id, name, strlen(name)) == 0;
}

/* Gymnasium's two landers are one class, and its argument `continuous` chooses between them. For
 * any other id this returns the id itself. */
static const char *resolve_lander(const char *id) {
    static const char DISCRETE[] = "LunarLander-v3";
    static const char CONTINUOUS[] = "LunarLanderContinuous-v3";
    static const char ARGUMENT[] = "continuous=";
    if (!has_name(id, DISCRETE) && !has_name(id, CONTINUOUS)) {
        return id;
    }
    const char *resolved = id;
    for (const char *mark = strchr(id, '?'); mark; mark = strchr(mark + 1, '&')) {
        if (strncmp(mark + 1, ARGUMENT, strlen(ARGUMENT)) == 0) {
            const char *value = mark + 1 + strlen(ARGUMENT);
            const bool is_false =
                list_contains("False false 0 None", " ", value, strcspn(value, "&"));
            resolved = is_false ? DISCRETE : CONTINUOUS;
        }
    }
    return resolved;
}

bool gt_task_id_is(const char *id, const char *plain) {
    return id && !strchr(id, '@') && has_name(resolve_lander(id), plain);
}

/* Returns where the task's own name starts, after any module. */
static const char *skip_module(const char *id) {
    const char *colon = memrchr(id, ':', strcspn(id, "?"));
    return colon ? colon + 1 : id;
}

bool gt_task_ids_share_task(const char *first, const char *second) {
    first = resolve_lander(skip_module(first));
    second = resolve_lander(skip_module(second));
    const size_t length = strcspn(first, "?");
    return strcspn(second, "?") == length && strncmp(first, second, length) == 0;
}

void gt_task_id_without(const char *id, const char *const *names, int count, gt_text *rest) {
    gt_text_add(rest, "%.*s", (int)strcspn(id, "?"), id);
    for (const char *mark = strchr(id, '?'); mark; mark = strchr(mark + 1, '&')) {
        const char *item = mark + 1;
        bool is_named = false;
        for (int i = 0; i < count; i++) {
            is_named = is_named || list_contains(names[i], "", item, strcspn(item, "=&"));
        }
        if (!is_named) {
            add_separator(rest);
            gt_text_add(rest, "%.*s", (int)strcspn(item, "&"), item);
        }
    }
}

int gt_task_id_step_limit(const char *id) {
    static const char ARGUMENT[] = "max_episode_steps=";
    long limit = 0;
    for (const char *mark = strchr(id, '?'); mark; mark = strchr(mark + 1, '&')) {
        if (strncmp(mark + 1, ARGUMENT, strlen(ARGUMENT)) == 0) {
            limit = strtol(mark + 1 + strlen(ARGUMENT), NULL, 10);
        }
    }
    return limit > 0 && limit <= INT_MAX ? (int)limit : 0;
}

bool gt_task_argument_name_is_valid(const char *name) {
    return *name && name[strspn(name, NAME_CHARACTERS)] == '\0';
}

/* Returns the name of the next wrapper in `rest`, which ends at '&' or the NUL, or else NULL. */
static const char *next_wrapper(const char *rest) {
    const char *mark = strchr(rest, '@');
    return mark ? mark + 1 : NULL;
}

void gt_task_id_imports(const char *id, gt_text *list) {
    const char *colon = memrchr(id, ':', strcspn(id, "?"));
    gt_text_add(list, "%.*s,", colon ? (int)(colon - id) : 0, id);
    for (const char *wrapper = next_wrapper(id); wrapper; wrapper = next_wrapper(wrapper)) {
        gt_text_add(list, "%.*s,", (int)strcspn(wrapper, "&"), wrapper);
    }
}

/* Returns whether `given` is `model_id` without its version or its arguments. */
static bool is_short_for(const char *given, const char *model_id) {
    if (!model_id || strncmp(model_id, given, strlen(given)) != 0) {
        return false;
    }
    const char *rest = model_id + strlen(given);
    const bool is_version = strncmp(rest, "-v", 2) == 0 && isdigit((unsigned char)rest[2]);
    /* With a colon after the version, all before it would be the name of a module to import. */
    const bool is_module = rest[strcspn(rest, ":?")] == ':';
    return (*rest == '?' || is_version) && !is_module;
}

/* Opening a model's task must import no code that the user has not named in --env or --wrapper. */
static gt_status check_imports_are_trusted(const char *model_id, const gt_options *options,
                                           gt_error *error) {
    const int plain_length = (int)strcspn(model_id, "?");
    const bool has_module = memchr(model_id, ':', (size_t)plain_length) != NULL;
    bool is_trusted = !has_module || gt_options_get(options, "env");
    char flags[1024];
    gt_format(flags, sizeof flags, "--env %.*s", plain_length, model_id);
    for (const char *wrapper = next_wrapper(model_id); wrapper; wrapper = next_wrapper(wrapper)) {
        const size_t length = strcspn(wrapper, "&");
        if (!list_contains(gt_options_get(options, "wrapper"), "\n", wrapper, length)) {
            is_trusted = false;
        }
        const size_t used = strlen(flags);
        gt_format(flags + used, sizeof flags - used, " --wrapper %.*s", (int)length, wrapper);
    }
    if (!is_trusted) {
        return GT_REFUSE(error,
                         "the model names the task %s, which imports a module and so runs its "
                         "code; if you trust it, add %s",
                         model_id, flags);
    }
    return GT_OK;
}

gt_status gt_task_id_choose(const char *model_id, const gt_options *options, const char **id,
                            gt_error *error) {
    const char *given = gt_options_get(options, "env");
    if (given && !is_short_for(given, model_id)) {
        *id = given;
        return GT_OK;
    }
    if (!given && (!model_id || *model_id == '<')) {
        return GT_REFUSE(error, "the model %s; add --env, or a table as --data",
                         model_id ? "is for a task that a Python program made" : "names no task");
    }
    GT_TRY(check_imports_are_trusted(model_id, options, error));
    *id = model_id;
    return GT_OK;
}
