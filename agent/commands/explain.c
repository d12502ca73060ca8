/* The command `explain`: gathers states, and then reports either the mean importance of each input
 * over them, or why the action is taken at one state. */
#include <glasstree/explain.h>

#include "base/files.h"
#include "base/result.h"
#include "clinical/follow.h"
#include "commands/unused_inputs.h"
#include "explain/collect.h"
#include "explain/error_added.h"
#include "explain/importance_report.h"
#include "explain/why.h"

#include <string.h>

enum {
    MAX_STATES = 50000,
    /* One state has no others to average over, so its permutation measure needs many more draws. */
    SINGLE_STATE_ROUNDS = 250,
};

enum { STREAM_ERROR_ADDED = 1 };

typedef struct {
    gt_settings settings;
    gt_monitor monitor;
    gt_arena arena;
    const gt_env *env; /* It may be NULL. */
    gt_model *model;   /* This is a copy that fits the task, or NULL for a black-box teacher. */
    gt_subject subject;

    gt_samples samples;
    gt_visits visits; /* Its `notes` collect the command's notes, even if there are no visits. */
    gt_states states;
    gt_importance importance;
    gt_error_added
        error_added; /* It is open only for all the states, and only if they are visits. */

    gt_text csv_buffer, summary;
    json_t *values;
} explain_job;

static gt_status open_subject(explain_job *job, const gt_model *model, const gt_teacher *teacher,
                              gt_error *error) {
    const gt_env *env = job->env;
    const bool has_model_alone = model && !teacher;
    const bool has_teacher_on_task = !model && teacher && env;
    if (!has_model_alone && !has_teacher_on_task) {
        return GT_REFUSE(error, "explain takes a MODEL, or else --teacher with --env");
    }
    if (!model) {
        model = teacher->model;
    }
    if (model) {
        GT_TRY(gt_model_clone(model, &job->model, error));
    }
    if (model && env) {
        GT_TRY(gt_model_adapt(job->model, "the model", &env->spaces, env->def.id, error));
    }
    const gt_spaces *spaces = model ? &job->model->spaces : &env->spaces;
    return gt_subject_open(&job->subject, job->model, (gt_mode)job->settings.inference.mode,
                           teacher, spaces, &job->arena, error);
}

static gt_status gather_visits(explain_job *job, gt_error *error) {
    const gt_settings *settings = &job->settings;
    if (!settings->table.data) {
        return GT_REFUSE(error, "a model of visits is explained on a table; add --data");
    }
    gt_model unused_copy;
    GT_TRY(gt_visits_read_for_model(&job->visits, settings->table.data, job->model, &unused_copy,
                                    false, &settings->table, &job->monitor, error));
    job->model->mode = gt_model_mode(job->model, settings->inference.mode);
    /* The patient who is asked about may be anywhere in the table. */
    const int limit = settings->visit.patient ? INT32_MAX : MAX_STATES;
    return gt_states_from_visits(&job->states, job->model, &job->visits, limit, &job->arena, error);
}

static gt_status gather_steps(explain_job *job, gt_error *error) {
    const gt_settings *settings = &job->settings;
    const gt_spaces *spaces = job->model ? &job->model->spaces : job->subject.spaces;
    job->samples = gt_samples_empty_for(spaces, false);
    gt_monitor_begin(&job->monitor, "watching", "episodes", 0, settings->episodes);
    if (settings->table.data) {
        GT_TRY(gt_samples_read(&job->samples, settings->table.data, spaces, &settings->table,
                               &job->visits.notes, error));
    } else if (!job->env) {
        return GT_REFUSE(error, "explain needs states; add --env, or a table as --data");
    } else if (job->model) {
        GT_TRY(gt_samples_play(&job->samples, job->model, (gt_mode)settings->inference.mode,
                               job->env, settings->seed, settings->episodes, &job->monitor, error));
    } else {
        GT_TRY(gt_samples_play_teacher(&job->samples, job->subject.teacher, job->env,
                                       settings->seed, settings->episodes, &job->monitor, error));
    }
    return gt_subject_states(&job->subject, &job->samples, MAX_STATES, &job->arena, &job->states,
                             error);
}

