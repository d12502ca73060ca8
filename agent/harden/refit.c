#include "harden/refit.h"

#include "base/floats.h"
#include "policy/cascade/cascade.h"
#include "policy/cascade/edit.h"
#include "policy/spec.h"

#include <string.h>

enum { MINIBATCH_TILES = 8, MAX_PLAIN_GATES = 3 };
/* This many restarts begin from the trained parameters, and the others from random ones. */
enum { WARM_RESTARTS = 2 };
/* The restarts take turns at keeping these shares of the numbers that the limit allows. */
static const double DENSITIES[] = {1, 0.7, 0.5};
/* Within the limit, a restart keeps at least this many numbers for each sum. */
enum { MIN_NUMBERS_PER_SUM = 2 };

static const double LEARNING_RATE = 0.15;
static const double L1 = 5e-5;
static const double PROBABILITY_FLOOR = 0.1;
/* The shares of the updates that the first two phases take. */
static const double DENSE_SHARE = 0.05;
static const double PRUNING_SHARE = 0.75;

/* A grown cascade needs time for its new gate to learn, and must heed its few remaining errors. Its
 * dense phase is longer at the cost of pruning. */
static const double GROWN_DENSE_SHARE = 0.25;
static const double GROWN_PROBABILITY_FLOOR = 0.02;
static const double GROWN_L1_DIVISOR = 5;

/* All cuts are due by this share of the pruning phase. The rest is for recovery. */
static const double CUTS_DONE_BY = 0.8;
/* A pull moves weights towards 0 in each update, by that many times the learning rate. The pull on
 * the prunable weights adapts within these bounds. */
static const double GATE_PULL = 0.2;
static const double MIN_PULL = 1e-3;
static const double MAX_PULL = 100;
static const double PULL_GROWTH = 1.01;
static const double PULL_DECAY = 0.99;

static const double SHARPENING_PROBABILITY_FLOOR = 0.5;
static const double FINAL_TEMPERATURE = 8;

/* Gentle gates blend linear leaves into curves, which fit well and which rules cannot follow. So
 * with continuous actions, each gate's weights must reach this norm by the end of pruning, and the
 * temperature rises further. */
static const double MIN_CONTINUOUS_GATE_NORM = 60;
static const double FINAL_CONTINUOUS_TEMPERATURE = 64;
/* A gate that always goes one way keeps losing its weights and being scaled up again, so its bias
 * grows without end. This limit keeps it a finite float at any temperature. */
static const double MAX_GATE_BIAS = 1e30;

typedef struct {
    const gt_refit_plan *plan;
    int level;     /* which gates become axis-aligned, as --harden names them */
    bool is_grown; /* whether it goes on from rules that already fit */
    gt_student student;
    gt_cascade *cascade; /* the student's */
    bool *is_prunable;   /* [parameter_count]: whether it counts against --max-numbers */
    bool *is_cut;        /* [parameter_count]: whether it is held at 0 */
    int cuts_needed, cuts_made;
    double pull;
} cascade_refit;

static bool is_axis_aligned(const gt_cascade *cascade, int stage, int level) {
    const bool is_last = stage + 1 == cascade->stage_count;
    return level == GT_HARDEN_AXIS || level == (is_last ? GT_HARDEN_DECISIONS : GT_HARDEN_FEATURES);
}

/* Moves all weights but the largest towards 0 by `step`, and holds them within `bound` times the
 * largest. Returns the index of that one. */
static int narrow_gate(float *weights, int count, float bound, float step) {
    int largest = 0;
    for (int i = 1; i < count; i++) {
        if (fabsf(weights[i]) > fabsf(weights[largest])) {
            largest = i;
        }
    }
    for (int i = 0; i < count; i++) {
        if (i != largest) {
            const float size = fminf(fabsf(weights[i]) - step, bound * fabsf(weights[largest]));
            weights[i] = copysignf(fmaxf(0, size), weights[i]);
        }
    }
    return largest;
}

/* Narrows every gate that is to be axis-aligned. Unless `is_cut` is NULL, it marks the weights that
 * are not their gate's largest. */
static void narrow_gates(gt_cascade *cascade, int level, float bound, float step, bool *is_cut) {
    for (int stage = 0; stage < cascade->stage_count; stage++) {
        if (!is_axis_aligned(cascade, stage, level)) {
            continue;
        }
        const gt_affine gates = gt_stage_gates(&cascade->stages[stage]);
        for (int gate = 0; gate < gates.outputs; gate++) {
            float *weights = &gates.weights[gate * (1 + gates.inputs) + 1]; /* after the bias */
            const int largest = narrow_gate(weights, gates.inputs, bound, step);
            if (!is_cut) {
                continue;
            }
            for (int i = 0; i < gates.inputs; i++) {
                if (i != largest) {
                    is_cut[&weights[i] - cascade->policy.parameters] = true;
                }
            }
        }
    }
}

