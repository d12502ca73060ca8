#include "train/job_inputs.h"

#include "base/list.h"
#include "policy/cascade/soften.h"
#include "policy/rules_policy.h"
#include "policy/wide_model.h"
#include "rules/masks.h"
#include "rules/passes/lift.h"

#include <string.h>

enum { LONGEST_QUOTE = 120 };

/* given: one definition on each line */
static gt_status parse_given(gt_job_inputs *inputs, const char *given, gt_error *error) {
    while (given) {
        const int length = (int)strcspn(given, "\n");
        const char *line = gt_arena_format(&inputs->arena, "%.*s", length, given);
        const char *where = gt_arena_format(&inputs->arena, "--define '%.*s'",
                                            GT_MIN(length, LONGEST_QUOTE), given);
        GT_TRY(gt_arena_check(&inputs->arena, error));
        GT_TRY(gt_definitions_parse(&inputs->definitions, line, where, error));
        given = given[length] == '\n' ? &given[length + 1] : NULL;
    }
    return GT_OK;
}

/* The wide soft form. */
static gt_status soften(gt_job_inputs *inputs, const gt_model *model, const char *where,
                        gt_model **soft, gt_error *error) {
    const gt_definitions *definitions = &inputs->definitions;
    const gt_model like = {
        .env = model->env,
        .spaces = gt_definitions_widen_spaces(definitions, &model->spaces, &inputs->arena),
    };
    const gt_rules *rules = inputs->lifted_rules;
    if (!rules) {
        rules = gt_definitions_widen_rules(definitions, gt_as_rules(model->policy), &inputs->arena);
    }
    GT_TRY(gt_arena_check(&inputs->arena, error));
    return gt_soften(rules, &like, where, true, soft, error);
}

/* Says whether the lifted rules can be softened. */
static bool try_lifting(gt_job_inputs *inputs, const gt_model *model, bool lifts_kinks) {
    gt_rules *lifted = NULL;
    if (gt_rules_lift(gt_as_rules(model->policy), lifts_kinks, &inputs->definitions, &inputs->arena,
                      &lifted, NULL) != GT_OK) {
        return false;
    }
    inputs->lifted_rules = lifted;
    gt_model *soft = NULL;
    const gt_status status = soften(inputs, model, "", &soft, NULL);
    gt_model_free(soft);
    return status == GT_OK;
}

/* Gates can learn where definitions cannot, so abs, min and max are lifted only if unfolding them
 * gives too many paths. If neither serves, whoever softens the rules is told why. */
static void lift_operations(gt_job_inputs *inputs, const gt_model *model) {
    const gt_definitions given = inputs->definitions;
    if (try_lifting(inputs, model, false)) {
        return;
    }
    inputs->definitions = given;
    inputs->lifted_rules = NULL;
    if (!try_lifting(inputs, model, true) && !inputs->lifted_rules) {
        inputs->definitions = given;
    }
}

/* ---- Hidden observations ---- */

static gt_status refuse_unknown_name(const char *name, const char *const *names, int count,
                                     gt_error *error) {
    enum { MAX_LISTED = 24 };
    gt_text listed = {0};
    for (int i = 0; i < GT_MIN(count, MAX_LISTED); i++) {
        gt_text_add(&listed, "%s%s", i > 0 ? ", " : "", names[i]);
    }
    const gt_status status = GT_REFUSE(
        error, "--ignore names \"%.*s\", which is no observation; choose among %s%s", LONGEST_QUOTE,
        name, listed.data ? listed.data : "", count > MAX_LISTED ? ", ..." : "");
    gt_text_free(&listed);
    return status;
}

/* An observation goes by the task's name for it, by the argument that this gives in rules, and by
 * its name in a model that the job starts from. */
