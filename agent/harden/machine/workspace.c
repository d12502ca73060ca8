#include "harden/machine/workspace.h"

#include <string.h>

/* A leaf's mean starts from this many visits of the overall mean. */
static const double PRIOR = 1;

gt_status gt_machine_workspace_open(gt_machine_workspace *trial, const gt_binned_dataset *evidence,
                                    gt_arena *arena, gt_error *error) {
    const size_t cells = (size_t)evidence->count * (size_t)evidence->features;
    const int width = 1 + evidence->outputs;
    *trial = (gt_machine_workspace){
        .evidence = evidence,
        .bins = GT_NEW(arena, uint8_t, cells),
        .leaves = GT_NEW(arena, uint8_t, evidence->count),
        .tallies = GT_NEW(arena, double, GT_MACHINE_NODES *width),
        .members = GT_NEW(arena, int32_t, 2 * evidence->count),
        .table = GT_NEW(arena, double, evidence->features *(GT_MOST_CUTS + 1) * width),
        .leads = GT_NEW(arena, float, evidence->count),
    };
    GT_TRY(gt_arena_check(arena, error));
    memcpy(trial->bins, evidence->bins, cells);
    return GT_OK;
}

void gt_leaf_statistics_weights(const gt_binned_dataset *evidence, const double *tally,
                                double *weights) {
    weights[0] = 0;
    for (int k = 0; k < evidence->outputs; k++) {
        const double mean = (tally[1 + k] + PRIOR * evidence->mean[k]) / (tally[0] + PRIOR);
        weights[1 + k] = evidence->continuous ? mean / evidence->noise : log(GT_MAX(mean, 1e-12));
        weights[0] -= evidence->continuous ? mean * mean / 2 / evidence->noise : 0;
    }
}

double gt_leaf_statistics_fit(const gt_binned_dataset *evidence, const double *tally) {
    double weights[1 + GT_MAX_ACTIONS];
    double fit = 0;
    gt_leaf_statistics_weights(evidence, tally, weights);
    for (int k = 0; k <= evidence->outputs; k++) {
        fit += weights[k] * tally[k];
    }
    return fit;
}

double gt_machine_workspace_run(gt_machine_workspace *trial, const gt_machine *machine) {
    const gt_binned_dataset evidence = *trial->evidence;
    const int width = 1 + evidence.outputs;
    memset(trial->tallies, 0, (size_t)(machine->count * width) * sizeof(double));
    uint8_t state = 0;
    uint8_t *bins = trial->bins;
    for (int visit = 0; visit < evidence.count; visit++, bins += evidence.features) {
        bins[0] = evidence.first[visit] ? 0 : state;
        const int leaf = gt_machine_walk(machine, 0, bins);
        double *tally = &trial->tallies[leaf * width];
        trial->leaves[visit] = (uint8_t)leaf;
        state = machine->nodes[leaf].next;
        tally[0]++;
        for (int k = 0; k < evidence.outputs; k++) {
            tally[1 + k] += evidence.targets[visit * evidence.outputs + k];
        }
    }
    double merit = -evidence.price * gt_machine_conditions(machine);
    for (int node = 0; node < machine->count; node++) {
        merit += machine->nodes[node].is_gate
                     ? 0
                     : gt_leaf_statistics_fit(&evidence, &trial->tallies[node * width]);
    }
    return merit;
}

static uint8_t copy_subtree(const gt_machine *from, int node, gt_machine *to) {
    const int at = to->count++;
    to->nodes[at] = from->nodes[node];
    for (int side = 0; from->nodes[node].is_gate && side < 2; side++) {
        to->nodes[at].children[side] = copy_subtree(from, from->nodes[node].children[side], to);
    }
    return (uint8_t)at;
}

int gt_machine_tidy(gt_machine *machine) {
    const gt_machine before = *machine;
    machine->count = 0;
    copy_subtree(&before, 0, machine);
    gt_machine_node *const end = machine->nodes + machine->count;
    uint8_t numbers[GT_MACHINE_STATES + 1] = {0};
    bool tested[GT_MACHINE_STATES + 1] = {false};
    int count = 1;
    for (gt_machine_node *node = machine->nodes; node < end; node++) {
        if (node->is_gate && node->feature == 0) {
            numbers[node->bin] =
                node->bin > 0 && !tested[node->bin] ? (uint8_t)count++ : numbers[node->bin];
            tested[node->bin] = true;
            node->bin = numbers[node->bin];
        }
    }
    const int others = tested[0] ? count : 0;
    for (gt_machine_node *node = machine->nodes; node < end; node++) {
        node->next = node->is_gate ? 0 : tested[node->next] ? numbers[node->next] : (uint8_t)others;
    }
    return count + tested[0];
}

int gt_machine_end(const gt_machine *machine, int node) {
    while (machine->nodes[node].is_gate) {
        node = machine->nodes[node].children[1];
    }
    return node + 1;
}

void gt_machine_split(gt_machine *machine, int leaf, int feature, int bin) {
    const uint8_t first = (uint8_t)machine->count;
    machine->nodes[first] = machine->nodes[first + 1] = machine->nodes[leaf];
    machine->nodes[leaf] =
        (gt_machine_node){true, (uint16_t)feature, (uint8_t)bin, {first, (uint8_t)(first + 1)}};
    machine->count += 2;
}
