#include "commands/choose_memory.h"

#include "rules/masks.h"
#include "train/input_survey.h"
#include "train/journaled_play.h"

/* From the simplest to the richest: nothing, a few states, and then numbers. */
static const int OFFERS[] = {
    0,
    GT_REMEMBER_CUES,
    GT_REMEMBER_DISCRETE_ACTION,
    GT_REMEMBER_CHANGES,
    GT_REMEMBER_CONTINUOUS_ACTION,
    GT_REMEMBER_EVERYTHING,
};

/* A richer memory must add this share of its lead over random actions, and so many standard errors.
 * Or it must remove this share of the disagreement, and at least that much of it. */
static const double MIN_RETURN_GAIN = 0.05;
static const double STANDARD_ERRORS = 2;
static const double MIN_SHARE_OF_DISAGREEMENT = 1.0 / 3;
static const double MIN_AGREEMENT_GAIN = 0.002;

/* Of at most so many cues, each is also tried alone. */
enum { MAX_SINGLE_CUES = 4 };

typedef struct {
    gt_job *job;
    const gt_memory_trial *trial;
    const gt_spaces *spaces;
    const char *const *names;
    gt_input_behaviour *inputs;
    double random_return;
    int trial_count;

    /* The choice so far. */
    const gt_memory *memory;
    int kinds;
    gt_moments score;
} memory_chooser;

static double squared_standard_error(const gt_moments *score) {
    return score->squares / (score->count * score->count);
}

static bool is_clearly_better(const memory_chooser *chooser, const gt_moments *score,
                              const gt_moments *other) {
    const double gain = score->mean - other->mean;
    if (!chooser->trial->by_return) {
        return gain > fmax(MIN_AGREEMENT_GAIN, MIN_SHARE_OF_DISAGREEMENT * (1 - other->mean));
    }
    const double noise = sqrt(squared_standard_error(score) + squared_standard_error(other));
    const double lead = score->mean - chooser->random_return;
    return gain > fmax(MIN_RETURN_GAIN * lead, STANDARD_ERRORS * noise);
}

/* A memory that has won with the same return in every episode is taken to have solved the task. */
static bool is_unbeatable(const memory_chooser *chooser) {
    if (chooser->trial->by_return) {
        return chooser->kinds != 0 && chooser->score.squares == 0;
    }
    return chooser->score.mean >= 1 - MIN_AGREEMENT_GAIN;
}

/* A new run begins once a trial has shown that its input is good. */
static gt_status run_trial(memory_chooser *chooser, const gt_memory *memory, gt_moments *score,
                           int64_t *steps, gt_error *error) {
    gt_job *job = chooser->job;
    const gt_memory_trial *trial = chooser->trial;
    if (job->run.resuming) {
        GT_TRY(gt_job_begin(job, error));
    }
    const int place[] = {trial->by_return, chooser->trial_count++};
    gt_journal_key key = gt_journal_key_for("memory trial");
    gt_journal_key_add(&key, place, sizeof place);
    gt_play_record record = gt_play_record_for(job->run.journal, key, job->task, trial->teacher);
    const gt_journal_part parts[] = {GT_JOURNAL_VALUE(*score), GT_JOURNAL_VALUE(*steps)};
    if (gt_play_record_read(&record, parts, GT_COUNT(parts))) {
        return gt_journal_is_count(*steps) ? GT_OK : gt_journal_refuse(error);
    }
    GT_TRY(trial->run(trial->context, memory, score, steps, error));
    GT_TRY(gt_job_begin(job, error));
    record.journal = job->run.journal;
    gt_play_record_write(&record, parts, GT_COUNT(parts));
    return GT_OK;
}

/* It leaves `score` empty if no memory of those kinds applies to the task. */
static gt_status try_memory(memory_chooser *chooser, int kinds, gt_memory **memory,
                            gt_moments *score, gt_error *error) {
    gt_job *job = chooser->job;
    GT_TRY(gt_memory_offer(kinds, chooser->spaces, chooser->names, chooser->inputs,
                           &job->inputs.arena, memory, error));
    if (kinds != 0 && (*memory)->size == 0) {
        return GT_OK;
    }
    int64_t steps = 0;
    GT_TRY(run_trial(chooser, *memory, score, &steps, error));
    job->trial_steps += steps;
    return GT_OK;
}

/* Each further cue multiplies the states that a reader must think through. */
static gt_status try_single_cues(memory_chooser *chooser, gt_error *error) {
    int cues[MAX_SINGLE_CUES];
    int count = 0;
    for (int i = 0; i < chooser->spaces->observation_count; i++) {
        if (chooser->inputs[i].is_cue) {
            chooser->inputs[i].is_cue = false;
            cues[count++] = i;
        }
    }
    for (int i = 0; i < count && chooser->memory->size > 1; i++) {
        gt_memory *memory = NULL;
        gt_moments score = {0};
        chooser->inputs[cues[i]].is_cue = true;
        GT_TRY(try_memory(chooser, GT_REMEMBER_CUES, &memory, &score, error));
        chooser->inputs[cues[i]].is_cue = false;
        if (!is_clearly_better(chooser, &chooser->score, &score)) {
            chooser->memory = memory;
        }
    }
    return GT_OK;
}

static gt_status try_offers(memory_chooser *chooser, gt_error *error) {
    for (int i = 0; i < GT_COUNT(OFFERS) && (i == 0 || !is_unbeatable(chooser)); i++) {
        gt_memory *memory = NULL;
        gt_moments score = {0};
        GT_TRY(try_memory(chooser, OFFERS[i], &memory, &score, error));
        if (i == 0 || (score.count > 0 && is_clearly_better(chooser, &score, &chooser->score))) {
            chooser->memory = memory;
            chooser->kinds = OFFERS[i];
            chooser->score = score;
        }
    }
    if (chooser->kinds == GT_REMEMBER_CUES && chooser->memory->size <= MAX_SINGLE_CUES) {
        return try_single_cues(chooser, error);
    }
    return GT_OK;
}

gt_status gt_choose_memory(gt_job *job, const gt_demos *demos, const gt_memory_trial *trial,
                           const gt_memory **memory, gt_error *error) {
    const gt_spaces *spaces = job->task ? &job->task->spaces : &demos->spaces;
    const int count = spaces->observation_count;
    gt_arena *arena = &job->inputs.arena;
    memory_chooser chooser = {
        .job = job,
        .trial = trial,
        .spaces = spaces,
        .names = gt_variable_names(spaces->observation_names, count, spaces->has_action_masks,
                                   false, arena),
        .inputs = GT_NEW(arena, gt_input_behaviour, count),
    };
    GT_TRY(gt_arena_check(arena, error));
    GT_TRY(gt_survey_inputs(job, demos, spaces, chooser.inputs, &chooser.random_return, error));
    GT_TRY(try_offers(&chooser, error));
    *memory = chooser.memory;
    return GT_OK;
}
