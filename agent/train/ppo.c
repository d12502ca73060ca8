#include "train/ppo.h"

#include "policy/spec.h"

enum { STREAM_INIT, STREAM_ROUNDS };
enum { STREAM_SLOTS, STREAM_ACTOR, STREAM_CRITIC };
enum { MAX_ROLLOUT_NUMBERS = 1 << 28 };

const char GT_PPO_LOG_HEADER[] =
    "restart,steps,episodes,return_mean,length_mean,policy_loss,value_loss,entropy,approx_kl,"
    "clip_fraction,explained_variance,gradient_norm,learning_rate,validation_return\n";

/* Stream 0 of a run is for validation, and each start has one of the others. */
static gt_random stream(const gt_ppo *ppo, int purpose) {
    gt_random run = {(uint64_t)ppo->plan->settings->seed};
    return gt_random_branch(gt_random_branch(run, 1 + (uint64_t)ppo->index), (uint64_t)purpose);
}

static gt_status open_network(gt_ppo *ppo, gt_network *network, gt_policy *policy,
                              gt_error *error) {
    const gt_settings *settings = ppo->plan->settings;
    network->order = GT_NEW(&ppo->arena, int32_t, settings->ppo.rollout * settings->ppo.envs);
    GT_TRY(gt_adam_init(&network->adam, policy, &ppo->arena, error));
    return gt_workspace_init(&network->work, policy, ppo->plan->kernel, ppo->width, &ppo->arena,
                             error);
}

static gt_status open_buffers(gt_ppo *ppo, gt_error *error) {
    const gt_settings *settings = ppo->plan->settings;
    const int inputs = ppo->plan->env->spaces.observation_count;
    const gt_spaces *spaces = &ppo->plan->env->spaces;
    ppo->width = inputs + GT_RECORD_EXTRAS + (spaces->continuous ? spaces->action_count : 0);
    if ((int64_t)settings->ppo.rollout * settings->ppo.envs * ppo->width > MAX_ROLLOUT_NUMBERS) {
        return GT_REFUSE(error,
                         "a rollout of %d steps in %d environments needs over 1 GiB; lower "
                         "--rollout or --envs",
                         settings->ppo.rollout, settings->ppo.envs);
    }
    gt_arena *arena = &ppo->arena;
    const int count = settings->ppo.rollout * settings->ppo.envs;
    ppo->observed = GT_NEW(arena, gt_moments, inputs);
    ppo->slots = GT_NEW(arena, gt_slot, settings->ppo.envs);
    ppo->trace = (gt_trace){
        .slots = settings->ppo.envs,
        .rewards = GT_NEW(arena, double, count),
        .ends = GT_NEW(arena, uint8_t, count),
        .values = GT_NEW(arena, float, count + settings->ppo.envs),
        .final_values = GT_NEW(arena, float, count),
    };
    ppo->records = GT_NEW(arena, float, count * ppo->width);
    ppo->advantages = GT_NEW(arena, float, count);
    ppo->inputs = GT_NEW(arena, float, settings->ppo.envs *inputs);
    return gt_arena_check(arena, error);
}

gt_status gt_ppo_open(gt_ppo *ppo, const gt_ppo_plan *plan, int index, gt_error *error) {
    ppo->plan = plan;
    ppo->index = index;
    ppo->best_return = NAN;
    GT_TRY(open_buffers(ppo, error));

    gt_random random = stream(ppo, STREAM_INIT);
    gt_policy *critic = NULL;
    GT_TRY(gt_model_clone(plan->start, &ppo->model, error));
    gt_policy *actor = ppo->model->policy;
    GT_TRY(gt_critic_create(plan->settings->ppo.critic,
                            (gt_activation)plan->settings->policy.activation, actor->inputs,
                            &ppo->arena, &critic, error));
    critic->kind->randomize(critic, &random);
    if (!plan->keeps_parameters) {
        actor->kind->randomize(actor, &random);
    }
    GT_TRY(gt_model_clone(ppo->model, &ppo->best, error));
    GT_TRY(open_network(ppo, &ppo->actor, actor, error));
    GT_TRY(open_network(ppo, &ppo->critic, critic, error));
    return gt_vector_open(&ppo->vector, plan->env, plan->settings->ppo.envs, &ppo->arena, error);
}

void gt_ppo_close(gt_ppo *ppo) {
    gt_vector_close(&ppo->vector);
    gt_model_free(ppo->model);
    gt_model_free(ppo->best);
    gt_text_free(&ppo->log);
    gt_arena_free(&ppo->arena);
}

double gt_ppo_progress(const gt_ppo *ppo) {
    int limit = ppo->plan->settings->ppo.max_episodes;
    return fmax((double)ppo->steps / (double)ppo->plan->budget,
                limit > 0 ? (double)ppo->episodes / limit : 0);
}

bool gt_ppo_finished(const gt_ppo *ppo) {
    return ppo->steps + ppo->vector.slots > ppo->plan->budget || gt_ppo_progress(ppo) >= 1;
}

