#include "target/gpu_spelling.h"

#include "base/array.h"
#include "base/words.h"

#include <string.h>

#define DIGITS "0123456789"

/* In each list, a word comes before any shorter word that it starts with. */
static const char *const labels[] = {
    "nvidia", "geforce", "gtx",       "gts",     "gt",     "rtx",    "quadro",   "tesla",
    "grid",   "nvs",     "cmp",       "pro",     "jetson", "tegra",  "drive",    "agx",
    "igx",    "fermi",   "kepler",    "maxwell", "pascal", "volta",  "turing",   "ampere",
    "ada",    "hopper",  "blackwell", "rubin",   "amd",    "radeon", "instinct", "rx",
};
static const char *const laptop_words[] = {"laptop", "mobile", "notebook"};

/* The form factor, the way it is shared, and filler: none changes the capability. */
static const char *const asides[] = {
    "corporation", "generation",  "gen",
    "lovelace",    "graphics",    "gpus",
    "gpu",         "nvgpu",       "with",
    "design",      "max-q",       "max q",
    "max_q",       "maxq",        "edition",
    "server",      "workstation", "founders",
    "embedded",    "series",      "pcie",
    "pci-e",       "nvlink",      "dgxs",
    "dgx",         "hgx",         "fhhl",
    "cnx",         "shared",      "vws",
    "mega",        "oam",         "oem",
    "lhr",         "sff",         "developer",
    "devkit",      "kit",         "superchip",
    "(tm)",        "(r)",         "accelerator",
    "tensor core", "collectors",  "mxgpu",
    "vgpu",        "mac",         "refresh",
    "rev. 2",      "rev. a",      "lite hash rate",
    "gddr6x",      "gddr6",       "gddr7",
    "ddr4",        "vram",        "discrete",
    "anniversary", "50th",        "engineering reference",
};
static const char *const numbered_asides[] = {"sxm", "nvl", "hbm"};

/* Too short to look for inside a word: these count only alone, after the model's number. */
static const char *const board_codes[] = {"ac", "dc", "pc", "ls", "vf", "hf", "n", "h", "lc", "se", "lp"};
static const char *const size_units[] = {"gib", "gb", "gi", "g", "mib", "mb"};
static const char *const profile_letters[] = {"cme", "q", "c", "b", "a"};

static bool is_letter(char c) {
    return kf_lower(c) >= 'a' && kf_lower(c) <= 'z';
}

static bool is_word_part(char c) {
    return is_letter(c) || kf_is_digit(c);
}

/* Steps over the first of `words` that `*text` starts with, and gives its index, or -1. */
static int skip_any(const char **text, const char *const *words, size_t count) {
    const char first = kf_lower(**text);
    for (size_t i = 0; i < count; i++)
        if (words[i][0] == first && kf_skip_word(text, words[i]))
            return (int)i;
    return -1;
}
#define SKIP_ANY(text, words) (skip_any(text, words, KF_COUNT(words)) >= 0)

static bool skip_aside(const char **text) {
    if (!SKIP_ANY(text, numbered_asides))
        return SKIP_ANY(text, asides);
    const size_t digits = strspn(*text, DIGITS);
    *text += digits;
    if (digits)
        kf_skip_word(text, "e");
    return true;
}

bool kf_skip_memory_size(const char **text) {
    const char *rest = *text + strspn(*text, DIGITS);
    if (rest == *text)
        return false;
    if (*rest == '.' && kf_is_digit(rest[1]))
        rest += 1 + strspn(rest + 1, DIGITS);
    rest = kf_skip_spaces(rest);
    if (!SKIP_ANY(&rest, size_units) || is_word_part(*rest))
        return false;
    *text = rest;
    return true;
}

/* A whole word after the model's number: memory without a unit (80), a vGPU profile (24Q) or a board code. */
static bool skip_detail(const char **text) {
    const size_t digits = strspn(*text, DIGITS);
    const char *rest = *text + digits;
    const bool decimal = (*text)[-1] == '.'; /* 510.39 is a driver, not an NVS 510 */
    if (digits == 0) {
        if (!SKIP_ANY(&rest, board_codes))
            return false;
    } else if (decimal || digits > (SKIP_ANY(&rest, profile_letters) ? 3U : 2U)) {
        return false;
    }
    if (is_word_part(*rest))
        return false;
    *text = rest;
    return true;
}

kf_spelling kf_spelling_of(const char *text) {
    kf_spelling spelling = {0};
    size_t size = 0;
    for (const char *start = text; *text && size + 1 < sizeof spelling.core;) {
        const bool starts_word = text == start || !is_word_part(text[-1]);
        if (starts_word && kf_skip_memory_size(&text))
            continue;
        if (starts_word && spelling.number[0]) {
            if (kf_skip_word(&text, "mig"))
                break;
            if (skip_detail(&text))
                continue;
        }
        const int label = skip_any(&text, labels, KF_COUNT(labels));
        if (label >= 0) {
            spelling.labels |= UINT64_C(1) << label;
        } else if (SKIP_ANY(&text, laptop_words)) {
            spelling.laptop = true;
        } else if (!skip_aside(&text)) {
            if (!spelling.number[0])
                memcpy(spelling.number, text, KF_MIN(strspn(text, DIGITS), sizeof spelling.number - 1));
            if (is_word_part(*text))
                spelling.core[size++] = kf_lower(*text);
            text++;
        }
    }
    return spelling;
}

int kf_spelling_distance(const kf_spelling *a, const kf_spelling *b) {
    const size_t width = strlen(b->core);
    int row[KF_SPELLING_SIZE];
    for (size_t j = 0; j <= width; j++)
        row[j] = (int)j;
    for (const char *letter = a->core; *letter; letter++) {
        int diagonal = row[0]++;
        for (size_t j = 1; j <= width; j++) {
            const int replaced = diagonal + (*letter != b->core[j - 1]);
            const int shifted = KF_MIN(row[j], row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = KF_MIN(replaced, shifted);
        }
    }
    return row[width];
}
