/* Compilers that a package runs on this machine, and that must suit both the GPU and the driver. */
#include "doctor/checks.h"

#include "doctor/compiler_faults.h"
#include "doctor/cures.h"
#include "doctor/hooks.h"
#include "loader/gpu_libraries.h"
#include "packages/compilers.h"
#include "packages/version.h"

#include <string.h>

/* The version of a wheel or of the file's name is that of CUDA, and spares reading 100 MB. */
static int version_of_library(const kf_tree *tree, const kf_link *link) {
    const char *stated = link->asset && link->asset->owner->is_vendor
                             ? link->asset->owner->version
                             : kf_library_version(kf_file_name(link->path));
    const long major = kf_version_part(stated, 0);
    return major >= 9 && major < 100 && strchr(stated, '.')
               ? (int)(major * 1000 + kf_version_part(stated, 1) % 100 * 10)
               : kf_compiler_version(tree, link->path);
}

static void check_library(kf_examination *exam, kf_examined *examined, const kf_link *link,
                          const kf_cuda_library *library, const kf_setup *setup) {
    kf_pool *pool = exam->pool;

    const kf_compiler it = {kf_compose(pool, "Its %s", library->compiler),
                            version_of_library(exam->location->system.tree, link), setup};
    if (!kf_is_unsuited(&it))
        return;
    const kf_package *owner = link->asset ? link->asset->owner : NULL;
    const kf_framework *framework = examined->package->framework;
    const int needed = kf_suitable_compilers(setup).oldest;
    const bool newer_will_do = owner && owner != examined->package && !owner->conda_name &&
                               it.version < needed && needed / 1000 == it.version / 1000;
    kf_cure cure = newer_will_do && !kf_facts_of(examined->package)->pins_libraries
                       ? (kf_cure){"Install a newer one.",
                                   kf_step_for(pool, KF_STEP_INSTALL,
                                               kf_compose(pool, "%s>=" KF_CUDA_FORMAT ",<%d", owner->title,
                                                          KF_CUDA_PARTS(needed), needed / 1000 + 1))}
                   : owner && framework ? kf_cure_by_other_build(exam, examined)
                                        : (kf_cure){0};
    if (owner && kf_requirement_broken_by(examined, owner))
        cure = kf_cure_by_requirements(exam, &KF_WORDS(kf_requirement_broken_by(examined, owner)->text));
    cure.fix = cure.fix ? cure.fix : "Use a CUDA that suits this GPU and driver.";
    /* Most packages compile only a few of their kernels this way. CuPy compiles nearly all. */
    kf_report_compiler(exam, examined, &it, framework && kf_list_matches(framework->opens, library->stem),
                       cure);
}

void kf_check_compilers(kf_examination *exam, kf_examined *examined) {
    kf_compiler_hook *check_own = kf_hooks_of(examined->package)->check_compiler;
    const size_t before = exam->diagnosis->findings.count;
    for (size_t s = 0; s < exam->request->setups.count && exam->diagnosis->findings.count == before; s++) {
        const kf_setup *setup = &exam->request->setups.items[s];
        if (check_own)
            check_own(exam, examined, setup);
        for (size_t i = 0; i < examined->linkage.links.count && exam->diagnosis->findings.count == before;
             i++) {
            const kf_link *link = &examined->linkage.links.items[i];
            const kf_cuda_library *library = kf_cuda_library_named(link->name);
            if (link->path && !link->flaw && !link->is_inherited && !examined->is_replaced &&
                (link->asset || !examined->lacks_libraries) && library &&
                kf_list_matches(library->files, link->name))
                check_library(exam, examined, link, library, setup);
        }
    }
}
