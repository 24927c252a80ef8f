#include "loader/library_search.h"

#include "base/limits.h"
#include "formats/dynamic.h"
#include "support/names.h"

#include <ctype.h>
#include <elf.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CACHE_MAGIC "glibc-ld.so.cache1.1"
#define DEFAULT_FOLDERS "/$LIB:/usr/$LIB:/lib64:/usr/lib64:/lib:/usr/lib"

enum { CACHE_HEADER_SIZE = 48, CACHE_ENTRY_SIZE = 24 };

static kf_status read_strings(const kf_dynamic *dynamic, kf_loaded *loaded, kf_error *error) {
    for (size_t i = 0; i < dynamic->count; i++) {
        char **field;
        switch (kf_dynamic_tag(dynamic, i)) {
        case KF_DYNAMIC_SONAME: field = &loaded->soname; break;
        case KF_DYNAMIC_RPATH: field = &loaded->rpath; break;
        case KF_DYNAMIC_RUNPATH: field = &loaded->runpath; break;
        case KF_DYNAMIC_NEEDED:
            if (!KF_PUSH(loaded->needed, NULL))
                return KF_FAIL_MEMORY(error);
            field = &loaded->needed.items[loaded->needed.count - 1];
            break;
        default: continue;
        }
        char text[8 * PATH_MAX]; /* Spack and Bazel write a folder for each dependency */
        KF_TRY(kf_dynamic_string(dynamic, i, text, sizeof text, error));
        free(*field);
        *field = strdup(text);
        if (!*field)
            return KF_FAIL_MEMORY(error);
    }
    return KF_OK;
}

static kf_status read_elf(const kf_source *source, kf_loaded *loaded, kf_error *error) {
    kf_elf elf;
    kf_dynamic dynamic = {0};
    kf_status status = kf_elf_open_segments(kf_range_of(source), &elf, error);
    if (status == KF_OK)
        status = kf_dynamic_open(&elf, &dynamic, error);
    if (status == KF_OK)
        status = read_strings(&dynamic, loaded, error);
    loaded->machine = elf.header.machine;
    loaded->is_64 = elf.header.is_64;
    for (size_t i = 0; i < elf.segment_count; i++)
        loaded->has_interpreter |= elf.segments[i].type == PT_INTERP;
    while (status != KF_OK && loaded->needed.count)
        free(loaded->needed.items[--loaded->needed.count]);
    kf_dynamic_close(&dynamic);
    kf_elf_close(&elf);
    return status;
}

kf_status kf_loaded_read(const char *path, bool is_program, kf_loaded *loaded, kf_error *error) {
    *loaded = (kf_loaded){0};
    kf_source source;
    if (kf_source_open(path, &source, NULL) != KF_OK)
        return KF_OK;
    /* The scan reports damage, when it reads the file for its device code. */
    const kf_status status = read_elf(&source, loaded, NULL);
    kf_source_close(&source);
    /* A program's links are followed; a library's origin is the folder that it was found in. */
    loaded->path = realpath(path, NULL);
    const char *origin = is_program && loaded->path ? loaded->path : path;
    const char *name = kf_file_name(origin);
    loaded->origin = name == origin ? strdup(".") : strndup(origin, (size_t)(name - origin) - 1);
    return status == KF_ERROR_MEMORY || !loaded->path || !loaded->origin ? KF_FAIL_MEMORY(error) : KF_OK;
}

void kf_loaded_free(kf_loaded *loaded) {
    for (size_t i = 0; i < loaded->needed.count; i++)
        free(loaded->needed.items[i]);
    free(loaded->needed.items);
    free(loaded->path);
    free(loaded->origin);
    free(loaded->soname);
    free(loaded->rpath);
    free(loaded->runpath);
    *loaded = (kf_loaded){0};
}

kf_status kf_library_cache_open(kf_view *cache, kf_error *error) {
    *cache = (kf_view){0};
    kf_source source;
    if (kf_source_open("/etc/ld.so.cache", &source, NULL) != KF_OK)
        return KF_OK;
    const kf_status status =
        kf_view_open(kf_range_of(&source), 0, source.size, "the loader's cache", cache, error);
    kf_source_close(&source);
    return status;
}

typedef struct search {
    const kf_loaded *needer;
    const char *name;
    kf_loaded *found;
    kf_route route;
} search;

/* The loader passes over a library for another processor. */
static kf_status try_path(const search *state, const char *path, kf_error *error) {
    if (state->found->path)
        return KF_OK;
    KF_TRY(kf_loaded_read(path, false, state->found, error));
    state->found->route = state->route;
    if (state->found->machine != state->needer->machine || state->found->is_64 != state->needer->is_64)
        kf_loaded_free(state->found);
    return KF_OK;
}

