#include "formats/slim_record.h"

#include "formats/contents.h"
#include "formats/decompress.h"
#include "formats/fatbin.h"

#include <string.h>

/* The magic is followed by 16 bits for each GPU, and then by zeros. */
#define MAGIC "kf-slim1"

enum { MAGIC_SIZE = sizeof MAGIC - 1, LOST_CODE = 0x8000, RAN = 0x4000, FIRST_AMD_PROCESSOR = 0x600 };

const kf_slim_gpu *kf_slim_record_find(const kf_slim_record *record, int arch) {
    for (size_t i = 0; i < record->count; i++)
        if (record->gpus[i].arch == arch)
            return &record->gpus[i];
    return NULL;
}

void kf_slim_record_add(kf_slim_record *record, kf_slim_gpu gpu) {
    const kf_slim_gpu *known = kf_slim_record_find(record, gpu.arch);
    if (known) {
        record->gpus[known - record->gpus].lost_code |= gpu.lost_code;
        record->gpus[known - record->gpus].ran |= gpu.ran;
    } else if (record->count < KF_SLIM_RECORD_GPUS) {
        record->gpus[record->count++] = gpu;
    }
}

void kf_slim_record_merge(kf_slim_record *record, const kf_slim_record *more) {
    for (size_t i = 0; i < more->count; i++)
        kf_slim_record_add(record, more->gpus[i]);
}

kf_target kf_slim_gpu_target(kf_slim_gpu gpu) {
    return (kf_target){.kind = gpu.arch < FIRST_AMD_PROCESSOR ? KF_CODE_SASS : KF_CODE_AMD, .arch = gpu.arch};
}

void kf_slim_record_encode(const kf_slim_record *record, uint8_t bytes[KF_SLIM_RECORD_SIZE]) {
    memset(bytes, 0, KF_SLIM_RECORD_SIZE);
    memcpy(bytes, MAGIC, MAGIC_SIZE);
    for (size_t i = 0; i < record->count; i++) {
        const kf_slim_gpu gpu = record->gpus[i];
        const unsigned value = gpu.arch % RAN | (gpu.lost_code ? LOST_CODE : 0U) | (gpu.ran ? RAN : 0U);
        bytes[MAGIC_SIZE + 2 * i] = (uint8_t)value;
        bytes[MAGIC_SIZE + 2 * i + 1] = (uint8_t)(value >> 8);
    }
}

static void decode(const uint8_t *bytes, kf_slim_record *record) {
    if (memcmp(bytes, MAGIC, MAGIC_SIZE) != 0)
        return;
    for (size_t at = MAGIC_SIZE; at < KF_SLIM_RECORD_SIZE && kf_u16(bytes + at); at += 2) {
        const unsigned value = kf_u16(bytes + at);
        kf_slim_record_add(record, (kf_slim_gpu){(uint16_t)(value % RAN), value & LOST_CODE, value & RAN});
    }
}

/* Reads where the module would have a record. Most have no room for one, and cost no read. */
static kf_status read_place(kf_range file, const kf_module *module, const kf_image *first, uint8_t *bytes,
                            kf_error *error) {
    const uint64_t after_header = module->offset + KF_FATBIN_HEADER_SIZE;
    if (!first) /* An emptied fatbin in a data section has it in the freed space. */
        return module->role == KF_ROLE_UNREGISTERED
                   ? kf_read(file, after_header, bytes, KF_SLIM_RECORD_SIZE, "a record", error)
                   : KF_OK;
    if (first->bundle_offset >= KF_SLIM_RECORD_SIZE)
        return kf_decompress_part((kf_range){file.source, first->offset, first->stored_size},
                                  first->bundle_offset - KF_SLIM_RECORD_SIZE, bytes, KF_SLIM_RECORD_SIZE,
                                  error);
    if (first->offset < after_header + KF_FATBIN_ENTRY_SIZE + KF_SLIM_RECORD_SIZE)
        return KF_OK;
    return kf_read(file, first->offset - KF_SLIM_RECORD_SIZE, bytes, KF_SLIM_RECORD_SIZE, "a record", error);
}

kf_status kf_slim_record_read(const kf_source *source, kf_contents *contents, kf_error *error) {
    for (size_t i = 0; i < contents->modules.count; i++) {
        const kf_module *module = &contents->modules.items[i];
        if (module->format != KF_FORMAT_FATBIN && module->format != KF_FORMAT_BUNDLE)
            continue;
        uint8_t bytes[KF_SLIM_RECORD_SIZE] = {0};
        kf_error cause;
        const kf_status status =
            read_place(kf_range_of(source), module, kf_module_images(contents, module), bytes, &cause);
        if (status == KF_ERROR_MEMORY || status == KF_ERROR_IO)
            return KF_FAIL(error, status, "%s", cause.message);
        if (status == KF_OK)
            decode(bytes, &contents->slimmed);
    }
    return KF_OK;
}
