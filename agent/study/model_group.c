/* Seeing each model of a group on the same states and inputs. */
#include "study/stability.h"

#include <string.h>

enum { SHARED_STATES = 4000, MOST_MET = 256 };
/* A gate is used if this share of the states meet it. */
static const double USED = 0.01;

typedef struct {
    gt_model_group *gallery;
    int *places; /* [inputs of the model]: each one's among the gallery's */
    int inputs;
    gt_gate_set *set;
    const gt_states *standard; /* whose means and spreads gates are seen in, or NULL */
    int meetings[MOST_MET];
} painter;

static int place_of(gt_model_group *gallery, const char *name) {
    int place = 0;
    while (place < gallery->inputs && strcmp(gallery->names[place], name) != 0) {
        place++;
    }
    if (place == gallery->inputs && place < GT_MAX_OBSERVATIONS) {
        gallery->names[gallery->inputs++] = name;
    }
    return GT_MIN(place, GT_MAX_OBSERVATIONS - 1);
}

static void add_gate(void *context, const gt_gate *gate) {
    painter *own = context;
    double form[1 + GT_MAX_OBSERVATIONS];
    memset(form, 0, (size_t)own->set->width * sizeof *form);
    form[0] = gate->form[0];
    for (int i = 0; i < own->inputs; i++) {
        form[0] += own->standard ? gate->form[1 + i] * own->standard->means[i] : 0;
        form[1 + own->places[i]] = gate->form[1 + i] * (own->standard ? own->standard->stds[i] : 1);
    }
    gt_gate_set_add(own->set, form);
}

static void count_gate(void *context, const gt_gate *gate) {
    (void)gate;
    ++*(int *)context;
}

/* A soft recurrent gate moves with the history, so it is no condition to recur. */
static void meet_gate(void *context, const gt_gate *gate) {
    painter *own = context;
    gt_gate_set *set = own->set;
    const int before = set->count;
    if (before < MOST_MET && gate->condition) {
        add_gate(own, gate);
    }
    for (int known = 0; set->count > before && known <= before; known++) {
        if (memcmp(&set->rows[known * set->width], &set->rows[before * set->width],
                   (size_t)set->width * sizeof(double)) == 0) {
            own->meetings[known]++;
            set->count = before + (known == before);
            return;
        }
    }
}

static gt_status trace_all(painter *own, gt_tracer *tracer, gt_gate_set *set, gt_error *error) {
    int count = 0;
    gt_trace_all(tracer, count_gate, &count);
    *set = (gt_gate_set){0, 1 + own->gallery->inputs,
                         GT_NEW(&own->gallery->arena, double, count *(1 + own->gallery->inputs))};
    GT_TRY(gt_arena_check(&own->gallery->arena, error));
    own->set = set;
    gt_trace_all(tracer, add_gate, own);
    return GT_OK;
}

static void trace_used(painter *own, gt_tracer *tracer, const gt_states *states, gt_gate_set *set) {
    own->set = set;
    for (int index = 0; index < states->count; index++) {
        gt_trace_path(tracer, gt_state_at(states, index), meet_gate, own);
    }
    const int met = set->count;
    set->count = 0;
    for (int gate = 0; gate < met; gate++) {
        memmove(&set->rows[set->count * set->width], &set->rows[gate * set->width],
                (size_t)set->width * sizeof(double));
        set->count += own->meetings[gate] >= USED * states->count;
    }
}

/* By the mean along the path, or for a network by the gradient. */
static gt_status weigh_inputs(const painter *own, gt_importance *importance,
                              gt_model_profile *portrait, gt_error *error) {
    const gt_states *states = importance->states;
    const int outputs = importance->subject->spaces->action_count;
    const int measure = importance->measured[GT_PATH_MEAN] ? GT_PATH_MEAN : GT_GRADIENT;
    importance->measured[GT_GRADIENT] = measure == GT_GRADIENT;
    importance->measured[GT_PERMUTATION] = false;
    for (int index = 0; index < states->count; index++) {
        GT_TRY(gt_importance_at(importance, gt_state_at(states, index), error));
        memcpy(&portrait->answers[index * outputs], importance->answer,
               (size_t)outputs * sizeof(double));
    }
    double total = 0;
    for (int i = 0; i < states->inputs; i++) {
        total += gt_importance_of(importance, importance->global, measure, i, false, true);
    }
    for (int i = 0; i < states->inputs; i++) {
        portrait->importance[own->places[i]] =
            total > 0
                ? gt_importance_of(importance, importance->global, measure, i, false, true) / total
                : 0;
        own->gallery->stds[own->places[i]] = states->stds[i];
    }
    portrait->gap = importance->gap;
    return GT_OK;
}

