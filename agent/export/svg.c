/* A diagram as SVG. Its font has a fixed width, so that boxes can be sized without measuring it. */
#include "export/diagram.h"

#include <string.h>

static const double LETTER = 7.3;
static const double LINE = 16;
static const double PADDING = 8;
static const double CELL = 52;
static const double GAP = 14;
static const double LEAST_SPAN = 104; /* so that the labels of two branches do not meet */
static const double DROP = 52;
static const double MARGIN = 24;

static double width_of(const char *words, size_t length) {
    double letters = 0;
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)words[i];
        if (byte >= 0xe0) {
            letters += 2; /* The wide scripts take three bytes in UTF-8. */
        } else if ((byte & 0xc0) != 0x80) {
            letters += 1; /* It starts a letter. */
        }
    }
    return LETTER * letters;
}

static double children_span(const gt_box *box) {
    const gt_box *const *children = (const gt_box *const *)box->children;
    return (children[0] ? children[0]->span : 0) + (children[1] ? GAP + children[1]->span : 0);
}

static void measure(gt_box *box) {
    double lines = box->rows + (box->headings != NULL);
    box->width = 0;
    for (const char *line = box->text; *line; line = strchr(line, '\n') + 1, lines++) {
        box->width = fmax(box->width, width_of(line, strcspn(line, "\n")));
    }
    for (int row = 0; row < box->rows; row++) {
        double label = width_of(box->labels[row], strlen(box->labels[row]));
        box->width = fmax(box->width, label + PADDING + CELL * box->columns);
    }
    box->width += 2 * PADDING;
    box->height = LINE * lines + 1.5 * PADDING;
    for (int side = 0; side < 2 && box->children[side]; side++) {
        measure(box->children[side]);
    }
    box->span = fmax(fmax(box->width, LEAST_SPAN), children_span(box));
}

/* Returns the bottom of the subtree. A box stands midway between its children, within its span. */
static double place(gt_box *box, double left, double top) {
    double bottom = top + box->height;
    double next = left + (box->span - children_span(box)) / 2;
    double middle = left + box->span / 2;
    for (int side = 0; side < 2 && box->children[side]; side++) {
        gt_box *child = box->children[side];
        double below = place(child, next, top + box->height + (box->children[1] ? DROP : DROP / 2));
        bottom = fmax(bottom, below);
        next += child->span + GAP;
        middle =
            side == 0 ? child->x + child->width / 2 : (middle + child->x + child->width / 2) / 2;
    }
    box->x = fmin(fmax(left, middle - box->width / 2), left + box->span - box->width);
    box->y = top;
    return bottom;
}

static void add_words(gt_text *text, double x, double y, const char *style, const char *words,
                      size_t length) {
    gt_text_add(text, "<text x=\"%.1f\" y=\"%.1f\"%s>", x, y, style);
    gt_text_add_xml(text, words, length);
    gt_text_add(text, "</text>\n");
}

static const char CENTRED[] = " text-anchor=\"middle\"";

static void add_heat(gt_text *text, const gt_box *box, double top) {
    const double left = box->x + box->width - PADDING - CELL * box->columns;
    for (int column = 0; box->headings && column < box->columns; column++) {
        add_words(text, left + CELL * (column + 0.5), top + 12, CENTRED, box->headings[column],
                  SIZE_MAX);
    }
    if (box->headings) {
        top += LINE;
    }
    for (int row = 0; row < box->rows; row++) {
        const double y = top + LINE * row;
        add_words(text, box->x + PADDING, y + 12, "", box->labels[row], SIZE_MAX);
        for (int column = 0; column < box->columns; column++) {
            const double value = box->cells[row * box->columns + column];
            char digits[32];
            gt_format(digits, sizeof digits, fabs(value) < 100 ? "%.2f" : "%.0f", value);
            gt_text_add(
                text, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.0f\" height=\"%.0f\" fill=\"%s\"/>\n",
                left + CELL * column, y, CELL - 1, LINE - 1, gt_cell_colour(box, value).text);
            add_words(text, left + CELL * (column + 1) - 4, y + 12, " text-anchor=\"end\"", digits,
                      SIZE_MAX);
        }
    }
}

