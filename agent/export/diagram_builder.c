#include "export/diagram_builder.h"

#include "base/floats.h"
#include "base/source.h"

#include <string.h>

/* A line is broken at the first term past this column. */
enum { BREAK_AFTER = 30 };

/* A leaf lists every action if there are no more than this. Otherwise it lists the likely ones. */
enum { LISTED_ACTIONS = 5 };
static const double LIKELY = 0.1;

/* No-break spaces, which SVG and Graphviz keep. */
static const char INDENTED_BREAK[] = "\n\xc2\xa0\xc2\xa0\xc2\xa0\xc2\xa0";

gt_box *gt_diagram_add_box(gt_diagram_builder *builder, const char *text, double visits) {
    gt_box *box = GT_NEW(&builder->diagram->arena, gt_box, 1);
    if (!box) {
        box = &builder->spare;
    }
    *box = (gt_box){.text = text, .action = -1, .share = visits / builder->steps};
    return box;
}

gt_figure *gt_diagram_add_figure(gt_diagram_builder *builder, const char *title) {
    gt_figure *figure = GT_NEW(&builder->diagram->arena, gt_figure, 1);
    if (figure) {
        figure->title = title;
        *builder->next_figure = figure;
        builder->next_figure = &figure->next;
    }
    return figure;
}

/* An action whose name is only a number reads better as "action 1". */
static const char *action_prefix(const char *name) {
    double number = 0;
    return gt_parse_number(name, &number) ? "action " : "";
}

const char *gt_diagram_action_label(gt_diagram_builder *builder, int index) {
    const char *name = builder->model->spaces.action_names[index];
    return gt_arena_format(&builder->diagram->arena, "%s%s\n", action_prefix(name), name);
}

void gt_diagram_add_prediction(const gt_diagram_builder *builder, const double *values, gt_box *box,
                               gt_text *text) {
    const gt_spaces *spaces = &builder->model->spaces;
    box->action = spaces->continuous ? -1 : gt_argmax(values, spaces->action_count);
    box->returns = true;

    /* Of two actions, the second's probability says it all. */
    const int first = spaces->action_count == 2 ? 1 : 0;
    for (int k = first; k < spaces->action_count; k++) {
        if (spaces->action_count > LISTED_ACTIONS && k != box->action && values[k] < LIKELY) {
            continue;
        }
        gt_text_add(text, "%s", action_prefix(spaces->action_names[k]));
        gt_text_add_comment(text, spaces->action_names[k]);
        if (spaces->continuous) {
            gt_text_add(text, " = %.4g\n", values[k]);
        } else {
            gt_text_add(text, ": %.3g%%\n", 100 * values[k]);
        }
    }
}

const char *gt_diagram_keep_text(gt_diagram_builder *builder, gt_text *text) {
    gt_text wrapped = {.failed = text->failed};
    size_t line_start = 0;
    for (size_t at = 0; at < text->length; at++) {
        const char *here = &text->data[at];
        const bool starts_term = strncmp(here, " + ", 3) == 0 || strncmp(here, " - ", 3) == 0;
        if (starts_term && at - line_start > BREAK_AFTER) {
            gt_text_add(&wrapped, "%s", INDENTED_BREAK);
            line_start = at;
        } else if (*here == '\n') {
            line_start = at;
        }
        gt_text_add(&wrapped, "%c", *here);
    }
    const char *kept = gt_arena_copy(&builder->diagram->arena, wrapped.data);
    builder->diagram->arena.failed |= wrapped.failed;
    gt_text_free(&wrapped);
    gt_text_free(text);
    return kept;
}
