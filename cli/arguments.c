/* Flags come from the library's option table. getopt_long() is not used: it accepts abbreviations,
 * which a new flag would make ambiguous, and it takes a following flag for a missing value. */
#include "cli.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

gt_status refuse(gt_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return GT_BAD_INPUT;
}

const gt_option_info *find_option(const gt_options *options, const char *flag) {
    for (int index = 0; gt_options_describe(options, index); index++) {
        const gt_option_info *info = gt_options_describe(options, index);
        size_t at = 0;
        while (flag[at] && (flag[at] == '-' ? '_' : flag[at]) == info->name[at]) {
            at++;
        }
        if (!flag[at] && !info->name[at]) {
            return info;
        }
    }
    return NULL;
}

static bool is_flag(const char *word) {
    return word[0] == '-' && word[1] != '\0' && !strchr("0123456789.", word[1]);
}

/* Takes the option at words[*at], and its value. */
static gt_status parse_option(char **words, int *at, invocation *call, gt_error *error) {
    const char *word = words[*at];
    const char *start = strcmp(word, "-o") == 0 ? "out" : word + strspn(word, "-");
    const char *equals = strchr(start, '=');
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(start, "="), start);
    const gt_option_info *info = find_option(call->options, name);
    if (equals || (info && !info->value)) {
        return gt_options_set(call->options, name, equals ? equals + 1 : "on", error);
    }
    const char *value = words[++*at];
    if (!value || is_flag(value)) {
        /* The library says what is wrong with an option that the command does not list. */
        return info ? refuse(error, "%s needs a value; write %s %s", word, word, info->value)
                    : gt_options_set(call->options, name, "on", error);
    }
    return gt_options_set(call->options, name, value, error);
}

gt_status parse_arguments(const command *chosen, char **words, invocation *call, gt_error *error) {
    int count = 0;
    bool flags_ended = false;
    gt_status status = gt_options_create(chosen->name, &call->options, error);
    for (int at = 0; status == GT_OK && words[at] && !call->help; at++) {
        const char *word = words[at];
        if (flags_ended || !is_flag(word)) {
            if (count == chosen->most) {
                return refuse(error, "%s does not expect \"%s\"; see `glasstree %s --help`",
                              chosen->name, word, chosen->name);
            }
            call->operands[count++] = word;
        } else if (strcmp(word, "--") == 0) {
            flags_ended = true;
        } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            call->help = true;
        } else if (strcmp(word, "--quiet") == 0) {
            call->quiet = true;
        } else if (strcmp(word, "--json") == 0 && chosen->has_json) {
            call->json = true;
        } else {
            status = parse_option(words, &at, call, error);
        }
    }
    if (status == GT_OK && count < chosen->least && !call->help) {
        return refuse(error, "%s needs %s, as in: %s", chosen->name, chosen->operands,
                      chosen->example);
    }
    return status;
}
