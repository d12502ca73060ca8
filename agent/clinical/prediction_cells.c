#include "clinical/prediction_cells.h"

#include "data/actions.h"

void gt_add_key_cells(gt_text *text, const char *id, const char *time) {
    gt_csv_add_cell(text, "", id);
    gt_text_add(text, ",");
    gt_csv_add_cell(text, "", time);
    gt_text_add(text, ",");
}

void gt_end_prediction_header(gt_text *text, const gt_spaces *spaces) {
    if (!spaces->continuous) {
        for (int action = 0; action < spaces->action_count; action++) {
            gt_text_add(text, ",");
            gt_action_add_cell(text, "p_", spaces, action);
        }
    }
    gt_text_add(text, "\n");
}

void gt_end_prediction_row(gt_text *text, const gt_spaces *spaces, const double *prediction) {
    gt_action_add_chosen_cells(text, spaces, prediction);
    if (!spaces->continuous) {
        for (int action = 0; action < spaces->action_count; action++) {
            gt_text_add(text, ",%.9g", prediction[action]);
        }
    }
    gt_text_add(text, "\n");
}
