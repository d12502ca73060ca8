#include "progress.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { BAR_WIDTH = 16, DEFAULT_COLUMNS = 80, SECONDS_BETWEEN_LINES = 5, SIGNALS_TO_KILL = 3 };

/* The estimate of the time left is capped so that it fits an int. */
static const double MAX_SECONDS_LEFT = 1e7;

/* Once a stage has run this long, a run that will take that much longer says so. */
enum { SECONDS_TO_MEASURE = 3, SLOW_SECONDS = 90 };

static volatile sig_atomic_t signal_count;

static struct {
    bool quiet, is_terminal, has_bar, has_said_slow;
    const char *stage;
    double began, first_done; /* The time and the count when the stage was first shown. */
    double last_done;
    double printed_at;
} display;

/* The first Ctrl-C saves and stops. Repeating it ends the program at once. */
static void on_signal(int number) {
    signal_count++;
    if (signal_count == SIGNALS_TO_KILL) {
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
} short_count;

/* Writes a count as 950, 12.3k or 1.5M. Each threshold is where the smaller unit would round up. */
static short_count abbreviate(double count) {
    short_count result;
    if (count >= 999500) {
        snprintf(result.text, sizeof result.text, "%.3gM", count / 1e6);
    } else if (count >= 9995) {
        snprintf(result.text, sizeof result.text, "%.3gk", count / 1e3);
    } else {
        snprintf(result.text, sizeof result.text, "%.0f", count);
    }
    return result;
}

static void format_progress(const gt_progress *progress, double time, char *line, size_t size) {
    if (progress->total == 0) {
        snprintf(line, size, "%s %s %s", progress->stage, abbreviate(progress->done).text,
                 progress->unit);
        return;
    }
    double share = progress->done / progress->total;
    char bar[BAR_WIDTH + 4] = "";
    if (display.is_terminal) {
        snprintf(bar, sizeof bar, "[%*s] ", BAR_WIDTH, "");
        memset(bar + 1, '#', (size_t)(share * BAR_WIDTH));
    }
    char pace[64] = "";
    double rate = (progress->done - display.first_done) / (time - display.began);
    if (rate > 0 && isfinite(rate)) {
        double left = fmin((progress->total - progress->done) / rate, MAX_SECONDS_LEFT);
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

/* The search for rules shrinks with --steps, so that one option shortens the whole run. A run
 * may stop early, so the time is an upper estimate. python/glasstree/api/progress.py has its twin.
 */
static void say_if_slow(const gt_progress *progress, double time) {
    const double elapsed = time - display.began;
    const double done = progress->done - display.first_done;
    if (display.has_said_slow || progress->total == 0 || strcmp(progress->unit, "steps") != 0 ||
        elapsed < SECONDS_TO_MEASURE || done <= 0) {
        return;
    }
    const double steps_left = progress->total - progress->done + progress->later_steps;
    const double seconds_left = fmin(steps_left * elapsed / done, MAX_SECONDS_LEFT);
    if (seconds_left < SLOW_SECONDS) {
        return;
    }
    const bool is_search =
        strcmp(progress->stage, "searching") == 0 || strcmp(progress->stage, "choosing") == 0;
    clear_progress();
    fprintf(stderr,
            "At %s steps a second, this will take up to about %.0f more minutes. A lower %s "
            "shortens it.\n",
            abbreviate(done / elapsed).text, seconds_left / 60,
            is_search ? "--search-steps" : "--steps");
    display.has_said_slow = true;
}

static void show(const gt_progress *progress) {
    double time = now();
    if (progress->stage != display.stage || progress->done < display.last_done) {
        display.stage = progress->stage;
        display.began = time;
        display.first_done = progress->done;
    }
    display.last_done = progress->done;
    say_if_slow(progress, time);
    char line[256];
    format_progress(progress, time, line, sizeof line);
    if (display.is_terminal) {
        struct winsize window = {0};
        ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
        const int columns = window.ws_col > 0 ? window.ws_col : DEFAULT_COLUMNS;
        /* A line that wrapped could not be redrawn. The escape code erases the rest of the line. */
        fprintf(stderr, "\r%.*s\033[K", columns - 1, line);
        display.has_bar = true;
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
    return signal_count == 0;
}

void watch_progress(const invocation *call) {
    display.quiet = call->quiet;
    display.is_terminal = isatty(STDERR_FILENO);
    display.printed_at = now();
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    /* Under nohup, SIGHUP is already ignored and must stay so. */
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN) {
        sigaction(SIGHUP, &action, NULL);
    }
    gt_options_on_progress(call->options, on_progress, NULL);
}

void clear_progress(void) {
    if (display.has_bar) {
        fprintf(stderr, "\r\033[K");
        display.has_bar = false;
    }
}
