#include "data/sequences.h"

#include "base/floats.h"

#include <stdlib.h>

/* A value far outside what was learnt from must not overflow the sums. */
static const double FARTHEST = 1e6;

typedef struct {
    int first, count; /* visits */
    bool starts;      /* a patient */
    int block, lane, step;
} piece;

static int longest_first(const void *first, const void *second) {
    const piece *a = *(piece *const *)first;
    const piece *b = *(piece *const *)second;
    return a->count != b->count ? b->count - a->count : a->first - b->first;
}

/* Lays out the next block, and returns how many pieces it took. order: [count] */
static int lay_out(piece **order, int count, int size, gt_sequences *blocks) {
    gt_sequence_batch *block = &blocks->blocks[blocks->count];
    int loads[GT_TILE] = {0};
    int taken = 0;
    qsort(order, (size_t)GT_MIN(size, count), sizeof(piece *), longest_first);
    for (; taken < count; taken++) {
        int lane = 0;
        for (int other = 1; other < GT_TILE; other++) {
            lane = loads[other] < loads[lane] ? other : lane;
        }
        piece *next = order[taken];
        /* More patients than were asked for may fill the gaps. */
        if (taken >= size && (size < GT_TILE || loads[lane] + next->count > block->steps)) {
            break;
        }
        next->block = blocks->count;
        next->lane = lane;
        next->step = loads[lane];
        loads[lane] += next->count;
        block->steps = GT_MAX(block->steps, loads[lane]);
    }
    blocks->count++;
    blocks->longest = GT_MAX(blocks->longest, block->steps);
    return taken;
}

static void fill(gt_sequences *blocks, const piece *own, const gt_visits *visits,
                 gt_scaling scaling, gt_carry *carry) {
    const int inputs = scaling.schema->input_count;
    gt_row *rows = &blocks->blocks[own->block].rows[(size_t)own->step * (size_t)blocks->width];
    for (int step = 0; step < own->count; step++, rows += blocks->width) {
        const double *cells = visits->visits[own->first + step].cells;
        double x[GT_MAX_OBSERVATIONS];
        gt_carry_step(carry, scaling.schema, cells, x);
        for (int i = 0; i < inputs; i++) {
            rows[i].at[own->lane] =
                (float)gt_clamp((x[i] - scaling.mean[i]) / scaling.scale[i], -FARTHEST, FARTHEST);
        }
        gt_row *extra = &rows[inputs];
        extra[GT_STEP_PRESENT].at[own->lane] = 1;
        extra[GT_STEP_CONTINUES].at[own->lane] = step > 0 ? 1 : 0;
        if (isnan(cells[0])) {
            continue;
        }
        blocks->scored++;
        extra[GT_STEP_SCORED].at[own->lane] = 1;
        if (visits->spaces.continuous) {
            extra[GT_STEP_TARGETS].at[own->lane] =
                (float)((cells[0] - scaling.mean[inputs]) / scaling.scale[inputs]);
        } else {
            extra[GT_STEP_TARGETS + (int)cells[0]].at[own->lane] = 1;
        }
    }
}

static gt_status pack(gt_sequences *blocks, const gt_visits *visits, gt_patients patients,
                      gt_scaling scaling, int size, gt_arena *arena, gt_arena *scratch,
                      gt_error *error) {
    const int most = patients.count + gt_patients_visits(visits, patients) / GT_LONGEST_PIECE;
    piece *pieces = GT_NEW(scratch, piece, most);
    piece **order = GT_NEW(scratch, piece *, most);
    blocks->blocks = GT_NEW(arena, gt_sequence_batch, most / size + 1);
    GT_TRY(gt_arena_check(scratch, error));
    GT_TRY(gt_arena_check(arena, error));
    int count = 0;
    for (const int32_t *patient = patients.at; patient < patients.at + patients.count; patient++) {
        const int visit_count = gt_visit_count(visits, *patient);
        for (int done = 0; done < visit_count; done += GT_LONGEST_PIECE, count++) {
            pieces[count] = (piece){visits->starts[*patient] + done,
                                    GT_MIN(GT_LONGEST_PIECE, visit_count - done), done == 0};
            order[count] = &pieces[count];
        }
    }
    for (int done = 0; done < count;) {
        gt_sequence_batch *block = &blocks->blocks[blocks->count];
        done += lay_out(&order[done], count - done, size, blocks);
        block->rows = GT_NEW(arena, gt_row, (size_t)block->steps * (size_t)blocks->width);
    }
    GT_TRY(gt_arena_check(arena, error));
    gt_carry carry;
    for (const piece *next = pieces; next < pieces + count; next++) {
        if (next->starts) {
            gt_carry_reset(&carry, scaling.schema);
        }
        fill(blocks, next, visits, scaling, &carry);
    }
    return GT_OK;
}

gt_status gt_sequences_pack(gt_sequences *blocks, const gt_visits *visits, gt_patients patients,
                            gt_scaling scaling, int size, gt_arena *arena, gt_error *error) {
    gt_arena scratch = {0};
    *blocks =
        (gt_sequences){scaling.schema->input_count + GT_STEP_TARGETS + visits->spaces.action_count};
    gt_status status = pack(blocks, visits, patients, scaling, size, arena, &scratch, error);
    gt_arena_free(&scratch);
    return status;
}
