/* The commands of the program. Each has its own options and defaults. */
#ifndef GT_CONFIG_COMMAND_H
#define GT_CONFIG_COMMAND_H

/* The names are in the order of gt_command. */
#define GT_COMMANDS                                                                                \
    "train|distill|harden|record|eval|predict|export|show|serve|doctor|fit|synth|audit|explain|"   \
    "verify|report|compare|keygen|completion|study"

typedef enum {
    GT_TRAIN,
    GT_DISTILL,
    GT_HARDEN,
    GT_RECORD,
    GT_EVAL,
    GT_PREDICT,
    GT_EXPORT,
    GT_SHOW,
    GT_SERVE,
    GT_DOCTOR,
    GT_FIT,
    GT_SYNTH,
    GT_AUDIT,
    GT_EXPLAIN,
    GT_VERIFY,
    GT_REPORT,
    GT_COMPARE,
    GT_KEYGEN,
    GT_COMPLETION,
    GT_STUDY
} gt_command;

/* A set of commands is stored as one bit for each. */
static inline unsigned gt_command_bit(gt_command command) {
    return 1U << command;
}

#endif
