#include "train/tabular/choice.h"

#include "config/option_table.h"
#include "train/tabular/state_index.h"

/* The option with which no table can be learnt, or NULL. */
static const char *find_obstacle(const gt_options *options, const gt_settings *given) {
    if (given->policy.init) {
        return "--init";
    }
    if (given->policy.memory) {
        return "--memory";
    }
    if (given->policy.definitions) {
        return "--define";
    }
    if (gt_options_get(options, "ignore")) {
        return "--ignore";
    }
    return given->harden.method == GT_METHOD_NAIVE ? "--method naive" : NULL;
}

/* A table would pass over such an option in silence. It does use --envs. */
static bool asks_for_ppo(const gt_options *options, const gt_settings *given) {
    for (int row = 0; row < gt_option_count; row++) {
        const gt_option_info *info = &gt_option_table[row].info;
        if (strcmp(info->group, "PPO") == 0 && strcmp(info->name, "envs") != 0 &&
            gt_options_get(options, info->name)) {
            return true;
        }
    }
    const char *const of_soft_policies[] = {"policy", "normalize",  "temperature", "split_penalty",
                                            "l1",     "activation", "mode"};
    for (int i = 0; i < GT_COUNT(of_soft_policies); i++) {
        if (gt_options_get(options, of_soft_policies[i])) {
            return true;
        }
    }
    return given->preset != GT_PRESET_DEFAULT || given->harden.level == GT_HARDEN_NONE;
}

gt_status gt_resolve_tabular(gt_options *options, const gt_env *env, gt_error *error) {
    gt_settings given;
    gt_settings_read(&given, GT_TRAIN, options);
    const char *obstacle = find_obstacle(options, &given);
    if (given.policy.tabular == GT_TABULAR_AUTO) {
        const bool is_on = gt_env_is_tabular(env) && !obstacle && !asks_for_ppo(options, &given);
        return gt_options_set(options, "tabular", is_on ? "on" : "off", error);
    }
    if (given.policy.tabular == GT_TABULAR_OFF) {
        return GT_OK;
    }
    if (!gt_env_is_tabular(env)) {
        return GT_REFUSE(error,
                         "--tabular on needs discrete actions and at most %d observations, all "
                         "discrete; leave it out",
                         GT_MAX_TABLE_INPUTS);
    }
    if (obstacle) {
        return GT_REFUSE(error, "--tabular on does not go with %s; leave one of them out",
                         obstacle);
    }
    return GT_OK;
}
