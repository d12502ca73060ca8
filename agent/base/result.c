#include "base/result.h"

#include "base/memory_names.h"

#include <stdlib.h>
#include <string.h>

struct gt_result {
    json_t *values;
    gt_text json;
    gt_text summary;
};

gt_status gt_result_create(json_t *values, gt_text *summary, gt_result **result, gt_error *error) {
    gt_result *created = calloc(1, sizeof *created);
    if (!created) {
        json_decref(values);
        gt_text_free(summary);
        return GT_NO_MEMORY(error);
    }
    gt_json_name_memory_files(values);
    if (summary->data) {
        gt_name_memory_files(summary->data);
        summary->length = strlen(summary->data);
    }
    *created = (gt_result){.values = values, .summary = *summary};
    *summary = (gt_text){0};
    gt_json_print(&created->json, values, GT_DOUBLE_DIGITS);
    if (created->json.failed || created->summary.failed) {
        gt_result_free(created);
        return GT_NO_MEMORY(error);
    }
    if (result) {
        *result = created;
    } else {
        gt_result_free(created);
    }
    return GT_OK;
}

void gt_result_add_notes(gt_text *summary, const json_t *values) {
    const json_t *notes = json_object_get(values, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++) {
        const char *note = json_string_value(json_array_get(notes, i));
        gt_text_add(summary, "Note: %s\n", note ? note : "");
    }
}

gt_status gt_result_append_notes(gt_result **result, const gt_text *notes, gt_error *error) {
    if (notes->length == 0 && !notes->failed) {
        return GT_OK;
    }
    json_t *values = json_incref((*result)->values);
    gt_text summary = (*result)->summary;
    (*result)->summary = (gt_text){0};
    gt_result_free(*result);
    *result = NULL;

    json_t *added = json_pack("{so}", "notes", gt_json_lines(notes));
    gt_result_add_notes(&summary, added);
    json_t *earlier = json_object_get(values, "notes");
    const int status = earlier ? json_array_extend(earlier, json_object_get(added, "notes"))
                               : json_object_update(values, added);
    summary.failed = summary.failed || status != 0;
    json_decref(added);
    return gt_result_create(values, &summary, result, error);
}

double gt_result_number(const gt_result *result, const char *key) {
    const json_t *value = json_object_get(result->values, key);
    if (json_is_boolean(value)) {
        return json_is_true(value) ? 1 : 0;
    }
    return gt_json_get_number(result->values, key);
}

const char *gt_result_json(const gt_result *result) {
    return result->json.data;
}

const char *gt_result_summary(const gt_result *result) {
    return result->summary.data ? result->summary.data : "";
}

const char *gt_result_note(const gt_result *result, int index) {
    const json_t *notes = json_object_get(result->values, "notes");
    return json_string_value(json_array_get(notes, (size_t)index));
}

void gt_result_free(gt_result *result) {
    if (result) {
        json_decref(result->values);
        gt_text_free(&result->json);
        gt_text_free(&result->summary);
        free(result);
    }
}
