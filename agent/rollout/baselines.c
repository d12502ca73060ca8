#include "rollout/baselines.h"

#include "base/floats.h"

/* The episodes of a comparison double from this number until it is settled. */
enum { FIRST_EPISODES = 8 };

/* Of more discrete actions than this, an evenly spaced few are tried. */
enum { MAX_CONSTANT_ACTIONS = 8 };

/* A constant action may never end an episode. It is given up after this many steps, or after this
 * many times the model's mean length if that is more. */
enum { MIN_STEP_LIMIT = 1000, STEP_LIMIT_FACTOR = 4 };

/* A difference is clear at this many standard errors. Stopping early takes more, since there are
 * several chances of it. */
static const double CLEAR_AT_LAST = 2;
static const double CLEAR_EARLY = 3;

static const struct {
    const char *name;
    float position; /* from -1 at the lower bound to 1 at the upper one */
} CONTINUOUS_CONSTANTS[] = {
    {"the middle of the bounds", 0},
    {"the lower bound", -1},
    {"the upper bound", 1},
};

typedef struct {
    const char *action_name; /* NULL for random actions */
    float action[GT_MAX_ACTIONS];
    gt_random random;
    double step_limit;
} baseline_policy;

typedef struct {
    const gt_baseline_plan *plan;
    gt_arena arena;
    gt_vector vector;
    int max_episodes;
    int model_episodes;       /* played so far */
    double *model_returns;    /* [max_episodes] */
    double *baseline_returns; /* [max_episodes] */
    int64_t steps;
} baseline_check;

static int count_constant_actions(const gt_spaces *spaces) {
    if (spaces->continuous) {
        return GT_COUNT(CONTINUOUS_CONSTANTS);
    }
    return GT_MIN(MAX_CONSTANT_ACTIONS, spaces->action_count);
}

static void set_constant_action(baseline_policy *baseline, const gt_spaces *spaces, int index) {
    if (!spaces->continuous) {
        const int action = index * spaces->action_count / count_constant_actions(spaces);
        baseline->action[0] = (float)(spaces->action_start + action);
        baseline->action_name = spaces->action_names[action];
        return;
    }
    for (int k = 0; k < spaces->action_count; k++) {
        const float offset = CONTINUOUS_CONSTANTS[index].position * gt_action_half_range(spaces, k);
        baseline->action[k] =
            (float)gt_clamp(gt_action_centre(spaces, k) + offset, spaces->low[k], spaces->high[k]);
    }
    baseline->action_name = CONTINUOUS_CONSTANTS[index].name;
}

/* A gt_act_callback. It fails where the baseline is no policy for this task. */
static gt_status act_blindly(void *context, gt_vector *vector, gt_slot_positions positions,
                             gt_error *error) {
    baseline_policy *baseline = context;
    const gt_spaces *spaces = &vector->env->spaces;
    const int width = gt_action_width(spaces);
    for (int slot = 0; slot < vector->slots; slot++) {
        if (!gt_slot_is_playing(positions, slot)) {
            continue;
        }
        if (positions.episode_steps[slot] > baseline->step_limit) {
            return GT_FAIL(error, "the episode does not end");
        }
        const uint8_t *allowed = gt_vector_allowed(vector, slot);
        float *action = &vector->actions[slot * width];
        if (!baseline->action_name) {
            gt_action_sample(spaces, allowed, &baseline->random, action);
            continue;
        }
        if (allowed && !allowed[(int)baseline->action[0] - spaces->action_start]) {
            return GT_FAIL(error, "the action is not allowed");
        }
        for (int k = 0; k < width; k++) {
            action[k] = baseline->action[k];
        }
    }
    return GT_OK;
}

/* The plan of episodes `first` to `end` - 1. returns: [max_episodes] */
static gt_episode_plan plan_episodes(const baseline_check *check, int first, int end,
                                     double *returns) {
    for (int episode = first; episode < end; episode++) {
        returns[episode] = 0;
    }
    return (gt_episode_plan){
        .first_seed = check->plan->first_seed + first,
        .episodes = end - first,
        .monitor = check->plan->monitor,
        .returns = &returns[first],
    };
}

static gt_status play_model_up_to(baseline_check *check, int end, gt_error *error) {
    if (end <= check->model_episodes) {
        return GT_OK;
    }
    const gt_episode_plan episodes =
        plan_episodes(check, check->model_episodes, end, check->model_returns);
    gt_score score;
    GT_TRY(gt_play_model(&check->vector, &episodes, check->plan->model, check->plan->mode, &score,
                         error));
    check->model_episodes = end;
    check->steps += score.steps;
    return GT_OK;
}

/* The returns of the model and of a baseline on the same episodes. */
typedef struct {
    gt_moments model;
    gt_moments baseline;
    gt_moments difference;
    bool is_model_better;
} paired_returns;

