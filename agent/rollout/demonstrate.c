#include "rollout/demonstrate.h"

#include "policy/actor.h"

#include <string.h>

/* To reach a number of steps, episodes are played in batches. The mean length so far says how many
 * are left. That estimate is rough at first, so a batch has at most MAX_GROWTH times as many
 * episodes as were played before it. */
enum { FIRST_BATCH_EPISODES = 10, MAX_GROWTH = 10 };

enum { MAX_EPISODES_IN_ONE_SLOT = 10 };

_Static_assert((int)GT_PLAY_SLOTS <= (int)GT_MAX_QUERY_SLOTS, "teachers must know every slot");

typedef struct {
    const gt_demonstration *demonstration;
    gt_samples *samples; /* may be NULL */
    gt_actor student;
    gt_random random;  /* for the noise */
    bool counts_steps; /* whether each step advances the monitor */

    /* The teacher's query and its answer have one row for each slot that is playing. */
    int rows;
    int slots[GT_PLAY_SLOTS]; /* the slot of each row */
    int episode_steps[GT_PLAY_SLOTS];
    float *observations; /* [rows][observation_count] */
    uint8_t *allowed;    /* [rows][action_count] */
    float *actions;      /* [rows][action width] */
    float *scores;       /* [rows][action_count] */
} teacher_player;

gt_samples gt_samples_for(const gt_env *env, const gt_teacher *teacher) {
    return gt_samples_empty_for(&env->spaces, teacher->def.scores != GT_NO_SCORES);
}

static gt_status ask_teacher(teacher_player *player, const gt_vector *vector,
                             gt_slot_positions positions, gt_error *error) {
    const gt_spaces *spaces = &vector->env->spaces;
    const int inputs = spaces->observation_count;
    int rows = 0;
    for (int slot = 0; slot < vector->slots; slot++) {
        if (gt_slot_is_playing(positions, slot)) {
            memcpy(&player->observations[rows * inputs], &vector->step.observations[slot * inputs],
                   (size_t)inputs * sizeof(float));
            if (vector->env->reveal && player->demonstration->teacher->sees_hidden) {
                vector->env->reveal(vector->handle, slot, &player->observations[rows * inputs]);
            }
            if (spaces->has_action_masks) {
                memcpy(&player->allowed[rows * spaces->action_count],
                       gt_vector_allowed(vector, slot), (size_t)spaces->action_count);
            }
            player->slots[rows] = slot;
            player->episode_steps[rows] = positions.episode_steps[slot];
            rows++;
        }
    }
    player->rows = rows;
    const gt_query query = {
        .count = rows,
        .observations = player->observations,
        .allowed = spaces->has_action_masks ? player->allowed : NULL,
        .slots = player->slots,
        .episode_steps = player->episode_steps,
    };
    return gt_teacher_ask(player->demonstration->teacher, spaces, &query, player->actions,
                          player->scores, error);
}

/* Keeps one row of the teacher's answer, with what a learner sees there, as a sample of that
 * episode. */
static gt_status add_sample(teacher_player *player, const gt_vector *vector, int row, int episode,
                            gt_error *error) {
    const gt_spaces *spaces = &player->demonstration->env->spaces;
    gt_samples *samples = player->samples;
    const int inputs = samples->inputs;
    const int scores_end = samples->mask_offset > 0 ? samples->mask_offset : samples->width;
    const int score_count = scores_end - inputs - GT_SAMPLE_SCORES;
    float *sample = NULL;
    GT_TRY(gt_samples_add(samples, &sample, error));
    memcpy(sample, &vector->step.observations[player->slots[row] * inputs],
           (size_t)inputs * sizeof *sample);
    sample[inputs + GT_SAMPLE_EPISODE] = (float)(samples->episodes + episode);
    memcpy(&sample[inputs + GT_SAMPLE_SCORES], &player->scores[row * spaces->action_count],
           (size_t)score_count * sizeof *sample);
    gt_sample_set_action(spaces, sample, &player->actions[row * gt_action_width(spaces)]);
    if (spaces->has_action_masks) {
        gt_sample_set_allowed(samples, sample, &player->allowed[row * spaces->action_count],
                              spaces->action_count);
    }
    return GT_OK;
}

static void add_noise(teacher_player *player, gt_vector *vector) {
    const gt_spaces *spaces = &vector->env->spaces;
    const int width = gt_action_width(spaces);
    for (int slot = 0; slot < vector->slots; slot++) {
        if (gt_random_uniform(&player->random) < player->demonstration->noise) {
            gt_action_sample(spaces, gt_vector_allowed(vector, slot), &player->random,
                             &vector->actions[slot * width]);
        }
    }
}

/* A gt_act_callback. The samples get the teacher's action, whichever action is then taken. */
static gt_status label_and_act(void *context, gt_vector *vector, gt_slot_positions positions,
                               gt_error *error) {
    teacher_player *player = context;
    const gt_demonstration *demonstration = player->demonstration;
    const int width = gt_action_width(&vector->env->spaces);
    GT_TRY(ask_teacher(player, vector, positions, error));
    for (int row = 0; row < player->rows; row++) {
        const int slot = player->slots[row];
        if (player->samples) {
            GT_TRY(add_sample(player, vector, row, positions.episodes[slot], error));
        }
        memcpy(&vector->actions[slot * width], &player->actions[row * width],
               (size_t)width * sizeof(float));
    }
    if (demonstration->student) {
        GT_TRY(gt_act_with_actor(&player->student, vector, positions, error));
    }
    if (demonstration->noise > 0) {
        add_noise(player, vector);
    }
    const int steps = player->counts_steps ? player->rows : 0;
    return gt_monitor_advance(demonstration->monitor, steps, error);
}

