#include "base/windows.h"

#ifdef _WIN32

#include "base/array.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

void kf_windows_to_utf8(const wchar_t *wide, char *text, size_t size) {
    memset(text, 0, size);
    WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, (int)size - 1, NULL, NULL);
}

bool kf_windows_path(const char *path, wchar_t wide[KF_WINDOWS_PATH_LENGTH]) {
    enum {
        LONGEST_PREFIX = 8,
        ROOM = KF_WINDOWS_PATH_LENGTH - LONGEST_PREFIX,
        LONGEST_PLAIN = MAX_PATH - 16
    };
    if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide, ROOM))
        return false;
    wchar_t *given = _wcsdup(wide);
    const DWORD length = given ? GetFullPathNameW(given, ROOM, wide, NULL) : 0;
    const DWORD failure = !given   ? ERROR_OUTOFMEMORY
                          : length ? ERROR_FILENAME_EXCED_RANGE
                                   : ERROR_PATH_NOT_FOUND;
    free(given);
    if (!length || length >= ROOM) {
        SetLastError(failure);
        return false;
    }
    /* Short paths stay plain, since a program that is started sees its own path. */
    const bool is_remote = wide[0] == L'\\';
    if (length <= LONGEST_PLAIN || (is_remote && wcschr(L"?.", wide[2]) && wide[3] == L'\\'))
        return true;
    const wchar_t *prefix = is_remote ? L"\\\\?\\UNC" : L"\\\\?\\";
    wmemmove(wide + wcslen(prefix), wide + is_remote, length + 1 - is_remote);
    wmemcpy(wide, prefix, wcslen(prefix));
    return true;
}

const char *kf_windows_words(DWORD number, char words[KF_WINDOWS_WORDS_SIZE]) {
    const DWORD plain =
        FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
    wchar_t wide[KF_WINDOWS_WORDS_SIZE];
    DWORD length = FormatMessageW(plain, NULL, number, 0, wide, KF_COUNT(wide), NULL);
    while (length && wcschr(L". ", wide[length - 1]))
        wide[--length] = L'\0';
    if (length)
        kf_windows_to_utf8(wide, words, KF_WINDOWS_WORDS_SIZE);
    else
        snprintf(words, KF_WINDOWS_WORDS_SIZE, "error %lu", number);
    return words;
}

#endif
