/* Policies in plain double precision, written from their definitions. It shares no arithmetic
 * with the library, and takes only the shape from a policy. */
#ifndef TESTS_ORACLE_H
#define TESTS_ORACLE_H

#include "policy/batch.h"

enum { ORACLE_WIDTH = 128 };

/* The soft outputs for one record, with `parameters` in place of the policy's own. */
void oracle_forward(const gt_policy *policy, const double *parameters, const float *record,
                    double *output);

/* One sample's loss from its outputs and what follows the inputs in its record. */
typedef double (*oracle_loss)(const double *output, int outputs, const float *extras);

/* Checks the value of gt_batch_gradient() against the mean of `loss` plus the objective's
 * penalties, and its gradient against central differences of that, on every kernel. */
void assert_gradient(const gt_policy *policy, const gt_batch *batch, const gt_objective *objective,
                     oracle_loss loss);

/* The mean of -log p(action), for records that hold the action after the inputs. The context is
 * the batch. */
double likelihood_loss(void *context, gt_workspace *work);

#endif
