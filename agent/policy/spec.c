#include "policy/spec.h"

/* These give the limits that the refusals quote, and the critic. */
#include "policy/cascade/cascade.h"
#include "policy/network/mlp.h"
#include "policy/recurrent/recurrent.h"

gt_status gt_policy_create(const gt_policy_settings *settings, const gt_spaces *spaces,
                           gt_arena *arena, gt_policy **policy, gt_error *error) {
    const gt_policy_request request = {.settings = settings, .spaces = spaces};
    gt_status status = gt_policy_from_spec(&request, arena, policy, error);
    if (status == GT_OK && !*policy) {
        status =
            GT_REFUSE(error,
                      "it must look like sdt:4, cdt:2+3, cdt:2+3:k3, cdt:1+2+3, cdt:2/2+3, linear, "
                      "mlp:64x64, rdt:2 or lstm:16, with up to %d trees, a depth of %d (%d for "
                      "rdt) and %d features, or %d "
                      "layers of %d units",
                      GT_MAX_TREES, GT_MAX_DEPTH, GT_MAX_RECURRENT_DEPTH, GT_MAX_FEATURES,
                      GT_MAX_HIDDEN_LAYERS, GT_MAX_WIDTH);
    }
    if (status == GT_BAD_INPUT && error) {
        return GT_REFUSE(error, "--policy is \"%s\", but %s", settings->spec, error->message);
    }
    return status;
}

gt_status gt_policy_for_sequences(const gt_policy_settings *settings, const gt_spaces *spaces,
                                  int predictable_inputs, gt_arena *arena, gt_policy **policy,
                                  gt_error *error) {
    const gt_policy_request request = {
        .settings = settings,
        .spaces = spaces,
        .for_sequences = true,
        .predictable_inputs = predictable_inputs,
    };
    GT_TRY(gt_policy_from_spec(&request, arena, policy, error));
    if (!*policy) {
        return GT_REFUSE(error,
                         "--policy is \"%s\", but for fit it must look like rdt:2, sdt:3, linear, "
                         "mlp:64x64 or lstm:64, with depths up to %d",
                         settings->spec, GT_MAX_RECURRENT_DEPTH);
    }
    return GT_OK;
}

gt_status gt_policy_for_visits(const gt_policy_settings *settings, const gt_model *model,
                               gt_arena *arena, gt_policy **policy, gt_error *error) {
    return gt_policy_for_sequences(settings, &model->spaces, gt_model_measured_inputs(model), arena,
                                   policy, error);
}

gt_status gt_critic_create(const char *widths, gt_activation activation, int inputs,
                           gt_arena *arena, gt_policy **critic, gt_error *error) {
    gt_mlp_layout layout = {.activation = activation};
    if (!gt_mlp_read_widths(widths, &layout)) {
        return GT_REFUSE(error,
                         "--critic is \"%s\", but it must look like 64x64, with up to %d layers "
                         "of %d units",
                         widths, GT_MAX_HIDDEN_LAYERS, GT_MAX_WIDTH);
    }
    return gt_error_at(gt_mlp_create(&layout, inputs, 1, arena, critic, error), "--critic", error);
}

const char *gt_policy_family(const gt_policy *policy) {
    return policy->kind->family(policy);
}

void gt_policy_name(const gt_policy *policy, gt_text *name) {
    gt_text_add(name, "%s", gt_policy_family(policy));
    if (policy->kind->print_shape) {
        policy->kind->print_shape(policy, name);
    }
}

int gt_policy_conditions(const gt_policy *policy) {
    if (!policy->kind->count_conditions) {
        return 0;
    }
    return policy->kind->count_conditions(policy);
}
