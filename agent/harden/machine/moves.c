/* Changes to a state machine. Counts on the last run's states propose them, and a fresh run, in
 * which the changed machine sets its own states, decides. */
#include "harden/machine/workspace.h"

#include <string.h>

enum { BINS = GT_MOST_CUTS + 1, SMALLEST_LEAF = 8, TRIED = 3, MOST_WIDTH = 1 + GT_MAX_ACTIONS };

typedef enum {
    PLAIN,    /* a leaf is split by a test */
    REMEMBER, /* by whether the visit before came through the node `source` */
    LOOK_BACK /* by whether the visit before ended in the leaf `source`, on one side of a test */
} growth_kind;

typedef struct {
    growth_kind kind;
    int leaf, source, feature, bin, side;
    double gain;
} proposal;

typedef struct {
    gt_machine_workspace *trial;
    const gt_machine *machine;
    const bool *banned;
    proposal best[LOOK_BACK + 1][TRIED];
} proposer;

/* Adds up `values` [count][width - 1] of the members by each bin of the visit `lag` before. */
static void tabulate(gt_machine_workspace *trial, const int32_t *members, int count, int lag,
                     const float *values, int width) {
    const int features = trial->evidence->features;
    memset(trial->table, 0, (size_t)(features * BINS * width) * sizeof(double));
    for (const int32_t *visit = members; visit < members + count; visit++) {
        const uint8_t *bins = &trial->bins[(size_t)(*visit - lag) * (size_t)features];
        const float *own = &values[*visit * (width - 1)];
        for (int feature = 0; feature < features; feature++) {
            double *cell = &trial->table[(feature * BINS + bins[feature]) * width];
            cell[0]++;
            for (int k = 1; k < width; k++) {
                cell[k] += own[k - 1];
            }
        }
    }
}

/* Moves `held`, the tally where the test of the bin before holds, on to this bin. Returns whether
 * any visit has the bin. */
static bool next_test(const gt_machine_workspace *trial, int feature, int bin, int width,
                      double *held) {
    const double *cell = &trial->table[(feature * BINS + bin) * width];
    for (int k = 0; k < width; k++) {
        held[k] = cell[k] + (feature > 0 && bin > 0 ? held[k] : 0);
    }
    return cell[0] > 0;
}

static int test_count(const gt_binned_dataset *evidence, int feature) {
    return feature == 0 ? GT_MACHINE_STATES : evidence->cuts[feature].count;
}

static double split_gain(const gt_binned_dataset *evidence, const double *whole,
                         const double *part) {
    double rest[MOST_WIDTH] = {0};
    for (int k = 0; k <= evidence->outputs; k++) {
        rest[k] = whole[k] - part[k];
    }
    return part[0] < SMALLEST_LEAF || rest[0] < SMALLEST_LEAF
               ? 0
               : gt_leaf_statistics_fit(evidence, part) + gt_leaf_statistics_fit(evidence, rest) -
                     gt_leaf_statistics_fit(evidence, whole);
}

/* Pearson's statistic, which orders one feature's splits about as their gains do, with no
 * logarithm. */
static double rough_gain(const gt_binned_dataset *evidence, const double *whole,
                         const double *part) {
    double sum = 0;
    for (int k = 1; k <= evidence->outputs; k++) {
        const double excess = part[k] - part[0] * whole[k] / whole[0];
        sum += excess * excess / (evidence->continuous ? 1 : whole[k] + 1);
    }
    return part[0] < SMALLEST_LEAF || whole[0] - part[0] < SMALLEST_LEAF
               ? 0
               : sum / (part[0] * (whole[0] - part[0]));
}

static void propose(proposer *own, proposal next) {
    for (proposal *kept = own->best[next.kind]; kept < own->best[next.kind] + TRIED; kept++) {
        if (next.gain > kept->gain) {
            const proposal displaced = *kept;
            *kept = next;
            next = displaced;
        }
    }
}

/* Proposes the best test of the table, whose visits are `group` of the leaf's. */
static void propose_test(proposer *own, proposal shape, const double *group) {
    const gt_binned_dataset *evidence = own->trial->evidence;
    const int width = 1 + evidence->outputs;
    const double *whole = &own->trial->tallies[shape.leaf * width];
    proposal best = shape;
    double sides[2][MOST_WIDTH] = {{0}};
    double part[MOST_WIDTH] = {0};
    for (int feature = shape.kind == LOOK_BACK; feature < evidence->features; feature++) {
        double roughest = 0;
        for (int bin = 0; !own->banned[feature] && bin < test_count(evidence, feature); bin++) {
            const bool occupied = next_test(own->trial, feature, bin, width, sides[0]);
            for (int k = 0; k < width; k++) {
                sides[1][k] = group[k] - sides[0][k];
            }
            for (int side = 0; occupied && side <= (shape.kind == LOOK_BACK); side++) {
                const double rough = rough_gain(evidence, whole, sides[side]);
                if (rough > roughest) {
                    roughest = rough;
                    shape = (proposal){shape.kind, shape.leaf, shape.source, feature, bin, side};
                    memcpy(part, sides[side], (size_t)width * sizeof *part);
                }
            }
        }
        shape.gain = roughest > 0 ? split_gain(evidence, whole, part) : 0;
        best = shape.gain > best.gain ? shape : best;
    }
    propose(own, best);
}

