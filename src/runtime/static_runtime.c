#include "runtime/embedded.h"

#include "formats/cudart.h"

#include <stdlib.h>

enum { WORD = sizeof(uint64_t), STEP = 256 * 1024, LONGEST_MARK = 32 };

typedef struct search {
    uint64_t *copy; /* room for a step and the reach on both sides */
    kf_binary_info *info;
    kf_error *error;
} search;

/* Looks for the runtime's mark between `first` and `end`, in a copy that also holds what lies around it. */
static kf_status search_step(const search *in, const uint8_t *bytes, size_t size, size_t first, size_t end) {
    const size_t from = first - KF_MIN(first, KF_CUDART_REACH);
    const size_t to = KF_MIN(end + KF_CUDART_REACH, size);
    for (size_t at = from; at < to; at += WORD)
        in->copy[(at - from) / WORD] = kf_peek(bytes + at);
    const kf_source source = kf_source_of_memory(in->copy, to - from);
    return kf_cudart_look_in(kf_range_of(&source), first - from, (const uint8_t *)in->copy + (first - from),
                             KF_MIN(end + LONGEST_MARK, to) - first, in->info, in->error);
}

/* Backwards, since the runtime is linked last. */
static kf_status search_part(const search *in, const kf_segment *segment, uintptr_t start, uintptr_t end) {
    start = (uintptr_t)kf_align(KF_MAX(start, (uintptr_t)segment->start), WORD);
    end = KF_MIN(end, (uintptr_t)segment->start + segment->file_size) / WORD * WORD;
    if (start >= end)
        return KF_OK;
    const uint8_t *bytes = segment->start + (start - (uintptr_t)segment->start);
    for (size_t left = end - start; left && !in->info->runtime_linkage; left -= KF_MIN(left, STEP))
        KF_TRY(search_step(in, bytes, end - start, left - KF_MIN(left, STEP), left));
    return KF_OK;
}

static kf_status search_constants(const search *in, const kf_mapped *mapped, const kf_contents *contents) {
    const uintptr_t first = kf_mapped_base(mapped) + (uintptr_t)contents->modules.items[0].offset;
    const kf_image *last =
        contents->images.count ? &contents->images.items[contents->images.count - 1] : NULL;
    const uintptr_t end =
        last ? kf_mapped_base(mapped) + (uintptr_t)(last->offset + last->stored_size) : first;
    const kf_segment *with_modules = kf_mapped_segment(mapped, first, 1);
    /* Some linkers put constants, and so the modules too, in the segment of the code. */
    for (size_t i = mapped->segment_count; i--;) {
        const kf_segment *segment = &mapped->segments[i];
        if (!segment->writable && (!segment->executable || segment == with_modules))
            KF_TRY(search_part(in, segment, 0, first));
    }
    return search_part(in, with_modules, end, UINTPTR_MAX);
}

kf_status kf_static_runtime_find(const kf_mapped *mapped, kf_contents *contents, kf_error *error) {
    if (contents->info.runtime_linkage != KF_LINKAGE_NONE)
        return KF_OK;
    const search in = {malloc(STEP + 2 * KF_CUDART_REACH), &contents->info, error};
    const kf_status status = in.copy ? search_constants(&in, mapped, contents) : KF_FAIL_MEMORY(error);
    free(in.copy);
    return status;
}
