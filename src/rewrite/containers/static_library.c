/* Rewrites the objects of a static library, and the offsets in its index of symbols. */
#include "rewrite/rewriter.h"

#include "base/limits.h"
#include "rewrite/plan/unused_objects.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAGIC_SIZE = 8, HEADER_SIZE = 60, SIZE_AT = 48, SIZE_DIGITS = 10, END_AT = 58 };

typedef struct member {
    char header[HEADER_SIZE + 1];
    uint64_t offset, new_offset; /* of its header */
    kf_rewriting file;
    kf_change change;
} member;

typedef struct library {
    kf_rewriting *file;
    KF_ARRAY(member) members;
    kf_scratch scratch;
    kf_pool pool;
    bool has_bsd_names;
    kf_slim_record record;
} library;

static kf_status list_members(library *archive, kf_error *error) {
    const kf_range input = archive->file->input;
    for (uint64_t at = MAGIC_SIZE; at < input.size;) {
        member found = {.offset = at,
                        .file = {.rewriter = archive->file->rewriter,
                                 .path = archive->file->path,
                                 .needs_bytes = archive->file->needs_bytes}};
        KF_TRY(kf_read(input, at, found.header, HEADER_SIZE, "a member's header", error));
        char *end;
        const long long size = strtoll(found.header + SIZE_AT, &end, 10);
        if (memcmp(found.header + END_AT, "`\n", 2) != 0 || size < 0 || end == found.header + SIZE_AT)
            return KF_DAMAGED(error, "a member's header is not valid");
        KF_TRY(kf_slice(input, at + HEADER_SIZE, (uint64_t)size, "a member", &found.file.input, error));
        archive->has_bsd_names |=
            strncmp(found.header, "#1/", 3) == 0 || strncmp(found.header, "__.SYMDEF", 9) == 0;
        KF_APPEND(&archive->pool, archive->members, found);
        at = kf_align(at + HEADER_SIZE + (uint64_t)size, 2);
    }
    return KF_OK;
}

static bool is_table(const member *each) {
    return each->header[0] == '/' && (each->header[1] < '0' || each->header[1] > '9');
}

static kf_status rewrite_member(void *context, size_t index, kf_error *error) {
    library *archive = context;
    member *each = &archive->members.items[index];
    each->file.store = kf_scratch_store;
    each->file.store_context = &archive->scratch;
    each->file.change = &each->change;
    each->file.library_record = &archive->record;
    kf_change_free(&each->change);
    each->change.bytes_after = each->file.input.size;
    uint8_t start[KF_HEADER_READ];
    KF_TRY(kf_read_start(each->file.input, start, sizeof start, error));
    if (is_table(each) ||
        kf_rewriter_of(start, (size_t)KF_MIN(sizeof start, each->file.input.size)) != kf_rewrite_binary)
        return KF_OK;
    return kf_rewrite_or_leave(kf_rewrite_binary, &each->file, error);
}

static kf_status rewrite_used_member(void *context, size_t index, kf_error *error) {
    const library *archive = context;
    return archive->members.items[index].file.is_for_other_gpus ? KF_OK
                                                                : rewrite_member(context, index, error);
}

/* An object in which nothing loads is first left alone. If the library runs without it, it is emptied, and
 * the others are written again with a record of that. */
static kf_status empty_unused_objects(library *archive, kf_error *error) {
    KF_ARRAY(kf_rewriting *) objects = {0};
    bool has_candidate = false;
    for (size_t i = 0; i < archive->members.count; i++) {
        member *each = &archive->members.items[i];
        has_candidate |= each->change.nothing_loads;
        if (each->change.fate != KF_FATE_NO_CODE && !each->change.is_unreadable)
            KF_APPEND(&archive->pool, objects, &each->file);
    }
    if (has_candidate)
        KF_TRY(kf_find_unused_objects(archive->file, objects.items, objects.count, error));
    for (size_t i = 0; i < archive->members.count; i++)
        if (archive->members.items[i].file.is_for_other_gpus)
            KF_TRY(rewrite_member(archive, i, error));
    return archive->record.count ? kf_for_each(&archive->file->rewriter->workers, archive->members.count,
                                               rewrite_used_member, archive, error)
                                 : KF_OK;
}

static int compare_to_member(const void *offset, const void *other) {
    const uint64_t a = *(const uint64_t *)offset;
    const uint64_t b = ((const member *)other)->offset;
    return (a > b) - (a < b);
}

static uint64_t read_number(const uint8_t *bytes, size_t width, bool big_endian) {
    uint64_t number = 0;
    for (size_t i = 0; i < width; i++)
        number = number << 8 | bytes[big_endian ? i : width - 1 - i];
    return number;
}

/* An index starts with a count and that many offsets. Microsoft's second one alone is little-endian. */
static kf_status update_index(const library *archive, uint8_t *index, size_t size, size_t width,
                              bool big_endian, kf_error *error) {
    const uint64_t count = size >= width ? read_number(index, width, big_endian) : 0;
    if (count && count >= size / width)
        return KF_DAMAGED(error, "its index of symbols is cut short");
    for (uint8_t *at = index + width; at < index + width + count * width; at += width) {
        const uint64_t offset = read_number(at, width, big_endian);
        const member *found = bsearch(&offset, archive->members.items, archive->members.count, sizeof(member),
                                      compare_to_member);
        if (!found)
            return KF_DAMAGED(error, "its index of symbols names a member that is not there");
        if (width == 4 && found->new_offset > UINT32_MAX)
            return KF_REFUSE(error, "it would outgrow its index of symbols");
        for (size_t i = 0; i < width; i++)
            at[big_endian ? width - 1 - i : i] = (uint8_t)(found->new_offset >> 8 * i);
    }
    return KF_OK;
}

