/* The tree grows greedily. A node is a box of observations, and stands for one point in it. Each
 * observation in turn is moved across the box, and the cut that best separates the soft model's
 * answers becomes the gate. All inputs here are normalised. */
#include "clinical/visit_tree/visit_surrogate.h"

#include "base/floats.h"
#include "policy/recurrent/recurrent.h"

#include <string.h>

enum { DEPTH = 3, GATES = (1 << DEPTH) - 1 };
enum { MAX_CANDIDATES = 12, PROBES = 8, BISECTIONS = 6 };
enum { NO_INPUT = -1 };
enum { BELOW, ABOVE, SIDES };

/* A number varies by a Laplace distribution, as far as this many standard deviations. */
static const double REACH = 3;
/* The share of its variance that an observation varies by at least, if its change is no input. */
static const double MIN_FORECAST_VARIANCE = 0.1;
/* A gate must gain this share of what the root gains. */
static const double MIN_GAIN_SHARE = 0.03;
/* An input counts as 0 or 1 if its variance is that of such an input, to within this share. */
static const double BINARY_TOLERANCE = 1e-4;

/* An observation that a gate may test. */
typedef struct {
    int input;
    double centre, std;
    double influence; /* on the soft model's gates */
} candidate;

typedef struct {
    double low, high;
} interval;

typedef struct {
    interval box[MAX_CANDIDATES];
    double mass;    /* the probability of the box */
    double *point;  /* [memory + inputs] */
    double *values; /* [outputs]: the soft model's mean answer */
} region;

/* The soft model's answers as one observation moves across a region. */
typedef struct {
    int count;
    double positions[PROBES];
    double weights[PROBES]; /* which add up to 1 */
    double *answers;        /* [PROBES][outputs] */
} sweep;

struct gt_surrogate {
    const gt_model *model;
    void *scratch;
    bool *is_binary;    /* [inputs] */
    int *change_inputs; /* [inputs]: the input that holds this one's change, or NO_INPUT */
    double *x;          /* [memory + inputs] */
    double *output;     /* [outputs + memory] */
    sweep trial;
    sweep best[DEPTH];         /* of the split that was chosen at each depth */
    region regions[1 + DEPTH]; /* from the root to the node that is being grown */

    gt_surrogate_visit visit;
    int candidate_count;
    candidate candidates[MAX_CANDIDATES];
    double min_gain;
};

static double normalize(const gt_model *model, int input, double value) {
    return (value - model->mean[input]) / model->scale[input];
}

static double denormalize(const gt_model *model, int input, double value) {
    return model->mean[input] + model->scale[input] * value;
}

static bool is_observation(gt_input input) {
    return input.column >= 0 && (input.kind == GT_INPUT_VALUE || input.kind == GT_INPUT_MISSING);
}

static bool holds_0_or_1(const gt_model *model, int index) {
    const gt_input input = model->schema->inputs[index];
    const double mean = model->mean[index];
    const double variance = (double)model->scale[index] * model->scale[index];
    return input.kind == GT_INPUT_MISSING || input.level != GT_NUMERIC ||
           fabs(variance - mean * (1 - mean)) < BINARY_TOLERANCE * variance;
}

static int find_change_input(const gt_schema *schema, gt_input input) {
    for (int i = 0; i < schema->input_count && input.kind == GT_INPUT_VALUE; i++) {
        if (schema->inputs[i].kind == GT_INPUT_CHANGE && schema->inputs[i].column == input.column) {
            return i;
        }
    }
    return NO_INPUT;
}

