#include "base/cores.h"

#include "base/files.h"

#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A file that cannot be read is empty. */
static gt_text read_file(const char *folder, const char *name) {
    enum { MAX_BYTES = 1 << 24 };
    gt_text path = {0};
    gt_text text = {0};
    gt_text_add(&path, "%s/%s", folder, name);
    if (path.failed || gt_file_read(path.data, MAX_BYTES, &text, NULL) != GT_OK) {
        gt_text_free(&text);
        text = (gt_text){0};
    }
    gt_text_free(&path);
    return text;
}

/* Returns the file's word at that index as a number, or 0 for a word such as "max". */
static long long read_number(const char *folder, const char *name, int index) {
    gt_text text = read_file(folder, name);
    char *rest = text.data;
    const char *word = NULL;
    for (int i = 0; i <= index; i++) {
        word = strsep(&rest, " ");
    }
    const long long number = word ? strtoll(word, NULL, 10) : 0;
    gt_text_free(&text);
    return number;
}

static int quota_of_folder(const char *folder, bool is_v2) {
    const long long quota = read_number(folder, is_v2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
    const long long period =
        is_v2 ? read_number(folder, "cpu.max", 1) : read_number(folder, "cpu.cfs_period_us", 0);
    if (quota <= 0 || period <= 0) {
        return INT_MAX;
    }
    return (int)GT_MIN((quota - 1) / period + 1, INT_MAX);
}

/* `list` has commas between its items, and is cut up. */
static bool lists_cpu(char *list) {
    while (list) {
        if (strcmp(strsep(&list, ","), "cpu") == 0) {
            return true;
        }
    }
    return false;
}

/* Each line of `lines`, which is cut up, is ID:CONTROLLERS:PATH. Version 2 lists no controllers. */
static const char *find_cgroup(char *lines, bool is_v2) {
    while (lines) {
        char *line = strsep(&lines, "\n");
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        if (line && (is_v2 ? *controllers == '\0' : lists_cpu(controllers))) {
            return line;
        }
    }
    return NULL;
}

/* In mountinfo, a space is written \040, and a backslash \134. */
static char *unescape(char *path) {
    char *to = path;
    for (const char *from = path; *from; from++) {
        if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
            *to++ = (char)((from[1] - '0') * 64 + (from[2] - '0') * 8 + (from[3] - '0'));
            from += 3;
        } else {
            *to++ = *from;
        }
    }
    *to = '\0';
    return path;
}

typedef struct {
    bool is_v2;
    const char *top;    /* the cgroup that is mounted */
    const char *folder; /* where */
} cgroup_mount;

/* A line is ID PARENT DEVICE TOP FOLDER OPTIONS... - TYPE SOURCE OPTIONS, and is cut up. Returns
 * whether it mounts cgroups that can have a CPU quota. */
static bool parse_mount(char *line, cgroup_mount *mount) {
    enum { TOP = 3, FOLDER, FIELDS };
    char *fields[FIELDS];
    for (int i = 0; i < FIELDS; i++) {
        fields[i] = strsep(&line, " ");
    }
    char *rest = line ? strstr(line, " - ") : NULL;
    if (!rest) {
        return false;
    }
    rest += strlen(" - ");
    const char *type = strsep(&rest, " ");
    strsep(&rest, " ");
    *mount = (cgroup_mount){.is_v2 = strcmp(type, "cgroup2") == 0,
                            .top = unescape(fields[TOP]),
                            .folder = unescape(fields[FOLDER])};
    return mount->is_v2 || (strcmp(type, "cgroup") == 0 && lists_cpu(rest));
}

/* Returns the part of `cgroup` below the mount's top, or NULL if the mount does not hold it. */
static const char *path_below(const char *cgroup, const char *top) {
    const size_t length = strcmp(top, "/") == 0 ? 0 : strlen(top);
    if (!cgroup || strncmp(cgroup, top, length) != 0 || strncmp(cgroup, "/..", 3) == 0) {
        return NULL;
    }
    return cgroup[length] == '\0' || cgroup[length] == '/' ? &cgroup[length] : NULL;
}

static int quota_of_mount(const char *root, const cgroup_mount *mount) {
    gt_text cgroups = read_file(root, "proc/self/cgroup");
    const char *below = path_below(find_cgroup(cgroups.data, mount->is_v2), mount->top);
    int least = INT_MAX;
    for (size_t end = 0; below && end <= strlen(below); end++) {
        if (below[end] == '/' || below[end] == '\0') {
            char folder[PATH_MAX];
            gt_format(folder, sizeof folder, "%s%s%.*s", root, mount->folder, (int)end, below);
            const int quota = quota_of_folder(folder, mount->is_v2);
            least = GT_MIN(least, quota);
        }
    }
    gt_text_free(&cgroups);
    return least;
}

int gt_core_quota(const char *root) {
    gt_text mounts = read_file(root, "proc/self/mountinfo");
    int least = INT_MAX;
    for (char *lines = mounts.data; lines;) {
        cgroup_mount mount;
        if (parse_mount(strsep(&lines, "\n"), &mount)) {
            const int quota = quota_of_mount(root, &mount);
            least = GT_MIN(least, quota);
        }
    }
    gt_text_free(&mounts);
    return least;
}

static int count_allowed_cores(void) {
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
        return CPU_COUNT(&allowed);
    }
#endif
    const long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 1 ? (int)online : 1;
}

int gt_core_count(void) {
    const int allowed = count_allowed_cores();
    const int quota = gt_core_quota("");
    return GT_MIN(allowed, quota);
}
