/* Parts are compressed apart, and joined as one gzip member or as frames of zstd. While those of one round
 * are compressed, those of the round before are hashed and written. */
#include "rewrite/layers/packer.h"

#include "archive/compression.h"
#include "archive/deflate.h"
#include "base/limits.h"

#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>

/* zstd looks further back than deflate does. */
enum { ROUND_SIZE = 16 * KF_MIB, GZIP_PART_SIZE = KF_MIB, ZSTD_PART_SIZE = 2 * KF_MIB, ZSTD_LEVEL = 3 };
enum { HASH_JOB, WRITE_JOB, FIRST_PART_JOB };

typedef struct part {
    kf_pieces_cursor start;
    size_t size;
    uint8_t *plain;
    kf_view packed;
    uint32_t checksum;
} part;

typedef struct batch {
    part parts[ROUND_SIZE / GZIP_PART_SIZE];
    size_t count;
} batch;

typedef struct packer {
    kf_packed *result;
    kf_staged_file *output;
    batch *filling, *full;
    kf_sha256 hash, tar_hash;
    uLong checksum;
} packer;

static kf_status emit(packer *own, const void *bytes, size_t size, kf_error *error) {
    own->result->size += size;
    if (!own->output)
        return KF_OK;
    if (own->result->compression != KF_LAYERS_PLAIN)
        kf_sha256_add(&own->hash, bytes, size);
    return kf_staged_append(own->output, bytes, size, error);
}

static kf_view zstd_frame_of(const kf_view *plain) {
    const size_t room = ZSTD_compressBound(plain->size);
    uint8_t *frame = kf_allocated(malloc(room));
    const size_t size = ZSTD_compress(frame, room, plain->bytes, plain->size, ZSTD_LEVEL);
    if (ZSTD_isError(size))
        kf_out_of_memory();
    return (kf_view){frame, size, frame};
}

static kf_status pack_part(const packer *own, part *each, kf_error *error) {
    kf_pieces_cursor at = each->start;
    KF_TRY(kf_pieces_read(&at, each->plain, each->size, error));
    const kf_view plain = {each->plain, each->size, NULL};
    const bool is_last = at.position == at.pieces->size;
    if (own->result->compression != KF_LAYERS_GZIP) {
        each->packed = own->result->compression == KF_LAYERS_ZSTD ? zstd_frame_of(&plain) : plain;
    } else if (kf_can_inflate()) {
        each->packed = kf_deflate_quickly(&plain, is_last);
        each->checksum = kf_crc32(0, plain.bytes, plain.size);
    } else {
        each->packed = kf_deflate_with_zlib(&plain, 0, is_last);
        each->checksum = (uint32_t)crc32(0, plain.bytes, (uInt)plain.size);
    }
    return KF_OK;
}

static kf_status run_job(void *context, size_t job, kf_error *error) {
    packer *own = context;
    if (job >= FIRST_PART_JOB)
        return pack_part(own, &own->filling->parts[job - FIRST_PART_JOB], error);
    for (part *each = own->full->parts; each < own->full->parts + own->full->count; each++) {
        if (job == HASH_JOB && own->output)
            kf_sha256_add(&own->tar_hash, each->plain, each->size);
        if (job == WRITE_JOB) {
            own->checksum = crc32_combine(own->checksum, each->checksum, (z_off_t)each->size);
            KF_TRY(emit(own, each->packed.bytes, each->packed.size, error));
            kf_view_close(&each->packed);
        }
    }
    return KF_OK;
}

static kf_status run_rounds(packer *own, const kf_pieces *tar, kf_workers *workers, kf_error *error) {
    const size_t part_size = own->result->compression == KF_LAYERS_ZSTD ? ZSTD_PART_SIZE : GZIP_PART_SIZE;
    for (kf_pieces_cursor at = {.pieces = tar}; at.position < tar->size || own->full->count;) {
        batch *next = own->filling;
        for (next->count = 0; next->count < ROUND_SIZE / part_size && at.position < tar->size;
             next->count++) {
            part *each = &next->parts[next->count];
            each->start = at;
            each->size = (size_t)KF_MIN(tar->size - at.position, part_size);
            each->plain = each->plain ? each->plain : kf_allocated(malloc(part_size));
            kf_pieces_read(&at, NULL, each->size, NULL);
        }
        KF_TRY(kf_for_each(workers, FIRST_PART_JOB + next->count, run_job, own, error));
        own->filling = own->full;
        own->full = next;
    }
    return KF_OK;
}

/* The header of RFC 1952 has no name and no time. */
static kf_status pack(packer *own, const kf_pieces *tar, kf_workers *workers, kf_error *error) {
    static const char header[] = KF_GZIP_MAGIC "\0\0\0\0\0\0\xff";
    const bool is_gzip = own->result->compression == KF_LAYERS_GZIP;
    if (is_gzip)
        KF_TRY(emit(own, header, sizeof header - 1, error));
    KF_TRY(run_rounds(own, tar, workers, error));
    uint8_t trailer[8];
    kf_put(trailer, own->checksum, 4);
    kf_put(trailer + 4, tar->size, 4);
    return is_gzip ? emit(own, trailer, sizeof trailer, error) : KF_OK;
}

kf_status kf_pack_layer(const kf_pieces *tar, kf_workers *workers, kf_staged_file *output, kf_packed *packed,
                        kf_error *error) {
    batch batches[2] = {0};
    packer own = {packed, output, &batches[0], &batches[1], kf_sha256_start(), kf_sha256_start(), 0};
    packed->size = 0;
    const kf_status status = pack(&own, tar, workers, error);
    packed->tar_digest = kf_sha256_end(&own.tar_hash);
    packed->digest = packed->compression == KF_LAYERS_PLAIN ? packed->tar_digest : kf_sha256_end(&own.hash);
    for (size_t b = 0; b < KF_COUNT(batches); b++)
        for (size_t i = 0; i < KF_COUNT(batches[b].parts); i++) {
            free(batches[b].parts[i].plain);
            kf_view_close(&batches[b].parts[i].packed);
        }
    return status;
}
