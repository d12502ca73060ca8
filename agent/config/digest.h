/* Noticing that the files which a job reads have changed since it began. */
#ifndef GT_CONFIG_DIGEST_H
#define GT_CONFIG_DIGEST_H

#include "base/text.h"
#include "config/settings.h"

/* Of the table of a fit, which is `subject`, and of the files of the options demos, teacher, folds
 * and vecnormalize. Also of the file at `path` and of `text`, which may be NULL. */
gt_word gt_digest_inputs(const gt_options *options, gt_command command, const char *subject,
                         const char *path, const char *text);

/* Refuses unless `stored` is that digest. */
gt_status gt_digest_check(gt_word digest, const char *stored, gt_error *error);

#endif
