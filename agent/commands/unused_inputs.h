/* Which options have no effect in a command that only uses a model or a teacher. */
#ifndef GT_COMMANDS_UNUSED_INPUTS_H
#define GT_COMMANDS_UNUSED_INPUTS_H

#include "config/unused.h"

#include <glasstree/model.h>
#include <glasstree/teacher.h>

/* What the command had. Each pointer may be NULL. */
typedef struct {
    const gt_model *model;
    const gt_teacher *teacher;
    const gt_env *env;
    bool reads_table;
} gt_used_inputs;

gt_unused_reasons gt_find_unused(gt_used_inputs inputs, const gt_options *options);

#endif
