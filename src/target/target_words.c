/* The targets that one word of a list stands for. */
#include "target/target_list.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/words.h"
#include "target/target.h"
#include "target/versions.h"

#include <stdio.h>
#include <string.h>

#define SEPARATORS ",;[]()'\"\\ \t\r\n"

enum { OLDEST_CAPABILITY = 20 };

/* The names that torch.utils.cpp_extension takes in TORCH_CUDA_ARCH_LIST. */
static const struct {
    const char *name;
    int capabilities[5]; /* ends with 0 */
    bool has_ptx;        /* for the last of them */
} generations[] = {
    {"kepler+tesla", {37}, false},
    {"kepler", {35}, true},
    {"maxwell+tegra", {53}, false},
    {"maxwell", {50, 52}, true},
    {"pascal", {60, 61}, true},
    {"volta+tegra", {72}, false},
    {"volta", {70}, true},
    {"turing", {75}, true},
    {"ampere+tegra", {87}, false},
    {"ampere", {80, 86}, true},
    {"ada", {89}, true},
    {"hopper", {90}, true},
    {"blackwell+tegra", {101, 110}, false},
    {"blackwell", {100, 103, 120, 121}, true},
    {"rubin", {107}, true},
};

bool kf_next_list_word(const char **text, char word[KF_LIST_WORD_SIZE]) {
    *text += strspn(*text, SEPARATORS);
    const size_t size = strcspn(*text, SEPARATORS);
    snprintf(word, KF_LIST_WORD_SIZE, "%.*s", (int)KF_MIN(size, KF_LIST_WORD_SIZE - 1), *text);
    *text += size;
    return size;
}

kf_status kf_target_list_add(kf_target_list *list, kf_target target, kf_code_kind kind, kf_error *error) {
    target.kind = (uint8_t)kind;
    for (size_t i = 0; i < list->targets.count; i++)
        if (kf_target_compare(list->targets.items[i], target) == 0)
            return KF_OK;
    if (list->targets.count == KF_MAX_MODULE_IMAGES)
        return KF_FAIL(error, KF_ERROR_LIMIT, "the list has more than the limit of %d targets",
                       KF_MAX_MODULE_IMAGES);
    return KF_PUSH(list->targets, target) ? KF_OK : KF_FAIL_MEMORY(error);
}

static bool builds(int toolkit, const kf_architecture *architecture) {
    return toolkit >= architecture->first_toolkit &&
           (!architecture->last_toolkit || toolkit <= architecture->last_toolkit);
}

/* Machine code for each GPU that the toolkit knows, or for the first of each major version; and PTX for the
 * first GPU of the last major version. */
static kf_status add_all(kf_target_list *list, bool only_major, kf_error *error) {
    size_t count;
    const kf_architecture *architectures = kf_architectures(&count);
    kf_target major = {0};
    list->depends_on_toolkit = true;
    for (size_t i = 0; i < count; i++) {
        const kf_target target = {.arch = architectures[i].capability};
        if (!builds(list->toolkit, &architectures[i]))
            continue;
        const bool is_major = target.arch / 10 != major.arch / 10;
        major = is_major ? target : major;
        if (is_major || !only_major)
            KF_TRY(kf_target_list_add(list, target, KF_CODE_SASS, error));
    }
    return major.arch ? kf_target_list_add(list, major, KF_CODE_PTX, error) : KF_OK;
}

/* Leaves out the GPUs that the toolkit does not know, unless it knows none of them. */
static kf_status add_generation(kf_target_list *list, const int *capabilities, bool with_ptx,
                                kf_error *error) {
    bool knows_one = false;
    for (const int *each = capabilities; *each; each++)
        knows_one |= builds(list->toolkit, kf_architecture_of(*each));
    kf_target target = {0};
    for (const int *each = capabilities; *each; each++)
        if (!knows_one || builds(list->toolkit, kf_architecture_of(*each))) {
            target.arch = *each;
            KF_TRY(kf_target_list_add(list, target, KF_CODE_SASS, error));
        }
    return with_ptx ? kf_target_list_add(list, target, KF_CODE_PTX, error) : KF_OK;
}

/* 8.0 is PyTorch's machine code, and 80 is CMake's machine code with PTX. */
static bool parse_number(const char *word, kf_target *target, bool *as_machine_code, bool *as_ptx) {
    *target = (kf_target){0};
    *as_machine_code = true;
    *as_ptx = !strchr(word, '.');
    /* A bare 12 is far likelier to mean 12.0 than 1.2. */
    if (!kf_skip_capability(&word, target) || target->arch < OLDEST_CAPABILITY)
        return false;
    if (kf_skip_word(&word, "+ptx")) {
        *as_ptx = true;
    } else if (kf_skip_word(&word, "-real")) {
        *as_ptx = false;
    } else if (kf_skip_word(&word, "-virtual")) {
        *as_ptx = true;
        *as_machine_code = false;
    }
    return *word == '\0';
}

kf_status kf_target_list_add_word(kf_target_list *list, const char *word, kf_error *error) {
    kf_target target;
    bool as_machine_code;
    bool as_ptx;
    if (parse_number(word, &target, &as_machine_code, &as_ptx)) {
        if (as_machine_code)
            KF_TRY(kf_target_list_add(list, target, KF_CODE_SASS, error));
        return as_ptx ? kf_target_list_add(list, target, KF_CODE_PTX, error) : KF_OK;
    }
    if (kf_target_parse(word, &target, NULL) == KF_OK)
        return kf_target_list_add(list, target, target.kind, error);
    if (kf_is_word(word, "all") || kf_is_word(word, "all-major"))
        return add_all(list, !kf_is_word(word, "all"), error);
    for (size_t i = 0; i < KF_COUNT(generations); i++) {
        const char *rest = word;
        if (kf_skip_word(&rest, generations[i].name) && (!*rest || kf_is_word(rest, "+ptx")))
            return add_generation(list, generations[i].capabilities, generations[i].has_ptx || *rest, error);
    }
    if (kf_is_word(word, "native") || kf_is_word(word, "auto"))
        return KF_FAIL(error, KF_ERROR_ARGUMENT,
                       "'%s' stands for the GPUs of the machine that builds; write their targets", word);
    return KF_FAIL(error, KF_ERROR_ARGUMENT,
                   "'%s' is not a target; write sm_80,compute_90 or \"8.0;9.0+PTX\" or \"80-real;90\"", word);
}
