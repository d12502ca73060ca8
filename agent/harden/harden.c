#include "harden/harden.h"

#include "base/threads.h"
#include "harden/growth.h"
#include "harden/refit.h"
#include "harden/selection.h"
#include "harden/simplify.h"
#include "policy/cascade/cascade.h"
#include "policy/cascade/soften.h"
#include "policy/cascade/to_rules.h"
#include "policy/model_teacher.h"
#include "policy/network/mlp.h"
#include "policy/rules_file.h"
#include "policy/rules_policy.h"
#include "policy/spec.h"
#include "rollout/score.h"
#include "rules/passes/discrete_thresholds.h"
#include "rules/passes/edits.h"

/* Apart from the streams of PPO's restarts and of cloning. */
enum { STREAM_HARDENING = 1 << 20, STREAM_MATERIAL };
enum {
    STREAM_SHUFFLE,
    STREAM_JUDGE,
    STREAM_SEARCH,
    STREAM_STARTS,
    STREAM_DAGGER = 1 << 19,
    STREAM_GROWTH = 1 << 20
};
enum { PARENTS = 3, CHILDREN = 8, CORRECTION_PARTS = 8 };

/* Agreement at which growth stops. */
static const double ENOUGH = 0.995;

/* The shape that a network is distilled into. */
static const char NETWORK_SHAPE[] = "cdt:2+3:k3";

typedef struct {
    gt_job *job;
    gt_dataset *material;
    gt_random random;
    gt_arena arena;
    gt_model *tree; /* the soft model as a cascade, or a blank one */
    gt_model *shape;
    gt_tiled_dataset lessons;
    gt_samples taught;
    gt_refit_plan plan;
    gt_evaluator judge;
    gt_candidate *entrants;
    int count;
    int generation, children;
    int correction_steps; /* of a generation */
} hardening;

static gt_status find_tree(hardening *state, gt_error *error) {
    const gt_job *job = state->job;
    const gt_model *source = job->model;
    const gt_policy_class *kind = source->policy->kind;
    const bool reshaped = job->settings.command == GT_HARDEN && job->settings.policy.spec;
    state->plan.trained = !reshaped && kind != &gt_mlp_class;
    if (state->plan.trained && kind == &gt_rules_class) {
        GT_TRY(gt_soften(gt_as_rules(source->policy), source, "the rules",
                         job->settings.harden.level >= GT_HARDEN_DECISIONS &&
                             job->settings.harden.method != GT_METHOD_NAIVE,
                         &state->tree, error));
        return gt_soften_calibrate(state->tree, &state->material->subset, error);
    }
    if (state->plan.trained) {
        return gt_model_clone(source, &state->tree, error);
    }
    gt_policy_settings wanted = {.spec = reshaped ? job->settings.policy.spec : NETWORK_SHAPE,
                                 .temperature = 1};
    GT_TRY(gt_model_create(source->env, &source->spaces, &state->tree, error));
    GT_TRY(gt_policy_create(&wanted, &source->spaces, &state->tree->arena, &state->tree->policy,
                            error));
    return state->tree->policy->kind == &gt_cascade_class
               ? GT_OK
               : GT_REFUSE(error, "--policy is \"%s\", but rules need a tree; name an sdt or a cdt",
                           wanted.spec);
}

static gt_status open_judge(hardening *state, gt_error *error) {
    gt_job *job = state->job;
    const gt_samples *validation = &state->material->parts[GT_VALIDATION];
    const gt_samples *test = &state->material->parts[GT_TEST];
    gt_random random = gt_random_branch(state->random, STREAM_JUDGE);
    GT_TRY(gt_samples_thin(validation->count > 0 ? validation : &state->material->subset,
                           GT_SUBSET_STEPS, &state->taught, error));
    state->judge = (gt_evaluator){
        .settings = &job->settings,
        .env = job->env,
        .monitor = &job->monitor,
        .taught = &state->taught,
        .spaces = &state->tree->spaces,
        .by_return = job->env && job->settings.harden.goal == GT_GOAL_RETURN,
        .episode_length = (double)test->count / test->episodes,
        .teacher_return = state->material->teacher ? state->material->teacher_return : NAN,
        .first_seed = gt_random_episode_seed(&random),
    };
    state->judge.episodes = gt_evaluator_afford(&state->judge, 0.012, 8, 2000);
    return GT_OK;
}

