/* What refers to the containers of a linked ELF file. */
#include "rewrite/elf/elf_tables.h"

#include "formats/wrappers.h"

#include <stdlib.h>
#include <string.h>

/* The pointer in one wrapper. */
typedef struct slot {
    uint64_t address, offset, stored;
    bool has_relocation;
} slot;

typedef struct search {
    kf_host_elf *host;
    KF_ARRAY(slot) slots;     /* by address */
    bool pointers_are_stored; /* in the data itself, so that no table shows them all */
} search;

bool kf_holds_wrappers(const char *name) {
    return strcmp(name, KF_NV_FATBIN_SEGMENT) == 0 || strcmp(name, KF_HIP_FATBIN_SEGMENT) == 0;
}

/* The module that holds an address; SIZE_MAX when none does. */
static size_t module_at(const kf_host_elf *host, uint64_t address, bool *is_start) {
    for (size_t i = 0; i < host->packings.count; i++) {
        const kf_packing *packing = &host->packings.items[i];
        const uint64_t distance = address - host->sections.items[packing->section].address;
        const size_t module = kf_packing_module_at(host->plan, packing, distance);
        *is_start = module != SIZE_MAX && host->plan->modules[module].offset == packing->offset + distance;
        if (module != SIZE_MAX)
            return module;
    }
    *is_start = false;
    return SIZE_MAX;
}

/* For a number that is surely an address. */
static void note_reference(const kf_host_elf *host, uint64_t address) {
    bool is_start;
    const size_t module = module_at(host, address, &is_start);
    if (module != SIZE_MAX)
        host->plan->modules[module].freedom =
            is_start ? KF_MIN(host->plan->modules[module].freedom, KF_FIXED) : KF_FROZEN;
}

/* For a number that may be anything, and so counts only if it is exactly a container's address. */
static void note_possible_reference(void *host, uint64_t address) {
    bool is_start;
    module_at(host, address, &is_start);
    if (is_start)
        note_reference(host, address);
}

static void add_pointer(kf_host_elf *host, uint64_t offset, uint64_t address) {
    bool is_start;
    const size_t module = module_at(host, address, &is_start);
    if (is_start)
        KF_APPEND(&host->plan->pool, host->pointers, (kf_pointer){offset, module, SIZE_MAX});
    else
        note_reference(host, address);
}

/* Takes the record that is `at` bytes into a section. */
typedef kf_status record_visitor(search *state, const kf_section_header *section, uint64_t at,
                                 const uint8_t *bytes, kf_error *error);

static kf_status visit_records(search *state, const kf_section_header *section, size_t size, size_t step,
                               record_visitor *visit, kf_error *error) {
    const kf_range file = state->host->elf.file;
    kf_window window = {.range = {file.source, section->offset, section->size}};
    kf_status status = KF_OK;
    for (uint64_t at = -section->address % 8; status == KF_OK && at + size <= section->size;) {
        kf_view view;
        status = kf_window_at(&window, at, size, KF_WINDOW_SIZE, "a section", &view, error);
        for (size_t i = 0; status == KF_OK && i + size <= view.size && at + size <= section->size;
             i += step, at += step)
            status = visit(state, section, at, view.bytes + i, error);
    }
    kf_window_close(&window);
    return status;
}

static kf_status visit_wrapper(search *state, const kf_section_header *section, uint64_t at,
                               const uint8_t *bytes, kf_error *error) {
    (void)error;
    if (memcmp(bytes, KF_WRAPPER_MAGIC, 4) != 0 && memcmp(bytes, KF_HIP_WRAPPER_MAGIC, 4) != 0)
        return KF_OK;
    at += KF_WRAPPER_POINTER;
    const slot found = {section->address + at, section->offset + at, kf_u64(bytes + KF_WRAPPER_POINTER),
                        false};
    KF_APPEND(&state->host->plan->pool, state->slots, found);
    return KF_OK;
}

static int compare_slots(const void *left, const void *right) {
    const uint64_t a = ((const slot *)left)->address;
    const uint64_t b = ((const slot *)right)->address;
    return (a > b) - (a < b);
}

static kf_status visit_relocation(search *state, const kf_section_header *section, uint64_t at,
                                  const uint8_t *bytes, kf_error *error) {
    kf_host_elf *host = state->host;
    kf_relocation relocation;
    memcpy(&relocation, bytes, sizeof relocation);
    const bool is_relative =
        relocation.type ==
        (host->elf.header.machine == KF_EM_X86_64 ? KF_R_X86_64_RELATIVE : KF_R_AARCH64_RELATIVE);
    bool unused;
    if (relocation.type && module_at(host, relocation.offset, &unused) != SIZE_MAX)
        return KF_REFUSE(error, "it has relocations inside its device code");
    const slot key = {.address = relocation.offset};
    slot *wrapper = state->slots.count
                        ? bsearch(&key, state->slots.items, state->slots.count, sizeof key, compare_slots)
                        : NULL;
    if (wrapper)
        wrapper->has_relocation = true;
    if (!is_relative)
        return KF_OK;
    if (!wrapper) {
        note_reference(host, relocation.addend);
        return KF_OK;
    }
    if (wrapper->stored == relocation.addend)
        add_pointer(host, wrapper->offset, relocation.addend);
    add_pointer(host, section->offset + at + offsetof(kf_relocation, addend), relocation.addend);
    return KF_OK;
}

