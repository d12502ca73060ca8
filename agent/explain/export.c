#include "explain/export.h"

#include "base/files.h"
#include "policy/mlp.h"
#include "policy/rules.h"

static gt_status hand_over(gt_text *made, gt_status status, char **text, gt_error *error) {
    status = status == GT_OK ? gt_text_check(made, error) : status;
    if (status == GT_OK && text) {
        *text = made->data;
    } else {
        gt_text_free(made);
    }
    return status;
}

gt_status gt_model_rules(const gt_model *model, char **text, gt_error *error) {
    const gt_policy_class *kind = model->policy->kind;
    if (kind == &gt_mlp_class) {
        return GT_REFUSE(error, "a network has no rules; make some with `glasstree harden`");
    }
    gt_arena arena = {0};
    gt_text made = {0};
    gt_rules *rules = (gt_rules *)model->policy;
    gt_status status = kind == &gt_rules_class ? GT_OK : gt_rules_transcribe(model, &arena, &rules, error);
    if (status == GT_OK) {
        gt_rules_print_header(model, &made);
        if (kind != &gt_rules_class && model->mode != GT_MODE_HARD) {
            gt_text_add(&made, "# This is the hard reading of a soft model, which may act otherwise.\n"
                               "# `glasstree harden` makes rules that keep its score.\n");
        }
        gt_rules_print(rules, &model->spaces, &made);
    }
    gt_arena_free(&arena);
    return hand_over(&made, status, text, error);
}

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
