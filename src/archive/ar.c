#include "archive/formats.h"

#include "base/array.h"

#include <endian.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { MAGIC_SIZE = 8, HEADER_SIZE = 60, NAME_SIZE = 16, SIZE_AT = 48, END_AT = 58 };

typedef struct library {
    const kf_member_visitor *visitor;
    kf_stream *stream;
    bool is_thin;
    kf_text long_names;
    uint64_t member_end;
    uint64_t last_indexed; /* the offset of the last member that the index of symbols names */
} library;

static kf_status cut_short(kf_error *error) {
    return KF_FAIL(error, KF_ERROR_DAMAGED, "cut short: the archive ends before its last member does");
}

static kf_status pull_member(void *context, void *out, size_t size, size_t *got, kf_error *error) {
    const library *archive = context;
    size = (size_t)KF_MIN(size, archive->member_end - archive->stream->position);
    KF_TRY(kf_stream_read(archive->stream, out, size, got, error));
    return *got == size ? KF_OK : cut_short(error);
}

/* GNU ends a name with a slash, Microsoft a long one with a NUL, and BSD puts it before the data. */
static kf_status read_name(library *archive, const char *field, char *name, kf_error *error) {
    size_t size = strnlen(field, NAME_SIZE);
    if (strncmp(field, "#1/", 3) == 0) {
        const size_t stated = strtoul(field + 3, NULL, 10);
        KF_TRY(pull_member(archive, name, KF_MIN(stated, PATH_MAX - 1), &size, error));
        name[size] = '\0';
        return KF_OK;
    }
    if (field[0] == '/') {
        const size_t offset = strtoul(field + 1, NULL, 10);
        if (offset >= archive->long_names.size)
            return KF_DAMAGED(error, "a member's name lies outside the archive's table of names");
        field = archive->long_names.data + offset;
        size = 0;
        while (size < PATH_MAX - 1 && field[size] && field[size] != '\n')
            size++;
    }
    while (size && (field[size - 1] == ' ' || field[size - 1] == '/'))
        size--;
    memcpy(name, field, size);
    name[size] = '\0';
    return KF_OK;
}

/* Only the index of symbols shows that an archive was cut between two members. It is big-endian. */
static kf_status read_index(library *archive, kf_stream *index, kf_error *error) {
    uint32_t numbers[1024] = {0};
    size_t got;
    KF_TRY(kf_stream_read(index, numbers, sizeof *numbers, &got, error));
    for (size_t left = be32toh(numbers[0]); left && got; left -= got / sizeof *numbers) {
        KF_TRY(
            kf_stream_read(index, numbers, KF_MIN(left, KF_COUNT(numbers)) * sizeof *numbers, &got, error));
        for (size_t i = 0; i < got / sizeof *numbers; i++)
            archive->last_indexed = KF_MAX(archive->last_indexed, be32toh(numbers[i]));
    }
    return KF_OK;
}

static kf_status visit_member(library *archive, const char *field, kf_error *error) {
    kf_stream member = {.pull = pull_member, .context = archive};
    if (strncmp(field, "// ", 3) == 0)
        return kf_stream_read_text(&member, &archive->long_names, error);
    if (strncmp(field, "/ ", 2) == 0 && archive->stream->position == MAGIC_SIZE + HEADER_SIZE)
        return read_index(archive, &member, error);
    const bool is_index = field[0] == '/' && (field[1] < '0' || field[1] > '9');
    if (is_index)
        return KF_OK;
    char name[PATH_MAX];
    KF_TRY(read_name(archive, field, name, error));
    const uint64_t start = archive->stream->position;
    if (archive->is_thin)
        archive->member_end = start;
    const kf_range file = archive->stream->range;
    if (!archive->stream->pull && archive->member_end <= file.size)
        member =
            kf_stream_of_range((kf_range){file.source, file.offset + start, archive->member_end - start});
    const kf_member found = {.name = name, .data = archive->is_thin ? NULL : &member};
    return archive->visitor->visit(archive->visitor->context, &found, error);
}

static kf_status visit_members(library *archive, kf_error *error) {
    kf_stream *stream = archive->stream;
    KF_TRY(kf_stream_skip(stream, MAGIC_SIZE, error));
    for (;;) {
        char header[HEADER_SIZE + 1] = {0};
        size_t got;
        KF_TRY(kf_stream_read(stream, header, HEADER_SIZE, &got, error));
        if (got < HEADER_SIZE)
            return got || archive->last_indexed >= stream->position ? cut_short(error) : KF_OK;
        char *end;
        const long long size = strtoll(header + SIZE_AT, &end, 10);
        if (memcmp(header + END_AT, "`\n", 2) != 0 || size < 0 || end == header + SIZE_AT)
            return KF_DAMAGED(error, "a member's header is not valid");
        archive->member_end = stream->position + (uint64_t)size;
        header[NAME_SIZE] = '\0';
        KF_TRY(visit_member(archive, header, error));
        KF_TRY(kf_stream_skip(stream, kf_align(archive->member_end, 2) - stream->position, error));
        if (stream->position < archive->member_end)
            return cut_short(error);
    }
}

kf_status kf_read_ar(kf_stream *stream, const kf_member_visitor *visitor, kf_error *error) {
    library archive = {.visitor = visitor, .stream = stream, .is_thin = KF_STARTS_WITH(stream, "!<thin>")};
    const kf_status status = visit_members(&archive, error);
    kf_text_free(&archive.long_names);
    return status;
}
