#include "bridge/python.h"

#include "base/arena.h"
#include "base/monitor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ; // NOLINT(readability-redundant-declaration): only glibc declares it

enum { LINE = 3, GRACE_MILLISECONDS = 1000, FIXED_ARGUMENTS = 5 };

/* Takes the descriptor to report on, the module, and its arguments. The current folder leaves the
 * path, so that a user's random.py cannot stand in for the real one. */
static const char BOOTSTRAP[] =
    "import sys\n"
    "sys.path[:] = [folder for folder in sys.path if folder]\n"
    "import importlib, os\n"
    "try:\n"
    "    main = importlib.import_module('glasstree.' + sys.argv[2]).main\n"
    "except Exception as error:\n"
    "    os.write(int(sys.argv[1]), ('%s%s cannot run glasstree\\'s Python side: %s; install '\n"
    "        'glasstree there with pip, which brings gymnasium, pyzmq, msgpack and numpy, or set "
    "'\n"
    "        'GLASSTREE_PYTHON to a Python that has it\\n' % (\n"
    "        'glasstree: ' * (sys.argv[1] == '2'), sys.executable, error)).encode())\n"
    "    sys.exit(1)\n"
    "sys.exit(main(sys.argv[3:]))\n";

/* Several servers share the cores, and each steps one environment at a time. */
static const char *const ONE_THREAD[] = {"OPENBLAS_NUM_THREADS=1", "OMP_NUM_THREADS=1",
                                         "MKL_NUM_THREADS=1"};

static bool is_program(const char *path) {
    return access(path, X_OK) == 0 && !gt_path_is_folder(path);
}

static bool find_on_path(const char *name, gt_path *found) {
    const char *folders = getenv("PATH");
    while (folders && *folders) {
        int length = (int)strcspn(folders, ":");
        gt_format(found->text, GT_PATH_SIZE, "%.*s/%s", length, folders, name);
        if (length > 0 && is_program(found->text)) {
            return true;
        }
        folders += length + (folders[length] == ':');
    }
    return false;
}

static bool find_beside(gt_path *found) {
    gt_path self = {""};
    char *slash = readlink("/proc/self/exe", self.text, GT_PATH_SIZE - 1) > 0
                      ? strrchr(self.text, '/')
                      : NULL;
    if (!slash) {
        return false;
    }
    slash[1] = '\0';
    *found = gt_path_join(self.text, "python3");
    return is_program(found->text);
}

/* GLASSTREE_PYTHON, else the python3 beside this program, else the one on PATH. */
static gt_status find_python(gt_path *python, gt_error *error) {
    const char *chosen = getenv("GLASSTREE_PYTHON");
    if (chosen && *chosen) {
        gt_format(python->text, GT_PATH_SIZE, "%s", chosen);
        return (strchr(chosen, '/') ? is_program(chosen) : find_on_path(chosen, python))
                   ? GT_OK
                   : GT_FAIL(error,
                             "GLASSTREE_PYTHON is \"%s\", which is not a program; set it to a "
                             "Python that has glasstree installed, or unset it",
                             chosen);
    }
    return find_beside(python) || find_on_path("python3", python) || find_on_path("python", python)
               ? GT_OK
               : GT_FAIL(error, "Gymnasium needs Python, and there is none beside this program or "
                                "on PATH; install it, or set GLASSTREE_PYTHON");
}

typedef struct {
    gt_path python;
    char *words[FIXED_ARGUMENTS + GT_MAX_CHILD_ARGUMENTS + 1];
} command;

static gt_status compose(command *line, const char *report_to, const char *module,
                         const char *const *arguments, gt_error *error) {
    *line = (command){
        .words = {line->python.text, "-c", (char *)BOOTSTRAP, (char *)report_to, (char *)module}};
    for (int i = 0; i < GT_MAX_CHILD_ARGUMENTS && arguments[i]; i++) {
        line->words[FIXED_ARGUMENTS + i] = (char *)arguments[i];
    }
    return find_python(&line->python, error);
}

/* The user's environment, with ONE_THREAD wherever that does not say otherwise. */
static char **child_environment(gt_arena *arena) {
    int count = 0;
    while (environ[count]) {
        count++;
    }
    char **entries = GT_NEW(arena, char *, count + GT_COUNT(ONE_THREAD) + 1);
    if (!entries) {
        return NULL;
    }
    memcpy(entries, environ, (size_t)count * sizeof *entries);
    for (int i = 0; i < GT_COUNT(ONE_THREAD); i++) {
        char name[32];
        gt_format(name, sizeof name, "%.*s", (int)strcspn(ONE_THREAD[i], "="), ONE_THREAD[i]);
        if (!getenv(name)) {
            entries[count++] = (char *)ONE_THREAD[i];
        }
    }
    return entries;
}

