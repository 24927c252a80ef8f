#include "runtime/embedded.h"

#include <kernfit/startup.h>

#include <stdlib.h>

/* Makes the segments the binary's source. The contents own the list, as they do their strings. */
static bool map_source(const kf_mapped *mapped, kf_binary *binary) {
    kf_extent *extents = calloc(mapped->segment_count, sizeof *extents);
    if (!extents || !KF_PUSH(binary->contents.strings, (char *)extents)) {
        free(extents);
        return false;
    }
    kf_source *source = &binary->source;
    for (size_t i = 0; i < mapped->segment_count; i++) {
        const kf_segment *segment = &mapped->segments[i];
        const uint64_t offset = (uintptr_t)segment->start - kf_mapped_base(mapped);
        if (i && offset == source->size)
            extents[source->extent_count - 1].size += segment->size;
        else
            extents[source->extent_count++] = (kf_extent){offset, segment->size, segment->start};
        source->size = offset + segment->size;
    }
    source->extents = extents;
    return true;
}

static kf_status fill(const kf_mapped *mapped, kf_binary *binary, kf_error *error) {
    kf_contents *contents = &binary->contents;
    contents->info = mapped->info;
    binary->path = kf_contents_keep_string(contents, mapped->path);
    if (!binary->path || !map_source(mapped, binary))
        return KF_FAIL_MEMORY(error);
    KF_TRY(kf_registered_read(mapped, binary, error));
    if (contents->modules.count)
        KF_TRY(kf_static_runtime_find(mapped, contents, error));
    return kf_binary_finish(binary, error);
}

typedef struct reading {
    const void *address;
    kf_embedded_visitor visit; /* NULL: keep the binary */
    void *context;
    kf_binary *kept;
    bool found;
} reading;

static kf_status read_mapped(void *context, const kf_mapped *mapped, kf_error *error) {
    reading *read = context;
    read->found = true;
    kf_binary *binary = kf_binary_new((kf_source){.descriptor = -1}, mapped->info.format);
    kf_status status = binary ? fill(mapped, binary, error) : KF_FAIL_MEMORY(error);
    if (status == KF_OK && !read->visit) {
        read->kept = binary;
        return KF_OK;
    }
    if (status == KF_OK && (read->address || binary->contents.modules.count))
        status = read->visit(read->context, binary, error);
    if (status != KF_OK)
        kf_error_prefix(error, "%s", mapped->path);
    kf_binary_close(binary);
    return status;
}

static kf_status read_process(reading *read, kf_error *error) {
    KF_TRY(kf_process_visit(read->address, read_mapped, read, error));
    if (read->found)
        return KF_OK;
    return KF_FAIL(error, KF_ERROR_ARGUMENT,
                   "the address lies in no loaded binary; give that of a function or a static object");
}

kf_status kf_embedded_visit(const void *address, kf_embedded_visitor visit, void *context, kf_error *error) {
    return read_process(&(reading){.address = address, .visit = visit, .context = context}, error);
}

kf_status kf_binary_from_address(const void *address, kf_binary **binary, kf_error *error) {
    if (!address || !binary)
        return KF_FAIL(error, KF_ERROR_ARGUMENT,
                       "kf_binary_from_address needs an address and a place for its result");
    reading read = {.address = address};
    const kf_status status = read_process(&read, error);
    *binary = read.kept;
    return status;
}

void kf_embedded_keep(kf_binary *binary, const void *const *fatbins, size_t count) {
    kf_contents *contents = &binary->contents;
    const uintptr_t base = (uintptr_t)binary->source.extents[0].bytes;
    bool is_linked = false;
    for (size_t i = 0; i < count; i++) {
        if (!fatbins[i])
            return;
        const kf_module *own = kf_contents_module_at(contents, (uintptr_t)fatbins[i] - base);
        is_linked |= !own || own->role != KF_ROLE_REGISTERED;
    }
    size_t kept = 0;
    for (size_t m = 0; m < contents->modules.count; m++) {
        const kf_module *module = &contents->modules.items[m];
        bool is_kept = is_linked && module->role != KF_ROLE_REGISTERED;
        for (size_t i = 0; i < count && !is_kept; i++)
            is_kept = (uintptr_t)fatbins[i] - base == module->offset;
        if (is_kept)
            contents->modules.items[kept++] = *module;
    }
    contents->info.module_count = contents->modules.count = kept;
}
