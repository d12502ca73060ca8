/* Parses a command's flags and operands. The flags come from the library's option table.
 * getopt_long() is not used: it accepts abbreviations, which a new flag would make ambiguous, and
 * it takes a following flag for a missing value. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "cli.h"

/* `words` follow the command's name, and end with NULL. The caller frees call->options, even on
 * failure. */
gt_status parse_arguments(const command *chosen, char **words, invocation *call, gt_error *error);

/* Returns the help that `word` asks for, which is HELP_NONE unless it is a help flag. */
help_level parse_help_flag(const char *word);

/* Returns the option for a flag without its leading dashes, or NULL if the command has none. */
const gt_option_info *find_option(const gt_options *options, const char *flag);

/* Sets the message, and returns GT_BAD_INPUT. */
__attribute__((format(printf, 2, 3))) gt_status refuse(gt_error *error, const char *format, ...);

#endif
