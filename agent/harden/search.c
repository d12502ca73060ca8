#include "harden/search.h"
#include "rules/evaluate.h"

/* Each generation plays mirrored pairs on the same fresh episodes, and moves to a weighted mean of
 * the best. */
enum { PATIENCE = 3 }; /* generations in which nothing beats rules that never fall short */
enum { CANDIDATES = 24, ELITE = 6, LEGS = 3, GENERATIONS_AFFORDED = 120, MOST_EPISODES = 64 };

typedef struct {
    gt_evaluator *judge;
    gt_arena arena;
    gt_rules *centre;
    gt_rules *candidates[CANDIDATES];
    gt_samples states;
    gt_profile profile;
    gt_random random;
    double step;
    gt_term *moved; /* the terms of the candidate being drawn */
} searcher;

/* Moves a sum by about `step` of its spread. Its terms turn about the mean of their inputs if there
 * is a constant to make up for it. A zero stays a zero. */
static void perturb_sum(searcher *state, gt_sum sum, int constant, double sign) {
    const gt_moments *inputs = state->profile.inputs;
    const gt_term *terms = state->centre->terms;
    const int last = sum.first + sum.count - 1;
    const bool is_test = constant != last;
    const bool has_constant = terms[constant].weight != 0;
    const bool is_axis = is_test && gt_sum_only_variable(state->centre, sum);
    double reach = state->step * gt_moments_std(&inputs[last]);
    reach = reach > 0 ? reach : inputs[last].count > 0 ? state->step * fabs(inputs[last].mean) : 0;
    int count = has_constant;
    for (int at = sum.first; at < last; at++) {
        count += terms[at].weight != 0 && !is_axis;
    }
    reach /= sqrt(GT_MAX(1, count));
    for (int at = sum.first; !is_axis && at < last; at++) {
        double mean = inputs[at].mean;
        double size = hypot(gt_moments_std(&inputs[at]), has_constant ? 0 : mean);
        if (terms[at].weight != 0 && size > 0) {
            double change = reach / size * gt_random_normal(&state->random);
            state->moved[at].weight += change;
            state->moved[constant].weight -= has_constant ? sign * change * mean : 0;
        }
    }
    state->moved[constant].weight += has_constant ? reach * gt_random_normal(&state->random) : 0;
}

static void perturb_statement(void *context, int at) {
    searcher *state = context;
    const gt_statement *statement = &state->centre->statements[at];
    if (statement->kind == GT_ASSIGN) {
        perturb_sum(state, statement->value, statement->value.first + statement->value.count - 1,
                    1);
    } else if (statement->kind == GT_IF) {
        const gt_condition *condition = &state->centre->conditions[statement->first_condition];
        perturb_sum(state, condition->left, condition->right.first + condition->right.count - 1,
                    -1);
    }
    for (int k = 0;
         statement->kind == GT_RETURN && state->centre->leaf_kind == GT_RETURNS_EXPRESSIONS &&
         k < state->centre->outputs;
         k++) {
        const gt_sum sum = gt_leaf_expression(state->centre, &statement->leaf, k)->sum;
        perturb_sum(state, sum, sum.first + sum.count - 1, 1);
    }
}

static void draw_candidates(searcher *state) {
    const gt_rules *centre = state->centre;
    for (int pair = 0; pair < CANDIDATES; pair += 2) {
        gt_rules_assign(state->candidates[pair], centre);
        state->moved = state->candidates[pair]->terms;
        gt_rules_visit(centre, centre->first, perturb_statement, state);
        for (int at = 0; at < centre->term_count; at++) {
            state->candidates[pair + 1]->terms[at].weight =
                2 * centre->terms[at].weight - state->moved[at].weight;
        }
    }
}

/* A rare failure seldom shows in a few fresh episodes, so some are those that the centre fails. */
static gt_status draw_seeds(searcher *state, int episodes, int64_t *seeds, gt_error *error) {
    const int hard =
        GT_MIN(GT_SCREENED, (int)lround(state->judge->settings->harden.search_failures * episodes));
    const int64_t first = gt_random_episode_seed(&state->random);
    for (int i = 0; i < episodes; i++) {
        seeds[i] = first + i;
    }
    return hard > 0 ? gt_evaluator_find_worst(state->judge, state->centre, first + episodes, hard,
                                              seeds, error)
                    : GT_OK;
}

