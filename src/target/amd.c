#include "target/amd.h"

#include "base/array.h"
#include "base/words.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NO_MINOR = 0xf };
enum { GFX9 = 0x9f0, GFX9_4 = 0x940, GFX10_1 = 0x1010, GFX10_3 = 0x1030, GFX11 = 0x11f0, GFX12 = 0x12f0 };
enum { GFX11_7 = 0x1170, GFX12_5 = 0x1250, GFX13 = 0x13f0 };

typedef struct processor {
    uint16_t arch;
    uint8_t machine; /* EF_AMDGPU_MACH */
    uint16_t generic;
} processor;

/* Sources: LLVM's "User Guide for AMDGPU Backend" and GCNProcessors.td. The machine numbers are those of its
 * BinaryFormat/ELF.h. */
static const processor processors[] = {
    {0x600, 0x20, 0},        {0x601, 0x21, 0},        {0x602, 0x3a, 0},        {0x700, 0x22, 0},
    {0x701, 0x23, 0},        {0x702, 0x24, 0},        {0x703, 0x25, 0},        {0x704, 0x26, 0},
    {0x705, 0x3b, 0},        {0x801, 0x28, 0},        {0x802, 0x29, 0},        {0x803, 0x2a, 0},
    {0x805, 0x3c, 0},        {0x810, 0x2b, 0},        {0x900, 0x2c, GFX9},     {0x902, 0x2d, GFX9},
    {0x904, 0x2e, GFX9},     {0x906, 0x2f, GFX9},     {0x908, 0x30, 0},        {0x909, 0x31, GFX9},
    {0x90a, 0x3f, 0},        {0x90c, 0x32, GFX9},     {0x940, 0x40, 0},        {0x941, 0x4b, 0},
    {0x942, 0x4c, GFX9_4},   {0x950, 0x4f, GFX9_4},   {0x1010, 0x33, GFX10_1}, {0x1011, 0x34, GFX10_1},
    {0x1012, 0x35, GFX10_1}, {0x1013, 0x42, GFX10_1}, {0x1030, 0x36, GFX10_3}, {0x1031, 0x37, GFX10_3},
    {0x1032, 0x38, GFX10_3}, {0x1033, 0x39, GFX10_3}, {0x1034, 0x3e, GFX10_3}, {0x1035, 0x3d, GFX10_3},
    {0x1036, 0x45, GFX10_3}, {0x1100, 0x41, GFX11},   {0x1101, 0x46, GFX11},   {0x1102, 0x47, GFX11},
    {0x1103, 0x44, GFX11},   {0x1150, 0x43, GFX11},   {0x1151, 0x4a, GFX11},   {0x1152, 0x55, GFX11},
    {0x1153, 0x58, GFX11},   {0x1154, 0x57, GFX11},   {0x1170, 0x5d, GFX11_7}, {0x1171, 0x5e, GFX11_7},
    {0x1172, 0x5c, GFX11_7}, {0x1200, 0x48, GFX12},   {0x1201, 0x4e, GFX12},   {0x1250, 0x49, GFX12_5},
    {0x1251, 0x5a, GFX12_5}, {0x1310, 0x50, GFX13},
};

static const processor generics[] = {
    {GFX9, 0x51, 0},    {GFX9_4, 0x5f, 0}, {GFX10_1, 0x52, 0}, {GFX10_3, 0x53, 0}, {GFX11, 0x54, 0},
    {GFX11_7, 0x62, 0}, {GFX12, 0x59, 0},  {GFX12_5, 0x5b, 0}, {GFX13, 0x63, 0},
};

/* Source: ROCm's GPU hardware specifications, and the processor table in LLVM's guide. */
static const struct {
    int first, last;
    const char *name;
} generations[] = {
    {0x600, 0x810, "GCN"},        {0x908, 0x908, "CDNA"},     {0x90a, 0x90a, "CDNA 2"},
    {0x900, 0x90c, "Vega"},       {0x940, 0x942, "CDNA 3"},   {0x950, 0x950, "CDNA 4"},
    {0x1010, 0x1013, "RDNA"},     {0x1030, 0x1036, "RDNA 2"}, {0x1100, 0x1103, "RDNA 3"},
    {0x1150, 0x1153, "RDNA 3.5"}, {0x1200, 0x1201, "RDNA 4"}, {0x1250, 0x1251, "CDNA 5"},
};

static bool skip_processor(const char **text, kf_target *target) {
    const size_t digits = strspn(*text, "0123456789abcdefABCDEF");
    if (digits == 0 || digits > 4 || !kf_is_digit(**text))
        return false;
    char copy[5] = {0};
    memcpy(copy, *text, digits);
    target->arch = (int32_t)strtol(copy, NULL, 16);
    *text += digits;
    if (digits > 2)
        return true;
    int minor = NO_MINOR;
    if ((*text)[0] == '-' && kf_is_digit((*text)[1])) {
        minor = (*text)[1] - '0';
        *text += 2;
    }
    target->arch = target->arch << 8 | minor << 4;
    target->suffix = KF_SUFFIX_GENERIC;
    return kf_skip_word(text, "-generic");
}

