#include "env/teacher.h"

#include "base/floats.h"

#include <stdlib.h>
#include <string.h>

/* This is the size of gt_teacher_def in the first release, and so the smallest that is valid. */
static const size_t FIRST_DEF_SIZE = offsetof(gt_teacher_def, destroy) + sizeof(void (*)(void *));

/* Fewer episodes of training than this say too little about what a teacher should score. */
enum { MIN_TRAINING_EPISODES = 2 };

/* A return is far below those of training if it misses their lower quartile by this share of their
 * median, and by two standard errors. */
static const double FAR_BELOW = 0.25;

/* Gives the teacher its own copy of the training returns, in ascending order. */
static void copy_training_returns(gt_teacher *teacher) {
    gt_teacher_def *def = &teacher->def;
    if (!def->training_returns || def->training_episodes < MIN_TRAINING_EPISODES) {
        def->training_returns = NULL;
        return;
    }
    double *sorted = GT_NEW(&teacher->arena, double, def->training_episodes);
    if (sorted) {
        memcpy(sorted, def->training_returns, (size_t)def->training_episodes * sizeof *sorted);
        gt_sort(sorted, def->training_episodes);
    }
    def->training_returns = sorted;
}

gt_status gt_teacher_create(const gt_teacher_def *def, gt_teacher **teacher, gt_error *error) {
    gt_teacher_def whole = {0};
    if (def->size >= FIRST_DEF_SIZE && def->size <= sizeof whole) {
        memcpy(&whole, def, def->size);
    }
    if (!whole.name || !(whole.ask || whole.answer)) {
        return GT_REFUSE(error,
                         "gt_teacher_def needs name, ask or answer, and its own sizeof as size");
    }
    gt_teacher *created = calloc(1, sizeof *created);
    if (!created) {
        return GT_NO_MEMORY(error);
    }
    created->def = whole;
    created->def.name = gt_arena_copy(&created->arena, def->name);
    created->def.sources = gt_arena_copy(&created->arena, whole.sources);
    created->history = GT_NEW(&created->arena, gt_teacher_history, 1);
    copy_training_returns(created);
    if (gt_arena_check(&created->arena, error) != GT_OK) {
        gt_arena_free(&created->arena);
        free(created);
        return GT_NO_MEMORY(error);
    }
    *teacher = created;
    return GT_OK;
}

void gt_teacher_close(gt_teacher *teacher) {
    if (!teacher) {
        return;
    }
    if (teacher->def.destroy) {
        teacher->def.destroy(teacher->def.context);
    }
    gt_arena_free(&teacher->arena);
    free(teacher);
}

static void note_low_return(const gt_teacher *teacher, gt_text *notes) {
    const gt_teacher_def *def = &teacher->def;
    const gt_moments *returns = &teacher->history->returns;
    if (!def->training_returns || returns->count < 2) {
        return;
    }
    const double median = def->training_returns[def->training_episodes / 2];
    const double lower_quartile = def->training_returns[def->training_episodes / 4];
    const double standard_error = gt_moments_std(returns) / sqrt(returns->count - 1);
    if (returns->mean + 2 * standard_error < lower_quartile - FAR_BELOW * fabs(median)) {
        gt_text_add(notes,
                    "the teacher scores %.4g here, and scored about %.4g at the end of its "
                    "training; check that the task, its wrappers and the VecNormalize statistics "
                    "are those that it was trained with\n",
                    returns->mean, median);
    }
}

/* A model's memory is no news to its user. */
void gt_teacher_add_notes(const gt_teacher *teacher, gt_text *notes) {
    gt_teacher_add_notes_for_student(teacher, teacher && !teacher->model, notes);
}

void gt_teacher_add_notes_for_student(const gt_teacher *teacher, bool lacks_memory,
                                      gt_text *notes) {
    if (!teacher) {
        return;
    }
    if (teacher->def.keeps_memory && lacks_memory) {
        gt_text_add(notes, "the teacher keeps memory, so rules without memory may not match it; "
                           "distilling it with --memory would help\n");
    }
    const char *lines = teacher->def.notes ? teacher->def.notes(teacher->def.context) : NULL;
    if (lines) {
        gt_text_add(notes, "%s", lines);
    }
    note_low_return(teacher, notes);
    if (teacher->history->forbidden_actions > 0) {
        gt_text_add(notes,
                    "the teacher chose an action that the task's mask forbids on %lld steps; let "
                    "it take the keyword action_masks, or return a score for each action\n",
                    (long long)teacher->history->forbidden_actions);
    }
}

