#include "clinical/scores/out_of_fold.h"

#include "clinical/follow.h"
#include "clinical/prediction_cells.h"
#include "data/actions.h"

#include <string.h>

gt_status gt_out_of_fold_add(gt_out_of_fold *table, const gt_model *model, gt_patients held_out,
                             gt_arena *scratch, gt_error *error) {
    gt_visits *visits = table->visits;
    const size_t outputs = (size_t)visits->spaces.action_count;
    if (!table->predictions) {
        table->predictions =
            gt_arena_alloc(&visits->arena, (size_t)visits->count, outputs * sizeof(double));
        GT_TRY(gt_arena_check(&visits->arena, error));
    }
    gt_follower follower;
    GT_TRY(gt_follower_open(&follower, model, visits, NULL, scratch, error));
    for (int i = 0; i < held_out.count; i++) {
        const int patient = held_out.indices[i];
        for (int index = visits->starts[patient]; index < visits->starts[patient + 1]; index++) {
            memcpy(&table->predictions[(size_t)index * outputs],
                   gt_follow(&follower, &visits->visits[index]), outputs * sizeof(double));
        }
    }
    return gt_actor_check(&follower.actor, error);
}

static void add_row(const gt_out_of_fold *table, int index, gt_text *text) {
    const gt_visits *visits = table->visits;
    const gt_spaces *spaces = &visits->spaces;
    const gt_visit *visit = &visits->visits[index];
    const int fold = table->folds->fold_of_patient[gt_visits_find(visits, visit->id)];
    gt_add_key_cells(text, visit->id, visit->time);
    gt_csv_add_cell(text, "", table->folds->names[fold]);
    gt_text_add(text, ",");
    if (!isnan(gt_visit_action(visit))) {
        gt_action_add_cell(text, "", spaces, gt_visit_action(visit));
    }
    gt_text_add(text, ",");
    gt_end_prediction_row(text, spaces,
                          &table->predictions[(size_t)index * (size_t)spaces->action_count]);
}

void gt_out_of_fold_to_csv(const gt_out_of_fold *table, gt_text *text) {
    const gt_visits *visits = table->visits;
    gt_add_key_cells(text, visits->schema.id, visits->schema.time);
    gt_text_add(text, "fold,action,predicted");
    gt_end_prediction_header(text, &visits->spaces);
    for (int row = 0; row < visits->row_count; row++) {
        add_row(table, visits->visit_of_row[row], text);
    }
}
