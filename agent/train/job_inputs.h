/* The definitions of a job: those of the model that it starts from, those of --define, and those
 * that are lifted out of rules that it softens. While it learns, its task, its teacher, its samples
 * and its models are all wide, so no learner knows of them. What it saves or scores is narrow. */
#ifndef GT_TRAIN_JOB_INPUTS_H
#define GT_TRAIN_JOB_INPUTS_H

#include "policy/model.h"

typedef struct {
    gt_arena arena;
    gt_definitions definitions;
    /* Where it starts from rules with operations, the wide rules that gt_soften() takes for them.
     * Else NULL. */
    const gt_rules *lifted_rules;
} gt_job_inputs;

/* Finds the definitions afresh, over the observations of `spaces`. `model` has those spaces, or is
 * NULL. `given` is the text of --define, or NULL. */
gt_status gt_job_inputs_find(gt_job_inputs *inputs, const gt_spaces *spaces, const gt_model *model,
                             const char *given, gt_error *error);

/* The narrow soft form of the rules that the definitions were found for. */
gt_status gt_job_inputs_soften(gt_job_inputs *inputs, const gt_model *rules, const char *where,
                               gt_model **soft, gt_error *error);

/* A narrow copy of a model of either form. */
gt_status gt_job_inputs_narrow(const gt_job_inputs *inputs, const gt_model *model, gt_model **copy,
                               gt_error *error);

#endif
