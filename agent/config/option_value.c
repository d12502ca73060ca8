#include "config/option_value.h"

#include <math.h>
#include <string.h>

gt_option_name gt_option_spell(const char *name, char separator) {
    gt_option_name spelled;
    gt_format(spelled.text, sizeof spelled.text, "%s", name);
    for (char *letter = spelled.text; *letter; letter++) {
        if (*letter == '-' || *letter == '_') {
            *letter = separator;
        }
    }
    return spelled;
}

static gt_option_name flag_of(const gt_option *option) {
    return gt_option_spell(option->info.name, '-');
}

static gt_status parse_number(const gt_option *option, const char *value, double *number,
                              gt_error *error) {
    const bool is_integer = option->type != GT_OPTION_REAL;
    if (!gt_parse_number(value, number) || *number < option->low || *number > option->high ||
        (is_integer && *number != floor(*number))) {
        const int digits = is_integer ? 16 : 6;
        return GT_REFUSE(error, "--%s is \"%s\", but must be a %snumber from %.*g to %.*g",
                         flag_of(option).text, value, is_integer ? "whole " : "", digits,
                         option->low, digits, option->high);
    }
    return GT_OK;
}

/* A NULL value has the index -1. */
static gt_status parse_choice(const gt_option *option, const char *value, int *index,
                              gt_error *error) {
    if (!value) {
        *index = -1;
        return GT_OK;
    }
    const char *choices = option->info.value ? option->info.value : "off|on";
    *index = gt_choice_index(choices, value);
    if (*index < 0) {
        return GT_REFUSE(error, "--%s is \"%s\", but must be %s%s", flag_of(option).text, value,
                         strchr(choices, '|') ? "one of " : "", choices);
    }
    return GT_OK;
}

gt_status gt_option_parse(const gt_option *option, const char *value, gt_settings *settings,
                          gt_error *error) {
    void *field = (char *)settings + option->offset;
    double number = 0;
    int index = 0;
    switch (option->type) {
    case GT_OPTION_INT:
        GT_TRY(parse_number(option, value, &number, error));
        *(int *)field = (int)number;
        break;
    case GT_OPTION_INT64:
        GT_TRY(parse_number(option, value, &number, error));
        *(int64_t *)field = (int64_t)number;
        break;
    case GT_OPTION_REAL:
        GT_TRY(parse_number(option, value, &number, error));
        *(double *)field = number;
        break;
    case GT_OPTION_BOOL:
        GT_TRY(parse_choice(option, value, &index, error));
        *(bool *)field = index == 1;
        break;
    case GT_OPTION_CHOICE:
        GT_TRY(parse_choice(option, value, &index, error));
        *(int *)field = index;
        break;
    case GT_OPTION_TEXT:
        if (value && !*value) {
            return GT_REFUSE(error, "--%s is empty; give it a value, or leave it out",
                             flag_of(option).text);
        }
        *(const char **)field = value;
        break;
    }
    return GT_OK;
}

static json_t *choice_to_json(const char *choices, int index) {
    if (index < 0) {
        return json_null();
    }
    return json_string(gt_choice_word(choices, index).text);
}

json_t *gt_option_to_json(const gt_option *option, const gt_settings *settings) {
    const void *field = (const char *)settings + option->offset;
    switch (option->type) {
    case GT_OPTION_INT:
        return json_integer(*(const int *)field);
    case GT_OPTION_INT64:
        return json_integer(*(const int64_t *)field);
    case GT_OPTION_REAL:
        return json_real(*(const double *)field);
    case GT_OPTION_BOOL:
        return json_boolean(*(const bool *)field);
    case GT_OPTION_CHOICE:
        return choice_to_json(option->info.value, *(const int *)field);
    case GT_OPTION_TEXT:
        return gt_json_text(*(const char *const *)field);
    }
    return NULL;
}
