#include "scan/walk.h"

#include "base/pattern.h"
#include "loader/gpu_libraries.h"

#include <string.h>

typedef struct follower {
    kf_walk *walk;
    kf_survey *survey;
    kf_pool *pool;
    kf_map loaders; /* by the name of their tree */
    kf_map names;   /* of the files that the walk found */
} follower;

/* Adds a library or a symbol once; `symbol` may be NULL. A later call may make it count. */
static void add_missing(kf_survey *survey, const char *name, const char *symbol, const char *needed_by,
                        bool counts) {
    for (size_t i = 0; i < survey->missing_libraries.count; i++) {
        kf_missing_library *known = &survey->missing_libraries.items[i];
        if (strcmp(known->name, name) == 0 && !known->symbol == !symbol) {
            known->counts |= counts;
            return;
        }
    }
    kf_pool *pool = &survey->pool;
    KF_APPEND(pool, survey->missing_libraries,
              (kf_missing_library){kf_compose(pool, "%s", name), kf_compose(pool, "%s", needed_by),
                                   symbol ? kf_compose(pool, "%s", symbol) : NULL, counts});
}

/* What the GPU packages of an environment lack, as `doctor` finds it. It all counts. */
static void add_faults_of(follower *in, kf_environment *environment, const kf_words *names) {
    const kf_survey *survey = in->survey;
    const kf_tree *tree = environment->location.system.tree;
    kf_environment_link(environment, names,
                        survey->setups.count ? kf_target_vendor(survey->setups.items[0].gpu.target)
                                             : KF_VENDOR_NVIDIA);
    for (size_t u = 0; u < environment->uses.count; u++) {
        const kf_linkage_result *linkage = &environment->uses.items[u].linkage;
        for (size_t i = 0; i < linkage->links.count; i++) {
            const kf_link *link = &linkage->links.items[i];
            if (kf_is_missing(linkage, link) && !link->is_optional && link->needed_by)
                add_missing(in->survey, link->name, NULL, kf_tree_shown(in->pool, tree, link->needed_by),
                            true);
        }
        const kf_unbound *unbound = &linkage->unbound;
        if (linkage->unbound_count)
            add_missing(in->survey, unbound->provider ? unbound->provider->name : "",
                        unbound->import.name ? unbound->import.name : unbound->import.version,
                        kf_tree_shown(in->pool, tree, unbound->needer->path), true);
    }
}

static void add_faults_of_packages(follower *in) {
    const kf_inputs *inputs = in->walk->inputs;
    if (inputs->listed.environment)
        add_faults_of(in, inputs->listed.environment, &inputs->packages);
    for (size_t i = 0; i < inputs->paths.count; i++) {
        const kf_locations all = kf_locations_at(in->pool, &inputs->system, inputs->paths.items[i]);
        for (size_t l = 0; l < all.count; l++)
            if (!all.items[l].loose)
                add_faults_of(in, kf_environment_read(in->pool, &all.items[l], KF_HOST_UNKNOWN),
                              &(kf_words){0});
    }
}

static kf_dynamic_loader *loader_of(follower *in, const kf_tree *tree) {
    void **known = kf_map_at(in->pool, &in->loaders, tree->name);
    if (!*known) {
        *known = kf_pool_allocate(in->pool, sizeof(kf_dynamic_loader));
        *(kf_dynamic_loader *)*known =
            (kf_dynamic_loader){in->pool, .system = kf_system_of(tree, &in->walk->inputs->system)};
    }
    return *known;
}

static void take_library(follower *in, const kf_found *program, const kf_process *process,
                         const kf_loaded *library) {
    const kf_tree *tree = process->loader->system.tree;
    if (library->path)
        kf_walk_add(
            in->walk,
            (kf_place){tree, kf_tree_real_path(in->pool, tree, kf_compose(in->pool, "%s", library->path))},
            program->input);
    /* A plug-in in a folder relies on what its host has loaded before it. On another system, the DLLs of
     * Windows are not known. */
    const bool is_excused =
        library->is_optional ||
        (!program->named && !library->path && kf_map_get(&in->names, library->name)) ||
        (process->loaded.items[0].file->is_pe && !KF_ON_WINDOWS && !kf_cuda_library_named(library->name));
    if (kf_is_usable(library) || is_excused)
        return;
    const char *needer = kf_tree_real_path(process->pool, tree, process->loaded.items[library->needer].path);
    add_missing(in->survey, library->name, NULL,
                library->needer ? kf_tree_shown(process->pool, tree, needer) : program->path,
                program->named || kf_pattern_matches("libcudart*", library->name));
}

static kf_status follow(follower *in, kf_found program, kf_error *error) {
    const kf_place place = kf_walk_locate(in->walk, &program);
    kf_pool scratch = {0};
    kf_process process = {loader_of(in, place.tree), .pool = &scratch};
    kf_process_start(&process, place.path, NULL);
    for (size_t i = 1; i < process.loaded.count; i++)
        take_library(in, &program, &process, &process.loaded.items[i]);
    const kf_status status =
        process.limit ? KF_FAIL(error, KF_ERROR_LIMIT, "%s %s", program.path, process.limit) : KF_OK;
    if (program.named && !process.loaded.items[0].file->machine) {
        kf_text note = {0};
        kf_text_add(&note, "--deps follows the libraries of ELF and PE files on disk, so not those of %s.",
                    program.path);
        kf_survey_add_note(in->survey, &note);
    }
    kf_pool_free(&scratch);
    return status;
}

kf_status kf_add_dependencies(kf_walk *walk, kf_survey *survey, kf_error *error) {
    follower in = {walk, survey, .pool = &walk->pool};
    add_faults_of_packages(&in);
    const size_t count = walk->files.count;
    for (size_t i = 0; i < count + walk->links.count; i++) {
        const char *name =
            kf_file_name(i < count ? walk->files.items[i].path : walk->links.items[i - count].path);
        kf_map_add(in.pool, &in.names,
                   kf_list_matches("*.dll", name) ? kf_small_letters(in.pool, name) : name);
    }
    for (size_t i = 0; i < count; i++)
        if (!walk->files.items[i].problem &&
            (walk->files.items[i].named || !kf_is_installed_source(walk->files.items[i].path)))
            KF_TRY(follow(&in, walk->files.items[i], error));
    return KF_OK;
}
