#include "policy/cascade/class.h"

#include "policy/cascade/to_rules.h"

const gt_policy_class gt_cascade_class = {
    .name = "tree",
    .table_use = GT_TABLE_FORBIDDEN,
    .family = gt_cascade_family,
    .print_shape = gt_cascade_print_shape,
    .count_conditions = gt_cascade_count_conditions,
    .from_spec = gt_cascade_from_spec,
    .randomize = gt_cascade_randomize,
    .to_json = gt_cascade_to_json,
    .from_json = gt_cascade_from_json,
    .reorder = gt_cascade_reorder,
    .add_inputs = gt_cascade_add_inputs,
    .allocate_inference = gt_cascade_allocate_inference,
    .infer = gt_cascade_infer,
    .allocate = gt_cascade_allocate,
    .prepare = gt_cascade_prepare,
    .forward = gt_cascade_forward,
    .backward = gt_cascade_backward,
    .collect = gt_cascade_collect,
    .count_traffic = gt_cascade_count_traffic,
    .split_penalty = gt_cascade_split_penalty,
    .to_rules = gt_cascade_to_rules,
    .export_python = gt_cascade_export_python,
    .export_c = gt_cascade_export_c,
};
