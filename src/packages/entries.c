#include "packages/entries.h"

#include "base/limits.h"
#include "base/pattern.h"
#include "base/words.h"
#include "loader/gpu_libraries.h"
#include "packages/lock.h"
#include "packages/sources.h"
#include "packages/version.h"

#include <string.h>

enum { MOST_ALTERNATIVES = 32, MOST_CANDIDATES = 1024 };

kf_assets kf_known_entries(const kf_inventory *inventory, const kf_package *package) {
    const kf_assets own = kf_assets_of(inventory, package);
    kf_assets entries = {0};
    const char *patterns = package->framework ? package->framework->entries : NULL;
    for (char pattern[KF_LISTED_WORD_SIZE]; kf_next_listed(&patterns, pattern);)
        for (size_t i = 0; i < own.count; i++)
            if (kf_pattern_matches_path(pattern, own.items[i]->path)) {
                KF_APPEND(inventory->pool, entries, own.items[i]);
                break;
            }
    return entries;
}

bool kf_are_alternatives(const char *left, const char *right) {
    while (*left && *right) {
        if (kf_is_digit(*left) && kf_is_digit(*right)) {
            left += strspn(left, "0123456789");
            right += strspn(right, "0123456789");
        } else if (*left++ != *right++) {
            return false;
        }
    }
    return *left == *right;
}

/* What speaks for a file being the main one, most weighty first. It covers the package's files that it needs.
 */
enum {
    FOR_THIS_VENDOR,
    HAS_DEVICE_CODE,
    USES_GPU,
    IS_IMPORTED,
    IS_BUILT_FOR_EACH_GPU,
    SERVES_ALL_GPUS,
    MAY_BE_IMPORTED,
    IS_STARTED_BY_USER,
    BYTES,
    MERITS
};

typedef struct merits {
    uint64_t of[MERITS];
} merits;

static bool is_named_after_gpu(const kf_asset *asset) {
    const char *site = asset->owner->site;
    const char *below =
        *site && strncmp(asset->path, site, strlen(site)) == 0 ? asset->path + strlen(site) : "";
    for (const char *at = below; (at = strpbrk(at, "/_"));) {
        int arch;
        at++;
        const bool has_prefix = kf_skip_word(&at, "sm_") || kf_skip_word(&at, "sm");
        if (kf_skip_number(&at, &arch) && arch >= 50 && arch < 200 &&
            (has_prefix || (*at && strchr("af", *at) && strchr("._/", at[1]))))
            return true;
    }
    return false;
}

static bool is_built_for_each_gpu(const kf_assets *own, const kf_asset *asset) {
    for (size_t i = 0; i < MOST_CANDIDATES && i < own->count; i++)
        if (own->items[i] != asset && kf_are_alternatives(own->items[i]->path, asset->path))
            return true;
    return false;
}

/* `libraries` has the package's files under the names that they answer to. */
static merits merits_of(const kf_assets *own, const kf_map *libraries, kf_asset *root, kf_vendor vendor) {
    merits found = {{[IS_STARTED_BY_USER] = root->is_program || kf_list_matches("*.cpython-* *.abi3.so *.pyd",
                                                                                kf_file_name(root->path))}};
    found.of[IS_IMPORTED] = root->imported == KF_IMPORTED_SURELY;
    found.of[MAY_BE_IMPORTED] = root->imported >= KF_IMPORTED_PERHAPS;
    found.of[SERVES_ALL_GPUS] = !is_named_after_gpu(root);
    found.of[IS_BUILT_FOR_EACH_GPU] = !found.of[SERVES_ALL_GPUS] && is_built_for_each_gpu(own, root);
    kf_pool scratch = {0};
    kf_assets reached = {0};
    kf_map met = {0};
    KF_APPEND(&scratch, reached, root);
    for (size_t r = 0; r < reached.count; r++) {
        const kf_asset *each = reached.items[r];
        found.of[FOR_THIS_VENDOR] |= each->vendor == vendor;
        found.of[HAS_DEVICE_CODE] |= each->has_device_code;
        found.of[USES_GPU] |= each->vendor != KF_VENDOR_UNKNOWN;
        found.of[BYTES] += each->size;
        for (size_t n = 0; n < each->file->needed.count; n++) {
            kf_asset *library = kf_map_get(libraries, each->file->needed.items[n]);
            if (library && kf_map_add(&scratch, &met, each->file->needed.items[n]))
                KF_APPEND(&scratch, reached, library);
        }
    }
    kf_pool_free(&scratch);
    return found;
}

/* A file that is named after a release of PyTorch, as in addon_torch29.so, is opened only with that one. */
static bool may_be_loaded(const kf_asset *asset) {
    const kf_package *torch = asset->owner->links_with;
    const char *mark = torch && !asset->has_device_code ? strstr(kf_file_name(asset->path), "_torch") : NULL;
    int release;
    if (!mark || !kf_skip_word(&mark, "_torch") || !kf_skip_number(&mark, &release))
        return asset->machine;
    const long minor = kf_version_part(torch->version, 1) % 100;
    return release == kf_version_part(torch->version, 0) % 10 * (minor < 10 ? 10 : 100) + minor;
}