/* Without a portrait, it gives the gallery its teacher's gates. */
static gt_status paint(gt_model_group *gallery, const gt_model *model, gt_shared_states ground,
                       gt_model_profile *portrait, gt_arena *scratch, gt_error *error) {
    painter own = {gallery, GT_NEW(scratch, int, model->policy->inputs), model->policy->inputs};
    gt_subject subject;
    gt_states states;
    gt_importance importance;
    GT_TRY(gt_subject_open(&subject, model, GT_MODE_OWN, NULL, &model->spaces, scratch, error));
    for (int i = 0; i < own.inputs; i++) {
        own.places[i] = model->schema ? place_of(gallery, model->spaces.observation_names[i]) : i;
    }
    if (!portrait) {
        return trace_all(&own, &subject.tracer, &gallery->teacher, error);
    }
    GT_TRY(model->schema
               ? gt_states_of_visits(&states, model, ground.visits, SHARED_STATES, scratch, error)
               : gt_states_of_samples(&states, ground.samples, SHARED_STATES, scratch, error));
    /* A table's columns lie far from 0, so in their own units every gate is nearly all constant. */
    own.standard = model->schema ? &states : NULL;
    GT_TRY(trace_all(&own, &subject.tracer, &portrait->gates, error));
    own.standard = NULL;
    gallery->states = states.count;
    portrait->importance = GT_NEW(&gallery->arena, double, gallery->inputs);
    portrait->answers = GT_NEW(&gallery->arena, double, states.count * model->policy->outputs);
    portrait->used = (gt_gate_set){
        0, 1 + gallery->inputs, GT_NEW(&gallery->arena, double, MOST_MET *(1 + gallery->inputs))};
    GT_TRY(gt_arena_check(&gallery->arena, error));
    trace_used(&own, &subject.tracer, &states, &portrait->used);
    GT_TRY(gt_importance_open(&importance, &subject, &states, scratch, error));
    const gt_status status = weigh_inputs(&own, &importance, portrait, error);
    gt_text_free(&importance.path);
    return status;
}

gt_status gt_model_group_build(gt_model_group *gallery, gt_model *const *models,
                               const int64_t *seeds, int count, gt_shared_states ground,
                               gt_monitor *monitor, gt_error *error) {
    gallery->count = count;
    gallery->spaces = &models[0]->spaces;
    gallery->names = GT_NEW(&gallery->arena, const char *, GT_MAX_OBSERVATIONS);
    gallery->stds = GT_NEW(&gallery->arena, double, GT_MAX_OBSERVATIONS);
    gallery->profiles = GT_NEW(&gallery->arena, gt_model_profile, count);
    GT_TRY(gt_arena_check(&gallery->arena, error));
    for (int index = 0; index < count; index++) {
        gallery->profiles[index].seed = seeds[index];
        for (int i = 0; i < models[index]->policy->inputs; i++) {
            place_of(gallery, models[index]->spaces.observation_names[i]);
        }
    }
    gallery->inputs = models[0]->schema ? gallery->inputs : models[0]->policy->inputs;
    for (int index = ground.teacher ? -1 : 0; index < count; index++) {
        gt_arena scratch = {0};
        const gt_status status =
            paint(gallery, index < 0 ? ground.teacher : models[index], ground,
                  index < 0 ? NULL : &gallery->profiles[index], &scratch, error);
        gt_arena_free(&scratch);
        GT_TRY(status);
        GT_TRY(gt_monitor_advance(monitor, index >= 0, error));
    }
    return GT_OK;
}
