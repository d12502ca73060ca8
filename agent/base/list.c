#include "base/list.h"

#include <string.h>

/* Unquotes and trims the name at `*list` in place, and returns it. `*list` moves past the name's
 * comma, or becomes NULL after the last name. */
static const char *take_name(char **list) {
    char *name = *list + strspn(*list, " ");
    char *from = name;
    char *to = name;
    bool quoted = *from == '"';
    if (quoted) {
        from++;
    }
    while (*from && (quoted || *from != ',')) {
        if (quoted && *from == '"') {
            from++;
            /* Two quotes stand for one, and a single quote ends the quoted part. */
            if (*from != '"') {
                quoted = false;
                continue;
            }
        }
        *to++ = *from++;
    }
    *list = *from ? from + 1 : NULL;
    while (to > name && to[-1] == ' ') {
        to--;
    }
    *to = '\0';
    return name;
}

static bool contains(const gt_list *list, const char *name) {
    for (int i = 0; i < list->count; i++) {
        if (strcmp(list->items[i], name) == 0) {
            return true;
        }
    }
    return false;
}

gt_status gt_list_parse(const char *text, const char *noun, gt_arena *arena, gt_list *list,
                        gt_error *error) {
    char *rest = gt_arena_copy(arena, text);
    *list = (gt_list){.items = GT_NEW(arena, const char *, GT_MAX_LIST_ITEMS)};
    GT_TRY(gt_arena_check(arena, error));
    while (rest) {
        if (list->count == GT_MAX_LIST_ITEMS) {
            return GT_REFUSE(error, "it lists over %d %ss; list fewer", GT_MAX_LIST_ITEMS, noun);
        }
        const char *name = take_name(&rest);
        if (!*name || contains(list, name)) {
            return GT_REFUSE(error, "%s %d has no name of its own; list each once", noun,
                             list->count);
        }
        list->items[list->count++] = name;
    }
    return GT_OK;
}

int gt_find_name(const char *const *names, int count, const char *name) {
    for (int i = 0; i < count; i++) {
        if (strcmp(name, names[i]) == 0) {
            return i;
        }
    }
    return -1;
}
