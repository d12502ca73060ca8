#include "config/computed_defaults.h"

#include "base/floats.h"
#include "config/settings.h"

/* The general shapes serve up to this many discrete actions. */
enum { FEW_ACTIONS = 3 };

/* Larger trees learn slowly, and nobody could read them. */
enum { MAX_ACTION_DEPTH = 4, MAX_FEATURES = 8 };

static bool has_many_actions(const gt_task_traits *task) {
    return !(task->flags & GT_TRAIT_CONTINUOUS) && task->actions > FEW_ACTIONS;
}

/* The depth at which a tree has a leaf for each action. */
static int action_depth(const gt_task_traits *task) {
    return GT_MIN(MAX_ACTION_DEPTH, (int)ceil(log2(task->actions)));
}

int gt_default_feature_count(int continuous_actions) {
    const int count = continuous_actions + (continuous_actions < MAX_FEATURES ? 1 : 0);
    return GT_MIN(count, GT_MAX_FEATURES);
}

void gt_default_trained_cdt(const gt_task_traits *task, gt_text *pairs) {
    if (has_many_actions(task)) {
        gt_text_add(pairs, "policy=cdt:1+%d:k%d", action_depth(task) + 1,
                    GT_MIN(MAX_FEATURES, task->actions));
    } else if (task->flags & GT_TRAIT_SEVERAL_OUTPUTS) {
        gt_text_add(pairs, "policy=cdt:1+1:k%d", gt_default_feature_count(task->actions));
    }
}

/* A teacher was not made to be small, so its student is a size larger. */
void gt_default_distilled_cdt(const gt_task_traits *task, gt_text *pairs) {
    if (has_many_actions(task)) {
        gt_text_add(pairs, "policy=cdt:2+%d:k%d", action_depth(task) + 2,
                    GT_MIN(MAX_FEATURES, task->actions + 1));
    } else if (task->flags & GT_TRAIT_SEVERAL_OUTPUTS) {
        gt_text_add(pairs, "policy=cdt:2+2:k%d", gt_default_feature_count(task->actions));
    }
}

void gt_default_trained_sdt(const gt_task_traits *task, gt_text *pairs) {
    if (has_many_actions(task)) {
        gt_text_add(pairs, "policy=sdt:%d", action_depth(task) + 2);
    }
}

/* Where every step is scored and none is the last, a far horizon only adds noise. */
void gt_default_short_horizon(const gt_task_traits *task, gt_text *pairs) {
    const double horizon = gt_clamp(task->episode_length / 10, 20, 100);
    gt_text_add(pairs, "gamma=%.3f", 1 - 1 / horizon);
}

void gt_default_small_critic(const gt_task_traits *task, gt_text *pairs) {
    const int width = task->inputs < 8 ? 16 : 32;
    gt_text_add(pairs, "critic=%dx%d", width, width);
}

/* A refit's cost grows with the inputs, so this is about the same work for every task. */
void gt_default_native_refits(const gt_task_traits *task, gt_text *pairs) {
    gt_text_add(pairs, "refit-starts=%d", GT_MAX(2, 32 / task->inputs));
}

/* A formula may need a weight for each input and action. */
void gt_default_native_search(const gt_task_traits *task, gt_text *pairs) {
    const int millions = GT_MAX(60, 4 * task->inputs * task->actions);
    gt_text_add(pairs, "search-steps=%d000000", millions);
}
