#include "runtime/embedded.h"

#include "base/limits.h"
#include "formats/fatbin.h"
#include "formats/hosts.h"

#include <stdlib.h>

enum { WORD = sizeof(uint64_t), WRAPPER_INPUTS = 16 };

/* Wrappers share one section. Once it is found, bulk data such as cuBLASLt's 96 MB is not worth a search. */
#define BULK_SEGMENT (16 * KF_MIB)

static uint64_t word_of(const char *text) {
    return kf_u64((const uint8_t *)text);
}

/* Whether these words are a wrapper. Any data may hold its magic number, but not with a pointer to a fatbin
 * in the same binary. */
static bool parse_wrapper(const kf_mapped *mapped, const uint8_t *words, kf_wrapper *wrapper) {
    const uint64_t version = kf_peek(words) >> 32;
    const uintptr_t pointer = (uintptr_t)kf_peek(words + KF_WRAPPER_POINTER);
    const uint8_t *fatbin = kf_mapped_bytes(mapped, pointer, KF_FATBIN_HEADER_SIZE);
    *wrapper = (kf_wrapper){(uintptr_t)words - kf_mapped_base(mapped), pointer,
                            pointer - kf_mapped_base(mapped), version == KF_WRAPPER_LINKED};
    return (version == KF_WRAPPER_PLAIN || version == KF_WRAPPER_LINKED) && fatbin && pointer % WORD == 0 &&
           kf_peek(fatbin) == word_of(KF_FATBIN_SIGNATURE);
}

static bool search_segment(const kf_mapped *mapped, const kf_segment *segment, kf_wrappers *wrappers) {
    const uint32_t magic = kf_u32((const uint8_t *)KF_WRAPPER_MAGIC);
    const size_t size = segment->file_size;
    for (size_t at = -(uintptr_t)segment->start % WORD; at + KF_WRAPPER_SIZE <= size; at += WORD) {
        kf_wrapper wrapper;
        if ((uint32_t)kf_peek(segment->start + at) == magic &&
            parse_wrapper(mapped, segment->start + at, &wrapper) && !KF_PUSH(*wrappers, wrapper))
            return false;
    }
    return true;
}

static int compare_fatbins(const void *a, const void *b) {
    const uint64_t left = ((const kf_wrapper *)a)->fatbin;
    const uint64_t right = ((const kf_wrapper *)b)->fatbin;
    return (left > right) - (left < right);
}

static kf_status find_wrappers(const kf_mapped *mapped, kf_wrappers *wrappers, kf_error *error) {
    for (int writable = 1; writable >= 0; writable--)
        for (size_t i = 0; i < mapped->segment_count; i++) {
            const kf_segment *segment = &mapped->segments[i];
            const bool wanted = segment->may_hold_wrappers && segment->writable == writable &&
                                !(wrappers->count && segment->file_size > BULK_SEGMENT);
            if (wanted && !search_segment(mapped, segment, wrappers))
                return KF_FAIL_MEMORY(error);
        }
    if (wrappers->count)
        qsort(wrappers->items, wrappers->count, sizeof(kf_wrapper), compare_fatbins);
    return KF_OK;
}

static kf_status read_modules(const kf_wrappers *wrappers, kf_binary *binary, kf_error *error) {
    kf_window window = {.range = kf_range_of(&binary->source)};
    kf_status status = KF_OK;
    for (size_t i = 0; status == KF_OK && i < wrappers->count; i++) {
        uint64_t offset = wrappers->items[i].fatbin;
        if (i == 0 || offset != wrappers->items[i - 1].fatbin)
            status = kf_fatbin_read(&window, &offset, (kf_module){0}, &binary->contents, NULL, error);
    }
    kf_window_close(&window);
    return status == KF_ERROR_UNSUPPORTED ? KF_DAMAGED(error, "a fatbin runs past the binary's memory")
                                          : status;
}

/* The wrapper of a device link points to a list of its inputs, which their constructors fill in. */
static void mark_listed_inputs(const kf_mapped *mapped, const kf_wrapper *link, kf_contents *contents) {
    const uint8_t *words = mapped->segments[0].start + link->offset;
    for (uintptr_t slot = (uintptr_t)kf_peek(words + WRAPPER_INPUTS); slot % WORD == 0; slot += WORD) {
        const void *entry = kf_mapped_bytes(mapped, slot, WORD);
        kf_module *input =
            entry ? kf_contents_module_at(contents, kf_peek(entry) - kf_mapped_base(mapped)) : NULL;
        if (!input)
            return;
        input->role = KF_ROLE_LINK_INPUT;
    }
}

/* Settles one module's role by its contents, as if it were alone in a file with a device link. */
static kf_status is_input(const kf_binary *binary, size_t index, bool *answer, kf_error *error) {
    kf_module module = binary->contents.modules.items[index];
    kf_wrapper wrapper = {.fatbin = module.offset, .linked = true};
    const kf_wrappers wrappers = {&wrapper, 1, 1};
    kf_contents alone = binary->contents;
    alone.modules.items = &module;
    alone.modules.count = 1;
    if (module.role == KF_ROLE_REGISTERED)
        KF_TRY(kf_unnamed_find_roles(kf_range_of(&binary->source), &wrappers, &alone, error));
    *answer = module.role == KF_ROLE_LINK_INPUT;
    return KF_OK;
}

/* Before the constructors have run, only contents tell, and that costs a decompression. But the inputs have
 * a section of their own, so they form one run at an end of the modules, which bisection finds. */
static kf_status mark_inputs_towards(kf_binary *binary, size_t link, size_t end, kf_error *error) {
    bool found;
    KF_TRY(is_input(binary, end, &found, error));
    if (!found)
        return KF_OK;
    size_t input = end;
    for (size_t other = link; KF_MAX(input, other) - KF_MIN(input, other) > 1;) {
        const size_t middle = (input + other) / 2;
        KF_TRY(is_input(binary, middle, &found, error));
        *(found ? &input : &other) = middle;
    }
    for (size_t i = KF_MIN(input, end); i <= KF_MAX(input, end); i++)
        binary->contents.modules.items[i].role = KF_ROLE_LINK_INPUT;
    return KF_OK;
}

static kf_status find_roles(const kf_mapped *mapped, const kf_wrappers *wrappers, kf_binary *binary,
                            kf_error *error) {
    kf_contents *contents = &binary->contents;
    kf_module *link = NULL;
    for (size_t i = 0; i < wrappers->count; i++) {
        if (!wrappers->items[i].linked)
            continue;
        mark_listed_inputs(mapped, &wrappers->items[i], contents);
        link = kf_contents_module_at(contents, wrappers->items[i].fatbin);
        link->role = KF_ROLE_DEVICE_LINKED;
    }
    if (!link)
        return KF_OK;
    const size_t index = (size_t)(link - contents->modules.items);
    KF_TRY(mark_inputs_towards(binary, index, 0, error));
    return mark_inputs_towards(binary, index, contents->modules.count - 1, error);
}

kf_status kf_registered_read(const kf_mapped *mapped, kf_binary *binary, kf_error *error) {
    kf_wrappers wrappers = {0};
    kf_status status = find_wrappers(mapped, &wrappers, error);
    if (status == KF_OK)
        status = read_modules(&wrappers, binary, error);
    if (status == KF_OK)
        status = find_roles(mapped, &wrappers, binary, error);
    free(wrappers.items);
    return status;
}
