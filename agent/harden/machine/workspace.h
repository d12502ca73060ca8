/* Running a state machine over a dataset during the search. Inputs are binned at their candidate
 * thresholds, so a test compares one byte with another. */
#ifndef GT_HARDEN_MACHINE_WORKSPACE_H
#define GT_HARDEN_MACHINE_WORKSPACE_H

#include "data/cuts.h"
#include "harden/machine/machine.h"

enum {
    GT_MACHINE_BINS = GT_MAX_CUTS + 1,
    GT_MIN_LEAF_STEPS = 8 /* no test may leave fewer on either side */
};

/* The penalty of a condition may rise after this many, and again after that many. */
enum { GT_PENALTY_STEPS = 2, GT_FIRST_PENALTY_STEP = 10, GT_SECOND_PENALTY_STEP = 12 };

/* The steps to fit, one episode after another. All threads share it. */
typedef struct {
    int step_count, feature_count, output_count;
    bool continuous;
    bool has_named_history;     /* see gt_sequence_dataset */
    const bool *episode_starts; /* [step_count] */
    uint8_t *bins;              /* [step_count][feature_count]; the state's column is unset */
    float *targets;             /* [step_count][output_count] */
    gt_cuts *cuts;              /* [feature_count] */
    double *mean_target;        /* [output_count] */
    double noise_variance;      /* of a continuous target */
    double condition_penalty;   /* in log-likelihood */
    /* What a condition past each step costs, in multiples. */
    double late_penalties[GT_PENALTY_STEPS];
    double *surcharges; /* [feature_count]: what its tests cost beyond that, in multiples */
    /* The log-likelihood that the whole range of AUROC is worth: on all steps, and on those that
     * follow treatment. Both are 0 where ranking does not count. */
    double ranking_weight, stop_ranking_weight;
    int32_t *after_treatment; /* [after_treatment_count] of steps */
    int after_treatment_count;
    float *roundness; /* [feature_count][GT_MAX_CUTS]; the greater, the rounder the cut */
} gt_binned_dataset;

/* The statistics of a set of steps are their count, followed by the sum of each target. */
static inline int gt_leaf_statistics_width(const gt_binned_dataset *dataset) {
    return 1 + dataset->output_count;
}

/* The log-likelihood of a set of steps under their own mean target, up to a constant. */
double gt_leaf_log_likelihood(const gt_binned_dataset *dataset, const double *statistics);

/* Under a leaf with these statistics, the log-likelihood of one step is weights[0] plus the dot
 * product of its targets with the other weights. weights: [1 + output_count] */
void gt_leaf_likelihood_weights(const gt_binned_dataset *dataset, const double *statistics,
                                double *weights);

static inline double gt_surcharge(const gt_binned_dataset *dataset, int feature) {
    return dataset->condition_penalty * dataset->surcharges[feature];
}

/* How many tests a feature offers. They are numbered by their bin. */
static inline int gt_feature_test_count(const gt_binned_dataset *dataset, int feature) {
    return feature == GT_STATE_FEATURE ? GT_MACHINE_STATES : dataset->cuts[feature].count;
}

/* One thread's memory. */
typedef struct {
    const gt_binned_dataset *dataset;

    /* What the last run found. */
    uint8_t *bins;      /* a copy of the dataset's, with the state of each step */
    uint8_t *leaves;    /* [step_count] */
    double *statistics; /* [GT_MACHINE_NODES][1 + output_count] */

    gt_machine last_machine; /* Its count is 0 before the first run. */

    /* Scratch. */
    double *last_statistics; /* of the run before */
    int32_t *selected;       /* [step_count]: the steps that pass through one node */
    int32_t *subset;         /* [step_count]: some of those */
    double *histogram;       /* [feature_count][GT_MACHINE_BINS][a count, then sums] */
    double *weights;         /* [GT_MACHINE_NODES][1 + output_count] */
    float *log_ratios;       /* [step_count] */
} gt_machine_workspace;

gt_status gt_machine_workspace_open(gt_machine_workspace *workspace,
                                    const gt_binned_dataset *dataset, gt_arena *arena,
                                    gt_error *error);

/* In objective.c. Runs the machine over the dataset. Returns the objective of the search: the
 * log-likelihood, plus the worth of its ranking, less the penalty for the conditions. */
double gt_machine_workspace_run(gt_machine_workspace *workspace, const gt_machine *machine);

/* Fills `selected` with the steps of the last run that passed through a node of the tidy machine.
 * Returns their number. */
int gt_machine_select_steps(gt_machine_workspace *workspace, const gt_machine *machine, int node);

/* Fills `histogram`: it counts `steps` and sums their values, by the bin that each feature had
 * `lag` steps earlier. values: [step_count][width - 1] */
void gt_histogram_fill(gt_machine_workspace *workspace, const int32_t *steps, int count, int lag,
                       const float *values, int width);

/* Call it for each bin of a feature in turn. It keeps `holding`: [width] at the totals of the steps
 * for which the test at that bin holds. Returns whether any step has that bin. */
static inline bool gt_histogram_scan(const gt_machine_workspace *workspace, int feature, int bin,
                                     int width, double *holding) {
    const double *cell = &workspace->histogram[(feature * GT_MACHINE_BINS + bin) * width];
    const bool is_cumulative = feature != GT_STATE_FEATURE && bin > 0;
    for (int k = 0; k < width; k++) {
        holding[k] = cell[k] + (is_cumulative ? holding[k] : 0);
    }
    return cell[0] > 0;
}

static inline bool gt_gate_holds(const gt_machine_node *gate, const uint8_t *bins) {
    if (gate->feature == GT_STATE_FEATURE) {
        return bins[GT_STATE_FEATURE] == gate->bin;
    }
    return bins[gate->feature] <= gate->bin;
}

/* The leaf that a step reaches from `node`. bins: [feature_count] */
static inline int gt_machine_walk(const gt_machine *machine, int node, const uint8_t *bins) {
    while (machine->nodes[node].is_gate) {
        /* The test is used as an index, because a branch on it would often be mispredicted. */
        node = machine->nodes[node].children[!gt_gate_holds(&machine->nodes[node], bins)];
    }
    return node;
}

#endif
