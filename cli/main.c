#include "cli.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_INTERRUPTED = 130 };

const command *const COMMANDS[] = {&train_command,       &distill_command,       &harden_command,
                                   &fit_command,         &audit_command,         &synth_command,
                                   &show_command,        &record_command,        &eval_command,
                                   &predict_command,     &export_command,        &explain_command,
                                   &study_train_command, &study_distill_command, &study_fit_command,
                                   &report_command,      &serve_command,         &keygen_command,
                                   &doctor_command,      &completion_command,    NULL};

/* OpenBLAS starts a thread for each core before main(), and they spin for a tenth of a second.
 * Only its variable prevents that, so the program starts itself again with it set. */
static void restart_with_one_blas_thread(char **words) {
    const char *threads = getenv("OPENBLAS_NUM_THREADS");
    char self[4096] = "";
    if (!threads && readlink("/proc/self/exe", self, sizeof self - 1) > 0 &&
        setenv("OPENBLAS_NUM_THREADS", "1", 1) == 0) {
        execv(self, words);
    }
}

static void print_usage(FILE *stream) {
    fprintf(stream, "Usage: glasstree COMMAND [OPTIONS]\n\n"
                    "Learns policies that people can read.\n\nCommands:\n");
    for (int i = 0; COMMANDS[i]; i++) {
        fprintf(stream, "  %-14s %s\n", COMMANDS[i]->name, COMMANDS[i]->purpose);
    }
    fprintf(stream, "\n`glasstree COMMAND --help` lists a command's options. "
                    "`glasstree --version` gives the release.\n");
}

static gt_status run_command(const command *chosen, char **words, gt_error *error) {
    invocation call = {0};
    gt_status status = parse_arguments(chosen, words, &call, error);
    if (status == GT_OK && call.help) {
        print_command_help(chosen, call.options);
    } else if (status == GT_OK) {
        status = chosen->run(&call, error);
    }
    gt_options_free(call.options);
    return status;
}

static gt_status dispatch(char **words, gt_error *error) {
    if (strcmp(words[0], "--version") == 0) {
        printf("glasstree %s\n", gt_version());
        return GT_OK;
    }
    if (strcmp(words[0], "help") == 0 && words[1]) {
        return dispatch((char *[]){words[1], "--help", NULL}, error);
    }
    if (strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0 ||
        strcmp(words[0], "help") == 0) {
        print_usage(stdout);
        return GT_OK;
    }
    const bool is_study = strcmp(words[0], "study") == 0;
    const bool asks_help =
        is_study && words[1] && (strcmp(words[1], "--help") == 0 || strcmp(words[1], "-h") == 0);
    char name[64];
    snprintf(name, sizeof name, is_study ? "%s %s" : "%s", words[0],
             asks_help || !words[1] ? "train" : words[1]);
    for (int i = 0; COMMANDS[i]; i++) {
        if (strcmp(name, COMMANDS[i]->name) == 0) {
            return run_command(COMMANDS[i], words + 1 + (is_study && words[1] && !asks_help),
                               error);
        }
    }
    /* The library knows the same names, and suggests the nearest. */
    return gt_options_create(name, &(gt_options *){NULL}, error);
}

int main(int count, char **words) {
    if (count < 2) {
        print_usage(stderr);
        return GT_BAD_INPUT;
    }
    restart_with_one_blas_thread(words);
    signal(SIGXFSZ, SIG_IGN); /* a file size limit is then an error like a full disk */
    gt_error error;
    gt_status status = dispatch(words + 1, &error);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == GT_OK) {
        refuse(&error, "cannot write the output: %s; send it elsewhere", strerror(errno));
        status = GT_FAILED;
    }
    if (status != GT_OK) {
        clear_progress();
        fprintf(stderr, "glasstree: %s\n", error.message);
    }
    return status == GT_INTERRUPTED ? EXIT_INTERRUPTED : (int)status;
}
