/* What the commands share. The command line uses the public API only. */
#ifndef CLI_H
#define CLI_H

#include <glasstree/glasstree.h>

enum { MAX_OPERANDS = 2 };

/* A command line, parsed. */
typedef struct {
    gt_options *options;
    const char *operands[MAX_OPERANDS];
    bool json, quiet, help;
} invocation;

typedef struct {
    const char *name;
    const char *operands; /* as the usage line shows them */
    int least, most;      /* operands */
    bool has_json;
    const char *purpose;
    const char *example;
    gt_status (*run)(invocation *call, gt_error *error);
} command;

extern const command train_command, distill_command, harden_command, show_command, record_command,
    eval_command, predict_command, export_command, serve_command, doctor_command, fit_command,
    synth_command, audit_command, explain_command, study_train_command, study_distill_command,
    study_fit_command, report_command, keygen_command, completion_command;
/* All of them, and then NULL. */
extern const command *const COMMANDS[];

/* arguments.c */
gt_status parse_arguments(const command *chosen, char **words, invocation *call, gt_error *error);
const gt_option_info *find_option(const gt_options *options, const char *flag);
__attribute__((format(printf, 2, 3))) gt_status refuse(gt_error *error, const char *format, ...);

/* help.c */
/* Prints the name with two dashes before it and dashes within, and returns its length. */
int print_flag(const char *name);
void print_command_help(const command *chosen, const gt_options *options);

/* progress.c */
/* Shows progress on standard error, and turns Ctrl-C and SIGTERM into a request to stop. */
void watch_progress(const invocation *call);
void clear_progress(void);

/* inputs.c */
/* Leaves `*teacher` alone without --teacher. */
gt_status open_teacher(const invocation *call, const gt_env *env, gt_teacher **teacher,
                       gt_error *error);
/* A run folder stands for its soft.json, if it has one. */
gt_status load_soft(const char *path, gt_model **model, gt_error *error);
/* The model of the first operand: the soft one for a reading that rules do not have. */
gt_status load_for_reading(const invocation *call, gt_model **model, gt_error *error);
/* The same, or its tree at one visit under --patient. */
gt_status load_shown(const invocation *call, gt_model **model, gt_error *error);
/* Refuses if that option is given without --patient. */
gt_status require_patient(const invocation *call, const char *option, gt_error *error);
/* Refuses if -o is an operand, the table of --data, or a file of the model's run. */
gt_status protect_inputs(const invocation *call, gt_error *error);
/* Whether open_models_task() has a task that it may open. */
bool has_task(const invocation *call, const gt_model *model);
/* The task of --env, or else the model's own. */
gt_status open_models_task(const invocation *call, const gt_model *model, gt_env **env,
                           gt_error *error);

/* output.c */
/* Prints the result and frees it. */
void print_result(const invocation *call, gt_result *result);
/* Unless -o is given, claims a new folder under runs/ that is named after `subject`. */
gt_status choose_run_folder(invocation *call, const char *subject, gt_error *error);
/* Gives that folder up if nothing was written to it. */
void release_run_folder(void);

#endif
