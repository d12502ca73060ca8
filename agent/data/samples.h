/* A store of observations, each labelled with the action that a teacher took. The samples lie in
 * chunks, so that the store grows without copying, and can be freed piece by piece as it is read.
 */
#ifndef GT_DATA_SAMPLES_H
#define GT_DATA_SAMPLES_H

#include "base/error.h"
#include "base/moments.h"
#include "env/spaces.h"

/* A sample is a row of floats: the observation, and then its labels at these offsets. */
enum {
    GT_SAMPLE_ACTION,  /* the index of a discrete action, or 0 */
    GT_SAMPLE_EPISODE, /* the number of its episode */
    GT_SAMPLE_SCORES,  /* from here on: any probabilities or Q-values, or the continuous action */
};

enum {
    GT_CHUNK_SAMPLES = 1 << 13,
    GT_MAX_EPISODES = 1 << 24, /* so that an episode's number is exact as a float */
    GT_MAX_SAMPLES = INT32_MAX - 1,
};

typedef struct {
    int inputs; /* the floats in an observation */
    int width;  /* the floats in a sample */
    /* The last floats of a sample hold the bytes of its action mask, from this index on. It is 0 if
     * the samples have no masks. */
    int mask_offset;
    int count;
    /* Episodes are numbered from 0. gt_samples_split() adds to each number the count of episodes
     * that the parts had before, so that no two of theirs share one. */
    int episodes;
    float **chunks; /* each is [GT_CHUNK_SAMPLES][width] */
} gt_samples;

/* An empty store whose samples have that many floats from GT_SAMPLE_SCORES on. */
static inline gt_samples gt_samples_empty(int inputs, int score_count) {
    return (gt_samples){.inputs = inputs, .width = inputs + GT_SAMPLE_SCORES + score_count};
}

/* An empty store whose samples are laid out as those of `other`. */
static inline gt_samples gt_samples_empty_like(const gt_samples *other) {
    return (gt_samples){
        .inputs = other->inputs, .width = other->width, .mask_offset = other->mask_offset};
}

/* An empty store for the observations, actions and any action masks of those spaces. `with_scores`
 * leaves room for a teacher's probabilities or Q-values. */
gt_samples gt_samples_empty_for(const gt_spaces *spaces, bool with_scores);

static inline float *gt_sample_at(const gt_samples *samples, int index) {
    return &samples->chunks[index / GT_CHUNK_SAMPLES][index % GT_CHUNK_SAMPLES * samples->width];
}

/* Sample `index` of a subset of `count` that is evenly spaced over the store. */
static inline float *gt_sample_spaced(const gt_samples *samples, int index, int count) {
    return gt_sample_at(samples, (int)((int64_t)index * samples->count / count));
}

/* These get and set a sample's action, in the form that the environment takes.
 * action: [gt_action_width(spaces)] */
void gt_sample_action(const gt_spaces *spaces, const float *sample, float *action);
void gt_sample_set_action(const gt_spaces *spaces, float *sample, const float *action);

/* A sample's action mask, or NULL if the samples have none. */
static inline const uint8_t *gt_sample_allowed(const gt_samples *samples, const float *sample) {
    return samples->mask_offset > 0 ? (const uint8_t *)&sample[samples->mask_offset] : NULL;
}

/* Does nothing if the samples have no masks. allowed: [actions], or NULL to allow all */
void gt_sample_set_allowed(const gt_samples *samples, float *sample, const uint8_t *allowed,
                           int actions);

/* Appends a sample, which is left for the caller to fill. */
gt_status gt_samples_add(gt_samples *samples, float **sample, gt_error *error);

/* Appends a copy of a sample that is at least as wide, or of each sample of such a store. */
gt_status gt_samples_append(gt_samples *samples, const float *sample, gt_error *error);
gt_status gt_samples_append_all(gt_samples *samples, const gt_samples *more, gt_error *error);

/* Overwrites sample `index` with another, which may be itself. */
void gt_sample_copy(gt_samples *samples, int index, const float *sample);

/* Keeps the first `count` samples. */
void gt_samples_truncate(gt_samples *samples, int count);

/* Says that the samples up to `index` will not be read again. Called for each sample in turn, it
 * frees every chunk after its last sample. */
void gt_samples_release(gt_samples *samples, int index);

/* Leaves the store empty, and ready for more samples. */
void gt_samples_free(gt_samples *samples);

/* Sets `subset` to a copy of up to `limit` evenly spaced samples. */
gt_status gt_samples_subsample(const gt_samples *samples, int limit, gt_samples *subset,
                               gt_error *error);

/* Adds every observation to the running moments of each input. moments: [inputs] */
void gt_samples_add_to_moments(const gt_samples *samples, gt_moments *moments);

/* Whether two inputs are the sine and the cosine of one angle, in either order. */
bool gt_samples_lie_on_circle(const gt_samples *samples, int first, int second);

void gt_samples_shuffle(gt_samples *samples, gt_random *random);

typedef enum { GT_TRAINING, GT_VALIDATION, GT_TEST, GT_PARTS } gt_part;

/* Empties `samples` by appending each whole episode to a random part. A part with a share above 0
 * gets at least one episode, as long as training keeps one. parts: [GT_PARTS] */
gt_status gt_samples_split(gt_samples *samples, double validation_share, double test_share,
                           gt_random *random, gt_samples *parts, gt_error *error);

#endif
