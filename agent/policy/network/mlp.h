/* A multilayer perceptron: the mlp and linear baselines, and PPO's critic. */
#ifndef GT_POLICY_NETWORK_MLP_H
#define GT_POLICY_NETWORK_MLP_H

#include "policy/policy.h"

enum { GT_MAX_HIDDEN_LAYERS = 8, GT_MAX_WIDTH = 1024 };

typedef struct {
    int hidden_layers; /* 0 for a linear policy */
    int widths[GT_MAX_HIDDEN_LAYERS];
    gt_activation activation;
    bool softmax; /* on for discrete actions, and off for continuous ones and for a critic */
} gt_mlp_layout;

typedef struct {
    gt_policy policy;
    gt_mlp_layout layout;
    gt_affine layers[GT_MAX_HIDDEN_LAYERS + 1]; /* the hidden layers, then the output layer */
} gt_mlp;

extern const gt_policy_class gt_mlp_class;

/* Reads hidden layers such as 64x64 into a layout that has none yet. Returns whether it could. */
bool gt_mlp_read_widths(const char *text, gt_mlp_layout *layout);

/* Builds a network with zeros for parameters. */
gt_status gt_mlp_create(const gt_mlp_layout *layout, int inputs, int outputs, gt_arena *arena,
                        gt_policy **policy, gt_error *error);

#endif
