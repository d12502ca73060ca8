/* gt_verify(): puts a question about rules to the Python package, which asks Z3. */
#include <glasstree/explain.h>

#include "base/result.h"
#include "bridge/python.h"
#include "commands/unused_inputs.h"
#include "config/settings.h"
#include "config/task_id.h"
#include "data/schema.h"
#include "env/env.h"
#include "policy/rules_policy.h"
#include "rules/print.h"

#include <float.h>
#include <math.h>

/* The module `proofs` reads the first file and writes the second. */
enum { QUESTION_FILE, ANSWER_FILE, FILE_COUNT };

static gt_status check_question(const gt_verify_settings *settings, gt_error *error) {
    if (settings->then && settings->same_as) {
        return GT_REFUSE(error, "--then and --same-as are two questions; ask one at a time");
    }
    if (!settings->then && !settings->same_as) {
        return GT_REFUSE(error, "verify needs something to prove; add --then TEST, as in --then "
                                "'action != 2', or --same-as MODEL");
    }
    return GT_OK;
}

/* `adapted` acts in the task. Its arguments may be in another order than those of `model`. */
static json_t *rules_to_json(const gt_model *model, const gt_model *adapted) {
    const gt_rules *rules = gt_as_rules(model->policy);
    gt_text source = {0};
    gt_rules_print(gt_as_rules(adapted->policy), &adapted->spaces, &source);
    json_t *object =
        json_pack("{so so so}", "lines", gt_json_lines(&source), "model", gt_model_to_json(adapted),
                  "call_order", gt_json_texts(rules->names, gt_rules_argument_count(rules)));
    gt_text_free(&source);
    return object;
}

/* The library scales and clips any model's inputs as its file says, and rules do not print that. */
static bool is_all_in_text(const gt_model *model) {
    for (int i = 0; i < model->spaces.observation_count; i++) {
        if (model->mean[i] != 0 || model->scale[i] != 1) {
            return false;
        }
    }
    for (int i = 0; model->schema && i < model->schema->column_count; i++) {
        const gt_range range = model->schema->columns[i].range;
        if (range.low < range.high) {
            return false;
        }
    }
    return true;
}

/* Rules read the float32 nearest to a threshold as that threshold. So an observation on a bound of
 * 0.7F passes `x >= 0.7`, though it is lower, and the bound must reach that far. */
static void extend_to_tie(json_t *bound, const gt_ties *ties, double (*outer)(double, double)) {
    const double value = json_real_value(bound);
    if (json_is_real(bound) && fabs(value) <= FLT_MAX) {
        const double read = gt_ties_widen(ties, (float)value);
        json_real_set(bound, read == (float)value ? value : outer(value, read));
    }
}

static void extend_bounds(const json_t *task, const gt_ties *ties) {
    const json_t *bounds = json_object_get(task, "bounds");
    for (size_t input = 0; input < json_array_size(bounds); input++) {
        extend_to_tie(json_object_get(json_array_get(bounds, input), "low"), ties, fmin);
        extend_to_tie(json_object_get(json_array_get(bounds, input), "high"), ties, fmax);
    }
}

/* Adds the model to the question's "rules". `name` is for messages. */
static gt_status add_rules(json_t *question, const gt_model *model, const char *name,
                           const gt_env *env, gt_error *error) {
    if (!gt_as_rules(model->policy)) {
        return GT_REFUSE(error,
                         "%s is soft, and only hard rules can be verified; make rules with "
                         "`glasstree harden`, and verify those",
                         name);
    }
    if (!is_all_in_text(model)) {
        return GT_REFUSE(
            error,
            "%s scales or clips its inputs, so its rules are not all that runs; give "
            "it a \"mean\" of 0, a \"scale\" of 1 and a \"range\" of [0, 0] throughout",
            name);
    }
    extend_bounds(json_object_get(question, "task"), gt_policy_ties(model->policy));
    gt_model *adapted = NULL;
    GT_TRY(gt_model_clone(model, &adapted, error));
    gt_status status = GT_OK;
    if (env) {
        gt_rules_take_lines(gt_as_rules(adapted->policy), gt_as_rules(model->policy));
        status = gt_model_adapt(adapted, name, &env->spaces, env->def.id, error);
        if (status == GT_BAD_INPUT && model->env &&
            !gt_task_ids_share_task(model->env, env->def.id)) {
            gt_error_set(error, "%s is for %s, and does not fit %s; use rules of that task", name,
                         model->env, env->def.id);
        }
    }
    json_t *list = json_object_get(question, "rules");
    if (status == GT_OK && json_array_append_new(list, rules_to_json(model, adapted)) != 0) {
        status = GT_NO_MEMORY(error);
    }
    gt_model_free(adapted);
    return status;
}

