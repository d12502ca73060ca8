/* Some samples of a store, in the order in which a model is to read them. */
#ifndef GT_DATA_SELECTION_H
#define GT_DATA_SELECTION_H

#include "base/arena.h"
#include "data/samples.h"

typedef struct {
    int32_t episode;
    int32_t index; /* in the store */
} gt_sample_key;

typedef struct {
    const gt_samples *samples;
    int count;
    gt_sample_key *keys; /* [count], or NULL if the samples are evenly spaced */
} gt_selection;

/* Selects up to `limit` samples. They are evenly spaced over the store, unless `by_episode`. Then
 * they are the first episodes, one after another, and only the last may be cut short. A model with
 * memory needs that, since episodes that were played side by side are interleaved in the store. */
gt_status gt_select_samples(gt_selection *selection, const gt_samples *samples, int limit,
                            bool by_episode, gt_arena *arena, gt_error *error);

static inline const float *gt_selection_at(const gt_selection *selection, int position) {
    if (selection->keys) {
        return gt_sample_at(selection->samples, selection->keys[position].index);
    }
    return gt_sample_spaced(selection->samples, position, selection->count);
}

/* Whether a sample does not continue the one before it. No spaced sample does. */
static inline bool gt_selection_starts_episode(const gt_selection *selection, int position) {
    const gt_sample_key *keys = selection->keys;
    return !keys || position == 0 || keys[position].episode != keys[position - 1].episode;
}

#endif