/* They rank below all the others, and among themselves by agreement. */
static void demote_unfaithful(const searcher *state, gt_moments *returns) {
    const gt_evaluator *judge = state->judge;
    for (int i = 0; judge->least_agreement > 0 && i < CANDIDATES; i++) {
        double agreement =
            gt_evaluator_agreement(judge, state->candidates[i], judge->taught, GT_JUDGED_STEPS);
        returns[i].mean =
            agreement >= judge->least_agreement ? returns[i].mean : -1e300 * (2 - agreement);
    }
}

/* Tied candidates share their weights, so the centre stays put where all do equally well. */
static void recombine(searcher *state, const gt_moments *returns) {
    double weights[CANDIDATES] = {0};
    double total = 0;
    for (int i = 0; i < CANDIDATES; i++) {
        int better = 0;
        int tied = 0;
        for (int other = 0; other < CANDIDATES; other++) {
            better += returns[other].mean > returns[i].mean;
            tied += returns[other].mean == returns[i].mean;
        }
        for (int rank = better; rank < GT_MIN(ELITE, better + tied); rank++) {
            weights[i] += log((ELITE + 0.5) / (rank + 1)) / tied;
        }
        total += weights[i];
    }
    for (int at = 0; at < state->centre->term_count; at++) {
        double *weight = &state->centre->terms[at].weight;
        double change = 0;
        for (int i = 0; i < CANDIDATES; i++) {
            change += weights[i] / total * (state->candidates[i]->terms[at].weight - *weight);
        }
        *weight += change;
    }
}

static bool any_beats(const gt_moments *returns, double mark) {
    bool beaten = false;
    for (int i = 0; i < CANDIDATES; i++) {
        beaten |= returns[i].mean > mark;
    }
    return beaten;
}

static gt_status run(searcher *state, gt_rules *rules, gt_evaluation *verdict, double share,
                     double first_step, double last_step, gt_error *error) {
    gt_evaluator *judge = state->judge;
    state->centre = gt_rules_clone(rules, &state->arena);
    for (int i = 0; i < CANDIDATES; i++) {
        state->candidates[i] = gt_rules_clone(rules, &state->arena);
    }
    GT_TRY(gt_arena_check(&state->arena, error));
    const int episodes =
        gt_evaluator_afford(judge, 1.0 / CANDIDATES / GENERATIONS_AFFORDED, 2, MOST_EPISODES);
    /* Short episodes spend their time on resets, which no budget counts. */
    const double budget =
        share * (double)judge->settings->harden.search_steps / sqrt(gt_evaluator_shortness(judge));
    const int64_t began = judge->steps;
    int idle = 0;
    for (int leg = 1; leg <= LEGS && idle < PATIENCE && (double)(judge->steps - began) < budget;
         leg++) {
        GT_TRY(gt_evaluator_survey(judge, state->centre, &state->states, error));
        GT_TRY(gt_evaluator_profile(state->centre, &state->states, &state->profile, &state->arena,
                                    error));
        for (double done = 0; idle < PATIENCE && (done = (double)(judge->steps - began) / budget) <
                                                     (double)leg / LEGS;) {
            gt_moments returns[CANDIDATES];
            state->step = judge->settings->harden.search_radius * first_step *
                          pow(last_step / first_step, done);
            draw_candidates(state);
            int64_t seeds[MOST_EPISODES * GT_SHORT_EPISODE];
            GT_TRY(draw_seeds(state, episodes, seeds, error));
            GT_TRY(gt_evaluator_play(judge, state->candidates, CANDIDATES, seeds, episodes, returns,
                                     error));
            demote_unfaithful(state, returns);
            recombine(state, returns);
            idle = gt_evaluator_is_flawless(judge, verdict) && !any_beats(returns, verdict->mean)
                       ? idle + 1
                       : 0;
        }
        gt_evaluation found;
        GT_TRY(gt_evaluator_evaluate(judge, state->centre, judge->episodes, &found, error));
        if (gt_evaluator_objective(judge, &found) >= verdict->mean) {
            *verdict = found;
            gt_rules_assign(rules, state->centre);
        }
        judge->monitor->score = verdict->mean;
    }
    return GT_OK;
}

gt_status gt_search(gt_evaluator *judge, gt_rules *rules, gt_evaluation *verdict, double share,
                    double first_step, double last_step, gt_random random, gt_error *error) {
    searcher state = {.judge = judge, .random = random};
    gt_status status = run(&state, rules, verdict, share, first_step, last_step, error);
    gt_samples_free(&state.states);
    gt_arena_free(&state.arena);
    return status;
}
