#include "config/defaults.h"

#include "config/task_id.h"

#include <math.h>
#include <string.h>

enum {
    TRAIN = 1 << GT_TRAIN,
    DISTILL = 1 << GT_DISTILL,
    ALL = TRAIN | DISTILL | 1 << GT_HARDEN,
    FIT = 1 << GT_FIT
};
enum { OURS = GT_PRESET_DEFAULT, PAPER = GT_PRESET_PAPER };

/* The first row that fits and names an option decides it. What no row names keeps the general
 * default of option_table.c. */
// clang-format off
const gt_default gt_default_table[] = {
    {DISTILL, OURS, NULL, NULL, "max-conditions=4096 max-numbers=100000", .stable = true},
    {TRAIN | DISTILL, OURS, NULL, "mlp", "harden=none"},
    {TRAIN | DISTILL, OURS, NULL, "linear", "harden=none"},
    {TRAIN | DISTILL, OURS, "CartPole-v1", "cdt", "max-conditions=2"},
    {TRAIN, OURS, "CartPole-v1", "cdt", "search-steps=6000000 refit-starts=4 refit-updates=2000", .native = true},
    {ALL, OURS, "CartPole-v1", NULL, "search-steps=10000000 refit-starts=8 refit-updates=3000", .native = true},
    {ALL, OURS, "MountainCar-v0", NULL, "search-steps=60000000", .native = true},
    {ALL, OURS, "Acrobot-v1", NULL, "search-steps=30000000", .native = true},
    {TRAIN | DISTILL, OURS, "Pendulum-v1", "cdt", "max-conditions=12"},
    {ALL, OURS, "Pendulum-v1", NULL, "max-numbers=64 search-steps=60000000", .native = true},
    {TRAIN | DISTILL, OURS, "MountainCarContinuous-v0", "cdt", "max-conditions=4"},
    {ALL, OURS, "MountainCarContinuous-v0", NULL, "search-steps=30000000", .native = true},
    {TRAIN | DISTILL, OURS, "LunarLanderContinuous-v3", "cdt", "max-conditions=8"},
    {ALL, OURS, "LunarLanderContinuous-v3", NULL, "max-numbers=64 finalists=2 search-steps=1800000 search-radius=0.1 search-failures=0.35"},
    {TRAIN | DISTILL, OURS, "LunarLander-v3", "cdt", "max-conditions=12"},
    {DISTILL, OURS, "LunarLander-v3", NULL, "generations=6 finalists=1 search-steps=3500000 search-failures=0.35", .goal = "return"},
    {DISTILL, OURS, "LunarLander-v3", NULL,
     "refit-starts=32 generations=16 search-steps=4500000 search-failures=0.5 test-share=0.2"},
    {ALL, OURS, "LunarLander-v3", NULL, "max-numbers=64 refit-starts=24 search-steps=1200000 search-radius=0.1"},

    {TRAIN, OURS, NULL, "mlp", "policy=mlp:64x64 learning-rate=0.002"},
    {TRAIN, OURS, "CartPole-v1", NULL,
     "steps=200000 rollout=32 learning-rate=0.02 round-steps=50000 validation-episodes=64"},
    {TRAIN, OURS, "MountainCar-v0", NULL,
     "steps=3000000 restarts=3 persistence=0.9 validation-episodes=128"},
    {TRAIN, OURS, "MountainCarContinuous-v0", NULL, "steps=1500000 restarts=3 persistence=0.95 exploration=1"},
    {TRAIN, OURS, "Pendulum-v1", NULL, "steps=3000000 restarts=2 gamma=0.95 validation-episodes=128"},
    {TRAIN, OURS, "Acrobot-v1", NULL, "epochs=2 learning-rate=0.03 validation-episodes=64"},
    {TRAIN, OURS, "LunarLander-v3", NULL,
     "gamma=0.999 gae-lambda=0.98 learning-rate=0.015 critic=64x64 envs=64 round-steps=200000"},
    {TRAIN, OURS, "LunarLanderContinuous-v3", NULL,
     "gamma=0.997 gae-lambda=0.98 learning-rate=0.015 critic=64x64 exploration=0.5"},
    {TRAIN, OURS, "LunarLanderContinuous-v3", "cdt", "policy=cdt:1+1:k3"},
    {TRAIN, OURS, "LunarLander-v3", "cdt", "policy=cdt:1+3:k4"},
    {TRAIN, OURS, "LunarLander-v3", "sdt", "policy=sdt:4"},
    {TRAIN, OURS, NULL, "sdt", "policy=sdt:3"},
    {TRAIN, OURS, NULL, "cdt", "policy=cdt:2+2"},

    {TRAIN, PAPER, "CartPole-v1", NULL, "max-episodes=3000"},
    {TRAIN, PAPER, "LunarLander-v3", "cdt", "policy=cdt:3+3"},
    {TRAIN, PAPER, "LunarLander-v3", "sdt", "policy=sdt:4"},
    {TRAIN, PAPER, "MountainCar-v0", "cdt", "policy=cdt:2+2:k1"},
    {TRAIN, PAPER, "MountainCar-v0", "mlp", "policy=mlp:32"},
    {TRAIN, PAPER, "MountainCar-v0", NULL,
     "learning-rate=0.005 critic-rate=0.005 gamma=0.999 gae-lambda=0.98 epochs=10 critic=32"},
    {TRAIN, PAPER, NULL, "cdt", "policy=cdt:2+2"},
    {TRAIN, PAPER, NULL, "sdt", "policy=sdt:3"},
    {TRAIN, PAPER, NULL, "mlp", "policy=mlp:128"},
    {TRAIN, PAPER, NULL, NULL,
     "steps=10000000 max-episodes=5000 envs=1 rollout=1000 update-every=episode minibatch=0 "
     "epochs=3 learning-rate=0.0005 critic-rate=0.0005 anneal=off gamma=0.98 gae-lambda=0.95 "
     "clip=0.1 entropy=0 max-grad-norm=0 reward-scale=0.01 normalize-advantages=off critic=128 "
     "activation=relu value-loss=smooth-l1 normalize=fixed validation-episodes=0 harden=none"},

    {DISTILL, OURS, "LunarLander-v3", "cdt:2+2", "dagger=1"},
    {DISTILL, OURS, "LunarLander-v3", "cdt", "policy=cdt:2+4:k5 dagger=2"},
    {DISTILL, OURS, NULL, "cdt", "policy=cdt:2+2"},
    {DISTILL, OURS, NULL, "sdt", "policy=sdt:4"},
    {DISTILL, OURS, NULL, "mlp", "policy=mlp:64x64 learning-rate=0.003 restarts=2 min-updates=5000"},

    {DISTILL, PAPER, NULL, "cdt", "policy=cdt:2+2"},
    {DISTILL, PAPER, NULL, "sdt", "policy=sdt:4"},
    {DISTILL, PAPER, NULL, "mlp", "policy=mlp:128"},
    {DISTILL, PAPER, NULL, NULL,
     "demo-episodes=10000 noise=0 validation-share=0 test-share=0.2 labels=actions restarts=1 epochs=80 "
     "min-updates=0 learning-rate=0.001 anneal=off normalize=off activation=relu harden=none"},

    {FIT, OURS, NULL, "lstm", "learning-rate=0.01 restarts=1 patience=60 updates=600 harden=none"},
    {FIT, OURS, NULL, "mlp", "learning-rate=0.01 restarts=1 harden=none"},
    {FIT, OURS, NULL, "linear", "restarts=1 harden=none"},
    {FIT, OURS, NULL, "sdt", "growth=off evolution=0 consistency=0"},
    {FIT, PAPER, NULL, NULL,
     "units=8 action-loss=leaves evolution=0.01 consistency=0.001 split-penalty=0.1 weight-decay=0 "
     "growth=local splits=28 prune=0.05 restarts=5 minibatch=32 updates=20000 patience=500 "
     "choose-by=auroc learning-rate=0.001 averaging=0 validation-share=0.1 previous-action=off "
     "mode=likeliest harden=none"},
};
// clang-format on

