#include "harden/stable.h"

#include "base/floats.h"
#include "base/source.h"
#include "harden/limits.h"
#include "harden/logistic_tree.h"
#include "harden/names.h"
#include "harden/simplify.h"
#include "harden/thresholds.h"
#include "policy/rules_file.h"
#include "rules/builder.h"
#include "rules/passes/edits.h"
#include "rules/passes/tidy.h"

enum { MAX_ACTIONS = 8, DIGITS = 3 };

/* Small terms would differ between seeds. So a term must have this share of the largest weight in
 * its sum, on standardised inputs, and a constant this share. */
static const double MIN_TERM_SHARE = 0.04;
static const double MIN_CONSTANT_SHARE = 0.01;
/* A standardised input counts as constant in a leaf if its standard deviation there is less. */
static const double MIN_INPUT_STD = 0.04;

typedef struct {
    const gt_logistic_tree *tree;
    int inputs, actions, action_start;
    double *scores;       /* [samples][actions], which each leaf fills for its own samples */
    double *total_scores; /* [actions]: scratch for one return */
    gt_rules_builder builder;
} rules_emitter;

/* The variable that holds the margin of `action` over `other`, an earlier action. */
static int margin_variable(const rules_emitter *emitter, int action, int other) {
    return emitter->inputs + action * (action - 1) / 2 + other;
}

static gt_status emit_variables(rules_emitter *emitter, const gt_spaces *spaces, gt_arena *arena,
                                gt_error *error) {
    const int inputs = emitter->inputs;
    const int count = inputs + emitter->actions * (emitter->actions - 1) / 2;
    const char **names = GT_NEW(arena, const char *, count);
    GT_TRY(gt_arena_check(arena, error));
    for (int i = 0; i < inputs; i++) {
        names[i] = spaces->observation_names[i];
    }
    for (int i = inputs; i < count; i++) {
        names[i] = gt_arena_format(arena, "f%d", 1 + i - inputs);
    }
    GT_TRY(gt_arena_check(arena, error));
    const char *const *identifiers = gt_identifiers(names, count, false, arena);
    GT_TRY(gt_arena_check(arena, error));
    for (int i = 0; i < inputs; i++) {
        gt_builder_argument(&emitter->builder, identifiers[i]);
    }
    for (int i = inputs; i < count; i++) {
        gt_builder_feature(&emitter->builder, identifiers[i]);
    }
    return GT_OK;
}

/* Emits one action's score less another's, in the task's own units. It is scaled so that the input
 * that matters most has a coefficient of 1 or -1. action, other: [1 + inputs], their weights */
static gt_sum emit_margin(rules_emitter *emitter, const double *action, const double *other) {
    const gt_moments *observed = emitter->tree->observed;
    double weights[GT_MOST_LOGISTIC_WEIGHTS] = {0};
    int heaviest = 0;
    for (int i = 0; i < emitter->inputs; i++) {
        weights[i] = action[1 + i] - other[1 + i];
        if (fabs(weights[i]) > fabs(weights[heaviest])) {
            heaviest = i;
        }
    }
    const double largest = fabs(weights[heaviest]);
    const double unit = largest > 0 ? largest / gt_moments_scale(&observed[heaviest]) : 1;
    double constant = action[0] - other[0];
    for (int i = 0; i < emitter->inputs; i++) {
        const double weight = weights[i] / gt_moments_scale(&observed[i]);
        if (fabs(weights[i]) >= MIN_TERM_SHARE * largest && weight != 0) {
            gt_builder_term(&emitter->builder, i, gt_round_to_digits(weight / unit, DIGITS));
            constant -= weight * observed[i].mean;
        }
    }
    if (fabs(constant) >= MIN_CONSTANT_SHARE * largest) {
        gt_builder_term(&emitter->builder, GT_CONSTANT,
                        gt_round_to_digits(constant / unit, DIGITS));
    }
    return gt_builder_end_sum(&emitter->builder);
}

/* A row holds a sample's standardised inputs, and then its action. */
static const float *sample_row(const rules_emitter *emitter, int32_t sample) {
    return &emitter->tree->data.rows[(size_t)sample * (size_t)(emitter->inputs + 1)];
}

static double *sample_scores(const rules_emitter *emitter, int32_t sample) {
    return &emitter->scores[(size_t)sample * (size_t)emitter->actions];
}

