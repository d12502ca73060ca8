#include "harden/machine/search.h"

#include "base/threads.h"
#include "harden/machine/edit.h"
#include "harden/machine/moves.h"
#include "harden/machine/splits.h"

/* Growth may go this far past the limit on conditions, and ends after this many poor steps. */
enum { SPARE_CONDITIONS = 3 };
enum { REFINEMENT_PASSES = 3 };

/* The log-likelihood that a condition must gain, at a --tolerance of 1. It is about what the best
 * split gains on pure noise. */
static const double CONDITION_PENALTY = 4;
/* The share of that penalty that a condition must gain on the recorded actions alone. */
static const double RECORDED_PENALTY_SHARE = 0.25;
/* The chance that a round may not grow on a given input, which makes the rounds differ. */
static const float BAN_PROBABILITY = 0.3F;
/* It keeps the log-likelihood of a continuous action finite. */
static const double MIN_NOISE_VARIANCE = 1e-3;

typedef struct {
    const gt_sequence_dataset *sequences;
    const gt_harden_settings *settings;
    gt_random random;
    gt_monitor *monitor;
    gt_arena arena;
    gt_binned_dataset dataset;
    gt_machine *machines; /* [refit_starts]: the best of each restart */
    double *objectives;   /* [refit_starts] */
} machine_search;

static void set_targets(gt_binned_dataset *dataset, const double *targets) {
    for (int i = 0; i < dataset->step_count * dataset->output_count; i++) {
        dataset->targets[i] = (float)targets[i];
    }
}

/* Finds the cuts of one input, and the bin of each step. sorted: [step_count], scratch */
static void bin_input(const gt_sequence_dataset *sequences, int input, double *sorted,
                      gt_binned_dataset *dataset) {
    const size_t steps = (size_t)sequences->step_count;
    const size_t stride = (size_t)sequences->input_count;
    const size_t feature = GT_FIRST_INPUT_FEATURE + (size_t)input;
    const double *values = &sequences->inputs[input];
    gt_cuts *cuts = &dataset->cuts[feature];
    for (size_t step = 0; step < steps; step++) {
        sorted[step] = values[step * stride];
    }
    gt_cuts_find(cuts, sorted, sequences->step_count, GT_MAX_CUTS);
    gt_cuts_move_off_values(cuts, sorted, sequences->step_count);
    for (size_t step = 0; step < steps; step++) {
        dataset->bins[step * (size_t)dataset->feature_count + feature] =
            (uint8_t)gt_cuts_bin(cuts, values[step * stride]);
    }
}

static gt_status bin_dataset(machine_search *search, gt_error *error) {
    const gt_sequence_dataset *sequences = search->sequences;
    gt_arena *arena = &search->arena;
    const int steps = sequences->step_count;
    const int features = GT_FIRST_INPUT_FEATURE + sequences->input_count;
    const int outputs = sequences->output_count;
    gt_binned_dataset *dataset = &search->dataset;
    *dataset = (gt_binned_dataset){
        .step_count = steps,
        .feature_count = features,
        .output_count = outputs,
        .continuous = sequences->continuous,
        .episode_starts = sequences->episode_starts,
        .bins = GT_NEW(arena, uint8_t, (size_t)steps * (size_t)features),
        .targets = GT_NEW(arena, float, (size_t)steps *(size_t)outputs),
        .cuts = GT_NEW(arena, gt_cuts, features),
        .mean_target = GT_NEW(arena, double, outputs),
        .noise_variance = fmax(MIN_NOISE_VARIANCE, sequences->noise_variance),
        .condition_penalty = CONDITION_PENALTY * search->settings->tolerance,
    };
    double *sorted = GT_NEW(arena, double, steps);
    GT_TRY(gt_arena_check(arena, error));

    set_targets(dataset, sequences->targets);
    for (int step = 0; step < steps; step++) {
        for (int k = 0; k < outputs; k++) {
            dataset->mean_target[k] += sequences->targets[step * outputs + k] / steps;
        }
    }
    for (int input = 0; input < sequences->input_count; input++) {
        bin_input(sequences, input, sorted, dataset);
    }
    return GT_OK;
}

static int count_state_tests(const gt_machine *machine) {
    int count = 0;
    for (int node = 0; node < machine->count; node++) {
        if (gt_node_tests_state(&machine->nodes[node])) {
            count++;
        }
    }
    return count;
}

/* Grows a little too far, since one poor condition can lead to a good one, and then refines and
 * prunes. Returns the objective. */
static double local_search(gt_machine_workspace *workspace, gt_machine *machine, int max_conditions,
                           const bool *is_banned) {
    double objective = -INFINITY;
    int poor_steps = 0;
    int size_before = 0;
    while (poor_steps < SPARE_CONDITIONS && machine->count > size_before) {
        const double before = objective;
        const int state_tests = count_state_tests(machine);
        size_before = machine->count;
        objective =
            gt_machine_grow(workspace, machine, max_conditions + SPARE_CONDITIONS, is_banned);
        if (count_state_tests(machine) > state_tests) {
            objective = gt_machine_reassign(workspace, machine, objective);
        }
        if (objective <= before) {
            poor_steps++;
        }
    }
    double before = -INFINITY;
    for (int pass = 0; pass < REFINEMENT_PASSES && objective != before; pass++) {
        before = objective;
        objective = gt_machine_retest(workspace, machine, objective);
        objective = gt_machine_reassign(workspace, machine, objective);
        objective = gt_machine_prune(workspace, machine, objective, max_conditions);
    }
    return objective;
}

