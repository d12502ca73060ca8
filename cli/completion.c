/* `glasstree completion` prints a bash script that completes commands, flags and their choices. */
#include "arguments.h"
#include "cli.h"
#include "help.h"

#include <stdio.h>
#include <string.h>

/* The script switches on the command's name or, while that is being typed, on the word's position.
 */
static const char OPENING[] =
    "_glasstree() {\n"
    "    local now=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}\n"
    "    local name=${COMP_WORDS[1]} first=2 words=\n"
    "    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    [[ $now == = ]] && now=\n"
    "    [[ $name == study ]] && name+=\" ${COMP_WORDS[2]}\" first=3\n"
    "    ((COMP_CWORD < first)) && name=$COMP_CWORD\n"
    "    case $name in\n";

static const char CLOSING[] =
    "    esac\n"
    "    mapfile -t COMPREPLY < <(compgen -W \"${words//|/ }\" -- \"$now\")\n"
    "}\n"
    "complete -o default -F _glasstree glasstree\n";

/* A placeholder such as N|FILE is not a list of choices. */
static bool has_choices(const gt_option_info *info) {
    return info->value && strchr(info->value, '|') && !strstr(info->value, "FILE");
}

/* An operand, or a value without choices, gets no words. The shell then offers file names. */
static void print_case(const command *chosen, const gt_options *options) {
    printf("    '%s')\n        case $before,$now in\n", chosen->name);
    for (int index = 0; gt_options_describe(options, index); index++) {
        const gt_option_info *info = gt_options_describe(options, index);
        if (has_choices(info)) {
            printf("        ");
            print_flag(info->name);
            printf(",*) words='%s' ;;\n", info->value);
        }
    }
    printf("        *,-*) words='--help --help-all --quiet%s", chosen->has_json ? " --json" : "");
    for (int index = 0; gt_options_describe(options, index); index++) {
        putchar(' ');
        print_flag(gt_options_describe(options, index)->name);
    }
    printf("' ;;\n        esac ;;\n");
}

static gt_status run(invocation *call, gt_error *error) {
    if (call->operands[0] && strcmp(call->operands[0], "bash") != 0) {
        return refuse(error, "there is completion for bash only; leave \"%s\" out",
                      call->operands[0]);
    }
    printf("%s    2) words='train distill fit' ;;\n    1) words='--help --version study", OPENING);
    for (int i = 0; call->commands[i]; i++) {
        const bool is_study = strchr(call->commands[i]->name, ' ') != NULL;
        if (!is_study) {
            printf(" %s", call->commands[i]->name);
        }
    }
    printf("' ;;\n");
    for (int i = 0; call->commands[i]; i++) {
        gt_options *options = NULL;
        const gt_status status = gt_options_create(call->commands[i]->name, &options, error);
        if (status != GT_OK) {
            return status;
        }
        print_case(call->commands[i], options);
        gt_options_free(options);
    }
    fputs(CLOSING, stdout);
    return GT_OK;
}

const command completion_command = {
    .name = "completion",
    .operands = "[bash]",
    .max_operands = 1,
    .purpose = "Print a script that makes bash complete commands and flags",
    .example = "glasstree completion > ~/.local/share/bash-completion/completions/glasstree",
    .run = run,
};
