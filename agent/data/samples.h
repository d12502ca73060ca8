/* Observations with the action that a teacher took. They lie in chunks, so that the store grows
 * without copying, and can be freed while it is read. */
#ifndef GT_DATA_SAMPLES_H
#define GT_DATA_SAMPLES_H

#include "base/error.h"
#include "base/moments.h"
#include "env/spaces.h"

/* What follows the observation in a sample. The scores are a teacher's probabilities or Q-values,
 * or a continuous action's amounts.
 */
enum { GT_SAMPLE_ACTION, GT_SAMPLE_EPISODE, GT_SAMPLE_SCORES };

/* An episode's number must be exact as a float. */
enum { GT_CHUNK_SAMPLES = 1 << 13, GT_MAX_EPISODES = 1 << 24, GT_MAX_SAMPLES = INT32_MAX - 1 };

typedef struct {
    int inputs;
    int width; /* of a sample */
    int count;
    int episodes; /* they are numbered from 0, except in a part that was dealt */
    float **chunks;
} gt_samples;

static inline gt_samples gt_samples_empty(int inputs, int scores) {
    return (gt_samples){.inputs = inputs, .width = inputs + GT_SAMPLE_SCORES + scores};
}

/* With room for the actions of those spaces. */
static inline gt_samples gt_samples_of(const gt_spaces *spaces) {
    return gt_samples_empty(spaces->observation_count,
                            spaces->continuous ? spaces->action_count : 0);
}

static inline float *gt_sample_at(const gt_samples *samples, int index) {
    return &samples->chunks[index / GT_CHUNK_SAMPLES][index % GT_CHUNK_SAMPLES * samples->width];
}

/* Sample `index` of `count` that lie evenly over the whole. */
static inline float *gt_sample_spaced(const gt_samples *samples, int index, int count) {
    return gt_sample_at(samples, (int)((int64_t)index * samples->count / count));
}

/* A sample's action as the task takes it, and back. action: [action width] */
void gt_sample_action(const gt_spaces *spaces, const float *sample, float *action);
void gt_sample_set_action(const gt_spaces *spaces, float *sample, const float *action);

/* Makes room for one more sample. */
gt_status gt_samples_add(gt_samples *samples, float **sample, gt_error *error);

/* Frees the chunk of sample `index` if it is that chunk's last. */
void gt_samples_release(gt_samples *samples, int index);

/* Leaves it empty and usable. */
void gt_samples_free(gt_samples *samples);

/* Sets `thinned` to a copy of up to `limit` of them, evenly spaced. */
gt_status gt_samples_thin(const gt_samples *samples, int limit, gt_samples *thinned,
                          gt_error *error);

/* observed: [inputs], added to */
void gt_samples_observe(const gt_samples *samples, gt_moments *observed);

void gt_samples_shuffle(gt_samples *samples, gt_random *random);

typedef enum { GT_TRAINING, GT_VALIDATION, GT_TEST, GT_PARTS } gt_part;

/* Moves whole episodes, chosen at random, to the end of each part. A part with a share above 0 gets
 * at least one, as long as training keeps one. parts: [GT_PARTS] */
gt_status gt_samples_split(gt_samples *samples, double validation_share, double test_share,
                           gt_random *random, gt_samples *parts, gt_error *error);

#endif