gt_status gt_surrogate_open(const gt_model *model, gt_arena *arena, gt_axis_tree *tree,
                            gt_surrogate **surrogate, gt_error *error) {
    const gt_policy *policy = model->policy;
    const int width = policy->memory + policy->inputs;
    *tree = (gt_axis_tree){
        .gates = GT_NEW(arena, gt_axis_gate, GATES),
        .outputs = policy->outputs,
        .values = GT_NEW(arena, double, (GATES + 1) * policy->outputs),
    };
    gt_surrogate *fitter = GT_NEW(arena, gt_surrogate, 1);
    GT_TRY(gt_topology_init(&tree->topology, GATES, NULL, arena, error));
    GT_TRY(gt_arena_check(arena, error));
    *fitter = (gt_surrogate){
        .model = model,
        .scratch = policy->kind->allocate_inference(policy, arena),
        .is_binary = GT_NEW(arena, bool, policy->inputs),
        .change_inputs = GT_NEW(arena, int, policy->inputs),
        .x = GT_NEW(arena, double, width),
        .output = GT_NEW(arena, double, policy->outputs + policy->memory),
        .trial.answers = GT_NEW(arena, double, PROBES * policy->outputs),
    };
    for (int depth = 0; depth <= DEPTH; depth++) {
        fitter->regions[depth].point = GT_NEW(arena, double, width);
        fitter->regions[depth].values = GT_NEW(arena, double, policy->outputs);
    }
    for (int depth = 0; depth < DEPTH; depth++) {
        fitter->best[depth].answers = GT_NEW(arena, double, PROBES * policy->outputs);
    }
    GT_TRY(gt_arena_check(arena, error));
    for (int i = 0; i < policy->inputs; i++) {
        fitter->is_binary[i] = holds_0_or_1(model, i);
        fitter->change_inputs[i] = find_change_input(model->schema, model->schema->inputs[i]);
    }
    *surrogate = fitter;
    return GT_OK;
}

/* Sets an observation, and moves the input that holds its change by as much. */
static void set_observation(const gt_surrogate *fitter, double *inputs, int input, double value) {
    const int change = fitter->change_inputs[input];
    if (change != NO_INPUT && !fitter->visit.is_first) {
        const float *scale = fitter->model->scale;
        inputs[change] += (value - inputs[input]) * scale[input] / scale[change];
    }
    inputs[input] = value;
}

/* The other categories of the column share what probability this one leaves. */
static void rescale_other_levels(const gt_model *model, double *inputs, int input, double value) {
    const gt_input *all = model->schema->inputs;
    const double rest_before = 1 - denormalize(model, input, inputs[input]);
    const double rest = 1 - denormalize(model, input, value);
    for (int i = 0; i < model->schema->input_count && rest_before > 0; i++) {
        if (i != input && all[i].column == all[input].column && all[i].level != GT_NUMERIC) {
            const double share = denormalize(model, i, inputs[i]) / rest_before;
            inputs[i] = normalize(model, i, gt_clamp(share, 0, 1) * rest);
        }
    }
}

/* Copies a point with one observation moved. Both are [memory + inputs]. */
static void move_point(const gt_surrogate *fitter, const double *from, int input, double value,
                       double *to) {
    const gt_policy *policy = fitter->model->policy;
    memcpy(to, from, (size_t)(policy->memory + policy->inputs) * sizeof *to);
    if (fitter->model->schema->inputs[input].level != GT_NUMERIC) {
        rescale_other_levels(fitter->model, &to[policy->memory], input, value);
    }
    set_observation(fitter, &to[policy->memory], input, value);
}

/* The result is valid until the next call. */
static const double *ask(const gt_surrogate *fitter, const region *node, int input, double value) {
    const gt_policy *policy = fitter->model->policy;
    move_point(fitter, node->point, input, value, fitter->x);
    policy->kind->infer(policy, fitter->visit.actor->mode, fitter->scratch, fitter->x,
                        fitter->output);
    return fitter->output;
}

static double gate_influence(const gt_surrogate *fitter, int input) {
    const gt_recurrent *recurrent = gt_as_recurrent(fitter->model->policy);
    const gt_tree *tree = &recurrent->trees[GT_ACTION_TREE];
    const float *scale = fitter->model->scale;
    const int change = fitter->change_inputs[input];
    double influence = 0;
    for (int gate = 0; gate < tree->topology.gates; gate++) {
        const float *weights =
            &tree->gates[gate * (1 + tree->inputs) + 1 + recurrent->layout.units];
        influence += fabsf(weights[input]);
        if (change != NO_INPUT) {
            influence += fabsf(weights[change]) * scale[input] / scale[change];
        }
    }
    return influence;
}

