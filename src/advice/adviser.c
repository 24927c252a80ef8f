/* Collects the advice that the other files write. */
#include "advice/advice.h"

#include "base/error.h"

#include <stdlib.h>

void kf_adviser_end(kf_adviser *adviser, kf_advice_kind kind) {
    if (adviser->text.size == 0 && !adviser->text.failed)
        return;
    char *text = kf_text_take(&adviser->text);
    if (!text || !KF_PUSH(adviser->result->advice, (kf_advice){kind, text})) {
        free(text);
        adviser->status = KF_FAIL_MEMORY(adviser->judgement->error);
    }
}

/* The bit that stands for the advice being written. */
static uint64_t next_bit(const kf_adviser *adviser) {
    const size_t index = adviser->result->advice.count;
    return index < 64 ? (uint64_t)1 << index : 0;
}

void kf_adviser_end_into(kf_adviser *adviser, kf_advice_kind kind, uint64_t *set) {
    *set |= adviser->text.size ? next_bit(adviser) : 0;
    kf_adviser_end(adviser, kind);
}

void kf_adviser_label_fix(kf_adviser *adviser) {
    adviser->result->labelled |= next_bit(adviser);
    kf_text_add(&adviser->text, KF_FIX_LABEL);
}
