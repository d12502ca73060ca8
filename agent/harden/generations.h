/* Raising the agreement of a population of rules, generation by generation. A refit leaves many
 * gates idle, in a poor local optimum. So each generation gives the best candidates one more gate
 * where they err, refits these children, and lets them replace the worst candidates. With a
 * teacher, it begins with a round of DAgger. */
#ifndef GT_HARDEN_GENERATIONS_H
#define GT_HARDEN_GENERATIONS_H

#include "harden/refit.h"
#include "harden/selection.h"
#include "train/dataset.h"

typedef struct {
    const gt_refit_plan *refit;
    gt_evaluator *evaluator;
    int threads;
    gt_random random; /* only its branches from 1 << 19 up are used */

    /* For DAgger, which adds to the dataset and to the two views of it. */
    const gt_model *soft; /* whose task and spaces the rules take when they play */
    const gt_dataset_settings *dataset_settings;
    gt_dataset *dataset;
    gt_tiled_dataset *training; /* what the refits read */
    gt_samples *validation;     /* what the evaluator reads */
} gt_generations_plan;

/* Leaves the candidates sorted by agreement, best first. */
gt_status gt_run_generations(const gt_generations_plan *plan, gt_candidate *candidates, int count,
                             gt_error *error);

#endif
