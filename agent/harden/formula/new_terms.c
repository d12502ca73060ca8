#include "harden/formula/new_terms.h"

#include "harden/saliency.h"

/* A new term moves its sum by this many of the sum's standard deviations. */
static const double NUDGE = 0.1;
/* An input has an abs() worth trying if each sign holds this share of its total size. */
static const double MIN_SHARE_OF_SIGN = 0.1;
/* Products are tried among the inputs that the formula reads, or this many that weigh most. */
enum { MAX_PRODUCT_INPUTS = 12 };
/* A band reaches this many standard deviations to either side, or that share of it. */
static const double BAND_WIDTH = 0.6;
static const double NARROW_SHARE = 0.4;
enum { MAX_BAND_ACTIONS = 8 };
enum { MAX_TRIED = 400, MIN_EPISODES = 8 };
/* With more inputs than this, those that the formula does not read would crowd out every other
 * part. So they are offered last, and get room for one more trial each. */
enum { MANY_INPUTS = 64 };
/* By agreement the errors show which inputs a sum lacks. So where there are more inputs than this,
 * only as many are tried, and fewer in products, since every trial takes longer there. */
enum { SCREENED_INPUTS = 16, MAX_SCREENED_FACTORS = 6 };
/* By return, the best share of each round is measured again, on more episodes. */
enum { ROUNDS = 3, KEPT_DIVISOR = 4, MIN_KEPT = 6 };
/* A term often pays by preventing rare failures, which a few random episodes would seldom show, and
 * which would drown every other difference when they did. So up to a third of the episodes are the
 * formula's worst, one for every so many of an evaluation. They count several times their true
 * share, since a search can then trade the safety for return. In the other episodes, a return
 * counts as at most so many standard deviations below the mean. */
enum { EPISODES_PER_FAILURE = 50 };
static const double FAILURE_WEIGHT = 8;
static const double OUTLIER = 2.5;

/* With discrete actions, the weight then changes, by up to this factor, so that the term changes
 * this share of the actions. */
static const double MAX_FACTOR = 5;
static const double CHANGED_SHARE = 0.02;

enum { SIZED_STATES = 2000, RANKING_STATES = 5000 };
/* Every state tells of a continuous action, and not only those near a boundary. */
enum { CONTINUOUS_RANKING_STATES = 1000 };

typedef enum { ALL_PARTS, ALL_BUT_UNREAD_INPUTS, UNREAD_INPUTS } offer_scope;

typedef struct {
    gt_formula_workspace *workspace;
    bool is_read[GT_MAX_VARIABLES];
    double *effects;  /* [inputs]: the most that each varies a sum, as a share of that sum's std */
    bool *is_factor;  /* [inputs]: whether it is tried in products */
    bool is_screened; /* whether inputs by themselves are offered by their errors */
    offer_scope scope;
    gt_trial *trials; /* [capacity] */
    int count, capacity;
    int64_t *seeds;    /* [evaluator->episodes] */
    int failure_count; /* The first seeds are those of failures. */
    double lowest_return;
} term_search;

/* The root mean square of what the term multiplies. */
static double usual_size(const gt_samples *states, gt_new_term term) {
    const int count = GT_MIN(SIZED_STATES, states->count);
    double squares = 0;
    for (int index = 0; index < count; index++) {
        const float *state = gt_sample_spaced(states, index, count);
        const double value = (term.input >= 0 ? state[term.input] : 1) *
                             (term.other_input >= 0 ? state[term.other_input] : 1);
        squares += value * value;
    }
    return sqrt(squares / count);
}

static bool takes_both_signs(const gt_samples *states, int input) {
    double positive = 0;
    double negative = 0;
    for (int index = 0; index < states->count; index++) {
        const double value = gt_sample_at(states, index)[input];
        positive += fmax(0, value);
        negative += fmax(0, -value);
    }
    return fmin(positive, negative) > MIN_SHARE_OF_SIGN * (positive + negative);
}

static bool has_room_for(const term_search *search, bool is_unread_input) {
    const offer_scope excluding = is_unread_input ? ALL_BUT_UNREAD_INPUTS : UNREAD_INPUTS;
    return search->scope != excluding && search->count < search->capacity;
}

static void offer(term_search *search, gt_sum sum, double std, gt_new_term term) {
    const bool is_unread = term.input != GT_CONSTANT && !search->is_read[term.input];
    if (!has_room_for(search, is_unread)) {
        return;
    }
    const double size = usual_size(search->workspace->states, term);
    if (size > 0) {
        search->trials[search->count++].rewrite = (gt_rewrite){
            .kind = GT_ADD_TERM, .sum = sum, .added = term, .weight = NUDGE * std / size};
    }
}

