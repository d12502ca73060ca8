#include "base/task_id.h"

#include <ctype.h>
#include <string.h>

static const char WORD[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

static void add_separator(gt_text *full) {
    gt_text_add(full, "%c", full->data && strchr(full->data, '?') ? '&' : '?');
}

/* An id that has the wrapper already does not get it twice. */
static gt_status add_wrapper(const char *id, const char *name, int length, gt_text *full,
                             gt_error *error) {
    const int module = (int)strcspn(name, ":");
    if (module == 0 || module + 1 >= length || (int)strcspn(name, "?&@, ") < length) {
        return GT_REFUSE(error, "--wrapper is \"%.*s\", but must look like module:function", length,
                         name);
    }
    for (const char *at = id; (at = strchr(at, '@')); at++) {
        if ((int)strcspn(at + 1, "&") == length && strncmp(at + 1, name, (size_t)length) == 0) {
            return GT_OK;
        }
    }
    add_separator(full);
    gt_text_add(full, "@%.*s", length, name);
    return GT_OK;
}

static gt_status add_argument(const char *pair, int length, gt_text *full, gt_error *error) {
    const size_t name = strspn(pair, WORD);
    if (name == 0 || pair[name] != '=') {
        return GT_REFUSE(error, "--env-arg is \"%.*s\", but must look like NAME=VALUE", length,
                         pair);
    }
    add_separator(full);
    for (int i = 0; i < length; i++) {
        const unsigned char byte = (unsigned char)pair[i];
        gt_text_add(full,
                    (byte < 128 && isalnum(byte)) || strchr("_=.,+-/[]()", byte) ? "%c" : "%%%02X",
                    byte);
    }
    return GT_OK;
}

gt_status gt_task_id_build(const char *id, const gt_settings *settings, gt_text *full,
                           gt_error *error) {
    gt_text_add(full, "%s", id);
    for (int kind = 0; kind < 2; kind++) {
        for (const char *at = kind ? settings->wrapper : settings->env_arg; at && *at;) {
            const int length = (int)strcspn(at, "\n");
            GT_TRY(kind ? add_wrapper(id, at, length, full, error)
                        : add_argument(at, length, full, error));
            at += length + (at[length] != '\0');
        }
    }
    if (settings->max_episode_steps > 0) {
        add_separator(full);
        gt_text_add(full, "max_episode_steps=%d", settings->max_episode_steps);
    }
    return gt_text_check(full, error);
}

bool gt_task_id_is(const char *id, const char *plain) {
    return id && strcspn(id, "?") == strlen(plain) && strncmp(id, plain, strlen(plain)) == 0 &&
           !strchr(id, '@');
}

void gt_task_id_imports(const char *id, gt_text *list) {
    const char *colon = memrchr(id, ':', strcspn(id, "?"));
    gt_text_add(list, "%.*s,", colon ? (int)(colon - id) : 0, id);
    for (const char *at = id; (at = strchr(at, '@')); at++) {
        gt_text_add(list, "%.*s,", (int)strcspn(at + 1, "&"), at + 1);
    }
}
