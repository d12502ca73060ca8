/* Rules as a file of their own, and inside the model file. */
#include "base/catalog.h"
#include "data/encoding.h"
#include "policy/rules.h"

#include <string.h>

enum { MAX_RULES_BYTES = 4 << 20 };

json_t *gt_rules_to_json(const gt_policy *policy) {
    gt_text text = {0};
    gt_rules_print((const gt_rules *)policy, NULL, &text);
    json_t *object =
        json_pack("{ss so}", "kind", policy->kind->name, "lines", gt_json_lines(&text));
    gt_text_free(&text);
    return object;
}

static gt_status parse_for(const gt_text *text, const gt_spaces *spaces, gt_arena *arena,
                           gt_policy **policy, gt_error *error) {
    gt_rules *rules = NULL;
    GT_TRY(gt_text_check(text, error));
    GT_TRY(gt_rules_parse(text->data, "lines", arena, &rules, error));
    if (rules->policy.inputs != spaces->observation_count) {
        return GT_REFUSE(error, "the rules' arguments do not fit \"observations\"");
    }
    GT_TRY(gt_rules_bind(rules, spaces, "the model", error));
    *policy = &rules->policy;
    return GT_OK;
}

gt_status gt_rules_from_json(const json_t *object, const gt_spaces *spaces, gt_arena *arena,
                             gt_policy **policy, gt_error *error) {
    const json_t *lines = NULL;
    int count = 0;
    GT_TRY(gt_json_read_list(object, "lines", 1, MAX_RULES_BYTES, &lines, &count, error));
    gt_text text = {0};
    for (size_t i = 0; i < (size_t)count && text.length <= MAX_RULES_BYTES; i++) {
        const char *line = json_string_value(json_array_get(lines, i));
        gt_text_add(&text, "%s\n", line ? line : "?");
    }
    gt_status status = text.length <= MAX_RULES_BYTES
                           ? parse_for(&text, spaces, arena, policy, error)
                           : GT_REFUSE(error, "the rules are over the limit of 4 MiB");
    gt_text_free(&text);
    return status;
}

gt_status gt_rules_to_model(const gt_rules *rules, const gt_model *like, gt_model **model,
                            gt_error *error) {
    gt_model *made = NULL;
    gt_text text = {0};
    GT_TRY(gt_model_create(like->env, &like->spaces, &made, error));
    made->mode = GT_MODE_HARD;
    gt_rules_print(rules, NULL, &text);
    gt_status status = parse_for(&text, &made->spaces, &made->arena, &made->policy, error);
    gt_text_free(&text);
    if (status != GT_OK) {
        gt_model_free(made);
        return status;
    }
    *model = made;
    return GT_OK;
}

/* What follows "# key:" in the first comment above `def` that starts so, or NULL. */
static char *header_value(const char *text, const char *key, gt_arena *arena) {
    for (const char *line = text; *line && strncmp(line, "def", 3) != 0;
         line += strcspn(line, "\r\n"), line += *line != '\0') {
        const char *at = line + strspn(line, "# \t");
        if (*line == '#' && strncmp(at, key, strlen(key)) == 0) {
            at += strlen(key) + strspn(at + strlen(key), " \t");
            int length = (int)strcspn(at, strcmp(key, "env:") == 0 ? " \t\r\n" : "\r\n");
            while (length > 0 && strchr(" \t", at[length - 1])) {
                length--;
            }
            return length > 0 ? gt_arena_format(arena, "%.*s", length, at) : NULL;
        }
    }
    return NULL;
}

/* The actions are those of the header, else the known task's, else the range that is returned. */
static gt_status model_of_text(const char *text, const char *path, gt_arena *arena,
                               gt_model **model, gt_error *error) {
    gt_rules *rules = NULL;
    GT_TRY(gt_rules_parse(text, path, arena, &rules, error));
    const char *names[GT_MAX_ACTIONS];
    const char *columns[GT_MAX_OBSERVATIONS];
    for (int i = 0; i < rules->policy.inputs; i++) {
        const char *key = gt_arena_format(arena, "column of %s:", rules->names[i]);
        const char *column = key ? header_value(text, key, arena) : NULL;
        columns[i] = column ? column : rules->names[i];
    }
    gt_model like = {
        .env = header_value(text, "env:", arena),
        .spaces = {rules->policy.inputs, columns, rules->policy.outputs, rules->action_start}};
    char *listed = header_value(text, "actions:", arena);
    GT_TRY(gt_arena_check(arena, error));
    const gt_spaces *known = gt_catalog_find(like.env);
    gt_spaces actions =
        known && !listed ? *known : (gt_spaces){.action_names = names, .named_actions = true};
    while (listed && actions.action_count < GT_MAX_ACTIONS) {
        char *name = strsep(&listed, ",");
        names[actions.action_count++] = name + strspn(name, " ");
    }
    if (actions.action_count > 0) {
        GT_TRY(gt_error_at(gt_rules_bind(rules, &actions,
                                         known && actions.action_names != names
                                             ? like.env
                                             : "the \"# actions:\" comment",
                                         error),
                           path, error));
        like.spaces = (gt_spaces){rules->policy.inputs, columns,
                                  actions.action_count, actions.action_start,
                                  actions.action_names, actions.named_actions && !known};
    }
    return gt_error_at(gt_rules_to_model(rules, &like, model, error), path, error);
}

gt_status gt_rules_load(const char *path, gt_model **model, gt_error *error) {
    FILE *stream = NULL;
    GT_TRY(gt_open_as_utf8(path, &stream, error));
    gt_arena arena = {0};
    char *text = GT_NEW(&arena, char, MAX_RULES_BYTES + 2);
    gt_status status = gt_arena_check(&arena, error);
    if (status == GT_OK && fread(text, 1, MAX_RULES_BYTES + 1, stream) > MAX_RULES_BYTES) {
        status = GT_REFUSE(
            error, "%s is over the 4 MiB that rules may have; check that it is a model", path);
    }
    status = status == GT_OK ? model_of_text(text, path, &arena, model, error) : status;
    fclose(stream);
    gt_arena_free(&arena);
    return status;
}
