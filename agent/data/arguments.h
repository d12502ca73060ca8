/* A model's inputs as the arguments of a Python function. */
#ifndef GT_DATA_ARGUMENTS_H
#define GT_DATA_ARGUMENTS_H

#include "data/schema.h"

typedef struct {
    gt_schema schema;      /* its inputs are the arguments; a category's indicators are one */
    const char **names;    /* [schema.input_count], identifiers */
    const char **of_input; /* for each of the model's inputs, its argument, or NULL */
} gt_arguments;

/* used: [all->input_count], or NULL for all. The columns keep no range. */
gt_status gt_arguments_list(gt_arguments *arguments, const gt_schema *all, const bool *used,
                            gt_arena *arena, gt_error *error);

#endif
