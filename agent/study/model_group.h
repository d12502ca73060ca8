/* Profiles the models of one group on the same states and inputs, so that they can be compared. */
#ifndef GT_STUDY_MODEL_GROUP_H
#define GT_STUDY_MODEL_GROUP_H

#include "clinical/visits.h"
#include "data/samples.h"
#include "explain/gate_set.h"
#include "policy/model.h"

/* One model, over the group's inputs. */
typedef struct {
    int64_t seed;
    gt_gate_set gates;
    gt_gate_set used_gates; /* These are the distinct gates that the shared states often reach. */
    double *importance;     /* [inputs], adding up to 1 */
    double *predictions;    /* [state_count][action_count] */
    /* [action_count]. Continuous actions that are further apart count as different. */
    double *action_tolerances;
} gt_model_profile;

typedef struct {
    gt_arena arena;
    int count;
    gt_model_profile *profiles; /* [count] */
    int state_count;

    /* Models of visits or with memory may read different inputs, and the group has those of them
     * all. */
    int inputs;
    const char **input_names; /* [inputs] */
    double *means, *stds;     /* [inputs] */
    /* [inputs]: how many models have the input as a remembered feature. For the others it is 0. */
    int *remembered_counts;
    /* [inputs]: the column of an input that holds a category's code, and otherwise NULL. */
    const gt_column **categories;
    /* These two are [state_count] for a table of visits with discrete actions, and otherwise NULL.
     * They hold each visit's recorded action or NaN, and the last one before it or 0. */
    double *actions, *previous_actions;

    const gt_spaces *spaces;   /* These are the first model's. Only their actions are used. */
    gt_gate_set teacher_gates; /* It is empty unless the teacher is a model with gates. */
} gt_model_group;

/* What the models are compared on. Models of a task use the samples, and others the visits. */
typedef struct {
    const gt_samples *samples;
    const gt_visits *visits;
    const gt_model *teacher; /* It may be NULL. */
} gt_shared_states;

/* `group` must be zeros, and the caller frees its arena. models, seeds: [count] */
gt_status gt_model_group_build(gt_model_group *group, gt_model *const *models, const int64_t *seeds,
                               int count, gt_shared_states shared, gt_monitor *monitor,
                               gt_error *error);

#endif
