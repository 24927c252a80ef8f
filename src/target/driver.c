/* From what someone calls a driver to its CUDA version. */
#include "base/array.h"
#include "base/error.h"
#include "target/jetpack.h"
#include "target/versions.h"

#include <stdio.h>
#include <string.h>

#define SEPARATORS " \t-_:"

enum { HIGHEST_BRANCH = 1999, OLDEST_CUDA = 6000, HIGHEST_CUDA = 29990, FIRST_BARE_L4T = 31 };

/* Steps over the words of "NVIDIA driver version: 535", "nvidia-driver-535" and "v535". */
static const char *skip_names(const char *text) {
    static const char *const names[] = {"nvidia", "smi", "cuda", "umd", "driver", "kmd", "version", "v"};
    text = kf_skip_spaces(text);
    for (size_t i = 0; i < KF_COUNT(names); i++)
        if (kf_skip_word(&text, names[i]))
            text += strspn(text, SEPARATORS);
    return text;
}

/* Reads the numbers at the start, and gives what follows them. NULL when there are none. */
static const char *skip_numbers(const char *text, kf_dotted *number) {
    *number = (kf_dotted){0};
    while (number->count < (int)KF_COUNT(number->parts) &&
           kf_skip_number(&text, &number->parts[number->count])) {
        number->count++;
        if (*text != '.' || !kf_is_digit(text[1]))
            return text;
        text++;
    }
    return NULL;
}

/* What may follow a driver's numbers: a wildcard (535.xx), a package's flavour or release (535-server,
 * 535.104.05-0ubuntu1), or a remark in brackets. "535-550" is a range, and no driver. */
static bool is_harmless_ending(const char *rest, const kf_dotted *number) {
    rest += strspn(rest, ".xX*");
    if (*rest == '-' && kf_is_digit(rest[1]))
        return number->count > 1 && strspn(rest + 1, "0123456789") < 3;
    const char *word = rest + strspn(rest, " -");
    return !*kf_skip_spaces(rest) || *word == '(' || *word == '[' || kf_skip_word(&word, "server") ||
           kf_skip_word(&word, "open") || kf_skip_word(&word, "dkms") || kf_skip_word(&word, "grid");
}

static bool set_from_branch(kf_driver *driver, const kf_dotted *number, const char *spelled, size_t size) {
    const kf_release *release = kf_release_of_branch(number->parts[0]);
    if (!release || number->parts[0] > HIGHEST_BRANCH)
        return false;
    const int jetson = kf_cuda_of_jetson_driver(number);
    driver->cuda = jetson ? jetson : release->cuda;
    snprintf(driver->version, sizeof driver->version, "%.*s", (int)size, spelled);
    return true;
}

/* Device Manager shows driver 536.23 as 31.0.15.3623. */
static bool set_from_windows(kf_driver *driver, const kf_dotted *number) {
    if (number->count != 4 || number->parts[2] < 10 || number->parts[2] > 19 || number->parts[3] > 9999)
        return false;
    const kf_dotted usual = {{number->parts[2] % 10 * 100 + number->parts[3] / 100, number->parts[3] % 100},
                             2};
    char spelled[sizeof driver->version];
    snprintf(spelled, sizeof spelled, "%d.%02d", usual.parts[0], usual.parts[1]);
    return set_from_branch(driver, &usual, spelled, strlen(spelled));
}

static kf_status set_from_jetson(kf_driver *driver, bool is_l4t, const kf_dotted *number, kf_error *error) {
    const char *kind = is_l4t ? "L4T" : "JetPack";
    int size = snprintf(driver->version, sizeof driver->version, "%s", kind);
    for (int i = 0; i < KF_MIN(number->count, 3) && size < (int)sizeof driver->version; i++)
        size += snprintf(driver->version + size, sizeof driver->version - (size_t)size, i ? ".%d" : " %d",
                         number->parts[i]);
    driver->cuda = is_l4t ? kf_cuda_of_l4t(number) : kf_cuda_of_jetpack(number);
    return driver->cuda ? KF_OK
                        : KF_FAIL(error, KF_ERROR_ARGUMENT,
                                  "%s is not in the tables; give its driver's CUDA version, such as 12.6",
                                  driver->version);
}

/* Reads "JetPack 6.2", "L4T R36.4.3", or the "# R36 (release), REVISION: 4.3" of /etc/nv_tegra_release. */
static bool read_jetson_release(const char *text, bool *is_l4t, kf_dotted *number) {
    text += strspn(text, "# ");
    *is_l4t = !kf_skip_word(&text, "jetpack") && !kf_skip_word(&text, "jp");
    const bool is_named = !*is_l4t || kf_skip_word(&text, "l4t") || kf_skip_word(&text, "jetson linux");
    text += strspn(text, SEPARATORS);
    const bool has_letter = kf_skip_word(&text, "r");
    const char *rest = skip_numbers(text, number);
    kf_dotted revision;
    if (rest && kf_skip_word(&rest, " (release), revision: ") && skip_numbers(rest, &revision))
        *number = (kf_dotted){{number->parts[0], revision.parts[0], revision.parts[1]}, 3};
    else if (!rest || (!is_named && *kf_skip_spaces(rest)))
        return false;
    /* Without a name, only the table tells a release from a mistyped driver. */
    return is_named || (kf_cuda_of_l4t(number) && number->count < 4 &&
                        (has_letter || (number->count > 1 && number->parts[0] >= FIRST_BARE_L4T)));
}

/* Reads 12.2, or the 12020 that cuDriverGetVersion gives and PyTorch quotes. */
static bool set_from_cuda(kf_driver *driver, const char *text) {
    kf_dotted number;
    int cuda = 0;
    if (kf_dotted_parse(text, &number) && number.count == 1 && number.parts[0] >= OLDEST_CUDA)
        cuda = number.parts[0] % 10 == 0 && number.parts[0] % 1000 < 200 ? number.parts[0] : 0;
    else
        kf_toolkit_parse(text, &cuda, NULL);
    driver->cuda = cuda;
    return cuda >= OLDEST_CUDA && cuda <= HIGHEST_CUDA;
}

static kf_status parse(const char *text, kf_driver *driver, kf_error *error) {
    const char *start = skip_names(text);
    kf_dotted number;
    bool is_l4t;
    if (read_jetson_release(start, &is_l4t, &number))
        return set_from_jetson(driver, is_l4t, &number, error);
    const bool is_branch = kf_skip_word(&start, "r");
    const char *rest = skip_numbers(start, &number);
    if (rest && is_harmless_ending(rest, &number) &&
        (set_from_branch(driver, &number, start, (size_t)(rest - start)) ||
         set_from_windows(driver, &number)))
        return KF_OK;
    return !is_branch && set_from_cuda(driver, start)
               ? KF_OK
               : KF_FAIL(
                     error, KF_ERROR_ARGUMENT,
                     "'%s' is neither a driver (535.104.05, 535, JetPack 6.2) nor its CUDA version (12.2)",
                     text);
}

kf_status kf_driver_parse(const char *text, kf_driver *driver, kf_error *error) {
    *driver = (kf_driver){0};
    kf_driver found = {0};
    KF_TRY(parse(text, &found, error));
    *driver = found;
    return KF_OK;
}
