#include "gate/loading.h"

#include "base/pattern.h"
#include "gate/indirect_code.h"
#include "loader/container_driver.h"
#include "loader/gpu_libraries.h"
#include "packages/bitsandbytes.h"
#include "packages/entries.h"

/* It has device code of its own only for profiling. */
static bool is_compiler(const kf_package *package) {
    return package->framework && package->framework->is_compiler;
}

static bool is_own(const kf_use *use, const kf_asset *asset) {
    return asset && kf_whole_of(asset->owner) == use->package;
}

/* In a folder of libraries alone, only size can show which one the others serve. */
static bool dwarfs_the_rest(const kf_asset *library) {
    const kf_assets *all = &library->owner->assets;
    for (size_t i = 0; i < all->count; i++)
        if (all->items[i]->has_device_code && all->items[i]->inode != library->inode &&
            all->items[i]->size > library->size / 2)
            return false;
    return true;
}

/* A program or Python module may leave all kernels to a library of its package. */
static const kf_asset *main_file_of(const kf_use *use) {
    const kf_asset *entry = use->linkage.entry;
    if (entry && entry->has_device_code)
        return !use->package->is_folder || entry->is_program || dwarfs_the_rest(entry) ? entry : NULL;
    const kf_asset *largest = NULL;
    for (size_t i = 0; i < use->linkage.links.count; i++) {
        const kf_link *link = &use->linkage.links.items[i];
        if (is_own(use, link->asset) && link->asset->has_device_code && !link->is_optional &&
            !kf_cuda_library_named(kf_file_name(link->asset->path)) &&
            (!largest || link->asset->size > largest->size))
            largest = link->asset;
    }
    return largest;
}

/* Loose code among the sources that a package compiles is an input for its compiler. */
static kf_loading loading_of_other(const kf_asset *asset) {
    if (!asset->machine && kf_compiles_all(asset->owner))
        return KF_LOADING_NOT_CHOSEN;
    return asset->is_on_demand ? KF_LOADING_ON_DEMAND : KF_LOADING_SHIPPED;
}

static void add_files(const kf_inventory *inventory, const kf_package *package, const kf_asset *main_file,
                      kf_parts *parts) {
    const int opened = kf_choice_of_bitsandbytes(inventory, package).opened;
    for (size_t i = 0; i < package->assets.count; i++) {
        const kf_asset *asset = package->assets.items[i];
        if (!asset->exists)
            continue;
        const int build = opened ? kf_bitsandbytes_build(asset->path) : 0;
        const kf_loading as_build = build == opened ? KF_LOADING_CHOSEN : KF_LOADING_NOT_CHOSEN;
        const kf_loading as_file = asset == main_file ? KF_LOADING_MAIN : loading_of_other(asset);
        KF_APPEND(inventory->pool, *parts,
                  (kf_part){asset->path, asset, .loading = build ? as_build : as_file});
    }
}

static const kf_asset *main_file_of_required(const kf_inventory *inventory, kf_package *package) {
    kf_vendor vendor = KF_VENDOR_UNKNOWN;
    for (size_t i = 0; i < package->assets.count && !vendor; i++)
        vendor = package->assets.items[i]->vendor;
    const kf_assets entries = kf_likely_entries(inventory, package, vendor);
    return entries.count ? entries.items[0] : NULL;
}

static bool has_alternatives(const kf_asset *build) {
    const kf_assets *all = &build->owner->assets;
    for (size_t i = 0; i < all->count; i++)
        if (all->items[i] != build && kf_are_alternatives(all->items[i]->path, build->path))
            return true;
    return false;
}

static void add_links(kf_pool *pool, const kf_use *use, kf_parts *parts) {
    const kf_asset *entry = use->linkage.entry;
    const kf_asset *build = entry && has_alternatives(entry) ? entry : NULL;
    for (size_t i = 0; i < use->linkage.links.count; i++) {
        const kf_link *link = &use->linkage.links.items[i];
        const bool is_listed = is_own(use, link->asset) && !(link->variable && link->unused);
        if (link->path && *link->name && !link->is_inherited && !is_listed)
            KF_APPEND(pool, *parts,
                      (kf_part){link->asset ? link->asset->path : link->path, link->asset, link,
                                link->is_optional ? KF_LOADING_ON_DEMAND : KF_LOADING_LOADED,
                                .build = build});
    }
}

/* A required package that is a use itself answers for its own files. */
static kf_parts parts_of(const kf_inventory *inventory, const kf_use *use, const bool *is_use) {
    kf_parts parts = {0};
    const kf_asset *main_file = main_file_of(use);
    for (size_t i = 0; i < use->used.count; i++) {
        kf_package *package = use->used.items[i];
        if (kf_whole_of(package) == use->package && !is_compiler(package))
            add_files(inventory, package, main_file, &parts);
    }
    add_links(inventory->pool, use, &parts);
    for (size_t i = 0; i < use->used.count; i++) {
        kf_package *package = use->used.items[i];
        if (package->has_gpu_files && !package->is_vendor && !is_use[kf_whole_of(package)->index] &&
            !is_compiler(package))
            add_files(inventory, package, main_file_of_required(inventory, package), &parts);
    }
    return parts;
}