static double standard_error(const gt_moments *values) {
    return gt_moments_std(values) / sqrt(fmax(1, values->count - 1));
}

static gt_status compare(baseline_check *check, baseline_policy *baseline, paired_returns *returns,
                         gt_error *error) {
    int played = 0;
    while (played < check->max_episodes) {
        const int end = GT_MIN(check->max_episodes, GT_MAX(FIRST_EPISODES, 2 * played));
        GT_TRY(play_model_up_to(check, end, error));
        const gt_episode_plan episodes = plan_episodes(check, played, end, check->baseline_returns);
        gt_score score;
        GT_TRY(gt_play(&check->vector, &episodes, act_blindly, baseline, &score, error));
        check->steps += score.steps;
        for (; played < end; played++) {
            gt_moments_add(&returns->model, check->model_returns[played]);
            gt_moments_add(&returns->baseline, check->baseline_returns[played]);
            gt_moments_add(&returns->difference,
                           check->model_returns[played] - check->baseline_returns[played]);
        }
        if (fabs(returns->difference.mean) > CLEAR_EARLY * standard_error(&returns->difference)) {
            break;
        }
    }
    returns->is_model_better =
        returns->difference.mean > CLEAR_AT_LAST * standard_error(&returns->difference);
    return GT_OK;
}

static bool is_clearly_above(const gt_moments *returns, const gt_moments *other) {
    const double margin = CLEAR_AT_LAST * hypot(standard_error(returns), standard_error(other));
    return returns->mean > other->mean + margin;
}

static void add_note(const gt_baseline_plan *plan, const baseline_policy *baseline,
                     const paired_returns *returns, gt_text *notes) {
    gt_text_add(notes, "the policy may have learnt nothing: it is no better than ");
    if (baseline->action_name) {
        gt_text_add(notes, "a constant action (%s)", baseline->action_name);
    } else {
        gt_text_add(notes, "random actions");
    }
    gt_text_add(notes, ", within the noise of %.0f episodes (return %s against %s); ",
                returns->model.count, gt_round_text(returns->model.mean, 4).text,
                gt_round_text(returns->baseline.mean, 4).text);

    if (plan->teacher_score &&
        !is_clearly_above(&plan->teacher_score->returns, &returns->baseline)) {
        gt_text_add(notes, "nor is the teacher, so check that it was made for this environment\n");
    } else {
        gt_text_add(notes, "%s\n", plan->advice);
    }
}

static gt_status compare_with_each(baseline_check *check, gt_text *notes, gt_error *error) {
    const gt_baseline_plan *plan = check->plan;
    const gt_spaces *spaces = &plan->env->spaces;
    const double episode_length = (double)plan->score->steps / plan->score->returns.count;
    /* The return of a short episode is mostly luck, so more of those may be played. */
    const double shortness = fmax(1, GT_SHORT_EPISODE / episode_length);
    check->max_episodes =
        (int)gt_clamp(plan->score->returns.count * shortness, FIRST_EPISODES, INT32_MAX / 2);
    check->model_returns = GT_NEW(&check->arena, double, check->max_episodes);
    check->baseline_returns = GT_NEW(&check->arena, double, check->max_episodes);
    const int slots = gt_env_play_slots(plan->env, FIRST_EPISODES);
    GT_TRY(gt_vector_open(&check->vector, plan->env, slots, &check->arena, error));

    const int constants = count_constant_actions(spaces);
    for (int index = 0; index <= constants; index++) {
        baseline_policy baseline = {
            .random = {(uint64_t)plan->first_seed},
            .step_limit = fmax(MIN_STEP_LIMIT, STEP_LIMIT_FACTOR * episode_length),
        };
        if (index < constants) {
            set_constant_action(&baseline, spaces, index);
        }
        paired_returns returns = {0};
        const gt_status status = compare(check, &baseline, &returns, error);
        /* A baseline that cannot play the task, even by making it raise, is no rival. The next one
         * gets new environments, and opening those shows whether the server itself has failed. */
        if (status == GT_FAILED) {
            gt_vector_close(&check->vector);
            GT_TRY(gt_vector_open(&check->vector, plan->env, slots, &check->arena, error));
            continue;
        }
        GT_TRY(status);
        if (!returns.is_model_better) {
            add_note(plan, &baseline, &returns, notes);
            break;
        }
    }
    return GT_OK;
}

gt_status gt_check_against_baselines(const gt_baseline_plan *plan, gt_text *notes, int64_t *steps,
                                     gt_error *error) {
    baseline_check check = {.plan = plan};
    const gt_status status = compare_with_each(&check, notes, error);
    *steps += check.steps;
    gt_vector_close(&check.vector);
    gt_arena_free(&check.arena);
    return status;
}
