#include "commands/export.h"

#include <glasstree/clinical.h>

#include "clinical/visit_tree/visit_tree.h"
#include "explain/subject.h"
#include "export/diagram.h"
#include "export/export.h"
#include "policy/remembering.h"
#include "policy/rules_file.h"
#include "policy/rules_policy.h"
#include "policy/spec.h"
#include "rules/print.h"
#include "rules/words.h"

static bool is_soft_model_of_visits(const gt_model *model) {
    return model->schema && !model->policy->kind->is_hard;
}

static gt_status refuse_soft_model_of_visits(gt_error *error) {
    return GT_REFUSE(error, "a soft model of visits has no rules; make some with `glasstree harden "
                            "--data`, or show one visit's tree with --data and --patient");
}

static gt_status refuse_language(const gt_model *model, const char *language, gt_error *error) {
    if (model->policy->memory > 0) {
        return GT_REFUSE(error,
                         "a soft model with memory has no export to %s; make rules with `glasstree "
                         "harden`, and export those",
                         language);
    }
    return GT_REFUSE(error,
                     "%s policies have no export to %s; make rules with `glasstree harden`, and "
                     "export those",
                     gt_policy_family(model->policy), language);
}

static void add_any_caveat(const gt_model *model, const char *prefix, gt_text *text) {
    if (!model->policy->kind->is_hard && model->mode != GT_MODE_HARD) {
        gt_text_add(text,
                    "%sThis is the hard inference mode of a soft model, which may act otherwise.\n"
                    "%s`glasstree harden` makes rules that keep its score.\n",
                    prefix, prefix);
    }
}

static void print_as_code(const gt_model *model, const gt_rules *rules, gt_text *text) {
    gt_rules_print_header(model, text);
    add_any_caveat(model, "# ", text);
    gt_rules_print_for_table(rules, &model->spaces, model->schema, text);
}

static void print_as_words(const gt_model *model, const gt_rules *rules, gt_text *text) {
    add_any_caveat(model, "", text);
    gt_rules_to_words(rules, &model->spaces, model->schema, text);
}

typedef void (*rules_printer)(const gt_model *model, const gt_rules *rules, gt_text *text);

static gt_status add_rules(const gt_model *model, rules_printer print, gt_text *text,
                           gt_error *error) {
    const gt_policy_class *kind = model->policy->kind;
    if (is_soft_model_of_visits(model)) {
        return refuse_soft_model_of_visits(error);
    }
    if (!kind->to_rules) {
        return GT_REFUSE(error, "a network has no rules; make some with `glasstree harden`");
    }
    gt_arena arena = {0};
    gt_rules *rules = NULL;
    const gt_status status = kind->to_rules(model, &arena, &rules, error);
    if (status == GT_OK) {
        /* The rules that a model holds may have shares and support, which their copy has not. */
        print(model, kind->is_hard ? gt_as_rules(model->policy) : rules, text);
    }
    gt_arena_free(&arena);
    return status;
}

gt_status gt_model_rules(const gt_model *model, char **text, gt_error *error) {
    gt_text rules = {0};
    const gt_status status = add_rules(model, print_as_code, &rules, error);
    return gt_text_release(&rules, status, text, error);
}

gt_status gt_model_words(const gt_model *model, char **text, gt_error *error) {
    gt_text words = {0};
    const gt_status status = add_rules(model, print_as_words, &words, error);
    return gt_text_release(&words, status, text, error);
}

gt_status gt_export_as_python(const gt_model *model, gt_mode mode, gt_text *text, gt_error *error) {
    const gt_policy_class *kind = model->policy->kind;
    if (is_soft_model_of_visits(model)) {
        if (!kind->export_python_step) {
            return refuse_soft_model_of_visits(error);
        }
        return gt_export_python_visits(model, mode, text, error);
    }
    if (!kind->export_python) {
        return refuse_language(model, "Python", error);
    }
    gt_export_python(model, mode, text);
    return GT_OK;
}

static gt_status add_c(const gt_model *model, gt_mode mode, gt_text *text, gt_error *error) {
    if (is_soft_model_of_visits(model)) {
        return refuse_soft_model_of_visits(error);
    }
    if (!model->policy->kind->export_c) {
        return refuse_language(model, "C", error);
    }
    gt_export_c(model, mode, text);
    return GT_OK;
}

/* The states or visits whose paths through the model a diagram counts. Both may stay empty. */
typedef struct {
    gt_model model; /* a shallow copy, whose schema is bound to the columns of the visits */
    gt_samples states;
    gt_visits visits;
} diagram_data;

