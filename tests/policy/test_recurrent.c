/* Gradients through time on every kernel, against central differences of the paper's loss, which is
 * written out here patient by patient on double-precision inference. */
#include "base/floats.h"
#include "clinical/follow.h"
#include "clinical/inputs.h"
#include "policy/actor.h"
#include "policy/recurrent/recurrent.h"
#include "policy/spec.h"
#include "policy/unroller.h"
#include "support/check.h"
#include "tree/split.h"

/* More patients than lanes, so that some lanes hold two. */
enum { PATIENTS = 80, MAX_NODES = 32 };

typedef struct {
    gt_options *options;
    gt_settings settings;
    gt_arena arena;
    gt_visits visits;
    gt_schema schema;
    gt_model model;
    gt_sequences sequences;
} experiment;

/* Writes random visits. A quarter of column b is missing, and a ninth of the actions. */
static gt_path write_table(bool continuous) {
    const gt_path path = gt_path_join(scratch_folder().text, "visits.csv");
    gt_random random = {3};
    gt_text text = {0};
    gt_text_add(&text, "id,time,a,b,action\n");
    for (int patient = 0; patient < PATIENTS; patient++) {
        for (int time = 0; time <= patient % 4; time++) {
            const double dose = gt_random_normal(&random);
            const int action = (int)gt_random_below(&random, 3);
            gt_text_add(&text, "%d,%d,%.3f,", patient, time, gt_random_normal(&random));
            const double b = gt_random_normal(&random);
            if (gt_random_below(&random, 4) > 0) {
                gt_text_add(&text, "%.3f", b);
            }
            gt_text_add(&text, ",");
            if (gt_random_below(&random, 9) > 0) {
                gt_text_add(&text, "%.3f", continuous ? dose : action);
            }
            gt_text_add(&text, "\n");
        }
    }
    write_text(path.text, text.data);
    gt_text_free(&text);
    return path;
}

static void open_experiment(experiment *test, const char *pairs, const char *path) {
    gt_monitor monitor;
    gt_moments *observed = NULL;
    gt_random random = {5};
    test->options = options_of(GT_FIT, pairs);
    gt_settings_read(&test->settings, GT_FIT, test->options);
    gt_monitor_init(&monitor, test->settings.listener);
    assert_ok(gt_visits_survey(&test->visits, path, NULL, NULL, &test->settings.table, &monitor,
                               &trouble));
    int32_t *order = GT_NEW(&test->arena, int32_t, PATIENTS);
    gt_random_permutation(&random, order, PATIENTS);
    const gt_patients all = {PATIENTS, order};
    assert_ok(gt_inputs_choose(&test->visits, all, &test->settings.table, &test->arena,
                               &test->schema, &observed, &trouble));
    const int inputs = test->schema.input_count;
    test->model = (gt_model){.spaces = test->visits.spaces,
                             .schema = &test->schema,
                             .mean = GT_NEW(&test->arena, float, inputs + 1),
                             .scale = GT_NEW(&test->arena, float, inputs + 1)};
    test->model.spaces.observation_count = inputs;
    gt_model_fit_normalization(&test->model, observed);
    test->model.scale[inputs] = 1;
    /* The loss is of the continuous action before it is clipped. */
    test->schema.action_range = (gt_range){0};
    assert_ok(gt_policy_for_visits(&test->settings.policy, &test->model, &test->arena,
                                   &test->model.policy, &trouble));
    gt_policy *policy = test->model.policy;
    policy->kind->randomize(policy, &random);
    for (int i = 0; i < policy->parameter_count; i++) {
        policy->parameters[i] += 0.3F * gt_random_normal(&random);
    }
    assert_ok(gt_visits_to_sequences(
        &test->sequences, &test->visits, all,
        (gt_visit_scaling){&test->schema, test->model.mean, test->model.scale}, PATIENTS,
        &test->arena, &trouble));
    assert_int_equal(test->sequences.count, 1);
}

static void close_experiment(experiment *test) {
    gt_visits_free(&test->visits);
    gt_arena_free(&test->arena);
    gt_options_free(test->options);
}

static double prediction_loss(const experiment *test, const double *predicted, double action) {
    if (test->model.spaces.continuous) {
        return pow(predicted[0] - action, 2);
    }
    return -log(predicted[(int)action]);
}

