#include "commands/unused_inputs.h"

#include "base/result.h"
#include "config/settings.h"
#include "env/teacher.h"
#include "env/unused_servers.h"
#include "policy/spec.h"

gt_unused_reasons gt_find_unused(gt_used_inputs inputs, const gt_options *options) {
    const gt_model *model = inputs.teacher ? inputs.teacher->model : inputs.model;
    const char *mode = gt_options_get(options, "mode");
    const bool wants_hard = mode && strcmp(mode, "hard") == 0;
    /* Any other mode may be what chose the network, as the soft model of its run. */
    const bool is_network =
        model && gt_choice_index("linear|mlp|lstm", gt_policy_family(model->policy)) >= 0;
    gt_unused_reasons reasons = {
        .no_table = !inputs.reads_table,
        .no_teacher = !inputs.teacher,
        .no_file = !gt_options_get(options, "out"),
        .one_thread = true,
        .rules_only = model && model->policy->kind->is_hard && !wants_hard,
        .no_tree = mode && (!model || (is_network && wants_hard)),
    };
    gt_env_find_unused(inputs.env, inputs.teacher && !inputs.teacher->model, options, &reasons);
    return reasons;
}

gt_status gt_model_export_notes(const gt_model *model, const gt_env *env, const gt_options *options,
                                gt_result **result, gt_error *error) {
    const gt_command command = gt_options_are_for(options, GT_SHOW) ? GT_SHOW : GT_EXPORT;
    gt_settings settings;
    gt_settings_read(&settings, command, options);
    const bool is_diagram =
        settings.export_format == GT_TO_SVG || settings.export_format == GT_TO_DOT;
    const bool has_patient = settings.visit.patient != NULL;
    const gt_used_inputs inputs = {
        .model = model, .env = env, .reads_table = settings.table.data != NULL};
    gt_unused_reasons reasons = gt_find_unused(inputs, options);
    reasons.no_diagram = command == GT_EXPORT && !is_diagram && !has_patient;
    reasons.no_patient = !has_patient;
    reasons.no_visits = !model->schema;

    gt_text summary = {0};
    GT_TRY(gt_result_create(json_pack("{s[]}", "notes"), &summary, result, error));
    return gt_result_note_unused(result, options, command, &reasons, error);
}