/* Moves the weights of each input that is constant in the leaf into the biases. */
static void fold_constant_inputs(const rules_emitter *emitter, gt_logistic_node *leaf) {
    const int inputs = emitter->inputs;
    gt_moments in_leaf[GT_MOST_LOGISTIC_WEIGHTS] = {{0}};
    for (int i = 0; i < leaf->sample_count; i++) {
        gt_moments_add_rows(in_leaf, sample_row(emitter, leaf->samples[i]), 1, inputs);
    }
    for (int action = 0; action < emitter->actions; action++) {
        double *weights = &leaf->weights[action * (1 + inputs)];
        for (int i = 0; i < inputs; i++) {
            if (gt_moments_std(&in_leaf[i]) < MIN_INPUT_STD) {
                weights[0] += weights[1 + i] * in_leaf[i].mean;
                weights[1 + i] = 0;
            }
        }
    }
}

/* Finds the actions that the teacher hardly takes in the leaf. is_rare: [actions] */
static void find_rare_actions(const rules_emitter *emitter, const gt_logistic_node *leaf,
                              bool *is_rare) {
    int counts[MAX_ACTIONS] = {0};
    for (int i = 0; i < leaf->sample_count; i++) {
        counts[(int)sample_row(emitter, leaf->samples[i])[emitter->inputs]]++;
    }
    for (int action = 0; action < emitter->actions; action++) {
        is_rare[action] = counts[action] < GT_MIN_BRANCH_SHARE * leaf->sample_count;
    }
}

static void score_samples(rules_emitter *emitter, const gt_logistic_node *leaf,
                          const bool *is_rare) {
    for (int i = 0; i < leaf->sample_count; i++) {
        double *scores = sample_scores(emitter, leaf->samples[i]);
        gt_logistic_scores(&emitter->tree->data, leaf->weights, leaf->samples[i], scores);
        for (int action = 0; action < emitter->actions; action++) {
            if (is_rare[action]) {
                scores[action] = -INFINITY;
            }
        }
    }
}

/* Assigns every margin. A rare action loses to any other by a constant. */
static void emit_leaf(rules_emitter *emitter, gt_logistic_node *leaf) {
    bool is_rare[MAX_ACTIONS] = {false};
    fold_constant_inputs(emitter, leaf);
    find_rare_actions(emitter, leaf, is_rare);
    score_samples(emitter, leaf, is_rare);
    const int width = 1 + emitter->inputs;
    for (int action = 1; action < emitter->actions; action++) {
        for (int other = 0; other < action; other++) {
            gt_sum margin;
            if (is_rare[action]) {
                margin = gt_builder_constant(&emitter->builder, -1);
            } else if (is_rare[other]) {
                margin = gt_builder_constant(&emitter->builder, 1);
            } else {
                margin = emit_margin(emitter, &leaf->weights[action * width],
                                     &leaf->weights[other * width]);
            }
            gt_builder_assign(&emitter->builder, margin_variable(emitter, action, other), margin);
        }
    }
}

static void emit_subtree(rules_emitter *emitter, gt_logistic_node *node) {
    if (!node->below) {
        emit_leaf(emitter, node);
        return;
    }
    gt_builder_threshold(&emitter->builder, node->input, GT_ABOVE, node->threshold);
    const int statement = gt_builder_if(&emitter->builder);
    emit_subtree(emitter, node->above);
    gt_builder_else(&emitter->builder, statement);
    emit_subtree(emitter, node->below);
    gt_builder_end_if(&emitter->builder, statement);
}

/* Moves the samples on which `action` outscores `other` to the front, and returns their number. */
static int move_wins_first(const rules_emitter *emitter, int32_t *samples, int count, int action,
                           int other) {
    int wins = 0;
    for (int i = 0; i < count; i++) {
        const int32_t sample = samples[i];
        const double *scores = sample_scores(emitter, sample);
        if (scores[action] > scores[other]) {
            samples[i] = samples[wins];
            samples[wins++] = sample;
        }
    }
    return wins;
}

/* With masks, the other actions follow `best` in the order of their total scores. */
static void emit_return(rules_emitter *emitter, const int32_t *samples, int count, int best) {
    double *totals = emitter->total_scores;
    for (int action = 0; action < emitter->actions; action++) {
        totals[action] = 0;
        for (int i = 0; i < count; i++) {
            totals[action] += sample_scores(emitter, samples[i])[action];
        }
    }
    totals[best] = INFINITY;
    gt_builder_return_best(&emitter->builder, totals, emitter->action_start, emitter->actions);
}

/* Compares the best action so far with each action from `next` on. A comparison that nearly always
 * comes out one way on the samples that reach it is left out. It reorders `samples`. */
