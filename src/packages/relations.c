#include "packages/relations.h"

#include "packages/distribution.h"
#include "packages/version.h"

#include <string.h>

static bool asks_for(const char *extras, const char *extra) {
    char wanted[KF_PYTHON_NAME_SIZE];
    char each[KF_PYTHON_NAME_SIZE];
    kf_python_name_read(extra, wanted);
    while (*extras == '[' || *extras == ',') {
        extras = kf_python_name_read(extras + 1, each);
        if (strcmp(each, wanted) == 0)
            return true;
    }
    return false;
}

static void raise_demand(kf_requirement *requirement, kf_demand demand, int depth) {
    enum { DEEPEST_EXTRAS = 16 };
    if (requirement->demand >= demand)
        return;
    requirement->demand = demand;
    kf_package *package = requirement->installed;
    for (size_t i = 0;
         package && *requirement->extras && depth < DEEPEST_EXTRAS && i < package->requirements.count; i++)
        if (*package->requirements.items[i].extra &&
            asks_for(requirement->extras, package->requirements.items[i].extra))
            raise_demand(&package->requirements.items[i], demand, depth + 1);
    if (package)
        package->is_required = true;
}

/* A library of PyTorch's that an extension links with, but need not declare. */
static bool links_with_torch(const kf_package *package) {
    for (size_t a = 0; a < package->assets.count; a++)
        for (size_t n = 0; n < package->assets.items[a]->needed.count; n++)
            if (kf_list_matches("libc10.so libtorch*.so c10.dll torch_*.dll",
                                package->assets.items[a]->needed.items[n]))
                return true;
    return false;
}

static void connect_package(kf_inventory *inventory, kf_package *package) {
    for (size_t i = 0; i < inventory->packages.count && !package->host; i++) {
        kf_package *host = inventory->packages.items[i];
        if (!host->is_duplicate && (host->framework || *host->name == *package->name) &&
            kf_is_part_of(package->name, host->name))
            package->host = host;
    }
    kf_package *torch = kf_package_named(inventory, "torch");
    if (torch && kf_whole_of(package) != torch && links_with_torch(package))
        package->links_with = torch;
    for (size_t i = 0; i < package->requirements.count; i++) {
        kf_requirement *requirement = &package->requirements.items[i];
        requirement->installed = kf_package_named(inventory, requirement->name);
    }
}

/* Extras for several versions of CUDA exclude each other, and the one that is met is the one in use. */
static bool is_met_otherwise(const kf_package *package, const kf_requirement *requirement) {
    for (size_t i = 0; i < package->requirements.count; i++) {
        const kf_requirement *other = &package->requirements.items[i];
        if (other != requirement && other->installed == requirement->installed &&
            !kf_version_meets(requirement->installed->version, requirement->versions) &&
            (!*other->extra || kf_version_meets(other->installed->version, other->versions)))
            return true;
    }
    return false;
}

/* Installers do not record extras. One that brings a vendor's libraries was probably chosen if they are
 * there. */
static void guess_extras(kf_package *package) {
    for (size_t i = 0; i < package->requirements.count; i++) {
        kf_requirement *requirement = &package->requirements.items[i];
        const kf_package *installed = requirement->installed;
        if (installed && (kf_is_vendor_package(installed->name) || installed->host == package) &&
            !is_met_otherwise(package, requirement) &&
            (package->framework || package->host ||
             (!*requirement->extras && kf_version_meets(installed->version, requirement->versions))))
            raise_demand(requirement, KF_IN_USE, 0);
    }
}

void kf_inventory_connect(kf_inventory *inventory) {
    kf_package **packages = inventory->packages.items;
    const size_t count = inventory->packages.count;
    kf_inventory_sort(inventory);
    for (size_t i = 0; i < count; i++)
        connect_package(inventory, packages[i]);
    for (size_t i = 0; i < count; i++)
        for (size_t r = 0; !packages[i]->is_duplicate && r < packages[i]->requirements.count; r++)
            if (!*packages[i]->requirements.items[r].extra)
                raise_demand(&packages[i]->requirements.items[r], KF_REQUIRED, 0);
    for (size_t i = 0; i < count; i++)
        if (!kf_is_vendor_package(packages[i]->name))
            guess_extras(packages[i]);
}

bool kf_packages_include(const kf_packages *packages, const kf_package *package) {
    for (size_t i = 0; i < packages->count; i++)
        if (packages->items[i] == package)
            return true;
    return false;
}

static void add_once(kf_pool *pool, kf_packages *packages, kf_package *package) {
    if (!kf_packages_include(packages, package))
        KF_APPEND(pool, *packages, package);
}

static void add_used(const kf_inventory *inventory, const kf_package *package, kf_packages *used) {
    for (size_t i = 0; i < inventory->packages.count; i++)
        if (inventory->packages.items[i]->host && inventory->packages.items[i]->host == package)
            add_once(inventory->pool, used, inventory->packages.items[i]);
    if (package->links_with)
        add_once(inventory->pool, used, package->links_with);
    for (size_t i = 0; i < package->requirements.count; i++)
        if (package->requirements.items[i].demand != KF_NOT_ASKED && package->requirements.items[i].installed)
            add_once(inventory->pool, used, package->requirements.items[i].installed);
}

