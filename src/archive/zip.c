/* The layout is from PKWARE's APPNOTE.TXT, section 4. */
#include "archive/zip.h"

#include "archive/inflate.h"
#include "archive/unpack.h"
#include "base/array.h"
#include "base/limits.h"

#include <stdlib.h>
#include <string.h>

enum { END_SIZE = 22, LOCATOR_SIZE = 20, WIDE_END_SIZE = 56, ENTRY_SIZE = 46, LOCAL_SIZE = 30 };
enum { MAX_COMMENT = 0xffff, WIDE_FIELDS = 1, STORED = 0, DEFLATED = 8, ENCRYPTED = 1 };
enum { MADE_ON_UNIX = 3, UNIX_LINK = 0xa /* the top bits of the mode */ };

typedef struct member {
    const uint8_t *name; /* not terminated */
    size_t name_size;
    uint64_t size, stored_size, offset;
    uint32_t checksum;
    bool deflated, is_link;
} member;

typedef struct zip {
    const kf_member_visitor *visitor;
    kf_range file;
    kf_view directory;
    KF_ARRAY(member) members;
    bool has_links;
    bool is_exotic; /* it has encryption, or a method other than deflate */
} zip;

/* Python's zipapp and PEX put a line before it that makes it a script. */
static size_t script_line_size(const kf_stream *stream) {
    const uint8_t *end =
        KF_STARTS_WITH(stream, "#!") ? memchr(stream->start, '\n', stream->start_size) : NULL;
    return end ? (size_t)(end - stream->start) + 1 : 0;
}

bool kf_is_zip(const kf_stream *stream) {
    return kf_stream_starts_with(stream, script_line_size(stream), "PK\3\4", 4) ||
           KF_STARTS_WITH(stream, "PK\5\6");
}

static kf_status find_end(kf_range file, uint64_t *at, kf_error *error) {
    const uint64_t start = file.size - KF_MIN(file.size, END_SIZE + MAX_COMMENT);
    kf_view tail;
    KF_TRY(kf_view_open(file, start, file.size - start, "the end of a zip file", &tail, error));
    size_t end = tail.size;
    while (end >= END_SIZE && (memcmp(tail.bytes + end - END_SIZE, "PK\5\6", 4) != 0 ||
                               kf_u16(tail.bytes + end - 2) > tail.size - end))
        end--;
    kf_view_close(&tail);
    *at = start + end - END_SIZE;
    return end >= END_SIZE
               ? KF_OK
               : KF_FAIL(error, KF_ERROR_DAMAGED, "cut short: the zip file's directory is missing");
}

static kf_status view_directory(zip *archive, kf_error *error) {
    uint64_t at;
    uint8_t end[WIDE_END_SIZE];
    uint8_t locator[LOCATOR_SIZE] = {0};
    KF_TRY(find_end(archive->file, &at, error));
    KF_TRY(kf_read(archive->file, at, end, END_SIZE, "the end of a zip file", error));
    uint64_t size = kf_u32(end + 12);
    uint64_t offset = kf_u32(end + 16);
    if (at >= LOCATOR_SIZE)
        KF_TRY(kf_read(archive->file, at - LOCATOR_SIZE, locator, sizeof locator, "a zip locator", error));
    if (memcmp(locator, "PK\6\7", 4) == 0) {
        KF_TRY(kf_read(archive->file, kf_u64(locator + 8), end, sizeof end, "the end of a zip file", error));
        size = kf_u64(end + 40);
        offset = kf_u64(end + 48);
    }
    if (size > KF_MAX_TABLE_BYTES)
        return KF_FAIL(error, KF_ERROR_LIMIT, "its directory is past the limit for one table");
    return kf_view_open(archive->file, offset, size, "the zip file's directory", &archive->directory, error);
}

/* A number too large for its field stands in an extra record. */
static void widen(member *entry, const uint8_t *extra, size_t size) {
    while (size >= 4 && kf_u16(extra) != WIDE_FIELDS) {
        const size_t step = KF_MIN(size, 4U + kf_u16(extra + 2));
        extra += step;
        size -= step;
    }
    uint64_t *const fields[] = {&entry->size, &entry->stored_size, &entry->offset};
    for (size_t i = 0, at = 4; i < KF_COUNT(fields) && at + 8 <= size; i++)
        if (*fields[i] == UINT32_MAX) {
            *fields[i] = kf_u64(extra + at);
            at += 8;
        }
}

static kf_status list_members(zip *archive, kf_error *error) {
    KF_TRY(view_directory(archive, error));
    uint64_t unclaimed = archive->file.size;
    for (size_t at = 0, size; at < archive->directory.size; at += size) {
        const uint8_t *bytes = archive->directory.bytes + at;
        const size_t left = archive->directory.size - at;
        size = ENTRY_SIZE;
        if (left >= size)
            size += (size_t)kf_u16(bytes + 28) + kf_u16(bytes + 30) + kf_u16(bytes + 32);
        if (left < size || memcmp(bytes, "PK\1\2", 4) != 0)
            return KF_DAMAGED(error, "the zip file's directory is not valid");
        const unsigned method = kf_u16(bytes + 10);
        member entry = {
            bytes + ENTRY_SIZE, kf_u16(bytes + 28),
            kf_u32(bytes + 24), kf_u32(bytes + 20),
            kf_u32(bytes + 42), kf_u32(bytes + 16),
            method == DEFLATED, bytes[5] == MADE_ON_UNIX && kf_u32(bytes + 38) >> 28 == UNIX_LINK};
        archive->has_links |= entry.is_link;
        widen(&entry, entry.name + entry.name_size, kf_u16(bytes + 30));
        archive->is_exotic |= (method != STORED && method != DEFLATED) || (kf_u16(bytes + 8) & ENCRYPTED);
        if (entry.stored_size > unclaimed)
            return KF_DAMAGED(error, "the zip file's members overlap");
        unclaimed -= entry.stored_size;
        const bool is_folder = entry.name_size && entry.name[entry.name_size - 1] == '/';
        if (!is_folder && !KF_PUSH(archive->members, entry))
            return KF_FAIL_MEMORY(error);
    }
    return KF_OK;
}

