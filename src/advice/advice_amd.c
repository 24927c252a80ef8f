/* What can be set so that AMD code loads as it is: a feature, or ROCm's override of the processor. */
#include "advice/advice.h"

#include "target/amd.h"
#include "verdict/fit.h"

enum { FIRST_RDNA = 0x1010, FIRST_RDNA_2 = 0x1030 };

/* Whether every module that counts would load on such a GPU. */
static bool would_run(const kf_adviser *adviser, kf_target gpu) {
    const kf_judgement *judgement = adviser->judgement;
    for (size_t i = 0; i < kf_module_count(judgement); i++) {
        const kf_outcome outcome = judgement->states[i].outcome;
        if ((outcome == KF_OUTCOME_MISSING || kf_outcome_loads(outcome)) &&
            kf_choose(kf_module_at(judgement, i), kf_images_of(judgement, i), gpu, &judgement->driver)
                    .verdict == KF_VERDICT_FAILS)
            return false;
    }
    return true;
}

static uint8_t switched(uint8_t feature) {
    return feature == KF_FEATURE_ANY ? feature : KF_FEATURE_ON + KF_FEATURE_OFF - feature;
}

static void add_xnack(kf_text *text, kf_target wanted) {
    if (wanted.xnack == KF_FEATURE_OFF)
        kf_text_add(text, "turn xnack off with HSA_XNACK=0");
    else
        kf_text_add(text, "turn xnack on with HSA_XNACK=1%s",
                    kf_amd_switches_xnack_per_process(wanted.arch) ? ""
                                                                   : ", after booting with amdgpu.noretry=0");
}

static void add_sramecc(kf_text *text, kf_target wanted) {
    kf_text_add(text, "%s",
                wanted.sramecc == KF_FEATURE_OFF
                    ? "turn sramecc off by booting with amdgpu.ras_enable=0"
                    : "turn sramecc on by booting without amdgpu.ras_enable=0, if this card has ECC");
}

bool kf_advise_amd_features(kf_adviser *adviser) {
    enum { XNACK = 1, SRAMECC = 2 };
    const kf_target gpu = adviser->judgement->gpu.target;
    for (int changes = XNACK; adviser->unfit_modules && changes <= (XNACK | SRAMECC); changes++) {
        kf_target wanted = gpu;
        wanted.xnack = changes & XNACK ? switched(gpu.xnack) : gpu.xnack;
        wanted.sramecc = changes & SRAMECC ? switched(gpu.sramecc) : gpu.sramecc;
        /* The kernel keeps xnack off from RDNA on. */
        const bool is_possible = gpu.arch < FIRST_RDNA || wanted.xnack != KF_FEATURE_ON;
        if (!is_possible || !would_run(adviser, wanted))
            continue;
        kf_adviser_label_fix(adviser);
        if (changes & XNACK)
            add_xnack(&adviser->text, wanted);
        kf_text_add(&adviser->text, "%s", changes == (XNACK | SRAMECC) ? ", and " : "");
        if (changes & SRAMECC)
            add_sramecc(&adviser->text, wanted);
        kf_text_add(&adviser->text, ".");
        kf_adviser_end_into(adviser, KF_ADVICE_FIX, &adviser->result->feature_switch);
        return true;
    }
    return false;
}

static bool has_larger_register_file(int arch) {
    return arch == 0x1100 || arch == 0x1101 || arch == 0x1151;
}

/* How unlike a processor another is, whose code it may run; -1 when that is too unlike to suggest. A later
 * processor has instructions that an earlier one lacks, except within one line of RDNA 2 or newer. So does
 * gfx906. */
static int distance(int arch, int other) {
    const bool is_same_line = arch >> 4 == other >> 4;
    if (arch == other || !kf_amd_may_pass_for(arch, other) || other == 0x906 ||
        (other > arch && !(is_same_line && arch >= FIRST_RDNA_2)))
        return -1;
    return 64 * !is_same_line + 16 * (has_larger_register_file(arch) != has_larger_register_file(other)) +
           (other & 0xf);
}

void kf_advise_amd_override(kf_adviser *adviser) {
    const kf_target gpu = adviser->judgement->gpu.target;
    kf_target best = {0};
    for (int arch = kf_amd_next_processor(0); adviser->unfit_modules && arch;
         arch = kf_amd_next_processor(arch)) {
        kf_target claimed = gpu;
        claimed.arch = arch;
        const int away = distance(gpu.arch, arch);
        if (away >= 0 && (!best.arch || away < distance(gpu.arch, best.arch)) && would_run(adviser, claimed))
            best = (kf_target){.kind = KF_CODE_AMD, .arch = arch};
    }
    char name[KF_TARGET_NAME_SIZE];
    if (best.arch)
        kf_text_add(&adviser->text,
                    "Or set HSA_OVERRIDE_GFX_VERSION=%x.%d.%d, so that the GPU passes for %s. That is "
                    "unofficial: it often works, but kernels may crash or give wrong results.",
                    KF_AMD_VERSION_PARTS(best.arch), kf_target_name(best, name));
    kf_adviser_end_into(adviser, KF_ADVICE_FIX, &adviser->result->workarounds);
    if (kf_amd_is_integrated(gpu.arch))
        kf_text_add(
            &adviser->text,
            "Or, if the machine also has an AMD card, hide this integrated GPU with ROCR_VISIBLE_DEVICES.");
    kf_adviser_end_into(adviser, KF_ADVICE_FIX, &adviser->result->workarounds);
}
