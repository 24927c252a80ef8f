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

static void state_condition(kf_survey *survey, const kf_file *compat, kf_ruling *ruling) {
    static const char label[] = "Warning: this ";
    kf_text text = {0};
    kf_text_add(&text,
                "%sdriver is too old by itself. It will do only if the libcuda of cuda-compat " KF_CUDA_FORMAT
                ", ",
                label, KF_CUDA_PARTS(compat->compat.cuda));
    kf_text_add_printable(&text, compat->path);
    kf_text_add(&text,
                ", is the one loaded. NVIDIA's container toolkit sees to that for /usr/local/cuda/compat; "
                "elsewhere, put its folder first in LD_LIBRARY_PATH.");
    ruling->note = (kf_advice){KF_ADVICE_WARNING, kf_survey_keep_text(survey, &text)};
    ruling->compat_condition = ruling->note.text + sizeof label - 1;
    kf_text_free(&text);
}

kf_draft kf_draft_ruling(kf_survey *survey, const kf_file *file, size_t setup) {
    const kf_library_parts *parts = file->library_parts ? &file->library_parts[setup] : NULL;
    const kf_result *cured = kf_full_result_of(file->results[setup])->with_new_driver;
    const kf_setup *machine = &survey->setups.items[setup];
    const int needed = parts ? parts->with_new_driver.oldest_driver : cured ? cured->oldest_driver : 0;
    const kf_file *compat = needed ? driver_that_serves(survey, file->input, &machine->driver, needed) : NULL;
    const kf_result *result = compat && cured ? cured : file->results[setup];
    const kf_library_part *part = !parts ? NULL : compat ? &parts->with_new_driver : &parts->as_asked;
    kf_draft draft = {{result, result->verdict, result->expected_gap,
                       .standing = part ? part->library : kf_full_result_of(result)->standing},
                      part ? part->excuse : NULL};
    if (compat && cured)
        state_condition(survey, compat, &draft.ruling);
    return draft;
}