/* Replaces a random gate by one of its children or by its last leaf, to leave a local optimum. */
static void cut_random_branch(gt_machine *machine, gt_random *random) {
    int index = (int)gt_random_below(random, (uint32_t)machine->count);
    while (index > 0 && !machine->nodes[index].is_gate) {
        index--;
    }
    gt_machine_node *node = &machine->nodes[index];
    const bool keeps_child = gt_random_below(random, 2) == 1;
    if (keeps_child && node->is_gate) {
        *node = machine->nodes[node->children[gt_random_below(random, 2)]];
    } else {
        *node = machine->nodes[gt_machine_end(machine, index) - 1];
    }
    gt_machine_tidy(machine);
}

/* Chooses the inputs that one round may not grow on. The very first round bans none. The previous
 * action is an easy stand-in for a state, so every other restart begins without it.
 * is_banned: [input_count], all false */
static void ban_inputs(const gt_sequence_dataset *sequences, int restart, int round,
                       gt_random *random, bool *is_banned) {
    for (int input = 0; input < sequences->input_count; input++) {
        if (round == 0 && restart % 2 == 1) {
            is_banned[input] = sequences->is_previous_action[input];
        } else if (restart > 0 || round > 0) {
            is_banned[input] = gt_random_uniform(random) < BAN_PROBABILITY;
        }
    }
}

/* Each round damages the best machine so far and grows it again. */
static gt_status run_rounds(machine_search *search, int restart, gt_arena *arena, gt_error *error) {
    const int max_conditions = GT_MIN(search->settings->max_conditions, GT_MACHINE_GATES);
    gt_random random = gt_random_branch(search->random, (uint64_t)restart);
    gt_machine_workspace workspace;
    GT_TRY(gt_machine_workspace_open(&workspace, &search->dataset, arena, error));
    search->machines[restart] = (gt_machine){.count = 1};
    search->objectives[restart] = -INFINITY;
    for (int round = 0; round <= search->settings->generations; round++) {
        gt_machine machine = search->machines[restart];
        cut_random_branch(&machine, &random);
        bool is_banned[GT_FIRST_INPUT_FEATURE + GT_MAX_OBSERVATIONS] = {false};
        ban_inputs(search->sequences, restart, round, &random, &is_banned[GT_FIRST_INPUT_FEATURE]);
        const double objective = local_search(&workspace, &machine, max_conditions, is_banned);
        if (objective > search->objectives[restart]) {
            search->objectives[restart] = objective;
            search->machines[restart] = machine;
        }
        GT_TRY(gt_monitor_advance(search->monitor, 1, error));
    }
    return GT_OK;
}

static gt_status run_restart(void *context, int restart, gt_error *error) {
    gt_arena arena = {0};
    const gt_status status = run_rounds(context, restart, &arena, error);
    gt_arena_free(&arena);
    return status;
}

/* A teacher's probabilities can justify a condition that no recorded action needs. So the best
 * machine is pruned on those actions, and gives way to a smaller one that fits them as well. */
static gt_status choose_machine(machine_search *search, gt_machine *chosen, gt_error *error) {
    const int restarts = search->settings->refit_starts;
    gt_machine *machines = search->machines;
    double *objectives = search->objectives;
    int best = 0;
    for (int i = 1; i < restarts; i++) {
        if (objectives[i] > objectives[best]) {
            best = i;
        }
    }

    set_targets(&search->dataset, search->sequences->recorded);
    search->dataset.condition_penalty *= RECORDED_PENALTY_SHARE;
    gt_machine_workspace workspace;
    GT_TRY(gt_machine_workspace_open(&workspace, &search->dataset, &search->arena, error));
    for (int i = 0; i < restarts; i++) {
        const double objective = gt_machine_workspace_run(&workspace, &machines[i]);
        objectives[i] = gt_machine_prune(&workspace, &machines[i], objective, GT_MACHINE_GATES);
    }
    for (int i = 0; i < restarts; i++) {
        if (machines[i].count < machines[best].count && objectives[i] >= objectives[best]) {
            best = i;
        }
    }
    *chosen = machines[best];
    return GT_OK;
}

static gt_status run_search(machine_search *search, int threads, gt_machine_result *result,
                            gt_error *error) {
    const int restarts = search->settings->refit_starts;
    search->machines = GT_NEW(&search->arena, gt_machine, restarts);
    search->objectives = GT_NEW(&search->arena, double, restarts);
    GT_TRY(bin_dataset(search, error));
    gt_monitor_begin(search->monitor, "hardening", "rounds", 0,
                     (int64_t)restarts * (1 + search->settings->generations));
    GT_TRY(gt_parallel(threads, restarts, run_restart, search, search->monitor, error));
    GT_TRY(choose_machine(search, &result->machine, error));
    for (int index = 0; index < result->machine.count; index++) {
        const gt_machine_node *node = &result->machine.nodes[index];
        result->thresholds[index] = search->dataset.cuts[node->feature].thresholds[node->bin];
    }
    return GT_OK;
}

gt_status gt_machine_search(const gt_sequence_dataset *dataset, const gt_harden_settings *settings,
                            int threads, gt_random random, gt_monitor *monitor,
                            gt_machine_result *result, gt_error *error) {
    machine_search search = {
        .sequences = dataset, .settings = settings, .random = random, .monitor = monitor};
    const gt_status status = run_search(&search, threads, result, error);
    gt_arena_free(&search.arena);
    return status;
}
