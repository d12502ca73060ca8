/* A model's forecast at each visit: its action probabilities or continuous action, then the
 * measurements that it expects next. Under --what-if there is a second forecast, for the same visit
 * with some of its values replaced. */
#ifndef GT_CLINICAL_FORECASTS_H
#define GT_CLINICAL_FORECASTS_H

#include "clinical/follow.h"

typedef struct {
    gt_follower follower;
    double *values;    /* [width], at the last visit */
    gt_moments *means; /* [width], over the visits so far */
} gt_scenario;

typedef struct {
    int width;          /* the numbers in a forecast */
    const char **names; /* [width] */
    gt_scenario recorded;

    const char *what_if; /* COLUMN=VALUE with commas between, or NULL if `changed` is unused */
    gt_scenario changed;
    double *replacements;  /* [column_count], NaN where the recorded value stays */
    double *changed_cells; /* [1 + column_count] */
} gt_forecaster;

/* `visits` must have been read for this model. `what_if` may be NULL. */
gt_status gt_forecaster_open(gt_forecaster *forecaster, const gt_model *model,
                             const gt_visits *visits, const gt_inference_settings *settings,
                             const char *what_if, gt_arena *arena, gt_error *error);

/* Takes a patient's first visit, or the one after the last. Under --what-if only this visit is
 * changed, and its history is what really happened. */
void gt_forecaster_step(gt_forecaster *forecaster, const gt_visit *visit);

/* The two scenarios' means, as a pair under each name, and as a table. */
json_t *gt_what_if_to_json(const gt_forecaster *forecaster);
void gt_what_if_describe(const gt_forecaster *forecaster, gt_text *text);

#endif
