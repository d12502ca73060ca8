#include "data/samples.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

gt_samples gt_samples_empty_for(const gt_spaces *spaces, bool with_scores) {
    const int score_count = with_scores || spaces->continuous ? spaces->action_count : 0;
    gt_samples samples = gt_samples_empty(spaces->observation_count, score_count);
    if (spaces->has_action_masks) {
        samples.mask_offset = samples.width;
        samples.width += (spaces->action_count + (int)sizeof(float) - 1) / (int)sizeof(float);
    }
    return samples;
}

void gt_sample_set_allowed(const gt_samples *samples, float *sample, const uint8_t *allowed,
                           int actions) {
    if (samples->mask_offset == 0) {
        return;
    }
    uint8_t *bytes = (uint8_t *)&sample[samples->mask_offset];
    memset(bytes, 0, (size_t)(samples->width - samples->mask_offset) * sizeof *sample);
    for (int action = 0; action < actions; action++) {
        bytes[action] = !allowed || allowed[action];
    }
}

void gt_sample_action(const gt_spaces *spaces, const float *sample, float *action) {
    const float *labels = &sample[spaces->observation_count];
    if (spaces->continuous) {
        for (int k = 0; k < spaces->action_count; k++) {
            action[k] = labels[GT_SAMPLE_SCORES + k];
        }
    } else {
        *action = (float)spaces->action_start + labels[GT_SAMPLE_ACTION];
    }
}

void gt_sample_set_action(const gt_spaces *spaces, float *sample, const float *action) {
    float *labels = &sample[spaces->observation_count];
    if (spaces->continuous) {
        labels[GT_SAMPLE_ACTION] = 0;
        for (int k = 0; k < spaces->action_count; k++) {
            labels[GT_SAMPLE_SCORES + k] = action[k];
        }
    } else {
        labels[GT_SAMPLE_ACTION] = *action - (float)spaces->action_start;
    }
}

static gt_status add_chunk(gt_samples *samples, gt_error *error) {
    const size_t full_chunks = (size_t)samples->count / GT_CHUNK_SAMPLES;
    float **chunks = realloc(samples->chunks, (full_chunks + 1) * sizeof *chunks);
    if (!chunks) {
        return GT_NO_MEMORY(error);
    }
    samples->chunks = chunks;
    chunks[full_chunks] = malloc((size_t)samples->width * GT_CHUNK_SAMPLES * sizeof(float));
    if (!chunks[full_chunks]) {
        return GT_NO_MEMORY(error);
    }
    return GT_OK;
}

gt_status gt_samples_add(gt_samples *samples, float **sample, gt_error *error) {
    if (samples->count == GT_MAX_SAMPLES) {
        return GT_REFUSE(error, "there are over %d steps; use fewer", GT_MAX_SAMPLES);
    }
    if (samples->count % GT_CHUNK_SAMPLES == 0) {
        GT_TRY(add_chunk(samples, error));
    }
    *sample = gt_sample_at(samples, samples->count++);
    return GT_OK;
}

static gt_status append_copy(gt_samples *samples, const float *sample, int width, gt_error *error) {
    float *copy = NULL;
    GT_TRY(gt_samples_add(samples, &copy, error));
    memcpy(copy, sample, (size_t)width * sizeof *copy);
    return GT_OK;
}

gt_status gt_samples_append(gt_samples *samples, const float *sample, gt_error *error) {
    return append_copy(samples, sample, samples->width, error);
}

gt_status gt_samples_append_all(gt_samples *samples, const gt_samples *more, gt_error *error) {
    for (int index = 0; index < more->count; index++) {
        GT_TRY(gt_samples_append(samples, gt_sample_at(more, index), error));
    }
    return GT_OK;
}

void gt_sample_copy(gt_samples *samples, int index, const float *sample) {
    memmove(gt_sample_at(samples, index), sample, (size_t)samples->width * sizeof *sample);
}

void gt_samples_truncate(gt_samples *samples, int count) {
    const int kept_chunks = (count + GT_CHUNK_SAMPLES - 1) / GT_CHUNK_SAMPLES;
    for (int chunk = kept_chunks; (int64_t)chunk * GT_CHUNK_SAMPLES < samples->count; chunk++) {
        free(samples->chunks[chunk]);
    }
    samples->count = count;
}

