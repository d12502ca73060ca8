#include "harden/generations.h"

#include "base/threads.h"
#include "harden/add_gate.h"
#include "policy/rules_file.h"
#include "policy/spec.h"

enum { STREAM_DAGGER = 1 << 19, STREAM_GROWTH = 1 << 20 };
enum { MAX_PARENTS = 3, MAX_CHILDREN = 8 };
/* A round of DAgger plays as many steps as the first training set has, divided by this. */
enum { DAGGER_DIVISOR = 8 };

/* Growth stops once the best candidate has this agreement. */
static const double TARGET_AGREEMENT = 0.995;
/* A curved or noisy teacher of continuous actions never lets it get there. So their growth also
 * stops after this many generations in a row that changed the best R2 by less than that. */
enum { PATIENCE = 2 };
static const double MIN_R2_GAIN = 0.002;

typedef struct {
    const gt_generations_plan *plan;
    gt_candidate *candidates; /* best first */
    int count, child_count;
    int generation;
} rules_population;

/* Grows one of the best candidates, and refits it. The child replaces one of the worst. */
static gt_status make_child(void *context, int index, gt_error *error) {
    const rules_population *population = context;
    const gt_generations_plan *plan = population->plan;
    const int child_number = population->generation * MAX_CHILDREN + index;
    gt_random random = gt_random_branch(plan->random, STREAM_GROWTH + (uint64_t)child_number);
    const int parent_count = GT_MIN(MAX_PARENTS, population->count - population->child_count);
    const gt_rules *parent = population->candidates[index % parent_count].rules;
    gt_candidate *child = &population->candidates[population->count - 1 - index];
    gt_arena_free(&child->arena);

    gt_model *grown = NULL;
    gt_status status =
        gt_grow(parent, plan->refit->shape, plan->validation, &random, &grown, error);
    if (status == GT_OK) {
        status = gt_refit_grown(plan->refit, grown, random, &child->arena, &child->rules, error);
    } else if (status == GT_BAD_INPUT) {
        /* The parent is as large as a cascade can be, so the child is a new restart. */
        status = gt_refit(plan->refit, index, random, &child->arena, &child->rules, error);
    }
    gt_model_free(grown);
    return status;
}

/* The best rules play, and the teacher labels the states that they visit. Rules that agree on
 * nearly all of the teacher's own states can still fail in those that their errors lead to. */
static gt_status run_dagger_round(const rules_population *population, int steps, gt_error *error) {
    const gt_generations_plan *plan = population->plan;
    gt_samples *new_training = &plan->dataset->parts[GT_TRAINING];
    const gt_samples *all_validation = &plan->dataset->parts[GT_VALIDATION];
    gt_random random =
        gt_random_branch(plan->random, STREAM_DAGGER + (uint64_t)population->generation);

    gt_samples_free(new_training);
    gt_model *best = NULL;
    GT_TRY(gt_rules_to_model(population->candidates[0].rules, plan->soft, &best, error));
    const gt_status status = gt_dataset_extend(plan->dataset, plan->dataset_settings, best, steps,
                                               random, plan->refit->monitor, error);
    gt_model_free(best);
    GT_TRY(status);

    GT_TRY(gt_tiled_dataset_add(plan->training, new_training, plan->refit->shape,
                                (gt_targets){.balanced = true}, &random, error));
    if (all_validation->count == 0) {
        return GT_OK;
    }
    gt_samples_free(plan->validation);
    return gt_samples_subsample(all_validation, GT_SUBSET_STEPS, plan->validation, error);
}

static gt_status evolve(rules_population *population, gt_error *error) {
    const gt_generations_plan *plan = population->plan;
    const gt_harden_settings *settings = plan->refit->settings;
    gt_monitor *monitor = plan->refit->monitor;
    gt_candidate *candidates = population->candidates;
    const int count = population->count;
    const int children = population->child_count;
    const int max_conditions =
        GT_MIN(settings->max_conditions, gt_policy_conditions(plan->refit->shape->policy));
    const int dagger_steps = plan->training->count * GT_TILE / DAGGER_DIVISOR;
    const int64_t updates = (int64_t)children * settings->refit_updates;

    GT_TRY(gt_rank_by_agreement(plan->evaluator, candidates, count, count, max_conditions, error));
    int stalled = 0;
    while (population->generation < settings->generations && stalled < PATIENCE &&
           candidates[0].evaluation.agreement < TARGET_AGREEMENT) {
        const double before = candidates[0].evaluation.agreement;
        if (plan->dataset->teacher) {
            GT_TRY(run_dagger_round(population, dagger_steps, error));
        }
        gt_monitor_begin(monitor, "growing", "updates", population->generation * updates,
                         settings->generations * updates);
        GT_TRY(gt_parallel(plan->threads, children, make_child, population, monitor, error));
        GT_TRY(gt_rank_by_agreement(plan->evaluator, candidates, count, children, max_conditions,
                                    error));
        const bool has_stalled = plan->evaluator->spaces->continuous &&
                                 fabs(candidates[0].evaluation.agreement - before) < MIN_R2_GAIN;
        stalled = has_stalled ? stalled + 1 : 0;
        population->generation++;
    }
    return GT_OK;
}

gt_status gt_run_generations(const gt_generations_plan *plan, gt_candidate *candidates, int count,
                             gt_error *error) {
    rules_population population = {.plan = plan,
                                   .candidates = candidates,
                                   .count = count,
                                   .child_count = GT_MIN(MAX_CHILDREN, count / 2)};
    /* Growth goes by agreement, whatever the goal. */
    const bool by_return = plan->evaluator->by_return;
    plan->evaluator->by_return = false;
    const gt_status status = evolve(&population, error);
    plan->evaluator->by_return = by_return;
    return status;
}
