#include "harden/report.h"

#include "harden/simplify.h"
#include "policy/rules_policy.h"
#include "policy/spec.h"
#include "train/imitation/held_out.h"
#include "train/journaled_play.h"

/* At most this many smaller versions are scored, each on this fraction of the usual episodes. */
enum { SMALLER_VERSIONS = 8, EPISODE_DIVISOR = 4 };

gt_status gt_harden_report_before(gt_job *job, gt_dataset *dataset, json_t **values,
                                  gt_error *error) {
    const gt_samples *test = &dataset->parts[GT_TEST];
    const gt_model *soft = gt_job_soft_model(job);
    const gt_env *env = job->recurrent ? job->task : job->env;
    gt_fidelity fidelity;
    GT_TRY(gt_journaled_fidelity(job->run.journal, soft, test, test->count, &fidelity, error));

    gt_score score = {0};
    if (job->env) {
        const gt_episode_plan plan = {.first_seed = job->settings.seed,
                                      .episodes = job->settings.episodes,
                                      .monitor = &job->monitor};
        GT_TRY(gt_journaled_score(job->run.journal, soft, GT_MODE_DEFAULT, gt_env_for_scoring(env),
                                  &plan, &score, NULL, error));
        dataset->steps += score.steps;
    }

    const gt_harden_settings *settings = &job->settings.harden;
    const int goal = job->env ? settings->goal : GT_GOAL_FIDELITY;
    *values = json_pack("{ss ss ss so so so si}", "harden",
                        gt_choice_word(GT_HARDEN_LEVELS, settings->level).text, "method",
                        gt_choice_word(GT_METHODS, settings->method).text, "goal",
                        gt_choice_word(GT_GOALS, goal).text, "return_before",
                        gt_json_number(gt_moments_mean(&score.returns)), "accuracy_before",
                        gt_json_number(fidelity.accuracy), "r2_before", gt_json_number(fidelity.r2),
                        "conditions_before", gt_policy_conditions(soft->policy));
    return GT_OK;
}

json_t *gt_harden_report_recovery(const gt_recovery *kept) {
    return json_pack("{sb si si}", "recovered", kept != NULL, "checked_states",
                     kept ? kept->checked_states : 0, "checked_boundary_states",
                     kept ? kept->checked_boundary_states : 0);
}

static gt_status shrink_and_record(gt_evaluator *evaluator, gt_rules *rules, gt_error *error) {
    const int stride = 1 + gt_rules_size(rules).conditions / SMALLER_VERSIONS;
    const int episodes = (evaluator->episodes + EPISODE_DIVISOR - 1) / EPISODE_DIVISOR;
    while (gt_rules_size(rules).conditions > 1) {
        const int max_conditions = GT_MAX(1, gt_rules_size(rules).conditions - stride);
        GT_TRY(gt_shrink_to(evaluator, rules, max_conditions, INT32_MAX, error));
        gt_evaluation evaluation;
        GT_TRY(gt_evaluator_evaluate(evaluator, rules, episodes, &evaluation, error));
        gt_evaluator_record(evaluator, "smaller", &evaluation);
    }
    return GT_OK;
}

gt_status gt_harden_report_smaller(gt_evaluator *evaluator, const gt_rules *rules,
                                   gt_error *error) {
    gt_arena arena = {0};
    gt_rules *copy = gt_rules_clone(rules, &arena);
    gt_status status = gt_arena_check(&arena, error);
    if (status == GT_OK) {
        status = shrink_and_record(evaluator, copy, error);
    }
    gt_arena_free(&arena);
    return status;
}

gt_status gt_harden_report_tradeoff(gt_job *job, gt_evaluator *evaluator, gt_evaluation result,
                                    gt_error *error) {
    /* Laying the rules out, and writing their memory and definitions into them, changes the size.
     */
    gt_model *printed = NULL;
    GT_TRY(gt_job_inputs_narrow(&job->inputs, job->model, &printed, error));
    result.size = gt_rules_size(gt_as_rules(printed->policy));
    gt_model_free(printed);
    gt_evaluator_record(evaluator, "result", &result);
    return gt_run_write(&job->run, "tradeoff.csv", &evaluator->tradeoff, error);
}

void gt_harden_describe(const json_t *values, gt_text *text) {
    if (!json_object_get(values, "harden")) {
        return;
    }
    gt_text_add(text, "Hardening took conditions from %.0f to %.0f",
                gt_json_get_number(values, "conditions_before"),
                gt_json_get_number(values, "conditions"));
    const double r2 = gt_json_get_number(values, "r2");
    if (isnan(r2)) {
        gt_text_add(text, ", agreement from %.2f%% to %.2f%%",
                    100 * gt_json_get_number(values, "accuracy_before"),
                    100 * gt_json_get_number(values, "accuracy"));
    } else {
        gt_text_add(text, ", R2 from %.4f to %.4f", gt_json_get_number(values, "r2_before"), r2);
    }
    const double return_before = gt_json_get_number(values, "return_before");
    if (!isnan(return_before)) {
        gt_text_add(text, ", return from %s to %s", gt_round_text(return_before, 5).text,
                    gt_round_text(gt_json_get_number(values, "return_mean"), 5).text);
    }
    gt_text_add(text, "\n");
}
