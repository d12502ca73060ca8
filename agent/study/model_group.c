#include "study/model_group.h"

#include "explain/importance.h"

#include <string.h>

enum { MAX_SHARED_STATES = 4000, MAX_USED_GATES = 256 };

/* A gate counts as used if this share of the states reach it. */
static const double MIN_USED_SHARE = 0.01;

/* Returns the index of an input among the group's, and adds it if it is new. Past the limit, new
 * inputs share the last index. */
static int find_or_add_input(gt_model_group *group, const char *name) {
    for (int index = 0; index < group->inputs; index++) {
        if (strcmp(group->input_names[index], name) == 0) {
            return index;
        }
    }
    const char *copy = gt_arena_copy(&group->arena, name);
    if (copy && group->inputs < GT_MAX_OBSERVATIONS) {
        group->input_names[group->inputs++] = copy;
    }
    return GT_MAX(0, group->inputs - 1);
}

/* One model while it is being profiled. */
typedef struct {
    gt_model_group *group;
    gt_subject subject;
    int inputs;
    int *group_inputs; /* [inputs]: the index of each of the model's inputs among the group's */
} model_profiler;

static gt_status open_profiler(model_profiler *profiler, gt_model_group *group,
                               const gt_model *model, gt_arena *scratch, gt_error *error) {
    *profiler = (model_profiler){.group = group};
    GT_TRY(gt_subject_open(&profiler->subject, model, GT_MODE_DEFAULT, NULL, NULL, scratch, error));
    const gt_spaces *spaces = profiler->subject.spaces;
    profiler->inputs = spaces->observation_count;
    profiler->group_inputs = GT_NEW(scratch, int, profiler->inputs);
    GT_TRY(gt_arena_check(scratch, error));
    for (int i = 0; i < profiler->inputs; i++) {
        if (model->schema || i >= model->spaces.observation_count) {
            profiler->group_inputs[i] = find_or_add_input(group, spaces->observation_names[i]);
        } else {
            profiler->group_inputs[i] = i;
        }
    }
    return gt_arena_check(&group->arena, error);
}

static gt_status allocate_gate_set(gt_model_group *group, int capacity, gt_gate_set *set,
                                   gt_error *error) {
    const int width = 1 + group->inputs;
    const int values = capacity * width;
    *set = (gt_gate_set){.width = width, .rows = GT_NEW(&group->arena, double, values)};
    return gt_arena_check(&group->arena, error);
}

static double *gate_row(const gt_gate_set *set, int index) {
    return &set->rows[index * set->width];
}

typedef struct {
    const model_profiler *profiler;
    gt_gate_set *set;
    /* Gates are rewritten over inputs that are standardised on these states, unless it is NULL. */
    const gt_states *standardize_on;
    /* [inputs]: the ranges of a table's discrete inputs, or NULL to leave their tests as they are.
     */
    const gt_range *discrete_ranges;
    int *reach_counts; /* [MAX_USED_GATES]. Only count_reached_gate() needs it. */
} gate_collector;

/* Adds a gate to the set, with its weights in the order of the group's inputs. */
static void add_gate(void *context, const gt_gate *gate) {
    const gate_collector *collector = context;
    const gt_states *states = collector->standardize_on;
    double form[1 + GT_MAX_OBSERVATIONS];
    memset(form, 0, (size_t)collector->set->width * sizeof *form);
    form[0] = gate->form[0] + 0.0; /* This turns -0 into 0, since gates are compared as bytes. */
    for (int i = 0; i < collector->profiler->inputs; i++) {
        double weight = gate->form[1 + i];
        if (states) {
            form[0] += weight * states->means[i];
            weight *= states->stds[i];
        }
        form[1 + collector->profiler->group_inputs[i]] = weight;
    }
    gt_gate_set_add(collector->set, form);
}

static void count_gate(void *context, const gt_gate *gate) {
    (void)gate;
    int *count = context;
    (*count)++;
}

