#include "harden/gradient/stages.h"

#include "harden/gradient/fisher.h"
#include "harden/gradient/rollouts.h"
#include "harden/gradient/start.h"
#include "rules/passes/normalize.h"
#include "rules/passes/tidy.h"

enum { HINGES = 4, TEACHER_SAMPLES = 8000 };
enum { DAGGER_ROUNDS = 6, ROLLOUTS_PER_ROUND = 2, FIT_STEPS = 4 };

/* Shares of --search-steps. */
static const double STAGE_SHARE = 0.035;
static const double LAST_STAGE_ENDS = 0.68;
static const double LAST_ASCENT_SHARE = 0.07;

/* Each stage prunes at least this share of the numbers, and enough to reach the usual size in so
 * many stages. They end after PATIENCE in a row that held no promise. A formula that
 * is still too long does hold some while it keeps up with the best, or is catching up. */
static const double PRUNED_SHARE = 0.12;
enum { STAGES_TO_USUAL_SIZE = 9, PATIENCE = 3, PRUNING_PARTS = 3 };
enum { PRUNING_ATTEMPTS = 2, TRIAL_EPISODES = 4 };
/* A loss of this share of the lead is won back before more is pruned. */
static const double SETBACK = 0.1;

/* The exploration noise, as a share of an action's scale, and the gradient's step size. */
static const double NOISE = 0.15;
static const double LEARNING_RATE = 2;
/* No step changes the noisy policy by a larger Kullback-Leibler divergence. */
static const double MAX_KL = 0.025;

/* The critic learns meanwhile. Without a teacher, that is all. */
static gt_status imitate(gt_formula_optimizer *optimizer, gt_noisy_rollouts *rollouts,
                         const gt_teacher *teacher, gt_rules *rules, gt_samples *labelled,
                         gt_error *error) {
    GT_TRY(gt_samples_subsample(optimizer->evaluator->training, TEACHER_SAMPLES, labelled, error));
    const gt_rollout_plan plan = {
        .rules = rules, .std = NOISE, .teacher = teacher, .labelled = labelled};
    for (int round = 0; round < DAGGER_ROUNDS; round++) {
        for (int i = 0; i < ROLLOUTS_PER_ROUND; i++) {
            GT_TRY(gt_noisy_rollouts_collect(rollouts, &plan, error));
        }
        if (teacher) {
            GT_TRY(gt_refit_formula(optimizer->evaluator, labelled, FIT_STEPS, rules, error));
        }
    }
    return GT_OK;
}

/* The steps shrink to nothing in the second half, so that the last ones leave little noise. */
static gt_status ascend(gt_formula_optimizer *optimizer, gt_noisy_rollouts *rollouts,
                        gt_formula *formula, double share, gt_error *error) {
    gt_rules *rules = gt_rules_clone(formula->rules, optimizer->stepper.arena);
    GT_TRY(gt_arena_check(optimizer->stepper.arena, error));
    const gt_rollout_plan plan = {.rules = rules, .std = NOISE};
    const double end = gt_optimizer_share_spent(optimizer) + share;
    while (gt_optimizer_share_spent(optimizer) < end) {
        const double annealing = fmin(1, 2 * (end - gt_optimizer_share_spent(optimizer)) / share);
        GT_TRY(gt_noisy_rollouts_collect(rollouts, &plan, error));
        GT_TRY(gt_fisher_step(rules, rollouts->scales, &rollouts->changes,
                              annealing * LEARNING_RATE, annealing * plan.std * sqrt(2 * MAX_KL),
                              error));
    }
    return gt_formula_set(&optimizer->stepper, formula, rules, error);
}

/* The states of the last rollout, each with the action that the rules take there. */
static gt_status label_with_own_actions(const gt_noisy_rollouts *rollouts, const gt_rules *rules,
                                        gt_samples *states, gt_error *error) {
    const gt_samples *visited = &rollouts->changes;
    GT_TRY(gt_samples_subsample(visited, visited->count, states, error));
    for (int index = 0; index < states->count; index++) {
        float *sample = gt_sample_at(states, index);
        float action[GT_MAX_ACTIONS];
        gt_rules_act(rules, sample, NULL, NULL, action);
        gt_sample_set_action(rollouts->evaluator->spaces, sample, action);
    }
    return GT_OK;
}

/* Hinges make the surgeon's estimate rough, so it cuts in parts, and the rest is fitted again. */
static gt_status prune_to(gt_formula_optimizer *optimizer, const double *scales,
                          gt_formula *formula, int numbers, const gt_samples *states,
                          gt_error *error) {
    gt_arena *arena = optimizer->stepper.arena;
    for (int parts = PRUNING_PARTS; parts > 0; parts--) {
        const int surplus = gt_rules_size(formula->rules).numbers - numbers;
        if (surplus <= 0) {
            break;
        }
        gt_rules *rules = gt_rules_clone(formula->rules, arena);
        GT_TRY(gt_arena_check(arena, error));
        GT_TRY(gt_fisher_prune(rules, scales, states, (surplus + parts - 1) / parts, error));
        gt_rules_tidy(rules);
        GT_TRY(gt_rules_normalize(rules, arena, &formula->rules, error));
        GT_TRY(gt_refit_formula(optimizer->evaluator, states, FIT_STEPS, formula->rules, error));
    }
    return GT_OK;
}

