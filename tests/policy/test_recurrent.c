/* The tile kernels against the double-precision reading, on which the paper's loss is written out
 * patient by patient. */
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
enum { PATIENTS = 80, MOST_NODES = 32 };

typedef struct {
    gt_options *options;
    gt_settings settings;
    gt_arena arena;
    gt_visits visits;
    gt_schema schema;
    gt_model model;
    gt_sequences blocks;
} study;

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
            gt_text_add(&text, gt_random_below(&random, 4) ? "%.3f," : ",",
                        gt_random_normal(&random));
            gt_text_add(&text, gt_random_below(&random, 9) ? "%.3f\n" : "\n",
                        continuous ? dose : action);
        }
    }
    write_text(path.text, text.data);
    gt_text_free(&text);
    return path;
}

static void open_study(study *own, const char *pairs, const char *path) {
    gt_monitor monitor;
    gt_moments *observed = NULL;
    gt_random random = {5};
    own->options = options_of(GT_FIT, pairs);
    gt_settings_read(&own->settings, GT_FIT, own->options);
    gt_monitor_init(&monitor, own->settings.listener);
    assert_ok(
        gt_visits_survey(&own->visits, path, NULL, NULL, &own->settings.table, &monitor, &trouble));
    int32_t *order = GT_NEW(&own->arena, int32_t, PATIENTS);
    gt_random_permutation(&random, order, PATIENTS);
    const gt_patients all = {PATIENTS, order};
    assert_ok(gt_inputs_choose(&own->visits, all, &own->settings.table, &own->arena, &own->schema,
                               &observed, &trouble));
    const int inputs = own->schema.input_count;
    own->model = (gt_model){.spaces = own->visits.spaces,
                            .schema = &own->schema,
                            .mean = GT_NEW(&own->arena, float, inputs + 1),
                            .scale = GT_NEW(&own->arena, float, inputs + 1)};
    own->model.spaces.observation_count = inputs;
    gt_model_fit_normalization(&own->model, observed);
    own->model.scale[inputs] = 1;
    own->schema.action_range = (gt_range){0}; /* the loss is of the amount before it is bounded */
    assert_ok(gt_policy_for_visits(&own->settings.policy, &own->model, &own->arena,
                                   &own->model.policy, &trouble));
    gt_policy *policy = own->model.policy;
    policy->kind->randomize(policy, &random);
    for (int i = 0; i < policy->parameter_count; i++) {
        policy->parameters[i] += 0.3F * gt_random_normal(&random);
    }
    assert_ok(gt_sequences_pack(&own->blocks, &own->visits, all,
                                (gt_scaling){&own->schema, own->model.mean, own->model.scale},
                                PATIENTS, &own->arena, &trouble));
    assert_int_equal(own->blocks.count, 1);
}

static void close_study(study *own) {
    gt_visits_free(&own->visits);
    gt_arena_free(&own->arena);
    gt_options_free(own->options);
}

static double miss(const study *own, const double *predicted, double action) {
    return own->model.spaces.continuous ? pow(*predicted - action, 2)
                                        : -log(predicted[(int)action]);
}

static double action_loss(const study *own, const gt_actor *reader, double action) {
    const gt_recurrent *tree = (const gt_recurrent *)own->model.policy;
    if (own->settings.fit.action_loss == GT_LOSS_MIXTURE) {
        return miss(own, reader->outputs, action);
    }
    const gt_topology *shape = &tree->trees[0].topology;
    const double *leaves = &gt_recurrent_reach(reader->scratch)[shape->gates];
    double loss = 0;
    for (int leaf = 0; leaf < shape->leaves; leaf++) {
        double values[3];
        gt_leaf_values(&tree->tables[GT_LEAF_ACTIONS], leaf, values);
        loss += miss(own, values, action) * (own->settings.fit.action_loss == GT_LOSS_LEAVES
                                                 ? leaves[leaf]
                                                 : leaf == gt_argmax(leaves, shape->leaves));
    }
    return loss;
}

/* The paper's equation 2. It reads again, so it comes last. */
static double evolution_loss(const study *own, const gt_actor *reader) {
    const gt_policy *policy = own->model.policy;
    double x[32];
    double imagined[32];
    double loss = 0;
    memcpy(x, reader->x - policy->memory, (size_t)(policy->memory + policy->inputs) * sizeof *x);
    for (int i = 0; i < gt_model_expected(&own->model); i++) {
        loss += own->settings.policy.evolution * pow(x[i] - reader->x[i], 2);
        x[policy->memory + i] = x[i];
    }
    policy->kind->infer(policy, GT_MODE_SOFT, reader->scratch, x, imagined);
    for (int k = 0; k < policy->outputs; k++) {
        const double p = reader->outputs[k];
        loss += own->settings.policy.consistency *
                (own->model.spaces.continuous ? pow(p - imagined[k], 2) : p * log(p / imagined[k]));
    }
    return loss;
}

