#include "doctor/hooks.h"

#include "doctor/cures.h"
#include "packages/version.h"

#include <string.h>

static bool is_same_release(const char *left, const char *right) {
    int part = 0;
    while (part < 3 && kf_version_part(left, part) == kf_version_part(right, part))
        part++;
    return part == 3;
}

/* JAX refuses a jaxlib outside its range, and ignores a plug-in of another release than jaxlib's. */
void kf_check_jax(kf_examination *exam, kf_examined *examined) {
    if (examined->package->conda_name)
        return;
    kf_pool *pool = exam->pool;
    const kf_package *jaxlib = kf_package_named(&exam->inventory, "jaxlib");
    const char *message = NULL;
    for (size_t r = 0; r < examined->package->requirements.count; r++) {
        const kf_requirement *requirement = &examined->package->requirements.items[r];
        if (strcmp(requirement->name, "jaxlib") == 0 && !*requirement->extra &&
            (!jaxlib || kf_is_broken(requirement)))
            message = kf_conflict_in_words(pool, examined, examined->package, requirement);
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
                                    .cure = kf_cure_by_other_wheel(exam, examined, (kf_builds){0})});
}
