/* This folder turns a soft model into short rules that act about as well.
 *
 * Merely keeping the largest weight of each gate, as the CDT paper does, ruins most trees. So
 * several candidate sets of rules are learnt from samples of a teacher's actions, and compete. The
 * teacher is the one that was distilled, a table of demonstrations, or the soft model itself. The
 * goal is either agreement with it or the return on the task. The stages are:
 *
 *   0. Recover   recover/       For --harden formula, a teacher other than the soft model is asked
 *                               about made-up states, to find its own program. If that is exact and
 *                               the goal is agreement, it goes straight to stage 7.
 *   1. Cascade   starting_cascade.c
 *                               The model becomes a cascade of soft trees. Each condition of rules
 *                               becomes a sigmoid gate, and a network gets an untrained cascade.
 *   2. Refit     refit.c        Each restart fits a cascade to the samples by gradient, prunes its
 *                               weights and makes its sigmoids steep. Its rules are one candidate.
 *   3. Naive     refit.c        The paper's discretisation is one more candidate.
 *   4. Grow      generations.c  The best candidates get one more gate where they err (add_gate.c)
 *                               and are refitted, with rounds of DAgger. This is for
 *                               `distill`, or where the goal is agreement.
 *   5. Scores    formula/       For --harden formula, a score for each action is one more
 *                               candidate. So are any rules that were given or recovered, and
 *                               for agreement a tree that is grown greedily.
 *   6. Select    selection.c    The candidates are cut to the size limits and ranked. The best are
 *                               tuned on episodes by CMA-ES (search.c). A tree loses the conditions
 *                               and terms that it can spare (simplify.c), and a formula is
 *                               rewritten (formula/shorten.c). One wins, in the real task if it
 *                               learnt on an approximation (finalists.c). limits.c says if a size
 *                               limit hurt it.
 *   7. Present   present.c      The winner is laid out, its features are named (names.c), and its
 *                               thresholds move off the data's values (thresholds.c).
 *
 * A policy that is a table over discrete observations skips stages 1 to 7: see table/.
 * By return, continuous actions with many inputs on a slow task take the stages of gradient/ in
 * place of 2 to 6.
 *
 * With --method naive, the naive candidate is only cut to the limits. Rules are
 * measured by evaluator.c throughout, and report.c compares them with the soft model.
 *
 * Tables of visits do not pass through this file. machine/search.c finds their state machines. */
#include "harden/harden.h"

#include "base/threads.h"
#include "harden/finalists.h"
#include "harden/formula/greedy_tree.h"
#include "harden/formula/scores.h"
#include "harden/generations.h"
#include "harden/gradient/optimize.h"
#include "harden/limits.h"
#include "harden/present.h"
#include "harden/recover/recover.h"
#include "harden/refit.h"
#include "harden/selection.h"
#include "harden/starting_cascade.h"
#include "harden/table/harden_table.h"
#include "policy/cascade/cascade.h"
#include "policy/cascade/to_rules.h"
#include "policy/model_teacher.h"
#include "policy/rules_file.h"
#include "policy/rules_policy.h"
#include "train/imitation/action_scale.h"
#include "train/imitation/held_out.h"

/* Branches of the job's seed. They lie far above those of PPO's restarts and of cloning. */
enum { STREAM_HARDENING = 1 << 20, STREAM_DATASET, STREAM_RECOVERY };
/* Branches of STREAM_HARDENING. Restart i takes STREAM_RESTARTS + i. */
enum { STREAM_SHUFFLE, STREAM_EVALUATION, STREAM_SELECTION, STREAM_RESTARTS };

/* They follow the scores. */
enum { GIVEN_FORMULA = GT_SCORE_FORMS, RECOVERED_FORMULA, GREEDY_TREE, MAX_FORMULA_CANDIDATES };

typedef struct {
    gt_job *job;
    const gt_harden_settings *settings;
    gt_dataset *dataset;
    gt_random random;
    gt_arena arena;

    gt_model *cascade; /* the soft model as a cascade, a blank one, or a copy of a table */
    bool is_trained;   /* false for a blank one */

    gt_model *refit_shape;
    gt_tiled_dataset training;
    gt_refit_plan refit;

    gt_samples validation;
    gt_samples training_sample; /* a copy of some of those that become tiles */
    gt_samples visited;         /* by the winner */
    gt_evaluator evaluator;
    gt_recovery recovery;

    gt_candidate *candidates; /* at first the naive one, then one for each restart */
    int candidate_count;
} job_hardener;

