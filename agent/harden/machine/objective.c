/* Running a machine over the dataset, and scoring what it did. */
#include "harden/machine/edit.h"
#include "harden/machine/workspace.h"

#include <string.h>

static inline void add_step(const gt_binned_dataset *dataset, int step, double *statistics) {
    statistics[0]++;
    for (int k = 0; k < dataset->output_count; k++) {
        statistics[1 + k] += dataset->targets[step * dataset->output_count + k];
    }
}

static void run_all_steps(gt_machine_workspace *workspace, const gt_machine *machine) {
    /* With a copy, the compiler need not read the fields again after each byte that is stored. */
    const gt_binned_dataset dataset = *workspace->dataset;
    const int width = gt_leaf_statistics_width(&dataset);
    uint8_t state = 0;
    uint8_t *bins = workspace->bins;
    for (int step = 0; step < dataset.step_count; step++) {
        bins[GT_STATE_FEATURE] = dataset.episode_starts[step] ? 0 : state;
        const int leaf = gt_machine_walk(machine, 0, bins);
        workspace->leaves[step] = (uint8_t)leaf;
        state = machine->nodes[leaf].next_state;
        add_step(&dataset, step, &workspace->statistics[leaf * width]);
        bins += dataset.feature_count;
    }
}

static bool is_stateless(const gt_machine *machine) {
    for (int node = 0; node < machine->count; node++) {
        if (gt_node_tests_state(&machine->nodes[node]) || machine->nodes[node].next_state != 0) {
            return false;
        }
    }
    return true;
}

/* A gate on the way to a leaf, and the child that was taken. */
typedef struct path_step {
    const gt_machine_node *gate;
    int side;
    const struct path_step *before;
} path_step;

/* The child of `gate` that all steps on the path take, or -1 if the path does not settle it. */
static int settled_side(const path_step *path, const gt_machine_node *gate) {
    for (; path; path = path->before) {
        const bool is_tighter =
            path->side == 0 ? path->gate->bin <= gate->bin : path->gate->bin >= gate->bin;
        if (path->gate->feature == gate->feature && is_tighter) {
            return path->side;
        }
    }
    return -1;
}

/* For each leaf under `node` of the old machine, finds the deepest node of the new one that all its
 * steps come to. entries: [old->count] */
static void find_entries(const gt_machine *old, int node, const path_step *path,
                         const gt_machine *machine, int entry, uint8_t *entries) {
    while (machine->nodes[entry].is_gate) {
        const int side = settled_side(path, &machine->nodes[entry]);
        if (side < 0) {
            break;
        }
        entry = machine->nodes[entry].children[side];
    }
    entries[node] = (uint8_t)entry;
    for (int side = 0; old->nodes[node].is_gate && side < 2; side++) {
        const path_step step = {.gate = &old->nodes[node], .side = side, .before = path};
        find_entries(old, old->nodes[node].children[side], &step, machine, entry, entries);
    }
}

/* Without states, a small edit leaves most leaves whole. Those keep their statistics, and only the
 * steps of the others are walked again. */
static void run_changed_steps(gt_machine_workspace *workspace, const gt_machine *machine) {
    const gt_binned_dataset dataset = *workspace->dataset;
    const int width = gt_leaf_statistics_width(&dataset);
    const gt_machine *old = &workspace->last_machine;
    uint8_t entries[GT_MACHINE_NODES] = {0};
    bool is_divided[GT_MACHINE_NODES] = {false};
    find_entries(old, 0, NULL, machine, 0, entries);
    for (int node = 0; node < old->count; node++) {
        is_divided[node] = machine->nodes[entries[node]].is_gate;
        for (int k = 0; !is_divided[node] && k < width; k++) {
            workspace->statistics[entries[node] * width + k] +=
                workspace->last_statistics[node * width + k];
        }
    }
    uint8_t *leaves = workspace->leaves;
    int32_t *divided = workspace->subset;
    int count = 0;
    for (int step = 0; step < dataset.step_count; step++) {
        const uint8_t leaf = leaves[step];
        divided[count] = step;
        count += is_divided[leaf];
        leaves[step] = entries[leaf];
    }
    for (int i = 0; i < count; i++) {
        const int step = divided[i];
        const uint8_t *bins = &workspace->bins[(size_t)step * (size_t)dataset.feature_count];
        const int leaf = gt_machine_walk(machine, leaves[step], bins);
        leaves[step] = (uint8_t)leaf;
        add_step(&dataset, step, &workspace->statistics[leaf * width]);
    }
}

