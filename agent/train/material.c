#include "train/material.h"

#include "train/imitation.h"

#include <string.h>

enum { WIDEST_CONFUSION = 12 };

gt_status gt_material_gather(gt_material *material, const gt_settings *settings, int64_t steps,
                             int episodes, gt_random random, gt_monitor *monitor, gt_error *error) {
    gt_samples *all = &material->demos.samples;
    if (material->teacher) {
        gt_demonstration show = {material->env, material->teacher, NULL, monitor};
        int64_t first_seed = gt_random_episode_seed(&random);
        gt_score score;
        *all = gt_samples_for(material->env, material->teacher);
        gt_monitor_begin(monitor, "watching", episodes ? "episodes" : "steps", 0,
                         episodes ? episodes : steps);
        GT_TRY(episodes ? gt_demonstrate(&show, first_seed, GT_MAX(2, episodes), all, &score, error)
                        : gt_demonstrate_steps(&show, first_seed, steps, all, error));
        material->steps += all->count;
    }
    for (int part = 0; part < GT_PARTS; part++) {
        material->parts[part] = (gt_samples){.inputs = all->inputs, .width = all->width};
    }
    return gt_samples_deal(all, settings->validation_share, settings->test_share, &random,
                           material->parts, error);
}

gt_status gt_material_extend(gt_material *material, const gt_settings *settings,
                             const gt_model *driver, int64_t steps, gt_random random,
                             gt_monitor *monitor, gt_error *error) {
    gt_demonstration show = {material->env, material->teacher, driver, monitor};
    gt_samples *all = &material->demos.samples;
    gt_monitor_begin(monitor, "asking", "steps", 0, steps);
    GT_TRY(gt_demonstrate_steps(&show, gt_random_episode_seed(&random), steps, all, error));
    material->steps += all->count;
    return gt_samples_deal(all, settings->validation_share, 0, &random, material->parts, error);
}

void gt_material_observe(const gt_material *material, gt_moments *observed) {
    const gt_samples *samples = &material->parts[GT_TRAINING];
    for (int index = 0; index < samples->count; index++) {
        gt_moments_add_rows(observed, gt_sample_at(samples, index), 1, samples->inputs);
    }
}

static json_t *confusion_to_json(const int64_t *confusion, int actions) {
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

gt_status gt_material_test(const gt_material *material, const gt_model *model, json_t **values,
                           gt_error *error) {
    const gt_samples *test = &material->parts[GT_TEST];
    const int actions = model->spaces.action_count;
    gt_arena arena = {0};
    int64_t *confusion = GT_NEW(&arena, int64_t, actions * actions);
    double accuracy[] = {NAN, NAN, NAN};
    gt_status status = gt_arena_check(&arena, error);
    for (int mode = 0; status == GT_OK && mode < GT_COUNT(accuracy); mode++) {
        status = gt_agreement(model, (gt_mode)mode, test, test->count, &accuracy[mode],
                              mode == model->mode ? confusion : NULL, error);
    }
    if (status == GT_OK) {
        *values = json_pack(
            "{sf s{sf sf sf} si si so so}", "accuracy", accuracy[model->mode], "accuracy_by_mode",
            "soft", accuracy[GT_MODE_SOFT], "likeliest", accuracy[GT_MODE_LIKELIEST], "hard",
            accuracy[GT_MODE_HARD], "held_out_episodes", test->episodes, "held_out_steps",
            test->count, "actions", gt_json_texts(model->spaces.action_names, actions), "confusion",
            confusion_to_json(confusion, actions));
    }
    gt_arena_free(&arena);
    return status;
}

static void describe_confusion(const json_t *values, gt_text *text) {
    const json_t *names = json_object_get(values, "actions");
    const json_t *rows = json_object_get(values, "confusion");
    const size_t actions = json_array_size(rows);
    for (size_t row = 0; actions <= WIDEST_CONFUSION && row <= actions; row++) {
        const char *name = json_string_value(json_array_get(names, row - 1));
        gt_text_add(text, "  %-20.20s", row > 0 && name ? name : "teacher \\ student");
        for (size_t column = 0; column < actions; column++) {
            const char *heading = json_string_value(json_array_get(names, column));
            int width = (int)GT_MAX(8, heading ? strlen(heading) : 0) + 2;
            if (row == 0) {
                gt_text_add(text, "%*s", width, heading ? heading : "");
            } else {
                gt_text_add(text, "%*lld", width,
                            json_integer_value(json_array_get(json_array_get(rows, row - 1), column)));
            }
        }
        gt_text_add(text, "\n");
    }
}

void gt_material_describe(const json_t *values, gt_text *text) {
    gt_text_add(text, "Agreement with the teacher %.2f%% on %.0f steps of %.0f held-out episodes\n",
                100 * gt_json_get_number(values, "accuracy"),
                gt_json_get_number(values, "held_out_steps"),
                gt_json_get_number(values, "held_out_episodes"));
    describe_confusion(values, text);
}

void gt_material_free(gt_material *material) {
    gt_demos_free(&material->demos);
    for (int part = 0; part < GT_PARTS; part++) {
        gt_samples_free(&material->parts[part]);
    }
    gt_text_free(&material->notes);
}