bool kf_amd_target_parse(const char *text, kf_target *target) {
    *target = (kf_target){.kind = KF_CODE_AMD};
    if (!kf_skip_word(&text, "gfx") || !skip_processor(&text, target))
        return false;
    while (kf_skip_word(&text, ":")) {
        uint8_t *feature = NULL;
        if (kf_skip_word(&text, "xnack"))
            feature = &target->xnack;
        else if (kf_skip_word(&text, "sramecc"))
            feature = &target->sramecc;
        if (!feature || *feature != KF_FEATURE_ANY || (*text != '+' && *text != '-'))
            return false;
        *feature = *text++ == '+' ? KF_FEATURE_ON : KF_FEATURE_OFF;
    }
    return *kf_skip_spaces(text) == '\0';
}

void kf_amd_target_name(kf_target target, char name[KF_TARGET_NAME_SIZE]) {
    static const char *const sramecc[] = {"", ":sramecc-", ":sramecc+"};
    static const char *const xnack[] = {"", ":xnack-", ":xnack+"};
    const unsigned arch = (unsigned)target.arch & 0xffff;
    char base[24];
    if (target.suffix != KF_SUFFIX_GENERIC)
        snprintf(base, sizeof base, "%x", arch);
    else if ((arch >> 4 & 0xf) == NO_MINOR)
        snprintf(base, sizeof base, "%x-generic", arch >> 8);
    else
        snprintf(base, sizeof base, "%x-%x-generic", arch >> 8, arch >> 4 & 0xf);
    snprintf(name, KF_TARGET_NAME_SIZE, "gfx%s%s%s", base, sramecc[target.sramecc % KF_COUNT(sramecc)],
             xnack[target.xnack % KF_COUNT(xnack)]);
}

bool kf_amd_target_of_machine(unsigned machine, kf_target *target) {
    *target = (kf_target){.kind = KF_CODE_AMD};
    for (size_t i = 0; i < KF_COUNT(processors); i++)
        if (processors[i].machine == machine)
            target->arch = processors[i].arch;
    for (size_t i = 0; i < KF_COUNT(generics); i++)
        if (generics[i].machine == machine) {
            target->arch = generics[i].arch;
            target->suffix = KF_SUFFIX_GENERIC;
        }
    return target->arch != 0;
}

int kf_amd_generic_of(int arch) {
    for (size_t i = 0; i < KF_COUNT(processors); i++)
        if (processors[i].arch == arch)
            return processors[i].generic;
    return -1;
}

int kf_amd_next_processor(int arch) {
    for (size_t i = 0; i < KF_COUNT(processors); i++)
        if (processors[i].arch > arch)
            return processors[i].arch;
    return 0;
}

const char *kf_amd_generation(int arch) {
    for (size_t i = 0; i < KF_COUNT(generations); i++)
        if (arch >= generations[i].first && arch <= generations[i].last)
            return generations[i].name;
    return NULL;
}

int kf_amd_processor_of_version(int major, int minor, int stepping) {
    return major < 100 && minor < 16 && stepping < 16
               ? (major / 10 * 16 + major % 10) << 8 | minor << 4 | stepping
               : 0;
}

/* A generic target's processors share their instructions. RDNA 1 lacks only a few of RDNA 2's. */
bool kf_amd_may_pass_for(int arch, int other) {
    const int generic = kf_amd_generic_of(other);
    if (generic < 0 || arch >> 8 != other >> 8)
        return false;
    return kf_amd_generic_of(arch) < 0 || arch >> 8 == 0x10 ||
           (generic && generic == kf_amd_generic_of(arch));
}

/* The source of these two is isa.cpp in ROCm's runtime. */
bool kf_amd_has_xnack(int arch) {
    return arch == 0x801 || (arch >= 0x810 && arch < GFX10_3);
}

bool kf_amd_has_sramecc(int arch) {
    return arch == 0x906 || arch == 0x908 || kf_amd_switches_xnack_per_process(arch);
}

bool kf_amd_switches_xnack_per_process(int arch) {
    return arch == 0x90a || (arch >= 0x940 && arch <= 0x950);
}

bool kf_amd_is_integrated(int arch) {
    static const uint16_t integrated[] = {0x700,  0x801,  0x810,  0x902,  0x909, 0x90c,
                                          0x1013, 0x1033, 0x1035, 0x1036, 0x1103};
    for (size_t i = 0; i < KF_COUNT(integrated); i++)
        if (integrated[i] == arch)
            return true;
    return arch >> 4 == 0x115;
}
