#include "policy/batch.h"

#include "base/floats.h"
#include "policy/action_mask.h"

gt_status gt_workspace_init(gt_workspace *work, const gt_policy *policy, const gt_kernel *kernel,
                            int width, gt_arena *arena, gt_error *error) {
    *work = (gt_workspace){
        .policy = policy,
        .kernel = kernel,
        .gathered = GT_NEW(arena, gt_row, width),
        .mask = GT_NEW(arena, gt_row, 1),
        .output = GT_NEW(arena, gt_row, policy->outputs + policy->memory),
        .unmasked = GT_NEW(arena, gt_row, policy->outputs),
        .d_output = GT_NEW(arena, gt_row, policy->outputs + policy->memory),
        .d_input = GT_NEW(arena, gt_row, policy->memory + policy->inputs),
        .scratch = policy->kind->allocate(policy, arena),
        .used_lanes = GT_TILE,
    };
    return gt_arena_check(arena, error);
}

static const float *record_at(const gt_batch *batch, int sample) {
    size_t index = (size_t)(batch->order ? batch->order[sample] : sample);
    return &batch->records[index * (size_t)batch->width];
}

/* Transposes `count` records into a tile, from sample `first` on. Lanes past them hold zeros. */
static const gt_row *gather(gt_workspace *work, const gt_batch *batch, int first, int count) {
    if (count < GT_TILE) {
        work->kernel->copy(NULL, work->gathered, batch->width);
    }
    const float *records[GT_TILE];
    for (int lane = 0; lane < count; lane++) {
        records[lane] = record_at(batch, first + lane);
    }
    work->kernel->matrix->transpose(records, count, batch->width, work->gathered);
    return work->gathered;
}

/* Tiles lie anywhere in a large store, so the processor cannot guess the next. */
static void prefetch(const gt_row *rows, int count) {
    enum { CACHE_LINE = 64, FOR_READING = 0, KEEP_IN_L2 = 2 };
    for (size_t offset = 0; offset < (size_t)count * sizeof *rows; offset += CACHE_LINE) {
        __builtin_prefetch((const char *)rows + offset, FOR_READING, KEEP_IN_L2);
    }
}

/* Fills work->output for the tile that starts at sample `first`, and returns its sample count. The
 * workspace must have been prepared. */
static int forward_tile(gt_workspace *work, const gt_batch *batch, int first) {
    const int count = GT_MIN(GT_TILE, batch->count - first);
    if (batch->tiles) {
        const int tile = first / GT_TILE;
        work->input = batch->tiles[tile];
        if (first + GT_TILE < batch->count) {
            prefetch(batch->tiles[tile + 1], work->policy->inputs + work->policy->outputs);
        }
    } else {
        work->input = gather(work, batch, first, count);
    }
    for (int lane = 0; lane < GT_TILE; lane++) {
        work->mask->at[lane] = lane < count ? 1 : 0;
    }
    work->policy->kind->forward(work);
    if (batch->action_mask_offset > 0) {
        gt_action_mask_forward(work, &work->input[batch->action_mask_offset]);
    }
    return count;
}

int gt_batch_predict(gt_workspace *work, const gt_batch *batch, int first) {
    work->used_lanes = GT_MIN(GT_TILE, batch->count - first);
    const int count = forward_tile(work, batch, first);
    work->used_lanes = GT_TILE;
    return count;
}

double gt_add_l1(const gt_policy *policy, double strength, float *gradient) {
    if (strength <= 0) {
        return 0;
    }
    double sum = 0;
    for (int i = 0; i < policy->parameter_count; i++) {
        float weight = policy->parameters[i];
        if (policy->is_weight[i] && weight != 0) {
            sum += fabsf(weight);
            gradient[i] += copysignf((float)strength, weight);
        }
    }
    return strength * sum;
}

double gt_batch_gradient(gt_workspace *work, const gt_batch *batch, const gt_objective *objective,
                         float *gradient) {
    const gt_policy_class *kind = work->policy->kind;
    const unsigned denormals = gt_denormals_flush();
    double total = 0;
    kind->prepare(work);
    /* The split penalty depends on the whole batch, so it takes a pass of its own. */
    if (objective->split_penalty > 0 && kind->count_traffic) {
        for (int first = 0; first < batch->count; first += GT_TILE) {
            forward_tile(work, batch, first);
            kind->count_traffic(work);
        }
        total += kind->split_penalty(work, objective->split_penalty);
    }
    for (int first = 0; first < batch->count; first += GT_TILE) {
        forward_tile(work, batch, first);
        total += objective->loss(objective->context, work);
        if (batch->action_mask_offset > 0) {
            gt_action_mask_backward(work, &work->input[batch->action_mask_offset]);
        }
        kind->backward(work);
    }
    kind->collect(work, gradient);
    gt_denormals_restore(denormals);
    return total + gt_add_l1(work->policy, objective->l1, gradient);
}

void gt_batch_predict_values(gt_workspace *work, const gt_batch *batch, float *values) {
    for (int first = 0; first < batch->count; first += GT_TILE) {
        const int count = gt_batch_predict(work, batch, first);
        for (int lane = 0; lane < count; lane++) {
            values[first + lane] = work->output->at[lane];
        }
    }
}
