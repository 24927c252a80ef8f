/* Builds that cannot use a GPU. */
#include "doctor/checks.h"

#include "doctor/hooks.h"
#include "packages/means.h"

#include <string.h>

static bool has_device_code(const kf_examination *exam, const kf_examined *examined) {
    for (size_t i = 0; i < examined->linkage.links.count; i++)
        if (kf_list_matches("libcudart* libcublas* libamdhip64*", examined->linkage.links.items[i].name))
            return true;
    return examined->package->is_folder && exam->survey.files.count;
}

bool kf_is_cpu_only(const kf_examination *exam, const kf_examined *examined) {
    const kf_package *package = examined->package;
    /* A file that is damaged may have been the one with the GPU code. */
    if (!(package->framework || examined->was_named || kf_has_cuda_variant(package)) || package->means ||
        kf_facts_of(package)->is_compiler || package->has_gpu_files || kf_first_damaged(package))
        return false;
    if (!package->framework)
        return !has_device_code(exam, examined);
    const kf_companion *companion = kf_companion_named(package->name);
    kf_question_hook *states_a_gpu = kf_hooks_of(package)->states_a_gpu;
    return !(companion && companion->borrows_kernels) && !(states_a_gpu && states_a_gpu(exam, package));
}

static bool has_other_back_end(const kf_examination *exam, const kf_package *package) {
    const kf_assets assets = kf_assets_of(&exam->inventory, package);
    for (size_t i = 0; i < assets.count; i++)
        if (kf_list_matches("*vulkan* *sycl* *opencl* *migraphx* libtorch_xpu* torch_xpu* DirectML*",
                            kf_file_name(assets.items[i]->path)))
            return true;
    return false;
}

/* The builds of a framework's own index have a + in their version. */
static bool is_from_pypi_for_windows(const kf_examination *exam, const kf_package *package) {
    return exam->inventory.is_windows && kf_facts_of(package)->index && !package->conda_name &&
           !strchr(package->version, '+');
}

void kf_check_cpu_only(kf_examination *exam, kf_examined *examined) {
    const kf_package *package = examined->package;
    if (!kf_is_cpu_only(exam, examined))
        return;
    const bool needs_plug_in = kf_facts_of(package)->needs_plug_in;
    if (has_other_back_end(exam, package)) {
        kf_remark(examined, KF_HEALTH_UNKNOWN,
                  "It reaches the GPU by other means than CUDA or HIP, which kernfit does not check.");
        examined->is_settled = true;
    } else if (package->framework && !needs_plug_in && !kf_assets_of(&exam->inventory, package).count &&
               package->lacks_record) {
        kf_remark(examined, KF_HEALTH_UNKNOWN, "Its metadata does not say which files are its own.");
        examined->is_settled = true;
    } else {
        kf_add_finding(exam, examined,
                       (kf_finding){KF_FINDING_CPU_ONLY, examined->was_named,
                                    needs_plug_in ? "No CUDA or ROCm plug-in is installed."
                                    : is_from_pypi_for_windows(exam, package)
                                        ? "This is a CPU-only build, as PyPI gives it for Windows."
                                    : package->framework || kf_has_cuda_variant(package)
                                        ? "This is a CPU-only build, without CUDA or ROCm."
                                        : "It has no CUDA or HIP code, and links with no GPU library.",
                                    .cure = kf_cure_by_other_build(exam, examined)});
    }
}
