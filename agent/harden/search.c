#include "harden/search.h"

enum {
    POPULATION = 24,
    ELITE = 6, /* the candidates that the centre moves towards */
    /* Each phase profiles the centre anew at its start, and evaluates it in full at its end. */
    PHASES = 3,
    /* The search of flawless rules ends after this many generations in a row fail to beat them. */
    PATIENCE = 3,
    /* A candidate plays as many episodes as let the whole budget last this many generations. */
    BUDGETED_GENERATIONS = 120,
    MIN_EPISODES = 2,
    MAX_EPISODES = 64
};

/* It lies below any real return. It is multiplied by 1 to 3, so that the more faithful still ranks
 * higher. tanh() keeps the factor in that range, since an R2 has no lower bound. */
static const double UNFAITHFUL_RETURN = -1e300;

typedef struct {
    gt_evaluator *evaluator;
    gt_search_plan plan;
    gt_random random;
    gt_arena arena;

    gt_rules *centre; /* the mean of the search distribution */
    gt_rules *candidates[POPULATION];
    gt_samples states;  /* that the centre visits */
    gt_profile profile; /* of the centre on those */

    double radius;      /* of this generation, in standard deviations of a sum */
    gt_term *perturbed; /* the terms of the candidate that is being drawn */

    int episodes;         /* of each candidate */
    double budget;        /* in steps */
    int64_t steps_before; /* the evaluator's count when the search began */
    int idle_generations;
} evolution_strategy;

static int constant_index(gt_sum sum) {
    return sum.first + sum.count - 1;
}

/* How far a sum should move: the radius times its standard deviation, or times its size if it does
 * not vary. A sum that was never computed stays. */
static double perturbation_scale(const evolution_strategy *strategy, gt_sum sum) {
    const gt_moments *values = &strategy->profile.inputs[constant_index(sum)];
    const double scale = strategy->radius * gt_moments_std(values);
    if (scale > 0) {
        return scale;
    }
    return values->count > 0 ? strategy->radius * fabs(values->mean) : 0;
}

/* Adds noise to a sum's weights and to the term `offset`, which is its own constant or else the
 * threshold that it is compared with. The offset makes up for the mean of each weight's change, so
 * the sum turns about the mean of its inputs. Zeros stay zeros, so the rules get no longer. */
static void perturb_sum(evolution_strategy *strategy, gt_sum sum, int offset) {
    const gt_term *terms = strategy->centre->terms;
    const int end = constant_index(sum);
    const bool is_test = offset != end;
    const bool has_offset = terms[offset].weight != 0;
    const double offset_sign = is_test ? -1 : 1;
    /* In a test of one variable, only the threshold matters. */
    const bool is_axis_aligned = is_test && gt_sum_only_variable(strategy->centre, sum);
    const int first = is_axis_aligned ? end : sum.first;

    int moving_count = has_offset ? 1 : 0;
    for (int i = first; i < end; i++) {
        if (terms[i].weight != 0) {
            moving_count++;
        }
    }
    const double scale = perturbation_scale(strategy, sum) / sqrt(GT_MAX(1, moving_count));

    for (int i = first; i < end; i++) {
        const gt_moments *input = &strategy->profile.inputs[i];
        const double input_size = hypot(gt_moments_std(input), has_offset ? 0 : input->mean);
        if (terms[i].weight != 0 && input_size > 0) {
            const double change = scale / input_size * gt_random_normal(&strategy->random);
            strategy->perturbed[i].weight += change;
            if (has_offset) {
                strategy->perturbed[offset].weight -= offset_sign * change * input->mean;
            }
        }
    }
    if (has_offset) {
        strategy->perturbed[offset].weight += scale * gt_random_normal(&strategy->random);
    }
}

