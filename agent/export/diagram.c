#include "export/diagram.h"

#include "base/floats.h"
#include "base/source.h"
#include "export/diagram_builder.h"
#include "policy/cascade/cascade.h"
#include "policy/recurrent/recurrent.h"

#include "policy/rules_policy.h"
#include "policy/spec.h"

#include <string.h>

enum { BREAK_AFTER = 30, LISTED_ACTIONS = 5 };

gt_box *gt_diagram_builder_box(gt_diagram_builder *state, const char *text, double visits) {
    gt_box *box = GT_NEW(&state->diagram->arena, gt_box, 1);
    box = box ? box : &state->spare;
    *box = (gt_box){.text = text, .action = -1, .share = visits / state->steps};
    return box;
}

gt_figure *gt_diagram_builder_figure(gt_diagram_builder *state, const char *title) {
    gt_figure *figure = GT_NEW(&state->diagram->arena, gt_figure, 1);
    if (figure) {
        figure->title = title;
        *state->last = figure;
        state->last = &figure->next;
    }
    return figure;
}

const char *gt_diagram_builder_action(gt_diagram_builder *state, int index) {
    const gt_spaces *spaces = &state->model->spaces;
    const char *name = spaces->action_names[index];
    double number = 0;
    return gt_arena_format(&state->diagram->arena, "%s%s\n",
                           gt_parse_number(name, &number) ? "action " : "", name);
}

void gt_diagram_builder_prediction(const gt_diagram_builder *state, const double *values,
                                   gt_box *box, gt_text *text) {
    const gt_spaces *spaces = &state->model->spaces;
    box->action = spaces->continuous ? -1 : gt_argmax(values, spaces->action_count);
    box->returns = true;
    for (int k = spaces->action_count == 2; k < spaces->action_count; k++) {
        double number = 0;
        if (spaces->action_count <= LISTED_ACTIONS || k == box->action ||
            values[k] >= 1.0 / LISTED_ACTIONS / 2) {
            gt_text_add(text, "%s",
                        gt_parse_number(spaces->action_names[k], &number) ? "action " : "");
            gt_text_add_comment(text, spaces->action_names[k]);
            gt_text_add(text, spaces->continuous ? " = %.4g\n" : ": %.3g%%\n",
                        spaces->continuous ? values[k] : 100 * values[k]);
        }
    }
}

const char *gt_diagram_builder_wrapped(gt_diagram_builder *state, gt_text *text) {
    gt_text wrapped = {.failed = text->failed};
    for (size_t at = 0, line = 0; at < text->length; at++) {
        const char *here = &text->data[at];
        bool breaks = (strncmp(here, " + ", 3) == 0 || strncmp(here, " - ", 3) == 0) &&
                      at - line > BREAK_AFTER;
        /* The indent is of no-break spaces, which SVG and Graphviz keep. */
        gt_text_add(&wrapped, "%s%c", breaks ? "\n\xc2\xa0\xc2\xa0\xc2\xa0\xc2\xa0" : "", *here);
        line = breaks || *here == '\n' ? at : line;
    }
    const char *kept = gt_arena_copy(&state->diagram->arena, wrapped.data);
    state->diagram->arena.failed |= wrapped.failed;
    gt_text_free(&wrapped);
    gt_text_free(text);
    return kept;
}

gt_status gt_diagram_build(gt_diagram *diagram, const gt_model *model, gt_mode mode,
                           gt_traffic traffic, gt_error *error) {
    const gt_policy_class *kind = model->policy->kind;
    const bool hard = kind == &gt_rules_class;
    if (!hard && kind != &gt_cascade_class && kind != &gt_recurrent_class) {
        return GT_REFUSE(error, "a network has no tree to draw; make one with `glasstree harden`");
    }
    const int steps = traffic.visits   ? traffic.visits->count
                      : traffic.states ? traffic.states->count
                                       : 0;
    gt_diagram_builder state = {diagram, model, steps > 0 ? (double)steps : NAN, &diagram->figures};
    GT_TRY(hard                        ? gt_draw_rules(&state, traffic, error)
           : kind == &gt_cascade_class ? gt_draw_cascade(&state, mode, traffic.states, error)
                                       : gt_draw_recurrent(&state, mode, traffic.visits, error));

    gt_text text = {0};
    const char *subject = model->schema ? model->schema->action : model->env;
    gt_text_add(&text, "%s%s", subject ? subject : "", subject ? ": " : "");
    gt_policy_name(model->policy, &text);
    diagram->title = gt_diagram_builder_wrapped(&state, &text);
    gt_text_add(&text, "%s",
                hard ? "" : "Weights apply to normalised inputs: red adds, blue subtracts. ");
    gt_text_add(&text,
                steps > 0 ? "Branches show their share of %d %s." : "No%.0d %s were counted.",
                steps, model->schema ? "visits" : "steps");
    diagram->caption = gt_diagram_builder_wrapped(&state, &text);
    return gt_arena_check(&diagram->arena, error);
}
