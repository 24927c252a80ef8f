#include "scan/dependencies.h"

#include "base/limits.h"
#include "base/pattern.h"
#include "loader/gpu_libraries.h"
#include "loader/library_search.h"
#include "scan/package_links.h"
#include "support/names.h"

#include <stdlib.h>
#include <string.h>

typedef struct process {
    kf_walk *walk;
    kf_survey *survey;
    const kf_view *cache;
    kf_found program;
    KF_ARRAY(kf_loaded) loaded;
    KF_ARRAY(const char *) sought; /* names, which `loaded` owns */
} process;

static bool is_settled(const process *state, const char *name) {
    for (size_t i = 0; i < state->sought.count; i++)
        if (strcmp(state->sought.items[i], name) == 0)
            return true;
    for (size_t i = 0; i < state->loaded.count; i++)
        if (state->loaded.items[i].soname && strcmp(state->loaded.items[i].soname, name) == 0)
            return true;
    return kf_is_driver_library(name);
}

/* A plug-in in a folder relies on what its host has loaded before it. */
static bool is_beside_program(const process *state, const char *name) {
    for (size_t i = 0; !state->program.named && i < state->walk->files.count; i++)
        if (strcmp(kf_file_name(state->walk->files.items[i].path), name) == 0)
            return true;
    for (size_t i = 0; !state->program.named && i < state->walk->links.count; i++)
        if (strcmp(kf_file_name(state->walk->links.items[i].path), name) == 0)
            return true;
    return false;
}

static kf_status note_missing(const process *state, size_t needer, const char *name, kf_error *error) {
    const bool counts = state->program.named || kf_pattern_matches("libcudart*", name);
    return kf_add_missing_library(state->survey, name, NULL,
                                  needer ? state->loaded.items[needer].path : state->program.path, counts,
                                  error);
}

static kf_status load(process *state, size_t needer, const char *name, kf_error *error) {
    if (is_settled(state, name))
        return KF_OK;
    if (state->sought.count == KF_MAX_LIBRARIES)
        return KF_FAIL(error, KF_ERROR_LIMIT, "%s needs more than the limit of %d libraries",
                       state->program.path, KF_MAX_LIBRARIES);
    if (!KF_PUSH(state->sought, name) || !KF_RESERVE(state->loaded, state->loaded.count + 1))
        return KF_FAIL_MEMORY(error);
    kf_loaded *found = &state->loaded.items[state->loaded.count++];
    KF_TRY(kf_library_find(state->cache, state->loaded.items, needer, name, found, error));
    found->loader = needer;
    if (found->path)
        return kf_walk_add(state->walk, found->path, state->program.input, error);
    return is_beside_program(state, name) ? KF_OK : note_missing(state, needer, name, error);
}

/* Breadth first, as the loader goes. */
static kf_status load_all(process *state, kf_error *error) {
    if (!KF_PUSH(state->loaded, (kf_loaded){0}))
        return KF_FAIL_MEMORY(error);
    KF_TRY(kf_loaded_read(state->program.path, true, state->loaded.items, error));
    for (size_t i = 0; i < state->loaded.count; i++)
        for (size_t n = 0; n < state->loaded.items[i].needed.count; n++)
            KF_TRY(load(state, i, state->loaded.items[i].needed.items[n], error));
    if (!state->program.named || state->program.problem || state->loaded.items[0].machine)
        return KF_OK;
    kf_text note = {0};
    kf_text_add(&note, "--deps follows the libraries of ELF files on disk, so not those of %s.",
                state->program.path);
    return kf_survey_add_note(state->survey, &note, error);
}

kf_status kf_add_dependencies(kf_walk *walk, kf_survey *survey, kf_error *error) {
    kf_view cache;
    kf_status status = kf_library_cache_open(&cache, error);
    if (status == KF_OK)
        status = kf_add_package_links(walk->inputs, survey, error);
    const size_t program_count = walk->files.count;
    for (size_t i = 0; status == KF_OK && i < program_count; i++) {
        process state = {.walk = walk, .survey = survey, .cache = &cache, .program = walk->files.items[i]};
        status = load_all(&state, error);
        for (size_t j = 0; j < state.loaded.count; j++)
            kf_loaded_free(&state.loaded.items[j]);
        free(state.loaded.items);
        free(state.sought.items);
    }
    kf_view_close(&cache);
    return status;
}