static void add_branch(gt_text *text, const gt_box *box, int side) {
    const gt_box *child = box->children[side];
    const double from[] = {box->x + box->width / 2, box->y + box->height};
    const double to[] = {child->x + child->width / 2, child->y};
    const double half = (from[1] + to[1]) / 2;
    gt_text_add(
        text,
        "<path d=\"M%.1f %.1fC%.1f %.1f %.1f %.1f %.1f %.1f\" fill=\"none\" stroke=\"#9aa5b1\" "
        "stroke-width=\"%.1f\"/>\n",
        from[0], from[1], from[0], half, to[0], half, to[0], to[1],
        isnan(child->share) || !box->children[1] ? 1.5 : 1 + 7 * child->share);
    add_words(text, to[0] + (side ? 8 : -8), to[1] - 6,
              side ? " fill=\"#52606d\" font-size=\"11\""
                   : " fill=\"#52606d\" font-size=\"11\" text-anchor=\"end\"",
              gt_branch_label(box, side).text, SIZE_MAX);
}

/* A box is a group of the branch that leads to it, its children and itself, so that a page can
 * light a path. `parent` may be NULL. */
static void add_box(gt_text *text, const gt_box *box, const gt_box *parent) {
    gt_text_add(text, "<g class=\"box%s\">\n", box->returns ? " end" : "");
    if (parent) {
        add_branch(text, parent, parent->children[1] == box);
    }
    for (int side = 0; side < 2 && box->children[side]; side++) {
        add_box(text, box->children[side], box);
    }
    gt_text_add(text,
                "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" rx=\"%d\" fill=\"%s\" "
                "stroke=\"%s\"/>\n",
                box->x, box->y, box->width, box->height, box->returns ? 12 : 4,
                gt_box_colour(box).text, box->children[1] ? "#323f4b" : "#9aa5b1");
    const bool centred = box->returns || box->children[1];
    double top = box->y + 0.75 * PADDING;
    for (const char *line = box->text; *line; line = strchr(line, '\n') + 1) {
        add_words(text, box->x + (centred ? box->width / 2 : PADDING), top + 12,
                  centred ? CENTRED : "", line, strcspn(line, "\n"));
        top += LINE;
    }
    add_heat(text, box, top);
    gt_text_add(text, "</g>\n");
}

void gt_diagram_to_svg(gt_diagram *diagram, gt_text *text) {
    double width = fmax(1.5 * width_of(diagram->title, strlen(diagram->title)),
                        width_of(diagram->caption, strlen(diagram->caption)));
    for (gt_figure *figure = diagram->figures; figure; figure = figure->next) {
        measure(figure->root);
        width = fmax(width, figure->root->span + 2 * MARGIN);
    }
    double bottom = MARGIN + 2 * LINE;
    for (gt_figure *figure = diagram->figures; figure; figure = figure->next) {
        bottom =
            place(figure->root, MARGIN + (width - figure->root->span) / 2, bottom + 2 * MARGIN);
    }
    width += 2 * MARGIN;
    gt_text_add(text,
                "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.0f\" height=\"%.0f\" "
                "viewBox=\"0 0 %.0f %.0f\" font-size=\"12\" fill=\"#1f2933\" "
                "font-family=\"'DejaVu Sans Mono', Menlo, Consolas, monospace\">\n"
                "<rect width=\"100%%\" height=\"100%%\" fill=\"#ffffff\"/>\n",
                width, bottom + MARGIN, width, bottom + MARGIN);
    add_words(text, MARGIN, MARGIN + 10, " font-size=\"17\" font-weight=\"bold\"", diagram->title,
              SIZE_MAX);
    add_words(text, MARGIN, MARGIN + 2 * LINE, " fill=\"#52606d\"", diagram->caption, SIZE_MAX);
    for (const gt_figure *figure = diagram->figures; figure; figure = figure->next) {
        add_words(text, MARGIN, figure->root->y - 10, " font-weight=\"bold\"", figure->title,
                  SIZE_MAX);
        add_box(text, figure->root, NULL);
    }
    gt_text_add(text, "</svg>\n");
}
