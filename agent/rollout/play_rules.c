#include "rollout/play_rules.h"

#include "base/threads.h"
#include "rules/lanes.h"

#include <string.h>

/* More slots would only leave more lanes idle while the last episodes end. */
enum { SLOTS_PER_THREAD = GT_RULE_LANES };

/* Consecutive slots of a vector, which act together. */
typedef struct {
    int first_slot, slot_count;
    int episodes[GT_RULE_LANES]; /* those whose rules the lanes hold, as in gt_slot_positions */
    gt_rule_lanes lanes;
    gt_lane_inputs inputs;
} slot_group;

typedef struct {
    const gt_rules_batch *batch;
    int group_count;
    slot_group *groups;
    gt_samples steps; /* for the batch's states, in the order in which they were played */
} rules_player;

static gt_status open_groups(rules_player *player, const gt_vector *vector, gt_arena *arena,
                             gt_error *error) {
    const gt_rules_batch *batch = player->batch;
    const int used_slots = GT_MIN(vector->slots, batch->plan.episodes);
    player->group_count = (used_slots + GT_RULE_LANES - 1) / GT_RULE_LANES;
    player->groups = GT_NEW(arena, slot_group, player->group_count);
    GT_TRY(gt_arena_check(arena, error));
    for (int i = 0; i < player->group_count; i++) {
        slot_group *group = &player->groups[i];
        group->first_slot = i * GT_RULE_LANES;
        group->slot_count = GT_MIN(GT_RULE_LANES, vector->slots - group->first_slot);
        for (int lane = 0; lane < GT_RULE_LANES; lane++) {
            group->episodes[lane] = -1;
        }
        gt_rule_lanes_open(&group->lanes, (const gt_rules *const *)batch->rules, batch->count,
                           arena);
        gt_lane_inputs_point(&group->inputs, batch->rules[0], group->first_slot, group->slot_count,
                             vector->step.observations, vector->step.allowed);
    }
    return gt_arena_check(arena, error);
}

/* Gives each lane the rules of the episode that its slot now plays. episodes: [slot_count] */
static void follow_episodes(const gt_rules_batch *batch, slot_group *group, const int *episodes) {
    if (memcmp(group->episodes, episodes, (size_t)group->slot_count * sizeof *episodes) == 0) {
        return;
    }
    for (int lane = 0; lane < group->slot_count; lane++) {
        const int episode = episodes[lane];
        if (episode < 0) {
            group->inputs.active &= ~(1U << lane);
        } else if (episode != group->episodes[lane]) {
            group->inputs.active |= 1U << lane;
            gt_rule_lanes_load(&group->lanes, lane, batch->rules[episode % batch->count]);
        }
        group->episodes[lane] = episode;
    }
}

/* A gt_act_callback. */
static gt_status act(void *context, gt_vector *vector, gt_slot_positions positions,
                     gt_error *error) {
    rules_player *player = context;
    const int width = gt_action_width(&vector->env->spaces);
    for (int i = 0; i < player->group_count; i++) {
        slot_group *group = &player->groups[i];
        follow_episodes(player->batch, group, &positions.episodes[group->first_slot]);
        if (group->inputs.active) {
            gt_rule_lanes_act(&group->lanes, &group->inputs,
                              &vector->actions[group->first_slot * width]);
        }
    }
    for (int slot = 0; player->batch->states && slot < vector->slots; slot++) {
        if (gt_slot_is_playing(positions, slot)) {
            GT_TRY(
                gt_samples_add_step(&player->steps, vector, slot, positions.episodes[slot], error));
        }
    }
    return GT_OK;
}

static int episode_of(const gt_samples *steps, int index) {
    return (int)gt_sample_at(steps, index)[steps->inputs + GT_SAMPLE_EPISODE];
}

/* A counting sort, which keeps the order within each episode. */
static gt_status sort_by_episode(const gt_samples *steps, int episodes, gt_samples *sorted,
                                 gt_arena *arena, gt_error *error) {
    int *places = GT_NEW(arena, int, episodes + 1);
    GT_TRY(gt_arena_check(arena, error));
    for (int i = 0; i < steps->count; i++) {
        float *unfilled = NULL;
        GT_TRY(gt_samples_add(sorted, &unfilled, error));
        places[episode_of(steps, i) + 1]++;
    }
    for (int episode = 1; episode < episodes; episode++) {
        places[episode] += places[episode - 1];
    }
    for (int i = 0; i < steps->count; i++) {
        memcpy(gt_sample_at(sorted, places[episode_of(steps, i)]++), gt_sample_at(steps, i),
               (size_t)steps->width * sizeof(float));
    }
    sorted->episodes = episodes;
    return GT_OK;
}

static gt_status play_share(const gt_rules_batch *batch, gt_vector *vector, gt_episode_share share,
                            int64_t *steps, gt_error *error) {
    gt_arena arena = {0};
    rules_player player = {.batch = batch};
    if (batch->states) {
        player.steps = gt_samples_empty_like(batch->states);
    }
    gt_status status = open_groups(&player, vector, &arena, error);
    if (status == GT_OK) {
        status = gt_play_share(vector, &batch->plan, share, act, &player, steps, error);
    }
    if (status == GT_OK && batch->states) {
        status = sort_by_episode(&player.steps, batch->plan.episodes, batch->states, &arena, error);
    }
    gt_samples_free(&player.steps);
    gt_arena_free(&arena);
    return status;
}

gt_status gt_play_rules(const gt_rules_batch *batch, gt_vector *vector, int64_t *steps,
                        gt_error *error) {
    _Atomic int next_episode = vector->slots;
    return play_share(batch, vector, (gt_episode_share){.next_episode = &next_episode}, steps,
                      error);
}

typedef struct {
    const gt_rules_batch *batch;
    const gt_env *env;
    int slots; /* of each thread */
    _Atomic int next_episode;
    _Atomic int64_t steps;
} shared_batch;

static gt_status play_in_thread(void *context, int thread, gt_error *error) {
    shared_batch *shared = context;
    const gt_episode_share share = {.first_episode = thread * shared->slots,
                                    .next_episode = &shared->next_episode};
    gt_arena arena = {0};
    gt_vector vector;
    int64_t steps = 0;
    gt_status status = gt_vector_open(&vector, shared->env, shared->slots, &arena, error);
    if (status == GT_OK) {
        status = play_share(shared->batch, &vector, share, &steps, error);
    }
    shared->steps += steps;
    gt_vector_close(&vector);
    gt_arena_free(&arena);
    return status;
}

gt_status gt_play_rules_in_threads(const gt_rules_batch *batch, const gt_env *env, int threads,
                                   int64_t *steps, gt_error *error) {
    const int episodes = batch->plan.episodes;
    const int slots = gt_env_play_slots(env, GT_MIN(SLOTS_PER_THREAD, GT_MAX(1, episodes)));
    /* A further thread must have enough to play to repay its start. Only one collects states. */
    const int useful_threads = batch->states ? 1 : GT_MAX(1, episodes / (2 * slots));
    const int shares = GT_MIN(GT_MAX(1, threads), useful_threads);
    shared_batch shared = {
        .batch = batch, .env = env, .slots = slots, .next_episode = shares * slots};
    const gt_status status =
        gt_parallel(shares, shares, play_in_thread, &shared, batch->plan.monitor, error);
    *steps = shared.steps;
    return status;
}