/* How far an observation strays from its forecast. One that keeps a share r of its value from one
 * visit to the next has 1 - r^2 of its variance left to vary by. That says nothing of one that
 * drifts, whose r is about 1, but the spread of its change does. One that never changes, such as
 * the sex, counts as history. */
static double forecast_std(const gt_surrogate *fitter, int input) {
    const gt_model *model = fitter->model;
    const double slope = gt_as_recurrent(model->policy)->slopes[input];
    const double variance = 1 - (1 + slope) * (1 + slope);
    const int change = fitter->change_inputs[input];
    if (change == NO_INPUT) {
        return slope == 0 ? 0 : sqrt(fmax(variance, MIN_FORECAST_VARIANCE));
    }
    const double change_std = (double)model->scale[change] / model->scale[input];
    return sqrt(fmax(0, fmax(variance, change_std * change_std - slope * slope)));
}

static candidate describe_observation(const gt_surrogate *fitter, int input) {
    const gt_model *model = fitter->model;
    const gt_recurrent *recurrent = gt_as_recurrent(model->policy);
    const gt_surrogate_visit *visit = &fitter->visit;
    candidate observation = {.input = input, .centre = 0, .std = 1};
    if (visit->uses_expected && !visit->is_first && input < recurrent->layout.expected) {
        observation.centre = (visit->actor->x - model->policy->memory)[input];
        observation.std = forecast_std(fitter, input);
    }
    if (fitter->is_binary[input]) {
        observation.centre =
            gt_clamp(observation.centre, normalize(model, input, 0), normalize(model, input, 1));
    }
    observation.influence = observation.std * gate_influence(fitter, input);
    return observation;
}

/* Keeps the candidates in the order of falling influence. */
static void offer_candidate(gt_surrogate *fitter, candidate offered) {
    int position = fitter->candidate_count;
    fitter->candidate_count = GT_MIN(position + 1, MAX_CANDIDATES);
    while (position > 0 && fitter->candidates[position - 1].influence < offered.influence) {
        if (position < MAX_CANDIDATES) {
            fitter->candidates[position] = fitter->candidates[position - 1];
        }
        position--;
    }
    if (position < MAX_CANDIDATES) {
        fitter->candidates[position] = offered;
    }
}

static void start_root(gt_surrogate *fitter) {
    const gt_model *model = fitter->model;
    const gt_policy *policy = model->policy;
    region *root = &fitter->regions[0];
    memcpy(root->point, fitter->visit.actor->x - policy->memory,
           (size_t)(policy->memory + policy->inputs) * sizeof(double));
    fitter->candidate_count = 0;
    for (int i = 0; i < policy->inputs; i++) {
        if (is_observation(model->schema->inputs[i])) {
            const candidate observation = describe_observation(fitter, i);
            set_observation(fitter, &root->point[policy->memory], i, observation.centre);
            offer_candidate(fitter, observation);
        }
    }
    for (int i = 0; i < fitter->candidate_count; i++) {
        const candidate *observation = &fitter->candidates[i];
        root->box[i] = (interval){.low = observation->centre - REACH * observation->std,
                                  .high = observation->centre + REACH * observation->std};
    }
    root->mass = 1;
    policy->kind->infer(policy, fitter->visit.actor->mode, fitter->scratch, root->point,
                        fitter->output);
    memcpy(root->values, fitter->output, (size_t)policy->outputs * sizeof(double));
    fitter->min_gain = 0;
}

