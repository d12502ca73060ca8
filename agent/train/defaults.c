#include "train/defaults.h"

#include <string.h>

enum { OURS = GT_PRESET_DEFAULT, PAPER = GT_PRESET_PAPER };

/* The first row that fits and names an option decides it. What no row names keeps the general
 * default of option_table.c. */
// clang-format off
const gt_default gt_default_table[] = {
    {GT_TRAIN, OURS, NULL, "mlp", "policy=mlp:64x64 learning-rate=0.002"},
    {GT_TRAIN, OURS, "CartPole-v1", NULL,
     "steps=200000 rollout=32 learning-rate=0.02 round-steps=50000 validation-episodes=64"},
    {GT_TRAIN, OURS, "MountainCar-v0", NULL, "persistence=0.9 validation-episodes=64"},
    {GT_TRAIN, OURS, "Acrobot-v1", NULL, "epochs=2 learning-rate=0.03 validation-episodes=64"},
    {GT_TRAIN, OURS, "LunarLander-v3", NULL,
     "gamma=0.999 gae-lambda=0.98 learning-rate=0.015 critic=64x64"},
    {GT_TRAIN, OURS, "LunarLander-v3", "sdt", "policy=sdt:4"},
    {GT_TRAIN, OURS, NULL, "sdt", "policy=sdt:3"},
    {GT_TRAIN, OURS, NULL, "cdt", "policy=cdt:2+2"},

    {GT_TRAIN, PAPER, "CartPole-v1", NULL, "max-episodes=3000"},
    {GT_TRAIN, PAPER, "LunarLander-v3", "cdt", "policy=cdt:3+3"},
    {GT_TRAIN, PAPER, "LunarLander-v3", "sdt", "policy=sdt:4"},
    {GT_TRAIN, PAPER, "MountainCar-v0", "cdt", "policy=cdt:2+2:k1"},
    {GT_TRAIN, PAPER, "MountainCar-v0", "mlp", "policy=mlp:32"},
    {GT_TRAIN, PAPER, "MountainCar-v0", NULL,
     "learning-rate=0.005 critic-rate=0.005 gamma=0.999 gae-lambda=0.98 epochs=10 critic=32"},
    {GT_TRAIN, PAPER, NULL, "cdt", "policy=cdt:2+2"},
    {GT_TRAIN, PAPER, NULL, "sdt", "policy=sdt:3"},
    {GT_TRAIN, PAPER, NULL, "mlp", "policy=mlp:128"},
    {GT_TRAIN, PAPER, NULL, NULL,
     "steps=10000000 max-episodes=5000 envs=1 rollout=1000 update-every=episode minibatch=0 "
     "epochs=3 learning-rate=0.0005 critic-rate=0.0005 anneal=off gamma=0.98 gae-lambda=0.95 "
     "clip=0.1 entropy=0 max-grad-norm=0 reward-scale=0.01 normalize-advantages=off critic=128 "
     "activation=relu value-loss=smooth-l1 normalize=fixed validation-episodes=0 harden=none"},

    {GT_DISTILL, OURS, "LunarLander-v3", "cdt", "policy=cdt:2+3:k3"},
    {GT_DISTILL, OURS, NULL, "cdt", "policy=cdt:2+2"},
    {GT_DISTILL, OURS, NULL, "sdt", "policy=sdt:4"},
    {GT_DISTILL, OURS, NULL, "mlp", "policy=mlp:64x64 learning-rate=0.003 restarts=2 min-updates=5000"},

    {GT_DISTILL, PAPER, NULL, "cdt", "policy=cdt:2+2"},
    {GT_DISTILL, PAPER, NULL, "sdt", "policy=sdt:4"},
    {GT_DISTILL, PAPER, NULL, "mlp", "policy=mlp:128"},
    {GT_DISTILL, PAPER, NULL, NULL,
     "demo-episodes=10000 validation-share=0 test-share=0.2 labels=actions restarts=1 epochs=80 "
     "min-updates=0 learning-rate=0.001 anneal=off normalize=off activation=relu harden=none"},
};
// clang-format on

const int gt_default_count = GT_COUNT(gt_default_table);

static bool fits(const char *wanted, const char *value) {
    return !wanted || (value && strcmp(wanted, value) == 0);
}

gt_status gt_defaults_apply(gt_options *options, gt_command command, const char *task,
                            gt_error *error) {
    gt_settings settings;
    gt_settings_read(&settings, command, options);
    gt_word family;
    gt_format(family.text, sizeof family.text, "%.*s", (int)strcspn(settings.policy, ":"),
              settings.policy);
    if (gt_choice_index("cdt|sdt|mlp", settings.policy) >= 0) {
        gt_options_unset(options, "policy"); /* so that the table gives it its shape */
    }
    if (command == GT_DISTILL && gt_options_get(options, "steps")) {
        GT_TRY(gt_options_suggest(options, "demo-episodes=0", error));
    }
    for (int index = 0; index < gt_default_count; index++) {
        const gt_default *entry = &gt_default_table[index];
        if (entry->command == command && entry->preset == settings.preset &&
            fits(entry->task, task) && fits(entry->family, family.text)) {
            GT_TRY(gt_options_suggest(options, entry->settings, error));
        }
    }
    return GT_OK;
}