static gt_status collect_diagram_data(const gt_model *model, gt_mode mode, const gt_env *env,
                                      const gt_settings *settings, diagram_data *data,
                                      gt_error *error) {
    const gt_table_settings *table = &settings->table;
    gt_monitor monitor;
    gt_monitor_init(&monitor, settings->listener);
    if (table->data && model->schema) {
        return gt_visits_read_for_model(&data->visits, table->data, model, &data->model, false,
                                        table, &monitor, error);
    }
    if (table->data) {
        return gt_samples_read(&data->states, table->data, &model->spaces, table,
                               &data->visits.notes, error);
    }
    if (env && settings->episodes > 0) {
        return gt_samples_play(&data->states, model, mode, env, 0, settings->episodes, &monitor,
                               error);
    }
    return GT_OK;
}

/* A soft model that reads remembered features is drawn with those for inputs. */
static gt_status take_inner_model(diagram_data *data, gt_mode mode, gt_arena *arena,
                                  gt_error *error) {
    gt_subject subject;
    gt_states states = {0};
    GT_TRY(gt_subject_open(&subject, &data->model, mode, NULL, NULL, arena, error));
    if (data->states.count > 0) {
        GT_TRY(gt_subject_states(&subject, &data->states, INT32_MAX, arena, &states, error));
    }
    data->model = *subject.model;
    gt_samples_free(&data->states);
    data->states = gt_samples_empty_for(subject.spaces, false);
    for (int index = 0; index < states.count; index++) {
        float *sample = NULL;
        GT_TRY(gt_samples_add(&data->states, &sample, error));
        for (int i = 0; i < states.inputs; i++) {
            sample[i] = (float)gt_state_inputs(&states, index)[i];
        }
    }
    return GT_OK;
}

static gt_status add_diagram(const gt_model *model, gt_mode mode, const gt_env *env,
                             const gt_settings *settings, gt_text *text, gt_error *error) {
    diagram_data data = {.model = *model, .states = gt_samples_empty_for(&model->spaces, false)};
    gt_diagram diagram = {0};
    gt_status status = collect_diagram_data(model, mode, env, settings, &data, error);
    if (status == GT_OK && gt_as_remembering(model->policy)) {
        status = take_inner_model(&data, mode, &diagram.arena, error);
    }
    if (status == GT_OK) {
        const gt_traffic traffic = {
            .states = &data.states,
            .visits = data.visits.count > 0 ? &data.visits : NULL,
        };
        status = gt_diagram_build(&diagram, &data.model, mode, traffic, error);
    }
    if (status == GT_OK) {
        if (settings->export_format == GT_TO_SVG) {
            gt_diagram_to_svg(&diagram, text);
        } else {
            gt_diagram_to_dot(&diagram, text);
        }
    }
    gt_arena_free(&diagram.arena);
    gt_visits_free(&data.visits);
    gt_samples_free(&data.states);
    return status;
}

gt_status gt_export_text(const gt_model *model, const gt_env *env, const gt_settings *settings,
                         gt_text *text, gt_error *error) {
    const gt_mode mode = gt_model_mode(model, settings->inference.mode);
    switch (settings->export_format) {
    case GT_TO_PYTHON:
        return gt_export_as_python(model, mode, text, error);
    case GT_TO_C:
        return add_c(model, mode, text, error);
    default:
        return add_diagram(model, mode, env, settings, text, error);
    }
}

gt_status gt_model_at_visit(const gt_model *model, const gt_options *options, gt_model **rules,
                            gt_error *error) {
    gt_settings settings;
    gt_settings_read(&settings, GT_SHOW, options);
    settings.inference.mode = GT_MODE_DEFAULT;
    if (!settings.table.data || !settings.visit.patient) {
        return GT_REFUSE(
            error, "one visit's tree needs its table and its patient; add --data and --patient");
    }
    gt_monitor monitor;
    gt_monitor_init(&monitor, settings.listener);
    gt_visits visits = {0};
    gt_model bound_model;
    gt_status status = gt_visits_read_for_model(&visits, settings.table.data, model, &bound_model,
                                                false, &settings.table, &monitor, error);
    if (status == GT_OK) {
        status = gt_visit_tree(&bound_model, &visits, &settings.visit, &settings.inference, rules,
                               error);
    }
    gt_visits_free(&visits);
    return status;
}
