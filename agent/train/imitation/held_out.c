#include "train/imitation/held_out.h"

#include "data/selection.h"
#include "policy/actor.h"

enum { MODE_COUNT = GT_MODE_HARD + 1 };

/* confusion: [teacher's action][model's action], added to; may be NULL */
static gt_fidelity compare(gt_actor *actor, const gt_selection *selection, int64_t *confusion) {
    const gt_spaces *spaces = &actor->model->spaces;
    const gt_samples *samples = selection->samples;
    /* The samples may hold definitions after the observation, which the model does not take. */
    gt_spaces sample_spaces = *spaces;
    sample_spaces.observation_count = samples->inputs;
    gt_fidelity_sums sums = {.spaces = spaces};
    for (int i = 0; i < selection->count; i++) {
        const float *sample = gt_selection_at(selection, i);
        if (gt_selection_starts_episode(selection, i)) {
            gt_actor_reset(actor, 0);
        }
        const int chosen = gt_actor_act(actor, 0, sample, gt_sample_allowed(samples, sample));
        if (confusion && !spaces->continuous) {
            const int taught = (int)sample[samples->inputs + GT_SAMPLE_ACTION];
            confusion[taught * spaces->action_count + chosen]++;
        }
        float student[GT_MAX_ACTIONS];
        float teacher[GT_MAX_ACTIONS];
        gt_action_choose(spaces, actor->outputs, student);
        gt_sample_action(&sample_spaces, sample, teacher);
        gt_fidelity_add(&sums, teacher, student);
    }
    return gt_fidelity_of(&sums);
}

gt_status gt_model_fidelity(const gt_model *model, gt_mode mode, const gt_samples *samples,
                            int limit, gt_fidelity *fidelity, gt_error *error) {
    gt_arena arena = {0};
    gt_actor actor;
    gt_selection selection;
    gt_status status =
        gt_select_samples(&selection, samples, limit, model->policy->memory > 0, &arena, error);
    if (status == GT_OK) {
        status = gt_actor_open(&actor, model, mode, 1, &arena, error);
    }
    if (status == GT_OK) {
        *fidelity = compare(&actor, &selection, NULL);
        status = gt_actor_check(&actor, error);
    }
    gt_arena_free(&arena);
    return status;
}

gt_status gt_journaled_fidelity(gt_journal *journal, const gt_model *model,
                                const gt_samples *samples, int limit, gt_fidelity *fidelity,
                                gt_error *error) {
    gt_journal_key key = gt_journal_key_for("fidelity");
    if (journal) {
        gt_journal_key_add_model(&key, model);
        gt_journal_key_add_samples(&key, samples, GT_KEY_SAMPLES);
        gt_journal_key_add(&key, &limit, sizeof limit);
    }
    const gt_journal_part part = GT_JOURNAL_VALUE(*fidelity);
    if (!gt_journal_read(journal, key, &part, 1)) {
        GT_TRY(gt_model_fidelity(model, GT_MODE_DEFAULT, samples, limit, fidelity, error));
        gt_journal_write(journal, key, &part, 1);
    }
    return GT_OK;
}

/* Continuous actions have no confusion matrix, and get an empty list. */
static json_t *confusion_to_json(const int64_t *confusion, const gt_spaces *spaces) {
    const int actions = spaces->continuous ? 0 : spaces->action_count;
    json_t *rows = json_array();
    for (int taught = 0; taught < actions; taught++) {
        json_t *row = json_array();
        for (int chosen = 0; chosen < actions; chosen++) {
            row = gt_json_append(row, json_integer(confusion[taught * actions + chosen]));
        }
        rows = gt_json_append(rows, row);
    }
    return rows;
}

static gt_status measure_every_mode(const gt_model *model, const gt_samples *test, gt_arena *arena,
                                    json_t **values, gt_error *error) {
    const int actions = model->spaces.action_count;
    int64_t *confusion = GT_NEW(arena, int64_t, actions * actions);
    GT_TRY(gt_arena_check(arena, error));
    gt_selection selection;
    GT_TRY(
        gt_select_samples(&selection, test, test->count, model->policy->memory > 0, arena, error));
    gt_fidelity in_mode[MODE_COUNT];
    for (int mode = 0; mode < MODE_COUNT; mode++) {
        gt_actor actor;
        GT_TRY(gt_actor_open(&actor, model, (gt_mode)mode, 1, arena, error));
        in_mode[mode] = compare(&actor, &selection, mode == model->mode ? confusion : NULL);
        GT_TRY(gt_actor_check(&actor, error));
    }
    const gt_fidelity own = in_mode[model->mode];
    json_t *by_mode =
        json_pack("{sf sf sf}", "soft", in_mode[GT_MODE_SOFT].accuracy, "likeliest",
                  in_mode[GT_MODE_LIKELIEST].accuracy, "hard", in_mode[GT_MODE_HARD].accuracy);
    *values = json_pack("{sf so so so si si so so}", "accuracy", own.accuracy, "r2",
                        gt_json_number(own.r2), "commonest_action_share",
                        gt_json_number(own.commonest_share), "accuracy_by_mode", by_mode,
                        "held_out_episodes", test->episodes, "held_out_steps", test->count,
                        "actions", gt_json_texts(model->spaces.action_names, actions), "confusion",
                        confusion_to_json(confusion, &model->spaces));
    return GT_OK;
}

gt_status gt_held_out_to_json(const gt_model *model, const gt_samples *test, json_t **values,
                              gt_error *error) {
    gt_arena arena = {0};
    const gt_status status = measure_every_mode(model, test, &arena, values, error);
    gt_arena_free(&arena);
    return status;
}
