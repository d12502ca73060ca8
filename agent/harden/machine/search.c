#include "harden/machine/search.h"

#include "base/threads.h"
#include "harden/machine/binning.h"
#include "harden/machine/edit.h"
#include "harden/machine/moves.h"
#include "harden/machine/splits.h"

#include <string.h>

/* Growth may go this far past the limit on conditions, and ends after this many poor steps. */
enum { SPARE_CONDITIONS = 3 };
enum { REFINEMENT_PASSES = 3 };
/* With named history, a first state may be added only in the last of every so many rounds. */
enum { STATE_ROUND_PERIOD = 7 };

/* The share of its penalty that a condition must gain on the recorded actions alone. */
static const double RECORDED_PENALTY_SHARE = 0.25;
/* The chance that a round may not grow on a given input, which makes the rounds differ. */
static const float BAN_PROBABILITY = 0.3F;

typedef struct {
    const gt_sequence_dataset *sequences;
    const gt_harden_settings *settings;
    gt_random random;
    gt_monitor *monitor;
    gt_journal *journal;
    gt_arena arena;
    gt_binned_dataset dataset;
    gt_machine *machines; /* [refit_starts]: the best of each restart */
    double *objectives;   /* [refit_starts] */
} machine_search;

/* Grows a little too far, since one poor condition can lead to a good one, and then refines and
 * prunes. Returns the objective. */
static double local_search(gt_machine_workspace *workspace, gt_machine *machine, int max_conditions,
                           const bool *is_banned) {
    double objective = -INFINITY;
    int poor_steps = 0;
    int size_before = 0;
    while (poor_steps < SPARE_CONDITIONS && machine->count > size_before) {
        const double before = objective;
        const int state_tests = gt_machine_state_tests(machine);
        size_before = machine->count;
        objective =
            gt_machine_grow(workspace, machine, max_conditions + SPARE_CONDITIONS, is_banned);
        if (gt_machine_state_tests(machine) > state_tests) {
            objective = gt_machine_reassign(workspace, machine, objective);
        }
        if (objective <= before) {
            poor_steps++;
        }
    }
    double before = -INFINITY;
    for (int pass = 0; pass < REFINEMENT_PASSES && objective != before; pass++) {
        before = objective;
        if (workspace->dataset->has_named_history) {
            objective = gt_machine_rotate(workspace, machine, objective);
        }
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
            is_banned[input] = sequences->traits[input].is_previous_action;
        } else if (restart > 0 || round > 0) {
            is_banned[input] = gt_random_uniform(random) < BAN_PROBABILITY;
        }
    }
}

/* Rounds without states are cheap, so with named history there are twice as many. */
static int last_round(const machine_search *search) {
    return search->settings->generations * (search->sequences->has_named_history ? 2 : 1);
}

/* The outcome of a restart, as the journal keeps it. It has no padding, and any bytes are legal. */
typedef struct {
    double objective;
    int64_t count;
    struct {
        uint16_t feature;
        uint8_t is_gate, bin, children[2], next_state, unused;
    } nodes[GT_MACHINE_NODES];
} restart_record;

static void write_restart(const machine_search *search, gt_journal_key key,
                          const gt_machine *machine, double objective) {
    restart_record record = {.objective = objective, .count = machine->count};
    for (int i = 0; i < machine->count; i++) {
        const gt_machine_node *node = &machine->nodes[i];
        record.nodes[i].feature = node->feature;
        record.nodes[i].is_gate = node->is_gate;
        record.nodes[i].bin = node->bin;
        record.nodes[i].next_state = node->next_state;
        memcpy(record.nodes[i].children, node->children, sizeof node->children);
    }
    const gt_journal_part part = GT_JOURNAL_VALUE(record);
    gt_journal_write(search->journal, key, &part, 1);
}

/* Returns one past the last node of a subtree that is tidy and fits the dataset, or else -1. */
static int check_subtree(const gt_binned_dataset *dataset, const gt_machine *machine, int index) {
    if (index < 0 || index >= machine->count) {
        return -1;
    }
    const gt_machine_node *node = &machine->nodes[index];
    if (node->feature >= dataset->feature_count || node->bin >= GT_MAX_CUTS ||
        node->next_state >= GT_MACHINE_STATES) {
        return -1;
    }
    if (!node->is_gate) {
        return index + 1;
    }
    if (node->bin >= gt_feature_test_count(dataset, node->feature) ||
        node->children[0] != index + 1 ||
        node->children[1] != check_subtree(dataset, machine, index + 1)) {
        return -1;
    }
    return check_subtree(dataset, machine, node->children[1]);
}

