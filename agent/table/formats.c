#include "table/formats.h"

#include "base/error.h"

#include <string.h>
#include <strings.h>

/* python/glasstree/table_files.py has a reader for each. */
static const char *const CONVERTED_EXTENSIONS[] = {".npz", ".npy", ".parquet", ".feather",
                                                   ".jsonl"};

static bool has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

bool gt_needs_conversion(const char *path) {
    for (int i = 0; i < GT_COUNT(CONVERTED_EXTENSIONS); i++) {
        if (has_extension(path, CONVERTED_EXTENSIONS[i])) {
            return true;
        }
    }
    return false;
}

bool gt_is_array_archive(const char *path) {
    return has_extension(path, ".npz");
}
