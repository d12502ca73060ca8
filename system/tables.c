/* gt_options_allow_binary_tables(): has the Python package turn such tables into CSV. */
#include <glasstree/system.h>

#include "bridge/python.h"
#include "config/table_converter.h"

#include <errno.h>
#include <string.h>

static gt_status convert_into(const char *path, const char *copy, gt_progress_listener listener,
                              FILE **stream, gt_error *error) {
    const char *const arguments[] = {path, copy, NULL};
    const gt_status status = gt_python_run("table_files", arguments, listener, error);
    if (status == GT_FAILED) {
        return GT_BAD_INPUT; /* Like a text file that cannot be read, it is the user's to mend. */
    }
    GT_TRY(status);
    *stream = fopen(copy, "rbe");
    if (!*stream) {
        return GT_FAIL(error, "cannot read the temporary copy of %s: %s; check /tmp", path,
                       strerror(errno));
    }
    return GT_OK;
}

/* The copy lives until the stream is closed. */
static gt_status convert_with_python(const char *path, gt_progress_listener listener, FILE **stream,
                                     gt_error *error) {
    gt_unnamed_file copy;
    GT_TRY(gt_unnamed_files_open(&copy, 1, error));
    const gt_status status = convert_into(path, copy.path.text, listener, stream, error);
    gt_unnamed_files_close(&copy, 1);
    return status;
}

void gt_options_allow_binary_tables(gt_options *options) {
    gt_options_set_table_converter(options, convert_with_python);
}
