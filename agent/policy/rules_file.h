/* A model of rules, and the rules file that holds it. docs/rules.md has the format. */
#ifndef GT_POLICY_RULES_FILE_H
#define GT_POLICY_RULES_FILE_H

#include "policy/model.h"
#include "policy/rules_policy.h"

gt_status gt_rules_load(const char *path, gt_model **model, gt_error *error);

/* A model with the task, the spaces and the schema of `like`. Its rules are printed and parsed
 * again, so that it acts exactly as their text does and holds no part that a pass has unlinked. */
gt_status gt_rules_to_model(const gt_rules *rules, const gt_model *like, gt_model **model,
                            gt_error *error);

/* The same, from the text of a function. Comments above it are not read. */
gt_status gt_rules_text_to_model(const gt_text *text, const gt_model *like, gt_model **model,
                                 gt_error *error);

/* Adds the comments above `def`. A soft model gets only those on its task and its actions. */
void gt_rules_print_header(const gt_model *model, gt_text *text);

/* Without START or a task's name, `return 1, 0` reads as a dose and a state for visits, and
 * `return (1, 0)` as one action. If the task shows that they are an action and a state, the model
 * is changed to that reading. */
bool gt_rules_need_rereading(const gt_model *model, const gt_spaces *task);
gt_status gt_rules_reread_for_task(gt_model *model, const gt_spaces *task, gt_error *error);

#endif
