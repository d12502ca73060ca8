/* Plays a policy on one backend, to compare the native lander with Gymnasium's.
 *   tool_episodes ID BACKEND POLICY FIRST_SEED EPISODES
 * POLICY is "random" or anything that --teacher takes. It prints a line for each episode, in the
 * order in which they end: the seed, the return, the length and the last reward. */
#include "env/env.h"
#include "env/teacher.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SLOTS = 32 };

typedef struct {
    int64_t seed;
    double total;
    int length;
    gt_random random; /* for random actions, which are then the same on both backends */
} slot_episode;

typedef struct {
    gt_vector vector;
    const gt_teacher *teacher; /* NULL for random actions */
    int64_t end_seed;
    slot_episode episodes[SLOTS];
    float scores[SLOTS * GT_MAX_ACTIONS];
} episode_player;

static int64_t seed_or_rest(const episode_player *player, int64_t seed) {
    return seed < player->end_seed ? seed : GT_REST;
}

static void begin_episode(episode_player *player, int slot, int64_t seed) {
    player->episodes[slot] = (slot_episode){.seed = seed, .random = {(uint64_t)seed}};
    player->vector.seeds[slot] = seed_or_rest(player, seed + SLOTS);
}

static gt_status choose_actions(episode_player *player, gt_error *error) {
    gt_vector *vector = &player->vector;
    const gt_spaces *spaces = &vector->env->spaces;
    if (player->teacher) {
        const gt_query query = {.count = SLOTS, .observations = vector->step.observations};
        return gt_teacher_ask(player->teacher, spaces, &query, vector->actions, player->scores,
                              error);
    }
    for (int slot = 0; slot < SLOTS; slot++) {
        gt_action_sample(spaces, NULL, &player->episodes[slot].random,
                         &vector->actions[slot * gt_action_width(spaces)]);
    }
    return GT_OK;
}

static gt_status play(episode_player *player, int64_t first_seed, gt_error *error) {
    gt_vector *vector = &player->vector;
    for (int slot = 0; slot < SLOTS; slot++) {
        vector->seeds[slot] = seed_or_rest(player, first_seed + slot);
    }
    GT_TRY(gt_vector_reset(vector, error));
    for (int slot = 0; slot < SLOTS; slot++) {
        begin_episode(player, slot, first_seed + slot);
    }
    for (int64_t unfinished = player->end_seed - first_seed; unfinished > 0;) {
        GT_TRY(choose_actions(player, error));
        GT_TRY(gt_vector_begin_step(vector, error));
        GT_TRY(gt_vector_finish_step(vector, error));
        for (int slot = 0; slot < SLOTS; slot++) {
            slot_episode *episode = &player->episodes[slot];
            episode->total += vector->step.rewards[slot];
            episode->length++;
            if (vector->step.ends[slot]) {
                printf("%lld %.9g %d %.9g\n", (long long)episode->seed, episode->total,
                       episode->length, vector->step.rewards[slot]);
                begin_episode(player, slot, episode->seed + SLOTS);
                unfinished--;
            }
        }
    }
    return GT_OK;
}

int main(int argc, char **argv) {
    enum { ID = 1, BACKEND, POLICY, FIRST_SEED, EPISODES, ARGUMENTS };
    if (argc != ARGUMENTS) {
        return 2;
    }
    static episode_player player;
    const int64_t first_seed = strtoll(argv[FIRST_SEED], NULL, 10);
    player.end_seed = first_seed + strtoll(argv[EPISODES], NULL, 10);

    gt_options *options = NULL;
    gt_env *env = NULL;
    gt_teacher *teacher = NULL;
    gt_arena arena = {0};
    gt_error error;
    bool failed = gt_options_create("eval", &options, &error) ||
                  gt_options_set(options, "backend", argv[BACKEND], &error) ||
                  gt_env_open(argv[ID], options, &env, &error);
    if (!failed && strcmp(argv[POLICY], "random") != 0) {
        failed = gt_teacher_open(argv[POLICY], env, options, &teacher, &error);
    }
    player.teacher = teacher;
    failed = failed || gt_vector_open(&player.vector, env, SLOTS, &arena, &error) ||
             play(&player, first_seed, &error);
    if (failed) {
        fprintf(stderr, "%s\n", error.message);
    }
    gt_vector_close(&player.vector);
    gt_arena_free(&arena);
    gt_teacher_close(teacher);
    gt_env_close(env);
    gt_options_free(options);
    return failed;
}
