/* Prints docs/options.md from the option table and the table of defaults. */
#include "config/defaults.h"
#include "config/option_table.h"

#include <stdio.h>
#include <string.h>

static void print_replacing(const char *text, char from, const char *to) {
    for (; *text; text++) {
        fputs(*text == from ? to : (char[]){*text, '\0'}, stdout);
    }
}

static void print_commands(unsigned commands) {
    const char *before = "";
    for (int command = 0; command <= GT_STUDY; command++) {
        if (commands >> command & 1U) {
            printf("%s%s", before, gt_choice_word(GT_COMMANDS, command).text);
            before = ", ";
        }
    }
}

static void print_option(const gt_option *option) {
    const gt_option_info *info = &option->info;
    printf("| `--");
    print_replacing(info->name, '_', "-");
    printf("%s", info->value ? " " : "");
    print_replacing(info->value ? info->value : "", '|', "\\|");
    printf("` | ");
    print_commands(option->commands);
    printf(" | %s | %s |\n", info->value && info->fallback ? info->fallback : "", info->help);
}

int main(void) {
    printf(
        "# Options\n\n"
        "`tests/docs/tool_reference.c` prints this page from the tables that the program uses.\n\n"
        "Write `--name value` or `--name=value`. `-o` is short for `--out`. `--json` prints the "
        "result as JSON,\nand `--quiet` hides the progress. A count may be written as `3e6`.\n");
    const char *group = "";
    for (int row = 0; row < gt_option_count; row++) {
        if (strcmp(group, gt_option_table[row].info.group) != 0) {
            group = gt_option_table[row].info.group;
            printf("\n## %s\n\n| Option | Commands | Default | Meaning |\n|---|---|---|---|\n",
                   group);
        }
        print_option(&gt_option_table[row]);
    }
    printf("\n## Defaults by task\n\n"
           "For an option that you do not set, the first row that fits and names it replaces the "
           "default above.\n\n| Command | Preset | Task | Policy | Settings "
           "|\n|---|---|---|---|---|\n");
    for (int index = 0; index < gt_default_count; index++) {
        const gt_default *row = &gt_default_table[index];
        printf("| ");
        print_commands(row->commands);
        printf("%s%s%s | %s | %s%s | %s | `%s` |\n", row->goal ? ", goal " : "",
               row->goal ? row->goal : "", row->stable ? ", stable" : "",
               row->preset == GT_PRESET_PAPER ? "paper" : "default", row->task ? row->task : "any",
               row->native ? ", native" : "", row->family ? row->family : "any", row->settings);
    }
    return 0;
}
