/* Packages whose versions do not go together. */
#include "doctor/examination.h"

#include "base/limits.h"
#include "packages/version.h"

#include <string.h>

/* An extra that was only guessed to be in use binds the versions, but need not be installed whole. */
static bool is_broken(const kf_requirement *requirement) {
    return requirement->demand != KF_NOT_ASKED && requirement->installed &&
           !kf_version_meets(requirement->installed->version, requirement->versions);
}

const kf_requirement *kf_requirement_broken_by(const kf_examined *examined, const kf_package *installed) {
    for (size_t p = 0; p < examined->used.count; p++)
        for (size_t r = 0; r < examined->used.items[p]->requirements.count; r++) {
            const kf_requirement *requirement = &examined->used.items[p]->requirements.items[r];
            if (requirement->installed == installed && is_broken(requirement))
                return requirement;
        }
    return NULL;
}

static const char *conflict(kf_pool *pool, const kf_examined *examined, const kf_package *owner,
                            const kf_requirement *requirement) {
    return kf_compose(pool, "%s requires %s, and %s.",
                      owner == examined->package ? "It" : kf_label_of(pool, owner), requirement->text,
                      requirement->installed
                          ? kf_compose(pool, "%s is installed", requirement->installed->version)
                          : "that is not installed");
}

static void check_torch_extension(kf_examination *exam, kf_examined *examined) {
    kf_pool *pool = exam->pool;
    const kf_package *package = examined->package;
    const kf_package *torch = package->links_with;
    const kf_linkage_result *linkage = &examined->linkage;
    const bool is_companion = kf_family_of(package) == KF_FAMILY_TORCH_COMPANION;
    /* Other extensions often outlive their pins, and the loader shows whether this one has. */
    const bool fails = is_companion || linkage->missing_count || linkage->unbound_count;
    const int own = kf_cuda_major_of(&exam->inventory, package);
    const int torchs = kf_cuda_major_of(&exam->inventory, torch);
    const char *message = NULL;
    for (size_t r = 0; r < package->requirements.count; r++)
        if (package->requirements.items[r].installed == torch && is_broken(&package->requirements.items[r]))
            message = conflict(pool, examined, package, &package->requirements.items[r]);
    if (!message && own && torchs && own != torchs)
        message = kf_compose(pool, "It was built for CUDA %d, and %s for CUDA %d.", own,
                             kf_label_of(pool, torch), torchs);
    if (message)
        kf_add_finding(exam, examined,
                       (kf_finding){KF_FINDING_VERSION_CONFLICT, fails, message,
                                    .cure = kf_cure_by_matching_torch(exam, package)});
}

static bool is_same_release(const char *left, const char *right) {
    int part = 0;
    while (part < 3 && kf_version_part(left, part) == kf_version_part(right, part))
        part++;
    return part == 3;
}

/* JAX refuses a jaxlib outside its range, and ignores a plug-in of another release than jaxlib's. */
static void check_jax(kf_examination *exam, kf_examined *examined) {
    kf_pool *pool = exam->pool;
    const kf_package *jaxlib = kf_package_named(&exam->inventory, "jaxlib");
    const char *message = NULL;
    for (size_t r = 0; r < examined->package->requirements.count; r++) {
        const kf_requirement *requirement = &examined->package->requirements.items[r];
        if (strcmp(requirement->name, "jaxlib") == 0 && !*requirement->extra &&
            (!jaxlib || is_broken(requirement)))
            message = conflict(pool, examined, examined->package, requirement);
    }
    for (size_t p = 0; jaxlib && !message && p < examined->used.count; p++) {
        const kf_package *part = examined->used.items[p];
        if (part->host == examined->package && !part->conda_name &&
            kf_list_matches("jax_cuda*", part->name) && !is_same_release(part->version, jaxlib->version) &&
            !strstr(jaxlib->version, "dev"))
            message = kf_compose(pool, "%s does not go with %s.", kf_label_of(pool, part),
                                 kf_label_of(pool, jaxlib));
    }
    if (message)
        kf_add_finding(exam, examined,
                       (kf_finding){KF_FINDING_VERSION_CONFLICT, true, message,
                                    .cure = kf_cure_by_other_build(exam, examined)});
}

