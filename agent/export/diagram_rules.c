/* Rules as boxes. */
#include "base/source.h"
#include "clinical/follow.h"
#include "export/diagram_builder.h"
#include "policy/rules_policy.h"
#include "rules/evaluate.h"
#include "rules/print.h"

#include <string.h>

static gt_box *draw_list(gt_diagram_builder *state, int list, double visits);

static gt_box *draw_test(gt_diagram_builder *state, int at) {
    const gt_rules *rules = gt_as_rules(state->model->policy);
    const gt_statement *statement = &rules->statements[at];
    const double visits = state->profile.visits[at];
    gt_text text = {0};
    gt_print_test(&(gt_printer){rules, NULL, rules->names, false, &text}, statement);
    gt_text_add(&text, "\n");
    gt_box *box = gt_diagram_builder_box(state, gt_diagram_builder_wrapped(state, &text), visits);
    box->children[0] = draw_list(state, statement->then, state->profile.passes[at]);
    box->children[1] = draw_list(state, statement->otherwise, visits - state->profile.passes[at]);
    /* What follows an `if` is where all of its open ends meet, so it is a figure of its own. */
    gt_figure *after = statement->next == GT_NONE ? NULL : gt_diagram_builder_figure(state, "Then");
    if (after) {
        after->root = draw_list(state, statement->next, state->profile.visits[statement->next]);
    }
    return box;
}

static gt_box *draw_prediction(gt_diagram_builder *state, const gt_statement *statement,
                               double visits) {
    const gt_rules *rules = gt_as_rules(state->model->policy);
    double values[GT_MAX_ACTIONS] = {0};
    gt_leaf_outputs(rules, &statement->leaf, NULL, values);
    gt_text text = {0};
    gt_box *box = gt_diagram_builder_box(state, "", visits);
    gt_diagram_builder_prediction(state, values, box, &text);
    bool read[GT_MAX_VARIABLES];
    gt_rules_find_reads(rules, read);
    if (read[0]) {
        gt_text_add(&text, "then %s %d\n", rules->names[0], statement->leaf.next_state);
    }
    box->text = gt_diagram_builder_wrapped(state, &text);
    return box;
}

static gt_box *draw_amounts(gt_diagram_builder *state, const gt_statement *statement,
                            double visits) {
    const gt_rules *rules = gt_as_rules(state->model->policy);
    gt_text text = {0};
    for (int k = 0; k < rules->outputs; k++) {
        gt_text_add_comment(&text, state->model->spaces.action_names[k]);
        gt_text_add(&text, " = ");
        gt_print_expression(&(gt_printer){rules, NULL, rules->names, false, &text},
                            gt_leaf_expression(rules, &statement->leaf, k), true);
        gt_text_add(&text, "\n");
    }
    gt_box *box = gt_diagram_builder_box(state, gt_diagram_builder_wrapped(state, &text), visits);
    box->returns = true;
    return box;
}

static gt_box *draw_list(gt_diagram_builder *state, int list, double visits) {
    const gt_rules *rules = gt_as_rules(state->model->policy);
    const gt_statement *all = rules->statements;
    if (list == GT_NONE) {
        return gt_diagram_builder_box(state, "go on\n", visits);
    }
    if (all[list].kind == GT_IF) {
        return draw_test(state, list);
    }
    if (all[list].kind == GT_RETURN && rules->leaf_kind == GT_RETURNS_EXPRESSIONS &&
        rules->memory == 0) {
        return draw_amounts(state, &all[list], visits);
    }
    if (all[list].kind == GT_RETURN && rules->memory > 0) {
        return draw_prediction(state, &all[list], visits);
    }
    if (all[list].kind == GT_RETURN) {
        gt_box *box = gt_diagram_builder_box(
            state, gt_diagram_builder_action(state, all[list].leaf.action - rules->action_start),
            visits);
        box->action = all[list].leaf.action - rules->action_start;
        box->returns = true;
        return box;
    }
    gt_text text = {0};
    for (; list != GT_NONE && all[list].kind == GT_ASSIGN; list = all[list].next) {
        gt_text_add(&text, "%s = ", rules->names[all[list].target]);
        gt_print_sum(&(gt_printer){rules, NULL, rules->names, false, &text}, all[list].value);
        gt_text_add(&text, "\n");
    }
    gt_box *box = gt_diagram_builder_box(state, gt_diagram_builder_wrapped(state, &text), visits);
    box->children[0] = list == GT_NONE ? NULL : draw_list(state, list, visits);
    return box;
}

gt_status gt_draw_rules(gt_diagram_builder *state, gt_traffic traffic, gt_error *error) {
    const gt_rules *rules = gt_as_rules(state->model->policy);
    GT_TRY(gt_profile_init(&state->profile, rules, &state->diagram->arena, error));
    for (int index = 0; traffic.states && index < traffic.states->count; index++) {
        float action[GT_MAX_ACTIONS];
        gt_rules_act(rules, gt_sample_at(traffic.states, index), &state->profile, action);
    }
    gt_follower follower;
    GT_TRY(traffic.visits ? gt_follower_open(&follower, state->model, traffic.visits, NULL,
                                             &state->diagram->arena, error)
                          : GT_OK);
    for (int index = 0; traffic.visits && index < traffic.visits->count; index++) {
        double values[GT_MAX_VARIABLES];
        gt_follow(&follower, &traffic.visits->visits[index]);
        memcpy(values, follower.reader.x - rules->memory,
               (size_t)(rules->memory + rules->inputs) * sizeof *values);
        gt_rules_run(rules, values, &state->profile);
    }
    gt_figure *figure = gt_diagram_builder_figure(state, "");
    if (figure) {
        figure->root = draw_list(state, rules->first, state->steps);
        figure->title = figure->next ? "First" : "";
    }
    return GT_OK;
}
