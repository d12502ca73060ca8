#include "output.h"

#include "arguments.h"
#include "progress.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* This is the folder that choose_run_folder() made, or empty. */
static char new_folder[256];
static gt_reservation *reservation;

static bool outputs_share_a_file(void) {
    struct stat output;
    struct stat errors;
    return fstat(STDOUT_FILENO, &output) == 0 && fstat(STDERR_FILENO, &errors) == 0 &&
           output.st_dev == errors.st_dev && output.st_ino == errors.st_ino;
}

void print_result(const invocation *call, gt_result *result) {
    clear_progress();
    if (!result) {
        return;
    }
    /* The summary has the notes too, so a terminal that shows it need not get them twice. */
    if (call->json || !outputs_share_a_file()) {
        for (int i = 0; gt_result_note(result, i); i++) {
            fprintf(stderr, "Note: %s\n", gt_result_note(result, i));
        }
    }
    fputs(call->json ? gt_result_json(result) : gt_result_summary(result), stdout);
    gt_result_free(result);
}

gt_status print_export_notes(const invocation *call, const gt_model *model, const gt_env *env,
                             gt_error *error) {
    gt_result *result = NULL;
    const gt_status status = gt_model_export_notes(model, env, call->options, &result, error);
    if (status == GT_OK) {
        fputs(gt_result_summary(result), stderr);
    }
    gt_result_free(result);
    return status;
}

static gt_status make_new_folder(invocation *call, const char *subject, gt_error *error) {
    char name[64];
    const char *slash = strrchr(subject, '/');
    snprintf(name, sizeof name, "%s", slash ? slash + 1 : subject);
    for (char *letter = name; *letter; letter++) {
        if (!isalnum((unsigned char)*letter) && *letter != '-') {
            *letter = '_';
        }
    }
    mkdir("runs", 0777);
    /* mkdir() is atomic, so runs that start at the same time get different numbers. */
    for (int number = 1;; number++) {
        snprintf(new_folder, sizeof new_folder, "runs/%s-%d", name, number);
        if (mkdir(new_folder, 0777) == 0) {
            return gt_options_set(call->options, "out", new_folder, error);
        }
        if (errno != EEXIST) {
            return refuse(error, "cannot make the folder %s: %s; choose another with -o",
                          new_folder, strerror(errno));
        }
    }
}

gt_status choose_run_folder(invocation *call, const char *name, gt_error *error) {
    if (name && !gt_options_get(call->options, "out") && !gt_options_get(call->options, "resume")) {
        const gt_status made = make_new_folder(call, name, error);
        if (made != GT_OK) {
            return made;
        }
    }
    const gt_status status =
        gt_reserve_folder(call->operands[0], call->options, &reservation, error);
    if (status == GT_OK && gt_reservation_note(reservation)) {
        fprintf(stderr, "Note: %s\n", gt_reservation_note(reservation));
    }
    return status;
}

void release_run_folder(gt_status status) {
    gt_reservation_end(reservation, status == GT_INTERRUPTED);
    if (*new_folder && rmdir(new_folder) == 0) {
        rmdir("runs");
    }
}
