/* The command that repairs a file, where that would cure it. */
#include "advice/advice.h"

#include "target/versions.h"
#include "verdict/remedy.h"

#include <stdlib.h>

static kf_status find_what_helps(const kf_judgement *judgement, bool *compiles, bool *recompresses) {
    kf_remedy *remedies = calloc(kf_module_count(judgement) + 1, sizeof *remedies);
    bool cures = false;
    const kf_status status =
        remedies ? kf_find_remedies(judgement, remedies, &cures) : KF_FAIL_MEMORY(judgement->error);
    for (size_t i = 0; status == KF_OK && cures && i < kf_module_count(judgement); i++) {
        *recompresses |= remedies[i].kind == KF_REMEDY_RECOMPRESS;
        *compiles |= remedies[i].kind == KF_REMEDY_COMPILE || remedies[i].kind == KF_REMEDY_LINK;
    }
    free(remedies);
    return status;
}

void kf_advise_repair(kf_adviser *adviser) {
    const kf_judgement *judgement = adviser->judgement;
    const kf_reasons curable = KF_BIT(KF_REASON_PTX_TOO_NEW) | KF_BIT(KF_REASON_COMPRESSION_TOO_NEW) |
                               KF_BIT(KF_REASON_JIT_DISABLED) | KF_BIT(KF_REASON_JIT_COMPILER_MISSING);
    if (!judgement->repair_path || judgement->verdict <= KF_VERDICT_NATIVE ||
        (judgement->reasons & ~curable) || adviser->status != KF_OK)
        return;
    bool compiles = false;
    bool recompresses = false;
    adviser->status = find_what_helps(judgement, &compiles, &recompresses);
    if (!compiles && !recompresses)
        return;
    char gpu[KF_TARGET_NAME_SIZE];
    kf_text command = {0};
    kf_text_add(&command, "kernfit repair ");
    kf_text_add_shell_path(&command, judgement->repair_path);
    kf_text_add(&command, " --gpu %s", kf_gpu_capability(&judgement->gpu, gpu));
    if (judgement->driver_is_given)
        kf_text_add(&command, " --driver " KF_CUDA_FORMAT, KF_CUDA_PARTS(judgement->driver.cuda));
    kf_text_add(&command, " --in-place");
    kf_text_add(
        &adviser->text, "%s %s: %s",
        judgement->verdict == KF_VERDICT_JIT ? "To start faster with this build," : "Or keep this build, and",
        compiles ? "compile its PTX ahead of time" : "store its code without zstd", kf_text_string(&command));
    adviser->text.failed |= !(adviser->result->repair_command = kf_text_take(&command));
    kf_adviser_end_into(adviser, KF_ADVICE_FIX, &adviser->result->repair_offer);
}
