#include "posix/system_calls.h"

#ifdef _WIN32

struct kf_posix_folder {
    HANDLE search;
    bool has_next;
    WIN32_FIND_DATAW next;
    struct dirent entry;
    wchar_t pattern[KF_WINDOWS_PATH_LENGTH + 2];
};

void rewinddir(DIR *folder) {
    if (folder->search != INVALID_HANDLE_VALUE)
        FindClose(folder->search);
    folder->search =
        FindFirstFileExW(folder->pattern, FindExInfoBasic, &folder->next, FindExSearchNameMatch, NULL, 0);
    folder->has_next = folder->search != INVALID_HANDLE_VALUE;
}

DIR *opendir(const char *path) {
    DIR *folder = malloc(sizeof *folder);
    if (!folder)
        return NULL;
    folder->search = INVALID_HANDLE_VALUE;
    if (kf_windows_path(path, folder->pattern)) {
        wcscat(folder->pattern, folder->pattern[wcslen(folder->pattern) - 1] == L'\\' ? L"*" : L"\\*");
        rewinddir(folder);
        /* The root of an empty drive has no entry at all. */
        if (folder->has_next || GetLastError() == ERROR_FILE_NOT_FOUND)
            return folder;
    }
    kf_posix_fail();
    free(folder);
    return NULL;
}

struct dirent *readdir(DIR *folder) {
    if (!folder->has_next)
        return NULL;
    kf_windows_to_utf8(folder->next.cFileName, folder->entry.d_name, sizeof folder->entry.d_name);
    folder->has_next = FindNextFileW(folder->search, &folder->next);
    if (!folder->has_next && GetLastError() != ERROR_NO_MORE_FILES)
        kf_posix_fail();
    return &folder->entry;
}

int closedir(DIR *folder) {
    if (folder->search != INVALID_HANDLE_VALUE)
        FindClose(folder->search);
    free(folder);
    return 0;
}

#endif
