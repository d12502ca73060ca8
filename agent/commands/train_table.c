#include "commands/train_table.h"

#include "harden/table/table.h"
#include "policy/rules_file.h"
#include "train/journaled_play.h"
#include "train/journaled_task.h"
#include "train/ppo/ppo_log.h"

/* Branches of the job's seed. */
enum { STREAM_TABLE = 1 << 23, STREAM_TABLE_VALIDATION };

/* The check plays about this many steps, up to a share of those that the table learnt from. */
enum { VALIDATION_STEPS = 30000, MIN_VALIDATION_EPISODES = 32 };
static const double VALIDATION_SHARE = 0.25;

/* A return is as forecast within this many standard errors, plus that share of itself. */
static const double STANDARD_ERRORS = 4;
static const double FORECAST_TOLERANCE = 0.03;

/* The longest episode looks like a time limit if this share of all terminate at its length. */
static const double TIME_LIMIT_SHARE = 0.05;

static gt_status make_model(const gt_job *job, gt_trained_table *table, gt_arena *arena,
                            gt_error *error) {
    gt_policy_table policy;
    gt_rules *rules = NULL;
    GT_TRY(gt_table_from_plan(&table->learnt, arena, &policy, error));
    GT_TRY(gt_table_to_full_rules(&policy, job->env, arena, &rules, error));
    return gt_rules_to_model(rules, job->initial_model, &table->model, error);
}

static gt_status validate(const gt_job *job, gt_trained_table *table, const gt_model *model,
                          gt_score *score, gt_error *error) {
    GT_TRY(gt_journaled_score(job->run.journal, model, GT_MODE_DEFAULT, job->env,
                              &table->validation, score, NULL, error));
    table->other_steps += score->steps;
    return GT_OK;
}

static gt_episode_plan plan_validation(gt_job *job, const gt_tabular_result *learnt) {
    const double steps = fmin(VALIDATION_STEPS, VALIDATION_SHARE * (double)learnt->steps);
    gt_random random = gt_job_stream(job, STREAM_TABLE_VALIDATION);
    return (gt_episode_plan){
        .first_seed = gt_random_episode_seed(&random),
        .episodes = (int)fmax(MIN_VALIDATION_EPISODES, steps / learnt->forecast.length),
        .monitor = &job->monitor};
}

static bool is_as_forecast(const gt_forecast *forecast, const gt_moments *returns) {
    const double noise = fmax(forecast->std, gt_moments_std(returns)) / sqrt(returns->count);
    return fabs(returns->mean - forecast->mean) <=
           STANDARD_ERRORS * noise + FORECAST_TOLERANCE * fabs(forecast->mean);
}

static void explain_missed_forecast(const gt_mdp *mdp, gt_text *notes) {
    if (mdp->has_varying_masks) {
        gt_text_add(notes, "the action mask varies for one observation, which a table cannot "
                           "follow, and --tabular off skips the attempt\n");
        return;
    }
    if (mdp->time_limit == 0 && mdp->longest_terminations > TIME_LIMIT_SHARE * mdp->episodes) {
        gt_text_add(notes,
                    "if the end after %d steps is a time limit, report it as truncated, not "
                    "terminated; ",
                    mdp->longest_episode);
    }
    gt_text_add(notes,
                "if one observation does not hold all that a decision needs, add --memory\n");
}

static gt_status keep_table(gt_job *job, const gt_trained_table *table, gt_error *error) {
    job->is_table = true;
    gt_text_add(&job->policy_name, "table");
    GT_TRY(gt_text_check(&job->policy_name, error));
    return gt_job_keep(job, table->model, error);
}

gt_status gt_train_table(gt_job *job, gt_trained_table *table, gt_error *error) {
    const gt_tabular_result *learnt = &table->learnt;
    const gt_env *env =
        gt_env_with_journal(job->env, job->run.journal, &job->monitor, &table->learnt.arena);
    const gt_tabular_plan plan = {.env = env,
                                  .monitor = &job->monitor,
                                  .random = gt_job_stream(job, STREAM_TABLE),
                                  .slots = job->settings.ppo.envs,
                                  .max_steps = job->settings.steps};
    GT_TRY(gt_tabular_learn(&plan, &table->learnt, error));
    if (learnt->has_overflowed) {
        gt_text_add(&job->notes,
                    "the task has over %d states, too many for a table, so PPO learnt it; "
                    "--tabular off skips the attempt\n",
                    learnt->mdp.states.capacity);
        return GT_OK;
    }
    GT_TRY(make_model(job, table, &table->learnt.arena, error));
    table->validation = plan_validation(job, learnt);
    GT_TRY(validate(job, table, table->model, &table->score, error));

    const bool holds = is_as_forecast(&learnt->forecast, &table->score.returns);
    if (!learnt->is_explored) {
        /* From one category to another, PPO generalises no better than a table does. */
        const bool needs_ppo = !holds || job->env->spaces.observation_count > 1;
        gt_text_add(&job->notes,
                    "%lld steps were too few to try every action often in %d states%s; raise "
                    "--steps\n",
                    (long long)learnt->steps, learnt->mdp.states.count,
                    needs_ppo ? ", so PPO ran too, and the better policy was kept" : "");
        if (needs_ppo) {
            return GT_OK;
        }
    }
    if (!holds) {
        gt_text_add(&job->notes,
                    "a table got a return of %s where its counts promised %s, so PPO ran too, "
                    "and the better policy was kept; ",
                    gt_round_text(table->score.returns.mean, 4).text,
                    gt_round_text(learnt->forecast.mean, 4).text);
        explain_missed_forecast(&learnt->mdp, &job->notes);
        return GT_OK;
    }
    job->planned = learnt;
    int64_t log_bytes = 0;
    GT_TRY(gt_run_log(&job->run, GT_PPO_LOG_HEADER, &log_bytes, &learnt->log, error));
    return keep_table(job, table, error);
}

gt_status gt_keep_better_table(gt_job *job, gt_trained_table *table, gt_error *error) {
    if (!table->model) {
        return GT_OK;
    }
    gt_score score;
    GT_TRY(validate(job, table, job->model, &score, error));
    if (table->score.returns.mean < score.returns.mean) {
        return GT_OK;
    }
    return keep_table(job, table, error);
}

void gt_trained_table_free(gt_trained_table *table) {
    gt_model_free(table->model);
    gt_tabular_result_free(&table->learnt);
}
