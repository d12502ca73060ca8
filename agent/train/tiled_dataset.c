#include "train/tiled_dataset.h"

#include <stdlib.h>

/* Tiles are allocated in chunks while the samples' own chunks are freed, so that the data is never
 * in memory twice. */
enum { CHUNK_TILES = GT_CHUNK_SAMPLES / GT_TILE };

/* It keeps the logarithm of a probability of zero finite. */
static const float PROBABILITY_EPSILON = 1e-6F;

/* What turns a sample into a lane of a tile. */
typedef struct {
    const gt_model *model;
    gt_targets targets;
    double mean_viper_weight;            /* 0 without VIPER's weights */
    float class_weights[GT_MAX_ACTIONS]; /* set only if the targets are balanced */
} sample_encoder;

/* VIPER's weight (Bastani et al. 2018): how much the worst action would lose against the best. */
static float viper_weight(const float *scores, int actions, gt_scores kind) {
    float min = scores[0];
    float max = scores[0];
    for (int action = 1; action < actions; action++) {
        min = fminf(min, scores[action]);
        max = fmaxf(max, scores[action]);
    }
    if (kind == GT_Q_VALUES) {
        return max - min;
    }
    return logf((max + PROBABILITY_EPSILON) / (min + PROBABILITY_EPSILON));
}

static double mean_viper_weight(const gt_samples *samples, int actions, gt_scores kind) {
    double sum = 0;
    for (int index = 0; index < samples->count; index++) {
        const float *scores = &gt_sample_at(samples, index)[samples->inputs + GT_SAMPLE_SCORES];
        sum += viper_weight(scores, actions, kind);
    }
    return sum / samples->count;
}

/* The square roots of scikit-learn's "balanced" class weights.   weights: [actions] */
static void compute_class_weights(const gt_samples *samples, int actions, float *weights) {
    int counts[GT_MAX_ACTIONS] = {0};
    for (int index = 0; index < samples->count; index++) {
        const int action = (int)gt_sample_at(samples, index)[samples->inputs + GT_SAMPLE_ACTION];
        counts[action]++;
    }
    for (int action = 0; action < actions; action++) {
        weights[action] = (float)sqrt((double)samples->count / actions / GT_MAX(1, counts[action]));
    }
}

/* rows: [actions] */
static void fill_discrete_targets(const sample_encoder *encoder, const float *sample, gt_row *rows,
                                  int lane) {
    const gt_spaces *spaces = &encoder->model->spaces;
    const float *scores = &sample[spaces->observation_count + GT_SAMPLE_SCORES];
    const int taken = (int)sample[spaces->observation_count + GT_SAMPLE_ACTION];
    float weight = 1;
    if (encoder->mean_viper_weight > 0) {
        weight = (float)(viper_weight(scores, spaces->action_count, encoder->targets.scores) /
                         encoder->mean_viper_weight);
    }
    if (encoder->targets.balanced) {
        weight *= encoder->class_weights[taken];
    }
    for (int action = 0; action < spaces->action_count; action++) {
        const float one_hot = action == taken ? 1 : 0;
        const float target = encoder->targets.soft ? scores[action] : one_hot;
        rows[action].at[lane] = weight * target;
    }
}

/* rows: [actions] */
static void fill_continuous_targets(const gt_model *model, const float *sample, gt_row *rows,
                                    int lane) {
    const int inputs = model->spaces.observation_count;
    const float *action = &sample[inputs + GT_SAMPLE_SCORES];
    for (int k = 0; k < model->spaces.action_count; k++) {
        rows[k].at[lane] = (action[k] - model->mean[inputs + k]) / model->scale[inputs + k];
    }
}

/* A teacher may take an action that the mask forbids. That would have no probability, and so an
 * infinite loss, so it counts as allowed while learning. rows: [actions] */
