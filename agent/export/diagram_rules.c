/* Rules as boxes. */
#include "base/source.h"
#include "clinical/follow.h"
#include "export/diagram_builder.h"
#include "policy/rules_policy.h"
#include "rules/evaluate.h"
#include "rules/print.h"

#include <string.h>

static gt_box *draw_list(gt_diagram_builder *builder, int list, double visits);

static gt_box *draw_test(gt_diagram_builder *builder, int at) {
    const gt_rules *rules = gt_as_rules(builder->model->policy);
    const gt_statement *statement = &rules->statements[at];
    const double visits = builder->profile.visits[at];
    gt_text text = {0};
    const gt_printer printer = {.rules = rules,
                                .spaces = &builder->model->spaces,
                                .schema = builder->model->schema,
                                .names = rules->names,
                                .wording = GT_WITH_CATEGORIES,
                                .text = &text};
    gt_print_test(&printer, statement);
    gt_text_add(&text, "\n");
    gt_box *box = gt_diagram_add_box(builder, gt_diagram_keep_text(builder, &text), visits);
    box->children[0] = draw_list(builder, statement->then, builder->profile.passes[at]);
    /* After an `if` that always returns, the next lines are its `else`. */
    const bool is_next_otherwise =
        statement->otherwise == GT_NONE && gt_rules_always_return(rules, statement->then);
    box->children[1] =
        draw_list(builder, is_next_otherwise ? statement->next : statement->otherwise,
                  visits - builder->profile.passes[at]);
    /* What follows an `if` is where all of its open ends meet, so it is a figure of its tree. */
    if (statement->next != GT_NONE && !is_next_otherwise) {
        gt_figure *after = gt_diagram_add_figure(builder, "Then");
        if (after) {
            after->root =
                draw_list(builder, statement->next, builder->profile.visits[statement->next]);
        }
    }
    return box;
}

static void add_support(const gt_diagram_builder *builder, const gt_leaf_support *support,
                        gt_text *text) {
    const gt_spaces *spaces = &builder->model->spaces;
    if (!isnan(support->low)) {
        gt_text_add(text, "(");
        if (spaces->action_count > 2) {
            gt_text_add_comment(text, spaces->action_names[support->action]);
            gt_text_add(text, ": ");
        }
        gt_print_support_interval(support, !spaces->continuous, text);
        gt_text_add(text, ")\n");
    }
    if (support->taken >= 0) {
        gt_text_add(text, "%d of ", support->taken);
    }
    gt_text_add(text, "%d visit%s\n%d patient%s\n", support->visits,
                support->visits == 1 ? "" : "s", support->patients,
                support->patients == 1 ? "" : "s");
}

static gt_box *draw_prediction(gt_diagram_builder *builder, const gt_statement *statement,
                               double visits) {
    const gt_rules *rules = gt_as_rules(builder->model->policy);
    double values[GT_MAX_ACTIONS] = {0};
    gt_leaf_outputs(rules, &statement->leaf, NULL, values);
    gt_text text = {0};
    gt_box *box = gt_diagram_add_box(builder, "", visits);
    gt_diagram_add_prediction(builder, values, box, &text);
    if (rules->support) {
        add_support(builder, &rules->support[statement - rules->statements], &text);
    }
    bool read[GT_MAX_VARIABLES];
    gt_rules_find_reads(rules, read);
    if (read[0]) {
        gt_text_add(&text, "then %s %d\n", rules->names[0], statement->leaf.next_state);
    }
    box->text = gt_diagram_keep_text(builder, &text);
    return box;
}

/* Adds a line with an expression's bounds, if it has any. A constant is printed within them. */
static void add_clip(const gt_rules *rules, const gt_expression *expression, gt_text *text) {
    const bool has_low = isfinite(expression->low);
    const bool has_high = isfinite(expression->high);
    if (gt_sum_is_number(rules, expression->sum) || (!has_low && !has_high)) {
        return;
    }
    gt_text_add(text, "%sclipped to ", GT_DIAGRAM_BREAK);
    if (has_low && has_high) {
        gt_text_add(text, "[");
        gt_text_add_number(text, expression->low);
        gt_text_add(text, ", ");
        gt_text_add_number(text, expression->high);
        gt_text_add(text, "]");
    } else {
        gt_text_add(text, "%s", has_low ? "at least " : "at most ");
        gt_text_add_number(text, has_low ? expression->low : expression->high);
    }
}

static bool is_variable_named(const gt_rules *rules, gt_sum sum, const char *name) {
    return gt_sum_is_name(rules, sum) &&
           strcmp(rules->names[gt_sum_only_term(rules, sum)->variable], name) == 0;
}

static gt_box *draw_continuous_action(gt_diagram_builder *builder, const gt_statement *statement,
                                      double visits) {
    const gt_rules *rules = gt_as_rules(builder->model->policy);
    gt_text text = {0};
    gt_printer printer = {.rules = rules, .names = rules->names, .text = &text};
    for (int k = 0; k < rules->outputs; k++) {
        const char *action = builder->model->spaces.action_names[k];
        const gt_expression *expression = gt_leaf_expression(rules, &statement->leaf, k);
        if (!is_variable_named(rules, expression->sum, action)) {
            gt_text_add_comment(&text, action);
            gt_text_add(&text, " = ");
        }
        gt_print_expression(&printer, expression, true);
        add_clip(rules, expression, &text);
        gt_text_add(&text, "\n");
    }
    gt_box *box = gt_diagram_add_box(builder, gt_diagram_keep_text(builder, &text), visits);
    box->returns = true;
    return box;
}

