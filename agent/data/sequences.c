#include "data/sequences.h"

#include <stdlib.h>
#include <string.h>

/* Consecutive steps of one episode, and their place in the batches. */
typedef struct {
    int episode;
    int first_step; /* in the episode */
    int length;
    int batch;
    int lane;
    int offset; /* the steps that lie before it in its lane */
} episode_piece;

static int episode_number(const gt_episode_source *source, int index) {
    return source->order ? source->order[index] : index;
}

static int count_pieces(const gt_episode_source *source) {
    int count = 0;
    for (int i = 0; i < source->count; i++) {
        const int length = source->lengths[episode_number(source, i)];
        count += (length + GT_LONGEST_PIECE - 1) / GT_LONGEST_PIECE;
    }
    return count;
}

static void cut_into_pieces(const gt_episode_source *source, episode_piece *pieces) {
    int count = 0;
    for (int i = 0; i < source->count; i++) {
        const int episode = episode_number(source, i);
        const int length = source->lengths[episode];
        for (int step = 0; step < length; step += GT_LONGEST_PIECE) {
            pieces[count++] = (episode_piece){
                .episode = episode,
                .first_step = step,
                .length = GT_MIN(GT_LONGEST_PIECE, length - step),
            };
        }
    }
}

/* No two pieces tie, so the layout does not depend on how qsort() treats ties. */
static int longest_first(const void *first, const void *second) {
    const episode_piece *a = *(episode_piece *const *)first;
    const episode_piece *b = *(episode_piece *const *)second;
    if (a->length != b->length) {
        return b->length - a->length;
    }
    if (a->episode != b->episode) {
        return a->episode - b->episode;
    }
    return a->first_step - b->first_step;
}

static int emptiest_lane(const int *lane_steps) {
    int emptiest = 0;
    for (int lane = 1; lane < GT_TILE; lane++) {
        if (lane_steps[lane] < lane_steps[emptiest]) {
            emptiest = lane;
        }
    }
    return emptiest;
}

/* Lays out one more batch, and returns how many of the waiting pieces it took. Giving the longest
 * piece to the emptiest lane each time keeps the lanes about equally full.
 * waiting: [waiting_count] */
static int lay_out_batch(gt_sequences *sequences, episode_piece **waiting, int waiting_count,
                         int batch_size) {
    gt_sequence_batch *batch = &sequences->batches[sequences->count];
    int lane_steps[GT_TILE] = {0};
    qsort(waiting, (size_t)GT_MIN(batch_size, waiting_count), sizeof(episode_piece *),
          longest_first);
    int taken = 0;
    for (; taken < waiting_count; taken++) {
        episode_piece *piece = waiting[taken];
        const int lane = emptiest_lane(lane_steps);
        const bool fills_gap =
            batch_size >= GT_TILE && lane_steps[lane] + piece->length <= batch->steps;
        if (taken >= batch_size && !fills_gap) {
            break;
        }
        piece->batch = sequences->count;
        piece->lane = lane;
        piece->offset = lane_steps[lane];
        lane_steps[lane] += piece->length;
        batch->steps = GT_MAX(batch->steps, lane_steps[lane]);
    }
    sequences->count++;
    sequences->longest = GT_MAX(sequences->longest, batch->steps);
    return taken;
}

/* Reads a piece's steps into its lane.
 * inputs: [input_count] and targets: [target_count] are scratch memory. */
static void copy_piece(gt_sequences *sequences, const gt_episode_source *source,
                       const episode_piece *piece, float *inputs, float *targets) {
    const gt_sequence_batch *batch = &sequences->batches[piece->batch];
    const int lane = piece->lane;
    for (int step = 0; step < piece->length; step++) {
        gt_row *rows = &batch->rows[(size_t)(piece->offset + step) * (size_t)sequences->width];
        gt_row *extras = &rows[source->input_count];
        memset(targets, 0, (size_t)source->target_count * sizeof *targets);
        const bool has_targets = source->read_step(source->context, piece->episode,
                                                   piece->first_step + step, inputs, targets);
        for (int i = 0; i < source->input_count; i++) {
            rows[i].at[lane] = inputs[i];
        }
        extras[GT_STEP_PRESENT].at[lane] = 1;
        extras[GT_STEP_CONTINUES].at[lane] = step > 0 ? 1 : 0;
        if (has_targets) {
            sequences->scored++;
            extras[GT_STEP_SCORED].at[lane] = 1;
            for (int i = 0; i < source->target_count; i++) {
                extras[GT_STEP_TARGETS + i].at[lane] = targets[i];
            }
        }
    }
}

static gt_status pack(gt_sequences *sequences, const gt_episode_source *source, int batch_size,
                      gt_arena *arena, gt_arena *scratch, gt_error *error) {
    const int piece_count = count_pieces(source);
    episode_piece *pieces = GT_NEW(scratch, episode_piece, piece_count);
    episode_piece **waiting = GT_NEW(scratch, episode_piece *, piece_count);
    float *inputs = GT_NEW(scratch, float, source->input_count);
    float *targets = GT_NEW(scratch, float, source->target_count);
    sequences->batches = GT_NEW(arena, gt_sequence_batch, piece_count / batch_size + 1);
    GT_TRY(gt_arena_check(scratch, error));
    GT_TRY(gt_arena_check(arena, error));

    /* The layout sorts pointers, since the pieces must be read in their first order. */
    cut_into_pieces(source, pieces);
    for (int i = 0; i < piece_count; i++) {
        waiting[i] = &pieces[i];
    }
    int placed = 0;
    while (placed < piece_count) {
        gt_sequence_batch *batch = &sequences->batches[sequences->count];
        placed += lay_out_batch(sequences, &waiting[placed], piece_count - placed, batch_size);
        batch->rows = GT_NEW(arena, gt_row, (size_t)batch->steps * (size_t)sequences->width);
    }
    GT_TRY(gt_arena_check(arena, error));

    for (int i = 0; i < piece_count; i++) {
        copy_piece(sequences, source, &pieces[i], inputs, targets);
    }
    return GT_OK;
}

gt_status gt_sequences_from_episodes(gt_sequences *sequences, const gt_episode_source *source,
                                     int batch_size, gt_arena *arena, gt_error *error) {
    gt_arena scratch = {0};
    *sequences = (gt_sequences){
        .width = source->input_count + GT_STEP_TARGETS + source->target_count,
    };
    const gt_status status = pack(sequences, source, batch_size, arena, &scratch, error);
    gt_arena_free(&scratch);
    return status;
}
