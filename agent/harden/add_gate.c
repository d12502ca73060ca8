#include "harden/add_gate.h"

#include "base/floats.h"
#include "policy/actor.h"
#include "policy/cascade/cascade.h"
#include "policy/cascade/edit.h"
#include "policy/cascade/soften.h"
#include "rules/evaluate.h"

#include <string.h>

/* After this many samples without a mistake, the last one serves. */
enum { MAX_DRAWS = 1000 };
/* One growth in this many splits a leaf of the first tree, and the others one of the last. */
enum { FEATURE_SPLIT_ODDS = 4 };

/* The first parameters of the new gate and leaf. The bias keeps states out of a new action's leaf
 * until the gate has learnt. */
static const float NEW_GATE_WEIGHT = 4;
static const float NEW_GATE_BIAS = -2;
static const float NEW_LEAF_LOGIT = 4;

typedef struct {
    int stage, leaf;
    int action; /* of the new leaf, if it is in the last tree */
} leaf_split;

static int teacher_action(const gt_samples *samples, const float *sample) {
    return (int)sample[samples->inputs + GT_SAMPLE_ACTION];
}

/* A random sample on which the rules differ from the teacher. */
static const float *draw_mistake(const gt_rules *rules, const gt_spaces *spaces,
                                 const gt_samples *samples, gt_random *random) {
    const float *sample = NULL;
    for (int draw = 0; draw < MAX_DRAWS; draw++) {
        sample = gt_sample_at(samples, (int)gt_random_below(random, (uint32_t)samples->count));
        float action = 0;
        gt_rules_act(rules, sample, gt_sample_allowed(samples, sample), NULL, &action);
        if ((int)action - spaces->action_start != teacher_action(samples, sample)) {
            break;
        }
    }
    return sample;
}

/* `soft` is the rules as a cascade. */
static gt_status choose_split(const gt_rules *rules, const gt_model *soft,
                              const gt_samples *samples, gt_random *random, gt_arena *arena,
                              leaf_split *split, gt_error *error) {
    const gt_cascade *cascade = gt_as_cascade(soft->policy);
    const float *mistake = draw_mistake(rules, &soft->spaces, samples, random);
    gt_actor actor;
    GT_TRY(gt_actor_open(&actor, soft, GT_MODE_HARD, 1, arena, error));
    gt_actor_act(&actor, 0, mistake, NULL);
    const bool splits_features = gt_random_below(random, FEATURE_SPLIT_ODDS) == 0;
    const int stage = splits_features ? 0 : cascade->stage_count - 1;
    *split = (leaf_split){.stage = stage,
                          .leaf = gt_argmax(gt_cascade_traffic(actor.scratch, stage),
                                            cascade->stages[stage].tree.topology.leaves),
                          .action = teacher_action(samples, mistake)};
    return GT_OK;
}

static int row_width(gt_affine map) {
    return map.biased ? 1 + map.inputs : map.inputs;
}

/* Copies into the top left of a map that is no smaller. */
static void copy_map(gt_affine to, gt_affine from) {
    for (int row = 0; row < from.outputs; row++) {
        memcpy(&to.weights[row * row_width(to)], &from.weights[row * row_width(from)],
               (size_t)row_width(from) * sizeof(float));
    }
}

/* A new leaf of the feature tree starts as a copy of the leaf that was split. */
static void copy_parameters(const gt_cascade *to, const gt_cascade *from, leaf_split split) {
    for (int stage = 0; stage < to->stage_count; stage++) {
        copy_map(gt_stage_gates(&to->stages[stage]), gt_stage_gates(&from->stages[stage]));
    }
    const gt_stage *decision = gt_cascade_decision(from);
    memcpy(gt_cascade_decision(to)->leaves, decision->leaves,
           (size_t)(decision->tree.topology.leaves * decision->outputs) * sizeof(float));
    if (to->stage_count == 1) {
        return;
    }
    for (int leaf = 0; leaf < to->stages[0].tree.topology.leaves; leaf++) {
        const int source = leaf < from->stages[0].tree.topology.leaves ? leaf : split.leaf;
        copy_map(gt_stage_map(&to->stages[0], leaf), gt_stage_map(&from->stages[0], source));
    }
}

/* The new gate and the new leaf are the last of their tree. In the first tree the gate tests a
 * random input. In a later one it tests the new feature, which starts as zeros. */
static void initialize_split(const gt_cascade *cascade, leaf_split split, gt_random *random) {
    const gt_stage *stage = &cascade->stages[split.stage];
    const gt_affine gates = gt_stage_gates(stage);
    float *gate = &gates.weights[(gates.outputs - 1) * row_width(gates)];
    if (stage == gt_cascade_decision(cascade)) {
        const int new_leaf = stage->tree.topology.leaves - 1;
        stage->leaves[new_leaf * stage->outputs + split.action] = NEW_LEAF_LOGIT;
        gate[0] = NEW_GATE_BIAS;
    }
    int input = gates.inputs - 1;
    if (split.stage == 0) {
        input = (int)gt_random_below(random, (uint32_t)cascade->policy.inputs);
    }
    gate[1 + input] = NEW_GATE_WEIGHT;
}

/* Makes a blank cascade like `soft` with that leaf split, and with a new feature if the gate is to
 * test one. */
static gt_status create_larger(const gt_model *soft, leaf_split split, gt_arena *arena,
                               gt_model **larger, gt_error *error) {
    const gt_cascade *cascade = gt_as_cascade(soft->policy);
    const gt_topology *topology = &cascade->stages[split.stage].tree.topology;
    gt_children *children = GT_NEW(arena, gt_children, topology->gates + 1);
    GT_TRY(gt_arena_check(arena, error));
    gt_topology_split(topology, split.leaf, children);
    gt_stage_layout layout[GT_MAX_TREES] = {{0}};
    gt_cascade_layout(cascade, layout);
    layout[split.stage].gates++;
    layout[split.stage].children = children;
    if (split.stage > 0) {
        layout[0].features++;
    }
    return gt_cascade_model(soft, layout, cascade->stage_count, larger, error);
}

static gt_status grow_cascade(const gt_rules *rules, const gt_model *soft,
                              const gt_samples *samples, gt_random *random, gt_arena *arena,
                              gt_model **grown, gt_error *error) {
    leaf_split split;
    GT_TRY(choose_split(rules, soft, samples, random, arena, &split, error));
    GT_TRY(create_larger(soft, split, arena, grown, error));
    const gt_cascade *larger = gt_as_cascade((*grown)->policy);
    copy_parameters(larger, gt_as_cascade(soft->policy), split);
    initialize_split(larger, split, random);
    return GT_OK;
}

gt_status gt_grow(const gt_rules *rules, const gt_model *shape, const gt_samples *samples,
                  gt_random *random, gt_model **grown, gt_error *error) {
    gt_model *soft = NULL;
    GT_TRY(gt_soften(rules, shape, "the rules", false, &soft, error));
    gt_arena arena = {0};
    gt_status status = gt_soften_calibrate(soft, samples, error);
    if (status == GT_OK) {
        gt_cascade_renormalize(soft, shape->mean, shape->scale);
        status = grow_cascade(rules, soft, samples, random, &arena, grown, error);
    }
    gt_arena_free(&arena);
    gt_model_free(soft);
    return status;
}
