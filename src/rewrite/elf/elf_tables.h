/* The headers of a 64-bit little-endian host file, in a form that can be changed and written back. */
#ifndef KF_REWRITE_ELF_ELF_TABLES_H
#define KF_REWRITE_ELF_ELF_TABLES_H

#include "formats/dynamic.h"
#include "rewrite/plan/packing.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "these structures are read and written as they are");

typedef struct kf_section_header {
    uint32_t name, type;
    uint64_t flags, address, offset, size;
    uint32_t link, info;
    uint64_t alignment, entry_size;
} kf_section_header;

typedef struct kf_program_header {
    uint32_t type, flags;
    uint64_t offset, address, physical_address, file_size, memory_size, alignment;
} kf_program_header;

typedef struct kf_symbol_entry {
    uint32_t name;
    uint8_t info, other;
    uint16_t section;
    uint64_t value, size;
} kf_symbol_entry;

typedef struct kf_relocation {
    uint64_t offset;
    uint32_t type, symbol;
    uint64_t addend;
} kf_relocation;

/* Offsets in the file's header. */
enum {
    KF_ELF_SEGMENTS_OFFSET = 32,
    KF_ELF_SECTIONS_OFFSET = 40,
    KF_ELF_SEGMENT_COUNT = 56,
    KF_ELF_SECTION_COUNT = 60,
};

/* Eight bytes of the file that hold a module's address, or in an object its distance from a symbol. */
typedef struct kf_pointer {
    uint64_t offset;
    size_t module;
    size_t base; /* in an object, the module that the symbol names; SIZE_MAX for the section's start */
} kf_pointer;

typedef struct kf_host_elf {
    kf_plan *plan;
    kf_elf elf;
    KF_ARRAY(kf_section_header) sections;
    KF_ARRAY(kf_program_header) segments;
    KF_ARRAY(kf_packing) packings; /* one for each section of device code, in the order of the headers */
    KF_ARRAY(kf_pointer) pointers;
} kf_host_elf;

/* Reads the headers, and makes the modules in its sections of device code movable. Close it in any case. */
kf_status kf_host_elf_open(kf_plan *plan, kf_host_elf *host, kf_error *error);
void kf_host_elf_close(kf_host_elf *host);

static inline bool kf_section_has_bytes(const kf_section_header *section) {
    return section->type != 0 && section->type != KF_SHT_NOBITS;
}

static inline bool kf_is_section_symbol(const kf_symbol_entry *symbol) {
    return (symbol->info & 0xf) == KF_STT_SECTION;
}

/* NULL unless the section holds device code. */
kf_packing *kf_packing_of_section(const kf_host_elf *host, size_t section);

/* The module of a packing that holds the byte `distance` bytes into its section; SIZE_MAX when none does. */
size_t kf_packing_module_at(const kf_plan *plan, const kf_packing *packing, uint64_t distance);

/* A copy of some bytes of the file, which lives as long as the plan. */
kf_status kf_host_elf_copy(const kf_host_elf *host, uint64_t offset, uint64_t size, void *copy_address,
                           kf_error *error);

static inline void kf_patch_with_pointer(kf_patched *patched, uint64_t offset, uint64_t value) {
    kf_patch_with_copy(patched, offset, &value, sizeof value);
}

/* Whether the section of this name holds the wrappers through which CUDA or HIP registers modules. */
bool kf_holds_wrappers(const char *name);

/* Each fills the pointers, and takes freedom from the modules that anything else may refer to. In a linked
 * file, a container may move only if a wrapper points to it. An object's relocations show every reference. */
kf_status kf_linked_find_references(kf_host_elf *host, kf_error *error);
kf_status kf_object_find_references(kf_host_elf *host, kf_error *error);

typedef void kf_address_visitor(void *context, uint64_t address);

/* The addresses that host code may take. A compiler can fold a wrapper's pointer into an instruction, which
 * no table shows afterwards. This is no disassembler: it may report numbers that are not addresses. */
kf_status kf_visit_code_references(const kf_elf *elf, const kf_section_header *section,
                                   kf_address_visitor *visit, void *context, kf_error *error);

/* Each gives the new file. An object's sections change size. In a library or executable no address changes,
 * but those of movable modules and the loader's tables. */
kf_status kf_object_lay_out(kf_host_elf *host, kf_pieces *output, kf_error *error);
kf_status kf_linked_lay_out(kf_host_elf *host, kf_pieces *output, kf_error *error);

#endif
