#include "clinical/harden_visits.h"

#include "clinical/leaf_support.h"
#include "harden/machine/search.h"

#include <string.h>

/* The search reads about this many visits. The leaves are estimated from all of them. */
enum { SEARCHED_VISITS = 40000 };

/* A leaf's estimate starts from this many visits' worth of what the soft model predicts there. */
static const double PRIOR_VISITS = 20;

/* The soft model smooths scarce actions. With trends, its share of the targets falls once the rarer
 * outcome has more visits than this, since the records then show finer detail than it does. */
static const double SCARCE_VISITS = 2000;

/* A trend that correlates more with an earlier input says nothing new. */
static const double REDUNDANT_CORRELATION = 0.9999;

typedef struct {
    const gt_model *soft;
    const gt_visits *visits;
    gt_monitor *monitor;
    gt_journal *journal;
    gt_arena arena;
    gt_follower follower; /* of the soft model */
} visit_hardener;

/* Output k of a recorded action: a continuous action itself, or the one-hot code of a discrete one.
 * An action that is missing gives 0. */
static double encode_action(double action, bool continuous, int k) {
    if (isnan(action)) {
        return 0;
    }
    if (continuous) {
        return action;
    }
    return action == k ? 1 : 0;
}

/* Sets the targets of one step. Where the action is missing, the prediction stands in for it.
 * `residuals` gathers the soft model's errors on a continuous action. */
static void set_targets(const gt_model *soft, double action, const double *predicted, double blend,
                        int step, gt_sequence_dataset *dataset, gt_moments *residuals) {
    const bool is_missing = isnan(action);
    const double soft_share = is_missing ? 1 : blend;
    for (int k = 0; k < dataset->output_count; k++) {
        const double taken = encode_action(action, dataset->continuous, k);
        double target = soft_share * predicted[k] + (1 - soft_share) * taken;
        double recorded = is_missing ? target : taken;
        if (dataset->continuous) {
            /* The action's mean and scale follow those of the inputs. */
            const double mean = soft->mean[dataset->input_count];
            const double scale = soft->scale[dataset->input_count];
            target = (target - mean) / scale;
            recorded = (recorded - mean) / scale;
            gt_moments_add(residuals, is_missing ? 0 : (action - predicted[k]) / scale);
        }
        dataset->targets[step * dataset->output_count + k] = target;
        dataset->recorded[step * dataset->output_count + k] = recorded;
    }
}

static double correlation(const gt_sequence_dataset *dataset, int first, int second) {
    gt_moments x = {0};
    gt_moments y = {0};
    double products = 0;
    for (int step = 0; step < dataset->step_count; step++) {
        const double *inputs = &dataset->inputs[(size_t)step * (size_t)dataset->input_count];
        const double x_offset = inputs[first] - x.mean;
        gt_moments_add(&x, inputs[first]);
        gt_moments_add(&y, inputs[second]);
        products += x_offset * (inputs[second] - y.mean);
    }
    return products / sqrt(x.squares * y.squares);
}

/* With regular visits, a time is just a count of visits, and a column may hold it too. Keeping only
 * the first of such inputs makes every seed say the same thing in the same way. */
static void mark_redundant_inputs(const gt_model *soft, gt_sequence_dataset *dataset) {
    const gt_input *inputs = soft->schema->inputs;
    for (int input = 0; input < dataset->input_count; input++) {
        if (!gt_is_trend(inputs[input].kind)) {
            continue;
        }
        for (int earlier = 0; earlier < input && !dataset->traits[input].is_redundant; earlier++) {
            const bool may_repeat = gt_is_of_timeline(inputs[input].kind) ||
                                    gt_is_of_timeline(inputs[earlier].kind) ||
                                    inputs[input].column == inputs[earlier].column;
            dataset->traits[input].is_redundant =
                may_repeat && correlation(dataset, input, earlier) > REDUNDANT_CORRELATION;
        }
    }
}