static kf_status visit_symbol(search *state, const kf_section_header *section, uint64_t at,
                              const uint8_t *bytes, kf_error *error) {
    (void)section, (void)at, (void)error;
    kf_symbol_entry symbol;
    memcpy(&symbol, bytes, sizeof symbol);
    if (kf_packing_of_section(state->host, symbol.section))
        note_reference(state->host, symbol.value);
    return KF_OK;
}

static kf_status visit_word(search *state, const kf_section_header *section, uint64_t at,
                            const uint8_t *bytes, kf_error *error) {
    (void)section, (void)at, (void)error;
    note_possible_reference(state->host, kf_u64(bytes));
    return KF_OK;
}

static kf_status search_section(search *state, size_t index, kf_error *error) {
    kf_host_elf *host = state->host;
    const kf_section_header *section = &host->sections.items[index];
    const bool is_executable = host->elf.header.type == KF_ET_EXEC;
    if (!(section->flags & KF_SHF_ALLOC) || !kf_section_has_bytes(section) ||
        kf_packing_of_section(host, index) || kf_holds_wrappers(host->elf.sections[index].name))
        return KF_OK;
    if (section->type == KF_SHT_RELA)
        return visit_records(state, section, sizeof(kf_relocation), sizeof(kf_relocation), visit_relocation,
                             error);
    if (section->type == KF_SHT_DYNSYM)
        return visit_records(state, section, sizeof(kf_symbol_entry), sizeof(kf_symbol_entry), visit_symbol,
                             error);
    if (section->flags & KF_SHF_EXECINSTR)
        return kf_visit_code_references(&host->elf, section, note_possible_reference, host, error);
    if (state->pointers_are_stored && (is_executable || (section->flags & KF_SHF_WRITE)))
        return visit_records(state, section, 8, 8, visit_word, error);
    return KF_OK;
}

static void fix_modules_without_wrappers(const kf_host_elf *host) {
    kf_plan *plan = host->plan;
    bool *wrapped = kf_pool_allocate(&plan->pool, kf_plan_module_count(plan) * sizeof *wrapped);
    for (size_t i = 0; i < host->pointers.count; i++)
        wrapped[host->pointers.items[i].module] = true;
    for (size_t i = 0; i < kf_plan_module_count(plan); i++)
        if (!wrapped[i])
            plan->modules[i].freedom = KF_MIN(plan->modules[i].freedom, KF_FIXED);
}

static kf_status find_references(search *state, kf_error *error) {
    kf_host_elf *host = state->host;
    for (size_t i = 0; i < host->sections.count; i++)
        if (kf_holds_wrappers(host->elf.sections[i].name) && kf_section_has_bytes(&host->sections.items[i]))
            KF_TRY(visit_records(state, &host->sections.items[i], KF_WRAPPER_POINTER + 8, 8, visit_wrapper,
                                 error));
    if (state->slots.items)
        qsort(state->slots.items, state->slots.count, sizeof(slot), compare_slots);
    for (size_t i = 0; i < host->sections.count; i++)
        KF_TRY(search_section(state, i, error));
    for (size_t i = 0; state->pointers_are_stored && i < state->slots.count; i++)
        if (!state->slots.items[i].has_relocation)
            add_pointer(host, state->slots.items[i].offset, state->slots.items[i].stored);
    fix_modules_without_wrappers(host);
    return KF_OK;
}

kf_status kf_linked_find_references(kf_host_elf *host, kf_error *error) {
    if (!host->packings.count)
        return KF_OK;
    kf_dynamic dynamic = {0};
    kf_status status = kf_dynamic_open(&host->elf, &dynamic, error);
    search state = {.host = host};
    if (status == KF_OK)
        state.pointers_are_stored =
            host->elf.header.type == KF_ET_EXEC || kf_dynamic_find(&dynamic, KF_DT_RELR);
    if (status == KF_OK && kf_dynamic_find(&dynamic, KF_DT_ANDROID_RELA))
        status = KF_REFUSE(error, "it has relocations of an unusual form");
    kf_dynamic_close(&dynamic);
    return status == KF_OK ? find_references(&state, error) : status;
}
