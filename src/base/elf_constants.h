/* The numbers of the ELF format, named as in its specification. The prefix keeps them apart from <elf.h>,
 * which Windows lacks. */
#ifndef KF_BASE_ELF_CONSTANTS_H
#define KF_BASE_ELF_CONSTANTS_H

enum { KF_ET_REL = 1, KF_ET_EXEC = 2, KF_ET_DYN = 3 };
enum { KF_EM_386 = 3, KF_EM_X86_64 = 62, KF_EM_AARCH64 = 183, KF_EM_CUDA = 190, KF_EM_AMDGPU = 224 };

enum { KF_SHT_PROGBITS = 1, KF_SHT_SYMTAB = 2, KF_SHT_RELA = 4, KF_SHT_NOTE = 7, KF_SHT_NOBITS = 8 };
enum { KF_SHT_REL = 9, KF_SHT_DYNSYM = 11, KF_SHT_SYMTAB_SHNDX = 18, KF_SHT_LOPROC = 0x70000000 };
enum { KF_SHT_GNU_VERDEF = 0x6ffffffd, KF_SHT_GNU_VERNEED = 0x6ffffffe, KF_SHT_GNU_VERSYM = 0x6fffffff };
enum { KF_SHF_WRITE = 1, KF_SHF_ALLOC = 2, KF_SHF_EXECINSTR = 4 };
enum { KF_SHN_LORESERVE = 0xff00, KF_SHN_XINDEX = 0xffff };

enum { KF_PT_LOAD = 1, KF_PT_DYNAMIC = 2, KF_PT_INTERP = 3, KF_PT_NOTE = 4, KF_PT_PHDR = 6 };
enum { KF_PT_GNU_STACK = 0x6474e551 };
enum { KF_PF_X = 1, KF_PF_R = 4 };

enum {
    KF_DT_NEEDED = 1,
    KF_DT_HASH = 4,
    KF_DT_STRTAB = 5,
    KF_DT_STRSZ = 10,
    KF_DT_SYMTAB = 6,
    KF_DT_RELA = 7,
    KF_DT_RELASZ = 8
};
enum { KF_DT_SONAME = 14, KF_DT_RPATH = 15, KF_DT_RUNPATH = 29, KF_DT_RELR = 36 };
enum { KF_DT_BIND_NOW = 24, KF_DT_FLAGS = 30, KF_DT_FLAGS_1 = 0x6ffffffb };
enum { KF_DF_BIND_NOW = 8, KF_DF_1_NOW = 1, KF_DF_1_NODEFLIB = 0x800 };
enum { KF_DT_ANDROID_RELA = 0x60000011, KF_DT_GNU_HASH = 0x6ffffef5 };
enum { KF_DT_VERSYM = 0x6ffffff0, KF_DT_VERDEF = 0x6ffffffc, KF_DT_VERNEED = 0x6ffffffe };

enum { KF_STT_FUNC = 2, KF_STT_SECTION = 3 };
enum { KF_R_X86_64_64 = 1, KF_R_X86_64_RELATIVE = 8, KF_R_AARCH64_ABS64 = 257, KF_R_AARCH64_RELATIVE = 1027 };

/* The sections with device code, and with the wrappers through which it is registered. */
#define KF_NV_FATBIN ".nv_fatbin"
#define KF_NV_RELFATBIN "__nv_relfatbin"
#define KF_HIP_FATBIN ".hip_fatbin"
#define KF_NV_FATBIN_SEGMENT ".nvFatBinSegment"
#define KF_HIP_FATBIN_SEGMENT ".hipFatBinSegment"

#endif