static gt_importance_format chosen_format(const gt_explain_settings *settings) {
    return (gt_importance_format){
        .is_signed = settings->signs,
        .per_std = settings->importance_units == GT_IN_STD_UNITS,
    };
}

/* Writes a row for each state to `csv`, unless that is NULL. */
static gt_status measure_states(explain_job *job, gt_atomic_file *csv, gt_error *error) {
    const gt_importance_format format = chosen_format(&job->settings.explain);
    if (csv) {
        gt_importance_add_csv_header(&job->importance, &job->csv_buffer);
    }
    gt_monitor_begin(&job->monitor, "explaining", "states", 0, job->states.count);
    for (int index = 0; index < job->states.count; index++) {
        job->importance.allowed = job->states.allowed ? job->states.allowed[index] : NULL;
        GT_TRY(gt_importance_measure(&job->importance, gt_state_at(&job->states, index), error));
        if (job->states.visits) {
            GT_TRY(gt_error_added_measure(&job->error_added, index, job->importance.prediction,
                                          error));
        }
        if (csv) {
            gt_importance_add_csv_row(&job->importance, index, format, job->error_added.local,
                                      &job->csv_buffer);
            GT_TRY(gt_atomic_file_add(csv, &job->csv_buffer, error));
            job->csv_buffer.length = 0;
        }
        GT_TRY(gt_monitor_advance(&job->monitor, 1, error));
    }
    return GT_OK;
}

static gt_status measure_states_to_file(explain_job *job, gt_error *error) {
    const gt_output_settings *output = &job->settings.output;
    gt_atomic_file csv;
    GT_TRY(gt_atomic_file_open_new(&csv, output->path, output->force, error));
    const gt_status status = measure_states(job, &csv, error);
    return gt_atomic_file_close(&csv, status, error);
}

/* Sets `lost` to the return that is lost without each input. */
static gt_status report_return_lost(explain_job *job, const double **lost, gt_error *error) {
    const int episodes = job->settings.episodes;
    const int inputs = job->states.inputs;
    gt_return_losses losses;
    GT_TRY(gt_importance_by_return(&job->importance, job->env, job->settings.seed, episodes,
                                   &job->monitor, &job->arena, &losses, error));
    gt_text_add(&job->summary, ", and the loss from a return of %s over %d episode%s",
                gt_round_text(losses.mean_return, 5).text, episodes, episodes == 1 ? "" : "s");
    json_t *values =
        json_pack("{so so so so so}", "return_mean", gt_json_number(losses.mean_return),
                  "return_lost", gt_json_doubles(losses.lost, inputs), "return_lost_low",
                  gt_json_doubles(losses.lows, inputs), "return_lost_high",
                  gt_json_doubles(losses.highs, inputs), "returns",
                  gt_json_doubles(losses.returns, episodes));
    job->values = gt_json_merge(job->values, values);
    *lost = losses.lost;
    return GT_OK;
}

/* Sets `added` to the error that is added without each input, if any action is recorded. */
static gt_status report_error_added(explain_job *job, const double **added, gt_error *error) {
    const int inputs = job->states.inputs;
    if (inputs == 0 || job->error_added.global[0].count == 0) {
        return GT_OK;
    }
    double *means = GT_NEW(&job->arena, double, inputs);
    GT_TRY(gt_arena_check(&job->arena, error));
    for (int i = 0; i < inputs; i++) {
        means[i] = job->error_added.global[i].mean;
    }
    job->values = gt_json_merge(job->values,
                                json_pack("{so}", "error_added", gt_json_doubles(means, inputs)));
    *added = means;
    return GT_OK;
}

