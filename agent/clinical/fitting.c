#include "clinical/fitting.h"

#include "base/threads.h"
#include "clinical/evolution_fit.h"
#include "clinical/guideline.h"
#include "clinical/inputs.h"
#include "clinical/visit_sequences.h"
#include "config/defaults.h"
#include "policy/recurrent/recurrent.h"
#include "policy/spec.h"

/* Validation is frequent, so it reads only about this many visits. It needs no gradient, so its
 * batches may hold many patients, which fills the lanes better. */
enum { MAX_VALIDATION_VISITS = 50000, VALIDATION_BATCH_SIZE = 1024 };
/* On fewer visits, one of the untrained restarts can beat every trained model by luck. */
enum { MIN_VALIDATION_VISITS = 20 };

/* In the order of GT_BASELINES. */
static const char *const BASELINE_POLICIES[GT_BASELINE_COUNT] = {"linear", "sdt:3", "lstm:64"};

/* One policy in training: a restart of the soft model, or a baseline. Each may have a thread to
 * itself, and so has its own memory and its own log. */
typedef struct {
    gt_policy_settings policy_settings;
    gt_fit_settings fit_settings;
    gt_mode mode;
    gt_sequence_trainer trainer;
    gt_arena arena;
    gt_policy *policy;
    bool has_begun;
    gt_text log_prefix;
    gt_text log;
} policy_learner;

typedef struct {
    const gt_fit_plan *plan;
    const char *fold_name;
    gt_arena arena;
    gt_model base; /* the spaces, schema and normalisation of every learner's model; no policy */
    gt_sequence_dataset dataset;
    int learner_count;
    policy_learner *learners; /* the restarts, then the baselines */
} split_fitter;

static bool starts_from_soft_model(const gt_fit_plan *plan) {
    return plan->init && !plan->init->policy->kind->is_hard;
}

/* A leaf's continuous action is a multiple of a tanh. The scale is widened if need be, so that the
 * most extreme recorded action lies well within its reach. */
static void fit_action_normalization(gt_model *model, const gt_moments *actions) {
    const int action_index = model->schema->input_count;
    const gt_range range = model->schema->action_range;
    const double max_distance = fmax(range.high - actions->mean, actions->mean - range.low);
    model->mean[action_index] = (float)actions->mean;
    model->scale[action_index] =
        (float)fmax(gt_moments_scale(actions), max_distance / (GT_TANH_REACH - 1));
}

/* Chooses the inputs and their normalisation from the training patients alone. */
static gt_status build_base_model(split_fitter *fitter, gt_patients training, gt_error *error) {
    const gt_visits *visits = fitter->plan->visits;
    gt_arena *arena = &fitter->arena;
    gt_schema *schema = GT_NEW(arena, gt_schema, 1);
    gt_moments *moments = NULL;
    GT_TRY(gt_arena_check(arena, error));
    GT_TRY(gt_inputs_choose(visits, training, fitter->plan->table, arena, schema, &moments, error));

    const int inputs = schema->input_count;
    const int outputs = visits->spaces.action_count;
    const char **names = GT_NEW(arena, const char *, inputs);
    gt_model *base = &fitter->base;
    *base = (gt_model){
        .spaces = visits->spaces,
        .schema = schema,
        .mean = GT_NEW(arena, float, inputs + outputs),
        .scale = GT_NEW(arena, float, inputs + outputs),
    };
    GT_TRY(gt_arena_check(arena, error));
    for (int i = 0; i < inputs; i++) {
        names[i] = gt_input_name(schema, &visits->spaces, schema->inputs[i], NULL, arena);
    }
    base->spaces.observation_count = inputs;
    base->spaces.observation_names = names;
    gt_model_fit_normalization(base, moments);
    for (int k = 0; k < outputs; k++) {
        base->scale[inputs + k] = 1;
    }
    if (visits->spaces.continuous) {
        fit_action_normalization(base, &moments[inputs]);
    }
    return gt_arena_check(arena, error);
}

static gt_status pack_dataset(split_fitter *fitter, const gt_split *split, gt_error *error) {
    const gt_visits *visits = fitter->plan->visits;
    const gt_model *base = &fitter->base;
    const gt_visit_scaling scaling = {
        .schema = base->schema, .mean = base->mean, .scale = base->scale};
    const gt_patients validation =
        gt_patients_limit(visits, split->validation, MAX_VALIDATION_VISITS);
    gt_sequence_dataset *dataset = &fitter->dataset;
    dataset->continuous = base->spaces.continuous;
    GT_TRY(gt_visits_to_sequences(&dataset->validation, visits, validation, scaling,
                                  VALIDATION_BATCH_SIZE, &fitter->arena, error));
    const bool can_validate = dataset->validation.scored >= MIN_VALIDATION_VISITS;
    const gt_patients training = can_validate ? split->training : split->seen;
    GT_TRY(gt_visits_to_sequences(&dataset->training, visits, training, scaling,
                                  fitter->plan->fit->minibatch, &fitter->arena, error));
    if (dataset->training.scored == 0) {
        return GT_REFUSE(error, "%s has no action among its training patients; check --action",
                         visits->path);
    }
    if (!can_validate) {
        dataset->validation = dataset->training;
    }
    return GT_OK;
}

