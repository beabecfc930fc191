#include "base/bulk.h"
#include "base/cgroup.h"
#include "base/private_file.h"
#include "files/folder.h"
#include "suite.h"

static void memory_expect(const char *root, const char *membership, CgroupMemory expected) {
    CgroupMemory found;
    ck_assert_int_eq(cgroup_memory_parse(membership, root, &found), expected.usage != 0);
    ck_assert_uint_eq(found.limit, expected.limit);
    ck_assert_uint_eq(found.usage, expected.usage);
    ck_assert_uint_eq(found.reclaimable, expected.reclaimable);
    ck_assert_uint_eq(found.before_kill, expected.before_kill ?: UINT64_MAX);
}

START_TEST(the_group_with_the_least_left_counts) {
    g_autoptr(Folder) root = g_dir_make_tmp(NULL, NULL);
    file_put(root, "pod/app/memory.max", "max\n");
    file_put(root, "pod/app/memory.current", "100\n");
    memory_expect(root, "0::/pod/app\n", (CgroupMemory){0, 100, 0, 0});
    file_put(root, "pod/memory.max", "1000\n");
    file_put(root, "pod/memory.current", "900\n");
    file_put(root, "pod/memory.stat", "anon 1\nactive_file 7\ninactive_file 300\n");
    memory_expect(root, "0::/pod/app\n", (CgroupMemory){1000, 900, 300, 407});
    file_put(root, "pod/app/memory.max", "200\n");
    memory_expect(root, "0::/pod/app\n", (CgroupMemory){200, 100, 0, 100});
    memory_expect(root, "0::/elsewhere\n", (CgroupMemory){0});
    memory_expect(root, "", (CgroupMemory){0});
}
END_TEST

START_TEST(a_container_under_version_1_finds_its_group_at_the_top) {
    static const char membership[] = "5:cpu,cpuacct:/docker/a\n4:hugetlb,memory:/docker/a\n0::/\n";
    g_autoptr(Folder) root = g_dir_make_tmp(NULL, NULL);
    file_put(root, "memory/memory.limit_in_bytes", "9223372036854771712\n");
    file_put(root, "memory/memory.usage_in_bytes", "50\n");
    memory_expect(root, membership, (CgroupMemory){0, 50, 0, 0});
    file_put(root, "memory/memory.limit_in_bytes", "80\n");
    file_put(root, "memory/memory.stat", "cache 1\ninactive_file 2\ntotal_inactive_file 20\n");
    memory_expect(root, membership, (CgroupMemory){80, 50, 20, 50});
}
END_TEST

START_TEST(version_1_shows_the_limit_of_a_group_that_is_out_of_sight) {
    g_autoptr(Folder) root = g_dir_make_tmp(NULL, NULL);
    file_put(root, "memory/memory.limit_in_bytes", "9223372036854771712\n");
    file_put(root, "memory/memory.usage_in_bytes", "50\n");
    file_put(root, "memory/memory.stat", "cache 1\nhierarchical_memory_limit 70\nhierarchical_memsw_limit 90\n");
    memory_expect(root, "4:memory:/pod/app\n", (CgroupMemory){70, 50, 0, 20});
}
END_TEST

START_TEST(memory_high_is_a_limit_that_does_not_kill) {
    g_autoptr(Folder) root = g_dir_make_tmp(NULL, NULL);
    file_put(root, "memory.max", "max\n");
    file_put(root, "memory.high", "700\n");
    file_put(root, "memory.current", "600\n");
    memory_expect(root, "0::/\n", (CgroupMemory){700, 600, 0, 0});
    file_put(root, "memory.max", "1000\n");
    memory_expect(root, "0::/\n", (CgroupMemory){700, 600, 0, 400});
}
END_TEST

START_TEST(dirty_page_cache_is_not_free) {
    g_autoptr(Folder) root = g_dir_make_tmp(NULL, NULL);
    file_put(root, "memory.max", "1000\n");
    file_put(root, "memory.current", "1000\n");
    file_put(root, "memory.stat",
             "file_mapped 50\nfile_dirty 200\nfile_writeback 30\ninactive_file 300\nactive_file 100\n");
    memory_expect(root, "0::/\n", (CgroupMemory){1000, 1000, 70, 120});
}
END_TEST

START_TEST(an_array_keeps_its_content_and_grows_by_zeros) {
    static const size_t sizes[] = {10, 5000, 100, 3 << 20, 20 << 20, (1 << 20) + 1, 1 << 20, 7, 5 << 20, 0, 3};
    g_auto(Bulk) bulk = {0};
    for (size_t i = 0, before = 0; i < G_N_ELEMENTS(sizes); before = sizes[i++]) {
        ck_assert(bulk_resize(&bulk, sizes[i], NULL, NULL));
        size_t wrong = 0;
        for (size_t at = 0; at < sizes[i]; at++) {
            wrong += ((char *)bulk.data)[at] != (at < before);
            ((char *)bulk.data)[at] = 1;
        }
        ck_assert_uint_eq(wrong, 0);
    }
    g_autoptr(GError) error = NULL;
    ck_assert(!bulk_resize(&bulk, 1ULL << 50, NULL, &error) && strstr(error->message, "--scratch"));
    ck_assert(!bulk_resize(&bulk, SIZE_MAX, NULL, NULL) && bulk.size == 3);
}
END_TEST

START_TEST(a_file_that_appears_meanwhile_is_not_replaced) {
    g_autoptr(Folder) root = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(root, "out", NULL);
    g_autoptr(PrivateFile) file = private_file_create(path, false, NULL);
    ck_assert(private_file_append(file, "ours", 4, NULL) && !g_file_test(path, G_FILE_TEST_EXISTS));
    file_put(root, "out", "theirs");
    g_autofree char *content = NULL;
    ck_assert(!private_file_publish(file, NULL) && g_file_get_contents(path, &content, NULL, NULL));
    ck_assert_str_eq(content, "theirs");
}
END_TEST

Suite *suite_make(void) {
    return suite_of("memory", (const TTest *[]){the_group_with_the_least_left_counts,
                                                a_container_under_version_1_finds_its_group_at_the_top,
                                                version_1_shows_the_limit_of_a_group_that_is_out_of_sight,
                                                memory_high_is_a_limit_that_does_not_kill, dirty_page_cache_is_not_free,
                                                an_array_keeps_its_content_and_grows_by_zeros,
                                                a_file_that_appears_meanwhile_is_not_replaced, NULL});
}