/* A leaf's discrete action, and below it its fallbacks. */
static gt_box *draw_preferences(gt_diagram_builder *builder, const gt_leaf *leaf, double visits) {
    const gt_rules *rules = gt_as_rules(builder->model->policy);
    const char *label = "";
    for (int rank = 0; rank <= leaf->fallback_count; rank++) {
        const int action = gt_leaf_preference(rules, leaf, rank) - rules->action_start;
        const char *line = gt_diagram_action_label(builder, action);
        if (!builder->diagram->arena.failed) {
            label = gt_arena_format(&builder->diagram->arena, "%s%s%s", label,
                                    rank > 0 ? "else " : "", line);
        }
    }
    gt_box *box = gt_diagram_add_box(builder, label, visits);
    box->action = leaf->action - rules->action_start;
    box->returns = true;
    return box;
}

/* Adds a line for each number of the state that a leaf changes. */
static void add_next_state(gt_diagram_builder *builder, const gt_leaf *leaf, gt_box *box) {
    const gt_rules *rules = gt_as_rules(builder->model->policy);
    gt_text text = {0};
    const gt_printer printer = {.rules = rules, .names = rules->names, .text = &text};
    for (int i = 0; i < rules->memory; i++) {
        const gt_sum value = gt_leaf_update(rules, leaf, i);
        if (!is_variable_named(rules, value, rules->names[i])) {
            gt_text_add(&text, "then %s = ", rules->names[i]);
            gt_print_sum(&printer, value);
            gt_text_add(&text, "\n");
        }
    }
    const char *lines = text.length > 0 || text.failed ? gt_diagram_keep_text(builder, &text) : "";
    if (!builder->diagram->arena.failed) {
        box->text = gt_arena_format(&builder->diagram->arena, "%s%s", box->text, lines);
    }
}

static gt_box *draw_return(gt_diagram_builder *builder, const gt_statement *statement,
                           double visits) {
    const gt_rules *rules = gt_as_rules(builder->model->policy);
    if (gt_rules_are_state_machine(rules)) {
        return draw_prediction(builder, statement, visits);
    }
    gt_box *box = rules->leaf_kind == GT_RETURNS_EXPRESSIONS
                      ? draw_continuous_action(builder, statement, visits)
                      : draw_preferences(builder, &statement->leaf, visits);
    if (rules->start) {
        add_next_state(builder, &statement->leaf, box);
    }
    return box;
}

static gt_box *draw_list(gt_diagram_builder *builder, int list, double visits) {
    const gt_rules *rules = gt_as_rules(builder->model->policy);
    const gt_statement *all = rules->statements;
    if (list == GT_NONE) {
        return gt_diagram_add_box(builder, "go on\n", visits);
    }
    if (all[list].kind == GT_IF) {
        return draw_test(builder, list);
    }
    if (all[list].kind == GT_RETURN) {
        return draw_return(builder, &all[list], visits);
    }
    gt_text text = {0};
    gt_printer printer = {.rules = rules, .names = rules->names, .text = &text};
    for (; list != GT_NONE && all[list].kind == GT_ASSIGN; list = all[list].next) {
        gt_text_add(&text, "%s = ", rules->names[all[list].target]);
        gt_print_sum(&printer, all[list].value);
        gt_text_add(&text, "\n");
    }
    gt_box *box = gt_diagram_add_box(builder, gt_diagram_keep_text(builder, &text), visits);
    if (list != GT_NONE) {
        box->children[0] = draw_list(builder, list, visits);
    }
    return box;
}

static void count_last_decision(gt_diagram_builder *builder, const gt_actor *actor) {
    const gt_rules *rules = gt_as_rules(builder->model->policy);
    double values[GT_MAX_VARIABLES];
    memcpy(values, actor->x - rules->memory,
           (size_t)gt_rules_argument_count(rules) * sizeof *values);
    gt_rules_run(rules, values, &builder->profile);
}

gt_status gt_draw_rules(gt_diagram_builder *builder, gt_traffic traffic, gt_error *error) {
    const gt_rules *rules = gt_as_rules(builder->model->policy);
    GT_TRY(gt_profile_init(&builder->profile, rules, &builder->diagram->arena, error));
    if (traffic.states && traffic.states->count > 0) {
        gt_actor actor;
        GT_TRY(gt_actor_open(&actor, builder->model, GT_MODE_DEFAULT, traffic.states->episodes,
                             &builder->diagram->arena, error));
        for (int index = 0; index < traffic.states->count; index++) {
            gt_diagram_follow(&actor, traffic.states, index);
            count_last_decision(builder, &actor);
        }
    }
    gt_follower follower;
    if (traffic.visits) {
        GT_TRY(gt_follower_open(&follower, builder->model, traffic.visits, NULL,
                                &builder->diagram->arena, error));
    }
    for (int index = 0; traffic.visits && index < traffic.visits->count; index++) {
        gt_follow(&follower, &traffic.visits->visits[index]);
        count_last_decision(builder, &follower.actor);
    }
    gt_figure *figure = gt_diagram_add_figure(builder, "");
    if (figure) {
        figure->root = draw_list(builder, rules->first, builder->steps);
        figure->title = figure->next ? "First" : "";
    }
    return GT_OK;
}
