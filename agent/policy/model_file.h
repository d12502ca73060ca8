/* A model as JSON. docs/files.md has the format, and model.h declares the writing of it. */
#ifndef GT_POLICY_MODEL_FILE_H
#define GT_POLICY_MODEL_FILE_H

#include "policy/model.h"

/* Reads the content of a model file. */
gt_status gt_model_from_json(const json_t *object, gt_model **model, gt_error *error);

#endif
