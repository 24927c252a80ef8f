/* Rewrites a relocatable ELF file. */
#include "rewrite/elf/elf_tables.h"

#include <stdlib.h>
#include <string.h>

enum { TABLE_ALIGNMENT = 8 };

typedef struct symbols {
    kf_symbol_entry *items;
    const uint32_t *extended; /* the sections whose index is too large for an entry */
    size_t count;
    uint64_t offset;
} symbols;

static kf_status read_symbols(const kf_host_elf *host, symbols *table, kf_error *error) {
    *table = (symbols){0};
    uint64_t extended_count = 0;
    for (size_t i = 0; i < host->sections.count; i++) {
        const kf_section_header *section = &host->sections.items[i];
        if (section->type == KF_SHT_SYMTAB) {
            if (table->items)
                return KF_REFUSE(error, "it has two symbol tables");
            KF_TRY(kf_host_elf_copy(host, section->offset, section->size, &table->items, error));
            table->count = (size_t)section->size / sizeof(kf_symbol_entry);
            table->offset = section->offset;
        } else if (section->type == KF_SHT_SYMTAB_SHNDX) {
            KF_TRY(kf_host_elf_copy(host, section->offset, section->size, &table->extended, error));
            extended_count = section->size / sizeof(uint32_t);
        }
    }
    return table->extended && extended_count < table->count ? KF_DAMAGED(error, "a symbol has no section")
                                                            : KF_OK;
}

static kf_packing *packing_of_symbol(const kf_host_elf *host, const symbols *table, size_t symbol) {
    if (symbol >= table->count)
        return NULL;
    const size_t section = table->items[symbol].section;
    if (section == KF_SHN_XINDEX && table->extended)
        return kf_packing_of_section(host, table->extended[symbol]);
    return section < KF_SHN_LORESERVE ? kf_packing_of_section(host, section) : NULL;
}

static void limit_all(kf_plan *plan, const kf_packing *packing, kf_freedom freedom) {
    for (size_t i = packing->first; i < packing->end; i++)
        plan->modules[i].freedom = KF_MIN(plan->modules[i].freedom, freedom);
}

static size_t module_starting_at(const kf_plan *plan, const kf_packing *packing, uint64_t distance) {
    const size_t module = kf_packing_module_at(plan, packing, distance);
    return module != SIZE_MAX && plan->modules[module].offset == packing->offset + distance ? module
                                                                                            : SIZE_MAX;
}

static void note_relocation(kf_host_elf *host, const symbols *table, const kf_section_header *section,
                            uint64_t at, kf_relocation relocation) {
    const kf_packing *packing = packing_of_symbol(host, table, relocation.symbol);
    if (!packing)
        return;
    const kf_symbol_entry *symbol = &table->items[relocation.symbol];
    const size_t module = module_starting_at(host->plan, packing, symbol->value + relocation.addend);
    const uint32_t absolute = host->elf.header.machine == KF_EM_X86_64 ? KF_R_X86_64_64 : KF_R_AARCH64_ABS64;
    const bool is_debug_information = !(host->sections.items[section->info].flags & KF_SHF_ALLOC);
    if (module == SIZE_MAX || relocation.type != absolute ||
        !(is_debug_information || kf_holds_wrappers(host->elf.sections[section->info].name))) {
        limit_all(host->plan, packing, module == SIZE_MAX ? KF_FROZEN : KF_FIXED);
        return;
    }
    const size_t base =
        kf_is_section_symbol(symbol) ? SIZE_MAX : module_starting_at(host->plan, packing, symbol->value);
    const kf_pointer pointer = {section->offset + at + offsetof(kf_relocation, addend), module, base};
    KF_APPEND(&host->plan->pool, host->pointers, pointer);
}

static kf_status note_relocations(kf_host_elf *host, const symbols *table, const kf_section_header *section,
                                  kf_error *error) {
    if (section->info >= host->sections.count || kf_packing_of_section(host, section->info))
        return KF_REFUSE(error, "it has relocations inside its device code");
    kf_view view;
    KF_TRY(kf_view_open(host->elf.file, section->offset, section->size, "relocations", &view, error));
    for (size_t at = 0; view.size - at >= sizeof(kf_relocation); at += sizeof(kf_relocation)) {
        kf_relocation relocation;
        memcpy(&relocation, view.bytes + at, sizeof relocation);
        note_relocation(host, table, section, at, relocation);
    }
    kf_view_close(&view);
    return KF_OK;
}

/* Relocations without addends, and LLVM's compact ones. */
static bool has_other_relocations(const kf_host_elf *host, size_t index) {
    const kf_section_header *section = &host->sections.items[index];
    return strncmp(host->elf.sections[index].name, ".crel", 5) == 0 ||
           (section->type == KF_SHT_REL && section->info < host->sections.count &&
            (host->sections.items[section->info].flags & KF_SHF_ALLOC));
}

kf_status kf_object_find_references(kf_host_elf *host, kf_error *error) {
    if (host->segments.count)
        return KF_REFUSE(error, "it is an object with segments");
    symbols table;
    KF_TRY(read_symbols(host, &table, error));
    for (size_t i = 0; i < table.count; i++) {
        const kf_packing *packing = packing_of_symbol(host, &table, i);
        const kf_symbol_entry *symbol = &table.items[i];
        if (!packing || (kf_is_section_symbol(symbol) && symbol->value == 0))
            continue;
        /* Other objects can refer to a symbol that is not local. */
        if (kf_is_section_symbol(symbol) ||
            module_starting_at(host->plan, packing, symbol->value) == SIZE_MAX)
            limit_all(host->plan, packing, KF_FROZEN);
        else if (symbol->info >> 4)
            limit_all(host->plan, packing, KF_FIXED);
    }
    for (size_t i = 0; i < host->sections.count; i++) {
        if (has_other_relocations(host, i))
            return KF_REFUSE(error, "it has relocations of an unusual form");
        if (host->sections.items[i].type == KF_SHT_RELA)
            KF_TRY(note_relocations(host, &table, &host->sections.items[i], error));
    }
    return KF_OK;
}

