/* A model as text: its rules, a program or a picture. */
#include "commands/export.h"

#include <glasstree/clinical.h>

#include "clinical/visit_tree.h"
#include "explain/subject.h"
#include "export/diagram.h"
#include "export/export.h"
#include "policy/cascade/to_rules.h"
#include "policy/network/mlp.h"
#include "policy/recurrent/recurrent.h"
#include "policy/rules_file.h"
#include "policy/rules_policy.h"
#include "rules/print.h"
#include "rules/rules.h"

static gt_status add_rules(const gt_model *model, gt_text *made, gt_error *error) {
    const gt_policy_class *kind = model->policy->kind;
    if (model->schema && kind != &gt_rules_class) {
        return GT_REFUSE(error,
                         "a soft model of visits has no rules; make some with `glasstree harden "
                         "--data`, or show one visit's tree with --data and --patient");
    }
    if (kind == &gt_mlp_class) {
        return GT_REFUSE(error, "a network has no rules; make some with `glasstree harden`");
    }
    gt_arena arena = {0};
    gt_rules *rules = gt_as_rules(model->policy);
    gt_status status =
        kind == &gt_rules_class ? GT_OK : gt_cascade_to_rules(model, &arena, &rules, error);
    if (status == GT_OK) {
        gt_rules_print_header(model, made);
        if (kind != &gt_rules_class && model->mode != GT_MODE_HARD) {
            gt_text_add(made,
                        "# This is the hard reading of a soft model, which may act otherwise.\n"
                        "# `glasstree harden` makes rules that keep its score.\n");
        }
        gt_rules_print(rules, &model->spaces, made);
    }
    gt_arena_free(&arena);
    return status;
}

gt_status gt_model_rules(const gt_model *model, char **text, gt_error *error) {
    gt_text made = {0};
    return gt_text_hand_over(&made, add_rules(model, &made, error), text, error);
}

static gt_status add_picture(const gt_model *model, gt_mode mode, const gt_env *env,
                             const gt_settings *settings, gt_text *made, gt_error *error) {
    gt_samples states = gt_samples_of(&model->spaces);

    gt_visits visits = {0};
    gt_model own = *model;
    gt_monitor monitor;
    gt_monitor_init(&monitor, settings->listener);
    gt_diagram diagram = {0};
    gt_status status = GT_OK;
    if (settings->table.data && model->schema) {
        status = gt_visits_for(&visits, settings->table.data, model, &own, false, &settings->table,
                               &monitor, error);
    } else if (settings->table.data) {
        status = gt_samples_read(&states, settings->table.data, &model->spaces, &settings->table,
                                 &visits.notes, error);
    } else if (env && settings->episodes > 0) {
        status = gt_samples_play(&states, model, mode, env, 0, settings->episodes, &monitor, error);
    }
    status = status == GT_OK
                 ? gt_diagram_build(&diagram, &own, mode,
                                    (gt_traffic){&states, visits.count > 0 ? &visits : NULL}, error)
                 : status;
    if (status == GT_OK && settings->export_format == GT_TO_SVG) {
        gt_diagram_to_svg(&diagram, made);
    } else if (status == GT_OK) {
        gt_diagram_to_dot(&diagram, made);
    }
    gt_arena_free(&diagram.arena);
    gt_visits_free(&visits);

    gt_samples_free(&states);
    return status;
}

gt_status gt_export_text(const gt_model *model, const gt_env *env, const gt_settings *settings,
                         gt_text *made, gt_error *error) {
    const gt_mode mode = gt_model_mode(model, settings->inference.mode);
    const bool as_python = settings->export_format == GT_TO_PYTHON;
    if (!as_python && settings->export_format != GT_TO_C) {
        return add_picture(model, mode, env, settings, made, error);
    }
    if (as_python && model->policy->kind == &gt_recurrent_class) {
        return gt_export_recurrent(model, mode, made, error);
    }
    if (model->policy->kind == &gt_rules_class ? as_python : model->schema != NULL) {
        return add_rules(model, made, error);
    }
    (as_python ? gt_export_python : gt_export_c)(model, mode, made);
    return GT_OK;
}

gt_status gt_model_at_visit(const gt_model *model, const gt_options *options, gt_model **rules,
                            gt_error *error) {
    gt_settings settings;
    gt_monitor monitor;
    gt_visits visits = {0};
    gt_model own;
    gt_settings_read(&settings, GT_SHOW, options);
    gt_monitor_init(&monitor, settings.listener);
    settings.inference.mode = GT_MODE_OWN;
    if (!settings.table.data || !settings.visit.patient) {
        return GT_REFUSE(
            error, "one visit's tree needs its table and its patient; add --data and --patient");
    }
    gt_status status = gt_visits_for(&visits, settings.table.data, model, &own, false,
                                     &settings.table, &monitor, error);
    status = status == GT_OK ? gt_visit_tree(&own, &visits, &settings, rules, error) : status;
    gt_visits_free(&visits);
    return status;
}
