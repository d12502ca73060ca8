/* The exports that need no Python. */
#ifndef GT_COMMANDS_EXPORT_H
#define GT_COMMANDS_EXPORT_H

#include "config/settings.h"

#include <glasstree/model.h>

/* Adds the model as the option to asks. `env` may be NULL. */
gt_status gt_export_text(const gt_model *model, const gt_env *env, const gt_settings *settings,
                         gt_text *made, gt_error *error);

#endif
