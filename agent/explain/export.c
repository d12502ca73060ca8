#include "explain/export.h"

#include "base/files.h"

gt_status gt_model_export(const gt_model *model, const gt_options *options, char **text,
                          gt_error *error) {
    gt_settings settings;
    gt_settings_read(&settings, GT_EXPORT, options);
    if (settings.to < 0) {
        return GT_REFUSE(error, "export needs a format; add --to python");
    }
    gt_text made = {0};
    gt_export_python(model, settings.mode == GT_MODE_OWN ? model->mode : (gt_mode)settings.mode,
                     &made);
    gt_status status =
        settings.out ? gt_file_write(settings.out, &made, error) : gt_text_check(&made, error);
    if (status == GT_OK && text) {
        *text = made.data;
    } else {
        gt_text_free(&made);
    }
    return status;
}
