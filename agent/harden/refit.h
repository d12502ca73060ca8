/* Making a cascade hard and sparse by gradient: fit, cut, then sharpen. */
#ifndef GT_HARDEN_REFIT_H
#define GT_HARDEN_REFIT_H

#include "rules/rules.h"
#include "train/imitation.h"

typedef struct {
    const gt_settings *settings;
    const gt_kernel *kernel;
    gt_monitor *monitor;
    const gt_model *shape; /* a cascade with constants in its maps, in the lessons' normalisation */
    bool trained;          /* whether its parameters are worth starting from */
    const gt_tiled_dataset *lessons;
} gt_refit_plan;

/* A copy of a cascade that has constants in its maps, and inputs scaled as `observed` says. An
 * input is centred only if it lies far from 0, since centring gives every feature a constant to
 * print. */
gt_status gt_refit_shape(const gt_model *model, const gt_moments *observed, gt_model **shape,
                         gt_error *error);

/* Start number `index`. Starts differ in their first parameters, their size and their sparsity. */
gt_status gt_refit(const gt_refit_plan *plan, int index, gt_random random, gt_arena *arena,
                   gt_rules **rules, gt_error *error);

/* Refits what gt_grow() made. */
gt_status gt_refit_grown(const gt_refit_plan *plan, const gt_model *grown, gt_random random,
                         gt_arena *arena, gt_rules **rules, gt_error *error);

/* The CDT paper's discretisation: each gate that `level` covers keeps its largest weight. */
void gt_keep_largest_weights(gt_model *model, int level);

#endif