static bool is_naive(const gt_harden_settings *settings) {
    return settings->method == GT_METHOD_NAIVE;
}

static gt_status copy_samples(job_hardener *hardener, gt_error *error) {
    const gt_dataset *dataset = hardener->dataset;
    const gt_harden_settings *settings = hardener->settings;
    const bool favours_own =
        settings->level == GT_HARDEN_FORMULA && settings->goal == GT_GOAL_FIDELITY;
    const bool has_validation = dataset->parts[GT_VALIDATION].count > 0;
    const int own_in_validation =
        has_validation ? dataset->own_in_validation : dataset->own_in_subset;
    GT_TRY(gt_samples_favouring_own(
        has_validation ? &dataset->parts[GT_VALIDATION] : &dataset->subset,
        favours_own ? own_in_validation : 0, GT_SUBSET_STEPS, &hardener->validation, error));
    return gt_samples_favouring_own(&dataset->subset, favours_own ? dataset->own_in_subset : 0,
                                    GT_AGREEMENT_SAMPLES, &hardener->training_sample, error);
}

static gt_status open_evaluator(job_hardener *hardener, gt_error *error) {
    gt_job *job = hardener->job;
    const gt_dataset *dataset = hardener->dataset;
    GT_TRY(copy_samples(hardener, error));
    hardener->evaluator = gt_evaluator_create(hardener->settings, &hardener->cascade->spaces,
                                              &hardener->validation, &job->monitor);
    hardener->evaluator.training = &hardener->training_sample;
    hardener->evaluator.journal = job->run.journal;
    gt_journal_key_add_samples(&hardener->evaluator.key, &dataset->subset, GT_KEY_SAMPLES);
    hardener->evaluator.threads = job->settings.threads;
    hardener->evaluator.first_remembered = job->inputs.observation_count;
    hardener->evaluator.remembered_count = gt_remembered_count(&job->inputs);
    if (job->traits.steps > 0) {
        hardener->evaluator.random_return = job->traits.random_return;
        hardener->evaluator.never_ends_early = job->traits.terminations == 0;
    }
    if (job->env) {
        const gt_samples *test = &dataset->parts[GT_TEST];
        const double episode_length = (double)test->count / test->episodes;
        const double teacher_return = dataset->teacher ? dataset->teacher_return : NAN;
        gt_random random = gt_random_branch(hardener->random, STREAM_EVALUATION);
        gt_evaluator_set_task(&hardener->evaluator, job->env, job->settings.threads, episode_length,
                              teacher_return, gt_random_episode_seed(&random));
    }
    return GT_OK;
}

static gt_status allocate_candidates(job_hardener *hardener, gt_error *error) {
    const int count = is_naive(hardener->settings) ? 1 : 1 + hardener->settings->refit_starts;
    hardener->candidates = GT_NEW(&hardener->arena, gt_candidate, count + MAX_FORMULA_CANDIDATES);
    GT_TRY(gt_arena_check(&hardener->arena, error));
    hardener->candidate_count = count;
    return GT_OK;
}

static gt_status recover_teacher(job_hardener *hardener, gt_error *error) {
    gt_job *job = hardener->job;
    const gt_teacher *teacher = hardener->dataset->teacher;
    /* A made-up state has no past, and no values for what is hidden. */
    const bool sees_other_inputs = job->inputs.is_ignored || gt_remembered_count(&job->inputs) > 0;
    if (!teacher || hardener->dataset->is_self_taught || sees_other_inputs || job->recurrent ||
        !gt_makes_formulas(&hardener->evaluator) || is_naive(hardener->settings)) {
        return GT_OK;
    }
    const char *const *names = gt_cascade_variables(hardener->cascade, &hardener->arena);
    GT_TRY(gt_arena_check(&hardener->arena, error));
    gt_prober prober = {.env = job->env,
                        .teacher = teacher,
                        .definitions = &job->inputs.definitions,
                        .visited = &hardener->training_sample,
                        .monitor = &job->monitor,
                        .journal = job->run.journal,
                        .random = gt_job_stream(job, STREAM_RECOVERY)};
    return gt_recover_teacher(&prober, names, &hardener->arena, &hardener->recovery, &job->notes,
                              error);
}