static gt_status mark_ignored(const gt_spaces *spaces, const gt_model *model, const char *given,
                              gt_arena *arena, bool *is_ignored, gt_error *error) {
    const int count = spaces->observation_count;
    const char *const *arguments =
        gt_variable_names(spaces->observation_names, count, spaces->has_action_masks, false, arena);
    gt_list list;
    GT_TRY(gt_arena_check(arena, error));
    GT_TRY(gt_error_at(gt_list_parse(given, "name", arena, &list, error), "--ignore", error));
    for (int item = 0; item < list.count; item++) {
        const char *name = list.items[item];
        int input = model ? gt_find_name(model->spaces.observation_names, count, name) : GT_NONE;
        if (input == GT_NONE) {
            input = gt_find_name(spaces->observation_names, count, name);
        }
        if (input == GT_NONE) {
            input = gt_find_name(arguments, count, name);
        }
        if (input == GT_NONE) {
            return refuse_unknown_name(name, arguments, count, error);
        }
        is_ignored[input] = true;
    }
    if (!memchr(is_ignored, false, (size_t)count)) {
        return GT_REFUSE(error, "--ignore hides every observation; leave one to learn from");
    }
    return GT_OK;
}

gt_status gt_job_inputs_ignore(gt_job_inputs *inputs, const gt_spaces *spaces, const char *given,
                               const gt_model *model, gt_error *error) {
    if (!given && !(model && model->is_ignored)) {
        return GT_OK;
    }
    const int count = spaces->observation_count;
    bool *is_ignored = GT_NEW(&inputs->arena, bool, count);
    GT_TRY(gt_arena_check(&inputs->arena, error));
    if (given) {
        GT_TRY(mark_ignored(spaces, model, given, &inputs->arena, is_ignored, error));
    } else {
        memcpy(is_ignored, model->is_ignored, (size_t)count);
    }
    inputs->is_ignored = memchr(is_ignored, true, (size_t)count) ? is_ignored : NULL;
    return GT_OK;
}

static gt_status check_nothing_hidden_is_read(const gt_job_inputs *inputs, int first_definition,
                                              gt_error *error) {
    const gt_definitions *definitions = &inputs->definitions;
    const gt_rules *rules = gt_definitions_rules(definitions);
    for (int i = 0; inputs->is_ignored && i < inputs->observation_count; i++) {
        for (int index = first_definition; index < definitions->count; index++) {
            if (inputs->is_ignored[i] &&
                gt_sum_reads(rules, gt_definition_value(definitions, index), i)) {
                return GT_REFUSE(error,
                                 "the feature %s reads %s, which --ignore hides; leave one out",
                                 gt_definition_name(definitions, index), rules->names[i]);
            }
        }
    }
    return GT_OK;
}

/* ---- Definitions and memory ---- */

/* `spaces` include the memory's features. `model` has those spaces, or is NULL. */
static gt_status find_definitions(gt_job_inputs *inputs, const gt_spaces *spaces,
                                  const gt_model *model, const char *given, gt_error *error) {
    const int count = spaces->observation_count;
    const char *const *names = gt_variable_names(spaces->observation_names, count,
                                                 spaces->has_action_masks, false, &inputs->arena);
    GT_TRY(gt_arena_check(&inputs->arena, error));
    inputs->observation_count = count - gt_remembered_count(inputs);
    inputs->definitions = gt_definitions_start(names, count, &inputs->arena);
    inputs->lifted_rules = NULL;
    if (model) {
        GT_TRY(gt_definitions_append(&inputs->definitions, &model->definitions, error));
    }
    const int first_given = inputs->definitions.count;
    GT_TRY(parse_given(inputs, given, error));
    GT_TRY(check_nothing_hidden_is_read(inputs, first_given, error));
    const gt_rules *rules = model ? gt_as_rules(model->policy) : NULL;
    bool is_used[GT_OPERATOR_COUNT];
    if (rules && gt_rules_find_operators(rules, is_used)) {
        lift_operations(inputs, model);
    }
    return gt_arena_check(&inputs->arena, error);
}

gt_status gt_job_inputs_find(gt_job_inputs *inputs, const gt_spaces *spaces, const char *given,
                             gt_error *error) {
    const gt_spaces remembered = gt_memory_widen_spaces(inputs->memory, spaces, &inputs->arena);
    GT_TRY(gt_arena_check(&inputs->arena, error));
    return find_definitions(inputs, &remembered, NULL, given, error);
}

