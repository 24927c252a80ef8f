/* Sources: amd_filter_device.cpp, flag.h and libhsakmt's topology.c in ROCr; rocdevice.cpp in CLR; and
 * kfd_process.c and amdgpu_gmc.c in Linux. */
#include "machine/amd_variables.h"

#include "base/words.h"
#include "target/amd.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ENTRY_SIZE = 32, SHORTEST_UUID = 5, FIRST_VEGA = 0x900, FIRST_RDNA = 0x1010 };

/* Each of these gives the position among `shown` of the GPU that an entry names, or else their count. */
typedef size_t entry_reader(const char *entry, const kf_kfd_view *view, const kf_selection *shown);

static size_t find_as_rocr(const char *entry, const kf_kfd_view *view, const kf_selection *shown) {
    char word[ENTRY_SIZE] = "";
    entry = kf_skip_spaces(entry);
    size_t size = 0;
    for (; entry[size] && entry[size] != ' '; size++)
        word[size] = kf_lower(entry[size]);
    if (!size || *kf_skip_spaces(entry + size))
        return shown->count;
    char *end;
    const size_t index = strtoul(word, &end, 0);
    if (!*end)
        return KF_MIN(index, shown->count);
    size_t found = shown->count;
    for (size_t i = 0; size >= SHORTEST_UUID && i < shown->count; i++) {
        const char *uuid = view->gpus.items[shown->chosen[i]].device.uuid;
        if (!kf_skip_word(&uuid, word))
            continue;
        if (found != shown->count)
            return shown->count;
        found = i;
    }
    return found;
}

/* HIP drops quotation marks around its list. */
static size_t find_as_hip(const char *quoted, const kf_kfd_view *view, const kf_selection *shown) {
    char entry[ENTRY_SIZE];
    quoted += *quoted == '"';
    snprintf(entry, sizeof entry, "%.*s", (int)strcspn(quoted, "\""), quoted);
    for (size_t i = 0; i < shown->count; i++) {
        char index[ENTRY_SIZE];
        snprintf(index, sizeof index, "%u", (unsigned)i);
        if (strcmp(entry, index) == 0 ||
            (strstr(entry, "GPU-") && strstr(view->gpus.items[shown->chosen[i]].device.uuid, entry)))
            return i;
    }
    return shown->count;
}

/* An entry that names no GPU ends the list. So does a repeat for ROCr, while HIP passes over it. */
static void narrow(kf_selection *selection, const char *list, entry_reader *find, const kf_kfd_view *view) {
    const kf_selection shown = *selection;
    for (selection->count = 0; *list; list += *list == ',') {
        char entry[ENTRY_SIZE];
        const size_t size = strcspn(list, ",");
        snprintf(entry, sizeof entry, "%.*s", (int)KF_MIN(size, sizeof entry), list);
        list += size;
        const size_t found = find(entry, view, &shown);
        if (found == shown.count)
            return;
        if (!memchr(selection->chosen, shown.chosen[found], selection->count))
            selection->chosen[selection->count++] = shown.chosen[found];
        else if (find == find_as_rocr)
            return;
    }
}

const char *kf_select_visible_amd(kf_selection *selection, const kf_kfd_view *view) {
    const char *const variables[] = {"ROCR_VISIBLE_DEVICES", getenv("HIP_VISIBLE_DEVICES")
                                                                 ? "HIP_VISIBLE_DEVICES"
                                                                 : "CUDA_VISIBLE_DEVICES"};
    kf_select_visible(selection, NULL, NULL, view->gpus.count);
    for (size_t i = 0; i < KF_COUNT(variables); i++) {
        const char *list = getenv(variables[i]);
        if (list)
            narrow(selection, list, i ? find_as_hip : find_as_rocr, view);
        if (list && !selection->count)
            return variables[i];
    }
    return NULL;
}

kf_amd_override kf_read_amd_override(const kf_kfd_gpu *gpu) {
    kf_amd_override found = {0};
    snprintf(found.variable, sizeof found.variable, "HSA_OVERRIDE_GFX_VERSION_%d", gpu->node);
    if (!getenv(found.variable))
        *strrchr(found.variable, '_') = '\0';
    found.value = getenv(found.variable);
    kf_dotted version;
    if (found.value && !strchr(kf_skip_spaces(found.value), ' ') &&
        kf_dotted_parse(kf_skip_spaces(found.value), &version) && version.count == 3)
        found.arch = kf_amd_processor_of_version(version.parts[0], version.parts[1], version.parts[2]);
    return found;
}

/* Only "0" and "1" mean anything. */
static kf_feature read_switch(const char *variable) {
    const char *value = getenv(variable);
    if (!value || (strcmp(value, "0") != 0 && strcmp(value, "1") != 0))
        return KF_FEATURE_ANY;
    return *value == '1' ? KF_FEATURE_ON : KF_FEATURE_OFF;
}

/* Whether the kernel lets this GPU retry after a page fault. Its default for gfx90c has changed over time. */
static kf_feature retry_of(int arch, long noretry, bool is_wanted) {
    if (arch < FIRST_VEGA || (is_wanted && kf_amd_switches_xnack_per_process(arch)))
        return KF_FEATURE_ON;
    if (arch >= FIRST_RDNA || noretry > 0)
        return KF_FEATURE_OFF;
    if (noretry == 0 || arch == 0x902 || arch == 0x904)
        return KF_FEATURE_ON;
    return arch == 0x90c ? KF_FEATURE_ANY : KF_FEATURE_OFF;
}

/* A process has one mode, which is on only if all its GPUs allow that, also those that variables hide. */
static kf_feature xnack_mode(const kf_kfd_view *view) {
    const kf_feature wanted = read_switch("HSA_XNACK");
    kf_feature mode = wanted == KF_FEATURE_OFF ? KF_FEATURE_OFF : KF_FEATURE_ON;
    for (size_t i = 0; mode != KF_FEATURE_OFF && i < view->gpus.count; i++) {
        const kf_feature retry =
            retry_of(view->gpus.items[i].device.gpu.target.arch, view->noretry, wanted == KF_FEATURE_ON);
        mode = retry == KF_FEATURE_ON ? mode : retry;
    }
    return mode;
}

kf_target kf_amd_target_in_process(const kf_kfd_view *view, const kf_kfd_gpu *gpu, int arch) {
    kf_target target = {.kind = KF_CODE_AMD, .arch = arch};
    const kf_feature forced = read_switch("HSA_ENABLE_SRAMECC");
    if (kf_amd_has_xnack(arch))
        target.xnack = (uint8_t)xnack_mode(view);
    if (kf_amd_has_sramecc(arch))
        target.sramecc = (uint8_t)(forced ? forced : gpu->has_sramecc ? KF_FEATURE_ON : KF_FEATURE_OFF);
    return target;
}
