#include "policy/rules_file.h"

#include "env/catalog.h"
#include "policy/rules_policy.h"
#include "rules/bind.h"
#include "rules/header.h"
#include "rules/parse.h"
#include "rules/print.h"
#include "rules/state_comments.h"
#include "table/encoding.h"

#include <string.h>

gt_status gt_rules_text_to_model(const gt_text *text, const gt_model *like, gt_model **model,
                                 gt_error *error) {
    gt_model *made = NULL;
    GT_TRY(gt_model_create(like->env, &like->spaces, &made, error));
    made->mode = GT_MODE_HARD;
    gt_status status =
        gt_rules_policy_parse(text, &made->spaces, &made->arena, &made->policy, error);
    status = status == GT_OK
                 ? gt_schema_copy(like->schema, &made->spaces, &made->arena, &made->schema, error)
                 : status;
    if (status != GT_OK) {
        gt_model_free(made);
        return status;
    }
    *model = made;
    return GT_OK;
}

gt_status gt_rules_to_model(const gt_rules *rules, const gt_model *like, gt_model **model,
                            gt_error *error) {
    gt_text text = {0};
    gt_rules_print(rules, NULL, &text);
    const gt_status status = gt_rules_text_to_model(&text, like, model, error);
    gt_text_free(&text);
    return status;
}

/* The actions are those of the header, else the known task's, else the range that is returned. */
static gt_status find_actions(const char *text, gt_rules *rules, gt_arena *arena, gt_model *like,
                              gt_error *error) {
    const gt_spaces *known = gt_catalog_find(like->env);
    const char *listed = gt_header_value(text, "actions:", arena);
    gt_spaces *spaces = &like->spaces;
    if (rules->memory > 0 && rules->outputs == 1 && like->schema) {
        spaces->continuous = true;
        spaces->action_names = &like->schema->action;
    } else if (rules->leaf_kind == GT_RETURNS_EXPRESSIONS && rules->memory == 0 && !known) {
        spaces->continuous = true;
    } else if (listed) {
        GT_TRY(gt_actions_parse(listed, spaces, arena, error));
        spaces->named_actions = !known;
    } else if (known) {
        const gt_spaces own = *spaces;
        *spaces = *known;
        spaces->observation_count = own.observation_count;
        spaces->observation_names = own.observation_names;
    } else if (like->schema && rules->memory == 0) {
        spaces->action_count = GT_MAX(2, spaces->action_start + spaces->action_count);
        spaces->action_start = 0;
    }
    if (like->schema && !spaces->continuous && spaces->action_count < 2) {
        return GT_REFUSE(error, "\"# actions:\" must list two or more");
    }
    return gt_rules_bind(rules, spaces,
                         listed || !like->env ? "the \"# actions:\" comment" : like->env, error);
}

static gt_status describe(const char *text, gt_rules *rules, gt_arena *arena, gt_model *like,
                          gt_error *error) {
    const int inputs = rules->inputs;
    const char **columns = GT_NEW(arena, const char *, inputs);
    *like = (gt_model){.env = gt_header_value(text, "env:", arena),
                       .spaces = {inputs, columns, rules->outputs, rules->action_start},
                       .schema =
                           gt_rules_read_visits(text, rules) ? GT_NEW(arena, gt_schema, 1) : NULL};
    GT_TRY(gt_arena_check(arena, error));
    if (rules->memory > 0 && like->env) {
        return GT_REFUSE(error,
                         "rules for a task return one action; mend them, or drop \"# env:\"");
    }
    GT_TRY(like->schema ? gt_header_schema(text, rules, arena, like->schema, error) : GT_OK);
    for (int i = 0; i < inputs; i++) {
        const char *column =
            like->schema ? gt_input_name(like->schema, NULL, like->schema->inputs[i], NULL, arena)
                         : gt_header_column(text, rules->names[i], arena);
        columns[i] = column ? column : rules->names[i];
    }
    GT_TRY(gt_arena_check(arena, error));
    return find_actions(text, rules, arena, like, error);
}

void gt_rules_print_header(const gt_model *model, gt_text *text) {
    const gt_rules *rules = gt_as_rules(model->policy);
    gt_header_print_task(model->env, &model->spaces, text);
    if (rules && model->schema) {
        gt_header_print_schema(model->schema, &rules->names[rules->memory], text);
        gt_rules_describe_states(rules, text);
    } else if (rules) {
        gt_header_print_columns(&model->spaces, rules->names, text);
    }
}

/* A comment is printed with spaces for its control characters, so it must be read alike. */
static void blank_controls(char *text) {
    for (; *text; text++) {
        if (((unsigned char)*text < ' ' && !strchr("\t\r\n", *text)) || *text == 0x7f) {
            *text = ' ';
        }
    }
}

static gt_status model_of_text(char *text, const char *path, gt_arena *arena, gt_model **model,
                               gt_error *error) {
    gt_rules *rules = NULL;
    gt_model like;
    GT_TRY(gt_rules_parse(text, path, arena, &rules, error));
    blank_controls(text);
    GT_TRY(gt_error_at(describe(text, rules, arena, &like, error), path, error));
    GT_TRY(gt_error_at(gt_rules_to_model(rules, &like, model, error), path, error));
    gt_rules_take_lines(gt_as_rules((*model)->policy), rules);
    return GT_OK;
}

gt_status gt_rules_load(const char *path, gt_model **model, gt_error *error) {
    FILE *stream = NULL;
    GT_TRY(gt_open_as_utf8(path, &stream, error));
    gt_arena arena = {0};
    char *text = GT_NEW(&arena, char, GT_MAX_RULES_BYTES + 2);
    gt_status status = gt_arena_check(&arena, error);
    if (status == GT_OK && fread(text, 1, GT_MAX_RULES_BYTES + 1, stream) > GT_MAX_RULES_BYTES) {
        status = GT_REFUSE(
            error, "%s is over the 4 MiB that rules may have; check that it is a model", path);
    }
    status = status == GT_OK ? model_of_text(text, path, &arena, model, error) : status;
    fclose(stream);
    gt_arena_free(&arena);
    return status;
}
