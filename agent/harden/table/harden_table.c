#include "harden/table/harden_table.h"

#include "harden/limits.h"
#include "harden/table/shorten.h"
#include "policy/rules_policy.h"
#include "policy/spec.h"

/* A model with fewer conditions is hardened as any other. */
enum { MIN_TABLE_CONDITIONS = 32 };

/* Rules from a plan may fall short of the table by the slack and this many standard errors. */
static const double STANDARD_ERRORS = 4;

static bool is_as_large_as_table(const gt_job *job) {
    const gt_policy *policy = job->model->policy;
    const bool chose_shape = job->settings.command == GT_HARDEN && job->settings.policy.spec;
    if (!gt_env_is_tabular(job->env) || job->wide_env || job->recurrent || chose_shape ||
        job->settings.harden.method == GT_METHOD_NAIVE) {
        return false;
    }
    const bool has_one_input = job->env->spaces.observation_count == 1;
    return (has_one_input || policy->kind->is_hard) &&
           gt_policy_conditions(policy) >= MIN_TABLE_CONDITIONS;
}

gt_status gt_job_holds_table(const gt_job *job, const gt_samples *samples, bool *holds_table,
                             gt_error *error) {
    *holds_table = job->is_table;
    if (job->is_table || !is_as_large_as_table(job)) {
        return GT_OK;
    }
    /* A table has one action for each state, and no second choice. */
    gt_arena arena = {0};
    gt_policy_table table;
    const gt_status status = gt_table_from_samples(samples, job->env, &arena, &table, error);
    *holds_table = !table.has_varying_masks;
    gt_arena_free(&arena);
    return status;
}

static bool falls_short(const gt_evaluator *evaluator, const gt_evaluation *evaluation,
                        const gt_policy_table *table) {
    const gt_forecast *forecast = &table->planned->forecast;
    const double noise = fmax(forecast->std, evaluation->return_std) / sqrt(evaluator->episodes);
    const double margin = gt_evaluator_slack(evaluator, evaluation) + STANDARD_ERRORS * noise;
    const double rounding = 1e-6 * fabs(forecast->mean);
    return evaluation->return_mean < forecast->mean - 2 * table->optimism - margin - rounding;
}

static void record_versions(gt_evaluator *evaluator, const gt_shortened_table *shortened,
                            const gt_evaluation *result) {
    for (int i = shortened->version_count - 1; i >= 0; i--) {
        const gt_evaluation *version = &shortened->versions[i];
        if (version->size.conditions > 0 && version->size.conditions < result->size.conditions) {
            gt_evaluator_record(evaluator, "smaller", version);
        }
    }
}

gt_status gt_harden_table(const gt_job *job, const gt_samples *samples, gt_evaluator *evaluator,
                          gt_arena *arena, gt_rules **rules, gt_evaluation *evaluation,
                          gt_error *error) {
    gt_monitor_begin(evaluator->monitor, "simplifying", "steps", 0, 0);
    const int episodes = evaluator->episodes;
    gt_policy_table table;
    gt_shortened_table shortened;
    bool needs_samples = !job->planned || !evaluator->by_return;
    if (!needs_samples) {
        GT_TRY(gt_table_from_plan(job->planned, arena, &table, error));
        GT_TRY(gt_shorten_table(&table, evaluator, arena, &shortened, error));
        GT_TRY(gt_evaluator_evaluate(evaluator, shortened.rules, episodes, evaluation, error));
        needs_samples = shortened.is_good_enough && falls_short(evaluator, evaluation, &table);
    }
    if (needs_samples) {
        GT_TRY(gt_table_from_samples(samples, job->env, arena, &table, error));
        GT_TRY(gt_shorten_table(&table, evaluator, arena, &shortened, error));
        GT_TRY(gt_evaluator_evaluate(evaluator, shortened.rules, episodes, evaluation, error));
    }
    const gt_rules *given = gt_as_rules(job->model->policy);
    if (!shortened.is_good_enough && given &&
        !gt_is_within_limits(evaluator->settings, gt_rules_size(given))) {
        evaluator->best_oversized = gt_rules_clone(given, &evaluator->arena);
    }
    record_versions(evaluator, &shortened, evaluation);
    *rules = shortened.rules;
    return gt_arena_check(&evaluator->arena, error);
}
