/* Helpers over Jansson that load, print, build and check JSON. A function that builds a value
 * returns NULL when it is out of memory, and the others pass a NULL on, so one check is enough. */
#ifndef GT_BASE_JSON_H
#define GT_BASE_JSON_H

#include "base/text.h"

#include <jansson.h>
#include <stdint.h>

/* With this many significant digits, a float or a double is read back unchanged. */
enum { GT_FLOAT_DIGITS = 9, GT_DOUBLE_DIGITS = 17 };

/* Reads a file that holds one object. */
gt_status gt_json_load(const char *path, json_t **object, gt_error *error);

/* Checks the keys "format" and "version" of a stored object. */
gt_status gt_json_check_format(const json_t *object, const char *format, int newest,
                               gt_error *error);

/* Prints one key a line, and an array of numbers or short strings on one line. A NULL `value` marks
 * the text as failed. */
void gt_json_print(gt_text *text, const json_t *value, int digits);
gt_status gt_json_save(const char *path, const json_t *value, int digits, gt_error *error);

/* A number that is not finite becomes null. */
json_t *gt_json_number(double value);
/* NULL becomes null. In text that is not valid UTF-8, every byte outside ASCII becomes '?'. */
json_t *gt_json_text(const char *text);
json_t *gt_json_floats(const float *values, int count);
json_t *gt_json_doubles(const double *values, int count);
json_t *gt_json_texts(const char *const *texts, int count);
/* Splits the text into an array of its lines, without their newlines. */
json_t *gt_json_lines(const gt_text *text);

/* Applies gt_name_memory_files() to every string within the value. */
void gt_json_name_memory_files(json_t *value);

/* These return NaN and "" if the key is missing or its value has another type. */
double gt_json_get_number(const json_t *object, const char *key);
const char *gt_json_get_text(const json_t *object, const char *key);

/* Adds the keys of `more` to `object`, and frees `more`. If either is NULL, frees both and returns
 * NULL. */
json_t *gt_json_merge(json_t *object, json_t *more);

/* Adds `item` to `array` and returns it. If either is NULL, frees both and returns NULL. */
json_t *gt_json_append(json_t *array, json_t *item);

/* These refuse a missing or wrong value with a message that calls it `name`. */
gt_status gt_json_read_floats(const json_t *array, const char *name, float *values, int count,
                              gt_error *error);
gt_status gt_json_read_float(const json_t *object, const char *name, float *value, gt_error *error);
gt_status gt_json_read_int(const json_t *object, const char *name, int low, int high, int *value,
                           gt_error *error);
gt_status gt_json_read_choice(const json_t *object, const char *name, const char *choices,
                              int *index, gt_error *error);
gt_status gt_json_read_list(const json_t *object, const char *name, int low, int high,
                            const json_t **list, int *count, gt_error *error);

#endif
