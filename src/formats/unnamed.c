#include "formats/hosts.h"

#include "formats/bundle.h"
#include "formats/elf.h"
#include "formats/fatbin.h"
#include "formats/image.h"
#include "formats/offload.h"
#include "formats/search.h"
#include "formats/sections.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Programs that read these formats hold the magic numbers too, so failure is normal; but not without end. */
enum { MAX_FALSE_STARTS = 1000, LONG_FALSE_START = 250 };

static kf_status read_offload_run(kf_range range, uint64_t *at, kf_module model, kf_contents *contents,
                                  kf_error *error) {
    uint64_t end = *at;
    for (uint64_t next = end; kf_range_holds(range, next, 16); next = kf_align(end, 8)) {
        uint8_t header[16];
        KF_TRY(kf_read(range, next, header, sizeof header, "an offload binary", error));
        const uint64_t size = kf_u64(header + 8);
        if (memcmp(header, KF_OFFLOAD_MAGIC, 4) != 0 || size < sizeof header ||
            !kf_range_holds(range, next, size))
            break;
        end = next + size;
    }
    const kf_range run = {range.source, range.offset + *at, end - *at};
    *at = end;
    return kf_offload_read_all(run, model, contents, error);
}

static const struct container {
    const char *magic;
    size_t magic_size;
    kf_status (*read)(kf_range range, uint64_t *at, kf_module model, kf_contents *contents, kf_error *error);
} containers[] = {
    {KF_BUNDLE_MAGIC, sizeof KF_BUNDLE_MAGIC - 1, kf_bundle_read},
    {KF_COMPRESSED_BUNDLE_MAGIC "\1\0\1", 7, kf_bundle_read},
    {KF_COMPRESSED_BUNDLE_MAGIC "\2\0\1", 7, kf_bundle_read},
    {KF_COMPRESSED_BUNDLE_MAGIC "\3\0\1", 7, kf_bundle_read},
    {KF_OFFLOAD_MAGIC "\1\0\0\0", 8, read_offload_run},
    {KF_OFFLOAD_MAGIC "\2\0\0\0", 8, read_offload_run},
};

static kf_status search_for(const struct container *container, kf_window *window, kf_contents *contents,
                            kf_error *error) {
    uint64_t false_starts = 0;
    for (uint64_t at = 0;;) {
        KF_TRY(kf_window_find(window, &at, container->magic, container->magic_size, error));
        if (at == window->range.size)
            return KF_OK;
        const uint64_t start = at;
        const size_t before = contents->modules.count;
        const kf_status status = container->read(window->range, &at, (kf_module){0}, contents, error);
        if (status == KF_ERROR_MEMORY || status == KF_ERROR_IO)
            return status;
        while (status != KF_OK && contents->modules.count > before)
            kf_contents_drop_module(contents);
        if (contents->modules.count > before)
            continue;
        /* One that took long to fail counts for more. */
        false_starts += 1 + (at - start) / (window->range.size / LONG_FALSE_START + 1);
        if (false_starts > MAX_FALSE_STARTS)
            return KF_FAIL(error, KF_ERROR_LIMIT, "it is past the limit of %d false containers",
                           MAX_FALSE_STARTS);
        at = start + 1;
    }
}

kf_status kf_unnamed_search(kf_range range, kf_contents *contents, kf_error *error) {
    kf_status status = kf_section_search(range, (kf_module){.role = KF_ROLE_UNREGISTERED}, contents, error);
    kf_window window = {.range = range};
    for (size_t i = 0; status == KF_OK && i < KF_COUNT(containers); i++)
        status = search_for(&containers[i], &window, contents, error);
    kf_window_close(&window);
    return status;
}

static kf_status is_relocatable(kf_range file, const kf_contents *contents, const kf_module *module,
                                bool *answer, kf_error *error) {
    KF_TRY(kf_fatbin_has_relocatable_ptx(file, module, answer, error));
    const int sample = kf_module_sample(contents, module);
    if (*answer || sample < 0)
        return KF_OK;
    const kf_image *image = &kf_module_images(contents, module)[sample];
    *answer = image->target.kind == KF_CODE_LTO;
    if (image->opaque || image->target.kind != KF_CODE_SASS || image->size < KF_ELF_HEADER_SIZE)
        return KF_OK;
    uint8_t *bytes = malloc((size_t)image->size);
    const kf_status status = bytes ? kf_image_read(file.source, image, bytes, error) : KF_FAIL_MEMORY(error);
    kf_elf_header header;
    *answer = status == KF_OK && kf_elf_parse_header(bytes, &header) && header.type == KF_ET_REL;
    free(bytes);
    return status == KF_ERROR_UNSUPPORTED ? KF_OK : status;
}

kf_status kf_unnamed_find_roles(kf_range file, const kf_wrappers *wrappers, kf_contents *contents,
                                kf_error *error) {
    bool all_followed = true;
    bool any_linked = false;
    for (size_t i = 0; i < wrappers->count; i++) {
        const kf_wrapper *wrapper = &wrappers->items[i];
        kf_module *module = kf_contents_module_at(contents, wrapper->fatbin);
        if (module)
            module->role = KF_ROLE_REGISTERED;
        else if (wrapper->fatbin)
            return KF_DAMAGED(error, "there should be a whole fatbin at offset %" PRIu64, wrapper->fatbin);
        all_followed = all_followed && (module || wrapper->pointer);
        any_linked = any_linked || wrapper->linked;
    }
    for (size_t i = 0; i < contents->modules.count; i++) {
        kf_module *module = &contents->modules.items[i];
        /* Counting a module is the cautious guess. */
        if (!all_followed && module->format != KF_FORMAT_PTX)
            module->role = KF_ROLE_REGISTERED;
        bool relocatable = false;
        if (any_linked && module->format == KF_FORMAT_FATBIN && module->role == KF_ROLE_REGISTERED)
            KF_TRY(is_relocatable(file, contents, module, &relocatable, error));
        if (relocatable)
            module->role = KF_ROLE_LINK_INPUT;
    }
    return KF_OK;
}
