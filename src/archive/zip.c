/* The layout is from PKWARE's APPNOTE.TXT, section 4. */
#include "archive/zip.h"

#include "archive/compression.h"
#include "archive/formats.h"
#include "base/array.h"
#include "base/limits.h"

#include <stdlib.h>
#include <string.h>

enum {
    END_SIZE = 22,
    LOCATOR_SIZE = 20,
    WIDE_END_SIZE = 56,
    ENTRY_SIZE = KF_ZIP_ENTRY_SIZE,
    LOCAL_SIZE = 30
};
enum { MAX_COMMENT = 0xffff, WIDE_FIELDS = 1, STORED = 0, DEFLATED = 8, ENCRYPTED = 1 };
enum { MADE_ON_UNIX = 3, UNIX_LINK = 0xa /* the top bits of the mode */ };

typedef kf_zip_entry member;
typedef kf_zip_directory zip;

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

static bool has_signature(kf_range file, uint64_t at, const char *signature) {
    char found[4];
    return kf_read(file, at, found, sizeof found, "a record", NULL) == KF_OK &&
           memcmp(found, signature, 4) == 0;
}

kf_status kf_ends_as_zip(kf_range range, bool *answer, kf_error *error) {
    uint64_t at;
    uint8_t end[END_SIZE];
    const kf_status status = find_end(range, &at, error);
    *answer = status == KF_OK && kf_read(range, at, end, sizeof end, "a record", NULL) == KF_OK &&
              (has_signature(range, at - kf_u32(end + 12), "PK\1\2") ||
               has_signature(range, at - LOCATOR_SIZE, "PK\6\7"));
    return status == KF_ERROR_DAMAGED ? KF_OK : status;
}

/* Offsets may count from the start of the zip file or of what it was joined to. The directory lies right
 * before the records at the end, which tells the two apart. */
