/* Where results go. */
#include "cli.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char claimed[256];

void print_result(const invocation *call, gt_result *result) {
    clear_progress();
    if (result) {
        fputs(call->json ? gt_result_json(result) : gt_result_summary(result), stdout);
        gt_result_free(result);
    }
}

gt_status choose_run_folder(invocation *call, const char *subject, gt_error *error) {
    const char *out = gt_options_get(call->options, "out");
    const char *resume = gt_options_get(call->options, "resume");
    if (out && resume && !call->quiet && access(out, F_OK) != 0) {
        fprintf(stderr, "%s does not exist yet, so the run starts afresh\n", out);
    }
    if (out || resume) {
        return GT_OK;
    }
    char name[64];
    snprintf(name, sizeof name, "%s", strrchr(subject, '/') ? strrchr(subject, '/') + 1 : subject);
    for (char *at = name; *at; at++) {
        *at = (char)(isalnum((unsigned char)*at) || *at == '-' ? *at : '_');
    }
    mkdir("runs", 0777);
    for (int number = 1;; number++) {
        snprintf(claimed, sizeof claimed, "runs/%s-%d", name, number);
        if (mkdir(claimed, 0777) == 0) {
            return gt_options_set(call->options, "out", claimed, error);
        }
        if (errno != EEXIST) {
            return refuse(error, "cannot make the folder %s: %s; choose another with -o", claimed,
                          strerror(errno));
        }
    }
}

void release_run_folder(void) {
    if (*claimed && rmdir(claimed) == 0) {
        rmdir("runs");
    }
}
