/* From the settings to a recurrent tree's layout, and its short name: rdt:2 with a history, or
 * sdt:2 without. The number is the action tree's depth. */
#include "policy/model.h"
#include "policy/recurrent/class.h"
#include "policy/spec_syntax.h"

/* If the settings have a loss for it, the leaves predict the first `predictable_inputs` inputs. */
static gt_recurrent_layout complete_layout(const gt_policy_settings *settings,
                                           const gt_spaces *spaces, int predictable_inputs,
                                           int history, int depth) {
    const bool predicts = settings->evolution > 0 || settings->consistency > 0;
    gt_recurrent_layout layout = {
        .inputs = spaces->observation_count,
        .outputs = spaces->action_count,
        .expected = predicts ? predictable_inputs : 0,
        .forecasts_change = settings->forecast == GT_FORECAST_CHANGE,
        .units = settings->units,
        .recurrence = (gt_recurrence)settings->recurrence,
        .continuous = spaces->continuous,
        .conjunctive = settings->gates == GT_GATES_AND,
        .tree_count = 1,
        .trees[GT_ACTION_TREE].gates = gt_spec_gate_count(depth),
    };
    switch (history) {
    case GT_HISTORY_NONE:
        layout.units = 0;
        break;
    case GT_HISTORY_RNN_DT:
        /* A plain RNN is a history tree of one leaf, whose map reads everything. */
        layout.tree_count = 2;
        layout.recurrence = GT_RECUR_MATRIX_INPUT;
        break;
    case GT_HISTORY_RDT_DT:
        layout.tree_count = 2;
        layout.trees[GT_HISTORY_TREE].gates = gt_spec_gate_count(depth);
        break;
    default: /* The action tree's own leaves give the history. */
        break;
    }
    return layout;
}

gt_recurrent_layout gt_recurrent_layout_for(const gt_policy_settings *settings,
                                            const gt_model *model, int history, int depth) {
    return complete_layout(settings, &model->spaces, gt_model_measured_inputs(model), history,
                           depth);
}

gt_status gt_recurrent_from_spec(const gt_policy_request *request, gt_arena *arena,
                                 gt_policy **policy, gt_error *error) {
    const gt_policy_settings *settings = request->settings;
    int depth = 0;
    int history = GT_HISTORY_NONE;
    if (gt_spec_matches(settings->spec, "rdt:", 1, GT_MAX_RECURRENT_DEPTH, &depth)) {
        history = request->for_sequences ? settings->history : GT_HISTORY_RDT;
    } else if (!request->for_sequences ||
               !gt_spec_matches(settings->spec, "sdt:", 1, GT_MAX_RECURRENT_DEPTH, &depth)) {
        return GT_OK;
    }
    const gt_recurrent_layout layout =
        complete_layout(settings, request->spaces, request->predictable_inputs, history, depth);
    gt_recurrent *recurrent = NULL;
    GT_TRY(gt_recurrent_create(&layout, arena, &recurrent, error));
    *policy = &recurrent->policy;
    return GT_OK;
}

const char *gt_recurrent_family(const gt_policy *policy) {
    const gt_recurrent *recurrent = (const gt_recurrent *)policy;
    return recurrent->layout.units > 0 ? "rdt" : "sdt";
}

void gt_recurrent_print_shape(const gt_policy *policy, gt_text *text) {
    const gt_recurrent *recurrent = (const gt_recurrent *)policy;
    gt_text_add(text, ":%d", gt_spec_depth(&recurrent->trees[GT_ACTION_TREE].topology));
}