/* A user who raises --tolerance, or sets a limit that it breaks, wants something shorter. */
static bool keeps_recovered(const job_hardener *hardener) {
    const gt_harden_settings *settings = hardener->settings;
    return hardener->recovery.is_exact && !hardener->evaluator.by_return &&
           settings->tolerance <= 1 &&
           gt_is_within_limits(settings, gt_rules_size(hardener->recovery.rules));
}

/* Moves the dataset's subset into the tiles that the refits read. */
static gt_status prepare_refits(job_hardener *hardener, gt_error *error) {
    gt_samples *samples = &hardener->dataset->subset;
    gt_moments *observed = GT_NEW(&hardener->arena, gt_moments, samples->inputs);
    GT_TRY(gt_arena_check(&hardener->arena, error));
    gt_samples_add_to_moments(samples, observed);
    GT_TRY(gt_refit_shape(hardener->cascade, observed, &hardener->refit_shape, error));
    gt_action_scale_fit(hardener->refit_shape, samples);
    hardener->refit = (gt_refit_plan){.settings = hardener->settings,
                                      .kernel = hardener->job->kernel,
                                      .monitor = &hardener->job->monitor,
                                      .journal = hardener->evaluator.journal,
                                      .key = hardener->evaluator.key,
                                      .shape = hardener->refit_shape,
                                      .is_trained = hardener->is_trained,
                                      .dataset = &hardener->training};
    gt_random random = gt_random_branch(hardener->random, STREAM_SHUFFLE);
    return gt_tiled_dataset_add(&hardener->training, samples, hardener->refit_shape,
                                (gt_targets){.balanced = true}, &random, error);
}

static gt_status run_restart(void *context, int restart, gt_error *error) {
    job_hardener *hardener = context;
    gt_candidate *candidate = &hardener->candidates[1 + restart];
    const gt_random random =
        gt_random_branch(hardener->random, STREAM_RESTARTS + (uint64_t)restart);
    return gt_refit(&hardener->refit, restart, random, &candidate->arena, &candidate->rules, error);
}

static gt_status refit_candidates(job_hardener *hardener, gt_error *error) {
    gt_job *job = hardener->job;
    const int restarts = hardener->settings->refit_starts;
    GT_TRY(prepare_refits(hardener, error));
    gt_monitor_begin(&job->monitor, "refitting", "updates", 0,
                     (int64_t)restarts * hardener->settings->refit_updates);
    return gt_parallel(job->settings.threads, restarts, run_restart, hardener, &job->monitor,
                       error);
}

/* With this candidate, a model that is already hard enough loses nothing. It prunes the cascade in
 * place, so it comes after the refits. */
static gt_status add_naive_candidate(job_hardener *hardener, gt_error *error) {
    gt_model *cascade = hardener->cascade;
    gt_candidate *candidate = &hardener->candidates[0];
    gt_keep_largest_weights(cascade, hardener->settings->level);
    return cascade->policy->kind->to_rules(cascade, &candidate->arena, &candidate->rules, error);
}

/* A tree that learnt by return already has a shape that serves for the return. A teacher's policy
 * may have any shape. By agreement, a formula grows by itself, except with masks. By return, a
 * formula for continuous actions is better for being small enough to search. */
static bool needs_growth(const job_hardener *hardener) {
    const gt_spaces *spaces = &hardener->cascade->spaces;
    if (spaces->continuous && gt_makes_formulas(&hardener->evaluator)) {
        return false;
    }
    if (hardener->evaluator.by_return) {
        return hardener->job->settings.command == GT_DISTILL;
    }
    return !gt_makes_formulas(&hardener->evaluator) || spaces->has_action_masks;
}

