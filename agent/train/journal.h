/* The results of a run's costly calls, which let --resume skip them. A run is deterministic, so a
 * resumed one goes through the same calls again, and takes from the journal what it finds there:
 *
 *     gt_journal_key key = gt_journal_key_for("fold");
 *     gt_journal_key_add(&key, &fold, sizeof fold);
 *     const gt_journal_part parts[] = {GT_JOURNAL_ARRAY(scores, count), GT_JOURNAL_VALUE(steps)};
 *     if (!gt_journal_read(journal, key, parts, GT_COUNT(parts))) {
 *         GT_TRY(compute(fold, scores, &steps, error));
 *         gt_journal_write(journal, key, parts, GT_COUNT(parts));
 *     }
 *
 * A key must tell a call from all others of its run. The run's settings and inputs are fixed, and
 * need not be in it. A record holds all that the call changes, and any bytes may come back, so
 * check whatever serves as an index or a size.
 *
 * Only the records of earlier processes are found. Any thread may read and write. Nothing here
 * fails a run: a record that is damaged, or could not be written, is computed again. A NULL journal
 * finds nothing and keeps nothing. docs/files.md has the format. */
#ifndef GT_TRAIN_JOURNAL_H
#define GT_TRAIN_JOURNAL_H

#include "data/samples.h"
#include "policy/model.h"
#include "rules/rules.h"

typedef struct gt_journal gt_journal;

/* Records wait in memory until the journal has a file. Returns NULL when out of memory. */
gt_journal *gt_journal_create(const gt_kernel *kernel);
void gt_journal_free(gt_journal *journal);

/* Takes up the records of that file, which it creates if need be, and appends to it from now on. A
 * file of another kernel or version is emptied. No other thread may be using the journal. */
void gt_journal_attach(gt_journal *journal, const char *path);

/* A digest of what a result depends on. */
typedef struct {
    uint64_t hash;
} gt_journal_key;

gt_journal_key gt_journal_key_for(const char *name);
/* The bytes must hold no pointers and no padding. */
void gt_journal_key_add(gt_journal_key *key, const void *bytes, size_t size);
/* The model may be NULL. */
void gt_journal_key_add_model(gt_journal_key *key, const gt_model *model);
void gt_journal_key_add_rules(gt_journal_key *key, const gt_rules *rules);
/* Adds their count, and up to `limit` of them that are evenly spaced. GT_KEY_SAMPLES are enough to
 * tell apart the samples of different episodes. */
enum { GT_KEY_SAMPLES = 1000 };
void gt_journal_key_add_samples(gt_journal_key *key, const gt_samples *samples, int limit);

/* A record is a list of these. */
typedef struct {
    void *data;
    size_t size;
} gt_journal_part;

#define GT_JOURNAL_VALUE(value)                                                                    \
    { &(value), sizeof(value) }
#define GT_JOURNAL_ARRAY(values, count)                                                            \
    { (values), (size_t)(count) * sizeof *(values) }

/* Fills the parts, and returns true, only if there is a record of just their size. */
bool gt_journal_read(const gt_journal *journal, gt_journal_key key, const gt_journal_part *parts,
                     int count);
void gt_journal_write(gt_journal *journal, gt_journal_key key, const gt_journal_part *parts,
                      int count);

/* The same for a call that is quick, and one of many. Its record may wait for those of the next. */
void gt_journal_write_soon(gt_journal *journal, gt_journal_key key, const gt_journal_part *parts,
                           int count);

/* Whether bulky records of that size, such as samples, would leave room for the small ones. */
bool gt_journal_has_room(gt_journal *journal, size_t size);

/* Whether a number that was read can be a count of steps, and sums of such cannot overflow. */
static inline bool gt_journal_is_count(int64_t number) {
    return number >= 0 && number < (INT64_C(1) << 40);
}

/* For a record that has overwritten a call's state, and then proved impossible. */
gt_status gt_journal_refuse(gt_error *error);

/* Reading gives a new model, or NULL. Doubles come back exactly. */
gt_model *gt_journal_read_model(const gt_journal *journal, gt_journal_key key);
void gt_journal_write_model(gt_journal *journal, gt_journal_key key, const gt_model *model);

#endif
