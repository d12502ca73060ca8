#include "train/ppo/ppo.h"

#include "policy/batch.h"
#include "policy/spec.h"
#include "rollout/play.h"
#include "train/ppo/ppo_log.h"
#include "train/ppo/ppo_rollout.h"
#include "train/ppo/ppo_update.h"

/* The random streams of a run, of each restart within it, and of each round within that. */
enum { STREAM_VALIDATION, STREAM_FIRST_RESTART };
enum { STREAM_INIT, STREAM_ROUNDS };
enum { STREAM_SLOTS, STREAM_ACTOR, STREAM_CRITIC };

/* A round waits for this many episodes in each slot, or its resets would hide the end of long
 * episodes. */
enum { MIN_EPISODES_PER_SLOT = 2 };

/* The scaled reward for a first visit, as a multiple of --entropy. */
static const double BONUS_PER_ENTROPY = 10;

static gt_random run_stream(const gt_ppo *ppo, uint64_t stream) {
    return gt_random_branch((gt_random){(uint64_t)ppo->plan->seed}, stream);
}

static gt_random restart_stream(const gt_ppo *ppo, uint64_t stream) {
    return gt_random_branch(run_stream(ppo, STREAM_FIRST_RESTART + (uint64_t)ppo->restart), stream);
}

static gt_status init_network(gt_ppo *ppo, gt_ppo_network *network, gt_policy *policy,
                              gt_error *error) {
    const gt_ppo_plan *plan = ppo->plan;
    network->order = GT_NEW(&ppo->arena, int32_t, plan->settings->rollout * plan->settings->envs);
    GT_TRY(gt_adam_init(&network->adam, policy, &ppo->arena, error));
    const int width = GT_MAX(ppo->buffer.width, gt_ppo_critic_width(ppo));
    return gt_workspace_init(&network->work, policy, plan->kernel, width, &ppo->arena, error);
}

static gt_status allocate_buffers(gt_ppo *ppo, gt_error *error) {
    const gt_ppo_settings *settings = ppo->plan->settings;
    const gt_spaces *spaces = &ppo->plan->env->spaces;
    gt_arena *arena = &ppo->arena;
    const int memory = ppo->plan->initial_model->policy->memory;
    GT_TRY(gt_rollout_buffer_init(&ppo->buffer, settings, spaces, memory, arena, error));
    ppo->observation_moments = GT_NEW(arena, gt_moments, spaces->observation_count);
    ppo->slots = GT_NEW(arena, gt_ppo_slot, settings->envs);
    ppo->memories = GT_NEW(arena, float, (settings->envs * memory));
    ppo->critic_inputs = GT_NEW(arena, float, (settings->envs * ppo->buffer.inputs));
    GT_TRY(gt_categories_init(&ppo->categories, ppo->plan->env, arena, error));
    const size_t records = (size_t)settings->rollout * (size_t)settings->envs;
    if (ppo->categories.width > 0) {
        ppo->critic_records = GT_NEW(arena, float, (records * (size_t)gt_ppo_critic_width(ppo)));
    }
    if (ppo->categories.bucket_count > 0) {
        ppo->novelties = GT_NEW(arena, double, records);
    }
    return gt_arena_check(arena, error);
}

/* A minibatch is one piece of the rollout in each SIMD lane, so its size decides their length. */
static gt_status init_sequences(gt_ppo *ppo, gt_error *error) {
    const gt_ppo_settings *settings = ppo->plan->settings;
    int piece_steps = GT_MIN(settings->rollout, GT_LONGEST_PIECE);
    if (settings->minibatch > 0) {
        piece_steps = GT_MIN(piece_steps, (settings->minibatch + GT_TILE - 1) / GT_TILE);
    }
    return gt_rollout_sequences_init(&ppo->sequences, &ppo->buffer, ppo->model->policy,
                                     ppo->plan->kernel, piece_steps, &ppo->arena, error);
}

gt_status gt_ppo_open(gt_ppo *ppo, const gt_ppo_plan *plan, int restart, gt_error *error) {
    ppo->plan = plan;
    ppo->restart = restart;
    ppo->best_return = NAN;
    ppo->best_training_return = NAN;
    ppo->exploration.count = plan->env->spaces.continuous ? plan->env->spaces.action_count : 0;
    GT_TRY(allocate_buffers(ppo, error));
    GT_TRY(gt_ppo_log_begin_row(ppo, error));

    GT_TRY(gt_model_clone(plan->initial_model, &ppo->model, error));
    gt_policy *actor = ppo->model->policy;
    gt_policy *critic = NULL;
    GT_TRY(gt_critic_create(plan->settings->critic, (gt_activation)plan->policy->activation,
                            ppo->buffer.inputs + ppo->categories.width, &ppo->arena, &critic,
                            error));
    gt_random random = restart_stream(ppo, STREAM_INIT);
    critic->kind->randomize(critic, &random);
    if (!plan->keeps_parameters) {
        gt_policy_randomize_for_task(actor, &random);
    }

    GT_TRY(gt_model_clone(ppo->model, &ppo->best_model, error));
    GT_TRY(init_network(ppo, &ppo->actor, actor, error));
    GT_TRY(init_network(ppo, &ppo->critic, critic, error));
    if (actor->memory > 0) {
        GT_TRY(init_sequences(ppo, error));
    }
    return gt_vector_open(&ppo->vector, plan->env, plan->settings->envs, &ppo->arena, error);
}

