/* Telling the user of a fit without --trends that it would help. */
#ifndef GT_CLINICAL_TREND_CHECK_H
#define GT_CLINICAL_TREND_CHECK_H

#include "clinical/follow.h"

/* Adds a note if one threshold on a trend explains much of the model's errors on these patients,
 * and more than any on an ordinary input does. `visits` must come from gt_visits_survey(). */
gt_status gt_note_useful_trend(const gt_model *model, const gt_visits *visits, gt_patients patients,
                               const gt_table_settings *settings, gt_text *notes, gt_error *error);

#endif
