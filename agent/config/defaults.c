#include "config/defaults.h"

#include "config/computed_defaults.h"
#include "config/task_id.h"

#include <math.h>
#include <string.h>

enum {
    TRAIN = 1 << GT_TRAIN,
    DISTILL = 1 << GT_DISTILL,
    HARDEN = 1 << GT_HARDEN,
    FIT = 1 << GT_FIT,
    RUN = TRAIN | DISTILL | HARDEN,
};

enum {
    NATIVE = GT_TRAIT_NATIVE,
    CONTINUOUS = GT_TRAIT_CONTINUOUS,
    SEVERAL_OUTPUTS = GT_TRAIT_SEVERAL_OUTPUTS,
    DISCRETE_INPUTS = GT_TRAIT_DISCRETE_INPUTS,
    ENDS_EARLY = GT_TRAIT_ENDS_EARLY,
    DENSE = GT_TRAIT_DENSE,
    SPARSE = GT_TRAIT_SPARSE,
    SURVIVAL = GT_TRAIT_SURVIVAL,
    ALIVE_BONUS = GT_TRAIT_ALIVE_BONUS,
};

/* The default of --patience is this share of a restart's rounds, and at least that many. Less
 * cuts off runs that would have gained from the annealing. */
static const double PATIENCE_SHARE = 0.5;
enum { MIN_PATIENCE = 6 };

/* A default number of restarts leaves each at least this many of the user's --steps. */
enum { MIN_RESTART_STEPS = 250000 };

/* The first row that applies and names an option decides it, so specific rows come before general
 * ones. An option that no row names keeps its default from option_table.c. */
