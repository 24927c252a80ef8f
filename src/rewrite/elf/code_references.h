/* The addresses that host code may take. A compiler can fold a wrapper's pointer into an instruction, which
 * no table shows afterwards. This is no disassembler: it may report numbers that are not addresses. */
#ifndef KF_REWRITE_ELF_CODE_REFERENCES_H
#define KF_REWRITE_ELF_CODE_REFERENCES_H

#include "rewrite/elf/elf_tables.h"

typedef void kf_address_visitor(void *context, uint64_t address);

kf_status kf_visit_code_references(const kf_elf *elf, const kf_section_header *section,
                                   kf_address_visitor *visit, void *context, kf_error *error);

#endif
