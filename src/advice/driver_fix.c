#include "advice/driver_fix.h"

#include "advice/jetson.h"
#include "target/versions.h"
#include "verdict/fit.h"
#include "verdict/version_bounds.h"

void kf_text_add_newer_driver(kf_text *text, kf_target gpu, int cuda) {
    const kf_release *release = kf_release_of_cuda(cuda);
    const int last = kf_drivers_for_gpu(gpu.arch).newest;
    if (kf_is_jetson(gpu.arch)) {
        kf_text_add_jetpack_upgrade(text, gpu, cuda);
        return;
    }
    kf_text_add(text, "update the driver to ");
    kf_text_add_driver_branch(text, cuda);
    if (cuda != last && cuda <= release->cuda)
        kf_text_add(text, " or newer");
    if (release->linux_driver && cuda == release->cuda) {
        const bool first_of_11 = cuda == KF_CUDA_MINOR_COMPATIBLE;
        kf_text_add(text, ", from %s on Linux",
                    first_of_11 ? KF_FIRST_COMPATIBLE_LINUX : release->linux_driver);
        if (release->windows_driver)
            kf_text_add(text, " and %s on Windows",
                        first_of_11 ? KF_FIRST_COMPATIBLE_WINDOWS : release->windows_driver);
    }
    kf_text_add(text, ".");
    if (last) {
        kf_text_add(text, " Go no further than ");
        kf_text_add_driver_branch(text, last);
        kf_text_add(text, ", the last for this GPU.");
    }
}

void kf_text_add_older_driver(kf_text *text, kf_target gpu) {
    kf_text_add(text, "go back to driver ");
    kf_text_add_driver_for(text, gpu, kf_drivers_for_gpu(gpu.arch).newest);
    kf_text_add(text, ".");
}
