#include "base/json.h"

#include "base/files.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_FILE_BYTES = 128 << 20,
    MAX_VALUES = 1 << 23,
    MAX_OPENINGS = 1 << 20,
    LONGEST_WORD = 18
};

/* Jansson takes up to a hundred times the memory of a text, so its parts are counted first. */
static gt_status check_parts(const gt_text *text, const char *path, gt_error *error) {
    size_t values = 0;
    size_t openings = 0;
    for (size_t at = 0; at < text->length; at++) {
        const char byte = text->data[at];
        values += byte == ',';
        openings += byte == '[' || byte == '{' || byte == '"';
    }
    return values <= MAX_VALUES && openings <= MAX_OPENINGS
               ? GT_OK
               : GT_REFUSE(error,
                           "%s is over the limit of %d values, or of %d brackets and quotes; check "
                           "that it is the right file",
                           path, MAX_VALUES, MAX_OPENINGS);
}

gt_status gt_json_load(const char *path, json_t **object, gt_error *error) {
    gt_text text = {0};
    gt_status status = gt_file_read(path, MAX_FILE_BYTES, &text, error);
    status = status == GT_OK ? check_parts(&text, path, error) : status;
    if (status == GT_OK) {
        size_t mark = strncmp(text.data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
        json_error_t why;
        *object = json_loadb(text.data + mark, text.length - mark, JSON_REJECT_DUPLICATES, &why);
        if (!*object) {
            status = GT_REFUSE(error, "%s:%d:%d: %s; it must be a JSON file in UTF-8", path,
                               why.line, why.column, why.text);
        }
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

static void print_plain(gt_text *text, const json_t *value, int digits) {
    if (json_is_real(value) && digits == GT_DOUBLE_DIGITS) {
        gt_text_add_number(text, json_real_value(value));
        return;
    }
    char *dumped = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION((size_t)digits));
    text->failed |= !dumped;
    gt_text_add(text, "%s", dumped ? dumped : "");
    free(dumped);
}

static bool is_nested(const json_t *value) {
    return json_is_array(value) || json_is_object(value);
}

static void print(gt_text *text, const json_t *value, int digits, int indent) {
    if (json_object_size(value) > 0) {
        const char *key = NULL;
        const json_t *item = NULL;
        const char *before = "{";
        json_object_foreach ((json_t *)value, key, item) {
            json_t *name = json_string(key);
            gt_text_add(text, "%s\n%*s", before, indent + 2, "");
            print_plain(text, name, digits);
            gt_text_add(text, ": ");
            print(text, item, digits, indent + 2);
            json_decref(name);
            before = ",";
        }
        gt_text_add(text, "\n%*s}", indent, "");
    } else if (json_array_size(value) > 0) {
        const json_t *first = json_array_get(value, 0);
        bool nested = is_nested(first) || json_string_length(first) > LONGEST_WORD;
        for (size_t i = 0; i < json_array_size(value); i++) {
            gt_text_add(text, "%s", i == 0 ? "[" : nested ? "," : ", ");
            gt_text_add(text, "%s%*s", nested ? "\n" : "", nested ? indent + 2 : 0, "");
            print(text, json_array_get(value, i), digits, indent + 2);
        }
        gt_text_add(text, "%s%*s]", nested ? "\n" : "", nested ? indent : 0, "");
    } else {
        print_plain(text, value, digits);
    }
}

void gt_json_print(gt_text *text, const json_t *value, int digits) {
    print(text, value, digits, 0);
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
    json_t *string = text ? json_string(text) : json_null();
    char *plain = string ? NULL : strdup(text ? text : "");
    if (plain) {
        for (char *at = plain; *at; at++) {
            *at = (char)((unsigned char)*at < 0x80 ? *at : '?');
        }
        string = json_string(plain);
        free(plain);
    }
    return string;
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
    json_t *list = text->failed ? NULL : json_array();
    for (size_t at = 0; at < text->length;) {
        size_t length = strcspn(text->data + at, "\n");
        char *line = strndup(text->data + at, length);
        list = gt_json_append(list, line ? gt_json_text(line) : NULL);
        free(line);
        at += length + 1;
    }
    return list;
}

static bool to_float(const json_t *number, float *value) {
    bool fits = json_is_number(number) && fabs(json_number_value(number)) <=
                                              FLT_MAX * (1 + 1e-8); /* nine digits round it up */
    *value = fits ? (float)json_number_value(number) : 0;
    return fits;
}

gt_status gt_json_read_floats(const json_t *array, const char *name, float *values, int count,
                              gt_error *error) {
    bool good = json_is_array(array) && json_array_size(array) == (size_t)count;
    for (int i = 0; good && i < count; i++) {
        good = to_float(json_array_get(array, (size_t)i), &values[i]);
    }
    return good ? GT_OK
                : GT_REFUSE(error, "\"%s\" must hold lists of %d numbers within a float's range",
                            name, count);
}

gt_status gt_json_read_float(const json_t *object, const char *name, float *value,
                             gt_error *error) {
    return to_float(json_object_get(object, name), value)
               ? GT_OK
               : GT_REFUSE(error, "\"%s\" must be a number within a float's range", name);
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
    return *index >= 0 ? GT_OK : GT_REFUSE(error, "\"%s\" must be one of %s", name, choices);
}

gt_status gt_json_read_list(const json_t *object, const char *name, int low, int high,
                            const json_t **list, int *count, gt_error *error) {
    *list = json_object_get(object, name);
    size_t size = json_array_size(*list);
    if (!json_is_array(*list) || size < (size_t)low || size > (size_t)high) {
        return low == high
                   ? GT_REFUSE(error, "\"%s\" must be a list of %d items", name, low)
                   : GT_REFUSE(error, "\"%s\" must be a list of %d to %d items", name, low, high);
    }
    *count = (int)size;
    return GT_OK;
}