static gt_status explain_all_states(explain_job *job, gt_error *error) {
    const gt_settings *settings = &job->settings;
    gt_importance *importance = &job->importance;
    if (job->states.visits) {
        const gt_random random = gt_random_branch(importance->random, STREAM_ERROR_ADDED);
        GT_TRY(gt_error_added_open(&job->error_added, &job->subject, &job->states, random,
                                   &job->arena, error));
    }
    if (settings->output.path) {
        GT_TRY(measure_states_to_file(job, error));
    } else {
        GT_TRY(measure_states(job, NULL, error));
    }
    gt_text_add(&job->summary, "The mean over %d states", job->states.count);
    job->values =
        json_pack("{so sn sn sn sn sn sn}", "importance",
                  gt_importance_to_json(importance, &importance->global), "return_mean",
                  "return_lost", "return_lost_low", "return_lost_high", "returns", "error_added");

    const double *losses = NULL;
    if (job->states.visits) {
        GT_TRY(report_error_added(job, &losses, error));
    } else if (job->env) {
        GT_TRY(report_return_lost(job, &losses, error));
    }
    gt_text_add(&job->summary, ":\n");
    gt_importance_describe(importance, &importance->global, chosen_format(&settings->explain),
                           losses, &job->summary);
    return GT_OK;
}

/* Returns whether `list`, which it cuts up, is exactly `count` numbers with commas between. */
static bool parse_numbers(char *list, int count, double *numbers) {
    for (int i = 0; i < count; i++) {
        const char *cell = strsep(&list, ",");
        if (!cell || !gt_parse_number(cell + strspn(cell, " "), &numbers[i])) {
            return false;
        }
    }
    return list == NULL;
}

/* --at is an observation, which any remembered features may follow. */
static gt_status read_asked_step(explain_job *job, const double **state, gt_error *error) {
    gt_subject *subject = &job->subject;
    const int observed = gt_subject_observation_count(subject);
    const int inputs = job->states.inputs;
    char *short_list = gt_arena_copy(&job->arena, job->settings.explain.at);
    char *long_list = gt_arena_copy(&job->arena, job->settings.explain.at);
    double *asked = GT_NEW(&job->arena, double, gt_state_width(&job->states));
    double *carried = GT_NEW(&job->arena, double, gt_subject_carried_count(subject));
    GT_TRY(gt_arena_check(&job->arena, error));
    *state = asked;
    if (inputs > observed && parse_numbers(long_list, inputs, asked)) {
        return GT_OK;
    }
    if (!parse_numbers(short_list, observed, &asked[job->states.memory])) {
        return GT_REFUSE(error, "--at must be the observation's %d numbers, with commas between%s",
                         observed,
                         inputs > observed ? ", and then all remembered features or none" : "");
    }
    if (gt_subject_carried_count(subject) > 0) {
        gt_subject_start(subject, carried);
        gt_subject_recall(subject, carried, asked);
        gt_text_add(&job->visits.notes, "--at was taken for the first step of an episode%s\n",
                    inputs > observed ? "; for a later one, add the remembered features to it"
                                      : "");
    }
    return GT_OK;
}

/* Finds the state that --patient and --visit, or else --at, ask about. */
static gt_status find_asked_state(explain_job *job, const double **state, gt_error *error) {
    const gt_visit_settings *visit = &job->settings.visit;
    if (job->states.visits) {
        if (!visit->patient) {
            return GT_REFUSE(error, "name a visit with --patient and --visit, and not --at");
        }
        int index = 0;
        GT_TRY(gt_visits_locate(&job->visits, visit->patient, visit->number, &index, error));
        *state = gt_state_at(&job->states, index);
        return GT_OK;
    }
    if (visit->patient) {
        return GT_REFUSE(error,
                         "--patient is for a model of visits; give this one's observation as --at");
    }
    return read_asked_step(job, state, error);
}

static gt_status explain_one_state(explain_job *job, gt_error *error) {
    if (job->settings.output.path) {
        return GT_REFUSE(error, "-o lists every state; leave it out to ask about one");
    }
    const double *state = NULL;
    GT_TRY(find_asked_state(job, &state, error));

    gt_importance *importance = &job->importance;
    importance->permutation_rounds = SINGLE_STATE_ROUNDS;
    GT_TRY(gt_importance_measure(importance, state, error));
    GT_TRY(gt_explain_why(importance, state, &job->values, &job->summary, error));
    gt_importance_describe(importance, &importance->local, chosen_format(&job->settings.explain),
                           NULL, &job->summary);
    json_t *local = gt_importance_to_json(importance, &importance->local);
    job->values = gt_json_merge(job->values, json_pack("{so}", "importance", local));
    return GT_OK;
}

