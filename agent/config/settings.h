/* Options as the library reads them: every one has its value, in its own type. option_table.c
 * says what each means. */
#ifndef GT_CONFIG_SETTINGS_H
#define GT_CONFIG_SETTINGS_H

#include "base/arena.h"
#include "base/json.h"

#include <glasstree/options.h>
#include <stdint.h>

#define GT_COMMANDS                                                                                \
    "train|distill|harden|record|eval|predict|export|show|serve|doctor|fit|synth|audit|explain|"   \
    "report|keygen|completion|study"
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
    GT_REPORT,
    GT_KEYGEN,
    GT_COMPLETION,
    GT_STUDY
} gt_command;

/* A choice is stored as its place in the list, or as -1 when it has no value. */
#define GT_MODES "soft|likeliest|hard"
typedef enum { GT_MODE_OWN = -1, GT_MODE_SOFT, GT_MODE_LIKELIEST, GT_MODE_HARD } gt_mode;
#define GT_ACTIVATIONS "tanh|relu"
typedef enum { GT_TANH, GT_RELU, GT_SIGMOID } gt_activation;
#define GT_HARDEN_LEVELS "none|oblique|features|decisions|axis"
enum { GT_HARDEN_NONE, GT_HARDEN_OBLIQUE, GT_HARDEN_FEATURES, GT_HARDEN_DECISIONS, GT_HARDEN_AXIS };
#define GT_METHODS "refit|naive"
enum { GT_METHOD_REFIT, GT_METHOD_NAIVE };
#define GT_GOALS "return|fidelity"
enum { GT_GOAL_RETURN, GT_GOAL_FIDELITY };
enum { GT_TO_PYTHON, GT_TO_C, GT_TO_SVG, GT_TO_DOT, GT_TO_ONNX };
enum { GT_PRESET_DEFAULT, GT_PRESET_PAPER };
enum { GT_BACKEND_AUTO, GT_BACKEND_NATIVE, GT_BACKEND_GYM };
enum { GT_NORMALIZE_OFF, GT_NORMALIZE_ON, GT_NORMALIZE_FIXED };
enum { GT_VALUE_LOSS_SQUARED, GT_VALUE_LOSS_SMOOTH_L1 };
enum { GT_UPDATE_ROLLOUT, GT_UPDATE_EPISODE };
enum { GT_LABELS_AUTO, GT_LABELS_ACTIONS };
enum { GT_WEIGHTING_NONE, GT_WEIGHTING_VIPER };
/* The paper's equations 11 to 17. */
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
enum { GT_GROWTH_OFF, GT_GROWTH_LOCAL, GT_GROWTH_GLOBAL };
enum { GT_CHOOSE_LOSS, GT_CHOOSE_AUROC };
enum { GT_ACTIONS_AUTO, GT_ACTIONS_NAMED, GT_ACTIONS_CONTINUOUS };
enum { GT_THRESHOLDS_HISTORY, GT_THRESHOLDS_EXPECTED };
enum { GT_IN_STD_UNITS, GT_IN_RAW_UNITS };

/* Text is NULL when it has no value, and lives as long as the options that it came from. */
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the fields are grouped by topic
typedef struct {
    gt_command command;
    gt_progress_callback callback;
    void *user;

    const char *policy, *init, *out, *env;
    int64_t seed, steps;
    int episodes, preset, mode, harden, threads, to;
    bool force, resume;

    const char *connect, *bind, *allow, *pickled, *key, *server_key, *clients;
    const char *env_arg, *wrapper, *feature_names;
    int backend, workers, max_episode_steps;
    double timeout;

    double temperature, split_penalty, l1;
    int activation, normalize;

    const char *critic;
    int restarts, envs, rollout, minibatch, epochs, update_every, max_episodes, value_loss;
    int64_t round_steps;
    int validation_episodes;
    double learning_rate, critic_rate, gamma, gae_lambda, clip, entropy, max_grad_norm;
    double reward_scale, persistence, exploration;
    bool anneal, normalize_advantages;

    const char *teacher, *vecnormalize;
    int demo_episodes, min_updates, dagger, labels, weighting;
    double validation_share, test_share, noise;

    int method, goal, max_conditions, max_numbers, refit_starts, refit_updates, generations,
        finalists;
    int64_t search_steps;
    double tolerance, search_radius, search_failures;

    const char *data, *demos, *id, *action, *features, *ignore;
    int decimal;

    const char *time, *categories, *actions, *folds;
    int dates, action_type;
    bool previous_action, sums, baselines;
    int history, recurrence, gates, units, action_loss, choose_by, growth;
    int updates, patience, splits, max_depth;
    double evolution, consistency, weight_decay, averaging, prune, blend;

    const char *by, *patient, *what_if;
    int visit, thresholds, patients, visits;
    double confidence;

    const char *at, *seeds, *vary, *shard, *scheduler;
    int importance_units;
    bool signs, stable;
    double solved;
} gt_settings;

/* The value that was set for each option, or else its general default. `options` may be NULL, and
 * may belong to another command. */
void gt_settings_read(gt_settings *settings, gt_command command, const gt_options *options);

/* A copy of `options`, which may be NULL, as options of `command`. */
gt_status gt_options_copy(const gt_options *options, gt_command command, gt_options **copy,
                          gt_error *error);

/* Sets those of "name=value name=value" that are not set yet. */
gt_status gt_options_suggest(gt_options *options, const char *pairs, gt_error *error);
void gt_options_unset(gt_options *options, const char *name);

/* Refuses if one of `names` is set, saying that it needs `need`. */
gt_status gt_options_forbid(const gt_options *options, const char *const *names, int count,
                            const char *need, gt_error *error);

/* Every setting of the command under its name. */
json_t *gt_settings_to_json(const gt_settings *settings);

/* Sets the options that shape the result as `stored` has them. Refuses if one of them is already
 * set to something else. */
gt_status gt_options_restore(gt_options *options, const json_t *stored, gt_error *error);

/* A copy of a study's options, which have those of its runs too, and the command of those. */
gt_status gt_options_clone_study(const gt_options *options, gt_options **copy, gt_command *command,
                                 gt_error *error);

/* Whether that row of the table is one of these options. */
bool gt_options_has_row(const gt_options *options, int row);

/* The options that were set, as text. Those that do not shape the result are left out unless `all`.
 */
json_t *gt_options_given(const gt_options *options, bool all);

#endif
