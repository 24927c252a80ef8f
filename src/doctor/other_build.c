#include "doctor/other_build.h"

#include "packages/version.h"
#include "target/versions.h"
#include "verdict/version_bounds.h"

#include <string.h>

const char *kf_public_version(kf_pool *pool, const char *version) {
    return kf_pool_copy(pool, version, strcspn(version, "+"));
}

/* Source: the Requires-Dist of their wheels. Later releases accept any newer PyTorch. */
const char *kf_companion_of_torch(kf_pool *pool, const char *companion, const char *torch_version) {
    const bool is_vision = strcmp(companion, "torchvision") == 0;
    const long minor = kf_version_part(torch_version, 1);
    const long fix = kf_version_part(torch_version, 2) + (minor == 0);
    if (!kf_version_meets(torch_version, is_vision ? ">=2,<=2.14.0" : ">=2,<=2.11.0") ||
        strstr(torch_version, "dev"))
        return companion;
    return kf_compose(pool, "%s==%d.%ld.%ld", companion, is_vision ? 0 : 2, is_vision ? minor + 15 : minor,
                      fix);
}

const char *kf_torch_index(kf_pool *pool, const char *variant, const char *version) {
    return kf_compose(pool, "https://download.pytorch.org/whl/%s%s", strstr(version, "dev") ? "nightly/" : "",
                      variant);
}

/* Source: cuDNN's release notes. PyTorch's builds for those GPUs stay on 9.10 too. */
const char *kf_cudnn_for(const kf_setups *setups) {
    for (size_t i = 0; i < setups->count; i++)
        if (setups->items[i].gpu.target.kind == KF_CODE_SASS && setups->items[i].gpu.target.arch < 75)
            return "nvidia-cudnn-cu12<9.11";
    return NULL;
}

static void add_companion(kf_pool *pool, kf_words *packages, const char *name, const char *installed,
                          const kf_wish *wish, const kf_suited_build *pick) {
    if (!installed)
        return;
    const char *matching = kf_companion_of_torch(pool, name, pick->version);
    const bool accepts_any_torch =
        kf_version_meets(installed, strcmp(name, "torchvision") == 0 ? ">=0.29.1" : ">=2.11");
    const bool keeps = matching == name && strcmp(pick->version, wish->version) == 0 &&
                       (accepts_any_torch || strstr(installed, "dev"));
    KF_APPEND(pool, *packages,
              keeps ? kf_compose(pool, "%s==%s", name, kf_public_version(pool, installed)) : matching);
}

static const kf_step *torch_steps(kf_pool *pool, const kf_wish *wish, const kf_present *present,
                                  const kf_suited_build *pick) {
    kf_words packages = {0};
    KF_APPEND(pool, packages, kf_compose(pool, "torch==%s", pick->version));
    add_companion(pool, &packages, "torchvision", present->torchvision, wish, pick);
    add_companion(pool, &packages, "torchaudio", present->torchaudio, wish, pick);
    return kf_step_new(pool, (kf_step){KF_STEP_REPLACE, packages,
                                       .index = pick->is_on_pypi ? NULL
                                                                 : kf_torch_index(pool, pick->build->variant,
                                                                                  pick->version)});
}

/* The extra "cuda" of ONNX Runtime 1.27 names packages that do not exist, so no installer can resolve it. */
static bool has_broken_extra(const kf_suited_build *pick) {
    return pick->build->family == KF_FAMILY_ONNX_RUNTIME && kf_version_meets(pick->version, "==1.27.*");
}

/* The extras that bring NVIDIA's libraries, from the release that first has them. */
static const char *extras_of(const kf_suited_build *pick) {
    if (has_broken_extra(pick))
        return "[cudnn]";
    switch (pick->build->cuda ? pick->build->family : KF_FAMILY_OTHER) {
    case KF_FAMILY_TENSORFLOW: return "[and-cuda]";
    case KF_FAMILY_CUPY: return kf_version_meets(pick->version, ">=14") ? "[ctk]" : "";
    case KF_FAMILY_ONNX_RUNTIME: return kf_version_meets(pick->version, ">=1.21") ? "[cuda,cudnn]" : "";
    default: return "";
    }
}

