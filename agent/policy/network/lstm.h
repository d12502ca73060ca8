/* An LSTM with a linear output layer: the black-box baseline for sequences. Its memory is the cell
 * state, then the hidden state. */
#ifndef GT_POLICY_NETWORK_LSTM_H
#define GT_POLICY_NETWORK_LSTM_H

#include "policy/policy.h"

enum { GT_MAX_LSTM_UNITS = 1024 };

typedef struct {
    gt_policy policy;
    int units;
    bool softmax; /* on for discrete actions */
    /* From [hidden state, inputs] to the input, forget and output gates and the candidate cell
     * state, `units` rows each. */
    gt_affine gates;
    gt_affine head; /* from the new hidden state to the outputs */
} gt_lstm;

extern const gt_policy_class gt_lstm_class;

#endif
