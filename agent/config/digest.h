/* Hashes a job's input files, so that resuming it can notice that they have changed. */
#ifndef GT_CONFIG_DIGEST_H
#define GT_CONFIG_DIGEST_H

#include "base/text.h"
#include "config/settings.h"

/* Hashes the files that the options demos, teacher, folds and vecnormalize name, and for `fit` its
 * table, which is `subject`. It also hashes the file at `path` and `text`, which may be NULL. */
gt_word gt_digest_inputs(const gt_options *options, gt_command command, const char *subject,
                         const char *path, const char *text);

/* Refuses unless `digest` equals the one that was stored when the job began. */
gt_status gt_digest_check(gt_word digest, const char *stored, gt_error *error);

#endif
