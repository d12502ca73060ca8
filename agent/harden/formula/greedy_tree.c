#include "harden/formula/greedy_tree.h"

#include "base/floats.h"
#include "harden/formula/best_split.h"
#include "harden/formula/fit.h"
#include "rules/passes/normalize.h"

enum { MAX_SAMPLES = 12000, MAX_DEPTH = 10, FIT_STEPS = 8 };
/* A split must gain this share of all the samples. */
static const double MIN_GAIN_SHARE = 0.001;

/* Near the root, both kinds of split are grown in full, and the cheaper is kept. Each such level
 * doubles the work, which grows with the square of the inputs, so there are as many as keep that
 * product to this. Further down, a second input must multiply the gain by that factor. */
static const double LOOKAHEAD_WORK = 300;
static const double OBLIQUE_FACTOR = 1.1;

/* In the units of gt_complexity(). */
static const double SPLIT_COSTS[GT_SPLIT_KINDS] = {[GT_AXIS_SPLIT] = 2.5, [GT_OBLIQUE_SPLIT] = 3.5};

typedef struct tree_node {
    const struct tree_node *sides; /* [2], or NULL in a leaf */
    gt_split split;
    int action;
    double cost; /* its errors, and the penalty of its tests in samples */
} tree_node;

typedef struct {
    const gt_spaces *spaces;
    gt_arena *arena;
    gt_splitter splitter;
    double min_gain, penalty;
    int lookahead;
} tree_grower;

static tree_node leaf_for(const tree_grower *grower, const float *const *samples, int count) {
    double counts[GT_MAX_ACTIONS] = {0};
    for (int index = 0; index < count; index++) {
        counts[(int)samples[index][grower->splitter.inputs + GT_SAMPLE_ACTION]]++;
    }
    const int commonest = gt_argmax(counts, grower->spaces->action_count);
    return (tree_node){.action = grower->spaces->action_start + commonest,
                       .cost = count - counts[commonest]};
}

/* Moves the samples on the split's side to the front, and returns how many they are. */
static int partition(const gt_split *split, const float **samples, int count) {
    int passed = 0;
    for (int index = 0; index < count; index++) {
        const float *sample = samples[index];
        if (gt_split_margin(split, sample) > 0) {
            samples[index] = samples[passed];
            samples[passed++] = sample;
        }
    }
    return passed;
}

static tree_node grow(tree_grower *grower, const float **samples, int count, int depth) {
    tree_node best = leaf_for(grower, samples, count);
    if (depth == MAX_DEPTH || best.cost <= grower->penalty * SPLIT_COSTS[GT_AXIS_SPLIT]) {
        return best;
    }
    gt_found_split found[GT_SPLIT_KINDS];
    gt_find_best_splits(&grower->splitter, samples, count, GT_NONE, found);
    const bool is_oblique =
        found[GT_OBLIQUE_SPLIT].gain > OBLIQUE_FACTOR * found[GT_AXIS_SPLIT].gain;
    for (int kind = 0; kind < GT_SPLIT_KINDS; kind++) {
        const bool is_tried = depth < grower->lookahead || is_oblique == (kind == GT_OBLIQUE_SPLIT);
        tree_node *sides = is_tried && found[kind].gain >= grower->min_gain
                               ? GT_NEW(grower->arena, tree_node, 2)
                               : NULL;
        if (!sides) {
            continue;
        }
        const int passed = partition(&found[kind].split, samples, count);
        sides[0] = grow(grower, samples, passed, depth + 1);
        sides[1] = grow(grower, &samples[passed], count - passed, depth + 1);
        const double cost = grower->penalty * SPLIT_COSTS[kind] + sides[0].cost + sides[1].cost;
        if (cost < best.cost) {
            best = (tree_node){.sides = sides, .split = found[kind].split, .cost = cost};
        }
    }
    return best;
}

static void write_node(const tree_node *node, gt_rules_builder *builder) {
    if (!node->sides) {
        gt_builder_return_action(builder, node->action, GT_NONE);
        return;
    }
    const gt_sum margin = gt_split_write(&node->split, builder);
    gt_builder_condition(builder, margin, GT_ABOVE, gt_builder_constant(builder, 0));
    const int test = gt_builder_if(builder);
    write_node(&node->sides[0], builder);
    gt_builder_else(builder, test);
    write_node(&node->sides[1], builder);
    gt_builder_end_if(builder, test);
}

static gt_status grow_and_fit(const gt_rules *like, const gt_evaluator *evaluator,
                              gt_arena *scratch, gt_arena *arena, gt_rules **tree,
                              gt_error *error) {
    const gt_spaces *spaces = evaluator->spaces;
    const int count = GT_MIN(MAX_SAMPLES, evaluator->training->count);
    const float **samples = GT_NEW(scratch, const float *, count);
    const gt_evaluation perfect = {.agreement = 1};
    /* A gain of a few samples is noise, however few there are. */
    tree_grower grower = {.spaces = spaces,
                          .arena = scratch,
                          .penalty = fmax(1, count * gt_evaluator_penalty(evaluator, &perfect)),
                          .lookahead = (int)log2(LOOKAHEAD_WORK / (like->inputs * like->inputs)),
                          .min_gain = fmax(MIN_GAIN_SHARE * count, log(count + 1))};
    GT_TRY(gt_splitter_open(&grower.splitter, like->inputs, spaces->action_count, scratch, error));
    for (int index = 0; index < count; index++) {
        samples[index] = gt_sample_spaced(evaluator->training, index, count);
    }
    gt_rules_builder builder = gt_builder_start(scratch);
    for (int i = 0; i < like->inputs; i++) {
        gt_builder_argument(&builder, like->names[i]);
    }
    const tree_node root = grow(&grower, samples, count, 0);
    write_node(&root, &builder);
    gt_rules *grown = NULL;
    GT_TRY(gt_builder_finish(&builder, &grown, error));
    grown->action_start = spaces->action_start;
    grown->outputs = spaces->action_count;
    GT_TRY(gt_rules_normalize(grown, arena, tree, error));
    const gt_fit_plan plan = {.spaces = spaces,
                              .samples = evaluator->training,
                              .max_samples = MAX_SAMPLES,
                              .steps = FIT_STEPS,
                              .journal = evaluator->journal};
    return gt_fit_numbers(&plan, *tree, error);
}

gt_status gt_grow_greedy_tree(const gt_rules *like, const gt_evaluator *evaluator, gt_arena *arena,
                              gt_rules **tree, gt_error *error) {
    *tree = NULL;
    if (evaluator->spaces->continuous || evaluator->spaces->has_action_masks) {
        return GT_OK;
    }
    gt_arena scratch = {0};
    const gt_status status = grow_and_fit(like, evaluator, &scratch, arena, tree, error);
    gt_arena_free(&scratch);
    return status;
}
