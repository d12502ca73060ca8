#include "harden/table/shorten.h"

#include "harden/limits.h"
#include "harden/table/to_rules.h"

/* The penalty falls by this factor, at most so many times, and is then bisected. */
static const double PENALTY_FACTOR = 0.5;
enum { MAX_PENALTIES = 48, BISECTIONS = 4 };

/* How often a tree is fitted again to the states that it visits itself. */
enum { MAX_REFITS = 12 };

/* Of the evaluator's slack, a table gives up this share, as one term of a formula may. */
static const double SLACK_SHARE = 0.3;
enum { LONG_RULES = 16 }; /* conditions */
static const double ROUNDING = 1e-9;

typedef struct {
    const gt_policy_table *table;
    gt_evaluator *evaluator;
    gt_arena *arena;
    gt_shortened_table *result;
    gt_table_tree tree;
    gt_planner planner;
    int *policy;              /* [states], of the tree */
    double *weights, *visits; /* [states] */
    double target;            /* the score that is good enough */
    double best_score;        /* of result->rules */
    int best_conditions;
} table_shortener;

static double weighted_regret(const gt_policy_table *table, const int *policy) {
    double sum = 0;
    for (int state = 0; state < table->states.count; state++) {
        sum += table->visits[state] * table->regrets[state * table->actions + policy[state]];
    }
    return sum;
}

/* The tree's forecast return, or else the agreement that it loses, as a negative number. */
static double score_tree(table_shortener *shortener) {
    gt_table_tree_policy(&shortener->tree, shortener->policy);
    if (shortener->table->planned) {
        return gt_forecast_policy(&shortener->planner, shortener->policy, shortener->visits).mean;
    }
    return -weighted_regret(shortener->table, shortener->policy);
}

static bool is_improvement(const table_shortener *shortener, double score) {
    const gt_shortened_table *result = shortener->result;
    if (!result->rules) {
        return true;
    }
    const int conditions = gt_table_tree_conditions(&shortener->tree);
    if (result->is_good_enough && conditions != shortener->best_conditions) {
        return score >= shortener->target && conditions < shortener->best_conditions;
    }
    return score > shortener->best_score + ROUNDING * fabs(score);
}

/* Makes the tree the result if it is better. `fits` says whether it is within the size limits. */
static gt_status offer_tree(table_shortener *shortener, double score, bool *fits, gt_error *error) {
    const gt_harden_settings *settings = shortener->evaluator->settings;
    const int conditions = gt_table_tree_conditions(&shortener->tree);
    *fits = conditions <= GT_MIN(settings->max_conditions, GT_MAX_CONDITIONS);
    if (!*fits) {
        return GT_OK;
    }
    gt_arena arena = {0};
    gt_rules *rules = NULL;
    const gt_status status =
        gt_table_tree_to_rules(&shortener->tree, shortener->evaluator->env, &arena, &rules, error);
    *fits = status == GT_OK && gt_is_within_limits(settings, gt_rules_size(rules));
    if (*fits && is_improvement(shortener, score)) {
        gt_arena_adopt(shortener->arena, &arena);
        shortener->result->rules = rules;
        shortener->result->is_good_enough = score >= shortener->target;
        shortener->best_score = score;
        shortener->best_conditions = conditions;
    }
    gt_arena_free(&arena);
    return status;
}

/* A regret assumes that the table takes over afterwards. But a tree may go round in circles, or
 * stray into states that had no weight. So, as in DAgger, the states that it visits gain weight.
 * Returns whether any did. */
static bool raise_weights(table_shortener *shortener) {
    const double clearly_more = 1.2;
    bool has_changed = false;
    for (int state = 0; state < shortener->table->states.count; state++) {
        if (shortener->visits[state] > clearly_more * shortener->weights[state]) {
            shortener->weights[state] = shortener->visits[state];
            has_changed = true;
        }
    }
    return has_changed;
}

/* `is_low_enough` says that a lower penalty is of no use: a tree was good enough, or even the first
 * was too large. */
static gt_status try_penalty(table_shortener *shortener, double penalty, bool *is_low_enough,
                             gt_error *error) {
    const gt_policy_table *table = shortener->table;
    memcpy(shortener->weights, table->visits, (size_t)table->states.count * sizeof(double));
    for (int refit = 0; refit <= MAX_REFITS; refit++) {
        gt_table_tree_fit(&shortener->tree, table->regrets, shortener->weights, penalty);
        const double score = score_tree(shortener);
        bool fits = false;
        GT_TRY(offer_tree(shortener, score, &fits, error));
        GT_TRY(gt_monitor_advance(shortener->evaluator->monitor, 0, error));
        *is_low_enough = score >= shortener->target || (!fits && refit == 0);
        if (*is_low_enough || !fits || !raise_weights(shortener)) {
            break;
        }
    }
    return GT_OK;
}