/* For formulas, the weighted sums lie in the features where there are any, and else in the gates.
 */
static int tree_level(const gt_model *model, int level) {
    if (level != GT_HARDEN_FORMULA) {
        return level;
    }
    return gt_as_cascade(model->policy)->stage_count > 1 ? GT_HARDEN_AXIS : GT_HARDEN_OBLIQUE;
}

void gt_keep_largest_weights(gt_model *model, int level) {
    narrow_gates(gt_as_cascade(model->policy), tree_level(model, level), 0, 0, NULL);
}

/* Pulls the prunable weights towards 0, ever harder while the cuts lag behind `cuts_due`, and cuts
 * those that arrive. A weight that the loss needs pulls back, and the others have time to take over
 * from one that goes. */
static void prune_weights(cascade_refit *refit, double cuts_due, double learning_rate) {
    const gt_policy *policy = &refit->cascade->policy;
    const double factor = refit->cuts_made < cuts_due ? PULL_GROWTH : PULL_DECAY;
    refit->pull = gt_clamp(refit->pull * factor, MIN_PULL, MAX_PULL);
    const float step = (float)(refit->pull * learning_rate);
    for (int i = 0; i < policy->parameter_count && refit->cuts_made < refit->cuts_needed; i++) {
        if (!refit->is_prunable[i] || refit->is_cut[i]) {
            continue;
        }
        float *weight = &policy->parameters[i];
        *weight -= GT_MIN(step, GT_MAX(-step, *weight));
        if (*weight == 0 && refit->cuts_made < cuts_due) {
            refit->is_cut[i] = true;
            refit->cuts_made++;
        }
    }
}

static void zero_cut_weights(cascade_refit *refit) {
    gt_policy *policy = &refit->cascade->policy;
    for (int i = 0; i < policy->parameter_count; i++) {
        if (refit->is_cut[i]) {
            policy->parameters[i] = 0;
        }
    }
}

/* Scales up each gate whose weights have a smaller norm. Its boundary stays where it is. */
static void steepen_gates(gt_cascade *cascade, double min_norm) {
    for (int stage = 0; stage < cascade->stage_count; stage++) {
        const gt_affine gates = gt_stage_gates(&cascade->stages[stage]);
        for (int gate = 0; gate < gates.outputs; gate++) {
            float *row = &gates.weights[gate * (1 + gates.inputs)];
            double squares = 0;
            for (int i = 1; i <= gates.inputs; i++) {
                squares += row[i] * row[i];
            }
            if (squares == 0 || squares >= min_norm * min_norm) {
                continue;
            }
            const double factor = min_norm / sqrt(squares);
            row[0] = (float)gt_clamp(factor * row[0], -MAX_GATE_BIAS, MAX_GATE_BIAS);
            for (int i = 1; i <= gates.inputs; i++) {
                row[i] = (float)(factor * row[i]);
            }
        }
    }
}

/* The cuts to come fall as a square, so most are made early, while there is much to spare. */
static void after_pruning_update(void *context, double progress, double learning_rate) {
    cascade_refit *refit = context;

    if (refit->student.model->spaces.continuous) {
        steepen_gates(refit->cascade, progress * MIN_CONTINUOUS_GATE_NORM);
    }
    const double time_left = 1 - fmin(1, progress / CUTS_DONE_BY);
    const double remaining = time_left * time_left;
    const float bound = (float)remaining;
    narrow_gates(refit->cascade, refit->level, bound, (float)(GATE_PULL * learning_rate),
                 bound == 0 ? refit->is_cut : NULL);
    prune_weights(refit, refit->cuts_needed * (1 - remaining), learning_rate);
    zero_cut_weights(refit);
}

static void after_sharpening_update(void *context, double progress, double learning_rate) {
    (void)learning_rate;
    cascade_refit *refit = context;
    const bool continuous = refit->student.model->spaces.continuous;
    const double final = continuous ? FINAL_CONTINUOUS_TEMPERATURE : FINAL_TEMPERATURE;
    for (int stage = 0; stage < refit->cascade->stage_count; stage++) {
        refit->cascade->stages[stage].tree.temperature = (float)pow(final, progress);
    }
    zero_cut_weights(refit);
}

