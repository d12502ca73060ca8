/* Recovering a teacher's own program, by asking it about made-up states. */
#ifndef GT_HARDEN_RECOVER_RECOVER_H
#define GT_HARDEN_RECOVER_RECOVER_H

#include "harden/recover/prober.h"

typedef struct {
    /* The best program that was found, in normal form. NULL if the teacher is no short one. */
    gt_rules *rules;
    /* Whether it matched the teacher on all those fresh states, some of them near boundaries. */
    bool is_exact;
    int checked_states, checked_boundary_states;
} gt_recovery;

/* `prober` has the caller's fields set. `names` are those of the rules' arguments. A teacher that
 * fails on a made-up state gets a note, and is not recovered. */
gt_status gt_recover_teacher(gt_prober *prober, const char *const *names, gt_arena *arena,
                             gt_recovery *recovery, gt_text *notes, gt_error *error);

#endif
