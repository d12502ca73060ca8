/* Converts the value of one option between text, its field of gt_settings, and JSON. */
#ifndef GT_CONFIG_OPTION_VALUE_H
#define GT_CONFIG_OPTION_VALUE_H

#include "config/option_table.h"

typedef struct {
    char text[64];
} gt_option_name;

/* Returns the name with `separator` between its words: '-' for a flag, and '_' for a JSON key. */
gt_option_name gt_option_spell(const char *name, char separator);

/* Checks `value` and stores it in the option's field. It may be NULL for a choice or a text. */
gt_status gt_option_parse(const gt_option *option, const char *value, gt_settings *settings,
                          gt_error *error);

json_t *gt_option_to_json(const gt_option *option, const gt_settings *settings);

#endif