static void perturb_statement(void *context, int index) {
    evolution_strategy *strategy = context;
    const gt_rules *centre = strategy->centre;
    const gt_statement *statement = &centre->statements[index];
    if (statement->kind == GT_IF) {
        const gt_condition *condition = gt_statement_condition(centre, statement, 0);
        perturb_sum(strategy, condition->left, constant_index(condition->right));
        return;
    }
    gt_sum sum;
    for (int i = 0; gt_statement_sum(centre, index, i, &sum); i++) {
        perturb_sum(strategy, sum, constant_index(sum));
    }
}

static void draw_mirrored_pairs(evolution_strategy *strategy) {
    const gt_rules *centre = strategy->centre;
    for (int first = 0; first < POPULATION; first += 2) {
        gt_rules *drawn = strategy->candidates[first];
        gt_rules *mirrored = strategy->candidates[first + 1];
        gt_rules_assign(drawn, centre);
        strategy->perturbed = drawn->terms;
        gt_rules_visit(centre, centre->first, perturb_statement, strategy);
        for (int i = 0; i < centre->term_count; i++) {
            mirrored->terms[i].weight = 2 * centre->terms[i].weight - drawn->terms[i].weight;
        }
    }
}

/* A rare failure seldom shows in a few fresh episodes, so some are those that the centre fails.
 * seeds: [episodes] */
static gt_status draw_seeds(evolution_strategy *strategy, int64_t *seeds, gt_error *error) {
    const int episodes = strategy->episodes;
    const int64_t first = gt_random_episode_seed(&strategy->random);
    for (int i = 0; i < episodes; i++) {
        seeds[i] = first + i;
    }
    const int failures = (int)lround(strategy->evaluator->settings->search_failures * episodes);
    if (failures <= 0) {
        return GT_OK;
    }
    return gt_evaluator_find_worst(strategy->evaluator, strategy->centre, first + episodes,
                                   GT_MIN(GT_SCREENED_EPISODES, failures), seeds, error);
}

/* Ranks the candidates with too little agreement below all others, and among themselves by it. */
static void demote_unfaithful(const evolution_strategy *strategy, gt_moments *returns) {
    const gt_evaluator *evaluator = strategy->evaluator;
    for (int i = 0; i < POPULATION; i++) {
        const double agreement = gt_evaluator_agreement(
            evaluator, strategy->candidates[i], evaluator->validation, GT_AGREEMENT_SAMPLES);
        const bool is_faithful = agreement >= evaluator->min_agreement;
        if (!is_faithful) {
            returns[i].mean = UNFAITHFUL_RETURN * (2 - tanh(agreement));
        }
    }
}

/* The weight falls with the logarithm of the rank, as in CMA-ES. Tied candidates share their
 * weights, so the centre stays put where all do equally well. */
static double rank_weight(const gt_moments *returns, int candidate) {
    int better = 0;
    int tied = 0;
    for (int other = 0; other < POPULATION; other++) {
        if (returns[other].mean > returns[candidate].mean) {
            better++;
        } else if (returns[other].mean == returns[candidate].mean) {
            tied++;
        }
    }
    double weight = 0;
    for (int rank = better; rank < GT_MIN(ELITE, better + tied); rank++) {
        weight += log((ELITE + 0.5) / (rank + 1)) / tied;
    }
    return weight;
}

static void move_centre(evolution_strategy *strategy, const gt_moments *returns) {
    double weights[POPULATION];
    double total = 0;
    for (int i = 0; i < POPULATION; i++) {
        weights[i] = rank_weight(returns, i);
        total += weights[i];
    }
    for (int term = 0; term < strategy->centre->term_count; term++) {
        double *value = &strategy->centre->terms[term].weight;
        double change = 0;
        for (int i = 0; i < POPULATION; i++) {
            change += weights[i] / total * (strategy->candidates[i]->terms[term].weight - *value);
        }
        *value += change;
    }
}

static bool any_exceeds(const gt_moments *returns, double mean) {
    for (int i = 0; i < POPULATION; i++) {
        if (returns[i].mean > mean) {
            return true;
        }
    }
    return false;
}

static double steps_used(const evolution_strategy *strategy) {
    return (double)(strategy->evaluator->steps - strategy->steps_before);
}

