/* gt_model_export(): adds ONNX, which Python writes, to the formats that the agent writes itself.
 */
#include "commands/export.h"
#include "bridge/python.h"
#include "policy/emit.h"
#include "policy/rules_policy.h"

#include <stdint.h>

/* The module to_onnx reads the first three files and writes the last. */
enum { MODEL_FILE, SOURCE_FILE, TIES_FILE, ONNX_FILE, FILE_COUNT };

static gt_status write_converter_inputs(const gt_model *model, gt_mode mode,
                                        const gt_unnamed_file *files, gt_error *error) {
    gt_text source = {0};
    gt_status status = gt_export_as_python(model, mode, &source, error);
    if (status == GT_OK) {
        status = gt_model_save(model, files[MODEL_FILE].path.text, error);
    }
    if (status == GT_OK) {
        status = gt_file_write(files[SOURCE_FILE].path.text, &source, error);
    }
    gt_text_free(&source);
    return status;
}

static gt_status write_ties(const gt_model *model, const gt_unnamed_file *files, gt_error *error) {
    const gt_ties *ties = gt_policy_ties(model->policy);
    gt_text list = {0};
    gt_text_add(&list, "[");
    gt_emit_numbers(&list, ties->values, ties->count);
    gt_text_add(&list, "]");
    const gt_status status = gt_file_write(files[TIES_FILE].path.text, &list, error);
    gt_text_free(&list);
    return status;
}

static gt_word observation_dtype(const gt_model *model, const gt_settings *settings) {
    if (settings->export_dtype >= 0) {
        return gt_choice_word(GT_DTYPES, settings->export_dtype);
    }
    /* Tables are read as float64, and environments give float32. */
    return model->schema ? (gt_word){.text = "float64"} : (gt_word){.text = "float32"};
}

static gt_status convert_to_onnx(const gt_model *model, const gt_settings *settings,
                                 const gt_unnamed_file *files, gt_text *onnx, gt_error *error) {
    const gt_mode mode = gt_model_mode(model, settings->inference.mode);
    const gt_word mode_name = gt_choice_word(GT_MODES, mode);
    const gt_word dtype = observation_dtype(model, settings);
    const char *const arguments[] = {files[MODEL_FILE].path.text,
                                     files[SOURCE_FILE].path.text,
                                     files[TIES_FILE].path.text,
                                     files[ONNX_FILE].path.text,
                                     mode_name.text,
                                     dtype.text,
                                     NULL};
    GT_TRY(write_ties(model, files, error));
    GT_TRY(write_converter_inputs(model, mode, files, error));
    GT_TRY(gt_python_run("to_onnx", arguments, settings->listener, error));
    return gt_file_read(files[ONNX_FILE].path.text, INT32_MAX, onnx, error);
}

static gt_status export_onnx(const gt_model *model, const gt_settings *settings, gt_error *error) {
    if (!settings->output.path) {
        return GT_REFUSE(error, "ONNX is no text; add -o FILE.onnx");
    }
    if (model->schema && !model->policy->kind->is_hard) {
        return GT_REFUSE(
            error, "a soft model of visits has no ONNX; make rules with `glasstree harden --data`");
    }
    if (model->policy->memory > 0 && !model->policy->kind->is_hard) {
        return GT_REFUSE(error, "a soft model with memory has no ONNX; make rules with `glasstree "
                                "harden`, and export those");
    }
    gt_unnamed_file files[FILE_COUNT];
    GT_TRY(gt_unnamed_files_open(files, FILE_COUNT, error));
    gt_text onnx = {0};
    gt_status status = convert_to_onnx(model, settings, files, &onnx, error);
    gt_unnamed_files_close(files, FILE_COUNT);
    if (status == GT_OK) {
        status = gt_file_write(settings->output.path, &onnx, error);
    }
    gt_text_free(&onnx);
    return status;
}

static gt_status export_as_text(const gt_model *model, const gt_env *env,
                                const gt_settings *settings, gt_text *text, gt_error *error) {
    GT_TRY(gt_export_text(model, env, settings, text, error));
    if (settings->output.path) {
        GT_TRY(gt_file_write(settings->output.path, text, error));
    }
    return GT_OK;
}

gt_status gt_model_export(const gt_model *model, gt_env *env, const gt_options *options,
                          char **text, gt_error *error) {
    gt_settings settings;
    gt_settings_read(&settings, GT_EXPORT, options);
    if (settings.export_format < 0) {
        return GT_REFUSE(error, "export needs a format; add --to python, c, onnx, svg or dot");
    }
    if (settings.export_dtype >= 0 && settings.export_format != GT_TO_ONNX) {
        return GT_REFUSE(error,
                         "--dtype is for --to onnx; leave it out, since the exports to C and "
                         "Python take both types");
    }
    gt_text exported = {0}; /* It stays empty for ONNX, which goes only to the file. */
    gt_status status = GT_OK;
    if (settings.export_format == GT_TO_ONNX) {
        status = export_onnx(model, &settings, error);
    } else {
        status = export_as_text(model, env, &settings, &exported, error);
    }
    return gt_text_release(&exported, status, text, error);
}