/* Follows the patients through the soft model, and records its inputs and predictions. */
static gt_status collect_dataset(visit_hardener *hardener, gt_patients patients, double blend,
                                 gt_sequence_dataset *dataset, gt_error *error) {
    const gt_model *soft = hardener->soft;
    const gt_visits *visits = hardener->visits;
    gt_arena *arena = &hardener->arena;
    const size_t steps = (size_t)gt_patients_visit_count(visits, patients);
    const size_t inputs = (size_t)soft->policy->inputs;
    const size_t target_count = steps * (size_t)soft->policy->outputs;
    const size_t input_cells = steps * inputs;
    *dataset = (gt_sequence_dataset){
        .step_count = (int)steps,
        .input_count = (int)inputs,
        .output_count = soft->policy->outputs,
        .continuous = soft->spaces.continuous,
        .episode_starts = GT_NEW(arena, bool, steps),
        .inputs = GT_NEW(arena, double, input_cells),
        .targets = GT_NEW(arena, double, target_count),
        .recorded = GT_NEW(arena, double, target_count),
        .traits = GT_NEW(arena, gt_input_traits, inputs),
        .follows_treatment = GT_NEW(arena, bool, steps),
        .is_unscored = GT_NEW(arena, bool, steps),
        .has_named_history = gt_schema_has_trends(soft->schema),
    };
    GT_TRY(gt_arena_check(arena, error));
    for (size_t i = 0; i < inputs; i++) {
        const gt_input input = soft->schema->inputs[i];
        dataset->traits[i] = (gt_input_traits){
            .is_previous_action = input.column == GT_ACTION_COLUMN,
            .is_difference = input.kind == GT_INPUT_CHANGE || gt_is_elapsed_time(input.kind),
            .is_indirect = input.kind == GT_INPUT_RECENT_SHARE_TREATED,
            .is_variant = gt_is_trend(input.kind) && gt_needs_fill(input.kind),
        };
    }

    gt_moments residuals = {0};
    int step = 0;
    for (int i = 0; i < patients.count; i++) {
        const int patient = patients.indices[i];
        bool was_treated = false;
        for (int index = visits->starts[patient]; index < visits->starts[patient + 1]; index++) {
            const gt_visit *visit = &visits->visits[index];
            const double *predicted = gt_follow(&hardener->follower, visit);
            dataset->follows_treatment[step] = was_treated;
            if (!isnan(gt_visit_action(visit))) {
                was_treated = gt_visit_action(visit) != 0;
            }
            set_targets(soft, visit->cells[0], predicted, blend, step, dataset, &residuals);
            dataset->episode_starts[step] = visit->first;
            dataset->is_unscored[step] = isnan(gt_visit_action(visit));
            memcpy(&dataset->inputs[(size_t)step * inputs], hardener->follower.inputs,
                   inputs * sizeof(double));
            step++;
        }
    }
    mark_redundant_inputs(soft, dataset);
    dataset->noise_variance = residuals.squares / (double)steps + residuals.mean * residuals.mean;
    return GT_OK;
}

/* Sums over the visits that reach each leaf. */
typedef struct {
    double visits[GT_MACHINE_NODES];
    double known_actions[GT_MACHINE_NODES]; /* the visits whose action was recorded */
    double *actions, *predictions;          /* [nodes][outputs] each */
} leaf_totals;

/* Runs the machine and the soft model side by side over one patient's visits. */
static void add_patient(visit_hardener *hardener, const gt_machine_result *found, int patient,
                        leaf_totals *totals) {
    const gt_visits *visits = hardener->visits;
    const int outputs = hardener->soft->policy->outputs;
    const bool continuous = hardener->soft->spaces.continuous;
    int state = 0;
    for (int index = visits->starts[patient]; index < visits->starts[patient + 1]; index++) {
        const gt_visit *visit = &visits->visits[index];
        const double *predicted = gt_follow(&hardener->follower, visit);
        const double action = visit->cells[0];
        const int leaf = gt_machine_find_leaf(&found->machine, found->thresholds, state,
                                              hardener->follower.inputs);
        state = found->machine.nodes[leaf].next_state;
        totals->visits[leaf]++;
        if (!isnan(action)) {
            totals->known_actions[leaf]++;
        }
        for (int k = 0; k < outputs; k++) {
            totals->predictions[leaf * outputs + k] += predicted[k];
            totals->actions[leaf * outputs + k] += encode_action(action, continuous, k);
        }
    }
}

/* A leaf's value is the mean of its recorded actions, drawn towards the soft model's mean
 * prediction. A continuous leaf falls back on that prediction only if it has no recorded action.
 * values: [nodes][outputs] */
