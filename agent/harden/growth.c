#include "harden/growth.h"

#include "base/floats.h"
#include "policy/actor.h"
#include "policy/cascade/cascade.h"
#include "policy/cascade/edit.h"
#include "policy/cascade/soften.h"
#include "rules/evaluate.h"

#include <string.h>

enum { DRAWS = 1000 };
/* One growth in this many splits a leaf of the feature tree instead. */
enum { FEATURE_SPLITS = 4 };

typedef struct {
    int stage, leaf;
    int action; /* of the new leaf, if it is one of the last tree */
} split;

static gt_status find_split(const gt_rules *rules, const gt_model *soft, const gt_samples *taught,
                            gt_random *random, gt_arena *arena, split *place, gt_error *error) {
    const gt_cascade *cascade = (const gt_cascade *)soft->policy;
    const float *sample = NULL;
    int draws = 0;
    float taken = 0;
    do {
        sample = gt_sample_at(taught, (int)gt_random_below(random, (uint32_t)taught->count));
        place->action = (int)sample[taught->inputs + GT_SAMPLE_ACTION];
        gt_rules_act(rules, sample, NULL, &taken);
    } while (++draws < DRAWS && (int)taken - soft->spaces.action_start == place->action);
    gt_actor reader;
    GT_TRY(gt_actor_open(&reader, soft, GT_MODE_HARD, 1, arena, error));
    gt_actor_act(&reader, 0, sample);
    place->stage = gt_random_below(random, FEATURE_SPLITS) == 0 ? 0 : cascade->stage_count - 1;
    place->leaf = gt_argmax(gt_cascade_traffic(reader.scratch, place->stage),
                            cascade->stages[place->stage].tree.topology.leaves);
    return GT_OK;
}

/* Into the top left of a map that is no smaller. */
static void copy_map(gt_affine to, gt_affine from) {
    for (int row = 0; row < from.outputs; row++) {
        memcpy(&to.weights[row * (to.biased + to.inputs)],
               &from.weights[row * (from.biased + from.inputs)],
               (size_t)(from.biased + from.inputs) * sizeof(float));
    }
}

static void fill(const gt_cascade *to, const gt_cascade *from, split place, gt_random *random) {
    const gt_stage *old = gt_cascade_decision(from);
    const gt_stage *last = gt_cascade_decision(to);
    const int inputs = to->policy.inputs;
    for (int index = 0; index < to->stage_count; index++) {
        copy_map(gt_stage_gates(&to->stages[index]), gt_stage_gates(&from->stages[index]));
    }
    memcpy(last->leaves, old->leaves,
           (size_t)(old->tree.topology.leaves * old->outputs) * sizeof(float));
    for (int leaf = 0; to->stage_count > 1 && leaf < to->stages[0].tree.topology.leaves; leaf++) {
        int source = leaf < from->stages[0].tree.topology.leaves ? leaf : place.leaf;
        copy_map(gt_stage_map(&to->stages[0], leaf), gt_stage_map(&from->stages[0], source));
    }

    const gt_affine gates = gt_stage_gates(&to->stages[place.stage]);
    float *gate = &gates.weights[(gates.outputs - 1) * (1 + gates.inputs)];
    if (place.stage + 1 == to->stage_count) {
        last->leaves[old->tree.topology.leaves * old->outputs + place.action] = 4;
        gate[0] = -2;
    }
    /* On an input drawn at random, or on the new feature, which starts as zeros. */
    gate[1 + (place.stage == 0 ? (int)gt_random_below(random, (uint32_t)inputs)
                               : gates.inputs - 1)] = 4;
}

static gt_status enlarge(const gt_model *soft, split place, gt_random *random, gt_arena *arena,
                         gt_model **grown, gt_error *error) {
    const gt_cascade *from = (const gt_cascade *)soft->policy;
    const gt_topology *shape = &from->stages[place.stage].tree.topology;
    gt_children *children = GT_NEW(arena, gt_children, shape->gates + 1);
    GT_TRY(gt_arena_check(arena, error));
    gt_topology_split(shape, place.leaf, children);
    gt_stage_layout layout[GT_MAX_TREES] = {{0}};
    gt_cascade_layout(from, layout);
    layout[0].features += place.stage > 0;
    layout[place.stage].gates++;
    layout[place.stage].children = children;
    GT_TRY(gt_cascade_model(soft, layout, from->stage_count, grown, error));
    fill((const gt_cascade *)(*grown)->policy, from, place, random);
    return GT_OK;
}

gt_status gt_grow(const gt_rules *rules, const gt_model *shape, const gt_samples *taught,
                  gt_random *random, gt_model **grown, gt_error *error) {
    gt_model *soft = NULL;
    gt_arena arena = {0};
    split place = {0};
    GT_TRY(gt_soften(rules, shape, "the rules", false, &soft, error));
    gt_status status = gt_soften_calibrate(soft, taught, error);
    if (status == GT_OK) {
        gt_cascade_renormalize(soft, shape->mean, shape->scale);
        status = find_split(rules, soft, taught, random, &arena, &place, error);
    }
    status = status == GT_OK ? enlarge(soft, place, random, &arena, grown, error) : status;
    gt_arena_free(&arena);
    gt_model_free(soft);
    return status;
}
