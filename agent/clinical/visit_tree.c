#include "clinical/visit_tree.h"

#include "base/floats.h"
#include "harden/machine/machine.h"
#include "policy/actor.h"
#include "policy/recurrent/recurrent.h"

#include <string.h>

/* Two leaves are one within this probability, or this share of the amounts' scale. */
static const double ALIKE = 0.005;

typedef struct {
    const gt_model *model;
    const gt_recurrent *folded;
    double least;                      /* visits that a branch must take */
    double traffic[GT_MACHINE_NODES];  /* visits */
    double own_path[GT_MACHINE_NODES]; /* 1 along this visit's */
    double *inputs;                    /* of this visit */
    gt_machine machine;
    double thresholds[GT_MACHINE_NODES];
    double *values; /* [nodes][outputs] */
} pruner;

static bool is_kept(const pruner *own, int node) {
    return own->own_path[node] > 0 || (own->traffic[node] > 0 && own->traffic[node] >= own->least);
}

/* Three digits, or as many as keep this visit on its own side. */
static double round_threshold(double exact, double value) {
    int digits = 3;
    while (digits < GT_DOUBLE_DIGITS &&
           (value <= gt_to_digits(exact, digits)) != (value <= exact)) {
        digits++;
    }
    return gt_to_digits(exact, digits);
}

static bool are_alike(const pruner *own, int first, int second) {
    const gt_model *model = own->model;
    const int outputs = model->policy->outputs;
    bool alike = true;
    for (int k = 0; k < outputs; k++) {
        alike &= fabs(own->values[first * outputs + k] - own->values[second * outputs + k]) <
                 ALIKE * model->scale[model->policy->inputs];
    }
    return alike;
}

static uint8_t transcribe(pruner *own, int node) {
    const gt_model *model = own->model;
    const gt_tree *tree = &own->folded->trees[0];
    const gt_topology *shape = &tree->topology;
    while (node < shape->gates && !(is_kept(own, shape->children[node].first) &&
                                    is_kept(own, shape->children[node].second))) {
        const gt_children pair = shape->children[node];
        const bool first = own->own_path[node] > 0
                               ? own->own_path[pair.first] > 0
                               : own->traffic[pair.first] >= own->traffic[pair.second];
        node = first ? pair.first : pair.second;
    }
    const int at = own->machine.count++;
    if (node >= shape->gates) {
        double *values = &own->values[at * model->policy->outputs];
        gt_leaf_values(&own->folded->tables[GT_LEAF_ACTIONS], node - shape->gates, values);
        *values = model->spaces.continuous ? gt_model_unscale_action(model, 0, *values) : *values;
        return (uint8_t)at;
    }
    const float *row = &tree->gates[node * (1 + tree->inputs)];
    int input = 0;
    while (row[1 + input] == 0) { /* both branches are taken, so it has a weight */
        input++;
    }
    const int below = row[1 + input] > 0; /* the child that small values lead to */
    const int pair[] = {shape->children[node].first, shape->children[node].second};
    own->thresholds[at] =
        round_threshold(model->mean[input] - (double)model->scale[input] * row[0] / row[1 + input],
                        own->inputs[input]);
    own->machine.nodes[at] = (gt_machine_node){true, (uint16_t)(1 + input)};
    own->machine.nodes[at].children[0] = transcribe(own, pair[below]);
    own->machine.nodes[at].children[1] = transcribe(own, pair[!below]);
    if (own->machine.count == at + 3 && are_alike(own, at + 1, at + 2)) {
        const int outputs = model->policy->outputs;
        const int kept = at + 1 + (own->own_path[pair[!below]] > 0);
        memcpy(&own->values[at * outputs], &own->values[kept * outputs],
               (size_t)outputs * sizeof(double));
        own->machine.nodes[at] = (gt_machine_node){0};
        own->machine.count = at + 1;
    }
    return (uint8_t)at;
}

static gt_status build(pruner *own, const gt_visits *visits, const gt_settings *settings,
                       gt_arena *arena, gt_model **rules, gt_error *error) {
    const gt_model *model = own->model;
    const size_t input_bytes = (size_t)model->policy->inputs * sizeof(double);
    int last = 0;
    GT_TRY(gt_visits_locate(visits, settings->visit.patient, settings->visit.number, &last, error));
    gt_follower follower;
    gt_follower everyone;
    own->inputs = GT_NEW(arena, double, model->policy->inputs);
    own->values = GT_NEW(arena, double, GT_MACHINE_NODES * model->policy->outputs);
    GT_TRY(gt_follower_open(&follower, model, visits, &settings->inference, arena, error));
    GT_TRY(gt_follower_open(&everyone, model, visits, NULL, arena, error));
    for (int index = last + 1 - settings->visit.number; index <= last; index++) {
        gt_follow(&follower, &visits->visits[index]);
    }
    own->folded = (const gt_recurrent *)follower.folded.model->policy;
    const int nodes = own->folded->trees[0].topology.nodes;
    const double *reach = gt_recurrent_reach(follower.folded.scratch);
    memcpy(own->inputs, follower.inputs, input_bytes);
    memcpy(own->own_path, reach, (size_t)nodes * sizeof *reach);
    for (int index = 0; index < visits->count; index++) {
        gt_follow(&everyone, &visits->visits[index]);
        memcpy(follower.folded.x, everyone.inputs, input_bytes);
        gt_actor_decide(&follower.folded, 0);
        for (int node = 0; node < nodes; node++) {
            own->traffic[node] += reach[node];
        }
    }
    own->least = settings->visit.prune * visits->count;
    transcribe(own, 0);
    return gt_machine_to_model(&own->machine, own->thresholds, own->values, model, rules, error);
}

gt_status gt_visit_tree(const gt_model *model, const gt_visits *visits, const gt_settings *settings,
                        gt_model **rules, gt_error *error) {
    gt_arena arena = {0};
    const gt_status status = build(&(pruner){model}, visits, settings, &arena, rules, error);
    gt_arena_free(&arena);
    return status;
}