static gt_status grow_candidates(job_hardener *hardener, gt_error *error) {
    const gt_job *job = hardener->job;
    const gt_generations_plan plan = {.refit = &hardener->refit,
                                      .evaluator = &hardener->evaluator,
                                      .threads = job->settings.threads,
                                      .random = hardener->random,
                                      .soft = job->model,
                                      .dataset_settings = &job->settings.dataset,
                                      .dataset = hardener->dataset,
                                      .training = &hardener->training,
                                      .validation = &hardener->validation};
    return gt_run_generations(&plan, hardener->candidates, hardener->candidate_count, error);
}

/* The rules that were given, or NULL. A search would move a root or a quotient away from the test
 * that guards it, so such rules compete in their lifted form, which has a value everywhere. */
static gt_rules *copy_given_rules(const gt_job *job, gt_arena *arena) {
    const gt_rules *rules = gt_as_rules(job->model->policy);
    if (rules && gt_rules_have_limited_domain(rules)) {
        rules = job->inputs.lifted_rules;
    }
    return rules && !gt_rules_have_limited_domain(rules) ? gt_rules_clone(rules, arena) : NULL;
}

/* They come after the growth, which works only on trees. */
static gt_status add_formula_candidates(job_hardener *hardener, gt_error *error) {
    gt_rules *formulas[MAX_FORMULA_CANDIDATES] = {0};
    GT_TRY(gt_fit_score_formulas(hardener->candidates[0].rules, &hardener->evaluator,
                                 &hardener->arena, formulas, error));
    if (!hardener->evaluator.by_return) {
        GT_TRY(gt_grow_greedy_tree(hardener->candidates[0].rules, &hardener->evaluator,
                                   &hardener->arena, &formulas[GREEDY_TREE], error));
    }
    formulas[GIVEN_FORMULA] = copy_given_rules(hardener->job, &hardener->arena);
    formulas[RECOVERED_FORMULA] = hardener->recovery.rules;
    GT_TRY(gt_arena_check(&hardener->arena, error));
    for (int i = 0; i < MAX_FORMULA_CANDIDATES; i++) {
        if (formulas[i]) {
            hardener->candidates[hardener->candidate_count++] =
                (gt_candidate){.rules = formulas[i], .is_formula = true};
        }
    }
    return GT_OK;
}

static gt_status present(job_hardener *hardener, gt_rules **rules, gt_error *error) {
    GT_TRY(gt_harden_report_smaller(&hardener->evaluator, *rules, error));
    return gt_present_rules(&hardener->evaluator, hardener->job->env, keeps_recovered(hardener),
                            rules, &hardener->visited, &hardener->arena, error);
}

/* Leaves the winner as the first candidate. */
static gt_status select_winner(job_hardener *hardener, gt_error *error) {
    gt_job *job = hardener->job;
    gt_evaluator *evaluator = &hardener->evaluator;
    if (evaluator->by_return) {
        gt_monitor_begin(&job->monitor, "searching", "steps", 0, hardener->settings->search_steps);
    } else {
        gt_monitor_begin(&job->monitor, "simplifying", "steps", 0, 0);
    }
    GT_TRY(gt_select_rules(evaluator, hardener->candidates, hardener->candidate_count,
                           gt_random_branch(hardener->random, STREAM_SELECTION), error));
    GT_TRY(
        gt_choose_in_real_task(evaluator, hardener->candidates, hardener->candidate_count, error));
    gt_candidate *winner = &hardener->candidates[0];
    return present(hardener, &winner->rules, error);
}

static gt_status follow_policy_gradient(job_hardener *hardener, gt_error *error) {
    gt_evaluator *evaluator = &hardener->evaluator;
    gt_candidate *winner = &hardener->candidates[0];
    hardener->candidate_count = 1;
    winner->rules = hardener->recovery.rules ? hardener->recovery.rules
                                             : copy_given_rules(hardener->job, &hardener->arena);
    GT_TRY(gt_arena_check(&hardener->arena, error));
    if (!winner->rules) {
        GT_TRY(add_naive_candidate(hardener, error));
    }
    gt_monitor_begin(&hardener->job->monitor, "searching", "steps", 0,
                     hardener->settings->search_steps);
    GT_TRY(gt_optimize_by_policy_gradient(evaluator, hardener->dataset->teacher, winner,
                                          gt_random_branch(hardener->random, STREAM_SELECTION),
                                          error));
    return present(hardener, &winner->rules, error);
}