static gt_status collect_all_gates(model_profiler *profiler, const double *centre,
                                   const gt_states *standardize_on, gt_gate_set *set,
                                   gt_error *error) {
    gt_tracer *tracer = &profiler->subject.tracer;
    int count = 0;
    gt_trace_all(tracer, centre, count_gate, &count);
    GT_TRY(allocate_gate_set(profiler->group, count, set, error));
    gate_collector collector = {.profiler = profiler, .set = set, .standardize_on = standardize_on};
    gt_trace_all(tracer, centre, add_gate, &collector);
    return GT_OK;
}

/* `x == 0`, `x == 1` and `x > 0` all divide the visits alike if x is 0 or 1. This writes any of
 * them as `x > 0.5`. form: [1 + inputs] */
static void rewrite_binary_test(const gt_range *discrete_ranges, int inputs, double *form) {
    int tested = 0;
    int tested_count = 0;
    for (int i = 0; i < inputs; i++) {
        if (form[1 + i] != 0) {
            tested = i;
            tested_count++;
        }
    }
    const gt_range range = discrete_ranges[tested];
    if (tested_count == 1 && range.low == 0 && range.high == 1) {
        form[0] = -0.5;
        form[1 + tested] = 1;
    }
}

/* Counts one more state as reaching this gate, and adds the gate to the set if it is new. */
static void count_reached_gate(void *context, const gt_gate *gate) {
    gate_collector *collector = context;
    gt_gate_set *set = collector->set;
    /* A soft recurrent gate has no condition: it moves with the history, and so cannot recur. Nor
     * can a tangent. */
    if (!gate->condition || gt_gate_is_tangent(&collector->profiler->subject.tracer, gate) ||
        set->count == MAX_USED_GATES) {
        return;
    }
    const int inputs = collector->profiler->inputs;
    double form[1 + GT_MAX_OBSERVATIONS];
    memcpy(form, gate->form, (size_t)(1 + inputs) * sizeof *form);
    if (collector->discrete_ranges) {
        rewrite_binary_test(collector->discrete_ranges, inputs, form);
    }
    const int added = set->count;
    add_gate(collector, &(gt_gate){.form = form});
    if (set->count == added) {
        return; /* The gate has no weights. */
    }
    const size_t row_bytes = (size_t)set->width * sizeof(double);
    for (int known = 0; known < added; known++) {
        if (memcmp(gate_row(set, known), gate_row(set, added), row_bytes) == 0) {
            collector->reach_counts[known]++;
            set->count--;
            return;
        }
    }
    collector->reach_counts[added]++;
}

static gt_status collect_used_gates(model_profiler *profiler, const gt_states *states,
                                    gt_gate_set *set, gt_error *error) {
    GT_TRY(allocate_gate_set(profiler->group, MAX_USED_GATES, set, error));
    int reach_counts[MAX_USED_GATES] = {0};
    gate_collector collector = {.profiler = profiler, .set = set, .reach_counts = reach_counts};
    if (states->visits) {
        collector.discrete_ranges = states->discrete_ranges;
    }
    for (int index = 0; index < states->count; index++) {
        gt_trace_path(&profiler->subject.tracer, gt_state_at(states, index), count_reached_gate,
                      &collector);
    }
    int kept = 0;
    for (int gate = 0; gate < set->count; gate++) {
        if (reach_counts[gate] >= MIN_USED_SHARE * states->count) {
            memmove(gate_row(set, kept), gate_row(set, gate), (size_t)set->width * sizeof(double));
            kept++;
        }
    }
    set->count = kept;
    return GT_OK;
}

/* A formula for a continuous action may have no gates at all, so its path says little. */
static gt_measure choose_measure(const gt_importance *importance) {
    if (importance->subject->spaces->continuous && importance->has_measure[GT_GRADIENT]) {
        return GT_GRADIENT;
    }
    return importance->has_measure[GT_PATH_MEAN] ? GT_PATH_MEAN : GT_GRADIENT;
}

