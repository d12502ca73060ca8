#include "train/cloning.h"

#include "base/floats.h"
#include "base/threads.h"
#include "train/imitation.h"

enum { STREAM_STUDENTS, STREAM_SHUFFLE, STREAM_DAGGER };
/* A round is cut into stretches, and each ends with a validation on some of the steps. */
enum { STRETCHES = 10, VALIDATION_STEPS = 50000 };

static const char LOG_HEADER[] = "restart,round,updates,loss,learning_rate,validation_accuracy\n";

typedef struct {
    gt_student student;
    gt_model *best; /* of this round */
    double merit;   /* its validation accuracy, or with no validation its loss, negated */
    gt_text log;
} candidate;

typedef struct {
    gt_job *job;
    gt_dataset *material;
    gt_arena arena;
    gt_tiled_dataset lessons;
    candidate *candidates;
    int count;
    int round;
    int updates; /* of a stretch */
    int64_t log_bytes;
} classroom;

static gt_status study(void *context, int index, gt_error *error) {
    classroom *room = context;
    const gt_settings *settings = &room->job->settings;
    const gt_samples *validation = &room->material->parts[GT_VALIDATION];
    candidate *own = &room->candidates[index];
    own->merit = -INFINITY;
    /* A given policy competes with what becomes of it. */
    if (settings->policy.init && room->round == 0 && validation->count > 0) {
        GT_TRY(gt_agreement(own->best, GT_MODE_OWN, validation, VALIDATION_STEPS, &own->merit, NULL,
                            error));
    }
    for (int stretch = 0; stretch < STRETCHES; stretch++) {
        const double drop =
            settings->imitation.anneal ? settings->imitation.learning_rate / STRETCHES : 0;
        gt_schedule course = {
            .updates = room->updates,
            .tiles = (settings->imitation.minibatch + GT_TILE - 1) / GT_TILE,
            .first_rate = settings->imitation.learning_rate - stretch * drop,
            .last_rate = fmax(0, settings->imitation.learning_rate - (stretch + 1) * drop),
            .split_penalty = settings->policy.split_penalty,
            .l1 = settings->policy.l1,
        };
        double loss = 0;
        double accuracy = 0;
        GT_TRY(gt_student_learn(&own->student, &room->lessons, &course, &room->job->monitor, &loss,
                                error));
        GT_TRY(gt_agreement(own->student.model, GT_MODE_OWN, validation, VALIDATION_STEPS,
                            &accuracy, NULL, error));
        if (validation->count == 0 || accuracy >= own->merit) {
            own->merit = validation->count > 0 ? accuracy : -loss;
            gt_model_assign(own->best, own->student.model);
        }
        room->job->monitor.score = accuracy;
        gt_text_add(&own->log, "%d,%d,%lld", index, room->round,
                    (long long)own->student.adam.steps);
        gt_text_add_cells(&own->log, (double[]){loss, course.last_rate, accuracy}, 3);
    }
    return GT_OK;
}

static gt_status enrol(classroom *room, gt_random random, gt_error *error) {
    gt_job *job = room->job;
    gt_moments *observed = GT_NEW(&room->arena, gt_moments, job->start->policy->inputs);
    room->candidates = GT_NEW(&room->arena, candidate, job->settings.imitation.restarts);
    GT_TRY(gt_arena_check(&room->arena, error));
    if (job->settings.policy.normalize == GT_NORMALIZE_ON && !job->keeps_start) {
        gt_samples_observe(&room->material->parts[GT_TRAINING], observed);
        gt_model_fit_normalization(job->start, observed);
    }
    while (room->count < job->settings.imitation.restarts) {
        gt_random own = gt_random_branch(random, (uint64_t)room->count);
        candidate *next = &room->candidates[room->count++];
        next->merit = -INFINITY;
        GT_TRY(gt_student_open(&next->student, job->start, job->kernel, own, error));
        gt_policy *policy = next->student.model->policy;
        if (!job->keeps_start) {
            policy->kind->randomize(policy, &next->student.random);
        }
        GT_TRY(gt_model_clone(next->student.model, &next->best, error));
    }

    return GT_OK;
}

/* Keeps the best student's model and the log, whatever `status` is. */
static gt_status conclude_round(classroom *room, gt_status status, gt_error *error) {
    gt_error *later = status == GT_OK ? error : NULL;
    gt_status saved = GT_OK;
    const candidate *best = &room->candidates[0];
    for (int index = 0; index < room->count; index++) {
        candidate *own = &room->candidates[index];
        best = own->merit > best->merit ? own : best;
        saved = saved == GT_OK
                    ? gt_run_log(&room->job->run, LOG_HEADER, &room->log_bytes, &own->log, later)
                    : saved;
        gt_text_free(&own->log);
    }
    if (saved == GT_OK && best->merit > -INFINITY) {
        saved = gt_job_keep(room->job, best->best, later);
    }
    return status == GT_OK ? saved : status;
}

static gt_status teach_round(classroom *room, gt_random random, gt_error *error) {
    gt_job *job = room->job;
    const gt_settings *settings = &job->settings;
    const gt_teacher *teacher = room->material->teacher;
    gt_targets targets = {.scores = teacher ? teacher->def.scores : GT_NO_SCORES,
                          .viper = settings->imitation.weighting == GT_WEIGHTING_VIPER};
    targets.soft =
        targets.scores == GT_PROBABILITIES && settings->imitation.labels == GT_LABELS_AUTO;
    GT_TRY(gt_tiled_dataset_add(&room->lessons, &room->material->parts[GT_TRAINING], job->start,
                                targets, &random, error));

    double passes = (double)settings->imitation.epochs * room->lessons.count * GT_TILE /
                    settings->imitation.minibatch;
    room->updates =
        (int)gt_clamp(ceil(fmax(passes, settings->imitation.min_updates) / STRETCHES), 1, 1e9);
    gt_monitor_begin(&job->monitor, "imitating", "updates", 0,
                     (int64_t)room->updates * STRETCHES * room->count);
    job->monitor.progress.score_name = "accuracy";
    return conclude_round(
        room, gt_parallel(settings->threads, room->count, study, room, &job->monitor, error),
        error);
}

static gt_status teach(classroom *room, gt_random random, gt_error *error) {
    gt_job *job = room->job;
    const int64_t steps = room->material->steps / 2;
    GT_TRY(enrol(room, gt_random_branch(random, STREAM_STUDENTS), error));
    for (; room->round <= job->settings.imitation.dagger; room->round++) {
        gt_random own = gt_random_branch(random, STREAM_DAGGER + (uint64_t)room->round);
        if (room->round > 0) {
            GT_TRY(gt_dataset_extend(room->material, &job->settings.dataset, job->model, steps, own,
                                     &job->monitor, error));
        }
        GT_TRY(teach_round(room, gt_random_branch(own, STREAM_SHUFFLE), error));
    }
    return GT_OK;
}

gt_status gt_clone_behaviour(gt_job *job, gt_dataset *material, gt_random random, gt_error *error) {
    classroom room = {.job = job, .material = material};
    gt_status status = teach(&room, random, error);
    for (int index = 0; index < room.count; index++) {
        gt_student_close(&room.candidates[index].student);
        gt_model_free(room.candidates[index].best);
        gt_text_free(&room.candidates[index].log);
    }
    gt_tiled_dataset_free(&room.lessons);
    gt_arena_free(&room.arena);
    return status;
}
