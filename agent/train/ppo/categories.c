#include "train/ppo/categories.h"

/* The categories share this many inputs equally. One with more values folds them onto its share,
 * and the critic tells those apart by the value itself. Beyond that many folds, an observation is
 * taken for a quantity. */
enum { MAX_WIDTH = 512, MAX_FOLDS = 16 };
enum { MAX_BUCKETS = 1 << 14, BUCKETS_PER_COMBINATION = 8 };

/* An observation with two values is its own one-hot code. */
static bool is_category(const gt_env *env, int input) {
    return gt_env_level_count(env, input) > 2;
}

gt_status gt_categories_init(gt_categories *categories, const gt_env *env, gt_arena *arena,
                             gt_error *error) {
    const int inputs = env->spaces.observation_count;
    *categories = (gt_categories){.env = env, .widths = GT_NEW(arena, int, inputs)};
    GT_TRY(gt_arena_check(arena, error));
    int count = 0;
    double combinations = 1;
    for (int i = 0; i < inputs; i++) {
        count += is_category(env, i) ? 1 : 0;
        combinations = fmin(MAX_BUCKETS, combinations * GT_MAX(1, gt_env_level_count(env, i)));
    }
    const int share = MAX_WIDTH / GT_MAX(1, count);
    for (int i = 0; i < inputs; i++) {
        const int levels = gt_env_level_count(env, i);
        if (is_category(env, i) && levels <= MAX_FOLDS * share) {
            categories->widths[i] = GT_MIN(levels, share);
            categories->width += categories->widths[i];
        }
    }
    if (combinations > 1) {
        categories->bucket_count = (int)fmin(MAX_BUCKETS, BUCKETS_PER_COMBINATION * combinations);
        categories->visits = GT_NEW(arena, int64_t, categories->bucket_count);
    }
    return gt_arena_check(arena, error);
}

void gt_categories_encode(const gt_categories *categories, const gt_model *model,
                          const float *normalized, float *one_hot) {
    const gt_env *env = categories->env;
    memset(one_hot, 0, (size_t)categories->width * sizeof *one_hot);
    for (int i = 0; i < env->spaces.observation_count; i++) {
        const int width = categories->widths[i];
        if (width > 0) {
            const double value = model->mean[i] + (double)model->scale[i] * normalized[i];
            const double level = round(value) - gt_env_first_level(env, i);
            /* What --ignore hides is 0, which may be no level. */
            one_hot[(int)fmin(fmax(level, 0), gt_env_level_count(env, i) - 1) % width] = 1;
            one_hot += width;
        }
    }
}

double gt_categories_visit(gt_categories *categories, const float *observation) {
    gt_random hash = {0};
    for (int i = 0; i < categories->env->spaces.observation_count; i++) {
        if (gt_env_level_count(categories->env, i) > 0) {
            hash = gt_random_branch(hash, (uint64_t)llrintf(observation[i]));
        }
    }
    const uint32_t bucket = gt_random_below(&hash, (uint32_t)categories->bucket_count);
    return 1 / sqrt((double)++categories->visits[bucket]);
}
