/* Exporting. Python writes ONNX, from the model file and the model as Python. */
#include "commands/export.h"
#include "bridge/python.h"
#include "policy/model.h"
#include "rules/rules.h"

#include <stdint.h>

static const char *const FILES[] = {"model.json", "policy.py", "model.onnx"};

static gt_status convert(const gt_model *model, gt_settings settings, const char *folder,
                         gt_text *made, gt_error *error) {
    const gt_word mode = gt_choice_word(GT_MODES, gt_model_mode(model, settings.inference.mode));
    settings.export_format = GT_TO_PYTHON;
    GT_TRY(gt_export_text(model, NULL, &settings, made, error));
    GT_TRY(gt_model_save(model, gt_path_join(folder, FILES[0]).text, error));
    GT_TRY(gt_file_write(gt_path_join(folder, FILES[1]).text, made, error));
    GT_TRY(
        gt_python_run("to_onnx", (const char *const[]){folder, mode.text, NULL}, &settings, error));
    gt_text_free(made);
    return gt_file_read(gt_path_join(folder, FILES[2]).text, INT32_MAX, made, error);
}

static gt_status add_onnx(const gt_model *model, const gt_settings *settings, gt_text *made,
                          gt_error *error) {
    if (!settings->output.path) {
        return GT_REFUSE(error, "ONNX is no text; add -o FILE.onnx");
    }
    if (model->schema && !model->policy->kind->is_hard) {
        return GT_REFUSE(
            error, "a soft model of visits has no ONNX; make rules with `glasstree harden --data`");
    }
    gt_path folder;
    GT_TRY(gt_folder_make_private(&folder, error));
    const gt_status status = convert(model, *settings, folder.text, made, error);
    for (int i = 0; i < GT_COUNT(FILES); i++) {
        remove(gt_path_join(folder.text, FILES[i]).text);
    }
    remove(folder.text);
    return status;
}

gt_status gt_model_export(const gt_model *model, gt_env *env, const gt_options *options,
                          char **text, gt_error *error) {
    gt_settings settings;
    gt_settings_read(&settings, GT_EXPORT, options);
    if (settings.export_format < 0) {
        return GT_REFUSE(error, "export needs a format; add --to python, c, onnx, svg or dot");
    }
    const bool binary = settings.export_format == GT_TO_ONNX;
    gt_text made = {0};
    gt_status status = binary ? add_onnx(model, &settings, &made, error)
                              : gt_export_text(model, env, &settings, &made, error);
    status = status == GT_OK && settings.output.path
                 ? gt_file_write(settings.output.path, &made, error)
                 : status;
    if (binary) {
        gt_text_free(&made);
    }
    return gt_text_hand_over(&made, status, text, error);
}
