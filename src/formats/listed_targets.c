/* A binary that exists only as a list of targets. */
#include "formats/binary.h"

#include "target/target_list.h"
#include "target/versions.h"

#include <stdlib.h>

static size_t count_of_kind(const kf_target_list *list, kf_code_kind kind) {
    size_t count = 0;
    for (size_t i = 0; i < list->targets.count; i++)
        count += list->targets.items[i].kind == kind;
    return count;
}

static kf_status add_images(const kf_target_list *list, kf_image model, kf_contents *contents,
                            kf_error *error) {
    KF_TRY(kf_contents_add_module(contents, (kf_module){.format = KF_FORMAT_TARGETS}, error));
    for (size_t i = 0; i < list->targets.count; i++) {
        kf_image image = model;
        image.target = list->targets.items[i];
        image.compression = list->compresses_with_zstd ? KF_COMPRESSION_ZSTD : model.compression;
        /* nvcc joins the images of each kind, and leaves a lone one as it is. */
        image.concatenated = list->concatenates && count_of_kind(list, image.target.kind) > 1;
        if (image.target.kind == KF_CODE_PTX && image.toolkit)
            image.ptx_version =
                kf_release_of_cuda(image.toolkit)->ptx + (image.toolkit > kf_newest_release()->cuda);
        KF_TRY(kf_contents_add_image(contents, image, error));
    }
    return KF_OK;
}

kf_status kf_binary_from_targets(const char *list, int toolkit, kf_compression compression,
                                 kf_binary **binary, kf_error *error) {
    *binary = NULL;
    kf_binary *made = kf_binary_new(kf_source_of_memory("", 0), KF_FORMAT_TARGETS);
    if (!made)
        return KF_FAIL_MEMORY(error);
    made->contents.info.runtime = toolkit;
    kf_target_list parsed;
    kf_status status = kf_target_list_parse(list, toolkit, &parsed, error);
    const kf_image model = {.compression = compression, .toolkit = toolkit, .opaque = true};
    if (status == KF_OK)
        status = add_images(&parsed, model, &made->contents, error);
    free(parsed.targets.items);
    return kf_binary_hand_out(made, status, binary, error);
}
