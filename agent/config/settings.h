/* The settings of a command: the value of every option, typed and grouped by topic. The row of each
 * field in option_table.c gives its flag, its range, its default and its meaning. */
#ifndef GT_CONFIG_SETTINGS_H
#define GT_CONFIG_SETTINGS_H

#include "base/arena.h"
#include "base/json.h"
#include "base/monitor.h"
#include "config/options.h"
#include "config/table_converter.h"

#include <glasstree/options.h>
#include <stdint.h>

/* A choice is stored as its index in the option's list, or as -1 when it has no value. So each enum
 * below must keep the order of its list. */

/* The inference modes of a soft tree mix all leaves, take the most probable leaf, or follow hard
 * gates. Without --mode, a model keeps the mode that it was saved with. */
#define GT_MODES "soft|likeliest|hard"
typedef enum { GT_MODE_DEFAULT = -1, GT_MODE_SOFT, GT_MODE_LIKELIEST, GT_MODE_HARD } gt_mode;
#define GT_ACTIVATIONS "tanh|relu"
typedef enum { GT_TANH, GT_RELU, GT_SIGMOID } gt_activation;
#define GT_TREE_LEVELS "none|oblique|features|decisions|axis"
#define GT_HARDEN_LEVELS GT_TREE_LEVELS "|formula"
enum {
    GT_HARDEN_NONE,
    GT_HARDEN_OBLIQUE,
    GT_HARDEN_FEATURES,
    GT_HARDEN_DECISIONS,
    GT_HARDEN_AXIS,
    GT_HARDEN_FORMULA
};
#define GT_METHODS "refit|naive"
enum { GT_METHOD_REFIT, GT_METHOD_NAIVE };
#define GT_GOALS "return|fidelity"
enum { GT_GOAL_RETURN, GT_GOAL_FIDELITY };
enum { GT_TO_PYTHON, GT_TO_C, GT_TO_SVG, GT_TO_DOT, GT_TO_ONNX };
#define GT_DTYPES "float32|float64"
enum { GT_PRESET_DEFAULT, GT_PRESET_PAPER };
enum { GT_BACKEND_AUTO, GT_BACKEND_NATIVE, GT_BACKEND_GYM };
enum { GT_TABULAR_AUTO, GT_TABULAR_ON, GT_TABULAR_OFF };
enum { GT_NORMALIZE_OFF, GT_NORMALIZE_ON, GT_NORMALIZE_FIXED };
enum { GT_VALUE_LOSS_SQUARED, GT_VALUE_LOSS_SMOOTH_L1 };
enum { GT_UPDATE_ROLLOUT, GT_UPDATE_EPISODE };
enum { GT_LABELS_AUTO, GT_LABELS_ACTIONS };
enum { GT_WEIGHTING_NONE, GT_WEIGHTING_VIPER };
/* These are equations 11 to 17 of the POETREE paper. */
#define GT_RECURRENCES "softmax|tanh|diagonal|input|diagonal+input|matrix|matrix+input"
typedef enum {
    GT_RECUR_SOFTMAX,
    GT_RECUR_TANH,
    GT_RECUR_DIAGONAL,
    GT_RECUR_INPUT,
    GT_RECUR_DIAGONAL_INPUT,
    GT_RECUR_MATRIX,
    GT_RECUR_MATRIX_INPUT
} gt_recurrence;
#define GT_GATE_KINDS "oblique|and"
enum { GT_GATES_OBLIQUE, GT_GATES_AND };
enum { GT_HISTORY_NONE, GT_HISTORY_RNN_DT, GT_HISTORY_RDT_DT, GT_HISTORY_RDT };
enum { GT_LOSS_MIXTURE, GT_LOSS_LEAVES, GT_LOSS_LIKELIEST };
#define GT_FORECASTS "value|change"
enum { GT_FORECAST_VALUE, GT_FORECAST_CHANGE };
enum { GT_GROWTH_OFF, GT_GROWTH_LOCAL, GT_GROWTH_GLOBAL };
enum { GT_CHOOSE_LOSS, GT_CHOOSE_AUROC };
enum { GT_ACTIONS_AUTO, GT_ACTIONS_NAMED, GT_ACTIONS_CONTINUOUS };
enum { GT_THRESHOLDS_NONE = -1, GT_THRESHOLDS_HISTORY, GT_THRESHOLDS_EXPECTED };
enum { GT_IN_STD_UNITS, GT_IN_RAW_UNITS };

