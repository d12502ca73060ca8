/* Putting a teacher's boundaries and laws together as rules. */
#ifndef GT_HARDEN_RECOVER_PROGRAM_H
#define GT_HARDEN_RECOVER_PROGRAM_H

#include "harden/recover/boundaries.h"

typedef struct {
    const gt_prober *prober;
    const gt_library *library;
    const gt_boundaries *boundaries;
    const gt_laws *laws; /* NULL for discrete actions */
    gt_classifier classifier;
    const char *const *names; /* of the rules' arguments */
    /* The samples that the rules must get right. */
    const gt_samples *states, *segments;
} gt_program_parts;

typedef struct {
    gt_rules *rules; /* in normal form, or NULL if they would be too large */
    int conflicts;   /* the samples that no rules on these boundaries could get right */
} gt_program;

gt_status gt_write_program(const gt_program_parts *parts, gt_arena *arena, gt_program *program,
                           gt_error *error);

#endif
