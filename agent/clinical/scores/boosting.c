#include "clinical/scores/boosting.h"

#include "base/floats.h"

#include <string.h>

enum { DEPTH = 3, LEAVES = 1 << DEPTH, MAX_TREES = 150, PATIENCE = 25 };
static const double LEARNING_RATE = 0.1;
static const double RIDGE = 10; /* is added to a leaf's sum of second derivatives */
/* Newton's step in a logit overshoots where an action is rare. */
static const double MAX_LOGIT_STEP = 2;

typedef struct {
    int features[DEPTH];
    int last_low_bins[DEPTH]; /* a higher bin takes the second branch */
    double *steps;            /* [LEAVES][outputs] */
} oblivious_tree;

/* Of the loss, by one score. */
typedef struct {
    double first, second;
} derivatives;

/* While it boosts, a set's `predicted` holds scores: logits, or a continuous action. */
typedef struct {
    const gt_boosting_data *data;
    int outputs;
    derivatives *rows;      /* [training visits][outputs] */
    uint8_t *nodes;         /* [training visits], in the level that is being split */
    derivatives *histogram; /* [nodes of that level][GT_BOOSTING_BINS][outputs] */
} booster;

static bool is_continuous(const gt_predictions *predictions) {
    return predictions->outputs == 1;
}

static double *scores_at(const gt_predictions *predictions, int visit) {
    return &predictions->predicted[(size_t)visit * (size_t)predictions->outputs];
}

static const uint8_t *bins_of(gt_boosting_set set, int feature) {
    return &set.bins[(size_t)feature * (size_t)set.predictions->count];
}

static void predictions_to_scores(const gt_predictions *predictions) {
    for (int visit = 0; visit < predictions->count && !is_continuous(predictions); visit++) {
        double *scores = scores_at(predictions, visit);
        for (int k = 0; k < predictions->outputs; k++) {
            scores[k] = log(scores[k]);
        }
    }
}

/* Half the squared error, or the cross-entropy. row: [outputs] */
static double visit_loss(const gt_predictions *predictions, int visit, derivatives *row) {
    const double *scores = scores_at(predictions, visit);
    const double action = predictions->actions[visit];
    if (is_continuous(predictions)) {
        row[0] = (derivatives){.first = scores[0] - action, .second = 1};
        return row[0].first * row[0].first / 2;
    }
    double probabilities[GT_MAX_ACTIONS];
    memcpy(probabilities, scores, (size_t)predictions->outputs * sizeof *scores);
    gt_softmax(probabilities, predictions->outputs);
    for (int k = 0; k < predictions->outputs; k++) {
        const double p = probabilities[k];
        row[k] = (derivatives){.first = p - (k == action), .second = p * (1 - p)};
    }
    return -log(probabilities[(int)action]);
}

static double total_loss(const gt_predictions *predictions) {
    derivatives unused[GT_MAX_ACTIONS];
    double loss = 0;
    for (int visit = 0; visit < predictions->count; visit++) {
        loss += visit_loss(predictions, visit, unused);
    }
    return loss;
}

static void add_derivatives(derivatives *sum, derivatives more) {
    sum->first += more.first;
    sum->second += more.second;
}

static derivatives *histogram_at(const booster *boost, int node, int bin) {
    return &boost->histogram[(node * GT_BOOSTING_BINS + bin) * boost->outputs];
}

/* Afterwards each bin holds the sums over itself and the bins below it. */
static void accumulate_histogram(const booster *boost, int node_count, int feature) {
    const gt_boosting_set training = boost->data->training;
    const uint8_t *bins = bins_of(training, feature);
    const int outputs = boost->outputs;
    memset(boost->histogram, 0,
           (size_t)(node_count * GT_BOOSTING_BINS * outputs) * sizeof(derivatives));
    for (int visit = 0; visit < training.predictions->count; visit++) {
        derivatives *sums = histogram_at(boost, boost->nodes[visit], bins[visit]);
        for (int k = 0; k < outputs; k++) {
            add_derivatives(&sums[k], boost->rows[visit * outputs + k]);
        }
    }
    for (int node = 0; node < node_count; node++) {
        derivatives *sums = histogram_at(boost, node, 0);
        for (int i = outputs; i < GT_BOOSTING_BINS * outputs; i++) {
            add_derivatives(&sums[i], sums[i - outputs]);
        }
    }
}

static double leaf_gain(double first, double second) {
    return first * first / (second + RIDGE);
}

static double split_gain(const booster *boost, int node_count, int last_low_bin) {
    double gain = 0;
    for (int node = 0; node < node_count; node++) {
        const derivatives *low = histogram_at(boost, node, last_low_bin);
        const derivatives *all = histogram_at(boost, node, GT_BOOSTING_BINS - 1);
        for (int k = 0; k < boost->outputs; k++) {
            gain += leaf_gain(low[k].first, low[k].second) +
                    leaf_gain(all[k].first - low[k].first, all[k].second - low[k].second);
        }
    }
    return gain;
}