// clang-format off
const gt_default gt_default_table[] = {
    /* These tasks do measurably better, in return, size or time, than the general rows make them. */
    {.commands = TRAIN, .task = "MountainCar-v0", .with = NATIVE, .policy = "cdt",
     .hardened_only = true, .settings = "max-conditions=2"},
    {.commands = TRAIN, .task = "Pendulum-v1", .with = NATIVE, .policy = "cdt",
     .hardened_only = true, .settings = "max-conditions=2 max-numbers=15"},
    {.commands = TRAIN, .task = "Acrobot-v1", .settings = "epochs=2 learning-rate=0.03"},
    {.commands = TRAIN, .task = "LunarLanderContinuous-v3", .with = NATIVE,
     .settings = "gamma=0.997 refit-starts=6 finalists=3 search-radius=0.3"},

    /* Only trees become rules unless the user asks. */
    {.commands = TRAIN | DISTILL, .policy = "mlp", .settings = "harden=none"},
    {.commands = TRAIN | DISTILL, .policy = "lstm", .settings = "harden=none"},
    {.commands = TRAIN | DISTILL, .policy = "linear", .settings = "harden=none"},

    /* On a native task the search does most of the learning, and PPO need only give it a start. */
    {.commands = TRAIN, .with = NATIVE | SURVIVAL, .policy = "cdt", .hardened_only = true,
     .settings = "steps=150000 validation-episodes=16"},
    {.commands = TRAIN, .with = NATIVE, .policy = "cdt", .hardened_only = true,
     .settings = "validation-episodes=32"},
    {.commands = TRAIN, .with = NATIVE, .policy = "cdt", .hardened_only = true,
     .compute = gt_default_small_critic, .settings = "critic=16x16, or 32x32 from 8 inputs on"},

    /* These rows size the search on a native task. Survival is all or nothing, so there is little
     * to tune. Where no episode ends early, returns vary mostly with the start, which is no reason
     * to give any up. */
    {.commands = RUN, .with = NATIVE | SURVIVAL, .goal = "return",
     .settings = "refit-starts=2 refit-updates=1000 finalists=3 search-steps=3000000"},
    {.commands = RUN, .with = NATIVE | SPARSE, .goal = "return",
     .settings = "search-steps=20000000"},
    {.commands = RUN, .with = NATIVE, .without = DENSE, .goal = "return",
     .settings = "search-steps=30000000"},
    {.commands = RUN, .with = NATIVE | DENSE, .without = ENDS_EARLY, .goal = "return",
     .settings = "tolerance=0.4 finalists=5"},
    {.commands = RUN, .with = NATIVE, .goal = "return", .compute = gt_default_native_search,
     .settings = "search-steps=4000000 for each input and action, and at least 60000000"},
    {.commands = RUN, .with = NATIVE, .goal = "return", .compute = gt_default_native_refits,
     .settings = "refit-starts=32 / inputs"},
    {.commands = RUN, .with = NATIVE, .goal = "return",
     .settings = "refit-updates=2000 generations=0 finalists=4"},
    {.commands = DISTILL, .task = "MountainCar-v0", .with = NATIVE, .goal = "fidelity",
     .settings = "refit-updates=8000 search-steps=60000000"},
    {.commands = RUN, .with = NATIVE, .settings = "refit-updates=3000 search-steps=30000000"},

    /* These rows tune PPO. A policy with memory goes back through a 64th of a minibatch. */
    {.commands = TRAIN, .policy = "rdt",
     .settings = "policy=rdt:2 envs=64 rollout=64 minibatch=1024 learning-rate=0.01"},
    {.commands = TRAIN, .policy = "lstm",
     .settings = "policy=lstm:16 envs=64 rollout=64 minibatch=1024 learning-rate=0.01"},
    {.commands = TRAIN, .policy = "mlp", .settings = "policy=mlp:64x64 learning-rate=0.002"},
    /* Several joints must move together, which takes wide noise and many small updates.
     * Where staying up is what pays, such noise only makes the policy fall. */
    {.commands = TRAIN, .with = SEVERAL_OUTPUTS | ALIVE_BONUS, .without = NATIVE,
     .settings = "steps=1200000 learning-rate=0.007 exploration=0.6"},
    {.commands = TRAIN, .with = SEVERAL_OUTPUTS | DENSE, .without = NATIVE,
     .settings = "steps=1400000 learning-rate=0.005 epochs=8 exploration=1 gamma=0.99 "
                 "gae-lambda=0.95 critic=64x64 validation-episodes=8"},
    /* Short rounds let a run end soon after it has learnt to survive. */
    {.commands = TRAIN, .with = SURVIVAL, .without = DISCRETE_INPUTS | SEVERAL_OUTPUTS,
     .settings = "rollout=32 learning-rate=0.02 round-steps=30000 validation-episodes=64"},
    /* A sparse reward is found by holding on to an action, and not by every restart. Gaussian
     * noise needs that even where uniform actions reach the goal. */
    {.commands = TRAIN, .with = CONTINUOUS, .without = DENSE | ENDS_EARLY,
     .settings = "steps=1500000 restarts=3 persistence=0.95 exploration=1"},
    {.commands = TRAIN, .with = SPARSE, .without = DISCRETE_INPUTS | CONTINUOUS,
     .settings = "steps=2400000 restarts=3 persistence=0.9"},
    /* How an episode ends may depend on much earlier steps. */
    {.commands = TRAIN, .with = DENSE | ENDS_EARLY, .without = DISCRETE_INPUTS,
     .settings = "gamma=0.999 gae-lambda=0.98 learning-rate=0.015 critic=64x64"},
    {.commands = TRAIN, .with = NATIVE | DENSE | ENDS_EARLY, .without = CONTINUOUS,
     .settings = "steps=2000000 restarts=2 envs=64 round-steps=200000"},
    {.commands = TRAIN, .with = DENSE, .without = ENDS_EARLY | DISCRETE_INPUTS | SEVERAL_OUTPUTS,
     .settings = "restarts=2"},
    {.commands = TRAIN, .with = DENSE, .without = ENDS_EARLY | DISCRETE_INPUTS | SEVERAL_OUTPUTS,
     .compute = gt_default_short_horizon,
     .settings = "gamma=1 - 10 / episode length, from 0.95 to 0.99"},
    {.commands = TRAIN, .with = NATIVE, .without = DENSE, .settings = "validation-episodes=64"},

    /* These rows give a tree its shape. */
    {.commands = TRAIN, .policy = "cdt", .compute = gt_default_trained_cdt,
     .settings = "policy=cdt:1+3:k4 for 4 actions, and larger for more; cdt:1+1:k3 for 2 "
                 "continuous actions, and a feature more for each further one"},
    {.commands = TRAIN, .policy = "sdt", .compute = gt_default_trained_sdt,
     .settings = "policy=sdt:4 for 4 actions, and deeper for more"},
    {.commands = TRAIN, .policy = "sdt", .settings = "policy=sdt:3"},
    {.commands = TRAIN, .policy = "cdt", .settings = "policy=cdt:2+2"},

    /* These are the PPO settings of the CDT paper. */
    {.commands = TRAIN, .preset = GT_PRESET_PAPER, .task = "CartPole-v1",
     .settings = "max-episodes=3000"},
    {.commands = TRAIN, .preset = GT_PRESET_PAPER, .task = "LunarLander-v3", .policy = "cdt",
     .settings = "policy=cdt:3+3"},
    {.commands = TRAIN, .preset = GT_PRESET_PAPER, .task = "LunarLander-v3", .policy = "sdt",
     .settings = "policy=sdt:4"},
    {.commands = TRAIN, .preset = GT_PRESET_PAPER, .task = "MountainCar-v0", .policy = "cdt",
     .settings = "policy=cdt:2+2:k1"},
    {.commands = TRAIN, .preset = GT_PRESET_PAPER, .task = "MountainCar-v0", .policy = "mlp",
     .settings = "policy=mlp:32"},
    {.commands = TRAIN, .preset = GT_PRESET_PAPER, .task = "MountainCar-v0",
     .settings = "learning-rate=0.005 critic-rate=0.005 gamma=0.999 gae-lambda=0.98 epochs=10 "
                 "critic=32"},
    {.commands = TRAIN, .preset = GT_PRESET_PAPER, .policy = "cdt", .settings = "policy=cdt:2+2"},
    {.commands = TRAIN, .preset = GT_PRESET_PAPER, .policy = "sdt", .settings = "policy=sdt:3"},
    {.commands = TRAIN, .preset = GT_PRESET_PAPER, .policy = "mlp", .settings = "policy=mlp:128"},
    {.commands = TRAIN, .preset = GT_PRESET_PAPER,
     .settings = "steps=10000000 max-episodes=5000 envs=1 rollout=1000 update-every=episode "
                 "minibatch=0 epochs=3 learning-rate=0.0005 critic-rate=0.0005 anneal=off "
                 "gamma=0.98 gae-lambda=0.95 clip=0.1 entropy=0 max-grad-norm=0 "
                 "reward-scale=0.01 normalize-advantages=off critic=128 activation=relu "
                 "value-loss=smooth-l1 normalize=fixed validation-episodes=0 harden=none"},

    /* These rows tune imitation. */
    {.commands = DISTILL, .policy = "rdt",
     .settings = "policy=rdt:2 restarts=2 min-updates=5000"},
    {.commands = DISTILL, .policy = "lstm",
     .settings = "policy=lstm:16 learning-rate=0.01 restarts=1 min-updates=5000"},
    {.commands = DISTILL, .task = "LunarLander-v3", .policy = "cdt", .with = NATIVE,
     .hardened_only = true, .settings = "restarts=2 min-updates=4000"},
    {.commands = DISTILL, .task = "LunarLander-v3", .policy = "cdt:2+2", .settings = "dagger=1"},
    {.commands = DISTILL, .task = "LunarLander-v3", .policy = "cdt", .settings = "dagger=2"},
    {.commands = DISTILL, .policy = "cdt", .compute = gt_default_distilled_cdt,
     .settings = "policy=cdt:2+4:k5 for 4 actions, and larger for more; cdt:2+2:k3 for 2 "
                 "continuous actions, and a feature more for each further one"},
    {.commands = DISTILL, .policy = "cdt", .settings = "policy=cdt:2+2"},
    {.commands = DISTILL, .policy = "sdt", .settings = "policy=sdt:4"},
    {.commands = DISTILL, .policy = "mlp",
     .settings = "policy=mlp:64x64 learning-rate=0.003 restarts=2 min-updates=5000"},

    /* These are the imitation settings of the CDT paper. */
    {.commands = DISTILL, .preset = GT_PRESET_PAPER, .policy = "cdt", .settings = "policy=cdt:2+2"},
    {.commands = DISTILL, .preset = GT_PRESET_PAPER, .policy = "sdt", .settings = "policy=sdt:4"},
    {.commands = DISTILL, .preset = GT_PRESET_PAPER, .policy = "mlp", .settings = "policy=mlp:128"},
    {.commands = DISTILL, .preset = GT_PRESET_PAPER,
     .settings = "demo-episodes=10000 noise=0 validation-share=0 test-share=0.2 labels=actions "
                 "restarts=1 epochs=80 min-updates=0 learning-rate=0.001 anneal=off "
                 "normalize=off activation=relu harden=none"},

    /* These rows tune the baselines of `fit`. The last has the settings of the POETREE paper. */
    {.commands = FIT, .policy = "lstm",
     .settings = "learning-rate=0.01 restarts=1 patience=60 updates=600 harden=none"},
    {.commands = FIT, .policy = "mlp", .settings = "learning-rate=0.01 restarts=1 harden=none"},
    {.commands = FIT, .policy = "linear", .settings = "restarts=1 harden=none"},
    {.commands = FIT, .policy = "sdt", .settings = "growth=off evolution=0 consistency=0 leaf-loss=0"},
    {.commands = FIT, .preset = GT_PRESET_PAPER,
     .settings = "units=8 action-loss=leaves evolution=0.01 consistency=0.001 split-penalty=0.1 "
                 "weight-decay=0 growth=local splits=28 prune=0.05 restarts=5 minibatch=32 "
                 "updates=20000 patience=500 choose-by=auroc learning-rate=0.001 averaging=0 "
                 "validation-share=0.1 previous-action=off mode=likeliest harden=none "
                 "leaf-loss=0 forecast=value"},
};
// clang-format on

