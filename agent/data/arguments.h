/* Turns the inputs of a model of visits into the arguments of a Python function. */
#ifndef GT_DATA_ARGUMENTS_H
#define GT_DATA_ARGUMENTS_H

#include "data/schema.h"

typedef struct {
    /* Its inputs are the arguments, and it has only the columns that they need, without ranges. All
     * indicators of one category share one argument, which is the category's code. */
    gt_schema schema;
    const char **names;    /* [schema.input_count], distinct identifiers */
    const char **of_input; /* for each input of the model, its argument's name, or NULL if unused */
} gt_arguments;

/* used: [model_schema->input_count], or NULL if every input is used */
gt_status gt_arguments_list(gt_arguments *arguments, const gt_schema *model_schema,
                            const bool *used, gt_arena *arena, gt_error *error);

#endif
