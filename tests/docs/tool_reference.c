/* Prints docs/options.md from the option table and the table of defaults. */
#include "config/defaults.h"
#include "config/option_table.h"

#include <stdio.h>
#include <string.h>

static void print_replacing(const char *text, char from, const char *to) {
    for (; *text; text++) {
        if (*text == from) {
            fputs(to, stdout);
        } else {
            putchar(*text);
        }
    }
}

static void print_commands(unsigned commands) {
    const char *separator = "";
    for (int command = 0; command <= GT_STUDY; command++) {
        if (commands & gt_command_bit((gt_command)command)) {
            printf("%s%s", separator, gt_choice_word(GT_COMMANDS, command).text);
            separator = ", ";
        }
    }
}

static void print_option(const gt_option *option) {
    const gt_option_info *info = &option->info;
    printf("| `--");
    print_replacing(info->name, '_', "-");
    if (info->value) {
        printf(" ");
        print_replacing(info->value, '|', "\\|"); /* A bare bar would end the table's cell. */
    }
    printf("` | ");
    print_commands(option->commands);
    printf(" | %s | %s |\n", info->value && info->fallback ? info->fallback : "", info->help);
}

static void print_options(void) {
    const char *group = "";
    for (int row = 0; row < gt_option_count; row++) {
        const gt_option *option = &gt_option_table[row];
        if (strcmp(group, option->info.group) != 0) {
            group = option->info.group;
            printf("\n## %s\n\n| Option | Commands | Default | Meaning |\n|---|---|---|---|\n",
                   group);
        }
        print_option(option);
    }
}

static void print_default(const gt_default *row) {
    printf("| ");
    print_commands(row->commands);
    if (row->goal) {
        printf(", goal %s", row->goal);
    }
    if (row->hardened_only) {
        printf(", hardened");
    }
    printf(" | %s", row->preset == GT_PRESET_PAPER ? "paper" : "default");
    printf(" | %s", row->task ? row->task : "any");
    if (row->native_only) {
        printf(", native");
    }
    printf(" | %s | `%s` |\n", row->policy ? row->policy : "any", row->settings);
}

static void print_defaults(void) {
    printf("\n## Defaults by task\n\n"
           "If you do not set an option, the first matching row that names it replaces the "
           "default above.\n\n"
           "| Command | Preset | Task | Policy | Settings |\n|---|---|---|---|---|\n");
    for (int index = 0; index < gt_default_count; index++) {
        print_default(&gt_default_table[index]);
    }
}

int main(void) {
    printf(
        "# Options\n\n"
        "`glasstree COMMAND --help` shows a command's common options, and `--help-all` shows all "
        "of them.\n"
        "`tests/docs/tool_reference.c` prints this page from the tables that the program uses.\n\n"
        "Write `--name value` or `--name=value`. `-o` is short for `--out`. `--json` prints the "
        "result as JSON,\nand `--quiet` hides the progress. A count may be written as `3e6`.\n");
    print_options();
    print_defaults();
    return 0;
}