/* Those of `count` visits whose visit before ended in the nodes from `source` to `end`. */
static int select_after(const gt_machine_workspace *trial, int count, int source, int end,
                        double *tally) {
    const gt_binned_dataset *evidence = trial->evidence;
    int32_t *chosen = &trial->members[evidence->count];
    int found = 0;
    memset(tally, 0, (size_t)(1 + evidence->outputs) * sizeof *tally);
    for (const int32_t *visit = trial->members; visit < trial->members + count; visit++) {
        if (!evidence->first[*visit] && trial->leaves[*visit - 1] >= source &&
            trial->leaves[*visit - 1] < end) {
            chosen[found++] = *visit;
            for (int k = 0; k < evidence->outputs; k++) {
                tally[1 + k] += evidence->targets[*visit * evidence->outputs + k];
            }
        }
    }
    tally[0] = found;
    return found;
}

static int select_through(gt_machine_workspace *trial, const gt_machine *machine, int node) {
    const int end = gt_machine_end(machine, node);
    int count = 0;
    for (int visit = 0; visit < trial->evidence->count; visit++) {
        trial->members[count] = visit;
        count += trial->leaves[visit] >= node && trial->leaves[visit] < end;
    }
    return count;
}

static void propose_for(proposer *own, int leaf, bool new_state, bool looks_back) {
    gt_machine_workspace *trial = own->trial;
    const gt_binned_dataset *evidence = trial->evidence;
    const int width = 1 + evidence->outputs;
    const double *whole = &trial->tallies[leaf * width];
    const int count = select_through(trial, own->machine, leaf);
    tabulate(trial, trial->members, count, 0, evidence->targets, width);
    propose_test(own, (proposal){PLAIN, leaf}, whole);
    for (int source = 0; new_state && source < own->machine->count; source++) {
        double group[MOST_WIDTH];
        const int found =
            select_after(trial, count, source, gt_machine_end(own->machine, source), group);
        propose(own,
                (proposal){REMEMBER, leaf, source, .gain = split_gain(evidence, whole, group)});
        if (looks_back && !own->machine->nodes[source].is_gate && 4 * found >= count) {
            tabulate(trial, &trial->members[evidence->count], found, 1, evidence->targets, width);
            propose_test(own, (proposal){LOOK_BACK, leaf, source}, group);
        }
    }
}

static void apply(gt_machine *machine, const proposal *change, int state) {
    const int end = gt_machine_end(machine, change->source);
    for (int node = change->source; change->kind == REMEMBER && node < end; node++) {
        machine->nodes[node].next = (uint8_t)state;
    }
    const int children = machine->count;
    if (change->kind == PLAIN) {
        gt_machine_split(machine, change->leaf, change->feature, change->bin);
        return;
    }
    gt_machine_split(machine, change->leaf, 0, state);
    const bool own_source = change->source == change->leaf;
    for (int i = 0; change->kind == LOOK_BACK && i <= own_source; i++) {
        gt_machine_split(machine, own_source ? children + i : change->source, change->feature,
                         change->bin);
        machine->nodes[machine->count - 2 + change->side].next = (uint8_t)state;
    }
}

double gt_machine_grow(gt_machine_workspace *trial, gt_machine *machine, int limit,
                       const bool *banned) {
    const int states = gt_machine_tidy(machine);
    const gt_machine before = *machine;
    const double merit = gt_machine_workspace_run(trial, machine);
    const int room = GT_MIN(limit, GT_MACHINE_GATES) - gt_machine_conditions(machine);
    proposer own = {trial, &before, banned};
    for (int node = 0; room > 0 && node < before.count; node++) {
        if (!before.nodes[node].is_gate) {
            propose_for(&own, node, states + 1 < GT_MACHINE_STATES, room >= 3);
        }
    }
    double best = merit;
    double best_rate = -INFINITY;
    for (int kind = PLAIN; kind <= LOOK_BACK; kind++) {
        for (const proposal *change = own.best[kind];
             change < own.best[kind] + (kind == PLAIN ? 1 : TRIED) && change->gain > 0; change++) {
            gt_machine grown = before;
            apply(&grown, change, states);
            gt_machine_tidy(&grown);
            const double found = gt_machine_workspace_run(trial, &grown);
            const double rate = (found - merit) / (grown.count - before.count);
            if (rate > best_rate) {
                best_rate = rate;
                best = found;
                *machine = grown;
            }
        }
    }
    return best;
}

