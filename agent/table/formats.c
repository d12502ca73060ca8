#include "table/formats.h"

#include "base/error.h"

#include <string.h>
#include <strings.h>

/* python/glasstree/table_files.py has a reader for each of both kinds. */
static const char *const FORMATS_WITH_LINES[] = {".csv.gz", ".tsv.gz", ".txt.gz", ".xlsx"};
static const char *const FORMATS_WITH_RECORDS[] = {".npz", ".npy", ".parquet", ".feather",
                                                   ".jsonl"};

static bool has_extension(const char *path, const char *extension) {
    return strlen(path) >= strlen(extension) &&
           strcasecmp(path + strlen(path) - strlen(extension), extension) == 0;
}

static bool has_any_extension(const char *path, const char *const *extensions, int count) {
    for (int i = 0; i < count; i++) {
        if (has_extension(path, extensions[i])) {
            return true;
        }
    }
    return false;
}

bool gt_has_lines(const char *path) {
    return !has_any_extension(path, FORMATS_WITH_RECORDS, GT_COUNT(FORMATS_WITH_RECORDS));
}

bool gt_needs_conversion(const char *path) {
    return !gt_has_lines(path) ||
           has_any_extension(path, FORMATS_WITH_LINES, GT_COUNT(FORMATS_WITH_LINES));
}

bool gt_is_array_archive(const char *path) {
    return has_extension(path, ".npz");
}
