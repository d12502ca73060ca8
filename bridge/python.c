#include "bridge/python.h"

#include "base/arena.h"
#include "base/cores.h"
#include "bridge/interpreter.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ; // NOLINT(readability-redundant-declaration): only glibc declares it

enum {
    CHILD_SOCKET = 3,    /* the child's descriptor for its socket to the parent */
    CHILD_LOCK = 4,      /* and for the locked file, as LOCK_ENTRY tells it */
    FIXED_ARGUMENTS = 5, /* python -c BOOTSTRAP descriptor module */
    POLL_MILLISECONDS = 50,
    GRACE_MILLISECONDS = 1000, /* between asking a child to exit and killing it */
    REAP_MILLISECONDS = 10000, /* for a child that is already exiting */
};

/* The program that every child runs. Its arguments are the descriptor to report on, the module, and
 * the module's arguments. It takes the current folder off sys.path, so that a user's random.py
 * cannot stand in for the real one. */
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

/* Python learns the number of cores from this, so that they are counted in one place. */
static const char CORES_VARIABLE[] = "GLASSTREE_CORES";

static const char LOCK_ENTRY[] = "GLASSTREE_PARENT_LOCK=4";

/* Several servers share the cores, and each steps one environment at a time. So their numerical
 * libraries get one thread, unless the user has set these variables. */
static const struct {
    const char *name;
    const char *entry;
} THREAD_LIMITS[] = {
    {"OPENBLAS_NUM_THREADS", "OPENBLAS_NUM_THREADS=1"},
    {"OMP_NUM_THREADS", "OMP_NUM_THREADS=1"},
    {"MKL_NUM_THREADS", "MKL_NUM_THREADS=1"},
};

typedef struct {
    gt_path python;
    char report_descriptor[8];
    char *argv[FIXED_ARGUMENTS + GT_MAX_CHILD_ARGUMENTS + 1];
} python_command;

static gt_status build_command(python_command *command, int report_descriptor, const char *module,
                               const char *const *arguments, gt_error *error) {
    *command = (python_command){.argv = {command->python.text, "-c", (char *)BOOTSTRAP,
                                         command->report_descriptor, (char *)module}};
    gt_format(command->report_descriptor, sizeof command->report_descriptor, "%d",
              report_descriptor);
    for (int i = 0; i < GT_MAX_CHILD_ARGUMENTS && arguments[i]; i++) {
        command->argv[FIXED_ARGUMENTS + i] = (char *)arguments[i];
    }
    return gt_find_python(&command->python, error);
}

/* CORES_VARIABLE, which goes first to hide an inherited one, this process's environment variables,
 * LOCK_ENTRY and THREAD_LIMITS. NULL if memory runs out. */
static char **build_child_environment(gt_arena *arena) {
    int count = 0;
    while (environ[count]) {
        count++;
    }
    char **entries = GT_NEW(arena, char *, count + GT_COUNT(THREAD_LIMITS) + 3);
    const char *cores = gt_arena_format(arena, "%s=%d", CORES_VARIABLE, gt_core_count());
    if (!entries || !cores) {
        return NULL;
    }
    entries[0] = (char *)cores;
    memcpy(&entries[1], environ, (size_t)count * sizeof *entries);
    count++;
    entries[count++] = (char *)LOCK_ENTRY;
    for (int i = 0; i < GT_COUNT(THREAD_LIMITS); i++) {
        if (!getenv(THREAD_LIMITS[i].name)) {
            entries[count++] = (char *)THREAD_LIMITS[i].entry;
        }
    }
    return entries;
}

/* Returns 0 or an errno. The child's standard output goes to standard error, so that what a task
 * prints cannot mix with glasstree's results. */
static int spawn(const python_command *command, int child_end, int lock, pid_t *pid) {
    gt_arena arena = {0};
    char **environment = build_child_environment(&arena);
    if (!environment) {
        gt_arena_free(&arena);
        return ENOMEM;
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, child_end, CHILD_SOCKET);
    posix_spawn_file_actions_adddup2(&actions, lock, CHILD_LOCK);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

    const int cause =
        posix_spawn(pid, command->python.text, &actions, &attributes, command->argv, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    gt_arena_free(&arena);
    return cause;
}

static gt_status fail_to_start(const python_command *command, int cause, gt_error *error) {
    return GT_FAIL(error, "cannot start %s: %s; run `glasstree doctor`", command->python.text,
                   strerror(cause));
}

/* `type` is F_WRLCK or F_UNLCK. */
static bool set_lock(int file, short type) {
    const struct flock whole_file = {.l_type = type, .l_whence = SEEK_SET};
    return fcntl(file, F_SETLK, &whole_file) == 0;
}

/* Returns a locked file without a name, or -1. Its descriptor is none that spawn() overwrites. */
static int take_lock(void) {
    const int file = memfd_create("glasstree-lock", MFD_CLOEXEC);
    if (file < 0) {
        return -1;
    }
    const int lock = fcntl(file, F_DUPFD_CLOEXEC, CHILD_LOCK + 1);
    close(file);
    if (lock >= 0 && !set_lock(lock, F_WRLCK)) {
        close(lock);
        return -1;
    }
    return lock;
}

gt_status gt_child_start(gt_child *child, const char *module, const char *const *arguments,
                         gt_error *error) {
    python_command command;
    GT_TRY(build_command(&command, CHILD_SOCKET, module, arguments, error));
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0) {
        return fail_to_start(&command, errno, error);
    }
    const int parent_end = sockets[0];
    const int child_end = sockets[1];
    pid_t pid = 0;
    const int lock = take_lock();
    const int cause = lock < 0 ? errno : spawn(&command, child_end, lock, &pid);
    close(child_end);
    if (cause != 0) {
        close(parent_end);
        if (lock >= 0) {
            close(lock);
        }
        return fail_to_start(&command, cause, error);
    }
    *child = (gt_child){
        .started = true, .pid = pid, .parent = getpid(), .socket = parent_end, .lock = lock};
    return GT_OK;
}

