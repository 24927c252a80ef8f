/* The layout is from PKWARE's APPNOTE.TXT, section 4. */
#include "rewrite/containers/zip_writer.h"

#include "archive/deflate.h"
#include "base/limits.h"
#include "support/memory.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

kf_status kf_zip_open(kf_range file, kf_zip_directory *directory, kf_error *error) {
    directory->file = file;
    KF_TRY(kf_zip_list(directory, error));
    if (directory->shift || directory->end != file.size)
        return KF_REFUSE(error, "other data is joined to the zip file");
    if (directory->is_exotic)
        return KF_REFUSE(error, "it is encrypted, or compressed with something other than deflate");
    return KF_OK;
}

kf_status kf_zip_take_member(kf_pool *pool, const kf_zip_directory *directory, size_t index,
                             kf_zip_member *member, kf_error *error) {
    const kf_zip_entry *entry = &directory->members.items[index];
    *member =
        (kf_zip_member){*entry, .name = kf_pool_copy(pool, (const char *)entry->name, entry->name_size)};
    kf_use_forward_slashes((char *)member->name);
    kf_range stored;
    KF_TRY(kf_zip_locate(directory->file, entry, &stored, error));
    kf_pieces_add(&member->stored, (kf_piece){.range = stored});
    return KF_OK;
}

typedef struct visiting {
    kf_zip_visitor *visit;
    void *context;
    uint64_t size;
} visiting;

static kf_status pass_on(void *context, const kf_member *member, kf_error *error) {
    const visiting *own = context;
    return own->visit(own->context, member, error);
}

static kf_status allow(void *context, uint64_t bytes, kf_error *error) {
    return bytes > KF_MAX_EXPANSION_BASE + ((const visiting *)context)->size * KF_MAX_EXPANSION
               ? KF_FAIL(error, KF_ERROR_LIMIT, "its members are past the limit for an archive of its size")
               : KF_OK;
}

kf_status kf_zip_read_members(kf_range file, kf_workers *workers, kf_zip_visitor *visit, void *context,
                              kf_error *error) {
    kf_stream stream = kf_stream_of_range(file);
    KF_TRY(kf_stream_peek(&stream, error));
    return kf_read_zip(
        &stream,
        &(kf_member_visitor){pass_on, allow, &(visiting){visit, context, file.size}, .workers = workers},
        error);
}

/* Parts are deflated apart and joined, so the result is the same on any number of cores. */
#define PART_SIZE (4 * KF_MIB)

typedef struct part {
    kf_range stored;
    uint32_t checksum;
} part;

typedef struct packer {
    kf_range contents;
    bool deflates;
    kf_scratch *scratch;
    part *parts;
} packer;

static kf_status deflate_part(const kf_view *bytes, bool is_last, kf_scratch *scratch, kf_range *stored,
                              kf_error *error) {
    kf_view packed = kf_deflate_with_zlib(bytes, 0, is_last);
    const kf_status status = kf_scratch_add(scratch, packed.bytes, packed.size, stored, error);
    kf_view_close(&packed);
    return status;
}

static kf_status pack_part(void *context, size_t index, kf_error *error) {
    const packer *work = context;
    const uint64_t left = work->contents.size - index * PART_SIZE;
    part *own = &work->parts[index];
    kf_view bytes;
    KF_TRY(
        kf_view_open(work->contents, index * PART_SIZE, KF_MIN(left, PART_SIZE), "a member", &bytes, error));
    own->checksum = (uint32_t)crc32(0, bytes.bytes, (uInt)bytes.size);
    const kf_status status =
        work->deflates ? deflate_part(&bytes, left < PART_SIZE, work->scratch, &own->stored, error)
                       : kf_scratch_add(work->scratch, bytes.bytes, bytes.size, &own->stored, error);
    kf_view_close(&bytes);
    return status;
}

