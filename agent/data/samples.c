#include "data/samples.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void gt_sample_action(const gt_spaces *spaces, const float *sample, float *action) {
    const float *extras = &sample[spaces->observation_count];
    *action = (float)spaces->action_start + extras[GT_SAMPLE_ACTION];
    for (int k = 0; spaces->continuous && k < spaces->action_count; k++) {
        action[k] = extras[GT_SAMPLE_SCORES + k];
    }
}

void gt_sample_set_action(const gt_spaces *spaces, float *sample, const float *action) {
    float *extras = &sample[spaces->observation_count];
    extras[GT_SAMPLE_ACTION] = spaces->continuous ? 0 : *action - (float)spaces->action_start;
    for (int k = 0; spaces->continuous && k < spaces->action_count; k++) {
        extras[GT_SAMPLE_SCORES + k] = action[k];
    }
}

gt_status gt_samples_add(gt_samples *samples, float **sample, gt_error *error) {
    if (samples->count == GT_MAX_SAMPLES) {
        return GT_REFUSE(error, "there are over %d steps; use fewer", GT_MAX_SAMPLES);
    }
    if (samples->count % GT_CHUNK_SAMPLES == 0) {
        size_t used = (size_t)samples->count / GT_CHUNK_SAMPLES;
        float **chunks = realloc(samples->chunks, (used + 1) * sizeof *chunks);
        if (!chunks) {
            return GT_NO_MEMORY(error);
        }
        samples->chunks = chunks;
        chunks[used] = malloc((size_t)samples->width * GT_CHUNK_SAMPLES * sizeof(float));
        if (!chunks[used]) {
            return GT_NO_MEMORY(error);
        }
    }
    *sample = gt_sample_at(samples, samples->count++);
    return GT_OK;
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
    *samples = (gt_samples){.inputs = samples->inputs, .width = samples->width};
}

gt_status gt_samples_thin(const gt_samples *samples, int limit, gt_samples *thinned,
                          gt_error *error) {
    const int count = GT_MIN(limit, samples->count);
    *thinned = (gt_samples){.inputs = samples->inputs, .width = samples->width};
    for (int index = 0; index < count; index++) {
        float *copy = NULL;
        GT_TRY(gt_samples_add(thinned, &copy, error));
        memcpy(copy, gt_sample_spaced(samples, index, count),
               (size_t)samples->width * sizeof *copy);
    }
    return GT_OK;
}

void gt_samples_observe(const gt_samples *samples, gt_moments *observed) {
    for (int index = 0; index < samples->count; index++) {
        gt_moments_add_rows(observed, gt_sample_at(samples, index), 1, samples->inputs);
    }
}

void gt_samples_shuffle(gt_samples *samples, gt_random *random) {
    for (int index = 1; index < samples->count; index++) {
        float *a = gt_sample_at(samples, index);
        float *b = gt_sample_at(samples, (int)gt_random_below(random, (uint32_t)index + 1));
        for (int i = 0; i < samples->width; i++) {
            float kept = a[i];
            a[i] = b[i];
            b[i] = kept;
        }
    }
}

static int episodes_for(double share, int episodes, int available) {
    int wanted = share > 0 ? (int)fmax(1, round(share * episodes)) : 0;
    return GT_MIN(wanted, available);
}

gt_status gt_samples_split(gt_samples *samples, double validation_share, double test_share,
                           gt_random *random, gt_samples *parts, gt_error *error) {
    const int episodes = samples->episodes;
    const int test = episodes_for(test_share, episodes, episodes - 1);
    const int validation = episodes_for(validation_share, episodes, episodes - 1 - test);
    int32_t *rank = calloc((size_t)episodes + 1, sizeof *rank);
    if (!rank) {
        return GT_NO_MEMORY(error);
    }
    gt_random_permutation(random, rank, episodes);
    gt_status status = GT_OK;
    for (int index = 0; status == GT_OK && index < samples->count; index++) {
        const float *sample = gt_sample_at(samples, index);
        int place = rank[(int)sample[samples->inputs + GT_SAMPLE_EPISODE]];
        gt_part part = place < test                ? GT_TEST
                       : place < test + validation ? GT_VALIDATION
                                                   : GT_TRAINING;
        float *copy = NULL;
        status = gt_samples_add(&parts[part], &copy, error);
        if (status == GT_OK) {
            memcpy(copy, sample, (size_t)samples->width * sizeof *copy);
            gt_samples_release(samples, index);
        }
    }
    parts[GT_TEST].episodes += test;
    parts[GT_VALIDATION].episodes += validation;
    parts[GT_TRAINING].episodes += episodes - test - validation;
    free(rank);
    gt_samples_free(samples);
    return status;
}
