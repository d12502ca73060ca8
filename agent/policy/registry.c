#include "policy/registry.h"

#include "policy/cascade/cascade.h"
#include "policy/network/lstm.h"
#include "policy/network/mlp.h"
#include "policy/recurrent/recurrent.h"
#include "policy/remembering.h"
#include "policy/rules_policy.h"

/* A new kind of policy gets a row here. */
static const gt_policy_class *const CLASSES[] = {
    &gt_cascade_class,     /* sdt and cdt */
    &gt_mlp_class,         /* linear and mlp */
    &gt_rules_class,       /* rules */
    &gt_recurrent_class,   /* rdt, and sdt on sequences */
    &gt_lstm_class,        /* lstm */
    &gt_remembering_class, /* a soft model with remembered features */
};

/* Reads "kind" as a choice among the classes' names, so that a refusal lists them. */
static gt_status read_class_index(const json_t *object, int *index, gt_error *error) {
    gt_text names = {0};
    for (int i = 0; i < GT_COUNT(CLASSES); i++) {
        gt_text_add(&names, "%s%s", i > 0 ? "|" : "", CLASSES[i]->name);
    }
    gt_status status = gt_text_check(&names, error);
    if (status == GT_OK) {
        status = gt_json_read_choice(object, "kind", names.data, index, error);
    }
    gt_text_free(&names);
    return status;
}

gt_status gt_policy_from_json(const json_t *object, const gt_spaces *spaces, gt_arena *arena,
                              gt_policy **policy, gt_error *error) {
    int index = 0;
    GT_TRY(read_class_index(object, &index, error));
    return CLASSES[index]->from_json(object, spaces, arena, policy, error);
}

gt_status gt_policy_from_spec(const gt_policy_request *request, gt_arena *arena, gt_policy **policy,
                              gt_error *error) {
    *policy = NULL;
    for (int i = 0; i < GT_COUNT(CLASSES); i++) {
        if (CLASSES[i]->from_spec) {
            GT_TRY(CLASSES[i]->from_spec(request, arena, policy, error));
        }
        if (*policy) {
            break;
        }
    }
    return GT_OK;
}
