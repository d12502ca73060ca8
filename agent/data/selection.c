#include "data/selection.h"

#include <stdlib.h>

static int compare_keys(const void *first, const void *second) {
    const gt_sample_key *a = first;
    const gt_sample_key *b = second;
    if (a->episode != b->episode) {
        return a->episode - b->episode;
    }
    return a->index - b->index;
}

gt_status gt_select_samples(gt_selection *selection, const gt_samples *samples, int limit,
                            bool by_episode, gt_arena *arena, gt_error *error) {
    *selection = (gt_selection){.samples = samples, .count = GT_MIN(limit, samples->count)};
    if (!by_episode || samples->count == 0) {
        return GT_OK;
    }
    gt_sample_key *keys = GT_NEW(arena, gt_sample_key, samples->count);
    GT_TRY(gt_arena_check(arena, error));
    for (int index = 0; index < samples->count; index++) {
        const float episode = gt_sample_at(samples, index)[samples->inputs + GT_SAMPLE_EPISODE];
        keys[index] = (gt_sample_key){.episode = (int32_t)episode, .index = index};
    }
    qsort(keys, (size_t)samples->count, sizeof *keys, compare_keys);
    selection->keys = keys;
    return GT_OK;
}