static kf_status view_directory(zip *archive, kf_error *error) {
    const kf_range file = archive->file;
    uint64_t at;
    uint8_t end[WIDE_END_SIZE];
    KF_TRY(find_end(file, &at, error));
    KF_TRY(kf_read(file, at, end, END_SIZE, "the end of a zip file", error));
    archive->end = at + END_SIZE + kf_u16(end + 20);
    uint64_t size = kf_u32(end + 12);
    uint64_t offset = kf_u32(end + 16);
    if (has_signature(file, at - LOCATOR_SIZE, "PK\6\7")) {
        KF_TRY(kf_read(file, at - LOCATOR_SIZE, end, LOCATOR_SIZE, "a zip locator", error));
        at -= LOCATOR_SIZE + WIDE_END_SIZE;
        at = has_signature(file, at, "PK\6\6") ? at : kf_u64(end + 8);
        KF_TRY(kf_read(file, at, end, sizeof end, "the end of a zip file", error));
        size = kf_u64(end + 40);
        offset = kf_u64(end + 48);
    }
    if (size > KF_MAX_TABLE_BYTES)
        return KF_FAIL(error, KF_ERROR_LIMIT, "its directory is past the limit for one table");
    if (size == 0 || has_signature(file, at - size, "PK\1\2"))
        archive->shift = at - size - offset;
    return kf_view_open(file, offset + archive->shift, size, "the zip file's directory", &archive->directory,
                        error);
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

static size_t entry_size(const uint8_t *entry) {
    return (size_t)ENTRY_SIZE + kf_u16(entry + 28) + kf_u16(entry + 30) + kf_u16(entry + 32);
}

kf_status kf_zip_list(kf_zip_directory *archive, kf_error *error) {
    KF_TRY(view_directory(archive, error));
    uint64_t unclaimed = archive->file.size;
    for (size_t at = 0, size; at < archive->directory.size; at += size) {
        const uint8_t *bytes = archive->directory.bytes + at;
        const size_t left = archive->directory.size - at;
        size = left < ENTRY_SIZE ? ENTRY_SIZE : entry_size(bytes);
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
        entry.offset += archive->shift;
        archive->is_exotic |= (method != STORED && method != DEFLATED) || (kf_u16(bytes + 8) & ENCRYPTED);
        if (entry.stored_size > unclaimed)
            return KF_DAMAGED(error, "the zip file's members overlap");
        unclaimed -= entry.stored_size;
        KF_HEAP_APPEND(archive->members, entry);
    }
    return KF_OK;
}

void kf_zip_directory_free(kf_zip_directory *archive) {
    free(archive->members.items);
    kf_view_close(&archive->directory);
}

kf_status kf_zip_locate(kf_range file, const kf_zip_entry *entry, kf_range *stored, kf_error *error) {
    uint8_t local[LOCAL_SIZE];
    KF_TRY(kf_read(file, entry->offset, local, sizeof local, "a member's header", error));
    if (memcmp(local, "PK\3\4", 4) != 0)
        return KF_DAMAGED(error, "its header is not where the zip file's directory says");
    const uint64_t start = entry->offset + LOCAL_SIZE + kf_u16(local + 26) + kf_u16(local + 28);
    return kf_slice(file, start, entry->stored_size, "a member", stored, error);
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
    KF_TRY(kf_zip_locate(read->file, read->entry, &read->stored.range, error));
    if (read->entry->deflated)
        read->inflater = kf_inflater_new(&read->stored, false);
    return KF_OK;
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

static kf_status visit_member(void *context, size_t index, kf_error *error) {
    const zip *archive = context;
    reading read = {.file = archive->file, .entry = &archive->members.items[index]};
    if (read.entry->name_size && read.entry->name[read.entry->name_size - 1] == '/')
        return KF_OK;
    char *name = kf_allocated(strndup((const char *)read.entry->name, read.entry->name_size));
    kf_use_forward_slashes(name);
    kf_stream stream = {.pull = pull_member, .context = &read};
    const kf_member file = {.name = name, .data = &stream, .may_be_linked = archive->has_links};
    const kf_status status = read.entry->is_link && read.entry->size < KF_MAX_MEMBER_NAME
                                 ? kf_visit_link(archive->visitor, name, &stream, error)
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

/* Reads the last zip file in `*file`, and leaves in `*file` what was joined before it. */
static kf_status read_last(kf_stream *stream, kf_range *file, const kf_member_visitor *visitor, uint64_t *end,
                           kf_error *error) {
    zip archive = {.visitor = visitor, .file = *file};
    kf_status status = kf_zip_list(&archive, error);
    file->size = 0;
    if (status == KF_OK && archive.is_exotic) {
        *end = 0;
        status = kf_unpack(stream, visitor, error);
    } else if (status == KF_OK) {
        *end = KF_MAX(*end, archive.end);
        if (archive.shift < archive.file.size && has_signature(archive.file, 0, "PK\3\4"))
            file->size = archive.shift;
        status = visit_members(&archive, error);
    } else if (status == KF_ERROR_DAMAGED) {
        /* The members before the damage can still be read in order. */
        kf_error also;
        kf_unpack(stream, visitor, &also);
    }
    kf_zip_directory_free(&archive);
    return status;
}

kf_status kf_read_zip(kf_stream *stream, const kf_member_visitor *visitor, kf_error *error) {
    KF_TRY(kf_stream_skip(stream, script_line_size(stream), error));
    if (stream->pull || !kf_can_inflate())
        return kf_unpack(stream, visitor, error);
    kf_range file = stream->range;
    uint64_t end = 0;
    for (int parts = 0; file.size; parts++) {
        if (parts == KF_MAX_PARTS)
            return KF_FAIL(error, KF_ERROR_LIMIT, "it has more than the limit of %d parts", KF_MAX_PARTS);
        KF_TRY(read_last(stream, &file, visitor, &end, error));
    }
    if (end) {
        stream->position = end;
        kf_leave_rest(visitor, "", 0);
    }
    return KF_OK;
}

kf_status kf_skip_zip_directory(kf_stream *stream, bool *skipped, kf_error *error) {
    *skipped = KF_STARTS_WITH(stream, "PK\1\2");
    for (bool more = *skipped; more;) {
        uint8_t record[ENTRY_SIZE] = {0};
        size_t got;
        KF_TRY(kf_stream_read(stream, record, LOCATOR_SIZE, &got, error));
        const bool is_last = memcmp(record, "PK\5\6", 4) == 0;
        uint64_t left = 0;
        more = memcmp(record, "PK", 2) == 0 && !is_last;
        if (is_last) {
            KF_TRY(kf_stream_read(stream, record + LOCATOR_SIZE, END_SIZE - LOCATOR_SIZE, &got, error));
            left = kf_u16(record + 20);
        } else if (memcmp(record, "PK\1\2", 4) == 0) {
            KF_TRY(kf_stream_read(stream, record + LOCATOR_SIZE, ENTRY_SIZE - LOCATOR_SIZE, &got, error));
            left = entry_size(record) - ENTRY_SIZE;
        } else if (memcmp(record, "PK\6\6", 4) == 0) {
            left = kf_u64(record + 4) + 12 - LOCATOR_SIZE;
        }
        KF_TRY(kf_stream_skip(stream, left, error));
    }
    return KF_OK;
}
