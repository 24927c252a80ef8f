#include "packages/sources.h"

#include "base/limits.h"
#include "loader/mentions.h"

#include <string.h>

enum { MOST_SOURCES = 8000, SAMPLE = 24, SAMPLE_BYTES = 8192 };

typedef struct walk {
    const kf_inventory *inventory;
    kf_package *package;
    kf_pool pool;
    const char *site;
    bool stays_inside; /* the package's own top folders */
    kf_map tops, met;  /* the second holds a path's certainty */
    kf_python_imports pending;
    kf_reach reach;
    size_t files_read;
} walk;

bool kf_is_extension_module(const kf_asset *asset) {
    const char *name = kf_file_name(asset->path);
    return kf_list_matches("*.cpython-*.so *.abi3.so *.pyd", name) ||
           (kf_list_matches("*.so", name) && !kf_list_matches("lib*", name));
}

/* Importing a/b/c imports a and a/b first. */
static void plan(walk *in, const char *path, kf_certainty certainty) {
    if (in->stays_inside && !kf_map_get_bytes(&in->tops, path, strcspn(path, "/")))
        return;
    for (size_t size = 0; path[size];) {
        size += 1 + strcspn(path + size + 1, "/");
        if ((kf_certainty)(uintptr_t)kf_map_get_bytes(&in->met, path, size) >= certainty)
            continue;
        const char *part = kf_pool_copy(&in->pool, path, size);
        *kf_map_at(&in->pool, &in->met, part) = (void *)(uintptr_t)certainty;
        KF_APPEND(&in->pool, in->pending, (kf_python_import){part, certainty});
    }
}

/* A package may hold one module for each version of Python, and then any that is whole will do. */
static kf_asset *extension_at(const walk *in, const char *start) {
    kf_asset *chosen = NULL;
    kf_asset *each = kf_map_get(&in->inventory->assets_by_module, start);
    for (int seen = 0; each && seen < KF_MOST_NAMESAKES; each = each->same_module, seen++)
        if (!each->owner->is_duplicate && kf_list_matches("*.so *.pyd", each->path) &&
            (!chosen || !chosen->machine))
            chosen = each;
    return chosen;
}

/* A compiled module holds the names of those that it imports. */
static void visit_extension(walk *in, kf_asset *module, kf_certainty certainty) {
    if (in->stays_inside) {
        module->imported = KF_MAX(module->imported, certainty);
        return;
    }
    kf_pool *pool = in->inventory->pool;
    if (certainty > KF_IMPORTED_PERHAPS)
        KF_APPEND(pool, in->reach.needed, module);
    else
        KF_APPEND(pool, in->reach.tried, module);
    const kf_words names = kf_dotted_names_in(&in->pool, kf_inventory_tree(in->inventory), module->path);
    for (size_t i = 0; i < names.count; i++) {
        for (char *dot = (char *)names.items[i]; (dot = strchr(dot, '.'));)
            *dot = '/';
        plan(in, names.items[i], KF_MIN(certainty, KF_IMPORTED_LIKELY));
    }
}

static void visit(walk *in, kf_python_import module) {
    kf_pool scratch = {0};
    const kf_tree *tree = kf_inventory_tree(in->inventory);
    const char *start = kf_pool_join(&scratch, in->site, module.path);
    kf_asset *extension = extension_at(in, start);
    if (extension) {
        visit_extension(in, extension, module.certainty);
    } else {
        const char *source = kf_tree_peek(&scratch, tree, kf_compose(&scratch, "%s.py", start), KF_MIB);
        const char *folder = *source ? kf_pool_folder(&scratch, module.path) : module.path;
        if (!*source)
            source = kf_tree_peek(&scratch, tree, kf_pool_join(&scratch, start, "__init__.py"), KF_MIB);
        in->files_read += *source != '\0';
        const kf_python_imports imports = kf_imports_in(&scratch, source, folder);
        for (size_t i = 0; i < imports.count; i++)
            if (imports.items[i].certainty > KF_IMPORTED_LATER)
                plan(in, imports.items[i].path, KF_MIN(module.certainty, imports.items[i].certainty));
    }
    kf_pool_free(&scratch);
}

static void start_at(walk *in, const char *top) {
    kf_map_add(&in->pool, &in->tops, top);
    plan(in, top, KF_IMPORTED_SURELY);
}

