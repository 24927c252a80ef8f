/* The device code of loaded binaries, found in memory through the fatbin wrappers. */
#ifndef KF_RUNTIME_EMBEDDED_H
#define KF_RUNTIME_EMBEDDED_H

#include "formats/binary.h"
#include "runtime/process.h"

/* `binary` lives until the call returns. */
typedef kf_status (*kf_embedded_visitor)(void *context, kf_binary *binary, kf_error *error);

/* Visits the binary that holds `address`, even if it has no modules; with NULL, all that have some. */
kf_status kf_embedded_visit(const void *address, kf_embedded_visitor visit, void *context, kf_error *error);

/* Leaves out the modules that none of these fatbins is part of. A NULL among them stands for all. */
void kf_embedded_keep(kf_binary *binary, const void *const *fatbins, size_t count);

/* A binary's offsets count from here. */
static inline uintptr_t kf_mapped_base(const kf_mapped *mapped) {
    return (uintptr_t)mapped->segments[0].start;
}

/* The modules that a loaded binary registers with the CUDA runtime, and their roles.
 * Adds them to `binary`, whose source is the memory of `mapped`. */
kf_status kf_registered_read(const kf_mapped *mapped, kf_binary *binary, kf_error *error);

/* Looks among a loaded binary's constants for a statically linked CUDA runtime. `contents` has its modules,
 * at least one. */
kf_status kf_static_runtime_find(const kf_mapped *mapped, kf_contents *contents, kf_error *error);

#endif