/* Records the model's predictions, and each input's share of the importance. */
static gt_status measure_importance(const model_profiler *profiler, gt_importance *importance,
                                    gt_model_profile *profile, gt_error *error) {
    const gt_states *states = importance->states;
    const gt_measure measure = choose_measure(importance);
    importance->has_measure[GT_GRADIENT] = measure == GT_GRADIENT;
    importance->has_measure[GT_PERMUTATION] = false;

    const int outputs = importance->subject->spaces->action_count;
    for (int index = 0; index < states->count; index++) {
        GT_TRY(gt_importance_measure(importance, gt_state_at(states, index), error));
        memcpy(&profile->predictions[index * outputs], importance->prediction,
               (size_t)outputs * sizeof(double));
    }
    if (importance->subject->spaces->continuous) {
        memcpy(profile->action_tolerances, importance->action_tolerances,
               (size_t)outputs * sizeof(double));
    }

    const gt_importance_format format = {.is_signed = false, .per_std = true};
    double total = 0;
    for (int i = 0; i < states->inputs; i++) {
        total += gt_importance_get(importance, &importance->global, measure, i, format);
    }
    for (int i = 0; i < states->inputs; i++) {
        const double value = gt_importance_get(importance, &importance->global, measure, i, format);
        profile->importance[profiler->group_inputs[i]] = total > 0 ? value / total : 0;
    }
    return GT_OK;
}

static gt_status profile_model(gt_model_group *group, const gt_model *model,
                               gt_shared_states shared, gt_model_profile *profile,
                               gt_arena *scratch, gt_error *error) {
    model_profiler profiler;
    GT_TRY(open_profiler(&profiler, group, model, scratch, error));
    gt_states states;
    if (model->schema) {
        GT_TRY(gt_states_from_visits(&states, model, shared.visits, MAX_SHARED_STATES, scratch,
                                     error));
    } else {
        GT_TRY(gt_subject_states(&profiler.subject, shared.samples, MAX_SHARED_STATES, scratch,
                                 &states, error));
    }
    group->state_count = states.count;
    for (int i = model->spaces.observation_count; i < states.inputs; i++) {
        group->remembered_counts[profiler.group_inputs[i]]++;
    }
    for (int i = 0; i < states.inputs; i++) {
        group->stds[profiler.group_inputs[i]] = states.stds[i];
        group->means[profiler.group_inputs[i]] = states.means[i];
    }

    /* A table's columns lie far from 0, so in raw units the constant would dwarf a gate's weights.
     */
    const gt_states *standardize_on = model->schema ? &states : NULL;
    GT_TRY(collect_all_gates(&profiler, states.means, standardize_on, &profile->gates, error));
    GT_TRY(collect_used_gates(&profiler, &states, &profile->used_gates, error));

    profile->importance = GT_NEW(&group->arena, double, group->inputs);
    profile->action_tolerances = GT_NEW(&group->arena, double, model->spaces.action_count);
    profile->predictions = GT_NEW(&group->arena, double, states.count * model->policy->outputs);
    GT_TRY(gt_arena_check(&group->arena, error));
    gt_importance importance;
    GT_TRY(gt_importance_open(&importance, &profiler.subject, &states, scratch, error));
    const gt_status status = measure_importance(&profiler, &importance, profile, error);
    gt_importance_close(&importance);
    return status;
}

static gt_status collect_teacher_gates(gt_model_group *group, const gt_model *teacher,
                                       gt_error *error) {
    gt_arena scratch = {0};
    model_profiler profiler;
    gt_status status = open_profiler(&profiler, group, teacher, &scratch, error);
    if (status == GT_OK) {
        double centre[GT_MAX_OBSERVATIONS];
        for (int i = 0; i < profiler.inputs; i++) {
            centre[i] = group->means[profiler.group_inputs[i]];
        }
        status = collect_all_gates(&profiler, centre, NULL, &group->teacher_gates, error);
    }
    gt_arena_free(&scratch);
    return status;
}