static gt_status present_recovered(job_hardener *hardener, gt_error *error) {
    gt_evaluator *evaluator = &hardener->evaluator;
    gt_candidate *winner = &hardener->candidates[0];
    hardener->candidate_count = 1;
    winner->rules = hardener->recovery.rules;
    GT_TRY(gt_evaluator_evaluate(evaluator, winner->rules, evaluator->episodes, &winner->evaluation,
                                 error));
    return present(hardener, &winner->rules, error);
}

static gt_status harden_table(job_hardener *hardener, gt_error *error) {
    gt_candidate *winner = &hardener->candidates[0];
    hardener->candidate_count = 1;
    GT_TRY(gt_harden_table(hardener->job, &hardener->dataset->subset, &hardener->evaluator,
                           &winner->arena, &winner->rules, &winner->evaluation, error));
    return gt_evaluator_visited_states(&hardener->evaluator, winner->rules, &hardener->visited,
                                       error);
}

static gt_status cut_naive_candidate(job_hardener *hardener, gt_error *error) {
    gt_evaluator *evaluator = &hardener->evaluator;
    gt_candidate *candidate = &hardener->candidates[0];
    gt_monitor_begin(&hardener->job->monitor, "simplifying", "steps", 0, 0);
    GT_TRY(
        gt_cut_to_limits(evaluator, candidate->rules, hardener->settings->max_conditions, error));
    GT_TRY(gt_evaluator_evaluate(evaluator, candidate->rules, 0, &candidate->evaluation, error));
    return gt_evaluator_visited_states(evaluator, candidate->rules, &hardener->visited, error);
}

/* The winner may have given up a little agreement for return or for size, which no limit is to
 * blame for. So the limits are charged only with what the most faithful candidate lacks. */
static gt_status note_limits(job_hardener *hardener, const json_t *values, gt_error *error) {
    gt_job *job = hardener->job;
    gt_evaluation result = hardener->candidates[0].evaluation;
    for (int i = 1; i < hardener->candidate_count; i++) {
        result.agreement = fmax(result.agreement, hardener->candidates[i].evaluation.agreement);
    }
    gt_fidelity fidelity;
    GT_TRY(gt_model_fidelity(job->model, GT_MODE_DEFAULT, &hardener->validation,
                             GT_AGREEMENT_SAMPLES, &fidelity, error));
    const gt_evaluation soft = {
        .agreement = fidelity.agreement,
        .return_mean = gt_json_get_number(values, "return_before"),
        .return_std = result.return_std,
    };
    /* The naive method loses much to the soft model whatever the limits, and so may rules with
     * another kind of memory. */
    return gt_note_binding_limits(&hardener->evaluator, &result,
                                  is_naive(hardener->settings) || job->recurrent ? NULL : &soft,
                                  &job->notes, error);
}

static gt_status save_winner(job_hardener *hardener, gt_error *error) {
    gt_job *job = hardener->job;
    gt_model *hard = NULL;
    GT_TRY(gt_rules_to_model(hardener->candidates[0].rules, job->model, &hard, error));
    gt_status status = gt_rules_measure_shares(hard, &hardener->visited, error);
    if (status == GT_OK) {
        status = gt_job_keep(job, hard, error);
    }
    gt_model_free(hard);
    GT_TRY(status);
    return gt_harden_report_tradeoff(job, &hardener->evaluator, hardener->candidates[0].evaluation,
                                     error);
}

