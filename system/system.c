/* The version, the doctor and the server run by hand. */
#include <glasstree/system.h>

#include "base/monitor.h"
#include "base/result.h"
#include "bridge/link.h"
#include "policy/network/dense.h"

enum { DOCTOR_SECONDS = 120 };

const char *gt_version(void) {
    return GT_VERSION;
}

static json_t *check(const char *name, bool ok, const char *detail) {
    return json_pack("{ss sb sb so}", "name", name, "ok", ok, "required", true, "detail",
                     gt_json_text(detail));
}

static json_t *check_libraries(void) {
    int version[3];
    char zeromq[48];
    zmq_version(&version[0], &version[1], &version[2]);
    gt_format(zeromq, sizeof zeromq, "%d.%d.%d", version[0], version[1], version[2]);
    return json_pack("[oooo]", check("BLAS", true, gt_blas_description()),
                     check("ZeroMQ", true, zeromq), check("msgpack-c", true, msgpack_version()),
                     check("Jansson", true, jansson_version_str()));
}

/* The Python side reports its own list of checks. */
static gt_status ask_python(gt_child *child, json_t **checks, gt_error *error) {
    GT_TRY(gt_child_start(child, "doctor", (const char *const[]){NULL}, error));
    gt_text report = {0};
    double deadline = gt_seconds() + DOCTOR_SECONDS;
    while (gt_child_read(child, 100, &report) && gt_seconds() < deadline) {
    }
    *checks = report.length > 0 ? json_loads(report.data, 0, NULL) : NULL;
    gt_status status = GT_OK;
    if (!json_is_array(*checks)) {
        status = report.length > 0
                     ? GT_FAIL(error, "%.*s", (int)report.length - 1, report.data)
                     : GT_FAIL(error, "Python gave no report; check that it starts, or set "
                                      "GLASSTREE_PYTHON to another");
    }
    gt_text_free(&report);
    return status;
}

static json_t *check_python(void) {
    gt_child child = {0};
    gt_error error;
    json_t *checks = NULL;
    if (ask_python(&child, &checks, &error) != GT_OK) {
        json_decref(checks);
        checks = json_pack("[o]", check("Python", false, error.message));
    }
    gt_child_stop(&child);
    return checks;
}

gt_status gt_doctor(gt_result **result, gt_error *error) {
    const gt_kernel *kernel = NULL;
    gt_error trouble;
    bool chosen = gt_kernel_choose(&kernel, &trouble) == GT_OK;
    json_t *kernels = json_array();
    for (int index = 0; gt_kernel_at(index); index++) {
        kernels = gt_json_append(kernels, json_string(gt_kernel_at(index)->name));
    }
    json_t *checks = json_pack("[oo]", check("glasstree", true, GT_VERSION),
                               check("kernel", chosen, chosen ? kernel->name : trouble.message));
    json_t *more[] = {check_libraries(), check_python()};
    gt_text summary = {0};
    for (int i = 0; i < GT_COUNT(more); i++) {
        summary.failed |= json_array_extend(checks, more[i]) != 0;
        json_decref(more[i]);
    }
    bool healthy = true;
    for (size_t i = 0; i < json_array_size(checks); i++) {
        const json_t *item = json_array_get(checks, i);
        bool ok = json_is_true(json_object_get(item, "ok"));
        bool required = json_is_true(json_object_get(item, "required"));
        healthy &= ok || !required;
        gt_text_add(&summary, "%-8s %-10s %s\n",
                    ok         ? "ok"
                    : required ? "FAILED"
                               : "missing",
                    gt_json_get_text(item, "name"), gt_json_get_text(item, "detail"));
    }
    json_t *values =
        json_pack("{sb ss so so so}", "ok", healthy, "version", GT_VERSION, "kernel",
                  gt_json_text(chosen ? kernel->name : NULL), "kernels", kernels, "checks", checks);
    return gt_result_create(values, &summary, result, error);
}

gt_status gt_serve(const gt_options *options, gt_error *error) {
    gt_settings settings;
    gt_settings_read(&settings, GT_SERVE, options);
    gt_arena arena = {0};
    const char *arguments[] = {
        gt_arena_format(&arena, "--bind=%s", settings.server.bind),
        gt_arena_format(&arena, "--allow=%s", settings.server.allow ? settings.server.allow : ""),
        gt_arena_format(&arena, "--key=%s", settings.server.key ? settings.server.key : ""),
        gt_arena_format(&arena, "--clients=%s",
                        settings.server.clients ? settings.server.clients : ""),
        NULL};
    gt_status status = gt_arena_check(&arena, error);
    status = status == GT_OK ? gt_python_exec("server", arguments, error) : status;
    gt_arena_free(&arena);
    return status;
}
