#include "base/list.h"

#include <string.h>

/* Unquotes the name at `*list` in place, and moves past its comma, or to NULL. */
static const char *cut_name(char **list) {
    char *from = *list + strspn(*list, " ");
    char *name = from;
    char *to = from;
    for (bool quoted = false; *from && (quoted || *from != ','); from++) {
        if (*from == '"' && (quoted ? from[1] != '"' : from == name)) {
            quoted = !quoted;
            continue;
        }
        from += quoted && *from == '"';
        *to++ = *from;
    }
    *list = *from ? from + 1 : NULL;
    while (to > name && to[-1] == ' ') {
        to--;
    }
    *to = '\0';
    return name;
}

gt_status gt_list_parse(const char *text, const char *noun, gt_arena *arena, gt_list *list,
                        gt_error *error) {
    char *rest = gt_arena_copy(arena, text);
    *list = (gt_list){0, GT_NEW(arena, const char *, GT_LONGEST_LIST)};
    GT_TRY(gt_arena_check(arena, error));
    while (rest) {
        if (list->count == GT_LONGEST_LIST) {
            return GT_REFUSE(error, "it lists over %d %ss; list fewer", GT_LONGEST_LIST, noun);
        }
        const char *name = cut_name(&rest);
        bool repeated = false;
        for (int i = 0; i < list->count; i++) {
            repeated |= strcmp(list->items[i], name) == 0;
        }
        if (repeated || !*name) {
            return GT_REFUSE(error, "%s %d has no name of its own; list each once", noun,
                             list->count);
        }
        list->items[list->count++] = name;
    }
    return GT_OK;
}
