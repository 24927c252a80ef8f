/* The binaries loaded in this process. Each operating system has its own process_*.c. */
#ifndef KF_RUNTIME_PROCESS_H
#define KF_RUNTIME_PROCESS_H

#include <kernfit/binary.h>

/* Readable memory of a binary: an ELF segment or a PE section. */
typedef struct kf_segment {
    const uint8_t *start;
    size_t size;
    size_t file_size; /* the part that came from the file; the rest started as zeros */
    bool writable, executable;
    bool may_hold_wrappers;
} kf_segment;

typedef struct kf_mapped {
    const char *path;
    kf_binary_info info; /* its format and soname, and what kf_cudart_note_import makes of its imports */
    const kf_segment *segments; /* ascending, and at least one */
    size_t segment_count;
} kf_mapped;

/* The binary cannot be unloaded during the call, which must not load or unload any other. Any status but
 * KF_OK ends the listing, and is passed on. */
typedef kf_status (*kf_mapped_visitor)(void *context, const kf_mapped *mapped, kf_error *error);

/* Visits the binary that holds `address`, if there is one; with NULL, all of them. */
kf_status kf_process_visit(const void *address, kf_mapped_visitor visit, void *context, kf_error *error);

#ifndef _WIN32
/* Where the function or object at `address` is really defined, if the program only stands in for it. */
const void *kf_process_definition_of(const void *address);
#endif

/* The segment that holds `size` bytes at `address`; NULL when none does. */
static inline const kf_segment *kf_mapped_segment(const kf_mapped *mapped, uintptr_t address, size_t size) {
    for (size_t i = 0; i < mapped->segment_count; i++) {
        const kf_segment *segment = &mapped->segments[i];
        const uintptr_t offset = address - (uintptr_t)segment->start;
        if (offset <= segment->size && size <= segment->size - offset)
            return segment;
    }
    return NULL;
}

/* The same bytes as a pointer, or NULL. */
static inline const void *kf_mapped_bytes(const kf_mapped *mapped, uintptr_t address, size_t size) {
    const kf_segment *segment = kf_mapped_segment(mapped, address, size);
    return segment ? segment->start + (address - (uintptr_t)segment->start) : NULL;
}

/* Reads an aligned word of memory that belongs to no object of ours. A search passes over the padding
 * between a program's variables, and over variables that other threads write. */
__attribute__((no_sanitize("address", "thread"))) static inline uint64_t kf_peek(const void *address) {
    return *(const volatile uint64_t *)address;
}

#endif