static gt_status clip_continuous_actions(const gt_teacher *teacher, const gt_spaces *spaces,
                                         float *actions, int count, gt_error *error) {
    for (int i = 0; i < count * spaces->action_count; i++) {
        if (!isfinite(actions[i])) {
            return GT_FAIL(error, "the teacher %s chose %g, which is not finite; mend it",
                           teacher->def.name, actions[i]);
        }
        const int k = i % spaces->action_count;
        actions[i] = (float)gt_clamp(actions[i], spaces->low[k], spaces->high[k]);
    }
    return GT_OK;
}

static gt_status check_discrete_actions(const gt_teacher *teacher, const gt_spaces *spaces,
                                        const float *actions, int count, gt_error *error) {
    const int last = spaces->action_start + spaces->action_count - 1;
    for (int i = 0; i < count; i++) {
        const double action = actions[i];
        if (!(action >= spaces->action_start && action <= last && action == floor(action))) {
            return GT_FAIL(error,
                           "the teacher %s chose %g, but the task's actions are %d to %d; mend it, "
                           "or use the task that it was made for",
                           teacher->def.name, action, spaces->action_start, last);
        }
    }
    return GT_OK;
}

/* Gives the forbidden actions no probability. Returns the most probable of the others. */
static int mask_probabilities(float *probabilities, const uint8_t *allowed, int actions) {
    double allowed_sum = 0;
    int allowed_count = 0;
    for (int action = 0; action < actions; action++) {
        if (allowed[action]) {
            allowed_sum += probabilities[action];
            allowed_count++;
        }
    }
    int best = 0;
    for (int action = 0; action < actions; action++) {
        if (!allowed[action]) {
            probabilities[action] = 0;
        } else if (allowed_sum > 0) {
            probabilities[action] = (float)(probabilities[action] / allowed_sum);
        } else {
            probabilities[action] = 1 / (float)allowed_count;
        }
        if (probabilities[action] > probabilities[best]) {
            best = action;
        }
    }
    return best;
}

/* Gives the forbidden actions the lowest Q-value of the others, so that they do not widen the range
 * by which VIPER weights a step. Returns the best of the others. */
static int mask_q_values(float *values, const uint8_t *allowed, int actions) {
    int best = -1;
    float lowest = INFINITY;
    for (int action = 0; action < actions; action++) {
        if (allowed[action]) {
            lowest = fminf(lowest, values[action]);
            if (best < 0 || values[action] > values[best]) {
                best = action;
            }
        }
    }
    for (int action = 0; action < actions; action++) {
        if (!allowed[action]) {
            values[action] = lowest;
        }
    }
    return best;
}

/* A teacher without scores has no second choice. Its forbidden action stands, since some tasks
 * accept one, and is counted for a note. */
static void apply_masks(const gt_teacher *teacher, const gt_spaces *spaces, const gt_query *query,
                        float *actions, float *scores) {
    const int width = spaces->action_count;
    for (int row = 0; row < query->count; row++) {
        const uint8_t *allowed = &query->allowed[row * width];
        const int chosen = (int)actions[row] - spaces->action_start;
        int best = chosen;
        if (teacher->def.scores == GT_PROBABILITIES) {
            best = mask_probabilities(&scores[row * width], allowed, width);
        } else if (teacher->def.scores == GT_Q_VALUES) {
            best = mask_q_values(&scores[row * width], allowed, width);
        } else if (!allowed[chosen]) {
            teacher->history->forbidden_actions++;
        }
        if (!allowed[chosen]) {
            actions[row] = (float)(spaces->action_start + best);
        }
    }
}

gt_status gt_teacher_ask(const gt_teacher *teacher, const gt_spaces *spaces, const gt_query *query,
                         float *actions, float *scores, gt_error *error) {
    const gt_teacher_def *def = &teacher->def;
    const int count = query->count;
    if (def->answer) {
        GT_TRY(def->answer(def->context, query, actions, scores, error));
    } else {
        GT_TRY(def->ask(def->context, query->observations, count, actions, scores, error));
    }
    if (spaces->continuous) {
        GT_TRY(clip_continuous_actions(teacher, spaces, actions, count, error));
    } else {
        GT_TRY(check_discrete_actions(teacher, spaces, actions, count, error));
    }
    if (def->scores != GT_NO_SCORES &&
        gt_first_not_finite(scores, count * spaces->action_count) >= 0) {
        return GT_FAIL(error, "the teacher %s gave a score that is not finite; mend it", def->name);
    }
    if (query->allowed) {
        apply_masks(teacher, spaces, query, actions, scores);
    }
    return GT_OK;
}
