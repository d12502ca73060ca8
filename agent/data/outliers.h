/* Finds values that lie far from the rest of their column, such as a code for "missing" or a
 * sensor's fault. One of them is enough to ruin a mean and a standard deviation. */
#ifndef GT_DATA_OUTLIERS_H
#define GT_DATA_OUTLIERS_H

#include "data/samples.h"
#include "data/schema.h"

/* A value outside gt_usual_range() with this margin is far from the others. */
enum { GT_OUTLIER_MARGIN = 30 };

/* The range from the 5th to the 95th percentile, widened on each side by `margin` times its width.
 * sorted: [count] */
gt_range gt_usual_range(const double *sorted, int count, double margin);

/* Adds the note about a far value in a table. `remedy` is what to do if it stands for missing. */
void gt_note_outlier(gt_text *notes, const char *path, long line, const char *column, double value,
                     const char *remedy);

/* The least and the greatest value at that position of the samples, leaving out the outliers. Those
 * are far from the usual range, and a wide gap parts them from the rest, which a long tail lacks.
 * They are also very few, or repeat one code. There must be a sample. */
gt_range gt_range_without_outliers(const gt_samples *samples, int position);

/* Brings the values outside `range` to within its own width of it, so that they stay the most
 * extreme and yet do not set the scale. */
void gt_clip_outliers(gt_samples *samples, int position, gt_range range);

#endif
