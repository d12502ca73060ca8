/* What a state machine is fitted to. */
#ifndef GT_HARDEN_MACHINE_DATASET_H
#define GT_HARDEN_MACHINE_DATASET_H

#include <stdbool.h>

/* What the search knows of an input besides its values. */
typedef struct {
    bool is_previous_action; /* or any other account of the earlier actions */
    bool is_redundant;       /* An earlier input says the same, so this one is not tested. */
    bool is_difference;      /* A user's own arithmetic may give it other last digits. */
    bool is_indirect;        /* It is harder to read than the others, so a test of it costs more. */
    bool is_variant; /* It is another input at an earlier step, and so often much like it. */
} gt_input_traits;

/* Steps in order, one episode after another. A target is a probability for each discrete action, or
 * a continuous action. The search keeps targets as floats, so scale a continuous one to about 1. */
typedef struct {
    int step_count, input_count, output_count;
    bool continuous;
    bool *episode_starts; /* [step_count] */
    double *inputs;       /* [step_count][input_count], finite */
    /* [step_count][output_count] each. The machines are fitted to `targets`, which a teacher may
     * have smoothed, and then pruned on `recorded`, the actions that were really taken. The two may
     * be one array. */
    double *targets, *recorded;
    double noise_variance;   /* of a continuous target: the part that no model explains */
    bool *is_unscored;       /* [step_count]: whether the action is missing; or NULL if none is */
    bool *follows_treatment; /* [step_count]: whether the last action was not the first one */
    gt_input_traits *traits; /* [input_count] */
    /* Whether the inputs tell of earlier steps. A state then has a penalty, and the search favours
     * few conditions with round thresholds. */
    bool has_named_history;
} gt_sequence_dataset;

#endif