/* `inner` is a copy of the model without its memory, and is the caller's to free in any case. */
static gt_status take_inputs(gt_job_inputs *inputs, const gt_model *model, const char *given,
                             gt_model **inner, gt_error *error) {
    GT_TRY(gt_model_split_memory(model, &inputs->arena, &inputs->memory, inner, error));
    gt_memory_forget_inputs(inputs->memory, inputs->is_ignored);
    return find_definitions(inputs, &(*inner)->spaces, *inner, given, error);
}

gt_status gt_job_inputs_widen(gt_job_inputs *inputs, const gt_model *model, const char *given,
                              gt_model **wide, gt_error *error) {
    gt_model *inner = NULL;
    gt_status status = take_inputs(inputs, model, given, &inner, error);
    if (status == GT_OK && inputs->definitions.count > 0) {
        status = gt_model_to_wide(inner, &inputs->definitions, wide, error);
    } else if (status == GT_OK) {
        *wide = inner;
        inner = NULL;
    }
    gt_model_free(inner);
    if (status == GT_OK) {
        (*wide)->is_ignored = NULL;
        gt_model_forget_inputs(*wide, inputs->is_ignored, inputs->observation_count);
    }
    return status;
}

gt_status gt_job_inputs_soften(gt_job_inputs *inputs, const gt_model *rules, const char *given,
                               const char *where, gt_model **soft, gt_error *error) {
    gt_model *inner = NULL;
    gt_model *wide = NULL;
    gt_status status = take_inputs(inputs, rules, given, &inner, error);
    if (status == GT_OK) {
        status = soften(inputs, inner, where, &wide, error);
    }
    if (status == GT_OK) {
        status = gt_job_inputs_narrow(inputs, wide, soft, error);
    }
    gt_model_free(inner);
    gt_model_free(wide);
    return status;
}

gt_spaces gt_job_inputs_spaces(const gt_job_inputs *inputs, const gt_spaces *spaces,
                               gt_arena *arena) {
    const gt_spaces remembered = gt_memory_widen_spaces(inputs->memory, spaces, arena);
    if (arena->failed) {
        return remembered;
    }
    return gt_definitions_widen_spaces(&inputs->definitions, &remembered, arena);
}

/* ---- Narrowing ---- */

static gt_status without_definitions(const gt_job_inputs *inputs, const gt_model *model,
                                     gt_model **copy, gt_error *error) {
    const gt_definitions *definitions = &inputs->definitions;
    if (definitions->count == 0 || model->spaces.observation_count <= definitions->inputs) {
        return gt_model_clone(model, copy, error);
    }
    return gt_model_to_narrow(model, definitions, copy, error);
}

/* Where no memory helped, rules still take a state, so that their caller need not look. */
static bool lacks_its_memory(const gt_job_inputs *inputs, const gt_model *model) {
    return inputs->memory && model->policy->memory == 0 &&
           (inputs->memory->size > 0 || model->policy->kind->is_hard);
}

gt_status gt_job_inputs_narrow(const gt_job_inputs *inputs, const gt_model *model, gt_model **copy,
                               gt_error *error) {
    gt_model *narrow = NULL;
    GT_TRY(without_definitions(inputs, model, &narrow, error));
    gt_model_forget_inputs(narrow, inputs->is_ignored, inputs->observation_count);
    if (lacks_its_memory(inputs, narrow)) {
        gt_model *inner = narrow;
        const gt_status status = gt_model_join_memory(inner, inputs->memory, &narrow, error);
        gt_model_free(inner);
        GT_TRY(status);
    }
    if (inputs->is_ignored) {
        narrow->is_ignored = GT_NEW(&narrow->arena, bool, inputs->observation_count);
        if (!narrow->is_ignored) {
            gt_model_free(narrow);
            return GT_NO_MEMORY(error);
        }
        memcpy(narrow->is_ignored, inputs->is_ignored, (size_t)inputs->observation_count);
    }
    *copy = narrow;
    return GT_OK;
}
