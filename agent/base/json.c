#include "base/json.h"

#include "base/files.h"
#include "base/memory_names.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_FILE_BYTES = 128 << 20,
    MAX_VALUES = 1 << 23,
    MAX_OPENINGS = 1 << 20, /* This counts opening brackets and quotes. */
    MAX_INLINE_STRING = 18, /* An array that starts with a longer string gets a line per item. */
    INDENT = 2,
};

static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

/* Jansson takes up to a hundred times the memory of a text, so the values are counted first. */
static gt_status check_value_count(const gt_text *text, const char *path, gt_error *error) {
    size_t values = 0;
    size_t openings = 0;
    /* The file may be huge, and counting without branches is faster. */
    for (size_t i = 0; i < text->length; i++) {
        const char byte = text->data[i];
        values += byte == ',';
        openings += byte == '[' || byte == '{' || byte == '"';
    }
    if (values > MAX_VALUES || openings > MAX_OPENINGS) {
        return GT_REFUSE(error,
                         "%s is over the limit of %d values, or of %d brackets and quotes; check "
                         "that it is the right file",
                         path, MAX_VALUES, MAX_OPENINGS);
    }
    return GT_OK;
}

static gt_status parse(const gt_text *text, const char *path, json_t **object, gt_error *error) {
    GT_TRY(check_value_count(text, path, error));
    size_t start = 0;
    if (strncmp(text->data, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0) {
        start = strlen(BYTE_ORDER_MARK);
    }
    json_error_t cause;
    *object = json_loadb(text->data + start, text->length - start, JSON_REJECT_DUPLICATES, &cause);
    if (!*object) {
        return GT_REFUSE(error, "%s:%d:%d: %s; it must be a JSON file in UTF-8", path, cause.line,
                         cause.column, cause.text);
    }
    return GT_OK;
}

gt_status gt_json_load(const char *path, json_t **object, gt_error *error) {
    gt_text text = {0};
    gt_status status = gt_file_read(path, MAX_FILE_BYTES, &text, error);
    if (status == GT_OK) {
        status = parse(&text, path, object, error);
    }
    gt_text_free(&text);
    return status;
}

gt_status gt_json_check_format(const json_t *object, const char *format, int newest,
                               gt_error *error) {
    if (strcmp(gt_json_get_text(object, "format"), format) != 0) {
        return GT_REFUSE(error, "its \"format\" is not \"%s\"; check that it is the right file",
                         format);
    }
    int version = 0;
    GT_TRY(gt_json_read_int(object, "version", 1, INT32_MAX, &version, error));
    if (version > newest) {
        return GT_REFUSE(error,
                         "it has format version %d, and this glasstree reads up to %d; upgrade "
                         "glasstree",
                         version, newest);
    }
    return GT_OK;
}

/* Prints a number, a string, a boolean, null, or an empty array or object. */
static void print_scalar(gt_text *text, const json_t *value, int digits) {
    if (json_is_real(value) && digits == GT_DOUBLE_DIGITS) {
        gt_text_add_number(text, json_real_value(value));
        return;
    }
    char *dumped = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION((size_t)digits));
    if (!dumped) {
        text->failed = true;
        return;
    }
    gt_text_add(text, "%s", dumped);
    free(dumped);
}

static void start_line(gt_text *text, int indent) {
    gt_text_add(text, "\n%*s", indent, "");
}

static void print_value(gt_text *text, const json_t *value, int digits, int indent);

static void print_object(gt_text *text, const json_t *object, int digits, int indent) {
    const char *key = NULL;
    const json_t *item = NULL;
    const char *separator = "{";
    json_object_foreach ((json_t *)object, key, item) {
        gt_text_add(text, "%s", separator);
        start_line(text, indent + INDENT);
        json_t *name = json_string(key);
        print_scalar(text, name, digits);
        json_decref(name);
        gt_text_add(text, ": ");
        print_value(text, item, digits, indent + INDENT);
        separator = ",";
    }
    start_line(text, indent);
    gt_text_add(text, "}");
}

static void print_array(gt_text *text, const json_t *array, int digits, int indent) {
    const json_t *first = json_array_get(array, 0);
    const bool line_per_item = json_is_array(first) || json_is_object(first) ||
                               json_string_length(first) > MAX_INLINE_STRING;
    const char *separator = "[";
    for (size_t i = 0; i < json_array_size(array); i++) {
        gt_text_add(text, "%s", separator);
        if (line_per_item) {
            start_line(text, indent + INDENT);
        }
        print_value(text, json_array_get(array, i), digits, indent + INDENT);
        separator = line_per_item ? "," : ", ";
    }
    if (line_per_item) {
        start_line(text, indent);
    }
    gt_text_add(text, "]");
}

static void print_value(gt_text *text, const json_t *value, int digits, int indent) {
    if (json_object_size(value) > 0) {
        print_object(text, value, digits, indent);
    } else if (json_array_size(value) > 0) {
        print_array(text, value, digits, indent);
    } else {
        print_scalar(text, value, digits);
    }
}

void gt_json_print(gt_text *text, const json_t *value, int digits) {
    print_value(text, value, digits, 0);
    gt_text_add(text, "\n");
}

gt_status gt_json_save(const char *path, const json_t *value, int digits, gt_error *error) {
    gt_text text = {0};
    gt_json_print(&text, value, digits);
    gt_status status = gt_file_write(path, &text, error);
    gt_text_free(&text);
    return status;
}

