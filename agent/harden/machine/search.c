#include "harden/machine/search.h"

#include "base/threads.h"
#include "harden/machine/workspace.h"

#include <string.h>

/* The search reads this many visits, and the leaves count all. */
enum { SEARCHED_VISITS = 40000, SPARE_CONDITIONS = 3, SETTLING_PASSES = 3 };
/* In log-likelihood, at a --tolerance of 1. It is about what the best of the noise gains. */
static const double PRICE = 4;
/* The share of it that the recorded actions must pay by themselves. */
static const double RECORDED_PRICE = 0.25;
static const float BANNED_SHARE = 0.3F;
/* A leaf's count starts from this many visits of what the soft model predicts there. */
static const double PRIOR = 20;

typedef struct {
    const gt_model *soft;
    const gt_settings *settings;
    gt_random random;
    gt_monitor *monitor;
    gt_arena arena;
    gt_follower follower;
    gt_binned_dataset evidence;
    float *recorded;      /* as the targets, without the soft model where the action is known */
    gt_machine *machines; /* [refit_starts] */
    double *merits;
} search;

static void add_targets(search *own, int at, const gt_visit *visit, const double *predicted,
                        gt_moments *misses) {
    gt_binned_dataset *evidence = &own->evidence;
    const double action = visit->cells[0];
    const double blend = isnan(action) ? 1 : own->settings->harden.blend;
    for (int k = 0; k < evidence->outputs; k++) {
        const double taken = isnan(action) ? 0 : evidence->continuous ? action : action == k;
        double target = blend * predicted[k] + (1 - blend) * taken;
        double recorded = isnan(action) ? target : taken;
        if (evidence->continuous) { /* as the model scales it, so that a float keeps its digits */
            const int place = own->soft->policy->inputs;
            target = (target - own->soft->mean[place]) / own->soft->scale[place];
            recorded = (recorded - own->soft->mean[place]) / own->soft->scale[place];
            gt_moments_add(misses,
                           isnan(action) ? 0 : (action - predicted[k]) / own->soft->scale[place]);
        }
        evidence->targets[at * evidence->outputs + k] = (float)target;
        own->recorded[at * evidence->outputs + k] = (float)recorded;
        evidence->mean[k] += target / evidence->count;
    }
}

static gt_status gather(search *own, gt_patients patients, gt_error *error) {
    const gt_visits *visits = own->follower.visits;
    const size_t count = (size_t)gt_patients_visits(visits, patients);
    const size_t features = 1 + (size_t)own->soft->policy->inputs;
    const int outputs = own->soft->policy->outputs;
    gt_binned_dataset *evidence = &own->evidence;
    *evidence = (gt_binned_dataset){(int)count,
                                    (int)features,
                                    outputs,
                                    own->soft->spaces.continuous,
                                    .first = GT_NEW(&own->arena, bool, count),
                                    .bins = GT_NEW(&own->arena, uint8_t, count * features),
                                    .targets = GT_NEW(&own->arena, float, count *(size_t)outputs),
                                    .cuts = GT_NEW(&own->arena, gt_cuts, features),
                                    .mean = GT_NEW(&own->arena, double, outputs),
                                    .price = PRICE * own->settings->harden.tolerance};
    own->recorded = GT_NEW(&own->arena, float, count *(size_t)outputs);
    double *columns = GT_NEW(&own->arena, double, count *features); /* the first is for sorting */
    GT_TRY(gt_arena_check(&own->arena, error));
    gt_moments misses = {0};
    for (int i = 0, at = 0; i < patients.count; i++) {
        const gt_visit *visit = &visits->visits[visits->starts[patients.at[i]]];
        for (int left = gt_visit_count(visits, patients.at[i]); left > 0; left--, visit++, at++) {
            add_targets(own, at, visit, gt_follow(&own->follower, visit), &misses);
            evidence->first[at] = visit->first;
            for (size_t feature = 1; feature < features; feature++) {
                columns[feature * count + (size_t)at] = own->follower.inputs[feature - 1];
            }
        }
    }
    evidence->noise = fmax(1e-3, misses.squares / (double)count + misses.mean * misses.mean);
    for (size_t feature = 1; feature < features; feature++) {
        memcpy(columns, &columns[feature * count], count * sizeof *columns);
        gt_cuts_find(&evidence->cuts[feature], columns, (int)count, GT_MOST_CUTS);
        for (size_t at = 0; at < count; at++) {
            evidence->bins[at * features + feature] =
                (uint8_t)gt_cuts_bin(&evidence->cuts[feature], columns[feature * count + at]);
        }
    }
    return GT_OK;
}

