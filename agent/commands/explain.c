/* A whole run of explain: the states, the importance on them, and the answer for one of them. */
#include <glasstree/explain.h>

#include "base/files.h"
#include "base/result.h"
#include "clinical/follow.h"
#include "data/actions.h"
#include "explain/importance.h"
#include "rollout/demonstrate.h"

#include <string.h>

enum { MOST_STATES = 50000, ROUNDS_AT_ONE = 250 };

typedef struct {
    gt_settings settings;
    gt_monitor monitor;
    gt_visits visits; /* for any subject, it has the arena and the notes */
    gt_samples samples;
    gt_model *model;
    gt_states states;
    gt_subject subject;
    gt_importance importance;
    gt_text row, summary;
    json_t *values;
} explanation;

static gt_status gather(explanation *own, const gt_env *env, const gt_teacher *teacher,
                        gt_error *error) {
    const gt_settings *settings = &own->settings;
    const gt_spaces *spaces = own->subject.spaces;
    gt_arena *arena = &own->visits.arena;
    if (own->model && own->model->schema) {
        gt_model same;
        GT_TRY(settings->table.data
                   ? GT_OK
                   : GT_REFUSE(error, "a model of visits is explained on a table; add --data"));
        GT_TRY(gt_visits_for(&own->visits, settings->table.data, own->model, &same, false,
                             &settings->table, &own->monitor, error));
        own->model->mode = gt_model_mode(own->model, settings->inference.mode);
        return gt_states_of_visits(&own->states, own->model, &own->visits,
                                   settings->visit.patient ? INT32_MAX : MOST_STATES, arena, error);
    }
    own->samples = gt_samples_of(spaces);
    gt_monitor_begin(&own->monitor, "watching", "episodes", 0, settings->episodes);
    if (settings->table.data) {
        GT_TRY(gt_samples_read(&own->samples, settings->table.data, spaces, &settings->table,
                               &own->visits.notes, error));
    } else if (!env) {
        return GT_REFUSE(error, "explain needs states; add --env, or a table as --data");
    } else if (own->model) {
        GT_TRY(gt_samples_play(&own->samples, own->model, (gt_mode)settings->inference.mode, env,
                               settings->seed, settings->episodes, &own->monitor, error));
    } else {
        GT_TRY(gt_demonstrate(&(gt_demonstration){env, teacher, NULL, &own->monitor},
                              settings->seed, settings->episodes, &own->samples, &(gt_score){0},
                              error));
    }
    return gt_states_of_samples(&own->states, &own->samples, MOST_STATES, arena, error);
}

static double figure(const explanation *own, const gt_weight *weights, int measure, int input) {
    return gt_importance_of(&own->importance, weights, measure, input, own->settings.explain.signs,
                            own->settings.explain.importance_units == GT_IN_STD_UNITS);
}

static void add_header(explanation *own) {
    const gt_spaces *spaces = own->subject.spaces;
    gt_text_add(&own->row, "%s,", own->states.visits ? "id,time" : "episode,step");
    gt_answer_add_names(&own->row, spaces);
    gt_text_add(&own->row, ",path");
    for (int measure = -1; measure < GT_MEASURE_COUNT; measure++) {
        char prefix[40];
        gt_format(prefix, sizeof prefix, "%s%s",
                  measure < 0 ? "" : gt_choice_word(GT_MEASURES, measure).text,
                  measure < 0 ? "" : ":");
        for (int i = 0;
             (measure < 0 || own->importance.measured[measure]) && i < own->states.inputs; i++) {
            gt_text_add(&own->row, ",");
            gt_csv_add_cell(&own->row, prefix, spaces->observation_names[i]);
        }
    }
    gt_text_add(&own->row, "\n");
}

static void add_row(explanation *own, int index) {
    const gt_states *states = &own->states;
    const gt_importance *importance = &own->importance;
    const gt_spaces *spaces = own->subject.spaces;
    if (states->visits) {
        gt_csv_add_cell(&own->row, "", states->visits[index].id);
        gt_text_add(&own->row, ",");
        gt_csv_add_cell(&own->row, "", states->visits[index].time);
        gt_text_add(&own->row, ",");
    } else {
        gt_text_add(&own->row, "%d,%d,", states->places[index][0], states->places[index][1]);
    }
    gt_answer_add_cells(&own->row, spaces, importance->answer);
    gt_text_add(&own->row, ",%.*s", (int)importance->path.length,
                importance->path.data ? importance->path.data : "");
    for (int measure = -1; measure < GT_MEASURE_COUNT; measure++) {
        for (int i = 0; (measure < 0 || importance->measured[measure]) && i < states->inputs; i++) {
            gt_text_add(&own->row, ",%.9g",
                        measure < 0 ? gt_state_at(states, index)[states->memory + i]
                                    : figure(own, importance->local, measure, i));
        }
    }
    gt_text_add(&own->row, "\n");
}

