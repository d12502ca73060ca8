#include "harden/evaluator.h"

#include "base/floats.h"
#include "base/threads.h"
#include "rules/evaluate.h"
#include "rules/size.h"

#include <string.h>

enum { SURVEY_STEPS = 8000, BLOCK = 64 };
/* A --tolerance of 1 allows this much agreement, or this share of the returns' spread. */
static const double AGREEMENT_SLACK = 0.003;
static const double RETURN_SLACK = 0.05;

/* Episode e is played by rules[e % count], on seed e / count. */
typedef struct {
    gt_evaluator *judge;
    gt_rules *const *rules;
    int count;
    gt_episode_plan match;
    const int64_t *seeds; /* may be NULL */
    gt_samples *states;   /* to add every step to; may be NULL */
    _Atomic int64_t steps;
} contest;

void gt_evaluator_close(gt_evaluator *judge) {
    gt_vector_close(&judge->vector);
    gt_arena_free(&judge->arena);
    gt_text_free(&judge->log);
}

double gt_evaluator_shortness(const gt_evaluator *judge) {
    return fmax(1, GT_SHORT_EPISODE / judge->episode_length);
}

int gt_evaluator_afford(const gt_evaluator *judge, double share, int least, int most) {
    return (int)gt_clamp(share * (double)judge->settings->harden.search_steps /
                             judge->episode_length,
                         least, most * gt_evaluator_shortness(judge));
}

static gt_status act(void *context, gt_vector *vector, gt_slot_positions positions,
                     gt_error *error) {
    const contest *game = context;
    const int inputs = vector->env->spaces.observation_count;
    for (int slot = 0; slot < vector->slots; slot++) {
        if (positions.episodes[slot] < 0) {
            continue;
        }
        const float *observation = &vector->step.observations[slot * inputs];
        float *action = &vector->actions[slot * gt_action_width(game->judge->spaces)];
        gt_rules_act(game->rules[positions.episodes[slot] % game->count], observation, NULL,
                     action);
        if (game->states) {
            float *state = NULL;
            GT_TRY(gt_samples_add(game->states, &state, error));
            memcpy(state, observation, (size_t)inputs * sizeof *state);
            gt_sample_set_action(game->judge->spaces, state, action);
        }
    }
    return GT_OK;
}

/* Whole seeds of the contest, so that each block numbers its episodes as the whole does. */
static int block_size(const contest *game) {
    return game->count * GT_MAX(1, BLOCK / game->count);
}

static gt_status play_block(void *context, int index, gt_error *error) {
    contest *game = context;
    const int first = index * block_size(game);
    gt_episode_plan match = game->match;
    match.first_seed += first / game->count;
    match.seeds = match.seeds ? match.seeds + first / game->count : NULL;
    match.episodes = GT_MIN(block_size(game), match.episodes - first);
    match.returns += first;
    gt_score score;
    GT_TRY(gt_play_alone(game->judge->env, &match, act, game, &score, error));
    game->steps += score.steps;
    return GT_OK;
}

static gt_status hold(contest *game, gt_error *error) {
    gt_evaluator *judge = game->judge;
    if (judge->env->def.concurrent) {
        int blocks = (game->match.episodes + block_size(game) - 1) / block_size(game);
        GT_TRY(gt_parallel(game->states ? 1 : judge->settings->threads, blocks, play_block, game,
                           judge->monitor, error));
    } else {
        gt_score score;
        GT_TRY(judge->vector.env ? GT_OK
                                 : gt_vector_open(&judge->vector, judge->env, GT_PLAY_SLOTS,
                                                  &judge->arena, error));
        GT_TRY(gt_play(&judge->vector, &game->match, act, game, &score, error));
        game->steps = score.steps;
    }
    judge->steps += game->steps;
    return gt_monitor_advance(judge->monitor, game->steps, error);
}

static gt_status play(contest *game, int64_t first_seed, int episodes, gt_moments *returns,
                      gt_error *error) {
    gt_arena arena = {0};
    const int total = game->count * episodes;
    game->match = (gt_episode_plan){first_seed,
                                    total,
                                    game->judge->monitor,
                                    .repeats = game->count - 1,
                                    .returns = GT_NEW(&arena, double, total),
                                    .seeds = game->seeds};
    gt_status status = gt_arena_check(&arena, error);
    status = status == GT_OK ? hold(game, error) : status;
    memset(returns, 0, (size_t)game->count * sizeof *returns);
    for (int episode = 0; status == GT_OK && episode < total; episode++) {
        gt_moments_add(&returns[episode % game->count], game->match.returns[episode]);
    }
    gt_arena_free(&arena);
    return status;
}

