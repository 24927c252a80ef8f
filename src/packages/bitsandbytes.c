#include "packages/bitsandbytes.h"

#include "base/limits.h"
#include "base/words.h"
#include "packages/entries.h"
#include "packages/version.h"

#include <string.h>

int kf_bitsandbytes_build(const char *path) {
    const char *name = kf_file_name(path);
    int version;
    return kf_skip_word(&name, "libbitsandbytes_cuda") && kf_skip_number(&name, &version) ? version : 0;
}

/* Later releases fall back on the newest older build of the same major version, or else on the oldest. */
static bool falls_back(const kf_inventory *inventory, const kf_package *package) {
    const char *path = kf_pool_join(inventory->pool, package->site, "bitsandbytes/cextension.py");
    return strstr(kf_tree_peek(inventory->pool, kf_inventory_tree(inventory), path, KF_MIB),
                  "_find_cuda_libs");
}

static bool is_nearer(int build, int known, int wanted) {
    return !known || (build <= wanted ? known > wanted || build > known : known > build);
}

kf_bitsandbytes_choice kf_choice_of_bitsandbytes(const kf_inventory *inventory, const kf_package *package) {
    const kf_package *torch = strcmp(package->name, "bitsandbytes") == 0 && !package->conda_name
                                  ? kf_package_named(inventory, "torch")
                                  : NULL;
    const char *cuda = torch ? kf_version_stated_by_torch(inventory, torch, "cuda") : NULL;
    kf_bitsandbytes_choice choice = {0};
    if (!cuda)
        return choice;
    const char *setting = kf_variable(&inventory->loader->system, "BNB_CUDA_VERSION");
    choice.is_by_variable = setting && kf_skip_number(&setting, &choice.wanted);
    if (!choice.is_by_variable)
        choice.wanted = (int)(kf_version_part(cuda, 0) % 100 * 10 + kf_version_part(cuda, 1) % 10);
    bool has_builds = false;
    for (size_t i = 0; i < package->assets.count; i++) {
        const int build = kf_bitsandbytes_build(package->assets.items[i]->path);
        has_builds |= build != 0;
        if (build && build / 10 == choice.wanted / 10 && is_nearer(build, choice.nearest, choice.wanted))
            choice.nearest = build;
    }
    if (choice.nearest == choice.wanted || (!choice.is_by_variable && falls_back(inventory, package)))
        choice.opened = choice.nearest;
    return has_builds ? choice : (kf_bitsandbytes_choice){0};
}
