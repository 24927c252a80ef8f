#include "gate/forward_compatibility.h"

#include "target/forward_compatibility.h"
#include "target/versions.h"

static const kf_file *driver_that_serves(const kf_survey *survey, size_t input, const kf_driver *driver,
                                         int needed) {
    for (size_t i = 0; i < survey->compat_drivers.count; i++) {
        const kf_file *file = &survey->compat_drivers.items[i];
        if (file->input == input && kf_cuda_compat_serves(&file->compat, driver, needed))
            return file;
    }
    return NULL;
}

kf_status kf_apply_forward_compatibility(kf_survey *survey, const kf_file *file, size_t setup,
                                         const kf_result **result, const kf_library_part **part,
                                         kf_advice *note, kf_error *error) {
    const kf_library_parts *parts = file->library_parts ? &file->library_parts[setup] : NULL;
    const kf_result *cured = kf_full_result_of(file->results[setup])->with_new_driver;
    const kf_setup *machine = &survey->setups.items[setup];
    const int needed = parts ? parts->with_new_driver.oldest_driver : cured ? cured->oldest_driver : 0;
    const kf_file *compat = needed ? driver_that_serves(survey, file->input, &machine->driver, needed) : NULL;
    *result = compat && cured ? cured : file->results[setup];
    *part = !parts ? NULL : compat ? &parts->with_new_driver : &parts->as_asked;
    *note = (kf_advice){KF_ADVICE_WARNING, NULL};
    if (!compat || !cured)
        return KF_OK;
    kf_text text = {0};
    kf_text_add(&text,
                "Warning: this driver is too old by itself. It will do only if the libcuda of "
                "cuda-compat " KF_CUDA_FORMAT ", ",
                KF_CUDA_PARTS(compat->compat.cuda));
    kf_text_add_printable(&text, compat->path);
    kf_text_add(&text,
                ", is the one loaded. NVIDIA's container toolkit sees to that for /usr/local/cuda/compat; "
                "elsewhere, put its folder first in LD_LIBRARY_PATH.");
    const kf_status status = kf_survey_keep_text(survey, &text, &note->text, error);
    kf_text_free(&text);
    return status;
}