/* Marks the parameters of a stage's maps, and the weights of its gates if those stay oblique.
 * Returns how many they are. */
static int mark_prunable(cascade_refit *refit, int stage, bool is_oblique) {
    const gt_policy *policy = &refit->cascade->policy;
    const gt_affine gates = gt_stage_gates(&refit->cascade->stages[stage]);
    const gt_affine maps = gt_cascade_maps(refit->cascade, stage);
    /* A stage's maps follow its gates, in rows of the same length. */
    const int first_gate = (int)(gates.weights - policy->parameters);
    const int first_map = first_gate + gates.outputs * (1 + gates.inputs);
    const int end = first_map + maps.outputs * (1 + gates.inputs);
    int count = 0;
    for (int i = first_gate; i < end; i++) {
        if (i >= first_map || (is_oblique && policy->is_weight[i])) {
            refit->is_prunable[i] = true;
            count++;
        }
    }
    return count;
}

/* Decides how many weights to cut. Each gate spends one of --max-numbers on its threshold, and the
 * prunable weights share the rest. */
static gt_status plan_cuts(cascade_refit *refit, double density, gt_error *error) {
    const gt_harden_settings *settings = refit->plan->settings;
    const gt_cascade *cascade = refit->cascade;
    gt_arena *arena = &refit->student.arena;
    refit->is_cut = GT_NEW(arena, bool, cascade->policy.parameter_count);
    refit->is_prunable = GT_NEW(arena, bool, cascade->policy.parameter_count);
    GT_TRY(gt_arena_check(arena, error));
    int budget = settings->max_numbers;
    int prunable = 0;
    int sums = 0;
    for (int stage = 0; stage < cascade->stage_count; stage++) {
        const int gates = cascade->stages[stage].tree.topology.gates;
        const bool is_oblique = !is_axis_aligned(cascade, stage, refit->level);
        prunable += mark_prunable(refit, stage, is_oblique);
        budget -= gates;
        sums += gt_cascade_maps(cascade, stage).outputs + (is_oblique ? gates : 0);
    }
    const double kept =
        fmax(density * fmin(prunable, budget), fmin(MIN_NUMBERS_PER_SUM * sums, budget));
    refit->cuts_needed = (int)gt_clamp(prunable - kept, 0, GT_MAX(0, prunable - 1));
    return GT_OK;
}

static gt_status run_phases(cascade_refit *refit, gt_error *error) {
    const gt_refit_plan *plan = refit->plan;
    const int updates = plan->settings->refit_updates;
    const double probability_floor = refit->is_grown ? GROWN_PROBABILITY_FLOOR : PROBABILITY_FLOOR;
    const double l1 = refit->is_grown ? L1 / GROWN_L1_DIVISOR : L1;
    const int dense_end = (int)ceil((refit->is_grown ? GROWN_DENSE_SHARE : DENSE_SHARE) * updates);
    const int pruning_end = (int)ceil((DENSE_SHARE + PRUNING_SHARE) * updates);
    const gt_schedule phases[] = {
        {.updates = dense_end,
         .tiles = MINIBATCH_TILES,
         .first_rate = LEARNING_RATE,
         .last_rate = LEARNING_RATE,
         .probability_floor = probability_floor,
         .l1 = l1},
        {.updates = pruning_end - dense_end,
         .tiles = MINIBATCH_TILES,
         .first_rate = LEARNING_RATE,
         .last_rate = LEARNING_RATE / 2,
         .probability_floor = probability_floor,
         .l1 = l1,
         .after = after_pruning_update,
         .context = refit},
        {.updates = updates - pruning_end,
         .tiles = MINIBATCH_TILES,
         .first_rate = LEARNING_RATE / 4,
         .last_rate = 0,
         .probability_floor = SHARPENING_PROBABILITY_FLOOR,
         .after = after_sharpening_update,
         .context = refit},
    };
    for (int i = 0; i < GT_COUNT(phases); i++) {
        double loss = 0;
        GT_TRY(gt_student_learn(&refit->student, plan->dataset, &phases[i], plan->monitor, &loss,
                                error));
    }
    return GT_OK;
}

/* A refit that meets a non-finite number goes back to its first parameters. It then makes a poor
 * candidate, and the other candidates go on. */
