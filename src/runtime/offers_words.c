/* Why nothing on offer can be used. */
#include "advice/reasons.h"
#include "runtime/offers.h"
#include "runtime/startup.h"
#include "target/versions.h"
#include "verdict/target_set.h"

#include <stdlib.h>

/* The error's message must keep room for the JIT's log. */
enum { CANDIDATES_NAMED = 4 };

static void add_needs(const kf_offers *ranked, kf_text *text) {
    char name[KF_TARGET_NAME_SIZE];
    kf_text_add_gpu_model(text, &ranked->gpu);
    kf_text_add(text, " needs machine code for %s", kf_target_name(ranked->gpu.target, name));
    if (ranked->gpu.target.kind != KF_CODE_SASS || ranked->refuse_jit)
        return;
    kf_text_add(text, ", or PTX for compute_%d or lower", ranked->gpu.target.arch);
    if (ranked->driver.cuda) {
        const int ptx = kf_release_of_cuda(ranked->driver.cuda)->ptx;
        kf_text_add(text, " in a version up to %d.%d", ptx / 10, ptx % 10);
    }
}

static void add_holdings(const kf_offers *ranked, kf_text *text) {
    kf_target_set targets = {0};
    for (size_t i = 0; i < ranked->binaries.count; i++) {
        const kf_contents *contents = &ranked->binaries.items[i]->contents;
        text->failed |= !kf_target_set_add_images(&targets, contents->images.items, contents->images.count);
    }
    kf_text_add_targets(text, &targets);
    free(targets.items);
}

static void add_obstacle(const kf_offers *ranked, const kf_candidate *candidate, kf_text *text) {
    const int ptx = kf_binary_image(candidate->binary, candidate->pick.image)->ptx_version;
    switch (kf_first_reason(candidate->objections)->reason) {
    case KF_REASON_COMPRESSION_TOO_NEW:
        kf_text_add(text, "is compressed with zstd, which the driver cannot read");
        break;
    case KF_REASON_CODE_TOO_NEW: kf_text_add(text, "is from a newer CUDA than the driver's"); break;
    case KF_REASON_JIT_DISABLED:
        kf_text_add(text, "needs the JIT, which %s",
                    ranked->refuse_jit ? "the program refuses" : "is turned off");
        break;
    case KF_REASON_JIT_COMPILER_MISSING: kf_text_add(text, "needs the JIT, which is not installed"); break;
    case KF_REASON_PTX_TOO_NEW:
        kf_text_add(text, "is PTX %d.%d, too new for the driver", ptx / 10, ptx % 10);
        break;
    case KF_REASON_JIT_FORCED: kf_text_add(text, "is hidden because the JIT is forced"); break;
    default: kf_text_add(text, "was refused by the driver with error %d", candidate->cuda_error); break;
    }
}

void kf_offers_explain(const kf_offers *ranked, kf_text *text) {
    kf_text_add(text, "no image can be used: ");
    add_needs(ranked, text);
    kf_text_add(text, ". On offer: ");
    add_holdings(ranked, text);
    const size_t count = ranked->candidates.count;
    for (size_t i = 0; i < KF_MIN(count, CANDIDATES_NAMED); i++) {
        const kf_candidate *candidate = &ranked->candidates.items[i];
        char name[KF_TARGET_NAME_SIZE];
        kf_text_add(text, "%s%s in offer %zu ", i ? "; " : ". Of those that fit, ",
                    kf_target_name(candidate->pick.target, name), candidate->pick.offer);
        add_obstacle(ranked, candidate, text);
    }
    if (count > CANDIDATES_NAMED)
        kf_text_add(text, "; and %zu more fare no better", count - CANDIDATES_NAMED);
}
