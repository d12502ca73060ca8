#include "policy/rules_file.h"

#include "env/catalog.h"
#include "policy/rules_policy.h"
#include "rules/bind.h"
#include "rules/evaluate.h"
#include "rules/header.h"
#include "rules/memory_comments.h"
#include "rules/parser/parse.h"
#include "rules/print.h"
#include "rules/state_comments.h"
#include "table/encoding.h"

#include <string.h>

gt_status gt_rules_text_to_model(const gt_text *text, const gt_model *like, gt_model **model,
                                 gt_error *error) {
    gt_model *created = NULL;
    GT_TRY(gt_model_create(like->env, &like->spaces, &created, error));
    created->mode = GT_MODE_HARD;
    gt_arena *arena = &created->arena;
    gt_status status =
        gt_rules_policy_parse(text, &created->spaces, arena, &created->policy, error);
    if (status == GT_OK) {
        /* It is their text that says whether rules obey masks. */
        created->spaces.has_action_masks = gt_as_rules(created->policy)->has_masks;
        status = gt_schema_copy(like->schema, &created->spaces, arena, &created->schema, error);
    }
    if (status != GT_OK) {
        gt_model_free(created);
        return status;
    }
    *model = created;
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

/* Fills in the action space of `like`, and binds the rules to it. The actions are those that the
 * header lists, else those of a known task, else the range of numbers that the rules return. */
static gt_status find_actions(const char *text, gt_rules *rules, gt_arena *arena, gt_model *like,
                              gt_error *error) {
    const gt_spaces *task = gt_catalog_find(like->env);
    const char *listed = gt_header_value(text, "actions:", arena);
    gt_spaces *spaces = &like->spaces;
    if (gt_rules_are_state_machine(rules) && rules->outputs == 1 && like->schema) {
        /* A state machine with one output predicts the number in the table's action column. */
        spaces->continuous = true;
        spaces->action_names = &like->schema->action;
    } else if (rules->leaf_kind == GT_RETURNS_EXPRESSIONS && !task) {
        spaces->continuous = true;
    } else if (rules->tuples) {
        spaces->action_names = rules->tuples;
    } else if (listed) {
        GT_TRY(gt_actions_parse(listed, spaces, arena, error));
        spaces->named_actions = !task;
    } else if (task) {
        const gt_spaces from_rules = *spaces;
        *spaces = *task;
        spaces->observation_count = from_rules.observation_count;
        spaces->observation_names = from_rules.observation_names;
    } else if (like->schema && rules->memory == 0) {
        /* A table's actions are numbered from 0, even if the rules never return the first ones. */
        spaces->action_count = GT_MAX(2, spaces->action_start + spaces->action_count);
        spaces->action_start = 0;
    }
    if (like->schema && !spaces->continuous && spaces->action_count < 2) {
        return GT_REFUSE(error, "\"# actions:\" must list two or more");
    }
    const char *source = listed || !like->env ? "the \"# actions:\" comment" : like->env;
    return gt_rules_bind(rules, spaces, source, error);
}

/* An observation is named as its column in the header, or else as the function's argument. */
static const char *observation_name(const char *text, const gt_rules *rules,
                                    const gt_schema *schema, int input, gt_arena *arena) {
    const char *argument = rules->names[rules->memory + input];
    const char *column = NULL;
    if (schema) {
        column = gt_input_name(schema, NULL, schema->inputs[input], NULL, arena);
    } else {
        column = gt_header_column(text, argument, arena);
    }
    return column ? column : argument;
}

/* Fills in the task, the spaces and the schema of `like` from the comments above `def`. */
static gt_status read_header(const char *text, gt_rules *rules, gt_arena *arena, gt_model *like,
                             gt_error *error) {
    const char **names = GT_NEW(arena, const char *, rules->inputs);
    *like = (gt_model){
        .env = gt_header_value(text, "env:", arena),
        .spaces.observation_count = rules->inputs,
        .spaces.observation_names = names,
        .spaces.action_count = rules->outputs,
        .spaces.action_start = rules->action_start,
    };
    if (gt_rules_read_visits(text, rules)) {
        like->schema = GT_NEW(arena, gt_schema, 1);
    }
    GT_TRY(gt_arena_check(arena, error));
    if (gt_rules_are_state_machine(rules) && like->env) {
        return GT_REFUSE(error,
                         "rules for a task return one action; mend them, or drop \"# env:\"");
    }
    if (like->schema && rules->has_masks) {
        return GT_REFUSE(error, "a table of visits has no action masks; drop allowed=None");
    }
    if (like->schema) {
        GT_TRY(gt_header_schema(text, rules, arena, like->schema, error));
    }
    for (int i = 0; i < rules->inputs; i++) {
        names[i] = observation_name(text, rules, like->schema, i, arena);
    }
    GT_TRY(gt_arena_check(arena, error));
    GT_TRY(find_actions(text, rules, arena, like, error));
    return gt_header_key_paths(text, rules, arena, &like->spaces.key_paths, error);
}

void gt_rules_print_header(const gt_model *model, gt_text *text) {
    const gt_rules *rules = gt_as_rules(model->policy);
    gt_header_print_task(model->env, &model->spaces, text);
    if (rules && model->schema) {
        gt_header_print_schema(model->schema, &rules->names[rules->memory], text);
        gt_rules_describe_states(rules, &model->spaces, model->schema, text);
    } else if (rules) {
        gt_header_print_columns(&model->spaces, &rules->names[rules->memory], text);
        gt_rules_describe_memory(rules, &model->spaces, text);
    }
}

/* A comment is printed with spaces for its control characters, so it must be read alike. */
static void blank_controls(char *text) {
    enum { ASCII_DELETE = 0x7f };
    for (; *text; text++) {
        const bool is_control = (unsigned char)*text < ' ' || *text == ASCII_DELETE;
        if (is_control && !strchr("\t\r\n", *text)) {
            *text = ' ';
        }
    }
}

/* Whether what was read as a tuple of two actions is an action and a state, in that task. */
static bool takes_state_for_input(const gt_rules *rules, const gt_spaces *task) {
    return rules->memory == 0 && rules->leaf_kind == GT_RETURNS_EXPRESSIONS &&
           rules->outputs == 2 && rules->inputs == task->observation_count + 1;
}

/* Whether it is a state machine for a dose, and has nothing that only a table gives. */
static bool could_act_in(const gt_model *model, const gt_spaces *task) {
    const gt_rules *rules = gt_as_rules(model->policy);
    if (!gt_rules_are_state_machine(rules) || !model->schema || rules->outputs != 1 ||
        rules->inputs != task->observation_count) {
        return false;
    }
    for (int i = 0; i < model->schema->column_count; i++) {
        if (!isnan(model->schema->columns[i].fill) || model->schema->columns[i].level_count > 0) {
            return false;
        }
    }
    return true;
}

/* A lone number is printed as a tuple of one, however it was written. */
static void take_numbers_for_actions(gt_rules *rules) {
    for (int index = 0; index < rules->statement_count; index++) {
        gt_leaf *leaf = &rules->statements[index].leaf;
        if (rules->statements[index].kind != GT_RETURN) {
            continue;
        }
        const double value = gt_expression_value(rules, gt_leaf_expression(rules, leaf, 0), NULL);
        if (value != floor(value) || fabs(value) > GT_MAX_ACTION_START) {
            return;
        }
        leaf->action = (int)value;
    }
    rules->leaf_kind = GT_RETURNS_ACTION;
}

static gt_status read_with_state(gt_model *model, const gt_spaces *task, gt_text *text,
                                 gt_error *error) {
    const gt_rules *before = gt_as_rules(model->policy);
    gt_rules *rules = NULL;
    gt_rules_print(before, NULL, text);
    GT_TRY(gt_text_check(text, error));
    GT_TRY(gt_rules_parse_with_state(text->data, "rules", &model->arena, &rules, error));
    gt_rules_take_lines(rules, before);
    if (model->schema && !task->continuous && !task->tuple_length) {
        take_numbers_for_actions(rules);
    }
    gt_spaces spaces = *task;
    spaces.observation_names = &rules->names[rules->memory];
    spaces.key_paths = NULL;
    spaces.has_action_masks = false;
    gt_model *like = NULL;
    GT_TRY(gt_rules_bind(rules, &spaces, "the task", error));
    GT_TRY(
        gt_rules_to_model(rules, &(gt_model){.env = model->env, .spaces = spaces}, &like, error));
    gt_rules_take_lines(gt_as_rules(like->policy), before);
    gt_arena_adopt(&like->arena, &model->arena);
    *model = *like;
    like->arena = (gt_arena){0};
    gt_model_free(like);
    return GT_OK;
}

bool gt_rules_need_rereading(const gt_model *model, const gt_spaces *task) {
    const gt_rules *rules = gt_as_rules(model->policy);
    return rules && (takes_state_for_input(rules, task) || could_act_in(model, task));
}

gt_status gt_rules_reread_for_task(gt_model *model, const gt_spaces *task, gt_error *error) {
    if (!gt_rules_need_rereading(model, task)) {
        return GT_OK;
    }
    gt_text text = {0};
    const gt_status status = read_with_state(model, task, &text, error);
    gt_text_free(&text);
    return status;
}

static gt_status model_of_text(char *text, const char *path, gt_arena *arena, gt_model **model,
                               gt_error *error) {
    gt_rules *rules = NULL;
    gt_model like;
    GT_TRY(gt_rules_parse(text, path, arena, &rules, error));
    const gt_spaces *task = gt_catalog_find(gt_header_value(text, "env:", arena));
    if (task && takes_state_for_input(rules, task)) {
        GT_TRY(gt_rules_parse_with_state(text, path, arena, &rules, error));
    }
    blank_controls(text);
    GT_TRY(gt_error_at(read_header(text, rules, arena, &like, error), path, error));
    GT_TRY(gt_error_at(gt_rules_to_model(rules, &like, model, error), path, error));
    gt_rules_take_lines(gt_as_rules((*model)->policy), rules);
    return GT_OK;
}

static gt_status read_model(FILE *stream, const char *path, gt_arena *arena, gt_model **model,
                            gt_error *error) {
    /* One byte past the limit shows that the file is too long, and one more ends the string. */
    char *text = GT_NEW(arena, char, GT_MAX_RULES_BYTES + 2);
    GT_TRY(gt_arena_check(arena, error));
    if (fread(text, 1, GT_MAX_RULES_BYTES + 1, stream) > GT_MAX_RULES_BYTES) {
        return GT_REFUSE(
            error, "%s is over the 4 MiB that rules may have; check that it is a model", path);
    }
    return model_of_text(text, path, arena, model, error);
}

gt_status gt_rules_load(const char *path, gt_model **model, gt_error *error) {
    FILE *stream = NULL;
    GT_TRY(gt_open_as_utf8(path, &stream, error));
    gt_arena arena = {0};
    const gt_status status = read_model(stream, path, &arena, model, error);
    fclose(stream);
    gt_arena_free(&arena);
    return status;
}
