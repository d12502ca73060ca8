/* An actor keeps a memory for each slot. None of these models has a table. */
#include "policy/actor.h"
#include "policy/spec.h"
#include "support/check.h"

enum { INPUTS = 3, ACTIONS = 2, SLOTS = 3, STEPS = 8, RESTS = GT_SLOT_RESTS };

static const char *const POLICIES[] = {"policy=rdt:2 units=3 recurrence=matrix+input",
                                       "policy=lstm:4"};

/* Slot 0 plays one long episode, slot 1 plays three, and slot 2 rests in the middle of one. */
static const int EPISODE_STEPS[STEPS][SLOTS] = {
    {0, 0, RESTS}, {1, 1, 0}, {2, 2, 1}, {3, 0, RESTS}, {4, 1, 2}, {5, 0, 3}, {6, 1, 0}, {7, 2, 1},
};

/* The action is continuous, so that any difference in the memory shows in it. */
static gt_model *model_with_memory(const char *pairs) {
    gt_options *options = options_of(GT_FIT, pairs);
    gt_settings settings;
    gt_settings_read(&settings, GT_FIT, options);
    const gt_spaces spaces = {
        .observation_count = INPUTS, .action_count = ACTIONS, .continuous = true};
    gt_model *model = NULL;
    assert_ok(gt_model_create(NULL, &spaces, &model, &trouble));
    assert_ok(gt_policy_for_sequences(&settings.policy, &model->spaces, INPUTS, &model->arena,
                                      &model->policy, &trouble));
    gt_options_free(options);
    gt_random random = {1};
    model->policy->kind->randomize(model->policy, &random);
    assert_true(model->policy->memory > 0);
    assert_null(model->schema);
    return model;
}

static gt_actor open_actor(gt_model *model, int slots) {
    gt_actor actor;
    assert_ok(gt_actor_open(&actor, model, GT_MODE_SOFT, slots, &model->arena, &trouble));
    return actor;
}

static void act_alone(gt_actor *actor, const float *observation, float *action) {
    gt_actor_act(actor, 0, observation, NULL);
    gt_action_choose(&actor->model->spaces, actor->outputs, action);
}

static void check_slots(gt_model *model) {
    const float untouched = 99;
    gt_actor batched = open_actor(model, SLOTS);
    gt_actor alone[SLOTS];
    gt_random random = {2};
    for (int step = 0; step < STEPS; step++) {
        float observations[SLOTS * INPUTS];
        float actions[SLOTS * ACTIONS];
        for (int i = 0; i < GT_COUNT(observations); i++) {
            observations[i] = gt_random_normal(&random);
        }
        for (int i = 0; i < GT_COUNT(actions); i++) {
            actions[i] = untouched;
        }
        gt_actor_act_batch(&batched, SLOTS, observations, NULL, EPISODE_STEPS[step], actions);

        for (int slot = 0; slot < SLOTS; slot++) {
            const float *observation = &observations[slot * INPUTS];
            const int episode_step = EPISODE_STEPS[step][slot];
            float expected[ACTIONS] = {untouched, untouched};
            if (episode_step == 0) {
                alone[slot] = open_actor(model, 1);
            }
            if (episode_step != RESTS) {
                act_alone(&alone[slot], observation, expected);
            }
            assert_memory_equal(&actions[slot * ACTIONS], expected, sizeof expected);

            /* The memory matters: an actor without it acts otherwise. */
            if (episode_step > 0) {
                gt_actor fresh = open_actor(model, 1);
                float without_memory[ACTIONS];
                act_alone(&fresh, observation, without_memory);
                assert_memory_not_equal(without_memory, expected, sizeof expected);
            }
        }
    }
}

TEST(each_slot_acts_as_a_new_actor_for_each_episode_does) {
    for (int i = 0; i < GT_COUNT(POLICIES); i++) {
        gt_model *model = model_with_memory(POLICIES[i]);
        check_slots(model);
        gt_model_free(model);
    }
}

TEST(a_model_with_memory_is_cloned_without_a_table) {
    for (int i = 0; i < GT_COUNT(POLICIES); i++) {
        gt_model *model = model_with_memory(POLICIES[i]);
        gt_model *clone = NULL;
        assert_ok(gt_model_clone(model, &clone, &trouble));
        assert_int_equal(clone->policy->memory, model->policy->memory);
        assert_memory_equal(clone->policy->parameters, model->policy->parameters,
                            (size_t)model->policy->parameter_count * sizeof(float));
        gt_model_free(clone);
        gt_model_free(model);
    }
}

TEST(a_file_holds_memory_without_a_table) {
    const gt_path path = gt_path_join(scratch_folder().text, "model.json");
    for (int i = 0; i < GT_COUNT(POLICIES); i++) {
        gt_model *model = model_with_memory(POLICIES[i]);
        gt_model *loaded = NULL;
        assert_ok(gt_model_save(model, path.text, &trouble));
        assert_ok(gt_model_load(path.text, &loaded, &trouble));
        assert_int_equal(gt_model_state_size(loaded), model->policy->memory);
        gt_model_free(loaded);
        gt_model_free(model);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(each_slot_acts_as_a_new_actor_for_each_episode_does),
        CASE(a_model_with_memory_is_cloned_without_a_table),
        CASE(a_file_holds_memory_without_a_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
