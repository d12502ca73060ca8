/* Settings that depend on the task, the preset and the kind of policy. */
#ifndef GT_CONFIG_DEFAULTS_H
#define GT_CONFIG_DEFAULTS_H

#include "config/settings.h"

typedef struct {
    unsigned commands; /* a bit for each */
    int preset;
    const char *task;   /* NULL for any */
    const char *family; /* a kind of policy or one shape; NULL for any */
    const char *settings;
    const char *goal; /* NULL for either */
    bool native;      /* whether it is for the native backend only */
    bool stable;      /* whether it is for --stable only */
} gt_default;

extern const gt_default gt_default_table[];
extern const int gt_default_count;

/* The default numbers for that command, kind of policy and task. Its texts are not to be read. */
gt_status gt_defaults_read(gt_settings *settings, gt_command command, const char *policy,
                           const char *task, gt_error *error);

/* Sets what the table has for this run, wherever the user has not. `task` may be NULL. */
gt_status gt_defaults_apply(gt_options *options, gt_command command, const char *task,
                            gt_error *error);

#endif
