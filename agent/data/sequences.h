/* Patients in the SIMD lanes. A lane holds whole patients one after another, so few lanes idle. */
#ifndef GT_DATA_SEQUENCES_H
#define GT_DATA_SEQUENCES_H

#include "base/random.h"
#include "base/tile.h"
#include "clinical/visits.h"

/* A longer trajectory is learnt from in pieces of this many visits, each from an empty history. */
enum { GT_LONGEST_PIECE = 4096 };

/* The rows of a step that follow its inputs. All are 0 in an idle lane. */
enum {
    GT_STEP_PRESENT,
    GT_STEP_CONTINUES, /* 1 if the step before is the same patient's */
    GT_STEP_SCORED,    /* 1 if the action is known */
    GT_STEP_TARGETS    /* [outputs]: 1 for the action taken, or its amount, scaled */
};

typedef struct {
    int steps;
    gt_row *rows; /* [steps][width] */
} gt_sequence_batch;

typedef struct {
    int width, count, longest;
    int scored; /* visits */
    gt_sequence_batch *blocks;
} gt_sequences;

/* Inputs and amounts become (value - mean) / scale. mean, scale: [input_count + 1] */
typedef struct {
    const gt_schema *schema;
    const float *mean, *scale;
} gt_scaling;

/* Packs patients in their order, about `size` of them to a block. */
gt_status gt_sequences_pack(gt_sequences *blocks, const gt_visits *visits, gt_patients patients,
                            gt_scaling scaling, int size, gt_arena *arena, gt_error *error);

#endif
