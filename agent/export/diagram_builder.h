/* A diagram while it is being built. */
#ifndef GT_EXPORT_DIAGRAM_BUILDER_H
#define GT_EXPORT_DIAGRAM_BUILDER_H

#include "export/diagram.h"
#include "rules/evaluate.h"
#include "rules/rules.h"

typedef struct {
    gt_diagram *diagram;
    const gt_model *model;
    double steps; /* NaN with no states */
    gt_figure **last;
    gt_box spare; /* stands in when memory runs out */
    gt_profile profile;
} gt_diagram_builder;

gt_box *gt_diagram_builder_box(gt_diagram_builder *state, const char *text, double visits);
gt_figure *gt_diagram_builder_figure(gt_diagram_builder *state, const char *title);
const char *gt_diagram_builder_action(gt_diagram_builder *state, int index);
/* values: the probabilities, or the amount. It lists the likeliest actions. */
void gt_diagram_builder_prediction(const gt_diagram_builder *state, const double *values,
                                   gt_box *box, gt_text *text);
/* Takes over `text`, and breaks its long lines before a term. */
const char *gt_diagram_builder_wrapped(gt_diagram_builder *state, gt_text *text);

/* diagram_rules.c */
gt_status gt_draw_rules(gt_diagram_builder *state, gt_traffic traffic, gt_error *error);

/* diagram_soft.c */
gt_status gt_draw_cascade(gt_diagram_builder *state, gt_mode mode, const gt_samples *states,
                          gt_error *error);
gt_status gt_draw_recurrent(gt_diagram_builder *state, gt_mode mode, const gt_visits *visits,
                            gt_error *error);

#endif
