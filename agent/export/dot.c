/* A diagram for Graphviz. Every label is HTML-like, so that one escape serves all. */
#include "export/diagram.h"

#include <string.h>

static void add_heat(gt_text *text, const gt_box *box) {
    for (int column = 0; box->headings && column < box->columns; column++) {
        gt_text_add(text, "%s<td>", column ? "" : "<tr><td></td>");
        gt_text_add_xml(text, box->headings[column], SIZE_MAX);
        gt_text_add(text, "</td>%s", column + 1 == box->columns ? "</tr>" : "");
    }
    for (int row = 0; row < box->rows; row++) {
        gt_text_add(text, "<tr><td align=\"left\">");
        gt_text_add_xml(text, box->labels[row], SIZE_MAX);
        gt_text_add(text, "</td>");
        for (int column = 0; column < box->columns; column++) {
            double value = box->cells[row * box->columns + column];
            gt_text_add(text, "<td align=\"right\" bgcolor=\"%s\">%.2f</td>",
                        gt_cell_colour(box, value).text, value);
        }
        gt_text_add(text, "</tr>");
    }
}

/* Returns the box's number. */
static int add_box(gt_text *text, const gt_box *box, int *count) {
    const int number = (*count)++;
    gt_text_add(text, "    n%d [fillcolor=\"%s\", label=<<table border=\"0\" cellspacing=\"1\">",
                number, gt_box_colour(box).text);
    for (const char *line = box->text; *line; line = strchr(line, '\n') + 1) {
        gt_text_add(text, "<tr><td align=\"left\" colspan=\"%d\">", 1 + box->columns);
        gt_text_add_xml(text, line, strcspn(line, "\n"));
        gt_text_add(text, "</td></tr>");
    }
    add_heat(text, box);
    gt_text_add(text, "</table>>];\n");
    for (int side = 0; side < 2 && box->children[side]; side++) {
        const double share = box->children[side]->share;
        int child = add_box(text, box->children[side], count);
        gt_text_add(text, "    n%d -> n%d [label=\" %s\", penwidth=%.1f];\n", number, child,
                    gt_branch_label(box, side).text, isnan(share) ? 1 : 1 + 4 * share);
    }
    return number;
}

void gt_diagram_to_dot(const gt_diagram *diagram, gt_text *text) {
    gt_text_add(text,
                "digraph policy {\n  graph [fontname=monospace, labelloc=t, ordering=out, label=<");
    gt_text_add_xml(text, diagram->title, SIZE_MAX);
    gt_text_add(text,
                "<br/>%s>];\n"
                "  node [fontname=monospace, shape=box, style=\"rounded,filled\"];\n"
                "  edge [fontname=monospace, color=\"#9aa5b1\", arrowhead=none];\n",
                diagram->caption);
    int count = 0;
    for (const gt_figure *figure = diagram->figures; figure; figure = figure->next) {
        gt_text_add(text, "  subgraph cluster_%d {\n    label=\"%s\";\n    color=\"#e4e7eb\";\n",
                    count, figure->title);
        add_box(text, figure->root, &count);
        gt_text_add(text, "  }\n");
    }
    gt_text_add(text, "}\n");
}