static void place_probes(const gt_surrogate *fitter, const region *node, int index, sweep *probes) {
    const gt_model *model = fitter->model;
    const candidate *observation = &fitter->candidates[index];
    const int input = observation->input;
    if (fitter->is_binary[input]) {
        const double value = denormalize(model, input, node->point[model->policy->memory + input]);
        probes->count = SIDES;
        probes->positions[BELOW] = normalize(model, input, 0);
        probes->positions[ABOVE] = normalize(model, input, 1);
        probes->weights[ABOVE] = gt_clamp(value, 0, 1);
        probes->weights[BELOW] = 1 - probes->weights[ABOVE];
        return;
    }
    const interval range = node->box[index];
    double total = 0;
    probes->count = PROBES;
    for (int i = 0; i < PROBES; i++) {
        probes->positions[i] = range.low + (range.high - range.low) * (i + 0.5) / PROBES;
        const double distance = fabs(probes->positions[i] - observation->centre) / observation->std;
        probes->weights[i] = exp(-M_SQRT2 * distance);
        total += probes->weights[i];
    }
    for (int i = 0; i < PROBES; i++) {
        probes->weights[i] /= total;
    }
}

/* The probes on one side of a cut, which lies just below the probe `cut`. */
typedef struct {
    double weight;
    double position; /* their mean */
} side_mean;

/* values: [outputs], their mean answer */
static side_mean average_side(const sweep *probes, int cut, int side, int outputs, double *values) {
    const int end = side == BELOW ? cut : probes->count;
    side_mean mean = {0};
    memset(values, 0, (size_t)outputs * sizeof *values);
    for (int i = side == BELOW ? 0 : cut; i < end; i++) {
        mean.weight += probes->weights[i];
        const double rate = mean.weight > 0 ? probes->weights[i] / mean.weight : 1;
        mean.position += rate * (probes->positions[i] - mean.position);
        for (int k = 0; k < outputs; k++) {
            values[k] += rate * (probes->answers[i * outputs + k] - values[k]);
        }
    }
    return mean;
}

/* Probabilities are compared by their roots, as in the Hellinger distance, so that a rare action's
 * rise from 1% to 4% counts. */
static double squared_distance(const gt_model *model, const double *first, const double *second) {
    double sum = 0;
    for (int k = 0; k < model->policy->outputs; k++) {
        const double difference =
            model->spaces.continuous ? first[k] - second[k] : sqrt(first[k]) - sqrt(second[k]);
        sum += difference * difference;
    }
    return sum;
}

typedef struct {
    int candidate; /* an index of fitter->candidates */
    int cut;       /* the first probe above the threshold, or 0 if nothing gains enough */
    double gain;
} split;

static split best_cut(const gt_surrogate *fitter, const region *node, int index, sweep *probes) {
    const int outputs = fitter->model->policy->outputs;
    const int input = fitter->candidates[index].input;
    place_probes(fitter, node, index, probes);
    for (int i = 0; i < probes->count; i++) {
        memcpy(&probes->answers[i * outputs], ask(fitter, node, input, probes->positions[i]),
               (size_t)outputs * sizeof(double));
    }
    split best = {.candidate = index};
    for (int cut = 1; cut < probes->count; cut++) {
        double below[GT_MAX_ACTIONS];
        double above[GT_MAX_ACTIONS];
        const double balance = average_side(probes, cut, BELOW, outputs, below).weight *
                               average_side(probes, cut, ABOVE, outputs, above).weight;
        const double gain = node->mass * balance * squared_distance(fitter->model, below, above);
        if (gain > best.gain) {
            best.cut = cut;
            best.gain = gain;
        }
    }
    return best;
}

/* Leaves the probes of the best split in fitter->best[depth]. */
static split best_split(gt_surrogate *fitter, int depth) {
    split best = {.gain = fitter->min_gain};
    for (int index = 0; index < fitter->candidate_count; index++) {
        if (!(fitter->candidates[index].influence > 0)) {
            continue;
        }
        const split trial = best_cut(fitter, &fitter->regions[depth], index, &fitter->trial);
        if (trial.gain > best.gain) {
            best = trial;
            const sweep spare = fitter->best[depth];
            fitter->best[depth] = fitter->trial;
            fitter->trial = spare;
        }
    }
    return best;
}

