#include "policy/network/mlp_class.h"

const gt_policy_class gt_mlp_class = {
    .name = "mlp",
    .table_use = GT_TABLE_OPTIONAL,
    .family = gt_mlp_family,
    .print_shape = gt_mlp_print_shape,
    .from_spec = gt_mlp_from_spec,
    .randomize = gt_mlp_randomize,
    .to_json = gt_mlp_to_json,
    .from_json = gt_mlp_from_json,
    .reorder = gt_mlp_reorder,
    .add_inputs = gt_mlp_add_inputs,
    .allocate_inference = gt_mlp_allocate_inference,
    .infer = gt_mlp_infer,
    .allocate = gt_mlp_allocate,
    .prepare = gt_mlp_prepare,
    .forward = gt_mlp_forward,
    .backward = gt_mlp_backward,
    .collect = gt_mlp_collect,
    .export_python = gt_mlp_export_python,
    .export_c = gt_mlp_export_c,
};
