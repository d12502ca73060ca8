#include "train/imitation/tiled_dataset.h"

#include "data/selection.h"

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

/* targets: [actions] */
static void fill_discrete_targets(const sample_encoder *encoder, const float *sample,
                                  float *targets) {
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
        targets[action] = weight * target;
    }
}

/* targets: [actions] */
static void fill_continuous_targets(const gt_model *model, const float *sample, float *targets) {
    const int inputs = model->spaces.observation_count;
    const float *action = &sample[inputs + GT_SAMPLE_SCORES];
    for (int k = 0; k < model->spaces.action_count; k++) {
        targets[k] = (action[k] - model->mean[inputs + k]) / model->scale[inputs + k];
    }
}

/* A teacher may take an action that the mask forbids. That would have no probability, and so an
 * infinite loss, so it counts as allowed while learning. mask: [actions] */
static void fill_action_mask(const gt_samples *samples, const float *sample, int actions,
                             float *mask) {
    const uint8_t *allowed = gt_sample_allowed(samples, sample);
    const int taken = (int)sample[samples->inputs + GT_SAMPLE_ACTION];
    for (int action = 0; action < actions; action++) {
        mask[action] = !allowed || allowed[action] || action == taken ? 1 : 0;
    }
}

/* The numbers that follow a sample's inputs: its targets, and any action mask. */
static int count_targets(const gt_spaces *spaces) {
    return spaces->has_action_masks ? 2 * spaces->action_count : spaces->action_count;
}

/* inputs: [observation_count]   targets: [count_targets()] */
static void encode_sample(const sample_encoder *encoder, const gt_samples *samples,
                          const float *sample, float *inputs, float *targets) {
    const gt_model *model = encoder->model;
    gt_model_normalize(model, sample, 1, inputs, model->spaces.observation_count);
    if (model->spaces.continuous) {
        fill_continuous_targets(model, sample, targets);
    } else {
        fill_discrete_targets(encoder, sample, targets);
    }
    if (model->spaces.has_action_masks) {
        const int actions = model->spaces.action_count;
        fill_action_mask(samples, sample, actions, &targets[actions]);
    }
}

/* ---- Tiles of shuffled samples ---- */

static void fill_lane(const sample_encoder *encoder, const gt_samples *samples, const float *sample,
                      gt_row *tile, int lane) {
    const gt_spaces *spaces = &encoder->model->spaces;
    float numbers[GT_MAX_OBSERVATIONS + 2 * GT_MAX_ACTIONS];
    encode_sample(encoder, samples, sample, numbers, &numbers[spaces->observation_count]);
    for (int i = 0; i < spaces->observation_count + count_targets(spaces); i++) {
        tile[i].at[lane] = numbers[i];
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

static gt_status add_tiles(gt_tiled_dataset *dataset, gt_samples *samples,
                           const sample_encoder *encoder, gt_random *random, gt_error *error) {
    const gt_model *model = encoder->model;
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

    gt_samples_shuffle(samples, random);

    for (int first = 0; first < new_tiles; first += CHUNK_TILES) {
        const int count = GT_MIN(CHUNK_TILES, new_tiles - first);
        gt_row *chunk = GT_NEW(&dataset->arena, gt_row, count * rows);
        GT_TRY(gt_arena_check(&dataset->arena, error));
        for (int i = 0; i < count; i++) {
            gt_row *tile = &chunk[i * rows];
            fill_tile(encoder, samples, (first + i) * GT_TILE, tile);
            tiles[dataset->count++] = tile;
        }
    }
    return GT_OK;
}

/* ---- Sequences of shuffled episodes ---- */

typedef struct {
    const sample_encoder *encoder;
    gt_selection steps;
    int *starts; /* each episode's first position among those steps */
} episode_reader;

static bool read_step(void *context, int episode, int step, float *inputs, float *targets) {
    const episode_reader *reader = context;
    const float *sample = gt_selection_at(&reader->steps, reader->starts[episode] + step);
    encode_sample(reader->encoder, reader->steps.samples, sample, inputs, targets);
    return true;
}

static gt_status append_batches(gt_tiled_dataset *dataset, const gt_sequences *added,
                                const gt_spaces *spaces, gt_error *error) {
    gt_sequences *all = &dataset->sequences;
    gt_sequence_batch *batches =
        GT_NEW(&dataset->arena, gt_sequence_batch, all->count + added->count);
    GT_TRY(gt_arena_check(&dataset->arena, error));
    for (int i = 0; i < all->count; i++) {
        batches[i] = all->batches[i];
    }
    for (int i = 0; i < added->count; i++) {
        gt_sequence_batch *batch = &batches[all->count++];
        *batch = added->batches[i];
        batch->action_mask_offset =
            spaces->has_action_masks ? GT_STEP_TARGETS + spaces->action_count : 0;
        dataset->count += batch->steps;
    }
    all->batches = batches;
    all->width = added->width;
    all->longest = GT_MAX(all->longest, added->longest);
    all->scored += added->scored;
    return GT_OK;
}

static gt_status add_episodes(gt_tiled_dataset *dataset, const gt_samples *samples,
                              const sample_encoder *encoder, gt_random *random, gt_arena *scratch,
                              gt_error *error) {
    episode_reader reader = {.encoder = encoder, .starts = GT_NEW(scratch, int, samples->count)};
    int *lengths = GT_NEW(scratch, int, samples->count);
    int32_t *order = GT_NEW(scratch, int32_t, samples->count);
    GT_TRY(gt_arena_check(scratch, error));
    GT_TRY(gt_select_samples(&reader.steps, samples, samples->count, true, scratch, error));
    int episodes = 0;
    for (int position = 0; position < samples->count; position++) {
        if (gt_selection_starts_episode(&reader.steps, position)) {
            reader.starts[episodes++] = position;
        }
        lengths[episodes - 1]++;
    }
    gt_random_permutation(random, order, episodes);

    const gt_spaces *spaces = &encoder->model->spaces;
    const gt_episode_source source = {
        .count = episodes,
        .order = order,
        .lengths = lengths,
        .input_count = spaces->observation_count,
        .target_count = count_targets(spaces),
        .read_step = read_step,
        .context = &reader,
    };
    gt_sequences added;
    GT_TRY(gt_sequences_from_episodes(&added, &source, GT_TILE, &dataset->arena, error));
    return append_batches(dataset, &added, spaces, error);
}

gt_status gt_tiled_dataset_add(gt_tiled_dataset *dataset, gt_samples *samples,
                               const gt_model *model, gt_targets targets, gt_random *random,
                               gt_error *error) {
    const int actions = model->spaces.action_count;
    sample_encoder encoder = {.model = model, .targets = targets};
    if (targets.viper) {
        encoder.mean_viper_weight = mean_viper_weight(samples, actions, targets.scores);
    }
    if (targets.balanced) {
        compute_class_weights(samples, actions, encoder.class_weights);
    }
    if (model->policy->memory > 0) {
        gt_arena scratch = {0};
        const gt_status status = add_episodes(dataset, samples, &encoder, random, &scratch, error);
        gt_arena_free(&scratch);
        GT_TRY(status);
    } else {
        GT_TRY(add_tiles(dataset, samples, &encoder, random, error));
    }
    gt_samples_free(samples);
    return GT_OK;
}

void gt_tiled_dataset_free(gt_tiled_dataset *dataset) {
    free(dataset->tiles);
    gt_arena_free(&dataset->arena);
    *dataset = (gt_tiled_dataset){0};
}