static void split_level(const booster *boost, int level, oblivious_tree *tree) {
    const int node_count = 1 << level;
    double best_gain = -1;
    for (int feature = 0; feature < boost->data->features; feature++) {
        accumulate_histogram(boost, node_count, feature);
        for (int bin = 0; bin < GT_BOOSTING_BINS; bin++) {
            const double gain = split_gain(boost, node_count, bin);
            if (gain > best_gain) {
                best_gain = gain;
                tree->features[level] = feature;
                tree->last_low_bins[level] = bin;
            }
        }
    }
    const gt_boosting_set training = boost->data->training;
    const uint8_t *bins = bins_of(training, tree->features[level]);
    for (int visit = 0; visit < training.predictions->count; visit++) {
        const bool is_high = bins[visit] > tree->last_low_bins[level];
        boost->nodes[visit] = (uint8_t)(2 * boost->nodes[visit] + is_high);
    }
}

static void set_steps(const booster *boost, oblivious_tree *tree) {
    const gt_predictions *training = boost->data->training.predictions;
    const int outputs = boost->outputs;
    derivatives *sums = boost->histogram; /* [LEAVES][outputs] */
    memset(sums, 0, (size_t)(LEAVES * outputs) * sizeof *sums);
    for (int visit = 0; visit < training->count; visit++) {
        for (int k = 0; k < outputs; k++) {
            add_derivatives(&sums[boost->nodes[visit] * outputs + k],
                            boost->rows[visit * outputs + k]);
        }
    }
    const double limit = is_continuous(training) ? INFINITY : MAX_LOGIT_STEP;
    for (int i = 0; i < LEAVES * outputs; i++) {
        const double step = -sums[i].first / (sums[i].second + RIDGE);
        tree->steps[i] = LEARNING_RATE * gt_clamp(step, -limit, limit);
    }
}

static void grow_tree(const booster *boost, oblivious_tree *tree) {
    const gt_predictions *training = boost->data->training.predictions;
    for (int visit = 0; visit < training->count; visit++) {
        visit_loss(training, visit, &boost->rows[visit * boost->outputs]);
        boost->nodes[visit] = 0;
    }
    for (int level = 0; level < DEPTH; level++) {
        split_level(boost, level, tree);
    }
    set_steps(boost, tree);
}

static void apply_tree(const oblivious_tree *tree, gt_boosting_set set) {
    const int outputs = set.predictions->outputs;
    for (int visit = 0; visit < set.predictions->count; visit++) {
        int leaf = 0;
        for (int level = 0; level < DEPTH; level++) {
            const int bin = bins_of(set, tree->features[level])[visit];
            leaf = 2 * leaf + (bin > tree->last_low_bins[level]);
        }
        double *scores = scores_at(set.predictions, visit);
        for (int k = 0; k < outputs; k++) {
            scores[k] += tree->steps[leaf * outputs + k];
        }
    }
}

/* Returns how many of the trees do best on validation. trees: [MAX_TREES] */
static int grow_trees(const booster *boost, oblivious_tree *trees) {
    const gt_boosting_data *data = boost->data;
    double best_loss = total_loss(data->validation.predictions);
    int best_count = 0;
    for (int count = 0; count < MAX_TREES && count < best_count + PATIENCE; count++) {
        grow_tree(boost, &trees[count]);
        apply_tree(&trees[count], data->training);
        apply_tree(&trees[count], data->validation);
        const double loss = total_loss(data->validation.predictions);
        if (loss < best_loss) {
            best_loss = loss;
            best_count = count + 1;
        }
    }
    return best_count;
}

gt_status gt_boost(const gt_boosting_data *data, gt_arena *scratch, gt_error *error) {
    const gt_predictions *training = data->training.predictions;
    const gt_predictions *test = data->test.predictions;
    const int outputs = training->outputs;
    const booster boost = {
        .data = data,
        .outputs = outputs,
        .rows = GT_NEW(scratch, derivatives, training->count * outputs),
        .nodes = GT_NEW(scratch, uint8_t, training->count),
        .histogram = GT_NEW(scratch, derivatives, LEAVES * GT_BOOSTING_BINS * outputs),
    };
    oblivious_tree trees[MAX_TREES] = {0};
    for (int i = 0; i < MAX_TREES; i++) {
        trees[i].steps = GT_NEW(scratch, double, LEAVES *outputs);
    }
    GT_TRY(gt_arena_check(scratch, error));

    predictions_to_scores(training);
    predictions_to_scores(data->validation.predictions);
    predictions_to_scores(test);
    const int tree_count = grow_trees(&boost, trees);
    for (int i = 0; i < tree_count; i++) {
        apply_tree(&trees[i], data->test);
    }
    for (int visit = 0; visit < test->count && !is_continuous(test); visit++) {
        gt_softmax(scores_at(test, visit), outputs);
    }
    return GT_OK;
}
