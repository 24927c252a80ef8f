#include "explain/consultation.h"

#include "catalogue/choice.h"
#include "catalogue/completion.h"
#include "doctor/doctor.h"
#include "fix/moves.h"

#include <string.h>

static kf_platform platform_of(const kf_reported *report) {
    return kf_platform_of(report->processor, report->inventory.is_windows);
}

/* PyTorch's version alone does not tell PyPI's build from conda's, or from one that somebody compiled. */
static void require(kf_lock *lock, const kf_reported *report, const kf_package *package) {
    const bool is_torch = kf_family_of(package) == KF_FAMILY_TORCH;
    const kf_build *build =
        is_torch ? kf_published_build(KF_FAMILY_TORCH, package->version, report->torch_cuda, platform_of(report))
                 : NULL;
    kf_locked *locked = kf_lock_require(
        lock, kf_compose(lock->pool, "%s==%s", package->title, build ? build->version : package->version), "");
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
        return kf_fact(&report->facts, "has_list");
    const bool is_torch = finding->package && strcmp(finding->package, "torch") == 0;
    return (finding->kind == KF_FINDING_NO_CODE || finding->kind == KF_FINDING_DRIVER_TOO_OLD) &&
           finding->package && !(is_torch && (report->targets || report->torch_is_cpu_only));
}

kf_finding_list kf_consult_doctor(kf_pool *pool, const kf_reported *report, const kf_location *location,
                                  kf_plans *plans) {
    kf_doctor_request request = {"the report", .is_active = true, .setups = report->setups};
    KF_APPEND(pool, request.locations, *location);
    kf_diagnosis diagnosis;
    kf_finding_list errors = {0};
    if (!report->inventory.packages.count || kf_diagnose(pool, &request, &diagnosis, NULL) != KF_OK)
        return errors;
    for (size_t i = 0; i < diagnosis.findings.count; i++)
        if (diagnosis.findings.items[i].is_error && is_shown(report, &diagnosis.findings.items[i]))
            KF_APPEND(pool, errors, diagnosis.findings.items[i]);
    if (errors.count == kf_error_count(&diagnosis.findings) && kf_has_joint_plan(&diagnosis))
        *plans = diagnosis.plans;
    return errors;
}

kf_cure kf_complete_reported_cure(kf_pool *pool, const kf_reported *report, const kf_location *location,
                                  kf_cure cure) {
    if (!report->inventory.packages.count || !kf_changes_packages(cure.steps))
        return cure;
    const kf_environment *environment = kf_environment_read(pool, location, report->processor);
    const kf_completion whole =
        kf_complete_steps(pool, kf_surroundings_of(pool, &environment->inventory, &location->python),
                          &report->setups, platform_of(report), cure.steps);
    return (kf_cure){whole.remarks && cure.fix ? kf_compose(pool, "%s %s", cure.fix, whole.remarks) : cure.fix,
                     whole.steps};
}
