#include "harden/search.h"

#include "base/floats.h"
#include "harden/cma.h"
#include "harden/coordinates.h"

enum {
    POPULATION = GT_CMA_POPULATION,
    /* The search of flawless rules ends after this many generations in a row fail to beat them. */
    PATIENCE = 3,
    /* Any search ends after this many full evaluations in a row find nothing better. */
    MAX_IDLE_CHECKS = 2,
    /* A candidate plays at most as many episodes as let --search-steps last this many generations.
     */
    MIN_GENERATIONS = 100,
    MIN_EPISODES = 2,
    MAX_EPISODES = 128,
    /* Failures are the worst of this many episodes for each, and of at least that many. */
    SCREENED_PER_FAILURE = 16,
    MIN_SCREENED = MIN_EPISODES * POPULATION
};

/* The number of episodes grows while the even and the odd ones rank the candidates
 * with a lower correlation than this, and else shrinks. */
static const double TARGET_CORRELATION = 0.4;
static const double EPISODE_RATE = 0.3;
/* Above this one episode may do, and only every so many generations measure the noise again. */
static const double NOISELESS_CORRELATION = 0.6;
enum { NOISE_CHECK_PERIOD = 6 };
/* It starts at this share of the most. Rough rules differ widely, and need many generations. Near
 * an optimum, few episodes would let rare failures go unseen and pile up. */
static const double ROUGH_EPISODE_SHARE = 0.08;
static const double TUNED_EPISODE_SHARE = 0.35;

/* Noise keeps the mean wandering about the optimum, so the result is its moving average over about
 * this share of the generations so far. */
static const double AVERAGED_SHARE = 0.1;

/* The result is evaluated in full after each such share of --search-steps. */
static const double CHECK_SHARE = 0.1;

/* The search has converged at this share of its first step size. */
static const double CONVERGED_SHARE = 0.01;

/* It lies below any real return. It is multiplied by 1 to 3, so that the more faithful still ranks
 * higher. tanh() keeps the factor in that range, since an R2 has no lower bound. */
static const double UNFAITHFUL_RETURN = -1e300;

struct gt_search {
    gt_evaluator *evaluator;
    gt_random random;
    gt_coordinates coordinates;
    gt_cma cma;
    double first_radius;

    double *average;  /* [coordinates.count]: of the recent means */
    gt_rules *centre; /* the rules at the mean or at that average, as needed */
    gt_rules *candidates[POPULATION];

    double episodes; /* of each candidate, before rounding */
    int min_episodes, max_episodes;
    bool spares_episodes;
    double correlation;      /* as it was last measured */
    int64_t *seeds;          /* [max_episodes] */
    double *episode_returns; /* [max_episodes * POPULATION] */
    int generations, idle_generations;
};

gt_status gt_search_scale_by(gt_search *search, const gt_samples *states, gt_arena *arena,
                             gt_error *error) {
    gt_profile profile;
    GT_TRY(gt_evaluator_profile(search->centre, states, &profile, arena, error));
    GT_TRY(gt_coordinates_init(&search->coordinates, search->centre, &profile, arena, error));
    search->average = GT_NEW(arena, double, search->coordinates.count);
    return gt_cma_init(&search->cma, search->coordinates.count, search->first_radius, arena, error);
}

static gt_status scale_by_own_states(gt_search *search, gt_rules *rules, gt_arena *arena,
                                     gt_error *error) {
    gt_samples states = {0};
    gt_status status = gt_evaluator_collect_states(search->evaluator, rules, &states, error);
    if (status == GT_OK) {
        status = gt_search_scale_by(search, &states, arena, error);
    }
    gt_samples_free(&states);
    return status;
}

