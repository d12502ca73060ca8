#include "clinical/audit.h"

#include "base/floats.h"
#include "policy/actor.h"
#include "policy/recurrent/recurrent.h"

static double entropy_of(const double *probabilities, int count) {
    double entropy = 0;
    for (int i = 0; i < count; i++) {
        entropy -= probabilities[i] > 0 ? probabilities[i] * log(probabilities[i]) : 0;
    }
    return entropy;
}

/* The paper averages the leaves' entropies evenly, which gives every visit the same figure. Here
 * each leaf counts by its probability. Any other model has one path. */
static void find_entropies(const gt_follower *follower, gt_finding *finding) {
    const gt_actor *reader = &follower->reader;
    const gt_recurrent *tree = (const gt_recurrent *)reader->model->policy;
    const int outputs = tree->policy.outputs;
    finding->leaf_entropy = entropy_of(reader->outputs, outputs);
    if (tree->policy.kind == &gt_recurrent_class) {
        const gt_topology *shape = &tree->trees[0].topology;
        const double *leaves = &gt_recurrent_reach(reader->scratch)[shape->gates];
        finding->path_entropy = entropy_of(leaves, shape->leaves);
        finding->leaf_entropy = 0;
        for (int leaf = 0; leaf < shape->leaves; leaf++) {
            double values[GT_MAX_ACTIONS];
            gt_leaf_values(&tree->tables[GT_LEAF_ACTIONS], leaf, values);
            finding->leaf_entropy += leaves[leaf] * entropy_of(values, outputs);
        }
    }
    finding->leaf_entropy = reader->model->spaces.continuous ? NAN : finding->leaf_entropy;
}

double gt_expected_value(const gt_follower *follower, int input) {
    const gt_model *model = follower->reader.model;
    return model->mean[input] +
           model->scale[input] * follower->reader.outputs[model->policy->outputs + input];
}

/* before: [expected], the scaled inputs of the visit before, which it brings up to date */
static void find_changes(const gt_follower *follower, bool first, double *before,
                         gt_finding *finding) {
    const gt_actor *reader = &follower->reader;
    const int count = gt_model_expected(reader->model);
    const double *expected = reader->x - reader->model->policy->memory;
    double squares[2] = {0};
    int measured = 0;
    for (int i = 0; i < count; i++) {
        /* A value that was carried forward did not fail to change. */
        if (!first && !isnan(follower->cells[1 + reader->model->schema->inputs[i].column])) {
            squares[0] += (reader->x[i] - before[i]) * (reader->x[i] - before[i]);
            squares[1] += (expected[i] - before[i]) * (expected[i] - before[i]);
            measured++;
        }
        before[i] = reader->x[i];
    }
    if (measured > 0) {
        finding[-1].change = sqrt(squares[0] / measured);
        finding[-1].expected_change = sqrt(squares[1] / measured);
    }
}

static double low_mark(const gt_moments *changes) {
    return changes->mean - gt_moments_std(changes);
}

static void set_flags(const gt_visits *visits, double confidence, gt_finding *findings) {
    const bool continuous = visits->spaces.continuous;
    gt_moments changes[2] = {{0}};
    gt_moments squares = {0};
    for (int index = 0; index < visits->count; index++) {
        const double miss = findings[index].predicted - visits->visits[index].cells[0];
        if (!isnan(findings[index].change)) {
            gt_moments_add(&changes[0], findings[index].change);
            gt_moments_add(&changes[1], findings[index].expected_change);
        }
        if (!isnan(miss)) {
            gt_moments_add(&squares, miss * miss);
        }
    }
    for (int index = 0; index < visits->count; index++) {
        const gt_visit *visit = &visits->visits[index];
        gt_finding *own = &findings[index];
        const double miss = fabs(own->predicted - visit->cells[0]);
        const double next = index + 1 < visits->count && !visit[1].first ? visit[1].cells[0] : NAN;
        own->flags[GT_ANOMALOUS] = miss > 0 && (continuous ? erf(miss / sqrt(2 * squares.mean))
                                                           : own->confidence) >= confidence;
        own->flags[GT_LATE] =
            own->flags[GT_ANOMALOUS] && fabs(own->predicted - next) < (continuous ? miss / 2 : 0.5);
        own->flags[GT_LOW_VALUE] = visit->cells[0] > 0 && own->change < low_mark(&changes[0]) &&
                                   own->expected_change < low_mark(&changes[1]);
    }
}

gt_status gt_audit_visits(gt_follower *follower, double confidence, gt_monitor *monitor,
                          gt_finding *findings, gt_error *error) {
    const gt_visits *visits = follower->visits;
    const bool continuous = visits->spaces.continuous;
    double before[GT_MAX_OBSERVATIONS] = {0};
    gt_monitor_begin(monitor, "auditing", "visits", 0, visits->count);
    for (int index = 0; index < visits->count; index++) {
        const double *predicted = gt_follow(follower, &visits->visits[index]);
        const int likeliest = gt_argmax(predicted, visits->spaces.action_count);
        findings[index] = (gt_finding){continuous ? predicted[0] : likeliest,
                                       continuous ? NAN : predicted[likeliest], .change = NAN,
                                       .expected_change = NAN};
        find_entropies(follower, &findings[index]);
        find_changes(follower, visits->visits[index].first, before, &findings[index]);
        GT_TRY(gt_monitor_advance(monitor, 1, error));
    }
    set_flags(visits, confidence, findings);
    return GT_OK;
}