static gt_status refit_one(void *context, int index, gt_error *error) {
    hardening *state = context;
    gt_candidate *entrant = &state->entrants[1 + index];
    return gt_refit(&state->plan, index,
                    gt_random_branch(state->random, STREAM_STARTS + (uint64_t)index),
                    &entrant->arena, &entrant->rules, error);
}

static gt_status refit_all(hardening *state, gt_error *error) {
    gt_job *job = state->job;
    const gt_settings *settings = &job->settings;
    gt_samples *reserve = &state->material->subset;
    gt_moments *observed = GT_NEW(&state->arena, gt_moments, reserve->inputs);
    GT_TRY(gt_arena_check(&state->arena, error));
    gt_samples_observe(reserve, observed);
    GT_TRY(gt_refit_shape(state->tree, observed, &state->shape, error));
    gt_random random = gt_random_branch(state->random, STREAM_SHUFFLE);
    GT_TRY(gt_tiled_dataset_add(&state->lessons, reserve, state->shape,
                                (gt_targets){.balanced = true}, &random, error));
    state->plan = (gt_refit_plan){settings,     job->kernel,         &job->monitor,
                                  state->shape, state->plan.trained, &state->lessons};
    gt_monitor_begin(&job->monitor, "refitting", "updates", 0,
                     (int64_t)settings->harden.refit_starts * settings->harden.refit_updates);
    return gt_parallel(settings->threads, settings->harden.refit_starts, refit_one, state,
                       &job->monitor, error);
}

/* A child takes the place of one of the worst entrants. */
static gt_status grow_one(void *context, int index, gt_error *error) {
    hardening *state = context;
    gt_random random = gt_random_branch(
        state->random, STREAM_GROWTH + (uint64_t)(state->generation * CHILDREN + index));
    const gt_rules *parent =
        state->entrants[index % GT_MIN(PARENTS, state->count - state->children)].rules;
    gt_candidate *child = &state->entrants[state->count - 1 - index];
    gt_model *grown = NULL;
    gt_arena_free(&child->arena);
    gt_status status = gt_grow(parent, state->shape, &state->taught, &random, &grown, error);
    if (status == GT_OK) {
        status = gt_refit_grown(&state->plan, grown, random, &child->arena, &child->rules, error);
    } else if (status == GT_BAD_INPUT) { /* the parent is as large as a cascade can be */
        status = gt_refit(&state->plan, index, random, &child->arena, &child->rules, error);
    }
    gt_model_free(grown);
    return status;
}

/* A round of DAgger. Rules that agree on nearly every step of the teacher's can still crash in the
 * states that their own errors lead to. */
static gt_status correct(hardening *state, gt_error *error) {
    gt_job *job = state->job;
    gt_dataset *material = state->material;
    gt_random random = gt_random_branch(state->random, STREAM_DAGGER + (uint64_t)state->generation);
    gt_model *driver = NULL;
    gt_samples_free(&material->parts[GT_TRAINING]);
    GT_TRY(gt_rules_to_model(state->entrants->rules, job->model, &driver, error));
    gt_status status = gt_dataset_extend(material, &job->settings.dataset, driver,
                                         state->correction_steps, random, &job->monitor, error);
    gt_model_free(driver);
    GT_TRY(status);
    GT_TRY(gt_tiled_dataset_add(&state->lessons, &material->parts[GT_TRAINING], state->shape,
                                (gt_targets){.balanced = true}, &random, error));
    if (material->parts[GT_VALIDATION].count == 0) {
        return GT_OK;
    }
    gt_samples_free(&state->taught);
    return gt_samples_thin(&material->parts[GT_VALIDATION], GT_SUBSET_STEPS, &state->taught, error);
}

/* A refit leaves many gates idle, in a poor local optimum. Growth puts them where the errors are.
 */
