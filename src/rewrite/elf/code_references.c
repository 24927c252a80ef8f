/* Looks for addresses in host code. */
#include "rewrite/elf/elf_tables.h"

#include <string.h>

/* The bytes after an instruction's start that are looked at with it. */
enum { LOOK_AHEAD = 256 };

typedef struct code {
    const uint8_t *bytes;
    size_t size;   /* of all that can be read */
    size_t starts; /* instructions that start below this are looked at */
    uint64_t address;
    kf_address_visitor *visit;
    void *context;
} code;

static uint64_t sign_extended(uint64_t value, unsigned bits) {
    const uint64_t sign = (uint64_t)1 << (bits - 1);
    return (value ^ sign) - sign;
}

/* lea DISTANCE(%rip), REGISTER */
static void visit_x86_relative(const code *text) {
    enum { LEA = 0x8d, SIZE = 6 };
    const uint8_t *end = text->bytes + KF_MIN(text->starts, text->size - KF_MIN(text->size, SIZE - 1));
    for (const uint8_t *at = text->bytes; (at = memchr(at, LEA, (size_t)(end - at))); at++)
        if ((at[1] & 0xc7) == 0x05)
            text->visit(text->context, text->address + (uint64_t)(at - text->bytes) + SIZE +
                                           sign_extended(kf_u32(at + 2), 32));
}

/* Code at a fixed address has the number itself, in many kinds of instruction. */
static void visit_x86_absolute(const code *text) {
    for (size_t at = 0; at < text->starts && at + 4 <= text->size; at++)
        if (text->bytes[at] % 8 == 0)
            text->visit(text->context, kf_u32(text->bytes + at));
}

/* adr; and adrp, with an add to its register soon after. */
static void visit_aarch64(const code *text) {
    for (size_t at = 0; at < text->starts && at + 4 <= text->size; at += 4) {
        const uint32_t first = kf_u32(text->bytes + at);
        if ((first & 0x1f000000) != 0x10000000)
            continue;
        const uint64_t distance = sign_extended((first >> 5 & 0x7ffff) << 2 | (first >> 29 & 3), 21);
        if (!(first >> 31)) {
            text->visit(text->context, text->address + at + distance);
            continue;
        }
        const uint64_t page = ((text->address + at) >> 12) + distance;
        for (size_t next = at + 4; next + 4 <= KF_MIN(text->size, at + LOOK_AHEAD); next += 4) {
            const uint32_t second = kf_u32(text->bytes + next);
            if ((second & 0xffc00000) == 0x91000000 && (second >> 5 & 31) == (first & 31))
                text->visit(text->context, page << 12 | (second >> 10 & 0xfff));
        }
    }
}

kf_status kf_visit_code_references(const kf_elf *elf, const kf_section_header *section,
                                   kf_address_visitor *visit, void *context, kf_error *error) {
    kf_window window = {.range = {elf->file.source, section->offset, section->size}};
    kf_status status = KF_OK;
    for (uint64_t at = 0; status == KF_OK && at < section->size; at += KF_WINDOW_SIZE - LOOK_AHEAD) {
        const size_t size = (size_t)KF_MIN(section->size - at, KF_WINDOW_SIZE);
        kf_view view;
        status = kf_window_at(&window, at, size, size, "code", &view, error);
        if (status != KF_OK)
            break;
        const code text = {view.bytes, size,   KF_WINDOW_SIZE - LOOK_AHEAD, section->address + at,
                           visit,      context};
        (elf->header.machine == KF_EM_AARCH64 ? visit_aarch64 : visit_x86_relative)(&text);
        if (elf->header.machine == KF_EM_X86_64 && elf->header.type == KF_ET_EXEC)
            visit_x86_absolute(&text);
    }
    kf_window_close(&window);
    return status;
}
