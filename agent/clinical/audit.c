#include "clinical/audit.h"

#include "base/floats.h"
#include "policy/recurrent/recurrent.h"

#include <string.h>

static double entropy_of(const double *probabilities, int count) {
    double entropy = 0;
    for (int i = 0; i < count; i++) {
        if (probabilities[i] > 0) {
            entropy -= probabilities[i] * log(probabilities[i]);
        }
    }
    return entropy;
}

/* The paper averages the leaves' entropies evenly, which gives every visit the same figure. Here
 * each leaf counts by its probability. A model that is not a soft recurrent tree has one path. */
static void find_entropies(const gt_actor *actor, gt_finding *finding) {
    const gt_recurrent *tree = gt_as_recurrent(actor->model->policy);
    const int outputs = actor->model->policy->outputs;
    if (tree) {
        const gt_topology *topology = &tree->trees[GT_ACTION_TREE].topology;
        const double *leaf_probabilities = &gt_recurrent_reach(actor->scratch)[topology->gates];
        finding->path_entropy = entropy_of(leaf_probabilities, topology->leaves);
        finding->leaf_entropy = 0;
        for (int leaf = 0; leaf < topology->leaves; leaf++) {
            double probabilities[GT_MAX_ACTIONS];
            gt_leaf_values(&tree->tables[GT_LEAF_ACTIONS], leaf, probabilities);
            finding->leaf_entropy += leaf_probabilities[leaf] * entropy_of(probabilities, outputs);
        }
    } else {
        finding->path_entropy = 0;
        finding->leaf_entropy = entropy_of(actor->outputs, outputs);
    }
    if (actor->model->spaces.continuous) {
        finding->leaf_entropy = NAN;
    }
}

/* Sets the changes in the finding of the visit before the follower's last. A value that was carried
 * forward is left out, since nobody knows that it stayed the same.
 * previous: [gt_model_expected_count()], the normalised inputs of that visit before */
static void find_changes(const gt_follower *follower, const double *previous, gt_finding *finding) {
    const gt_actor *actor = &follower->actor;
    const int count = gt_model_expected_count(actor->model);
    double squares = 0;
    double expected_squares = 0;
    int measured = 0;
    for (int i = 0; i < count; i++) {
        if (gt_follower_measured(follower, i)) {
            const double change = actor->x[i] - previous[i];
            const double expected_change = gt_follower_expected_now(follower, i) - previous[i];
            squares += change * change;
            expected_squares += expected_change * expected_change;
            measured++;
        }
    }
    if (measured > 0) {
        finding->change = sqrt(squares / measured);
        finding->expected_change = sqrt(expected_squares / measured);
    }
}

/* What the flags compare a visit with. They come from the whole table. */
typedef struct {
    double mean_squared_error; /* of the predicted action */
    /* A change is small if it is more than one standard deviation below the mean. */
    double small_change;
    double small_expected_change;
} table_norms;

static table_norms measure_norms(const gt_visits *visits, const gt_finding *findings) {
    gt_moments changes = {0};
    gt_moments expected_changes = {0};
    gt_moments squared_errors = {0};
    for (int index = 0; index < visits->count; index++) {
        const gt_finding *finding = &findings[index];
        const double residual = finding->predicted - gt_visit_action(&visits->visits[index]);
        if (!isnan(finding->change)) {
            gt_moments_add(&changes, finding->change);
            gt_moments_add(&expected_changes, finding->expected_change);
        }
        if (!isnan(residual)) {
            gt_moments_add(&squared_errors, residual * residual);
        }
    }
    return (table_norms){
        .mean_squared_error = squared_errors.mean,
        .small_change = changes.mean - gt_moments_std(&changes),
        .small_expected_change = expected_changes.mean - gt_moments_std(&expected_changes),
    };
}

/* The action at the same patient's next visit, or NaN. */
static double next_action(const gt_visits *visits, int index) {
    if (index + 1 == visits->count || visits->visits[index + 1].first) {
        return NAN;
    }
    return gt_visit_action(&visits->visits[index + 1]);
}

/* Every comparison with NaN is false, so what is missing raises no flag. */
static void set_flags(const gt_visits *visits, double confidence, gt_finding *findings) {
    const table_norms norms = measure_norms(visits, findings);
    for (int index = 0; index < visits->count; index++) {
        gt_finding *finding = &findings[index];
        const double action = gt_visit_action(&visits->visits[index]);
        const double distance = fabs(finding->predicted - action);
        const double next_distance = fabs(finding->predicted - next_action(visits, index));
        bool is_confident = finding->confidence >= confidence;
        bool is_taken_next = next_distance == 0;
        if (visits->spaces.continuous) {
            is_confident = erf(distance / sqrt(2 * norms.mean_squared_error)) >= confidence;
            is_taken_next = next_distance < distance / 2;
        }
        finding->flags[GT_ANOMALOUS] = distance > 0 && is_confident;
        finding->flags[GT_LATE] = finding->flags[GT_ANOMALOUS] && is_taken_next;
        finding->flags[GT_LOW_VALUE] = action > 0 && finding->change < norms.small_change &&
                                       finding->expected_change < norms.small_expected_change;
    }
}

gt_status gt_audit_visits(gt_follower *follower, double confidence, gt_monitor *monitor,
                          gt_finding *findings, gt_error *error) {
    const gt_visits *visits = follower->visits;
    const gt_actor *actor = &follower->actor;
    double previous[GT_MAX_OBSERVATIONS] = {0};
    gt_monitor_begin(monitor, "auditing", "visits", 0, visits->count);
    for (int index = 0; index < visits->count; index++) {
        const gt_visit *visit = &visits->visits[index];
        const double *outputs = gt_follow(follower, visit);
        gt_finding *finding = &findings[index];
        *finding = (gt_finding){.confidence = NAN, .change = NAN, .expected_change = NAN};
        if (visits->spaces.continuous) {
            finding->predicted = outputs[0];
        } else {
            const int action = gt_argmax(outputs, visits->spaces.action_count);
            finding->predicted = action;
            finding->confidence = outputs[action];
        }
        find_entropies(actor, finding);
        if (!visit->first) {
            find_changes(follower, previous, &findings[index - 1]);
        }
        memcpy(previous, actor->x,
               (size_t)gt_model_expected_count(actor->model) * sizeof *previous);
        GT_TRY(gt_monitor_advance(monitor, 1, error));
    }
    set_flags(visits, confidence, findings);
    return gt_actor_check(actor, error);
}
