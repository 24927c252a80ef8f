/* The members come first, then their table, then a trailer. Numbers are big-endian. */
#include "archive/formats.h"

#include "archive/zlib_stream.h"
#include "base/array.h"
#include "base/limits.h"
#include "formats/search.h"

#include <stdlib.h>
#include <string.h>

#define TRAILER_MAGIC "MEI\014\013\012\013\016"

enum { TRAILER_SIZE = 88, ARCHIVE_SIZE_AT = 8, TABLE_AT = 12, TABLE_SIZE_AT = 16 };
enum { OFFSET_AT = 4, STORED_SIZE_AT = 8, COMPRESSED_AT = 16, TYPE_AT = 17, NAME_AT = 18 };
enum { LONGEST_SIGNATURE = 64 * 1024 }; /* which Windows puts after the archive */

typedef struct package {
    const kf_member_visitor *visitor;
    kf_range file;
    kf_view table;
    KF_ARRAY(const uint8_t *) entries;
} package;

static uint32_t big_u32(const uint8_t *bytes) {
    return __builtin_bswap32(kf_u32(bytes));
}

kf_status kf_find_pyinstaller(kf_range range, kf_range *archive, kf_error *error) {
    const uint64_t start = range.size - KF_MIN(range.size, LONGEST_SIGNATURE);
    kf_view tail;
    KF_TRY(kf_view_open(range, start, range.size - start, "the end of a program", &tail, error));
    *archive = (kf_range){0};
    for (size_t at = 0;
         (at += KF_SEARCH_TEXT(tail.bytes + at, tail.size - at, TRAILER_MAGIC)) + TRAILER_SIZE <= tail.size;
         at++) {
        const uint64_t end = start + at + TRAILER_SIZE;
        const uint32_t size = big_u32(tail.bytes + at + ARCHIVE_SIZE_AT);
        if (size >= TRAILER_SIZE && size <= end)
            *archive = (kf_range){range.source, range.offset + end - size, size};
    }
    kf_view_close(&tail);
    return KF_OK;
}

static kf_status list_entries(package *in, kf_error *error) {
    uint8_t trailer[TRAILER_SIZE];
    KF_TRY(kf_read(in->file, in->file.size - TRAILER_SIZE, trailer, sizeof trailer, "a trailer", error));
    if (big_u32(trailer + TABLE_SIZE_AT) > KF_MAX_TABLE_BYTES)
        return KF_FAIL(error, KF_ERROR_LIMIT, "its list of files is past the limit for one table");
    KF_TRY(kf_view_open(in->file, big_u32(trailer + TABLE_AT), big_u32(trailer + TABLE_SIZE_AT),
                        "PyInstaller's list of files", &in->table, error));
    uint64_t stored = 0;
    for (size_t at = 0, size; at < in->table.size; at += size) {
        const uint8_t *entry = in->table.bytes + at;
        size = in->table.size - at > NAME_AT ? big_u32(entry) : 0;
        if (size <= NAME_AT || size > in->table.size - at || !memchr(entry + NAME_AT, 0, size - NAME_AT) ||
            (stored += big_u32(entry + STORED_SIZE_AT)) > in->file.size)
            return KF_DAMAGED(error, "PyInstaller's list of files is not valid");
        /* Binaries, data, zip files and links. The rest is Python's bytecode, and options. */
        if (entry[TYPE_AT] && strchr("bxZn", entry[TYPE_AT]))
            KF_HEAP_APPEND(in->entries, entry);
    }
    return KF_OK;
}

static kf_status visit_entry(void *context, size_t index, kf_error *error) {
    const package *in = context;
    const uint8_t *entry = in->entries.items[index];
    kf_range stored;
    KF_TRY(kf_slice(in->file, big_u32(entry + OFFSET_AT), big_u32(entry + STORED_SIZE_AT), "a member",
                    &stored, error));
    char *name = kf_allocated(strdup((const char *)entry + NAME_AT));
    kf_use_forward_slashes(name);
    const kf_source in_place = kf_source_of_range(stored);
    kf_zlib_stream compressed = {.stored.range = stored};
    kf_stream data = {.pull = entry[COMPRESSED_AT] ? kf_pull_zlib : NULL,
                      .context = &compressed,
                      .range = kf_range_of(&in_place)};
    const kf_member file = {.name = name, .data = &data, .may_be_linked = true};
    const kf_status status = entry[TYPE_AT] == 'n' ? kf_visit_link(in->visitor, name, &data, error)
                                                   : in->visitor->visit(in->visitor->context, &file, error);
    kf_zlib_stream_close(&compressed);
    free(name);
    return status;
}

kf_status kf_read_pyinstaller(kf_stream *stream, const kf_member_visitor *visitor, kf_error *error) {
    package in = {.visitor = visitor, .file = stream->range};
    kf_status status = list_entries(&in, error);
    if (status == KF_OK)
        status = kf_for_each(visitor->workers, in.entries.count, visit_entry, &in, error);
    free(in.entries.items);
    kf_view_close(&in.table);
    return status;
}
