// A temporary folder of mock files, which goes with its variable.
#pragma once

#include "suite.h"

#include <ftw.h>
#include <stdio.h>

static inline int entry_remove(const char *path, const struct stat *status G_GNUC_UNUSED, int kind G_GNUC_UNUSED,
                               struct FTW *place G_GNUC_UNUSED) {
    return remove(path);
}

typedef char Folder;

static inline void folder_remove(Folder *folder) {
    nftw(folder, entry_remove, 8, FTW_DEPTH | FTW_PHYS);
    g_free(folder);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Folder, folder_remove)

static inline void file_put(const char *root, const char *name, const char *content) {
    g_autofree char *path = g_build_filename(root, name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700);
    ck_assert(g_file_set_contents_full(path, content, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}
