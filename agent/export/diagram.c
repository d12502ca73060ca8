#include "export/diagram.h"

#include "export/diagram_builder.h"
#include "policy/cascade/cascade.h"
#include "policy/recurrent/recurrent.h"
#include "policy/rules_policy.h"
#include "policy/spec.h"

static int count_steps(gt_traffic traffic) {
    if (traffic.visits) {
        return traffic.visits->count;
    }
    return traffic.states ? traffic.states->count : 0;
}

/* Drawing follows patients' visits, which lie above the policies, so it is no class hook. */
static gt_status draw_figures(gt_diagram_builder *builder, gt_mode mode, gt_traffic traffic,
                              gt_error *error) {
    const gt_policy_class *kind = builder->model->policy->kind;
    if (kind == &gt_rules_class) {
        return gt_draw_rules(builder, traffic, error);
    }
    if (kind == &gt_cascade_class) {
        return gt_draw_cascade(builder, mode, traffic.states, error);
    }
    if (kind == &gt_recurrent_class) {
        return gt_draw_recurrent(builder, mode, traffic, error);
    }
    return GT_REFUSE(error, "a network has no tree to draw; make one with `glasstree harden`");
}

static const char *make_title(gt_diagram_builder *builder) {
    const gt_model *model = builder->model;
    const char *subject = model->schema ? model->schema->action : model->env;
    gt_text text = {0};
    if (subject) {
        gt_text_add(&text, "%s: ", subject);
    }
    gt_policy_name(model->policy, &text);
    return gt_diagram_keep_text(builder, &text);
}

static const char *make_caption(gt_diagram_builder *builder, int steps) {
    const char *unit = builder->model->schema ? "visits" : "steps";
    gt_text text = {0};
    if (!builder->model->policy->kind->is_hard) {
        gt_text_add(&text, "Weights apply to normalised inputs: red adds, blue subtracts. ");
    }
    const gt_rules *rules = gt_as_rules(builder->model->policy);
    for (int i = 0; rules && rules->start && i < rules->memory; i++) {
        gt_text_add(&text, "%s%s = ", i == 0 ? "At the start, " : "", rules->names[i]);
        gt_text_add_number(&text, rules->start[i]);
        gt_text_add(&text, "%s", i + 1 < rules->memory ? ", " : ". ");
    }
    if (steps > 0) {
        gt_text_add(&text, "Branches show their share of %d %s.", steps, unit);
    } else {
        gt_text_add(&text, "No %s were counted.", unit);
    }
    return gt_diagram_keep_text(builder, &text);
}

gt_status gt_diagram_build(gt_diagram *diagram, const gt_model *model, gt_mode mode,
                           gt_traffic traffic, gt_error *error) {
    const int steps = count_steps(traffic);
    gt_diagram_builder builder = {
        .diagram = diagram,
        .model = model,
        .steps = steps > 0 ? (double)steps : NAN,
        .next_figure = &diagram->figures,
    };
    GT_TRY(draw_figures(&builder, mode, traffic, error));
    diagram->title = make_title(&builder);
    diagram->caption = make_caption(&builder, steps);
    return gt_arena_check(&diagram->arena, error);
}