/* Where a command writes. */
typedef struct {
    const char *path; /* This is a run folder or a file. */
    bool force;
    bool resume;
} gt_output_settings;

/* Which task to make, and how. */
typedef struct {
    const char *id;
    int backend;           /* GT_BACKEND_... */
    const char *arguments; /* Each line is one NAME=VALUE. */
    const char *wrappers;  /* Each line is one MODULE:FUNCTION. */
    int max_episode_steps;
    const char *feature_names;
} gt_env_settings;

/* How a client starts or reaches Gymnasium servers. */
typedef struct {
    const char *connect;
    const char *key;
    const char *server_key;
    int workers;
    double timeout; /* seconds */
    const char *pickled;
} gt_bridge_settings;

/* The server that `glasstree serve` runs. */
typedef struct {
    const char *bind;
    const char *key;
    const char *clients;
    const char *allow;
} gt_server_settings;

/* The expert policy to imitate. */
typedef struct {
    const char *name;
    const char *vecnormalize;
} gt_teacher_settings;

/* Which table to read, and what its columns mean. */
typedef struct {
    const char *demos;
    const char *data;
    const char *id;
    const char *time;
    const char *action;
    const char *features;
    const char *ignore;
    const char *categories;
    const char *actions;
    const char *cohort_column;
    const char *missing;
    int duplicates; /* a gt_duplicate_rule, or -1 for the model's */
    int decimal;
    int dates;       /* a gt_date_order */
    int action_type; /* GT_ACTIONS_... */
    bool previous_action;
    bool sums;
    bool writes_ids;
    bool trends;
    bool is_episode_log; /* Columns of rewards and done flags are then not features. */
    gt_table_converter converter;
} gt_table_settings;

/* The shape of a policy, its initial parameters, and the penalties on its parameters. */
typedef struct {
    const char *spec; /* such as cdt:2+3 */
    const char *init;
    const char *definitions; /* one on each line */
    bool memory;
    int tabular;    /* GT_TABULAR_... */
    int normalize;  /* GT_NORMALIZE_... */
    int activation; /* a gt_activation */
    double temperature;
    double split_penalty;
    double l1;
    int history;    /* GT_HISTORY_... */
    int recurrence; /* a gt_recurrence */
    int gates;      /* GT_GATES_... */
    int units;
    int forecast; /* GT_FORECAST_... */
    double leaf_loss;
    double evolution;
    double consistency;
} gt_policy_settings;

/* The most features that one tree of a cascade gives the next. */
enum { GT_MAX_FEATURES = 64 };

/* How a soft model chooses its action. */
typedef struct {
    int mode;       /* a gt_mode */
    int thresholds; /* GT_THRESHOLDS_... */
} gt_inference_settings;

/* The hyperparameters of PPO. */
typedef struct {
    int restarts;
    int envs;
    int rollout;
    int minibatch;
    int epochs;
    int update_every; /* GT_UPDATE_... */
    int max_episodes;
    int validation_episodes;
    int64_t round_steps;
    int patience;
    double learning_rate;
    double critic_rate;
    double gamma;
    double gae_lambda;
    double clip;
    double entropy;
    double exploration;
    double persistence;
    double max_grad_norm;
    double reward_scale;
    const char *critic;
    int value_loss; /* GT_VALUE_LOSS_... */
    bool anneal;
    bool normalize_advantages;
} gt_ppo_settings;

/* How the data to learn from is gathered and split. */
typedef struct {
    double noise;
    double validation_share;
    double test_share;
    const char *folds;
} gt_dataset_settings;

