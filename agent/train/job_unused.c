#include "train/job_unused.h"

#include "env/unused_servers.h"

bool gt_job_was_given(const gt_job *job, const char *name) {
    for (size_t i = 0; i < json_array_size(job->run.given); i++) {
        const char *given = json_string_value(json_array_get(job->run.given, i));
        if (given && strcmp(given, name) == 0) {
            return true;
        }
    }
    return false;
}

/* Whether a policy's name, such as cdt:2+2, has one of those kinds, such as "sdt|cdt". */
static bool has_kind(const char *name, const char *kinds) {
    gt_word kind;
    gt_format(kind.text, sizeof kind.text, "%.*s", (int)strcspn(name, ":"), name);
    return gt_choice_index(kinds, kind.text) >= 0;
}

/* A program may open its teacher without naming it in the options. */
static bool may_ask_python(const gt_settings *settings) {
    if (settings->teacher.name) {
        return strchr(settings->teacher.name, ':') != NULL;
    }
    return settings->command == GT_DISTILL && !settings->table.demos;
}

static void find_in_hardening(const gt_job *job, gt_unused_reasons *reasons) {
    const gt_settings *settings = &job->settings;
    const bool wants_return = settings->harden.goal == GT_GOAL_RETURN;
    reasons->not_hardened = settings->harden.level == GT_HARDEN_NONE;
    reasons->no_samples = reasons->not_hardened && settings->command == GT_TRAIN;
    reasons->naive = settings->harden.method == GT_METHOD_NAIVE;
    reasons->naive_shares = reasons->naive;
    reasons->no_return = wants_return && !job->task;
    reasons->by_agreement = !wants_return || !job->task;
    if (settings->command == GT_HARDEN) {
        reasons->recovered_shape = reasons->recovered;
        reasons->no_visits = true;
        reasons->no_times = !settings->table.demos;
        reasons->no_teacher = !settings->teacher.name;
    }
}

static void find_in_learning(const gt_job *job, gt_unused_reasons *reasons) {
    const gt_settings *settings = &job->settings;
    const char *policy = settings->policy.spec;
    reasons->no_tree = has_kind(policy, "linear|mlp|lstm");
    reasons->no_cascade = has_kind(policy, "rdt");
    reasons->no_history = has_kind(policy, "sdt|cdt");
    reasons->given_normalization = job->is_initialized;
    if (settings->command == GT_TRAIN) {
        reasons->planned_table = job->planned != NULL;
        reasons->discrete_actions = !job->task->spaces.continuous;
        return;
    }
    reasons->always_stable = true;
    reasons->no_network = !has_kind(policy, "mlp") || job->is_initialized;
    reasons->counted_episodes = settings->imitation.demo_episodes > 0;
    /* The steps also scale the default budget of the search. */
    reasons->uncounted_steps = reasons->counted_episodes &&
                               (reasons->not_hardened || gt_job_was_given(job, "search_steps"));
}

static void find_in_fitting(const gt_job *job, gt_unused_reasons *reasons) {
    const gt_settings *settings = &job->settings;
    const gt_policy_settings *policy = &settings->policy;
    const char *name = job->policy_name.data ? job->policy_name.data : policy->spec;
    reasons->no_task = true;
    reasons->no_teacher = true;
    reasons->state_machine = true;
    reasons->not_hardened = settings->harden.level == GT_HARDEN_NONE;
    reasons->no_tree = has_kind(name, "linear|mlp|lstm");
    reasons->no_history = has_kind(name, "sdt");
    reasons->static_tree = has_kind(policy->spec, "sdt");
    reasons->rnn_history = policy->history == GT_HISTORY_RNN_DT;
    reasons->continuous_actions =
        job->model->spaces.continuous && settings->fit.choose_by == GT_CHOOSE_AUROC;
    reasons->no_updates = settings->fit.updates == 0;
    reasons->no_growth = settings->fit.growth == GT_GROWTH_OFF;
    reasons->no_forecast = policy->evolution == 0 && policy->consistency == 0;
    reasons->no_mixture = settings->fit.action_loss != GT_LOSS_MIXTURE;
    reasons->no_test_patients = !settings->dataset.folds && settings->dataset.test_share == 0;
}

void gt_job_note_unused(const gt_job *job, gt_text *notes) {
    const gt_command command = job->settings.command;
    gt_unused_reasons reasons = job->unused;
    if (command == GT_FIT) {
        find_in_fitting(job, &reasons);
    } else {
        gt_env_find_unused(job->task, may_ask_python(&job->settings), job->options, &reasons);
        find_in_hardening(job, &reasons);
    }
    if (command == GT_TRAIN || command == GT_DISTILL) {
        find_in_learning(job, &reasons);
    }
    gt_note_unused(job->run.given, &reasons, notes);
}