static void emit_argmax(rules_emitter *emitter, int32_t *samples, int count, int best, int next) {
    gt_rules_builder *builder = &emitter->builder;
    if (next == emitter->actions) {
        emit_return(emitter, samples, count, best);
        return;
    }
    const int wins = move_wins_first(emitter, samples, count, next, best);
    const int losses = count - wins;
    if (GT_MIN(wins, losses) < GT_MIN_BRANCH_SHARE * emitter->tree->root->sample_count) {
        emit_argmax(emitter, samples, count, wins > losses ? next : best, next + 1);
        return;
    }
    gt_builder_threshold(builder, margin_variable(emitter, next, best), GT_ABOVE, 0);
    const int statement = gt_builder_if(builder);
    emit_argmax(emitter, samples, wins, next, next + 1);
    gt_builder_else(builder, statement);
    emit_argmax(emitter, &samples[wins], losses, best, next + 1);
    gt_builder_end_if(builder, statement);
}

static gt_status tree_to_rules(const gt_logistic_tree *tree, const gt_spaces *spaces,
                               gt_arena *arena, gt_rules **rules, gt_error *error) {
    gt_logistic_node *root = tree->root;
    const size_t score_count = (size_t)root->sample_count * (size_t)spaces->action_count;
    rules_emitter emitter = {.tree = tree,
                             .inputs = spaces->observation_count,
                             .actions = spaces->action_count,
                             .action_start = spaces->action_start,
                             .scores = GT_NEW(arena, double, score_count),
                             .total_scores = GT_NEW(arena, double, spaces->action_count),
                             .builder = gt_builder_start(arena)};
    GT_TRY(gt_arena_check(arena, error));
    if (spaces->has_action_masks) {
        gt_builder_use_masks(&emitter.builder, spaces->action_start, spaces->action_count);
    }
    GT_TRY(emit_variables(&emitter, spaces, arena, error));
    emit_subtree(&emitter, root);
    emit_argmax(&emitter, root->samples, root->sample_count, 0, 1);
    return gt_builder_finish(&emitter.builder, rules, error);
}

/* Cuts the rules to the size limits, and rounds them. */
static gt_status simplify_rules(gt_evaluator *evaluator, gt_rules *rules, gt_arena *arena,
                                gt_text *notes, gt_error *error) {
    const gt_harden_settings *settings = evaluator->settings;
    gt_rules_tidy(rules);
    GT_TRY(gt_cut_to_limits(evaluator, rules, settings->max_conditions, error));
    gt_evaluation evaluation = {0};
    GT_TRY(gt_round(evaluator, rules, &evaluation, -INFINITY, error));
    gt_rules_order_branches(rules);
    GT_TRY(
        gt_move_thresholds_off_samples(rules, evaluator->validation, settings->max_numbers, error));
    GT_TRY(gt_note_binding_limits(evaluator, &evaluation, NULL, notes, error));
    return gt_name_features(rules, evaluator->spaces, evaluator->validation, arena, error);
}

static gt_status make_model(gt_job *job, const gt_samples *samples, gt_arena *arena,
                            gt_model **model, gt_error *error) {
    const gt_spaces *spaces = &job->initial_model->spaces;
    if (spaces->continuous || spaces->action_count > MAX_ACTIONS ||
        spaces->action_count * (1 + spaces->observation_count) > GT_MOST_LOGISTIC_WEIGHTS) {
        return GT_REFUSE(
            error,
            "--stable takes up to %d discrete actions, and %d weights: actions times (1 + "
            "observations); leave it out",
            MAX_ACTIONS, GT_MOST_LOGISTIC_WEIGHTS);
    }
    gt_logistic_tree tree;
    GT_TRY(gt_logistic_tree_fit(samples, spaces->action_count, job->settings.threads, &job->monitor,
                                arena, &tree, error));
    gt_rules *rules = NULL;
    GT_TRY(tree_to_rules(&tree, spaces, arena, &rules, error));

    gt_harden_settings settings = job->settings.harden;
    settings.level = GT_HARDEN_AXIS;
    gt_evaluator evaluator = gt_evaluator_create(&settings, spaces, samples, &job->monitor);
    const gt_status status = simplify_rules(&evaluator, rules, arena, &job->notes, error);
    gt_evaluator_close(&evaluator);
    GT_TRY(status);
    return gt_rules_to_model(rules, job->initial_model, model, error);
}

gt_status gt_harden_stable(gt_job *job, const gt_dataset *dataset, gt_error *error) {
    gt_arena arena = {0};
    gt_model *model = NULL;
    gt_status status = make_model(job, &dataset->subset, &arena, &model, error);
    if (status == GT_OK) {
        status = gt_job_keep(job, model, error);
    }
    gt_text_add(&job->policy_name, "rules");
    gt_model_free(model);
    gt_arena_free(&arena);
    return status;
}