static gt_status iterate(gt_ppo *ppo, gt_error *error) {
    const gt_settings *settings = ppo->plan->settings;
    double decay = settings->ppo.anneal ? 1 - gt_ppo_progress(ppo) : 1;
    ppo->diagnostics = (gt_diagnostics){.validation_return = NAN};
    /* A rollout and its update see one normalisation, so that the first ratios are exactly 1. */
    if (!ppo->plan->keeps_normalization) {
        gt_model_fit_normalization(ppo->model, ppo->observed);
    }
    GT_TRY(gt_ppo_collect(ppo, error));
    gt_ppo_estimate_advantages(ppo);
    GT_TRY(gt_ppo_update(ppo, decay, error));

    int steps = ppo->trace.steps * ppo->trace.slots;
    int episodes = (int)ppo->diagnostics.returns.count;
    ppo->steps += steps;
    ppo->episodes += episodes;
    if (isnan(ppo->best_return)) {
        gt_model_assign(ppo->best, ppo->model);
    }
    if (episodes > 0 && ppo->index == 0) {
        ppo->plan->monitor->score = ppo->diagnostics.returns.mean;
    }
    return gt_monitor_advance(ppo->plan->monitor, settings->ppo.max_episodes > 0 ? episodes : steps,
                              error);
}

/* Every round of every start plays the same episodes. A tie goes to the later policy, and
 * over short episodes so does a loss within two standard errors. */
static gt_status validate(gt_ppo *ppo, gt_error *error) {
    const gt_settings *settings = ppo->plan->settings;
    gt_random random = gt_random_branch((gt_random){(uint64_t)settings->seed}, 0);
    gt_episode_plan match = {gt_random_episode_seed(&random), settings->ppo.validation_episodes,
                             ppo->plan->monitor, false};
    gt_score score;
    GT_TRY(gt_play_model(&ppo->vector, &match, ppo->model, GT_MODE_OWN, &score, error));
    ppo->other_steps += score.steps;
    ppo->diagnostics.validation_return = score.returns.mean;
    const bool is_short = score.steps < (int64_t)GT_SHORT_EPISODE * match.episodes;
    const double doubt = is_short ? 2 * gt_moments_std(&score.returns) / sqrt(match.episodes) : 0;
    if (isnan(ppo->best_return) || score.returns.mean + doubt >= ppo->best_return) {
        ppo->best_return = score.returns.mean;
        gt_model_assign(ppo->best, ppo->model);
    }
    return GT_OK;
}

static void report(gt_ppo *ppo) {
    const gt_diagnostics *row = &ppo->diagnostics;
    const double cells[] = {
        gt_moments_mean(&row->returns),
        gt_moments_mean(&row->lengths),
        row->policy_loss,
        row->value_loss,
        row->entropy,
        row->approx_kl,
        row->clip_fraction,
        row->explained_variance,
        row->gradient_norm,
        row->learning_rate,
        row->validation_return,
    };
    gt_text_add(&ppo->log, "%d,%lld,%lld", ppo->index, (long long)ppo->steps,
                (long long)ppo->episodes);
    gt_text_add_cells(&ppo->log, cells, GT_COUNT(cells));
}

/* A round also waits for two episodes a slot, or its resets would hide the end of long episodes. */
static bool round_is_over(const gt_ppo *ppo, int64_t steps, int64_t episodes) {
    return gt_ppo_finished(ppo) ||
           (steps >= ppo->plan->settings->ppo.round_steps && episodes >= 2 * ppo->vector.slots);
}

gt_status gt_ppo_round(gt_ppo *ppo, gt_error *error) {
    gt_random random = gt_random_branch(stream(ppo, STREAM_ROUNDS), (uint64_t)ppo->rounds);
    ppo->actor.random = gt_random_branch(random, STREAM_ACTOR);
    ppo->critic.random = gt_random_branch(random, STREAM_CRITIC);
    /* A given policy competes with what becomes of it. */
    if (ppo->rounds == 0 && ppo->plan->keeps_parameters &&
        ppo->plan->settings->ppo.validation_episodes > 0) {
        GT_TRY(validate(ppo, error));
    }
    GT_TRY(gt_ppo_reset(ppo, gt_random_branch(random, STREAM_SLOTS), error));
    if (ppo->rounds == 0 && !ppo->plan->keeps_normalization) {
        GT_TRY(gt_ppo_warm_up(ppo, error));
    }

    const int64_t first_step = ppo->steps;
    const int64_t first_episode = ppo->episodes;
    for (bool over = false; !over;) {
        GT_TRY(iterate(ppo, error));
        over = round_is_over(ppo, ppo->steps - first_step, ppo->episodes - first_episode);
        if (over && ppo->plan->settings->ppo.validation_episodes > 0) {
            GT_TRY(validate(ppo, error));
        }
        report(ppo);
    }
    ppo->rounds++;
    return GT_OK;
}