static gt_status train_or_revert(cascade_refit *refit, gt_error *error) {
    gt_policy *policy = &refit->cascade->policy;
    gt_arena *arena = &refit->student.arena;
    const size_t size = (size_t)policy->parameter_count * sizeof(float);
    float *initial = GT_NEW(arena, float, policy->parameter_count);
    GT_TRY(gt_arena_check(arena, error));
    memcpy(initial, policy->parameters, size);

    const gt_status status = run_phases(refit, error);
    const bool has_diverged =
        (status == GT_FAILED && !arena->failed) ||
        (status == GT_OK && gt_first_not_finite(policy->parameters, policy->parameter_count) >= 0);
    if (!has_diverged) {
        return status;
    }
    memcpy(policy->parameters, initial, size);
    narrow_gates(refit->cascade, refit->level, 0, 0, NULL);
    return GT_OK;
}

/* Each refit has a random stream of its own, which tells it from the others. */
static gt_status train_once(cascade_refit *refit, gt_error *error) {
    const gt_refit_plan *plan = refit->plan;
    gt_cascade *cascade = refit->cascade;
    gt_journal_part parts[1 + GT_MAX_TREES] = {
        GT_JOURNAL_ARRAY(cascade->policy.parameters, cascade->policy.parameter_count)};
    for (int stage = 0; stage < cascade->stage_count; stage++) {
        parts[1 + stage] =
            (gt_journal_part)GT_JOURNAL_VALUE(cascade->stages[stage].tree.temperature);
    }
    gt_journal_key key = plan->key;
    gt_journal_key_add(&key, &refit->student.random, sizeof refit->student.random);
    gt_journal_key_add(&key, parts[0].data, parts[0].size);
    if (gt_journal_read(plan->journal, key, parts, GT_COUNT(parts))) {
        if (gt_first_not_finite(cascade->policy.parameters, cascade->policy.parameter_count) >= 0) {
            return gt_journal_refuse(error);
        }
        return gt_monitor_advance(plan->monitor, plan->settings->refit_updates, error);
    }
    GT_TRY(train_or_revert(refit, error));
    gt_journal_write(plan->journal, key, parts, GT_COUNT(parts));
    return GT_OK;
}

/* Trains the open student, and gives its rules. */
static gt_status train_to_rules(cascade_refit *refit, double density, gt_arena *arena,
                                gt_rules **rules, gt_error *error) {
    const gt_model *model = refit->student.model;
    refit->cascade = gt_as_cascade(model->policy);
    GT_TRY(plan_cuts(refit, density, error));
    GT_TRY(train_once(refit, error));
    return model->policy->kind->to_rules(model, arena, rules, error);
}

/* A cascade like `model`, with constants in its maps and zeros for parameters. Its trees lose gates
 * at random until there are at most `max_gates`. The last tree keeps one. */
static gt_status blank_copy(const gt_model *model, int max_gates, gt_random *random,
                            gt_model **copy, gt_error *error) {
    const gt_cascade *cascade = gt_as_cascade(model->policy);
    const int stage_count = cascade->stage_count;
    gt_stage_layout layout[GT_MAX_TREES] = {{0}};
    gt_cascade_layout(cascade, layout);
    int gates = gt_policy_conditions(model->policy);
    while (gates > GT_MAX(1, max_gates)) {
        const int stage = (int)gt_random_below(random, (uint32_t)stage_count);
        const int min_gates = stage + 1 == stage_count ? 1 : 0;
        if (layout[stage].gates > min_gates) {
            layout[stage].gates--;
            layout[stage].children = NULL;
            gates--;
        }
    }
    return gt_cascade_model(model, layout, stage_count, copy, error);
}

/* Copies the parameters into a blank copy of the same size. The temperature goes into the gates. */
static void copy_parameters(const gt_cascade *to, const gt_cascade *from) {
    for (int index = 0; index < from->stage_count; index++) {
        const gt_stage *stage = &from->stages[index];
        const gt_affine gates = gt_stage_gates(stage);
        for (int i = 0; i < gates.outputs * (1 + gates.inputs); i++) {
            to->stages[index].tree.gates[i] = stage->tree.temperature * gates.weights[i];
        }
        /* A row of the copy starts with a constant, which stays 0 where the original has none. */
        const gt_affine maps = gt_cascade_maps(from, index);
        const int copy_width = 1 + maps.inputs;
        const int width = maps.biased ? copy_width : maps.inputs;
        for (int row = 0; row < maps.outputs; row++) {
            memcpy(&to->stages[index].leaves[row * copy_width + copy_width - width],
                   &maps.weights[row * width], (size_t)width * sizeof(float));
        }
    }
    const gt_stage *last = gt_cascade_decision(from);
    if (!last->mapped) {
        memcpy(gt_cascade_decision(to)->leaves, last->leaves,
               (size_t)(last->tree.topology.leaves * last->outputs) * sizeof(float));
    }
}

