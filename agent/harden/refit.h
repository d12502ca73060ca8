/* Making a cascade sparse and hard by gradient descent on the teacher's actions. A refit has three
 * phases: a dense fit, gradual pruning of the weights, and sharpening of the gates. */
#ifndef GT_HARDEN_REFIT_H
#define GT_HARDEN_REFIT_H

#include "config/settings.h"
#include "rules/rules.h"
#include "train/imitation/imitation.h"

/* What all refits of one job share. */
typedef struct {
    const gt_harden_settings *settings;
    const gt_kernel *kernel;
    gt_monitor *monitor;
    gt_journal *journal;             /* may be NULL */
    gt_journal_key key;              /* a digest of the first samples */
    const gt_model *shape;           /* from gt_refit_shape() */
    bool is_trained;                 /* whether the shape's parameters are worth starting from */
    const gt_tiled_dataset *dataset; /* in the shape's normalisation */
} gt_refit_plan;

/* Copies a cascade into the form that refits start from. The copy computes the same, but has
 * constants in its maps, a temperature of 1, and inputs that are scaled as `observed` says. */
gt_status gt_refit_shape(const gt_model *model, const gt_moments *observed, gt_model **shape,
                         gt_error *error);

/* Runs one restart. Restarts differ in their first parameters, their size and their sparsity. */
gt_status gt_refit(const gt_refit_plan *plan, int restart, gt_random random, gt_arena *arena,
                   gt_rules **rules, gt_error *error);

/* Refits what gt_grow() made. */
gt_status gt_refit_grown(const gt_refit_plan *plan, const gt_model *grown, gt_random random,
                         gt_arena *arena, gt_rules **rules, gt_error *error);

/* The CDT paper's discretisation, which prunes at once and learns nothing. Each gate that `level`
 * makes axis-aligned keeps only its largest weight. */
void gt_keep_largest_weights(gt_model *model, int level);

#endif
