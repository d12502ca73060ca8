/* A bash script that completes commands, flags and their choices, from the option table. */
#include "cli.h"

#include <string.h>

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

/* An operand or a value with no choices gets no words, and so the shell's file names. */
static void print_case(const command *chosen, const gt_options *options) {
    printf("    '%s')\n        case $before,$now in\n", chosen->name);
    for (int index = 0; gt_options_describe(options, index); index++) {
        const gt_option_info *info = gt_options_describe(options, index);
        if (info->value && strchr(info->value, '|') && !strstr(info->value, "FILE")) {
            printf("        ");
            print_flag(info->name);
            printf(",*) words='%s' ;;\n", info->value);
        }
    }
    printf("        *,-*) words='--help --quiet%s", chosen->has_json ? " --json" : "");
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
    for (int i = 0; COMMANDS[i]; i++) {
        printf(" %s", strchr(COMMANDS[i]->name, ' ') ? "" : COMMANDS[i]->name);
    }
    printf("' ;;\n");
    for (int i = 0; COMMANDS[i]; i++) {
        gt_options *options = NULL;
        const gt_status status = gt_options_create(COMMANDS[i]->name, &options, error);
        if (status != GT_OK) {
            return status;
        }
        print_case(COMMANDS[i], options);
        gt_options_free(options);
    }
    fputs(CLOSING, stdout);
    return GT_OK;
}

const command completion_command = {
    .name = "completion",
    .operands = "[bash]",
    .most = 1,
    .purpose = "Print a script that makes bash complete commands and flags",
    .example = "glasstree completion > ~/.local/share/bash-completion/completions/glasstree",
    .run = run,
};
