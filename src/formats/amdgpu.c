#include "formats/image.h"

#include "base/text.h"
#include "formats/msgpack.h"
#include "target/amd.h"

#include <stdlib.h>
#include <string.h>

enum { ABI_OF_VERSION_4 = 2, METADATA_NOTE = 32 };

kf_target kf_amdgpu_target(const kf_elf_header *header) {
    static const uint8_t settings[] = {KF_FEATURE_ANY, KF_FEATURE_ANY, KF_FEATURE_OFF, KF_FEATURE_ON};
    kf_target target;
    if (!kf_amd_target_of_machine(header->flags & 0xff, &target))
        return (kf_target){0};
    if (header->abi_version >= ABI_OF_VERSION_4) {
        target.xnack = settings[header->flags >> 8 & 3];
        target.sramecc = settings[header->flags >> 10 & 3];
    } else { /* one bit each, where a clear one may also mean that the processor lacks the feature */
        target.xnack = header->flags & 0x100 ? KF_FEATURE_ON : KF_FEATURE_OFF;
        const bool has_sramecc = target.arch == 0x906 || target.arch == 0x908 || target.arch == 0x90a;
        target.sramecc = has_sramecc ? KF_FEATURE_OFF : KF_FEATURE_ANY;
        if (header->flags & 0x200)
            target.sramecc = KF_FEATURE_ON;
    }
    return target;
}

typedef struct listing {
    kf_elf_symbol *functions; /* sorted by name */
    size_t function_count;
    kf_kernel_visitor visit;
    void *context;
} listing;

static int compare_names(const void *a, const void *b) {
    return strcmp(((const kf_elf_symbol *)a)->name, ((const kf_elf_symbol *)b)->name);
}

static kf_status visit_kernel(kf_msgpack *in, const listing *list, kf_error *error) {
    kf_kernel kernel = {.has_resources = true};
    kf_msgpack_item name = {0};
    for (uint64_t fields = kf_msgpack_next(in).number; fields && !in->failed; fields--) {
        const kf_msgpack_item key = kf_msgpack_next(in);
        const kf_msgpack_item value = kf_msgpack_skip(in);
        if (kf_msgpack_is(key, ".name"))
            name = value;
        else if (kf_msgpack_is(key, ".vgpr_count"))
            kernel.registers = (uint32_t)value.number;
        else if (kf_msgpack_is(key, ".private_segment_fixed_size"))
            kernel.stack_bytes = (uint32_t)value.number;
        else if (kf_msgpack_is(key, ".group_segment_fixed_size"))
            kernel.shared_bytes = value.number;
        else if (kf_msgpack_is(key, ".kernarg_segment_size"))
            kernel.constant_bytes = value.number;
    }
    if (in->failed || !name.text)
        return KF_DAMAGED(error, "a kernel's metadata cannot be read");
    kf_text text = {0};
    kf_text_add_bytes(&text, name.text, (size_t)name.number);
    kernel.name = kf_text_string(&text);
    const kf_elf_symbol wanted = {.name = kernel.name};
    const kf_elf_symbol *code =
        bsearch(&wanted, list->functions, list->function_count, sizeof wanted, compare_names);
    kernel.code_bytes = code ? code->size : 0;
    const kf_status status = text.failed ? KF_FAIL_MEMORY(error) : list->visit(list->context, &kernel, error);
    kf_text_free(&text);
    return status;
}

static kf_status visit_metadata(const kf_view *note, const listing *list, kf_error *error) {
    kf_msgpack in = {note->bytes, note->size, false};
    for (uint64_t fields = kf_msgpack_next(&in).number; fields && !in.failed; fields--) {
        if (!kf_msgpack_is(kf_msgpack_next(&in), "amdhsa.kernels")) {
            kf_msgpack_skip(&in);
            continue;
        }
        for (uint64_t kernels = kf_msgpack_next(&in).number; kernels; kernels--)
            KF_TRY(visit_kernel(&in, list, error));
    }
    return in.failed ? KF_DAMAGED(error, "a code object's metadata cannot be read") : KF_OK;
}

static kf_status visit_notes(const kf_elf *elf, const listing *list, kf_error *error) {
    kf_view notes;
    KF_TRY(kf_elf_view(elf, kf_elf_find_section(elf, ".note"), &notes, error));
    kf_status status = KF_OK;
    bool described = false;
    kf_elf_note note;
    for (size_t at = 0; status == KF_OK && kf_elf_next_note(&notes, &at, &note);)
        if (note.type == METADATA_NOTE) {
            described = true;
            status = visit_metadata(&note.description, list, error);
        }
    kf_view_close(&notes);
    return described ? status
                     : KF_FAIL(error, KF_ERROR_UNSUPPORTED, "the code object does not list its kernels");
}

static kf_status list_functions(const kf_elf *elf, const kf_elf_symbols *symbols, listing *list,
                                kf_error *error) {
    list->functions = calloc(symbols->count + 1, sizeof *list->functions);
    if (!list->functions)
        return KF_FAIL_MEMORY(error);
    uint64_t name_bytes = 0;
    for (size_t i = 0; i < symbols->count; i++) {
        const kf_elf_symbol symbol = kf_elf_symbol_at(symbols, i);
        if (symbol.type != KF_STT_FUNC || !symbol.name)
            continue;
        KF_TRY(kf_elf_count_name(elf, symbol.name, &name_bytes, error));
        list->functions[list->function_count++] = symbol;
    }
    qsort(list->functions, list->function_count, sizeof *list->functions, compare_names);
    return KF_OK;
}

kf_status kf_amdgpu_kernels(const kf_elf *elf, kf_kernel_visitor visit, void *context, kf_error *error) {
    const uint32_t table = elf->header.type == KF_ET_REL ? KF_SHT_SYMTAB : KF_SHT_DYNSYM;
    kf_elf_symbols symbols;
    listing list = {.visit = visit, .context = context};
    kf_status status = kf_elf_symbols_open(elf, table, &symbols, error);
    if (status == KF_OK)
        status = list_functions(elf, &symbols, &list, error);
    if (status == KF_OK)
        status = visit_notes(elf, &list, error);
    free(list.functions);
    kf_elf_symbols_close(&symbols);
    return status;
}
