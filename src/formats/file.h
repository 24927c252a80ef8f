/* The system's file calls. Files are read and never mapped: a mapping costs resident memory, and kills
 * the process when the file shrinks. */
#ifndef KF_FORMATS_FILE_H
#define KF_FORMATS_FILE_H

#include <kernfit/status.h>

kf_status kf_file_open(const char *path, int *descriptor, uint64_t *size, kf_error *error);

/* Reads exactly `size` bytes. Several threads may read at once. */
kf_status kf_file_read(int descriptor, uint64_t offset, void *out, size_t size, kf_error *error);

/* Only a hint, of whether the system should read more from the disk than is asked for. It does by default. */
void kf_file_read_ahead(int descriptor, bool wanted);

/* Likewise a hint: starts to read these bytes from the disk, and does not wait for them. */
void kf_file_prefetch(int descriptor, uint64_t offset, uint64_t size);

/* How often this thread has had to wait, as it does for a read that is not cached. 0 where that is not known.
 */
long kf_file_waits(void);

void kf_file_close(int descriptor);

#endif
