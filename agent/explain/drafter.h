/* A diagram while it is being built. */
#ifndef GT_EXPLAIN_DRAFTER_H
#define GT_EXPLAIN_DRAFTER_H

#include "explain/diagram.h"
#include "policy/rules.h"

typedef struct {
    gt_diagram *diagram;
    const gt_model *model;
    double steps; /* NaN with no states */
    gt_figure **last;
    gt_box spare; /* stands in when memory runs out */
    gt_profile profile;
} gt_drafter;

gt_box *gt_drafter_box(gt_drafter *state, const char *text, double visits);
gt_figure *gt_drafter_figure(gt_drafter *state, const char *title);
const char *gt_drafter_action(gt_drafter *state, int index);
/* values: the probabilities, or the amount. It lists the likeliest actions. */
void gt_drafter_prediction(const gt_drafter *state, const double *values, gt_box *box,
                           gt_text *text);
/* Takes over `text`, and breaks its long lines before a term. */
const char *gt_drafter_wrapped(gt_drafter *state, gt_text *text);

/* diagram_rules.c */
gt_status gt_draw_rules(gt_drafter *state, gt_traffic traffic, gt_error *error);

/* diagram_soft.c */
gt_status gt_draw_cascade(gt_drafter *state, gt_mode mode, const gt_samples *states,
                          gt_error *error);
gt_status gt_draw_recurrent(gt_drafter *state, gt_mode mode, const gt_visits *visits,
                            gt_error *error);

#endif
