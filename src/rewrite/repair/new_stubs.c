#include "rewrite/repair/new_code.h"

#include "formats/stub.h"
#include "support/demangle.h"
#include "verdict/kernels.h"

#include <stdlib.h>

static kf_status works_in_old_image(const kf_plan *plan, size_t module, const char *wanted, bool *works,
                                    kf_error *error) {
    const kf_module *about = kf_plan_module(plan, module);
    for (size_t i = 0; i < about->image_count && !*works; i++) {
        const kf_image_summary *summary;
        KF_TRY(kf_binary_summary(plan->binary, about->first_image + i, &summary, error));
        size_t kernel = 0;
        KF_FOR_EACH_KERNEL (name, summary)
            *works |= summary->bodies[kernel++] == KF_BODY_WORKS && strcmp(name, wanted) == 0;
    }
    return KF_OK;
}

typedef struct stubs {
    size_t count;
    const char *first;
} stubs;

static kf_status count_stubs(const kf_plan *plan, size_t module, const kf_image_summary *summary,
                             stubs *found, kf_error *error) {
    size_t kernel = 0;
    KF_FOR_EACH_KERNEL (name, summary) {
        const kf_body body = (kf_body)summary->bodies[kernel++];
        bool works_elsewhere = false;
        if (kf_body_is_idle(body) && !kf_body_is_stub_alone(body))
            KF_TRY(works_in_old_image(plan, module, name, &works_elsewhere, error));
        if (kf_is_stub(body, works_elsewhere) && found->count++ == 0)
            found->first = name;
    }
    return KF_OK;
}

kf_status kf_warn_of_new_stubs(const kf_plan *plan, const kf_plan *written, kf_text *warning,
                               kf_error *error) {
    stubs found = {0};
    for (size_t m = 0; m < kf_plan_module_count(plan); m++) {
        const kf_module *now = kf_plan_module(written, kf_written_module(plan, m, written));
        for (size_t i = kf_plan_module(plan, m)->image_count; i < now->image_count; i++) {
            const kf_image_summary *summary;
            KF_TRY(kf_binary_summary(written->binary, now->first_image + i, &summary, error));
            KF_TRY(count_stubs(plan, m, summary, &found, error));
        }
    }
    if (!found.first)
        return KF_OK;
    char *readable = kf_demangle(found.first);
    kf_text_add(warning, "%s", warning->size ? " " : "");
    kf_text_add_count(warning, found.count, "new kernel");
    kf_text_add(warning,
                " came out as a stub, such as %.200s. The PTX has no body for %s, so the JIT would do no "
                "better; only a rebuild can.",
                readable ? readable : found.first, found.count == 1 ? "it" : "them");
    free(readable);
    return kf_demangle_status(error);
}
