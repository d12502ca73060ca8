/* The settings that a comparison plays in. A variant of the task has one value of each swept
 * argument, and the last argument changes fastest. A setting is a variant and a level of noise. */
#ifndef GT_COMPARISON_SWEEP_H
#define GT_COMPARISON_SWEEP_H

#include "base/list.h"
#include "config/settings.h"

enum { GT_MAX_SWEPT_ARGUMENTS = 8, GT_MAX_VARIANTS = 1024 };

typedef struct {
    int argument_count;
    const char *names[GT_MAX_SWEPT_ARGUMENTS];
    gt_list values[GT_MAX_SWEPT_ARGUMENTS];
    int variant_count; /* 1 without any argument */

    bool has_noise;
    int level_count; /* 1 without noise, and that level is 0 */
    double *levels;  /* [level_count] */
} gt_sweep;

gt_status gt_sweep_parse(const gt_sweep_settings *settings, gt_arena *arena, gt_sweep *sweep,
                         gt_error *error);

/* The variant that is like this one, but has the first value of that argument. */
int gt_sweep_at_first_value(const gt_sweep *sweep, int variant, int argument);

/* Appends the full id of a variant of the task `id`. A swept value replaces any that `id` has. */
gt_status gt_sweep_task_id(const gt_sweep *sweep, int variant, const char *id, gt_text *full,
                           gt_error *error);

/* A setting as an object, such as {"g": 12, "observation_noise": 0.1}. A `level` of -1 leaves the
 * noise out. */
json_t *gt_sweep_setting(const gt_sweep *sweep, int variant, int level);

/* Appends one value of such an object, and the whole of one, as in g=12 observation_noise=0.1. */
void gt_setting_add_value(gt_text *text, const json_t *value);
void gt_setting_describe(json_t *setting, gt_text *text);

#endif
