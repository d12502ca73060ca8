/* The version of the library that is loaded, which may differ from that of the caller's headers. */
#include <glasstree/system.h>

const char *gt_version(void) {
    return GT_VERSION;
}
