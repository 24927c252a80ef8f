/* The one bounds-checked reader. Every format takes its bytes through a kf_range. */
#ifndef KF_FORMATS_READER_H
#define KF_FORMATS_READER_H

#include "base/error.h"

typedef struct kf_extent {
    uint64_t offset;
    size_t size;
    const uint8_t *bytes;
} kf_extent;

struct kf_range;

/* How many bytes at the start of `range` hold the start of none of `needles`, a list that ends with NULL. It
 * may say too few. */
typedef uint64_t kf_fast_search(void *context, struct kf_range range, const char *const *needles);

typedef struct kf_gunzipped {
    size_t size;
    uint64_t consumed;
    bool ended;
} kf_gunzipped;

/* Decodes the gzip stream that starts `stored`, until it ends or `room` bytes are written. libkernfit has no
 * such decoder of its own. */
typedef kf_status kf_gunzip(struct kf_range stored, void *out, size_t room, kf_gunzipped *result,
                            kf_error *error);

/* Gives the bytes of a file that lies on no disk as it is, such as one in a compressed image. */
typedef struct kf_provider {
    kf_status (*read)(void *context, uint64_t offset, void *out, size_t size, kf_error *error);
    void (*close)(void *context); /* may be NULL */
} kf_provider;

/* A file, or memory. Memory has gaps where a process has nothing mapped.
 * Reading from a gap gives KF_ERROR_UNSUPPORTED. */
typedef struct kf_source {
    uint64_t size;
    int descriptor;           /* -1 for memory */
    uint64_t start;           /* where in that file it starts, as a member of an archive does */
    const kf_extent *extents; /* ascending; those that touch are joined */
    size_t extent_count;
    kf_extent only_extent;       /* used when `extents` is NULL */
    kf_fast_search *fast_search; /* may be NULL */
    void *fast_search_context;
    kf_gunzip *gunzip;           /* may be NULL */
    const kf_provider *provider; /* in place of the descriptor; else NULL */
    void *provider_context;
    bool is_borrowed; /* so closing it leaves the descriptor open */
} kf_source;

typedef struct kf_range {
    const kf_source *source;
    uint64_t offset, size;
} kf_range;

/* Bytes in memory, which `owned` holds when they had to be copied. */
typedef struct kf_view {
    const uint8_t *bytes;
    size_t size;
    void *owned;
} kf_view;

/* A sliding view, which saves system calls when reads are close together. */
typedef struct kf_window {
    kf_range range;
    kf_extent held;
    uint8_t *buffer;
} kf_window;

/* A short read covers a container's header, an entry's, and the start of its payload. */
enum { KF_HEADER_READ = 320, KF_WINDOW_SIZE = 128 * 1024 };

kf_source kf_source_of_memory(const void *bytes, size_t size);

/* Opens a regular file. A FIFO or device is refused without blocking. */
kf_status kf_source_open(const char *path, kf_source *source, kf_error *error);
void kf_source_close(kf_source *source);

/* Headers lie far apart, so reading ahead of them only fetches code that is never looked at. It helps where a
 * long range is read in order. This changes nothing for memory, or for a short range. */
void kf_range_read_ahead(kf_range range, bool wanted);

/* Starts to read the part of these bytes that lies in the range, so that a later read need not wait. */
void kf_range_prefetch(kf_range range, uint64_t offset, uint64_t size);

/* A range without gaps as a source of its own, so that offsets count from its start. Do not close it. */
kf_source kf_source_of_range(kf_range range);

static inline kf_range kf_range_of(const kf_source *source) {
    return (kf_range){source, 0, source->size};
}

static inline bool kf_range_holds(kf_range range, uint64_t offset, uint64_t size) {
    return offset <= range.size && size <= range.size - offset;
}

/* `what` names the bytes in an error: "the section headers". */
kf_status kf_slice(kf_range whole, uint64_t offset, uint64_t size, const char *what, kf_range *part,
                   kf_error *error);
kf_status kf_read(kf_range range, uint64_t offset, void *out, size_t size, const char *what, kf_error *error);

/* Reads up to `size` bytes from the start, and pads with zeros. */
kf_status kf_read_start(kf_range range, void *out, size_t size, kf_error *error);

/* Reads the string at `offset`, cut to fit `size`. */
kf_status kf_read_string(kf_range range, uint64_t offset, char *out, size_t size, kf_error *error);

/* Views up to KF_MAX_IMAGE_BYTES. On failure the view is empty. */
kf_status kf_view_open(kf_range range, uint64_t offset, uint64_t size, const char *what, kf_view *view,
                       kf_error *error);
void kf_view_close(kf_view *view);

/* The string at `offset`; NULL unless it ends inside the view. */
const char *kf_view_string(const kf_view *view, uint64_t offset);

/* Gives at least `needed` bytes from `offset` on. When it must read, it reads `wanted`. */
kf_status kf_window_at(kf_window *window, uint64_t offset, size_t needed, size_t wanted, const char *what,
                       kf_view *view, kf_error *error);
void kf_window_close(kf_window *window);

/* The first offset from `offset` on that is in no gap; the range's size when there is none. */
uint64_t kf_range_skip_gap(kf_range range, uint64_t offset);

/* Moves `*offset` to the next `needle`, or to the end of the range. */
kf_status kf_window_find(kf_window *window, uint64_t *offset, const char *needle, size_t needle_size,
                         kf_error *error);

/* Steps `*offset` over zeros and gaps. */
kf_status kf_window_skip_padding(kf_window *window, uint64_t *offset, kf_error *error);
kf_status kf_skip_padding(kf_range range, uint64_t *offset, kf_error *error);

static inline uint16_t kf_u16(const uint8_t *bytes) {
    return (uint16_t)(bytes[0] | bytes[1] << 8);
}

static inline uint32_t kf_u32(const uint8_t *bytes) {
    return kf_u16(bytes) | (uint32_t)kf_u16(bytes + 2) << 16;
}

static inline uint64_t kf_u64(const uint8_t *bytes) {
    return kf_u32(bytes) | (uint64_t)kf_u32(bytes + 4) << 32;
}

static inline uint64_t kf_align(uint64_t offset, uint64_t alignment) {
    return (offset + alignment - 1) / alignment * alignment;
}

#define KF_DAMAGED(error, ...) KF_FAIL(error, KF_ERROR_DAMAGED, "damaged: " __VA_ARGS__)

#endif
