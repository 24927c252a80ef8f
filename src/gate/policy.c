#include "gate/policy.h"

bool kf_policy_allows(kf_policy policy, kf_standing standing) {
    return policy.allowed & 1U << standing.verdict || (policy.allows_optional && standing.optional);
}

void kf_tally_add(kf_tally *tally, kf_policy policy, kf_standing standing) {
    tally->verdict = KF_MAX(tally->verdict, standing.verdict);
    if (standing.verdict >= KF_VERDICT_UNKNOWN && !kf_policy_allows(policy, standing))
        tally->blocker = KF_MAX(tally->blocker, standing.verdict);
    for (kf_verdict condition = KF_VERDICT_JIT; condition <= KF_VERDICT_FAILS; condition++)
        if (standing.conditions & policy.denied & 1U << condition)
            tally->blocker = KF_MAX(tally->blocker, condition);
}

void kf_tally_add_doubt(kf_tally *tally, kf_policy policy) {
    kf_tally_add(tally, policy,
                 (kf_standing){.verdict = KF_VERDICT_UNKNOWN, .conditions = 1U << KF_VERDICT_UNKNOWN});
}

kf_answer kf_tally_answer(kf_tally tally, kf_policy policy) {
    if (tally.verdict == KF_VERDICT_NONE)
        return policy.needs_device_code ? KF_DOES_NOT_PASS : KF_PASSES;
    if (tally.blocker == KF_VERDICT_UNKNOWN && !(policy.denied & 1U << KF_VERDICT_UNKNOWN))
        return KF_CANNOT_TELL;
    return tally.blocker == KF_VERDICT_NONE ? KF_PASSES : KF_DOES_NOT_PASS;
}
