/* Finds the command, runs it, and turns its status into a message and an exit code. */
#include "arguments.h"
#include "cli.h"
#include "help.h"
#include "progress.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

/* Shells report this for a program that Ctrl-C has ended. */
enum { EXIT_INTERRUPTED = 128 + SIGINT };

/* The exit statuses of the command that ran, for GT_OK and for GT_FAILED. */
static int success_exit_status = GT_OK;
static int failure_exit_status = GT_FAILED;

/* `glasstree --help` lists the commands in this order. */
static const command *const COMMANDS[] = {&train_command,
                                          &distill_command,
                                          &harden_command,
                                          &fit_command,
                                          &audit_command,
                                          &synth_command,
                                          &show_command,
                                          &record_command,
                                          &eval_command,
                                          &compare_command,
                                          &predict_command,
                                          &export_command,
                                          &explain_command,
                                          &verify_command,
                                          &study_train_command,
                                          &study_distill_command,
                                          &study_fit_command,
                                          &report_command,
                                          &serve_command,
                                          &keygen_command,
                                          &doctor_command,
                                          &completion_command,
                                          NULL};

static void print_usage(FILE *stream) {
    fprintf(stream, "Usage: glasstree COMMAND [OPTIONS]\n\n"
                    "Learns policies that people can read.\n\nCommands:\n");
    for (int i = 0; COMMANDS[i]; i++) {
        fprintf(stream, "  %-14s %s\n", COMMANDS[i]->name, COMMANDS[i]->purpose);
    }
    fprintf(stream, "\n`glasstree COMMAND --help` shows a command's common options, and "
                    "`--help-all` shows all of them.\n"
                    "`glasstree --version` prints the version.\n");
}

static gt_status run_command(const command *chosen, char **words, gt_error *error) {
    invocation call = {.commands = COMMANDS};
    gt_status status = parse_arguments(chosen, words, &call, error);
    if (status == GT_OK && call.help != HELP_NONE) {
        print_command_help(chosen, call.options, call.help);
    } else if (status == GT_OK) {
        gt_options_allow_binary_tables(call.options);
        status = chosen->run(&call, error);
    }
    success_exit_status = call.exit_status;
    if (chosen->failure_exit_status != 0) {
        failure_exit_status = chosen->failure_exit_status;
    }
    gt_options_free(call.options);
    return status;
}

/* `words` are those after the command's name. */
static gt_status run_named_command(const char *name, char **words, gt_error *error) {
    for (int i = 0; COMMANDS[i]; i++) {
        if (strcmp(name, COMMANDS[i]->name) == 0) {
            return run_command(COMMANDS[i], words, error);
        }
    }
    /* The library knows the same names, so it refuses this one and suggests the nearest. */
    gt_options *unused = NULL;
    return gt_options_create(name, &unused, error);
}

static gt_status dispatch(char **words, gt_error *error) {
    if (strcmp(words[0], "--version") == 0) {
        printf("glasstree %s\n", gt_version());
        return GT_OK;
    }
    if (strcmp(words[0], "help") == 0 && words[1]) {
        return dispatch((char *[]){words[1], "--help", NULL}, error);
    }
    if (parse_help_flag(words[0]) != HELP_NONE || strcmp(words[0], "help") == 0) {
        print_usage(stdout);
        return GT_OK;
    }
    if (strcmp(words[0], "study") != 0) {
        return run_named_command(words[0], words + 1, error);
    }
    /* The name of a study has a second word. Without one, it answers as `study train` does. */
    if (!words[1] || parse_help_flag(words[1]) != HELP_NONE) {
        return run_command(&study_train_command, words + 1, error);
    }
    char name[64];
    snprintf(name, sizeof name, "study %s", words[1]);
    return run_named_command(name, words + 2, error);
}

static int exit_status_of(gt_status status) {
    switch (status) {
    case GT_OK:
        return success_exit_status;
    case GT_FAILED:
        return failure_exit_status;
    case GT_INTERRUPTED:
        return EXIT_INTERRUPTED;
    case GT_BAD_INPUT:
        break;
    }
    return GT_BAD_INPUT;
}

int main(int count, char **words) {
    if (count < 2) {
        print_usage(stderr);
        return GT_BAD_INPUT;
    }
    signal(SIGXFSZ, SIG_IGN); /* A file size limit is then an error like a full disk. */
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
    return exit_status_of(status);
}
