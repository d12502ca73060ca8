#include "explain/importance_report.h"

#include "data/actions.h"
#include "table/csv.h"

static void add_input_names(const gt_importance *importance, const char *prefix, gt_text *text) {
    for (int i = 0; i < importance->states->inputs; i++) {
        gt_text_add(text, ",");
        gt_csv_add_cell(text, prefix, importance->subject->spaces->observation_names[i]);
    }
}

/* The numbers that a recurrent policy has at each step of an episode are the last columns. */
static int listed_memory(const gt_states *states) {
    return states->visits ? 0 : states->memory;
}

void gt_importance_add_csv_header(const gt_importance *importance, gt_text *text) {
    gt_text_add(text, "%s,", importance->states->visits ? "id,time" : "episode,step");
    gt_action_add_header(text, importance->subject->spaces);
    gt_text_add(text, ",path");
    add_input_names(importance, "", text);
    for (gt_measure measure = 0; measure < GT_MEASURE_COUNT; measure++) {
        if (importance->has_measure[measure]) {
            char prefix[sizeof(gt_word) + 1];
            gt_format(prefix, sizeof prefix, "%s:", gt_choice_word(GT_MEASURES, (int)measure).text);
            add_input_names(importance, prefix, text);
        }
    }
    for (int i = 0; i < listed_memory(importance->states); i++) {
        gt_text_add(text, ",memory:%d", i + 1);
    }
    if (importance->states->visits) {
        add_input_names(importance, "error_added:", text);
    }
    gt_text_add(text, "\n");
}

static void add_origin_cells(const gt_states *states, int index, gt_text *text) {
    if (states->visits) {
        gt_csv_add_cell(text, "", states->visits[index].id);
        gt_text_add(text, ",");
        gt_csv_add_cell(text, "", states->visits[index].time);
        gt_text_add(text, ",");
    } else {
        gt_text_add(text, "%d,%d,", states->origins[index].episode, states->origins[index].step);
    }
}

/* A task gets continuous actions as floats. Listed so, they repeat its episode exactly. */
static void add_action_cells(const gt_importance *importance, gt_text *text) {
    const gt_spaces *spaces = importance->subject->spaces;
    const bool is_rounded = spaces->continuous && !importance->states->visits;
    double outputs[GT_MAX_ACTIONS];
    for (int k = 0; k < spaces->action_count; k++) {
        outputs[k] = is_rounded ? (float)importance->prediction[k] : importance->prediction[k];
    }
    gt_action_add_chosen_cells(text, spaces, outputs);
}

void gt_importance_add_csv_row(const gt_importance *importance, int index,
                               gt_importance_format format, const double *errors_added,
                               gt_text *text) {
    const gt_states *states = importance->states;
    const gt_text *path = &importance->path;
    add_origin_cells(states, index, text);
    add_action_cells(importance, text);
    gt_text_add(text, ",%.*s", (int)path->length, path->data ? path->data : "");
    for (int i = 0; i < states->inputs; i++) {
        gt_text_add(text, ",%.9g", gt_state_inputs(states, index)[i]);
    }
    for (gt_measure measure = 0; measure < GT_MEASURE_COUNT; measure++) {
        if (!importance->has_measure[measure]) {
            continue;
        }
        for (int i = 0; i < states->inputs; i++) {
            gt_text_add(text, ",%.9g",
                        gt_importance_get(importance, &importance->local, measure, i, format));
        }
    }
    for (int i = 0; i < listed_memory(states); i++) {
        gt_text_add(text, ",%.9g", gt_state_at(states, index)[i]);
    }
    gt_text_add_cells(text, errors_added, errors_added ? states->inputs : 0);
}

static const struct {
    const char *key;
    gt_importance_format format;
} JSON_FORMATS[] = {
    {"magnitude", {.is_signed = false, .per_std = true}},
    {"signed", {.is_signed = true, .per_std = true}},
    {"magnitude_raw", {.is_signed = false, .per_std = false}},
    {"signed_raw", {.is_signed = true, .per_std = false}},
};

static json_t *measure_to_json(const gt_importance *importance, const gt_attributions *attributions,
                               gt_measure measure) {
    if (!importance->has_measure[measure]) {
        return json_null();
    }
    /* The permutation measure has neither a sign nor a unit, so one format says it all. */
    const int format_count = measure == GT_PERMUTATION ? 1 : GT_COUNT(JSON_FORMATS);
    json_t *object = json_object();
    for (int index = 0; index < format_count; index++) {
        json_t *list = json_array();
        for (int i = 0; i < importance->states->inputs; i++) {
            const double value =
                gt_importance_get(importance, attributions, measure, i, JSON_FORMATS[index].format);
            list = gt_json_append(list, gt_json_number(value));
        }
        object = gt_json_merge(object, json_pack("{so}", JSON_FORMATS[index].key, list));
    }
    return object;
}

json_t *gt_importance_to_json(const gt_importance *importance,
                              const gt_attributions *attributions) {
    json_t *object = json_object();
    for (gt_measure measure = 0; measure < GT_MEASURE_COUNT; measure++) {
        const gt_word key = gt_choice_word(GT_MEASURES, (int)measure);
        json_t *values = measure_to_json(importance, attributions, measure);
        object = gt_json_merge(object, json_pack("{so}", key.text, values));
    }
    return object;
}

static void add_headings(const gt_importance *importance, bool has_losses, gt_text *text) {
    static const char *const HEADINGS[GT_MEASURE_COUNT] = {
        [GT_PATH_SUM] = "Path sum",
        [GT_PATH_MEAN] = "Path mean",
        [GT_GRADIENT] = "Gradient",
        [GT_PERMUTATION] = "Action changes",
    };
    gt_text_add(text, "  %-26s", "");
    for (gt_measure measure = 0; measure < GT_MEASURE_COUNT; measure++) {
        if (importance->has_measure[measure]) {
            gt_text_add(text, " %14s", HEADINGS[measure]);
        }
    }
    if (has_losses) {
        gt_text_add(text, " %14s", importance->states->visits ? "Error added" : "Return lost");
    }
    gt_text_add(text, "\n");
}

void gt_importance_describe(const gt_importance *importance, const gt_attributions *attributions,
                            gt_importance_format format, const double *losses, gt_text *text) {
    add_headings(importance, losses != NULL, text);
    for (int i = 0; i < importance->states->inputs; i++) {
        gt_text_add(text, "  %-26s", importance->subject->spaces->observation_names[i]);
        for (gt_measure measure = 0; measure < GT_MEASURE_COUNT; measure++) {
            if (!importance->has_measure[measure]) {
                continue;
            }
            const double value = gt_importance_get(importance, attributions, measure, i, format);
            if (measure == GT_PERMUTATION) {
                gt_text_add(text, " %13.1f%%", 100 * value);
            } else {
                gt_text_add(text, " %14.3g", value);
            }
        }
        if (losses) {
            gt_text_add(text, " %14.4g", losses[i]);
        }
        gt_text_add(text, "\n");
    }
}
