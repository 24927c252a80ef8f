#include "doctor/verdict_words.h"

#include "advice/reasons.h"
#include "target/words.h"

#include <string.h>

static bool offers_repair(const kf_advice *advice) {
    return advice->kind == KF_ADVICE_FIX && strstr(advice->text, "kernfit repair ");
}

const char *kf_advice_as_text(kf_pool *pool, const kf_result *result, kf_advice_kind kind) {
    kf_text text = {0};
    const kf_advice *advice;
    for (size_t i = 0; (advice = kf_result_advice(result, i)); i++) {
        const char *sentence = advice->text;
        if (advice->kind != kind || offers_repair(advice))
            continue;
        const bool had_label = kf_skip_word(&sentence, "fix: ") && *sentence >= 'a' && *sentence <= 'z';
        kf_text_add(&text, "%s%c%s", text.size ? " " : "", had_label ? *sentence - 'a' + 'A' : *sentence,
                    sentence + 1);
    }
    return kf_pool_take(pool, &text);
}

kf_finding_kind kf_kind_of_failure(const kf_result *result) {
    const kf_reasons of_machine = KF_BIT(KF_REASON_JIT_DISABLED) | KF_BIT(KF_REASON_JIT_FORCED) |
                                  KF_BIT(KF_REASON_JIT_COMPILER_MISSING);
    if (result->reasons & KF_BIT(KF_REASON_WRONG_PROCESSOR))
        return KF_FINDING_WRONG_PROCESSOR;
    if (result->reasons & of_machine)
        return KF_FINDING_MACHINE;
    const bool driver_would_do = (result->reasons & kf_reasons_of_class(KF_CLASS_OLD_DRIVER)) &&
                                 !(result->reasons & kf_reasons_of_class(KF_CLASS_NO_CODE));
    return driver_would_do ? KF_FINDING_DRIVER_TOO_OLD : KF_FINDING_NO_CODE;
}
