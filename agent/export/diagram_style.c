/* The colours, labels and escapes that both picture formats share. */
#include "export/diagram.h"

#include <string.h>

gt_word gt_box_colour(const gt_box *box) {
    static const gt_word ACTIONS[] = {{"#cfe5f7"}, {"#fde0b8"}, {"#cdebd4"}, {"#efd3e8"},
                                      {"#f7f1b5"}, {"#f6cfc4"}, {"#d9d4f5"}, {"#c8ecec"}};
    if (box->action >= 0) {
        return ACTIONS[box->action % GT_COUNT(ACTIONS)];
    }
    const bool is_test = box->children[1] != NULL;
    return is_test ? (gt_word){"#ffffff"} : (gt_word){"#f1f3f5"};
}

gt_word gt_cell_colour(const gt_box *box, double value) {
    const double heat = box->hottest > 0 ? fabs(value) / box->hottest : 0;
    const int red[] = {235, 110, 90};
    const int blue[] = {95, 155, 220};
    const int *full = value > 0 ? red : blue;
    gt_word colour;
    gt_format(colour.text, sizeof colour.text, "#%02x%02x%02x", 255 - (int)(heat * (255 - full[0])),
              255 - (int)(heat * (255 - full[1])), 255 - (int)(heat * (255 - full[2])));
    return colour;
}

gt_word gt_branch_label(const gt_box *parent, int side) {
    const double percent = 100 * parent->children[side]->share;
    gt_word label = {""};
    if (!parent->children[1]) {
        return label;
    }
    const char *answer = side ? "no" : "yes";
    if (isnan(percent)) {
        gt_format(label.text, sizeof label.text, "%s", answer);
    } else if (percent > 0 && percent < 0.5) {
        gt_format(label.text, sizeof label.text, "%s <1%%", answer);
    } else {
        gt_format(label.text, sizeof label.text, "%s %.0f%%", answer, percent);
    }
    return label;
}

void gt_text_add_xml(gt_text *text, const char *words, size_t length) {
    for (const char *at = words; *at && (size_t)(at - words) < length; at++) {
        if (strchr("&<>\"'\\", *at)) {
            gt_text_add(text, "&#%d;", *at);
        } else {
            gt_text_add_bytes(text, (unsigned char)*at < ' ' ? " " : at, 1);
        }
    }
}