gt_status gt_evaluator_play(gt_evaluator *judge, gt_rules *const *rules, int count,
                            const int64_t *seeds, int episodes, gt_moments *returns,
                            gt_error *error) {
    return play(&(contest){judge, rules, count, .seeds = seeds}, judge->first_seed, episodes,
                returns, error);
}

gt_status gt_evaluator_find_worst(gt_evaluator *judge, gt_rules *rules, int64_t first_seed,
                                  int count, int64_t *seeds, gt_error *error) {
    double returns[GT_SCREENED] = {0};
    GT_TRY(hold(
        &(contest){judge, &rules, 1, {first_seed, GT_SCREENED, judge->monitor, .returns = returns}},
        error));
    for (int i = 0; i < count; i++) {
        int worst = 0;
        for (int episode = 1; episode < GT_SCREENED; episode++) {
            worst = returns[episode] < returns[worst] ? episode : worst;
        }
        seeds[i] = first_seed + worst;
        returns[worst] = INFINITY;
    }
    return GT_OK;
}

double gt_evaluator_agreement(const gt_evaluator *judge, const gt_rules *rules,
                              const gt_samples *samples, int limit) {
    const int count = GT_MIN(limit, samples->count);
    double agreed = 0;
    for (int i = 0; i < count; i++) {
        const float *sample = gt_sample_spaced(samples, i, count);
        float actions[2][GT_MAX_ACTIONS];
        gt_rules_act(rules, sample, NULL, actions[0]);
        gt_sample_action(judge->spaces, sample, actions[1]);
        agreed += gt_action_agreement(judge->spaces, actions[0], actions[1]);
    }
    return agreed / count;
}

gt_status gt_evaluator_evaluate(gt_evaluator *judge, gt_rules *rules, int episodes,
                                gt_evaluation *verdict, gt_error *error) {
    gt_moments returns = {0};
    if (judge->env && episodes > 0) {
        GT_TRY(gt_evaluator_play(judge, &rules, 1, NULL, episodes, &returns, error));
    }
    *verdict = (gt_evaluation){gt_rules_size(rules),
                               gt_evaluator_agreement(judge, rules, judge->taught, GT_JUDGED_STEPS),
                               gt_moments_mean(&returns), gt_moments_std(&returns)};
    return gt_monitor_advance(judge->monitor, 0, error);
}

double gt_evaluator_objective(const gt_evaluator *judge, const gt_evaluation *verdict) {
    if (!judge->by_return) {
        return verdict->agreement;
    }
    return verdict->agreement >= judge->least_agreement ? verdict->mean : -INFINITY;
}

bool gt_evaluator_is_flawless(const gt_evaluator *judge, const gt_evaluation *verdict) {
    return verdict->spread == 0 && verdict->mean >= judge->teacher_return;
}

double gt_evaluator_slack(const gt_evaluator *judge, const gt_evaluation *verdict) {
    return judge->settings->harden.tolerance *
           (judge->by_return ? RETURN_SLACK * verdict->spread / gt_evaluator_shortness(judge)
                             : AGREEMENT_SLACK);
}

gt_status gt_evaluator_survey(gt_evaluator *judge, gt_rules *rules, gt_samples *states,
                              gt_error *error) {
    gt_samples_free(states);
    if (!judge->by_return) {
        return gt_samples_thin(judge->taught, 2 * SURVEY_STEPS, states, error);
    }
    gt_moments returns;
    *states = gt_samples_of(judge->spaces);
    int episodes = (int)gt_clamp(SURVEY_STEPS / judge->episode_length, 4, 4096);
    return play(&(contest){judge, &rules, 1, .states = states}, judge->first_seed,
                GT_MIN(episodes, judge->episodes), &returns, error);
}

gt_status gt_evaluator_profile(const gt_rules *rules, const gt_samples *states, gt_profile *profile,
                               gt_arena *arena, gt_error *error) {
    GT_TRY(gt_profile_init(profile, rules, arena, error));
    for (int index = 0; index < states->count; index++) {
        float action[GT_MAX_ACTIONS];
        gt_rules_act(rules, gt_sample_at(states, index), profile, action);
    }
    return GT_OK;
}

void gt_evaluator_record(gt_evaluator *judge, const char *stage, const gt_evaluation *verdict) {
    gt_text_add(&judge->log, "%s%s,%d,%d",
                judge->log.length ? "" : "stage,conditions,numbers,agreement,return_mean\n", stage,
                verdict->size.conditions, verdict->size.numbers);
    gt_text_add_cells(&judge->log, (double[]){verdict->agreement, verdict->mean}, 2);
}