/* Adds the keys that both kinds of explanation have. */
static void report_states(explain_job *job) {
    const gt_states *states = &job->states;
    json_t *names = gt_json_texts(job->subject.spaces->observation_names, states->inputs);
    json_t *more = json_pack("{so so si so}", "inputs", names, "spreads",
                             gt_json_doubles(states->stds, states->inputs), "states", states->count,
                             "notes", gt_json_lines(&job->visits.notes));
    job->values = gt_json_merge(job->values, more);
    const gt_memory *memory = job->subject.memory;
    if (memory) {
        const char *const *features = &job->subject.spaces->observation_names[memory->inputs];
        json_t *remembered = gt_json_texts(features, memory->feature_count);
        job->values = gt_json_merge(job->values, json_pack("{so}", "remembered", remembered));
        gt_text_add(&job->summary, "It remembers");
        for (int i = 0; i < memory->feature_count; i++) {
            gt_text_add(&job->summary, "%s %s", i > 0 ? "," : "", features[i]);
        }
        gt_text_add(&job->summary, ".\n");
    }
    gt_result_add_notes(&job->summary, job->values);
}

static gt_status run_explain(explain_job *job, const gt_model *model, const gt_teacher *teacher,
                             gt_error *error) {
    const gt_settings *settings = &job->settings;
    GT_TRY(open_subject(job, model, teacher, error));
    if (job->model && job->model->schema) {
        GT_TRY(gather_visits(job, error));
    } else {
        GT_TRY(gather_steps(job, error));
    }
    if (settings->explain.at && job->subject.spaces->has_action_masks) {
        gt_text_add(&job->visits.notes,
                    "--at takes no action mask, so every action counts as allowed\n");
    }
    if (job->states.count == 1) {
        gt_text_add(&job->visits.notes,
                    "one state has no standard deviation to measure by; give more as --data\n");
    }

    GT_TRY(gt_importance_open(&job->importance, &job->subject, &job->states, &job->arena, error));
    job->importance.random = (gt_random){(uint64_t)settings->seed};
    if (settings->explain.at || settings->visit.patient) {
        GT_TRY(explain_one_state(job, error));
    } else {
        GT_TRY(explain_all_states(job, error));
    }
    gt_env_add_notes(job->env, &job->visits.notes);
    gt_teacher_add_notes(teacher, &job->visits.notes);
    report_states(job);
    return GT_OK;
}

static void close_job(explain_job *job) {
    json_decref(job->values);
    gt_text_free(&job->summary);
    gt_text_free(&job->csv_buffer);
    gt_importance_close(&job->importance);
    gt_samples_free(&job->samples);
    gt_model_free(job->model);
    gt_visits_free(&job->visits);
    gt_arena_free(&job->arena);
}

gt_status gt_explain(const gt_model *model, gt_env *env, gt_teacher *teacher,
                     const gt_options *options, gt_result **result, gt_error *error) {
    explain_job job = {.env = env};
    gt_settings_read(&job.settings, GT_EXPLAIN, options);
    if (gt_options_get(options, "visit") && !job.settings.visit.patient) {
        return GT_REFUSE(error, "--visit counts one patient's visits; add --patient");
    }
    gt_monitor_init(&job.monitor, job.settings.listener);
    gt_status status = run_explain(&job, model, teacher, error);
    if (status == GT_OK) {
        status = gt_result_create(json_incref(job.values), &job.summary, result, error);
    }
    close_job(&job);
    GT_TRY(status);

    const bool reads_table = job.settings.table.data != NULL;
    const gt_used_inputs inputs = {
        .model = model, .teacher = teacher, .env = env, .reads_table = reads_table};
    gt_unused_reasons unused = gt_find_unused(inputs, options);
    unused.no_visits = !model || !model->schema;
    unused.no_episodes = reads_table && job.settings.explain.at;
    return gt_result_note_unused(result, options, GT_EXPLAIN, &unused, error);
}
