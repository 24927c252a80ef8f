/* What refers to the containers of a linked ELF file. A container may move only if a wrapper points to it,
 * and nothing else is seen to. */
#ifndef KF_REWRITE_ELF_ELF_REFERENCES_H
#define KF_REWRITE_ELF_ELF_REFERENCES_H

#include "rewrite/elf/elf_tables.h"

/* Whether the section of this name holds the wrappers through which CUDA or HIP registers modules. */
bool kf_holds_wrappers(const char *name);

/* Fills the pointers, and takes freedom from the modules that anything else may refer to. */
kf_status kf_linked_find_references(kf_host_elf *host, kf_error *error);

#endif
