/* How a table that is not text reaches the table reader. Python converts it, and the agent cannot
 * start Python, so the options carry a function that does. */
#ifndef GT_CONFIG_TABLE_CONVERTER_H
#define GT_CONFIG_TABLE_CONVERTER_H

#include "base/monitor.h"

#include <stdio.h>

/* Opens the table at `path` as a seekable stream of CSV, for the caller to close. */
typedef gt_status (*gt_convert_table)(const char *path, gt_progress_listener listener,
                                      FILE **stream, gt_error *error);

typedef struct {
    gt_convert_table convert;      /* NULL if only text can be read */
    gt_progress_listener listener; /* lets the user interrupt it */
} gt_table_converter;

void gt_options_set_table_converter(gt_options *options, gt_convert_table convert);
gt_table_converter gt_options_table_converter(const gt_options *options);

#endif
