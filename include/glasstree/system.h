/* The version, installation checks, and the Gymnasium server. */
#ifndef GLASSTREE_SYSTEM_H
#define GLASSTREE_SYSTEM_H

#include <glasstree/options.h>
#include <glasstree/result.h>

/* Returns the version, such as "0.2.0". */
GT_API const char *gt_version(void);

/* Names the Python to start where GLASSTREE_PYTHON is not set, for the whole process. Call it
 * before other threads use the library. */
GT_API void gt_set_default_python(const char *path);

/* Checks the SIMD kernels, the libraries, Python and its packages. The result's "ok" is 0 if a
 * required check failed. Each failed entry of its "checks" says how to fix it. */
GT_API gt_status gt_doctor(gt_result **result, gt_error *error);

/* Lets the calls that are given these options read tables from .xlsx, .csv.gz, .tsv.gz, .txt.gz,
 * .npz, .npy, .parquet, .feather and .jsonl files too. Reading one starts Python. */
GT_API void gt_options_allow_binary_tables(gt_options *options);

/* Writes a new pair of keys for a server or a client. Takes the options of "keygen". */
GT_API gt_status gt_keygen(const gt_options *options, gt_result **result, gt_error *error);

/* Replaces this process by the Gymnasium server, as exec() does, so it returns only on failure.
 * Takes the options of "serve". */
GT_API gt_status gt_serve(const gt_options *options, gt_error *error);

#endif
