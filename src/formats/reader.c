#include "formats/reader.h"

#include "base/array.h"
#include "base/limits.h"
#include "formats/file.h"
#include "formats/search.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

kf_source kf_source_of_memory(const void *bytes, size_t size) {
    return (kf_source){.size = size, .descriptor = -1, .extent_count = 1, .only_extent = {0, size, bytes}};
}

kf_status kf_source_open(const char *path, kf_source *source, kf_error *error) {
    *source = (kf_source){.descriptor = -1};
    return kf_file_open(path, &source->descriptor, &source->size, error);
}

static bool is_file(const kf_source *source) {
    return source->descriptor >= 0 || source->provider;
}

void kf_source_close(kf_source *source) {
    if (source->descriptor >= 0 && !source->is_borrowed)
        kf_file_close(source->descriptor);
    if (source->provider && source->provider->close)
        source->provider->close(source->provider_context);
    source->provider = NULL;
    source->descriptor = -1;
}

void kf_range_read_ahead(kf_range range, bool wanted) {
    if (range.source->descriptor >= 0 && range.size > 4 * (uint64_t)KF_WINDOW_SIZE)
        kf_file_read_ahead(range.source->descriptor, wanted);
}

void kf_range_prefetch(kf_range range, uint64_t offset, uint64_t size) {
    if (range.source->descriptor >= 0 && offset < range.size)
        kf_file_prefetch(range.source->descriptor, range.source->start + range.offset + offset,
                         KF_MIN(size, range.size - offset));
}

kf_source kf_source_of_range(kf_range range) {
    if (!is_file(range.source))
        return kf_source_of_memory(range.source->only_extent.bytes + range.offset, (size_t)range.size);
    kf_source part = *range.source;
    part.start += range.offset;
    part.size = range.size;
    return part;
}

kf_status kf_slice(kf_range whole, uint64_t offset, uint64_t size, const char *what, kf_range *part,
                   kf_error *error) {
    if (!kf_range_holds(whole, offset, size))
        return KF_FAIL(error, KF_ERROR_DAMAGED,
                       "cut short or damaged: %s should take %" PRIu64 " bytes at offset %" PRIu64
                       ", but the data ends at %" PRIu64,
                       what, size, whole.offset + offset, whole.offset + whole.size);
    *part = (kf_range){whole.source, whole.offset + offset, size};
    return KF_OK;
}