/* Behaviour cloning and DAgger. */
typedef struct {
    int demo_episodes;
    int labels; /* GT_LABELS_... */
    int dagger;
    int weighting; /* GT_WEIGHTING_... */
    int restarts;
    int minibatch;
    int epochs;
    int min_updates;
    double learning_rate;
    bool anneal;
} gt_imitation_settings;

/* Backpropagation through time, and the growth of a recurrent tree. */
typedef struct {
    int restarts;
    int minibatch;
    int updates;
    int patience;
    int choose_by;   /* GT_CHOOSE_... */
    int action_loss; /* GT_LOSS_... */
    int growth;      /* GT_GROWTH_... */
    int splits;
    int max_depth;
    bool baselines;
    double learning_rate;
    double weight_decay;
    double averaging;
    double prune;
} gt_fit_settings;

/* Turning a soft model into rules. */
typedef struct {
    int level;  /* GT_HARDEN_... */
    int goal;   /* GT_GOAL_... */
    int method; /* GT_METHOD_... */
    bool stable;
    int max_conditions;
    int max_numbers;
    int refit_starts;
    int refit_updates;
    int generations;
    int finalists;
    int64_t search_steps;
    double search_radius;
    double search_failures;
    double tolerance;
    double blend;
} gt_harden_settings;

/* One visit of one patient, to show or to explain. */
typedef struct {
    const char *patient;
    int number; /* Visits are counted from 1. */
    double prune;
} gt_visit_settings;

/* What `glasstree audit` flags and changes. */
typedef struct {
    double confidence;
    const char *what_if;
} gt_audit_settings;

/* What `glasstree explain` reports. */
typedef struct {
    const char *at;
    int importance_units; /* GT_IN_... */
    bool signs;
} gt_explain_settings;

/* What `glasstree compare` varies. */
typedef struct {
    const char *arguments; /* Each line is one NAME=X,Y,Z. */
    const char *noise;     /* This is a list of standard deviations, separated by commas. */
} gt_sweep_settings;

/* What `glasstree verify` is to prove. */
typedef struct {
    const char *given, *then; /* Each line is one test. */
    const char *same_as;
    double time_limit; /* seconds */
} gt_verify_settings;

/* The grid of a study, and where it runs. */
typedef struct {
    const char *seeds;
    const char *vary; /* Each line is one NAME=A,B. */
    const char *shard;
    const char *scheduler;
    double solved;
} gt_study_settings;

/* The size of the simulated cohort. */
typedef struct {
    int patients;
    int visits;
} gt_synth_settings;

/* Every setting of one command. Commands read it whole, and give each module its own part. Text is
 * NULL when it has no value, and lives as long as the options that it came from. */
typedef struct {
    gt_command command;
    gt_progress_listener listener;
    int64_t seed;
    int64_t steps;
    int episodes;
    int threads;
    int preset;        /* GT_PRESET_... */
    int export_format; /* GT_TO_... */
    bool words;
    int export_dtype; /* an index of GT_DTYPES, or -1 for the model's own */
    gt_output_settings output;
    gt_env_settings env;
    gt_sweep_settings sweep;
    gt_bridge_settings bridge;
    gt_server_settings server;
    gt_teacher_settings teacher;
    gt_table_settings table;
    gt_policy_settings policy;
    gt_inference_settings inference;
    gt_ppo_settings ppo;
    gt_dataset_settings dataset;
    gt_imitation_settings imitation;
    gt_fit_settings fit;
    gt_harden_settings harden;
    gt_visit_settings visit;
    gt_audit_settings audit;
    gt_explain_settings explain;
    gt_verify_settings verify;
    gt_study_settings study;
    gt_synth_settings synth;
} gt_settings;

/* Gives each setting the value of its option, or else its general default. `options` may be NULL,
 * or belong to another command. Defaults by task come from gt_defaults_apply(), called before. */
void gt_settings_read(gt_settings *settings, gt_command command, const gt_options *options);

/* Returns every setting of the command under its option's name, as config.json holds them. */
json_t *gt_settings_to_json(const gt_settings *settings);

#endif