kf_loads *kf_loads_of(const kf_environment *environment) {
    const kf_inventory *inventory = &environment->inventory;
    kf_pool *pool = inventory->pool;
    kf_loads *loads = kf_pool_allocate(pool, sizeof *loads);
    loads->tree = kf_inventory_tree(inventory);
    bool *is_use = kf_pool_allocate(pool, inventory->packages.count + 1);
    for (size_t i = 0; i < environment->uses.count; i++)
        is_use[environment->uses.items[i].package->index] = true;
    for (size_t i = 0; i < environment->uses.count; i++)
        KF_APPEND(pool, loads->uses, parts_of(inventory, &environment->uses.items[i], is_use));
    for (size_t i = 0; i < inventory->assets.count; i++) {
        const kf_asset *asset = inventory->assets.items[i];
        if (asset->exists && kf_pattern_matches("libcuda.so.*", kf_file_name(asset->path)))
            KF_APPEND(pool, loads->drivers, asset->path);
        else if (asset->exists && asset->owner->is_vendor)
            KF_APPEND(pool, loads->unused, (kf_part){asset->path, asset, .loading = KF_LOADING_UNUSED});
    }
    const char *compat =
        kf_is_root(loads->tree) ? kf_own_driver_of(pool, &environment->location.system).path : NULL;
    if (compat)
        kf_pool_add_once(pool, &loads->drivers, compat);
    return loads;
}

/* A survey and an inventory may know one file under different names. */
typedef struct teller {
    kf_pool pool;
    const kf_survey *survey;
    const kf_tree *tree;
    kf_map by_path, by_identity;
    kf_map parts; /* the one that counts for a file, by its identity */
} teller;

static const kf_file *file_at(teller *in, const char *path, kf_identity *identity) {
    *identity = kf_tree_stat(in->tree, path).identity;
    const kf_file *named = kf_map_get(&in->by_path, path);
    return named ? named : kf_map_get_bytes(&in->by_identity, identity, sizeof *identity);
}

static bool outranks(const kf_part *part, const kf_part *known) {
    return !known || part->loading > known->loading || (part->loading == known->loading && !part->build);
}

static void match_parts(teller *in, kf_parts *parts) {
    for (kf_part *part = parts->items; part && part < parts->items + parts->count; part++) {
        kf_identity *identity = kf_pool_allocate(&in->pool, sizeof *identity);
        part->file = file_at(in, part->path, identity);
        void **known = kf_map_at_bytes(&in->pool, &in->parts, identity, sizeof *identity);
        *known = outranks(part, *known) ? part : *known;
    }
}

void kf_tell(const kf_survey *survey, kf_loads *loads, kf_told *told) {
    teller in = {.survey = survey, .tree = loads->tree};
    kf_identity *identities = kf_pool_allocate(&in.pool, (survey->files.count + 1) * sizeof *identities);
    for (size_t i = 0; i < survey->files.count; i++) {
        kf_file *file = &survey->files.items[i];
        *kf_map_at(&in.pool, &in.by_path, file->path) = file;
        identities[i] = file->identity;
        if (identities[i].inode)
            *kf_map_at_bytes(&in.pool, &in.by_identity, &identities[i], sizeof *identities) = file;
    }
    for (size_t i = 0; i < loads->uses.count; i++)
        match_parts(&in, &loads->uses.items[i]);
    match_parts(&in, &loads->unused);
    for (size_t i = 0; i < survey->files.count; i++) {
        const kf_part *part =
            identities[i].inode ? kf_map_get_bytes(&in.parts, &identities[i], sizeof *identities) : NULL;
        kf_identity unused;
        if (part && outranks(part, told[i].part))
            told[i] = (kf_told){part, part->build ? file_at(&in, part->build->path, &unused) : NULL};
    }
    kf_pool_free(&in.pool);
}

static bool some_file_lacks_code(const kf_survey *survey, size_t input) {
    for (size_t i = 0; i < survey->files.count; i++) {
        const kf_file *file = &survey->files.items[i];
        if (file->input != input || !file->identity.inode || !file->results || kf_is_only_lto(file))
            continue;
        for (size_t s = 0; s < survey->setups.count; s++)
            if (file->results[s]->verdict >= KF_VERDICT_PARTIAL && !file->results[s]->expected_gap)
                return true;
    }
    return false;
}

static void tell_of(const kf_survey *survey, kf_environment *environment, const kf_words *names,
                    kf_told *told) {
    kf_environment_link(environment, names, kf_target_vendor(survey->setups.items[0].gpu.target));
    kf_tell(survey, kf_loads_of(environment), told);
}

void kf_tell_of_inputs(kf_pool *pool, const kf_survey *survey, const kf_inputs *inputs, kf_told *told) {
    if (inputs->listed.environment && some_file_lacks_code(survey, inputs->paths.count))
        tell_of(survey, inputs->listed.environment, &inputs->packages, told);
    for (size_t i = 0; i < inputs->paths.count; i++) {
        const char *path = inputs->paths.items[i];
        if (kf_tree_stat(&kf_this_machine, path).kind != KF_NODE_FOLDER || !some_file_lacks_code(survey, i))
            continue;
        const kf_locations all = kf_locations_at(pool, &inputs->system, path);
        for (size_t l = 0; l < all.count; l++)
            tell_of(survey, kf_environment_read(pool, &all.items[l], survey->setups.items[0].processor),
                    &(kf_words){0}, told);
    }
}
