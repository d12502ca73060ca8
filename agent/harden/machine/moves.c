#include "harden/machine/moves.h"

#include "base/floats.h"
#include "harden/machine/edit.h"

/* Objectives that differ by less are taken as equal. */
static const double OBJECTIVE_TOLERANCE = 1e-6;

/* In log-likelihood. The least spans about a 95% interval of a threshold. */
static const double MIN_SLACK = 2;
static const double MAX_SLACK = 6;
static const double SLACK_PER_ROOT_LOSS = 0.2;

/* A histogram of log-likelihood ratios holds a count and one sum. */
enum { RATIO_WIDTH = 2 };

static double keep_if_better(gt_machine_workspace *workspace, gt_machine *machine,
                             const gt_machine *changed, double objective) {
    const double found = gt_machine_workspace_run(workspace, changed);
    if (found > objective + OBJECTIVE_TOLERANCE) {
        *machine = *changed;
        return found;
    }
    return objective;
}

double gt_machine_reassign(gt_machine_workspace *workspace, gt_machine *machine, double objective) {
    const int state_count = gt_machine_tidy(machine);
    for (int node = 0; node < machine->count; node++) {
        if (machine->nodes[node].is_gate) {
            continue;
        }
        for (int state = 0; state < state_count; state++) {
            if (state != machine->nodes[node].next_state) {
                gt_machine changed = *machine;
                changed.nodes[node].next_state = (uint8_t)state;
                objective = keep_if_better(workspace, machine, &changed, objective);
            }
        }
    }
    return objective;
}

/* For each of the `count` selected steps, finds its log-likelihood in the gate's first subtree less
 * that in its second. Returns the sum of these. */
static double find_log_ratios(gt_machine_workspace *workspace, const gt_machine *machine, int gate,
                              int count) {
    const gt_binned_dataset *dataset = workspace->dataset;
    const int width = gt_leaf_statistics_width(dataset);
    const uint8_t *children = machine->nodes[gate].children;
    double *weights = workspace->weights;
    for (int node = gate; node < gt_machine_end(machine, gate); node++) {
        gt_leaf_likelihood_weights(dataset, &workspace->statistics[node * width],
                                   &weights[node * width]);
    }
    double total = 0;
    for (int i = 0; i < count; i++) {
        const int step = workspace->selected[i];
        const uint8_t *bins = &workspace->bins[(size_t)step * (size_t)dataset->feature_count];
        const float *targets = &dataset->targets[step * dataset->output_count];
        const double *first = &weights[gt_machine_walk(machine, children[0], bins) * width];
        const double *second = &weights[gt_machine_walk(machine, children[1], bins) * width];
        double ratio = first[0] - second[0];
        for (int k = 1; k < width; k++) {
            ratio += (first[k] - second[k]) * targets[k - 1];
        }
        workspace->log_ratios[step] = (float)ratio;
        total += ratio;
    }
    return total;
}

/* The gate with the test that sends the greatest sum of ratios to its first subtree. If those are
 * the steps where the test fails, the subtrees change places. */
static gt_machine_node best_gate(gt_machine_workspace *workspace, const gt_machine *machine,
                                 int gate) {
    const gt_binned_dataset *dataset = workspace->dataset;
    const gt_machine_node old = machine->nodes[gate];
    gt_machine_workspace_run(workspace, machine);
    const int count = gt_machine_select_steps(workspace, machine, gate);
    const double total = find_log_ratios(workspace, machine, gate, count);
    gt_histogram_fill(workspace, workspace->selected, count, 0, workspace->log_ratios, RATIO_WIDTH);

    gt_machine_node best = old;
    double best_sum = -INFINITY;
    for (int feature = 0; feature < dataset->feature_count; feature++) {
        double holding[RATIO_WIDTH] = {0};
        for (int bin = 0; bin < gt_feature_test_count(dataset, feature); bin++) {
            if (!gt_histogram_scan(workspace, feature, bin, RATIO_WIDTH, holding) ||
                holding[0] < GT_MIN_LEAF_STEPS || count - holding[0] < GT_MIN_LEAF_STEPS) {
                continue;
            }
            const bool swaps = total - holding[1] > holding[1];
            const double sum =
                (swaps ? total - holding[1] : holding[1]) - gt_surcharge(dataset, feature);
            if (sum > best_sum) {
                best_sum = sum;
                best.feature = (uint16_t)feature;
                best.bin = (uint8_t)bin;
                best.children[0] = swaps ? old.children[1] : old.children[0];
                best.children[1] = swaps ? old.children[0] : old.children[1];
            }
        }
    }
    return best;
}

double gt_machine_retest(gt_machine_workspace *workspace, gt_machine *machine, double objective) {
    for (int node = 0; node < machine->count; node++) {
        if (machine->nodes[node].is_gate) {
            gt_machine changed = *machine;
            changed.nodes[node] = best_gate(workspace, machine, node);
            gt_machine_tidy(&changed);
            objective = keep_if_better(workspace, machine, &changed, objective);
        }
    }
    return objective;
}

static bool has_small_leaf(const gt_machine_workspace *workspace, const gt_machine *machine) {
    const int width = gt_leaf_statistics_width(workspace->dataset);
    for (int node = 0; node < machine->count; node++) {
        if (!machine->nodes[node].is_gate &&
            workspace->statistics[node * width] < GT_MIN_LEAF_STEPS) {
            return true;
        }
    }
    return false;
}