static void measure_effects(void *context, gt_sum sum) {
    const term_search *search = context;
    const gt_formula_workspace *workspace = search->workspace;
    const double sum_std = gt_moments_scale(&workspace->profile.inputs[sum.first + sum.count - 1]);
    for (int i = sum.first; i < sum.first + sum.count; i++) {
        const gt_term term = workspace->rules->terms[i];
        if (term.variable >= 0 && term.variable < workspace->rules->inputs) {
            const double effect =
                fabs(term.weight) * gt_moments_std(&workspace->inputs[term.variable]) / sum_std;
            search->effects[term.variable] = fmax(search->effects[term.variable], effect);
        }
    }
}

static void choose_factors(term_search *search) {
    const gt_rules *rules = search->workspace->rules;
    gt_rules_visit_sums(rules, measure_effects, search);
    const int wanted = search->is_screened ? MAX_SCREENED_FACTORS : MAX_PRODUCT_INPUTS;
    for (int count = 0; count < wanted; count++) {
        int best = GT_NONE;
        for (int i = 0; i < rules->inputs; i++) {
            if (search->is_read[i] && !search->is_factor[i] &&
                (best == GT_NONE || search->effects[i] > search->effects[best])) {
                best = i;
            }
        }
        if (best == GT_NONE) {
            return;
        }
        search->is_factor[best] = true;
    }
}

static void offer_products(term_search *search, gt_sum sum, double std) {
    int inputs[MAX_PRODUCT_INPUTS];
    int count = 0;
    for (int i = 0; i < search->workspace->rules->inputs && count < MAX_PRODUCT_INPUTS; i++) {
        if (search->is_factor[i]) {
            inputs[count++] = i;
        }
    }
    for (int i = 0; i < count; i++) {
        for (int j = i; j < count; j++) {
            offer(search, sum, std, (gt_new_term){.input = inputs[i], .other_input = inputs[j]});
        }
    }
}

static void offer_terms(term_search *search, gt_sum sum) {
    const gt_formula_workspace *workspace = search->workspace;
    const gt_rules *rules = workspace->rules;
    const double std = gt_moments_std(&workspace->profile.inputs[sum.first + sum.count - 1]);
    /* A lone feature gets its terms where it is assigned. */
    if (!(std > 0) || (gt_sum_is_name(rules, sum) &&
                       gt_sum_only_variable(rules, sum)->variable >= rules->inputs)) {
        return;
    }
    offer(search, sum, std, (gt_new_term){.input = GT_CONSTANT, .other_input = GT_NONE});
    for (int i = 0; i < rules->inputs; i++) {
        const gt_moments *input = &workspace->inputs[i];
        gt_new_term term = {.input = i, .other_input = GT_NONE};
        if (!search->is_screened && gt_moments_std(input) > 0 &&
            (search->is_read[i] || !workspace->evaluator->is_flag[i])) {
            offer(search, sum, std, term);
        }
        term.is_magnitude = true;
        const bool may_fold = search->is_screened ? search->is_factor[i] : search->is_read[i];
        if (may_fold && takes_both_signs(workspace->states, i)) {
            offer(search, sum, std, term);
        }
    }
    offer_products(search, sum, std);
}

/* Offers each third action between the two of a test. */
static void offer_bands(term_search *search, int index) {
    const gt_formula_workspace *workspace = search->workspace;
    const gt_rules *rules = workspace->rules;
    const gt_statement *test = &rules->statements[index];
    if (rules->leaf_kind != GT_RETURNS_ACTION || rules->has_masks ||
        rules->outputs > MAX_BAND_ACTIONS || test->condition_count != 1 || test->then == GT_NONE ||
        test->otherwise == GT_NONE) {
        return;
    }
    const gt_condition *condition = gt_statement_condition(rules, test, 0);
    const gt_statement *first = &rules->statements[test->then];
    const gt_statement *second = &rules->statements[test->otherwise];
    const double std = gt_moments_std(
        &workspace->profile.inputs[condition->left.first + condition->left.count - 1]);
    if (first->kind != GT_RETURN || second->kind != GT_RETURN || !(std > 0) ||
        !gt_comparison_is_order(condition->comparison)) {
        return;
    }
    for (int action = rules->action_start; action < rules->action_start + rules->outputs;
         action++) {
        if (action != first->leaf.action && action != second->leaf.action &&
            has_room_for(search, false)) {
            search->trials[search->count++].rewrite = (gt_rewrite){.kind = GT_ADD_BAND,
                                                                   .statement = index,
                                                                   .action = action,
                                                                   .weight = BAND_WIDTH * std};
        }
    }
}

