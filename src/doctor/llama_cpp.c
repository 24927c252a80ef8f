/* llama.cpp, and the other programs that are built on ggml. People build them from their source. */
#include "doctor/hooks.h"

#include "doctor/cures.h"

static const char *ggml_options(kf_examination *exam) {
    const char *list = kf_architectures_for(exam, KF_TOOL_CMAKE);
    return kf_compose(exam->pool, "-DGGML_%s=ON%s%s", kf_is_for_amd(exam) ? "HIP" : "CUDA",
                      !*list                ? ""
                      : kf_is_for_amd(exam) ? " -DGPU_TARGETS="
                                            : " -DCMAKE_CUDA_ARCHITECTURES=",
                      list);
}

kf_cure kf_rebuild_llama_cpp(kf_examination *exam, const kf_examined *examined) {
    const kf_step step = {.variable = "CMAKE_ARGS", .value = ggml_options(exam)};
    return (kf_cure){kf_rebuild_in_words(exam), kf_step_to_rebuild(exam, examined->package, step)};
}

kf_cure kf_rebuild_ggml(kf_examination *exam, const kf_examined *examined) {
    (void)examined;
    return (kf_cure){
        kf_compose(exam->pool, "%s Give CMake %s.", kf_rebuild_in_words(exam), ggml_options(exam)), NULL};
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
