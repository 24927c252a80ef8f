#include "doctor/repair_offer.h"

#include "advice/result.h"

void kf_repair_offer_add(kf_pool *pool, kf_repair_offer *offer, const char *path, const kf_result *result) {
    const char *options = result ? kf_full_result_of(result)->repair_options : NULL;
    offer->leaves_a_failure |= !options && result && result->verdict >= KF_VERDICT_PARTIAL;
    if (!options)
        return;
    offer->options = options;
    kf_pool_add_once(pool, &offer->paths, path);
}

const char *kf_offer_of_repair(kf_pool *pool, const kf_repair_offer *offer) {
    if (!offer->paths.count || offer->leaves_a_failure)
        return NULL;
    kf_text text = {0};
    kf_text_add(&text, "Or keep this build, and repair it for this machine: kernfit repair ");
    for (size_t i = 0; i < offer->paths.count; i++) {
        kf_text_add_shell_word(&text, offer->paths.items[i]);
        kf_text_add(&text, " ");
    }
    kf_text_add(&text, "%s", offer->options);
    return kf_pool_take(pool, &text);
}