static gt_status add_rules_at(json_t *question, const char *path, const gt_env *env,
                              gt_error *error) {
    gt_model *model = NULL;
    GT_TRY(gt_model_load(path, &model, error));
    const gt_status status = add_rules(question, model, path, env, error);
    gt_model_free(model);
    return status;
}

/* `side` is 0 for the low bound and 1 for the high one. An infinite bound becomes null. */
static json_t *bound_to_json(const gt_env *env, int input, int side) {
    const int level_count = gt_env_level_count(env, input);
    if (level_count > 0) {
        return json_integer(gt_env_first_level(env, input) + side * (level_count - 1));
    }
    if (env->def.exact_observation_bounds) {
        return gt_json_number(env->def.exact_observation_bounds[2 * input + side]);
    }
    if (env->def.observation_bounds) {
        return gt_json_number(env->def.observation_bounds[2 * input + side]);
    }
    return json_null();
}

static json_t *task_to_json(const gt_env *env) {
    if (!env) {
        return json_null();
    }
    json_t *bounds = json_array();
    for (int input = 0; input < env->spaces.observation_count; input++) {
        json_t *entry =
            json_pack("{so so sb}", "low", bound_to_json(env, input, 0), "high",
                      bound_to_json(env, input, 1), "whole", gt_env_level_count(env, input) > 0);
        bounds = gt_json_append(bounds, entry);
    }
    return json_pack("{so so}", "id", gt_json_text(env->def.id), "bounds", bounds);
}

static gt_status ask_python(const json_t *question, gt_progress_listener listener, json_t **answer,
                            gt_error *error) {
    gt_unnamed_file files[FILE_COUNT];
    GT_TRY(gt_unnamed_files_open(files, FILE_COUNT, error));
    const char *question_path = files[QUESTION_FILE].path.text;
    const char *answer_path = files[ANSWER_FILE].path.text;
    const char *const arguments[] = {question_path, answer_path, NULL};
    gt_status status = gt_json_save(question_path, question, GT_DOUBLE_DIGITS, error);
    if (status == GT_OK) {
        status = gt_python_run("proofs", arguments, listener, error);
    }
    if (status == GT_OK && gt_json_load(answer_path, answer, error) != GT_OK) {
        status = GT_FAILED; /* It is no fault of the user's input. */
    }
    gt_unnamed_files_close(files, FILE_COUNT);
    return status;
}

/* An answer has a "refusal", or else "values" and their "summary". */
static gt_status answer_to_result(const json_t *answer, gt_result **result, gt_error *error) {
    if (json_object_get(answer, "refusal")) {
        return GT_REFUSE(error, "%s", gt_json_get_text(answer, "refusal"));
    }
    json_t *values = json_incref(json_object_get(answer, "values"));
    gt_text summary = {0};
    gt_text_add(&summary, "%s", gt_json_get_text(answer, "summary"));
    gt_result_add_notes(&summary, values);
    return gt_result_create(values, &summary, result, error);
}

gt_status gt_verify(const gt_model *model, const gt_env *env, const gt_options *options,
                    gt_result **result, gt_error *error) {
    gt_settings settings;
    gt_settings_read(&settings, GT_VERIFY, options);
    const gt_verify_settings *asked = &settings.verify;
    GT_TRY(check_question(asked, error));
    json_t *question = json_pack("{s[] so so so sf}", "rules", "task", task_to_json(env), "given",
                                 gt_json_text(asked->given), "then", gt_json_text(asked->then),
                                 "time_limit", asked->time_limit);
    if (!question) {
        return GT_NO_MEMORY(error);
    }
    json_t *answer = NULL;
    gt_status status = add_rules(question, model, "the model", env, error);
    if (status == GT_OK && asked->same_as) {
        status = add_rules_at(question, asked->same_as, env, error);
    }
    if (status == GT_OK) {
        status = ask_python(question, settings.listener, &answer, error);
    }
    if (status == GT_OK) {
        status = answer_to_result(answer, result, error);
    }
    json_decref(question);
    json_decref(answer);
    GT_TRY(status);
    const gt_unused_reasons unused =
        gt_find_unused((gt_used_inputs){.model = model, .env = env}, options);
    return gt_result_note_unused(result, options, GT_VERIFY, &unused, error);
}
