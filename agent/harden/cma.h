/* CMA-ES (Hansen 2016), which maximises a function of real numbers from its values alone. Each
 * generation draws points from a normal distribution. The mean moves towards the best of them, and
 * the step size and the covariance adapt so that such moves become likelier.
 *
 * It differs from the tutorial in three ways:
 * - It adapts a factor of the covariance, and so decomposes nothing (Beyer and Sendhoff 2017).
 * - The diagonal learns at the faster rate of separable CMA-ES (Ros and Hansen 2008). Above
 *   GT_CMA_FULL_DIMENSIONS, nothing else is learnt.
 * - Points come in mirrored pairs, which lowers the noise of a move. */
#ifndef GT_HARDEN_CMA_H
#define GT_HARDEN_CMA_H

#include "base/arena.h"
#include "base/random.h"

enum { GT_CMA_POPULATION = 24, GT_CMA_FULL_DIMENSIONS = 100 };

/* A point is mean + step_size * factor * normal, where `normal` is standard normal. */
typedef struct {
    int dimensions;
    double *mean; /* [dimensions] */
    double step_size;
    double *factor; /* [dimensions][dimensions], or only its diagonal */

    double *points;  /* [GT_CMA_POPULATION][dimensions]: this generation */
    double *normals; /* [GT_CMA_POPULATION][dimensions]: what they were made from */

    /* Fading sums of the mean's moves, in the space of the normals. Each is [dimensions]. */
    double *step_path, *covariance_path;
    double *scratch; /* [dimensions] */
} gt_cma;

/* Starts with a mean of zeros, and a standard deviation of `step_size` in every direction. */
gt_status gt_cma_init(gt_cma *cma, int dimensions, double step_size, gt_arena *arena,
                      gt_error *error);

/* Draws a generation. */
void gt_cma_draw(gt_cma *cma, gt_random *random);

static inline const double *gt_cma_point(const gt_cma *cma, int index) {
    return &cma->points[index * cma->dimensions];
}

/* Learns from the values of the points. Only their order matters, and if all are equal, nothing
 * changes. values: [GT_CMA_POPULATION] */
void gt_cma_update(gt_cma *cma, const double *values);

/* The geometric mean of the coordinates' standard deviations. */
double gt_cma_mean_std(const gt_cma *cma);

/* Spearman's correlation between two measurements of a generation, which tells how much of their
 * order is more than noise. It is NaN if either has only ties. Each is [GT_CMA_POPULATION]. */
double gt_cma_rank_correlation(const double *first, const double *second);

#endif
