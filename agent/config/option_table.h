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

/* These flags share gt_option.commands with the bits of the commands. */
enum {
    /* The option does not affect the result, so it may change when a run is resumed. */
    GT_INCIDENTAL = 1 << 30,
    /* The option may be given several times. Its values are kept one per line. */
    GT_REPEATED = 1 << 29,
};

/* A name has several rows if its default, range or meaning differs between commands. */
typedef struct {
    gt_option_info info;
    /* This is `info` with `common` set. gt_options_describe() returns one or the other, depending
     * on the command, and its result must outlive the options. */
    gt_option_info common_info;
    unsigned commands;  /* These commands take the option. */
    unsigned common_in; /* These commands list it in their short --help. */
    gt_option_type type;
    size_t offset;    /* This locates the option's field in gt_settings. */
    double low, high; /* A number must lie in this range, ends included. */
} gt_option;

/* Returns whether any command in that set takes the option. */
static inline bool gt_option_applies(const gt_option *option, unsigned commands) {
    return (option->commands & commands) != 0;
}

extern const gt_option gt_option_table[];
extern const int gt_option_count;

#endif
