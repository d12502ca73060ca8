#include "base/source.h"

#include <string.h>

static const char KEYWORDS[] =
    "False|None|True|and|as|assert|async|await|break|class|continue|def|del|elif|else|except|"
    "finally|for|from|global|if|import|in|is|lambda|nonlocal|not|or|pass|raise|return|try|while|"
    "with|yield";

/* What a policy calls, and so no argument may hide. */
static const char CALLED[] = "max|min|tuple|zip";

/* With the macros that compilers define, and the names of the exported function. */
static const char C_KEYWORDS[] =
    "action|asm|auto|bool|break|case|char|const|continue|default|do|double|else|enum|extern|false|"
    "float|for|goto|i386|if|inline|int|last_state|linux|long|observation|policy|prediction|"
    "register|restrict|return|short|signed|sizeof|static|struct|switch|true|typedef|typeof|union|"
    "unix|unsigned|void|volatile|while";

bool gt_is_python_keyword(const char *word) {
    return gt_choice_index(KEYWORDS, word) >= 0;
}

static bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/* Each run of other characters becomes one underscore, or nothing at either end. */
static char *identifier_of(const char *name, int index, gt_arena *arena) {
    char *word = gt_arena_copy(arena, name);
    if (!word) {
        return NULL;
    }
    size_t length = 0;
    bool gap = false;
    for (; *name; name++) {
        bool plain = is_letter(*name) || (*name >= '0' && *name <= '9');
        if (plain && gap && length > 0) {
            word[length++] = '_';
        }
        if (plain) {
            word[length++] = *name;
        }
        gap = !plain;
    }
    word[length] = '\0';
    if (length == 0) {
        return gt_arena_format(arena, "x%d", index);
    }
    return is_letter(word[0]) ? word : gt_arena_format(arena, "x%s", word);
}

static bool is_taken(const char *word, const char *const *earlier, int count, bool for_c) {
    bool taken = gt_choice_index(for_c ? C_KEYWORDS : KEYWORDS, word) >= 0 ||
                 gt_choice_index(CALLED, word) >= 0;
    for (int i = 0; i < count; i++) {
        taken |= strcmp(word, earlier[i]) == 0;
    }
    return taken;
}

const char *const *gt_identifiers(const char *const *names, int count, bool for_c,
                                  gt_arena *arena) {
    const char **words = GT_NEW(arena, const char *, count);
    for (int i = 0; words && i < count; i++) {
        words[i] = identifier_of(names[i], i, arena);
        while (words[i] && is_taken(words[i], words, i, for_c)) {
            words[i] = gt_arena_format(arena, "%s_%d", words[i], i);
        }
        if (!words[i]) {
            return NULL;
        }
    }
    return words;
}

void gt_text_add_comment(gt_text *text, const char *words) {
    for (const char *at = words; *at; at++) {
        bool control = (unsigned char)*at < ' ' || *at == 0x7f;
        /* Python takes "coding:" or "coding=" in an early comment for the file's encoding. */
        bool encoding = at - words >= 6 && strchr(":=", *at) && strncmp(at - 6, "coding", 6) == 0;
        bool bracket =
            at > words && (strncmp(at - 1, "*/", 2) == 0 || strncmp(at - 1, "/*", 2) == 0 ||
                           strncmp(at - 1, "??", 2) == 0);
        gt_text_add_bytes(text, " ", encoding || bracket);
        gt_text_add_bytes(text, control ? " " : at, 1);
    }
}