const int gt_default_count = GT_COUNT(gt_default_table);

/* Everything about a run that decides which rows apply to it. */
typedef struct {
    gt_command command;
    int preset; /* GT_PRESET_... */
    const gt_task_traits *task;
    const char *policy; /* It may be NULL. */
    int goal;           /* GT_GOAL_... */
    bool is_hardened;
} row_selector;

static row_selector selector_for(const gt_settings *settings, const gt_task_traits *task) {
    return (row_selector){
        .command = settings->command,
        .preset = settings->preset,
        .task = task,
        .policy = settings->policy.spec,
        .goal = settings->harden.goal,
        .is_hardened = settings->harden.level != GT_HARDEN_NONE,
    };
}

/* Returns whether `wanted` is all of `spec`, or its kind, which is the part before the colon. */
static bool policy_matches(const char *wanted, const char *spec) {
    if (!spec) {
        return false;
    }
    const size_t kind_length = strcspn(spec, ":");
    const bool is_kind = strlen(wanted) == kind_length && strncmp(wanted, spec, kind_length) == 0;
    return is_kind || strcmp(wanted, spec) == 0;
}

static bool row_applies(const gt_default *row, const row_selector *run) {
    return (row->commands & gt_command_bit(run->command)) && row->preset == run->preset &&
           (!row->task || gt_task_id_is(run->task->id, row->task)) &&
           (run->task->flags & row->with) == row->with && !(run->task->flags & row->without) &&
           (!row->policy || policy_matches(row->policy, run->policy)) &&
           (!row->goal || gt_choice_index(GT_GOALS, row->goal) == run->goal) &&
           (!row->hardened_only || run->is_hardened);
}

