#include "posix/system_calls.h"

#ifdef _WIN32

#include <pthread.h>

char *strndup(const char *text, size_t most) {
    const size_t size = strnlen(text, most);
    char *copy = calloc(size + 1, 1);
    return copy ? memcpy(copy, text, size) : NULL;
}

void *memmem(const void *bytes, size_t size, const void *part, size_t part_size) {
    for (const char *at = bytes; size >= part_size; at++, size--)
        if (memcmp(at, part, part_size) == 0)
            return (void *)at;
    return NULL;
}

void *memrchr(const void *bytes, int byte, size_t size) {
    while (size--)
        if (((const unsigned char *)bytes)[size] == (unsigned char)byte)
            return (char *)bytes + size;
    return NULL;
}

char *stpcpy(char *to, const char *text) {
    return (char *)memcpy(to, text, strlen(text) + 1) + strlen(text);
}

int sched_getaffinity(int process, size_t size, cpu_set_t *cores) {
    (void)process;
    (void)size;
    *cores = pthread_num_processors_np();
    return 0;
}

/* An installer may have put a link to the command on PATH, so the folder is that of its real path. */
void *dlopen(const char *name, int flags) {
    (void)flags;
    wchar_t wide[KF_WINDOWS_PATH_LENGTH] = L"";
    char started[PATH_MAX];
    char path[PATH_MAX + NAME_MAX];
    GetModuleFileNameW(NULL, wide, KF_WINDOWS_PATH_LENGTH);
    kf_windows_to_utf8(wide, started, sizeof started);
    if (!realpath(started, path))
        return NULL;
    snprintf(strrchr(path, '/') + 1, NAME_MAX, "%s", name);
    return kf_windows_path(path, wide) ? LoadLibraryExW(wide, NULL, LOAD_LIBRARY_SEARCH_SYSTEM32) : NULL;
}

void *dlsym(void *library, const char *name) {
    return (void *)GetProcAddress(library, name);
}

/* Of two numbers the one with more digits is greater, unless one starts with 0, which makes it a fraction. */
int strverscmp(const char *a, const char *b) {
    static const char digits[] = "0123456789";
    size_t same = 0;
    while (a[same] && a[same] == b[same])
        same++;
    size_t start = same;
    while (start && strchr(digits, a[start - 1]))
        start--;
    const size_t a_digits = strspn(a + start, digits);
    const size_t b_digits = strspn(b + start, digits);
    if (a_digits && b_digits && a_digits != b_digits && a[start] != '0' && b[start] != '0')
        return a_digits < b_digits ? -1 : 1;
    return (unsigned char)a[same] - (unsigned char)b[same];
}

#endif