/* It changes nothing unless the journal has a sound record. */
static bool read_restart(const machine_search *search, gt_journal_key key, gt_machine *machine,
                         double *objective) {
    restart_record record;
    const gt_journal_part part = GT_JOURNAL_VALUE(record);
    if (!gt_journal_read(search->journal, key, &part, 1) || record.count < 1 ||
        record.count > GT_MACHINE_NODES) {
        return false;
    }
    gt_machine stored = {.count = (int)record.count};
    for (int i = 0; i < stored.count; i++) {
        stored.nodes[i] = (gt_machine_node){
            .is_gate = record.nodes[i].is_gate != 0,
            .feature = record.nodes[i].feature,
            .bin = record.nodes[i].bin,
            .children = {record.nodes[i].children[0], record.nodes[i].children[1]},
            .next_state = record.nodes[i].next_state,
        };
    }
    if (check_subtree(&search->dataset, &stored, 0) != stored.count) {
        return false;
    }
    *machine = stored;
    *objective = record.objective;
    return true;
}

/* Each round damages the best machine so far and grows it again. */
static gt_status run_rounds(machine_search *search, int restart, gt_arena *arena, gt_error *error) {
    const int max_conditions = GT_MIN(search->settings->max_conditions, GT_MACHINE_GATES);
    gt_random random = gt_random_branch(search->random, (uint64_t)restart);
    gt_machine_workspace workspace;
    GT_TRY(gt_machine_workspace_open(&workspace, &search->dataset, arena, error));
    search->machines[restart] = (gt_machine){.count = 1};
    search->objectives[restart] = -INFINITY;
    for (int round = 0; round <= last_round(search); round++) {
        gt_machine machine = search->machines[restart];
        cut_random_branch(&machine, &random);
        bool is_banned[GT_FIRST_INPUT_FEATURE + GT_MAX_OBSERVATIONS] = {false};
        ban_inputs(search->sequences, restart, round, &random, &is_banned[GT_FIRST_INPUT_FEATURE]);
        is_banned[GT_STATE_FEATURE] = search->sequences->has_named_history &&
                                      gt_machine_state_tests(&search->machines[restart]) == 0 &&
                                      (last_round(search) - round) % STATE_ROUND_PERIOD != 0;
        const double objective = local_search(&workspace, &machine, max_conditions, is_banned);
        if (objective > search->objectives[restart]) {
            search->objectives[restart] = objective;
            search->machines[restart] = machine;
        }
        GT_TRY(gt_monitor_advance(search->monitor, 1, error));
    }
    return GT_OK;
}

/* The journal cannot keep single rounds, since a workspace's sums depend on those before. */
static gt_status run_restart(void *context, int restart, gt_error *error) {
    machine_search *search = context;
    gt_journal_key key = gt_journal_key_for("machine");
    gt_journal_key_add(&key, &search->random.state, sizeof search->random.state);
    gt_journal_key_add(&key, &restart, sizeof restart);
    if (read_restart(search, key, &search->machines[restart], &search->objectives[restart])) {
        return gt_monitor_advance(search->monitor, 1 + last_round(search), error);
    }
    gt_arena arena = {0};
    const gt_status status = run_rounds(search, restart, &arena, error);
    gt_arena_free(&arena);
    if (status == GT_OK) {
        write_restart(search, key, &search->machines[restart], search->objectives[restart]);
    }
    return status;
}

/* Where the actions follow a sharp rule, a teacher's blur leaves conditions above the true ones,
 * which no pruning removes. A machine that is grown on the recorded actions has none of those. It
 * has had the chance to fit their noise, so it must be smaller by a third, and still fit as well.
 */
static void try_much_smaller_machine(gt_machine_workspace *workspace, gt_machine *chosen,
                                     double objective) {
    const bool is_banned[GT_FIRST_INPUT_FEATURE + GT_MAX_OBSERVATIONS] = {[GT_STATE_FEATURE] =
                                                                              true};
    gt_machine grown = {.count = 1};
    const int max_conditions = 2 * gt_machine_conditions(chosen) / 3;
    if (local_search(workspace, &grown, max_conditions, is_banned) >= objective) {
        *chosen = grown;
    }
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

    gt_binned_dataset_set_targets(&search->dataset, search->sequences->recorded);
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
    if (search->sequences->has_named_history) {
        try_much_smaller_machine(&workspace, chosen, objectives[best]);
        gt_machine_round(&workspace, chosen);
    }
    return GT_OK;
}