/* The other setting to try: a term's other sign, or a narrower band. */
static gt_rewrite alternative(gt_rewrite rewrite) {
    rewrite.weight *= rewrite.kind == GT_ADD_BAND ? NARROW_SHARE : -1;
    return rewrite;
}

static void offer_in_statement(void *context, int statement) {
    term_search *search = context;
    offer_bands(search, statement);
    gt_sum sum;
    for (int i = 0; gt_statement_sum(search->workspace->rules, statement, i, &sum); i++) {
        offer_terms(search, sum);
    }
}

static void offer_parts(term_search *search, offer_scope scope, int capacity) {
    const gt_rules *rules = search->workspace->rules;
    search->scope = scope;
    search->capacity = capacity;
    gt_rules_visit(rules, rules->first, offer_in_statement, search);
}

static gt_status offer_missing_inputs(term_search *search, gt_error *error) {
    const gt_formula_workspace *workspace = search->workspace;
    gt_missing_input missing[SCREENED_INPUTS];
    int count = SCREENED_INPUTS;
    GT_TRY(gt_find_missing_inputs(workspace->evaluator, workspace->rules, workspace->states,
                                  workspace->inputs, missing, &count, error));
    search->capacity = count;
    for (int i = 0; i < count; i++) {
        const gt_sum sum = missing[i].sum;
        offer(search, sum, gt_moments_scale(&workspace->profile.inputs[sum.first + sum.count - 1]),
              (gt_new_term){.input = missing[i].input, .other_input = GT_NONE});
    }
    return GT_OK;
}

/* The two signs make rules of one shape, apart from a product's sign, so they mostly share lanes.
 */
static gt_status measure_pair(const term_search *search, const gt_trial *trial, int episodes,
                              gt_arena *arena, double *objectives, gt_error *error) {
    const gt_formula_workspace *workspace = search->workspace;
    gt_evaluator *evaluator = workspace->evaluator;
    gt_rewrite rewrite = trial->rewrite;
    gt_rules *pair[2] = {NULL, NULL};
    for (int side = 0; side < 2; side++) {
        GT_TRY(gt_rewrites_apply(workspace->rules, &rewrite, 1, workspace->inputs, arena,
                                 &pair[side], error));
        rewrite = alternative(rewrite);
    }
    if (!evaluator->by_return) {
        const int states =
            evaluator->spaces->continuous ? CONTINUOUS_RANKING_STATES : RANKING_STATES;
        for (int side = 0; side < 2; side++) {
            objectives[side] =
                gt_evaluator_agreement(evaluator, pair[side], workspace->states, states);
        }
        return GT_OK;
    }
    double *returns = GT_NEW(arena, double, (2 * episodes));
    GT_TRY(gt_arena_check(arena, error));
    GT_TRY(gt_evaluator_play_each(evaluator, pair, 2, search->seeds, episodes, returns, error));
    for (int i = 0; i < 2 * episodes; i++) {
        if (i / 2 < search->failure_count) {
            objectives[i % 2] += FAILURE_WEIGHT * returns[i] / evaluator->episodes;
        } else {
            objectives[i % 2] +=
                fmax(returns[i], search->lowest_return) / (episodes - search->failure_count);
        }
    }
    return GT_OK;
}

/* Drops the terms that their sum has already, which are the search's business. By return it also
 * drops those that change next to no action, and gives the others weights that change equally many.
 */
static gt_status calibrate(term_search *search, gt_error *error) {
    const gt_formula_workspace *workspace = search->workspace;
    gt_status status = GT_OK;
    if (workspace->evaluator->by_return) {
        status = gt_trials_run(workspace, search->trials, search->count, 0, error);
    } else {
        status = gt_trials_measure_savings(workspace, search->trials, search->count, error);
    }
    gt_trials_free(search->trials, search->count);
    int kept = 0;
    for (int i = 0; i < search->count; i++) {
        gt_rewrite rewrite = search->trials[i].rewrite;
        bool is_kept = search->trials[i].saving < 0;
        if (workspace->evaluator->by_return && rewrite.kind == GT_ADD_TERM &&
            !workspace->evaluator->spaces->continuous) {
            const double factor = CHANGED_SHARE / (1 - search->trials[i].agreement);
            is_kept = is_kept && factor < MAX_FACTOR;
            rewrite.weight *= fmax(factor, 1 / MAX_FACTOR);
        }
        if (is_kept) {
            search->trials[kept++] = (gt_trial){.rewrite = rewrite};
        }
    }
    search->count = kept;
    return status;
}

