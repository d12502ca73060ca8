/* Fitting a model to the spaces of the task that it is to act in. */
#include "policy/model.h"
#include "policy/rules_file.h"

#include <string.h>

/* A mask goes by position, so rules with masks must list tuples as the task does. */
static gt_status check_masked_tuples(const gt_spaces *spaces, const char *name,
                                     const gt_spaces *task, const char *task_name,
                                     gt_error *error) {
    if (!spaces->has_action_masks || spaces->tuple_length == 0) {
        return GT_OK;
    }
    for (int i = 0; i < spaces->action_count; i++) {
        if (strcmp(spaces->action_names[i], task->action_names[i]) != 0) {
            return GT_REFUSE(error, "%s lists the action %s where %s has %s; use the task's order",
                             name, spaces->action_names[i], task_name, task->action_names[i]);
        }
    }
    return GT_OK;
}

gt_status gt_model_adapt(gt_model *model, const char *name, const gt_spaces *task,
                         const char *task_name, gt_error *error) {
    GT_TRY(gt_error_at(gt_rules_reread_for_task(model, task, error), name, error));
    if (model->schema) {
        return GT_REFUSE(error,
                         "%s describes patients' visits, and cannot act in %s; use it with --data",
                         name, task_name);
    }
    int order[GT_MAX_OBSERVATIONS];
    if (gt_spaces_need_reorder(&model->spaces, task, order)) {
        gt_model_reorder(model, order);
    }
    if (model->policy->kind->bind_actions && !model->spaces.named_actions) {
        GT_TRY(gt_error_at(model->policy->kind->bind_actions(model->policy, task, task_name, error),
                           name, error));
        model->spaces.continuous = task->continuous;
        model->spaces.action_start = task->action_start;
        model->spaces.action_count = task->action_count;
    }
    GT_TRY(gt_spaces_match(&model->spaces, name, task, task_name, error));
    GT_TRY(check_masked_tuples(&model->spaces, name, task, task_name, error));
    gt_spaces adapted = *task;
    adapted.has_action_masks = model->spaces.has_action_masks;
    if (!task->key_paths) {
        adapted.key_paths = model->spaces.key_paths;
    }
    /* Names that the user gave the task win over the model's, but the task's default ones do not.
     */
    if (task->has_default_names) {
        adapted.observation_names = model->spaces.observation_names;
    }
    return gt_spaces_copy(&model->spaces, &adapted, &model->arena, error);
}
