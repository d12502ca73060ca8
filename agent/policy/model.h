/* A model from the inside: a policy with its task, its spaces and its normalisation. model_file.c
 * stores it, and actor.h acts with it. */
#ifndef GT_POLICY_MODEL_H
#define GT_POLICY_MODEL_H

#include "base/moments.h"
#include "data/schema.h"
#include "env/spaces.h"
#include "policy/policy.h"
#include "rules/definitions.h"

#include <glasstree/model.h>

/* The policy reads (observation - mean) / scale. Nothing is clipped, so a gate stays linear in the
 * task's own units. */
struct gt_model {
    gt_arena arena;
    const char *env; /* the task's id, or NULL */
    gt_spaces spaces;
    gt_mode mode; /* the inference mode that it acts in, unless another is asked for */
    /* Features that a soft policy reads after the observation. Rules assign their own. */
    gt_definitions definitions;
    /* [input count + action_count]. A continuous action is mean + scale * the output. */
    float *mean, *scale;
    /* [observation_count]: those that --ignore hid while it learnt, and that stay hidden if it
     * learns on. It is NULL if none were. */
    bool *is_ignored;
    gt_schema *schema; /* how a table of patients' visits becomes its inputs, or NULL */
    gt_policy *policy;
};

/* The observation's numbers and the definitions. */
static inline int gt_model_input_count(const gt_model *model) {
    return model->spaces.observation_count + model->definitions.count;
}

/* Creates a model that leaves observations as they are, and maps outputs of -1 and 1 to the bounds
 * of a continuous action. The caller builds its policy in its arena. */
gt_status gt_model_create(const char *env, const gt_spaces *spaces, gt_model **model,
                          gt_error *error);

/* A deep copy, which is made through the model's JSON. */
gt_status gt_model_clone(const gt_model *model, gt_model **clone, gt_error *error);

/* The content of its model file, or NULL if memory runs out. */
json_t *gt_model_to_json(const gt_model *model);

/* Gives the model the spaces of a task, or refuses if it cannot act there. `name` and `task_name`
 * are for the message. */
gt_status gt_model_adapt(gt_model *model, const char *name, const gt_spaces *task,
                         const char *task_name, gt_error *error);

/* Observation i becomes what observation order[i] was. */
void gt_model_reorder(gt_model *model, const int *order);

/* Copies the parameters and the normalisation between two models of one shape. */
void gt_model_assign(gt_model *to, const gt_model *from);
void gt_model_assign_normalization(gt_model *to, const gt_model *from);

/* Takes each observation's mean and standard deviation. observed: [observation_count] */
void gt_model_fit_normalization(gt_model *model, const gt_moments *observed);

/* Writes the normalised observations at the start of each record.
 * observations: [count][observation_count]
 * records:      [count][width] */
void gt_model_normalize(const gt_model *model, const float *observations, int count, float *records,
                        int width);

/* How many of its inputs are the values of a table's columns. They come first. Without a table,
 * there are none. */
int gt_model_measured_inputs(const gt_model *model);

/* The inference mode to act in when `asked` is a gt_mode or GT_MODE_DEFAULT. Rules have only one.
 */
gt_mode gt_model_mode(const gt_model *model, int asked);

/* Turns one output of the policy into that dimension of a continuous action, within its bounds. */
static inline double gt_model_unscale_action(const gt_model *model, int index, double output) {
    const int position = gt_model_input_count(model) + index;
    const double action = model->mean[position] + model->scale[position] * output;
    if (model->schema) {
        return gt_range_clip(action, model->schema->action_range);
    }
    return gt_clamp(action, model->spaces.low[index], model->spaces.high[index]);
}

#endif
