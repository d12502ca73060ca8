/* What the files that draw each kind of policy share: adding boxes and figures to a diagram. */
#ifndef GT_EXPORT_DIAGRAM_BUILDER_H
#define GT_EXPORT_DIAGRAM_BUILDER_H

#include "export/diagram.h"
#include "policy/actor.h"

typedef struct {
    gt_diagram *diagram;
    const gt_model *model;
    double steps;            /* that branches are counted on; NaN with none */
    gt_figure **next_figure; /* where the next figure is linked in */
    gt_box spare;            /* stands in when memory runs out, which the arena reports later */
    gt_profile profile;      /* of rules */
} gt_diagram_builder;

/* A new box that `visits` steps reach. It never returns NULL. */
gt_box *gt_diagram_add_box(gt_diagram_builder *builder, const char *text, double visits);

/* Returns NULL if memory runs out. */
gt_figure *gt_diagram_add_figure(gt_diagram_builder *builder, const char *title);

/* The line that names a discrete action. */
const char *gt_diagram_action_label(gt_diagram_builder *builder, int index);

/* Makes `box` a leaf, and adds its prediction to `text`. `values` are the actions' probabilities,
 * of which the likeliest are listed, or the continuous action. */
void gt_diagram_add_prediction(const gt_diagram_builder *builder, const double *values, gt_box *box,
                               gt_text *text);

/* Frees `text`, and returns a copy in the diagram's arena, with long lines broken before a term. */
const char *gt_diagram_keep_text(gt_diagram_builder *builder, gt_text *text);

/* Takes the step of a sample, in the slot of its episode. The actor has one for each episode. */
static inline void gt_diagram_follow(gt_actor *actor, const gt_samples *states, int index) {
    const float *sample = gt_sample_at(states, index);
    gt_actor_act(actor, (int)sample[states->inputs + GT_SAMPLE_EPISODE], sample,
                 gt_sample_allowed(states, sample));
}

/* diagram_rules.c */
gt_status gt_draw_rules(gt_diagram_builder *builder, gt_traffic traffic, gt_error *error);

/* diagram_soft.c */
gt_status gt_draw_cascade(gt_diagram_builder *builder, gt_mode mode, const gt_samples *states,
                          gt_error *error);
gt_status gt_draw_recurrent(gt_diagram_builder *builder, gt_mode mode, gt_traffic counted,
                            gt_error *error);

/* A line break, and an indentation of no-break spaces, which SVG and Graphviz keep. */
extern const char GT_DIAGRAM_BREAK[];

#endif