void gt_samples_release(gt_samples *samples, int index) {
    if ((index + 1) % GT_CHUNK_SAMPLES == 0) {
        free(samples->chunks[index / GT_CHUNK_SAMPLES]);
        samples->chunks[index / GT_CHUNK_SAMPLES] = NULL;
    }
}

void gt_samples_free(gt_samples *samples) {
    for (int64_t first = 0; first < samples->count; first += GT_CHUNK_SAMPLES) {
        free(samples->chunks[first / GT_CHUNK_SAMPLES]);
    }
    free(samples->chunks);
    *samples = gt_samples_empty_like(samples);
}

gt_status gt_samples_subsample(const gt_samples *samples, int limit, gt_samples *subset,
                               gt_error *error) {
    const int count = GT_MIN(limit, samples->count);
    *subset = gt_samples_empty_like(samples);
    for (int index = 0; index < count; index++) {
        GT_TRY(append_copy(subset, gt_sample_spaced(samples, index, count), samples->width, error));
    }
    return GT_OK;
}

void gt_samples_add_to_moments(const gt_samples *samples, gt_moments *moments) {
    for (int index = 0; index < samples->count; index++) {
        gt_moments_add_rows(moments, gt_sample_at(samples, index), 1, samples->inputs);
    }
}

/* This is the Fisher-Yates shuffle. */
void gt_samples_shuffle(gt_samples *samples, gt_random *random) {
    for (int index = 1; index < samples->count; index++) {
        float *a = gt_sample_at(samples, index);
        float *b = gt_sample_at(samples, (int)gt_random_below(random, (uint32_t)index + 1));
        for (int i = 0; i < samples->width; i++) {
            const float swapped = a[i];
            a[i] = b[i];
            b[i] = swapped;
        }
    }
}

static int count_held_out(double share, int episodes, int available) {
    const int wanted = share > 0 ? (int)fmax(1, round(share * episodes)) : 0;
    return GT_MIN(wanted, available);
}

/* Of the shuffled episodes, the test part takes the first, and the validation part the next. */
static gt_part part_for_rank(int rank, int test_episodes, int validation_episodes) {
    if (rank < test_episodes) {
        return GT_TEST;
    }
    return rank < test_episodes + validation_episodes ? GT_VALIDATION : GT_TRAINING;
}

gt_status gt_samples_split(gt_samples *samples, double validation_share, double test_share,
                           gt_random *random, gt_samples *parts, gt_error *error) {
    const int episodes = samples->episodes;
    const int test_episodes = count_held_out(test_share, episodes, episodes - 1);
    const int validation_episodes =
        count_held_out(validation_share, episodes, episodes - 1 - test_episodes);
    int32_t *ranks = calloc((size_t)episodes + 1, sizeof *ranks);
    if (!ranks) {
        return GT_NO_MEMORY(error);
    }
    gt_random_permutation(random, ranks, episodes);

    const int earlier_episodes =
        parts[GT_TRAINING].episodes + parts[GT_VALIDATION].episodes + parts[GT_TEST].episodes;
    gt_status status = GT_OK;
    for (int index = 0; index < samples->count; index++) {
        float *sample = gt_sample_at(samples, index);
        const int episode = (int)sample[samples->inputs + GT_SAMPLE_EPISODE];
        const gt_part part = part_for_rank(ranks[episode], test_episodes, validation_episodes);
        sample[samples->inputs + GT_SAMPLE_EPISODE] = (float)(earlier_episodes + episode);
        status = append_copy(&parts[part], sample, samples->width, error);
        if (status != GT_OK) {
            break;
        }
        gt_samples_release(samples, index); /* so that the data is never in memory twice */
    }
    parts[GT_TEST].episodes += test_episodes;
    parts[GT_VALIDATION].episodes += validation_episodes;
    parts[GT_TRAINING].episodes += episodes - test_episodes - validation_episodes;
    free(ranks);
    gt_samples_free(samples);
    return status;
}

/* The squares of a sine and a cosine add up to 1 within this, in that many samples. */
static const double CIRCLE_TOLERANCE = 1e-5;
enum { CIRCLE_STATES = 200 };

bool gt_samples_lie_on_circle(const gt_samples *samples, int first, int second) {
    const int count = GT_MIN(CIRCLE_STATES, samples->count);
    for (int index = 0; index < count; index++) {
        const float *state = gt_sample_spaced(samples, index, count);
        if (fabs(hypot((double)state[first], (double)state[second]) - 1) > CIRCLE_TOLERANCE) {
            return false;
        }
    }
    return true;
}
