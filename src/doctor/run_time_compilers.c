/* Compilers that a package runs on this machine, and that must suit both the GPU and the driver. */
#include "doctor/examination.h"

#include "advice/flags.h"
#include "loader/gpu_libraries.h"
#include "packages/compilers.h"
#include "packages/python.h"
#include "packages/version.h"
#include "target/versions.h"
#include "target/words.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_CUDA_13 = 13000, LAST_CUDA_12 = 12090, FIRST_BLACKWELL = 100 };

typedef struct compiler {
    const char *name; /* "Its ptxas" */
    int version;
    const kf_setup *setup;
} compiler;

static kf_span suitable_versions(const kf_setup *setup) {
    return kf_toolkits_for_target(setup->gpu.target, &setup->driver);
}

static bool is_within(kf_span span, int version) {
    return version >= span.oldest && (!span.newest || version / 1000 <= span.newest / 1000);
}

static bool is_unsuited(const compiler *it) {
    return it->version && it->setup->gpu.target.kind == KF_CODE_SASS &&
           !is_within(suitable_versions(it->setup), it->version);
}

static void report(kf_examination *exam, kf_examined *examined, const compiler *it, bool is_error,
                   kf_cure cure) {
    const kf_span for_gpu = kf_toolkits_for_gpu(it->setup->gpu.target.arch);
    char capability[KF_TARGET_NAME_SIZE];
    kf_gpu_capability(&it->setup->gpu, capability);
    const bool is_too_old = it->version < for_gpu.oldest;
    const char *why =
        is_too_old ? kf_compose(exam->pool, "cannot target %s. That takes " KF_CUDA_FORMAT, capability,
                                KF_CUDA_PARTS(for_gpu.oldest))
        : !is_within(for_gpu, it->version)
            ? kf_compose(exam->pool, "no longer targets %s", capability)
            : kf_compose(exam->pool, "writes code that a driver for CUDA " KF_CUDA_FORMAT " cannot load",
                         KF_CUDA_PARTS(it->setup->driver.cuda));
    kf_add_finding(exam, examined,
                   (kf_finding){is_too_old ? KF_FINDING_COMPILER_TOO_OLD : KF_FINDING_COMPILER_TOO_NEW,
                                is_error,
                                kf_compose(exam->pool, "%s is from CUDA " KF_CUDA_FORMAT ", which %s.",
                                           it->name, KF_CUDA_PARTS(it->version), why),
                                .cure = cure});
}

/* The wheel with a ptxas in that span, preferring CUDA 12's; NULL when there is none. */
static const char *ptxas_wheel(kf_pool *pool, kf_span span, const char **folder) {
    const bool needs_13 = span.oldest >= FIRST_CUDA_13;
    if (kf_span_is_empty(span) || (span.newest && span.newest < 12000))
        return NULL;
    *folder = needs_13 ? "nvidia/cu13" : "nvidia/cuda_nvcc";
    return kf_compose(pool, "nvidia-cuda-nvcc%s>=" KF_CUDA_FORMAT, needs_13 ? "" : "-cu12",
                      KF_CUDA_PARTS(KF_MAX(span.oldest, 12000)));
}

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
    kf_span span = suitable_versions(setup);
    span.newest = kf_tighter_bound(span.newest, kf_version_meets(triton->version, "<3.5") ? LAST_CUDA_12 : 0);
    const char *fix = kf_compose(pool, "Set %s to a ptxas that suits this GPU and driver.", variable);
    const kf_words found = kf_ptxas_everywhere(pool, &exam->location->system, exam->location->prefix);
    const bool runs_here = !exam->processor || exam->processor == kf_this_host_processor();
    for (size_t i = 0; runs_here && i < found.count; i++) {
        const int version = kf_compiler_version(exam->location->system.tree, found.items[i]);
        if (version && is_within(span, version))
            return (kf_cure){fix, kf_step_to_set(pool, variable, kf_real_path_in(exam, found.items[i]))};
    }
    const char *folder;
    const char *wheel = ptxas_wheel(pool, span, &folder);
    if (!wheel)
        return (kf_cure){fix, NULL};
    const char *path = kf_compose(pool, "%s/%s/bin/ptxas", kf_real_path_in(exam, triton->site), folder);
    return (kf_cure){
        fix, kf_then(pool, kf_step_for(pool, KF_STEP_INSTALL, wheel), kf_step_to_set(pool, variable, path))};
}

static void check_triton(kf_examination *exam, kf_examined *examined, const kf_setup *setup) {
    kf_pool *pool = exam->pool;
    const kf_package *triton = examined->package;
    const kf_words own = kf_ptxas_of_triton(pool, exam->location->system.tree, triton->site);
    const bool uses_second = own.count > 1 && setup->gpu.target.arch >= second_ptxas_from(exam, triton->site);
    const char *variable = uses_second ? "TRITON_PTXAS_BLACKWELL_PATH" : "TRITON_PTXAS_PATH";
    const char *chosen = kf_setting(exam, variable);
    compiler it = {kf_compose(pool, "The ptxas in %s", variable),
                   chosen ? kf_compiler_version(exam->location->system.tree, chosen) : 0, setup};
    if (!it.version && own.count)
        it = (compiler){"Its ptxas", kf_compiler_version(exam->location->system.tree, own.items[uses_second]),
                        setup};
    /* PyTorch needs Triton only for torch.compile. */
    if (is_unsuited(&it))
        report(exam, examined, &it, !kf_torch_that_brought(exam, examined),
               other_ptxas_for_triton(exam, triton, setup, variable));
}

