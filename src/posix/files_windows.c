#include "posix/system_calls.h"

#ifdef _WIN32

#include <stdatomic.h>

enum { SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE };

static int errno_of(DWORD number) {
    switch (number) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_NAME:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME:
    case ERROR_BAD_PATHNAME: return ENOENT;
    case ERROR_ACCESS_DENIED:
    case ERROR_CANT_ACCESS_FILE: return EACCES;
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION: return EBUSY;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS: return EEXIST;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL: return ENOSPC;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY: return ENOMEM;
    case ERROR_DIRECTORY: return ENOTDIR;
    case ERROR_DIR_NOT_EMPTY: return ENOTEMPTY;
    case ERROR_CANT_RESOLVE_FILENAME: return ELOOP;
    case ERROR_FILENAME_EXCED_RANGE: return ENAMETOOLONG;
    case ERROR_WRITE_PROTECT: return EROFS;
    case ERROR_NOT_SAME_DEVICE: return EXDEV;
    case ERROR_BAD_EXE_FORMAT: return ENOEXEC;
    case ERROR_NO_UNICODE_TRANSLATION: return EILSEQ;
    default: return EIO;
    }
}

int kf_posix_fail(void) {
    errno = errno_of(GetLastError());
    return -1;
}

char *kf_posix_slashes(char *text) {
    for (char *at = text; (at = strchr(at, '\\'));)
        *at = '/';
    return text;
}

static HANDLE open_handle(const char *path, DWORD rights, DWORD disposition, DWORD flags) {
    wchar_t wide[KF_WINDOWS_PATH_LENGTH];
    return kf_windows_path(path, wide) ? CreateFileW(wide, rights, SHARE_ALL, NULL, disposition, flags, NULL)
                                       : INVALID_HANDLE_VALUE;
}

/* The C library's open keeps others from renaming or removing the file. */
int open(const char *path, int flags, ...) {
    const DWORD rights =
        (flags & O_WRONLY ? 0 : GENERIC_READ) | (flags & (O_WRONLY | O_RDWR) ? GENERIC_WRITE : 0);
    const DWORD disposition = !(flags & O_CREAT) ? (flags & O_TRUNC ? TRUNCATE_EXISTING : OPEN_EXISTING)
                              : flags & O_EXCL   ? CREATE_NEW
                              : flags & O_TRUNC  ? CREATE_ALWAYS
                                                 : OPEN_ALWAYS;
    HANDLE file = open_handle(path, rights, disposition,
                              flags & O_TEMPORARY ? FILE_FLAG_DELETE_ON_CLOSE | FILE_ATTRIBUTE_TEMPORARY : 0);
    if (file == INVALID_HANDLE_VALUE) {
        struct stat about;
        const int cause = errno_of(GetLastError());
        errno = cause == EACCES && stat(path, &about) == 0 && S_ISDIR(about.st_mode) ? EISDIR : cause;
        return -1;
    }
    const int descriptor = _open_osfhandle((intptr_t)file, flags & O_APPEND);
    if (descriptor < 0)
        CloseHandle(file);
    return descriptor;
}

FILE *fopen(const char *path, const char *mode) {
    const int if_present = *mode == 'a' ? O_APPEND : strchr(mode, 'x') ? O_EXCL : O_TRUNC;
    const int descriptor = open(path, *mode == 'r' ? O_RDONLY : O_WRONLY | O_CREAT | if_present);
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, (char[]){*mode, 'b', '\0'});
    if (descriptor >= 0 && !stream)
        close(descriptor);
    return stream;
}

/* ReFS needs all 128 bits. Some network drives give every file the number 0, which must not make them one
 * file. */
static uint64_t number_of(HANDLE file, const BY_HANDLE_FILE_INFORMATION *found) {
    static atomic_uint_fast64_t unnumbered;
    uint64_t halves[2] = {(uint64_t)found->nFileIndexHigh << 32 | found->nFileIndexLow, 0};
    FILE_ID_INFO whole;
    if (GetFileInformationByHandleEx(file, FileIdInfo, &whole, sizeof whole))
        memcpy(halves, &whole.FileId, sizeof halves);
    const uint64_t number = halves[0] ^ halves[1] * 0x9e3779b97f4a7c15;
    return number ? number : --unnumbered;
}

