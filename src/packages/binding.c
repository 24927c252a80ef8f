/* Whether each symbol of the loaded files has a definition. Any loaded file may give it, which is more than
 * the loader allows, so that a symbol found lacking here is surely lacking. */
#include "packages/linkage.h"

#include "loader/gpu_libraries.h"
#include "target/words.h"

#include <string.h>

typedef struct kf_symbols_of_file {
    const char *path;
    kf_symbols symbols;
} symbols_of_file;

static const kf_symbols *symbols_of(kf_linker *linker, const char *path) {
    static const kf_symbols none = {.is_known = true};
    kf_pool *pool = linker->inventory->pool;
    for (size_t i = 0; path && i < linker->symbols.count; i++)
        if (strcmp(linker->symbols.items[i]->path, path) == 0)
            return &linker->symbols.items[i]->symbols;
    symbols_of_file *file = path ? kf_pool_allocate(pool, sizeof *file) : NULL;
    if (!file)
        return &none;
    file->path = path;
    kf_symbols_read(pool, path, &file->symbols);
    KF_APPEND(pool, linker->symbols, file);
    return &file->symbols;
}

typedef struct binder {
    kf_linker *linker;
    const kf_loaded *loaded;
    kf_linkage_result *result;
    const kf_symbols **symbols; /* in step with the links */
    kf_assets own;              /* the package's files, any of which may have been loaded first */
    bool has_own_symbols;
    KF_ARRAY(const kf_symbols *) own_symbols;
} binder;

static size_t place_of(const binder *in, const char *library) {
    size_t i = 0;
    while (i < in->result->links.count && strcmp(in->result->links.items[i].name, library) != 0 &&
           !(in->loaded[i].soname && strcmp(in->loaded[i].soname, library) == 0))
        i++;
    return i;
}

/* A library with no versions at all satisfies every one. */
static bool has_version(const binder *in, const kf_import *import) {
    const size_t place = place_of(in, import->library);
    const kf_words *versions = place < in->result->links.count ? &in->symbols[place]->versions : NULL;
    for (size_t i = 0; versions && i < versions->count; i++)
        if (strcmp(versions->items[i], import->version) == 0)
            return true;
    return !versions || !versions->count;
}

/* Python and the driver are not among the loaded files. */
static bool is_from_outside(const kf_import *import) {
    return import->library ? kf_is_driver_library(import->library)
                           : kf_list_matches("Py* _Py* cuvid* nvml* NvEnc*", import->name) ||
                                 (strncmp(import->name, "cu", 2) == 0 && import->name[2] >= 'A' &&
                                  import->name[2] <= 'Z');
}

static bool is_bound(binder *in, const kf_import *import) {
    if (!import->name)
        return has_version(in, import);
    for (size_t i = 0; i < in->result->links.count; i++)
        if (kf_symbols_provide(in->symbols[i], import))
            return true;
    if (is_from_outside(import))
        return true;
    if (import->version)
        return false;
    for (size_t i = 0; !in->has_own_symbols && i < in->own.count; i++)
        if (in->own.items[i]->machine)
            KF_APPEND(in->linker->inventory->pool, in->own_symbols,
                      symbols_of(in->linker, in->own.items[i]->path));
    in->has_own_symbols = true;
    for (size_t i = 0; i < in->own_symbols.count; i++)
        if (kf_symbols_provide(in->own_symbols.items[i], import))
            return true;
    return false;
}

/* A symbol usually starts with the name of its library, as ncclCommResume does. */
static bool is_named_after(const char *symbol, const char *library) {
    const char *stem = kf_file_name(library);
    kf_skip_word(&stem, "lib");
    symbol += strspn(symbol, "_");
    size_t size = 0;
    while (stem[size] && !strchr("._-", stem[size]) && kf_lower(stem[size]) == kf_lower(symbol[size]))
        size++;
    return size >= 3 && strchr("._-", stem[size]);
}

/* Only a version says where a symbol should be. Otherwise the likeliest of the needer's libraries is one that
 * the symbol is named after, then one that hides the environment's own, and then a framework's. */
static const kf_link *provider_of(const binder *in, size_t needer, const kf_import *import) {
    const kf_link *links = in->result->links.items;
    const size_t count = in->result->links.count;
    if (import->library)
        return place_of(in, import->library) < count ? &links[place_of(in, import->library)] : NULL;
    const kf_link *best = NULL;
    int best_rank = 0;
    for (size_t n = 0; n < in->loaded[needer].needed.count; n++) {
        const char *name = in->loaded[needer].needed.items[n];
        const kf_link *link = place_of(in, name) < count ? &links[place_of(in, name)] : NULL;
        const int rank = !link                                ? 0
                         : is_named_after(import->name, name) ? 3
                         : link->variable && link->unused     ? 2
                                                              : link->is_inherited && link->asset &&
                                                                kf_whole_of(link->asset->owner)->framework;
        if (rank > best_rank) {
            best = link;
            best_rank = rank;
        }
    }
    return best;
}

void kf_bind_symbols(kf_linker *linker, const kf_package *package, const kf_loaded *loaded,
                     kf_linkage_result *result) {
    const kf_link *links = result->links.items;
    binder in = {linker, loaded, result, .own = kf_assets_of(linker->inventory, package)};
    in.symbols = kf_pool_allocate(linker->inventory->pool, result->links.count * sizeof(kf_symbols *));
    if (!in.symbols)
        return;
    in.has_own_symbols = result->entry->is_program;
    for (size_t i = 0; i < result->links.count; i++) {
        in.symbols[i] = symbols_of(linker, links[i].path);
        if (!in.symbols[i]->is_known)
            return;
    }
    for (size_t i = !result->entry->is_program; i < result->links.count; i++)
        for (size_t s = 0;
             !links[i].is_inherited && !links[i].is_optional && s < in.symbols[i]->imports.count; s++) {
            const kf_import *import = &in.symbols[i]->imports.items[s];
            if (!is_bound(&in, import) && result->unbound_count++ == 0)
                result->unbound = (kf_unbound){*import, &links[i], provider_of(&in, i, import)};
        }
}
