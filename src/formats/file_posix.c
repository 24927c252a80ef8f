#include "formats/file.h"

#ifndef _WIN32

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static kf_status require_regular(int stat_result, const struct stat *about, kf_error *error) {
    if (stat_result != 0)
        return KF_FAIL(error, KF_ERROR_IO, "%s", strerror(errno));
    if (S_ISREG(about->st_mode))
        return KF_OK;
    return KF_FAIL(error, KF_ERROR_IO, "it is %s, not a regular file",
                   S_ISDIR(about->st_mode) ? "a folder" : "a pipe, socket or device");
}

kf_status kf_file_open(const char *path, int *descriptor, uint64_t *size, kf_error *error) {
    /* Opening a device can have effects, so look first. */
    struct stat about;
    KF_TRY(require_regular(stat(path, &about), &about, error));
    const int opened = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (opened < 0)
        return KF_FAIL(error, KF_ERROR_IO, "%s", strerror(errno));
    const kf_status status = require_regular(fstat(opened, &about), &about, error);
    if (status != KF_OK) {
        close(opened);
        return status;
    }
    *descriptor = opened;
    *size = (uint64_t)about.st_size;
    return KF_OK;
}

kf_status kf_file_read(int descriptor, uint64_t offset, void *out, size_t size, kf_error *error) {
    for (size_t done = 0; done < size;) {
        const ssize_t got = pread(descriptor, (char *)out + done, size - done, (off_t)(offset + done));
        if (got == 0)
            return KF_FAIL(error, KF_ERROR_IO, "cut short while it was being read");
        if (got < 0 && errno != EINTR)
            return KF_FAIL(error, KF_ERROR_IO, "%s", strerror(errno));
        done += got > 0 ? (size_t)got : 0;
    }
    return KF_OK;
}

void kf_file_read_ahead(int descriptor, bool wanted) {
    posix_fadvise(descriptor, 0, 0, wanted ? POSIX_FADV_NORMAL : POSIX_FADV_RANDOM);
}

void kf_file_prefetch(int descriptor, uint64_t offset, uint64_t size) {
    posix_fadvise(descriptor, (off_t)offset, (off_t)size, POSIX_FADV_WILLNEED);
}

long kf_file_waits(void) {
    struct rusage usage;
    return getrusage(RUSAGE_THREAD, &usage) == 0 ? usage.ru_nvcsw : 0;
}

void kf_file_close(int descriptor) {
    close(descriptor);
}

#endif
