/* How alike the models of one group are, on states that they share. */
#ifndef GT_STUDY_STABILITY_H
#define GT_STUDY_STABILITY_H

#include "explain/importance.h"
#include "study/grid.h"

/* One model, seen on the group's inputs. */
typedef struct {
    int64_t seed;
    gt_gate_set gates;  /* all of them */
    gt_gate_set used;   /* the different ones that shared states meet often */
    double *importance; /* [inputs], adding up to 1 */
    double *answers;    /* [states][action_count] */
    double gap;
} gt_model_profile;

typedef struct {
    gt_arena arena;
    int count, inputs, states;
    const char **names;         /* [inputs]: those of any of the models */
    double *stds;               /* [inputs] */
    const gt_spaces *spaces;    /* of the first model, for its actions */
    gt_model_profile *profiles; /* [count] */
    gt_gate_set teacher;        /* empty if its gates are not known */
} gt_model_group;

/* The states that a group shares: samples for models of a task, or else visits. */
typedef struct {
    const gt_samples *samples;
    const gt_visits *visits;
    const gt_model *teacher; /* may be NULL */
} gt_shared_states;

/* `gallery` must be zeros, and the caller frees its arena. seeds: [count] */
gt_status gt_model_group_build(gt_model_group *gallery, gt_model *const *models,
                               const int64_t *seeds, int count, gt_shared_states ground,
                               gt_monitor *monitor, gt_error *error);

/* The keys of "stability". NULL if memory runs out. */
json_t *gt_stability_to_json(gt_model_group *gallery);

/* recurring.c. The conditions that several seeds have, the commonest first. */
json_t *gt_recurring_to_json(gt_model_group *gallery);

#endif
