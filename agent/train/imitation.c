#include "train/imitation.h"

#include "base/floats.h"
#include "policy/actor.h"

enum { UPDATES_BETWEEN_REPORTS = 16 };
/* Within this share of an amount's reach, its loss is a parabola. */
static const float ROUNDED = 0.1F;

gt_status gt_student_open(gt_student *student, const gt_model *model, const gt_kernel *kernel,
                          gt_random random, gt_error *error) {
    student->random = random;
    GT_TRY(gt_model_clone(model, &student->model, error));
    gt_policy *policy = student->model->policy;
    GT_TRY(gt_adam_init(&student->adam, policy, &student->arena, error));
    return gt_workspace_init(&student->work, policy, kernel, 0, &student->arena, error);
}

void gt_student_close(gt_student *student) {
    gt_model_free(student->model);
    gt_arena_free(&student->arena);
    *student = (gt_student){0};
}

double gt_imitation_loss(void *context, gt_workspace *work) {
    const gt_imitation_terms *terms = context;
    const gt_policy *policy = work->policy;
    return work->kernel->cross_entropy(work->output, &work->input[policy->inputs], policy->outputs,
                                       terms->share, terms->probability_floor, work->d_output);
}

double gt_imitation_continuous_loss(void *context, gt_workspace *work) {
    const float share = ((const gt_imitation_terms *)context)->share;
    gt_row loss = {0};
    for (int k = 0; k < work->policy->outputs; k++) {
        const gt_row target = work->input[work->policy->inputs + k];
        const gt_row output = work->output[k];
        gt_row slope;
        for (int lane = 0; lane < GT_TILE; lane++) {
            const float error = output.at[lane] - target.at[lane];
            const bool clipped =
                fabsf(fabsf(target.at[lane]) - 1) < 1e-5F && error * target.at[lane] > 0;
            const float miss = clipped ? 0 : error;
            const float distance = sqrtf(miss * miss + ROUNDED * ROUNDED);
            loss.at[lane] += share * (distance - ROUNDED);
            slope.at[lane] = share * miss / distance;
        }
        work->d_output[k] = slope;
    }
    return work->kernel->sum(&loss);
}

/* Every tile comes once in a pass. */
static void pick_tiles(gt_student *student, const gt_tiled_dataset *lessons, int count) {
    for (int i = 0; i < count; i++) {
        if (student->next == student->ordered) {
            gt_random_permutation(&student->random, student->order, student->ordered);
            student->next = 0;
        }
        student->picked[i] = lessons->tiles[student->order[student->next++]];
    }
}

gt_status gt_student_learn(gt_student *student, const gt_tiled_dataset *lessons,
                           const gt_schedule *course, gt_monitor *monitor, double *loss,
                           gt_error *error) {
    if (student->ordered != lessons->count) {
        student->ordered = student->next = lessons->count;
        student->order = GT_NEW(&student->arena, int32_t, lessons->count);
        student->picked = GT_NEW(&student->arena, const gt_row *, lessons->count);
        GT_TRY(gt_arena_check(&student->arena, error));
    }
    const int tiles = GT_MIN(course->tiles, lessons->count);
    gt_batch batch = {.tiles = student->picked, .count = tiles * GT_TILE};
    gt_imitation_terms terms = {1 / (float)batch.count, (float)course->probability_floor};
    gt_objective objective = {student->model->spaces.continuous ? gt_imitation_continuous_loss
                                                                : gt_imitation_loss,
                              &terms, course->split_penalty, course->l1};
    double sum = 0;
    for (int update = 1; update <= course->updates; update++) {
        double done = (double)update / course->updates;
        double rate = course->first_rate + (course->last_rate - course->first_rate) * done;
        pick_tiles(student, lessons, tiles);
        sum += gt_batch_gradient(&student->work, &batch, &objective, student->adam.gradient);
        if (!isfinite(sum + gt_adam_step(&student->adam, rate, 0))) {
            return GT_FAIL(error, "imitation met a non-finite number; lower --learning-rate, and "
                                  "leave --normalize on");
        }
        if (course->after) {
            course->after(course->context, done, rate);
        }
        if (update % UPDATES_BETWEEN_REPORTS == 0) {
            GT_TRY(gt_monitor_advance(monitor, UPDATES_BETWEEN_REPORTS, error));
        }
    }
    *loss = sum / course->updates;
    return gt_monitor_advance(monitor, course->updates % UPDATES_BETWEEN_REPORTS, error);
}

gt_status gt_agreement(const gt_model *model, gt_mode mode, const gt_samples *samples, int limit,
                       double *agreement, int64_t *confusion, gt_error *error) {
    gt_arena arena = {0};
    gt_actor reader;
    gt_status status = gt_actor_open(&reader, model, mode, 1, &arena, error);
    const int count = GT_MIN(limit, samples->count);
    const gt_spaces *spaces = &model->spaces;
    double agreed = 0;
    for (int i = 0; status == GT_OK && i < count; i++) {
        const float *sample = gt_sample_spaced(samples, i, count);
        float actions[2][GT_MAX_ACTIONS];
        const int chosen = gt_actor_act(&reader, 0, sample);
        gt_action_choose(spaces, reader.outputs, actions[0]);
        gt_sample_action(spaces, sample, actions[1]);
        agreed += gt_action_agreement(spaces, actions[0], actions[1]);
        if (confusion && !spaces->continuous) {
            confusion[(int)sample[samples->inputs + GT_SAMPLE_ACTION] * spaces->action_count +
                      chosen]++;
        }
    }
    *agreement = count > 0 ? agreed / count : NAN;
    gt_arena_free(&arena);
    return status;
}