static gt_status grow_all(hardening *state, gt_error *error) {
    gt_job *job = state->job;
    const gt_settings *settings = &job->settings;
    const int most =
        GT_MIN(settings->harden.max_conditions, gt_policy_conditions(state->shape->policy));
    const bool by_return = state->judge.by_return;
    state->judge.by_return = false;
    state->children = GT_MIN(CHILDREN, state->count / 2);
    state->correction_steps = state->lessons.count * GT_TILE / CORRECTION_PARTS;
    GT_TRY(gt_rank_by_agreement(&state->judge, state->entrants, state->count, state->count, most,
                                error));
    for (; state->generation < settings->harden.generations &&
           state->entrants->verdict.agreement < ENOUGH;
         state->generation++) {
        const int64_t updates = (int64_t)state->children * settings->harden.refit_updates;
        GT_TRY(state->material->teacher ? correct(state, error) : GT_OK);
        gt_monitor_begin(&job->monitor, "growing", "updates", state->generation * updates,
                         settings->harden.generations * updates);
        GT_TRY(
            gt_parallel(settings->threads, state->children, grow_one, state, &job->monitor, error));
        GT_TRY(gt_rank_by_agreement(&state->judge, state->entrants, state->count, state->children,
                                    most, error));
    }
    state->judge.by_return = by_return;
    return GT_OK;
}

/* Entrant 0 is the paper's discretisation. Under the default method it competes with the refitted
 * ones, so rules that are already hard enough lose nothing. */
static gt_status make_rules(hardening *state, gt_error *error) {
    gt_job *job = state->job;
    const gt_settings *settings = &job->settings;
    const bool naive = settings->harden.method == GT_METHOD_NAIVE;
    gt_evaluator *judge = &state->judge;
    GT_TRY(find_tree(state, error));
    if (naive && !state->plan.trained) {
        return GT_REFUSE(error, "--method naive cuts a trained tree's own gates; leave it out");
    }
    GT_TRY(open_judge(state, error));
    state->entrants = GT_NEW(&state->arena, gt_candidate, 1 + settings->harden.refit_starts);
    GT_TRY(gt_arena_check(&state->arena, error));
    state->count = 1 + (naive ? 0 : settings->harden.refit_starts);
    GT_TRY(naive ? GT_OK : refit_all(state, error));

    gt_candidate *first = state->entrants;
    gt_keep_largest_weights(state->tree, settings->harden.level);
    GT_TRY(gt_cascade_to_rules(state->tree, &first->arena, &first->rules, error));
    /* PPO's own tree needs no growth before the search. A teacher's policy may be of any shape. */
    const bool grown = !naive && !judge->spaces->continuous &&
                       (!judge->by_return || settings->command == GT_DISTILL);
    GT_TRY(grown ? grow_all(state, error) : GT_OK);
    gt_monitor_begin(&job->monitor, judge->by_return && !naive ? "searching" : "simplifying",
                     "steps", 0, judge->by_return && !naive ? settings->harden.search_steps : 0);
    if (naive) {
        GT_TRY(gt_shrink_to(judge, first->rules, settings->harden.max_conditions,
                            settings->harden.max_numbers, error));
        GT_TRY(gt_evaluator_evaluate(judge, first->rules, 0, &first->verdict, error));
        gt_evaluator_record(judge, "result", &first->verdict);
        return GT_OK;
    }
    GT_TRY(gt_refine(judge, first, state->count, gt_random_branch(state->random, STREAM_SEARCH),
                     error));
    return gt_record_smaller(judge, first->rules, error);
}

static gt_status describe_before(hardening *state, json_t **values, gt_error *error) {
    gt_job *job = state->job;
    const gt_settings *settings = &job->settings;
    const gt_samples *test = &state->material->parts[GT_TEST];
    const gt_episode_plan scoring = {
        .first_seed = settings->seed, .episodes = settings->episodes, .monitor = &job->monitor};
    gt_score score = {0};
    double agreement = 0;

    GT_TRY(gt_agreement(job->model, GT_MODE_OWN, test, test->count, &agreement, NULL, error));
    GT_TRY(job->env ? gt_score_model(job->model, GT_MODE_OWN, job->env, &scoring, &score, error)
                    : GT_OK);
    state->material->steps += score.steps;
    *values = json_pack(
        "{ss ss ss so so si}", "harden",
        gt_choice_word(GT_HARDEN_LEVELS, settings->harden.level).text, "method",
        gt_choice_word(GT_METHODS, settings->harden.method).text, "goal",
        gt_choice_word(GT_GOALS, job->env ? settings->harden.goal : GT_GOAL_FIDELITY).text,
        "return_before", gt_json_number(gt_moments_mean(&score.returns)), "accuracy_before",
        gt_json_number(agreement), "conditions_before", gt_policy_conditions(job->model->policy));
    return GT_OK;
}