static gt_status prune(gt_formula_optimizer *optimizer, gt_noisy_rollouts *rollouts,
                       gt_formula *formula, int numbers, gt_error *error) {
    gt_samples states = {0};
    gt_status status = label_with_own_actions(rollouts, formula->rules, &states, error);
    if (status == GT_OK) {
        status = prune_to(optimizer, rollouts->scales, formula, numbers, &states, error);
    }
    gt_samples_free(&states);
    return status;
}

/* A cut that ruins the formula is taken back, and one of half the size is tried. */
static gt_status prune_carefully(gt_formula_optimizer *optimizer, gt_noisy_rollouts *rollouts,
                                 gt_formula *formula, int count, gt_error *error) {
    const gt_formula before = *formula;
    for (int attempt = 1;; attempt++) {
        GT_TRY(prune(optimizer, rollouts, formula, before.evaluation.size.numbers - count, error));
        if (attempt == PRUNING_ATTEMPTS || count <= 1) {
            return GT_OK;
        }
        gt_moments returns;
        GT_TRY(gt_evaluator_play(optimizer->evaluator, &formula->rules, 1, NULL, TRIAL_EPISODES,
                                 &returns, error));
        if (!gt_optimizer_is_ruined(optimizer, returns.mean, &before)) {
            return GT_OK;
        }
        *formula = before;
        count /= 2;
    }
}

static bool falls_behind(const gt_formula_optimizer *optimizer, const gt_formula *formula,
                         const gt_formula *other) {
    return formula->evaluation.return_mean <
           other->evaluation.return_mean - SETBACK * gt_optimizer_lead(optimizer);
}

static gt_status run_stages(gt_formula_optimizer *optimizer, gt_noisy_rollouts *rollouts,
                            gt_formula formula, gt_error *error) {
    const gt_evaluator *evaluator = optimizer->evaluator;
    /* The penalty steepens beyond this size, so one stage has just that. */
    const double wanted =
        fmin(gt_usual_numbers(evaluator->spaces), evaluator->settings->max_numbers);
    const double kept_share =
        fmin(1 - PRUNED_SHARE,
             pow(wanted / fmax(1, formula.evaluation.size.numbers), 1.0 / STAGES_TO_USUAL_SIZE));
    bool prunes = false;
    for (int failures = 0;
         failures < PATIENCE && gt_optimizer_share_spent(optimizer) < LAST_STAGE_ENDS;) {
        const gt_formula before = formula;
        if (prunes) {
            const int numbers = formula.evaluation.size.numbers;
            const double fewer = fmax(kept_share * numbers, numbers > wanted ? wanted : 0);
            GT_TRY(prune_carefully(optimizer, rollouts, &formula, numbers - (int)fewer, error));
        }
        GT_TRY(ascend(optimizer, rollouts, &formula, STAGE_SHARE, error));
        const bool has_promise = gt_optimizer_offer(optimizer, &formula, "simplified") ||
                                 (formula.evaluation.size.numbers > wanted &&
                                  (!falls_behind(optimizer, &formula, &optimizer->best) ||
                                   falls_behind(optimizer, &before, &formula)));
        failures = has_promise ? 0 : failures + 1;

        const bool is_setback = falls_behind(optimizer, &formula, &before);
        if (is_setback && !prunes) {
            formula = before;
        }
        prunes = !prunes || !is_setback;
    }
    return GT_OK;
}

static gt_status follow_gradient(gt_formula_optimizer *optimizer, gt_noisy_rollouts *rollouts,
                                 const gt_teacher *teacher, gt_rules *rules, gt_error *error) {
    gt_samples labelled = {0};
    const gt_status status = imitate(optimizer, rollouts, teacher, rules, &labelled, error);
    gt_samples_free(&labelled);
    GT_TRY(status);
    const gt_rules *former_best = optimizer->best.rules;
    gt_formula formula;
    GT_TRY(gt_formula_set(&optimizer->stepper, &formula, rules, error));
    gt_optimizer_offer(optimizer, &formula, "refitted");
    GT_TRY(run_stages(optimizer, rollouts, formula, error));
    if (optimizer->best.rules != former_best) {
        formula = optimizer->best;
        GT_TRY(ascend(optimizer, rollouts, &formula, LAST_ASCENT_SHARE, error));
        gt_optimizer_offer(optimizer, &formula, "searched");
    }
    return GT_OK;
}

gt_status gt_prune_under_gradient(gt_formula_optimizer *optimizer, const gt_teacher *teacher,
                                  const gt_rules *like, gt_error *error) {
    gt_formula_stepper *stepper = &optimizer->stepper;
    gt_rules *rules = NULL;
    GT_TRY(gt_fit_hinge_formula(optimizer->evaluator, like, HINGES, &stepper->random,
                                stepper->arena, &rules, error));
    gt_noisy_rollouts rollouts;
    gt_status status = gt_noisy_rollouts_open(&rollouts, optimizer->evaluator,
                                              (gt_random){gt_random_bits(&stepper->random)}, error);
    if (status == GT_OK) {
        status = follow_gradient(optimizer, &rollouts, teacher, rules, error);
    }
    gt_noisy_rollouts_close(&rollouts);
    return status;
}
