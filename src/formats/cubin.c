#include "formats/cubin.h"

#include "base/array.h"
#include "base/words.h"
#include "formats/stub.h"
#include "target/versions.h"

#include <stdlib.h>
#include <string.h>

enum { OLD_ABI_EXACT = 0x800, NEW_ABI_EXACT = 0x8 };
enum { NEW_ABI_FIRST_ARCH = 100, NEW_ABI_FOR_ALL = 13000 };
enum { TOOL_NOTE = 2000, TOOL_NOTE_POOL = 24 };
enum { FORMAT_SIZED = 4 };
enum { ATTRIBUTE_EXACT = 0x09, ATTRIBUTE_STACK = 0x12, ATTRIBUTE_REGISTERS = 0x2f };
enum {
    ATTRIBUTE_EXTERNS = 0x0f,
    ATTRIBUTE_EXITS = 0x1c,
    ATTRIBUTE_DRIVER_CALLS = 0x46,
    LONGEST_STUB_INFO = 4096
};
enum { SYMBOL_KERNEL = 0x10 };

typedef struct attribute {
    uint8_t name;
    uint16_t value;      /* or the size of `data` */
    const uint8_t *data; /* NULL unless the record has more than a value */
} attribute;

static bool next_attribute(const kf_view *records, size_t *at, attribute *out) {
    if (*at + 4 > records->size)
        return false;
    const uint8_t *record = records->bytes + *at;
    *out = (attribute){record[1], kf_u16(record + 2), record[0] == FORMAT_SIZED ? record + 4 : NULL};
    *at += 4 + (out->data ? out->value : 0U);
    return *at <= records->size;
}

int kf_cubin_header_toolkit(const kf_elf_header *header) {
    const bool stated =
        header->abi_version < KF_CUBIN_NEW_ABI && header->version >= 30 && header->version < 300;
    return stated ? (int)(header->version / 10 * 1000 + header->version % 10 * 10) : 0;
}

int kf_cubin_oldest_toolkit(kf_target target, int abi_version) {
    const int first = kf_first_toolkit(target);
    const bool rewritten = abi_version >= KF_CUBIN_NEW_ABI && target.arch < NEW_ABI_FIRST_ARCH;
    return rewritten ? KF_MAX(first, NEW_ABI_FOR_ALL) : first;
}

/* What follows `marker` in the pool string whose offset stands at `field`. */
static const char *tool_text_after(const kf_view *note, size_t field, const char *marker) {
    const char *text = kf_view_string(note, TOOL_NOTE_POOL + (uint64_t)kf_u32(note->bytes + field));
    text = text ? strstr(text, marker) : NULL;
    return text ? text + strlen(marker) : "";
}

static void read_tool_note(const kf_view *note, kf_image *image) {
    const char *release = tool_text_after(note, 12, "release ");
    int major;
    int minor;
    if (kf_skip_number(&release, &major) && kf_skip_word(&release, ".") && kf_skip_number(&release, &minor) &&
        major < 100 && minor < 100)
        image->toolkit = KF_MAX(image->toolkit, major * 1000 + minor * 10);
    /* The tool's options are the only trace of the f suffix. */
    const char *arch = tool_text_after(note, 20, "-arch sm_");
    if (kf_skip_number(&arch, &major) && *arch == 'f' && image->target.suffix == KF_SUFFIX_NONE)
        image->target.suffix = KF_SUFFIX_FAMILY;
}

static int32_t arch_of(const kf_elf_header *header) {
    return (int32_t)(header->flags >> (header->abi_version >= KF_CUBIN_NEW_ABI ? 8 : 0) & 0xff);
}

static kf_status describe_new_abi(const kf_elf *elf, kf_image *image, kf_error *error) {
    if (elf->header.flags & NEW_ABI_EXACT)
        image->target.suffix = KF_SUFFIX_EXACT;
    kf_view view;
    KF_TRY(kf_elf_view(elf, kf_elf_find_section(elf, ".nv.compat"), &view, error));
    attribute record;
    for (size_t at = 0; next_attribute(&view, &at, &record);)
        if (record.name == ATTRIBUTE_EXACT && !record.data && (record.value & 0xff) == 1)
            image->target.suffix = KF_SUFFIX_EXACT;
    kf_view_close(&view);
    KF_TRY(kf_elf_view(elf, kf_elf_find_section(elf, ".note.nv.tkinfo"), &view, error));
    kf_elf_note note;
    for (size_t at = 0; kf_elf_next_note(&view, &at, &note);)
        if (note.type == TOOL_NOTE && note.description.size >= TOOL_NOTE_POOL)
            read_tool_note(&note.description, image);
    kf_view_close(&view);
    return KF_OK;
}

