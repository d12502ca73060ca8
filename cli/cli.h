/* The commands of the program, each defined in the file of its name. The command line uses only the
 * library's public API. */
#ifndef CLI_H
#define CLI_H

#include <glasstree/glasstree.h>

enum { MAX_OPERANDS = GT_MAX_COMPARED, PATH_SIZE = 4096 };

typedef enum { HELP_NONE, HELP_COMMON, HELP_ALL } help_level;

typedef struct command command;

/* A parsed command line. */
typedef struct {
    gt_options *options;
    const char *operands[MAX_OPERANDS]; /* Those that were not given are NULL. */
    bool json, quiet;
    help_level help;
    int exit_status;                /* A command that succeeds may set this, to give its answer. */
    const command *const *commands; /* These are all the program's commands, and then NULL. */
} invocation;

struct command {
    const char *name;
    const char *operands; /* The usage line shows this. */
    int min_operands, max_operands;
    bool has_json;           /* The command takes --json. */
    int failure_exit_status; /* If it is not 0, it takes the place of 1 for GT_FAILED. */
    const char *purpose;
    const char *example;
    gt_status (*run)(invocation *call, gt_error *error);
};

extern const command train_command, distill_command, harden_command, show_command, record_command,
    eval_command, compare_command, predict_command, export_command, serve_command, doctor_command,
    fit_command, synth_command, audit_command, explain_command, study_train_command,
    study_distill_command, study_fit_command, report_command, verify_command, keygen_command,
    completion_command;

#endif
