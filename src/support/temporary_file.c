#include "support/temporary_file.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

int kf_temporary_file_open(void) {
    int descriptor = open(temporary_folder(), O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor >= 0)
        return descriptor;
    /* The network file systems of clusters lack O_TMPFILE. */
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/kernfit-XXXXXX", temporary_folder());
    descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(path);
    return descriptor;
}

kf_status kf_temporary_file_append(int descriptor, const uint8_t *bytes, size_t size, kf_error *error) {
    for (size_t done = 0; done < size;) {
        const ssize_t written = TEMP_FAILURE_RETRY(write(descriptor, bytes + done, size - done));
        if (written < 0)
            return KF_FAIL(error, KF_ERROR_IO,
                           "cannot write a temporary copy in %s: %s; set TMPDIR to a folder with more room",
                           temporary_folder(), strerror(errno));
        done += (size_t)written;
    }
    return KF_OK;
}