/* Finds where the answer is halfway between those of the probes on either side of the cut. */
static double find_threshold(const gt_surrogate *fitter, int depth, split chosen) {
    const gt_model *model = fitter->model;
    const sweep *probes = &fitter->best[depth];
    const int input = fitter->candidates[chosen.candidate].input;
    const double *above = &probes->answers[chosen.cut * model->policy->outputs];
    const double *below = above - model->policy->outputs;
    interval range = {.low = probes->positions[chosen.cut - 1],
                      .high = probes->positions[chosen.cut]};
    for (int step = 0; step < BISECTIONS && !fitter->is_binary[input]; step++) {
        const double middle = (range.low + range.high) / 2;
        const double *answer = ask(fitter, &fitter->regions[depth], input, middle);
        if (squared_distance(model, answer, below) < squared_distance(model, answer, above)) {
            range.low = middle;
        } else {
            range.high = middle;
        }
    }
    return (range.low + range.high) / 2;
}

/* Sets the region of the next depth to one side of a split. */
static void enter_side(gt_surrogate *fitter, int depth, split chosen, double threshold, int side) {
    const region *parent = &fitter->regions[depth];
    region *child = &fitter->regions[depth + 1];
    const side_mean mean = average_side(&fitter->best[depth], chosen.cut, side,
                                        fitter->model->policy->outputs, child->values);
    child->mass = parent->mass * mean.weight;
    move_point(fitter, parent->point, fitter->candidates[chosen.candidate].input, mean.position,
               child->point);
    memcpy(child->box, parent->box, sizeof child->box);
    if (side == BELOW) {
        child->box[chosen.candidate].high = threshold;
    } else {
        child->box[chosen.candidate].low = threshold;
    }
}

/* Any gates that remain below `node` send every visit to one leaf. */
static void end_in_leaf(const gt_model *model, const double *values, int node, gt_axis_tree *tree) {
    while (node < tree->topology.gates) {
        tree->gates[node] = (gt_axis_gate){.bias = 1};
        node = tree->topology.children[node].first;
    }
    double *leaf = gt_axis_tree_values(tree, node);
    memcpy(leaf, values, (size_t)tree->outputs * sizeof *leaf);
    if (model->spaces.continuous) {
        leaf[0] = gt_model_unscale_action(model, 0, leaf[0]);
    }
}

static void grow(gt_surrogate *fitter, int node, int depth, gt_axis_tree *tree) {
    split chosen = {0};
    if (depth < DEPTH) {
        chosen = best_split(fitter, depth);
    }
    if (chosen.cut == 0) {
        end_in_leaf(fitter->model, fitter->regions[depth].values, node, tree);
        return;
    }
    if (depth == 0) {
        fitter->min_gain = MIN_GAIN_SHARE * chosen.gain;
    }
    const double threshold = find_threshold(fitter, depth, chosen);
    tree->gates[node] = (gt_axis_gate){
        .input = fitter->candidates[chosen.candidate].input,
        .bias = (float)-threshold,
        .weight = 1,
    };
    const gt_children children = tree->topology.children[node];
    const int taken = gt_axis_tree_child(tree, node, fitter->visit.actor->x);
    for (int side = 0; side < SIDES; side++) {
        const int child = side == ABOVE ? children.first : children.second;
        if (fitter->visit.fits_whole_tree || child == taken) {
            enter_side(fitter, depth, chosen, threshold, side);
            grow(fitter, child, depth + 1, tree);
        }
    }
}

void gt_surrogate_fit(gt_surrogate *surrogate, gt_surrogate_visit visit, gt_axis_tree *tree) {
    surrogate->visit = visit;
    start_root(surrogate);
    grow(surrogate, 0, 0, tree);
}
