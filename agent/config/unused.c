#include "config/unused.h"

#include "base/result.h"
#include "config/option_value.h"

/* A value that only asks for less of something is met where there is none of it. A study gives its
 * runs the first two, also on the command line of a Dask worker. */
static const char SATISFIED[] =
    "threads=1|workers=1|force=off|stable=off|sums=off|trends=off|baselines=off|growth=off|"
    "history=none|episodes=0|generations=0|search_steps=0|noise=0|split_penalty=0|evolution=0|"
    "consistency=0|leaf_loss=0|splits=0|prune=0|max_episode_steps=0";

#define SERVER "workers|key|server_key"
#define VISITS "dates|missing|duplicates"
#define TABLE "id|time|action|features|ignore|decimal|" VISITS
#define REFIT "refit_starts|refit_updates|generations|finalists"
#define SEARCH "search_radius|search_failures"
#define HISTORY "recurrence|units"
#define GROWTH "splits|max_depth|prune"
#define ROW(field, options, reason)                                                                \
    { offsetof(gt_unused_reasons, field), options, reason }

/* The first row that holds and names an option gives its reason. An option that no row names must
 * have an effect in every run, and tests/config/test_unused.c lists those. */
// clang-format off
const gt_unused_row gt_unused_table[] = {
    ROW(always_stable, "stable", "the default gives similar rules from any seed"),
    ROW(no_diagram, "data|" TABLE, "only a diagram or one visit's tree reads a table"),
    ROW(no_table, TABLE, "no table is read"),
    ROW(no_visits, VISITS, "no table of patients' visits is read"),
    ROW(no_times, "time", "no times are read"),
    ROW(no_patient, "thresholds|prune", "no patient's visit is shown"),
    ROW(no_task, "env|episodes|backend|env_arg|wrapper|max_episode_steps|feature_names|connect|"
        "timeout|search_steps|" SERVER "|" SEARCH, "no task is opened"),
    ROW(no_server, SERVER, "the task runs in this process, without a server"),
    ROW(no_python, "timeout", "the task runs in this process, without a server"),
    ROW(own_servers, "key|server_key", "only the servers of --connect have keys"),
    ROW(running_servers, "workers", "the servers of --connect are running already"),
    ROW(no_teacher, "vecnormalize", "there is no Stable-Baselines3 teacher"),
    ROW(no_file, "force", "nothing is written without -o"),
    ROW(no_episodes, "episodes", "the states come from the table"),
    ROW(nothing_random, "seed", "these scores draw no random numbers"),
    ROW(one_thread, "threads", "this command uses one thread"),
    ROW(threads_elsewhere, "threads", "the workers of --scheduler do the runs"),

    ROW(planned_table, "policy|mode|normalize|temperature|split_penalty|l1|activation|restarts|"
        "rollout|minibatch|epochs|learning_rate|critic_rate|anneal|gamma|gae_lambda|clip|entropy|"
        "exploration|persistence|max_grad_norm|reward_scale|normalize_advantages|critic|value_loss|"
        "update_every|max_episodes|round_steps|patience|validation_episodes",
        "a table was learnt in place of PPO"),
    ROW(given_normalization, "normalize", "the model to go on from has settled it"),
    ROW(given_inputs, "features|ignore|categories|sums|gates|history|forecast|" HISTORY,
        "the model to go on from has settled it"),
    ROW(given_actions, "actions|action_type", "the model to go on from has settled it"),
    ROW(given_trends, "trends", "the model to go on from has settled it"),
    ROW(given_previous_action, "previous_action", "the model to go on from has settled it"),
    ROW(rules_only, "mode", "the model is hard rules"),
    ROW(no_tree, "mode|temperature|split_penalty|history|gates|action_loss|leaf_loss|forecast|"
        "evolution|consistency|growth|" HISTORY "|" GROWTH, "the policy is no tree"),
    ROW(no_cascade, "temperature", "only the gates of an sdt or a cdt have one"),
    ROW(no_network, "activation", "the policy is no new mlp"),
    ROW(no_history, HISTORY, "the tree has no history"),
    ROW(static_tree, "history", "the tree has no history"),
    ROW(rnn_history, "recurrence", "an RNN computes the history"),
    ROW(discrete_actions, "exploration", "the actions are discrete"),
    ROW(continuous_actions, "choose_by", "a continuous action has no AUROC"),

    ROW(counted_episodes, "noise", "the episodes of --demo-episodes have no random actions"),
    ROW(uncounted_steps, "steps", "--demo-episodes sets how much the teacher plays"),
    ROW(no_probabilities, "labels", "there are no action probabilities to learn"),
    ROW(few_epochs, "epochs", "the default of --min-updates takes more epochs than that"),
    ROW(many_epochs, "min_updates", "--epochs takes more updates than that"),
    ROW(no_updates, "learning_rate|patience|averaging|weight_decay", "there are no updates"),
    ROW(no_growth, GROWTH, "the tree does not grow under --growth off"),
    ROW(no_forecast, "forecast", "the losses of --evolution and --consistency are both 0"),
    ROW(no_mixture, "leaf_loss", "it adds only to --action-loss mixture"),
    ROW(no_test_patients, "baselines", "no patients are held out to score them on"),

    ROW(not_hardened, "goal|method|tolerance|blend|search_steps|" REFIT "|" SEARCH,
        "no rules are made under --harden none"),
    ROW(no_samples, "noise|validation_share|test_share", "no rules are made under --harden none"),
    ROW(naive, "tolerance|" REFIT "|" SEARCH, "--method naive neither refits nor searches"),
    ROW(naive_shares, "goal|search_steps",
        "--method naive does not search; it only changes where the branches' shares are counted"),
    ROW(recovered, "tolerance|search_steps|" REFIT "|" SEARCH,
        "the teacher's own rules were recovered exactly"),
    ROW(recovered_shape, "policy", "the teacher's own rules were recovered exactly"),
    ROW(shortened_table, REFIT "|" SEARCH, "a table is shortened without a refit or a search"),
    ROW(policy_gradient, REFIT, "the formula was found by the policy gradient, without a refit"),
    ROW(state_machine, "refit_updates|finalists|noise", "a state machine has a search of its own"),
    ROW(no_generations, "generations", "no trees are grown for this goal and kind of rules"),
    ROW(no_return, "goal", "there is no return without a task"),
    ROW(by_agreement, "finalists", "the rules were chosen by fidelity"),
    ROW(no_search, SEARCH, "there was no search for a higher return"),
};
// clang-format on