gt_status gt_refit_shape(const gt_model *model, const gt_moments *observed, gt_model **shape,
                         gt_error *error) {
    GT_TRY(blank_copy(model, INT32_MAX, NULL, shape, error));
    copy_parameters(gt_as_cascade((*shape)->policy), gt_as_cascade(model->policy));
    float mean[GT_MAX_OBSERVATIONS];
    float scale[GT_MAX_OBSERVATIONS];
    for (int i = 0; i < model->policy->inputs; i++) {
        mean[i] = (float)gt_moments_centre(&observed[i]);
        scale[i] = (float)gt_moments_scale(&observed[i]);
    }
    gt_cascade_renormalize(*shape, mean, scale);
    return GT_OK;
}

/* An even restart has all the shape's gates, and leaves it to later stages to drop the spare ones.
 * An odd one has from a third of the allowed number up to all of it. */
static int draw_gate_count(const gt_refit_plan *plan, int restart, gt_random *random) {
    const int all = gt_policy_conditions(plan->shape->policy);
    if (restart % 2 == 0) {
        return all;
    }
    const int allowed = GT_MIN(all, plan->settings->max_conditions);
    return allowed - (int)gt_random_below(random, (uint32_t)allowed * 2 / 3 + 1);
}

/* For formulas, two of every three restarts are small trees without features. They take turns at
 * having 1 to MAX_PLAIN_GATES gates. Returns 0 for the other restarts. */
static int plain_gate_count(const gt_refit_plan *plan, int restart) {
    if (plan->settings->level != GT_HARDEN_FORMULA || plan->shape->spaces.has_action_masks ||
        plan->shape->spaces.observation_count == 1 || restart % 3 == 0) {
        return 0;
    }
    const int earlier = restart - restart / 3 - 1;
    const int turn = plan->shape->spaces.continuous ? earlier / 2 : earlier;
    return 1 + turn % GT_MAX(1, GT_MIN(MAX_PLAIN_GATES, plan->settings->max_conditions));
}

static gt_status open_restart(gt_student *student, const gt_refit_plan *plan, int restart,
                              gt_random random, gt_error *error) {
    const int gates = draw_gate_count(plan, restart, &random);
    const gt_stage_layout plain = {.gates = plain_gate_count(plan, restart),
                                   .linear_leaves = plan->shape->spaces.continuous};
    if (plan->is_trained && restart < WARM_RESTARTS && plain.gates == 0) {
        return gt_student_open(student, plan->shape, plan->kernel, random, error);
    }
    gt_model *blank = NULL;
    gt_status status = GT_OK;
    if (plain.gates > 0) {
        status = gt_cascade_model(plan->shape, &plain, 1, &blank, error);
    } else {
        status = blank_copy(plan->shape, gates, &random, &blank, error);
    }
    if (status == GT_OK) {
        status = gt_student_open(student, blank, plan->kernel, random, error);
    }
    gt_model_free(blank);
    GT_TRY(status);
    gt_policy *policy = student->model->policy;
    policy->kind->randomize(policy, &student->random);
    return GT_OK;
}

gt_status gt_refit(const gt_refit_plan *plan, int restart, gt_random random, gt_arena *arena,
                   gt_rules **rules, gt_error *error) {
    cascade_refit refit = {.plan = plan};
    gt_status status = open_restart(&refit.student, plan, restart, random, error);
    if (status == GT_OK) {
        const bool is_plain = plain_gate_count(plan, restart) > 0;
        const double density = is_plain ? 1 : DENSITIES[restart % GT_COUNT(DENSITIES)];
        /* Linear leaves hold weighted sums already, so every other such tree tests single inputs.
         */
        const bool tests_inputs = is_plain && plan->shape->spaces.continuous && restart % 3 == 1;
        refit.level =
            tests_inputs ? GT_HARDEN_AXIS : tree_level(refit.student.model, plan->settings->level);
        status = train_to_rules(&refit, density, arena, rules, error);
    }
    gt_student_close(&refit.student);
    return status;
}

gt_status gt_refit_grown(const gt_refit_plan *plan, const gt_model *grown, gt_random random,
                         gt_arena *arena, gt_rules **rules, gt_error *error) {
    cascade_refit refit = {
        .plan = plan, .level = tree_level(grown, plan->settings->level), .is_grown = true};
    gt_status status = gt_student_open(&refit.student, grown, plan->kernel, random, error);
    if (status == GT_OK) {
        status = train_to_rules(&refit, 1, arena, rules, error);
    }
    gt_student_close(&refit.student);
    return status;
}
