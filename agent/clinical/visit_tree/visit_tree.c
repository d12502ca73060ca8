#include "clinical/visit_tree/visit_tree.h"

#include "base/floats.h"
#include "harden/machine/machine.h"

#include <string.h>

/* Sibling leaves are merged if they differ by less than this probability, or this share of a
 * continuous action's scale. */
static const double MERGE_TOLERANCE = 0.005;
enum { MIN_THRESHOLD_DIGITS = 3 };

typedef struct {
    const gt_model *model;
    const gt_axis_tree *visit_tree;
    /* A fitted tree keeps its root, and its leaves are never merged, since each gate earned its
     * place. */
    bool is_fitted;
    double *inputs; /* [inputs] of the chosen visit, not normalised */

    /* These are indexed by the nodes of the visit's tree. */
    bool on_path[GT_MACHINE_NODES];   /* whether the chosen visit passes through it */
    double traffic[GT_MACHINE_NODES]; /* how many of the table's visits do */
    double min_traffic;

    /* The pruned tree is a state machine with one state. These are indexed by its nodes. */
    gt_machine machine;
    double thresholds[GT_MACHINE_NODES];
    double *values; /* [nodes][outputs] */
} tree_pruner;

static bool is_kept(const tree_pruner *pruner, int node) {
    const double traffic = pruner->traffic[node];
    return pruner->on_path[node] || (traffic > 0 && traffic >= pruner->min_traffic);
}

/* Goes down from `node` past each gate that loses a branch, along the chosen visit's path or else
 * the busier branch. Returns the first leaf, or gate that keeps both. */
static int skip_pruned_gates(const tree_pruner *pruner, int node) {
    const gt_topology *topology = &pruner->visit_tree->topology;
    if (node == 0 && pruner->is_fitted && pruner->visit_tree->gates[0].weight != 0) {
        return node;
    }
    while (node < topology->gates) {
        const gt_children children = topology->children[node];
        if (is_kept(pruner, children.first) && is_kept(pruner, children.second)) {
            break;
        }
        bool takes_first = pruner->traffic[children.first] >= pruner->traffic[children.second];
        if (pruner->on_path[node]) {
            takes_first = pruner->on_path[children.first];
        }
        node = takes_first ? children.first : children.second;
    }
    return node;
}

/* Keeps as many digits as it takes for `value` to stay on its own side. */
static double round_threshold(double exact, double value) {
    int digits = MIN_THRESHOLD_DIGITS;
    while (digits < GT_DOUBLE_DIGITS &&
           (value <= gt_round_to_digits(exact, digits)) != (value <= exact)) {
        digits++;
    }
    return gt_round_to_digits(exact, digits);
}

static double *values_of(const tree_pruner *pruner, int index) {
    return &pruner->values[index * pruner->model->policy->outputs];
}

static bool leaves_are_alike(const tree_pruner *pruner, int first, int second) {
    const gt_model *model = pruner->model;
    const double tolerance = MERGE_TOLERANCE * model->scale[model->policy->inputs];
    bool alike = true;
    for (int k = 0; k < model->policy->outputs; k++) {
        alike =
            alike && fabs(values_of(pruner, first)[k] - values_of(pruner, second)[k]) < tolerance;
    }
    return alike;
}

/* Turns the machine's last gate, and its two leaves, into one leaf with the values of `kept`. */
static void merge_leaves(tree_pruner *pruner, int gate, int kept) {
    memcpy(values_of(pruner, gate), values_of(pruner, kept),
           (size_t)pruner->model->policy->outputs * sizeof(double));
    pruner->machine.nodes[gate] = (gt_machine_node){0};
    pruner->machine.count = gate + 1;
}

/* Copies what is kept of a subtree to the end of the machine. Returns the index of its root there.
 */
