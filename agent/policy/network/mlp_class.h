/* The hooks of gt_mlp_class, under the file that defines each. policy.h says what they do. */
#ifndef GT_POLICY_NETWORK_MLP_CLASS_H
#define GT_POLICY_NETWORK_MLP_CLASS_H

#include "policy/network/mlp.h"

/* mlp.c */
const char *gt_mlp_family(const gt_policy *policy);
void gt_mlp_print_shape(const gt_policy *policy, gt_text *text);
gt_status gt_mlp_from_spec(const gt_policy_request *request, gt_arena *arena, gt_policy **policy,
                           gt_error *error);
void gt_mlp_randomize(gt_policy *policy, gt_random *random);
json_t *gt_mlp_to_json(const gt_policy *policy);
gt_status gt_mlp_from_json(const json_t *object, const gt_spaces *spaces, gt_arena *arena,
                           gt_policy **policy, gt_error *error);
void gt_mlp_reorder(gt_policy *policy, const int *order);
gt_status gt_mlp_add_inputs(const gt_policy *policy, int inputs, gt_arena *arena, gt_policy **wider,
                            gt_error *error);

/* mlp_inference.c */
void *gt_mlp_allocate_inference(const gt_policy *policy, gt_arena *arena);
void gt_mlp_infer(const gt_policy *policy, gt_mode mode, void *scratch, const double *x,
                  double *output);

/* mlp_batch.c */
void *gt_mlp_allocate(const gt_policy *policy, gt_arena *arena);
void gt_mlp_prepare(gt_workspace *work);
void gt_mlp_forward(gt_workspace *work);
void gt_mlp_backward(gt_workspace *work);
void gt_mlp_collect(gt_workspace *work, float *gradient);

/* mlp_export.c */
void gt_mlp_export_python(const struct gt_model *model, gt_mode mode, gt_text *text);
void gt_mlp_export_c(const struct gt_model *model, gt_mode mode, gt_text *text);

#endif
