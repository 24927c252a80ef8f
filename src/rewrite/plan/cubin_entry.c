#include "rewrite/plan/plan.h"

#include "formats/elf.h"
#include "formats/fatbin.h"
#include "rewrite/containers/modules.h"

#include <string.h>

enum {
    ENTRY_VERSION = 0x101,
    DESCRIPTOR_SIZE = 8,
    FIRST_ARCH_WITH_DESCRIPTOR = 100,
    LONGEST_DESCRIPTION = 4096
};

static uint64_t flags_of(const kf_elf *cubin, kf_target target) {
    uint64_t flags = target.suffix == KF_SUFFIX_EXACT    ? KF_FLAG_EXACT
                     : target.suffix == KF_SUFFIX_FAMILY ? KF_FLAG_FAMILY
                                                         : 0;
    for (size_t i = 0; i < cubin->section_count; i++)
        flags |= strncmp(cubin->sections[i].name, ".nv.merc.", 9) == 0 ? KF_FLAG_MERCURY : 0;
    return flags;
}

/* From 10.0 on, the header goes on with a zero byte and a copy of the cubin's .nv.compat. */
static kf_status add_entry(kf_plan *plan, size_t module, const kf_elf *cubin, kf_target target,
                           uint64_t flags, kf_payload payload, kf_error *error) {
    const kf_elf_section *compat =
        target.arch >= FIRST_ARCH_WITH_DESCRIPTOR ? kf_elf_find_section(cubin, ".nv.compat") : NULL;
    if (compat && compat->size > LONGEST_DESCRIPTION)
        return KF_REFUSE(error, "ptxas wrote a cubin of an unknown form");
    const size_t copy = KF_FATBIN_ENTRY_SIZE + DESCRIPTOR_SIZE;
    const size_t size =
        compat ? (size_t)kf_align(copy + 1 + compat->size, KF_FATBIN_ALIGNMENT) : KF_FATBIN_ENTRY_SIZE;
    uint8_t *header = kf_pool_allocate(&plan->pool, size);
    kf_put(header + KF_ENTRY_KIND, KF_KIND_CUBIN, 2);
    kf_put(header + KF_ENTRY_VERSION, ENTRY_VERSION, 2);
    kf_put(header + KF_ENTRY_CODE_MINOR, cubin->header.abi_version, 2);
    kf_put(header + KF_ENTRY_CODE_MAJOR, 1, 2);
    kf_put(header + KF_ENTRY_ARCH, (uint64_t)target.arch, 4);
    kf_put(header + KF_ENTRY_FLAGS, flags | flags_of(cubin, target), 8);
    if (compat) {
        kf_put(header + KF_ENTRY_DESCRIPTOR, KF_FATBIN_ENTRY_SIZE, 4);
        kf_put(header + KF_FATBIN_ENTRY_SIZE, copy, 4);
        kf_put(header + KF_FATBIN_ENTRY_SIZE + 4, compat->size, 4);
        KF_TRY(kf_read(cubin->file, compat->offset, header + copy + 1, (size_t)compat->size, "a section",
                       error));
    }
    kf_fatbin_add_entry(&plan->modules[module].added, header, size, payload);
    return KF_OK;
}

/* Every driver reads LZ4. */
kf_status kf_add_cubin_entry(kf_plan *plan, size_t module, const kf_view *cubin, kf_target target,
                             kf_range model, kf_error *error) {
    uint8_t flags;
    kf_payload payload;
    KF_TRY(kf_read(model, KF_ENTRY_FLAGS, &flags, 1, "a fatbin entry", error));
    KF_TRY(kf_compress(KF_COMPRESSION_LZ4, false, cubin->bytes, cubin->size, plan->scratch, &payload, error));
    const kf_source source = kf_source_of_memory(cubin->bytes, cubin->size);
    kf_elf elf;
    kf_status status = kf_elf_open(kf_range_of(&source), &elf, error);
    if (status == KF_OK)
        status = add_entry(plan, module, &elf, target, flags & KF_FLAGS_OF_HOST_AND_DEBUG, payload, error);
    kf_elf_close(&elf);
    return status;
}