static uint8_t copy_subtree(tree_pruner *pruner, int root) {
    const gt_model *model = pruner->model;
    const gt_axis_tree *tree = pruner->visit_tree;
    const int node = skip_pruned_gates(pruner, root);
    const int index = pruner->machine.count++;
    if (node >= tree->topology.gates) {
        memcpy(values_of(pruner, index), gt_axis_tree_values(tree, node),
               (size_t)tree->outputs * sizeof(double));
        return (uint8_t)index;
    }

    /* Visits take both branches, so the gate has a weight. */
    const int input = tree->gates[node].input;
    const float bias = tree->gates[node].bias;
    const float weight = tree->gates[node].weight;
    const double threshold = model->mean[input] - (double)model->scale[input] * bias / weight;
    pruner->thresholds[index] = round_threshold(threshold, pruner->inputs[input]);

    /* A gate goes to its first child where bias + weight * input is positive. */
    const gt_children children = tree->topology.children[node];
    const int below = weight > 0 ? children.second : children.first;
    const int above = weight > 0 ? children.first : children.second;
    const uint8_t below_copy = copy_subtree(pruner, below);
    const uint8_t above_copy = copy_subtree(pruner, above);
    pruner->machine.nodes[index] = (gt_machine_node){
        .is_gate = true,
        .feature = (uint16_t)(GT_FIRST_INPUT_FEATURE + input),
        .children = {below_copy, above_copy},
    };
    const bool has_two_leaves = pruner->machine.count == index + 3;
    if (has_two_leaves && !pruner->is_fitted && leaves_are_alike(pruner, below_copy, above_copy)) {
        merge_leaves(pruner, index, pruner->on_path[above] ? above_copy : below_copy);
    }
    return (uint8_t)index;
}

/* Sets the pruner's path from the chosen visit's normalised inputs. */
static void mark_path(tree_pruner *pruner, const double *x) {
    int node = 0;
    pruner->on_path[node] = true;
    while (node < pruner->visit_tree->topology.gates) {
        node = gt_axis_tree_child(pruner->visit_tree, node, x);
        pruner->on_path[node] = true;
    }
}

/* Sends every visit of the table through the chosen visit's tree. */
static gt_status measure_traffic(tree_pruner *pruner, const gt_visits *visits, gt_arena *arena,
                                 gt_error *error) {
    gt_follower follower;
    GT_TRY(gt_follower_open(&follower, pruner->model, visits, NULL, arena, error));
    for (int index = 0; index < visits->count; index++) {
        gt_follow(&follower, &visits->visits[index]);
        int node = 0;
        pruner->traffic[node]++;
        while (node < pruner->visit_tree->topology.gates) {
            node = gt_axis_tree_child(pruner->visit_tree, node, follower.actor.x);
            pruner->traffic[node]++;
        }
    }
    return GT_OK;
}

static gt_status build_rules(const gt_model *model, const gt_visits *visits,
                             const gt_visit_settings *chosen,
                             const gt_inference_settings *inference, gt_arena *arena,
                             gt_model **rules, gt_error *error) {
    int last = 0;
    GT_TRY(gt_visits_locate(visits, chosen->patient, chosen->number, &last, error));
    gt_follower follower;
    GT_TRY(gt_follower_open(&follower, model, visits, inference, arena, error));
    follower.fits_whole_tree = true;
    for (int index = last + 1 - chosen->number; index <= last; index++) {
        gt_follow(&follower, &visits->visits[index]);
    }

    tree_pruner pruner = {
        .model = model,
        .visit_tree = &follower.visit_tree,
        .is_fitted = follower.surrogate != NULL,
        .inputs = follower.inputs,
        .min_traffic = chosen->prune * visits->count,
        .values = GT_NEW(arena, double, GT_MACHINE_NODES * model->policy->outputs),
    };
    GT_TRY(gt_arena_check(arena, error));
    mark_path(&pruner, follower.actor.x);
    GT_TRY(measure_traffic(&pruner, visits, arena, error));
    copy_subtree(&pruner, 0);
    return gt_machine_to_model(&pruner.machine, pruner.thresholds, pruner.values, model, rules,
                               error);
}

gt_status gt_visit_tree(const gt_model *model, const gt_visits *visits,
                        const gt_visit_settings *chosen, const gt_inference_settings *inference,
                        gt_model **rules, gt_error *error) {
    gt_arena arena = {0};
    const gt_status status = build_rules(model, visits, chosen, inference, &arena, rules, error);
    gt_arena_free(&arena);
    return status;
}
