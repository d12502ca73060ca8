#include "train/recurrent_growth.h"

#include "policy/recurrent/recurrent.h"
#include "policy/spec.h"

#include <math.h>

/* A trial split is trained for the usual number of updates divided by this. */
enum { SPLIT_UPDATES_DIVISOR = 4 };
enum { MAX_LEAVES = GT_MAX_RECURRENT_GATES + 1, MAX_NODES = GT_MAX_RECURRENT_GATES + MAX_LEAVES };

/* Below, `tree_index` is GT_ACTION_TREE or GT_HISTORY_TREE. */
typedef struct {
    gt_sequence_trainer *trainer;
    gt_policy *policy; /* replaced by each split that is kept, and by each pruning */
    gt_arena *arena;
    gt_growth_log log;
    double traffic[MAX_NODES]; /* each node's share of the validation steps, in one tree */
} tree_grower;

static const gt_topology *topology_of(const tree_grower *grower, int tree_index) {
    return &gt_as_recurrent(grower->policy)->trees[tree_index].topology;
}

static void log_stage(const tree_grower *grower, const char *stage) {
    gt_text_add(grower->log.rows, "%s%s,%d,%lld", grower->log.prefix, stage,
                gt_policy_conditions(grower->policy), (long long)grower->trainer->updates);
    gt_text_add_cells(grower->log.rows, &grower->trainer->validation_error, 1);
}

static gt_status train_all_parameters(tree_grower *grower, const char *stage, gt_error *error) {
    gt_sequence_trainer *trainer = grower->trainer;
    GT_TRY(
        gt_sequence_trainer_fit(trainer, grower->policy, trainer->settings->updates, NULL, error));
    log_stage(grower, stage);
    return GT_OK;
}

/* Sets grower->traffic. */
static gt_status measure_traffic(tree_grower *grower, int tree_index, gt_error *error) {
    const gt_sequences *validation = &grower->trainer->dataset->validation;
    gt_arena scratch = {0};
    gt_unroller unroller;
    const gt_status status =
        gt_unroller_init(&unroller, grower->policy, grower->trainer->kernel, validation->width,
                         validation->longest, &scratch, error);
    if (status == GT_OK) {
        grower->policy->kind->prepare(&unroller.work);
        for (int i = 0; i < validation->count; i++) {
            const gt_sequence_batch *batch = &validation->batches[i];
            for (int step = 0; step < batch->steps; step++) {
                gt_unroller_step(&unroller, batch, step);
                grower->policy->kind->count_traffic(&unroller.work);
            }
        }
        /* The root, node 0, sees every step. */
        const double *counts = gt_recurrent_traffic(&unroller.work, tree_index);
        for (int node = 0; node < topology_of(grower, tree_index)->nodes; node++) {
            grower->traffic[node] = counts[node] / counts[0];
        }
    }
    gt_arena_free(&scratch);
    return status;
}

/* Weights take no noise. Nor do the expected observations: they do not count in the validation
 * error, so early stopping would not wait for the noise in them to be trained away. */
static bool takes_noise(const gt_recurrent *tree, const float *parameter) {
    const bool is_expected_observation = parameter >= tree->tables[GT_LEAF_EXPECTED].raw &&
                                         parameter < tree->tables[GT_LEAF_HISTORY].raw;
    return !tree->policy.is_weight[parameter - tree->policy.parameters] && !is_expected_observation;
}

/* Adds Gaussian noise to a node's parameters, and marks all of them as trainable. */
static void perturb_node(gt_recurrent *tree, int tree_index, int node, float std, gt_random *random,
                         bool *trainable) {
    gt_run_of_floats runs[GT_NODE_RUNS];
    const int run_count = gt_recurrent_node(tree, tree_index, node, runs);
    for (int run = 0; run < run_count; run++) {
        for (int i = 0; i < runs[run].count; i++) {
            float *parameter = &runs[run].at[i];
            float noise = 0;
            if (takes_noise(tree, parameter)) {
                noise = std * gt_random_normal(random);
            }
            *parameter += noise;
            trainable[parameter - tree->policy.parameters] = true;
        }
    }
}

/* Draws the newest gate at random. Its two leaves are copies of one, so noise must set them apart.
 * All three nodes become trainable. */
static void initialize_split(gt_recurrent *tree, int tree_index, gt_random *random,
                             bool *trainable) {
    const gt_topology *topology = &tree->trees[tree_index].topology;
    const int gate = topology->gates - 1;
    const gt_children leaves = topology->children[gate];
    const float leaf_std = 1 / sqrtf((float)topology->depth[leaves.first]);
    gt_recurrent_randomize_gate(tree, tree_index, gate, random);
    perturb_node(tree, tree_index, gate, 0, random, trainable);
    perturb_node(tree, tree_index, leaves.first, leaf_std, random, trainable);
    perturb_node(tree, tree_index, leaves.second, leaf_std, random, trainable);
}

/* Splits a leaf in a copy of the policy, trains that briefly, and keeps it if it validates better.
 */
