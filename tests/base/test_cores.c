/* Tests the CPU quota, on made-up files of /proc and /sys. */
#include "base/cores.h"
#include "support/check.h"

#include <limits.h>

static const char V2_MOUNTS[] = "22 1 8:1 / / rw - ext4 /dev/sda rw\n"
                                "30 22 0:26 / /sys/cg rw shared:4 - cgroup2 cgroup2 rw\n";

static void put(const gt_path *root, const char *folder, const char *name, const char *text) {
    const gt_path path = gt_path_join(root->text, folder);
    assert_ok(gt_folder_make(path.text, &trouble));
    write_text(gt_path_join(path.text, name).text, text);
}

static gt_path machine_with(const char *mounts, const char *cgroups) {
    const gt_path root = scratch_folder();
    put(&root, "proc/self", "mountinfo", mounts);
    put(&root, "proc/self", "cgroup", cgroups);
    return root;
}

TEST(the_least_quota_of_the_ancestors_counts_and_is_rounded_up) {
    const gt_path root = machine_with(V2_MOUNTS, "0::/pods/mine\n");
    put(&root, "sys/cg/pods/mine", "cpu.max", "max 100000\n");
    put(&root, "sys/cg/pods/other", "cpu.max", "100000 100000\n");
    assert_int_equal(gt_core_quota(root.text), INT_MAX);
    put(&root, "sys/cg/pods/mine", "cpu.max", "400000 100000\n");
    assert_int_equal(gt_core_quota(root.text), 4);
    put(&root, "sys/cg/pods", "cpu.max", "125000 50000\n");
    assert_int_equal(gt_core_quota(root.text), 3);
    put(&root, "sys/cg", "cpu.max", "1000 100000\n");
    assert_int_equal(gt_core_quota(root.text), 1);
}

TEST(a_container_of_version_1_sees_its_own_cgroup_at_the_mount) {
    const gt_path root =
        machine_with("31 22 0:27 /my\\040box /sys/set rw - cgroup cgroup rw,cpuset\n"
                     "32 22 0:28 /my\\040box /sys/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
                     "33 22 0:28 /my /sys/another rw - cgroup cgroup rw,cpu,cpuacct\n",
                     "5:cpuset:/elsewhere\n4:cpu,cpuacct:/my box/job\n0::/\n");
    const char *const folders[] = {"sys/set", "sys/another", "sys/cpu", "sys/cpu/job"};
    const char *const quotas[] = {"100000\n", "100000\n", "600000\n", "-1\n"};
    for (int i = 0; i < GT_COUNT(folders); i++) {
        put(&root, folders[i], "cpu.cfs_quota_us", quotas[i]);
        put(&root, folders[i], "cpu.cfs_period_us", "100000\n");
    }
    assert_int_equal(gt_core_quota(root.text), 6);
    put(&root, "sys/cpu/job", "cpu.cfs_quota_us", "150000\n");
    assert_int_equal(gt_core_quota(root.text), 2);
}

TEST(missing_or_odd_files_set_no_quota) {
    assert_int_equal(gt_core_quota(scratch_folder().text), INT_MAX);
    assert_int_equal(gt_core_quota(machine_with("1 2\n - \n1 2 3 4 5 6 - ", "0\n:").text), INT_MAX);
    const gt_path root = machine_with(V2_MOUNTS, "0::/\n");
    const char *const odd[] = {"", "100000", "100000 0", "0 100000", "99999999999999999999999 1"};
    for (int i = 0; i < GT_COUNT(odd); i++) {
        put(&root, "sys/cg", "cpu.max", odd[i]);
        assert_int_equal(gt_core_quota(root.text), INT_MAX);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(the_least_quota_of_the_ancestors_counts_and_is_rounded_up),
        CASE(a_container_of_version_1_sees_its_own_cgroup_at_the_mount),
        CASE(missing_or_odd_files_set_no_quota),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
