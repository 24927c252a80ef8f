#include "formats/cudart.h"

#include "base/array.h"
#include "base/words.h"
#include "formats/search.h"

#include <string.h>

/* A static runtime states no version, but it names the driver functions that it looks up, and each
 * release adds some. Newest first. */
static const struct {
    const char *function;
    int runtime;
} arrivals[] = {
    {"cuFuncGetParamCount", 13020},   {"cuCtxGetDevice_v2", 13000},
    {"nvcudart_hybrid64.dll", 13000}, /* on Windows, a shim that loads the rest from the driver */
    {"cuMemcpyBatchAsync", 12080},    {"cuGraphAddNode_v2", 12030},
    {"cuGetProcAddress_v2", 12000},
};

/* auditwheel and delvewheel put a hash into the name: libcudart-9335f6a2.so.12. */
static int version_of_import(const char *name) {
    int major;
    int minor = 0;
    if (kf_skip_word(&name, "cudart64_") && kf_skip_number(&name, &major))
        return major >= 50 ? major / 10 * 1000 + major % 10 * 10 : major * 1000;
    const char *version = kf_skip_word(&name, "libcudart") ? strstr(name, ".so.") : NULL;
    if (!version || !kf_skip_word(&version, ".so.") || !kf_skip_number(&version, &major))
        return 0;
    if (kf_skip_word(&version, "."))
        kf_skip_number(&version, &minor);
    return major < 100 && minor < 100 ? major * 1000 + minor * 10 : 0;
}

void kf_cudart_note_import(const char *library, kf_binary_info *info) {
    const char *name = library;
    kf_skip_word(&name, "lib");
    if (kf_skip_word(&name, "nvrtc") || kf_skip_word(&name, "nvjitlink") || kf_skip_word(&name, "hiprtc")) {
        info->compiles_at_run_time = true;
    } else if (kf_skip_word(&name, "omptarget.so.")) {
        kf_skip_number(&name, &info->openmp_runtime);
    } else if (kf_skip_word(&name, "cudart")) {
        info->runtime_linkage = KF_LINKAGE_DYNAMIC;
        info->runtime = KF_MAX(info->runtime, version_of_import(library));
    }
}

const char *kf_cudart_mark_to_seek(const kf_binary_info *info) {
    if (info->runtime_linkage != KF_LINKAGE_NONE)
        return NULL;
    return info->format == KF_FORMAT_PE ? KF_CUDART_WINDOWS_MARK : KF_CUDART_MARK;
}

kf_status kf_cudart_look_in(kf_range range, uint64_t offset, const uint8_t *bytes, size_t size,
                            kf_binary_info *info, kf_error *error) {
    const char *mark = kf_cudart_mark_to_seek(info);
    if (!mark)
        return KF_OK;
    const size_t hit = kf_search(bytes, size, mark, strlen(mark));
    if (hit == size)
        return KF_OK;
    const uint64_t start = kf_range_skip_gap(range, offset + hit - KF_MIN(offset + hit, KF_CUDART_REACH));
    const uint64_t end = KF_MIN(offset + hit + KF_CUDART_REACH, range.size);
    kf_view around;
    KF_TRY(kf_view_open(range, start, end - start, "the CUDA runtime's strings", &around, error));
    info->runtime_linkage = KF_LINKAGE_STATIC;
    for (size_t i = 0; i < KF_COUNT(arrivals) && !info->runtime; i++)
        if (kf_search(around.bytes, around.size, arrivals[i].function, strlen(arrivals[i].function)) <
            around.size)
            info->runtime = arrivals[i].runtime;
    kf_view_close(&around);
    return KF_OK;
}
