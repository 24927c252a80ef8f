#include "advice/jetson.h"

#include "target/jetpack.h"
#include "target/versions.h"
#include "verdict/fit.h"
#include "verdict/version_bounds.h"

void kf_text_add_driver_for(kf_text *text, kf_target gpu, int cuda) {
    const kf_jetpack *jetpack = kf_first_jetpack(gpu.arch, cuda);
    if (gpu.kind != KF_CODE_SASS || !kf_is_jetson(gpu.arch))
        kf_text_add_driver_branch(text, cuda);
    else if (jetpack)
        kf_text_add(text, "JetPack %d.%d (CUDA " KF_CUDA_FORMAT ")", KF_JETPACK_PARTS(jetpack->version),
                    KF_CUDA_PARTS(jetpack->cuda));
    else
        kf_text_add(text, "a JetPack whose driver supports CUDA " KF_CUDA_FORMAT, KF_CUDA_PARTS(cuda));
}

bool kf_is_past_last_jetpack(kf_target gpu, int cuda) {
    const kf_jetpack *last = gpu.kind == KF_CODE_SASS ? kf_last_jetpack(gpu.arch) : NULL;
    return last && cuda > last->cuda;
}

void kf_text_add_jetpack_upgrade(kf_text *text, kf_target gpu, int cuda) {
    kf_text_add(text, "move to ");
    kf_text_add_driver_for(text, gpu, cuda);
    kf_text_add(text, "%s. A Jetson's driver comes only with JetPack.",
                kf_first_jetpack(gpu.arch, cuda) ? " or newer" : ", if there is one for this module");
}

void kf_text_add_jetpack_precaution(kf_text *text, kf_target gpu, int toolkit) {
    kf_text_add(text, "To be safe, use a build made with the CUDA of this Jetson's JetPack");
    if (kf_first_jetpack(gpu.arch, toolkit)) {
        kf_text_add(text, ", or move to ");
        kf_text_add_driver_for(text, gpu, toolkit);
    }
    kf_text_add(text, ".");
}
