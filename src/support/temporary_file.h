/* A file with no name, so that it is gone when it is closed, however the process ends. */
#ifndef KF_SUPPORT_TEMPORARY_FILE_H
#define KF_SUPPORT_TEMPORARY_FILE_H

#include <kernfit/status.h>

/* A descriptor for a new file in TMPDIR, or in /tmp. -1 when that folder cannot take one. */
int kf_temporary_file_open(void);

kf_status kf_temporary_file_append(int descriptor, const uint8_t *bytes, size_t size, kf_error *error);

/* Frees the room of bytes that will not be read again, where the file system can. */
void kf_temporary_file_discard(int descriptor, uint64_t offset, uint64_t size);
kf_status kf_temporary_file_write(int descriptor, uint64_t offset, const uint8_t *bytes, size_t size,
                                  kf_error *error);

/* The failure for a caller that cannot do without such a file. */
kf_status kf_lacks_temporary_folder(kf_error *error);

/* TMPDIR, or else the system's folder. */
const char *kf_temporary_folder(void);

#endif
