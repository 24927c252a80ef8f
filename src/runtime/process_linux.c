#include "runtime/process.h"

#ifndef _WIN32

#include "base/array.h"
#include "base/error.h"
#include "formats/cudart.h"

#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

typedef struct listing {
    const void *address;
    kf_mapped_visitor visit;
    void *context;
    kf_error *error;
    kf_status status;
    KF_ARRAY(kf_segment) segments;
} listing;

static bool list_segments(const struct dl_phdr_info *loaded, listing *list) {
    list->segments.count = 0;
    for (size_t i = 0; i < loaded->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &loaded->dlpi_phdr[i];
        if (header->p_type != PT_LOAD || !(header->p_flags & PF_R))
            continue;
        const kf_segment segment = {
            .start = (const uint8_t *)(loaded->dlpi_addr + header->p_vaddr), /* NOLINT(*-no-int-to-ptr) */
            .size = header->p_memsz,
            .file_size = header->p_filesz,
            .writable = header->p_flags & PF_W,
            .executable = header->p_flags & PF_X,
            /* A wrapper holds a pointer, which the loader must write unless the address is fixed. */
            .may_hold_wrappers = (header->p_flags & PF_W) || loaded->dlpi_addr == 0,
        };
        if (!KF_PUSH(list->segments, segment))
            return false;
    }
    return true;
}

static const ElfW(Dyn) * dynamic_table(const struct dl_phdr_info *loaded, const kf_mapped *mapped) {
    for (size_t i = 0; i < loaded->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &loaded->dlpi_phdr[i];
        if (header->p_type == PT_DYNAMIC)
            return kf_mapped_bytes(mapped, loaded->dlpi_addr + header->p_vaddr, header->p_memsz);
    }
    return NULL;
}

static void read_imports(const struct dl_phdr_info *loaded, kf_mapped *mapped) {
    const ElfW(Dyn) *table = dynamic_table(loaded, mapped);
    uintptr_t strings = 0;
    for (const ElfW(Dyn) *entry = table; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_STRTAB)
            strings = entry->d_un.d_ptr;
    /* glibc makes this pointer absolute, except in a read-only table; musl never does. */
    if (!kf_mapped_bytes(mapped, strings, 1))
        strings += loaded->dlpi_addr;
    for (const ElfW(Dyn) *entry = table; entry && entry->d_tag != DT_NULL; entry++) {
        const char *name = kf_mapped_bytes(mapped, strings + entry->d_un.d_val, 1);
        if (name && entry->d_tag == DT_NEEDED)
            kf_cudart_note_import(name, &mapped->info);
        else if (name && entry->d_tag == DT_SONAME)
            mapped->info.soname = name;
    }
}

static int visit_one(struct dl_phdr_info *loaded, size_t size, void *context) {
    (void)size;
    listing *list = context;
    if (!list_segments(loaded, list)) {
        list->status = KF_FAIL_MEMORY(list->error);
        return 1;
    }
    kf_mapped mapped = {
        .path = loaded->dlpi_name && *loaded->dlpi_name ? loaded->dlpi_name : program_invocation_name,
        .info.format = KF_FORMAT_ELF,
        .segments = list->segments.items,
        .segment_count = list->segments.count,
    };
    if (!mapped.segment_count || (list->address && !kf_mapped_segment(&mapped, (uintptr_t)list->address, 1)))
        return 0;
    read_imports(loaded, &mapped);
    list->status = list->visit(list->context, &mapped, list->error);
    return list->status != KF_OK || list->address;
}

/* The loader's lock, which dl_iterate_phdr holds, keeps each binary mapped while it is visited. */
kf_status kf_process_visit(const void *address, kf_mapped_visitor visit, void *context, kf_error *error) {
    listing list = {
        .address = kf_process_definition_of(address), .visit = visit, .context = context, .error = error};
    dl_iterate_phdr(visit_one, &list);
    free(list.segments.items);
    return list.status;
}

#endif