static int count_state_tests(const gt_machine *machine) {
    int count = 0;
    for (int node = 0; node < machine->count; node++) {
        count += machine->nodes[node].is_gate && machine->nodes[node].feature == 0;
    }
    return count;
}

/* Grows a little too far, since one poor condition can lead to a good one, and prunes back. */
static double develop(gt_machine_workspace *trial, gt_machine *machine, int limit,
                      const bool *banned) {
    double merit = -INFINITY;
    for (int poor = 0, size = 0; poor < SPARE_CONDITIONS && machine->count > size;) {
        const double before = merit;
        const int state_tests = count_state_tests(machine);
        size = machine->count;
        merit = gt_machine_grow(trial, machine, limit + SPARE_CONDITIONS, banned);
        merit = count_state_tests(machine) > state_tests
                    ? gt_machine_reassign(trial, machine, merit)
                    : merit;
        poor += merit <= before;
    }
    double before = -INFINITY;
    for (int pass = 0; pass < SETTLING_PASSES && merit != before; pass++) {
        before = merit;
        merit = gt_machine_reassign(trial, machine, gt_machine_retest(trial, machine, merit));
        merit = gt_machine_prune(trial, machine, merit, limit);
    }
    return merit;
}

static void cut_a_branch(gt_machine *machine, gt_random *random) {
    gt_machine_node *node = &machine->nodes[gt_random_below(random, (uint32_t)machine->count)];
    while (node > machine->nodes && !node->is_gate) {
        node--;
    }
    *node = gt_random_below(random, 2) && node->is_gate
                ? machine->nodes[node->children[gt_random_below(random, 2)]]
                : machine->nodes[gt_machine_end(machine, (int)(node - machine->nodes)) - 1];
    gt_machine_tidy(machine);
}

static gt_status run_start(void *context, int index, gt_error *error) {
    search *own = context;
    const int limit = GT_MIN(own->settings->harden.max_conditions, GT_MACHINE_GATES);
    gt_random random = gt_random_branch(own->random, (uint64_t)index);
    gt_machine *best = &own->machines[index];
    gt_arena arena = {0};
    gt_machine_workspace trial;
    *best = (gt_machine){.count = 1};
    own->merits[index] = -INFINITY;
    gt_status status = gt_machine_workspace_open(&trial, &own->evidence, &arena, error);
    for (int round = 0; status == GT_OK && round <= own->settings->harden.generations; round++) {
        gt_machine machine = *best;
        cut_a_branch(&machine, &random);
        /* The previous action is an easy stand-in for a state, so every other start begins without.
         */
        bool banned[1 + GT_MAX_OBSERVATIONS] = {false};
        for (int feature = 1; feature < own->evidence.features; feature++) {
            banned[feature] =
                round == 0 && index % 2 == 1
                    ? own->soft->schema->inputs[feature - 1].column == GT_ACTION_COLUMN
                    : index + round > 0 && gt_random_uniform(&random) < BANNED_SHARE;
        }
        const double merit = develop(&trial, &machine, limit, banned);
        if (merit > own->merits[index]) {
            own->merits[index] = merit;
            *best = machine;
        }
        status = gt_monitor_advance(own->monitor, 1, error);
    }
    gt_arena_free(&arena);
    return status;
}

/* The soft model's doubts can pay for a condition that no recorded action needs. So the best
 * machine is pruned on those, and gives way to a smaller one that fits them as well. */
static gt_status choose(search *own, const gt_machine **chosen, gt_error *error) {
    gt_machine_workspace trial;
    own->evidence.targets = own->recorded;
    own->evidence.price *= RECORDED_PRICE;
    GT_TRY(gt_machine_workspace_open(&trial, &own->evidence, &own->arena, error));
    int best = 0;
    for (int start = 1; start < own->settings->harden.refit_starts; start++) {
        best = own->merits[start] > own->merits[best] ? start : best;
    }
    for (int start = 0; start < own->settings->harden.refit_starts; start++) {
        gt_machine *machine = &own->machines[start];
        own->merits[start] = gt_machine_prune(
            &trial, machine, gt_machine_workspace_run(&trial, machine), GT_MACHINE_GATES);
    }
    for (int start = 0; start < own->settings->harden.refit_starts; start++) {
        const bool smaller = own->machines[start].count < own->machines[best].count;
        best = smaller && own->merits[start] >= own->merits[best] ? start : best;
    }
    *chosen = &own->machines[best];
    return GT_OK;
}

