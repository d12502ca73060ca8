/* The one table behind defaults, range checks, flags, help, config.json and docs/options.md. */
#ifndef GT_CONFIG_OPTION_TABLE_H
#define GT_CONFIG_OPTION_TABLE_H

#include "config/settings.h"

typedef enum {
    GT_OPTION_INT,
    GT_OPTION_INT64,
    GT_OPTION_REAL,
    GT_OPTION_BOOL,
    GT_OPTION_CHOICE,
    GT_OPTION_TEXT
} gt_option_type;

/* Beside the bits of its commands: the option does not shape the result, so it may differ when a
 * run is resumed. */
enum { GT_INCIDENTAL = 1 << 30 };
/* The option may be given several times. Its values are kept one a line. */
enum { GT_REPEATED = 1 << 29 };

typedef struct {
    gt_option_info info;
    unsigned commands;
    gt_option_type type;
    size_t offset; /* in gt_settings */
    double low, high;
} gt_option;

extern const gt_option gt_option_table[];
extern const int gt_option_count;

#endif