gt_status gt_search_create(gt_evaluator *evaluator, gt_rules *rules, double radius,
                           gt_random random, gt_arena *arena, gt_search **search, gt_error *error) {
    gt_search *created = GT_NEW(arena, gt_search, 1);
    GT_TRY(gt_arena_check(arena, error));
    const int max_episodes = gt_evaluator_episodes_within(
        evaluator, 1.0 / POPULATION / MIN_GENERATIONS, MIN_EPISODES, MAX_EPISODES);
    const int min_episodes =
        (int)fmin(max_episodes, MIN_EPISODES * gt_evaluator_shortness(evaluator));
    const int most_played = max_episodes * POPULATION;
    *created = (gt_search){
        .evaluator = evaluator,
        .random = random,
        .first_radius = radius,
        .centre = gt_rules_clone(rules, arena),
        .episodes = gt_clamp(ROUGH_EPISODE_SHARE * max_episodes, min_episodes, max_episodes),
        .min_episodes = min_episodes,
        .max_episodes = max_episodes,
        .seeds = GT_NEW(arena, int64_t, max_episodes),

        .episode_returns = GT_NEW(arena, double, most_played)};
    for (int i = 0; i < POPULATION; i++) {
        created->candidates[i] = gt_rules_clone(rules, arena);
    }
    GT_TRY(gt_arena_check(arena, error));
    *search = created;
    return scale_by_own_states(created, rules, arena, error);
}

void gt_search_spare_episodes(gt_search *search) {
    search->spares_episodes = true;
}

void gt_search_expect_tuned(gt_search *search) {
    search->episodes = fmax(search->episodes, TUNED_EPISODE_SHARE * search->max_episodes);
}

double gt_search_radius(const gt_search *search) {
    return gt_cma_mean_std(&search->cma);
}

/* A rare failure seldom shows in a few fresh episodes, so some are those that the mean fails. */
static gt_status draw_seeds(gt_search *search, int episodes, gt_error *error) {
    const int64_t first_seed = gt_random_episode_seed(&search->random);
    for (int i = 0; i < episodes; i++) {
        search->seeds[i] = first_seed + i;
    }
    const int failures = (int)lround(search->evaluator->settings->search_failures * episodes);
    const int screened = GT_MAX(MIN_SCREENED, SCREENED_PER_FAILURE * failures);
    gt_coordinates_place(&search->coordinates, search->cma.mean, search->centre);
    return gt_evaluator_find_failures(search->evaluator, search->centre, first_seed + episodes,
                                      screened, failures, search->seeds, error);
}

/* Plays the candidates, and adapts the number of episodes to the noise. returns: [POPULATION] */
static gt_status play_candidates(gt_search *search, double *returns, gt_error *error) {
    if (search->spares_episodes && search->correlation > NOISELESS_CORRELATION &&
        search->generations % NOISE_CHECK_PERIOD != 0) {
        const int64_t seed = gt_random_episode_seed(&search->random);
        return gt_evaluator_play_each(search->evaluator, search->candidates, POPULATION, &seed, 1,
                                      returns, error);
    }
    const int episodes = (int)lround(search->episodes) / 2 * 2;
    GT_TRY(draw_seeds(search, episodes, error));
    GT_TRY(gt_evaluator_play_each(search->evaluator, search->candidates, POPULATION, search->seeds,
                                  episodes, search->episode_returns, error));
    double halves[2][POPULATION] = {{0}};
    for (int episode = 0; episode < episodes; episode++) {
        for (int i = 0; i < POPULATION; i++) {
            halves[episode % 2][i] += search->episode_returns[episode * POPULATION + i];
        }
    }
    for (int i = 0; i < POPULATION; i++) {
        returns[i] = (halves[0][i] + halves[1][i]) / episodes;
    }
    const double correlation = gt_cma_rank_correlation(halves[0], halves[1]);
    search->correlation = correlation;
    /* Episodes that tell no candidates apart are too few. */
    const double shortfall = TARGET_CORRELATION - (isnan(correlation) ? 0 : correlation);
    search->episodes = gt_clamp(search->episodes * exp(EPISODE_RATE * shortfall),
                                search->min_episodes, search->max_episodes);
    return GT_OK;
}

