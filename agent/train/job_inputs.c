#include "train/job_inputs.h"

#include "policy/cascade/soften.h"
#include "policy/rules_policy.h"
#include "policy/wide_model.h"
#include "rules/masks.h"
#include "rules/passes/lift.h"

#include <string.h>

enum { LONGEST_QUOTE = 120 };

/* given: one definition on each line */
static gt_status parse_given(gt_job_inputs *inputs, const char *given, gt_error *error) {
    while (given) {
        const int length = (int)strcspn(given, "\n");
        const char *line = gt_arena_format(&inputs->arena, "%.*s", length, given);
        const char *where = gt_arena_format(&inputs->arena, "--define '%.*s'",
                                            GT_MIN(length, LONGEST_QUOTE), given);
        GT_TRY(gt_arena_check(&inputs->arena, error));
        GT_TRY(gt_definitions_parse(&inputs->definitions, line, where, error));
        given = given[length] == '\n' ? &given[length + 1] : NULL;
    }
    return GT_OK;
}

/* The wide soft form. */
static gt_status soften(gt_job_inputs *inputs, const gt_model *model, const char *where,
                        gt_model **soft, gt_error *error) {
    const gt_definitions *definitions = &inputs->definitions;
    const gt_model like = {
        .env = model->env,
        .spaces = gt_definitions_widen_spaces(definitions, &model->spaces, &inputs->arena),
    };
    const gt_rules *rules = inputs->lifted_rules;
    if (!rules) {
        rules = gt_definitions_widen_rules(definitions, gt_as_rules(model->policy), &inputs->arena);
    }
    GT_TRY(gt_arena_check(&inputs->arena, error));
    return gt_soften(rules, &like, where, true, soft, error);
}

/* Says whether the lifted rules can be softened. */
static bool try_lifting(gt_job_inputs *inputs, const gt_model *model, bool lifts_kinks) {
    gt_rules *lifted = NULL;
    if (gt_rules_lift(gt_as_rules(model->policy), lifts_kinks, &inputs->definitions, &inputs->arena,
                      &lifted, NULL) != GT_OK) {
        return false;
    }
    inputs->lifted_rules = lifted;
    gt_model *soft = NULL;
    const gt_status status = soften(inputs, model, "", &soft, NULL);
    gt_model_free(soft);
    return status == GT_OK;
}

/* Gates can learn where definitions cannot, so abs, min and max are lifted only if unfolding them
 * gives too many paths. If neither serves, whoever softens the rules is told why. */
static void lift_operations(gt_job_inputs *inputs, const gt_model *model) {
    const gt_definitions given = inputs->definitions;
    if (try_lifting(inputs, model, false)) {
        return;
    }
    inputs->definitions = given;
    inputs->lifted_rules = NULL;
    if (!try_lifting(inputs, model, true) && !inputs->lifted_rules) {
        inputs->definitions = given;
    }
}

gt_status gt_job_inputs_find(gt_job_inputs *inputs, const gt_spaces *spaces, const gt_model *model,
                             const char *given, gt_error *error) {
    const int count = spaces->observation_count;
    const char *const *names = gt_variable_names(spaces->observation_names, count,
                                                 spaces->has_action_masks, false, &inputs->arena);
    GT_TRY(gt_arena_check(&inputs->arena, error));
    inputs->definitions = gt_definitions_start(names, count, &inputs->arena);
    inputs->lifted_rules = NULL;
    if (model) {
        GT_TRY(gt_definitions_append(&inputs->definitions, &model->definitions, error));
    }
    GT_TRY(parse_given(inputs, given, error));
    const gt_rules *rules = model ? gt_as_rules(model->policy) : NULL;
    bool is_used[GT_OPERATOR_COUNT];
    if (rules && gt_rules_find_operators(rules, is_used)) {
        lift_operations(inputs, model);
    }
    return gt_arena_check(&inputs->arena, error);
}

gt_status gt_job_inputs_soften(gt_job_inputs *inputs, const gt_model *rules, const char *where,
                               gt_model **soft, gt_error *error) {
    gt_model *wide = NULL;
    GT_TRY(soften(inputs, rules, where, &wide, error));
    const gt_status status = gt_job_inputs_narrow(inputs, wide, soft, error);
    gt_model_free(wide);
    return status;
}

gt_status gt_job_inputs_narrow(const gt_job_inputs *inputs, const gt_model *model, gt_model **copy,
                               gt_error *error) {
    const gt_definitions *definitions = &inputs->definitions;
    if (definitions->count == 0 || model->spaces.observation_count == definitions->inputs) {
        return gt_model_clone(model, copy, error);
    }
    return gt_model_to_narrow(model, definitions, copy, error);
}