static gt_status apply_row(gt_options *options, const gt_default *row, const gt_task_traits *task,
                           gt_error *error) {
    if (!row->compute) {
        return gt_options_set_defaults(options, row->settings, error);
    }
    gt_text pairs = {0};
    row->compute(task, &pairs);
    gt_status status = gt_text_check(&pairs, error);
    if (status == GT_OK && pairs.length > 0) {
        status = gt_options_set_defaults(options, pairs.data, error);
    }
    gt_text_free(&pairs);
    return status;
}

static gt_status apply_rows(gt_options *options, const row_selector *run, gt_error *error) {
    for (int index = 0; index < gt_default_count; index++) {
        const gt_default *row = &gt_default_table[index];
        if (row_applies(row, run)) {
            GT_TRY(apply_row(options, row, run->task, error));
        }
    }
    return GT_OK;
}

static gt_status read_defaults(gt_settings *settings, const row_selector *run, gt_error *error) {
    gt_options *options = NULL;
    GT_TRY(gt_options_copy(NULL, run->command, &options, error));
    const gt_status status = apply_rows(options, run, error);
    gt_settings_read(settings, run->command, options);
    gt_options_free(options);
    return status;
}

gt_status gt_defaults_read(gt_settings *settings, gt_command command, const char *policy,
                           const gt_task_traits *task, gt_error *error) {
    gt_settings general;
    gt_settings_read(&general, command, NULL);
    row_selector run = selector_for(&general, task);
    run.policy = policy;
    return read_defaults(settings, &run, error);
}