static bool outweighs(const merits *left, const merits *right) {
    for (int i = 0; i < MERITS; i++)
        if (left->of[i] != right->of[i])
            return left->of[i] > right->of[i];
    return false;
}

/* A file is for some functions only if its name says which GPU it serves, or if it is a module that the
 * import leaves out while it takes another. */
static void mark_side_files(const kf_assets *own, const kf_asset *main_file, const merits *best) {
    const bool is_sure = best->of[IS_IMPORTED] || best->of[IS_BUILT_FOR_EACH_GPU];
    for (size_t i = 0; best->of[HAS_DEVICE_CODE] && i < own->count; i++) {
        kf_asset *asset = own->items[i];
        asset->is_on_demand = asset->machine && asset->imported < KF_IMPORTED_PERHAPS &&
                              !kf_are_alternatives(asset->path, main_file->path) &&
                              (is_named_after_gpu(asset) || (is_sure && kf_is_extension_module(asset)));
    }
}

kf_assets kf_likely_entries(const kf_inventory *inventory, kf_package *package, kf_vendor vendor) {
    if (package->has_gpu_files || (package->means && package->assets.count))
        kf_follow_own_imports(inventory, package);
    if (kf_compiles_all(package))
        return (kf_assets){0};
    const kf_assets own = kf_assets_of(inventory, package);
    kf_map libraries = {0};
    for (size_t i = 0; i < own.count; i++) {
        const char *soname = own.items[i]->file->soname;
        if (own.items[i]->machine && !own.items[i]->is_program)
            *kf_map_at(inventory->pool, &libraries, soname ? soname : kf_file_name(own.items[i]->path)) =
                own.items[i];
    }
    const kf_asset *main_file = NULL;
    merits best = {0};
    for (size_t i = 0; i < own.count; i++) {
        const merits each =
            may_be_loaded(own.items[i]) ? merits_of(&own, &libraries, own.items[i], vendor) : (merits){0};
        if (outweighs(&each, &best)) {
            best = each;
            main_file = own.items[i];
        }
    }
    mark_side_files(&own, main_file, &best);
    kf_assets builds = {0};
    for (size_t i = 0; main_file && i < own.count && builds.count < MOST_ALTERNATIVES; i++)
        if (may_be_loaded(own.items[i]) && kf_are_alternatives(own.items[i]->path, main_file->path))
            KF_APPEND(inventory->pool, builds, own.items[i]);
    return builds;
}

/* A requirement on one of NVIDIA's wheels, whether under an extra or not. */
static int major_required(const kf_package *package) {
    for (size_t i = 0; i < package->requirements.count; i++) {
        const kf_requirement *requirement = &package->requirements.items[i];
        if (kf_list_matches("nvidia_cu*", requirement->name) && kf_cuda_major_of_package(requirement->name))
            return kf_cuda_major_of_package(requirement->name);
        if (strcmp(requirement->name, "cuda_toolkit") == 0 && *requirement->versions == '=')
            return (int)kf_version_part(requirement->versions + strspn(requirement->versions, "="), 0);
    }
    return 0;
}

int kf_cuda_major_opened_by(const kf_package *package) {
    int major = 0;
    for (size_t i = 0; i <= package->parts.count && !major; i++) {
        const kf_package *each = i ? package->parts.items[i - 1] : package;
        major = major_required(each) ? major_required(each) : kf_cuda_major_of_package(each->name);
    }
    return major || !package->has_gpu_files || package->conda_name
               ? major
               : kf_framework_release_of(package->name, package->version)->cuda_major;
}

static int cuda_major_in_lock(const kf_package *package) {
    return package->locked ? package->locked->cuda / 1000 : 0;
}

int kf_cuda_major_of(const kf_inventory *inventory, const kf_package *package) {
    const kf_assets own = kf_assets_of(inventory, package);
    int major = 0;
    for (size_t i = 0; package->locked && !major && i <= package->parts.count; i++)
        major = cuda_major_in_lock(i ? package->parts.items[i - 1] : package);
    for (size_t a = 0; a < own.count; a++)
        for (size_t n = 0; n < own.items[a]->file->needed.count; n++) {
            const int each = kf_cuda_major_of_library(own.items[a]->file->needed.items[n]);
            if (each && major && each != major)
                return 0;
            major = each ? each : major;
        }
    major = major ? major : kf_cuda_major_of_package(package->name);
    /* What compiles its kernels here suits any CUDA, whichever its extras name first. */
    return major || kf_compiles_all(package) ? major : kf_cuda_major_opened_by(package);
}

/* The line is `cuda = '12.8'`, or `cuda: Optional[str] = None`. */
const char *kf_version_stated_by_torch(const kf_inventory *inventory, const kf_package *torch,
                                       const char *name) {
    kf_pool *pool = inventory->pool;
    const char *text = kf_tree_peek(pool, kf_inventory_tree(inventory),
                                    kf_pool_join(pool, torch->site, "torch/version.py"), KF_MIB);
    const char *line = strstr(kf_compose(pool, "\n%s", text), kf_compose(pool, "\n%s", name));
    const char *quote = line ? strpbrk(line + 1, "'\"\n") : NULL;
    const size_t size = quote && *quote != '\n' ? strspn(quote + 1, "0123456789.") : 0;
    return size ? kf_pool_copy(pool, quote + 1, size) : NULL;
}