/* Some simulators, such as BipedalWalker, carry their rounding from one episode into the next, and
 * continuous control can amplify that into a fall. Where it costs little, an outside teacher is
 * therefore scored in one environment, which gives the figure of its owner's plain loop. */
static bool plays_in_one_slot(const teacher_player *player, const gt_episode_plan *plan) {
    const gt_teacher *teacher = player->demonstration->teacher;
    const bool is_short_scoring = !player->samples && plan->episodes <= MAX_EPISODES_IN_ONE_SLOT;
    return teacher->def.plays_one_episode_at_a_time ||
           (is_short_scoring && !teacher->model && player->demonstration->env->spaces.continuous);
}

static gt_status play_in_new_vector(teacher_player *player, const gt_episode_plan *plan,
                                    gt_arena *arena, gt_score *score, gt_error *error) {
    const gt_demonstration *demonstration = player->demonstration;
    if (!plays_in_one_slot(player, plan)) {
        return gt_play_alone(demonstration->env, plan, label_and_act, player, score, error);
    }
    gt_vector vector;
    gt_status status = gt_vector_open(&vector, demonstration->env, 1, arena, error);
    if (status == GT_OK) {
        status = gt_play(&vector, plan, label_and_act, player, score, error);
    }
    gt_vector_close(&vector);
    return status;
}

static gt_status play_episodes(const gt_demonstration *demonstration, const gt_episode_plan *plan,
                               gt_samples *samples, gt_score *score, gt_error *error) {
    if (samples && plan->episodes > GT_MAX_EPISODES - samples->episodes) {
        return GT_REFUSE(error, "that is over %d episodes; ask for fewer", GT_MAX_EPISODES);
    }
    const gt_spaces *spaces = &demonstration->env->spaces;
    gt_arena arena = {0};
    teacher_player player = {
        .demonstration = demonstration,
        .samples = samples,
        .random = {(uint64_t)plan->first_seed},
        .counts_steps = !plan->counts_episodes,
        .observations = GT_NEW(&arena, float, (GT_PLAY_SLOTS * spaces->observation_count)),
        .allowed = GT_NEW(&arena, uint8_t, (GT_PLAY_SLOTS * spaces->action_count)),
        .actions = GT_NEW(&arena, float, (GT_PLAY_SLOTS * gt_action_width(spaces))),
        .scores = GT_NEW(&arena, float, (GT_PLAY_SLOTS * spaces->action_count)),
    };
    gt_status status = gt_arena_check(&arena, error);
    if (status == GT_OK && demonstration->student) {
        status = gt_actor_open(&player.student, demonstration->student, GT_MODE_DEFAULT,
                               GT_PLAY_SLOTS, &arena, error);
    }
    if (status == GT_OK) {
        status = play_in_new_vector(&player, plan, &arena, score, error);
    }
    if (status == GT_OK && !demonstration->student && demonstration->noise == 0) {
        gt_moments_merge(&demonstration->teacher->history->returns, &score->returns);
    }
    if (samples) {
        samples->episodes += plan->episodes;
    }
    gt_arena_free(&arena);
    return status;
}

gt_status gt_demonstrate(const gt_demonstration *demonstration, int64_t first_seed, int episodes,
                         gt_samples *samples, gt_score *score, gt_error *error) {
    const gt_episode_plan plan = {
        .first_seed = first_seed,
        .episodes = episodes,
        .monitor = demonstration->monitor,
        .counts_episodes = true,
    };
    return play_episodes(demonstration, &plan, samples, score, error);
}

gt_status gt_score_teacher(const gt_teacher *teacher, const gt_env *env,
                           const gt_episode_plan *plan, gt_score *score, gt_error *error) {
    const gt_demonstration demonstration = {
        .env = env, .teacher = teacher, .monitor = plan->monitor};
    gt_episode_plan counted = *plan;
    counted.counts_episodes = true;
    return play_episodes(&demonstration, &counted, NULL, score, error);
}

gt_status gt_demonstrate_steps(const gt_demonstration *demonstration, int64_t first_seed,
                               int64_t steps, gt_samples *samples, gt_score *score,
                               gt_error *error) {
    gt_episode_plan batch = {
        .first_seed = first_seed,
        .episodes = FIRST_BATCH_EPISODES,
        .monitor = demonstration->monitor,
    };
    *score = gt_score_empty();
    while (score->steps < steps) {
        gt_score batch_score;
        GT_TRY(play_episodes(demonstration, &batch, samples, &batch_score, error));
        gt_score_merge(score, &batch_score);

        const double episodes_played = score->returns.count;
        const double steps_left = (double)(steps - score->steps);
        const double episodes_left = ceil(steps_left * episodes_played / (double)score->steps);
        batch.first_seed += batch.episodes;
        batch.episodes = (int)fmin(episodes_left, MAX_GROWTH * episodes_played);
    }
    return GT_OK;
}
