/* How much there is to read in rules, counted on their text. */
#ifndef GT_RULES_SIZE_H
#define GT_RULES_SIZE_H

#include "rules/rules.h"

typedef struct {
    int conditions; /* comparisons */
    int oblique;    /* those of them that are not one name against one number */
    int numbers;    /* coefficients, constants and bounds that are not 0, but for a lone name's 1 */
    /* The numbers as a reader counts them: each literal of policy() that is not 0, apart from
     * returned discrete actions. Unlike `numbers`, it has no 1 of any unscaled name in a sum. */
    int literals;
    int terms;   /* the names that are read, and the operations */
    int choices; /* conditions in disguise: min() or max() of two varying sums, or abs() of a sum */
    int assignments;
    int flags, remembered; /* see gt_evaluator_size(); otherwise 0 */
    int fallbacks;         /* the actions that leaves list after their first */
} gt_size;

gt_size gt_rules_size(const gt_rules *rules);

/* How much there is to understand, in one number. A number times a name is 1, and a condition or a
 * choice is 1.5 more than its sums. A flag is 10, since it doubles the cases to think through. A
 * remembered feature is 2, for its place in the state. */
double gt_complexity(gt_size size);

#endif