/* A user who asks for fewer steps than the default does not expect a long search for rules
 * afterwards, so the search shrinks in proportion. Nor are few steps divided among restarts. */
static gt_status fit_to_steps(gt_options *options, const row_selector *run, int64_t steps,
                              gt_error *error) {
    gt_settings defaults;
    GT_TRY(read_defaults(&defaults, run, error));
    const double share = fmin(1, (double)steps / (double)defaults.steps);
    char pair[64];
    gt_format(pair, sizeof pair, "search-steps=%.0f", (double)defaults.harden.search_steps * share);
    GT_TRY(gt_options_set_defaults(options, pair, error));
    if (run->command != GT_TRAIN) {
        return GT_OK;
    }
    const int64_t restarts = GT_MIN(defaults.ppo.restarts, GT_MAX(1, steps / MIN_RESTART_STEPS));
    gt_format(pair, sizeof pair, "restarts=%d", (int)restarts);
    return gt_options_set_defaults(options, pair, error);
}

/* Only a budget that the user did not choose may be left unspent. */
static gt_status set_patience(gt_options *options, gt_error *error) {
    gt_settings settings;
    gt_settings_read(&settings, GT_TRAIN, options);
    const double rounds =
        (double)settings.steps / settings.ppo.restarts / (double)settings.ppo.round_steps;
    char pair[64];
    gt_format(pair, sizeof pair, "patience=%.0f", fmax(MIN_PATIENCE, PATIENCE_SHARE * rounds));
    return gt_options_set_defaults(options, pair, error);
}

/* It compares values, because a resumed run has every option set. */
static gt_status check_recurrent_options(const gt_settings *given, gt_error *error) {
    gt_settings general;
    gt_settings_read(&general, given->command, NULL);
    const gt_policy_settings *policy = &given->policy;
    const bool are_changed =
        policy->units != general.policy.units || policy->recurrence != general.policy.recurrence;
    if (are_changed && (policy->init || !policy_matches("rdt", policy->spec))) {
        return GT_REFUSE(
            error,
            "--units and --recurrence shape a new --policy rdt; ask for that, or leave them out");
    }
    return GT_OK;
}

gt_status gt_defaults_apply(gt_options *options, gt_command command, const gt_task_traits *task,
                            gt_error *error) {
    gt_settings given;
    gt_settings_read(&given, command, options);
    const row_selector run = selector_for(&given, task);

    if (command == GT_TRAIN || command == GT_DISTILL) {
        GT_TRY(check_recurrent_options(&given, error));
    }

    /* A kind of policy without a shape selects the rows, and they supply the shape. */
    const bool lacks_shape = run.policy && gt_choice_index("cdt|sdt|mlp|rdt|lstm", run.policy) >= 0;
    if (lacks_shape && command != GT_HARDEN && command != GT_FIT) {
        gt_options_unset(options, "policy");
    }
    /* DAgger needs a teacher to query, and a table of demonstrations is not one. */
    if (command == GT_DISTILL && given.table.demos) {
        GT_TRY(gt_options_set_defaults(options, "dagger=0", error));
    }
    /* The naive method only cuts a tree's gates, and so makes no formula. */
    if (given.harden.method == GT_METHOD_NAIVE && run.is_hardened) {
        GT_TRY(gt_options_set_defaults(options, "harden=axis", error));
    }
    /* Without validation, nothing could choose among restarts. */
    if (command == GT_TRAIN && given.ppo.validation_episodes == 0) {
        GT_TRY(gt_options_set_defaults(options, "restarts=1", error));
    }
    const bool has_steps = gt_options_get(options, "steps") != NULL;
    if (has_steps) {
        /* A preset's number of episodes would otherwise override the user's --steps. */
        if (command == GT_DISTILL) {
            GT_TRY(gt_options_set_defaults(options, "demo-episodes=0", error));
        }
        GT_TRY(fit_to_steps(options, &run, given.steps, error));
    }
    GT_TRY(apply_rows(options, &run, error));
    const bool validates = given.ppo.validation_episodes > 0;
    if (command == GT_TRAIN && validates && !has_steps && run.preset == GT_PRESET_DEFAULT) {
        GT_TRY(set_patience(options, error));
    }
    return GT_OK;
}