void gt_ppo_close(gt_ppo *ppo) {
    gt_vector_close(&ppo->vector);
    gt_model_free(ppo->model);
    gt_model_free(ppo->best_model);
    gt_text_free(&ppo->log);
    gt_arena_free(&ppo->arena);
}

/* A restart that has stalled gets one last round, in which the learning rates fall to 0 as they
 * would have at the end. It goes on if that round is its best. */
static bool is_last_chance(const gt_ppo *ppo) {
    const int patience = ppo->plan->settings->patience;
    return patience > 0 && ppo->stalled_rounds == patience - 1;
}

bool gt_ppo_is_finished(const gt_ppo *ppo) {
    const int patience = ppo->plan->settings->patience;
    if (patience > 0 && ppo->stalled_rounds >= patience) {
        return true;
    }
    return ppo->steps + ppo->vector.slots > ppo->plan->total_steps || gt_ppo_progress(ppo) >= 1;
}

/* Unless the user fixes the scale, rewards are divided by the running standard deviation of the
 * discounted return, as VecNormalize does. */
static double reward_scale(const gt_ppo *ppo) {
    if (ppo->plan->settings->reward_scale > 0) {
        return ppo->plan->settings->reward_scale;
    }
    return 1 / gt_moments_scale(&ppo->return_moments);
}

/* The bonus falls to zero half-way through the run, so that the rest learns the task itself. */
static void add_exploration_bonus(gt_ppo *ppo) {
    const double fading = fmax(0, 1 - 2 * gt_ppo_progress(ppo));
    const double weight = fading * BONUS_PER_ENTROPY * ppo->plan->settings->entropy;
    const double scale = reward_scale(ppo);
    for (int i = 0; ppo->novelties && i < gt_rollout_buffer_count(&ppo->buffer); i++) {
        ppo->buffer.transitions.rewards[i] += weight * ppo->novelties[i] / scale;
    }
}

/* Adds the last rollout to the restart's totals and to the monitor's. */
static gt_status count_rollout(gt_ppo *ppo, gt_error *error) {
    gt_monitor *monitor = ppo->plan->monitor;
    const int steps = gt_rollout_buffer_count(&ppo->buffer);
    const int episodes = (int)ppo->metrics.episode_returns.count;
    ppo->steps += steps;
    ppo->episodes += episodes;
    const bool counts_episodes = ppo->plan->settings->max_episodes > 0;
    return gt_monitor_advance(monitor, counts_episodes ? episodes : steps, error);
}

/* One iteration of Algorithm 1 in the paper. `round_steps` are those of the round so far. */
static gt_status run_iteration(gt_ppo *ppo, int64_t round_steps, gt_error *error) {
    const gt_ppo_settings *settings = ppo->plan->settings;
    double progress_remaining = 1 - gt_ppo_progress(ppo);
    if (is_last_chance(ppo)) {
        progress_remaining *= fmax(0, 1 - (double)round_steps / (double)settings->round_steps);
    }
    ppo->metrics = (gt_ppo_metrics){.validation_return = NAN};

    /* A rollout and its update see one normalisation, so that the first ratios are exactly 1. */
    if (!ppo->plan->keeps_normalization) {
        gt_model_fit_normalization(ppo->model, ppo->observation_moments);
    }

    gt_exploration_begin(&ppo->exploration, settings->exploration, gt_ppo_progress(ppo));
    GT_TRY(gt_ppo_collect_rollout(ppo, error));
    add_exploration_bonus(ppo);
    ppo->metrics.explained_variance =
        gt_compute_returns_and_advantages(&ppo->buffer, settings, reward_scale(ppo));
    GT_TRY(gt_ppo_update(ppo, settings->anneal ? progress_remaining : 1, error));

    /* Until a validation can choose, the best model is the last one whose update succeeded. */
    if (isnan(ppo->best_return)) {
        gt_model_assign(ppo->best_model, ppo->model);
    }
    return count_rollout(ppo, error);
}

