#include "doctor/hooks.h"

#include "doctor/cures.h"

/* The first row that fits counts. It gives a family, the names of distributions, or files in a plain folder.
 */
static const struct {
    kf_family family;
    const char *names, *files;
    kf_hooks hooks;
} rows[] = {
    {KF_FAMILY_TORCH, .hooks = {.states_a_gpu = kf_torch_states_a_gpu,
                                .other_build = kf_other_torch,
                                .check_tools = kf_check_nvcc_of_torch,
                                .check_extension = kf_check_torch_extension,
                                .match_extension = kf_match_torch_extension,
                                .rebuild_extension = kf_rebuild_torch_extension}},
    {KF_FAMILY_TORCH_COMPANION, .hooks = {.other_build = kf_match_torch_extension}},
    {KF_FAMILY_JAX, .hooks = {.check_versions = kf_check_jax,
                              .check_compiler = kf_check_ptxas_of_xla,
                              .check_tools = kf_check_libdevice_of_xla}},
    {KF_FAMILY_TENSORFLOW,
     .hooks = {.check_compiler = kf_check_ptxas_of_xla, .check_tools = kf_check_libdevice_of_xla}},
    {KF_FAMILY_CUPY, .hooks = {.check_tools = kf_check_headers_of_cupy}},
    {KF_FAMILY_TRITON,
     .hooks = {.check_compiler = kf_check_ptxas_of_triton, .check_tools = kf_check_tools_of_triton}},
    {KF_FAMILY_LLAMA_CPP, .hooks = {.other_build = kf_rebuild_llama_cpp}},
    {.names = "bitsandbytes", .hooks = {.check_versions = kf_check_bitsandbytes}},
    {.files = "ollama ollama.exe", .hooks = {.other_build = kf_other_ollama}},
    {.files = "*ggml* llama-* whisper-*", .hooks = {.other_build = kf_rebuild_ggml}},
};

static bool has_file(const kf_package *package, const char *patterns) {
    for (size_t i = 0; patterns && package->is_folder && i < package->assets.count; i++)
        if (kf_list_matches(patterns, kf_file_name(package->assets.items[i]->path)))
            return true;
    return false;
}

const kf_hooks *kf_hooks_of(const kf_package *package) {
    static const kf_hooks none = {0};
    for (size_t i = 0; package && i < KF_COUNT(rows); i++)
        if ((rows[i].family && rows[i].family == kf_family_of(package)) ||
            kf_list_matches(rows[i].names, package->name) || has_file(package, rows[i].files))
            return &rows[i].hooks;
    return &none;
}

kf_cure kf_cure_by_other_build(kf_examination *exam, const kf_examined *examined) {
    const kf_package *package = examined->package;
    const kf_framework *facts = kf_facts_of(package);
    if (package->conda_name)
        return kf_cure_by_conda_build(exam, package);
    if (kf_hooks_of(package)->other_build)
        return kf_hooks_of(package)->other_build(exam, examined);
    if (facts->family && !facts->is_compiler)
        return kf_cure_by_other_wheel(exam, examined, (kf_builds){0});
    if (!facts->is_compiler && (package->metadata || package->locked) && kf_has_other_builds(package->name) &&
        kf_is_from_index(&exam->inventory, package)) {
        const kf_cure published = kf_cure_by_other_wheel(exam, examined, (kf_builds){0});
        if (kf_has_command(published.steps))
            return published;
    }
    if (kf_hooks_of(package->links_with)->rebuild_extension)
        return kf_hooks_of(package->links_with)->rebuild_extension(exam, examined);
    if (facts->gpu_twin && !kf_is_for_amd(exam))
        return (kf_cure){
            kf_compose(exam->pool,
                       "Its GPU build is %s. Check that with kernfit before you replace this one.",
                       facts->gpu_twin),
            NULL};
    return (kf_cure){package->has_gpu_files ? NULL : "Install a build that has GPU support, if there is one.",
                     NULL};
}
