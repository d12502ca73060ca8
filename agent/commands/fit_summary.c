#include "commands/fit_summary.h"

#include "clinical/scores/scorecard.h"

/* A model must beat a baseline's AUROC or R2 by this much to count as better. */
static const double MIN_GAIN = 0.005;
/* One that trails a plain regression by this much has missed something. */
static const double LARGE_SHORTFALL = 0.1;

static void describe_scores(const json_t *values, const json_t *folds, gt_text *text) {
    const double patients = gt_json_get_number(values, "patients");
    const size_t fold_count = json_array_size(folds);
    if (fold_count == 0) {
        gt_text_add(
            text,
            "It learnt from all %.0f patients. Score it on others with `glasstree eval --data`\n",
            patients);
        return;
    }
    if (fold_count == 1) {
        const double held_out = gt_json_get_number(json_array_get(folds, 0), "patients");
        gt_text_add(text, "On %.0f held-out patient%s of %.0f, with 95%% intervals:\n", held_out,
                    held_out == 1 ? "" : "s", patients);
    } else {
        gt_text_add(text,
                    "It learnt from all %.0f patients. The mean of %zu folds, each with its own "
                    "fit, and 95%% intervals:\n",
                    patients, fold_count);
    }
    const bool is_hardened = json_object_get(values, "soft") != NULL;
    gt_scores_describe(values, is_hardened ? "Rules" : "Soft model", text);
}

void gt_fit_summarize(const json_t *values, gt_text *text) {
    const json_t *folds = json_object_get(values, "folds");
    describe_scores(values, folds, text);
    for (size_t i = 0; i < json_array_size(folds); i++) {
        const json_t *fold = json_array_get(folds, i);
        if (isnan(gt_json_get_number(fold, "auroc")) && isnan(gt_json_get_number(fold, "rmse"))) {
            gt_text_add(
                text,
                "Note: fold %s holds one action only, so it is not in the AUROC or the AUPRC\n",
                gt_json_get_text(fold, "fold"));
        }
    }
}

void gt_fit_note_baselines(const json_t *scores, gt_text *notes) {
    const bool continuous = !isnan(gt_json_get_number(scores, "rmse"));
    const char *key = continuous ? "r2" : "auroc";
    const char *metric = continuous ? "R2" : "AUROC";
    const json_t *baselines = json_object_get(scores, "baselines");
    const double rival = gt_json_get_number(json_object_get(baselines, "action_history"), key);
    const double result = gt_json_get_number(scores, key);
    const double soft = gt_json_get_number(json_object_get(scores, "soft"), key);
    const double regression = gt_json_get_number(json_object_get(baselines, "logistic"), key);
    if (regression >= result + LARGE_SHORTFALL) {
        gt_text_add(notes,
                    "the result may have missed what drives the action: %s regression reaches %s "
                    "%.3f, against %.3f; try another --seed, or allow more conditions\n",
                    continuous ? "linear" : "logistic", metric, regression, result);
        return;
    }
    if (isnan(rival) || isnan(result) || result >= rival + MIN_GAIN) {
        return;
    }
    if (soft >= rival + MIN_GAIN) {
        gt_text_add(notes,
                    "the measurements add nothing to the rules: past actions and time alone reach "
                    "%s %.3f, against %.3f. The soft model reaches %.3f\n",
                    metric, rival, result, soft);
    } else {
        gt_text_add(notes,
                    "the measurements add nothing: past actions and time alone reach %s %.3f, "
                    "against the model's %.3f\n",
                    metric, rival, result);
    }
}
