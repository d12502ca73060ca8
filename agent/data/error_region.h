/* Finding the threshold on one input that best sets apart the steps on which a policy errs. */
#ifndef GT_DATA_ERROR_REGION_H
#define GT_DATA_ERROR_REGION_H

#include "base/arena.h"

typedef struct {
    int inputs;
    int count;
    const float **observations; /* [count][inputs] */
    double *errors;             /* [count], none of them negative */
    int max_sorted;             /* the quantiles come from up to this many evenly spaced steps */
} gt_step_errors;

/* The steps on one side of a threshold. */
typedef struct {
    int input;
    bool is_above;
    double threshold;
    double step_share, error_share;
} gt_error_region;

static inline bool gt_error_region_contains(const gt_error_region *region,
                                            const float *observation) {
    return (observation[region->input] > region->threshold) == region->is_above;
}

/* It is proportional to the correlation between being in the region and erring. */
double gt_error_region_contrast(const gt_error_region *region);

/* Finds the region of the highest contrast, with a round threshold. Its contrast is 0 if there are
 * hardly any errors, or if no threshold sets them apart. An error is 0 or 1 for a discrete action.
 * For a `continuous` one, it is the squared error in half ranges of the action. */
gt_status gt_error_region_find(const gt_step_errors *steps, bool continuous, gt_arena *arena,
                               gt_error_region *region, gt_error *error);

#endif
