/* The command `doctor`: checks the kernel, the C libraries and the Python side of an installation.
 */
#include <glasstree/system.h>

#include "base/cores.h"
#include "base/monitor.h"
#include "base/result.h"
#include "bridge/link.h"
#include "bridge/python.h"
#include "tree/kernel.h"

enum { PYTHON_TIMEOUT_SECONDS = 120, POLL_MILLISECONDS = 100 };

static json_t *required_check(const char *name, bool ok, const char *detail) {
    return json_pack("{ss sb sb so}", "name", name, "ok", ok, "required", true, "detail",
                     gt_json_text(detail));
}

/* These libraries are linked in, so their checks cannot fail, and only report versions. */
static json_t *check_libraries(void) {
    int major = 0;
    int minor = 0;
    int patch = 0;
    zmq_version(&major, &minor, &patch);
    char zeromq[48];
    gt_format(zeromq, sizeof zeromq, "%d.%d.%d", major, minor, patch);
    return json_pack("[oooo]", required_check("BLAS", true, "none needed"),
                     required_check("ZeroMQ", true, zeromq),
                     required_check("msgpack-c", true, msgpack_version()),
                     required_check("Jansson", true, jansson_version_str()));
}

/* A report is a JSON list of checks, or else one line that says what went wrong. */
static gt_status parse_report(const gt_text *report, json_t **checks, gt_error *error) {
    if (report->length == 0) {
        return GT_FAIL(error, "Python gave no report; check that it starts, or set "
                              "GLASSTREE_PYTHON to another");
    }
    *checks = json_loads(report->data, 0, NULL);
    if (!json_is_array(*checks)) {
        return GT_FAIL(error, "%.*s", (int)report->length - 1, report->data);
    }
    return GT_OK;
}

static gt_status run_python_checks(gt_child *child, json_t **checks, gt_error *error) {
    const char *const no_arguments[] = {NULL};
    GT_TRY(gt_child_start(child, "doctor", no_arguments, error));
    const double deadline = gt_seconds() + PYTHON_TIMEOUT_SECONDS;
    gt_text report = {0};
    bool is_open = true;
    while (is_open && gt_seconds() < deadline) {
        is_open = gt_child_read(child, POLL_MILLISECONDS, &report);
    }
    const gt_status status = parse_report(&report, checks, error);
    gt_text_free(&report);
    return status;
}

static json_t *check_python(void) {
    gt_child child = {0};
    gt_error error;
    json_t *checks = NULL;
    if (run_python_checks(&child, &checks, &error) != GT_OK) {
        json_decref(checks);
        checks = json_pack("[o]", required_check("Python", false, error.message));
    }
    gt_child_stop(&child);
    return checks;
}

/* Moves the items of `more` to `checks`. If memory runs out, it frees both and returns NULL. */
static json_t *join_checks(json_t *checks, json_t *more) {
    if (json_array_extend(checks, more) != 0) {
        json_decref(checks);
        checks = NULL;
    }
    json_decref(more);
    return checks;
}

static json_t *list_kernels(void) {
    json_t *names = json_array();
    for (int index = 0; gt_kernel_at(index); index++) {
        names = gt_json_append(names, json_string(gt_kernel_at(index)->name));
    }
    return names;
}

/* Adds a line for each check, and returns whether all the required ones passed. */
static bool describe_checks(const json_t *checks, gt_text *summary) {
    bool is_healthy = true;
    for (size_t i = 0; i < json_array_size(checks); i++) {
        const json_t *check = json_array_get(checks, i);
        const char *outcome = "missing";
        if (json_is_true(json_object_get(check, "ok"))) {
            outcome = "ok";
        } else if (json_is_true(json_object_get(check, "required"))) {
            outcome = "FAILED";
            is_healthy = false;
        }
        gt_text_add(summary, "%-8s %-10s %s\n", outcome, gt_json_get_text(check, "name"),
                    gt_json_get_text(check, "detail"));
    }
    return is_healthy;
}

gt_status gt_doctor(gt_result **result, gt_error *error) {
    const gt_kernel *kernel = NULL;
    gt_error kernel_error;
    const bool has_kernel = gt_kernel_choose(&kernel, &kernel_error) == GT_OK;
    const char *kernel_name = has_kernel ? kernel->name : NULL;
    const char *kernel_detail = has_kernel ? kernel->name : kernel_error.message;

    char cores[16];
    gt_format(cores, sizeof cores, "%d", gt_core_count());

    json_t *checks = json_pack("[ooo]", required_check("glasstree", true, GT_VERSION),
                               required_check("kernel", has_kernel, kernel_detail),
                               required_check("cores", true, cores));
    checks = join_checks(checks, check_libraries());
    checks = join_checks(checks, check_python());

    gt_text summary = {0};
    const bool is_healthy = describe_checks(checks, &summary);
    json_t *values =
        json_pack("{sb ss so so so}", "ok", is_healthy, "version", GT_VERSION, "kernel",
                  gt_json_text(kernel_name), "kernels", list_kernels(), "checks", checks);
    return gt_result_create(values, &summary, result, error);
}