static kf_status add_contents(library *archive, size_t index, kf_pieces *output, kf_error *error) {
    const member *each = &archive->members.items[index];
    const kf_range input = each->file.input;
    const bool is_wide = strncmp(each->header, "/SYM64/", 7) == 0;
    if (!is_wide && strncmp(each->header, "/ ", 2) != 0) {
        const bool is_new = each->change.fate == KF_FATE_REWRITTEN;
        /* A dry run has stored nothing, and only the size counts. */
        const kf_range stored = {each->file.stored.source, each->file.stored.offset,
                                 each->change.bytes_after};
        kf_pieces_add(output, (kf_piece){.range = is_new ? stored : input});
        return KF_OK;
    }
    if (input.size > KF_MAX_TABLE_BYTES)
        return KF_REFUSE(error, "its index of symbols is past the limit for one table");
    uint8_t *table = kf_pool_allocate(&archive->pool, (size_t)input.size);
    kf_pieces_add_bytes(output, table, input.size);
    KF_TRY(kf_read(input, 0, table, (size_t)input.size, "the index of symbols", error));
    return update_index(archive, table, (size_t)input.size, is_wide ? 8 : 4, index == 0, error);
}

static kf_status lay_out(library *archive, kf_pieces *output, kf_error *error) {
    uint64_t at = MAGIC_SIZE;
    for (size_t i = 0; i < archive->members.count; i++) {
        archive->members.items[i].new_offset = at;
        at = kf_align(at + HEADER_SIZE + archive->members.items[i].change.bytes_after, 2);
    }
    kf_pieces_add_range(output, archive->file->input, 0, MAGIC_SIZE);
    for (size_t i = 0; i < archive->members.count; i++) {
        member *each = &archive->members.items[i];
        snprintf(each->header + SIZE_AT, sizeof each->header - SIZE_AT, "%-*u`\n", SIZE_DIGITS,
                 (unsigned)each->change.bytes_after);
        if (each->change.bytes_after > UINT32_MAX)
            return KF_REFUSE(error, "a member is larger than 4 GiB");
        kf_pieces_add_bytes(output, each->header, HEADER_SIZE);
        KF_TRY(add_contents(archive, i, output, error));
        kf_pieces_add_bytes(output, "\n", output->size % 2);
    }
    return KF_OK;
}

/* Gives whether any object was rewritten. The first reason and warning stand for all. */
static bool summarise(const library *archive, kf_change *change) {
    size_t rewritten = 0;
    size_t left = 0;
    const kf_change *first_left = NULL;
    for (size_t i = 0; i < archive->members.count; i++) {
        const kf_change *each = &archive->members.items[i].change;
        kf_change_absorb(change, each);
        rewritten += each->fate == KF_FATE_REWRITTEN;
        left += each->reason.size > 0;
        first_left = first_left || !each->reason.size ? first_left : each;
        if (!change->warning.size)
            kf_text_add(&change->warning, "%s", kf_text_string(&each->warning));
    }
    if (first_left)
        kf_text_add(&change->reason, "%zu of its objects, %sbecause %s", left, left > 1 ? "the first " : "",
                    kf_text_string(&first_left->reason));
    return rewritten > 0;
}

static kf_status rewrite(library *archive, kf_pieces *output, kf_error *error) {
    kf_rewriting *file = archive->file;
    char magic[MAGIC_SIZE];
    KF_TRY(kf_read(file->input, 0, magic, sizeof magic, "an archive's header", error));
    if (memcmp(magic, "!<thin>", 7) == 0)
        return KF_REFUSE(error, "a thin library only names its objects; name those instead");
    KF_TRY(list_members(archive, error));
    if (archive->has_bsd_names)
        return KF_REFUSE(error, "it is in BSD's form of archive; GNU ar can convert it");
    KF_TRY(kf_for_each(&file->rewriter->workers, archive->members.count, rewrite_member, archive, error));
    if (file->rewriter->drops_code)
        KF_TRY(empty_unused_objects(archive, error));
    if (!summarise(archive, file->change))
        return KF_OK;
    KF_TRY(lay_out(archive, output, error));
    KF_TRY(kf_rewriting_finish(file, output, error));
    file->change->hole_bytes = 0;
    return KF_OK;
}

kf_status kf_rewrite_static_library(kf_rewriting *file, kf_error *error) {
    library archive = {.file = file, .scratch = KF_EMPTY_SCRATCH};
    kf_pieces output = {0};
    const kf_status status = rewrite(&archive, &output, error);
    kf_pieces_free(&output);
    for (size_t i = 0; i < archive.members.count; i++)
        kf_change_free(&archive.members.items[i].change);
    kf_pool_free(&archive.pool);
    kf_scratch_close(&archive.scratch);
    return status;
}
