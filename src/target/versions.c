#include "target/versions.h"

#include "base/array.h"
#include "base/error.h"
#include "target/words.h"

#include <stdlib.h>
#include <string.h>

/* Sources: the release notes of the PTX ISA, and the driver table of the CUDA Toolkit release notes. The
 * rows from 13.3 on are second-hand. 12.7 had a driver and no toolkit. */
static const kf_release releases[] = {
    {6000, 40, 331, NULL, NULL},
    {6050, 41, 340, NULL, NULL},
    {7000, 42, 346, NULL, NULL},
    {7050, 43, 352, NULL, NULL},
    {8000, 50, 361, NULL, NULL},
    {9000, 60, 384, "384.81", "385.54"},
    {9010, 61, 387, "390.46", "391.29"},
    {9020, 62, 396, "396.26", "397.44"},
    {10000, 63, 400, "410.48", "411.31"},
    {10010, 64, 418, "418.39", "418.96"},
    {10020, 65, 440, "440.33", "441.22"},
    {11000, 70, 445, "450.51.05", "451.48"},
    {11010, 71, 455, "455.23", "456.38"},
    {11020, 72, 460, "460.27.03", "460.82"},
    {11030, 73, 465, "465.19.01", "465.89"},
    {11040, 74, 470, "470.42.01", "471.11"},
    {11050, 75, 495, "495.29.05", "496.04"},
    {11060, 76, 510, "510.39.01", "511.23"},
    {11070, 77, 515, "515.43.04", "516.01"},
    {11080, 78, 520, "520.61.05", "520.06"},
    {12000, 80, 525, "525.60.13", "527.41"},
    {12010, 81, 530, "530.30.02", "531.14"},
    {12020, 82, 535, "535.54.03", "536.25"},
    {12030, 83, 545, "545.23.06", "545.84"},
    {12040, 84, 550, "550.54.14", "551.61"},
    {12050, 85, 555, "555.42.02", "555.85"},
    {12060, 85, 560, "560.28.03", "560.76"},
    {12070, 86, 565, NULL, NULL},
    {12080, 87, 570, "570.26", "570.65"},
    {12090, 88, 575, "575.51.03", "576.02"},
    {13000, 90, 580, "580.65.06", NULL},
    {13010, 91, 590, "590.44.01", NULL},
    {13020, 92, 595, "595.45.04", NULL},
    {13030, 93, 610, "610.43.02", NULL},
    {13040, 94, 615, NULL, NULL},
    {13050, 95, 620, NULL, NULL},
};

/* Sources: NVIDIA's "CUDA Toolkit, Driver, and Architecture Matrix", and the PTX ISA release notes. */
static const kf_architecture architectures[] = {
    {"Fermi", 20, 3000, 8000, 9010, false},     {"Fermi", 21, 3020, 8000, 9010, false},
    {"Kepler", 30, 4020, 10020, 11040, false},  {"Kepler", 32, 6000, 10020, 0, true},
    {"Kepler", 35, 5000, 11080, 11040, false},  {"Kepler", 37, 6050, 11080, 11040, false},
    {"Maxwell", 50, 6000, 12090, 13000, false}, {"Maxwell", 52, 6050, 12090, 13000, false},
    {"Maxwell", 53, 7000, 12090, 0, true},      {"Pascal", 60, 8000, 12090, 13000, false},
    {"Pascal", 61, 8000, 12090, 13000, false},  {"Pascal", 62, 8000, 12090, 0, true},
    {"Volta", 70, 9000, 12090, 13000, false},   {"Volta", 72, 9010, 12090, 0, true},
    {"Turing", 75, 10000, 0, 0, false},         {"Ampere", 80, 11000, 0, 0, false},
    {"Ampere", 86, 11010, 0, 0, false},         {"Ampere", 87, 11040, 0, 0, true},
    {"Ampere", 88, 13000, 0, 0, false},         {"Ada Lovelace", 89, 11080, 0, 0, false},
    {"Hopper", 90, 11080, 0, 0, false},         {"Blackwell", 100, 12080, 0, 0, false},
    {"Blackwell", 101, 12080, 12090, 0, true},  {"Blackwell", 103, 12090, 0, 0, false},
    {"Rubin", 107, 13040, 0, 0, false},         {"Blackwell", 110, 13000, 0, 0, true},
    {"Blackwell", 120, 12080, 0, 0, false},     {"Blackwell", 121, 12090, 0, 0, false},
};

