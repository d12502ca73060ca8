#include "harden/starting_cascade.h"

#include "config/computed_defaults.h"
#include "policy/cascade/cascade.h"
#include "policy/cascade/soften.h"
#include "policy/rules_policy.h"
#include "policy/spec.h"

/* A network is distilled into a cdt:2+3 with at least this many features, unless --policy names
 * another cascade. */
enum { MIN_NETWORK_FEATURES = 3 };

static gt_status create_blank_cascade(const gt_job *job, const char *spec, gt_model **cascade,
                                      gt_error *error) {
    const gt_model *soft = job->model;
    gt_policy_settings wanted = job->settings.policy;
    wanted.spec = spec;
    wanted.temperature = 1;
    GT_TRY(gt_model_create(soft->env, &soft->spaces, cascade, error));
    gt_model *blank = *cascade;
    GT_TRY(gt_policy_create(&wanted, &soft->spaces, &blank->arena, &blank->policy, error));
    if (!gt_as_cascade(blank->policy)) {
        return GT_REFUSE(error, "--policy is \"%s\", but rules need a tree; name an sdt or a cdt",
                         spec);
    }
    if (job->settings.harden.method == GT_METHOD_NAIVE) {
        return GT_REFUSE(error, "--method naive cuts a trained tree's own gates; leave it out");
    }
    return GT_OK;
}

static gt_status create_cascade_for_network(const gt_job *job, gt_model **cascade,
                                            gt_error *error) {
    const gt_spaces *spaces = &job->model->spaces;
    const int needed = spaces->continuous ? gt_default_feature_count(spaces->action_count) : 0;
    char spec[32];
    gt_format(spec, sizeof spec, "cdt:2+3:k%d", GT_MAX(MIN_NETWORK_FEATURES, needed));
    return create_blank_cascade(job, spec, cascade, error);
}

static gt_status soften_rules(const gt_job *job, const gt_samples *samples, gt_model **cascade,
                              gt_error *error) {
    const gt_harden_settings *settings = &job->settings.harden;
    /* An oblique decision survives an axis-aligned refit only if it becomes a feature. */
    const bool lifts_decisions =
        settings->level >= GT_HARDEN_DECISIONS && settings->method != GT_METHOD_NAIVE;
    const gt_rules *lifted = job->inputs.lifted_rules;
    GT_TRY(gt_soften(lifted ? lifted : gt_as_rules(job->model->policy), job->model, "the rules",
                     lifts_decisions, cascade, error));
    return gt_soften_calibrate(*cascade, samples, error);
}

gt_status gt_starting_cascade(const gt_job *job, const gt_samples *samples, gt_model **cascade,
                              bool *is_trained, gt_error *error) {
    const gt_policy_class *kind = job->model->policy->kind;
    *is_trained = false;
    /* In the other commands, --policy names the soft model itself. */
    if (job->settings.command == GT_HARDEN && job->settings.policy.spec) {
        return create_blank_cascade(job, job->settings.policy.spec, cascade, error);
    }
    if (!kind->is_hard && !gt_as_cascade(job->model->policy)) {
        return create_cascade_for_network(job, cascade, error);
    }
    *is_trained = true;
    if (kind->is_hard) {
        return soften_rules(job, samples, cascade, error);
    }
    return gt_model_clone(job->model, cascade, error);
}