const int gt_unused_count = GT_COUNT(gt_unused_table);

/* `reasons` may be NULL, and then every row holds. */
static const char *find_reason(const char *name, const gt_unused_reasons *reasons) {
    for (int index = 0; index < gt_unused_count; index++) {
        const gt_unused_row *row = &gt_unused_table[index];
        const bool holds = !reasons || *(const bool *)((const char *)reasons + row->offset);
        if (holds && gt_choice_index(row->options, name) >= 0) {
            return row->reason;
        }
    }
    return NULL;
}

static bool is_satisfied(const char *name, const char *value) {
    char pair[64];
    gt_format(pair, sizeof pair, "%s=%s", name, value);
    return gt_choice_index(SATISFIED, pair) >= 0;
}

json_t *gt_unused_candidates(const gt_options *options) {
    json_t *names = json_array();
    for (int row = 0; row < gt_option_count; row++) {
        const char *name = gt_option_table[row].info.name;
        const char *value = gt_options_from_user(options, row);
        if (value && find_reason(name, NULL) && !is_satisfied(name, value)) {
            names = gt_json_append(names, json_string(name));
        }
    }
    return names;
}

void gt_note_unused(const json_t *candidates, const gt_unused_reasons *reasons, gt_text *notes) {
    for (size_t i = 0; i < json_array_size(candidates); i++) {
        const char *name = json_string_value(json_array_get(candidates, i));
        const char *reason = name ? find_reason(name, reasons) : NULL;
        if (reason) {
            gt_text_add(notes, "--%s has no effect, since %s\n", gt_option_spell(name, '-').text,
                        reason);
        }
    }
}

gt_status gt_result_note_unused(gt_result **result, const gt_options *options, gt_command command,
                                const gt_unused_reasons *reasons, gt_error *error) {
    if (!result || !gt_options_are_for(options, command)) {
        return GT_OK;
    }
    json_t *candidates = gt_unused_candidates(options);
    gt_text notes = {.failed = !candidates};
    gt_note_unused(candidates, reasons, &notes);
    const gt_status status = gt_result_append_notes(result, &notes, error);
    gt_text_free(&notes);
    json_decref(candidates);
    return status;
}