void kf_check_framework_version(kf_examination *exam, kf_examined *examined) {
    if (examined->package->links_with)
        check_torch_extension(exam, examined);
    else if (kf_family_of(examined->package) == KF_FAMILY_JAX && !examined->package->conda_name)
        check_jax(exam, examined);
}

/* The frameworks refuse a cuDNN that is older than the one that they were built with. */
static bool is_refused(const kf_package *owner, const kf_requirement *requirement) {
    const char *lowest = strpbrk(requirement->versions, "=");
    if (!requirement->installed || !lowest || !kf_list_matches("nvidia_cudnn*", requirement->name))
        return false;
    lowest += strspn(lowest, "=");
    const char *installed = requirement->installed->version;
    const bool is_older = kf_version_part(installed, 0) != kf_version_part(lowest, 0) ||
                          kf_version_part(installed, 1) < kf_version_part(lowest, 1);
    return is_older && (owner->framework || owner->host);
}

/* Most requirements serve only some functions. One that the package's first file imports stops all of them.
 */
static bool is_imported_first(const kf_examination *exam, const kf_package *owner,
                              const kf_requirement *requirement) {
    kf_pool *pool = exam->pool;
    const char *source = kf_tree_peek(
        pool, kf_tree_of(exam), kf_compose(pool, "%s/%s/__init__.py", owner->site, owner->name), KF_MIB / 64);
    return strstr(source, kf_compose(pool, "\nimport %s\n", requirement->name)) ||
           strstr(source, kf_compose(pool, "\nimport %s as ", requirement->name)) ||
           strstr(source, kf_compose(pool, "\nfrom %s import ", requirement->name));
}

static bool is_cured_already(const kf_examination *exam, const kf_examined *examined,
                             const kf_requirement *requirement) {
    return kf_is_wanted_already(exam, requirement->text) ||
           (requirement->installed && requirement->installed == examined->package->links_with);
}

void kf_check_requirements(kf_examination *exam, kf_examined *examined) {
    kf_pool *pool = exam->pool;
    kf_finding finding = {.kind = KF_FINDING_VERSION_CONFLICT};
    kf_words unmet = {0};
    for (size_t p = 0; p < examined->used.count; p++) {
        kf_package *owner = examined->used.items[p];
        /* conda's solver has met its own list, of which only the part that concerns GPUs is read. */
        const bool counts =
            !owner->conda_name && (kf_whole_of(owner) == examined->package ||
                                   (kf_is_vendor_package(owner->name) && !examined->package->links_with));
        for (size_t r = 0; counts && r < owner->requirements.count; r++) {
            const kf_requirement *requirement = &owner->requirements.items[r];
            const bool is_absent = requirement->demand == KF_REQUIRED && !requirement->installed;
            if ((!is_absent && !is_broken(requirement)) || is_cured_already(exam, examined, requirement))
                continue;
            const bool is_error = is_refused(owner, requirement) ||
                                  (is_absent && !finding.is_error &&
                                   (kf_is_part_of(requirement->name, examined->package->name) ||
                                    is_imported_first(exam, owner, requirement)));
            if (!finding.message || is_error > finding.is_error)
                finding.message = conflict(pool, examined, owner, requirement);
            finding.is_error |= is_error;
            kf_pool_add_once(pool, &unmet, requirement->text);
        }
    }
    if (unmet.count > 1)
        finding.message =
            kf_compose(pool, "%s In all, %zu requirements are not met.", finding.message, unmet.count);
    finding.cure = kf_cure_by_requirements(exam, &unmet);
    if (unmet.count)
        kf_add_finding(exam, examined, finding);
}
