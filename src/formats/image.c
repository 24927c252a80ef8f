#include "formats/image.h"

#include "base/limits.h"
#include "base/text.h"
#include "formats/cubin.h"
#include "formats/decompress.h"
#include "formats/intermediate.h"
#include "formats/ptx.h"

#include <stdlib.h>
#include <string.h>

typedef struct visitor {
    kf_kernel_visitor visit; /* NULL: only describe */
    void *context;
    kf_image_summary *summary; /* with `visit`: for what else shows */
} visitor;

static kf_status read_elf(kf_range bytes, kf_image *image, visitor kernels, kf_error *error) {
    kf_elf elf;
    kf_status status = kf_elf_open(bytes, &elf, error);
    const bool is_amd = elf.header.machine == KF_EM_AMDGPU;
    if (status == KF_OK && !is_amd && elf.header.machine != KF_EM_CUDA)
        status = KF_DAMAGED(error, "an image is an ELF file, but not one for a GPU");
    if (status == KF_OK && is_amd)
        image->target = kf_amdgpu_target(&elf.header);
    else if (status == KF_OK)
        status = kf_cubin_describe(&elf, image, error);
    if (status == KF_OK && kernels.visit)
        status = (is_amd ? kf_amdgpu_kernels : kf_cubin_kernels)(&elf, kernels.visit, kernels.context, error);
    if (status == KF_OK && kernels.visit && !is_amd)
        status = kf_cubin_needs_link(&elf, &kernels.summary->needs_link, error);
    kf_elf_close(&elf);
    return status;
}

static kf_status read_ptx(kf_range bytes, kf_image *image, visitor kernels, kf_error *error) {
    kf_view text;
    KF_TRY(kf_view_open(bytes, 0, bytes.size, "PTX", &text, error));
    kf_status status = kf_ptx_describe(&text, image, error);
    if (status == KF_OK && kernels.visit)
        status = kf_ptx_kernels(&text, kernels.visit, kernels.context, &kernels.summary->needs_link, error);
    kf_view_close(&text);
    return status;
}

kf_status kf_image_describe(kf_range bytes, kf_image *image, kf_error *error) {
    *image = (kf_image){.offset = bytes.offset, .stored_size = bytes.size, .size = bytes.size};
    uint8_t start[4];
    KF_TRY(kf_read_start(bytes, start, sizeof start, error));
    if (memcmp(start, KF_ELF_MAGIC, 4) == 0)
        return read_elf(bytes, image, (visitor){0}, error);
    bool is_ptx;
    KF_TRY(kf_ptx_fills(bytes, &is_ptx, error));
    if (is_ptx)
        return read_ptx(bytes, image, (visitor){0}, error);
    if (memcmp(start, KF_BITCODE_MAGIC, 4) == 0)
        image->target.kind = KF_CODE_BITCODE;
    image->opaque = true;
    return KF_OK;
}

kf_status kf_image_read(const kf_source *source, const kf_image *image, void *out, kf_error *error) {
    kf_range stored;
    KF_TRY(kf_slice(kf_range_of(source), image->offset, image->stored_size, "an image", &stored, error));
    if (image->opaque && image->compression != KF_COMPRESSION_NONE)
        return KF_FAIL(error, KF_ERROR_UNSUPPORTED, "the image is scrambled or of an unknown kind");
    if (image->concatenated && image->compression == KF_COMPRESSION_LZ4)
        return kf_decompress_lz4_part(stored, image->bundle_offset, out, (size_t)image->size, error);
    if (image->bundle_offset || image->concatenated)
        return kf_decompress_part(stored, image->bundle_offset, out, (size_t)image->size, error);
    return kf_decompress(image->compression, stored, out, (size_t)image->size, error);
}

kf_status kf_image_kernels(const kf_source *source, const kf_image *image, kf_kernel_visitor visit,
                           void *context, kf_image_summary *summary, kf_error *error) {
    if (image->opaque || !kf_can_decompress(image->compression))
        return KF_FAIL(error, KF_ERROR_UNSUPPORTED, "the image's kernels cannot be listed");
    kf_range bytes;
    KF_TRY(kf_slice(kf_range_of(source), image->offset, image->stored_size, "an image", &bytes, error));
    kf_status status = KF_OK;
    void *buffer = NULL;
    kf_source decompressed;
    if (image->compression != KF_COMPRESSION_NONE) {
        buffer = malloc((size_t)image->size + 1);
        status = buffer ? kf_image_read(source, image, buffer, error) : KF_FAIL_MEMORY(error);
        decompressed = kf_source_of_memory(buffer, (size_t)image->size);
        bytes = kf_range_of(&decompressed);
    }
    kf_image own = {0};
    kf_image_summary unwanted = {0};
    summary = summary ? summary : &unwanted;
    if (status == KF_OK)
        status = (image->target.kind == KF_CODE_PTX ? read_ptx : read_elf)(
            bytes, &own, (visitor){visit, context, summary}, error);
    free(buffer);
    summary->toolkit = own.toolkit;
    return status;
}

typedef struct name_list {
    kf_text names, bodies;
} name_list;

static kf_status add_name(void *context, const kf_kernel *kernel, kf_error *error) {
    name_list *list = context;
    kf_text_add_bytes(&list->names, kernel->name, strlen(kernel->name) + 1);
    kf_text_add_bytes(&list->bodies, &(char){(char)kernel->body}, 1);
    if (list->names.size > KF_MAX_TABLE_BYTES)
        return KF_FAIL(error, KF_ERROR_LIMIT, "an image's kernel names are past the limit for one table");
    return list->names.failed || list->bodies.failed ? KF_FAIL_MEMORY(error) : KF_OK;
}

kf_status kf_image_summarise(const kf_source *source, const kf_image *image, kf_image_summary *summary,
                             kf_error *error) {
    *summary = (kf_image_summary){.legibility = image->opaque ? KF_ILLEGIBLE : KF_ILLEGIBLE_HERE};
    name_list list = {0};
    kf_image_summary found = {0};
    const kf_status status = kf_image_kernels(source, image, add_name, &list, &found, error);
    if (status == KF_OK) {
        *summary = (kf_image_summary){KF_LEGIBLE,      found.toolkit,    list.bodies.size,
                                      list.names.data, list.bodies.data, found.needs_link};
    } else {
        kf_text_free(&list.names);
        kf_text_free(&list.bodies);
    }
    return status == KF_ERROR_UNSUPPORTED ? KF_OK : status;
}
