/* Descriptors are the C library's, so that the command can read its temporary files through them too. */
#include "formats/file.h"

#ifdef _WIN32

#include "base/array.h"
#include "base/error.h"
#include "base/windows.h"

#include <io.h>
#include <stdlib.h>

enum { LARGEST_READ = 1 << 30 };

static kf_status last_error(kf_error *error) {
    const DWORD number = GetLastError();
    char words[KF_WINDOWS_WORDS_SIZE];
    return KF_FAIL(error, KF_ERROR_IO, "%s", kf_windows_words(number, words));
}

static kf_status open_handle(const char *path, HANDLE *file, kf_error *error) {
    if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, NULL, 0))
        return KF_FAIL(error, KF_ERROR_ARGUMENT, "the path is not in UTF-8");
    wchar_t *wide = calloc(KF_WINDOWS_PATH_LENGTH, sizeof *wide);
    if (!wide)
        return KF_FAIL_MEMORY(error);
    *file = INVALID_HANDLE_VALUE;
    /* Backup semantics let a folder open, so that the error can name it as one. */
    if (kf_windows_path(path, wide))
        *file = CreateFileW(wide, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                            OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL);
    const kf_status status = *file == INVALID_HANDLE_VALUE ? last_error(error) : KF_OK;
    free(wide);
    return status;
}

static kf_status measure(HANDLE file, uint64_t *size, kf_error *error) {
    BY_HANDLE_FILE_INFORMATION about;
    if (GetFileType(file) != FILE_TYPE_DISK)
        return KF_FAIL(error, KF_ERROR_IO, "it is a pipe or device, not a regular file");
    if (!GetFileInformationByHandle(file, &about))
        return last_error(error);
    if (about.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY)
        return KF_FAIL(error, KF_ERROR_IO, "it is a folder, not a regular file");
    *size = (uint64_t)about.nFileSizeHigh << 32 | about.nFileSizeLow;
    return KF_OK;
}

kf_status kf_file_open(const char *path, int *descriptor, uint64_t *size, kf_error *error) {
    HANDLE file;
    KF_TRY(open_handle(path, &file, error));
    kf_status status = measure(file, size, error);
    if (status == KF_OK && (*descriptor = _open_osfhandle((intptr_t)file, 0)) < 0)
        status = KF_FAIL(error, KF_ERROR_IO, "too many files are open");
    if (status != KF_OK)
        CloseHandle(file);
    return status;
}

kf_status kf_file_read(int descriptor, uint64_t offset, void *out, size_t size, kf_error *error) {
    for (size_t done = 0; done < size;) {
        OVERLAPPED at = {.Offset = (DWORD)(offset + done), .OffsetHigh = (DWORD)((offset + done) >> 32)};
        const DWORD wanted = (DWORD)KF_MIN(size - done, LARGEST_READ);
        DWORD got = 0;
        if (!ReadFile((HANDLE)_get_osfhandle(descriptor), (char *)out + done, wanted, &got, &at) &&
            GetLastError() != ERROR_HANDLE_EOF)
            return last_error(error);
        if (got == 0)
            return KF_FAIL(error, KF_ERROR_IO, "cut short while it was being read");
        done += got;
    }
    return KF_OK;
}

/* Windows takes this hint only when a file is opened. */
void kf_file_read_ahead(int descriptor, bool wanted) {
    (void)descriptor;
    (void)wanted;
}

void kf_file_prefetch(int descriptor, uint64_t offset, uint64_t size) {
    (void)descriptor;
    (void)offset;
    (void)size;
}

long kf_file_waits(void) {
    return 0;
}

void kf_file_close(int descriptor) {
    _close(descriptor);
}

#endif
