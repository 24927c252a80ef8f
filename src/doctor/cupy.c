/* CuPy's kernels include cuda_fp16.h, of which it has no copy for CUDA 12.2 and later. */
#include "doctor/hooks.h"

#include "doctor/compiler_files.h"
#include "packages/compilers.h"
#include "packages/version.h"

#define HEADER "include/cuda_fp16.h"

enum { FIRST_WITH_HEADERS = 12020 };

static bool toolkit_has_headers(const kf_examination *exam) {
    kf_pool *pool = exam->pool;
    const char *nvcc = kf_program_on_path(pool, &exam->location->system, exam->location->prefix, "nvcc");
    const char *homes[] = {kf_setting(exam, "CUDA_PATH"), kf_setting(exam, "CUDA_HOME"),
                           nvcc ? kf_pool_folder(pool, kf_pool_folder(pool, nvcc)) : NULL, "/usr/local/cuda"};
    for (size_t i = 0; i < KF_COUNT(homes); i++)
        if (homes[i] && kf_tree_has(kf_tree_of(exam), kf_pool_join(pool, homes[i], HEADER)))
            return true;
    return false;
}

/* Release 13 takes the wheel's headers only when their minor version is NVRTC's, and needs them for every
 * kernel. */
void kf_check_headers_of_cupy(kf_examination *exam, kf_examined *examined) {
    kf_pool *pool = exam->pool;
    const kf_package *cupy = examined->package;
    const int major = kf_cuda_major_opened_by(cupy);
    const char *suffix = major == 12 ? "-cu12" : "";
    const kf_package *nvrtc =
        kf_package_named(&exam->inventory, kf_compose(pool, "nvidia-cuda-nvrtc%s", suffix));
    const int version = nvrtc ? kf_cuda_version_in(nvrtc->version) : 0;
    if (major < 12 || cupy->conda_name || !kf_version_meets(cupy->version, ">=13.3,<14") ||
        (nvrtc ? version < FIRST_WITH_HEADERS : !examined->lacks_libraries) ||
        !kf_tree_has_match(kf_tree_of(exam), cupy->site, "cupy/_core/include/cupy/carray.cuh") ||
        toolkit_has_headers(exam))
        return;
    const char *wheel = kf_compose(pool, "nvidia-cuda-runtime%s", suffix);
    const kf_package *runtime = kf_package_named(&exam->inventory, wheel);
    if (runtime && (!nvrtc || kf_cuda_version_in(runtime->version) == version))
        return;
    const char *wanted =
        nvrtc ? kf_compose(pool, "%s==%d.%d.*", wheel, version / 1000, version % 1000 / 10) : wheel;
    kf_report_missing_compiler(
        exam, examined, true,
        "Its kernels need the headers of CUDA's runtime, such as cuda_fp16.h, and it finds none.",
        (kf_cure){"Install the wheel that goes with its NVRTC.", kf_step_for(pool, KF_STEP_INSTALL, wanted)});
}
