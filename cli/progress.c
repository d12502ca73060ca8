/* A bar on a terminal, and sparse lines elsewhere. */
#include "cli.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { BAR_WIDTH = 16, SECONDS_BETWEEN_LINES = 5 };

static volatile sig_atomic_t interrupted;

static struct {
    bool quiet, terminal, drawn;
    const char *stage;
    double began, first_done, last_done, printed_at;
} display;

/* The first Ctrl-C saves and stops. Whoever insists ends the program at once. */
static void on_signal(int number) {
    if (++interrupted == 3) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

typedef struct {
    char text[24];
} brief;

static brief abbreviate(double count) {
    brief result;
    snprintf(result.text, sizeof result.text,
             count >= 999500 ? "%.3gM"
             : count >= 9995 ? "%.3gk"
                             : "%.0f",
             count >= 999500 ? count / 1e6
             : count >= 9995 ? count / 1e3
                             : count);
    return result;
}

static void describe(const gt_progress *progress, double time, char *line, size_t size) {
    if (progress->total == 0) {
        snprintf(line, size, "%s %s %s", progress->stage, abbreviate(progress->done).text,
                 progress->unit);
        return;
    }
    double share = progress->done / progress->total;
    char bar[BAR_WIDTH + 4] = "";
    if (display.terminal) {
        snprintf(bar, sizeof bar, "[%*s] ", BAR_WIDTH, "");
        memset(bar + 1, '#', (size_t)(share * BAR_WIDTH));
    }
    char pace[64] = "";
    double rate = (progress->done - display.first_done) / (time - display.began);
    if (rate > 0 && isfinite(rate)) {
        double left = fmin((progress->total - progress->done) / rate, 1e7);
        snprintf(pace, sizeof pace, ", %s/s, %d:%02d left", abbreviate(rate).text, (int)left / 60,
                 (int)left % 60);
    }
    char score[64] = "";
    if (!isnan(progress->score)) {
        snprintf(score, sizeof score, ", %s %.4g", progress->score_name, progress->score);
    }
    snprintf(line, size, "%s %s%s/%s %s%s%s", progress->stage, bar, abbreviate(progress->done).text,
             abbreviate(progress->total).text, progress->unit, pace, score);
}

static void show(const gt_progress *progress) {
    double time = now();
    if (progress->stage != display.stage || progress->done < display.last_done) {
        display.stage = progress->stage;
        display.began = time;
        display.first_done = progress->done;
    }
    display.last_done = progress->done;
    char line[256];
    describe(progress, time, line, sizeof line);
    if (display.terminal) {
        struct winsize window = {0};
        ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
        fprintf(stderr, "\r%.*s\033[K", window.ws_col > 0 ? window.ws_col - 1 : 79, line);
        display.drawn = true;
    } else if (time - display.printed_at >= SECONDS_BETWEEN_LINES) {
        fprintf(stderr, "%s\n", line);
        display.printed_at = time;
    }
}

static bool on_progress(const gt_progress *progress, void *user) {
    (void)user;
    if (progress && !display.quiet) {
        show(progress);
    }
    return !interrupted;
}

void watch_progress(const invocation *call) {
    display.quiet = call->quiet;
    display.terminal = isatty(STDERR_FILENO);
    display.printed_at = now();
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN) { /* unless nohup said otherwise */
        sigaction(SIGHUP, &action, NULL);
    }
    gt_options_on_progress(call->options, on_progress, NULL);
}

void clear_progress(void) {
    if (display.drawn) {
        fprintf(stderr, "\r\033[K");
        display.drawn = false;
    }
}