static double action_loss(const experiment *test, const gt_actor *actor, double action) {
    const gt_recurrent *tree = (const gt_recurrent *)test->model.policy;
    const int kind = test->settings.fit.action_loss;
    double loss = kind == GT_LOSS_MIXTURE ? prediction_loss(test, actor->outputs, action) : 0;
    if (!gt_as_recurrent(test->model.policy)) {
        return loss;
    }
    const gt_topology *shape = &tree->trees[0].topology;
    const double *leaves = &gt_recurrent_reach(actor->scratch)[shape->gates];
    for (int leaf = 0; leaf < shape->leaves; leaf++) {
        double values[3];
        gt_leaf_values(&tree->tables[GT_LEAF_ACTIONS], leaf, values);
        if (kind == GT_LOSS_MIXTURE) {
            loss += test->settings.policy.leaf_loss * leaves[leaf] *
                    prediction_loss(test, values, action);
        } else if (kind == GT_LOSS_LEAVES) {
            loss += leaves[leaf] * prediction_loss(test, values, action);
        } else if (leaf == gt_argmax(leaves, shape->leaves)) {
            loss += prediction_loss(test, values, action);
        }
    }
    return loss;
}

/* The evolution and consistency losses, of the paper's equation 2. This runs the policy again in
 * the actor's scratch memory, so it must come last in a step. */
static double expectation_losses(const experiment *test, const gt_actor *actor) {
    const gt_policy *policy = test->model.policy;
    double x[32];
    double on_expected[32];
    double loss = 0;
    memcpy(x, actor->x - policy->memory, (size_t)(policy->memory + policy->inputs) * sizeof *x);
    for (int i = 0; i < gt_model_expected_count(&test->model); i++) {
        loss += test->settings.policy.evolution * pow(x[i] - actor->x[i], 2);
        x[policy->memory + i] = x[i];
    }
    policy->kind->infer(policy, GT_MODE_SOFT, actor->scratch, x, on_expected);
    for (int k = 0; k < policy->outputs; k++) {
        const double p = actor->outputs[k];
        loss += test->settings.policy.consistency * (test->model.spaces.continuous
                                                         ? pow(p - on_expected[k], 2)
                                                         : p * log(p / on_expected[k]));
    }
    return loss;
}

static double reference_loss(const experiment *test) {
    const gt_recurrent *tree = (const gt_recurrent *)test->model.policy;
    const bool penalised = test->settings.policy.split_penalty > 0;
    gt_arena arena = {0};
    gt_follower follower;
    double traffic[MAX_NODES] = {0};
    float d_penalty[MAX_NODES];
    double loss = 0;
    assert_ok(gt_follower_open(&follower, &test->model, &test->visits, NULL, &arena, &trouble));
    for (int index = 0; index < test->visits.count; index++) {
        const gt_visit *visit = &test->visits.visits[index];
        gt_follow(&follower, visit);
        const gt_actor *actor = &follower.actor;
        if (penalised) {
            for (int node = 0; node < tree->trees[0].topology.nodes; node++) {
                traffic[node] += gt_recurrent_reach(actor->scratch)[node];
            }
        }
        const double action = visit->cells[0];
        if (!isnan(action)) {
            loss += action_loss(test, actor, action);
        }
        if (!visit->first) {
            loss += expectation_losses(test, actor);
        }
    }
    gt_arena_free(&arena);
    loss /= test->sequences.scored;
    if (penalised) {
        loss += gt_split_penalty(&tree->trees[0].topology, test->settings.policy.split_penalty,
                                 traffic, d_penalty);
    }
    return loss;
}

static double central_difference(const experiment *test, float *parameter) {
    const float nudge = 0x1p-17F;
    const float original = *parameter;
    const float above = original + nudge;
    const float below = original - nudge;
    *parameter = above;
    const double loss_above = reference_loss(test);
    *parameter = below;
    const double loss_below = reference_loss(test);
    *parameter = original;
    return (loss_above - loss_below) / (above - below);
}

