#include "explain/consultation.h"

#include "catalogue/choice.h"
#include "catalogue/completion.h"
#include "doctor/doctor.h"
#include "doctor/other_build.h"

#include <string.h>

static kf_platform platform_of(const kf_reported *report) {
    return kf_platform_of(report->processor, report->inventory.is_windows);
}

/* PyTorch's version alone does not tell PyPI's build from conda's, or from one that somebody compiled. */
static void require(kf_lock *lock, const kf_reported *report, const kf_package *package) {
    const bool is_torch = kf_family_of(package) == KF_FAMILY_TORCH;
    const kf_build *build = is_torch ? kf_published_build(KF_FAMILY_TORCH, package->version,
                                                          report->torch_cuda, platform_of(report))
                                     : NULL;
    kf_locked *locked = kf_lock_require(
        lock, kf_compose(lock->pool, "%s==%s", package->title, build ? build->version : package->version),
        "");
    if (!locked)
        return;
    locked->version = build ? build->version : package->version;
    locked->is_foreign = is_torch && !build;
}

kf_location kf_location_of_reported(kf_pool *pool, const kf_reported *report) {
    const kf_lock_target target = {report->processor ? report->processor : KF_HOST_X86_64,
                                   report->inventory.is_windows, .python = report->python};
    kf_lock *lock = kf_lock_new(pool, "the report", &target);
    for (size_t i = 0; i < report->inventory.packages.count; i++)
        require(lock, report, report->inventory.packages.items[i]);
    /* It counts as whole, so that no release is assumed of what it leaves out. */
    lock->kind = KF_LOCK_PYLOCK;
    kf_complete_lock(lock);
    return kf_location_of_lock(lock, NULL);
}

/* A text may leave out a package that is there, and its sentences may name releases that were only tried. */
static bool is_shown(const kf_reported *report, const kf_finding *finding) {
    if (finding->kind == KF_FINDING_VERSION_CONFLICT)
        return !finding->is_error && kf_fact(&report->facts, "has_list");
    const bool is_torch = finding->package && strcmp(finding->package, "torch") == 0;
    return finding->is_error &&
           (finding->kind == KF_FINDING_NO_CODE || finding->kind == KF_FINDING_DRIVER_TOO_OLD) &&
           finding->package && !(is_torch && (report->targets || report->torch_is_cpu_only));
}

kf_finding_list kf_consult_doctor(kf_pool *pool, const kf_reported *report, const kf_location *location,
                                  kf_plans *plans) {
    kf_doctor_request request = {"the report", .is_active = true, .setups = report->setups};
    KF_APPEND(pool, request.locations, *location);
    kf_diagnosis diagnosis;
    kf_finding_list shown = {0};
    if (!report->inventory.packages.count || kf_diagnose(pool, &request, &diagnosis, NULL) != KF_OK)
        return shown;
    for (size_t i = 0; i < diagnosis.findings.count; i++)
        if (is_shown(report, &diagnosis.findings.items[i]))
            KF_APPEND(pool, shown, diagnosis.findings.items[i]);
    if (kf_error_count(&shown) == kf_error_count(&diagnosis.findings) && kf_has_joint_plan(&diagnosis))
        *plans = diagnosis.plans;
    return shown;
}

/* The newest release that pins this PyTorch. */
static const char *release_for_torch(kf_pool *pool, const kf_reported *report, const char *name,
                                     const char *torch) {
    const kf_companion *companion = kf_companion_named(name);
    const char *pin = kf_compose(pool, "torch==%s", kf_public_version(pool, torch));
    if (companion)
        return kf_companion_of_torch(pool, companion, torch);
    const kf_builds builds = kf_builds_of(name);
    for (size_t i = builds.count; i--;) {
        const kf_words lines = kf_requirements_of_build(pool, &builds.items[i]);
        for (size_t r = 0; r < lines.count && kf_build_is_for(&builds.items[i], platform_of(report)); r++)
            if (strcmp(lines.items[r], pin) == 0)
                return kf_compose(pool, "%s==%s", name, builds.items[i].release);
    }
    return NULL;
}

const kf_step *kf_step_to_match_torch(kf_pool *pool, const kf_reported *report, const char *name) {
    const char *torch = kf_fact(&report->facts, "torch");
    const char *release = torch && name && !kf_fact(&report->facts, "torch_from_conda")
                              ? release_for_torch(pool, report, name, torch)
                              : NULL;
    if (!release || !strchr(release, '='))
        return NULL;
    const char *local = strchr(torch, '+');
    if (!kf_list_matches("torch* xformers", name))
        return kf_step_for(pool, KF_STEP_INSTALL, release);
    return kf_step_new(
        pool, (kf_step){KF_STEP_REINSTALL, KF_WORDS(release),
                        .index = local ? kf_index_of_build(pool, kf_framework_of_family(KF_FAMILY_TORCH),
                                                           local + 1, torch)
                                       : NULL});
}

/* A framework's extras take the newest of NVIDIA's libraries, which may have dropped the GPU. */
static const kf_step *with_caps(kf_pool *pool, const kf_reported *report, const kf_step *steps) {
    kf_step step = *steps;
    const kf_framework *framework =
        step.kind == KF_STEP_UPGRADE ? kf_framework_named(kf_name_in(pool, step.words.items[0])) : NULL;
    if (framework && !strstr(step.words.items[0], "cuda13"))
        kf_add_caps_for_old_gpus(pool, &step.words, framework, 12, &report->setups);
    return kf_step_new(pool, step);
}

kf_cure kf_complete_reported_cure(kf_pool *pool, const kf_reported *report, const kf_location *location,
                                  kf_cure cure) {
    if (!kf_changes_packages(cure.steps))
        return cure;
    const kf_environment *environment = kf_environment_read(pool, location, report->processor);
    const kf_completion whole =
        kf_complete_steps(pool, kf_surroundings_of(pool, &environment->inventory, &location->python),
                          &report->setups, platform_of(report), with_caps(pool, report, cure.steps));
    return (kf_cure){whole.remarks && cure.fix ? kf_compose(pool, "%s %s", cure.fix, whole.remarks)
                                               : cure.fix,
                     whole.steps};
}
