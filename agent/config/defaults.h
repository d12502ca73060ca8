/* Defaults that depend on the task's traits, the preset and the kind of policy. */
#ifndef GT_CONFIG_DEFAULTS_H
#define GT_CONFIG_DEFAULTS_H

#include "base/text.h"
#include "config/settings.h"
#include "config/task_traits.h"

/* A row applies to a run that meets all of its conditions. A condition left at zero is always met,
 * except that `preset` is then GT_PRESET_DEFAULT. */
typedef struct {
    unsigned commands;  /* The run's command is in this set. */
    int preset;         /* GT_PRESET_... */
    const char *task;   /* The task has this id, with any arguments but no wrapper. */
    unsigned with;      /* The task has all of these GT_TRAIT_... flags, */
    unsigned without;   /* and none of these. */
    const char *policy; /* The policy has this kind, such as "cdt", or this shape, "cdt:2+2". */
    const char *goal;   /* --goal has this value. */
    bool hardened_only; /* --harden is not none. */

    const char *settings; /* These are the row's defaults, as "name=value name=value". */
    /* If it is set, it writes the defaults, and `settings` only describes them to the reader. */
    void (*compute)(const gt_task_traits *task, gt_text *pairs);
} gt_default;

extern const gt_default gt_default_table[];
extern const int gt_default_count;

/* Reads the settings that a run would have if the user set nothing but the policy. Only the numbers
 * and choices are valid: the text fields may point to freed memory. */
gt_status gt_defaults_read(gt_settings *settings, gt_command command, const char *policy,
                           const gt_task_traits *task, gt_error *error);

/* Sets the table's defaults for this run, except where the user has set the option. */
gt_status gt_defaults_apply(gt_options *options, gt_command command, const gt_task_traits *task,
                            gt_error *error);

#endif
