/* What lies around the modules of a binary, and must be kept right when they change. */
#ifndef KF_REWRITE_ELF_HOST_WRITER_H
#define KF_REWRITE_ELF_HOST_WRITER_H

#include "rewrite/elf/elf_tables.h"

typedef struct kf_host_writer {
    kf_plan *plan;
    kf_host_elf elf;          /* all zeros for another format */
    kf_packing whole_file;    /* of one that holds only containers */
    uint64_t checksum_offset; /* in a PE file */
} kf_host_writer;

/* Gives each module its freedom, or refuses the file. Close it in any case. */
kf_status kf_host_writer_open(kf_plan *plan, kf_host_writer *writer, kf_error *error);
void kf_host_writer_close(kf_host_writer *writer);

/* Gives the new file, once the plan's modules are built. The pieces live as long as the writer. */
kf_status kf_host_writer_lay_out(kf_host_writer *writer, kf_pieces *output, kf_error *error);

/* Each wrapper points to the module that it did. */
kf_status kf_confirm_wrappers(const kf_host_elf *old, const kf_host_elf *written, kf_error *error);

#endif