/* The gate's child on `side` takes its place. Of that child's subtrees, the one on `shared_side`
 * then lies under the old gate, beside the gate's other child. */
static gt_machine rotated(const gt_machine *machine, int gate, int side, int shared_side) {
    gt_machine changed = *machine;
    const uint8_t child = machine->nodes[gate].children[side];
    changed.nodes[gate] = machine->nodes[child];
    changed.nodes[gate].children[shared_side] = child;
    changed.nodes[child] = machine->nodes[gate];
    changed.nodes[child].children[side] = machine->nodes[child].children[shared_side];
    gt_machine_tidy(&changed);
    return changed;
}

double gt_machine_rotate(gt_machine_workspace *workspace, gt_machine *machine, double objective) {
    for (int gate = 0; gate < machine->count; gate++) {
        for (int turn = 0; turn < 4 && machine->nodes[gate].is_gate; turn++) {
            const int side = turn / 2;
            if (!machine->nodes[machine->nodes[gate].children[side]].is_gate) {
                continue;
            }
            const gt_machine changed = rotated(machine, gate, side, turn % 2);
            const double found = gt_machine_workspace_run(workspace, &changed);
            if (found > objective + OBJECTIVE_TOLERANCE && !has_small_leaf(workspace, &changed)) {
                *machine = changed;
                objective = found;
            }
        }
    }
    return objective;
}

/* Finds the best machine that lacks one leaf and the gate above it, and returns its objective. That
 * is -INFINITY if there is no gate. */
static double best_without_a_leaf(gt_machine_workspace *workspace, const gt_machine *machine,
                                  gt_machine *best) {
    double best_objective = -INFINITY;
    *best = *machine;
    for (int node = 0; node < machine->count; node++) {
        const gt_machine_node *gate = &machine->nodes[node];
        if (!gate->is_gate) {
            continue;
        }
        for (int side = 0; side < 2; side++) {
            if (machine->nodes[gate->children[side]].is_gate) {
                continue;
            }
            gt_machine changed = *machine;
            changed.nodes[node] = machine->nodes[gate->children[1 - side]];
            gt_machine_tidy(&changed);
            const double found = gt_machine_workspace_run(workspace, &changed);
            if (found > best_objective) {
                best_objective = found;
                *best = changed;
            }
        }
    }
    return best_objective;
}

double gt_machine_prune(gt_machine_workspace *workspace, gt_machine *machine, double objective,
                        int max_conditions) {
    for (;;) {
        gt_machine smaller;
        const double found = best_without_a_leaf(workspace, machine, &smaller);
        if (found < objective - OBJECTIVE_TOLERANCE &&
            gt_machine_conditions(machine) <= max_conditions) {
            return objective;
        }
        *machine = smaller;
        objective = found;
    }
}

/* Tries the cuts on each side of a gate's own. Only a cut that is rounder than all before it can be
 * the roundest nearby, and the first of those that loses too much ends that side. */
static void round_gate(gt_machine_workspace *workspace, gt_machine *machine, int gate,
                       double slack) {
    const gt_machine_node old = machine->nodes[gate];
    const float *roundness = &workspace->dataset->roundness[old.feature * GT_MAX_CUTS];
    const int cut_count = gt_feature_test_count(workspace->dataset, old.feature);
    const double objective = gt_machine_workspace_run(workspace, machine);
    int best = old.bin;
    double best_objective = objective;
    for (int direction = -1; direction <= 1; direction += 2) {
        float roundest = roundness[old.bin];
        for (int bin = old.bin + direction; bin >= 0 && bin < cut_count; bin += direction) {
            if (roundness[bin] <= roundest) {
                continue;
            }
            roundest = roundness[bin];
            machine->nodes[gate].bin = (uint8_t)bin;
            const double found = gt_machine_workspace_run(workspace, machine);
            if (found < objective - slack || has_small_leaf(workspace, machine)) {
                break;
            }
            if (roundest > roundness[best] ||
                (roundest == roundness[best] && found > best_objective)) {
                best = bin;
                best_objective = found;
            }
        }
    }
    machine->nodes[gate].bin = (uint8_t)best;
}

/* The noisier the actions, the more of the objective a rounder threshold may lose. */
static double rounding_slack(gt_machine_workspace *workspace, const gt_machine *machine) {
    const gt_binned_dataset *dataset = workspace->dataset;
    if (dataset->continuous) {
        return MIN_SLACK;
    }
    gt_machine_workspace_run(workspace, machine);
    double loss = 0;
    for (int node = 0; node < machine->count; node++) {
        loss -= gt_leaf_log_likelihood(
            dataset, &workspace->statistics[node * gt_leaf_statistics_width(dataset)]);
    }
    return gt_clamp(SLACK_PER_ROOT_LOSS * sqrt(loss), MIN_SLACK, MAX_SLACK);
}

void gt_machine_round(gt_machine_workspace *workspace, gt_machine *machine) {
    const double slack = rounding_slack(workspace, machine);
    for (int node = 0; node < machine->count; node++) {
        if (machine->nodes[node].is_gate && !gt_node_tests_state(&machine->nodes[node])) {
            round_gate(workspace, machine, node, slack);
        }
    }
}