/* thresholds: [machine->count] */
static void find_thresholds(const machine_search *search, const gt_machine *machine,
                            double *thresholds) {
    for (int index = 0; index < machine->count; index++) {
        const gt_machine_node *node = &machine->nodes[index];
        thresholds[index] = search->dataset.cuts[node->feature].thresholds[node->bin];
    }
}

/* The steps with a recorded action that end at each node. */
typedef struct {
    int steps[GT_MACHINE_NODES];
} scored_steps;

static scored_steps count_scored_steps(const machine_search *search, const gt_machine *machine) {
    const gt_sequence_dataset *sequences = search->sequences;
    double thresholds[GT_MACHINE_NODES];
    find_thresholds(search, machine, thresholds);
    scored_steps scored = {0};
    int state = 0;
    for (int step = 0; step < sequences->step_count; step++) {
        const double *inputs = &sequences->inputs[(size_t)step * (size_t)sequences->input_count];
        const int leaf = gt_machine_find_leaf(machine, thresholds,
                                              sequences->episode_starts[step] ? 0 : state, inputs);
        state = machine->nodes[leaf].next_state;
        scored.steps[leaf] += sequences->is_unscored[step] ? 0 : 1;
    }
    return scored;
}

/* A leaf that no recorded action reaches only repeats the teacher's guess, so its sibling takes the
 * place of their gate. It stays if the state that it sets decides where a scored step ends. */
static void drop_unscored_leaves(const machine_search *search, gt_machine *machine) {
    scored_steps scored = count_scored_steps(search, machine);
    bool has_dropped = false;
    for (int gate = machine->count - 1; gate >= 0; gate--) {
        for (int side = 0; side < 2 && machine->nodes[gate].is_gate; side++) {
            const int child = machine->nodes[gate].children[side];
            const int sibling = machine->nodes[gate].children[1 - side];
            if (machine->nodes[child].is_gate || scored.steps[child] > 0) {
                continue;
            }
            gt_machine smaller = *machine;
            smaller.nodes[gate] = machine->nodes[sibling];
            scored_steps expected = scored;
            expected.steps[gate] = scored.steps[sibling];
            expected.steps[sibling] = 0;
            const scored_steps found = count_scored_steps(search, &smaller);
            if (memcmp(found.steps, expected.steps, sizeof found.steps) == 0) {
                *machine = smaller;
                scored = found;
                has_dropped = true;
                break;
            }
        }
    }
    if (has_dropped) {
        gt_machine_tidy(machine);
    }
}

static gt_status run_search(machine_search *search, int threads, gt_machine_result *result,
                            gt_error *error) {
    const int restarts = search->settings->refit_starts;
    search->machines = GT_NEW(&search->arena, gt_machine, restarts);
    search->objectives = GT_NEW(&search->arena, double, restarts);
    GT_TRY(gt_bin_dataset(search->sequences, search->settings->tolerance, &search->arena,
                          &search->dataset, error));
    gt_monitor_begin(search->monitor, "hardening", "rounds", 0,
                     (int64_t)restarts * (1 + last_round(search)));
    GT_TRY(gt_parallel(threads, restarts, run_restart, search, search->monitor, error));
    GT_TRY(choose_machine(search, &result->machine, error));
    if (search->sequences->is_unscored) {
        drop_unscored_leaves(search, &result->machine);
    }
    find_thresholds(search, &result->machine, result->thresholds);
    return GT_OK;
}

gt_status gt_machine_search(const gt_sequence_dataset *dataset, const gt_harden_settings *settings,
                            int threads, gt_random random, gt_monitor *monitor, gt_journal *journal,
                            gt_machine_result *result, gt_error *error) {
    machine_search search = {.sequences = dataset,
                             .settings = settings,
                             .random = random,
                             .monitor = monitor,
                             .journal = journal};
    const gt_status status = run_search(&search, threads, result, error);
    gt_arena_free(&search.arena);
    return status;
}
