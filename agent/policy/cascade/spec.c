/* A cascade's short name, such as sdt:4 or cdt:2/2+3:k3. The numbers are the trees' depths. A tree
 * after + reads the features before it, and one after / stands beside the tree before it. After :k
 * comes the number of features that each leaf computes. */
#include "policy/cascade/class.h"
#include "policy/spec_syntax.h"

enum { DEFAULT_FEATURES = 2 };

/* Reads the part after the first colon. Returns the number of trees, or 0 if it is malformed. */
static int read_trees(const char *cursor, gt_stage_layout *layout) {
    int count = 0;
    bool beside = false;
    do {
        int depth = 0;
        if (count == GT_MAX_TREES || !gt_spec_read_count(&cursor, 0, GT_MAX_DEPTH, &depth)) {
            return 0;
        }
        layout[count] = (gt_stage_layout){.gates = gt_spec_gate_count(depth), .beside = beside};
        count++;
        beside = gt_spec_accept(&cursor, "/");
    } while (beside || gt_spec_accept(&cursor, "+"));

    int features = DEFAULT_FEATURES;
    if (count > 1 && gt_spec_accept(&cursor, ":k") &&
        !gt_spec_read_count(&cursor, 1, GT_MAX_FEATURES, &features)) {
        return 0;
    }
    if (*cursor != '\0' || layout[count - 1].gates == 0) {
        return 0;
    }
    for (int index = 0; index < count; index++) {
        layout[index].features = features;
    }
    return count;
}

gt_status gt_cascade_from_spec(const gt_policy_request *request, gt_arena *arena,
                               gt_policy **policy, gt_error *error) {
    /* On sequences, sdt names a recurrent tree without a history. */
    if (request->for_sequences) {
        return GT_OK;
    }
    const char *cursor = request->settings->spec;
    const bool is_sdt = gt_spec_accept(&cursor, "sdt:");
    if (!is_sdt && !gt_spec_accept(&cursor, "cdt:")) {
        return GT_OK;
    }
    gt_stage_layout layout[GT_MAX_TREES];
    const int count = read_trees(cursor, layout);
    const bool count_fits = is_sdt ? count == 1 : count > 1;
    if (!count_fits) {
        return GT_OK;
    }
    const gt_spaces *spaces = request->spaces;
    layout[count - 1].linear_leaves = spaces->continuous;
    return gt_cascade_create(layout, count, spaces->observation_count, spaces->action_count,
                             (float)request->settings->temperature, arena, policy, error);
}

const char *gt_cascade_family(const gt_policy *policy) {
    const gt_cascade *cascade = (const gt_cascade *)policy;
    return cascade->stage_count == 1 ? "sdt" : "cdt";
}

void gt_cascade_print_shape(const gt_policy *policy, gt_text *text) {
    const gt_cascade *cascade = (const gt_cascade *)policy;
    const gt_stage *first = &cascade->stages[0];
    gt_text_add(text, ":%d", gt_spec_depth(&first->tree.topology));
    for (int index = 1; index < cascade->stage_count; index++) {
        const gt_stage *stage = &cascade->stages[index];
        gt_text_add(text, "%c%d", stage->beside ? '/' : '+', gt_spec_depth(&stage->tree.topology));
    }
    if (cascade->stage_count > 1 && first->outputs != DEFAULT_FEATURES) {
        gt_text_add(text, ":k%d", first->outputs);
    }
}
