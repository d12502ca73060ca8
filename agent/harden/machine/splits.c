#include "harden/machine/splits.h"

#include "harden/machine/edit.h"

#include <string.h>

enum {
    KEPT_PROPOSALS = 3,       /* of each kind */
    LOOK_BACK_CONDITIONS = 3, /* the most that a look back adds */
    LOOK_BACK_RARITY = 4,     /* its source must come before one in this many of the leaf's steps */
    MAX_WIDTH = 1 + GT_MAX_ACTIONS
};

/* What a leaf is split by. The last two kinds need a new state. */
typedef enum {
    SPLIT_PLAIN,     /* a test on the current step */
    SPLIT_REMEMBER,  /* whether the previous step passed through the node `source` */
    SPLIT_LOOK_BACK, /* whether it ended in the leaf `source`, on one side of a test */
    SPLIT_KINDS
} split_kind;

typedef struct {
    split_kind kind;
    int leaf, source;
    int feature, bin; /* the test */
    int side;         /* of a look back: 0 where the test holds, and 1 where it fails */
    double gain;      /* in log-likelihood */
} split_proposal;

typedef struct {
    gt_machine_workspace *workspace;
    const gt_machine *machine;
    const bool *is_banned;
    bool may_add_state, may_look_back;
    split_proposal best[SPLIT_KINDS][KEPT_PROPOSALS]; /* by falling gain */
} split_proposer;

static const double *leaf_statistics(const gt_machine_workspace *workspace, int leaf) {
    return &workspace->statistics[leaf * gt_leaf_statistics_width(workspace->dataset)];
}

static bool has_small_side(const double *whole, const double *part) {
    return part[0] < GT_MIN_LEAF_STEPS || whole[0] - part[0] < GT_MIN_LEAF_STEPS;
}

/* The log-likelihood that is gained by giving `part` of a leaf's steps a leaf of their own. */
static double split_gain(const gt_binned_dataset *dataset, const double *whole,
                         const double *part) {
    if (has_small_side(whole, part)) {
        return 0;
    }
    double rest[MAX_WIDTH] = {0};
    for (int k = 0; k <= dataset->output_count; k++) {
        rest[k] = whole[k] - part[k];
    }
    return gt_leaf_log_likelihood(dataset, part) + gt_leaf_log_likelihood(dataset, rest) -
           gt_leaf_log_likelihood(dataset, whole);
}

/* Pearson's statistic. It ranks one feature's splits about as their gains do, and is cheaper since
 * it takes no logarithm. */
static double chi_squared(const gt_binned_dataset *dataset, const double *whole,
                          const double *part) {
    if (has_small_side(whole, part)) {
        return 0;
    }
    double sum = 0;
    for (int k = 1; k <= dataset->output_count; k++) {
        const double excess = part[k] - part[0] * whole[k] / whole[0];
        sum += excess * excess / (dataset->continuous ? 1 : whole[k] + 1);
    }
    return sum / (part[0] * (whole[0] - part[0]));
}

/* Inserts a proposal among the best of its kind, if it is good enough. */
static void propose(split_proposer *proposer, split_proposal proposal) {
    split_proposal *kept = proposer->best[proposal.kind];
    for (int i = 0; i < KEPT_PROPOSALS; i++) {
        if (proposal.gain > kept[i].gain) {
            const split_proposal displaced = kept[i];
            kept[i] = proposal;
            proposal = displaced;
        }
    }
}

/* Completes a proposal with the best test on its feature. The histogram holds the leaf's steps or a
 * subset of them, and `group` is the statistics of those. */
static split_proposal with_best_bin(const gt_machine_workspace *workspace, split_proposal proposal,
                                    const double *group) {
    const gt_binned_dataset *dataset = workspace->dataset;
    const int width = gt_leaf_statistics_width(dataset);
    const double *whole = leaf_statistics(workspace, proposal.leaf);
    /* The two sides of a plain test make the same split. */
    const int side_count = proposal.kind == SPLIT_LOOK_BACK ? 2 : 1;
    double sides[2][MAX_WIDTH] = {{0}};
    double best_part[MAX_WIDTH] = {0};
    double best_score = 0;
    for (int bin = 0; bin < gt_feature_test_count(dataset, proposal.feature); bin++) {
        if (!gt_histogram_scan(workspace, proposal.feature, bin, width, sides[0])) {
            continue;
        }
        for (int k = 0; k < width; k++) {
            sides[1][k] = group[k] - sides[0][k];
        }
        for (int side = 0; side < side_count; side++) {
            const double score = chi_squared(dataset, whole, sides[side]);
            if (score > best_score) {
                best_score = score;
                proposal.bin = bin;
                proposal.side = side;
                memcpy(best_part, sides[side], (size_t)width * sizeof(double));
            }
        }
    }
    proposal.gain = best_score > 0 ? split_gain(dataset, whole, best_part) : 0;
    return proposal;
}

/* Proposes `proposal` with the best test that the histogram offers. */
static void propose_best_test(split_proposer *proposer, split_proposal proposal,
                              const double *group) {
    const int first = proposal.kind == SPLIT_LOOK_BACK ? GT_FIRST_INPUT_FEATURE : GT_STATE_FEATURE;
    split_proposal best = proposal;
    for (int feature = first; feature < proposer->workspace->dataset->feature_count; feature++) {
        if (proposer->is_banned[feature]) {
            continue;
        }
        proposal.feature = feature;
        split_proposal found = with_best_bin(proposer->workspace, proposal, group);
        found.gain -= gt_surcharge(proposer->workspace->dataset, feature);
        if (found.gain > best.gain) {
            best = found;
        }
    }
    propose(proposer, best);
}