static void check_gradient(const char *pairs, const char *path) {
    experiment test = {0};
    open_experiment(&test, pairs, path);
    gt_policy *policy = test.model.policy;
    const gt_settings *settings = &test.settings;
    double *expected_gradient = GT_NEW(&test.arena, double, policy->parameter_count);
    float *gradient = GT_NEW(&test.arena, float, policy->parameter_count);
    for (int i = 0; i < policy->parameter_count; i++) {
        expected_gradient[i] = central_difference(&test, &policy->parameters[i]);
    }
    gt_sequence_loss_terms terms = {
        .share = 1.0F / (float)test.sequences.scored,
        .continuous = test.model.spaces.continuous,
        .action_loss = settings->fit.action_loss,
        .leaf_loss = (float)settings->policy.leaf_loss,
        .evolution = (float)settings->policy.evolution,
        .consistency = (float)settings->policy.consistency,
    };
    const gt_objective objective = {
        .loss = policy->kind->sequence_loss ? policy->kind->sequence_loss : gt_action_loss,
        .context = &terms,
        .split_penalty = settings->policy.split_penalty,
    };
    for (int index = 0; gt_kernel_at(index); index++) {
        gt_unroller unroller;
        assert_ok(gt_unroller_init(&unroller, policy, gt_kernel_at(index), test.sequences.width,
                                   test.sequences.longest, &test.arena, &trouble));
        /* The second time shows that the first left nothing behind. */
        gt_unroller_gradient(&unroller, test.sequences.batches, &objective, gradient);
        const double loss =
            gt_unroller_gradient(&unroller, test.sequences.batches, &objective, gradient);
        assert_near(loss, reference_loss(&test), 1e-4 * loss);
        for (int i = 0; i < policy->parameter_count; i++) {
            FAIL_UNLESS(
                fabs(gradient[i] - expected_gradient[i]) < 2e-5 + 1e-3 * fabs(expected_gradient[i]),
                "%s, parameter %d: %g, not %g", pairs, i, gradient[i], expected_gradient[i]);
        }
    }
    close_experiment(&test);
}

/* Checks the first `count` of an option's values, for discrete and for continuous actions. */
static void check_each_value(const char *option, const char *values, int count,
                             const char *other_options) {
    const gt_path tables[] = {write_table(false), write_table(true)};
    for (int table = 0; table < GT_COUNT(tables); table++) {
        for (int i = 0; i < count; i++) {
            char pairs[200];
            gt_format(pairs, sizeof pairs,
                      "%s=%s units=2 evolution=0.1 consistency=0.5 leaf-loss=0.2 %s", option,
                      gt_choice_word(values, i).text, other_options);
            check_gradient(pairs, tables[table].text);
        }
    }
}

TEST(every_recurrence_has_its_gradient_through_time) {
    check_each_value("recurrence", GT_RECURRENCES, 7, "");
}

TEST(every_kind_of_history_has_its_gradient) {
    check_each_value("history", "none|rnn+dt|rdt+dt", 3, "");
}

TEST(every_action_loss_has_its_gradient_with_the_split_penalty) {
    check_each_value("action-loss", "mixture|leaves|likeliest", 3, "split-penalty=0.2");
}

TEST(both_forecasts_have_their_gradient) {
    check_each_value("forecast", GT_FORECASTS, 2, "");
}

TEST(soft_ands_have_their_gradient) {
    check_each_value("history", "rdt|rdt+dt", 2, "gates=and");
    check_each_value("history", "none", 1, "gates=and split-penalty=0.2");
}

TEST(the_baselines_have_their_gradient) {
    check_each_value("policy", "lstm:3|linear|mlp:4x3", 3, "");
}

TEST(a_split_changes_no_prediction_and_pruning_undoes_it) {
    experiment test = {0};
    open_experiment(&test, "history=rdt+dt recurrence=diagonal+input", write_table(false).text);
    const gt_recurrent *whole = (const gt_recurrent *)test.model.policy;
    const double loss = reference_loss(&test);
    enum { LEAVES = 4, NEW_GATE = 3 }; /* Both trees have a depth of 2. */
    for (int i = 0; i < GT_MAX_RECURRENT_TREES * LEAVES; i++) {
        const int index = i / LEAVES;
        const int leaf = i % LEAVES;
        gt_recurrent *grown = NULL;
        gt_recurrent *pruned = NULL;
        assert_ok(gt_recurrent_split(whole, index, leaf, &test.arena, &grown, &trouble));
        assert_int_equal(gt_policy_conditions(&grown->policy), 7);
        test.model.policy = &grown->policy;
        assert_near(reference_loss(&test), loss, 1e-9);
        const int kept = grown->trees[index].topology.children[NEW_GATE].second;
        assert_ok(gt_recurrent_prune(grown, index, NEW_GATE, kept, &test.arena, &pruned, &trouble));
        assert_int_equal(pruned->policy.parameter_count, whole->policy.parameter_count);
        assert_memory_equal(pruned->policy.parameters, whole->policy.parameters,
                            (size_t)whole->policy.parameter_count * sizeof(float));
    }
    close_experiment(&test);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(every_recurrence_has_its_gradient_through_time),
        CASE(every_kind_of_history_has_its_gradient),
        CASE(every_action_loss_has_its_gradient_with_the_split_penalty),
        CASE(both_forecasts_have_their_gradient),
        CASE(soft_ands_have_their_gradient),
        CASE(the_baselines_have_their_gradient),
        CASE(a_split_changes_no_prediction_and_pruning_undoes_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
