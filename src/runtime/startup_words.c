#include "runtime/startup.h"

#include "base/options.h"

#include <string.h>

void kf_text_add_file_name(kf_text *text, const char *path) {
    for (const char *separator; (separator = strpbrk(path, "/\\")) != NULL;)
        path = separator + 1;
    kf_text_add_printable(text, *path ? path : "The program");
}

void kf_text_add_gpu_model(kf_text *text, const kf_gpu *gpu) {
    char capability[KF_TARGET_NAME_SIZE];
    kf_text_add_printable(text, *gpu->name ? gpu->name : "the GPU");
    kf_text_add(text, " (%s)", kf_gpu_capability(gpu, capability));
}

static void add_no_code(const kf_full_startup *startup, kf_text *text) {
    kf_check_options check;
    KF_OPTIONS_COPY(&check, startup->options.check, kf_check_options, demangle);
    if (startup->subject.size)
        kf_text_add(text, "%s holds no ", startup->subject.data);
    else
        kf_text_add(text, "No loaded binary holds a ");
    kf_text_add(text, "CUDA kernel");
    if (check.kernel) {
        kf_text_add(text, " that matches ");
        kf_text_add_printable(text, check.kernel);
    }
    kf_text_add(text, ".");
}

static void add_advice(kf_text *text, const kf_result *result, kf_advice_kind kind) {
    const kf_advice *advice;
    for (size_t i = 0; (advice = kf_result_advice(result, i)) != NULL; i++)
        if (advice->kind == kind)
            kf_text_add(text, " %s", advice->text);
}

void kf_startup_explain_gpu(const kf_full_startup *startup, kf_gpu_answer *gpu) {
    static const char *const phrases[] = {
        [KF_VERDICT_JIT] = " needs the JIT, which the program refuses, on ",
        [KF_VERDICT_UNKNOWN] = " is not known to run on ",
        [KF_VERDICT_PARTIAL] = " runs only in part on ",
        [KF_VERDICT_FAILS] = " cannot run on ",
    };
    kf_text *text = &gpu->why;
    const kf_device *device = gpu->summary.device;
    if (!gpu->result) {
        add_no_code(startup, text);
    } else if (device->compute_mode == KF_COMPUTE_PROHIBITED) {
        kf_text_add(text, "The compute mode of ");
        kf_text_add_gpu_model(text, &device->gpu);
        kf_text_add(text, " forbids contexts.");
    } else {
        kf_text_add_file_name(text, kf_text_string(&gpu->binary));
        kf_text_add(text, "%s", phrases[gpu->result->verdict]);
        kf_text_add_gpu_model(text, &device->gpu);
        kf_text_add(text, ".");
        add_advice(text, gpu->result, KF_ADVICE_CAUSE);
    }
}

static void add_each_gpu(const kf_full_startup *startup, kf_text *text) {
    for (size_t i = 0; i < startup->gpu_count; i++) {
        const char *why = kf_text_string(&startup->gpus[i].why);
        if (!strstr(kf_text_string(text), why))
            kf_text_add(text, "%s%s", text->size ? " " : "", why);
    }
}

void kf_startup_explain(kf_full_startup *startup, size_t usable_gpus) {
    const kf_machine *machine = startup->summary.machine;
    kf_text *text = &startup->why;
    const bool undecided = machine->state == KF_MACHINE_UNDECIDED;
    if (!startup->has_code)
        add_no_code(startup, text);
    else if (machine->state != KF_MACHINE_OK && !undecided)
        kf_text_add_printable(text, machine->cause);
    else if (usable_gpus || (machine->doubts & KF_DOUBT_NO_NVML))
        kf_text_add(text, "Only cuInit can tell %s, and the program forbids calling it.",
                    startup->summary.on_any ? "the ordinal of the usable GPU"
                                            : "whether a usable GPU is visible");
    else
        add_each_gpu(startup, text);
}