/* Files that OneDrive or deduplication manage are reparse points too, but stand for no other name. */
static bool is_link(HANDLE file, DWORD attributes) {
    FILE_ATTRIBUTE_TAG_INFO tag;
    return (attributes & FILE_ATTRIBUTE_REPARSE_POINT) &&
           GetFileInformationByHandleEx(file, FileAttributeTagInfo, &tag, sizeof tag) &&
           IsReparseTagNameSurrogate(tag.ReparseTag);
}

static int describe(HANDLE file, bool follows, struct stat *about) {
    const int64_t ticks_a_second = 10000000;
    const int64_t seconds_before_1970 = 11644473600;
    BY_HANDLE_FILE_INFORMATION found;
    *about = (struct stat){.st_mode = GetFileType(file) == FILE_TYPE_PIPE ? S_IFIFO : S_IFCHR};
    if (GetFileType(file) != FILE_TYPE_DISK)
        return 0;
    if (!GetFileInformationByHandle(file, &found))
        return kf_posix_fail();
    const unsigned kind = !follows && is_link(file, found.dwFileAttributes)   ? S_IFLNK
                          : found.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? S_IFDIR
                                                                              : S_IFREG;
    const int64_t ticks =
        (int64_t)found.ftLastWriteTime.dwHighDateTime << 32 | found.ftLastWriteTime.dwLowDateTime;
    *about = (struct stat){.st_dev = found.dwVolumeSerialNumber,
                           .st_ino = number_of(file, &found),
                           .st_size = (int64_t)found.nFileSizeHigh << 32 | found.nFileSizeLow,
                           .st_ctime = ticks / ticks_a_second - seconds_before_1970,
                           .st_mode = kind | (found.dwFileAttributes & FILE_ATTRIBUTE_READONLY ? 0444 : 0666),
                           .st_nlink = found.nNumberOfLinks};
    return 0;
}

static int describe_path(const char *path, bool follows, struct stat *about) {
    HANDLE file = open_handle(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING,
                              FILE_FLAG_BACKUP_SEMANTICS | (follows ? 0 : FILE_FLAG_OPEN_REPARSE_POINT));
    if (file == INVALID_HANDLE_VALUE)
        return kf_posix_fail();
    const int result = describe(file, follows, about);
    CloseHandle(file);
    return result;
}

int stat(const char *path, struct stat *about) {
    return describe_path(path, true, about);
}

int lstat(const char *path, struct stat *about) {
    return describe_path(path, false, about);
}

int fstat(int descriptor, struct stat *about) {
    return describe(kf_posix_handle(descriptor), true, about);
}

/* Windows has no permission to read or run that could be asked for, so this tells only that a file is there.
 */
int access(const char *path, int mode) {
    (void)mode;
    struct stat about;
    return stat(path, &about);
}

/* The C library's is also true of NUL. */
int isatty(int descriptor) {
    DWORD mode;
    return GetConsoleMode(kf_posix_handle(descriptor), &mode);
}

int mkdir(const char *path, int mode) {
    (void)mode;
    wchar_t wide[KF_WINDOWS_PATH_LENGTH];
    if (kf_windows_path(path, wide) && CreateDirectoryW(wide, NULL))
        return 0;
    /* For a drive or a network share, Windows gives other errors than that it exists. */
    const int cause = errno_of(GetLastError());
    errno = access(path, F_OK) == 0 ? EEXIST : cause;
    return -1;
}

int rmdir(const char *path) {
    wchar_t wide[KF_WINDOWS_PATH_LENGTH];
    return kf_windows_path(path, wide) && RemoveDirectoryW(wide) ? 0 : kf_posix_fail();
}

static bool remove_file(const wchar_t *path) {
    return DeleteFileW(path) || (GetLastError() == ERROR_ACCESS_DENIED &&
                                 SetFileAttributesW(path, FILE_ATTRIBUTE_NORMAL) && DeleteFileW(path));
}

int unlink(const char *path) {
    wchar_t wide[KF_WINDOWS_PATH_LENGTH];
    return kf_windows_path(path, wide) && remove_file(wide) ? 0 : kf_posix_fail();
}

