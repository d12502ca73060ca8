/* The command `serve`: replaces this process by the Python server of Gymnasium tasks. */
#include <glasstree/system.h>

#include "bridge/python.h"
#include "config/settings.h"

/* The server takes every flag, with an empty value for an option that is not set. */
static const char *format_flag(gt_arena *arena, const char *name, const char *value) {
    return gt_arena_format(arena, "--%s=%s", name, value ? value : "");
}

gt_status gt_serve(const gt_options *options, gt_error *error) {
    gt_settings settings;
    gt_settings_read(&settings, GT_SERVE, options);
    gt_arena arena = {0};
    const char *const arguments[] = {
        format_flag(&arena, "bind", settings.server.bind),
        format_flag(&arena, "allow", settings.server.allow),
        format_flag(&arena, "key", settings.server.key),
        format_flag(&arena, "clients", settings.server.clients),
        NULL,
    };
    gt_status status = gt_arena_check(&arena, error);
    if (status == GT_OK) {
        status = gt_python_exec("server", arguments, error);
    }
    gt_arena_free(&arena);
    return status;
}
