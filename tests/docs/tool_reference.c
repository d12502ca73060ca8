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

/* In the order of GT_TRAIT_... */
static const struct {
    const char *name;
    const char *meaning;
} TRAITS[GT_TRAIT_COUNT] = {
    {"native", "It is learnt on a built-in C task"},
    {"continuous", "The action space is a `Box`"},
    {"several outputs", "That `Box` has more than one dimension"},
    {"discrete inputs", "Every observation is discrete"},
    {"ending early", "Most random episodes terminate before any time limit"},
    {"dense", "The reward changes in more than a tenth of the steps that repeat an action"},
    {"sparse", "It is neither dense nor ending early, and no random episode reaches a goal"},
    {"survival", "It ends early, and its reward is steady and positive"},
    {"alive bonus", "It ends early, and its reward is dense and positive"},
};

static void print_traits(void) {
    printf(
        "\n## Traits of a task\n\n"
        "A run that goes by return first plays 8 episodes of up to 1,000 steps, with random "
        "actions\nthat are each held for 4 steps. They are the same for every seed. `config.json` "
        "has the settings that follow.\n\n| Trait | Meaning |\n|---|---|\n");
    for (int trait = 0; trait < GT_TRAIT_COUNT; trait++) {
        printf("| %s | %s |\n", TRAITS[trait].name, TRAITS[trait].meaning);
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
    for (int trait = 0; trait < GT_TRAIT_COUNT; trait++) {
        if ((row->with | row->without) & (1U << trait)) {
            printf(", %s%s", (row->with & (1U << trait)) ? "" : "not ", TRAITS[trait].name);
        }
    }
    const char *quote = row->compute ? "" : "`";
    printf(" | %s | %s%s%s |\n", row->policy ? row->policy : "any", quote, row->settings, quote);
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
    print_traits();
    print_defaults();
    return 0;
}
