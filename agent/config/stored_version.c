#include "config/stored_version.h"

#include <string.h>

enum { FIRST_VERSION = 1, SECOND_VERSION = 2 };

/* Each of these is in effect unless it has the value beside it. */
static const struct {
    const char *name, *neutral;
} SECOND_VERSION_OPTIONS[] = {
    {"define", ""}, {"memory", "off"}, {"trends", "off"}, {"missing", ""}, {"duplicates", "refuse"},
};

/* In the first version, --ignore names only the columns of a table. */
static bool hides_observations(const gt_options *options) {
    return gt_options_get(options, "ignore") && !gt_options_get(options, "demos") &&
           gt_options_command(options) != GT_FIT;
}

int gt_options_stored_version(const gt_options *options) {
    for (int i = 0; i < GT_COUNT(SECOND_VERSION_OPTIONS); i++) {
        const char *value = gt_options_get(options, SECOND_VERSION_OPTIONS[i].name);
        if (value && strcmp(value, SECOND_VERSION_OPTIONS[i].neutral) != 0) {
            return SECOND_VERSION;
        }
    }
    return hides_observations(options) ? SECOND_VERSION : FIRST_VERSION;
}
