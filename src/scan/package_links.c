#include "scan/package_links.h"

#include "packages/linkage.h"
#include "packages/prefix.h"

#include <stdlib.h>

kf_status kf_add_missing_library(kf_survey *survey, const char *name, const char *symbol,
                                 const char *needed_by, bool counts, kf_error *error) {
    for (size_t i = 0; i < survey->missing_libraries.count; i++) {
        kf_missing_library *known = &survey->missing_libraries.items[i];
        if (strcmp(known->name, name) == 0 && !known->symbol == !symbol) {
            known->counts |= counts;
            return KF_OK;
        }
    }
    const kf_missing_library missing = {strdup(name), strdup(needed_by), symbol ? strdup(symbol) : NULL,
                                        counts};
    if (missing.name && missing.needed_by && (missing.symbol || !symbol) &&
        KF_PUSH(survey->missing_libraries, missing))
        return KF_OK;
    free(missing.name);
    free(missing.needed_by);
    free(missing.symbol);
    return KF_FAIL_MEMORY(error);
}

static kf_status add_faults(const kf_linkage_result *linkage, kf_survey *survey, kf_error *error) {
    for (size_t i = 0; i < linkage->links.count; i++) {
        const kf_link *link = &linkage->links.items[i];
        if (kf_is_missing(linkage, link) && !link->is_optional && link->needed_by)
            KF_TRY(kf_add_missing_library(survey, link->name, NULL, link->needed_by, true, error));
    }
    const kf_unbound *unbound = &linkage->unbound;
    return linkage->unbound_count
               ? kf_add_missing_library(survey, unbound->provider ? unbound->provider->name : "",
                                        unbound->import.name ? unbound->import.name : unbound->import.version,
                                        unbound->needer->path, true, error)
               : KF_OK;
}

static kf_status link_all(kf_pool *pool, const kf_python *python, const char *prefix, const kf_words *names,
                          kf_survey *survey, kf_error *error) {
    kf_inventory inventory = {.pool = pool};
    kf_inventory_add_python(&inventory, python);
    if (prefix)
        kf_inventory_add_conda(&inventory, prefix);
    kf_inventory_connect(&inventory);
    kf_packages named = {0};
    for (size_t i = 0; names && i < names->count; i++) {
        const kf_packages called = kf_packages_called(&inventory, names->items[i]);
        for (size_t c = 0; c < called.count; c++)
            KF_APPEND(pool, named, called.items[c]);
    }
    const kf_packages chosen = kf_packages_chosen(&inventory, names ? &named : NULL);
    kf_linker linker = {&inventory, python->program,
                        .vendor = survey->setups.count ? kf_target_vendor(survey->setups.items[0].gpu.target)
                                                       : KF_VENDOR_NVIDIA};
    kf_linker_open(&linker);
    kf_status status = KF_OK;
    for (size_t i = 0; status == KF_OK && i < chosen.count; i++) {
        const kf_linkage_result linkage = kf_link_package(&linker, chosen.items[i]);
        status = add_faults(&linkage, survey, error);
    }
    kf_linker_close(&linker);
    return status;
}

kf_status kf_add_package_links(const kf_inputs *inputs, kf_survey *survey, kf_error *error) {
    kf_pool pool = {0};
    kf_status status = KF_OK;
    const kf_installed *installed = inputs->installed;
    if (installed) {
        const kf_python python = {installed->python, installed->folders, installed->variables};
        status =
            link_all(&pool, &python, kf_prefix_at(&pool, python.program), &inputs->packages, survey, error);
    }
    for (size_t i = 0; status == KF_OK && i < inputs->paths.count; i++) {
        const char *path = inputs->paths.items[i];
        const kf_words sites = kf_pool_glob(&pool, path, "lib/python3*/site-packages");
        kf_python python = {.program = kf_compose(&pool, "%s/bin/python", path)};
        if (!sites.count && !kf_exists_in(&pool, path, "*.dist-info"))
            continue;
        KF_APPEND(&pool, python.folders, sites.count ? sites.items[sites.count - 1] : path);
        kf_python_assume_variables(&pool, &python, KF_HOST_UNKNOWN);
        status = link_all(&pool, &python, path, NULL, survey, error);
    }
    kf_pool_free(&pool);
    return status;
}
