/* Fitting the numbers of any rules to the actions of samples, without changing their structure.
 *
 * As in tree alternating optimisation (Carreira-Perpinan and Tavallali 2018), a condition learns
 * only from the samples in which its outcome changes the loss, and learns to give the better one.
 * That is a logistic regression on its margin. Continuous actions add their squared errors. All of
 * these are solved together by Gauss-Newton steps, since conditions share features. */
#ifndef GT_HARDEN_FORMULA_FIT_H
#define GT_HARDEN_FORMULA_FIT_H

#include "data/samples.h"
#include "rules/rules.h"
#include "train/journal.h"

typedef struct {
    const gt_spaces *spaces;
    const gt_samples *samples;
    int max_samples; /* It reads this many, evenly spaced. */
    int steps;
    gt_journal *journal; /* may be NULL */
} gt_fit_plan;

/* Leaves the rules with the lowest loss that it met, and with unit scales. */
gt_status gt_fit_numbers(const gt_fit_plan *plan, gt_rules *rules, gt_error *error);

#endif
