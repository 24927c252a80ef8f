/* Which CUDA runtime a host binary needs. */
#ifndef KF_FORMATS_CUDART_H
#define KF_FORMATS_CUDART_H

#include "formats/reader.h"

#include <kernfit/binary.h>

/* Strings that only a static runtime holds, on Linux and on Windows. They survive stripping. */
#define KF_CUDART_MARK "/cudart.shm."
#define KF_CUDART_WINDOWS_MARK "cuGetProcAddress"

/* The runtime's other strings lie within this many bytes of the mark. */
enum { KF_CUDART_REACH = 64 * 1024 };

/* Takes note of a library that the binary imports: libcudart.so.12, cudart64_110.dll, libnvrtc.so.13. */
void kf_cudart_note_import(const char *library, kf_binary_info *info);

/* NULL once the runtime is known. */
const char *kf_cudart_mark_to_seek(const kf_binary_info *info);

/* Looks for a static runtime in `bytes`, which are what lies at `offset` of `range`. */
kf_status kf_cudart_look_in(kf_range range, uint64_t offset, const uint8_t *bytes, size_t size,
                            kf_binary_info *info, kf_error *error);

#endif
