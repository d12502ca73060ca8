#include "clinical/follow.h"

#include "clinical/visit_tree/visit_gates.h"

#include <string.h>

/* The table may have more columns than the model, and in another order. */
static gt_status match_columns(gt_follower *follower, const gt_schema *schema, gt_error *error) {
    const gt_schema *table = &follower->visits->schema;
    follower->cell_indices[0] = 0; /* the action */
    for (int i = 0; i < schema->column_count; i++) {
        int match = -1;
        for (int column = 0; column < table->column_count; column++) {
            if (gt_compare_names(schema->columns[i].name, table->columns[column].name) == 0) {
                match = column;
            }
        }
        if (match < 0) {
            return GT_REFUSE(
                error, "the model reads \"%s\", which is left out; check --features and --ignore",
                schema->columns[i].name);
        }
        follower->cell_indices[1 + i] = 1 + match;
    }
    return GT_OK;
}

static gt_status open_visit_tree(gt_follower *follower, const gt_model *model, gt_arena *arena,
                                 gt_error *error) {
    const gt_recurrent *tree = gt_as_recurrent(model->policy);
    if (!tree) {
        return GT_REFUSE(error, "only a soft recurrent tree has a history to fold into its "
                                "thresholds; name the soft.json of a run of fit");
    }
    if (tree->layout.forecasts_change) {
        return gt_surrogate_open(model, arena, &follower->visit_tree, &follower->surrogate, error);
    }
    return gt_visit_gates_prepare(model, arena, &follower->visit_tree, error);
}

gt_status gt_follower_open(gt_follower *follower, const gt_model *model, const gt_visits *visits,
                           const gt_inference_settings *settings, gt_arena *arena,
                           gt_error *error) {
    const gt_schema *schema = model->schema;
    const gt_mode mode = settings ? (gt_mode)settings->mode : GT_MODE_DEFAULT;
    *follower = (gt_follower){
        .visits = visits,
        .cell_indices = GT_NEW(arena, int, 1 + schema->column_count),
        .carry = GT_NEW(arena, gt_carry, 1),
        .cells = GT_NEW(arena, double, 1 + schema->column_count),
        .inputs = GT_NEW(arena, double, schema->input_count),
        .thresholds = settings ? settings->thresholds : -1,
    };
    GT_TRY(gt_actor_open(&follower->actor, model, mode, 1, arena, error));
    GT_TRY(match_columns(follower, schema, error));
    if (follower->thresholds != GT_THRESHOLDS_NONE) {
        GT_TRY(open_visit_tree(follower, model, arena, error));
    }
    return GT_OK;
}

static const double *act_on(gt_actor *actor, const double *inputs, const uint8_t *allowed) {
    memcpy(actor->x, inputs, (size_t)actor->model->policy->inputs * sizeof *inputs);
    gt_actor_decide(actor, 0, allowed);
    return actor->outputs;
}

const double *gt_follow(gt_follower *follower, const gt_visit *visit) {
    gt_actor *actor = &follower->actor;
    const gt_schema *schema = actor->model->schema;
    if (visit->first) {
        gt_carry_reset(follower->carry, schema);
        gt_actor_reset(actor, 0);
    }
    for (int i = 0; i < 1 + schema->column_count; i++) {
        follower->cells[i] = visit->cells[follower->cell_indices[i]];
    }
    gt_carry_step(follower->carry, schema, gt_visit_time(follower->visits, visit), follower->cells,
                  follower->inputs);
    const double *outputs = act_on(actor, follower->inputs, visit->allowed);
    if (follower->thresholds == GT_THRESHOLDS_NONE) {
        return outputs;
    }
    if (follower->surrogate) {
        const gt_surrogate_visit request = {
            .actor = actor,
            .is_first = visit->first,
            .uses_expected = follower->thresholds == GT_THRESHOLDS_EXPECTED,
            .fits_whole_tree = follower->fits_whole_tree,
        };
        gt_surrogate_fit(follower->surrogate, request, &follower->visit_tree);
    } else {
        gt_visit_gates_set(actor, follower->thresholds, &follower->visit_tree);
    }
    return gt_axis_tree_predict(&follower->visit_tree, actor->x);
}

void gt_follower_assign(gt_follower *to, const gt_follower *from) {
    const gt_policy *policy = from->actor.model->policy;
    *to->carry = *from->carry;
    memcpy(gt_actor_memory(&to->actor, 0), gt_actor_memory(&from->actor, 0),
           (size_t)policy->memory * sizeof(double));
    memcpy(to->actor.outputs, from->actor.outputs,
           (size_t)(policy->outputs + policy->memory) * sizeof(double));
}

int gt_model_expected_count(const gt_model *model) {
    const gt_policy *policy = model->policy;
    return policy->kind->count_predicted_inputs ? policy->kind->count_predicted_inputs(policy) : 0;
}

bool gt_follower_measured(const gt_follower *follower, int input) {
    const int column = follower->actor.model->schema->inputs[input].column;
    return !isnan(follower->cells[1 + column]);
}

/* A recurrent tree's memory starts with the expected observation. */
double gt_follower_expected_now(const gt_follower *follower, int input) {
    const gt_actor *actor = &follower->actor;
    const double *memory = actor->x - actor->model->policy->memory;
    return memory[input];
}

double gt_follower_expected_next(const gt_follower *follower, int input) {
    const gt_model *model = follower->actor.model;
    const double *next_memory = &follower->actor.outputs[model->policy->outputs];
    const double value = model->mean[input] + model->scale[input] * next_memory[input];
    const bool is_probability = model->schema->inputs[input].level != GT_NUMERIC;
    return is_probability && gt_as_recurrent(model->policy)->slopes ? gt_clamp(value, 0, 1) : value;
}