static gt_status record_version(table_shortener *shortener, gt_error *error) {
    gt_shortened_table *result = shortener->result;
    const int count = result->version_count;
    if (count > 0 && result->versions[count - 1].size.conditions >= shortener->best_conditions) {
        return GT_OK;
    }
    gt_evaluation *version = &result->versions[result->version_count++];
    GT_TRY(gt_evaluator_evaluate(shortener->evaluator, result->rules, 0, version, error));
    if (shortener->table->planned) {
        version->return_mean = shortener->best_score;
    }
    return GT_OK;
}

/* Without a forecast, nothing tells which mistakes are harmless. So those rules keep every action,
 * unless the user raises --tolerance. */
static double find_target(const gt_policy_table *table, const gt_evaluator *evaluator,
                          double slack_share) {
    if (!table->planned) {
        gt_evaluator by_agreement = {.settings = evaluator->settings};
        const bool may_err = evaluator->settings->tolerance > 1;
        return may_err ? -gt_evaluator_slack(&by_agreement, NULL) : 0;
    }
    const gt_forecast *forecast = &table->planned->forecast;
    /* The lead over random actions sets no scale here, since those may lose without bound. */
    const gt_evaluation evaluation = {.return_mean = NAN, .return_std = forecast->std};
    const double slack = slack_share * gt_evaluator_slack(evaluator, &evaluation);
    /* Conditions that only follow the luck of the counts are not worth keeping. */
    const double luck = fmin(1, evaluator->settings->tolerance) * table->optimism;
    return forecast->mean - fmax(slack, luck) - ROUNDING * fabs(forecast->mean);
}

/* Lowers the penalty until that is of no more use. */
static gt_status search_penalties(table_shortener *shortener, gt_error *error) {
    const gt_policy_table *table = shortener->table;
    /* One action for all states fits any limit. */
    bool is_low_enough = false;
    GT_TRY(try_penalty(shortener, INFINITY, &is_low_enough, error));
    if (is_low_enough) {
        return GT_OK;
    }
    /* No condition can gain more than that action loses. */
    gt_table_tree_fit(&shortener->tree, table->regrets, table->visits, INFINITY);
    const double shortfall = shortener->target - score_tree(shortener);
    double low = fmax(weighted_regret(table, shortener->policy), shortfall);
    double high = low;
    for (int i = 0; i < MAX_PENALTIES && !is_low_enough; i++) {
        GT_TRY(record_version(shortener, error));
        high = low;
        low *= PENALTY_FACTOR;
        GT_TRY(try_penalty(shortener, low, &is_low_enough, error));
    }
    for (int i = 0; i < BISECTIONS; i++) {
        const double middle = (low + high) / 2;
        GT_TRY(try_penalty(shortener, middle, &is_low_enough, error));
        if (is_low_enough) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return GT_OK;
}

/* Long rules may give up all of the slack, if that halves them. */
static gt_status try_halving(table_shortener *shortener, gt_error *error) {
    const double target = find_target(shortener->table, shortener->evaluator, 1);
    const int conditions = shortener->best_conditions;
    if (conditions < LONG_RULES || target >= shortener->target) {
        return GT_OK;
    }
    gt_shortened_table *result = shortener->result;
    gt_shortened_table shorter = {0};
    shortener->result = &shorter;
    shortener->target = target;
    const gt_status status = search_penalties(shortener, error);
    shortener->result = result;
    if (status == GT_OK && shorter.is_good_enough && 2 * shortener->best_conditions <= conditions) {
        *result = shorter;
    }
    return status;
}

gt_status gt_shorten_table(const gt_policy_table *table, gt_evaluator *evaluator, gt_arena *arena,
                           gt_shortened_table *result, gt_error *error) {
    const int states = table->states.count;
    *result = (gt_shortened_table){0};
    table_shortener shortener = {.table = table,
                                 .evaluator = evaluator,
                                 .arena = arena,
                                 .result = result,
                                 .policy = GT_NEW(arena, int, states),
                                 .weights = GT_NEW(arena, double, states),
                                 .visits = GT_NEW(arena, double, states),
                                 .target = find_target(table, evaluator, SLACK_SHARE)};
    if (table->planned) {
        shortener.planner = gt_planner_create(&table->planned->mdp, arena);
    }
    const int level = evaluator->settings->level;
    const bool compares_inputs = level == GT_HARDEN_FORMULA || level == GT_HARDEN_OBLIQUE;
    GT_TRY(gt_table_tree_init(&shortener.tree, &table->states, evaluator->env, compares_inputs,
                              arena, error));
    GT_TRY(search_penalties(&shortener, error));
    return try_halving(&shortener, error);
}
