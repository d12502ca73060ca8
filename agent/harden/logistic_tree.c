#include "harden/logistic_tree.h"

#include "base/floats.h"
#include "base/threads.h"
#include "data/cuts.h"

#include <string.h>

enum { MAX_LEAVES = 8, MAX_NODES = 2 * MAX_LEAVES - 1, CUTS_PER_INPUT = 7, NEWTON_STEPS = 40 };
/* The gain of a split is estimated with fewer samples and fewer steps than a node's fit has. */
enum { ESTIMATE_SAMPLES = 8000, ESTIMATE_STEPS = 4 };
static const double RIDGE = 1e-7;

/* A split must gain this share of the root's loss, so that every seed would make it. A teacher that
 * one fit matches has next to no loss and needs no split, so the loss counts as at least this much
 * for each sample. */
static const double MIN_GAIN_SHARE = 0.06;
static const double MIN_LOSS_PER_SAMPLE = 0.1;

/* A gain counts for more where the threshold is one that every seed would find. */
static const double BINARY_BONUS = 10;
static const double ZERO_BONUS = 1.5;

typedef struct {
    const gt_samples *samples;
    int threads;
    gt_monitor *monitor;
    gt_arena *arena;
    gt_logistic_tree *tree;
    gt_cuts *cuts;                /* [inputs] */
    const gt_logistic_node *node; /* whose splits are being estimated */
    double *gains;                /* [inputs][CUTS_PER_INPUT], of those splits */
} tree_fitter;

/* An input of two values, such as a leg's contact, changes what the others mean. So it gets no
 * weight, and needs less gain to become a split. */
static bool is_binary(const tree_fitter *fitter, int input) {
    return fitter->cuts[input].count == 1;
}

/* Finds each input's cuts, and makes the rows that the fits read: the standardised inputs, and then
 * the action. */
static gt_status prepare_data(tree_fitter *fitter, int actions, gt_error *error) {
    const gt_samples *samples = fitter->samples;
    const int inputs = samples->inputs;
    const size_t width = (size_t)inputs + 1;
    const size_t cell_count = (size_t)samples->count * width;
    float *rows = GT_NEW(fitter->arena, float, cell_count);
    double *column = GT_NEW(fitter->arena, double, samples->count);
    gt_moments *observed = GT_NEW(fitter->arena, gt_moments, inputs);
    fitter->cuts = GT_NEW(fitter->arena, gt_cuts, inputs);
    GT_TRY(gt_arena_check(fitter->arena, error));

    gt_samples_add_to_moments(samples, observed);
    for (int input = 0; input < inputs; input++) {
        for (int i = 0; i < samples->count; i++) {
            column[i] = gt_sample_at(samples, i)[input];
        }
        gt_cuts_find(&fitter->cuts[input], column, samples->count, CUTS_PER_INPUT);
    }
    for (int i = 0; i < samples->count; i++) {
        const float *sample = gt_sample_at(samples, i);
        float *row = &rows[(size_t)i * width];
        for (int input = 0; input < inputs; input++) {
            if (!is_binary(fitter, input)) {
                const gt_moments *moments = &observed[input];
                row[input] = (float)((sample[input] - moments->mean) / gt_moments_scale(moments));
            }
        }
        row[inputs] = sample[inputs + GT_SAMPLE_ACTION];
    }
    fitter->tree->observed = observed;
    fitter->tree->data =
        (gt_logistic_data){.inputs = inputs, .actions = actions, .rows = rows, .ridge = RIDGE};
    return GT_OK;
}

/* Copies every `stride`th sample of a node to `ordered`: first those at or below the threshold,
 * whose number it returns, and then the others. Each side keeps its order. */
static int partition(const tree_fitter *fitter, const gt_logistic_node *node, int stride, int input,
                     double threshold, int32_t *ordered) {
    const int count = node->sample_count / stride;
    int below = 0;
    for (int i = 0; i < count; i++) {
        const int32_t sample = node->samples[i * stride];
        const bool is_above = gt_sample_at(fitter->samples, sample)[input] > threshold;
        if (!is_above) {
            ordered[below++] = sample;
        }
    }
    int filled = below;
    for (int i = 0; i < count; i++) {
        const int32_t sample = node->samples[i * stride];
        if (gt_sample_at(fitter->samples, sample)[input] > threshold) {
            ordered[filled++] = sample;
        }
    }
    return below;
}

/* The loss on some samples after a few Newton steps from the node's weights. */
static gt_status loss_after(const tree_fitter *fitter, const int32_t *samples, int count, int steps,
                            double *loss, gt_error *error) {
    double weights[GT_MOST_LOGISTIC_WEIGHTS];
    memcpy(weights, fitter->node->weights, sizeof weights);
    return gt_logistic_fit(&fitter->tree->data, samples, count, steps, weights, loss, error);
}