/* People import the start of a package's name, as cupy for cupy-cuda12x, or else what holds its binaries. */
static void start(walk *in) {
    const kf_package *package = in->package;
    for (size_t size = strlen(package->name); size && !in->pending.count; size--) {
        const char *top = kf_pool_copy(&in->pool, package->name, size);
        if (strchr("_", package->name[size]) && kf_package_provides(in->inventory, package, top))
            start_at(in, top);
    }
    const bool is_by_name = in->pending.count > 0;
    const size_t size = strlen(in->site);
    for (size_t i = 0; i < package->assets.count; i++) {
        const char *path = package->assets.items[i]->path;
        if (strncmp(path, in->site, size) != 0 || path[size] != '/' || path[size + 1] == '.')
            continue;
        const char *top = kf_pool_copy(&in->pool, path + size + 1, strcspn(path + size + 1, "/."));
        if (is_by_name)
            kf_map_add(&in->pool, &in->tops, top);
        else
            start_at(in, top);
    }
}

static kf_reach follow(const kf_inventory *inventory, kf_package *package, bool stays_inside) {
    walk in = {inventory, package, .site = package->site, .stays_inside = stays_inside};
    if (package->project && package->unlisted.count)
        in.site = kf_pool_folder(&in.pool, package->unlisted.items[0]);
    if (package->metadata)
        start(&in);
    /* The surest come first, so that each file is read once. */
    for (kf_certainty level = KF_IMPORTED_SURELY; level > KF_IMPORTED_LATER; level--)
        for (size_t i = 0; i < in.pending.count && in.files_read < MOST_SOURCES; i++) {
            const kf_python_import module = in.pending.items[i];
            if (module.certainty == level && (uintptr_t)kf_map_get(&in.met, module.path) == level)
                visit(&in, module);
        }
    kf_pool_free(&in.pool);
    return in.reach;
}

void kf_follow_own_imports(const kf_inventory *inventory, kf_package *package) {
    if (!package->was_followed)
        follow(inventory, package, true);
    package->was_followed = true;
}

kf_reach kf_reach_of(const kf_inventory *inventory, kf_package *package) {
    return follow(inventory, package, false);
}

typedef struct gathering {
    kf_pool *pool;
    kf_words sources;
} gathering;

static bool add_source(void *context, const char *path, kf_node node) {
    gathering *into = context;
    if (node.kind == KF_NODE_FILE && kf_list_matches("*.py", path) && !strstr(path, "/__pycache__/"))
        KF_APPEND(into->pool, into->sources, kf_pool_string(into->pool, path));
    return *kf_file_name(path) != '.';
}

static kf_words sources_of(kf_pool *pool, const kf_tree *tree, const kf_package *package) {
    gathering into = {.pool = pool};
    const kf_words listed = kf_files_in_record(pool, tree, package);
    for (size_t i = 0; i < listed.count; i++)
        add_source(&into, listed.items[i], (kf_node){.kind = KF_NODE_FILE});
    for (size_t i = 0; i < package->unlisted.count; i++)
        kf_tree_walk(tree, package->unlisted.items[i], add_source, &into);
    return into.sources;
}

static bool mentions(const kf_tree *tree, const char *path, size_t most, const char *const *texts) {
    kf_pool scratch = {0};
    const char *source = kf_tree_peek(&scratch, tree, path, most);
    while (*texts && !strstr(source, *texts))
        texts++;
    kf_pool_free(&scratch);
    return *texts;
}

bool kf_sources_mention(const kf_inventory *inventory, const kf_package *package, const char *const *texts) {
    kf_pool scratch = {0};
    const kf_words sources = sources_of(&scratch, kf_inventory_tree(inventory), package);
    bool found = false;
    for (size_t i = 0; !found && i < KF_MIN(sources.count, MOST_SOURCES); i++)
        found = mentions(kf_inventory_tree(inventory), sources.items[i], KF_MIB, texts);
    kf_pool_free(&scratch);
    return found;
}

int kf_share_of_sources(const kf_inventory *inventory, const kf_package *package, const char *const *texts) {
    kf_pool scratch = {0};
    const kf_words sources = sources_of(&scratch, kf_inventory_tree(inventory), package);
    const size_t count = KF_MIN(sources.count, SAMPLE);
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += mentions(kf_inventory_tree(inventory), sources.items[i * sources.count / count],
                          SAMPLE_BYTES, texts);
    kf_pool_free(&scratch);
    return count ? (int)(100 * found / count) : 0;
}
