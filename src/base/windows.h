/* The library's text is UTF-8 on every system, and Windows speaks UTF-16. */
#ifndef KF_BASE_WINDOWS_H
#define KF_BASE_WINDOWS_H

#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#include <stdbool.h>
#include <stddef.h>
#include <windows.h>

enum { KF_WINDOWS_PATH_LENGTH = 32768, KF_WINDOWS_WORDS_SIZE = 256 };

/* Cuts the text where it does not fit. */
void kf_windows_to_utf8(const wchar_t *wide, char *text, size_t size);

/* The absolute path in the form that may be longer than 260 characters. On failure see GetLastError. */
bool kf_windows_path(const char *path, wchar_t wide[KF_WINDOWS_PATH_LENGTH]);

/* The system's words for an error number, with no full stop. Returns `words`. */
const char *kf_windows_words(DWORD number, char words[KF_WINDOWS_WORDS_SIZE]);

#endif

#endif
