#include "train/imitation/imitation.h"

#include "base/floats.h"

enum { UPDATES_BETWEEN_REPORTS = 16 };

/* Continuous actions are in standard deviations. In those units, the loss is about quadratic for
 * errors below HUBER_DELTA, and a target within BOUND_TOLERANCE of a bound is at that bound. */
static const float HUBER_DELTA = 1;
static const float BOUND_TOLERANCE = 1e-5F;

/* A gradient that has gone back through time is clipped to this norm. */
static const double MAX_RECURRENT_GRAD_NORM = 1;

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
    const gt_row *targets = gt_loss_rows(work);
    return work->kernel->cross_entropy(work->output, targets, work->policy->outputs,
                                       terms->sample_weight, terms->probability_floor,
                                       work->d_output);
}

double gt_imitation_continuous_loss(void *context, gt_workspace *work) {
    const gt_imitation_terms *terms = context;
    const gt_row weight = gt_row_times(work->mask, terms->sample_weight);
    gt_row losses = {0};
    for (int k = 0; k < work->policy->outputs; k++) {
        /* Local copies cannot alias, which lets the loop over the lanes vectorise. */
        const gt_row target = gt_loss_rows(work)[k];
        const gt_row output = work->output[k];
        const float low = terms->bounds.low[k] + BOUND_TOLERANCE;
        const float high = terms->bounds.high[k] - BOUND_TOLERANCE;
        gt_row d_output;
        for (int lane = 0; lane < GT_TILE; lane++) {
            const float difference = output.at[lane] - target.at[lane];
            const bool is_past_bound = (target.at[lane] >= high && difference > 0) ||
                                       (target.at[lane] <= low && difference < 0);
            const float error = is_past_bound ? 0 : difference;
            const float distance = sqrtf(error * error + HUBER_DELTA * HUBER_DELTA);
            losses.at[lane] += weight.at[lane] * (distance - HUBER_DELTA);
            d_output.at[lane] = weight.at[lane] * error / distance;
        }
        work->d_output[k] = d_output;
    }
    return work->kernel->sum(&losses);
}

/* A dataset that is new, or that DAgger has extended, ends the present epoch. */
static gt_status follow_dataset(gt_student *student, const gt_tiled_dataset *dataset,
                                gt_error *error) {
    if (student->tile_count == dataset->count) {
        return GT_OK;
    }
    student->tile_count = dataset->count;
    student->order = GT_NEW(&student->arena, int32_t, dataset->count);
    const gt_policy *policy = student->model->policy;
    if (policy->memory > 0) {
        const gt_sequences *sequences = &dataset->sequences;
        student->next = sequences->count;
        student->next_step = 0;
        student->carried = GT_NEW(&student->arena, gt_row, policy->memory);
        return gt_unroller_init(&student->unroller, policy, student->work.kernel, sequences->width,
                                sequences->longest, &student->arena, error);
    }
    student->next = dataset->count;
    student->minibatch = GT_NEW(&student->arena, const gt_row *, dataset->count);
    return gt_arena_check(&student->arena, error);
}

/* Takes the next tiles of the epoch, and shuffles them anew whenever they run out. */
static void next_minibatch(gt_student *student, const gt_tiled_dataset *dataset, int tiles) {
    for (int i = 0; i < tiles; i++) {
        if (student->next == student->tile_count) {
            gt_random_permutation(&student->random, student->order, student->tile_count);
            student->next = 0;
        }
        student->minibatch[i] = dataset->tiles[student->order[student->next]];
        student->next++;
    }
}

/* Truncated backpropagation through time, over the epoch's next `steps` steps, or the rest of their
 * batch. Returns the objective. */
static double next_sequence_gradient(gt_student *student, const gt_sequences *sequences, int steps,
                                     const gt_objective *objective) {
    if (student->next == sequences->count) {
        gt_random_permutation(&student->random, student->order, sequences->count);
        student->next = 0;
    }
    const gt_sequence_batch *batch = &sequences->batches[student->order[student->next]];
    gt_sequence_batch window = *batch;
    window.steps = GT_MIN(steps, batch->steps - student->next_step);
    window.rows += (size_t)student->next_step * (size_t)sequences->width;
    window.first_memory = student->carried;
    const double loss =
        gt_unroller_gradient(&student->unroller, &window, objective, student->adam.gradient);

    const int memory = student->model->policy->memory;
    student->work.kernel->copy(&student->unroller.memories[(window.steps - 1) * memory],
                               student->carried, memory);
    student->next_step += window.steps;
    if (student->next_step == batch->steps) {
        student->next++;
        student->next_step = 0;
    }
    return loss;
}

