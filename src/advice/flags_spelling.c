#include "advice/flags.h"

#include "base/words.h"

#include <string.h>

const char *kf_tool_name(kf_tool tool) {
    static const char *const names[KF_TOOL_COUNT] = {"nvcc", "cmake", "torch", "clang"};
    return names[tool];
}

kf_status kf_tool_parse(const char *text, kf_tool *tool, kf_error *error) {
    for (*tool = KF_TOOL_NVCC; *tool < KF_TOOL_COUNT; ++*tool) {
        const char *rest = text;
        if (*tool == KF_TOOL_TORCH)
            kf_skip_word(&rest, "py");
        if (kf_skip_word(&rest, kf_tool_name(*tool)) && !*rest)
            return KF_OK;
    }
    return KF_FAIL(error, KF_ERROR_ARGUMENT, "flags are for nvcc, cmake, torch or clang, not '%s'", text);
}

static void add_nvidia_target(kf_text *text, kf_tool tool, kf_target target, bool ptx) {
    char name[KF_TARGET_NAME_SIZE];
    const char *number = kf_target_name(target, name) + strlen("sm_");
    const char *suffix = number + strspn(number, "0123456789");
    if (tool == KF_TOOL_CMAKE) {
        kf_text_add(text, "%s%s", number, ptx ? "" : "-real");
    } else if (tool == KF_TOOL_TORCH) {
        kf_text_add(text, "%d.%d%s%s", target.arch / 10, target.arch % 10, suffix, ptx ? "+PTX" : "");
    } else {
        kf_text_add(text, "-gencode arch=compute_%s,code=%s", number, name);
        /* Not code=[sm_90,compute_90], which a shell takes for a pattern. */
        if (ptx)
            kf_text_add(text, " -gencode arch=compute_%s,code=compute_%s", number, number);
    }
}

void kf_text_add_flags(kf_text *text, kf_tool tool, const kf_target *targets, size_t count, bool ptx) {
    const bool is_list = tool == KF_TOOL_CMAKE || tool == KF_TOOL_TORCH;
    char name[KF_TARGET_NAME_SIZE] = "";
    for (size_t i = 0; i < count; i++) {
        kf_text_add(text, "%s", i == 0 ? "" : is_list ? ";" : " ");
        if (targets[i].kind == KF_CODE_AMD || tool == KF_TOOL_CLANG)
            kf_text_add(text, "%s%s", is_list ? "" : "--offload-arch=", kf_target_name(targets[i], name));
        else
            add_nvidia_target(text, tool, targets[i], ptx && i + 1 == count);
    }
    /* Left alone, clang adds PTX for every target. */
    if (tool == KF_TOOL_CLANG && targets[0].kind != KF_CODE_AMD)
        kf_text_add(text, " --no-cuda-include-ptx=all%s%s", ptx ? " --cuda-include-ptx=" : "",
                    ptx ? name : "");
}

void kf_text_add_flags_for_all_tools(kf_text *text, kf_target target) {
    const bool is_amd = target.kind == KF_CODE_AMD;
    kf_text_add_flags(text, KF_TOOL_NVCC, &target, 1, false);
    kf_text_add(text, " (CMake: %s", is_amd ? "CMAKE_HIP_ARCHITECTURES=" : "");
    kf_text_add_flags(text, KF_TOOL_CMAKE, &target, 1, false);
    kf_text_add(text, "; PyTorch: %s=", is_amd ? "PYTORCH_ROCM_ARCH" : "TORCH_CUDA_ARCH_LIST");
    kf_text_add_flags(text, KF_TOOL_TORCH, &target, 1, false);
    kf_text_add(text, ")");
}
