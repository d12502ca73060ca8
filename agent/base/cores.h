/* How many cores this process may use. */
#ifndef GT_BASE_CORES_H
#define GT_BASE_CORES_H

/* Returns the least of the cores in the affinity mask and the CPU quota. */
int gt_core_count(void);

/* Returns the least CPU quota of the process's cgroups and their ancestors, rounded up to whole
 * cores, or INT_MAX without one. `root` is put before every path, and is "" for the real files. */
int gt_core_quota(const char *root);

#endif