/* Builds under other names share their files, so the old ones go first. */
static const kf_step *renamed_steps(kf_pool *pool, const kf_wish *wish, const kf_present *present,
                                    const kf_suited_build *pick) {
    const kf_build *build = pick->build;
    const bool is_jax = build->family == KF_FAMILY_JAX;
    kf_words packages = {0};
    kf_words obsolete = {0};
    KF_APPEND(pool, packages,
              is_jax ? kf_compose(pool, "jax[%s]==%s", build->variant, pick->version)
                     : kf_compose(pool, "%s%s==%s", build->variant, extras_of(pick), pick->version));
    if (has_broken_extra(pick))
        KF_APPEND(pool, packages, "cuda-toolkit[cudart,nvrtc,cufft,curand]==13.*");
    if (build->family != KF_FAMILY_CUPY && build->cuda / 1000 == 12 && kf_cudnn_for(wish->setups))
        KF_APPEND(pool, packages, kf_cudnn_for(wish->setups));
    for (size_t i = 0; i < present->distributions.count; i++)
        if (!kf_list_matches("jax jaxlib", present->distributions.items[i]))
            KF_APPEND(pool, obsolete, present->distributions.items[i]);
    return kf_then(pool, kf_step_for_all(pool, KF_STEP_UNINSTALL, &obsolete),
                   kf_step_for_all(pool, KF_STEP_INSTALL, &packages));
}

static kf_cure without_a_build(kf_pool *pool, const kf_wish *wish) {
    kf_setups updated = {0};
    for (size_t i = 0; i < wish->setups->count; i++)
        KF_APPEND(pool, updated, (kf_setup){.gpu = wish->setups->items[i].gpu});
    kf_wish later = *wish;
    later.setups = &updated;
    const kf_suited_build pick = kf_choose_build(&later);
    const kf_target gpu = updated.count ? updated.items[0].gpu.target : (kf_target){0};
    if (pick.build && pick.build->cuda)
        return (kf_cure){"No published build runs on this GPU under this driver. Under a newer one, kernfit "
                         "doctor names a build.",
                         kf_step_to_driver(pool, gpu, pick.build->cuda)};
    return (kf_cure){
        kf_compose(
            pool, "kernfit knows of no published build for this GPU%s. %s",
            wish->python ? kf_compose(pool, " and Python 3.%d", wish->python) : "",
            gpu.kind == KF_CODE_AMD
                ? "AMD's own packages and images for ROCm may have one; otherwise build it from source."
                : "Build it from source, or use a container image made for this machine."),
        NULL};
}

static kf_cure best_build(kf_pool *pool, const kf_wish *wish, const kf_present *present) {
    /* Sources: the installation pages of both. TensorFlow had such builds until 2.10. */
    if (wish->is_windows && (wish->family == KF_FAMILY_JAX || wish->family == KF_FAMILY_TENSORFLOW))
        return (kf_cure){
            "It has no GPU build for Windows. Install it under WSL2, which uses the same driver.", NULL};
    const kf_suited_build pick = kf_choose_build(wish);
    if (!pick.build)
        return without_a_build(pool, wish);
    const int cuda = pick.build->cuda;
    const char *platform = !cuda ? "ROCm"
                           : wish->family == KF_FAMILY_TORCH
                               ? kf_compose(pool, "CUDA " KF_CUDA_FORMAT, KF_CUDA_PARTS(cuda))
                               : kf_compose(pool, "CUDA %d", cuda / 1000);
    return (kf_cure){
        strcmp(pick.version, wish->version) == 0
            ? kf_compose(pool, "Install the same release, built for %s.", platform)
            : kf_compose(pool, "Install release %s, built for %s.", pick.version, platform),
        (wish->family == KF_FAMILY_TORCH ? torch_steps : renamed_steps)(pool, wish, present, &pick)};
}

kf_cure kf_other_build(kf_pool *pool, const kf_wish *wish, const kf_present *present) {
    kf_wish whole = *wish;
    whole.unwanted = present->torchaudio ? kf_companion_named("torchaudio")->lacks_builds : NULL;
    kf_cure cure = best_build(pool, &whole, present);
    const char *note = kf_past_builds_note(pool, wish->family, wish->version);
    cure.fix = note ? kf_compose(pool, "%s %s", cure.fix, note) : cure.fix;
    return cure;
}
