#include "clinical/leaf_support.h"

#include "base/floats.h"
#include "base/interval.h"
#include "policy/rules_policy.h"
#include "rules/evaluate.h"

#include <string.h>

static const double Z_95 = 1.959964;
enum { PROBABILITY_DIGITS = 2, ACTION_DIGITS = 4 };

/* Of the visits that reach one leaf. An error is the recorded outcome less the leaf's value. */
typedef struct {
    double value;
    double patient_visits, patient_errors; /* of the patient who is being read */
    /* Sums over the patients, of those two and of their products. */
    double errors, squared_errors, squared_visits, products;
} leaf_sums;

/* Of two actions the interval is of the second, and of more it is of the likeliest. */
static void describe_leaves(const gt_rules *rules, gt_leaf_support *support, leaf_sums *sums) {
    for (int index = 0; index < rules->statement_count; index++) {
        if (rules->statements[index].kind == GT_RETURN) {
            double outputs[GT_MAX_ACTIONS] = {0};
            gt_leaf_outputs(rules, &rules->statements[index].leaf, NULL, outputs);
            support[index].action = rules->outputs == 2 ? 1 : gt_argmax(outputs, rules->outputs);
            sums[index].value = outputs[support[index].action];
        }
    }
}

/* The index of the return that the follower's last visit came to. */
static int last_return(const gt_follower *follower) {
    const gt_rules *rules = gt_as_rules(follower->actor.model->policy);
    double values[GT_MAX_VARIABLES];
    memcpy(values, follower->actor.x - rules->memory,
           (size_t)gt_rules_argument_count(rules) * sizeof *values);
    const gt_leaf *leaf = gt_rules_run(rules, values, NULL);
    int index = 0;
    while (&rules->statements[index].leaf != leaf) {
        index++;
    }
    return index;
}

static void add_patient(gt_follower *follower, int patient, gt_leaf_support *support,
                        leaf_sums *sums) {
    const gt_visits *visits = follower->visits;
    for (int index = visits->starts[patient]; index < visits->starts[patient + 1]; index++) {
        gt_follow(follower, &visits->visits[index]);
        double outcome = gt_visit_action(&visits->visits[index]);
        if (isnan(outcome)) {
            continue;
        }
        const int leaf = last_return(follower);
        if (!visits->spaces.continuous) {
            outcome = outcome == support[leaf].action ? 1 : 0;
            support[leaf].taken += (int)outcome;
        }
        sums[leaf].patient_visits++;
        sums[leaf].patient_errors += outcome - sums[leaf].value;
    }
    for (int leaf = 0; leaf < gt_as_rules(follower->actor.model->policy)->statement_count; leaf++) {
        leaf_sums *sum = &sums[leaf];
        support[leaf].visits += (int)sum->patient_visits;
        support[leaf].patients += sum->patient_visits > 0 ? 1 : 0;
        sum->errors += sum->patient_errors;
        sum->squared_errors += sum->patient_errors * sum->patient_errors;
        sum->squared_visits += sum->patient_visits * sum->patient_visits;
        sum->products += sum->patient_errors * sum->patient_visits;
        sum->patient_visits = 0;
        sum->patient_errors = 0;
    }
}

/* The cluster-robust variance of a leaf's mean outcome, with patients for clusters. */
static double variance_of_mean(const gt_leaf_support *leaf, const leaf_sums *sum) {
    const double bias = sum->errors / leaf->visits;
    const double squares =
        sum->squared_errors - 2 * bias * sum->products + bias * bias * sum->squared_visits;
    return fmax(0, squares) / leaf->visits / leaf->visits * leaf->patients / (leaf->patients - 1);
}

/* Near 1, it is the distance from 1 that keeps its digits. */
static double round_probability(double probability) {
    const double places = 1e4;
    const double distance =
        gt_round_to_digits(fmin(probability, 1 - probability), PROBABILITY_DIGITS);
    return round((probability > 1 - probability ? 1 - distance : distance) * places) / places;
}

/* A probability gets Wilson's interval, for as many independent visits as would have that variance.
 */
static void set_interval(gt_leaf_support *leaf, const leaf_sums *sum, bool continuous) {
    if (continuous) {
        leaf->taken = -1;
    }
    if (leaf->patients < 2) {
        leaf->low = NAN;
        leaf->high = NAN;
        return;
    }
    const double variance = variance_of_mean(leaf, sum);
    if (continuous) {
        const double mean = sum->value + sum->errors / leaf->visits;
        const double radius = gt_student_quantile(leaf->patients - 1) * sqrt(variance);
        leaf->low = gt_round_to_digits(mean - radius, ACTION_DIGITS);
        leaf->high = gt_round_to_digits(mean + radius, ACTION_DIGITS);
        return;
    }
    const double share = (double)leaf->taken / leaf->visits;
    const double visit_variance = share * (1 - share);
    /* Where all visits agree, nothing shows how alike a patient's are. */
    const double count =
        visit_variance > 0 ? fmin(leaf->visits, visit_variance / variance) : leaf->patients;
    const double weight = Z_95 * Z_95 / count;
    const double centre = (share + weight / 2) / (1 + weight);
    const double radius = sqrt(weight * (visit_variance + weight / 4)) / (1 + weight);
    leaf->low = round_probability(fmax(0, centre - radius));
    leaf->high = round_probability(fmin(1, centre + radius));
}

static gt_status measure(gt_model *model, const gt_visits *visits, gt_patients patients,
                         gt_monitor *monitor, gt_arena *scratch, gt_error *error) {
    gt_rules *rules = gt_as_rules(model->policy);
    gt_leaf_support *support = GT_NEW(&model->arena, gt_leaf_support, rules->statement_count);
    GT_TRY(gt_arena_check(&model->arena, error));
    leaf_sums *sums = GT_NEW(scratch, leaf_sums, rules->statement_count);
    gt_follower follower;
    GT_TRY(gt_follower_open(&follower, model, visits, NULL, scratch, error));
    describe_leaves(rules, support, sums);
    for (int i = 0; i < patients.count; i++) {
        add_patient(&follower, patients.indices[i], support, sums);
        GT_TRY(gt_monitor_advance(monitor, 0, error));
    }
    for (int index = 0; index < rules->statement_count; index++) {
        set_interval(&support[index], &sums[index], visits->spaces.continuous);
    }
    rules->support = support;
    return GT_OK;
}

gt_status gt_measure_leaf_support(gt_model *model, const gt_visits *visits, gt_patients patients,
                                  gt_monitor *monitor, gt_error *error) {
    gt_arena scratch = {0};
    const gt_status status = measure(model, visits, patients, monitor, &scratch, error);
    gt_arena_free(&scratch);
    return status;
}
