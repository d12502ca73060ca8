/* Writing the library's hinges as a person would: with abs(), min(), max() or a clip.
 *
 * These differ from max(row, 0) only by terms of the row. So each hinge takes the form that leaves
 * the fewest terms in the rows that read it. */
#ifndef GT_HARDEN_RECOVER_SPELLING_H
#define GT_HARDEN_RECOVER_SPELLING_H

#include "harden/recover/library.h"

typedef enum { GT_SPELT_ABS, GT_SPELT_MIN, GT_SPELT_MAX, GT_SPELT_CLIP } gt_hinge_form;

typedef struct {
    gt_hinge_form form;
    gt_term_row operands[2]; /* The second is that of min() or max(). */
    double low, high;        /* of a clip */
} gt_spelt_hinge;

/* Changes the rows so that the weight of each hinge is that of its spelt form.
 * rows: [count]   hinges: [GT_MAX_HINGES], filled in */
void gt_spell_hinges(const gt_library *library, gt_term_row *rows, int count,
                     gt_spelt_hinge *hinges);

#endif
