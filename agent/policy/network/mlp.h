/* A dense network: the mlp and linear baselines, and PPO's critic. */
#ifndef GT_POLICY_NETWORK_MLP_H
#define GT_POLICY_NETWORK_MLP_H

#include "policy/policy.h"

enum { GT_MAX_HIDDEN_LAYERS = 8, GT_MAX_WIDTH = 1024 };

typedef struct {
    int hidden_layers;
    int widths[GT_MAX_HIDDEN_LAYERS];
    gt_activation activation;
    bool softmax; /* on for a policy, off for a critic */
} gt_mlp_layout;

typedef struct {
    gt_policy policy;
    gt_mlp_layout layout;
    gt_affine layers[GT_MAX_HIDDEN_LAYERS + 1];
} gt_mlp;

extern const gt_policy_class gt_mlp_class;

gt_status gt_mlp_create(const gt_mlp_layout *layout, int inputs, int outputs, gt_arena *arena,
                        gt_policy **policy, gt_error *error);
gt_status gt_mlp_from_json(const json_t *object, const gt_spaces *spaces, gt_arena *arena,
                           gt_policy **policy, gt_error *error);

/* mlp_batch.c */
void *gt_mlp_allocate(const gt_policy *policy, gt_arena *arena);
void gt_mlp_prepare(gt_workspace *work);
void gt_mlp_forward(gt_workspace *work);
void gt_mlp_backward(gt_workspace *work);
void gt_mlp_collect(gt_workspace *work, float *gradient);

#endif