/* Gives each of the first trials its better setting, and sorts them by its objective. */
static gt_status rank_by_objective(term_search *search, int count, int episodes, gt_error *error) {
    for (int i = 0; i < count; i++) {
        gt_trial *trial = &search->trials[i];
        gt_arena arena = {0};
        double objectives[2] = {0};
        const gt_status status = measure_pair(search, trial, episodes, &arena, objectives, error);
        gt_arena_free(&arena);
        GT_TRY(status);
        if (objectives[1] > objectives[0]) {
            trial->rewrite = alternative(trial->rewrite);
        }
        trial->rank = -fmax(objectives[0], objectives[1]);
    }
    gt_trials_sort(search->trials, count);
    return GT_OK;
}

gt_status gt_find_new_terms(gt_formula_workspace *workspace, const gt_evaluation *evaluation,
                            double budget_share, gt_random *random, gt_rewrite *rewrites,
                            int *count, gt_error *error) {
    const gt_evaluator *evaluator = workspace->evaluator;
    const int inputs = workspace->rules->inputs;
    const int wanted = *count;
    *count = 0;
    term_search search = {.workspace = workspace,
                          .effects = GT_NEW(&workspace->arena, double, inputs),
                          .is_factor = GT_NEW(&workspace->arena, bool, inputs),
                          .trials = GT_NEW(&workspace->arena, gt_trial, MAX_TRIED + inputs),
                          .seeds = GT_NEW(&workspace->arena, int64_t, evaluator->episodes),
                          .lowest_return =
                              evaluation->return_mean - OUTLIER * evaluation->return_std};
    GT_TRY(gt_arena_check(&workspace->arena, error));
    gt_rules_find_reads(workspace->rules, search.is_read);
    search.is_screened = !evaluator->by_return && inputs > SCREENED_INPUTS;
    choose_factors(&search);
    if (search.is_screened) {
        GT_TRY(offer_missing_inputs(&search, error));
        offer_parts(&search, ALL_PARTS, MAX_TRIED);
    } else if (inputs > MANY_INPUTS) {
        offer_parts(&search, ALL_BUT_UNREAD_INPUTS, MAX_TRIED);
        offer_parts(&search, UNREAD_INPUTS, GT_MAX(MAX_TRIED, search.count + inputs));
    } else {
        offer_parts(&search, ALL_PARTS, MAX_TRIED);
    }
    GT_TRY(calibrate(&search, error));
    if (search.count == 0) {
        return GT_OK;
    }

    int measured = search.count;
    for (int round = 0; round < (evaluator->by_return ? ROUNDS : 1); round++) {
        const double share = budget_share / ROUNDS / (2 * measured);
        const int affordable =
            gt_evaluator_episodes_within(evaluator, share, 0, evaluator->episodes);
        /* For short episodes that bound is scaled up, but a full evaluation's count is already. */
        const int episodes = GT_MIN(affordable, evaluator->episodes);
        if (evaluator->by_return && episodes < MIN_EPISODES) {
            return GT_OK;
        }
        const int64_t first_seed = gt_random_episode_seed(random);
        for (int i = 0; i < episodes; i++) {
            search.seeds[i] = first_seed + i;
        }
        if (evaluator->by_return) {
            search.failure_count = GT_MIN(episodes / 3, evaluator->episodes / EPISODES_PER_FAILURE);
            GT_TRY(gt_evaluator_find_failures(workspace->evaluator, workspace->rules,
                                              first_seed + episodes, evaluator->episodes,
                                              search.failure_count, search.seeds, error));
        }
        GT_TRY(rank_by_objective(&search, measured, episodes, error));
        measured = GT_MIN(measured, GT_MAX(MIN_KEPT, measured / KEPT_DIVISOR));
    }
    bool has_band = false;
    for (int i = 0; i < search.count && *count < wanted; i++) {
        const bool is_band = search.trials[i].rewrite.kind == GT_ADD_BAND;
        if (!is_band || !has_band) {
            rewrites[(*count)++] = search.trials[i].rewrite;
        }
        has_band = has_band || is_band;
    }
    return GT_OK;
}
