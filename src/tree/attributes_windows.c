/* A new file takes its owner and permissions from its folder, as Windows expects, so only times are copied.
 */
#include "tree/attributes.h"

#ifdef _WIN32

#include "posix/system_calls.h"

kf_status kf_copy_file_attributes(int model, int descriptor, kf_likeness likeness, kf_error *error) {
    (void)error;
    FILETIME made;
    FILETIME written;
    if (likeness == KF_AS_COPY && GetFileTime(kf_posix_handle(model), &made, NULL, &written))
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
int kf_make_link_like(const char *model, const char *target, const char *path) {
    (void)target;
    wchar_t from[KF_WINDOWS_PATH_LENGTH];
    wchar_t to[KF_WINDOWS_PATH_LENGTH];
    return kf_windows_path(model, from) && kf_windows_path(path, to) &&
                   CopyFileExW(from, to, NULL, NULL, NULL, COPY_FILE_COPY_SYMLINK)
               ? 0
               : kf_posix_fail();
}

int64_t kf_time_written(const struct stat *about) {
    return about->st_ctime;
}

int kf_rename_to_new_name(const char *from, const char *to) {
    wchar_t source[KF_WINDOWS_PATH_LENGTH];
    wchar_t target[KF_WINDOWS_PATH_LENGTH];
    return kf_windows_path(from, source) && kf_windows_path(to, target) && MoveFileExW(source, target, 0)
               ? 0
               : kf_posix_fail();
}

int kf_swap_names(const char *a, const char *b) {
    (void)a;
    (void)b;
    errno = ENOSYS;
    return -1;
}

#endif