static void fill_action_mask(const gt_samples *samples, const float *sample, int actions,
                             gt_row *rows, int lane) {
    const uint8_t *allowed = gt_sample_allowed(samples, sample);
    const int taken = (int)sample[samples->inputs + GT_SAMPLE_ACTION];
    for (int action = 0; action < actions; action++) {
        rows[action].at[lane] = !allowed || allowed[action] || action == taken ? 1 : 0;
    }
}

static void fill_lane(const sample_encoder *encoder, const gt_samples *samples, const float *sample,
                      gt_row *tile, int lane) {
    const gt_model *model = encoder->model;
    const int inputs = model->spaces.observation_count;
    float normalized[GT_MAX_OBSERVATIONS];
    gt_model_normalize(model, sample, 1, normalized, inputs);
    for (int i = 0; i < inputs; i++) {
        tile[i].at[lane] = normalized[i];
    }
    if (model->spaces.continuous) {
        fill_continuous_targets(model, sample, &tile[inputs], lane);
    } else {
        fill_discrete_targets(encoder, sample, &tile[inputs], lane);
    }
    if (model->spaces.has_action_masks) {
        const int actions = model->spaces.action_count;
        fill_action_mask(samples, sample, actions, &tile[inputs + actions], lane);
    }
}

/* Moves up to GT_TILE samples, from `first` on, into a tile of zeros. */
static void fill_tile(const sample_encoder *encoder, gt_samples *samples, int first, gt_row *tile) {
    const gt_spaces *spaces = &encoder->model->spaces;
    const int used = GT_MIN(GT_TILE, samples->count - first);
    for (int lane = 0; lane < used; lane++) {
        fill_lane(encoder, samples, gt_sample_at(samples, first + lane), tile, lane);
        gt_samples_release(samples, first + lane);
    }
    /* Spare lanes of discrete targets have a weight of zero. Continuous targets have no weight, so
     * their spare lanes repeat the used ones. */
    if (spaces->continuous) {
        for (int row = 0; row < samples->inputs + spaces->action_count; row++) {
            for (int lane = used; lane < GT_TILE; lane++) {
                tile[row].at[lane] = tile[row].at[lane - used];
            }
        }
    }
}

gt_status gt_tiled_dataset_add(gt_tiled_dataset *dataset, gt_samples *samples,
                               const gt_model *model, gt_targets targets, gt_random *random,
                               gt_error *error) {
    const int actions = model->spaces.action_count;
    int rows = samples->inputs + actions;
    if (model->spaces.has_action_masks) {
        dataset->action_mask_offset = rows;
        rows += actions;
    }
    const int new_tiles = (int)(((int64_t)samples->count + GT_TILE - 1) / GT_TILE);
    /* One spare pointer keeps the size above zero, for which realloc() may return NULL. */
    const gt_row **tiles =
        realloc(dataset->tiles, (size_t)(dataset->count + new_tiles + 1) * sizeof(gt_row *));
    if (!tiles) {
        return GT_NO_MEMORY(error);
    }
    dataset->tiles = tiles;

    sample_encoder encoder = {.model = model, .targets = targets};
    if (targets.viper) {
        encoder.mean_viper_weight = mean_viper_weight(samples, actions, targets.scores);
    }
    if (targets.balanced) {
        compute_class_weights(samples, actions, encoder.class_weights);
    }
    gt_samples_shuffle(samples, random);

    for (int first = 0; first < new_tiles; first += CHUNK_TILES) {
        const int count = GT_MIN(CHUNK_TILES, new_tiles - first);
        gt_row *chunk = GT_NEW(&dataset->arena, gt_row, count * rows);
        GT_TRY(gt_arena_check(&dataset->arena, error));
        for (int i = 0; i < count; i++) {
            gt_row *tile = &chunk[i * rows];
            fill_tile(&encoder, samples, (first + i) * GT_TILE, tile);
            tiles[dataset->count++] = tile;
        }
    }
    gt_samples_free(samples);
    return GT_OK;
}

void gt_tiled_dataset_free(gt_tiled_dataset *dataset) {
    free(dataset->tiles);
    gt_arena_free(&dataset->arena);
    *dataset = (gt_tiled_dataset){0};
}
