/* Options that the user gave, and that had no effect. A command says which reasons held, and the
 * table in unused.c says which options each reason leaves unused. */
#ifndef GT_CONFIG_UNUSED_H
#define GT_CONFIG_UNUSED_H

#include "config/options.h"

#include <glasstree/result.h>

/* Each field has one row in the table. */
typedef struct {
    /* What the command reads and writes */
    bool no_task, no_server, no_python, own_servers, running_servers, no_teacher;
    bool no_table, no_visits, no_times, no_patient, no_diagram, no_file;
    bool no_episodes, nothing_random, one_thread, threads_elsewhere;
    /* The policy */
    bool rules_only, no_tree, no_cascade, no_network, no_history, static_tree;
    bool rnn_history, discrete_actions, continuous_actions;
    /* The model of --init */
    bool given_normalization, given_inputs, given_actions, given_trends, given_previous_action;
    /* Learning */
    bool always_stable, planned_table, counted_episodes, uncounted_steps, no_probabilities;
    bool few_epochs, many_epochs, no_updates, no_growth, no_forecast, no_mixture, no_test_patients;
    /* Hardening */
    bool not_hardened, no_samples, naive, naive_shares, recovered, recovered_shape, shortened_table;
    bool policy_gradient, no_generations, by_agreement, no_search, no_return, state_machine;
} gt_unused_reasons;

typedef struct {
    size_t offset;       /* This locates the row's field in gt_unused_reasons. */
    const char *options; /* These names have underscores, and "|" between them. */
    const char *reason;  /* This completes "has no effect, since". */
} gt_unused_row;

extern const gt_unused_row gt_unused_table[];
extern const int gt_unused_count;

/* Returns the names of the options that the user gave and that some reason could leave unused. */
json_t *gt_unused_candidates(const gt_options *options);

/* Adds a line for each of those `candidates` that one of the reasons leaves unused. */
void gt_note_unused(const json_t *candidates, const gt_unused_reasons *reasons, gt_text *notes);

/* Adds those notes to a finished result, which may be NULL, and frees it on failure. It adds none
 * for the options of another command, which a program may share between its calls. */
gt_status gt_result_note_unused(gt_result **result, const gt_options *options, gt_command command,
                                const gt_unused_reasons *reasons, gt_error *error);

#endif
