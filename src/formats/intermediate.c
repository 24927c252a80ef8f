/* A fatbin reaches a host object as top-level assembly. With -flto, that is stored in the compiler's own
 * form, but its section's name and the functions that register it can still be found. */
#include "formats/intermediate.h"

#include "base/limits.h"
#include "formats/decompress.h"
#include "formats/search.h"

#include <string.h>

#define SECTION_NAME_END "fatbin"

enum { LTO_FIELDS_AT = 12, LTO_ARCH_FIELD = 1, LONGEST_PREAMBLE = KF_MIB, ASSEMBLY_PEEK = 256 };

static kf_status refuse(kf_error *error) {
    return KF_FAIL(error, KF_ERROR_UNSUPPORTED,
                   "it was built with host LTO (-flto), which hides its device code; check the file that is "
                   "linked from it, or build with -ffat-lto-objects");
}

static kf_status refuse_if_found(kf_range bytes, const char *needle, size_t size, kf_error *error) {
    kf_window window = {.range = bytes};
    uint64_t at = 0;
    const kf_status status = kf_window_find(&window, &at, needle, size, error);
    kf_window_close(&window);
    return status == KF_OK && at < bytes.size ? refuse(error) : status;
}

static kf_status refuse_if_it_registers(kf_range symbols, kf_error *error) {
    static const char *const names[] = {"__cudaRegisterFatBinary", "__cudaRegisterLinkedBinary",
                                        "__hipRegisterFatBinary"};
    for (size_t i = 0; i < KF_COUNT(names); i++)
        KF_TRY(refuse_if_found(symbols, names[i], strlen(names[i]), error));
    return KF_OK;
}

/* Bitcode starts with a block that names its writer and one that holds the code. Its symbols' names follow.
 */
static kf_status skip_bitcode_body(kf_range *file, kf_error *error) {
    uint64_t at = 4;
    for (int block = 0; block < 2; block++) {
        uint8_t header[8];
        if (!kf_range_holds(*file, at, sizeof header))
            return KF_OK;
        KF_TRY(kf_read(*file, at, header, sizeof header, "a block of bitcode", error));
        at += sizeof header + 4 * (uint64_t)kf_u32(header + 4);
    }
    if (at < file->size)
        *file = (kf_range){file->source, file->offset + at, file->size - at};
    return KF_OK;
}

/* Bitcode spells each letter of the assembly in two chunks of six bits, starting at any bit of a byte. */
static kf_status refuse_by_bitcode_assembly(kf_range start, kf_error *error) {
    for (unsigned shift = 0; shift < 8; shift++) {
        uint8_t spelled[2 * sizeof SECTION_NAME_END] = {0};
        unsigned bit = shift;
        for (const char *letter = SECTION_NAME_END; *letter; letter++) {
            const unsigned chunks = ((unsigned)*letter & 0x1f) | 0x20 | (unsigned)*letter >> 5 << 6;
            for (unsigned i = 0; i < 12; i++, bit++)
                spelled[bit / 8] |= (uint8_t)((chunks >> i & 1) << bit % 8);
        }
        KF_TRY(refuse_if_found(start, (const char *)spelled + 1, bit / 8 - 1, error));
    }
    return KF_OK;
}

static kf_status refuse_by_gcc_assembly(kf_range section, kf_error *error) {
    uint8_t text[ASSEMBLY_PEEK];
    KF_TRY(kf_read_start(section, text, sizeof text, error));
    const size_t size = (size_t)KF_MIN(kf_zstd_content_size(text, sizeof text), sizeof text);
    if (size == 0)
        return KF_OK;
    KF_TRY(kf_decompress_part(section, 0, text, size, error));
    return KF_SEARCH_TEXT(text, size, SECTION_NAME_END) < size ? refuse(error) : KF_OK;
}

kf_status kf_refuse_gcc_lto(const kf_elf *elf, kf_error *error) {
    const char *const prefixes[] = {".gnu.lto_.symtab", ".gnu.lto_.asm"};
    kf_status (*const looks[])(kf_range, kf_error *) = {refuse_if_it_registers, refuse_by_gcc_assembly};
    uint64_t unread = elf->file.size;
    for (const kf_elf_section *section = elf->sections; section < elf->sections + elf->section_count;
         section++)
        for (size_t i = 0; i < KF_COUNT(prefixes); i++) {
            if (section->type != KF_SHT_PROGBITS ||
                strncmp(section->name, prefixes[i], strlen(prefixes[i])) != 0)
                continue;
            if (section->size > unread)
                return KF_DAMAGED(error, "its sections overlap");
            unread -= section->size;
            KF_TRY(looks[i]((kf_range){elf->file.source, elf->file.offset + section->offset, section->size},
                            error));
        }
    return KF_OK;
}

/* The first of its fields is the virtual architecture, as __CUDA_ARCH__ gives it. */
static kf_status read_lto_target(kf_range file, const uint8_t *header, kf_target *target, kf_error *error) {
    uint8_t field[4];
    KF_TRY(kf_read(file, kf_u16(header + LTO_FIELDS_AT), field, sizeof field, "the header of LTO IR", error));
    if (kf_u16(field) == LTO_ARCH_FIELD && kf_u16(field + 2) < 10000)
        *target = (kf_target){.kind = KF_CODE_LTO, .arch = kf_u16(field + 2) / 10};
    return KF_OK;
}

kf_status kf_intermediate_read(kf_range file, kf_contents *contents, kf_error *error) {
    uint8_t header[16];
    KF_TRY(kf_read_start(file, header, sizeof header, error));
    if (memcmp(header, KF_BITCODE_MAGIC, 4) == 0) {
        kf_range names = file;
        KF_TRY(skip_bitcode_body(&names, error));
        KF_TRY(refuse_if_it_registers(names, error));
        file.size = KF_MIN(file.size, LONGEST_PREAMBLE);
        return refuse_by_bitcode_assembly(file, error);
    }
    kf_image image = {.offset = file.offset, .stored_size = file.size, .size = file.size, .opaque = true};
    kf_module module = {.format = KF_FORMAT_INTERMEDIATE, .offset = file.offset};
    if (memcmp(header, KF_LTO_IR_MAGIC, 4) == 0) {
        module.role = KF_ROLE_LINK_INPUT;
        KF_TRY(read_lto_target(file, header, &image.target, error));
    } else {
        image.target.kind = KF_CODE_TILE;
        image.toolkit = kf_tile_toolkit(header[8], header[9]);
    }
    KF_TRY(kf_contents_add_module(contents, module, error));
    return kf_contents_add_image(contents, image, error);
}
