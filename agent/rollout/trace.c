#include "rollout/trace.h"

gt_status gt_samples_add_step(gt_samples *steps, const gt_vector *vector, int slot, int episode,
                              gt_error *error) {
    const gt_spaces *spaces = &vector->env->spaces;
    const int inputs = steps->inputs;
    float *sample = NULL;
    GT_TRY(gt_samples_add(steps, &sample, error));
    memcpy(sample, &vector->step.observations[slot * inputs], (size_t)inputs * sizeof *sample);
    sample[inputs + GT_SAMPLE_EPISODE] = (float)episode;
    gt_sample_set_action(spaces, sample, &vector->actions[slot * gt_action_width(spaces)]);
    gt_sample_set_allowed(steps, sample, gt_vector_allowed(vector, slot), spaces->action_count);
    return GT_OK;
}

gt_status gt_trace_open(gt_trace *trace, const gt_spaces *spaces, int episodes, gt_error *error) {
    *trace = (gt_trace){
        .played = gt_samples_empty_for(spaces, false),
        .episodes = GT_MIN(episodes, GT_TRACE_MIN_STEPS),
    };
    trace->lengths = GT_NEW(&trace->arena, int, trace->episodes);
    return gt_arena_check(&trace->arena, error);
}

/* Lets the last episodes go, as long as those before them have enough steps already. */
static void drop_spare_episodes(gt_trace *trace) {
    while (trace->episodes > GT_TRACE_MIN_EPISODES &&
           trace->step_count - trace->lengths[trace->episodes - 1] >= GT_TRACE_MIN_STEPS) {
        trace->episodes--;
        trace->step_count -= trace->lengths[trace->episodes];
    }
}

gt_status gt_trace_add(gt_trace *trace, const gt_vector *vector, const int *episodes,
                       gt_error *error) {
    /* A slot goes on to later episodes only, so none of the kept ones can be still to start. */
    trace->is_complete = true;
    for (int slot = 0; slot < vector->slots; slot++) {
        const int episode = episodes[slot];
        if (episode >= 0 && episode < trace->episodes) {
            GT_TRY(gt_samples_add_step(&trace->played, vector, slot, episode, error));
            trace->lengths[episode]++;
            trace->step_count++;
            trace->is_complete = false;
        }
    }
    drop_spare_episodes(trace);
    return GT_OK;
}

gt_status gt_trace_finish(gt_trace *trace, gt_error *error) {
    trace->steps = GT_NEW(&trace->arena, const float *, trace->step_count);
    trace->starts = GT_NEW(&trace->arena, int, trace->episodes);
    int *placed = GT_NEW(&trace->arena, int, trace->episodes);
    GT_TRY(gt_arena_check(&trace->arena, error));
    for (int episode = 1; episode < trace->episodes; episode++) {
        trace->starts[episode] = trace->starts[episode - 1] + trace->lengths[episode - 1];
    }
    for (int index = 0; index < trace->played.count; index++) {
        const float *step = gt_sample_at(&trace->played, index);
        const int episode = (int)step[trace->played.inputs + GT_SAMPLE_EPISODE];
        if (episode < trace->episodes) {
            trace->steps[trace->starts[episode] + placed[episode]] = step;
            placed[episode]++;
        }
    }
    return GT_OK;
}

void gt_trace_free(gt_trace *trace) {
    gt_samples_free(&trace->played);
    gt_arena_free(&trace->arena);
}
