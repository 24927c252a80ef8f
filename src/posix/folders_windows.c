#include "posix/system_calls.h"

#ifdef _WIN32

#include "base/array.h"
#include "base/pattern.h"
#include "base/text.h"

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

int alphasort(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

int scandir(const char *path, struct dirent ***entries, int (*keep)(const struct dirent *),
            int (*compare)(const struct dirent **, const struct dirent **)) {
    DIR *folder = opendir(path);
    if (!folder)
        return -1;
    KF_ARRAY(struct dirent *) all = {0};
    errno = 0;
    for (const struct dirent *entry; !errno && (entry = readdir(folder));) {
        if (keep && !keep(entry))
            continue;
        struct dirent *copy = (struct dirent *)strdup(entry->d_name);
        if (!copy || !KF_PUSH(all, copy)) {
            free(copy);
            errno = ENOMEM;
        }
    }
    const int cause = errno;
    closedir(folder);
    if (cause) {
        globfree(&(glob_t){all.count, (char **)all.items});
        errno = cause;
        return -1;
    }
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, (int (*)(const void *, const void *))compare);
    *entries = all.items;
    return (int)all.count;
}

typedef KF_ARRAY(char *) matches;

static bool name_matches(char *pattern, const char *name) {
    struct dirent small_letters;
    snprintf(small_letters.d_name, sizeof small_letters.d_name, "%s", name);
    return (*name != '.' || *pattern == '.') &&
           kf_pattern_matches(strlwr(pattern), strlwr(small_letters.d_name));
}

static bool add_matches(kf_text *path, const char *pattern, matches *found);

/* `path` is empty or ends with a slash, and `pattern` starts with a component that has wildcards. */
static bool add_entries(kf_text *path, const char *pattern, matches *found) {
    struct dirent **entries = NULL;
    const int count = scandir(path->size ? path->data : ".", &entries, NULL, alphasort);
    const bool listed = count >= 0 || errno != ENOMEM;
    char *component = strndup(pattern, strcspn(pattern, "/"));
    bool whole = listed && component;
    const size_t size = path->size;
    for (int i = 0; i < count; free(entries[i++])) {
        if (!whole || !name_matches(component, entries[i]->d_name))
            continue;
        path->size = size;
        kf_text_add(path, "%s", entries[i]->d_name);
        whole = add_matches(path, pattern + strlen(component), found);
    }
    free(entries);
    free(component);
    return whole;
}

/* False when memory runs out. */
static bool add_matches(kf_text *path, const char *pattern, matches *found) {
    for (const char *at = pattern, *component = pattern; *at; at++) {
        if (*at == '*' || *at == '?') {
            while (path->size && path->data[path->size - 1] != '/')
                path->data[--path->size] = '\0';
            return !path->failed && add_entries(path, component, found);
        }
        component = *at == '/' ? at + 1 : component;
        at += *at == '\\' && at[1];
        kf_text_add_bytes(path, at, 1);
    }
    if (path->failed || access(kf_text_string(path), F_OK) != 0)
        return !path->failed;
    char *copy = strdup(path->data);
    if (copy && KF_PUSH(*found, copy))
        return true;
    free(copy);
    return false;
}

int glob(const char *pattern, int flags, void *on_error, glob_t *found) {
    (void)flags;
    (void)on_error;
    kf_text path = {0};
    matches all = {0};
    const bool whole = add_matches(&path, pattern, &all);
    kf_text_free(&path);
    *found = (glob_t){all.count, all.items};
    return !whole ? GLOB_NOSPACE : all.count ? 0 : GLOB_NOMATCH;
}

void globfree(glob_t *found) {
    for (size_t i = 0; i < found->gl_pathc; i++)
        free(found->gl_pathv[i]);
    free(found->gl_pathv);
}

#endif