/* Returns 0 or an errno. What an environment prints goes to standard error, apart from results. */
static int spawn(const command *line, int socket, pid_t *pid) {
    gt_arena arena = {0};
    char **environment = child_environment(&arena);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, socket, LINE);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    int cause = environment ? posix_spawn(pid, line->python.text, &actions, &attributes,
                                          line->words, environment)
                            : ENOMEM;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    gt_arena_free(&arena);
    return cause;
}

static gt_status cannot_start(const command *line, int cause, gt_error *error) {
    return GT_FAIL(error, "cannot start %s: %s; run `glasstree doctor`", line->python.text,
                   strerror(cause));
}

gt_status gt_child_start(gt_child *child, const char *module, const char *const *arguments,
                         gt_error *error) {
    command line;
    GT_TRY(compose(&line, "3", module, arguments, error));
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        return cannot_start(&line, errno, error);
    }
    pid_t pid = 0;
    int cause = spawn(&line, ends[1], &pid);
    close(ends[1]);
    if (cause) {
        close(ends[0]);
        return cannot_start(&line, cause, error);
    }
    *child = (gt_child){.pid = pid, .line = ends[0], .started = true};
    return GT_OK;
}

gt_status gt_python_exec(const char *module, const char *const *arguments, gt_error *error) {
    command line;
    GT_TRY(compose(&line, "2", module, arguments, error));
    execv(line.python.text, line.words);
    return cannot_start(&line, errno, error);
}

bool gt_child_read(gt_child *child, int milliseconds, gt_text *text) {
    struct pollfd wanted = {child->line, POLLIN, 0};
    if (poll(&wanted, 1, milliseconds) <= 0) {
        return true;
    }
    char bytes[1 << 14];
    ssize_t count = read(child->line, bytes, sizeof bytes);
    gt_text_add_bytes(text, bytes, count > 0 ? (size_t)count : 0);
    return count > 0;
}

bool gt_child_has_ended(gt_child *child, int milliseconds) {
    double deadline = gt_seconds() + milliseconds / 1000.0;
    while (child->pid != 0) {
        if (waitpid(child->pid, &child->exit_status, WNOHANG) != 0) {
            child->pid = 0;
        } else if (gt_seconds() >= deadline) {
            return false;
        } else {
            poll(NULL, 0, 1);
        }
    }
    return true;
}

gt_status gt_child_explain(gt_child *child, gt_error *error) {
    gt_text report = {0};
    gt_child_read(child, 0, &report);
    if (report.length > 0) {
        int length = (int)report.length - (report.data[report.length - 1] == '\n');
        gt_error_set(error, "%.*s", length, report.data);
    } else if (WIFSIGNALED(child->exit_status)) {
        gt_error_set(error,
                     "the Python server died of signal %d (%s); check that the environment runs "
                     "in plain Python, and that memory is not short",
                     WTERMSIG(child->exit_status), strsignal(WTERMSIG(child->exit_status)));
    } else {
        gt_error_set(error,
                     "the Python server exited with status %d; check that the environment runs in "
                     "plain Python, and run `glasstree doctor`",
                     WEXITSTATUS(child->exit_status));
    }
    gt_text_free(&report);
    return GT_FAILED;
}

void gt_child_dismiss(gt_child *child) {
    if (child->started) {
        shutdown(child->line, SHUT_WR);
    }
}

void gt_child_stop(gt_child *child) {
    if (!child->started) {
        return;
    }
    gt_child_dismiss(child);
    if (!gt_child_has_ended(child, GRACE_MILLISECONDS)) {
        kill(-child->pid, SIGKILL);
        gt_child_has_ended(child, 10 * GRACE_MILLISECONDS);
    }
    close(child->line);
    child->started = false;
}

static gt_status await_end(gt_child *child, gt_monitor *monitor, gt_text *report, gt_error *error) {
    while (gt_child_read(child, 50, report)) {
        GT_TRY(gt_monitor_advance(monitor, 0, error));
    }
    if (report->length > 0) {
        return GT_FAIL(error, "%.*s", (int)report->length - 1, report->data);
    }
    return gt_child_has_ended(child, 10 * GRACE_MILLISECONDS) && child->exit_status == 0
               ? GT_OK
               : gt_child_explain(child, error);
}

gt_status gt_python_run(const char *module, const char *const *arguments,
                        const gt_settings *settings, gt_error *error) {
    gt_child child = {0};
    gt_text report = {0};
    gt_monitor monitor;
    gt_monitor_init(&monitor, settings->listener);
    GT_TRY(gt_child_start(&child, module, arguments, error));
    const gt_status status = await_end(&child, &monitor, &report, error);
    gt_child_stop(&child);
    gt_text_free(&report);
    return status;
}