typedef struct reading {
    kf_range file;
    const member *entry;
    kf_stream stored;
    kf_inflater *inflater;
    uint64_t size;
    uint32_t checksum;
} reading;

static kf_status start_reading(reading *read, kf_error *error) {
    uint8_t local[LOCAL_SIZE];
    KF_TRY(kf_read(read->file, read->entry->offset, local, sizeof local, "a member's header", error));
    if (memcmp(local, "PK\3\4", 4) != 0)
        return KF_DAMAGED(error, "its header is not where the zip file's directory says");
    const uint64_t start = read->entry->offset + LOCAL_SIZE + kf_u16(local + 26) + kf_u16(local + 28);
    KF_TRY(kf_slice(read->file, start, read->entry->stored_size, "a member", &read->stored.range, error));
    if (read->entry->deflated)
        read->inflater = kf_inflater_new(&read->stored, false);
    return read->inflater || !read->entry->deflated ? KF_OK : KF_FAIL_MEMORY(error);
}

static kf_status pull_member(void *context, void *out, size_t size, size_t *got, kf_error *error) {
    reading *read = context;
    if (!read->stored.range.source)
        KF_TRY(start_reading(read, error));
    KF_TRY(read->inflater ? kf_pull_inflated(read->inflater, out, size, got, error)
                          : kf_stream_read(&read->stored, out, size, got, error));
    read->size += *got;
    read->checksum = kf_crc32(read->checksum, out, *got);
    if (read->size > read->entry->size || (*got == 0 && read->size < read->entry->size))
        return KF_DAMAGED(error, "its size is not what the zip file's directory says");
    return *got || read->checksum == read->entry->checksum ? KF_OK
                                                           : KF_DAMAGED(error, "its checksum is wrong");
}

static kf_status visit_link(const kf_member_visitor *visitor, const char *name, kf_stream *data,
                            kf_error *error) {
    char target[KF_MAX_MEMBER_NAME + 1] = {0};
    size_t size;
    KF_TRY(kf_stream_read(data, target, KF_MAX_MEMBER_NAME, &size, error));
    return visitor->visit(visitor->context, &(kf_member){.name = name, .symbolic_link = target}, error);
}

static kf_status visit_member(void *context, size_t index, kf_error *error) {
    const zip *archive = context;
    reading read = {.file = archive->file, .entry = &archive->members.items[index]};
    char *name = strndup((const char *)read.entry->name, read.entry->name_size);
    if (!name)
        return KF_FAIL_MEMORY(error);
    /* Some Windows programs write these, against the format. */
    for (char *backslash = name; (backslash = strchr(backslash, '\\'));)
        *backslash = '/';
    kf_stream stream = {.pull = pull_member, .context = &read};
    const kf_member file = {.name = name, .data = &stream, .may_be_linked = archive->has_links};
    const kf_status status = read.entry->is_link && read.entry->size < KF_MAX_MEMBER_NAME
                                 ? visit_link(archive->visitor, name, &stream, error)
                                 : archive->visitor->visit(archive->visitor->context, &file, error);
    free(read.inflater);
    free(name);
    return status;
}

/* The largest first, so that none is left to run alone at the end. */
static int compare_members(const void *left, const void *right) {
    const member *a = left;
    const member *b = right;
    if (a->size != b->size)
        return a->size > b->size ? -1 : 1;
    return (a->name > b->name) - (a->name < b->name);
}

static kf_status visit_members(zip *archive, kf_error *error) {
    uint64_t total = 0;
    for (size_t i = 0; i < archive->members.count; i++)
        total += KF_MIN(archive->members.items[i].size, UINT64_MAX - total);
    KF_TRY(archive->visitor->allow(archive->visitor->context, total, error));
    if (archive->members.items)
        qsort(archive->members.items, archive->members.count, sizeof(member), compare_members);
    return kf_for_each(archive->visitor->workers, archive->members.count, visit_member, archive, error);
}

kf_status kf_read_zip(kf_stream *stream, const kf_member_visitor *visitor, kf_error *error) {
    /* Tools differ on whether offsets count the script line, so such a file is read in order. */
    KF_TRY(kf_stream_skip(stream, script_line_size(stream), error));
    if (stream->pull || stream->position || !kf_can_inflate())
        return kf_unpack(stream, visitor, error);
    zip archive = {.visitor = visitor, .file = stream->range};
    kf_status status = list_members(&archive, error);
    if (status == KF_OK) {
        status = archive.is_exotic ? kf_unpack(stream, visitor, error) : visit_members(&archive, error);
    } else if (status == KF_ERROR_DAMAGED) {
        /* The members before the damage can still be read in order. */
        kf_error also;
        kf_unpack(stream, visitor, &also);
    }
    free(archive.members.items);
    kf_view_close(&archive.directory);
    return status;
}
