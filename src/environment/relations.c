#include "environment/relations.h"

#include "environment/distribution.h"
#include "environment/version.h"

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
    kf_project *project = requirement->installed;
    for (size_t i = 0;
         project && *requirement->extras && depth < DEEPEST_EXTRAS && i < project->requirements.count; i++)
        if (*project->requirements.items[i].extra &&
            asks_for(requirement->extras, project->requirements.items[i].extra))
            raise_demand(&project->requirements.items[i], demand, depth + 1);
    if (project)
        project->is_required = true;
}

/* A library of PyTorch's that an extension links with, but need not declare. */
static bool links_with_torch(const kf_project *project) {
    for (size_t a = 0; a < project->assets.count; a++)
        for (size_t n = 0; n < project->assets.items[a]->needed.count; n++)
            if (kf_list_matches("libc10.so libtorch*.so c10.dll torch_*.dll",
                                project->assets.items[a]->needed.items[n]))
                return true;
    return false;
}

static void connect_project(kf_inventory *inventory, kf_project *project) {
    for (size_t i = 0; i < inventory->projects.count && !project->host; i++) {
        kf_project *host = inventory->projects.items[i];
        if (!host->is_duplicate && (host->framework || *host->name == *project->name) &&
            kf_is_part_of(project->name, host->name))
            project->host = host;
    }
    kf_project *torch = kf_project_named(inventory, "torch");
    if (torch && kf_whole_of(project) != torch && links_with_torch(project))
        project->links_with = torch;
    for (size_t i = 0; i < project->requirements.count; i++) {
        kf_requirement *requirement = &project->requirements.items[i];
        requirement->installed = kf_project_named(inventory, requirement->name);
    }
}

/* Extras for several versions of CUDA exclude each other, and the one that is met is the one in use. */
static bool is_met_otherwise(const kf_project *project, const kf_requirement *requirement) {
    for (size_t i = 0; i < project->requirements.count; i++) {
        const kf_requirement *other = &project->requirements.items[i];
        if (other != requirement && other->installed == requirement->installed &&
            !kf_version_meets(requirement->installed->version, requirement->versions) &&
            (!*other->extra || kf_version_meets(other->installed->version, other->versions)))
            return true;
    }
    return false;
}

/* Installers do not record extras. One that brings a vendor's libraries was probably chosen if they are
 * there. */
static void guess_extras(kf_project *project) {
    for (size_t i = 0; i < project->requirements.count; i++) {
        kf_requirement *requirement = &project->requirements.items[i];
        const kf_project *installed = requirement->installed;
        if (installed && (kf_is_vendor_project(installed->name) || installed->host == project) &&
            !is_met_otherwise(project, requirement) &&
            (project->framework || project->host ||
             (!*requirement->extras && kf_version_meets(installed->version, requirement->versions))))
            raise_demand(requirement, KF_IN_USE, 0);
    }
}

void kf_inventory_connect(kf_inventory *inventory) {
    kf_project **projects = inventory->projects.items;
    const size_t count = inventory->projects.count;
    kf_inventory_sort(inventory);
    for (size_t i = 0; i < count; i++)
        connect_project(inventory, projects[i]);
    for (size_t i = 0; i < count; i++)
        for (size_t r = 0; !projects[i]->is_duplicate && r < projects[i]->requirements.count; r++)
            if (!*projects[i]->requirements.items[r].extra)
                raise_demand(&projects[i]->requirements.items[r], KF_REQUIRED, 0);
    for (size_t i = 0; i < count; i++)
        if (!kf_is_vendor_project(projects[i]->name))
            guess_extras(projects[i]);
}

bool kf_projects_include(const kf_projects *projects, const kf_project *project) {
    for (size_t i = 0; i < projects->count; i++)
        if (projects->items[i] == project)
            return true;
    return false;
}

static void add_once(kf_pool *pool, kf_projects *projects, kf_project *project) {
    if (!kf_projects_include(projects, project))
        KF_APPEND(pool, *projects, project);
}

static void add_used(const kf_inventory *inventory, const kf_project *project, kf_projects *used) {
    for (size_t i = 0; i < inventory->projects.count; i++)
        if (inventory->projects.items[i]->host && inventory->projects.items[i]->host == project)
            add_once(inventory->pool, used, inventory->projects.items[i]);
    if (project->links_with)
        add_once(inventory->pool, used, project->links_with);
    for (size_t i = 0; i < project->requirements.count; i++)
        if (project->requirements.items[i].demand != KF_NOT_ASKED && project->requirements.items[i].installed)
            add_once(inventory->pool, used, project->requirements.items[i].installed);
}