static double keep_if_better(gt_machine_workspace *trial, gt_machine *machine,
                             const gt_machine *changed, double merit) {
    const double found = gt_machine_workspace_run(trial, changed);
    if (found > merit + 1e-6) {
        *machine = *changed;
        return found;
    }
    return merit;
}

double gt_machine_reassign(gt_machine_workspace *trial, gt_machine *machine, double merit) {
    const int states = gt_machine_tidy(machine);
    for (int node = 0; node < machine->count; node++) {
        for (int state = 0; !machine->nodes[node].is_gate && state < states; state++) {
            gt_machine changed = *machine;
            changed.nodes[node].next = (uint8_t)state;
            merit = state == machine->nodes[node].next
                        ? merit
                        : keep_if_better(trial, machine, &changed, merit);
        }
    }
    return merit;
}

/* Sets each member's lead: how much likelier its targets are in the first subtree. */
static double find_leads(gt_machine_workspace *trial, const gt_machine *machine, int gate,
                         int count) {
    const gt_binned_dataset *evidence = trial->evidence;
    const int width = 1 + evidence->outputs;
    double *weights = trial->table; /* a feature's bins outnumber the nodes */
    for (int node = gate; node < gt_machine_end(machine, gate); node++) {
        gt_leaf_statistics_weights(evidence, &trial->tallies[node * width], &weights[node * width]);
    }
    double total = 0;
    for (const int32_t *visit = trial->members; visit < trial->members + count; visit++) {
        const uint8_t *bins = &trial->bins[(size_t)*visit * (size_t)evidence->features];
        const double *first =
            &weights[gt_machine_walk(machine, machine->nodes[gate].children[0], bins) * width];
        const double *second =
            &weights[gt_machine_walk(machine, machine->nodes[gate].children[1], bins) * width];
        double lead = first[0] - second[0];
        for (int k = 1; k < width; k++) {
            lead += (first[k] - second[k]) * evidence->targets[*visit * evidence->outputs + k - 1];
        }
        trial->leads[*visit] = (float)lead;
        total += lead;
    }
    return total;
}

double gt_machine_retest(gt_machine_workspace *trial, gt_machine *machine, double merit) {
    const gt_binned_dataset *evidence = trial->evidence;
    for (int gate = 0; gate < machine->count; gate++) {
        const gt_machine_node old = machine->nodes[gate];
        if (!old.is_gate) {
            continue;
        }
        gt_machine_workspace_run(trial, machine);
        const int count = select_through(trial, machine, gate);
        const double total = find_leads(trial, machine, gate, count);
        tabulate(trial, trial->members, count, 0, trial->leads, 2);
        gt_machine changed = *machine;
        double best = -INFINITY;
        for (int feature = 0; feature < evidence->features; feature++) {
            double held[2] = {0};
            for (int bin = 0; bin < test_count(evidence, feature); bin++) {
                const bool occupied = next_test(trial, feature, bin, 2, held);
                const int swapped = total - held[1] > held[1];
                const double lead = swapped ? total - held[1] : held[1];
                if (occupied && held[0] >= SMALLEST_LEAF && count - held[0] >= SMALLEST_LEAF &&
                    lead > best) {
                    best = lead;
                    changed.nodes[gate] =
                        (gt_machine_node){true,
                                          (uint16_t)feature,
                                          (uint8_t)bin,
                                          {old.children[swapped], old.children[!swapped]}};
                }
            }
        }
        gt_machine_tidy(&changed);
        merit = keep_if_better(trial, machine, &changed, merit);
    }
    return merit;
}

double gt_machine_prune(gt_machine_workspace *trial, gt_machine *machine, double merit, int limit) {
    for (;;) {
        gt_machine best = *machine;
        double best_merit = -INFINITY;
        for (int at = 0; at < 2 * machine->count; at++) {
            const gt_machine_node *gate = &machine->nodes[at / 2];
            /* Only a leaf goes with its gate, which makes every candidate one condition smaller. */
            if (!gate->is_gate || machine->nodes[gate->children[at % 2]].is_gate) {
                continue;
            }
            gt_machine changed = *machine;
            changed.nodes[at / 2] = machine->nodes[gate->children[!(at % 2)]];
            gt_machine_tidy(&changed);
            const double found = gt_machine_workspace_run(trial, &changed);
            if (found > best_merit) {
                best_merit = found;
                best = changed;
            }
        }
        if (best_merit < merit - 1e-6 && gt_machine_conditions(machine) <= limit) {
            return merit;
        }
        *machine = best;
        merit = best_merit;
    }
}