static gt_status try_split(tree_grower *grower, int tree_index, int leaf, bool *kept,
                           gt_error *error) {
    gt_sequence_trainer *trainer = grower->trainer;
    const gt_fit_settings *settings = trainer->settings;
    const double error_before = trainer->validation_error;
    gt_recurrent *grown = NULL;
    GT_TRY(gt_recurrent_split(gt_as_recurrent(grower->policy), tree_index, leaf, grower->arena,
                              &grown, error));
    bool *is_new = GT_NEW(grower->arena, bool, grown->policy.parameter_count);
    GT_TRY(gt_arena_check(grower->arena, error));
    initialize_split(grown, tree_index, &trainer->random, is_new);

    const bool *trainable = settings->growth == GT_GROWTH_LOCAL ? is_new : NULL;
    const gt_status status = gt_sequence_trainer_fit(
        trainer, &grown->policy, settings->updates / SPLIT_UPDATES_DIVISOR, trainable, error);
    *kept = status == GT_OK && trainer->validation_error < error_before;
    if (*kept) {
        grower->policy = &grown->policy;
        log_stage(grower, "split");
    } else {
        trainer->validation_error = error_before;
    }
    return status;
}

/* The leaf with the most traffic among those that may be split, or -1.
 * rejected: [leaves], whether splitting it has been tried in vain */
static int busiest_splittable_leaf(const tree_grower *grower, const gt_topology *topology,
                                   const bool *rejected) {
    const double *leaf_traffic = &grower->traffic[topology->gates];
    int busiest = -1;
    for (int leaf = 0; leaf < topology->leaves; leaf++) {
        const int depth = topology->depth[topology->gates + leaf];
        if (rejected[leaf] || depth >= grower->trainer->settings->max_depth) {
            continue;
        }
        if (busiest < 0 || leaf_traffic[leaf] > leaf_traffic[busiest]) {
            busiest = leaf;
        }
    }
    return busiest;
}

static gt_status grow_tree(tree_grower *grower, int tree_index, gt_error *error) {
    bool rejected[MAX_LEAVES] = {false};
    for (int attempt = 0; attempt < grower->trainer->settings->splits; attempt++) {
        const gt_topology *topology = topology_of(grower, tree_index);
        GT_TRY(measure_traffic(grower, tree_index, error));
        const int leaf = busiest_splittable_leaf(grower, topology, rejected);
        if (leaf < 0 || topology->gates == GT_MAX_RECURRENT_GATES) {
            break;
        }
        bool kept = false;
        GT_TRY(try_split(grower, tree_index, leaf, &kept, error));
        rejected[leaf] = !kept;
    }
    return GT_OK;
}

/* Finds the branch with the least traffic, if that is below the threshold for pruning. Returns its
 * gate, or -1, and sets `sibling` to the gate's other child. */
static int find_rarest_branch(const tree_grower *grower, const gt_topology *topology,
                              int *sibling) {
    const double *traffic = grower->traffic;
    double min_traffic = grower->trainer->settings->prune;
    int rarest_gate = -1;
    for (int gate = 0; gate < topology->gates; gate++) {
        const gt_children children = topology->children[gate];
        const bool second_is_rarer = traffic[children.second] < traffic[children.first];
        const int rarer = second_is_rarer ? children.second : children.first;
        if (traffic[rarer] < min_traffic) {
            min_traffic = traffic[rarer];
            rarest_gate = gate;
            *sibling = second_is_rarer ? children.first : children.second;
        }
    }
    return rarest_gate;
}

/* Drops one branch at a time, since each one's traffic then goes to the others. */
static gt_status prune_tree(tree_grower *grower, int tree_index, gt_error *error) {
    for (;;) {
        GT_TRY(measure_traffic(grower, tree_index, error));
        int sibling = 0;
        const int gate = find_rarest_branch(grower, topology_of(grower, tree_index), &sibling);
        if (gate < 0) {
            return GT_OK;
        }
        gt_recurrent *pruned = NULL;
        GT_TRY(gt_recurrent_prune(gt_as_recurrent(grower->policy), tree_index, gate, sibling,
                                  grower->arena, &pruned, error));
        grower->policy = &pruned->policy;
    }
}

static gt_status train_grow_and_prune(tree_grower *grower, bool grows_history_tree,
                                      gt_error *error) {
    GT_TRY(train_all_parameters(grower, "start", error));
    const gt_recurrent *tree = gt_as_recurrent(grower->policy);
    if (!tree || grower->trainer->settings->growth == GT_GROWTH_OFF) {
        return GT_OK;
    }

    /* The history tree grows first, since the action tree reads the history. */
    const int tree_count = grows_history_tree ? tree->layout.tree_count : 1;
    for (int tree_index = tree_count - 1; tree_index >= 0; tree_index--) {
        GT_TRY(grow_tree(grower, tree_index, error));
    }
    GT_TRY(train_all_parameters(grower, "grown", error));

    const gt_policy *unpruned = grower->policy;
    for (int tree_index = 0; tree_index < tree_count; tree_index++) {
        GT_TRY(prune_tree(grower, tree_index, error));
    }
    if (grower->policy != unpruned) {
        GT_TRY(train_all_parameters(grower, "pruned", error));
    }
    return GT_OK;
}

gt_status gt_fit_and_grow(gt_sequence_trainer *trainer, gt_policy **policy, bool grows_history_tree,
                          gt_growth_log log, gt_arena *arena, gt_error *error) {
    tree_grower grower = {.trainer = trainer, .policy = *policy, .arena = arena, .log = log};
    const gt_status status = train_grow_and_prune(&grower, grows_history_tree, error);
    *policy = grower.policy;
    return status;
}
