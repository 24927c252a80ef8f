#include "support/temporary_file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const char *kf_temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

int kf_temporary_file_open(void) {
    int descriptor = open(kf_temporary_folder(), O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor >= 0)
        return descriptor;
    /* The network file systems of clusters lack O_TMPFILE. */
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/kernfit-XXXXXX", kf_temporary_folder());
    descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(path);
    return descriptor;
}

void kf_temporary_file_discard(int descriptor, uint64_t offset, uint64_t size) {
    fallocate(descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)size);
}
