#include "rollout/task_survey.h"

#include <math.h>

/* An episode is left after MAX_LENGTH steps, since it may never end. */
enum { EPISODES = 8, MAX_LENGTH = 1000, HELD_STEPS = 4 };
enum { SURVEY_SEED = 0x5EED };

/* A reward is dense if it changes in more than this share of the steps that repeat an action. */
static const double DENSE_SHARE = 0.1;

typedef struct {
    gt_random random;
    double total_reward;
    double last_reward;
    int length;
    int repeats;
    int reward_changes;  /* in those repeats */
    bool repeats_action; /* in the present step */
    uint8_t end;         /* 0 while it goes on */
} survey_episode;

gt_task_traits gt_task_describe(const gt_env *env) {
    if (!env) {
        return (gt_task_traits){0};
    }
    const gt_spaces *spaces = &env->spaces;
    gt_task_traits traits = {
        .id = env->def.id,
        .flags = GT_TRAIT_DISCRETE_INPUTS,
        .inputs = spaces->observation_count,
        .actions = spaces->action_count,
    };
    for (int i = 0; i < spaces->observation_count; i++) {
        if (gt_env_level_count(env, i) == 0) {
            traits.flags = 0;
        }
    }
    traits.flags |= strcmp(env->def.backend, "native") == 0 ? GT_TRAIT_NATIVE : 0;
    traits.flags |= spaces->continuous ? GT_TRAIT_CONTINUOUS : 0;
    traits.flags |= gt_action_width(spaces) > 1 ? GT_TRAIT_SEVERAL_OUTPUTS : 0;
    return traits;
}

/* An action is held for a few steps while it is allowed. That tells a reward for the state from a
 * cost of the action, and gets further from the start. */
static void choose_action(gt_vector *vector, int slot, survey_episode *episode) {
    const gt_spaces *spaces = &vector->env->spaces;
    const uint8_t *allowed = gt_vector_allowed(vector, slot);
    float *action = &vector->actions[slot * gt_action_width(spaces)];
    episode->repeats_action = episode->length % HELD_STEPS != 0 &&
                              (!allowed || allowed[(int)action[0] - spaces->action_start]);
    if (!episode->repeats_action) {
        gt_action_sample(spaces, allowed, &episode->random, action);
    }
}

/* The last step is left out of the changes, since a goal or a failure has a reward of its own. */
static void record_step(const gt_vector *vector, int slot, survey_episode *episode) {
    const double reward = vector->step.rewards[slot];
    episode->end = vector->step.ends[slot];
    if (episode->repeats_action && !episode->end) {
        episode->repeats++;
        episode->reward_changes += reward != episode->last_reward ? 1 : 0;
    }
    episode->length++;
    episode->total_reward += reward;
    episode->last_reward = reward;
}

/* Plays one episode in each of the first `count` slots. */
static gt_status play_episodes(gt_vector *vector, survey_episode *episodes, int count,
                               int max_length, gt_monitor *monitor, gt_error *error) {
    for (int slot = 0; slot < vector->slots; slot++) {
        vector->seeds[slot] =
            slot < count ? gt_random_episode_seed(&episodes[slot].random) : GT_REST;
    }
    GT_TRY(gt_vector_reset(vector, error));
    for (int slot = 0; slot < count; slot++) {
        vector->seeds[slot] = GT_REST;
    }
    int playing = count;
    for (int step = 0; step < max_length && playing > 0; step++) {
        for (int slot = 0; slot < count; slot++) {
            if (!episodes[slot].end) {
                choose_action(vector, slot, &episodes[slot]);
            }
        }
        GT_TRY(gt_vector_begin_step(vector, error));
        GT_TRY(gt_vector_finish_step(vector, error));
        for (int slot = 0; slot < count; slot++) {
            if (!episodes[slot].end) {
                record_step(vector, slot, &episodes[slot]);
                playing -= episodes[slot].end ? 1 : 0;
            }
        }
        GT_TRY(gt_monitor_advance(monitor, 0, error));
    }
    return GT_OK;
}

/* Whether an episode that terminated did better than all that ran out of time.
 * episodes: [EPISODES] */
static bool reaches_goal(const survey_episode *episodes) {
    double best_terminated = -INFINITY;
    double best_other = -INFINITY;
    for (int i = 0; i < EPISODES; i++) {
        double *best = (episodes[i].end & GT_TERMINATED) ? &best_terminated : &best_other;
        *best = fmax(*best, episodes[i].total_reward);
    }
    return best_terminated > best_other;
}

/* episodes: [EPISODES] */
static void summarize(const survey_episode *episodes, gt_task_traits *traits) {
    int terminated = 0;
    int repeats = 0;
    int reward_changes = 0;
    double reward_before_ends = 0;
    for (int i = 0; i < EPISODES; i++) {
        const survey_episode *episode = &episodes[i];
        terminated += (episode->end & GT_TERMINATED) ? 1 : 0;
        repeats += episode->repeats;
        reward_changes += episode->reward_changes;
        reward_before_ends += episode->total_reward - episode->last_reward;
        traits->steps += episode->length;
        traits->random_return += episode->total_reward / EPISODES;
    }
    traits->episode_length = (double)traits->steps / EPISODES;

    traits->terminations = terminated;
    const bool ends_early = terminated > EPISODES / 2;
    traits->flags |= ends_early ? GT_TRAIT_ENDS_EARLY : 0;
    if (reward_changes > DENSE_SHARE * repeats) {
        traits->flags |= GT_TRAIT_DENSE;
        traits->flags |= ends_early && reward_before_ends > 0 ? GT_TRAIT_ALIVE_BONUS : 0;
    } else if (!ends_early) {
        traits->flags |= reaches_goal(episodes) ? 0 : GT_TRAIT_SPARSE;
    } else if (reward_before_ends > 0) {
        traits->flags |= GT_TRAIT_SURVIVAL;
    }
}

gt_status gt_task_survey(const gt_env *env, int64_t max_steps, gt_monitor *monitor,
                         gt_task_traits *traits, gt_error *error) {
    const int max_length = (int)GT_MIN(MAX_LENGTH, max_steps / EPISODES);
    if (max_length < 2) {
        return GT_OK;
    }
    survey_episode episodes[EPISODES];
    for (int i = 0; i < EPISODES; i++) {
        episodes[i] =
            (survey_episode){.random = gt_random_branch((gt_random){SURVEY_SEED}, (uint64_t)i)};
    }
    gt_arena arena = {0};
    gt_vector vector;
    const int slots = gt_env_play_slots(env, EPISODES);
    gt_status status = gt_vector_open(&vector, env, slots, &arena, error);
    for (int first = 0; status == GT_OK && first < EPISODES; first += slots) {
        status = play_episodes(&vector, &episodes[first], GT_MIN(slots, EPISODES - first),
                               max_length, monitor, error);
    }
    gt_vector_close(&vector);
    gt_arena_free(&arena);
    GT_TRY(status);
    summarize(episodes, traits);
    return GT_OK;
}
