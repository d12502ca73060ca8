/* What PPO makes of discrete observations. The critic reads each one-hot, since neighbouring values
 * of a category have nothing in common. And a step earns a bonus if its combination of discrete
 * values has rarely been seen, which leads the policy to sparse rewards. */
#ifndef GT_TRAIN_PPO_CATEGORIES_H
#define GT_TRAIN_PPO_CATEGORIES_H

#include "env/env.h"
#include "policy/model.h"

typedef struct {
    const gt_env *env;
    int *widths; /* [observation_count]: the one-hot inputs of each, which may be 0 */
    int width;   /* their sum */
    /* [bucket_count]: how often the combinations that hash to each were seen. Without a discrete
     * observation, there are no buckets. */
    int64_t *visits;
    int bucket_count;
} gt_categories;

gt_status gt_categories_init(gt_categories *categories, const gt_env *env, gt_arena *arena,
                             gt_error *error);

/* normalized: [observation_count], as `model` reads them   one_hot: [width] */
void gt_categories_encode(const gt_categories *categories, const gt_model *model,
                          const float *normalized, float *one_hot);

/* Counts a visit, and returns 1 / sqrt(visits). There must be buckets. */
double gt_categories_visit(gt_categories *categories, const float *observation);

#endif