/* The learner's settings must be in place. */
static void init_trainer(const split_fitter *fitter, policy_learner *learner, gt_random random) {
    const gt_policy_settings *policy = &learner->policy_settings;
    learner->trainer = (gt_sequence_trainer){
        .dataset = &fitter->dataset,
        .settings = &learner->fit_settings,
        .penalties = {.split = policy->split_penalty,
                      .l1 = policy->l1,
                      .leaf_loss = policy->leaf_loss,
                      .evolution = policy->evolution,
                      .consistency = policy->consistency},
        .kernel = fitter->plan->kernel,
        .monitor = fitter->plan->monitor,
        .random = random,
        .journal = fitter->plan->run ? fitter->plan->run->journal : NULL,
        .has_checkpoints = fitter->plan->has_checkpoints,
    };
}

static gt_status create_random_policy(const split_fitter *fitter, policy_learner *learner,
                                      gt_error *error) {
    GT_TRY(gt_policy_for_visits(&learner->policy_settings, &fitter->base, &learner->arena,
                                &learner->policy, error));
    learner->policy->kind->randomize(learner->policy, &learner->trainer.random);
    return GT_OK;
}

static gt_status copy_policy(const gt_model *model, gt_arena *arena, gt_policy **copy,
                             gt_error *error) {
    json_t *stored = model->policy->kind->to_json(model->policy);
    if (!stored) {
        return GT_NO_MEMORY(error);
    }
    const gt_status status = gt_policy_from_json(stored, &model->spaces, arena, copy, error);
    json_decref(stored);
    return status;
}

static gt_status init_restart(const split_fitter *fitter, policy_learner *learner, int restart,
                              gt_random random, gt_error *error) {
    const gt_fit_plan *plan = fitter->plan;
    learner->policy_settings = *plan->policy;
    learner->fit_settings = *plan->fit;
    learner->mode = plan->mode;
    init_trainer(fitter, learner, gt_random_branch(random, (uint64_t)restart));
    gt_csv_add_cell(&learner->log_prefix, "", fitter->fold_name);
    gt_text_add(&learner->log_prefix, ",%d,", restart);

    if (!plan->init) {
        return create_random_policy(fitter, learner, error);
    }
    if (starts_from_soft_model(plan)) {
        return copy_policy(plan->init, &learner->arena, &learner->policy, error);
    }
    return gt_guideline_soften(plan->init, plan->policy->init, &fitter->base, plan->policy,
                               &learner->arena, &learner->policy, error);
}

/* A baseline has the default settings of its kind of policy, whatever the user has set. The
 * baselines' random streams count down from -1, so the number of restarts does not affect them. */
static gt_status init_baseline(const split_fitter *fitter, policy_learner *learner, int baseline,
                               gt_random random, gt_error *error) {
    gt_settings defaults;
    GT_TRY(gt_defaults_read(&defaults, GT_FIT, BASELINE_POLICIES[baseline], &(gt_task_traits){0},
                            error));
    learner->policy_settings = defaults.policy;
    learner->policy_settings.spec = BASELINE_POLICIES[baseline];
    learner->fit_settings = defaults.fit;
    learner->mode = (gt_mode)defaults.inference.mode;
    init_trainer(fitter, learner, gt_random_branch(random, (uint64_t)(-1 - baseline)));
    gt_csv_add_cell(&learner->log_prefix, "", fitter->fold_name);
    gt_text_add(&learner->log_prefix, ",%s,", gt_choice_word(GT_BASELINES, baseline).text);
    return create_random_policy(fitter, learner, error);
}

/* One restart goes first, so that an interrupt finds a model. The others are taken from the last,
 * so that the slowest, the LSTM, starts early. */
static gt_status train_learner(void *context, int job, gt_error *error) {
    split_fitter *fitter = context;
    policy_learner *learner = &fitter->learners[job == 0 ? 0 : fitter->learner_count - job];
    GT_TRY(gt_text_check(&learner->log_prefix, error));
    learner->has_begun = true;
    const gt_growth_log log = {.rows = &learner->log, .prefix = learner->log_prefix.data};
    /* A plain RNN is a history tree of one leaf, and must stay so. */
    const bool grows_history_tree = learner->policy_settings.history != GT_HISTORY_RNN_DT;
    return gt_fit_and_grow(&learner->trainer, &learner->policy, grows_history_tree, log,
                           &learner->arena, error);
}

