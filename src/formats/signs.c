#include "formats/signs.h"

#include "formats/dynamic.h"
#include "formats/pe.h"
#include "formats/search.h"

#include <string.h>

enum { LONGEST_NAME = 32 };

/* The functions of CUDA and of PyTorch that give a GPU's compute capability. */
static const char *const queries[] = {"DeviceProperties", "DeviceGetAttribute", "DeviceComputeCapability",
                                      NULL};

/* A static runtime holds the names of all of CUDA's functions, whether they are called or not. */
static const char *const queries_of_pytorch[] = {"getCurrentDeviceProperties", "getDeviceProperties", NULL};

static const char *const compilers[] = {"libnvJitLink",        "libnvrtc", "nvJitLink_", "nvrtc64_",
                                        "nvrtcCompileProgram", NULL};
static const char *const optix[] = {"nvoptix", NULL};

typedef struct search {
    const char *const *names;
    bool among_imports; /* otherwise among the constants */
    bool found;
} search;

static kf_status look_in(kf_range file, uint64_t offset, uint64_t size, search *state, kf_error *error) {
    kf_window window = {0};
    offset = KF_MIN(offset, file.size);
    KF_TRY(kf_slice(file, offset, KF_MIN(size, file.size - offset), "its names", &window.range, error));
    kf_status status = KF_OK;
    for (uint64_t at = 0; status == KF_OK && !state->found && at < window.range.size;
         at += KF_WINDOW_SIZE - LONGEST_NAME) {
        kf_view view;
        const size_t wanted = (size_t)KF_MIN(window.range.size - at, KF_WINDOW_SIZE);
        status = kf_window_at(&window, at, wanted, wanted, "its names", &view, error);
        for (const char *const *name = state->names; status == KF_OK && *name; name++)
            state->found |= kf_search(view.bytes, view.size, *name, strlen(*name)) < view.size;
    }
    kf_window_close(&window);
    return status;
}

static kf_status look_in_dynamic_strings(const kf_elf *elf, search *state, kf_error *error) {
    kf_dynamic dynamic;
    kf_status status = kf_dynamic_open(elf, &dynamic, error);
    if (status == KF_OK)
        status =
            look_in(elf->file, dynamic.strings_offset, kf_dynamic_find(&dynamic, KF_DT_STRSZ), state, error);
    kf_dynamic_close(&dynamic);
    return status;
}

static kf_status look_in_elf(const kf_elf *elf, search *state, kf_error *error) {
    if (state->among_imports && elf->header.type != KF_ET_REL)
        return look_in_dynamic_strings(elf, state, error);
    if (!elf->section_count)
        return look_in(elf->file, 0, elf->file.size, state, error);
    /* Sections may overlap, so that their sizes add up to many times the file's. */
    uint64_t unread = elf->file.size;
    for (const kf_elf_section *each = elf->sections; each < elf->sections + elf->section_count; each++) {
        if (strncmp(each->name, state->among_imports ? ".strtab" : ".rodata", 7) != 0 || each->size > unread)
            continue;
        unread -= each->size;
        KF_TRY(look_in(elf->file, each->offset, each->size, state, error));
    }
    return KF_OK;
}

static kf_status look_in_pe(kf_range file, search *state, kf_error *error) {
    kf_pe pe;
    KF_TRY(kf_pe_open(file, &pe, error));
    if (pe.is_object)
        return look_in(file, state->among_imports ? pe.names_offset : 0, file.size, state, error);
    for (size_t i = 0; i < pe.mapping_count; i++) {
        kf_pe_section section;
        KF_TRY(kf_pe_section_at(&pe, i, &section, error));
        if (strcmp(section.name, ".rdata") == 0 || pe.imports_address - section.address < section.size)
            KF_TRY(look_in(file, section.offset, section.size, state, error));
    }
    return KF_OK;
}

static search search_for(kf_sign sign, const kf_binary_info *info) {
    if (sign != KF_SIGN_ASKS_FOR_GPU)
        return (search){.names = sign == KF_SIGN_USES_OPTIX ? optix : compilers,
                        .found = sign == KF_SIGN_COMPILES_PTX && info->compiles_at_run_time};
    /* In a DLL, the names of imports lie among the constants. */
    const bool is_mixed = info->format == KF_FORMAT_PE && info->runtime_linkage == KF_LINKAGE_STATIC;
    return (search){.names = is_mixed ? queries_of_pytorch : queries, .among_imports = true};
}

kf_status kf_find_sign(kf_range file, const kf_binary_info *info, kf_sign sign, bool *found,
                       kf_error *error) {
    search state = search_for(sign, info);
    kf_status status = KF_OK;
    if (info->format == KF_FORMAT_ELF) {
        kf_elf elf;
        status = kf_elf_open(file, &elf, error);
        if (status == KF_OK)
            status = look_in_elf(&elf, &state, error);
        kf_elf_close(&elf);
    } else if (info->format == KF_FORMAT_PE || info->format == KF_FORMAT_COFF) {
        status = look_in_pe(file, &state, error);
    }
    *found = state.found;
    return status;
}
