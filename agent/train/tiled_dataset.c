/* From samples to tiles. */
#include "train/imitation.h"

#include <stdlib.h>

enum { CHUNK_TILES = GT_CHUNK_SAMPLES / GT_TILE };

/* VIPER's weight (Bastani et al. 2018): how much the worst action would lose against the best. */
static float stakes(const float *scores, int actions, gt_scores kind) {
    float least = scores[0];
    float greatest = scores[0];
    for (int action = 1; action < actions; action++) {
        least = fminf(least, scores[action]);
        greatest = fmaxf(greatest, scores[action]);
    }
    return kind == GT_Q_VALUES ? greatest - least : logf((greatest + 1e-6F) / (least + 1e-6F));
}

static double mean_stakes(const gt_samples *samples, int actions, gt_scores kind) {
    double sum = 0;
    for (int index = 0; index < samples->count; index++) {
        sum += stakes(gt_sample_at(samples, index) + samples->inputs + GT_SAMPLE_SCORES, actions,
                      kind);
    }
    return sum / samples->count;
}

/* rarity: [actions], from zeros */
static void find_rarity(const gt_samples *samples, int actions, float *rarity) {
    int counts[GT_MAX_ACTIONS] = {0};
    for (int index = 0; index < samples->count; index++) {
        counts[(int)gt_sample_at(samples, index)[samples->inputs + GT_SAMPLE_ACTION]]++;
    }
    for (int action = 0; action < actions; action++) {
        rarity[action] = (float)sqrt((double)samples->count / actions / GT_MAX(1, counts[action]));
    }
}

/* `usual` is the mean of the stakes, or 0 to weigh every sample alike. */
static void fill_lane(gt_row *tile, int lane, const float *sample, const gt_model *model,
                      gt_targets targets, double usual, const float *rarity) {
    const int inputs = model->spaces.observation_count;
    const int actions = model->spaces.action_count;
    const float *scores = sample + inputs + GT_SAMPLE_SCORES;
    float x[GT_MAX_OBSERVATIONS];
    gt_model_normalize(model, sample, 1, x, inputs);
    for (int i = 0; i < inputs; i++) {
        tile[i].at[lane] = x[i];
    }
    if (model->spaces.continuous) {
        for (int k = 0, at = inputs; k < actions; k++, at++) {
            tile[at].at[lane] = (scores[k] - model->mean[at]) / model->scale[at];
        }
        return;
    }
    float weight = usual > 0 ? (float)(stakes(scores, actions, targets.scores) / usual) : 1;
    weight *= targets.balanced ? rarity[(int)sample[inputs + GT_SAMPLE_ACTION]] : 1;
    for (int action = 0; action < actions; action++) {
        bool taken = action == (int)sample[inputs + GT_SAMPLE_ACTION];
        tile[inputs + action].at[lane] = weight * (targets.soft ? scores[action] : (float)taken);
    }
}

gt_status gt_tiled_dataset_add(gt_tiled_dataset *lessons, gt_samples *samples,
                               const gt_model *model, gt_targets targets, gt_random *random,
                               gt_error *error) {
    const int actions = model->spaces.action_count;
    const int rows = samples->inputs + actions;
    const int added = samples->count / GT_TILE + (samples->count % GT_TILE > 0);
    const gt_row **tiles =
        realloc(lessons->tiles, (size_t)(lessons->count + added + 1) * sizeof(gt_row *));
    if (!tiles) {
        return GT_NO_MEMORY(error);
    }
    lessons->tiles = tiles;
    const double usual = targets.viper ? mean_stakes(samples, actions, targets.scores) : 0;
    float rarity[GT_MAX_ACTIONS] = {0};
    find_rarity(samples, actions, rarity);
    gt_samples_shuffle(samples, random);

    gt_row *chunk = NULL;
    for (int tile = 0, index = 0; tile < added; tile++) {
        if (tile % CHUNK_TILES == 0) {
            chunk = GT_NEW(&lessons->arena, gt_row, GT_MIN(CHUNK_TILES, added - tile) * rows);
            GT_TRY(gt_arena_check(&lessons->arena, error));
        }
        gt_row *filled = &chunk[tile % CHUNK_TILES * rows];
        for (int lane = 0; lane < GT_TILE && index < samples->count; lane++, index++) {
            fill_lane(filled, lane, gt_sample_at(samples, index), model, targets, usual, rarity);
            gt_samples_release(samples, index);
        }
        /* Amounts have no weight to be 0, so spare lanes repeat the first ones. */
        const int used = model->spaces.continuous && tile + 1 == added
                             ? GT_MAX(1, index - tile * GT_TILE)
                             : GT_TILE;
        for (int at = used * rows; at < GT_TILE * rows; at++) {
            filled[at % rows].at[at / rows] = filled[at % rows].at[at / rows % used];
        }
        tiles[lessons->count++] = filled;
    }
    gt_samples_free(samples);
    return GT_OK;
}

void gt_tiled_dataset_free(gt_tiled_dataset *lessons) {
    free(lessons->tiles);
    gt_arena_free(&lessons->arena);
    *lessons = (gt_tiled_dataset){0};
}
