/* A new file takes its owner and permissions from its folder, as Windows expects, so only times are copied.
 */
#include "rewrite/system.h"

#ifdef _WIN32

#include "posix/system_calls.h"

kf_status kf_copy_file_attributes(int model, int descriptor, bool with_times, kf_error *error) {
    (void)error;
    FILETIME made;
    FILETIME written;
    if (with_times && GetFileTime(kf_posix_handle(model), &made, NULL, &written))
        SetFileTime(kf_posix_handle(descriptor), &made, NULL, &written);
    return KF_OK;
}

kf_status kf_copy_folder_attributes(const char *model, const char *path, kf_error *error) {
    (void)model;
    (void)path;
    (void)error;
    return KF_OK;
}

/* It fails for a link to a folder, and for a user who may not make links. */
int kf_make_link_like(const char *model, const char *path) {
    wchar_t from[KF_WINDOWS_PATH_LENGTH];
    wchar_t to[KF_WINDOWS_PATH_LENGTH];
    return kf_windows_path(model, from) && kf_windows_path(path, to) &&
                   CopyFileExW(from, to, NULL, NULL, NULL, COPY_FILE_COPY_SYMLINK)
               ? 0
               : kf_posix_fail();
}

#endif