static double plain_loss(const study *own) {
    const gt_recurrent *tree = (const gt_recurrent *)own->model.policy;
    const bool penalised = own->settings.policy.split_penalty > 0;
    gt_arena arena = {0};
    gt_follower follower;
    double traffic[MOST_NODES] = {0};
    float pull[MOST_NODES];
    double loss = 0;
    assert_ok(gt_follower_open(&follower, &own->model, &own->visits, NULL, &arena, &trouble));
    for (int index = 0; index < own->visits.count; index++) {
        const gt_visit *visit = &own->visits.visits[index];
        gt_follow(&follower, visit);
        for (int node = 0; penalised && node < tree->trees[0].topology.nodes; node++) {
            traffic[node] += gt_recurrent_reach(follower.reader.scratch)[node];
        }
        loss += isnan(visit->cells[0]) ? 0 : action_loss(own, &follower.reader, visit->cells[0]);
        loss += visit->first ? 0 : evolution_loss(own, &follower.reader);
    }
    gt_arena_free(&arena);
    return loss / own->blocks.scored +
           (penalised ? gt_split_penalty(&tree->trees[0].topology,
                                         own->settings.policy.split_penalty, traffic, pull)
                      : 0);
}

static void check(const char *pairs, const char *path) {
    study own = {0};
    open_study(&own, pairs, path);
    gt_policy *policy = own.model.policy;
    const gt_settings *settings = &own.settings;
    double *slopes = GT_NEW(&own.arena, double, policy->parameter_count);
    float *gradient = GT_NEW(&own.arena, float, policy->parameter_count);
    for (int i = 0; i < policy->parameter_count; i++) {
        const float kept = policy->parameters[i];
        const float ends[] = {kept + 0x1p-17F, kept - 0x1p-17F};
        for (int side = 0; side < 2; side++) {
            policy->parameters[i] = ends[side];
            slopes[i] += (side ? -1 : 1) * plain_loss(&own) / (ends[0] - ends[1]);
        }
        policy->parameters[i] = kept;
    }
    gt_sequence_loss_terms terms = {1.0F / (float)own.blocks.scored, own.model.spaces.continuous,
                                    settings->fit.action_loss, (float)settings->policy.evolution,
                                    (float)settings->policy.consistency};
    const gt_objective objective = {policy->kind == &gt_recurrent_class ? gt_recurrent_loss
                                                                        : gt_action_loss,
                                    &terms, settings->policy.split_penalty};
    for (int index = 0; gt_kernel_at(index); index++) {
        gt_unroller sequence;
        assert_ok(gt_unroller_init(&sequence, policy, gt_kernel_at(index), own.blocks.width,
                                   own.blocks.longest, &own.arena, &trouble));
        /* The second time shows that the first left nothing behind. */
        gt_unroller_gradient(&sequence, own.blocks.blocks, &objective, gradient);
        const double loss =
            gt_unroller_gradient(&sequence, own.blocks.blocks, &objective, gradient);
        assert_near(loss, plain_loss(&own), 1e-4 * loss);
        for (int i = 0; i < policy->parameter_count; i++) {
            FAIL_UNLESS(fabs(gradient[i] - slopes[i]) < 2e-5 + 1e-3 * fabs(slopes[i]),
                        "%s, parameter %d: %g, not %g", pairs, i, gradient[i], slopes[i]);
        }
    }
    close_study(&own);
}

static void check_each(const char *option, const char *values, int count, const char *rest) {
    for (int continuous = 0; continuous < 2; continuous++) {
        const gt_path path = write_table(continuous);
        for (int i = 0; i < count; i++) {
            char pairs[200];
            gt_format(pairs, sizeof pairs, "%s=%s units=2 evolution=0.1 consistency=0.5 %s", option,
                      gt_choice_word(values, i).text, rest);
            check(pairs, path.text);
        }
    }
}

TEST(every_recurrence_has_its_gradient_through_time) {
    check_each("recurrence", GT_RECURRENCES, 7, "");
}

TEST(so_has_every_keeper_of_the_history) {
    check_each("history", "none|rnn+dt|rdt+dt", 3, "");
}

TEST(so_has_every_action_loss_with_the_split_penalty) {
    check_each("action-loss", "mixture|leaves|likeliest", 3, "split-penalty=0.2");
}

TEST(so_have_soft_ands) {
    check_each("history", "rdt|rdt+dt", 2, "gates=and");
    check_each("history", "none", 1, "gates=and split-penalty=0.2");
}

TEST(so_have_the_baselines) {
    check_each("policy", "lstm:3|linear|mlp:4x3", 3, "");
}

TEST(a_split_changes_no_prediction_and_pruning_undoes_it) {
    study own = {0};
    open_study(&own, "history=rdt+dt recurrence=diagonal+input", write_table(false).text);
    const gt_recurrent *whole = (const gt_recurrent *)own.model.policy;
    const double loss = plain_loss(&own);
    for (int place = 0; place < 8; place++) {
        gt_recurrent *grown = NULL;
        gt_recurrent *pruned = NULL;
        assert_ok(gt_recurrent_split(whole, place / 4, place % 4, &own.arena, &grown, &trouble));
        assert_int_equal(gt_policy_conditions(&grown->policy), 7);
        own.model.policy = &grown->policy;
        assert_near(plain_loss(&own), loss, 1e-9);
        const int kept = grown->trees[place / 4].topology.children[3].second;
        assert_ok(gt_recurrent_prune(grown, place / 4, 3, kept, &own.arena, &pruned, &trouble));
        assert_int_equal(pruned->policy.parameter_count, whole->policy.parameter_count);
        assert_memory_equal(pruned->policy.parameters, whole->policy.parameters,
                            (size_t)whole->policy.parameter_count * sizeof(float));
    }
    close_study(&own);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(every_recurrence_has_its_gradient_through_time),
        CASE(so_has_every_keeper_of_the_history),
        CASE(so_has_every_action_loss_with_the_split_penalty),
        CASE(so_have_soft_ands),
        CASE(so_have_the_baselines),
        CASE(a_split_changes_no_prediction_and_pruning_undoes_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