kf_status kf_zip_replace(kf_zip_member *member, kf_range contents, kf_workers *workers, kf_scratch *scratch,
                         kf_error *error) {
    const size_t count = (size_t)(contents.size / PART_SIZE) + 1;
    packer work = {contents, member->entry.deflated, scratch, kf_allocated(calloc(count, sizeof(part)))};
    const kf_status status = kf_for_each(workers, count, pack_part, &work, error);
    kf_pieces_free(&member->stored);
    uLong checksum = 0;
    for (size_t i = 0; status == KF_OK && i < count; i++) {
        kf_pieces_add(&member->stored, (kf_piece){.range = work.parts[i].stored});
        checksum = crc32_combine(checksum, work.parts[i].checksum,
                                 (z_off_t)KF_MIN(contents.size - i * PART_SIZE, PART_SIZE));
    }
    member->entry.checksum = (uint32_t)checksum;
    member->entry.size = contents.size;
    free(work.parts);
    return status;
}

/* Deflate looks back as far as one sample is long. */
enum { SAMPLE_SIZE = 32 * 1024, MOST_SAMPLES = 768 };

typedef struct sampler {
    kf_range contents;
    uint64_t step;
    atomic_uint_least64_t plain, packed;
} sampler;

/* Each sample has another place in its step, so that contents which repeat are not always met in one phase.
 */
static kf_status pack_sample(void *context, size_t index, kf_error *error) {
    sampler *work = context;
    const uint64_t shift = index * 2654435761U % (work->step - SAMPLE_SIZE + 1);
    const uint64_t start = KF_MIN(index * work->step + shift, work->contents.size);
    const uint64_t size = KF_MIN(work->contents.size - start, SAMPLE_SIZE);
    uint64_t packed;
    KF_TRY(kf_deflated_size(work->contents, start, size, &packed, error));
    work->plain += size;
    work->packed += packed;
    return KF_OK;
}

kf_status kf_zip_estimate(kf_zip_member *member, kf_range contents, kf_workers *workers, kf_error *error) {
    sampler work = {contents, KF_MAX(contents.size / MOST_SAMPLES, SAMPLE_SIZE), 0, 0};
    if (member->entry.deflated)
        KF_TRY(kf_for_each(workers, (size_t)((contents.size + work.step - 1) / work.step), pack_sample, &work,
                           error));
    const double share = work.plain ? (double)work.packed / (double)work.plain : 1;
    kf_pieces_free(&member->stored);
    kf_pieces_pad_to(&member->stored, (uint64_t)(share * (double)contents.size));
    member->entry.size = contents.size;
    return KF_OK;
}

enum { LOCAL_SIZE = 30, SHARED_FIELDS_SIZE = 26, WIDE_FIELDS = 1, WIDE_VERSION = 45, SIZES_FOLLOW_DATA = 8 };
enum { END_SIZE = 22, LOCATOR_SIZE = 20, WIDE_END_SIZE = 56 };

/* Adds a header and the name. The fields from the version needed to the length of the extra field are the
 * same in both headers, and start at `shared`. Numbers that may not fit there follow in an extra field. */