kf_status kf_cubin_describe(const kf_elf *elf, kf_image *image, kf_error *error) {
    if (elf->section_count == 0)
        return KF_DAMAGED(error, "a cubin has no sections");
    for (size_t i = 0; i < elf->section_count; i++) {
        const kf_elf_section *section = &elf->sections[i];
        if (section->type == KF_SHT_PROGBITS && (section->flags & KF_SHF_EXECINSTR) &&
            !kf_range_holds(elf->file, section->offset, section->size))
            return KF_DAMAGED(error, "a kernel's code lies outside its cubin");
    }
    image->target = (kf_target){.kind = KF_CODE_SASS, .arch = arch_of(&elf->header)};
    image->toolkit = kf_cubin_header_toolkit(&elf->header);
    if (elf->header.abi_version >= KF_CUBIN_NEW_ABI) {
        KF_TRY(describe_new_abi(elf, image, error));
    } else {
        /* The bit means something else on older architectures. */
        if ((elf->header.flags & OLD_ABI_EXACT) && image->target.arch >= 90)
            image->target.suffix = KF_SUFFIX_EXACT;
    }
    image->oldest_toolkit = kf_cubin_oldest_toolkit(image->target, elf->header.abi_version);
    return KF_OK;
}

typedef struct thread_use {
    uint32_t registers, stack_bytes;
} thread_use;

typedef struct memory_use {
    uint64_t shared_bytes, local_bytes, constant_bytes;
    const kf_elf_section *attributes; /* may be NULL */
} memory_use;

typedef struct listing {
    kf_elf_symbols symbols;
    kf_view attributes, extended_sections;
    thread_use *by_symbol;
    memory_use *by_code_section;
    const kf_elf_section *initial_data; /* NULL once it is in `strings` */
    kf_strings strings;
} listing;

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static void gather_resources(const kf_elf *elf, const listing *list) {
    attribute record;
    for (size_t at = 0; next_attribute(&list->attributes, &at, &record);) {
        if (!record.data || record.value < 8 || kf_u32(record.data) >= list->symbols.count)
            continue;
        thread_use *use = &list->by_symbol[kf_u32(record.data)];
        if (record.name == ATTRIBUTE_REGISTERS)
            use->registers = kf_u32(record.data + 4);
        else if (record.name == ATTRIBUTE_STACK)
            use->stack_bytes = kf_u32(record.data + 4);
    }
    for (size_t i = 0; i < elf->section_count; i++) {
        const kf_elf_section *section = &elf->sections[i];
        if (section->info == 0 || section->info >= elf->section_count)
            continue;
        memory_use *use = &list->by_code_section[section->info];
        if (starts_with(section->name, ".nv.shared."))
            use->shared_bytes = section->size;
        else if (starts_with(section->name, ".nv.local."))
            use->local_bytes = section->size;
        else if (starts_with(section->name, ".nv.constant0."))
            use->constant_bytes = section->size;
        else if (starts_with(section->name, ".nv.info."))
            use->attributes = section;
    }
}

static void note_externs(const listing *list, attribute record, kf_kernel_attributes *found) {
    for (size_t at = 0; at + 4 <= record.value; at += 4) {
        const uint32_t index = kf_u32(record.data + at);
        const char *name = index < list->symbols.count ? kf_elf_symbol_at(&list->symbols, index).name : NULL;
        const bool asserts = name && strcmp(name, "__assertfail") == 0;
        found->asserts |= asserts;
        found->calls_other_code |= !asserts && (!name || strcmp(name, "vprintf") != 0);
    }
}

static kf_kernel_attributes attributes_of(const listing *list, const kf_view *records) {
    kf_kernel_attributes found = {0};
    attribute record;
    for (size_t at = 0; next_attribute(records, &at, &record);) {
        if (!record.data || record.value < 4)
            continue;
        if (record.name == ATTRIBUTE_EXITS)
            found.first_exit = kf_u32(record.data);
        if (record.name == ATTRIBUTE_EXTERNS)
            note_externs(list, record, &found);
        /* A relocatable cubin lists the functions, but not each call. */
        if (record.name == ATTRIBUTE_EXTERNS || record.name == ATTRIBUTE_DRIVER_CALLS)
            found.message_calls = KF_MAX(found.message_calls, record.value / 4U);
    }
    return found;
}

