#include "arguments.h"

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

help_level parse_help_flag(const char *word) {
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
        return HELP_COMMON;
    }
    return strcmp(word, "--help-all") == 0 ? HELP_ALL : HELP_NONE;
}

/* A flag may have dashes where the option's name has underscores. */
static bool flag_matches(const char *flag, const char *name) {
    for (; *flag; flag++, name++) {
        const int letter = *flag == '-' ? '_' : *flag;
        if (letter != *name) {
            return false;
        }
    }
    return *name == '\0';
}

const gt_option_info *find_option(const gt_options *options, const char *flag) {
    for (int index = 0; gt_options_describe(options, index); index++) {
        const gt_option_info *info = gt_options_describe(options, index);
        if (flag_matches(flag, info->name)) {
            return info;
        }
    }
    return NULL;
}

/* A lone dash and a negative number are values. */
static bool is_flag(const char *word) {
    return word[0] == '-' && word[1] != '\0' && !strchr("0123456789.", word[1]);
}

/* A test of rules may start with a minus sign too, as `-x > 1` does. */
static bool is_value(const char *word) {
    return !is_flag(word) || (word[1] != '-' && strpbrk(word, "<>="));
}

/* Sets the option at words[*index]. If its value is the next word, *index moves on to that. */
static gt_status parse_option(char **words, int *index, gt_options *options, gt_error *error) {
    const char *word = words[*index];
    const char *flag = strcmp(word, "-o") == 0 ? "out" : word + strspn(word, "-");
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(flag, "="), flag);
    const char *equals = strchr(flag, '=');
    if (equals) {
        return gt_options_set(options, name, equals + 1, error);
    }
    const gt_option_info *info = find_option(options, name);
    const bool is_switch = info && !info->value;
    if (is_switch) {
        return gt_options_set(options, name, "on", error);
    }
    *index += 1;
    const char *value = words[*index];
    if (value && is_value(value)) {
        return gt_options_set(options, name, value, error);
    }
    if (info) {
        return refuse(error, "%s needs a value; write %s %s", word, word, info->value);
    }
    /* The library says what is wrong with an option that the command does not list. */
    return gt_options_set(options, name, "on", error);
}

gt_status parse_arguments(const command *chosen, char **words, invocation *call, gt_error *error) {
    int operand_count = 0;
    bool flags_ended = false;
    gt_status status = gt_options_create(chosen->name, &call->options, error);
    for (int index = 0; status == GT_OK && words[index]; index++) {
        const char *word = words[index];
        if (flags_ended || !is_flag(word)) {
            if (operand_count == chosen->max_operands) {
                return refuse(error, "%s does not expect \"%s\"; see `glasstree %s --help`",
                              chosen->name, word, chosen->name);
            }
            call->operands[operand_count++] = word;
        } else if (strcmp(word, "--") == 0) {
            flags_ended = true;
        } else if (parse_help_flag(word) != HELP_NONE) {
            call->help = parse_help_flag(word);
            return GT_OK;
        } else if (strcmp(word, "--quiet") == 0) {
            call->quiet = true;
        } else if (strcmp(word, "--json") == 0 && chosen->has_json) {
            call->json = true;
        } else {
            status = parse_option(words, &index, call->options, error);
        }
    }
    if (status == GT_OK && operand_count < chosen->min_operands) {
        return refuse(error, "%s needs %s, as in: %s", chosen->name, chosen->operands,
                      chosen->example);
    }
    return status;
}
