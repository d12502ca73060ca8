#include "policy/spec.h"

#include "policy/cascade/cascade.h"
#include "policy/network/lstm.h"
#include "policy/network/mlp.h"
#include "policy/recurrent/recurrent.h"
#include "policy/rules_policy.h"
#include "rules/rules.h"
#include "rules/size.h"

#include <string.h>

enum { DEFAULT_FEATURES = 2 };

static bool skip(const char **at, const char *prefix) {
    size_t length = strlen(prefix);
    bool found = strncmp(*at, prefix, length) == 0;
    *at += found ? length : 0;
    return found;
}

static bool read_count(const char **at, int low, int high, int *count) {
    const char *start = *at;
    for (*count = 0; **at >= '0' && **at <= '9' && *count <= high; ++*at) {
        *count = 10 * *count + (**at - '0');
    }
    return *at != start && *count >= low && *count <= high;
}

static bool read_widths(const char *at, gt_mlp_layout *layout) {
    do {
        if (layout->hidden_layers == GT_MAX_HIDDEN_LAYERS ||
            !read_count(&at, 1, GT_MAX_WIDTH, &layout->widths[layout->hidden_layers++])) {
            return false;
        }
    } while (skip(&at, "x"));
    return *at == '\0';
}

/* Reads "2/2+3:k3". Returns the number of trees, or 0. */
static int read_trees(const char *at, gt_stage_layout *layout) {
    int count = 0;
    bool beside = false;
    do {
        int depth = 0;
        if (count == GT_MAX_TREES || !read_count(&at, 0, GT_MAX_DEPTH, &depth)) {
            return 0;
        }
        layout[count++] = (gt_stage_layout){.gates = (1 << depth) - 1, .beside = beside};
        beside = skip(&at, "/");
    } while (beside || skip(&at, "+"));
    int features = DEFAULT_FEATURES;
    if (count > 1 && skip(&at, ":k") && !read_count(&at, 1, GT_MAX_FEATURES, &features)) {
        return 0;
    }
    for (int index = 0; index < count; index++) {
        layout[index].features = features;
    }
    return *at == '\0' && layout[count - 1].gates > 0 ? count : 0;
}

static gt_status create(const gt_policy_settings *settings, const gt_spaces *spaces,
                        gt_arena *arena, gt_policy **policy, gt_error *error) {
    const int inputs = spaces->observation_count;
    const int actions = spaces->action_count;
    const char *at = settings->spec;
    gt_mlp_layout network = {.activation = (gt_activation)settings->activation,
                             .softmax = !spaces->continuous};
    if (strcmp(at, "linear") == 0 || (skip(&at, "mlp:") && read_widths(at, &network))) {
        return gt_mlp_create(&network, inputs, actions, arena, policy, error);
    }
    at = settings->spec;
    gt_stage_layout layout[GT_MAX_TREES];
    bool single = skip(&at, "sdt:");
    int count = single || skip(&at, "cdt:") ? read_trees(at, layout) : 0;
    if (count > 0 && single == (count == 1)) {
        layout[count - 1].linear_leaves = spaces->continuous;
        return gt_cascade_create(layout, count, inputs, actions, (float)settings->temperature,
                                 arena, policy, error);
    }
    return GT_REFUSE(error,
                     "it must look like sdt:4, cdt:2+3, cdt:2+3:k3, cdt:1+2+3, cdt:2/2+3, linear "
                     "or mlp:64x64, with up to %d trees, a depth of %d and %d features, or %d "
                     "layers of %d units",
                     GT_MAX_TREES, GT_MAX_DEPTH, GT_MAX_FEATURES, GT_MAX_HIDDEN_LAYERS,
                     GT_MAX_WIDTH);
}

gt_status gt_policy_create(const gt_policy_settings *settings, const gt_spaces *spaces,
                           gt_arena *arena, gt_policy **policy, gt_error *error) {
    gt_status status = create(settings, spaces, arena, policy, error);
    return status == GT_BAD_INPUT && error
               ? GT_REFUSE(error, "--policy is \"%s\", but %s", settings->spec, error->message)
               : status;
}

static gt_status create_recurrent(const gt_policy_settings *settings, const gt_model *model,
                                  int depth, bool remembers, gt_arena *arena, gt_policy **policy,
                                  gt_error *error) {
    const gt_recurrent_layout layout = gt_recurrent_layout_for(
        settings, model, remembers ? settings->history : GT_HISTORY_NONE, depth);
    gt_recurrent *tree = NULL;
    GT_TRY(gt_recurrent_create(&layout, arena, &tree, error));
    *policy = &tree->policy;
    return GT_OK;
}

