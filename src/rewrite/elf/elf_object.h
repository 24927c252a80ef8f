/* Rewrites a relocatable ELF file. Its relocations show every reference, and its sections can change size. */
#ifndef KF_REWRITE_ELF_ELF_OBJECT_H
#define KF_REWRITE_ELF_ELF_OBJECT_H

#include "rewrite/elf/elf_tables.h"

/* Fills the pointers, and takes freedom from the modules that anything else refers to. */
kf_status kf_object_find_references(kf_host_elf *host, kf_error *error);

kf_status kf_object_lay_out(kf_host_elf *host, kf_pieces *output, kf_error *error);

#endif
