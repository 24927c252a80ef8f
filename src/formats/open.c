/* From a file of any format to a binary. */
#include "formats/binary.h"

#include "formats/bundle.h"
#include "formats/fatbin.h"
#include "formats/hosts.h"
#include "formats/identify.h"
#include "formats/image.h"
#include "formats/intermediate.h"
#include "formats/kpack.h"
#include "formats/offload.h"
#include "formats/pe.h"
#include "formats/ptx.h"

static kf_status read_loose_image(kf_range file, kf_binary *binary, kf_error *error) {
    kf_contents *contents = &binary->contents;
    kf_image image;
    KF_TRY(kf_image_describe(file, &image, error));
    KF_TRY(kf_contents_add_module(
        contents, (kf_module){.format = contents->info.format, .offset = file.offset}, error));
    KF_TRY(kf_contents_add_image(contents, image, error));
    /* No container states its size, so only reading it shows that it is whole. */
    const kf_image_summary *summary;
    return kf_binary_summary(binary, 0, &summary, error);
}

static kf_status read_contents(kf_range file, kf_binary *binary, kf_error *error) {
    uint8_t start[KF_IDENTIFY_SIZE];
    KF_TRY(kf_read_start(file, start, sizeof start, error));
    kf_contents *contents = &binary->contents;
    contents->info.format = kf_identify(start, (size_t)KF_MIN(file.size, sizeof start));
    bool is_ptx = false;
    if (contents->info.format == KF_FORMAT_UNKNOWN)
        KF_TRY(kf_ptx_fills(file, &is_ptx, error));
    if (is_ptx)
        contents->info.format = KF_FORMAT_PTX;
    switch (contents->info.format) {
    case KF_FORMAT_ELF: return kf_host_elf_read(file, contents, error);
    case KF_FORMAT_PE:
    case KF_FORMAT_COFF: return kf_pe_read(file, contents, error);
    case KF_FORMAT_FATBIN: return kf_fatbin_read_all(file, (kf_module){0}, contents, error);
    case KF_FORMAT_OFFLOAD: return kf_offload_read_all(file, (kf_module){0}, contents, error);
    case KF_FORMAT_BUNDLE: return kf_bundle_read_all(file, (kf_module){0}, contents, error);
    case KF_FORMAT_KPACK: return kf_kpack_read(file, NULL, contents, error);
    case KF_FORMAT_INTERMEDIATE: return kf_intermediate_read(file, contents, error);
    case KF_FORMAT_CUBIN:
    case KF_FORMAT_AMDGPU:
    case KF_FORMAT_PTX: return read_loose_image(file, binary, error);
    default:
        return KF_FAIL(error, KF_ERROR_UNSUPPORTED, "%s",
                       file.size ? "it is in no format that kernfit reads" : "it is empty");
    }
}

kf_status kf_binary_from_range(kf_range range, const char *path, kf_binary **binary, kf_error *error) {
    *binary = NULL;
    kf_binary *made = kf_binary_new(*range.source, KF_FORMAT_UNKNOWN);
    if (!made)
        return KF_FAIL_MEMORY(error);
    range.source = &made->source;
    made->file_offset = range.offset;
    made->file_size = range.size;
    made->path = path ? kf_contents_keep_string(&made->contents, path) : NULL;
    kf_range_read_ahead(range, false);
    const kf_status status = path && !made->path ? KF_FAIL_MEMORY(error) : read_contents(range, made, error);
    kf_range_read_ahead(range, true);
    return kf_binary_hand_out(made, status, binary, error);
}

kf_status kf_binary_open(const char *path, kf_binary **binary, kf_error *error) {
    *binary = NULL;
    kf_source source;
    KF_TRY(kf_source_open(path, &source, error));
    const kf_status status = kf_binary_from_range(kf_range_of(&source), path, binary, error);
    if (status == KF_OK)
        (*binary)->owns_source = true;
    else
        kf_source_close(&source);
    return status;
}

kf_status kf_binary_from_named_memory(const void *bytes, size_t size, const char *name, kf_binary **binary,
                                      kf_error *error) {
    const kf_source source = kf_source_of_memory(bytes, size);
    return kf_binary_from_range(kf_range_of(&source), name, binary, error);
}

kf_status kf_binary_from_memory(const void *bytes, size_t size, kf_binary **binary, kf_error *error) {
    return kf_binary_from_named_memory(bytes, size, NULL, binary, error);
}