static void add_header(kf_zip_writer *writer, kf_pieces *out, uint8_t *header, size_t size, size_t shared,
                       const kf_zip_member *member, const uint64_t *wide, size_t wide_count) {
    const kf_zip_entry *entry = &member->entry;
    uint8_t *fields = memcpy(header + shared, entry->name - KF_ZIP_ENTRY_SIZE + 6, SHARED_FIELDS_SIZE);
    uint8_t extra[4 + 3 * 8];
    const size_t extra_size = wide_count ? 4 + 8 * wide_count : 0;
    kf_put(fields, KF_MAX(kf_u16(fields), wide_count ? WIDE_VERSION : 0), 2);
    fields[2] &= (uint8_t)~SIZES_FOLLOW_DATA;
    kf_put(fields + 10, entry->checksum, 4);
    kf_put(fields + 14, wide_count ? UINT32_MAX : member->stored.size, 4);
    kf_put(fields + 18, wide_count ? UINT32_MAX : entry->size, 4);
    kf_put(fields + 24, extra_size, 2);
    kf_put(extra, WIDE_FIELDS, 2);
    kf_put(extra + 2, 8 * wide_count, 2);
    for (size_t i = 0; i < wide_count; i++)
        kf_put(extra + 4 + 8 * i, wide[i], 8);
    kf_pieces_add_bytes(out, kf_pool_copy(&writer->pool, (const char *)header, size), size);
    kf_pieces_add_bytes(out, entry->name, entry->name_size);
    if (extra_size)
        kf_pieces_add_bytes(out, kf_pool_copy(&writer->pool, (const char *)extra, extra_size), extra_size);
}

void kf_zip_add(kf_zip_writer *writer, const kf_zip_member *member) {
    const uint64_t wide[] = {member->entry.size, member->stored.size, writer->output.size};
    const bool is_wide = KF_MAX(wide[0], KF_MAX(wide[1], wide[2])) >= UINT32_MAX;
    uint8_t local[LOCAL_SIZE] = "PK\3\4";
    add_header(writer, &writer->output, local, sizeof local, 4, member, wide, is_wide ? 2 : 0);
    kf_pieces_add_all(&writer->output, &member->stored);
    uint8_t central[KF_ZIP_ENTRY_SIZE];
    memcpy(central, member->entry.name - sizeof central, sizeof central);
    kf_put(central + 32, 0, 4);
    kf_put(central + 42, is_wide ? UINT32_MAX : wide[2], 4);
    add_header(writer, &writer->directory, central, sizeof central, 6, member, wide, is_wide ? 3 : 0);
    writer->count++;
}

static void add_wide_end(kf_zip_writer *writer, uint64_t directory) {
    uint8_t end[WIDE_END_SIZE] = "PK\6\6";
    kf_put(end + 4, sizeof end - 12, 8);
    kf_put(end + 12, WIDE_VERSION, 2);
    kf_put(end + 14, WIDE_VERSION, 2);
    kf_put(end + 24, writer->count, 8);
    kf_put(end + 32, writer->count, 8);
    kf_put(end + 40, writer->directory.size, 8);
    kf_put(end + 48, directory, 8);
    uint8_t locator[LOCATOR_SIZE] = "PK\6\7";
    kf_put(locator + 8, writer->output.size, 8);
    kf_put(locator + 16, 1, 4);
    kf_pieces_add_bytes(&writer->output, kf_pool_copy(&writer->pool, (const char *)end, sizeof end),
                        sizeof end);
    kf_pieces_add_bytes(&writer->output, kf_pool_copy(&writer->pool, (const char *)locator, sizeof locator),
                        sizeof locator);
}

void kf_zip_end(kf_zip_writer *writer) {
    const uint64_t directory = writer->output.size;
    kf_pieces_add_all(&writer->output, &writer->directory);
    if (writer->count >= UINT16_MAX || writer->output.size >= UINT32_MAX)
        add_wide_end(writer, directory);
    uint8_t end[END_SIZE] = "PK\5\6";
    kf_put(end + 8, KF_MIN(writer->count, UINT16_MAX), 2);
    kf_put(end + 10, KF_MIN(writer->count, UINT16_MAX), 2);
    kf_put(end + 12, writer->directory.size, 4);
    kf_put(end + 16, KF_MIN(directory, UINT32_MAX), 4);
    kf_pieces_add_bytes(&writer->output, kf_pool_copy(&writer->pool, (const char *)end, sizeof end),
                        sizeof end);
}

void kf_zip_writer_free(kf_zip_writer *writer) {
    kf_pieces_free(&writer->output);
    kf_pieces_free(&writer->directory);
    kf_pool_free(&writer->pool);
}
