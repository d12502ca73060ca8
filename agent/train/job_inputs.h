/* What the learners of a job see: the task's observation with zeros for what --ignore hides, then
 * the features of a memory, then definitions. Those are the definitions of the model that it starts
 * from, those of --define, and those that are lifted out of rules that it softens.
 *
 * While it learns, its task, its teacher, its samples and its models are all wide, so no learner
 * knows of any of this. What it saves or scores is narrow, and takes the task's own observation. */
#ifndef GT_TRAIN_JOB_INPUTS_H
#define GT_TRAIN_JOB_INPUTS_H

#include "policy/model.h"
#include "rules/memory/memory.h"

typedef struct {
    gt_arena arena;
    int observation_count;  /* the task's own */
    const bool *is_ignored; /* [observation_count], or NULL if none is */
    /* NULL unless the result is to keep a state. Its size is 0 if no memory helped. */
    const gt_memory *memory;
    gt_definitions definitions; /* They read the observation and the memory's features. */
    /* Where it starts from rules with operations, the wide rules that gt_soften() takes for them.
     * Else NULL. */
    const gt_rules *lifted_rules;
} gt_job_inputs;

static inline int gt_remembered_count(const gt_job_inputs *inputs) {
    return inputs->memory ? inputs->memory->feature_count : 0;
}

/* Whether learners see anything else than the task's own observation. */
static inline bool gt_job_inputs_differ(const gt_job_inputs *inputs) {
    return inputs->is_ignored || gt_remembered_count(inputs) > 0 || inputs->definitions.count > 0;
}

/* Finds the observations that the text of --ignore names, or else those that `model` was learnt
 * without. Either may be NULL. With neither, they stay as they are. */
gt_status gt_job_inputs_ignore(gt_job_inputs *inputs, const gt_spaces *spaces, const char *given,
                               const gt_model *model, gt_error *error);

/* Finds the definitions afresh, for a job that starts from no model. `given` is the text of
 * --define, or NULL. */
gt_status gt_job_inputs_find(gt_job_inputs *inputs, const gt_spaces *spaces, const char *given,
                             gt_error *error);

/* The same for a job that starts from a narrow model, whose memory becomes the job's. Each gives
 * another form of that model: the wide one, or the narrow soft form of rules. */
gt_status gt_job_inputs_widen(gt_job_inputs *inputs, const gt_model *model, const char *given,
                              gt_model **wide, gt_error *error);
gt_status gt_job_inputs_soften(gt_job_inputs *inputs, const gt_model *rules, const char *given,
                               const char *where, gt_model **soft, gt_error *error);

/* The task's spaces as learners see them. Check the arena afterwards. */
gt_spaces gt_job_inputs_spaces(const gt_job_inputs *inputs, const gt_spaces *spaces,
                               gt_arena *arena);

/* A narrow copy of a model of either form. */
gt_status gt_job_inputs_narrow(const gt_job_inputs *inputs, const gt_model *model, gt_model **copy,
                               gt_error *error);

#endif
