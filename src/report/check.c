#include "report/check_text.h"

#include "target/versions.h"

void kf_text_add_setup(kf_text *text, const kf_setup *setup) {
    char capability[KF_TARGET_NAME_SIZE];
    kf_gpu_capability(&setup->gpu, capability);
    const char *name = setup->gpu.name[0] ? setup->gpu.name : kf_gpu_generation(&setup->gpu);
    kf_text_add_printable(text, name ? name : "GPU");
    kf_text_add(text, " (%s)", capability);
    kf_text_add(text, "%s", setup->processor == KF_HOST_AARCH64 ? ", Arm" : "");
    const kf_driver *driver = &setup->driver;
    if (setup->gpu.target.kind == KF_CODE_AMD)
        return;
    if (driver->version[0]) {
        kf_text_add(text, ", driver ");
        kf_text_add_printable(text, driver->version);
    }
    if (driver->cuda)
        kf_text_add(text,
                    driver->version[0] ? " (CUDA " KF_CUDA_FORMAT ")" : ", driver for CUDA " KF_CUDA_FORMAT,
                    KF_CUDA_PARTS(driver->cuda));
    kf_text_add(text, "%s%s", driver->force_jit ? ", JIT forced" : "",
                driver->disable_jit ? ", JIT off" : "");
}

void kf_write_once(kf_check_writer *writer, int indent, kf_advice advice) {
    for (size_t i = 0; advice.kind == KF_ADVICE_WARNING && i < writer->warnings.count; i++)
        if (strcmp(writer->warnings.items[i], advice.text) == 0)
            return;
    if (advice.kind == KF_ADVICE_WARNING)
        KF_HEAP_APPEND(writer->warnings, advice.text);
    kf_text_add_paragraph(writer->out, writer->report->style, indent, advice.text);
}
