#include "formats/identify.h"

#include "formats/bundle.h"
#include "formats/elf.h"
#include "formats/fatbin.h"
#include "formats/intermediate.h"
#include "formats/kpack.h"
#include "formats/offload.h"
#include "formats/pe.h"
#include "formats/ptx.h"

#include <string.h>

static bool starts_with(const uint8_t *bytes, size_t size, const char *magic) {
    return size >= strlen(magic) && memcmp(bytes, magic, strlen(magic)) == 0;
}

kf_format kf_identify(const uint8_t *bytes, size_t size) {
    if (starts_with(bytes, size, KF_ELF_MAGIC)) {
        const unsigned machine = size >= 20 ? kf_u16(bytes + 18) : 0;
        if (machine == KF_EM_CUDA)
            return KF_FORMAT_CUBIN;
        if (machine == KF_EM_AMDGPU)
            return KF_FORMAT_AMDGPU;
        const bool big_endian = size > 5 && bytes[5] == 2;
        return big_endian ? KF_FORMAT_UNKNOWN : KF_FORMAT_ELF;
    }
    if (starts_with(bytes, size, KF_FATBIN_MAGIC))
        return KF_FORMAT_FATBIN;
    if (starts_with(bytes, size, KF_OFFLOAD_MAGIC))
        return KF_FORMAT_OFFLOAD;
    if (starts_with(bytes, size, KF_BUNDLE_MAGIC) ||
        (starts_with(bytes, size, KF_COMPRESSED_BUNDLE_MAGIC) && (size < 6 || bytes[5] == 0)))
        return KF_FORMAT_BUNDLE;
    if (starts_with(bytes, size, KF_KPACK_MAGIC) && size >= 8 && bytes[7] == 0)
        return KF_FORMAT_KPACK;
    if (starts_with(bytes, size, KF_BITCODE_MAGIC) || starts_with(bytes, size, KF_LTO_IR_MAGIC) ||
        starts_with(bytes, size, KF_TILE_IR_MAGIC))
        return KF_FORMAT_INTERMEDIATE;
    if (kf_pe_is_at(bytes, size))
        return KF_FORMAT_PE;
    if (kf_coff_is_at(bytes, size))
        return KF_FORMAT_COFF;
    return kf_ptx_is_at(bytes, size) ? KF_FORMAT_PTX : KF_FORMAT_UNKNOWN;
}

const char *kf_format_name(kf_format format) {
    static const char *const names[] = {
        [KF_FORMAT_UNKNOWN] = "unknown",
        [KF_FORMAT_ELF] = "elf",
        [KF_FORMAT_PE] = "pe",
        [KF_FORMAT_COFF] = "coff",
        [KF_FORMAT_FATBIN] = "fatbin",
        [KF_FORMAT_CUBIN] = "cubin",
        [KF_FORMAT_PTX] = "ptx",
        [KF_FORMAT_OFFLOAD] = "offload",
        [KF_FORMAT_BUNDLE] = "bundle",
        [KF_FORMAT_AMDGPU] = "amdgpu",
        [KF_FORMAT_TARGETS] = "targets",
        [KF_FORMAT_KPACK] = "kpack",
        [KF_FORMAT_INTERMEDIATE] = "intermediate",
    };
    return names[format];
}
