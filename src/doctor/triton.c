/* Triton brings its own ptxas, unless a variable names another. */
#include "doctor/hooks.h"

#include "base/words.h"
#include "doctor/compiler_faults.h"
#include "packages/compilers.h"
#include "packages/python.h"
#include "packages/version.h"

#include <string.h>

enum { FIRST_BLACKWELL = 100 };

/* From which capability on Triton uses its second ptxas. Its source says so in the body of get_ptxas. */
static int second_ptxas_from(const kf_examination *exam, const char *site) {
    const char *source = kf_peek(exam, site, "triton/backends/nvidia/compiler.py");
    const char *body = strstr(source, "def get_ptxas(");
    const char *rest = body ? strpbrk(body + strcspn(body, "\n"), "<>") : NULL;
    int capability = FIRST_BLACKWELL;
    if (rest && (rest += strspn(rest, "<>= ")))
        kf_skip_number(&rest, &capability);
    return capability;
}

static kf_cure other_ptxas_for_triton(kf_examination *exam, const kf_package *triton, const kf_setup *setup,
                                      const char *variable) {
    kf_pool *pool = exam->pool;
    /* Sources: Triton's release notes, and its check of the version of ptxas. */
    if (setup->gpu.target.arch >= FIRST_BLACKWELL && kf_version_meets(triton->version, "<3.3"))
        return (kf_cure){triton->is_required
                             ? "Triton knows this GPU from 3.3 on, which comes with PyTorch 2.7."
                             : "Triton knows this GPU from 3.3 on.",
                         triton->is_required ? NULL : kf_step_for(pool, KF_STEP_UPGRADE, triton->title)};
    kf_span span = kf_suitable_compilers(setup);
    span.newest =
        kf_tighter_bound(span.newest, kf_version_meets(triton->version, "<3.5") ? KF_LAST_CUDA_12 : 0);
    const char *fix = kf_compose(pool, "Set %s to a ptxas that suits this GPU and driver.", variable);
    const kf_words found = kf_ptxas_everywhere(pool, &exam->location->system, exam->location->prefix);
    const bool runs_here = !exam->processor || exam->processor == kf_this_host_processor();
    for (size_t i = 0; runs_here && i < found.count; i++) {
        const int version = kf_compiler_version(exam->location->system.tree, found.items[i]);
        if (version && kf_is_among_compilers(span, version))
            return (kf_cure){fix, kf_step_to_set(pool, variable, kf_real_path_in(exam, found.items[i]))};
    }
    const char *folder;
    const char *wheel = kf_ptxas_wheel(pool, span, &folder);
    if (!wheel)
        return (kf_cure){fix, NULL};
    const char *path = kf_compose(pool, "%s/%s/bin/ptxas", kf_real_path_in(exam, triton->site), folder);
    return (kf_cure){
        fix, kf_then(pool, kf_step_for(pool, KF_STEP_INSTALL, wheel), kf_step_to_set(pool, variable, path))};
}

void kf_check_ptxas_of_triton(kf_examination *exam, kf_examined *examined, const kf_setup *setup) {
    kf_pool *pool = exam->pool;
    const kf_package *triton = examined->package;
    const kf_words own = kf_ptxas_of_triton(pool, exam->location->system.tree, triton->site);
    const bool uses_second = own.count > 1 && setup->gpu.target.arch >= second_ptxas_from(exam, triton->site);
    const char *variable = uses_second ? "TRITON_PTXAS_BLACKWELL_PATH" : "TRITON_PTXAS_PATH";
    const char *chosen = kf_setting(exam, variable);
    kf_compiler it = {kf_compose(pool, "The ptxas in %s", variable),
                      chosen ? kf_compiler_version(exam->location->system.tree, chosen) : 0, setup};
    if (!it.version && own.count)
        it = (kf_compiler){"Its ptxas",
                           kf_compiler_version(exam->location->system.tree, own.items[uses_second]), setup};
    /* PyTorch needs Triton only for torch.compile. */
    if (kf_is_unsuited(&it))
        kf_report_compiler(exam, examined, &it, !kf_framework_that_brought(exam, examined),
                           other_ptxas_for_triton(exam, triton, setup, variable));
}
