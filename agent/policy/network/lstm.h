/* An LSTM with a linear output: the black-box baseline for recorded decisions. Its memory is [cell,
 * hidden]. */
#ifndef GT_POLICY_NETWORK_LSTM_H
#define GT_POLICY_NETWORK_LSTM_H

#include "policy/policy.h"

typedef struct {
    gt_policy policy;
    int units;
    bool softmax;
    gt_affine gates; /* from [hidden, inputs] to the input, forget and output gates, and the news */
    gt_affine head;
} gt_lstm;

extern const gt_policy_class gt_lstm_class;

gt_status gt_lstm_create(int units, const gt_spaces *spaces, gt_arena *arena, gt_policy **policy,
                         gt_error *error);
gt_status gt_lstm_from_json(const json_t *object, const gt_spaces *spaces, gt_arena *arena,
                            gt_policy **policy, gt_error *error);

#endif