/* `draft` may be NULL. */
static gt_status measure_all(explanation *own, gt_atomic_file *draft, gt_error *error) {
    add_header(own);
    gt_monitor_begin(&own->monitor, "explaining", "states", 0, own->states.count);
    for (int index = 0; index < own->states.count; index++) {
        GT_TRY(gt_importance_at(&own->importance, gt_state_at(&own->states, index), error));
        if (draft) {
            add_row(own, index);
            GT_TRY(gt_atomic_file_add(draft, &own->row, error));
            own->row.length = 0;
        }
        GT_TRY(gt_monitor_advance(&own->monitor, 1, error));
    }
    return GT_OK;
}

static gt_status find_state(explanation *own, double *state, gt_error *error) {
    const gt_settings *settings = &own->settings;
    const gt_states *states = &own->states;
    if (settings->visit.patient && states->visits) {
        int index = 0;
        GT_TRY(gt_visits_locate(&own->visits, settings->visit.patient, settings->visit.number,
                                &index, error));
        memcpy(state, gt_state_at(states, index),
               (size_t)(states->memory + states->inputs) * sizeof *state);
        return GT_OK;
    }
    GT_TRY(
        settings->visit.patient
            ? GT_REFUSE(error,
                        "--patient is for a model of visits; give this one's observation as --at")
            : GT_OK);
    char *list = gt_arena_copy(&own->visits.arena, settings->explain.at);
    int count = 0;
    for (bool read = !states->visits; list && read && count < states->inputs; count += read) {
        char *cell = strsep(&list, ",");
        read = gt_parse_number(cell + strspn(cell, " "), &state[count]);
    }
    return count == states->inputs && !list
               ? GT_OK
               : GT_REFUSE(error,
                           states->visits
                               ? "name a visit with --patient and --visit, and not --at"
                               : "--at must be the observation's %d numbers, with commas between",
                           states->inputs);
}

static json_t *weights_to_json(const gt_importance *importance, const gt_weight *weights) {
    const char *const forms[] = {"magnitude", "signed", "magnitude_raw", "signed_raw"};
    json_t *all = json_object();
    for (int measure = 0; measure < GT_MEASURE_COUNT; measure++) {
        json_t *own = importance->measured[measure] ? json_object() : json_null();
        for (int form = 0; importance->measured[measure] &&
                           form < (measure == GT_PERMUTATION ? 1 : GT_COUNT(forms));
             form++) {
            json_t *list = json_array();
            for (int i = 0; i < importance->states->inputs; i++) {
                list =
                    gt_json_append(list, gt_json_number(gt_importance_of(
                                             importance, weights, measure, i, form % 2, form < 2)));
            }
            own = gt_json_merge(own, json_pack("{so}", forms[form], list));
        }
        all = gt_json_merge(all, json_pack("{so}", gt_choice_word(GT_MEASURES, measure).text, own));
    }
    return all;
}

/* `drops` may be NULL. */
static void describe(explanation *own, const gt_weight *weights, const double *drops) {
    const char *const headings[] = {"Path sum", "Path mean", "Gradient", "Action changes"};
    for (int i = -1; i < own->states.inputs; i++) {
        gt_text_add(&own->summary, "  %-26s",
                    i < 0 ? "" : own->subject.spaces->observation_names[i]);
        for (int measure = 0; measure < GT_MEASURE_COUNT; measure++) {
            if (own->importance.measured[measure] && i < 0) {
                gt_text_add(&own->summary, " %14s", headings[measure]);
            } else if (own->importance.measured[measure]) {
                const double value = figure(own, weights, measure, i);
                gt_text_add(&own->summary, measure == GT_PERMUTATION ? " %13.1f%%" : " %14.3g",
                            measure == GT_PERMUTATION ? 100 * value : value);
            }
        }
        gt_text_add(&own->summary,
                    !drops  ? "\n"
                    : i < 0 ? "    Return lost\n"
                            : " %14.4g\n",
                    drops && i >= 0 ? drops[i] : 0);
    }
}

