/* Packages whose versions do not go together. */
#include "doctor/checks.h"

#include "base/limits.h"
#include "doctor/cures.h"
#include "doctor/hooks.h"
#include "loader/gpu_libraries.h"
#include "packages/version.h"

#include <string.h>

void kf_check_framework_version(kf_examination *exam, kf_examined *examined) {
    kf_check_hook *as_extension = kf_hooks_of(examined->package->links_with)->check_extension;
    kf_check_hook *own = kf_hooks_of(examined->package)->check_versions;
    if (as_extension)
        as_extension(exam, examined);
    if (own && !examined->has_error)
        own(exam, examined);
}

/* The frameworks refuse a library such as cuDNN that is older than the one that they were built with. */
static bool is_refused(const kf_package *owner, const kf_requirement *requirement) {
    const kf_cuda_library *library = kf_library_of_wheel(requirement->name);
    const char *lowest = strpbrk(requirement->versions, "=");
    if (!requirement->installed || !lowest || !library || !library->product)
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

static bool is_vital(const kf_examination *exam, const kf_examined *examined, const kf_package *owner,
                     const kf_requirement *requirement) {
    return kf_is_part_of(requirement->name, examined->package->name) ||
           is_imported_first(exam, owner, requirement);
}

/* conda's solver has met its own list, of which only the part that concerns GPUs is read. */
static bool has_requirements_that_count(const kf_examined *examined, kf_package *owner) {
    return !owner->conda_name &&
           (kf_whole_of(owner) == examined->package || (owner->is_vendor && !examined->package->links_with));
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
    kf_map seen = {0};
    for (size_t p = 0; p < examined->used.count; p++) {
        kf_package *owner = examined->used.items[p];
        const bool counts = has_requirements_that_count(examined, owner);
        for (size_t r = 0; counts && r < owner->requirements.count; r++) {
            const kf_requirement *requirement = &owner->requirements.items[r];
            const bool is_absent = requirement->demand == KF_REQUIRED && !requirement->installed;
            if ((!is_absent && !kf_is_broken(requirement)) || is_cured_already(exam, examined, requirement))
                continue;
            const bool is_error =
                is_refused(owner, requirement) ||
                (is_absent && !finding.is_error && is_vital(exam, examined, owner, requirement));
            if (!finding.message || is_error > finding.is_error)
                finding.message = kf_conflict_in_words(pool, examined, owner, requirement);
            finding.is_error |= is_error;
            if (kf_map_add(pool, &seen, requirement->text))
                KF_APPEND(pool, unmet, requirement->text);
        }
    }
    if (unmet.count > 1)
        finding.message =
            kf_compose(pool, "%s In all, %zu requirements are not met.", finding.message, unmet.count);
    finding.cure = kf_cure_by_requirements(exam, &unmet);
    if (unmet.count && (finding.is_error || !examined->has_error))
        kf_add_finding(exam, examined, finding);
}
