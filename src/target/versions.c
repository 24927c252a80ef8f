#include "target/versions.h"

#include "base/array.h"
#include "base/error.h"
#include "base/words.h"

#include <stdlib.h>
#include <string.h>

static const kf_release releases[] = {
#include "cuda_releases.rows"
};

static const kf_architecture architectures[] = {
#include "architectures.rows"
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
