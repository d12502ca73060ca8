#include "cli.h"

#include <stdio.h>
#include <string.h>

enum { HELP_COLUMN = 30, LINE_WIDTH = 100 };

/* Goes on from `column`, and breaks lines between words. */
static void print_wrapped(const char *text, int column) {
    while (*text) {
        int length = (int)strcspn(text, " ");
        if (column >= HELP_COLUMN && column + 1 + length > LINE_WIDTH) {
            printf("\n");
            column = 0;
        }
        column +=
            printf("%*s%.*s", column < HELP_COLUMN ? HELP_COLUMN - column : 1, "", length, text);
        text += length + (text[length] == ' ');
    }
    printf("\n");
}

int print_flag(const char *name) {
    printf("--");
    for (const char *at = name; *at; at++) {
        putchar(*at == '_' ? '-' : *at);
    }
    return 2 + (int)strlen(name);
}

static void print_option(const gt_option_info *info) {
    int column = printf(strcmp(info->name, "out") == 0 ? "  -o, " : "  ");
    column += print_flag(info->name);
    column += info->value ? printf(" %s", info->value) : 0;
    if (column >= HELP_COLUMN) {
        printf("\n");
        column = 0;
    }
    char text[512];
    bool shows_default = info->value && info->fallback;
    snprintf(text, sizeof text, shows_default ? "%s [%s]" : "%s", info->help, info->fallback);
    print_wrapped(text, column);
}

void print_command_help(const command *chosen, const gt_options *options) {
    printf("Usage: glasstree %s%s%s [OPTIONS]\n\n%s.\n\nExample: %s\n", chosen->name,
           *chosen->operands ? " " : "", chosen->operands, chosen->purpose, chosen->example);
    const char *group = "";
    for (int index = 0; gt_options_describe(options, index); index++) {
        const gt_option_info *info = gt_options_describe(options, index);
        if (strcmp(group, info->group) != 0) {
            group = info->group;
            printf("\n%s:\n", group);
        }
        print_option(info);
    }
    printf("\nOutput:\n");
    if (chosen->has_json) {
        print_option(&(gt_option_info){.name = "json", .help = "Print the result as JSON"});
    }
    print_option(&(gt_option_info){.name = "quiet", .help = "Show no progress"});
    if (find_option(options, "preset")) {
        printf(
            "\nKnown tasks replace some defaults. A run's config.json has those that it used.\n");
    }
}
