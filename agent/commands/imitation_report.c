#include "commands/imitation_report.h"

#include "rollout/score.h"
#include "train/imitation/differences.h"
#include "train/journaled_play.h"

#include <string.h>

/* A confusion matrix of more actions would not fit a terminal, and is only in the JSON. */
enum { MAX_PRINTED_ACTIONS = 12 };

/* These are in characters. */
enum { MIN_COLUMN_WIDTH = 8, COLUMN_GAP = 2 };

/* A policy that gains less than this share of what a constant action leaves has learnt nothing. */
static const double MIN_GAIN = 0.05;

/* What to try if a policy learnt nothing, going by its return and by its agreement. */
static const char RETURN_ADVICE[] = "try a larger --policy, or --goal return";
static const char SEARCH_ADVICE[] = "try a larger --policy, or more --search-steps";
static const char AGREEMENT_ADVICE[] =
    "check that the inputs hold what the teacher goes by, and add --memory if it keeps any";

static bool is_by_return(const json_t *values) {
    return strcmp(gt_json_get_text(values, "goal"), "return") == 0;
}

/* Rules that are chosen by return need not act as the teacher does. */
static void note_if_unfaithful(const json_t *values, gt_text *notes) {
    if (is_by_return(values)) {
        return;
    }
    const double accuracy = gt_json_get_number(values, "accuracy");
    const double commonest = gt_json_get_number(values, "commonest_action_share");
    const double r2 = gt_json_get_number(values, "r2");
    if (commonest == 1) {
        gt_text_add(notes, "the teacher took one action on every held-out step, so the agreement "
                           "shows nothing; check the teacher, or give more episodes\n");
    } else if (accuracy < commonest + MIN_GAIN * (1 - commonest)) {
        gt_text_add(notes,
                    "the policy may have learnt nothing: it agrees with the teacher on %.1f%% of "
                    "steps, and a constant action does on %.1f%%; %s\n",
                    100 * accuracy, 100 * commonest, AGREEMENT_ADVICE);
    } else if (r2 < MIN_GAIN) {
        gt_text_add(notes,
                    "the policy may have learnt nothing: its R2 is %.3f, and that of a constant "
                    "action is 0; %s\n",
                    r2, AGREEMENT_ADVICE);
    }
}

static gt_status score_teacher(gt_job *job, const gt_teacher *teacher, gt_score *score,
                               gt_error *error) {
    const gt_demonstration demonstration = {
        .env = gt_env_for_scoring(job->env),
        .teacher = teacher,
        .monitor = &job->monitor,
    };
    const int episodes = job->settings.episodes;
    gt_monitor_begin(&job->monitor, "scoring the teacher", "episodes", 0, episodes);
    return gt_journaled_demonstrate(job->run.journal, &demonstration, job->settings.seed, episodes,
                                    0, NULL, score, error);
}

gt_status gt_imitation_report(gt_job *job, const gt_dataset *dataset, json_t *values,
                              gt_error *error) {
    /* A score that is not measured is reported as null. */
    gt_score student = gt_score_empty();
    gt_score teacher = gt_score_empty();
    const char *teacher_name = job->settings.table.demos;
    if (job->env) {
        GT_TRY(gt_job_score(job, &student, error));
    }
    if (dataset->teacher) {
        teacher_name = dataset->teacher->def.name;
        GT_TRY(score_teacher(job, dataset->teacher, &teacher, error));
    }

    const bool lacks_memory =
        !job->settings.policy.memory && job->model->policy->memory == 0 && !job->inputs.memory;
    gt_teacher_add_notes_for_student(dataset->teacher, lacks_memory, &job->notes);
    gt_text_add_bytes(&job->notes, dataset->notes.data, dataset->notes.length);
    note_if_unfaithful(values, &job->notes);
    int64_t steps = job->trial_steps + dataset->steps + student.steps + teacher.steps;
    if (job->env) {
        const char *advice = is_by_return(values) ? SEARCH_ADVICE : RETURN_ADVICE;
        GT_TRY(gt_job_check_score(job, &student, dataset->teacher ? &teacher : NULL, advice, &steps,
                                  error));
    }
    json_t *difference = json_null();
    if (!json_is_true(json_object_get(values, "recovered"))) {
        GT_TRY(
            gt_find_largest_difference(job->model, &dataset->parts[GT_TEST], &difference, error));
    }
    const char *trained_on = job->env ? job->env->def.backend : NULL;
    json_t *teacher_values = json_pack(
        "{so so so sI si so so}", "teacher", gt_json_text(teacher_name), "teacher_return_mean",
        gt_json_number(gt_moments_mean(&teacher.returns)), "teacher_return_std",
        gt_json_number(gt_moments_std(&teacher.returns)), "steps", (json_int_t)steps, "ppo_steps",
        0, "trained_on", gt_json_text(trained_on), "largest_difference", difference);
    json_t *all =
        gt_json_merge(gt_score_to_json(&student, gt_env_for_scoring(job->env)), teacher_values);
    return gt_job_report(job, gt_json_merge(all, json_incref(values)), 0, error);
}