/* Sets gains[index], to -INFINITY if there is no such cut or it leaves a side too small. */
static gt_status estimate_gain(void *context, int index, gt_error *error) {
    tree_fitter *fitter = context;
    const int input = index / CUTS_PER_INPUT;
    const int cut = index % CUTS_PER_INPUT;
    fitter->gains[index] = -INFINITY;
    if (cut >= fitter->cuts[input].count) {
        return GT_OK;
    }
    const double threshold = fitter->cuts[input].thresholds[cut];
    const int stride = 1 + fitter->node->sample_count / ESTIMATE_SAMPLES;
    const int count = fitter->node->sample_count / stride;
    int32_t ordered[ESTIMATE_SAMPLES];
    const int below = partition(fitter, fitter->node, stride, input, threshold, ordered);
    const int above = count - below;
    if (GT_MIN(below, above) * stride < GT_MIN_BRANCH_SHARE * fitter->samples->count) {
        return GT_OK;
    }

    double whole_loss = 0;
    double below_loss = 0;
    double above_loss = 0;
    GT_TRY(loss_after(fitter, ordered, count, 1, &whole_loss, error));
    GT_TRY(loss_after(fitter, ordered, below, ESTIMATE_STEPS, &below_loss, error));
    GT_TRY(loss_after(fitter, &ordered[below], above, ESTIMATE_STEPS, &above_loss, error));
    double gain = stride * whole_loss - stride * below_loss - stride * above_loss;
    if (is_binary(fitter, input)) {
        gain *= BINARY_BONUS;
    } else if (threshold == 0) {
        gain *= ZERO_BONUS;
    }
    fitter->gains[index] = gain;
    return gt_monitor_advance(fitter->monitor, 1, error);
}

/* Fits a node's weights, and finds its best split. */
static gt_status fit_node(tree_fitter *fitter, gt_logistic_node *node, gt_error *error) {
    GT_TRY(gt_logistic_fit(&fitter->tree->data, node->samples, node->sample_count, NEWTON_STEPS,
                           node->weights, &node->loss, error));
    const int split_count = fitter->samples->inputs * CUTS_PER_INPUT;
    fitter->node = node;
    GT_TRY(
        gt_parallel(fitter->threads, split_count, estimate_gain, fitter, fitter->monitor, error));
    const int best = gt_argmax(fitter->gains, split_count);
    node->input = best / CUTS_PER_INPUT;
    node->threshold = fitter->cuts[node->input].thresholds[best % CUTS_PER_INPUT];
    node->gain = fitter->gains[best];
    return GT_OK;
}

/* The leaf whose split gains most, or NULL if none gains more than `min_gain`. */
static gt_logistic_node *best_leaf(gt_logistic_node *nodes, int count, double min_gain) {
    gt_logistic_node *best = NULL;
    double best_gain = min_gain;
    for (int i = 0; i < count; i++) {
        if (!nodes[i].below && nodes[i].gain > best_gain) {
            best = &nodes[i];
            best_gain = best->gain;
        }
    }
    return best;
}

/* children: [2], to fill */
static gt_status split_leaf(tree_fitter *fitter, gt_logistic_node *leaf, gt_logistic_node *children,
                            gt_error *error) {
    int32_t *ordered = GT_NEW(fitter->arena, int32_t, leaf->sample_count);
    GT_TRY(gt_arena_check(fitter->arena, error));
    const int below = partition(fitter, leaf, 1, leaf->input, leaf->threshold, ordered);
    children[0] = (gt_logistic_node){.samples = ordered, .sample_count = below};
    children[1] =
        (gt_logistic_node){.samples = &ordered[below], .sample_count = leaf->sample_count - below};
    leaf->below = &children[0];
    leaf->above = &children[1];
    GT_TRY(fit_node(fitter, leaf->below, error));
    return fit_node(fitter, leaf->above, error);
}

gt_status gt_logistic_tree_fit(const gt_samples *samples, int actions, int threads,
                               gt_monitor *monitor, gt_arena *arena, gt_logistic_tree *tree,
                               gt_error *error) {
    const int split_count = samples->inputs * CUTS_PER_INPUT;
    tree_fitter fitter = {.samples = samples,
                          .threads = threads,
                          .monitor = monitor,
                          .arena = arena,
                          .tree = tree,
                          .gains = GT_NEW(arena, double, split_count)};
    gt_logistic_node *nodes = GT_NEW(arena, gt_logistic_node, MAX_NODES);
    int32_t *all_samples = GT_NEW(arena, int32_t, samples->count);
    GT_TRY(gt_arena_check(arena, error));
    GT_TRY(prepare_data(&fitter, actions, error));
    for (int i = 0; i < samples->count; i++) {
        all_samples[i] = i;
    }
    nodes[0] = (gt_logistic_node){.samples = all_samples, .sample_count = samples->count};
    tree->root = &nodes[0];

    gt_monitor_begin(monitor, "growing", "cuts", 0, 0);
    GT_TRY(fit_node(&fitter, tree->root, error));
    const double min_gain =
        MIN_GAIN_SHARE * fmax(tree->root->loss, MIN_LOSS_PER_SAMPLE * samples->count);
    for (int count = 1; count < MAX_NODES; count += 2) {
        gt_logistic_node *leaf = best_leaf(nodes, count, min_gain);
        if (!leaf) {
            break;
        }
        GT_TRY(split_leaf(&fitter, leaf, &nodes[count], error));
    }
    return GT_OK;
}
