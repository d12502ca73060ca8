#include "base/choices.h"

#include "base/format.h"

#include <ctype.h>
#include <string.h>

/* Returns the list without its first choice, or NULL if that was the only one. */
static const char *skip_choice(const char *choices) {
    const char *bar = strchr(choices, '|');
    return bar ? bar + 1 : NULL;
}

int gt_choice_index(const char *choices, const char *word) {
    for (int index = 0;; index++) {
        size_t length = strcspn(choices, "|");
        if (length == strlen(word) && strncmp(choices, word, length) == 0) {
            return index;
        }
        if (choices[length] == '\0') {
            return -1;
        }
        choices += length + 1;
    }
}

gt_word gt_choice_word(const char *choices, int index) {
    for (int i = 0; i < index; i++) {
        const char *rest = skip_choice(choices);
        if (!rest) {
            break;
        }
        choices = rest;
    }
    gt_word word;
    gt_format(word.text, sizeof word.text, "%.*s", (int)strcspn(choices, "|"), choices);
    return word;
}

gt_word gt_choice_nearest(const char *choices, const char *word) {
    gt_word nearest = {""};
    /* Replacing every letter of a short word does not count as a typo. */
    int best_distance = GT_MIN(GT_MAX_TYPO_DISTANCE + 1, (int)strlen(word));
    for (const char *rest = choices; rest; rest = skip_choice(rest)) {
        const gt_word choice = gt_choice_word(rest, 0);
        const int distance = gt_edit_distance(word, choice.text);
        if (distance < best_distance) {
            nearest = choice;
            best_distance = distance;
        }
    }
    return nearest;
}

int gt_edit_distance(const char *a, const char *b) {
    enum { MAX_LENGTH = 64 };
    const int length = (int)strnlen(b, MAX_LENGTH);
    if (length == MAX_LENGTH || strnlen(a, MAX_LENGTH) == MAX_LENGTH) {
        return MAX_LENGTH;
    }
    /* row[j] is the distance from the part of `a` read so far to the first j letters of `b`. */
    int row[MAX_LENGTH] = {0};
    for (int j = 0; j <= length; j++) {
        row[j] = j;
    }
    for (; *a; a++) {
        int diagonal = row[0];
        row[0]++;
        for (int j = 1; j <= length; j++) {
            const bool same = tolower((unsigned char)*a) == tolower((unsigned char)b[j - 1]);
            const int by_replacing = same ? diagonal : diagonal + 1;
            const int by_inserting = GT_MIN(row[j], row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = GT_MIN(by_replacing, by_inserting);
        }
    }
    return row[length];
}
