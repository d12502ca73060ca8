/* The format version of config.json and study.json. A release skips the options that it does not
 * know, so a file needs a higher version if one of those changes what is learnt from. */
#ifndef GT_CONFIG_STORED_VERSION_H
#define GT_CONFIG_STORED_VERSION_H

#include "config/options.h"

enum { GT_NEWEST_OPTIONS_VERSION = 2 };

/* Returns the lowest version that can hold these options. */
int gt_options_stored_version(const gt_options *options);

#endif