/* A result that was read back from a damaged file may lack a name. */
static const char *action_name(const json_t *names, size_t action, const char *fallback) {
    const char *name = json_string_value(json_array_get(names, action));
    return name ? name : fallback;
}

static int column_width(const json_t *names, size_t action) {
    const int length = (int)strlen(action_name(names, action, ""));
    return GT_MAX(MIN_COLUMN_WIDTH, length) + COLUMN_GAP;
}

static void describe_confusion(const json_t *values, gt_text *text) {
    const char *const corner = "teacher \\ student";
    const json_t *names = json_object_get(values, "actions");
    const json_t *rows = json_object_get(values, "confusion");
    const size_t actions = json_array_size(rows);
    if (actions == 0 || actions > MAX_PRINTED_ACTIONS) {
        return;
    }
    gt_text_add(text, "  %-20.20s", corner);
    for (size_t chosen = 0; chosen < actions; chosen++) {
        gt_text_add(text, "%*s", column_width(names, chosen), action_name(names, chosen, ""));
    }
    gt_text_add(text, "\n");

    for (size_t taught = 0; taught < actions; taught++) {
        const json_t *row = json_array_get(rows, taught);
        gt_text_add(text, "  %-20.20s", action_name(names, taught, corner));
        for (size_t chosen = 0; chosen < actions; chosen++) {
            gt_text_add(text, "%*lld", column_width(names, chosen),
                        json_integer_value(json_array_get(row, chosen)));
        }
        gt_text_add(text, "\n");
    }
}

static void describe_fidelity(const json_t *values, gt_text *text) {
    const double accuracy = gt_json_get_number(values, "accuracy");
    const double r2 = gt_json_get_number(values, "r2");
    if (isnan(r2)) {
        gt_text_add(text, "Agreement with the teacher %.2f%%", 100 * accuracy);
    } else {
        gt_text_add(text, "R2 against the teacher %.4f", r2);
    }
    const double episodes = gt_json_get_number(values, "held_out_episodes");
    gt_text_add(text, " on %.0f steps of %.0f held-out episode%s",
                gt_json_get_number(values, "held_out_steps"), episodes, episodes == 1 ? "" : "s");
    const double commonest_share = gt_json_get_number(values, "commonest_action_share");
    if (!isnan(commonest_share)) {
        gt_text_add(text, "; its commonest action has %.2f%%", 100 * commonest_share);
    }
    if (!isnan(r2)) {
        gt_text_add(text, "; accuracy %.2f%% of the bounds' width", 100 * accuracy);
    }
    gt_text_add(text, "\n");
}

static void describe_recovery(const json_t *values, gt_text *text) {
    const json_t *difference = json_object_get(values, "largest_difference");
    if (json_is_true(json_object_get(values, "recovered"))) {
        gt_text_add(text, "Recovered the teacher: no difference on %.0f fresh states",
                    gt_json_get_number(values, "checked_states"));
        const double near = gt_json_get_number(values, "checked_boundary_states");
        if (near > 0) {
            gt_text_add(text, ", %.0f of them near its boundaries", near);
        }
        gt_text_add(text, "\n");
    } else if (json_is_object(difference)) {
        gt_text_add(text, "Approximated the teacher. ");
        gt_describe_largest_difference(difference, text);
    } else if (difference && json_is_string(json_object_get(values, "teacher"))) {
        gt_text_add(text,
                    "Approximated the teacher. No region of its episodes stands out, and they may "
                    "differ more in states that it does not visit\n");
    }
}

void gt_imitation_describe(const json_t *values, gt_text *text) {
    describe_recovery(values, text);
    describe_fidelity(values, text);
    describe_confusion(values, text);
    gt_score_describe(values, text);
    const double teacher_return = gt_json_get_number(values, "teacher_return_mean");
    if (!isnan(teacher_return)) {
        const bool has_several = gt_json_get_number(values, "episodes") != 1;
        gt_text_add(text, "Return %s", gt_round_text(teacher_return, 5).text);
        if (has_several) {
            gt_text_add(text, " +- %s",
                        gt_round_text(gt_json_get_number(values, "teacher_return_std"), 3).text);
        }
        gt_text_add(text, " for the teacher, %s, on the same episode%s\n",
                    gt_json_get_text(values, "teacher"), has_several ? "s" : "");
    }
}