static gt_status explain_all(explanation *own, const gt_env *env, gt_error *error) {
    const gt_settings *settings = &own->settings;
    double drops[GT_MAX_OBSERVATIONS];
    double whole = NAN;
    gt_atomic_file draft;
    GT_TRY(settings->output.path ? gt_atomic_file_open_new(&draft, settings->output.path,
                                                           settings->output.force, error)
                                 : GT_OK);
    GT_TRY(settings->output.path
               ? gt_atomic_file_close(&draft, measure_all(own, &draft, error), error)
               : measure_all(own, NULL, error));
    GT_TRY(env ? gt_importance_by_return(&own->importance, env, settings, &own->monitor, &whole,
                                         drops, error)
               : GT_OK);
    gt_text_add(&own->summary, "The mean over %d states", own->states.count);
    gt_text_add(&own->summary,
                env ? ", and the loss from a return of %.5g over %d episodes:\n" : ":\n", whole,
                settings->episodes);
    describe(own, own->importance.global, env ? drops : NULL);
    own->values = json_pack("{so so so}", "importance",
                            weights_to_json(&own->importance, own->importance.global),
                            "return_mean", gt_json_number(whole), "return_lost",
                            env ? gt_json_doubles(drops, own->states.inputs) : json_null());
    return GT_OK;
}

static gt_status explain_one(explanation *own, gt_error *error) {
    double *state = GT_NEW(&own->visits.arena, double, 1 + own->states.memory + own->states.inputs);
    GT_TRY(gt_arena_check(&own->visits.arena, error));
    GT_TRY(own->settings.output.path
               ? GT_REFUSE(error, "-o lists every state; leave it out to ask about one")
               : GT_OK);
    GT_TRY(find_state(own, state, error));
    own->importance.rounds = ROUNDS_AT_ONE;
    GT_TRY(gt_importance_at(&own->importance, state, error));
    GT_TRY(gt_explain_why(&own->importance, state, &own->values, &own->summary, error));
    describe(own, own->importance.local, NULL);
    own->values = gt_json_merge(
        own->values,
        json_pack("{so}", "importance", weights_to_json(&own->importance, own->importance.local)));
    return GT_OK;
}

static gt_status explain(explanation *own, const gt_model *model, const gt_env *env,
                         const gt_teacher *teacher, gt_error *error) {
    const gt_settings *settings = &own->settings;
    gt_arena *arena = &own->visits.arena;
    if (model ? teacher != NULL : !(teacher && env)) {
        return GT_REFUSE(error, "explain takes a MODEL, or else --teacher with --env");
    }
    model = model ? model : teacher->model;
    GT_TRY(model ? gt_model_clone(model, &own->model, error) : GT_OK);
    GT_TRY(model && env ? gt_model_adapt(own->model, "the model", &env->spaces, env->def.id, error)
                        : GT_OK);
    GT_TRY(gt_subject_open(&own->subject, own->model, (gt_mode)settings->inference.mode, teacher,
                           model ? &own->model->spaces : &env->spaces, arena, error));
    GT_TRY(gather(own, env, teacher, error));
    if (own->states.count == 1) {
        gt_text_add(&own->visits.notes,
                    "one state has no spread to measure by; give more as --data\n");
    }
    GT_TRY(gt_importance_open(&own->importance, &own->subject, &own->states, arena, error));
    own->importance.random = (gt_random){(uint64_t)settings->seed};
    GT_TRY(settings->explain.at || settings->visit.patient ? explain_one(own, error)
                                                           : explain_all(own, env, error));
    own->values = gt_json_merge(
        own->values,
        json_pack("{so so si so}", "inputs",
                  gt_json_texts(own->subject.spaces->observation_names, own->states.inputs),
                  "spreads", gt_json_doubles(own->states.stds, own->states.inputs), "states",
                  own->states.count, "notes", gt_json_lines(&own->visits.notes)));
    gt_result_add_notes(&own->summary, own->values);
    return GT_OK;
}

gt_status gt_explain(const gt_model *model, gt_env *env, gt_teacher *teacher,
                     const gt_options *options, gt_result **result, gt_error *error) {
    explanation own = {0};
    gt_settings_read(&own.settings, GT_EXPLAIN, options);
    gt_monitor_init(&own.monitor, own.settings.listener);
    gt_status status = gt_options_get(options, "visit") && !own.settings.visit.patient
                           ? GT_REFUSE(error, "--visit counts one patient's visits; add --patient")
                           : explain(&own, model, env, teacher, error);
    status = status == GT_OK
                 ? gt_result_create(json_incref(own.values), &own.summary, result, error)
                 : status;
    json_decref(own.values);
    gt_text_free(&own.summary);
    gt_text_free(&own.row);
    gt_text_free(&own.importance.path);
    gt_samples_free(&own.samples);
    gt_model_free(own.model);
    gt_visits_free(&own.visits);
    return status;
}