static kf_status find_body(const kf_elf *elf, listing *list, size_t code_section, kf_body *body,
                           kf_error *error) {
    const kf_elf_section *own = list->by_code_section[code_section].attributes;
    if (!own || own->size > LONGEST_STUB_INFO || elf->sections[code_section].size > KF_LONGEST_STUB)
        return KF_OK;
    kf_view view;
    KF_TRY(kf_elf_view(elf, own, &view, error));
    const kf_kernel_attributes attributes = attributes_of(list, &view);
    kf_view_close(&view);
    if (attributes.message_calls && list->initial_data) {
        KF_TRY(kf_elf_view(elf, list->initial_data, &list->strings.bytes, error));
        list->initial_data = NULL;
    }
    KF_TRY(kf_elf_view(elf, &elf->sections[code_section], &view, error));
    *body = kf_machine_code_body(&view, arch_of(&elf->header), attributes, &list->strings);
    kf_view_close(&view);
    return KF_OK;
}

static kf_status visit_kernels(const kf_elf *elf, listing *list, kf_kernel_visitor visit, void *context,
                               kf_error *error) {
    uint64_t name_bytes = 0;
    for (size_t i = 0; i < list->symbols.count; i++) {
        const kf_elf_symbol symbol = kf_elf_symbol_at(&list->symbols, i);
        if (symbol.type != KF_STT_FUNC || !(symbol.other & SYMBOL_KERNEL) || symbol.section == 0)
            continue;
        size_t code = symbol.section;
        if (code == KF_SHN_XINDEX && i < list->extended_sections.size / 4)
            code = kf_u32(list->extended_sections.bytes + i * 4);
        if (!symbol.name || code >= elf->section_count)
            return KF_DAMAGED(error, "a kernel's symbol points outside its cubin");
        KF_TRY(kf_elf_count_name(elf, symbol.name, &name_bytes, error));
        const thread_use *thread = &list->by_symbol[i];
        const memory_use *memory = &list->by_code_section[code];
        kf_kernel kernel = {
            .name = symbol.name,
            .has_resources = true,
            .registers = thread->registers ? thread->registers : elf->sections[code].info >> 24,
            .stack_bytes = thread->stack_bytes,
            .shared_bytes = memory->shared_bytes,
            .local_bytes = memory->local_bytes,
            .constant_bytes = memory->constant_bytes,
            .code_bytes = elf->sections[code].size,
        };
        KF_TRY(find_body(elf, list, code, &kernel.body, error));
        KF_TRY(visit(context, &kernel, error));
    }
    return KF_OK;
}

static kf_status open_listing(const kf_elf *elf, listing *list, kf_error *error) {
    KF_TRY(kf_elf_symbols_open(elf, KF_SHT_SYMTAB, &list->symbols, error));
    KF_TRY(kf_elf_view(elf, kf_elf_find_section(elf, ".nv.info"), &list->attributes, error));
    KF_TRY(kf_elf_view(elf, kf_elf_find_section(elf, ".symtab_shndx"), &list->extended_sections, error));
    list->by_symbol = calloc(list->symbols.count + 1, sizeof *list->by_symbol);
    list->by_code_section = calloc(elf->section_count + 1, sizeof *list->by_code_section);
    if (!list->by_symbol || !list->by_code_section)
        return KF_FAIL_MEMORY(error);
    list->initial_data = kf_elf_find_section(elf, ".nv.global.init");
    gather_resources(elf, list);
    return KF_OK;
}

kf_status kf_cubin_kernels(const kf_elf *elf, kf_kernel_visitor visit, void *context, kf_error *error) {
    listing list = {0};
    kf_status status = open_listing(elf, &list, error);
    if (status == KF_OK)
        status = visit_kernels(elf, &list, visit, context, error);
    kf_elf_symbols_close(&list.symbols);
    kf_view_close(&list.attributes);
    kf_view_close(&list.extended_sections);
    kf_view_close(&list.strings.bytes);
    free(list.by_symbol);
    free(list.by_code_section);
    return status;
}