static gt_status harden(hardening *state, json_t **values, gt_error *error) {
    gt_job *job = state->job;
    GT_TRY(gt_job_save(job, "soft.json", job->model, error));
    GT_TRY(describe_before(state, values, error));
    GT_TRY(make_rules(state, error));
    GT_TRY(job->env && job->settings.harden.method != GT_METHOD_NAIVE
               ? gt_rules_discretize_thresholds(&state->entrants->rules, job->env, &state->arena,
                                                error)
               : GT_OK);
    gt_model *hard = NULL;
    GT_TRY(gt_rules_to_model(state->entrants->rules, job->model, &hard, error));
    gt_status status = gt_job_keep(job, hard, error);
    gt_model_free(hard);
    return status == GT_OK ? gt_run_write(&job->run, "tradeoff.csv", &state->judge.log, error)
                           : status;
}

gt_status gt_harden_job(gt_job *job, gt_dataset *material, json_t **values, gt_error *error) {
    gt_random seed = {(uint64_t)job->settings.seed};
    hardening state = {job, material, gt_random_branch(seed, STREAM_HARDENING)};
    gt_status status = harden(&state, values, error);
    material->steps += state.judge.steps;
    for (int i = 0; i < state.count; i++) {
        gt_arena_free(&state.entrants[i].arena);
    }
    gt_evaluator_close(&state.judge);
    gt_samples_free(&state.taught);
    gt_tiled_dataset_free(&state.lessons);
    gt_model_free(state.shape);
    gt_model_free(state.tree);
    gt_arena_free(&state.arena);
    return status;
}

gt_status gt_harden_from_teacher(gt_job *job, gt_dataset *material, int64_t steps, json_t **values,
                                 gt_error *error) {
    gt_random random = gt_random_branch((gt_random){(uint64_t)job->settings.seed}, STREAM_MATERIAL);
    json_t *accuracy = NULL;
    GT_TRY(gt_dataset_gather(material, &job->settings.dataset, steps, 0, random, &job->monitor,
                             error));
    GT_TRY(gt_harden_job(job, material, values, error));
    GT_TRY(gt_dataset_test(material, job->model, &accuracy, error));
    *values = gt_json_merge(*values, accuracy);
    return GT_OK;
}

gt_status gt_harden_from_self(gt_job *job, int64_t steps, json_t **values, int64_t *used,
                              gt_error *error) {
    gt_teacher *teacher = NULL;
    GT_TRY(gt_model_as_teacher(job->model, "the model", &teacher, error));
    gt_dataset material = {.env = job->env, .teacher = teacher};
    gt_status status = gt_harden_from_teacher(job, &material, steps, values, error);
    *used = material.steps;
    gt_dataset_free(&material);
    gt_teacher_close(teacher);
    return status;
}

void gt_harden_describe(const json_t *values, gt_text *text) {
    if (!json_object_get(values, "harden")) {
        return;
    }
    gt_text_add(
        text, "Hardening took conditions from %.0f to %.0f, agreement from %.2f%% to %.2f%%",
        gt_json_get_number(values, "conditions_before"), gt_json_get_number(values, "conditions"),
        100 * gt_json_get_number(values, "accuracy_before"),
        100 * gt_json_get_number(values, "accuracy"));
    if (!isnan(gt_json_get_number(values, "return_before"))) {
        gt_text_add(text, ", return from %.5g to %.5g", gt_json_get_number(values, "return_before"),
                    gt_json_get_number(values, "return_mean"));
    }
    gt_text_add(text, "\n");
}
