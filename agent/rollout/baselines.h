/* Whether a model learnt anything: it is played beside policies that read no observation. */
#ifndef GT_ROLLOUT_BASELINES_H
#define GT_ROLLOUT_BASELINES_H

#include "rollout/play.h"

typedef struct {
    const gt_model *model;
    gt_mode mode;
    const gt_env *env;
    int64_t first_seed;
    const gt_score *score;         /* of the model, on episodes from that seed */
    const gt_score *teacher_score; /* on the same episodes; may be NULL */
    const char *advice;            /* what the note tells the user to try */
    gt_monitor *monitor;
} gt_baseline_plan;

/* Adds a note unless the model clearly beats constant actions and random ones on the same
 * episodes. A few episodes settle most cases. Adds the steps that it plays to `steps`. */
gt_status gt_check_against_baselines(const gt_baseline_plan *plan, gt_text *notes, int64_t *steps,
                                     gt_error *error);

#endif
