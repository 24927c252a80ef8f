#include "support/temporary_file.h"

#ifdef _WIN32

#include <stdatomic.h>

const char *kf_temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    folder = folder && *folder ? folder : getenv("TEMP");
    return folder && *folder ? folder : ".";
}

int kf_temporary_file_open(void) {
    static atomic_uint count;
    int descriptor;
    do {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/kernfit-%d-%u", kf_temporary_folder(), getpid(), count++);
        descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_TEMPORARY);
    } while (descriptor < 0 && errno == EEXIST);
    return descriptor;
}

void kf_temporary_file_discard(int descriptor, uint64_t offset, uint64_t size) {
    (void)descriptor, (void)offset, (void)size;
}

#endif
