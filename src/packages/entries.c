/* Which files of a package must load before it can use the GPU. */
#include "packages/linkage.h"

#include "base/limits.h"
#include "base/pattern.h"
#include "loader/gpu_libraries.h"
#include "packages/version.h"
#include "target/words.h"

#include <string.h>

enum { MOST_ALTERNATIVES = 32 };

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

static bool needs(const kf_asset *needer, const kf_asset *library) {
    for (size_t n = 0; n < needer->needed.count; n++)
        if (strcmp(needer->needed.items[n],
                   library->soname ? library->soname : kf_file_name(library->path)) == 0)
            return true;
    return false;
}

/* What speaks for a file being the main one, most weighty first. It covers the package's files that it needs.
 */
enum { FOR_THIS_VENDOR, HAS_DEVICE_CODE, USES_GPU, IS_STARTED_BY_USER, BYTES, MERITS };

typedef struct merits {
    uint64_t of[MERITS];
} merits;

static merits merits_of(const kf_assets *libraries, kf_asset *root, kf_vendor vendor) {
    merits found = {{[IS_STARTED_BY_USER] = root->is_program || kf_list_matches("*.cpython-* *.abi3.so *.pyd",
                                                                                kf_file_name(root->path))}};
    kf_pool scratch = {0};
    kf_assets reached = {0};
    KF_APPEND(&scratch, reached, root);
    bool *is_reached = kf_pool_allocate(&scratch, libraries->count + 1);
    for (size_t r = 0; is_reached && r < reached.count; r++) {
        const kf_asset *each = reached.items[r];
        found.of[FOR_THIS_VENDOR] |= each->vendor == vendor;
        found.of[HAS_DEVICE_CODE] |= each->has_device_code;
        found.of[USES_GPU] |= each->vendor != KF_VENDOR_UNKNOWN;
        found.of[BYTES] += each->size;
        for (size_t i = 0; i < libraries->count; i++)
            if (!is_reached[i] && needs(each, libraries->items[i])) {
                is_reached[i] = true;
                KF_APPEND(&scratch, reached, libraries->items[i]);
            }
    }
    kf_pool_free(&scratch);
    return found;
}

static bool outweighs(const merits *left, const merits *right) {
    for (int i = 0; i < MERITS; i++)
        if (left->of[i] != right->of[i])
            return left->of[i] > right->of[i];
    return false;
}

/* The host files of a package, and those of them that another one needs. */
static kf_assets host_files(const kf_inventory *inventory, const kf_package *package, kf_assets *libraries) {
    const kf_assets own = kf_assets_of(inventory, package);
    kf_assets files = {0};
    for (size_t i = 0; i < own.count; i++)
        if (own.items[i]->machine)
            KF_APPEND(inventory->pool, files, own.items[i]);
    for (size_t i = 0; i < files.count; i++) {
        size_t needer = files.items[i]->is_program ? files.count : 0;
        while (needer < files.count && !needs(files.items[needer], files.items[i]))
            needer++;
        if (needer < files.count)
            KF_APPEND(inventory->pool, *libraries, files.items[i]);
    }
    return files;
}

static size_t faults_of(const kf_linkage_result *result) {
    size_t from_outside = 0;
    for (size_t i = 0; i < result->links.count; i++)
        from_outside += !result->links.items[i].asset;
    return (result->missing_count + (result->unbound_count > 0)) * KF_MAX_LIBRARIES + from_outside;
}

kf_linkage_result kf_link_package(kf_linker *linker, kf_package *package) {
    /* Triton only compiles. Its libraries that use CUDA are for profiling. */
    if (kf_family_of(package) == KF_FAMILY_TRITON)
        return (kf_linkage_result){0};
    const kf_assets known = kf_known_entries(linker->inventory, package);
    if (known.count)
        return kf_link_files(linker, package, &known);
    kf_assets libraries = {0};
    const kf_assets files = host_files(linker->inventory, package, &libraries);
    const kf_asset *main_file = NULL;
    merits best = {0};
    for (size_t i = 0; i < files.count; i++) {
        const merits each = merits_of(&libraries, files.items[i], linker->vendor);
        if (outweighs(&each, &best)) {
            best = each;
            main_file = files.items[i];
        }
    }
    /* A package that ships builds for several versions of something loads the one that suits. */
    kf_linkage_result chosen = {0};
    for (size_t i = 0, tried = 0; main_file && i < files.count && tried < MOST_ALTERNATIVES; i++) {
        if (!kf_are_alternatives(files.items[i]->path, main_file->path))
            continue;
        const kf_linkage_result each = kf_link_files(linker, package, &(kf_assets){&files.items[i], 1, 1});
        if (tried++ == 0 || faults_of(&each) <= faults_of(&chosen))
            chosen = each;
    }
    return chosen;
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

int kf_cuda_major_opened_by(const kf_inventory *inventory, const kf_package *package) {
    int major = 0;
    for (size_t i = 0; i < inventory->packages.count && !major; i++) {
        const kf_package *each = inventory->packages.items[i];
        if (each == package || each->host == package)
            major = major_required(each) ? major_required(each) : kf_cuda_major_of_package(each->name);
    }
    /* CTranslate2 requires none, and names cuBLAS among its strings. It has used CUDA 12 since 4.0. */
    if (!major && strcmp(package->name, "ctranslate2") == 0 && kf_has_gpu_files(inventory, package) &&
        !package->conda_name)
        return kf_version_part(package->version, 0) >= 4 ? 12 : 11;
    return major;
}

int kf_cuda_major_of(const kf_inventory *inventory, const kf_package *package) {
    const kf_assets own = kf_assets_of(inventory, package);
    int major = 0;
    for (size_t a = 0; a < own.count; a++)
        for (size_t n = 0; n < own.items[a]->needed.count; n++) {
            const int each = kf_cuda_major_of_library(own.items[a]->needed.items[n]);
            if (each && major && each != major)
                return 0;
            major = each ? each : major;
        }
    major = major ? major : kf_cuda_major_of_package(package->name);
    return major ? major : kf_cuda_major_opened_by(inventory, package);
}
