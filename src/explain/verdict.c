#include "explain/verdict.h"

#include "advice/flags.h"
#include "doctor/failures.h"
#include "doctor/other_build.h"
#include "target/versions.h"

#include <string.h>

/* The framework that the verdict is about. */
typedef struct subject {
    kf_family family;
    const char *name, *version; /* empty when the text gives none */
    int cuda;
    kf_present present;
} subject;

static subject torch_of(kf_pool *pool, const kf_reported *report) {
    const kf_package *package = kf_package_named(&report->inventory, "torch");
    subject torch = {package || strstr(report->text.lower, "torch") ? KF_FAMILY_TORCH : KF_FAMILY_OTHER,
                     "torch", package ? package->version : "", .cuda = report->torch_cuda};
    const kf_companion *companion;
    for (size_t i = 0; (companion = kf_companion_at(i)); i++)
        if ((package = kf_package_named(&report->inventory, companion->name)))
            KF_APPEND(pool, torch.present.companions, (kf_present_companion){companion, package->version});
    return torch;
}

static subject subject_of(kf_pool *pool, const kf_reported *report) {
    static const struct {
        const char *name;
        kf_family family;
        int cuda_major;
        const char *twin;
    } others[] = {
#include "reported_distributions.rows"
    };
    const subject torch = torch_of(pool, report);
    for (size_t i = 0;
         i < KF_COUNT(others) && !*torch.version && !report->targets && !report->torch_is_cpu_only; i++) {
        const kf_package *package = kf_package_named(&report->inventory, others[i].name);
        if (!package)
            continue;
        subject other = {others[i].family, others[i].name, package->version,
                         .cuda = others[i].cuda_major * 1000};
        KF_APPEND(pool, other.present.distributions, other.name);
        if (others[i].twin)
            KF_APPEND(pool, other.present.distributions, others[i].twin);
        return other;
    }
    return torch;
}

static kf_result *judge_build(const kf_reported *report, const subject *it, const kf_setup *setup) {
    if (report->targets)
        return kf_judge_targets(report->targets, it->cuda, setup);
    const kf_build *build = kf_published_build(
        it->family, it->version, it->cuda, kf_platform_of(report->processor, report->inventory.is_windows));
    return build ? kf_judge_build(build, setup) : NULL;
}

/* Without the targets, the CUDA version can still rule a build out. */
static kf_finding judge_toolkit(kf_pool *pool, int cuda, const kf_setup *setup) {
    const kf_span toolkits = kf_toolkits_for_gpu(setup->gpu.target.arch);
    const bool is_too_new = !kf_driver_runs_toolkit(&setup->driver, cuda);
    if (!cuda || setup->gpu.target.kind != KF_CODE_SASS ||
        !(is_too_new || (toolkits.newest && cuda > toolkits.newest)))
        return (kf_finding){0};
    return (kf_finding){is_too_new ? KF_FINDING_DRIVER_TOO_OLD : KF_FINDING_NO_CODE, true,
                        .message =
                            kf_compose(pool, "It was built with CUDA %d, which %s.", cuda / 1000,
                                       is_too_new ? "needs a newer driver" : "cannot target this GPU")};
}

/* Gives the finding for a verdict that fails, and otherwise one without a message. */
static kf_finding judge(kf_pool *pool, const kf_reported *report, const subject *it, const kf_setup *setup,
                        kf_explanation *explanation) {
    kf_result *result = report->torch_is_cpu_only ? NULL : judge_build(report, it, setup);
    kf_finding finding = {0};
    if (report->torch_is_cpu_only)
        finding = (kf_finding){KF_FINDING_CPU_ONLY, true, .message = "This PyTorch is a CPU-only build."};
    else if (result && result->verdict >= KF_VERDICT_PARTIAL)
        finding = (kf_finding){kf_kind_of_failure(result), true, kf_cause_of_failure(pool, result),
                               .cure = kf_general_cure(pool, result)};
    else if (!result)
        finding = judge_toolkit(pool, it->cuda, setup);
    explanation->has_verdict |= result || finding.message;
    explanation->verdict = KF_MAX(explanation->verdict, finding.message ? KF_VERDICT_FAILS
                                                        : result        ? result->verdict
                                                                        : KF_VERDICT_NONE);
    kf_result_free(result);
    if (finding.message && it->family) {
        const kf_wish wish = {it->family,      kf_public_version(pool, it->version),
                              &report->setups, report->processor,
                              report->python,  .is_windows = report->inventory.is_windows};
        finding.package = it->name;
        kf_present present = it->present;
        present.version = it->version;
        finding.cure = kf_other_build(pool, &wish, &present);
    }
    return finding;
}

kf_finding kf_judge_reported(kf_pool *pool, const kf_reported *report, kf_explanation *explanation) {
    const subject it = subject_of(pool, report);
    kf_finding failure = {0};
    explanation->build = *it.version ? kf_compose(pool, "%s %s", it.name, it.version) : NULL;
    for (size_t i = 0; i < report->setups.count && !failure.message; i++) {
        if (kf_driver_misses_gpu(pool, &report->setups.items[i], &failure)) {
            explanation->has_verdict = true;
            explanation->verdict = KF_VERDICT_FAILS;
        } else {
            failure = judge(pool, report, &it, &report->setups.items[i], explanation);
        }
    }
    const char *past_builds = kf_past_builds_note(pool, it.family, it.version);
    if (past_builds && !explanation->has_verdict)
        KF_APPEND(pool, explanation->notes, past_builds);
    return failure;
}
