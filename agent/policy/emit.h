/* The pieces of generated Python and C that the kinds of policy and agent/export share. Each
 * function adds to `text`. */
#ifndef GT_POLICY_EMIT_H
#define GT_POLICY_EMIT_H

#include "policy/model.h"

/* Numbers with commas between, as both languages write them. */
void gt_emit_numbers(gt_text *text, const double *values, int count);

/* A list of numbers on one line. */
void gt_emit_python_list(gt_text *text, const float *values, int count);

/* A list with one row of the map on each line, then a comma. A row starts with its bias, or 0. */
void gt_emit_python_matrix(gt_text *text, gt_affine map, int indent);

/* The functions _dot(), _argmax() and _normalize(). The frame calls the last two, so every soft
 * policy adds them once. */
void gt_emit_python_helpers(gt_text *text);

/* The function _check(), which raises for values that have no action. */
void gt_emit_python_check(gt_text *text);

/* The array of doubles `name`. */
void gt_emit_c_vector(gt_text *text, const char *name, const float *values, int count);

/* The array of doubles `name`_`index`, with a map's rows. A row starts with its bias, or 0. */
void gt_emit_c_matrix(gt_text *text, const char *name, int index, gt_affine map);

/* The functions affine() and argmax(). The frame calls argmax(), so every soft policy adds them
 * once. */
void gt_emit_c_helpers(gt_text *text);

/* The signature of choose(), the C function from a valid observation to the model's action. It
 * returns a tuple as its number. The frame adds the public functions around it. */
const char *gt_emit_c_signature(const gt_model *model);

#endif
