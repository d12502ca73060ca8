#include "harden/taped_loss.h"

#include "base/floats.h"
#include "rules/masks.h"

#include <string.h>

static void weigh_actions(gt_taped_loss *loss) {
    const int outputs = loss->rules->outputs;
    for (int k = 0; loss->spaces->continuous && k < outputs; k++) {
        gt_moments actions = {0};
        for (int index = 0; index < loss->sample_count; index++) {
            gt_moments_add(&actions,
                           gt_taped_loss_target(loss, gt_taped_loss_sample(loss, index), k));
        }
        const double scale = gt_moments_scale(&actions);
        loss->action_weights[k] = 1 / (scale * scale * outputs);
    }
}

gt_status gt_taped_loss_open(gt_taped_loss *loss, const gt_rules *rules, const gt_spaces *spaces,
                             const gt_samples *samples, int max_samples, gt_arena *arena,
                             gt_error *error) {
    *loss = (gt_taped_loss){.spaces = spaces,
                            .samples = samples,
                            .sample_count = GT_MIN(max_samples, samples->count),
                            .rules = rules,
                            .action_weights = GT_NEW(arena, double, rules->outputs),
                            .margins = GT_NEW(arena, gt_moments, rules->condition_count)};
    GT_TRY(gt_tape_open(&loss->tape, rules, arena, error));
    GT_TRY(gt_tape_open(&loss->flipped_tape, rules, arena, error));
    weigh_actions(loss);
    return GT_OK;
}

double gt_tape_clipped_action(const gt_tape *tape, int dimension) {
    const gt_expression *expression = gt_leaf_expression(tape->rules, tape->leaf, dimension);
    return gt_clamp(tape->actions[dimension], expression->low, expression->high);
}

static double loss_of(const gt_taped_loss *loss, const gt_tape *tape, const float *sample) {
    const gt_rules *rules = loss->rules;
    if (rules->leaf_kind == GT_RETURNS_ACTION) {
        const int action =
            gt_leaf_choose(rules, tape->leaf, gt_sample_allowed(loss->samples, sample));
        return action - loss->spaces->action_start !=
               (int)sample[loss->samples->inputs + GT_SAMPLE_ACTION];
    }
    double total = 0;
    for (int k = 0; k < rules->outputs; k++) {
        const double error =
            gt_tape_clipped_action(tape, k) - gt_taped_loss_target(loss, sample, k);
        total += error * error * loss->action_weights[k];
    }
    return total;
}

double gt_taped_loss_run(gt_taped_loss *loss, const float *sample) {
    gt_tape_run(&loss->tape, sample, GT_NONE);
    return loss_of(loss, &loss->tape, sample);
}

double gt_taped_loss_flipped(gt_taped_loss *loss, const float *sample, int condition) {
    gt_tape_run(&loss->flipped_tape, sample, condition);
    return loss_of(loss, &loss->flipped_tape, sample);
}

double gt_taped_loss_measure(gt_taped_loss *loss) {
    memset(loss->margins, 0, (size_t)loss->rules->condition_count * sizeof *loss->margins);
    double total = 0;
    for (int index = 0; index < loss->sample_count; index++) {
        total += gt_taped_loss_run(loss, gt_taped_loss_sample(loss, index));
        for (int i = 0; i < loss->tape.condition_count; i++) {
            const gt_taped_condition *taped = &loss->tape.conditions[i];
            gt_moments_add(&loss->margins[taped->condition], taped->margin);
        }
    }
    return total / loss->sample_count;
}
