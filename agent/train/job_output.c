/* What a job gives its user: the saved models, result.json, and the result's text. */
#include "train/job.h"

#include "base/result.h"
#include "policy/rules_file.h"
#include "policy/rules_policy.h"
#include "policy/spec.h"
#include "rules/print.h"
#include "rules/size.h"
#include "train/job_unused.h"

#include <string.h>

/* A narrow copy of `model`, with its inputs in the order that the user expects. */
static gt_status copy_for_user(const gt_job *job, const gt_model *model, gt_model **copy,
                               gt_error *error) {
    GT_TRY(gt_job_inputs_narrow(&job->inputs, model, copy, error));
    if (job->input_order) {
        gt_model_reorder(*copy, job->input_order);
    }
    return GT_OK;
}

/* Prints the rules of job->model as the user gets them, or nothing if it is a soft model. */
static gt_status print_rules(const gt_job *job, gt_text *text, gt_error *error) {
    if (job->model->policy->kind->is_hard) {
        gt_model *copy = NULL;
        GT_TRY(copy_for_user(job, job->model, &copy, error));
        gt_rules_print_header(copy, text);
        gt_rules_print_for_table(gt_as_rules(copy->policy), &copy->spaces, copy->schema, text);
        gt_model_free(copy);
    }
    return gt_text_check(text, error);
}

gt_status gt_job_save(gt_job *job, const char *name, const gt_model *model, gt_error *error) {
    gt_model *copy = NULL;
    GT_TRY(copy_for_user(job, model, &copy, error));
    const gt_status status = gt_run_save_model(&job->run, name, copy, error);
    gt_model_free(copy);
    return status;
}

gt_status gt_job_keep(gt_job *job, const gt_model *model, gt_error *error) {
    gt_model *copy = NULL;
    GT_TRY(gt_model_clone(model, &copy, error));
    gt_model_free(job->model);
    job->model = copy;

    gt_text rules = {0};
    gt_status status = print_rules(job, &rules, error);
    if (status == GT_OK && rules.length > 0) {
        status = gt_run_write(&job->run, "rules.py", &rules, error);
    }
    gt_text_free(&rules);
    GT_TRY(status);
    return gt_job_save(job, "model.json", job->model, error);
}

/* Rules count the numbers in their text, and any other policy its parameters. */
static int count_numbers(const gt_policy *policy) {
    const gt_rules *rules = gt_as_rules(policy);
    return rules ? gt_rules_size(rules).literals : policy->parameter_count;
}

/* The numbers of its state that a policy reads. */
static int count_memory(const gt_policy *policy) {
    const gt_rules *rules = gt_as_rules(policy);
    if (!rules) {
        return policy->memory;
    }
    bool is_read[GT_MAX_VARIABLES];
    gt_rules_find_reads(rules, is_read);
    int count = 0;
    for (int i = 0; i < rules->memory; i++) {
        count += is_read[i] ? 1 : 0;
    }
    return count;
}

gt_status gt_job_report(gt_job *job, json_t *values, double earlier_seconds, gt_error *error) {
    const gt_policy *policy = job->model->policy;
    const double milliseconds = round(1000 * (earlier_seconds + gt_seconds() - job->start_time));
    if (job->policy_name.length == 0) {
        gt_policy_name(job->initial_model ? job->initial_model->policy : policy, &job->policy_name);
    }
    json_t *run_values = json_pack(
        "{ss so ss sI si si si ss so}", "mode", gt_choice_word(GT_MODES, job->model->mode).text,
        "seconds", gt_json_number(milliseconds / 1000), "policy", job->policy_name.data, "seed",
        (json_int_t)job->settings.seed, "parameters", policy->parameter_count, "conditions",
        gt_policy_conditions(policy), "numbers", count_numbers(policy), "kernel", job->kernel->name,
        "run", gt_json_text(job->run.folder));
    gt_text notes = {0};
    gt_env_add_notes(gt_env_for_scoring(job->env), &notes);
    gt_text_add_bytes(&notes, job->notes.data, job->notes.length);
    gt_job_note_unused(job, &notes);
    run_values = gt_json_merge(run_values, json_pack("{si so}", "memory", count_memory(policy),
                                                     "notes", gt_json_lines(&notes)));
    gt_text_free(&notes);
    job->values = gt_json_merge(values, run_values);
    if (!job->values) {
        return GT_NO_MEMORY(error);
    }
    return gt_run_finish(&job->run, job->values, error);
}

/* The result's text: the rules if there are any, a line about the policy, the command's own lines,
 * and where the run was saved. */
static gt_status describe_result(const gt_job *job, const gt_text *middle, gt_text *text,
                                 gt_error *error) {
    GT_TRY(print_rules(job, text, error));
    const bool has_rules = text->length > 0;
    if (has_rules) {
        gt_text_add(text, "\n");
    }
    const char *policy = gt_json_get_text(job->values, "policy");
    const double conditions = gt_json_get_number(job->values, "conditions");
    /* The first release stored no count of numbers. */
    const bool counts_numbers = has_rules && json_object_get(job->values, "numbers");
    const double size = gt_json_get_number(job->values, counts_numbers ? "numbers" : "parameters");
    const bool was_hardened = has_rules && strcmp(policy, "rules") != 0;
    gt_text_add(text, "%s %s, %.0f %s%s, %.0f condition%s, in %.1f s (%s kernel)\n",
                was_hardened ? "Rules from" : "Policy", policy, size,
                counts_numbers ? "number" : "parameter", size == 1 ? "" : "s", conditions,
                conditions == 1 ? "" : "s", gt_json_get_number(job->values, "seconds"),
                gt_json_get_text(job->values, "kernel"));
    if (has_rules && !job->model->schema && job->model->policy->memory > 0 &&
        count_memory(job->model->policy) == 0) {
        gt_text_add(text,
                    "No memory helped, so the state is always 0. If you expected some to, raise "
                    "--steps\n");
    }
    gt_text_add_bytes(text, middle->data, middle->length);
    gt_result_add_notes(text, job->values);
    if (job->run.folder) {
        gt_text_add(text, "Saved in %s\n", job->run.folder);
    }
    return GT_OK;
}

/* Sets both outputs or neither. Either may be NULL. */
static gt_status create_outputs(gt_job *job, const gt_text *middle, gt_model **model,
                                gt_result **result, gt_error *error) {
    gt_text text = {.failed = middle->failed};
    gt_model *copy = NULL;
    gt_status status = describe_result(job, middle, &text, error);
    if (status == GT_OK && model) {
        status = copy_for_user(job, job->model, &copy, error);
    }
    if (status == GT_OK) {
        status = gt_result_create(json_incref(job->values), &text, result, error);
    }
    gt_text_free(&text);
    if (status == GT_OK && model) {
        *model = copy;
    } else {
        gt_model_free(copy);
    }
    return status;
}

gt_status gt_job_close(gt_job *job, gt_status status, gt_text *summary, gt_model **model,
                       gt_result **result, gt_error *error) {
    if (status == GT_OK) {
        status = create_outputs(job, summary, model, result, error);
    }
    gt_text_free(summary);
    gt_job_free(job);
    return status;
}
