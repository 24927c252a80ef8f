/* A program can stand in for what a library exports. Without PIE, the address of a function is then that of
 * the program's stub for it, in the library too. And an exported object is copied into the program. */
#include "runtime/process.h"

#ifndef _WIN32

#include <link.h>
#include <string.h>

typedef struct search {
    const void *address;
    const char *name; /* of the symbol that the program stands in for */
    bool is_past_program;
} search;

static uintptr_t dynamic_value(const struct dl_phdr_info *loaded, ElfW(Sxword) tag) {
    for (size_t i = 0; i < loaded->dlpi_phnum; i++)
        if (loaded->dlpi_phdr[i].p_type == PT_DYNAMIC)
            for (const ElfW(Dyn) *entry = (const void *)(loaded->dlpi_addr + loaded->dlpi_phdr[i].p_vaddr);
                 entry->d_tag != DT_NULL; entry++)
                if (entry->d_tag == tag)
                    return entry->d_un.d_val;
    return 0;
}

/* glibc makes these pointers absolute, except in a read-only table; musl never does. */
static const void *dynamic_table(const struct dl_phdr_info *loaded, ElfW(Sxword) tag) {
    const uintptr_t value = dynamic_value(loaded, tag);
    return (const void *)(value && value < loaded->dlpi_addr ? value + loaded->dlpi_addr : value);
}

static const char *stood_in_for(const struct dl_phdr_info *program, uintptr_t address, ElfW(Sxword) table,
                                ElfW(Sxword) size) {
    const ElfW(Rela) *relocations = dynamic_table(program, table);
    const ElfW(Sym) *symbols = dynamic_table(program, DT_SYMTAB);
    const size_t count = relocations && symbols ? dynamic_value(program, size) / sizeof *relocations : 0;
    for (size_t i = table == DT_RELA ? dynamic_value(program, DT_RELACOUNT) : 0; i < count; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        const uintptr_t offset = address - program->dlpi_addr - symbol->st_value;
        const uint64_t type = ELF64_R_TYPE(relocations[i].r_info);
        const bool is_copy = type == R_X86_64_COPY || type == R_AARCH64_COPY;
        if (is_copy ? offset < symbol->st_size : symbol->st_shndx == SHN_UNDEF && symbol->st_value && !offset)
            return (const char *)dynamic_table(program, DT_STRTAB) + symbol->st_name;
    }
    return NULL;
}

/* The older hash table states the number. In GNU's, the last chain ends at the last symbol. */
static size_t symbol_count(const struct dl_phdr_info *loaded) {
    const uint32_t *old = dynamic_table(loaded, DT_HASH);
    const uint32_t *gnu = dynamic_table(loaded, DT_GNU_HASH);
    if (old || !gnu)
        return old ? old[1] : 0;
    const uint32_t *buckets = gnu + 4 + gnu[2] * (sizeof(ElfW(Addr)) / sizeof *gnu);
    uint32_t last = 0;
    for (uint32_t i = 0; i < gnu[0]; i++)
        last = buckets[i] > last ? buckets[i] : last;
    while (last && !(buckets[gnu[0] + last - gnu[1]] & 1))
        last++;
    return last + 1;
}

static int look_in(struct dl_phdr_info *loaded, size_t size, void *context) {
    (void)size;
    search *in = context;
    if (!in->is_past_program) {
        in->is_past_program = true;
        in->name = stood_in_for(loaded, (uintptr_t)in->address, DT_JMPREL, DT_PLTRELSZ);
        in->name = in->name ? in->name : stood_in_for(loaded, (uintptr_t)in->address, DT_RELA, DT_RELASZ);
        return !in->name;
    }
    const ElfW(Sym) *symbols = dynamic_table(loaded, DT_SYMTAB);
    const char *names = dynamic_table(loaded, DT_STRTAB);
    for (size_t i = symbol_count(loaded); i--;)
        if (symbols[i].st_shndx != SHN_UNDEF && strcmp(names + symbols[i].st_name, in->name) == 0) {
            in->address = (const void *)(loaded->dlpi_addr + symbols[i].st_value);
            return 1;
        }
    return 0;
}

/* The libraries are listed in the order in which the loader searches them. */
const void *kf_process_definition_of(const void *address) {
    search in = {.address = address};
    if (address)
        dl_iterate_phdr(look_in, &in);
    return in.address;
}

#endif
