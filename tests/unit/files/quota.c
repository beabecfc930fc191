#include "base/cgroup_cpu.h"
#include "files/folder.h"
#include "suite.h"

#include <sys/stat.h>

START_TEST(the_smallest_quota_above_a_group_counts) {
    g_autoptr(Folder) root = g_dir_make_tmp(NULL, NULL);
    file_put(root, "pod/app/cpu.max", "max 100000\n");
    ck_assert(cpu_quota_parse("0::/pod/app\n", NULL, root).cpus == 0);
    file_put(root, "pod/cpu.max", "25000 50000\n");
    file_put(root, "pod/cpu.stat", "usage_usec 9\nnr_throttled 2\nthrottled_usec 700\n");
    CpuQuota quota = cpu_quota_parse("0::/pod/app\n", NULL, root);
    ck_assert(quota.cpus == 0.5 && quota.period_us == 50000 && quota.throttled_us == 700);
    ck_assert(cpu_quota_stretch_ms(quota, 10, 2) == 40);
    file_put(root, "pod/app/cpu.max", "25000 100000\n");
    ck_assert(cpu_quota_parse("0::/pod/app\n", NULL, root).cpus == 0.25);
    g_autofree char *fifo = g_build_filename(root, "cpu.max", NULL);
    ck_assert_int_eq(mkfifo(fifo, 0600), 0);
    file_put(root, "pod/app/cpu.max", "25000 0\n");
    ck_assert(cpu_quota_parse("0::/pod/app\n", NULL, root).cpus == 0.5);
}
END_TEST

START_TEST(version_1_wins_where_it_has_the_controller) {
    const char *membership = "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n0::/\n";
    g_autoptr(Folder) root = g_dir_make_tmp(NULL, NULL);
    file_put(root, "cpu.max", "1000 100000\n");
    file_put(root, "cpu/cpu.cfs_period_us", "100000\n");
    file_put(root, "cpu/cpu.cfs_quota_us", "-1\n");
    ck_assert(cpu_quota_parse(membership, NULL, root).cpus == 0);
    file_put(root, "cpu/cpu.cfs_quota_us", "150000\n");
    file_put(root, "cpu/cpu.stat", "nr_periods 4\nthrottled_time 3000\n");
    CpuQuota quota = cpu_quota_parse(membership, NULL, root);
    ck_assert(quota.cpus == 1.5 && quota.throttled_us == 3 && cpu_quota_stretch_ms(quota, 10, 1) == 10);
}
END_TEST

START_TEST(only_a_group_that_holds_both_processes_is_shared) {
    g_autoptr(Folder) root = g_dir_make_tmp(NULL, NULL);
    file_put(root, "pod/cpu.max", "200000 100000\n");
    file_put(root, "pod/sidecar/cpu.max", "50000 100000\n");
    ck_assert(cpu_quota_parse("0::/pod/sidecar\n", "0::/pod/sidecar\n", root).cpus == 0.5);
    ck_assert(cpu_quota_parse("0::/pod/sidecar\n", "0::/pod/app\n", root).cpus == 2);
    ck_assert(cpu_quota_parse("0::/pod/sidecar\n", "0::/podium\n", root).cpus == 0);
    file_put(root, "cpu.max", "10000 100000\n");
    ck_assert(cpu_quota_parse("0::/\n", "0::/../app\n", root).cpus == 0);
}
END_TEST

Suite *suite_make(void) {
    return suite_of("quota", (const TTest *[]){the_smallest_quota_above_a_group_counts,
                                               version_1_wins_where_it_has_the_controller,
                                               only_a_group_that_holds_both_processes_is_shared, NULL});
}
