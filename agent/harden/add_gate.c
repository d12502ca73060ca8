#include "harden/add_gate.h"

#include "base/floats.h"
#include "harden/formula/linear_split.h"
#include "policy/actor.h"
#include "policy/cascade/cascade.h"
#include "policy/cascade/edit.h"
#include "policy/cascade/soften.h"
#include "rules/evaluate.h"
#include "train/imitation/action_scale.h"

#include <string.h>

/* After this many samples without a mistake, the last one serves. */
enum { MAX_DRAWS = 1000 };
/* One growth in this many splits a leaf of the first tree, and the others one of the last. */
enum { FEATURE_SPLIT_ODDS = 4 };

/* With continuous actions, the split is found on this many samples. */
enum { SPLIT_SAMPLES = 6000 };

/* The first parameters of the new gate and leaf. The bias keeps states out of a new action's leaf
 * until the gate has learnt. */
static const float NEW_GATE_WEIGHT = 4;
static const float NEW_GATE_BIAS = -2;
static const float NEW_LEAF_LOGIT = 4;

typedef struct {
    int stage, leaf;
    int action;    /* of the new leaf, if it is in the last tree */
    bool has_line; /* whether the gate starts as `line`, which reads the observation */
    gt_split line;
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

/* Draws a sample with a probability in proportion to its loss, and returns its index. */
static int draw_by_loss(gt_taped_loss *loss, gt_random *random) {
    int drawn = 0;
    double total = 0;
    for (int index = 0; index < loss->sample_count; index++) {
        const double own = gt_taped_loss_run(loss, gt_taped_loss_sample(loss, index));
        total += own;
        if (gt_random_uniform(random) * total < own) {
            drawn = index;
        }
    }
    return drawn;
}

/* Gives the samples that reach a leaf of the first tree. samples: [loss->sample_count] */
static int collect_leaf(gt_actor *actor, int leaf, const gt_taped_loss *loss,
                        const float **samples) {
    const double *traffic = &gt_cascade_traffic(actor->scratch, 0)[leaf];
    int count = 0;
    for (int index = 0; index < loss->sample_count; index++) {
        const double before = *traffic;
        samples[count] = gt_taped_loss_sample(loss, index);
        gt_actor_act(actor, 0, samples[count], NULL);
        count += *traffic > before ? 1 : 0;
    }
    return count;
}

/* The leaves of the first tree read the observation, so there a new leaf can be any linear map. The
 * two halves start alike, and would give a random gate no gradient. So it starts on the line that
 * the errors show. */
static gt_status choose_linear_split(const gt_rules *rules, const gt_model *soft,
                                     const gt_samples *samples, gt_random *random, gt_arena *arena,
                                     leaf_split *split, gt_error *error) {
    const float **in_leaf = GT_NEW(arena, const float *, SPLIT_SAMPLES);
    gt_taped_loss loss;
    GT_TRY(gt_taped_loss_open(&loss, rules, &soft->spaces, samples, SPLIT_SAMPLES, arena, error));
    gt_actor actor;
    GT_TRY(gt_actor_open(&actor, soft, GT_MODE_HARD, 1, arena, error));
    gt_actor_act(&actor, 0, gt_taped_loss_sample(&loss, draw_by_loss(&loss, random)), NULL);
    const int leaves = gt_as_cascade(soft->policy)->stages[0].tree.topology.leaves;
    *split = (leaf_split){.leaf = gt_argmax(gt_cascade_traffic(actor.scratch, 0), leaves)};
    const int count = collect_leaf(&actor, split->leaf, &loss, in_leaf);
    if (count == 0) {
        return GT_OK;
    }
    gt_linear_splits found;
    GT_TRY(gt_find_linear_splits(&loss, in_leaf, count, arena, &found, error));
    const gt_linear_split *drawn = &found.splits[gt_random_below(random, GT_SPLIT_KINDS)];
    if (!(drawn->gain > 0)) {
        drawn = &found.splits[GT_AXIS_SPLIT];
    }
    split->has_line = drawn->gain > 0;
    split->line = drawn->split;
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

/* A new leaf with a map starts as a copy of the leaf that was split. */
static void copy_parameters(const gt_cascade *to, const gt_cascade *from, leaf_split split) {
    for (int index = 0; index < to->stage_count; index++) {
        const gt_stage *stage = &to->stages[index];
        const gt_stage *former = &from->stages[index];
        const int former_leaves = former->tree.topology.leaves;
        copy_map(gt_stage_gates(stage), gt_stage_gates(former));
        if (!stage->mapped) {
            memcpy(stage->leaves, former->leaves,
                   (size_t)(former_leaves * former->outputs) * sizeof(float));
            continue;
        }
        for (int leaf = 0; leaf < stage->tree.topology.leaves; leaf++) {
            copy_map(gt_stage_map(stage, leaf),
                     gt_stage_map(former, leaf < former_leaves ? leaf : split.leaf));
        }
    }
}

/* gate: [1 + inputs], all 0 so far */
static void put_gate_on_line(const gt_model *model, const gt_split *line, float *gate) {
    double bias = line->constant;
    for (int i = 0; i < GT_COUNT(line->inputs); i++) {
        const int input = line->inputs[i];
        gate[1 + input] += (float)(NEW_GATE_WEIGHT * line->weights[i] * model->scale[input]);
        bias += line->weights[i] * model->mean[input];
    }
    gate[0] = (float)(NEW_GATE_WEIGHT * bias);
}

/* The new gate and the new leaf are the last of their tree. Without a line, a gate of the first
 * tree tests a random input. In a later one it tests the new feature, which starts as zeros. */
static void initialize_split(const gt_model *model, leaf_split split, gt_random *random) {
    const gt_cascade *cascade = gt_as_cascade(model->policy);
    const gt_stage *stage = &cascade->stages[split.stage];
    const gt_affine gates = gt_stage_gates(stage);
    float *gate = &gates.weights[(gates.outputs - 1) * row_width(gates)];
    if (split.has_line) {
        put_gate_on_line(model, &split.line, gate);
        return;
    }
    if (!stage->mapped) {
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
    if (soft->spaces.continuous) {
        GT_TRY(choose_linear_split(rules, soft, samples, random, arena, &split, error));
    } else {
        GT_TRY(choose_split(rules, soft, samples, random, arena, &split, error));
    }
    GT_TRY(create_larger(soft, split, arena, grown, error));
    const gt_cascade *larger = gt_as_cascade((*grown)->policy);
    copy_parameters(larger, gt_as_cascade(soft->policy), split);
    initialize_split(*grown, split, random);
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
        gt_action_scale_copy(soft, shape);
        status = grow_cascade(rules, soft, samples, random, &arena, grown, error);
    }
    gt_arena_free(&arena);
    gt_model_free(soft);
    return status;
}
