/* llama.cpp, and the other programs that are built on ggml. People build them from their source. */
#include "doctor/hooks.h"

#include "doctor/cures.h"

static const char *ggml_options(kf_examination *exam, const kf_package *package) {
    const char *list = kf_architectures_for(exam, KF_TOOL_CMAKE);
    const char *older =
        kf_is_for_amd(exam) ? kf_rebuild_of(package)->hip_option : kf_rebuild_of(package)->cuda_option;
    return kf_compose(exam->pool, "-D%s=ON%s%s",
                      older                 ? older
                      : kf_is_for_amd(exam) ? "GGML_HIP"
                                            : "GGML_CUDA",
                      !*list                ? ""
                      : kf_is_for_amd(exam) ? " -DGPU_TARGETS="
                                            : " -DCMAKE_CUDA_ARCHITECTURES=",
                      list);
}

kf_cure kf_rebuild_llama_cpp(kf_examination *exam, const kf_examined *examined) {
    kf_step step = {0};
    KF_APPEND(exam->pool, step.settings, "CMAKE_ARGS");
    KF_APPEND(exam->pool, step.settings, ggml_options(exam, examined->package));
    return (kf_cure){kf_rebuild_in_words(exam),
                     kf_step_to_rebuild(&exam->inventory, examined->package, step)};
}

kf_cure kf_rebuild_ggml(kf_examination *exam, const kf_examined *examined) {
    return (kf_cure){kf_compose(exam->pool, "%s Give CMake %s.", kf_rebuild_in_words(exam),
                                ggml_options(exam, examined->package)),
                     NULL};
}

kf_cure kf_other_ollama(kf_examination *exam, const kf_examined *examined) {
    (void)examined;
    const char *maker = kf_is_for_amd(exam) ? "rocm" : "cuda";
    return (kf_cure){
        kf_compose(exam->pool,
                   "It opens its back ends from lib/ollama. Install the official release, or your "
                   "system's package with the one for this GPU, such as ollama-%s.",
                   maker),
        NULL};
}