const int gt_default_count = GT_COUNT(gt_default_table);

static bool fits(const char *wanted, const char *value) {
    return !wanted || (value && strcmp(wanted, value) == 0);
}

static gt_word family_of(const char *policy) {
    gt_word family = {""};
    gt_format(family.text, sizeof family.text, "%.*s", policy ? (int)strcspn(policy, ":") : 0,
              policy ? policy : "");
    return family;
}

static gt_status suggest(gt_options *options, const gt_settings *given, const char *task,
                         gt_error *error) {
    for (int index = 0; index < gt_default_count; index++) {
        const gt_default *row = &gt_default_table[index];
        if ((row->commands >> given->command & 1U) && row->preset == given->preset &&
            (!row->task || gt_task_id_is(task, row->task)) &&
            (fits(row->family, family_of(given->policy.spec).text) ||
             fits(row->family, given->policy.spec)) &&
            fits(row->goal, gt_choice_word(GT_GOALS, given->harden.goal).text) &&
            (!row->stable || given->harden.stable) &&
            (!row->native || given->env.backend == GT_BACKEND_NATIVE)) {
            GT_TRY(gt_options_suggest(options, row->settings, error));
        }
    }
    return GT_OK;
}

static gt_status read_like(gt_settings *settings, const gt_settings *like, const char *task,
                           gt_error *error) {
    gt_options *plain = NULL;
    GT_TRY(gt_options_copy(NULL, like->command, &plain, error));
    gt_status status = suggest(plain, like, task, error);
    gt_settings_read(settings, like->command, plain);
    gt_options_free(plain);
    return status;
}

gt_status gt_defaults_read(gt_settings *settings, gt_command command, const char *policy,
                           const char *task, gt_error *error) {
    gt_settings like;
    gt_settings_read(&like, command, NULL);
    like.policy.spec = policy;
    return read_like(settings, &like, task, error);
}

/* Whoever asks for a short run does not expect a long search after it. */
static gt_status shorten_search(gt_options *options, const gt_settings *given, const char *task,
                                gt_error *error) {
    gt_settings usual;
    GT_TRY(read_like(&usual, given, task, error));
    char pair[64];
    gt_format(pair, sizeof pair, "search-steps=%.0f",
              (double)usual.harden.search_steps *
                  fmin(1, (double)given->steps / (double)usual.steps));
    return gt_options_suggest(options, pair, error);
}

gt_status gt_defaults_apply(gt_options *options, gt_command command, const char *task,
                            gt_error *error) {
    gt_settings given;
    gt_settings_read(&given, command, options);
    const char *policy = given.policy.spec ? given.policy.spec : "";
    if (command != GT_HARDEN && command != GT_FIT && gt_choice_index("cdt|sdt|mlp", policy) >= 0) {
        gt_options_unset(options, "policy"); /* so that the table gives it its shape */
    }
    if (command == GT_DISTILL && given.table.demos) {
        GT_TRY(gt_options_suggest(options, "dagger=0", error)); /* a table cannot be asked */
    }
    if (gt_options_get(options, "steps")) {
        GT_TRY(command == GT_DISTILL ? gt_options_suggest(options, "demo-episodes=0", error)
                                     : GT_OK);
        GT_TRY(shorten_search(options, &given, task, error));
    }
    return suggest(options, &given, task, error);
}