static gt_status estimate_leaves(visit_hardener *hardener, const gt_machine_result *found,
                                 gt_patients patients, double *values, gt_error *error) {
    const int outputs = hardener->soft->policy->outputs;
    const int value_count = found->machine.count * outputs;
    leaf_totals totals = {.actions = GT_NEW(&hardener->arena, double, value_count),
                          .predictions = GT_NEW(&hardener->arena, double, value_count)};
    GT_TRY(gt_arena_check(&hardener->arena, error));
    for (int i = 0; i < patients.count; i++) {
        add_patient(hardener, found, patients.indices[i], &totals);
        GT_TRY(gt_monitor_advance(hardener->monitor, 0, error));
    }
    for (int i = 0; i < value_count; i++) {
        const double visits = totals.visits[i / outputs];
        const double known = totals.known_actions[i / outputs];
        const double prior = visits > 0 ? totals.predictions[i] / visits : 1.0 / outputs;
        const double weight = hardener->soft->spaces.continuous && known > 0 ? 0 : PRIOR_VISITS;
        values[i] = (totals.actions[i] + weight * prior) / (known + weight);
    }
    return GT_OK;
}

/* The visits with treatment or those without, whichever are fewer; but at least 1. */
static double count_rarer_outcome(const gt_visits *visits, gt_patients patients) {
    int counts[2] = {0};
    for (int i = 0; i < patients.count; i++) {
        const int patient = patients.indices[i];
        for (int index = visits->starts[patient]; index < visits->starts[patient + 1]; index++) {
            const double action = gt_visit_action(&visits->visits[index]);
            if (!isnan(action)) {
                counts[action != 0]++;
            }
        }
    }
    return GT_MAX(1, GT_MIN(counts[0], counts[1]));
}

static gt_status harden(visit_hardener *hardener, gt_patients patients,
                        const gt_harden_settings *settings, int threads, gt_random random,
                        gt_model **hard, gt_error *error) {
    const gt_model *soft = hardener->soft;
    const gt_visits *visits = hardener->visits;
    double *values = GT_NEW(&hardener->arena, double, GT_MACHINE_NODES * soft->policy->outputs);
    GT_TRY(gt_follower_open(&hardener->follower, soft, visits, NULL, &hardener->arena, error));

    const gt_patients searched = gt_patients_limit(visits, patients, SEARCHED_VISITS);
    double blend = settings->blend;
    if (gt_schema_has_trends(soft->schema) && !soft->spaces.continuous) {
        blend *= sqrt(fmin(1, SCARCE_VISITS / count_rarer_outcome(visits, searched)));
    }
    gt_sequence_dataset dataset;
    GT_TRY(collect_dataset(hardener, searched, blend, &dataset, error));
    gt_machine_result found = {0};
    GT_TRY(gt_machine_search(&dataset, settings, threads, random, hardener->monitor,
                             hardener->journal, &found, error));
    GT_TRY(estimate_leaves(hardener, &found, patients, values, error));
    GT_TRY(gt_machine_to_model(&found.machine, found.thresholds, values, soft, hard, error));
    return gt_measure_leaf_support(*hard, visits, patients, hardener->monitor, error);
}

gt_status gt_harden_to_machine(const gt_model *soft, const gt_visits *visits, gt_patients patients,
                               const gt_harden_settings *settings, int threads, gt_random random,
                               gt_monitor *monitor, gt_journal *journal, gt_model **hard,
                               gt_error *error) {
    gt_journal_key key = gt_journal_key_for("rules of visits");
    gt_journal_key_add(&key, &random.state, sizeof random.state);
    *hard = gt_journal_read_model(journal, key);
    if (*hard && (*hard)->schema && (*hard)->spaces.action_count == soft->spaces.action_count) {
        return GT_OK;
    }
    gt_model_free(*hard);
    *hard = NULL;
    visit_hardener hardener = {
        .soft = soft, .visits = visits, .monitor = monitor, .journal = journal};
    const gt_status status = harden(&hardener, patients, settings, threads, random, hard, error);
    gt_arena_free(&hardener.arena);
    if (status == GT_OK) {
        gt_journal_write_model(journal, key, *hard);
    }
    return status;
}
