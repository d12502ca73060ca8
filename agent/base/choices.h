/* Looks words up in a list of choices, which is a string such as "soft|likeliest|hard". */
#ifndef GT_BASE_CHOICES_H
#define GT_BASE_CHOICES_H

/* A short string that can be returned by value. */
typedef struct {
    char text[32];
} gt_word;

/* Returns the index of `word` among the choices, or -1. */
int gt_choice_index(const char *choices, const char *word);

/* Returns the choice at `index`, or the last one if there are too few. */
gt_word gt_choice_word(const char *choices, int index);

/* Returns the choice that `word` is probably a typo of, or an empty word. */
gt_word gt_choice_nearest(const char *choices, const char *word);

/* Words that are more edits apart than this are not taken for typos of each other. */
enum { GT_MAX_TYPO_DISTANCE = 2 };

/* Returns the Levenshtein distance, ignoring case. It is large whenever either word is long. */
int gt_edit_distance(const char *a, const char *b);

#endif