/* How many of a leaf's steps have the first action for their target, and how many any other. */
typedef struct {
    double untreated, treated;
} leaf_counts;

/* The AUROC of telling treated steps from the others. scores, counts: [machine->count] */
static double auroc_of_leaves(const gt_machine *machine, const double *scores,
                              const leaf_counts *counts) {
    leaf_counts total = {0};
    double ordered_pairs = 0;
    for (int high = 0; high < machine->count; high++) {
        if (machine->nodes[high].is_gate) {
            continue;
        }
        total.treated += counts[high].treated;
        total.untreated += counts[high].untreated;
        for (int low = 0; low < machine->count; low++) {
            const double pairs = counts[high].treated * counts[low].untreated;
            if (scores[high] >= scores[low]) {
                ordered_pairs += scores[high] > scores[low] ? pairs : pairs / 2;
            }
        }
    }
    const double all_pairs = total.treated * total.untreated;
    return all_pairs > 0 ? ordered_pairs / all_pairs : 0;
}

/* The likelihood cares little for the order of leaves where treatment is rare, and for the few
 * steps at which it may stop. So the AUROC of the last run counts too. */
static double ranking_worth(const gt_machine_workspace *workspace, const gt_machine *machine) {
    const gt_binned_dataset *dataset = workspace->dataset;
    double scores[GT_MACHINE_NODES] = {0};
    leaf_counts all[GT_MACHINE_NODES] = {{0}};
    leaf_counts after_treatment[GT_MACHINE_NODES] = {{0}};
    for (int node = 0; node < machine->count; node++) {
        const double *statistics = &workspace->statistics[node * gt_leaf_statistics_width(dataset)];
        all[node] =
            (leaf_counts){.untreated = statistics[1], .treated = statistics[0] - statistics[1]};
        scores[node] = all[node].treated / GT_MAX(1, statistics[0]);
    }
    for (int i = 0; i < dataset->after_treatment_count; i++) {
        const int step = dataset->after_treatment[i];
        const double untreated = dataset->targets[step * dataset->output_count];
        after_treatment[workspace->leaves[step]].untreated += untreated;
        after_treatment[workspace->leaves[step]].treated += 1 - untreated;
    }
    return dataset->ranking_weight * auroc_of_leaves(machine, scores, all) +
           dataset->stop_ranking_weight * auroc_of_leaves(machine, scores, after_treatment);
}

static double size_penalty(const gt_binned_dataset *dataset, int conditions) {
    const int early = GT_MIN(conditions, GT_FIRST_PENALTY_STEP);
    const int latest = GT_MAX(0, conditions - GT_SECOND_PENALTY_STEP);
    return dataset->condition_penalty *
           (early + (conditions - early - latest) * dataset->late_penalties[0] +
            latest * dataset->late_penalties[1]);
}

double gt_machine_workspace_run(gt_machine_workspace *workspace, const gt_machine *machine) {
    const gt_binned_dataset *dataset = workspace->dataset;
    const int width = gt_leaf_statistics_width(dataset);
    double *spare = workspace->last_statistics;
    workspace->last_statistics = workspace->statistics;
    workspace->statistics = spare;
    memset(workspace->statistics, 0, (size_t)(machine->count * width) * sizeof(double));
    const gt_machine *last = &workspace->last_machine;
    if (last->count > 0 && is_stateless(last) && is_stateless(machine)) {
        run_changed_steps(workspace, machine);
    } else {
        run_all_steps(workspace, machine);
    }
    workspace->last_machine = *machine;

    double objective = -size_penalty(dataset, gt_machine_conditions(machine));
    for (int node = 0; node < machine->count; node++) {
        if (machine->nodes[node].is_gate) {
            objective -= gt_surcharge(dataset, machine->nodes[node].feature);
        } else {
            objective += gt_leaf_log_likelihood(dataset, &workspace->statistics[node * width]);
        }
    }
    if (dataset->ranking_weight > 0) {
        objective += ranking_worth(workspace, machine);
    }
    return objective;
}