gt_status gt_policy_for_visits(const gt_policy_settings *settings, const gt_model *model,
                               gt_arena *arena, gt_policy **policy, gt_error *error) {
    const gt_spaces *spaces = &model->spaces;
    const char *at = settings->spec;
    gt_mlp_layout network = {.activation = GT_TANH, .softmax = !spaces->continuous};
    int size = 0;
    if (strcmp(at, "linear") == 0 || (skip(&at, "mlp:") && read_widths(at, &network))) {
        return gt_mlp_create(&network, spaces->observation_count, spaces->action_count, arena,
                             policy, error);
    }
    at = settings->spec;
    if (skip(&at, "lstm:") && read_count(&at, 1, GT_MAX_WIDTH, &size) && !*at) {
        return gt_lstm_create(size, spaces, arena, policy, error);
    }
    at = settings->spec;
    const bool remembers = skip(&at, "rdt:");
    if ((remembers || skip(&at, "sdt:")) && read_count(&at, 1, GT_MAX_RECURRENT_DEPTH, &size) &&
        !*at) {
        return create_recurrent(settings, model, size, remembers, arena, policy, error);
    }
    return GT_REFUSE(error,
                     "--policy is \"%s\", but for fit it must look like rdt:2, sdt:3, linear, "
                     "mlp:64x64 or lstm:64, with depths up to %d",
                     settings->spec, GT_MAX_RECURRENT_DEPTH);
}

gt_status gt_critic_create(const char *widths, gt_activation activation, int inputs,
                           gt_arena *arena, gt_policy **critic, gt_error *error) {
    gt_mlp_layout layout = {.activation = activation};
    if (!read_widths(widths, &layout)) {
        return GT_REFUSE(error,
                         "--critic is \"%s\", but it must look like 64x64, with up to %d layers "
                         "of %d units",
                         widths, GT_MAX_HIDDEN_LAYERS, GT_MAX_WIDTH);
    }
    return gt_error_at(gt_mlp_create(&layout, inputs, 1, arena, critic, error), "--critic", error);
}

const char *gt_policy_family(const gt_policy *policy) {
    if (policy->kind == &gt_recurrent_class) {
        return ((const gt_recurrent *)policy)->layout.units > 0 ? "rdt" : "sdt";
    }
    if (policy->kind == &gt_lstm_class) {
        return "lstm";
    }
    if (policy->kind == &gt_rules_class) {
        return "rules";
    }
    if (policy->kind == &gt_cascade_class) {
        return ((const gt_cascade *)policy)->stage_count == 1 ? "sdt" : "cdt";
    }
    return ((const gt_mlp *)policy)->layout.hidden_layers == 0 ? "linear" : "mlp";
}

static int depth_of(const gt_topology *shape) {
    int depth = 0;
    for (int node = 0; node < shape->nodes; node++) {
        depth = GT_MAX(depth, shape->depth[node]);
    }
    return depth;
}

void gt_policy_name(const gt_policy *policy, gt_text *name) {
    gt_text_add(name, "%s", gt_policy_family(policy));
    if (policy->kind == &gt_mlp_class) {
        const gt_mlp_layout *layout = &((const gt_mlp *)policy)->layout;
        for (int index = 0; index < layout->hidden_layers; index++) {
            gt_text_add(name, "%c%d", index == 0 ? ':' : 'x', layout->widths[index]);
        }
    }
    if (policy->kind == &gt_recurrent_class) {
        gt_text_add(name, ":%d", depth_of(&((const gt_recurrent *)policy)->trees[0].topology));
    }
    if (policy->kind == &gt_lstm_class) {
        gt_text_add(name, ":%d", ((const gt_lstm *)policy)->units);
    }
    if (policy->kind != &gt_cascade_class) {
        return;
    }
    const gt_cascade *cascade = (const gt_cascade *)policy;
    for (int index = 0; index < cascade->stage_count; index++) {
        const gt_stage *stage = &cascade->stages[index];
        gt_text_add(name, "%c%d",
                    index == 0      ? ':'
                    : stage->beside ? '/'
                                    : '+',
                    depth_of(&stage->tree.topology));
    }
    if (cascade->stage_count > 1 && cascade->stages[0].outputs != DEFAULT_FEATURES) {
        gt_text_add(name, ":k%d", cascade->stages[0].outputs);
    }
}

int gt_policy_conditions(const gt_policy *policy) {
    if (policy->kind == &gt_recurrent_class) {
        const gt_tree *trees = ((const gt_recurrent *)policy)->trees;
        return trees[0].topology.gates + trees[1].topology.gates;
    }
    const gt_cascade *cascade = (const gt_cascade *)policy;
    int gates = policy->kind == &gt_rules_class ? gt_rules_size(gt_as_rules(policy)).conditions : 0;
    for (int index = 0; policy->kind == &gt_cascade_class && index < cascade->stage_count;
         index++) {
        gates += cascade->stages[index].tree.topology.gates;
    }
    return gates;
}
