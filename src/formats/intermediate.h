/* Code that a compiler left for a later step: LLVM bitcode, NVIDIA's LTO IR and Tile IR in no container, and
 * host objects that were built with link-time optimisation. */
#ifndef KF_FORMATS_INTERMEDIATE_H
#define KF_FORMATS_INTERMEDIATE_H

#include "formats/contents.h"
#include "formats/elf.h"

#define KF_BITCODE_MAGIC "BC\xc0\xde"
#define KF_LTO_IR_MAGIC "\xed\x43\x4e\x7f"
#define KF_TILE_IR_MAGIC "\x7fTileIR"

/* Tile IR has the version of its toolkit. */
static inline int kf_tile_toolkit(unsigned major, unsigned minor) {
    return major < 100 && minor < 100 ? (int)(major * 1000 + minor * 10) : 0;
}

/* Reads a file that starts with one of those. Bitcode gives no module, or fails if it hides a fatbin. */
kf_status kf_intermediate_read(kf_range file, kf_contents *contents, kf_error *error);

/* Fails if the object is one of GCC's for link-time optimisation, and hides device code. */
kf_status kf_refuse_gcc_lto(const kf_elf *elf, kf_error *error);

#endif
