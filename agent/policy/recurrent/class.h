/* The hooks of gt_recurrent_class, under the file that defines each. policy.h says what they do. */
#ifndef GT_POLICY_RECURRENT_CLASS_H
#define GT_POLICY_RECURRENT_CLASS_H

#include "policy/recurrent/recurrent.h"

/* recurrent.c */
int gt_recurrent_count_conditions(const gt_policy *policy);
int gt_recurrent_count_predicted_inputs(const gt_policy *policy);
void gt_recurrent_randomize(gt_policy *policy, gt_random *random);
void gt_recurrent_lengthen_memory(gt_policy *policy);

/* spec.c */
const char *gt_recurrent_family(const gt_policy *policy);
void gt_recurrent_print_shape(const gt_policy *policy, gt_text *text);
gt_status gt_recurrent_from_spec(const gt_policy_request *request, gt_arena *arena,
                                 gt_policy **policy, gt_error *error);

/* file.c */
json_t *gt_recurrent_to_json(const gt_policy *policy);
gt_status gt_recurrent_from_json(const json_t *object, const gt_spaces *spaces, gt_arena *arena,
                                 gt_policy **policy, gt_error *error);

/* inputs.c */
void gt_recurrent_reorder(gt_policy *policy, const int *order);
gt_status gt_recurrent_add_inputs(const gt_policy *policy, int inputs, gt_arena *arena,
                                  gt_policy **wider, gt_error *error);

/* inference.c */
void *gt_recurrent_allocate_inference(const gt_policy *policy, gt_arena *arena);
void gt_recurrent_infer(const gt_policy *policy, gt_mode mode, void *scratch, const double *x,
                        double *output);

/* batch.c */
void *gt_recurrent_allocate(const gt_policy *policy, gt_arena *arena);
void gt_recurrent_prepare(gt_workspace *work);
void gt_recurrent_forward(gt_workspace *work);
void gt_recurrent_backward(gt_workspace *work);
void gt_recurrent_collect(gt_workspace *work, float *gradient);
void gt_recurrent_count_traffic(gt_workspace *work);
double gt_recurrent_split_penalty(gt_workspace *work, double strength);

/* loss.c */
double gt_recurrent_loss(void *context, gt_workspace *work);

/* export_python.c */
void gt_recurrent_export_python(const struct gt_model *model, gt_mode mode, gt_text *text);
void gt_recurrent_export_python_step(const struct gt_model *model, gt_mode mode, gt_text *text);

#endif
