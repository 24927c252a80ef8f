/* Kernels that load, and do nothing. */
#include "advice/advice.h"

#include "advice/flags.h"
#include "target/target.h"

enum { FIRST_EXACT_TARGET = 90 };

static kf_target own_target(const kf_adviser *adviser, kf_suffix suffix) {
    return (kf_target){
        .kind = KF_CODE_SASS, .suffix = (uint8_t)suffix, .arch = adviser->judgement->gpu.target.arch};
}

void kf_advise_stub_cause(kf_adviser *adviser) {
    static const char *const effects[] = {
        [KF_BODY_EMPTY] = "returns at once, with no error",
        [KF_BODY_PRINTS] = "only prints a message",
        [KF_BODY_TRAPS] = "traps, with error 719 or 710",
        [KF_BODY_NEEDS_EXACT_TARGET] = "only prints CUTLASS's \"Arch conditional MMA instruction\" error",
    };
    const kf_stubs *stubs = &adviser->judgement->stubs;
    kf_text *text = &adviser->text;
    char name[KF_TARGET_NAME_SIZE];
    kf_text_add_count(text, stubs->names.count, "kernel");
    kf_text_add(text, " %s for this GPU: ", stubs->names.count == 1 ? "is only a stub" : "are only stubs");
    kf_adviser_add_kernels(adviser, (char *const *)stubs->names.items, stubs->names.count);
    kf_text_add(text, ". Built for %s, %s %s.", kf_target_name(stubs->target, name),
                stubs->names.count == 1 ? "it" : "one of them", effects[stubs->body]);
    if (stubs->real.kind != KF_CODE_UNKNOWN)
        kf_text_add(text, " Its real body is in the code for %s.", kf_target_name(stubs->real, name));
    kf_adviser_end(adviser, KF_ADVICE_CAUSE);
}

void kf_advise_stub_fix(kf_adviser *adviser) {
    const kf_stubs *stubs = &adviser->judgement->stubs;
    const int gpu = adviser->judgement->gpu.target.arch;
    const kf_target real = stubs->real;
    const bool has_real = real.kind != KF_CODE_UNKNOWN;
    const bool needs_exact =
        has_real ? real.suffix != KF_SUFFIX_NONE : stubs->body == KF_BODY_NEEDS_EXACT_TARGET;
    const bool was_built_for_gpu =
        stubs->target.arch == gpu && (!needs_exact || stubs->target.suffix == KF_SUFFIX_EXACT);
    kf_text *text = &adviser->text;
    char name[KF_TARGET_NAME_SIZE];
    kf_adviser_label_fix(adviser);
    if (has_real && real.arch != gpu &&
        (real.arch > gpu || was_built_for_gpu || (needs_exact && real.arch / 10 != gpu / 10))) {
        kf_text_add(text, "use a GPU of compute capability %d.%d, or a kernel that was written for this one.",
                    real.arch / 10, real.arch % 10);
    } else if (needs_exact && gpu < FIRST_EXACT_TARGET) {
        kf_text_add(
            text,
            "use a GPU of compute capability 9.0 or newer, and build for its a target, such as sm_90a.");
    } else if (was_built_for_gpu && !has_real) {
        kf_text_add(text, "see which targets its source supports. It may need a newer GPU, or an a target.");
    } else {
        const kf_target target = own_target(adviser, needs_exact ? KF_SUFFIX_EXACT : KF_SUFFIX_NONE);
        kf_text_add(text, "if its source supports %s, rebuild with ", kf_target_name(target, name));
        kf_text_add_flags_for_all_tools(text, target);
    }
    kf_adviser_end(adviser, KF_ADVICE_FIX);
}

void kf_advise_stub_warning(kf_adviser *adviser) {
    const kf_stubs *stubs = &adviser->judgement->stubs;
    if (stubs->verdict || !stubs->lacking_exact_target ||
        adviser->judgement->gpu.target.arch < FIRST_EXACT_TARGET)
        return;
    char name[KF_TARGET_NAME_SIZE];
    kf_text_add(&adviser->text, "Warning: CUTLASS left only an error message in ");
    kf_text_add_count(&adviser->text, stubs->lacking_exact_target, "kernel");
    kf_text_add(&adviser->text, ", for lack of an a target. To use them, rebuild for %s.",
                kf_target_name(own_target(adviser, KF_SUFFIX_EXACT), name));
    kf_adviser_end(adviser, KF_ADVICE_WARNING);
}
