#include "doctor/diagnosis.h"

#include "support/map.h"

const char *kf_finding_kind_name(kf_finding_kind kind) {
    static const char *const names[] = {
        [KF_FINDING_MACHINE] = "machine",
        [KF_FINDING_NO_CODE] = "no-code",
        [KF_FINDING_DRIVER_TOO_OLD] = "driver-too-old",
        [KF_FINDING_CPU_ONLY] = "cpu-only",
        [KF_FINDING_MISSING_LIBRARY] = "missing-library",
        [KF_FINDING_SHADOWED_LIBRARY] = "shadowed-library",
        [KF_FINDING_SHADOWED_PACKAGE] = "shadowed-package",
        [KF_FINDING_MISSING_SYMBOL] = "missing-symbol",
        [KF_FINDING_VERSION_CONFLICT] = "version-conflict",
        [KF_FINDING_OVERWRITTEN_FILES] = "overwritten-files",
        [KF_FINDING_WRONG_PROCESSOR] = "wrong-processor",
        [KF_FINDING_MISSING_COMPILER] = "missing-compiler",
        [KF_FINDING_COMPILER_TOO_OLD] = "compiler-too-old",
        [KF_FINDING_COMPILER_TOO_NEW] = "compiler-too-new",
        [KF_FINDING_OPTIONAL_CODE] = "optional-code",
        [KF_FINDING_SLOW_START] = "slow-start",
        [KF_FINDING_CONTAINER] = "container",
        [KF_FINDING_PROGRAM] = "program",
        [KF_FINDING_GPU_UNUSED] = "gpu-unused",
        [KF_FINDING_TRIAL_FAILED] = "trial-failed",
    };
    return names[kind];
}

const char *kf_health_name(kf_health health) {
    static const char *const names[] = {"ok", "limited", "unknown", "cpu-only", "broken"};
    return names[health];
}

const char *kf_evidence_name(kf_evidence evidence) {
    static const char *const names[] = {"files", "catalogue", "trial", "none"};
    return names[evidence];
}

size_t kf_error_count(const kf_finding_list *findings) {
    size_t count = 0;
    for (size_t i = 0; i < findings->count; i++)
        count += findings->items[i].is_error;
    return count;
}

/* Packages of several environments may have one name, so the name's address tells them apart. */
const kf_finding_group *kf_group_findings(kf_pool *pool, const kf_diagnosis *diagnosis) {
    const size_t count = diagnosis->packages.count;
    kf_finding_group *groups = kf_pool_allocate(pool, (count + 1) * sizeof *groups);
    kf_map by_name = {0};
    for (size_t i = 0; i < count; i++)
        *kf_map_at_bytes(pool, &by_name, &diagnosis->packages.items[i].name, sizeof(const char *)) =
            &groups[i];
    for (size_t i = 0; i < diagnosis->findings.count; i++) {
        const kf_finding *finding = &diagnosis->findings.items[i];
        kf_finding_group *group = kf_map_get_bytes(&by_name, &finding->package, sizeof(const char *));
        group = group ? group : &groups[count];
        KF_APPEND(pool, *group, finding);
    }
    return groups;
}

bool kf_has_joint_plan(const kf_diagnosis *diagnosis) {
    size_t cures = 0;
    for (size_t i = 0; i < diagnosis->plans.count; i++)
        cures += diagnosis->plans.items[i].cures;
    return cures > 1;
}

int kf_diagnosis_exit_status(const kf_diagnosis *diagnosis) {
    if (kf_error_count(&diagnosis->findings))
        return 1;
    for (size_t i = 0; i < diagnosis->packages.count; i++)
        if (diagnosis->packages.items[i].health == KF_HEALTH_UNKNOWN)
            return 2;
    return diagnosis->is_incomplete ? 2 : 0;
}