/* How far a validation may fall short of the best and still count as a tie. The return of short
 * episodes is mostly luck, so they get two standard errors. */
static double tie_margin(const gt_score *score, int episodes) {
    if (score->steps < (int64_t)GT_SHORT_EPISODE * episodes) {
        return 2 * gt_moments_std(&score->returns) / sqrt(episodes);
    }
    return 0;
}

/* Where the aim is to survive, nothing beats doing so in every episode. A restart that is no better
 * than random actions has not begun to learn, and so has not stalled. Nor has one whose
 * training episodes still improve, since one lucky validation can stay the best for long. */
static void count_stall(gt_ppo *ppo, const gt_score *score, double training_return) {
    const gt_task_traits *traits = ppo->plan->traits;
    const bool is_flawless = (traits->flags & GT_TRAIT_SURVIVAL) && score->terminations == 0 &&
                             score->min_return == score->max_return;
    const bool has_improved =
        score->returns.mean > ppo->best_return || training_return > ppo->best_training_return;
    ppo->best_training_return = fmax(ppo->best_training_return, training_return);
    if (is_flawless) {
        ppo->stalled_rounds = ppo->plan->settings->patience;
    } else if (!has_improved && ppo->best_return > traits->random_return) {
        ppo->stalled_rounds++;
    } else {
        ppo->stalled_rounds = 0;
    }
}

/* Scores the model, and keeps it if it is the best so far. Every round of every restart plays the
 * same episodes, and a tie goes to the later model. `training_return` is the round's mean, or NaN.
 */
static gt_status validate(gt_ppo *ppo, double training_return, gt_error *error) {
    const int episodes = ppo->plan->settings->validation_episodes;
    if (episodes == 0) {
        return GT_OK;
    }
    gt_random random = run_stream(ppo, STREAM_VALIDATION);
    const gt_episode_plan validation = {
        .first_seed = gt_random_episode_seed(&random),
        .episodes = episodes,
        .monitor = ppo->plan->monitor,
    };
    gt_score score;
    GT_TRY(gt_play_model(&ppo->vector, &validation, ppo->model, GT_MODE_DEFAULT, &score, error));
    ppo->other_steps += score.steps;
    ppo->metrics.validation_return = score.returns.mean;
    if (ppo->plan->settings->patience > 0) {
        count_stall(ppo, &score, training_return);
    }
    if (isnan(ppo->best_return) ||
        score.returns.mean + tie_margin(&score, episodes) >= ppo->best_return) {
        ppo->best_return = score.returns.mean;
        gt_model_assign(ppo->best_model, ppo->model);
    }
    return GT_OK;
}

static gt_status begin_round(gt_ppo *ppo, gt_error *error) {
    const bool is_first = ppo->rounds == 0;
    const gt_random random =
        gt_random_branch(restart_stream(ppo, STREAM_ROUNDS), (uint64_t)ppo->rounds);
    ppo->actor.random = gt_random_branch(random, STREAM_ACTOR);
    ppo->critic.random = gt_random_branch(random, STREAM_CRITIC);

    /* A given policy is validated as it is, so that training cannot hand back a worse one. */
    if (is_first && ppo->plan->keeps_parameters) {
        GT_TRY(validate(ppo, NAN, error));
    }
    GT_TRY(gt_ppo_reset_envs(ppo, gt_random_branch(random, STREAM_SLOTS), error));
    if (is_first && !ppo->plan->keeps_normalization) {
        GT_TRY(gt_ppo_warm_up(ppo, error));
    }
    return GT_OK;
}

gt_status gt_ppo_learn_round(gt_ppo *ppo, gt_error *error) {
    GT_TRY(begin_round(ppo, error));
    const int64_t first_step = ppo->steps;
    const int64_t first_episode = ppo->episodes;
    gt_moments training_returns = {0};
    bool is_over = false;
    while (!is_over) {
        GT_TRY(run_iteration(ppo, ppo->steps - first_step, error));
        if (ppo->metrics.episode_returns.count > 0) {
            gt_moments_merge(&training_returns, &ppo->metrics.episode_returns);
        }
        const bool is_long_enough =
            ppo->steps - first_step >= ppo->plan->settings->round_steps &&
            ppo->episodes - first_episode >= MIN_EPISODES_PER_SLOT * ppo->vector.slots;
        is_over = is_long_enough || gt_ppo_is_finished(ppo);
        if (is_over) {
            GT_TRY(validate(ppo, gt_moments_mean(&training_returns), error));
        }
        gt_ppo_log_end_row(ppo, is_over);
        GT_TRY(gt_ppo_log_begin_row(ppo, error));
    }
    ppo->rounds++;
    return GT_OK;
}