static const policy_learner *best_restart(const split_fitter *fitter) {
    const policy_learner *best = &fitter->learners[0];
    for (int restart = 1; restart < fitter->plan->fit->restarts; restart++) {
        const policy_learner *learner = &fitter->learners[restart];
        if (learner->has_begun &&
            learner->trainer.validation_error < best->trainer.validation_error) {
            best = learner;
        }
    }
    return best;
}

static gt_status learner_to_model(const split_fitter *fitter, const policy_learner *learner,
                                  gt_model **model, gt_error *error) {
    gt_model view = fitter->base;
    view.policy = learner->policy;
    view.mode = learner->mode;
    return gt_model_clone(&view, model, error);
}

static gt_status train_learners(split_fitter *fitter, gt_fitted *fitted, gt_error *error) {
    const gt_fit_plan *plan = fitter->plan;
    /* Nothing is left to refuse, and under --force the journal has no file until now. */
    if (plan->run) {
        GT_TRY(gt_run_claim(plan->run, error));
    }
    gt_monitor_begin(plan->monitor, "fitting", "updates", 0, 0);
    const gt_status status = gt_parallel(plan->threads, fitter->learner_count, train_learner,
                                         fitter, plan->monitor, error);
    if (status == GT_INTERRUPTED && best_restart(fitter)->trainer.updates > 0) {
        GT_TRY(learner_to_model(fitter, best_restart(fitter), &fitted->soft, error));
    }
    return status;
}

static gt_status fit_split(split_fitter *fitter, const gt_split *split, int baseline_count,
                           gt_random random, gt_fitted *fitted, gt_error *error) {
    const gt_fit_plan *plan = fitter->plan;
    const int restarts = plan->fit->restarts;
    if (starts_from_soft_model(plan)) {
        fitter->base = *plan->init;
    } else {
        GT_TRY(build_base_model(fitter, split->training, error));
    }
    fitter->base.mode = plan->mode;
    GT_TRY(pack_dataset(fitter, split, error));

    fitter->learners = GT_NEW(&fitter->arena, policy_learner, restarts + baseline_count);
    GT_TRY(gt_arena_check(&fitter->arena, error));
    fitter->learner_count = restarts + baseline_count;
    policy_learner *baselines = &fitter->learners[restarts];
    for (int i = 0; i < restarts; i++) {
        GT_TRY(init_restart(fitter, &fitter->learners[i], i, random, error));
    }
    for (int i = 0; i < baseline_count; i++) {
        GT_TRY(init_baseline(fitter, &baselines[i], i, random, error));
    }

    GT_TRY(train_learners(fitter, fitted, error));

    for (int i = 0; i < fitter->learner_count; i++) {
        const gt_text *log = &fitter->learners[i].log;
        gt_text_add_bytes(plan->log, log->data, log->length);
    }
    for (int i = 0; i < baseline_count; i++) {
        GT_TRY(learner_to_model(fitter, &baselines[i], &fitted->baselines[i], error));
    }
    const policy_learner *best = best_restart(fitter);
    fitted->updates = best->trainer.updates;
    GT_TRY(learner_to_model(fitter, best, &fitted->soft, error));
    if (fitted->updates > 0) {
        GT_TRY(gt_evolution_refit(fitted->soft, plan->visits, split->seen, error));
    }
    return GT_OK;
}

gt_status gt_fit_split(const gt_fit_plan *plan, const gt_split *split, const char *fold_name,
                       bool with_baselines, gt_random random, gt_fitted *fitted, gt_error *error) {
    split_fitter fitter = {.plan = plan, .fold_name = fold_name};
    const int baseline_count = with_baselines ? GT_BASELINE_COUNT : 0;
    const gt_status status = fit_split(&fitter, split, baseline_count, random, fitted, error);
    for (int i = 0; i < fitter.learner_count; i++) {
        gt_arena_free(&fitter.learners[i].arena);
        gt_text_free(&fitter.learners[i].log_prefix);
        gt_text_free(&fitter.learners[i].log);
    }
    gt_arena_free(&fitter.arena);
    return status;
}

void gt_fitted_free(gt_fitted *fitted) {
    gt_model_free(fitted->soft);
    for (int i = 0; i < GT_BASELINE_COUNT; i++) {
        gt_model_free(fitted->baselines[i]);
    }
}
