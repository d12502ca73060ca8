#include "export/diagram_builder.h"

#include "base/floats.h"
#include "base/source.h"

#include <string.h>

/* Columns. A line is broken at the first term or condition past BREAK_AFTER. */
enum { SHORTEST_LINE = 12, BREAK_AFTER = 30, LONGEST_LINE = 60 };

/* A leaf lists every action if there are no more than this. Otherwise it lists the likely ones. */
enum { LISTED_ACTIONS = 5 };
static const double LIKELY = 0.1;

const char GT_DIAGRAM_BREAK[] = "\n\xc2\xa0\xc2\xa0\xc2\xa0\xc2\xa0";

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
    const int first = spaces->action_count == 2 && !spaces->continuous ? 1 : 0;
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

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* Places at which a line may break. The earlier kinds part it into larger parts. */
typedef enum { BETWEEN_ARGUMENTS, BETWEEN_CONDITIONS, BETWEEN_TERMS, NO_BREAK } break_kind;

/* `here` must not be the start of the text. */
static break_kind break_before(const char *here) {
    if (*here == ' ' && here[-1] == ',') {
        return BETWEEN_ARGUMENTS;
    }
    if (starts_with(here, " and ") || starts_with(here, " or ")) {
        return BETWEEN_CONDITIONS;
    }
    return starts_with(here, " + ") || starts_with(here, " - ") ? BETWEEN_TERMS : NO_BREAK;
}

static int depth_change(char c) {
    if (c == '(') {
        return 1;
    }
    return c == ')' ? -1 : 0;
}

/* Whether to break the line before `here`, which lies within `depth` brackets. */
static bool should_break(const char *here, size_t column, int depth) {
    const break_kind kind = column > SHORTEST_LINE ? break_before(here) : NO_BREAK;
    if (kind == NO_BREAK || (kind == BETWEEN_ARGUMENTS && depth == 0)) {
        return false;
    }
    if (depth == 0 && column > BREAK_AFTER) {
        return true;
    }
    /* It also breaks before an argument, condition or term that would make the line too long. */
    int inner_depth = 0;
    for (size_t end = 1; column + end <= LONGEST_LINE; end++) {
        inner_depth += depth_change(here[end]);
        if (here[end] == '\0' || here[end] == '\n' || inner_depth < 0 ||
            (inner_depth == 0 && break_before(&here[end]) <= kind)) {
            return false;
        }
    }
    return true;
}

const char *gt_diagram_keep_text(gt_diagram_builder *builder, gt_text *text) {
    gt_text wrapped = {.failed = text->failed};
    size_t line_start = 0;
    int depth = 0;
    /* `a or b` above `and c` would read as `(a or b) and c`, so each `or` starts a line. */
    const bool has_and = text->length > 0 && strstr(text->data, " and ");
    for (size_t at = 0; at < text->length; at++) {
        const char *here = &text->data[at];
        const bool parts_alternatives = has_and && depth == 0 && starts_with(here, " or ");
        if (parts_alternatives || should_break(here, at - line_start, depth)) {
            gt_text_add(&wrapped, "%s", GT_DIAGRAM_BREAK);
            line_start = at;
        } else if (*here == '\n') {
            line_start = at;
            depth = 0;
        }
        depth += depth_change(*here);
        gt_text_add(&wrapped, "%c", *here);
    }
    const char *kept = gt_arena_copy(&builder->diagram->arena, wrapped.data);
    builder->diagram->arena.failed |= wrapped.failed;
    gt_text_free(&wrapped);
    gt_text_free(text);
    return kept;
}
