#include "clinical/visit_sequences.h"

#include "base/floats.h"

/* Normalised inputs are clipped to this size, so that a value far outside the training data cannot
 * overflow the sums in single precision. */
static const double MAX_INPUT = 1e6;

typedef struct {
    const gt_visits *visits;
    gt_visit_scaling scaling;
    gt_carry carry; /* of the patient who is being read */
} visit_cursor;

static bool read_visit(void *context, int patient, int step, float *inputs, float *targets) {
    visit_cursor *cursor = context;
    const gt_schema *schema = cursor->scaling.schema;
    const float *mean = cursor->scaling.mean;
    const float *scale = cursor->scaling.scale;
    const int input_count = schema->input_count;
    const gt_visit *visit = &gt_patient_visits(cursor->visits, patient)[step];

    if (step == 0) {
        gt_carry_reset(&cursor->carry, schema);
    }
    double raw[GT_MAX_OBSERVATIONS];
    gt_carry_step(&cursor->carry, schema, gt_visit_time(cursor->visits, visit), visit->cells, raw);
    for (int i = 0; i < input_count; i++) {
        inputs[i] = (float)gt_clamp((raw[i] - mean[i]) / scale[i], -MAX_INPUT, MAX_INPUT);
    }

    const double action = gt_visit_action(visit);
    if (isnan(action)) {
        return false;
    }
    if (cursor->visits->spaces.continuous) {
        targets[0] = (float)((action - mean[input_count]) / scale[input_count]);
    } else {
        targets[(int)action] = 1;
    }
    return true;
}

gt_status gt_visits_to_sequences(gt_sequences *sequences, const gt_visits *visits,
                                 gt_patients patients, gt_visit_scaling scaling, int batch_size,
                                 gt_arena *arena, gt_error *error) {
    int *lengths = GT_NEW(arena, int, visits->patient_count);
    GT_TRY(gt_arena_check(arena, error));
    for (int patient = 0; patient < visits->patient_count; patient++) {
        lengths[patient] = gt_visit_count(visits, patient);
    }
    visit_cursor cursor = {.visits = visits, .scaling = scaling};
    const gt_episode_source source = {
        .count = patients.count,
        .order = patients.indices,
        .lengths = lengths,
        .input_count = scaling.schema->input_count,
        .target_count = visits->spaces.action_count,
        .read_step = read_visit,
        .context = &cursor,
    };
    return gt_sequences_from_episodes(sequences, &source, batch_size, arena, error);
}