gt_status gt_student_learn(gt_student *student, const gt_tiled_dataset *dataset,
                           const gt_schedule *schedule, gt_monitor *monitor, double *loss,
                           gt_error *error) {
    GT_TRY(follow_dataset(student, dataset, error));
    const int tiles = GT_MIN(schedule->tiles, dataset->count);
    const gt_batch batch = {
        .tiles = student->minibatch,
        .count = tiles * GT_TILE,
        .action_mask_offset = dataset->action_mask_offset,
    };
    gt_imitation_terms terms = {
        .sample_weight = 1 / (float)batch.count,
        .probability_floor = (float)schedule->probability_floor,
    };
    const bool continuous = student->model->spaces.continuous;
    if (continuous) {
        gt_output_bounds_init(&terms.bounds, student->model);
    }
    const gt_objective objective = {
        .loss = continuous ? gt_imitation_continuous_loss : gt_imitation_loss,
        .context = &terms,
        .split_penalty = schedule->split_penalty,
        .l1 = schedule->l1,
    };

    const bool has_memory = student->model->policy->memory > 0;
    double loss_sum = 0;
    for (int update = 1; update <= schedule->updates; update++) {
        const double done = (double)update / schedule->updates;
        const double rate =
            schedule->first_rate + (schedule->last_rate - schedule->first_rate) * done;
        if (has_memory) {
            loss_sum += next_sequence_gradient(student, &dataset->sequences, tiles, &objective);
        } else {
            next_minibatch(student, dataset, tiles);
            loss_sum +=
                gt_batch_gradient(&student->work, &batch, &objective, student->adam.gradient);
        }
        const double gradient_norm =
            gt_adam_step(&student->adam, rate, has_memory ? MAX_RECURRENT_GRAD_NORM : 0);
        if (!isfinite(loss_sum + gradient_norm)) {
            return GT_FAIL(error, "imitation met a non-finite number; lower --learning-rate, and "
                                  "leave --normalize on");
        }
        if (schedule->after) {
            schedule->after(schedule->context, done, rate);
        }
        if (update % UPDATES_BETWEEN_REPORTS == 0) {
            GT_TRY(gt_monitor_advance(monitor, UPDATES_BETWEEN_REPORTS, error));
        }
    }
    *loss = loss_sum / schedule->updates;
    return gt_monitor_advance(monitor, schedule->updates % UPDATES_BETWEEN_REPORTS, error);
}

/* Whether its place in the dataset, which the journal gave, is a possible one. */
static bool is_valid_place(const gt_student *student, const gt_tiled_dataset *dataset) {
    const bool has_memory = student->model->policy->memory > 0;
    const int count = has_memory ? dataset->sequences.count : dataset->count;
    for (int i = 0; i < count; i++) {
        if (student->order[i] < 0 || student->order[i] >= count) {
            return false;
        }
    }
    if (student->next < 0 || student->next > count || student->next_step < 0) {
        return false;
    }
    if (!has_memory || student->next == count) {
        return student->next_step == 0;
    }
    return student->next_step < dataset->sequences.batches[student->order[student->next]].steps;
}

gt_status gt_student_learn_once(gt_journal *journal, gt_journal_key key, gt_student *student,
                                const gt_tiled_dataset *dataset, const gt_schedule *schedule,
                                gt_monitor *monitor, double *loss, gt_error *error) {
    GT_TRY(follow_dataset(student, dataset, error));
    const gt_policy *policy = student->model->policy;
    const gt_journal_part parts[] = {
        GT_JOURNAL_ARRAY(policy->parameters, policy->parameter_count),
        GT_JOURNAL_ARRAY(student->adam.mean, policy->parameter_count),
        GT_JOURNAL_ARRAY(student->adam.square, policy->parameter_count),
        GT_JOURNAL_VALUE(student->adam.steps),
        GT_JOURNAL_VALUE(student->random),
        GT_JOURNAL_ARRAY(student->order, student->tile_count),
        GT_JOURNAL_VALUE(student->next),
        GT_JOURNAL_VALUE(student->next_step),
        GT_JOURNAL_ARRAY(student->carried, policy->memory),
        GT_JOURNAL_VALUE(*loss),
    };
    if (gt_journal_read(journal, key, parts, GT_COUNT(parts))) {
        if (!is_valid_place(student, dataset) || !gt_journal_is_count(student->adam.steps)) {
            return gt_journal_refuse(error);
        }
        return gt_monitor_advance(monitor, schedule->updates, error);
    }
    GT_TRY(gt_student_learn(student, dataset, schedule, monitor, loss, error));
    if (gt_journal_has_room(journal, 0)) {
        gt_journal_write(journal, key, parts, GT_COUNT(parts));
    }
    return GT_OK;
}