static size_t token_size(const char *text, const char *token) {
    const bool braced = text[0] == '$' && text[1] == '{';
    const size_t size = strlen(token);
    if (text[0] != '$' || strncmp(text + 1 + braced, token, size) != 0 || (braced && text[2 + size] != '}'))
        return 0;
    if (braced)
        return size + 3;
    return isalnum((unsigned char)text[1 + size]) || text[1 + size] == '_' ? 0 : 1 + size;
}

/* What $LIB stands for. Debian and its derivatives have a folder for each processor. */
static const char *library_folder(const kf_loaded *owner) {
    if (owner->machine == EM_X86_64 && access("/lib/x86_64-linux-gnu/libc.so.6", F_OK) == 0)
        return "lib/x86_64-linux-gnu";
    if (owner->machine == EM_AARCH64 && access("/lib/aarch64-linux-gnu/libc.so.6", F_OK) == 0)
        return "lib/aarch64-linux-gnu";
    return owner->is_64 ? "lib64" : "lib";
}

static void add_expanded(kf_text *path, const char *text, size_t size, const kf_loaded *owner) {
    for (size_t i = 0, step; i < size; i += step) {
        if ((step = token_size(text + i, "ORIGIN")))
            kf_text_add(path, "%s", owner->origin ? owner->origin : ".");
        else if ((step = token_size(text + i, "LIB")))
            kf_text_add(path, "%s", library_folder(owner));
        else
            kf_text_add_bytes(path, text + i, step = 1);
    }
}

/* Tries the first `size` bytes of `folder`, which `owner` states, with `name` after them. */
static kf_status try_expanded(const search *state, const char *folder, size_t size, const char *name,
                              const kf_loaded *owner, kf_error *error) {
    kf_text path = {0};
    add_expanded(&path, folder, size, owner);
    kf_text_add(&path, "%s%s", size && *name ? "/" : "", name);
    const kf_status status =
        path.failed ? KF_FAIL_MEMORY(error) : try_path(state, kf_text_string(&path), error);
    kf_text_free(&path);
    return status;
}

/* An empty entry, even the last, is the current folder. An empty list has no entries. */
static kf_status try_folders(const search *state, const char *list, const char *separators,
                             const kf_loaded *owner, kf_error *error) {
    int count = 0;
    for (bool more = list && *list; more && !state->found->path;) {
        if (count++ == KF_MAX_SEARCH_FOLDERS)
            return KF_FAIL(error, KF_ERROR_LIMIT,
                           "%s searches more than the limit of %d folders for a library", owner->path,
                           KF_MAX_SEARCH_FOLDERS);
        const size_t size = strcspn(list, separators);
        KF_TRY(try_expanded(state, list, size, state->name, owner, error));
        more = list[size] != '\0';
        list += size + 1;
    }
    return KF_OK;
}

/* Before glibc 2.32 an older table comes first. */
static kf_status try_cache(const search *state, const kf_view *file, kf_error *error) {
    const uint8_t *start =
        file->size ? memmem(file->bytes, file->size, CACHE_MAGIC, strlen(CACHE_MAGIC)) : NULL;
    const kf_view cache = {start, start ? file->size - (size_t)(start - file->bytes) : 0, NULL};
    if (cache.size < CACHE_HEADER_SIZE)
        return KF_OK;
    const size_t count = KF_MIN(kf_u32(start + 20), (cache.size - CACHE_HEADER_SIZE) / CACHE_ENTRY_SIZE);
    for (size_t i = 0; i < count; i++) {
        const uint8_t *entry = start + CACHE_HEADER_SIZE + i * CACHE_ENTRY_SIZE;
        const char *name = kf_view_string(&cache, kf_u32(entry + 4));
        const char *path =
            name && strcmp(name, state->name) == 0 ? kf_view_string(&cache, kf_u32(entry + 8)) : NULL;
        if (path)
            KF_TRY(try_path(state, path, error));
    }
    return KF_OK;
}

kf_status kf_library_find(const kf_view *cache, const kf_loaded *all, size_t needer, const char *name,
                          kf_loaded *found, kf_error *error) {
    *found = (kf_loaded){0};
    search state = {&all[needer], name, found, KF_ROUTE_OWN_PATH};
    if (strchr(name, '/'))
        return try_expanded(&state, name, strlen(name), "", state.needer, error);
    /* RPATH serves everything that its owner loads, however indirectly; RUNPATH only its owner. */
    for (size_t i = needer; !state.needer->runpath; i = all[i].loader) {
        KF_TRY(try_folders(&state, all[i].runpath ? NULL : all[i].rpath, ":", &all[i], error));
        if (i == 0)
            break;
    }
    state.route = KF_ROUTE_VARIABLE;
    KF_TRY(try_folders(&state, getenv("LD_LIBRARY_PATH"), ":;", &all[0], error));
    state.route = KF_ROUTE_OWN_PATH;
    KF_TRY(try_folders(&state, state.needer->runpath, ":", state.needer, error));
    state.route = KF_ROUTE_SYSTEM;
    KF_TRY(try_cache(&state, cache, error));
    return try_folders(&state, DEFAULT_FOLDERS, ":", state.needer, error);
}
