#include "train/ppo/rollout_sequences.h"

gt_status gt_rollout_sequences_init(gt_rollout_sequences *sequences,
                                    const gt_rollout_buffer *buffer, const gt_policy *policy,
                                    const gt_kernel *kernel, int piece_steps, gt_arena *arena,
                                    gt_error *error) {
    const int width = buffer->width - policy->memory + GT_STEP_TARGETS;
    *sequences = (gt_rollout_sequences){
        .buffer = buffer,
        .piece_steps = piece_steps,
        .first_memory = GT_NEW(arena, gt_row, policy->memory),
        .batch.rows = GT_NEW(arena, gt_row, (size_t)piece_steps * (size_t)width),
    };
    sequences->batch.first_memory = sequences->first_memory;
    if (buffer->action_mask_offset > 0) {
        sequences->batch.action_mask_offset = GT_STEP_TARGETS + GT_RECORD_ACTION_MASK;
    }
    return gt_unroller_init(&sequences->unroller, policy, kernel, width, piece_steps, arena, error);
}

int gt_rollout_piece_count(const gt_rollout_sequences *sequences) {
    const gt_transitions *transitions = &sequences->buffer->transitions;
    const int per_slot = (transitions->steps + sequences->piece_steps - 1) / sequences->piece_steps;
    return per_slot * transitions->slots;
}

/* Transposes `width` numbers of each record, from `offset` on. records: [count] */
static void gather_columns(const gt_rollout_sequences *sequences, const int *records, int count,
                           int offset, int width, gt_row *rows) {
    const gt_rollout_buffer *buffer = sequences->buffer;
    const float *sources[GT_TILE];
    for (int lane = 0; lane < count; lane++) {
        sources[lane] = &buffer->records[records[lane] * buffer->width + offset];
    }
    sequences->unroller.work.kernel->matrix->transpose(sources, count, width, rows);
}

/* Fills one step of the batch, and returns how many lanes hold a record there. A lane whose piece
 * has ended repeats its first record, and is marked as idle. first_records: [count] */
static int gather_step(gt_rollout_sequences *sequences, const int *first_records, int count,
                       int step) {
    const gt_rollout_buffer *buffer = sequences->buffer;
    const gt_workspace *work = &sequences->unroller.work;
    const int slots = buffer->transitions.slots;
    const int width = sequences->unroller.width;
    gt_row *rows = &sequences->batch.rows[(size_t)step * (size_t)width];
    gt_row *extras = &rows[work->policy->inputs];
    work->kernel->copy(NULL, rows, width);

    int records[GT_TILE];
    int present = 0;
    for (int lane = 0; lane < count; lane++) {
        const int record = first_records[lane] + step * slots;
        records[lane] = first_records[lane];
        if (record < gt_rollout_buffer_count(buffer)) {
            const bool follows_end = step > 0 && buffer->transitions.ends[record - slots];
            records[lane] = record;
            extras[GT_STEP_PRESENT].at[lane] = 1;
            extras[GT_STEP_CONTINUES].at[lane] = follows_end ? 0 : 1;
            present++;
        }
    }
    extras[GT_STEP_SCORED] = extras[GT_STEP_PRESENT];
    gather_columns(sequences, records, count, work->policy->memory, work->policy->inputs, rows);
    gather_columns(sequences, records, count, buffer->inputs, buffer->width - buffer->inputs,
                   &extras[GT_STEP_TARGETS]);
    return present;
}

int gt_rollout_sequences_gather(gt_rollout_sequences *sequences, const int32_t *pieces, int count) {
    const gt_transitions *transitions = &sequences->buffer->transitions;
    const int slots = transitions->slots;
    int first_records[GT_TILE];
    for (int lane = 0; lane < count; lane++) {
        const int first_step = pieces[lane] / slots * sequences->piece_steps;
        first_records[lane] = first_step * slots + pieces[lane] % slots;
    }
    gather_columns(sequences, first_records, count, 0, sequences->unroller.work.policy->memory,
                   sequences->first_memory);
    sequences->batch.steps = GT_MIN(sequences->piece_steps, transitions->steps);
    int present = 0;
    for (int step = 0; step < sequences->batch.steps; step++) {
        present += gather_step(sequences, first_records, count, step);
    }
    return present;
}
