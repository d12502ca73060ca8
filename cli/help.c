#include "help.h"

#include "arguments.h"

#include <stdio.h>
#include <string.h>

enum { HELP_COLUMN = 30, LINE_WIDTH = 100 };

/* Prints `text` from HELP_COLUMN on, breaking lines between words. The cursor is at `column`. */
static void print_wrapped(const char *text, int column) {
    while (*text) {
        const int length = (int)strcspn(text, " ");
        if (column >= HELP_COLUMN && column + 1 + length > LINE_WIDTH) {
            printf("\n");
            column = 0;
        }
        const int spaces = column < HELP_COLUMN ? HELP_COLUMN - column : 1;
        column += printf("%*s%.*s", spaces, "", length, text);
        text += length;
        text += strspn(text, " ");
    }
    printf("\n");
}

int print_flag(const char *name) {
    const int dashes = printf("--");
    for (const char *letter = name; *letter; letter++) {
        putchar(*letter == '_' ? '-' : *letter);
    }
    return dashes + (int)strlen(name);
}

static void print_option(const gt_option_info *info) {
    int column = printf("  %s", strcmp(info->name, "out") == 0 ? "-o, " : "");
    column += print_flag(info->name);
    if (info->value) {
        column += printf(" %s", info->value);
    }
    if (column >= HELP_COLUMN) {
        printf("\n");
        column = 0;
    }
    char text[512];
    if (info->value && info->fallback) {
        snprintf(text, sizeof text, "%s [%s]", info->help, info->fallback);
    } else {
        snprintf(text, sizeof text, "%s", info->help);
    }
    print_wrapped(text, column);
}

/* The command line handles these flags itself, so they are not in the option table. */
static void print_output_options(const command *chosen) {
    if (chosen->has_json) {
        print_option(&(gt_option_info){.name = "json", .help = "Print the result as JSON"});
    }
    print_option(&(gt_option_info){.name = "quiet", .help = "Show no progress"});
}

static bool has_defaults_by_task(const gt_options *options) {
    return find_option(options, "preset") && find_option(options, "backend");
}

static bool has_uncommon_options(const gt_options *options) {
    for (int index = 0; gt_options_describe(options, index); index++) {
        if (!gt_options_describe(options, index)->common) {
            return true;
        }
    }
    return false;
}

static void print_common_options(const command *chosen, const gt_options *options) {
    const bool has_more = has_uncommon_options(options);
    printf("\n%s:\n", has_more ? "Common options" : "Options");
    for (int index = 0; gt_options_describe(options, index); index++) {
        const gt_option_info *info = gt_options_describe(options, index);
        if (info->common) {
            print_option(info);
        }
    }
    print_output_options(chosen);
    if (has_more) {
        printf("\n%s`glasstree %s --help-all` lists every option.\n",
               has_defaults_by_task(options) ? "Known tasks replace some defaults. " : "",
               chosen->name);
    }
}

static void print_all_options(const command *chosen, const gt_options *options) {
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
    print_output_options(chosen);
    if (has_defaults_by_task(options)) {
        printf(
            "\nKnown tasks replace some defaults. A run's config.json has those that it used.\n");
    }
}

void print_command_help(const command *chosen, const gt_options *options, help_level level) {
    printf("Usage: glasstree %s%s%s [OPTIONS]\n\n%s.\n\nExample: %s\n", chosen->name,
           *chosen->operands ? " " : "", chosen->operands, chosen->purpose, chosen->example);
    if (level == HELP_ALL) {
        print_all_options(chosen, options);
    } else {
        print_common_options(chosen, options);
    }
}
