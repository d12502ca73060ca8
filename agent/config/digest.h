/* Hashes a job's input files and the user's code, so that resuming it can notice a change. */
#ifndef GT_CONFIG_DIGEST_H
#define GT_CONFIG_DIGEST_H

#include "base/text.h"
#include "config/settings.h"

/* The files that the options demos, teacher, folds and vecnormalize name, and these. */
typedef struct {
    const gt_options *options;
    gt_command command;
    const char *subject; /* For `fit`, this is its table. */
    const char *path;    /* one more file, or NULL */
    const char *text;    /* what a model in memory holds, or NULL */
} gt_job_files;

/* Returns the keys that config.json and study.json store the digests under: "inputs", "inputs_rest"
 * and "sources". The last holds those of gt_options_add_source(). NULL if memory runs out. */
json_t *gt_digests_take(const gt_job_files *files);

/* Adds the files in `paths`, one a line, to "sources". `paths` may be NULL. */
void gt_digests_add_sources(json_t *digests, const char *paths);

/* Refuses if anything has changed that `stored`, which holds those keys, has a digest of. */
gt_status gt_digests_check(const json_t *stored, const gt_job_files *files, gt_error *error);

/* The same for only the files among its "sources". */
gt_status gt_digests_check_source_files(const json_t *stored, gt_error *error);

#endif