/* The column of a model's input that is a category's code, or NULL. */
static const gt_column *category_of(const gt_schema *schema, int index) {
    if (!schema) {
        return NULL;
    }
    const gt_input input = schema->inputs[index];
    const bool is_value =
        input.kind == GT_INPUT_VALUE && input.column >= 0 && input.level == GT_NUMERIC;
    return is_value && schema->columns[input.column].level_count > 0
               ? &schema->columns[input.column]
               : NULL;
}

static gt_status list_actions(gt_model_group *group, const gt_visits *visits, gt_error *error) {
    group->actions = GT_NEW(&group->arena, double, group->state_count);
    group->previous_actions = GT_NEW(&group->arena, double, group->state_count);
    GT_TRY(gt_arena_check(&group->arena, error));
    double previous = 0;
    for (int index = 0; index < group->state_count; index++) {
        const gt_visit *visit = &visits->visits[index];
        if (visit->first) {
            previous = 0;
        }
        group->previous_actions[index] = previous;
        group->actions[index] = gt_visit_action(visit);
        if (!isnan(group->actions[index])) {
            previous = group->actions[index];
        }
    }
    return GT_OK;
}

static void list_inputs(gt_model_group *group, gt_model *const *models) {
    for (int index = 0; index < group->count; index++) {
        for (int i = 0; i < models[index]->spaces.observation_count; i++) {
            const int input = find_or_add_input(group, models[index]->spaces.observation_names[i]);
            group->categories[input] = category_of(models[index]->schema, i);
        }
    }
    /* Models of a task all read the same observation, and are matched by position. */
    if (!models[0]->schema) {
        group->inputs = models[0]->spaces.observation_count;
    }
}

/* Remembered features follow the observation, and are matched by name. `model` may be NULL. */
static gt_status list_remembered(gt_model_group *group, const gt_model *model, gt_error *error) {
    if (!model || !model->policy->start) {
        return GT_OK;
    }
    gt_arena scratch = {0};
    model_profiler profiler;
    const gt_status status = open_profiler(&profiler, group, model, &scratch, error);
    gt_arena_free(&scratch);
    return status;
}

gt_status gt_model_group_build(gt_model_group *group, gt_model *const *models, const int64_t *seeds,
                               int count, gt_shared_states shared, gt_monitor *monitor,
                               gt_error *error) {
    group->count = count;
    group->spaces = &models[0]->spaces;
    group->input_names = GT_NEW(&group->arena, const char *, GT_MAX_OBSERVATIONS);
    group->means = GT_NEW(&group->arena, double, GT_MAX_OBSERVATIONS);
    group->stds = GT_NEW(&group->arena, double, GT_MAX_OBSERVATIONS);
    group->remembered_counts = GT_NEW(&group->arena, int, GT_MAX_OBSERVATIONS);
    group->categories = GT_NEW(&group->arena, const gt_column *, GT_MAX_OBSERVATIONS);
    group->profiles = GT_NEW(&group->arena, gt_model_profile, count);
    GT_TRY(gt_arena_check(&group->arena, error));
    list_inputs(group, models);
    for (int index = 0; index < count; index++) {
        GT_TRY(list_remembered(group, models[index], error));
    }
    GT_TRY(list_remembered(group, shared.teacher, error));

    for (int index = 0; index < count; index++) {
        gt_model_profile *profile = &group->profiles[index];
        profile->seed = seeds[index];
        gt_arena scratch = {0};
        const gt_status status =
            profile_model(group, models[index], shared, profile, &scratch, error);
        gt_arena_free(&scratch);
        GT_TRY(status);
        GT_TRY(gt_monitor_advance(monitor, 1, error));
    }
    if (models[0]->schema && !group->spaces->continuous) {
        GT_TRY(list_actions(group, shared.visits, error));
    }
    if (shared.teacher) {
        GT_TRY(collect_teacher_gates(group, shared.teacher, error));
    }
    return GT_OK;
}
