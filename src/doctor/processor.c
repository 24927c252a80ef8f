/* Packages whose files are for another processor or system. */
#include "doctor/checks.h"

#include "doctor/cures.h"
#include "doctor/hooks.h"
#include "packages/python.h"

/* A package may carry files for several processors, and is wrong only when none is for this one. */
static const char *foreign_platform(const kf_examination *exam, const kf_package *package) {
    const char *platform = NULL;
    for (size_t i = 0; i < package->assets.count; i++) {
        const kf_asset *asset = package->assets.items[i];
        const kf_host_processor processor = kf_processor_of_machine(asset->machine);
        if (processor == exam->processor)
            return NULL;
        if (asset->machine)
            platform = processor ? kf_host_processor_name(processor) : "another processor";
        else if (!platform && asset->exists &&
                 kf_list_matches(exam->inventory.is_windows ? "*.so" : "*.pyd", asset->path))
            platform = exam->inventory.is_windows ? "Linux" : "Windows";
    }
    return platform;
}

void kf_check_processor(kf_examination *exam, kf_examined *examined) {
    for (size_t i = 0; exam->processor && i < examined->used.count; i++) {
        const kf_package *each = examined->used.items[i];
        const bool is_own = each == examined->package || each->host == examined->package;
        const char *platform = is_own || each->is_vendor ? foreign_platform(exam, each) : NULL;
        if (!platform)
            continue;
        const char *here = kf_host_processor_name(exam->processor);
        kf_cure cure = kf_cure_by_reinstalling(exam, each);
        cure.fix = kf_compose(exam->pool, "Install it again on that machine, in its build for %s.", here);
        /* Another processor may get its GPU build from another index. */
        if (is_own && kf_facts_of(examined->package)->index)
            cure = kf_cure_by_other_build(exam, examined);
        kf_add_finding(
            exam, examined,
            (kf_finding){KF_FINDING_WRONG_PROCESSOR, true,
                         kf_compose(exam->pool, "%s is built for %s, and the machine is %s on %s.",
                                    each == examined->package ? "It" : kf_label_of(exam->pool, each),
                                    platform, exam->inventory.is_windows ? "Windows" : "Linux", here),
                         .cure = cure});
        return;
    }
}