enum { FIRST_EXACT_SUFFIX = 12000, FIRST_FAMILY_SUFFIX = 12090, NUMBERS_IN_A_BRANCH = 5 };

const kf_architecture *kf_architectures(size_t *count) {
    *count = KF_COUNT(architectures);
    return architectures;
}

const kf_release *kf_newest_release(void) {
    return &releases[KF_COUNT(releases) - 1];
}

const kf_release *kf_release_of_cuda(int cuda) {
    const kf_release *release = kf_newest_release();
    while (release > releases && release->cuda > cuda)
        release--;
    return release;
}

const kf_release *kf_release_of_branch(int number) {
    const kf_release *release = kf_newest_release();
    while (release > releases && release->branch > number)
        release--;
    return release->branch <= number ? release : NULL;
}

const kf_release *kf_release_of_ptx(int ptx) {
    for (size_t i = 0; i < KF_COUNT(releases); i++)
        if (releases[i].ptx >= ptx)
            return &releases[i];
    return NULL;
}

const kf_architecture *kf_architecture_of(int capability) {
    for (size_t i = 0; i < KF_COUNT(architectures); i++)
        if (architectures[i].capability == capability)
            return &architectures[i];
    return NULL;
}

int kf_first_toolkit(kf_target target) {
    const kf_architecture *architecture = kf_architecture_of(target.arch);
    if (!architecture)
        return 0;
    if (target.suffix == KF_SUFFIX_NONE)
        return architecture->first_toolkit;
    const int suffix_since = target.suffix == KF_SUFFIX_EXACT ? FIRST_EXACT_SUFFIX : FIRST_FAMILY_SUFFIX;
    return KF_MAX(architecture->first_toolkit, suffix_since);
}

int kf_oldest_driver_for_toolkit(int toolkit) {
    return toolkit < KF_CUDA_MINOR_COMPATIBLE ? toolkit : toolkit / 1000 * 1000;
}

/* Whether it is before KF_FIRST_COMPATIBLE_LINUX or KF_FIRST_COMPATIBLE_WINDOWS. */
static bool predates_minor_compatibility(const kf_driver *driver) {
    char *end;
    const long number = strtol(driver->version, &end, 10);
    if (*end != '.')
        return false;
    const long update = strtol(end + 1, NULL, 10);
    return number < 450 || (number == 450 && update < 80) || number == 451 || (number == 452 && update < 39);
}

bool kf_driver_runs_toolkit(const kf_driver *driver, int toolkit) {
    if (!driver->cuda || toolkit <= driver->cuda)
        return true;
    return driver->cuda >= kf_oldest_driver_for_toolkit(toolkit) && !predates_minor_compatibility(driver);
}

bool kf_driver_is_past_table(const kf_driver *driver) {
    const kf_release *newest = kf_newest_release();
    return driver->cuda > newest->cuda ||
           strtol(driver->version, NULL, 10) >= newest->branch + NUMBERS_IN_A_BRANCH;
}

bool kf_driver_cuda_is_a_guess(const kf_driver *driver) {
    return kf_driver_is_past_table(driver) && driver->cuda == kf_newest_release()->cuda;
}

static int cuda_from_parts(const kf_dotted *number) {
    const bool plausible = number->parts[0] >= 3 && number->parts[0] < 100 && number->parts[1] < 100;
    return plausible ? number->parts[0] * 1000 + number->parts[1] * 10 : 0;
}

kf_status kf_toolkit_parse(const char *text, int *cuda, kf_error *error) {
    const char *rest = kf_skip_spaces(text);
    const bool wheel_tag = !kf_skip_word(&rest, "cuda") && kf_skip_word(&rest, "cu");
    kf_dotted number;
    *cuda = 0;
    if (kf_dotted_parse(rest + strspn(rest, " -"), &number)) {
        if (wheel_tag && number.count == 1 && number.parts[0] >= 80)
            number = (kf_dotted){{number.parts[0] / 10, number.parts[0] % 10}, 2};
        *cuda = cuda_from_parts(&number);
    }
    return *cuda ? KF_OK : KF_FAIL(error, KF_ERROR_ARGUMENT, "'%s' is not a CUDA version such as 12.4", text);
}
