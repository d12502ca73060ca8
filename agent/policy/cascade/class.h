/* The hooks of gt_cascade_class, under the file that defines each. policy.h says what they do. */
#ifndef GT_POLICY_CASCADE_CLASS_H
#define GT_POLICY_CASCADE_CLASS_H

#include "policy/cascade/cascade.h"

/* cascade.c */
int gt_cascade_count_conditions(const gt_policy *policy);
void gt_cascade_randomize(gt_policy *policy, gt_random *random);
void gt_cascade_reorder(gt_policy *policy, const int *order);

/* edit.c */
gt_status gt_cascade_add_inputs(const gt_policy *policy, int inputs, gt_arena *arena,
                                gt_policy **wider, gt_error *error);

/* spec.c */
const char *gt_cascade_family(const gt_policy *policy);
void gt_cascade_print_shape(const gt_policy *policy, gt_text *text);
gt_status gt_cascade_from_spec(const gt_policy_request *request, gt_arena *arena,
                               gt_policy **policy, gt_error *error);

/* file.c */
json_t *gt_cascade_to_json(const gt_policy *policy);
gt_status gt_cascade_from_json(const json_t *object, const gt_spaces *spaces, gt_arena *arena,
                               gt_policy **policy, gt_error *error);

/* inference.c */
void *gt_cascade_allocate_inference(const gt_policy *policy, gt_arena *arena);
void gt_cascade_infer(const gt_policy *policy, gt_mode mode, void *scratch, const double *x,
                      double *output);

/* batch.c */
void *gt_cascade_allocate(const gt_policy *policy, gt_arena *arena);
void gt_cascade_prepare(gt_workspace *work);
void gt_cascade_forward(gt_workspace *work);
void gt_cascade_backward(gt_workspace *work);
void gt_cascade_collect(gt_workspace *work, float *gradient);
void gt_cascade_count_traffic(gt_workspace *work);
double gt_cascade_split_penalty(gt_workspace *work, double strength);

/* export_python.c and export_c.c */
void gt_cascade_export_python(const struct gt_model *model, gt_mode mode, gt_text *text);
void gt_cascade_export_c(const struct gt_model *model, gt_mode mode, gt_text *text);

#endif