/* A file that is open or read-only cannot be replaced, but it can be moved away first. */
int rename(const char *from, const char *to) {
    wchar_t source[KF_WINDOWS_PATH_LENGTH];
    wchar_t target[KF_WINDOWS_PATH_LENGTH];
    wchar_t old[KF_WINDOWS_PATH_LENGTH + sizeof ".kernfit-old"];
    if (!kf_windows_path(from, source) || !kf_windows_path(to, target))
        return kf_posix_fail();
    if (MoveFileExW(source, target, MOVEFILE_REPLACE_EXISTING))
        return 0;
    kf_posix_fail();
    wcscat(wcscpy(old, target), L".kernfit-old");
    if ((errno != EACCES && errno != EBUSY) || (GetFileAttributesW(target) & FILE_ATTRIBUTE_DIRECTORY) ||
        !MoveFileExW(target, old, MOVEFILE_REPLACE_EXISTING))
        return -1;
    if (MoveFileExW(source, target, 0)) {
        remove_file(old);
        return 0;
    }
    kf_posix_fail();
    MoveFileExW(old, target, 0);
    return -1;
}

int link(const char *existing, const char *path) {
    wchar_t source[KF_WINDOWS_PATH_LENGTH];
    wchar_t target[KF_WINDOWS_PATH_LENGTH];
    return kf_windows_path(existing, source) && kf_windows_path(path, target) &&
                   CreateHardLinkW(target, source, NULL)
               ? 0
               : kf_posix_fail();
}

int ftruncate(int descriptor, int64_t size) {
    FILE_END_OF_FILE_INFO end = {.EndOfFile.QuadPart = size};
    return SetFileInformationByHandle(kf_posix_handle(descriptor), FileEndOfFileInfo, &end, sizeof end)
               ? 0
               : kf_posix_fail();
}

ssize_t pwrite(int descriptor, const void *bytes, size_t size, int64_t offset) {
    OVERLAPPED at = {.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
    DWORD written;
    return WriteFile(kf_posix_handle(descriptor), bytes, kf_posix_count(size), &written, &at)
               ? (ssize_t)written
               : kf_posix_fail();
}

/* A lock on Windows bars reading and writing, so it covers a byte that no file has. */
int flock(int descriptor, int how) {
    OVERLAPPED far_away = {.OffsetHigh = INT_MAX};
    const DWORD flags = LOCKFILE_EXCLUSIVE_LOCK | (how & LOCK_NB ? LOCKFILE_FAIL_IMMEDIATELY : 0);
    if (LockFileEx(kf_posix_handle(descriptor), flags, 0, 1, 0, &far_away))
        return 0;
    errno = GetLastError() == ERROR_LOCK_VIOLATION ? EWOULDBLOCK : ENOLCK;
    return -1;
}

char *realpath(const char *path, char *resolved) {
    HANDLE file = open_handle(path, 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
    if (file == INVALID_HANDLE_VALUE) {
        kf_posix_fail();
        return NULL;
    }
    wchar_t wide[KF_WINDOWS_PATH_LENGTH];
    /* Some RAM disks and virtual drives cannot tell, and have no links either. */
    if (!GetFinalPathNameByHandleW(file, wide, KF_WINDOWS_PATH_LENGTH, 0))
        kf_windows_path(path, wide);
    CloseHandle(file);
    char text[PATH_MAX + 1];
    kf_windows_to_utf8(wide, text, sizeof text);
    if (strlen(text) == PATH_MAX) {
        errno = ENAMETOOLONG;
        return NULL;
    }
    /* //?/C:/a becomes C:/a, and //?/UNC/server/a becomes //server/a. */
    const bool is_remote = strncmp(kf_posix_slashes(text), "//?/UNC/", 8) == 0;
    const char *plain = is_remote ? memcpy(text + 6, "/", 1) : text + (strncmp(text, "//?/", 4) == 0 ? 4 : 0);
    return resolved ? memcpy(resolved, plain, strlen(plain) + 1) : strdup(plain);
}

char *mkdtemp(char *pattern) {
    enum { LETTERS = 6, ATTEMPTS = 1000 };
    char *end = pattern + strlen(pattern) - LETTERS;
    for (unsigned attempt = 0; attempt < ATTEMPTS; attempt++) {
        snprintf(end, LETTERS + 1, "%06x", ((unsigned)getpid() * ATTEMPTS + attempt) & 0xffffff);
        if (mkdir(pattern, 0700) == 0)
            return pattern;
        if (errno != EEXIST)
            break;
    }
    return NULL;
}

#endif
