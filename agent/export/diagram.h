/* A model as boxes and branches, before any picture format. */
#ifndef GT_EXPORT_DIAGRAM_H
#define GT_EXPORT_DIAGRAM_H

#include "clinical/visits.h"
#include "data/samples.h"
#include "policy/model.h"

/* A heat map shows the heaviest of its rows. */
enum { GT_HEAT_ROWS = 12 };

typedef struct gt_box {
    const char *text; /* lines, each with a newline */
    int action;       /* the index of the one that it takes, or -1 */
    bool returns;
    double share; /* of all steps that come here, or NaN */
    /* A test has both: where it holds, then where not. Assignments may have the first. */
    struct gt_box *children[2];

    int rows, columns; /* of its heat map */
    const char *labels[GT_HEAT_ROWS];
    const char *const *headings; /* [columns], or NULL */
    double *cells;               /* [rows][columns] */
    double hottest;

    double x, y, width, height, span; /* for a format that lays it out */
} gt_box;

typedef struct gt_figure {
    const char *title;
    gt_box *root;
    struct gt_figure *next;
} gt_figure;

typedef struct {
    gt_arena arena;
    const char *title, *caption;
    gt_figure *figures;
} gt_diagram;

/* What branches are counted on: states for a model of a task, or else visits. Either may be NULL.
 */
typedef struct {
    const gt_samples *states;
    const gt_visits *visits;
} gt_traffic;

/* `diagram` must be zeros, and the caller frees its arena. */
gt_status gt_diagram_build(gt_diagram *diagram, const gt_model *model, gt_mode mode,
                           gt_traffic traffic, gt_error *error);

/* As "#rrggbb". */
gt_word gt_box_colour(const gt_box *box);
gt_word gt_cell_colour(const gt_box *box, double value);

/* "yes 37%", or "" for a branch that is no choice. */
gt_word gt_branch_label(const gt_box *parent, int side);

/* Adds up to `length` bytes, as text of XML. */
void gt_text_add_xml(gt_text *text, const char *words, size_t length);

void gt_diagram_to_svg(gt_diagram *diagram, gt_text *text);
void gt_diagram_to_dot(const gt_diagram *diagram, gt_text *text);

#endif
