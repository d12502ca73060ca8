#include "base/source.h"

#include <string.h>

static const char PYTHON_KEYWORDS[] =
    "False|None|True|and|as|assert|async|await|break|class|continue|def|del|elif|else|except|"
    "finally|for|from|global|if|import|in|is|lambda|nonlocal|not|or|pass|raise|return|try|while|"
    "with|yield";

/* A generated policy calls these, so no argument may shadow them. */
static const char BUILTINS[] = "abs|max|min|tuple|zip";

/* The list also has the macros that compilers predefine, and the names that exported C uses. */
static const char C_KEYWORDS[] =
    "atan2|checked_cos|checked_divide|checked_pow|checked_sin|checked_sqrt|clip_max|clip_min|cos|"
    "fabs|is_undefined|pow|sin|sqrt|"
    "action|asm|auto|bool|break|case|char|const|continue|default|do|double|else|enum|extern|false|"
    "float|for|goto|i386|if|inline|int|last_state|linux|long|observation|policy|policy_state|"
    "prediction|register|restrict|return|short|signed|sizeof|static|struct|switch|true|typedef|"
    "typeof|union|"
    "unix|unsigned|void|volatile|while";

bool gt_is_python_keyword(const char *word) {
    return gt_choice_index(PYTHON_KEYWORDS, word) >= 0;
}

static bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/* Keeps letters and digits. Each run of other characters becomes one underscore, or is dropped if
 * it is at either end. `index` names the identifier if nothing is left. */
static char *to_identifier(const char *name, int index, gt_arena *arena) {
    char *word = gt_arena_copy(arena, name);
    if (!word) {
        return NULL;
    }
    size_t length = 0;
    bool after_gap = false;
    for (; *name; name++) {
        const bool is_kept = is_letter(*name) || (*name >= '0' && *name <= '9');
        if (is_kept) {
            if (after_gap && length > 0) {
                word[length++] = '_';
            }
            word[length++] = *name;
        }
        after_gap = !is_kept;
    }
    word[length] = '\0';
    if (length == 0) {
        return gt_arena_format(arena, "x%d", index);
    }
    if (!is_letter(word[0])) {
        return gt_arena_format(arena, "x%s", word);
    }
    return word;
}

static bool is_taken(const char *word, const char *const *earlier, int count, bool for_c) {
    for (int i = 0; i < count; i++) {
        if (strcmp(word, earlier[i]) == 0) {
            return true;
        }
    }
    const char *keywords = for_c ? C_KEYWORDS : PYTHON_KEYWORDS;
    return gt_choice_index(keywords, word) >= 0 || gt_choice_index(BUILTINS, word) >= 0;
}

const char *const *gt_identifiers(const char *const *names, int count, bool for_c,
                                  gt_arena *arena) {
    const char **words = GT_NEW(arena, const char *, count);
    if (!words) {
        return NULL;
    }
    for (int i = 0; i < count; i++) {
        words[i] = to_identifier(names[i], i, arena);
        while (words[i] && is_taken(words[i], words, i, for_c)) {
            words[i] = gt_arena_format(arena, "%s_%d", words[i], i);
        }
        if (!words[i]) {
            return NULL;
        }
    }
    return words;
}

/* Python takes the first two, in an early comment, for the encoding of the file. In C the others
 * end or nest a comment, or start a trigraph. */
static const char *const SPECIAL_SEQUENCES[] = {"coding:", "coding=", "*/", "/*", "??"};
enum { PYTHON_SEQUENCE_COUNT = 2 };

/* Returns whether the character at `index` completes one of the first `count` special sequences. */
static bool completes_special_sequence(const char *words, size_t index, int count) {
    const size_t end = index + 1;
    for (int i = 0; i < count; i++) {
        const size_t length = strlen(SPECIAL_SEQUENCES[i]);
        if (length <= end && strncmp(words + end - length, SPECIAL_SEQUENCES[i], length) == 0) {
            return true;
        }
    }
    return false;
}

static void add_comment(gt_text *text, const char *words, int sequence_count) {
    for (size_t i = 0; words[i]; i++) {
        if (completes_special_sequence(words, i, sequence_count)) {
            gt_text_add_bytes(text, " ", 1);
        }
        const bool is_control = (unsigned char)words[i] < ' ' || words[i] == 0x7f;
        gt_text_add_bytes(text, is_control ? " " : &words[i], 1);
    }
}

void gt_text_add_comment(gt_text *text, const char *words) {
    add_comment(text, words, GT_COUNT(SPECIAL_SEQUENCES));
}

void gt_text_add_python_comment(gt_text *text, const char *words) {
    add_comment(text, words, PYTHON_SEQUENCE_COUNT);
}