static gt_status harden(job_hardener *hardener, json_t **values, gt_error *error) {
    gt_job *job = hardener->job;
    const gt_dataset *dataset = hardener->dataset;
    GT_TRY(gt_job_save(job, "soft.json", gt_job_soft_model(job), error));
    GT_TRY(gt_harden_report_before(job, hardener->dataset, values, error));

    bool is_table = false;
    GT_TRY(gt_job_holds_table(job, &hardener->dataset->subset, &is_table, error));
    /* Of a table, only recovery needs the cascade, and only a teacher is recovered. */
    if (!is_table || !hardener->dataset->is_self_taught) {
        GT_TRY(gt_starting_cascade(job, &dataset->subset, &hardener->cascade, &hardener->is_trained,
                                   error));
    } else {
        /* The evaluator reads its spaces even after the winner has replaced job->model. */
        GT_TRY(gt_model_clone(job->model, &hardener->cascade, error));
    }
    GT_TRY(open_evaluator(hardener, error));
    GT_TRY(allocate_candidates(hardener, error));
    GT_TRY(recover_teacher(hardener, error));
    *values = gt_json_merge(
        *values, gt_harden_report_recovery(keeps_recovered(hardener) ? &hardener->recovery : NULL));
    if (keeps_recovered(hardener)) {
        job->unused.recovered = true;
        GT_TRY(present_recovered(hardener, error));
    } else if (is_table) {
        job->unused.shortened_table = true;
        GT_TRY(harden_table(hardener, error));
    } else if (is_naive(hardener->settings)) {
        GT_TRY(add_naive_candidate(hardener, error));
        GT_TRY(cut_naive_candidate(hardener, error));
    } else if (gt_needs_policy_gradient(&hardener->evaluator)) {
        job->unused.policy_gradient = true;
        GT_TRY(follow_policy_gradient(hardener, error));
    } else {
        job->unused.no_generations = !needs_growth(hardener);
        GT_TRY(refit_candidates(hardener, error));
        GT_TRY(add_naive_candidate(hardener, error));
        if (needs_growth(hardener)) {
            GT_TRY(grow_candidates(hardener, error));
        }
        if (gt_makes_formulas(&hardener->evaluator)) {
            GT_TRY(add_formula_candidates(hardener, error));
        }
        GT_TRY(select_winner(hardener, error));
        job->unused.no_search = !hardener->evaluator.by_return;
    }
    GT_TRY(note_limits(hardener, *values, error));
    return save_winner(hardener, error);
}

static void free_hardener(job_hardener *hardener) {
    for (int i = 0; i < hardener->candidate_count; i++) {
        gt_arena_free(&hardener->candidates[i].arena);
    }
    gt_evaluator_close(&hardener->evaluator);
    gt_samples_free(&hardener->validation);
    gt_samples_free(&hardener->training_sample);
    gt_samples_free(&hardener->visited);
    gt_tiled_dataset_free(&hardener->training);
    gt_model_free(hardener->refit_shape);
    gt_model_free(hardener->cascade);
    gt_arena_free(&hardener->arena);
}

gt_status gt_harden_job(gt_job *job, gt_dataset *dataset, json_t **values, gt_error *error) {
    job_hardener hardener = {.job = job,
                             .settings = &job->settings.harden,
                             .dataset = dataset,
                             .random = gt_job_stream(job, STREAM_HARDENING)};
    const gt_status status = harden(&hardener, values, error);
    dataset->steps += hardener.evaluator.steps;
    free_hardener(&hardener);
    return status;
}

gt_status gt_harden_from_teacher(gt_job *job, gt_dataset *dataset, int64_t steps, json_t **values,
                                 gt_error *error) {
    dataset->journal = job->run.journal;
    GT_TRY(gt_dataset_gather(dataset, &job->settings.dataset, steps, 0,
                             gt_job_stream(job, STREAM_DATASET), &job->monitor, error));
    GT_TRY(gt_harden_job(job, dataset, values, error));
    json_t *accuracy = NULL;
    GT_TRY(gt_job_narrow(job, error));
    GT_TRY(gt_held_out_to_json(job->model, &dataset->parts[GT_TEST], &accuracy, error));
    *values = gt_json_merge(*values, accuracy);
    return GT_OK;
}

gt_status gt_harden_from_self(gt_job *job, int64_t steps, json_t **values, int64_t *steps_used,
                              gt_error *error) {
    gt_teacher *teacher = NULL;
    GT_TRY(gt_model_as_teacher(gt_job_soft_model(job), "the model", &teacher, error));
    gt_dataset dataset = {.env = job->env, .teacher = teacher, .is_self_taught = true};
    gt_status status = job->recurrent ? gt_job_widen_teacher(job, &dataset.teacher, error) : GT_OK;
    if (status == GT_OK) {
        status = gt_harden_from_teacher(job, &dataset, steps, values, error);
    }
    *steps_used = dataset.steps;
    gt_dataset_free(&dataset);
    gt_teacher_close(teacher);
    return status;
}
