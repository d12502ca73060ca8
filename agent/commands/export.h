/* The commands that turn a model into text: its rules, a program or a diagram. The exports that
 * need Python, such as ONNX, are in system/. */
#ifndef GT_COMMANDS_EXPORT_H
#define GT_COMMANDS_EXPORT_H

#include "config/settings.h"

#include <glasstree/model.h>

/* Adds the model in the format that --to names. A diagram shows how often each branch is taken,
 * in --data or else in episodes of `env`, which may be NULL. */
gt_status gt_export_text(const gt_model *model, const gt_env *env, const gt_settings *settings,
                         gt_text *text, gt_error *error);

/* Adds the model as Python source that acts in that inference mode. */
gt_status gt_export_as_python(const gt_model *model, gt_mode mode, gt_text *text, gt_error *error);

#endif
