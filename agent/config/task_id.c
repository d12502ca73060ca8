#include "config/task_id.h"

#include <ctype.h>
#include <string.h>

static const char WORD[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

static void add_separator(gt_text *full) {
    gt_text_add(full, "%c", full->data && strchr(full->data, '?') ? '&' : '?');
}

/* Whether `list`, which may be NULL, has that item between any of `marks`. */
static bool lists(const char *list, const char *marks, const char *item, size_t length) {
    for (const char *at = list; at && *at; at += strspn(at, marks)) {
        const size_t own = strcspn(at, marks);
        if (own == length && strncmp(at, item, length) == 0) {
            return true;
        }
        at += own;
    }
    return false;
}

/* An id that has the wrapper already does not get it twice. */
static gt_status add_wrapper(const char *id, const char *name, int length, gt_text *full,
                             gt_error *error) {
    const int module = (int)strcspn(name, ":");
    if (module == 0 || module + 1 >= length || (int)strcspn(name, "?&@, ") < length) {
        return GT_REFUSE(error, "--wrapper is \"%.*s\", but must look like module:function", length,
                         name);
    }
    if (!lists(strchr(id, '@'), "&@", name, (size_t)length)) {
        add_separator(full);
        gt_text_add(full, "@%.*s", length, name);
    }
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

gt_status gt_task_id_build(const char *id, const gt_env_settings *settings, gt_text *full,
                           gt_error *error) {
    gt_text_add(full, "%s", id);
    for (int kind = 0; kind < 2; kind++) {
        for (const char *at = kind ? settings->wrappers : settings->arguments; at && *at;) {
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

/* The user may leave out the version and the arguments. A colon after the version would make it
 * another module's task. */
static bool abridges(const char *named, const char *own) {
    const size_t length = strlen(named);
    return own && strncmp(own, named, length) == 0 &&
           (own[length] == '?' ||
            (strncmp(own + length, "-v", 2) == 0 && isdigit((unsigned char)own[length + 2]))) &&
           own[length + strcspn(own + length, ":?")] != ':';
}

gt_status gt_task_id_choose(const char *own, const gt_options *options, const char **id,
                            gt_error *error) {
    const char *named = gt_options_get(options, "env");
    if (named && !abridges(named, own)) {
        *id = named;
        return GT_OK;
    }
    if (!named && (!own || *own == '<')) {
        return GT_REFUSE(error, "the model %s; add --env, or a table as --data",
                         own ? "is for a task that a Python program made" : "names no task");
    }
    const int plain = (int)strcspn(own, "?");
    bool trusted = named || !memchr(own, ':', (size_t)plain);
    char flags[1024];
    gt_format(flags, sizeof flags, "--env %.*s", plain, own);
    for (const char *at = own; (at = strchr(at, '@')); at++) {
        const size_t length = strcspn(at + 1, "&");
        const size_t used = strlen(flags);
        trusted &= lists(gt_options_get(options, "wrapper"), "\n", at + 1, length);
        gt_format(flags + used, sizeof flags - used, " --wrapper %.*s", (int)length, at + 1);
    }
    if (!trusted) {
        return GT_REFUSE(error,
                         "the model names the task %s, which imports a module and so runs its "
                         "code; if you trust it, add %s",
                         own, flags);
    }
    *id = own;
    return GT_OK;
}