/* Ranks the candidates with too little agreement below all others, and among themselves by it. */
static void demote_unfaithful(const gt_search *search, double *returns) {
    const gt_evaluator *evaluator = search->evaluator;
    for (int i = 0; i < POPULATION; i++) {
        const double agreement = gt_evaluator_agreement(
            evaluator, search->candidates[i], evaluator->validation, GT_AGREEMENT_SAMPLES);
        const bool is_faithful = agreement >= evaluator->min_agreement;
        if (!is_faithful) {
            returns[i] = UNFAITHFUL_RETURN * (2 - tanh(agreement));
        }
    }
}

static void update_average(gt_search *search) {
    search->generations++;
    const double rate = 1 / (1 + AVERAGED_SHARE * search->generations);
    for (int i = 0; i < search->coordinates.count; i++) {
        search->average[i] += rate * (search->cma.mean[i] - search->average[i]);
    }
}

/* `best` is the evaluation of the best rules so far. */
static gt_status run_generation(gt_search *search, const gt_evaluation *best, gt_error *error) {
    gt_cma_draw(&search->cma, &search->random);
    for (int i = 0; i < POPULATION; i++) {
        gt_coordinates_place(&search->coordinates, gt_cma_point(&search->cma, i),
                             search->candidates[i]);
    }
    double returns[POPULATION];
    GT_TRY(play_candidates(search, returns, error));
    if (search->evaluator->min_agreement > -INFINITY) {
        demote_unfaithful(search, returns);
    }
    gt_cma_update(&search->cma, returns);
    update_average(search);

    const bool beats_best = returns[gt_argmax(returns, POPULATION)] > best->return_mean;
    if (gt_evaluator_is_flawless(search->evaluator, best) && !beats_best) {
        search->idle_generations++;
    } else {
        search->idle_generations = 0;
    }
    return GT_OK;
}

static bool has_converged(const gt_search *search) {
    return search->coordinates.count == 0 || search->idle_generations >= PATIENCE ||
           gt_search_radius(search) < CONVERGED_SHARE * search->first_radius;
}

static gt_status keep_if_no_worse(gt_search *search, gt_rules *rules, gt_evaluation *evaluation,
                                  gt_error *error) {
    gt_evaluator *evaluator = search->evaluator;
    gt_coordinates_place(&search->coordinates, search->average, search->centre);
    gt_evaluation found;
    GT_TRY(gt_evaluator_evaluate(evaluator, search->centre, evaluator->episodes, &found, error));
    if (gt_evaluator_objective(evaluator, &found) >= evaluation->return_mean) {
        *evaluation = found;
        gt_rules_assign(rules, search->centre);
    }
    evaluator->monitor->score = evaluation->return_mean;
    return GT_OK;
}

gt_status gt_search_run(gt_search *search, double budget_share, gt_rules *rules,
                        gt_evaluation *evaluation, gt_error *error) {
    const gt_evaluator *evaluator = search->evaluator;
    /* Short episodes spend their time on resets, which are not counted as steps. */
    const double budget = budget_share * (double)evaluator->settings->search_steps /
                          sqrt(gt_evaluator_shortness(evaluator));
    const int64_t first_step = evaluator->steps;
    const int checks = (int)ceil(budget_share / CHECK_SHARE);
    int idle_checks = 0;
    for (int check = 1; check <= checks && idle_checks < MAX_IDLE_CHECKS; check++) {
        const int generations_before = search->generations;
        while (!has_converged(search) &&
               (double)(evaluator->steps - first_step) < budget * check / checks) {
            GT_TRY(run_generation(search, evaluation, error));
        }
        if (search->generations > generations_before) {
            const double before = evaluation->return_mean;
            GT_TRY(keep_if_no_worse(search, rules, evaluation, error));
            idle_checks = evaluation->return_mean > before ? 0 : idle_checks + 1;
        }
    }
    return GT_OK;
}
