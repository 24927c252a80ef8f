#include "target/chips.h"

#include "base/array.h"
#include "base/words.h"
#include "target/amd.h"
#include "target/gpu_names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct chip {
    const char *start; /* of its name, in lower case; a longer one comes before a shorter one */
    int arch;
} chip;

/* The source of these two tables, and of the ranges below, is pci.ids, of the PCI ID Repository. */
static const chip nvidia_chips[] = {
    {"gf100", 20},  {"gf110", 20}, {"gf1", 21},    {"gk10", 30},   {"gk210", 37},
    {"gk1", 35},    {"gk208", 35}, {"gm10", 50},   {"gm20", 52},   {"gp100", 60},
    {"gp10", 61},   {"gv100", 70}, {"tu1", 75},    {"ga100", 80},  {"ga10b", 87},
    {"ga10", 86},   {"ad10", 89},  {"gh100", 90},  {"gb100", 100}, {"gb102", 100},
    {"gb10b", 110}, {"gb11", 103}, {"gb20b", 121}, {"gb20", 120},  {"gr100", 107},
};

static const chip amd_chips[] = {
    {"fiji", 0x803},           {"ellesmere", 0x803},  {"baffin", 0x803},     {"lexa", 0x803},
    {"polaris", 0x803},        {"vega 10", 0x900},    {"raven", 0x902},      {"picasso", 0x902},
    {"vega 12", 0x904},        {"vega 20", 0x906},    {"arcturus", 0x908},   {"aldebaran", 0x90a},
    {"renoir", 0x90c},         {"cezanne", 0x90c},    {"lucienne", 0x90c},   {"barcelo", 0x90c},
    {"navi 10", 0x1010},       {"navi 12", 0x1011},   {"navi 14", 0x1012},   {"cyan skillfish", 0x1013},
    {"navi 21", 0x1030},       {"navi 22", 0x1031},   {"navi 23", 0x1032},   {"vangogh", 0x1033},
    {"sephiroth", 0x1033},     {"navi 24", 0x1034},   {"rembrandt", 0x1035}, {"raphael", 0x1036},
    {"granite ridge", 0x1036}, {"mendocino", 0x1036}, {"navi 31", 0x1100},   {"navi 32", 0x1101},
    {"navi 33", 0x1102},       {"phoenix", 0x1103},   {"hawkpoint", 0x1103}, {"strix halo", 0x1151},
    {"strix", 0x1150},         {"krackan2", 0x1153},  {"krackan", 0x1152},   {"navi 44", 0x1200},
    {"navi 48", 0x1201},
};

/* As kernels before 5.15 name them, where that differs. The source is amdgpu_asic_name in Linux. */
static const chip amd_kernel_chips[] = {
    {"vega10", 0x900},         {"vega12", 0x904},
    {"vega20", 0x906},         {"vegam", 0x803},
    {"navi10", 0x1010},        {"navi12", 0x1011},
    {"navi14", 0x1012},        {"sienna_cichlid", 0x1030},
    {"navy_flounder", 0x1031}, {"dimgrey_cavefish", 0x1032},
    {"beige_goby", 0x1034},    {"yellow_carp", 0x1035},
};

/* The source is libdrm's amdgpu.ids, which servers often lack. */
static const struct {
    uint16_t device;
    const char *model;
} instincts[] = {
    {0x66a1, "MI50/MI60"}, {0x738c, "MI100"},  {0x7408, "MI250X"}, {0x740c, "MI250X/MI250"},
    {0x740f, "MI210"},     {0x74a0, "MI300A"}, {0x74a1, "MI300X"}, {0x74a2, "MI308X"},
    {0x74a5, "MI325X"},    {0x74a8, "MI308X"}, {0x74a9, "MI300X"}, {0x74b5, "MI300X"},
    {0x74b6, "MI308X"},    {0x74bd, "MI300X"}, {0x75a0, "MI350X"}, {0x75a3, "MI355X"},
    {0x75b0, "MI350X"},    {0x75b3, "MI355X"},
};

/* AMD gives each chip a run of device IDs. */
static const struct {
    uint16_t first, last;
    const char *processor;
} amd_devices[] = {
    {0x1114, 0x1114, "gfx1152"}, {0x150e, 0x150e, "gfx1150"}, {0x1586, 0x1586, "gfx1151"},
    {0x15bf, 0x15bf, "gfx1103"}, {0x66a0, 0x66af, "gfx906"},  {0x6860, 0x687f, "gfx900"},
    {0x7310, 0x731f, "gfx1010"}, {0x7340, 0x734f, "gfx1012"}, {0x7360, 0x7362, "gfx1011"},
    {0x7388, 0x738e, "gfx908"},  {0x73a1, 0x73bf, "gfx1030"}, {0x73c3, 0x73df, "gfx1031"},
    {0x73e0, 0x73ff, "gfx1032"}, {0x7421, 0x743f, "gfx1034"}, {0x7448, 0x745e, "gfx1100"},
    {0x7460, 0x747e, "gfx1101"}, {0x7480, 0x7499, "gfx1102"}, {0x74a0, 0x74bd, "gfx942"},
    {0x7550, 0x7551, "gfx1201"}, {0x7590, 0x7590, "gfx1200"},
};