/* values: [count][outputs], zeros */
static gt_status count_leaves(search *own, const gt_machine *machine, gt_patients patients,
                              double *values, gt_error *error) {
    const gt_binned_dataset *evidence = &own->evidence;
    const gt_visits *visits = own->follower.visits;
    const int outputs = evidence->outputs;
    double *predicted = GT_NEW(&own->arena, double, machine->count *outputs);
    GT_TRY(gt_arena_check(&own->arena, error));
    double seen[GT_MACHINE_NODES] = {0};
    double scored[GT_MACHINE_NODES] = {0};
    uint8_t bins[1 + GT_MAX_OBSERVATIONS] = {0};
    for (int i = 0; i < patients.count; i++) {
        const gt_visit *visit = &visits->visits[visits->starts[patients.at[i]]];
        bins[0] = 0;
        for (int left = gt_visit_count(visits, patients.at[i]); left > 0; left--, visit++) {
            const double *soft = gt_follow(&own->follower, visit);
            const double action = visit->cells[0];
            for (int feature = 1; feature < evidence->features; feature++) {
                bins[feature] = (uint8_t)gt_cuts_bin(&evidence->cuts[feature],
                                                     own->follower.inputs[feature - 1]);
            }
            const int leaf = gt_machine_walk(machine, 0, bins);
            bins[0] = machine->nodes[leaf].next;
            seen[leaf]++;
            scored[leaf] += !isnan(action);
            for (int k = 0; k < outputs; k++) {
                predicted[leaf * outputs + k] += soft[k];
                values[leaf * outputs + k] += isnan(action)          ? 0
                                              : evidence->continuous ? action
                                                                     : action == k;
            }
        }
        GT_TRY(gt_monitor_advance(own->monitor, 0, error));
    }
    for (int at = 0; at < machine->count * outputs; at++) {
        const int leaf = at / outputs;
        const double prior = evidence->continuous && scored[leaf] > 0 ? 0 : PRIOR;
        const double guess = seen[leaf] > 0 ? predicted[at] / seen[leaf] : 1.0 / outputs;
        values[at] = (values[at] + prior * guess) / (scored[leaf] + prior);
    }
    return GT_OK;
}

static gt_status harden(search *own, const gt_visits *visits, gt_patients patients, gt_model **hard,
                        gt_error *error) {
    const gt_settings *settings = own->settings;
    const int starts = settings->harden.refit_starts;
    own->machines = GT_NEW(&own->arena, gt_machine, starts);
    own->merits = GT_NEW(&own->arena, double, starts);
    double *values = GT_NEW(&own->arena, double, GT_MACHINE_NODES * own->soft->policy->outputs);
    GT_TRY(gt_follower_open(&own->follower, own->soft, visits, NULL, &own->arena, error));
    GT_TRY(gather(own, gt_patients_limit(visits, patients, SEARCHED_VISITS), error));
    gt_monitor_begin(own->monitor, "hardening", "rounds", 0,
                     (int64_t)starts * (1 + settings->harden.generations));
    GT_TRY(gt_parallel(settings->threads, starts, run_start, own, own->monitor, error));
    const gt_machine *machine = NULL;
    GT_TRY(choose(own, &machine, error));
    double thresholds[GT_MACHINE_NODES] = {0};
    for (int node = 0; node < machine->count; node++) {
        thresholds[node] =
            own->evidence.cuts[machine->nodes[node].feature].at[machine->nodes[node].bin];
    }
    GT_TRY(count_leaves(own, machine, patients, values, error));
    return gt_machine_to_model(machine, thresholds, values, own->soft, hard, error);
}

gt_status gt_harden_to_machine(const gt_model *soft, const gt_visits *visits, gt_patients patients,
                               const gt_settings *settings, gt_random random, gt_monitor *monitor,
                               gt_model **hard, gt_error *error) {
    search own = {soft, settings, random, monitor};
    const gt_status status = harden(&own, visits, patients, hard, error);
    gt_arena_free(&own.arena);
    return status;
}
