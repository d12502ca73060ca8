/* Playing episodes and asking a teacher through a run's journal. A task or a teacher must not come
 * out of a resumed run with other notes, or in another state, for the calls that it was spared. */
#ifndef GT_TRAIN_JOURNALED_PLAY_H
#define GT_TRAIN_JOURNALED_PLAY_H

#include "rollout/demonstrate.h"
#include "train/run.h"

/* The place in the journal of one call that uses a task, a teacher or both. */
typedef struct {
    gt_journal *journal; /* may be NULL */
    gt_journal_key key;
    const gt_env *env;         /* may be NULL */
    const gt_teacher *teacher; /* may be NULL */
    gt_journal_key notes;      /* a digest of theirs before the call */
    bool is_quick;             /* The caller may set it, for gt_journal_write_soon(). */
} gt_play_record;

gt_play_record gt_play_record_for(gt_journal *journal, gt_journal_key key, const gt_env *env,
                                  const gt_teacher *teacher);

/* These are as the journal's own, and keep the teacher's history too. A call that gave rise to a
 * note is not written, so that it does so again. `count` is at most GT_MAX_PLAY_PARTS. */
enum { GT_MAX_PLAY_PARTS = 4 };
bool gt_play_record_read(const gt_play_record *record, const gt_journal_part *parts, int count);
void gt_play_record_write(const gt_play_record *record, const gt_journal_part *parts, int count);

/* The same, for a call that also fills an empty store with samples of the record's task. */
bool gt_play_record_read_samples(const gt_play_record *record, const gt_journal_part *parts,
                                 int count, gt_samples *samples);
void gt_play_record_write_samples(const gt_play_record *record, const gt_journal_part *parts,
                                  int count, const gt_samples *samples);

/* As gt_score_model(), for a plan that sets only its first seed, its episodes and its monitor. With
 * `transfer_notes`, it is as gt_score_transfer(). */
gt_status gt_journaled_score(gt_journal *journal, const gt_model *model, gt_mode mode,
                             const gt_env *env, const gt_episode_plan *plan, gt_score *score,
                             gt_text *transfer_notes, gt_error *error);

/* As gt_demonstrate(), or with 0 episodes as gt_demonstrate_steps(). `samples` is empty or NULL. */
gt_status gt_journaled_demonstrate(gt_journal *journal, const gt_demonstration *demonstration,
                                   int64_t first_seed, int episodes, int64_t steps,
                                   gt_samples *samples, gt_score *score, gt_error *error);

/* A teacher whose answers go through the journal of a run, once that has started. */
typedef struct {
    gt_teacher teacher;
    const gt_teacher *inner;
    const gt_spaces *spaces;
    const gt_run *run;
} gt_journaled_teacher;

/* Returns `teacher` itself, which may be NULL, unless it is an outside one whose answers depend on
 * nothing but the query. `wrapper` must outlive the result. */
const gt_teacher *gt_teacher_with_journal(const gt_teacher *teacher, const gt_env *env,
                                          const gt_run *run, gt_journaled_teacher *wrapper);

#endif
