/* The installation: its version, its health and its Gymnasium server. */
#ifndef GLASSTREE_SYSTEM_H
#define GLASSTREE_SYSTEM_H

#include <glasstree/options.h>
#include <glasstree/result.h>

/* The release, such as "0.1.0". */
GT_API const char *gt_version(void);

/* Checks the kernels, the libraries, Python and its packages. The result's "ok" is 0 when a
 * required check failed. Each failed entry of its "checks" names a remedy. */
GT_API gt_status gt_doctor(gt_result **result, gt_error *error);

/* Writes a new pair of keys for a server or a client. Takes the options of "keygen". */
GT_API gt_status gt_keygen(const gt_options *options, gt_result **result, gt_error *error);

/* Replaces this process by the Gymnasium server, as exec() does, so it returns only on failure.
 * Takes the options of "serve". */
GT_API gt_status gt_serve(const gt_options *options, gt_error *error);

#endif
