/* Libraries that are found, but are the wrong ones: they lack a symbol, or hide the environment's own. */
#include "doctor/examination.h"

#include "environment/gpu_libraries.h"
#include "environment/prefix.h"
#include "environment/version.h"

#include <stdlib.h>
#include <string.h>

bool kf_is_shadowing(const kf_examined *package, const kf_link *link) {
    return link->variable && link->path && link->unused && link->unused->exists &&
           kf_projects_include(&package->used, link->unused->owner);
}

/* The variable without the entries that lead to a file of this name. */
static const char *without(kf_pool *pool, const kf_link *link) {
    const bool lists_files = strcmp(link->variable, "LD_PRELOAD") == 0;
    const char *separators = lists_files ? ": " : ":;";
    const char *kept = "";
    for (const char *list = getenv(link->variable); list && *(list += strspn(list, separators));
         list += strcspn(list, separators)) {
        const char *entry = kf_pool_copy(pool, list, strcspn(list, separators));
        const char *file = kf_pool_real_path(pool, kf_print(pool, "%s/%s", entry, link->name));
        const bool hides = lists_files ? strcmp(entry, link->name) == 0
                                       : kf_exists_in(pool, entry, link->name) &&
                                             strcmp(file, kf_pool_real_path(pool, link->unused->path)) != 0;
        if (!hides)
            kept = kf_print(pool, "%s%s%s", kept, *kept ? ":" : "", entry);
    }
    return *kept ? kf_print(pool, "export %s=%s", link->variable, kf_quoted(pool, kept))
                 : kf_print(pool, "unset %s", link->variable);
}

void kf_report_shadowing(kf_examination *exam, kf_examined *package, const kf_link *link,
                         const char *effect) {
    kf_pool *pool = exam->pool;
    kf_report(
        exam, package,
        (kf_finding){KF_FINDING_SHADOWED_LIBRARY, effect != NULL,
                     kf_print(pool, "%s hides the library of %s behind %s, %s.", link->variable,
                              kf_label_of(pool, link->unused->owner), link->path,
                              effect ? effect : "which may be of another version"),
                     .cure = {kf_print(pool, "Take it out of %s, here and in the shell's start-up files.",
                                       link->variable),
                              without(pool, link)}});
}

/* NVIDIA's symbols for nvJitLink end in the release that brought them, as __nvJitLinkComplete_12_4 does. */
static const char *release_with(kf_pool *pool, const kf_project *provider, const kf_import *import) {
    const char *minor = import->name && kf_list_matches("__nvJitLink*_1?_*", import->name)
                            ? strrchr(import->name, '_')
                            : NULL;
    return minor ? kf_print(pool, "%s>=%.2s.%ld", provider->title, minor - 2, kf_version_part(minor + 1, 0))
                 : NULL;
}

static kf_cure cure_for(kf_examination *exam, const kf_examined *package, const kf_unbound *unbound) {
    kf_pool *pool = exam->pool;
    const kf_project *needer = unbound->needer->asset ? unbound->needer->asset->owner : NULL;
    const kf_project *provider =
        unbound->provider && unbound->provider->asset ? unbound->provider->asset->owner : NULL;
    const char *version = unbound->import.version ? unbound->import.version : "";
    const kf_requirement *broken = provider && provider != package->project->links_with
                                       ? kf_requirement_broken_by(package, provider)
                                       : NULL;
    broken = broken || !needer ? broken : kf_requirement_broken_by(package, needer);
    if (broken)
        return kf_cure_by_requirements(exam, KF_ONE_WORD(broken->text));
    if (kf_list_matches("GLIBCXX_* CXXABI_*", version) && exam->installer.conda_install)
        return (kf_cure){"Install a newer C++ library.",
                         kf_conda_install(pool, &exam->installer, KF_ONE_WORD("libstdcxx-ng>=14"))};
    if (kf_list_matches("GLIBC* CXXABI_*", version))
        return (kf_cure){
            "It was built for a newer Linux. Use a newer system or container, or a build for this one.",
            NULL};
    if (needer && needer == package->project && needer->links_with)
        return kf_cure_by_matching_torch(exam, needer);
    if (provider && provider != needer && !provider->conda_name && !provider->is_folder &&
        kf_is_vendor_project(provider->name)) {
        const char *release = release_with(pool, provider, &unbound->import);
        return (kf_cure){kf_print(pool, "Install a newer %s.", provider->title),
                         kf_pip_install(pool, &exam->installer, release ? "" : "--upgrade",
                                        KF_ONE_WORD(release ? release : provider->title))};
    }
    if (unbound->provider && !provider)
        return (kf_cure){kf_print(pool, "Install a newer version of that library, or put one first on %s.",
                                  kf_search_variable(exam)),
                         NULL};
    return kf_cure_by_reinstalling(exam, provider ? provider : package->project);
}

static void report_unbound(kf_examination *exam, kf_examined *package) {
    kf_pool *pool = exam->pool;
    const kf_unbound *unbound = &package->linkage.unbound;
    const kf_link *provider = unbound->provider;
    const char *what = unbound->import.name ? kf_print(pool, "the symbol %.120s", unbound->import.name)
                                            : kf_print(pool, "version %s", unbound->import.version);
    const char *needer = kf_file_name(unbound->needer->name);
    if (provider && kf_is_shadowing(package, provider)) {
        kf_report_shadowing(exam, package, provider,
                            kf_print(pool, "which lacks %s that %s needs", what, needer));
    } else if (kf_is_shadowing(package, unbound->needer)) {
        kf_report_shadowing(exam, package, unbound->needer,
                            kf_print(pool, "which needs %s that no library here has", what));
    } else {
        const char *lack = !provider || !provider->path ? "no library here has"
                           : provider->asset
                               ? kf_print(pool, "%s lacks", kf_label_of(pool, provider->asset->owner))
                               : kf_print(pool, "%s lacks", provider->path);
        kf_report(exam, package,
                  (kf_finding){KF_FINDING_MISSING_SYMBOL, true,
                               kf_print(pool, "%s needs %s, which %s.", needer, what, lack),
                               .cure = cure_for(exam, package, unbound)});
    }
}

void kf_check_symbols(kf_examination *exam, kf_examined *package) {
    if (package->linkage.unbound_count) {
        report_unbound(exam, package);
        return;
    }
    for (size_t i = 0; i < package->linkage.links.count; i++) {
        const kf_link *link = &package->linkage.links.items[i];
        if (!link->is_inherited && kf_is_shadowing(package, link) &&
            kf_vendor_of_library(kf_file_name(link->name))) {
            kf_report_shadowing(exam, package, link, NULL);
            return;
        }
    }
}
