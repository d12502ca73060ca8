#include "bridge/interpreter.h"

#include <glasstree/system.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static gt_path default_python;

void gt_set_default_python(const char *path) {
    gt_format(default_python.text, GT_PATH_SIZE, "%s", path ? path : "");
}

static bool is_program(const char *path) {
    return access(path, X_OK) == 0 && !gt_path_is_folder(path);
}

/* An empty entry of PATH is skipped, although a shell would take it for the current folder. */
static bool find_on_path(const char *name, gt_path *found) {
    const char *folders = getenv("PATH");
    while (folders && *folders) {
        const int length = (int)strcspn(folders, ":");
        gt_format(found->text, GT_PATH_SIZE, "%.*s/%s", length, folders, name);
        if (length > 0 && is_program(found->text)) {
            return true;
        }
        folders += length;
        if (*folders == ':') {
            folders++;
        }
    }
    return false;
}

/* A command that pip installed lies beside the Python of its virtual environment. */
static bool find_beside_this_program(gt_path *found) {
    gt_path folder = {.text = ""};
    if (readlink("/proc/self/exe", folder.text, GT_PATH_SIZE - 1) <= 0) {
        return false;
    }
    char *last_slash = strrchr(folder.text, '/');
    if (!last_slash) {
        return false;
    }
    last_slash[1] = '\0';
    *found = gt_path_join(folder.text, "python3");
    return is_program(found->text);
}

/* As in a shell, `name` is a path if it has a slash, and is otherwise looked up on PATH. */
static bool find_program(const char *name, gt_path *found) {
    if (!strchr(name, '/')) {
        return find_on_path(name, found);
    }
    gt_format(found->text, GT_PATH_SIZE, "%s", name);
    return is_program(name);
}

gt_status gt_find_python(gt_path *python, gt_error *error) {
    const char *chosen = getenv("GLASSTREE_PYTHON");
    if (chosen && *chosen) {
        if (find_program(chosen, python)) {
            return GT_OK;
        }
        return GT_FAIL(error,
                       "GLASSTREE_PYTHON is \"%s\", which is not a program; set it to a "
                       "Python that has glasstree installed, or unset it",
                       chosen);
    }
    if (find_program(default_python.text, python) || find_beside_this_program(python) ||
        find_on_path("python3", python) || find_on_path("python", python)) {
        return GT_OK;
    }
    return GT_FAIL(error, "Gymnasium needs Python, and there is none beside this program or "
                          "on PATH; install it, or set GLASSTREE_PYTHON");
}
