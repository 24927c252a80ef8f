#include "target/target.h"

#include "base/array.h"
#include "base/error.h"
#include "base/words.h"
#include "target/amd.h"
#include "target/versions.h"

#include <stdio.h>

#define SPIRV_NAME "amdgcnspirv"

static const char *const prefixes[] = {
    [KF_CODE_SASS] = "sm",         [KF_CODE_PTX] = "compute", [KF_CODE_LTO] = "lto",
    [KF_CODE_BITCODE] = "bitcode", [KF_CODE_TILE] = "tile",
};

kf_vendor kf_target_vendor(kf_target target) {
    if (target.kind == KF_CODE_UNKNOWN)
        return KF_VENDOR_UNKNOWN;
    return target.kind == KF_CODE_AMD || target.kind == KF_CODE_SPIRV ? KF_VENDOR_AMD : KF_VENDOR_NVIDIA;
}

int kf_target_compare(kf_target a, kf_target b) {
    const int32_t left[] = {a.kind, a.arch, a.suffix, a.sramecc, a.xnack};
    const int32_t right[] = {b.kind, b.arch, b.suffix, b.sramecc, b.xnack};
    for (size_t i = 0; i < KF_COUNT(left); i++)
        if (left[i] != right[i])
            return left[i] < right[i] ? -1 : 1;
    return 0;
}

bool kf_skip_capability(const char **text, kf_target *target) {
    int number;
    if (!kf_skip_number(text, &number))
        return false;
    if ((*text)[0] == '.' && kf_is_digit((*text)[1])) {
        number = number * 10 + ((*text)[1] - '0');
        *text += 2;
    }
    target->arch = number;
    target->suffix = KF_SUFFIX_NONE;
    if (kf_skip_word(text, "a"))
        target->suffix = KF_SUFFIX_EXACT;
    else if (kf_skip_word(text, "f"))
        target->suffix = KF_SUFFIX_FAMILY;
    return number >= 10 && number < 1000 && !kf_is_digit(**text);
}

kf_status kf_target_parse(const char *text, kf_target *target, kf_error *error) {
    const char *start = kf_skip_spaces(text);
    if (kf_amd_target_parse(start, target))
        return KF_OK;
    const char *rest = start;
    *target = (kf_target){.kind = KF_CODE_SPIRV};
    if (kf_skip_word(&rest, SPIRV_NAME) && !*kf_skip_spaces(rest))
        return KF_OK;
    for (size_t kind = 0; kind < KF_COUNT(prefixes); kind++) {
        rest = start;
        if (!prefixes[kind] || !kf_skip_word(&rest, prefixes[kind]))
            continue;
        kf_skip_word(&rest, "_");
        target->kind = (uint8_t)kind;
        if (kf_skip_capability(&rest, target) && !*kf_skip_spaces(rest))
            return KF_OK;
    }
    return KF_FAIL(error, KF_ERROR_ARGUMENT, "'%s' is not a target such as sm_90a, compute_80 or gfx90a",
                   text);
}

const char *kf_target_name(kf_target target, char name[KF_TARGET_NAME_SIZE]) {
    static const char *const suffixes[] = {"", "f", "a", ""};
    if (target.kind == KF_CODE_AMD)
        kf_amd_target_name(target, name);
    else if (target.kind == KF_CODE_TILE && !target.arch) /* a file of Tile IR names no target */
        snprintf(name, KF_TARGET_NAME_SIZE, "tile");
    else if (target.kind < KF_COUNT(prefixes) && prefixes[target.kind])
        snprintf(name, KF_TARGET_NAME_SIZE, "%s_%d%s", prefixes[target.kind], target.arch,
                 suffixes[target.suffix % KF_COUNT(suffixes)]);
    else
        snprintf(name, KF_TARGET_NAME_SIZE, "%s", target.kind == KF_CODE_SPIRV ? SPIRV_NAME : "unknown");
    return name;
}

const char *kf_gpu_capability(const kf_gpu *gpu, char text[KF_TARGET_NAME_SIZE]) {
    if (gpu->target.kind == KF_CODE_AMD)
        return kf_target_name(gpu->target, text);
    snprintf(text, KF_TARGET_NAME_SIZE, "%d.%d", gpu->target.arch / 10, gpu->target.arch % 10);
    return text;
}

const char *kf_gpu_generation(const kf_gpu *gpu) {
    if (gpu->target.kind == KF_CODE_AMD)
        return kf_amd_generation(gpu->target.arch);
    const kf_architecture *architecture = kf_architecture_of(gpu->target.arch);
    return architecture ? architecture->generation : NULL;
}
