/* Opens the models, environments and teachers that a command line names. */
#ifndef CLI_INPUTS_H
#define CLI_INPUTS_H

#include "cli.h"

/* Opens the teacher of --teacher. Without that option, it leaves `*teacher` unchanged. */
gt_status open_teacher(const invocation *call, const gt_env *env, gt_teacher **teacher,
                       gt_error *error);

/* Returns whether open_model_env() has an environment that it may open. */
bool has_env(const invocation *call, const gt_model *model);

/* Opens the environment of --env, or else the one that the model was trained for. */
gt_status open_model_env(const invocation *call, const gt_model *model, gt_env **env,
                         gt_error *error);

/* Loads a model. From a run folder it takes the soft model, if there is one, and not the rules. */
gt_status load_soft_model(const char *path, gt_model **model, gt_error *error);

/* Loads the model of the first operand. It takes the soft model if --mode or --thresholds needs it.
 */
gt_status load_model(const invocation *call, gt_model **model, gt_error *error);

/* With --patient or --visit, this gives the model's tree at that visit. Otherwise it is
 * load_model(). */
gt_status load_model_or_visit_tree(const invocation *call, gt_model **model, gt_error *error);

/* Refuses if `option` is given without --patient. */
gt_status require_patient(const invocation *call, const char *option, gt_error *error);

/* Refuses if -o would overwrite an operand, the table of --data, or a file of the model's run. */
gt_status protect_inputs(const invocation *call, gt_error *error);

#endif
