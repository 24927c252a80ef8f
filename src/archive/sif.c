/* A SIF file is a header and a table of descriptors, each of which points to a part. */
#include "archive/formats.h"

#include "base/limits.h"

enum { HEADER_SIZE = 128, COUNT_AT = 88, TABLE_AT = 96 };
enum { DESCRIPTOR_SIZE = 585, USED_AT = 4, OFFSET_AT = 17, SIZE_AT = 25 };
enum { PARTITION = 0x4004, OCI_BLOB = 0x400b };

static kf_status visit_part(kf_range bytes, bool is_partition, const kf_member_visitor *visitor,
                            kf_error *error) {
    const kf_source source = kf_source_of_range(bytes);
    kf_stream part = kf_stream_of_range(kf_range_of(&source));
    KF_TRY(kf_stream_peek(&part, error));
    if (is_partition && !kf_is_squashfs(&part))
        return KF_FAIL(error, KF_ERROR_UNSUPPORTED,
                       "a partition of this SIF file is encrypted, ext3 or raw; kernfit reads only squashfs");
    return KF_STARTS_WITH(&part, "{") ? KF_OK
                                      : visitor->visit(visitor->context, &(kf_member){.data = &part}, error);
}

kf_status kf_read_sif(kf_stream *stream, const kf_member_visitor *visitor, kf_error *error) {
    const kf_range file = stream->range;
    uint8_t header[HEADER_SIZE];
    KF_TRY(kf_read(file, 0, header, sizeof header, "the SIF header", error));
    if (kf_u64(header + COUNT_AT) > KF_MAX_PARTS)
        return KF_FAIL(error, KF_ERROR_LIMIT, "it has more than the limit of %d parts", KF_MAX_PARTS);
    uint64_t unclaimed = file.size;
    for (uint64_t i = 0; i < kf_u64(header + COUNT_AT); i++) {
        uint8_t descriptor[DESCRIPTOR_SIZE];
        KF_TRY(kf_read(file, kf_u64(header + TABLE_AT) + i * DESCRIPTOR_SIZE, descriptor, sizeof descriptor,
                       "a SIF descriptor", error));
        const uint32_t type = kf_u32(descriptor);
        if (!descriptor[USED_AT] || (type != PARTITION && type != OCI_BLOB))
            continue;
        kf_range part;
        KF_TRY(kf_slice(file, kf_u64(descriptor + OFFSET_AT), kf_u64(descriptor + SIZE_AT), "a part", &part,
                        error));
        if (part.size > unclaimed)
            return KF_DAMAGED(error, "the parts of the SIF file overlap");
        unclaimed -= part.size;
        KF_TRY(visit_part(part, type == PARTITION, visitor, error));
    }
    return KF_OK;
}