/* Of the `count` selected steps, puts those whose previous step passed through `source` into the
 * workspace's subset. Sets their statistics, and returns their number. */
static int select_successors(const split_proposer *proposer, int count, int source,
                             double *statistics) {
    const gt_machine_workspace *workspace = proposer->workspace;
    const gt_binned_dataset *dataset = workspace->dataset;
    const int end = gt_machine_end(proposer->machine, source);
    int found = 0;
    memset(statistics, 0, (size_t)gt_leaf_statistics_width(dataset) * sizeof *statistics);
    for (int i = 0; i < count; i++) {
        const int step = workspace->selected[i];
        if (!dataset->episode_starts[step] && workspace->leaves[step - 1] >= source &&
            workspace->leaves[step - 1] < end) {
            for (int k = 0; k < dataset->output_count; k++) {
                statistics[1 + k] += dataset->targets[step * dataset->output_count + k];
            }
            workspace->subset[found++] = step;
        }
    }
    statistics[0] = found;
    return found;
}

static void propose_splits(split_proposer *proposer, int leaf) {
    gt_machine_workspace *workspace = proposer->workspace;
    const gt_machine *machine = proposer->machine;
    const gt_binned_dataset *dataset = workspace->dataset;
    const int width = gt_leaf_statistics_width(dataset);
    const double *whole = leaf_statistics(workspace, leaf);
    const int count = gt_machine_select_steps(workspace, machine, leaf);
    gt_histogram_fill(workspace, workspace->selected, count, 0, dataset->targets, width);
    propose_best_test(proposer, (split_proposal){.kind = SPLIT_PLAIN, .leaf = leaf}, whole);
    if (!proposer->may_add_state) {
        return;
    }
    for (int source = 0; source < machine->count; source++) {
        double group[MAX_WIDTH];
        const int successors = select_successors(proposer, count, source, group);
        propose(proposer, (split_proposal){.kind = SPLIT_REMEMBER,
                                           .leaf = leaf,
                                           .source = source,
                                           .gain = split_gain(dataset, whole, group)});
        if (proposer->may_look_back && !machine->nodes[source].is_gate &&
            LOOK_BACK_RARITY * successors >= count) {
            const split_proposal look = {.kind = SPLIT_LOOK_BACK, .leaf = leaf, .source = source};
            gt_histogram_fill(workspace, workspace->subset, successors, 1, dataset->targets, width);
            propose_best_test(proposer, look, group);
        }
    }
}

/* Splits `leaf` by the test of a look back, and has the chosen side lead to the new state. */
static void split_source(gt_machine *machine, int leaf, const split_proposal *split,
                         int new_state) {
    const int children = gt_machine_split(machine, leaf, split->feature, split->bin);
    machine->nodes[children + split->side].next_state = (uint8_t)new_state;
}

static void apply_split(gt_machine *machine, const split_proposal *split, int new_state) {
    if (split->kind == SPLIT_PLAIN) {
        gt_machine_split(machine, split->leaf, split->feature, split->bin);
    } else if (split->kind == SPLIT_REMEMBER) {
        const int end = gt_machine_end(machine, split->source);
        for (int node = split->source; node < end; node++) {
            machine->nodes[node].next_state = (uint8_t)new_state;
        }
        gt_machine_split(machine, split->leaf, GT_STATE_FEATURE, new_state);
    } else {
        const int children = gt_machine_split(machine, split->leaf, GT_STATE_FEATURE, new_state);
        if (split->source == split->leaf) {
            /* The source has just become two leaves. */
            split_source(machine, children, split, new_state);
            split_source(machine, children + 1, split, new_state);
        } else {
            split_source(machine, split->source, split, new_state);
        }
    }
}

double gt_machine_grow(gt_machine_workspace *workspace, gt_machine *machine, int max_conditions,
                       const bool *is_banned) {
    const int state_count = gt_machine_tidy(machine);
    const gt_machine before = *machine;
    const double objective_before = gt_machine_workspace_run(workspace, machine);
    const int conditions_left =
        GT_MIN(max_conditions, GT_MACHINE_GATES) - gt_machine_conditions(machine);
    if (conditions_left <= 0) {
        return objective_before;
    }
    split_proposer proposer = {.workspace = workspace,
                               .machine = &before,
                               .is_banned = is_banned,
                               .may_add_state = state_count + 1 < GT_MACHINE_STATES &&
                                                !is_banned[GT_STATE_FEATURE],
                               .may_look_back = conditions_left >= LOOK_BACK_CONDITIONS};
    for (int node = 0; node < before.count; node++) {
        if (!before.nodes[node].is_gate) {
            propose_splits(&proposer, node);
        }
    }

    double objective = objective_before;
    double best_gain_per_node = -INFINITY;
    for (int kind = 0; kind < SPLIT_KINDS; kind++) {
        /* A plain split changes no state, so its gain in likelihood is exact. */
        const bool is_exact = kind == SPLIT_PLAIN && workspace->dataset->ranking_weight == 0;
        const int tries = is_exact ? 1 : KEPT_PROPOSALS;
        for (int i = 0; i < tries && proposer.best[kind][i].gain > 0; i++) {
            gt_machine grown = before;
            apply_split(&grown, &proposer.best[kind][i], state_count);
            gt_machine_tidy(&grown);
            const double found = gt_machine_workspace_run(workspace, &grown);
            const double gain_per_node = (found - objective_before) / (grown.count - before.count);
            if (gain_per_node > best_gain_per_node) {
                best_gain_per_node = gain_per_node;
                objective = found;
                *machine = grown;
            }
        }
    }
    return objective;
}
