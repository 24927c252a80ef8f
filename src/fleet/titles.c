#include "fleet/titles.h"

#include "base/array.h"
#include "base/words.h"
#include "target/gpu_names.h"
#include "target/gpu_spelling.h"
#include "target/versions.h"

#include <stdio.h>
#include <string.h>

#define DIGITS "0123456789"
#define GPU_TITLES " gpu gpuname gpumodel gputype gpuproduct model product productname "

enum { WORD_SIZE = 64, LONGEST_TITLE = 200 };

static bool is_letter(char c) {
    return kf_lower(c) >= 'a' && kf_lower(c) <= 'z';
}

/* Copies letters in lower case between two spaces, to be found in a list: one word, or all up to a bracket.
 */
static const char *copy_letters(const char *text, bool whole, char word[WORD_SIZE]) {
    size_t size = 0;
    word[size++] = ' ';
    for (; *text && (whole ? *text != '(' : is_letter(*text)); text++)
        if (is_letter(*text) && size < WORD_SIZE - 2)
            word[size++] = kf_lower(*text);
    memcpy(word + size, " ", 2);
    return text;
}

static bool has_word_among(const char *title, const char *words) {
    char word[WORD_SIZE];
    for (; *title; title += *title != '\0') {
        title = copy_letters(title, false, word);
        if (word[2] && strstr(words, word))
            return true;
    }
    return false;
}

static kf_column column_of_usual_title(const char *title) {
    static const char *const titles[KF_SINGLE_COLUMNS] = {
        [KF_COLUMN_HOST] = " host hosts hostname hostnames node nodes nodename nodelist machine server ",
        [KF_COLUMN_NAME] = (" name" GPU_TITLES),
        [KF_COLUMN_CAPABILITY] = " computecap computecapability capability cc ",
        [KF_COLUMN_DRIVER] = " driver driverversion nvidiadriver nvidiadriverversion gpudriver kmdversion ",
        [KF_COLUMN_CUDA] = " cuda cudaversion cudaver cudaumdversion maxcuda cudamax ",
        [KF_COLUMN_GRES] = " gres ",
        [KF_COLUMN_FEATURES] = " features availfeatures ",
        [KF_COLUMN_PROCESSOR] = " arch cpuarch processor ",
    };
    char letters[WORD_SIZE];
    if (strpbrk(title, DIGITS "#("))
        return KF_COLUMN_UNKNOWN;
    copy_letters(title, true, letters);
    for (kf_column column = 0; column < KF_SINGLE_COLUMNS; column++)
        if (strstr(titles[column], letters))
            return column;
    return KF_COLUMN_UNKNOWN;
}

bool kf_is_usual_title(const char *title) {
    return column_of_usual_title(title) != KF_COLUMN_UNKNOWN;
}

static bool is_next_gpu(const char *title, const char *letters) {
    static const char *const ordinals[] = {"secondary", "second", "third", "nd", "rd", "other", "extra"};
    const char *rest = letters + 1;
    bool is_counted = strpbrk(title, DIGITS) != NULL;
    for (size_t i = 0; i < KF_COUNT(ordinals); i++)
        is_counted |= kf_skip_word(&rest, ordinals[i]);
    char word[WORD_SIZE + 1];
    snprintf(word, sizeof word, " %s", rest);
    return is_counted && *rest != ' ' &&
           strstr(GPU_TITLES "card accelerator computecap computecapability ", word);
}

kf_column kf_column_of_title(const char *title) {
    char letters[WORD_SIZE];
    if (strnlen(title, LONGEST_TITLE) == LONGEST_TITLE)
        return KF_COLUMN_UNKNOWN;
    const char *remark = copy_letters(title, true, letters);
    if (kf_is_usual_title(title))
        return column_of_usual_title(title);
    if (!remark[strspn(remark, "()#" DIGITS)] && is_next_gpu(title, letters))
        return KF_COLUMN_NEXT_GPU;
    if (has_word_among(title,
                       " room rack building location chassis serial date partition queue pool features used "
                       "nic network ofed vgpu ") ||
        strstr(letters, "drivermodel")) /* nvidia-smi's name for WDDM or TCC */
        return KF_COLUMN_UNRELATED;
    if (kf_find_word(title, "driver") || has_word_among(title, " kmd drv "))
        return KF_COLUMN_ABOUT_DRIVER;
    if (kf_find_word(title, "gpu") ||
        has_word_among(title, " card cards accelerator accelerators graphics second secondary other extra "))
        return KF_COLUMN_ABOUT_GPU;
    return has_word_among(title, " nvidia version ver release branch ") ? KF_COLUMN_VERSION
                                                                        : KF_COLUMN_UNKNOWN;
}

/* Not "gpu470", which is a GTX 470 once the filler is gone. */
static bool is_more_than_a_number(const char *cell) {
    const kf_spelling spelling = kf_spelling_of(cell);
    return spelling.number[0] && (spelling.labels || spelling.core[strspn(spelling.core, DIGITS)]);
}

static bool has_brand(const char *cell) {
    return has_word_among(cell, " geforce gtx rtx tesla quadro titan radeon instinct jetson ");
}

bool kf_cell_is_model(const char *cell, kf_gpu *gpu) {
    if (strnlen(cell, KF_LONGEST_GPU_NAME) == KF_LONGEST_GPU_NAME ||
        !(is_more_than_a_number(cell) || has_brand(cell)))
        return false;
    return kf_gpu_parse(cell, gpu, NULL) == KF_OK && gpu->name[0];
}

bool kf_cell_seems_a_gpu(const char *cell) {
    size_t digits = 0;
    size_t words = 1;
    for (const char *at = cell; *at; at++) {
        digits += kf_is_digit(*at);
        words += *at == ' ';
    }
    const bool is_branded = has_brand(cell);
    /* A remark that mentions a GPU is longer than a name. */
    if (digits && words <= 2 && is_branded)
        return true;
    kf_gpu gpu;
    return (digits >= 3 || is_branded || kf_find_word(cell, "nvidia")) && kf_cell_is_model(cell, &gpu);
}

int kf_driver_in_cell(const char *cell, bool has_title) {
    kf_dotted number;
    kf_driver driver;
    if (!has_title) {
        const kf_release *release =
            kf_dotted_parse(cell, &number) ? kf_release_of_branch(number.parts[0]) : NULL;
        if (!release || !(number.count == 3 ||
                          (number.count == 2 && number.parts[1] && release->branch == number.parts[0])))
            return 0;
    }
    return *cell && kf_driver_parse(cell, &driver, NULL) == KF_OK && driver.version[0] ? driver.cuda : 0;
}
