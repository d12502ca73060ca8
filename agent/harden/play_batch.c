#include "harden/play_batch.h"

#include "train/journaled_play.h"

/* A batch's record has its steps and its returns. */
enum { BATCH_PARTS = 2 };

static gt_status play_in_task(gt_evaluator *evaluator, const gt_rules_batch *batch, int64_t *steps,
                              gt_error *error) {
    const gt_env *env = evaluator->env;
    if (env->def.concurrent) {
        return gt_play_rules_in_threads(batch, env, evaluator->threads, steps, error);
    }
    if (!evaluator->vector.env) {
        const int slots = gt_env_play_slots(env, GT_PLAY_SLOTS);
        GT_TRY(gt_vector_open(&evaluator->vector, env, slots, &evaluator->arena, error));
    }
    return gt_play_rules(batch, &evaluator->vector, steps, error);
}

/* Plays a few episodes twice, in a vector of its own. */
static gt_status check_for_state(gt_evaluator *evaluator, gt_rules *rules, gt_error *error) {
    enum { EPISODES = 4 };
    double returns[EPISODES] = {0};
    gt_samples states = gt_samples_empty_for(evaluator->spaces, false);
    const gt_rules_batch batch = {.rules = &rules,
                                  .count = 1,
                                  .plan = {.first_seed = evaluator->first_seed,
                                           .episodes = EPISODES,
                                           .monitor = evaluator->monitor,
                                           .returns = returns},
                                  .states = &states};
    gt_journal_key digests[2] = {{0}};
    gt_vector vector;
    gt_status status =
        gt_vector_open(&vector, evaluator->env, gt_env_play_slots(evaluator->env, EPISODES),
                       &evaluator->arena, error);
    for (int i = 0; i < GT_COUNT(digests) && status == GT_OK; i++) {
        int64_t steps = 0;
        status = gt_play_rules(&batch, &vector, &steps, error);
        gt_journal_key_add(&digests[i], returns, sizeof returns);
        gt_journal_key_add_samples(&digests[i], &states, states.count);
        gt_samples_free(&states);
    }
    gt_vector_close(&vector);
    evaluator->has_checked_state = true;
    evaluator->keeps_state = digests[0].hash != digests[1].hash;
    return status;
}

/* The steps so far tell a batch from all others. */
static gt_play_record record_of(const gt_evaluator *evaluator, const gt_rules_batch *batch) {
    const gt_env *env = evaluator->env;
    /* A native task gives its states as quickly as the journal would. */
    if (!evaluator->journal || evaluator->keeps_state || (batch->states && env->def.concurrent)) {
        return (gt_play_record){0};
    }
    gt_journal_key key = evaluator->key;
    gt_journal_key_add(&key, &evaluator->steps, sizeof evaluator->steps);
    for (int i = 0; i < batch->count; i++) {
        gt_journal_key_add_rules(&key, batch->rules[i]);
    }
    gt_play_record record = gt_play_record_for(evaluator->journal, key, env, NULL);
    record.is_quick = !batch->states;
    return record;
}

/* Sets `is_stored` to whether the journal has the batch, and the task may be spared it. */
static gt_status read_batch(gt_evaluator *evaluator, const gt_rules_batch *batch,
                            const gt_play_record *record, const gt_journal_part parts[BATCH_PARTS],
                            bool *is_stored, gt_error *error) {
    *is_stored = batch->states
                     ? gt_play_record_read_samples(record, parts, BATCH_PARTS, batch->states)
                     : gt_play_record_read(record, parts, BATCH_PARTS);
    if (*is_stored && !evaluator->env->def.concurrent && !evaluator->has_checked_state) {
        GT_TRY(check_for_state(evaluator, batch->rules[0], error));
        *is_stored = !evaluator->keeps_state;
    }
    if (!*is_stored && batch->states) {
        gt_samples_free(batch->states);
    }
    return GT_OK;
}

gt_status gt_play_batch(gt_evaluator *evaluator, const gt_rules_batch *batch, gt_error *error) {
    int64_t steps = 0;
    const gt_play_record record = record_of(evaluator, batch);
    const gt_journal_part parts[BATCH_PARTS] = {
        GT_JOURNAL_VALUE(steps), GT_JOURNAL_ARRAY(batch->plan.returns, batch->plan.episodes)};
    bool is_stored = false;
    GT_TRY(read_batch(evaluator, batch, &record, parts, &is_stored, error));
    if (is_stored && (!gt_journal_is_count(steps) || steps < batch->plan.episodes)) {
        return gt_journal_refuse(error);
    }
    if (!is_stored) {
        GT_TRY(play_in_task(evaluator, batch, &steps, error));
        if (batch->states) {
            gt_play_record_write_samples(&record, parts, BATCH_PARTS, batch->states);
        } else {
            gt_play_record_write(&record, parts, BATCH_PARTS);
        }
    }
    evaluator->steps += steps;
    return gt_monitor_advance(evaluator->monitor, steps, error);
}
