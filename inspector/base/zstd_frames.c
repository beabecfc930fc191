#include "base/zstd_frames.h"

#include <zstd.h>

enum { LEVEL = 1 };

struct ZstdPacker {
    ZSTD_CCtx *context;
    GByteArray *frame;
};

ZstdPacker *zstd_packer_new(void) {
    return g_memdup2(&(ZstdPacker){ZSTD_createCCtx(), g_byte_array_new()}, sizeof(ZstdPacker));
}

void zstd_packer_free(ZstdPacker *packer) {
    ZSTD_freeCCtx(packer->context);
    g_byte_array_unref(packer->frame);
    g_free(packer);
}

const void *zstd_pack(ZstdPacker *packer, const void *bytes, size_t *size, GError **error) {
    GByteArray *frame = g_byte_array_set_size(packer->frame, ZSTD_compressBound(*size));
    if (packer->context)
        *size = ZSTD_compressCCtx(packer->context, frame->data, frame->len, bytes, *size, LEVEL);
    if (packer->context && !ZSTD_isError(*size))
        return frame->data;
    return fail_null(error, ERROR_FAILED, "there is not enough memory to compress");
}

bool zstd_append(PrivateFile *file, const void *bytes, size_t size, GError **error) {
    g_autoptr(ZstdPacker) packer = zstd_packer_new();
    const void *frame = zstd_pack(packer, bytes, &size, error);
    return frame && private_file_append(file, frame, size, error);
}