/* XLA looks where its flag says, then in NVIDIA's wheel, then in the toolkits. */
static void check_xla(kf_examination *exam, kf_examined *examined, const kf_setup *setup) {
    kf_pool *pool = exam->pool;
    const kf_package *package = examined->package;
    const int major = kf_cuda_major_of(&exam->inventory, package);
    const char *flags = kf_setting(exam, "XLA_FLAGS");
    const char *flag = flags ? strstr(flags, "xla_gpu_cuda_data_dir=") : NULL;
    kf_words found =
        flag ? kf_tree_glob(pool, kf_tree_of(exam),
                            kf_pool_copy(pool, strchr(flag, '=') + 1, strcspn(strchr(flag, '=') + 1, " ")),
                            "bin/ptxas")
             : (kf_words){0};
    const bool is_flagged = found.count > 0;
    found = found.count ? found
                        : kf_tree_glob(pool, kf_tree_of(exam), package->site,
                                       major >= 13 ? "nvidia/cu13/bin/ptxas" : "nvidia/cuda_nvcc/bin/ptxas");
    found = found.count || !package->conda_name
                ? found
                : kf_tree_glob(pool, kf_tree_of(exam), exam->location->prefix, "bin/ptxas");
    found = found.count ? found : kf_ptxas_of_toolkits(pool, &exam->location->system);
    if (!found.count)
        return;
    const compiler it = {kf_compose(pool, "The ptxas that XLA finds, %s,", found.items[0]),
                         kf_compiler_version(exam->location->system.tree, found.items[0]), setup};
    if (!is_unsuited(&it))
        return;
    kf_span span = suitable_versions(setup);
    span = (kf_span){KF_MAX(span.oldest, major * 1000),
                     kf_tighter_bound(span.newest, major == 12 ? LAST_CUDA_12 : 0)};
    const char *folder;
    const char *wheel = package->conda_name || is_flagged ? NULL : ptxas_wheel(pool, span, &folder);
    report(exam, examined, &it, true,
           (kf_cure){is_flagged ? "Take --xla_gpu_cuda_data_dir out of XLA_FLAGS."
                                : "Install a ptxas that suits this GPU and driver.",
                     wheel ? kf_step_for(pool, KF_STEP_INSTALL, wheel) : NULL});
}

/* The version of a wheel or of the file's name is that of CUDA, and spares reading 100 MB. */
static int version_of_library(const kf_tree *tree, const kf_link *link) {
    const char *stated = link->asset && kf_is_vendor_package(link->asset->owner->name)
                             ? link->asset->owner->version
                             : kf_library_version(kf_file_name(link->path));
    const long major = kf_version_part(stated, 0);
    return major >= 9 && major < 100 && strchr(stated, '.')
               ? (int)(major * 1000 + kf_version_part(stated, 1) % 100 * 10)
               : kf_compiler_version(tree, link->path);
}

static void check_library(kf_examination *exam, kf_examined *examined, const kf_link *link,
                          const kf_setup *setup) {
    kf_pool *pool = exam->pool;
    const bool is_nvrtc = kf_list_matches("libnvrtc.so* nvrtc64_*", link->name);
    const compiler it = {is_nvrtc ? "Its NVRTC" : "Its nvJitLink",
                         version_of_library(exam->location->system.tree, link), setup};
    if (!is_unsuited(&it))
        return;
    const kf_package *owner = link->asset ? link->asset->owner : NULL;
    const kf_framework *framework = examined->package->framework;
    const int needed = suitable_versions(setup).oldest;
    const bool newer_will_do = owner && owner != examined->package && !owner->conda_name &&
                               it.version < needed && needed / 1000 == it.version / 1000;
    kf_cure cure = newer_will_do && kf_family_of(examined->package) != KF_FAMILY_TORCH
                       ? (kf_cure){"Install a newer one.",
                                   kf_step_for(pool, KF_STEP_INSTALL,
                                               kf_compose(pool, "%s>=" KF_CUDA_FORMAT ",<%d", owner->title,
                                                          KF_CUDA_PARTS(needed), needed / 1000 + 1))}
                   : owner && framework ? kf_cure_by_other_build(exam, examined)
                                        : (kf_cure){0};
    if (owner && kf_requirement_broken_by(examined, owner))
        cure = kf_cure_by_requirements(exam, &KF_WORDS(kf_requirement_broken_by(examined, owner)->text));
    cure.fix = cure.fix ? cure.fix : "Use a CUDA that suits this GPU and driver.";
    /* Most packages compile only a few of their kernels this way. CuPy compiles nearly all. */
    report(exam, examined, &it, is_nvrtc && framework && kf_list_matches(framework->opens, "nvrtc"), cure);
}

void kf_check_compilers(kf_examination *exam, kf_examined *examined) {
    const kf_family family = kf_family_of(examined->package);
    const size_t before = exam->diagnosis->findings.count;
    for (size_t s = 0; s < exam->request->setups.count && exam->diagnosis->findings.count == before; s++) {
        const kf_setup *setup = &exam->request->setups.items[s];
        if (family == KF_FAMILY_TRITON)
            check_triton(exam, examined, setup);
        else if (family == KF_FAMILY_JAX || family == KF_FAMILY_TENSORFLOW)
            check_xla(exam, examined, setup);
        for (size_t i = 0; i < examined->linkage.links.count && exam->diagnosis->findings.count == before;
             i++) {
            const kf_link *link = &examined->linkage.links.items[i];
            if (link->path && !link->is_inherited &&
                kf_list_matches("libnvrtc.so* libnvJitLink.so* nvrtc64_*", link->name))
                check_library(exam, examined, link, setup);
        }
    }
}