kf_packages kf_packages_used_by(const kf_inventory *inventory, kf_package *package) {
    kf_packages used = {0};
    KF_APPEND(inventory->pool, used, package);
    for (size_t i = 0; i < used.count; i++)
        add_used(inventory, used.items[i], &used);
    return used;
}

kf_assets kf_assets_of(const kf_inventory *inventory, const kf_package *package) {
    kf_assets assets = {0};
    for (size_t i = 0; i < inventory->packages.count; i++) {
        const kf_package *each = inventory->packages.items[i];
        for (size_t a = 0; (each == package || each->host == package) && a < each->assets.count; a++)
            KF_APPEND(inventory->pool, assets, each->assets.items[a]);
    }
    return assets;
}

bool kf_has_gpu_files(const kf_inventory *inventory, const kf_package *package) {
    for (size_t i = 0; i < inventory->packages.count; i++) {
        const kf_package *each = inventory->packages.items[i];
        for (size_t a = 0; (each == package || each->host == package) && a < each->assets.count; a++)
            if (each->assets.items[a]->vendor)
                return true;
    }
    return false;
}

static void choose_below(const kf_inventory *inventory, kf_packages reached, bool with_vendors,
                         kf_packages *chosen) {
    for (size_t i = 0; i < reached.count; i++) {
        kf_package *package = kf_whole_of(reached.items[i]);
        if (kf_is_vendor_package(package->name) && !with_vendors && !package->is_folder)
            continue;
        if (package->framework || package->is_folder || package->links_with ||
            kf_has_gpu_files(inventory, package))
            add_once(inventory->pool, chosen, package);
        else
            add_used(inventory, package, &reached);
    }
}

static kf_packages used_first(const kf_inventory *inventory, kf_packages chosen) {
    size_t *sizes = kf_pool_allocate(inventory->pool, (inventory->packages.count + 1) * sizeof *sizes);
    /* A package uses more packages than each one that it uses does, so that count orders them. */
    for (size_t i = 0; sizes && i < chosen.count; i++) {
        kf_package *package = chosen.items[i];
        const kf_packages used = kf_packages_used_by(inventory, package);
        for (size_t c = 0; c < chosen.count; c++)
            sizes[package->index] += kf_packages_include(&used, chosen.items[c]) &&
                                     kf_family_of(chosen.items[c]) != KF_FAMILY_TRITON;
        /* Triton comes with PyTorch, and may go with it. */
        sizes[package->index] += kf_family_of(package) == KF_FAMILY_TRITON ? chosen.count + 1 : 0;
    }
    for (size_t i = 1; sizes && i < chosen.count; i++)
        for (size_t at = i; at && sizes[chosen.items[at - 1]->index] > sizes[chosen.items[at]->index]; at--) {
            kf_package *moved = chosen.items[at];
            chosen.items[at] = chosen.items[at - 1];
            chosen.items[at - 1] = moved;
        }
    return chosen;
}

kf_packages kf_packages_chosen(const kf_inventory *inventory, const kf_packages *roots) {
    kf_pool *pool = inventory->pool;
    kf_packages starts = {0};
    kf_packages chosen = {0};
    for (size_t i = 0; i < inventory->packages.count; i++) {
        kf_package *package = inventory->packages.items[i];
        if (roots ? kf_packages_include(roots, package) : !package->is_required && !package->is_duplicate)
            KF_APPEND(pool, starts, package);
    }
    kf_packages all = roots ? (kf_packages){0} : inventory->packages;
    for (size_t i = 0; roots && i < roots->count; i++) {
        const kf_packages used = kf_packages_used_by(inventory, roots->items[i]);
        for (size_t u = 0; u < used.count; u++)
            add_once(pool, &all, used.items[u]);
    }
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i]->framework && !all.items[i]->is_duplicate)
            add_once(pool, &chosen, all.items[i]);
    choose_below(inventory, starts, roots != NULL, &chosen);
    if (!chosen.count)
        choose_below(inventory, starts, true, &chosen);
    /* Projects that require each other in a circle have no start above them. */
    if (!chosen.count)
        choose_below(inventory, all, true, &chosen);
    return used_first(inventory, chosen);
}

kf_packages kf_packages_called(const kf_inventory *inventory, const char *spelling) {
    kf_packages called = {0};
    kf_package *exact = kf_package_named(inventory, spelling);
    if (exact)
        add_once(inventory->pool, &called, exact);
    char name[KF_PYTHON_NAME_SIZE];
    kf_python_name_read(spelling, name);
    for (size_t i = 0; !exact && *name && i < inventory->packages.count; i++) {
        kf_package *package = inventory->packages.items[i];
        const kf_distribution distribution = {.site = package->site, .metadata = (char *)package->metadata};
        bool provides = false;
        if (package->metadata)
            kf_distribution_provides(&distribution, name, &provides, NULL);
        if (provides)
            add_once(inventory->pool, &called, package);
    }
    return called;
}
