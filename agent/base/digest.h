/* Noticing that the files which a job reads have changed since it began. */
#ifndef GT_BASE_DIGEST_H
#define GT_BASE_DIGEST_H

#include "base/settings.h"
#include "base/text.h"

/* Of the table of a fit, which is `subject`, and of the files of the options demos, teacher and
 * folds. With `init`, of that option's too. */
gt_word gt_digest_inputs(const gt_options *options, gt_command command, const char *subject,
                         bool init);

/* Refuses unless `stored` is that digest. */
gt_status gt_digest_check(gt_word digest, const char *stored, gt_error *error);

#endif
