/* The causes of "DLL load failed" that have no counterpart on Linux. */
#include "doctor/checks.h"

#include "loader/gpu_libraries.h"

/* Such a package takes CUDA's DLLs from a framework, which has loaded them before. */
static bool blames_cpu_only_lender(kf_examination *exam, kf_examined *examined, const kf_link *link) {
    for (size_t i = 0; kf_cuda_library_named(link->name) && i < examined->used.count; i++) {
        const kf_package *each = examined->used.items[i];
        const kf_examined *lender = kf_facts_of(each)->lends_libraries ? kf_examined_as(exam, each) : NULL;
        if (lender && lender->health == KF_HEALTH_CPU_ONLY) {
            kf_remark(examined, KF_HEALTH_CPU_ONLY,
                      kf_compose(exam->pool, "It needs %s, which is cpu-only.", each->title));
            return true;
        }
    }
    return false;
}

/* For a copy that the import of an extension does not find. NULL when there is none. */
static const char *copy_out_of_reach(const kf_examined *examined, const kf_link *link) {
    if (!link->needed_by || !kf_list_matches("*.pyd", examined->linkage.entry->path))
        return NULL;
    return link->passed_over                       ? link->passed_over
           : link->unused && link->unused->machine ? link->unused->path
                                                   : NULL;
}

bool kf_report_missing_dll(kf_examination *exam, kf_examined *examined, const kf_link *link) {
    kf_pool *pool = exam->pool;
    if (blames_cpu_only_lender(exam, examined, link))
        return true;
    const char *needer = link->needed_by ? kf_file_name(link->needed_by) : "It";
    const char *copy = copy_out_of_reach(examined, link);
    kf_finding finding = {KF_FINDING_MISSING_LIBRARY, .is_error = true};
    if (kf_list_matches("msvcp140*.dll vcruntime140*.dll vcomp140.dll concrt140.dll", link->name) &&
        !link->unused) {
        finding.message = kf_compose(pool, "%s needs %s, which cannot be found.", needer, link->name);
        finding.cure = (kf_cure){"Install Microsoft's Visual C++ Redistributable.",
                                 kf_step_for_all(pool, KF_STEP_RUN,
                                                 &KF_WORDS("winget", "install", "--exact", "--id",
                                                           "Microsoft.VCRedist.2015+.x64"))};
    } else if (copy) {
        const char *folder = kf_pool_folder(pool, kf_real_path_in(exam, copy));
        finding.message = kf_compose(
            pool, "%s needs %s. It is in %s, but Python does not search %s for the DLLs of an extension.",
            needer, link->name, folder, link->passed_over ? "PATH" : "there");
        finding.cure.fix =
            kf_compose(pool, "Call os.add_dll_directory with that folder before you import %s.",
                       examined->package->title);
    } else {
        return false;
    }
    kf_add_finding(exam, examined, finding);
    return true;
}
