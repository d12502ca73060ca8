#include "clinical/follow.h"

#include "clinical/visit_gates.h"
#include "policy/actor.h"

#include <string.h>

static gt_status open_folded(gt_follower *follower, gt_arena *arena, gt_error *error) {
    gt_model *folded = GT_NEW(arena, gt_model, 1);
    gt_recurrent *tree = NULL;
    GT_TRY(gt_arena_check(arena, error));
    GT_TRY(gt_visit_gates_prepare(follower->reader.model, arena, &tree, error));
    *folded = *follower->reader.model;
    folded->policy = &tree->policy;
    return gt_actor_open(&follower->folded, folded, GT_MODE_HARD, 1, arena, error);
}

gt_status gt_follower_open(gt_follower *follower, const gt_model *model, const gt_visits *visits,
                           const gt_inference_settings *settings, gt_arena *arena,
                           gt_error *error) {
    const gt_schema *schema = model->schema;
    *follower = (gt_follower){
        .visits = visits,
        .carry = GT_NEW(arena, gt_carry, 1),
        .places = GT_NEW(arena, int, 1 + schema->column_count),
        .cells = GT_NEW(arena, double, 1 + schema->column_count),
        .inputs = GT_NEW(arena, double, schema->input_count),
        .thresholds = settings ? settings->thresholds : -1,
    };
    GT_TRY(gt_actor_open(&follower->reader, model, settings ? (gt_mode)settings->mode : GT_MODE_OWN,
                         1, arena, error));
    for (int i = 0; i < schema->column_count; i++) {
        for (int place = 0; place < visits->schema.column_count; place++) {
            if (gt_compare_names(schema->columns[i].name, visits->schema.columns[place].name) ==
                0) {
                follower->places[1 + i] = 1 + place;
            }
        }
        if (follower->places[1 + i] == 0) {
            return GT_REFUSE(
                error, "the model reads \"%s\", which is left out; check --features and --ignore",
                schema->columns[i].name);
        }
    }
    return follower->thresholds >= 0 ? open_folded(follower, arena, error) : GT_OK;
}

const double *gt_follow(gt_follower *follower, const gt_visit *visit) {
    gt_actor *reader = &follower->reader;
    const gt_model *model = reader->model;
    const size_t input_bytes = (size_t)model->policy->inputs * sizeof(double);
    if (visit->first) {
        gt_carry_reset(follower->carry, model->schema);
        gt_actor_reset(reader, 0);
    }
    for (int i = 0; i <= model->schema->column_count; i++) {
        follower->cells[i] = visit->cells[follower->places[i]];
    }
    gt_carry_step(follower->carry, model->schema, follower->cells, follower->inputs);
    memcpy(reader->x, follower->inputs, input_bytes);
    gt_actor_decide(reader, 0);
    if (follower->thresholds < 0) {
        return reader->outputs;
    }
    gt_visit_gates_set(reader, follower->thresholds,
                       (gt_recurrent *)follower->folded.model->policy);
    memcpy(follower->folded.x, follower->inputs, input_bytes);
    gt_actor_decide(&follower->folded, 0);
    return follower->folded.outputs;
}

void gt_follower_assign(gt_follower *to, const gt_follower *from) {
    const gt_policy *policy = from->reader.model->policy;
    *to->carry = *from->carry;
    memcpy(gt_actor_memory(&to->reader, 0), gt_actor_memory(&from->reader, 0),
           (size_t)policy->memory * sizeof(double));
    memcpy(to->reader.outputs, from->reader.outputs,
           (size_t)(policy->outputs + policy->memory) * sizeof(double));
}

gt_status gt_visits_for(gt_visits *visits, const char *path, const gt_model *model, gt_model *copy,
                        bool needs_action, const gt_table_settings *settings, gt_monitor *monitor,
                        gt_error *error) {
    if (!model->schema && model->spaces.continuous) {
        return GT_REFUSE(error, "a task's model that returns amounts has no patients; use "
                                "`glasstree eval` or `glasstree predict`");
    }
    const int count = model->spaces.observation_count;
    gt_schema plain = {.action = "action",
                       .column_count = count,
                       .input_count = count,
                       .columns = GT_NEW(&visits->arena, gt_column, count),
                       .inputs = GT_NEW(&visits->arena, gt_input, count)};
    GT_TRY(gt_arena_check(&visits->arena, error));
    for (int i = 0; i < count; i++) {
        plain.columns[i] = (gt_column){model->spaces.observation_names[i], NAN};
        plain.inputs[i] = (gt_input){GT_INPUT_VALUE, i, GT_NUMERIC};
    }
    *copy = *model;
    copy->schema = &visits->schema;
    return gt_visits_read(visits, path, model->schema ? model->schema : &plain, &model->spaces,
                          needs_action, settings, monitor, error);
}

int gt_model_expected(const gt_model *model) {
    return model->policy->kind == &gt_recurrent_class
               ? ((const gt_recurrent *)model->policy)->layout.expected
               : 0;
}

/* before: [expected], the scaled inputs of the visit before, which it brings up to date */
static void add_evolution(const gt_follower *follower, bool first, double *before,
                          gt_evolution *evolution) {
    const gt_model *model = follower->reader.model;
    const double *x = follower->reader.x;
    const double *expected = x - model->policy->memory;
    for (int i = 0; i < gt_model_expected(model); i++) {
        if (!first && !isnan(follower->cells[1 + model->schema->inputs[i].column])) {
            evolution->expected += (x[i] - expected[i]) * (x[i] - expected[i]);
            evolution->mean += x[i] * x[i];
            evolution->unchanged += (x[i] - before[i]) * (x[i] - before[i]);
        }
        before[i] = x[i];
    }
}

gt_status gt_follow_patients(gt_follower *follower, gt_patients patients, gt_monitor *monitor,
                             gt_predictions *predictions, gt_evolution *evolution, gt_arena *arena,
                             gt_error *error) {
    const gt_visits *visits = follower->visits;
    const int outputs = visits->spaces.action_count;
    double before[GT_MAX_OBSERVATIONS] = {0};
    GT_TRY(gt_predictions_init(predictions, gt_patients_visits(visits, patients), outputs, arena,
                               error));
    for (int i = 0; i < patients.count; i++) {
        const gt_visit *first = &visits->visits[visits->starts[patients.at[i]]];
        for (const gt_visit *visit = first; visit < first + gt_visit_count(visits, patients.at[i]);
             visit++) {
            gt_predictions_add(predictions, i, visit->cells[0], gt_follow(follower, visit));
            add_evolution(follower, visit->first, before, evolution);
        }
        GT_TRY(gt_monitor_advance(monitor, 0, error));
    }
    return GT_OK;
}

json_t *gt_evolution_to_json(const gt_evolution *evolution) {
    return json_pack(
        "{so so}", "evolution_error", gt_json_number(evolution->expected / evolution->mean),
        "evolution_error_unchanged", gt_json_number(evolution->unchanged / evolution->mean));
}

gt_status gt_thresholds_check(const gt_model *model, const gt_options *options, gt_error *error) {
    const char *const names[] = {"thresholds"};
    return model->schema ? GT_OK
                         : gt_options_forbid(options, names, GT_COUNT(names),
                                             "a soft recurrent tree that fit made", error);
}