kf_projects kf_projects_used_by(const kf_inventory *inventory, kf_project *project) {
    kf_projects used = {0};
    KF_APPEND(inventory->pool, used, project);
    for (size_t i = 0; i < used.count; i++)
        add_used(inventory, used.items[i], &used);
    return used;
}

kf_assets kf_assets_of(const kf_inventory *inventory, const kf_project *project) {
    kf_assets assets = {0};
    for (size_t i = 0; i < inventory->projects.count; i++) {
        const kf_project *each = inventory->projects.items[i];
        for (size_t a = 0; (each == project || each->host == project) && a < each->assets.count; a++)
            KF_APPEND(inventory->pool, assets, each->assets.items[a]);
    }
    return assets;
}

bool kf_has_gpu_files(const kf_inventory *inventory, const kf_project *project) {
    for (size_t i = 0; i < inventory->projects.count; i++) {
        const kf_project *each = inventory->projects.items[i];
        for (size_t a = 0; (each == project || each->host == project) && a < each->assets.count; a++)
            if (each->assets.items[a]->vendor)
                return true;
    }
    return false;
}

static void choose_below(const kf_inventory *inventory, kf_projects reached, bool with_vendors,
                         kf_projects *chosen) {
    for (size_t i = 0; i < reached.count; i++) {
        kf_project *project = kf_whole_of(reached.items[i]);
        if (kf_is_vendor_project(project->name) && !with_vendors && !project->is_folder)
            continue;
        if (project->framework || project->is_folder || project->links_with ||
            kf_has_gpu_files(inventory, project))
            add_once(inventory->pool, chosen, project);
        else
            add_used(inventory, project, &reached);
    }
}

static kf_projects used_first(const kf_inventory *inventory, kf_projects chosen) {
    size_t *sizes = kf_pool_allocate(inventory->pool, (inventory->projects.count + 1) * sizeof *sizes);
    /* A project uses more projects than each one that it uses does, so that count orders them. */
    for (size_t i = 0; sizes && i < chosen.count; i++) {
        kf_project *project = chosen.items[i];
        const kf_projects used = kf_projects_used_by(inventory, project);
        for (size_t c = 0; c < chosen.count; c++)
            sizes[project->index] += kf_projects_include(&used, chosen.items[c]) &&
                                     kf_family_of(chosen.items[c]) != KF_FAMILY_TRITON;
        /* Triton comes with PyTorch, and may go with it. */
        sizes[project->index] += kf_family_of(project) == KF_FAMILY_TRITON ? chosen.count + 1 : 0;
    }
    for (size_t i = 1; sizes && i < chosen.count; i++)
        for (size_t at = i; at && sizes[chosen.items[at - 1]->index] > sizes[chosen.items[at]->index]; at--) {
            kf_project *moved = chosen.items[at];
            chosen.items[at] = chosen.items[at - 1];
            chosen.items[at - 1] = moved;
        }
    return chosen;
}

kf_projects kf_projects_chosen(const kf_inventory *inventory, const kf_projects *roots) {
    kf_pool *pool = inventory->pool;
    kf_projects starts = {0};
    kf_projects chosen = {0};
    for (size_t i = 0; i < inventory->projects.count; i++) {
        kf_project *project = inventory->projects.items[i];
        if (roots ? kf_projects_include(roots, project) : !project->is_required && !project->is_duplicate)
            KF_APPEND(pool, starts, project);
    }
    kf_projects all = roots ? (kf_projects){0} : inventory->projects;
    for (size_t i = 0; roots && i < roots->count; i++) {
        const kf_projects used = kf_projects_used_by(inventory, roots->items[i]);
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

kf_projects kf_projects_called(const kf_inventory *inventory, const char *spelling) {
    kf_projects called = {0};
    kf_project *exact = kf_project_named(inventory, spelling);
    if (exact)
        add_once(inventory->pool, &called, exact);
    char name[KF_PYTHON_NAME_SIZE];
    kf_python_name_read(spelling, name);
    for (size_t i = 0; !exact && *name && i < inventory->projects.count; i++) {
        kf_project *project = inventory->projects.items[i];
        const kf_distribution distribution = {.site = project->site, .metadata = (char *)project->metadata};
        bool provides = false;
        if (project->metadata)
            kf_pool_check(inventory->pool, kf_distribution_provides(&distribution, name, &provides, NULL));
        if (provides)
            add_once(inventory->pool, &called, project);
    }
    return called;
}