/* `best` is the evaluation of the best rules so far. */
static gt_status run_generation(evolution_strategy *strategy, const gt_evaluation *best,
                                gt_error *error) {
    gt_evaluator *evaluator = strategy->evaluator;
    const gt_search_plan *plan = &strategy->plan;
    const double progress = steps_used(strategy) / strategy->budget;
    strategy->radius = evaluator->settings->search_radius * plan->first_radius *
                       pow(plan->last_radius / plan->first_radius, progress);
    draw_mirrored_pairs(strategy);

    int64_t seeds[MAX_EPISODES * GT_SHORT_EPISODE];
    gt_moments returns[POPULATION];
    GT_TRY(draw_seeds(strategy, seeds, error));
    GT_TRY(gt_evaluator_play(evaluator, strategy->candidates, POPULATION, seeds, strategy->episodes,
                             returns, error));
    if (evaluator->min_agreement > -INFINITY) {
        demote_unfaithful(strategy, returns);
    }
    move_centre(strategy, returns);

    if (gt_evaluator_is_flawless(evaluator, best) && !any_exceeds(returns, best->return_mean)) {
        strategy->idle_generations++;
    } else {
        strategy->idle_generations = 0;
    }
    return GT_OK;
}

/* Runs generations until that share of the budget is used, and keeps the centre if it is no worse
 * than the rules. */
static gt_status run_phase(evolution_strategy *strategy, double end_share, gt_rules *rules,
                           gt_evaluation *evaluation, gt_error *error) {
    gt_evaluator *evaluator = strategy->evaluator;
    GT_TRY(gt_evaluator_collect_states(evaluator, strategy->centre, &strategy->states, error));
    GT_TRY(gt_evaluator_profile(strategy->centre, &strategy->states, &strategy->profile,
                                &strategy->arena, error));
    while (strategy->idle_generations < PATIENCE &&
           steps_used(strategy) / strategy->budget < end_share) {
        GT_TRY(run_generation(strategy, evaluation, error));
    }
    gt_evaluation found;
    GT_TRY(gt_evaluator_evaluate(evaluator, strategy->centre, evaluator->episodes, &found, error));
    if (gt_evaluator_objective(evaluator, &found) >= evaluation->return_mean) {
        *evaluation = found;
        gt_rules_assign(rules, strategy->centre);
    }
    evaluator->monitor->score = evaluation->return_mean;
    return GT_OK;
}

static gt_status run_search(evolution_strategy *strategy, gt_rules *rules,
                            gt_evaluation *evaluation, gt_error *error) {
    strategy->centre = gt_rules_clone(rules, &strategy->arena);
    for (int i = 0; i < POPULATION; i++) {
        strategy->candidates[i] = gt_rules_clone(rules, &strategy->arena);
    }
    GT_TRY(gt_arena_check(&strategy->arena, error));
    for (int phase = 1; phase <= PHASES; phase++) {
        if (strategy->idle_generations >= PATIENCE || steps_used(strategy) >= strategy->budget) {
            break;
        }
        GT_TRY(run_phase(strategy, (double)phase / PHASES, rules, evaluation, error));
    }
    return GT_OK;
}

gt_status gt_search(gt_evaluator *evaluator, gt_rules *rules, gt_evaluation *evaluation,
                    gt_search_plan plan, gt_random random, gt_error *error) {
    evolution_strategy strategy = {
        .evaluator = evaluator,
        .plan = plan,
        .random = random,
        .episodes = gt_evaluator_episodes_within(evaluator, 1.0 / POPULATION / BUDGETED_GENERATIONS,
                                                 MIN_EPISODES, MAX_EPISODES),
        /* Short episodes spend their time on resets, which are not counted as steps. */
        .budget = plan.budget_share * (double)evaluator->settings->search_steps /
                  sqrt(gt_evaluator_shortness(evaluator)),
        .steps_before = evaluator->steps,
    };
    const gt_status status = run_search(&strategy, rules, evaluation, error);
    gt_samples_free(&strategy.states);
    gt_arena_free(&strategy.arena);
    return status;
}