json_t *gt_json_number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *gt_json_text(const char *text) {
    if (!text) {
        return json_null();
    }
    json_t *string = json_string(text);
    if (string) {
        return string;
    }
    /* Jansson refuses invalid UTF-8. */
    char *ascii = strdup(text);
    if (!ascii) {
        return NULL;
    }
    for (char *byte = ascii; *byte; byte++) {
        if ((unsigned char)*byte > 0x7f) {
            *byte = '?';
        }
    }
    string = json_string(ascii);
    free(ascii);
    return string;
}

void gt_json_name_memory_files(json_t *value) {
    char *text = json_is_string(value) ? strdup(json_string_value(value)) : NULL;
    if (text) {
        gt_name_memory_files(text);
        json_string_set(value, text);
        free(text);
    }
    for (size_t i = 0; i < json_array_size(value); i++) {
        gt_json_name_memory_files(json_array_get(value, i));
    }
    const char *key = NULL;
    json_t *item = NULL;
    json_object_foreach (value, key, item) {
        gt_json_name_memory_files(item);
    }
}

double gt_json_get_number(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *gt_json_get_text(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

json_t *gt_json_merge(json_t *object, json_t *more) {
    if (json_object_update_new(object, more) != 0) {
        json_decref(object);
        return NULL;
    }
    return object;
}

json_t *gt_json_append(json_t *array, json_t *item) {
    if (json_array_append_new(array, item) != 0) {
        json_decref(array);
        return NULL;
    }
    return array;
}

json_t *gt_json_floats(const float *values, int count) {
    json_t *array = json_array();
    for (int i = 0; i < count; i++) {
        array = gt_json_append(array, gt_json_number(values[i]));
    }
    return array;
}

json_t *gt_json_doubles(const double *values, int count) {
    json_t *array = json_array();
    for (int i = 0; i < count; i++) {
        array = gt_json_append(array, gt_json_number(values[i]));
    }
    return array;
}

json_t *gt_json_texts(const char *const *texts, int count) {
    json_t *list = json_array();
    for (int i = 0; i < count; i++) {
        list = gt_json_append(list, gt_json_text(texts[i]));
    }
    return list;
}

json_t *gt_json_lines(const gt_text *text) {
    if (text->failed) {
        return NULL;
    }
    json_t *list = json_array();
    size_t start = 0;
    while (start < text->length) {
        const size_t length = strcspn(text->data + start, "\n");
        char *line = strndup(text->data + start, length);
        if (!line) {
            json_decref(list);
            return NULL;
        }
        list = gt_json_append(list, gt_json_text(line));
        free(line);
        start += length + 1;
    }
    return list;
}

/* Returns whether `number` is a number that fits a float. If it is not, `value` becomes 0. */
static bool to_float(const json_t *number, float *value) {
    const double max = FLT_MAX * (1 + 1e-8); /* Printing FLT_MAX with nine digits rounds it up. */
    if (!json_is_number(number) || fabs(json_number_value(number)) > max) {
        *value = 0;
        return false;
    }
    *value = (float)json_number_value(number);
    return true;
}

static bool to_floats(const json_t *array, float *values, int count) {
    if (!json_is_array(array) || json_array_size(array) != (size_t)count) {
        return false;
    }
    for (int i = 0; i < count; i++) {
        if (!to_float(json_array_get(array, (size_t)i), &values[i])) {
            return false;
        }
    }
    return true;
}

gt_status gt_json_read_floats(const json_t *array, const char *name, float *values, int count,
                              gt_error *error) {
    if (!to_floats(array, values, count)) {
        return GT_REFUSE(error, "\"%s\" must hold lists of %d numbers within a float's range", name,
                         count);
    }
    return GT_OK;
}

gt_status gt_json_read_float(const json_t *object, const char *name, float *value,
                             gt_error *error) {
    if (!to_float(json_object_get(object, name), value)) {
        return GT_REFUSE(error, "\"%s\" must be a number within a float's range", name);
    }
    return GT_OK;
}

gt_status gt_json_read_int(const json_t *object, const char *name, int low, int high, int *value,
                           gt_error *error) {
    double number = gt_json_get_number(object, name);
    if (!(number >= low && number <= high && number == floor(number))) {
        return GT_REFUSE(error, "\"%s\" must be a whole number from %d to %d", name, low, high);
    }
    *value = (int)number;
    return GT_OK;
}

gt_status gt_json_read_choice(const json_t *object, const char *name, const char *choices,
                              int *index, gt_error *error) {
    *index = gt_choice_index(choices, gt_json_get_text(object, name));
    if (*index < 0) {
        return GT_REFUSE(error, "\"%s\" must be one of %s", name, choices);
    }
    return GT_OK;
}

gt_status gt_json_read_list(const json_t *object, const char *name, int low, int high,
                            const json_t **list, int *count, gt_error *error) {
    *list = json_object_get(object, name);
    size_t size = json_array_size(*list);
    if (!json_is_array(*list) || size < (size_t)low || size > (size_t)high) {
        if (low == high) {
            return GT_REFUSE(error, "\"%s\" must be a list of %d items", name, low);
        }
        return GT_REFUSE(error, "\"%s\" must be a list of %d to %d items", name, low, high);
    }
    *count = (int)size;
    return GT_OK;
}
