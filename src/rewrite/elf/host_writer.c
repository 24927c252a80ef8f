#include "rewrite/elf/host_writer.h"

/* Offsets from the start of a PE file, and then from its optional header. */
enum {
    PE_HEADER_POINTER = 60,
    PE_OPTIONAL_HEADER = 24,
    PE_CHECKSUM = 64,
    PE_SIGNATURE = 128,
    PE_WIDER_BY = 16
};
enum { PE_64_BITS = 0x20b };

static kf_status refuse_signed(kf_host_writer *writer, kf_error *error) {
    const kf_range file = writer->plan->file;
    uint8_t bytes[PE_SIGNATURE + PE_WIDER_BY + 8];
    KF_TRY(kf_read(file, PE_HEADER_POINTER, bytes, 4, "a PE header", error));
    const uint64_t optional = (uint64_t)kf_u32(bytes) + PE_OPTIONAL_HEADER;
    KF_TRY(kf_read(file, optional, bytes, sizeof bytes, "a PE header", error));
    writer->checksum_offset = optional + PE_CHECKSUM;
    const size_t signature = PE_SIGNATURE + (kf_u16(bytes) == PE_64_BITS ? PE_WIDER_BY : 0);
    return kf_u64(bytes + signature)
               ? KF_REFUSE(error, "it is signed, and a change would break the signature")
               : KF_OK;
}

static kf_status open_windows_file(kf_host_writer *writer, kf_error *error) {
    kf_plan *plan = writer->plan;
    plan->is_object = plan->binary->contents.info.format == KF_FORMAT_COFF;
    for (size_t i = 0; i < kf_plan_module_count(plan); i++)
        if (plan->modules[i].freedom == KF_FROZEN && kf_plan_module(plan, i)->format != KF_FORMAT_OFFLOAD &&
            plan->modules[i].size)
            plan->modules[i].freedom = KF_FIXED;
    return plan->is_object ? KF_OK : refuse_signed(writer, error);
}

kf_status kf_host_writer_open(kf_plan *plan, kf_host_writer *writer, kf_error *error) {
    *writer = (kf_host_writer){.plan = plan};
    switch (plan->binary->contents.info.format) {
    case KF_FORMAT_ELF:
        KF_TRY(kf_host_elf_open(plan, &writer->elf, error));
        return (plan->is_object ? kf_object_find_references : kf_linked_find_references)(&writer->elf, error);
    case KF_FORMAT_PE:
    case KF_FORMAT_COFF: return open_windows_file(writer, error);
    case KF_FORMAT_FATBIN:
    case KF_FORMAT_BUNDLE: return kf_packing_open(plan, 0, plan->file.size, &writer->whole_file, error);
    default: return KF_OK;
    }
}

void kf_host_writer_close(kf_host_writer *writer) {
    kf_host_elf_close(&writer->elf);
    kf_pieces_free(&writer->whole_file.content);
}

/* Windows checks the checksum only of drivers, and zero stands for none. */
static kf_status patch_windows_file(const kf_host_writer *writer, kf_patched *patched, kf_error *error) {
    if (writer->checksum_offset)
        kf_patch_with_piece(patched, writer->checksum_offset, (kf_piece){.range.size = 4});
    KF_TRY(kf_plan_patch_all(writer->plan, KF_IN_DATA, patched, error));
    KF_TRY(kf_plan_patch_all(writer->plan, KF_FIXED, patched, error));
    return kf_patched_finish(patched, error);
}

kf_status kf_host_writer_lay_out(kf_host_writer *writer, kf_pieces *output, kf_error *error) {
    kf_plan *plan = writer->plan;
    if (writer->elf.plan)
        return (plan->is_object ? kf_object_lay_out : kf_linked_lay_out)(&writer->elf, output, error);
    if (writer->whole_file.end) {
        KF_TRY(kf_pack(plan, &writer->whole_file, false, error));
        kf_pieces_add_all(output, &writer->whole_file.content);
        return KF_OK;
    }
    kf_patched patched = {&plan->pool, .file = plan->file};
    KF_TRY(patch_windows_file(writer, &patched, error));
    kf_pieces_add_patched(output, &patched, 0, plan->file.size);
    return KF_OK;
}

kf_status kf_confirm_wrappers(const kf_host_elf *old, const kf_host_elf *written, kf_error *error) {
    bool same = old->pointers.count == written->pointers.count;
    for (size_t i = 0; same && i < old->pointers.count; i++)
        same = kf_written_module(old->plan, old->pointers.items[i].module, written->plan) ==
               written->pointers.items[i].module;
    return same ? KF_OK : KF_REFUSE(error, "a wrapper points to another module");
}