gt_status gt_python_exec(const char *module, const char *const *arguments, gt_error *error) {
    python_command command;
    GT_TRY(build_command(&command, STDERR_FILENO, module, arguments, error));
    char cores[16];
    gt_format(cores, sizeof cores, "%d", gt_core_count());
    if (setenv(CORES_VARIABLE, cores, 1) == 0) {
        execv(command.python.text, command.argv);
    }
    return fail_to_start(&command, errno, error);
}

bool gt_child_read(gt_child *child, int milliseconds, gt_text *text) {
    struct pollfd readable = {.fd = child->socket, .events = POLLIN};
    if (poll(&readable, 1, milliseconds) <= 0) {
        return true;
    }
    char bytes[1 << 14];
    const ssize_t count = read(child->socket, bytes, sizeof bytes);
    gt_text_add_bytes(text, bytes, count > 0 ? (size_t)count : 0);
    return count > 0;
}

bool gt_child_has_ended(gt_child *child, int milliseconds) {
    const double deadline = gt_seconds() + milliseconds / 1000.0;
    while (child->pid != 0) {
        if (waitpid(child->pid, &child->wait_status, WNOHANG) != 0) {
            child->pid = 0;
        } else if (gt_seconds() >= deadline) {
            return false;
        } else {
            poll(NULL, 0, 1); /* This sleeps for a millisecond. */
        }
    }
    return true;
}

gt_status gt_child_explain_exit(gt_child *child, gt_error *error) {
    gt_text report = {0};
    gt_child_read(child, 0, &report);
    if (report.length > 0) {
        int length = (int)report.length;
        if (report.data[length - 1] == '\n') {
            length--;
        }
        gt_error_set(error, "%.*s", length, report.data);
    } else if (WIFSIGNALED(child->wait_status)) {
        gt_error_set(error,
                     "the Python server died of signal %d (%s); check that the environment runs "
                     "in plain Python, and that memory is not short",
                     WTERMSIG(child->wait_status), strsignal(WTERMSIG(child->wait_status)));
    } else {
        gt_error_set(error,
                     "the Python server exited with status %d; check that the environment runs in "
                     "plain Python, and run `glasstree doctor`",
                     WEXITSTATUS(child->wait_status));
    }
    gt_text_free(&report);
    return GT_FAILED;
}

void gt_child_ask_to_exit(gt_child *child) {
    if (child->started && child->parent == getpid()) {
        set_lock(child->lock, F_UNLCK);
        shutdown(child->socket, SHUT_WR); /* The first release's Python side waits for this. */
    }
}

void gt_child_stop(gt_child *child) {
    if (!child->started) {
        return;
    }
    gt_child_ask_to_exit(child);
    if (child->parent == getpid() && !gt_child_has_ended(child, GRACE_MILLISECONDS)) {
        kill(-child->pid, SIGKILL); /* The whole group goes, with the child's own children. */
        gt_child_has_ended(child, REAP_MILLISECONDS);
    }
    close(child->socket);
    close(child->lock);
    child->started = false;
}

static gt_status wait_for_success(gt_child *child, gt_progress_listener listener, gt_text *report,
                                  gt_error *error) {
    gt_monitor monitor;
    gt_monitor_init(&monitor, listener);
    while (gt_child_read(child, POLL_MILLISECONDS, report)) {
        GT_TRY(gt_monitor_advance(&monitor, 0, error));
    }
    if (report->length > 0) {
        /* The report ends in a newline, which a message does not. */
        return GT_FAIL(error, "%.*s", (int)report->length - 1, report->data);
    }
    if (!gt_child_has_ended(child, REAP_MILLISECONDS) || child->wait_status != 0) {
        return gt_child_explain_exit(child, error);
    }
    return GT_OK;
}

gt_status gt_python_run(const char *module, const char *const *arguments,
                        gt_progress_listener listener, gt_error *error) {
    gt_child child = {0};
    GT_TRY(gt_child_start(&child, module, arguments, error));
    gt_text report = {0};
    const gt_status status = wait_for_success(&child, listener, &report, error);
    gt_child_stop(&child);
    gt_text_free(&report);
    return status;
}
