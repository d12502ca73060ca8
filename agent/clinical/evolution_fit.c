#include "clinical/evolution_fit.h"

#include "base/linear_system.h"

#include <string.h>

/* It reads about as many visits as make this many products. */
static const double MAX_PRODUCTS = 3e8;
enum { MIN_VISITS = 2000, MAX_VISITS = 200000 };

/* An input's change is regressed on a constant, its present value, and each leaf's probability. */
enum { CONSTANT, PRESENT_VALUE, FIRST_LEAF, MAX_TERMS = FIRST_LEAF + GT_MAX_RECURRENT_GATES + 1 };

/* The ridge on a leaf's term is 1 plus this for each visit. */
static const double LEAF_RIDGE = 0.001;
/* The leaves' terms are kept if they remove this share of the squared error, beyond what chance
 * would. Otherwise a what-if on one measurement would move every other, such as the age. */
static const double MIN_LEAF_GAIN = 0.01;
static const double CHANCE_GAIN_PER_TERM = 2; /* in mean squared errors */
/* No leaf's value is larger than this share of GT_TANH_REACH. */
static const double MAX_TANH = 0.999;

/* The normal equations of one input. */
typedef struct {
    double *products; /* [terms][terms], in the lower triangle */
    double *targets;  /* [terms]: the sum of each term times the change */
    double squared_changes;
} regression;

typedef struct {
    gt_recurrent *tree;
    int terms;
    regression *regressions; /* [expected] */
    double *matrix;          /* [terms][terms], for the solver to overwrite */
} evolution_fitter;

static void add_change(regression *sums, const double *terms, int count, double change) {
    for (int i = 0; i < count; i++) {
        for (int j = 0; j <= i; j++) {
            sums->products[i * count + j] += terms[i] * terms[j];
        }
        sums->targets[i] += terms[i] * change;
    }
    sums->squared_changes += change * change;
}

/* A value that was carried forward is no target, since nobody knows that it stayed the same. */
static void add_patient(const evolution_fitter *fitter, gt_follower *follower, int patient) {
    const gt_topology *topology = &fitter->tree->trees[GT_ACTION_TREE].topology;
    const gt_visit *visits = gt_patient_visits(follower->visits, patient);
    double terms[MAX_TERMS] = {[CONSTANT] = 1};
    double previous[GT_MAX_OBSERVATIONS];
    for (int step = 0; step < gt_visit_count(follower->visits, patient); step++) {
        gt_follow(follower, &visits[step]);
        const double *x = follower->actor.x;
        for (int i = 0; i < fitter->tree->layout.expected; i++) {
            if (step > 0 && gt_follower_measured(follower, i)) {
                terms[PRESENT_VALUE] = previous[i];
                add_change(&fitter->regressions[i], terms, fitter->terms, x[i] - previous[i]);
            }
            previous[i] = x[i];
        }
        memcpy(&terms[FIRST_LEAF], &gt_recurrent_reach(follower->actor.scratch)[topology->gates],
               (size_t)topology->leaves * sizeof *terms);
    }
}

/* Fits the first `count` terms, and returns the squared error. weights: [terms] */
static double solve(const evolution_fitter *fitter, const regression *sums, int count,
                    double *weights) {
    const double visits = sums->products[0];
    memset(weights, 0, (size_t)fitter->terms * sizeof *weights);
    for (int i = 0; i < count; i++) {
        for (int j = 0; j <= i; j++) {
            fitter->matrix[i * count + j] = sums->products[i * fitter->terms + j];
            fitter->matrix[j * count + i] = sums->products[i * fitter->terms + j];
        }
        fitter->matrix[i * count + i] += i < FIRST_LEAF ? 1 : 1 + LEAF_RIDGE * visits;
        weights[i] = sums->targets[i];
    }
    gt_solve_positive_definite(fitter->matrix, weights, count, DBL_EPSILON);
    double squared_error = sums->squared_changes;
    for (int i = 0; i < count; i++) {
        squared_error -= weights[i] * sums->targets[i];
    }
    return squared_error;
}

static void refit_input(const evolution_fitter *fitter, int input) {
    const regression *sums = &fitter->regressions[input];
    const int leaves = fitter->terms - FIRST_LEAF;
    double plain[MAX_TERMS];
    double by_leaf[MAX_TERMS];
    const double plain_error = solve(fitter, sums, FIRST_LEAF, plain);
    const double gain = plain_error - solve(fitter, sums, fitter->terms, by_leaf);
    const double min_share =
        MIN_LEAF_GAIN + CHANCE_GAIN_PER_TERM * leaves / fmax(1, sums->products[0]);
    const double *weights = gain > min_share * plain_error ? by_leaf : plain;

    /* The leaves' probabilities add up to 1, so the constant can go into each leaf. */
    const gt_leaf_table *table = &fitter->tree->tables[GT_LEAF_EXPECTED];
    for (int leaf = 0; leaf < leaves; leaf++) {
        const double value = (weights[CONSTANT] + weights[FIRST_LEAF + leaf]) / table->bound;
        table->raw[leaf * table->width + input] =
            (float)atanh(gt_clamp(value, -MAX_TANH, MAX_TANH));
    }
    fitter->tree->slopes[input] = (float)weights[PRESENT_VALUE];
}

static gt_status refit(gt_model *model, const gt_visits *visits, gt_patients patients,
                       gt_arena *scratch, gt_error *error) {
    gt_recurrent *tree = gt_as_recurrent(model->policy);
    const int inputs = tree->layout.expected;
    const int terms = FIRST_LEAF + tree->trees[GT_ACTION_TREE].topology.leaves;
    const evolution_fitter fitter = {
        .tree = tree,
        .terms = terms,
        .regressions = GT_NEW(scratch, regression, inputs),
        .matrix = GT_NEW(scratch, double, terms *terms),
    };
    GT_TRY(gt_arena_check(scratch, error));
    for (int i = 0; i < inputs; i++) {
        fitter.regressions[i].products = GT_NEW(scratch, double, terms *terms);
        fitter.regressions[i].targets = GT_NEW(scratch, double, terms);
    }
    gt_follower follower;
    GT_TRY(gt_follower_open(&follower, model, visits, NULL, scratch, error));

    const double limit = gt_clamp(MAX_PRODUCTS / inputs / terms / terms, MIN_VISITS, MAX_VISITS);
    patients = gt_patients_limit(visits, patients, (int)limit);
    for (int i = 0; i < patients.count; i++) {
        add_patient(&fitter, &follower, patients.indices[i]);
    }
    for (int i = 0; i < inputs; i++) {
        refit_input(&fitter, i);
    }
    return GT_OK;
}

gt_status gt_evolution_refit(gt_model *model, const gt_visits *visits, gt_patients patients,
                             gt_error *error) {
    const gt_recurrent *tree = gt_as_recurrent(model->policy);
    if (!tree || !tree->slopes) {
        return GT_OK;
    }
    gt_arena scratch = {0};
    const gt_status status = refit(model, visits, patients, &scratch, error);
    gt_arena_free(&scratch);
    return status;
}
