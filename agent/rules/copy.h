/* Copying parts of rules into a builder, with other variables in place of theirs. */
#ifndef GT_RULES_COPY_H
#define GT_RULES_COPY_H

#include "rules/builder.h"

typedef struct {
    gt_rules_builder *builder;
    const gt_rules *from;
    const int *variables; /* [from->variable_count]: the builder's variable for each */
} gt_copier;

gt_sum gt_copy_sum(const gt_copier *copier, gt_sum sum);

/* Opens the branch of a copy of that `if`, and returns the new statement. */
int gt_copy_if(const gt_copier *copier, const gt_statement *statement);

/* Called after each statement of a list has been copied, and for an `if` before its branches. */
typedef void (*gt_copy_visitor)(void *context, int original, int copy);

/* Copies a list with all that is below it. `visit` may be NULL. */
void gt_copy_list(const gt_copier *copier, int list, gt_copy_visitor visit, void *context);

/* The sum that is just that variable. */
gt_sum gt_builder_name_sum(gt_rules_builder *builder, int variable);

/* That name, with a number after it if the builder has a variable of that name already. */
const char *gt_builder_unused_name(gt_rules_builder *builder, const char *name);

/* Adds a feature with such a name, and returns its index. */
int gt_builder_unique_feature(gt_rules_builder *builder, const char *name);

#endif
