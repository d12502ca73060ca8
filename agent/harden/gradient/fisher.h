/* Changing the numbers of rules for continuous actions by what each does to the actions. The Fisher
 * matrix of a Gaussian policy holds that: it is the Gauss-Newton matrix of its means.
 *
 * scales: [outputs], the unit in which each action is measured */
#ifndef GT_HARDEN_GRADIENT_FISHER_H
#define GT_HARDEN_GRADIENT_FISHER_H

#include "data/samples.h"
#include "rules/rules.h"

/* Moves the numbers so that each sample's action changes by `rate` times its label, by least
 * squares. With an advantage times the exploration noise for a label, this is a step of the natural
 * policy gradient (Kakade 2001). The step is shortened if need be, so that the actions move by no
 * more than `max_distance` in root mean square, counted in their scales. */
gt_status gt_fisher_step(gt_rules *rules, const double *scales, const gt_samples *changes,
                         double rate, double max_distance, gt_error *error);

/* Sets `count` numbers to 0. Each is the one that the others can best make up for in those states,
 * and they do so, as in Optimal Brain Surgeon (Hassibi and Stork 1993). */
gt_status gt_fisher_prune(gt_rules *rules, const double *scales, const gt_samples *states,
                          int count, gt_error *error);

#endif