/* Each range ends where the next starts. */
static const struct {
    uint16_t first, capability;
} device_ranges[] = {
    {0x1e00, 75},  {0x2000, 0},  {0x2080, 80},  {0x2100, 0},   {0x2180, 75},  {0x2200, 86},
    {0x2280, 0},   {0x2300, 90}, {0x2380, 0},   {0x2400, 86},  {0x2600, 0},   {0x2680, 89},
    {0x2900, 100}, {0x2a00, 0},  {0x2b00, 110}, {0x2b80, 120}, {0x2e00, 121}, {0x2e80, 0},
    {0x2f00, 120}, {0x2f80, 0},  {0x3000, 107}, {0x3080, 0},   {0x3180, 103}, {0x3280, 0},
};

int kf_capability_of_pci_device(unsigned device) {
    int capability = 0;
    for (size_t i = 0; i < KF_COUNT(device_ranges) && device_ranges[i].first <= device; i++)
        capability = device_ranges[i].capability;
    return capability;
}

static int arch_of_chip(const char *text, const chip *chips, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (kf_skip_word(&text, chips[i].start))
            return chips[i].arch;
    return 0;
}

int kf_amd_processor_of_chip(const char *name) {
    const int arch = arch_of_chip(name, amd_chips, KF_COUNT(amd_chips));
    return arch ? arch : arch_of_chip(name, amd_kernel_chips, KF_COUNT(amd_kernel_chips));
}

const char *kf_instinct_of_pci_device(unsigned device) {
    for (size_t i = 0; i < KF_COUNT(instincts); i++)
        if (instincts[i].device == device)
            return instincts[i].model;
    return NULL;
}

const char *kf_amd_gpu_of_pci_device(unsigned device) {
    const char *name = kf_instinct_of_pci_device(device);
    for (size_t i = 0; !name && i < KF_COUNT(amd_devices); i++)
        if (device >= amd_devices[i].first && device <= amd_devices[i].last)
            name = amd_devices[i].processor;
    return name;
}

/* Steps past the vendor. False when the text names none as lspci does. */
static bool skip_vendor(const char **text) {
    static const char *const vendors[] = {"nvidia corporation ", "[amd/ati] "};
    for (size_t i = 0; i < KF_COUNT(vendors); i++) {
        const char *found = kf_find_word(*text, vendors[i]);
        if (found) {
            *text = found + strlen(vendors[i]);
            return true;
        }
    }
    return false;
}

/* An lspci that does not know the card prints "Device 2b85", or with -nn "Device [10de:2b85]". 0 for
 * other text. */
static unsigned device_of_unnamed(const char *text) {
    if (!kf_skip_word(&text, "device "))
        return 0;
    if (!kf_skip_word(&text, "[10de:"))
        kf_skip_word(&text, "[1002:");
    return (unsigned)strtoul(text, NULL, 16);
}

bool kf_parse_lspci_name(const char *text, kf_gpu *gpu) {
    const bool is_amd = kf_find_word(text, "[amd/ati]") != NULL;
    const bool has_vendor = skip_vendor(&text);
    const char *bracket = strchr(text, '[');
    if ((!has_vendor && !bracket) || kf_find_word(text, "audio"))
        return false;
    const char *unnamed = is_amd ? kf_amd_gpu_of_pci_device(device_of_unnamed(text)) : NULL;
    if (unnamed)
        return kf_amd_target_parse(unnamed, &gpu->target) || kf_find_model(unnamed, gpu);
    char name[sizeof gpu->name] = "";
    if (bracket && bracket[1 + strcspn(bracket + 1, ":]")] == ']' &&
        !memchr(text, '(', (size_t)(bracket - text)))
        snprintf(name, sizeof name, "%.*s", (int)strcspn(bracket + 1, "]"), bracket + 1);
    const bool is_model = *name && kf_find_model(name, gpu);
    kf_target target = {.kind = KF_CODE_SASS,
                        .arch = arch_of_chip(text, nvidia_chips, KF_COUNT(nvidia_chips))};
    if (!target.arch && !is_amd)
        target.arch = kf_capability_of_pci_device(device_of_unnamed(text));
    if (!target.arch)
        target = (kf_target){.kind = KF_CODE_AMD, .arch = arch_of_chip(text, amd_chips, KF_COUNT(amd_chips))};
    /* In "NVIDIA Corporation GB200" the word is a model, although it starts like a chip. */
    if (!*name && kf_find_model(text, gpu))
        return true;
    if (!target.arch || (is_model && gpu->target.arch == target.arch))
        return is_model;
    gpu->target = target;
    memcpy(gpu->name, name, sizeof name);
    return true;
}