/* The first extent that ends after `offset`, or NULL. */
static const kf_extent *extent_from(const kf_source *source, uint64_t offset) {
    const kf_extent *extents = source->extents ? source->extents : &source->only_extent;
    size_t low = 0;
    size_t high = source->extent_count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (extents[middle].offset + extents[middle].size <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low < source->extent_count ? &extents[low] : NULL;
}

uint64_t kf_range_skip_gap(kf_range range, uint64_t offset) {
    if (is_file(range.source))
        return KF_MIN(offset, range.size);
    const kf_extent *extent = extent_from(range.source, range.offset + offset);
    return extent ? KF_MIN(KF_MAX(extent->offset, range.offset + offset) - range.offset, range.size)
                  : range.size;
}

/* Views memory from the start of `part` to the end of its extent. */
static kf_status locate(kf_range part, const char *what, kf_view *view, kf_error *error) {
    const kf_extent *extent = extent_from(part.source, part.offset);
    if (part.size == 0 && (!extent || extent->offset > part.offset)) {
        *view = (kf_view){(const uint8_t *)"", 0, NULL};
        return KF_OK;
    }
    if (!extent || extent->offset > part.offset || part.size > extent->offset + extent->size - part.offset)
        return KF_FAIL(error, KF_ERROR_UNSUPPORTED, "%s is not in memory", what);
    const size_t skipped = (size_t)(part.offset - extent->offset);
    *view = (kf_view){extent->bytes + skipped, extent->size - skipped, NULL};
    return KF_OK;
}

static kf_status read_file(kf_range part, void *out, size_t size, kf_error *error) {
    const kf_source *source = part.source;
    return source->provider ? source->provider->read(source->provider_context, source->start + part.offset,
                                                     out, size, error)
                            : kf_file_read(source->descriptor, source->start + part.offset, out, size, error);
}

kf_status kf_read(kf_range range, uint64_t offset, void *out, size_t size, const char *what,
                  kf_error *error) {
    kf_range part;
    KF_TRY(kf_slice(range, offset, size, what, &part, error));
    if (is_file(part.source))
        return read_file(part, out, size, error);
    kf_view view;
    KF_TRY(locate(part, what, &view, error));
    memcpy(out, view.bytes, size);
    return KF_OK;
}

kf_status kf_read_start(kf_range range, void *out, size_t size, kf_error *error) {
    memset(out, 0, size);
    return kf_read(range, 0, out, (size_t)KF_MIN(size, range.size), "the first bytes", error);
}

kf_status kf_read_string(kf_range range, uint64_t offset, char *out, size_t size, kf_error *error) {
    kf_range rest;
    KF_TRY(kf_slice(range, offset, 1, "a string", &rest, error));
    rest.size = range.size - offset;
    if (!is_file(range.source)) {
        kf_view view;
        KF_TRY(locate((kf_range){rest.source, rest.offset, 1}, "a string", &view, error));
        rest.size = KF_MIN(rest.size, view.size);
    }
    out[size - 1] = '\0';
    return kf_read_start(rest, out, size - 1, error);
}

kf_status kf_view_open(kf_range range, uint64_t offset, uint64_t size, const char *what, kf_view *view,
                       kf_error *error) {
    *view = (kf_view){0};
    kf_range part;
    KF_TRY(kf_slice(range, offset, size, what, &part, error));
    if (size > KF_MAX_IMAGE_BYTES)
        return KF_FAIL(error, KF_ERROR_LIMIT, "%s would take more than the limit of %" PRIu64 " MiB", what,
                       KF_MAX_IMAGE_BYTES / KF_MIB);
    if (!is_file(part.source)) {
        KF_TRY(locate(part, what, view, error));
        view->size = (size_t)size;
        return KF_OK;
    }
    uint8_t *copy = malloc((size_t)size + 1);
    if (!copy)
        return KF_FAIL_MEMORY(error);
    const kf_status status = read_file(part, copy, (size_t)size, error);
    if (status == KF_OK)
        *view = (kf_view){copy, (size_t)size, copy};
    else
        free(copy);
    return status;
}

void kf_view_close(kf_view *view) {
    free(view->owned);
    *view = (kf_view){0};
}

const char *kf_view_string(const kf_view *view, uint64_t offset) {
    if (offset >= view->size)
        return NULL;
    const uint8_t *start = view->bytes + offset;
    const bool ends = view->bytes[view->size - 1] == 0 || memchr(start, 0, view->size - (size_t)offset);
    return ends ? (const char *)start : NULL;
}

kf_status kf_window_at(kf_window *window, uint64_t offset, size_t needed, size_t wanted, const char *what,
                       kf_view *view, kf_error *error) {
    kf_range part;
    KF_TRY(kf_slice(window->range, offset, needed, what, &part, error));
    const size_t size = (size_t)KF_MIN(KF_MAX(needed, wanted), window->range.size - offset);
    if (!is_file(part.source)) {
        KF_TRY(locate(part, what, view, error));
        view->size = KF_MIN(view->size, size);
        return KF_OK;
    }
    kf_extent *held = &window->held;
    if (!held->bytes || offset < held->offset || offset + needed > held->offset + held->size) {
        if (!window->buffer)
            window->buffer = malloc(KF_WINDOW_SIZE);
        if (!window->buffer)
            return KF_FAIL_MEMORY(error);
        *held = (kf_extent){0};
        const size_t filled = KF_MIN(size, KF_WINDOW_SIZE);
        KF_TRY(read_file(part, window->buffer, filled, error));
        *held = (kf_extent){offset, filled, window->buffer};
    }
    const size_t skipped = (size_t)(offset - held->offset);
    *view = (kf_view){held->bytes + skipped, held->size - skipped, NULL};
    return KF_OK;
}

void kf_window_close(kf_window *window) {
    free(window->buffer);
    *window = (kf_window){0};
}

kf_status kf_window_find(kf_window *window, uint64_t *offset, const char *needle, size_t needle_size,
                         kf_error *error) {
    while ((*offset = kf_range_skip_gap(window->range, *offset)) + needle_size <= window->range.size) {
        kf_view view;
        const kf_status status =
            kf_window_at(window, *offset, needle_size, KF_WINDOW_SIZE, "data", &view, error);
        if (status == KF_ERROR_UNSUPPORTED) { /* a gap is about to start */
            ++*offset;
            continue;
        }
        KF_TRY(status);
        const size_t hit = kf_search(view.bytes, view.size, needle, needle_size);
        *offset += hit < view.size ? hit : view.size - (needle_size - 1);
        if (hit < view.size)
            return KF_OK;
    }
    *offset = window->range.size;
    return KF_OK;
}

kf_status kf_window_skip_padding(kf_window *window, uint64_t *offset, kf_error *error) {
    /* Most padding is absent, and the short read then also serves the header that follows. */
    size_t wanted = KF_HEADER_READ;
    while ((*offset = kf_range_skip_gap(window->range, *offset)) < window->range.size) {
        kf_view view;
        KF_TRY(kf_window_at(window, *offset, 1, wanted, "padding", &view, error));
        size_t zeros = 0;
        while (zeros < view.size && view.bytes[zeros] == 0)
            zeros++;
        *offset += zeros;
        if (zeros < view.size)
            break;
        wanted = KF_MIN(wanted * 8, KF_WINDOW_SIZE);
    }
    return KF_OK;
}

kf_status kf_skip_padding(kf_range range, uint64_t *offset, kf_error *error) {
    kf_window window = {.range = range};
    const kf_status status = kf_window_skip_padding(&window, offset, error);
    kf_window_close(&window);
    return status;
}
