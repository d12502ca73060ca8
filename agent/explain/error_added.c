#include "explain/error_added.h"

#include "data/metrics.h"

#include <string.h>

enum { DRAWS = 4 };

gt_status gt_error_added_open(gt_error_added *added, gt_subject *subject, const gt_states *states,
                              gt_random random, gt_arena *arena, gt_error *error) {
    *added = (gt_error_added){
        .subject = subject,
        .states = states,
        .random = random,
        .local = GT_NEW(arena, double, states->inputs),
        .global = GT_NEW(arena, gt_moments, states->inputs),
        .queries = GT_NEW(arena, double, (states->inputs * DRAWS * gt_state_width(states))),
    };
    return gt_arena_check(arena, error);
}

/* Predicts at a visit with one input drawn at random, and leaves the next memory in `query`. */
static gt_status predict_with_random_input(gt_error_added *added, int index, int input,
                                           double *query, double *prediction, gt_error *error) {
    const gt_states *states = added->states;
    const size_t memory_bytes = (size_t)states->memory * sizeof *query;
    double *inputs = &query[states->memory];
    if (states->visits[index].first) {
        memcpy(query, gt_state_at(states, index), memory_bytes);
    }
    memcpy(inputs, gt_state_inputs(states, index), (size_t)states->inputs * sizeof *inputs);
    inputs[input] = gt_states_draw_input(states, input, &added->random);
    GT_TRY(gt_subject_predict(added->subject, query, 1, prediction, error));
    memcpy(query, gt_actor_memory(&added->subject->actor, 0), memory_bytes);
    return GT_OK;
}

gt_status gt_error_added_measure(gt_error_added *added, int index, const double *prediction,
                                 gt_error *error) {
    const gt_states *states = added->states;
    const int outputs = added->subject->spaces->action_count;
    const double action = gt_visit_action(&states->visits[index]);
    const double usual_error = gt_squared_error(prediction, outputs, action);
    for (int input = 0; input < states->inputs; input++) {
        double sum = 0;
        for (int draw = 0; draw < DRAWS; draw++) {
            double *query = &added->queries[(input * DRAWS + draw) * gt_state_width(states)];
            double changed[GT_MAX_ACTIONS];
            GT_TRY(predict_with_random_input(added, index, input, query, changed, error));
            sum += gt_squared_error(changed, outputs, action) - usual_error;
        }
        added->local[input] = NAN;
        if (!isnan(action)) {
            added->local[input] = sum / DRAWS;
            gt_moments_add(&added->global[input], added->local[input]);
        }
    }
    return GT_OK;
}