static bool is_resized(const kf_host_elf *host, const kf_packing *packing) {
    return host->plan->modules[packing->first].freedom == KF_MOVABLE;
}

static kf_status patch_references(const kf_host_elf *host, kf_patched *patched, kf_error *error) {
    const kf_module_plan *modules = host->plan->modules;
    for (size_t i = 0; i < host->pointers.count; i++) {
        const kf_pointer *pointer = &host->pointers.items[i];
        const uint64_t base = pointer->base == SIZE_MAX ? 0 : modules[pointer->base].new_offset;
        if (modules[pointer->module].freedom == KF_MOVABLE)
            kf_patch_with_pointer(patched, pointer->offset, modules[pointer->module].new_offset - base);
    }
    symbols table;
    KF_TRY(read_symbols(host, &table, error));
    for (size_t i = 0; i < table.count; i++) {
        const kf_packing *packing = packing_of_symbol(host, &table, i);
        kf_symbol_entry *symbol = &table.items[i];
        if (!packing || !is_resized(host, packing) || kf_is_section_symbol(symbol))
            continue;
        const kf_module_plan *module = &modules[module_starting_at(host->plan, packing, symbol->value)];
        symbol->value = module->new_offset;
        symbol->size = symbol->size ? module->content.size : 0;
    }
    if (table.count)
        kf_patch_with_bytes(patched, table.offset, table.items, table.count * sizeof *table.items);
    return KF_OK;
}

static kf_status patch(kf_host_elf *host, kf_patched *patched, kf_error *error) {
    for (size_t p = 0; p < host->packings.count; p++) {
        kf_packing *packing = &host->packings.items[p];
        if (is_resized(host, packing))
            KF_TRY(kf_pack(host->plan, packing, false, error));
        for (size_t i = packing->first; !is_resized(host, packing) && i < packing->end; i++)
            KF_TRY(kf_plan_patch_in_place(host->plan, i, patched, error));
    }
    KF_TRY(kf_plan_patch_all(host->plan, KF_IN_DATA, patched, error));
    KF_TRY(patch_references(host, patched, error));
    return kf_patched_finish(patched, error);
}

static int compare_offsets(const void *left, const void *right) {
    const kf_section_header *a = *(kf_section_header *const *)left;
    const kf_section_header *b = *(kf_section_header *const *)right;
    return a->offset != b->offset ? (a->offset > b->offset) - (a->offset < b->offset) : (a > b) - (a < b);
}

/* A linker needs only the tables to be aligned in the file. The padding that this saves pays for the record.
 */
static void add_section(const kf_host_elf *host, const kf_patched *patched, kf_section_header *section,
                        kf_pieces *output) {
    kf_plan *plan = host->plan;
    const kf_packing *packing = kf_packing_of_section(host, (size_t)(section - host->sections.items));
    const bool is_new = packing && is_resized(host, packing);
    const uint64_t old_offset = section->offset;
    if (kf_section_has_bytes(section) && section->alignment > 1)
        kf_pieces_pad_to(output, kf_align(output->size, KF_MIN(section->alignment, TABLE_ALIGNMENT)));
    section->offset = section->type ? output->size : 0;
    if (!kf_section_has_bytes(section))
        return;
    for (size_t i = kf_plan_module_from(plan, old_offset);
         i < kf_plan_module_count(plan) && plan->modules[i].offset < old_offset + section->size; i++)
        plan->modules[i].new_offset =
            section->offset + (is_new ? plan->modules[i].new_offset : plan->modules[i].offset - old_offset);
    if (is_new)
        kf_pieces_add_all(output, &packing->content);
    else
        kf_pieces_add_patched(output, patched, old_offset, old_offset + section->size);
    section->size = output->size - section->offset;
}

static kf_status lay_out(kf_host_elf *host, const kf_patched *patched, kf_pieces *output, kf_error *error) {
    const size_t count = host->sections.count;
    uint8_t *header;
    KF_TRY(kf_host_elf_copy(host, 0, KF_ELF_HEADER_SIZE, &header, error));
    kf_section_header **order = kf_pool_allocate(&host->plan->pool, count * sizeof(kf_section_header *));
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        order[i] = &host->sections.items[i];
        total += kf_section_has_bytes(order[i]) ? order[i]->size : 0;
    }
    qsort((void *)order, count, sizeof(kf_section_header *), compare_offsets);
    kf_pieces_add_bytes(output, header, KF_ELF_HEADER_SIZE);
    for (size_t i = 0; total <= patched->file.size && i < count; i++)
        add_section(host, patched, order[i], output);
    kf_pieces_pad_to(output, kf_align(output->size, TABLE_ALIGNMENT));
    kf_put(header + KF_ELF_SECTIONS_OFFSET, output->size, 8);
    kf_pieces_add_bytes(output, host->sections.items, count * sizeof(kf_section_header));
    return total <= patched->file.size ? KF_OK : KF_REFUSE(error, "its sections overlap");
}

kf_status kf_object_lay_out(kf_host_elf *host, kf_pieces *output, kf_error *error) {
    kf_patched patched = {&host->plan->pool, .file = host->plan->file};
    KF_TRY(patch(host, &patched, error));
    return lay_out(host, &patched, output, error);
}
