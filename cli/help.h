/* Prints a command's help from the library's option table. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "cli.h"

/* Prints an option's name as a flag, such as --gae-lambda, and returns the flag's length. */
int print_flag(const char *name);

/* HELP_COMMON fits one screen. HELP_ALL lists every option, in groups. */
void print_command_help(const command *chosen, const gt_options *options, help_level level);

#endif
