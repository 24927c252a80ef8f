#include "support/temporary_file.h"

#include "base/error.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

kf_status kf_lacks_temporary_folder(kf_error *error) {
    return KF_FAIL(error, KF_ERROR_IO,
                   "cannot make a temporary file in %s; set TMPDIR to a folder that can be written",
                   kf_temporary_folder());
}

static kf_status lacks_room(kf_error *error) {
    return KF_FAIL(error, KF_ERROR_IO,
                   "cannot write a temporary copy in %s: %s; set TMPDIR to a folder with more room",
                   kf_temporary_folder(), strerror(errno));
}

kf_status kf_temporary_file_write(int descriptor, uint64_t offset, const uint8_t *bytes, size_t size,
                                  kf_error *error) {
    for (size_t done = 0; done < size;) {
        const ssize_t written =
            TEMP_FAILURE_RETRY(pwrite(descriptor, bytes + done, size - done, (int64_t)(offset + done)));
        if (written < 0)
            return lacks_room(error);
        done += (size_t)written;
    }
    return KF_OK;
}

kf_status kf_temporary_file_append(int descriptor, const uint8_t *bytes, size_t size, kf_error *error) {
    for (size_t done = 0; done < size;) {
        const ssize_t written = TEMP_FAILURE_RETRY(write(descriptor, bytes + done, size - done));
        if (written < 0)
            return lacks_room(error);
        done += (size_t)written;
    }
    return KF_OK;
}
