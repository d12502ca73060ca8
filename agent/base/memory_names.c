#include "base/memory_names.h"

#include "base/choices.h"
#include "base/format.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char DIGITS[] = "0123456789";
static const char PROCESSES[] = "/proc/";
static const char DESCRIPTORS[] = "/fd/";
static const char TARGET_PREFIX[] = "/memfd:glasstree:";

/* The line of a table's first row, below its header. */
enum { FIRST_ROW_LINE = 2 };

/* If the text starts with the path of a file in memory, this finds its name and returns the path's
 * length. Otherwise it returns 0. */
static size_t find_name(const char *text, gt_word *name) {
    if (strncmp(text, PROCESSES, strlen(PROCESSES)) != 0) {
        return 0;
    }
    const char *end = text + strlen(PROCESSES);
    end += strspn(end, DIGITS);
    if (strncmp(end, DESCRIPTORS, strlen(DESCRIPTORS)) != 0) {
        return 0;
    }
    end += strlen(DESCRIPTORS);
    end += strspn(end, DIGITS);

    gt_word path;
    char target[64] = "";
    gt_format(path.text, sizeof path.text, "%.*s", (int)(end - text), text);
    if (readlink(path.text, target, sizeof target - 1) < 0 ||
        strncmp(target, TARGET_PREFIX, strlen(TARGET_PREFIX)) != 0) {
        return 0;
    }
    const char *start = target + strlen(TARGET_PREFIX); /* " (deleted)" follows it */
    gt_format(name->text, sizeof name->text, "%.*s", (int)strcspn(start, " "), start);
    return (size_t)(end - text);
}

/* `text` starts with "line N". It becomes the row's index, which is never longer. */
static void name_row(char *text) {
    char *rest = NULL;
    const long line = strtol(text + strlen("line "), &rest, 10);
    if (line >= FIRST_ROW_LINE) {
        char row[32];
        const size_t length = gt_format(row, sizeof row, "row %ld", line - FIRST_ROW_LINE);
        memcpy(text, row, length);
        memmove(text + length, rest, strlen(rest) + 1);
    }
}

/* A message about a table may go on to point to another of its lines, outside any quoted cell. */
static void name_other_rows(char *text) {
    static const char *const LEADS[] = {" on line ", " but line "};
    bool is_quoted = false;
    for (; *text && *text != '\n'; text++) {
        if (*text == '"') {
            is_quoted = !is_quoted;
        }
        for (int i = 0; i < GT_COUNT(LEADS) && !is_quoted; i++) {
            if (strncmp(text, LEADS[i], strlen(LEADS[i])) == 0) {
                name_row(text + strlen(LEADS[i]) - strlen("line "));
            }
        }
    }
}

static void name_one_file(char *text) {
    gt_word name;
    const size_t path_length = find_name(text, &name);
    if (path_length == 0) {
        return;
    }
    char *rest = text + path_length;
    long line = 0;
    if (rest[0] == ':' && strspn(rest + 1, DIGITS) > 0) {
        line = strtol(rest + 1, &rest, 10);
    }
    if (gt_choice_index("data|demos|folds", name.text) >= 0) {
        name_other_rows(rest);
    }
    char place[64];
    size_t length = gt_format(place, sizeof place, "%s", name.text);
    if (line >= FIRST_ROW_LINE) {
        length = gt_format(place, sizeof place, "%s, row %ld", name.text, line - FIRST_ROW_LINE);
    }
    if (length <= (size_t)(rest - text)) {
        memcpy(text, place, length);
        memmove(text + length, rest, strlen(rest) + 1);
    }
}

void gt_name_memory_files(char *text) {
    for (char *path = strstr(text, PROCESSES); path; path = strstr(path + 1, PROCESSES)) {
        name_one_file(path);
    }
}

bool gt_is_memory_file(const char *text, const char *name) {
    gt_word found;
    const size_t length = find_name(text, &found);
    return length > 0 && text[length] == '\0' && strcmp(found.text, name) == 0;
}
