/* From rules to text, as Python or as C. */
#ifndef GT_RULES_PRINT_H
#define GT_RULES_PRINT_H

#include "base/text.h"
#include "data/schema.h"
#include "rules/rules.h"

/* How conditions are printed. */
typedef enum {
    GT_AS_CODE,
    GT_WITH_CATEGORIES, /* as code, but `ward == 1` is `ward is icu` */
    GT_AS_WORDS
} gt_wording;

typedef struct {
    const gt_rules *rules;
    const gt_spaces *spaces;  /* for the actions' names; may be NULL */
    const char *const *names; /* of the variables, valid in the language that is printed */
    const gt_schema *schema;  /* for the categories' names; may be NULL, and needs `spaces` */
    bool as_c;
    gt_wording wording;
    gt_text *text;
} gt_printer;

/* Adds one of the two, by the language. */
static inline void gt_print_words(const gt_printer *printer, const char *python, const char *c) {
    gt_text_add(printer->text, "%s", printer->as_c ? c : python);
}

void gt_print_sum(const gt_printer *printer, gt_sum sum);

void gt_print_operation(const gt_printer *printer, const gt_operation *operation);

/* A constant expression is printed as its clipped value. `bare` leaves out any other's bounds. */
void gt_print_expression(const gt_printer *printer, const gt_expression *expression, bool bare);

/* A leaf's values as a Python tuple on one line. */
void gt_print_tuple(const gt_printer *printer, const gt_leaf *leaf);

void gt_print_condition(const gt_printer *printer, const gt_condition *condition);

/* The conditions of an `if`. */
void gt_print_test(const gt_printer *printer, const gt_statement *statement);

/* The next five are in print_visits.c. */

/* Prints a condition on a category, or in words one on a flag, as `ward is icu`.
 * Returns false, and prints nothing, for any other condition. */
bool gt_print_category(const gt_printer *printer, const gt_condition *condition);

/* Adds a comment that names the categories in a test, if it has any. */
void gt_print_category_comment(const gt_printer *printer, const gt_statement *test);

/* Adds a leaf's support, as "412 visits of 88 patients", and its interval, as "0.58 to 0.71". */
void gt_print_support_counts(const gt_leaf_support *support, gt_text *text);
void gt_print_support_interval(const gt_leaf_support *support, bool as_percent, gt_text *text);

/* Adds a comment with both to a return, if the rules have them. */
void gt_print_support_comment(const gt_printer *printer, int statement);

void gt_print_list(const gt_printer *printer, int list, int indent);

/* Adds the line `def policy(ARGUMENTS):`. With masks, `allowed=None` follows the arguments. */
void gt_print_def(gt_text *text, const char *const *arguments, int count, bool has_masks);
/* The whole Python function, with any import and START above it and any first_allowed() below.
 * `spaces` may be NULL. */
void gt_rules_print(const gt_rules *rules, const gt_spaces *spaces, gt_text *text);

/* The same, with comments that name the categories of `schema`, which may be NULL. */
void gt_rules_print_for_table(const gt_rules *rules, const gt_spaces *spaces,
                              const gt_schema *schema, gt_text *text);

#endif
