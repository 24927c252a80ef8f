/* The rules are those that nvcc 12.4 to 13.5 show with --dryrun. */
#include "target/target_list.h"

#include "base/error.h"
#include "base/words.h"
#include "target/target.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum flag { NO_FLAG, ARCH, CODE, GENCODE, GENCODE_ARCH, GENCODE_CODE, OPTIONS_FILE, FOR_TOOL } flag;

/* A virtual architecture and the code to make from it: one -gencode, or -arch with every -code. */
typedef struct request {
    char arch[KF_LIST_WORD_SIZE];
    kf_target_list codes;
} request;

typedef struct flags {
    request plain, gencode;
    flag open;        /* that the next word is a value of */
    bool lacks_value; /* of that flag */
    kf_target_list *list;
} flags;

/* Sets `value` to what follows the flag's name in the same word. */
static flag flag_of(const char *word, const char **value) {
    static const struct {
        const char *name;
        flag flag;
    } names[] = {
        {"-arch", ARCH},
        {"--gpu-architecture", ARCH},
        {"-code", CODE},
        {"--gpu-code", CODE},
        {"-gencode", GENCODE},
        {"--generate-code", GENCODE},
        {"arch", GENCODE_ARCH},
        {"code", GENCODE_CODE},
        {"-optf", OPTIONS_FILE},
        {"-xptxas", FOR_TOOL},
        {"--ptxas-options", FOR_TOOL},
        {"--options-file", OPTIONS_FILE},
        {"-xnvlink", FOR_TOOL},
        {"--nvlink-options", FOR_TOOL},
        {"-xcompiler", FOR_TOOL},
        {"--compiler-options", FOR_TOOL},
    };
    for (size_t i = 0; i < KF_COUNT(names); i++) {
        *value = word;
        if (kf_skip_word(value, names[i].name) && (kf_skip_word(value, "=") || (word[0] == '-' && !**value)))
            return names[i].flag;
    }
    *value = word;
    return NO_FLAG;
}

bool kf_has_nvcc_flags(const char *text) {
    for (char word[KF_LIST_WORD_SIZE]; kf_next_list_word(&text, word);) {
        const char *value;
        const flag found = flag_of(word, &value);
        if (found != NO_FLAG && found != FOR_TOOL)
            return true;
    }
    return false;
}

static kf_status parse_target(const char *word, kf_target *target, kf_error *error) {
    if (kf_target_parse(word, target, NULL) == KF_OK && target->kind <= KF_CODE_LTO)
        return KF_OK;
    return KF_FAIL(error, KF_ERROR_ARGUMENT,
                   "'%s' is not a target that nvcc takes, such as sm_80 or compute_80", word);
}

static bool can_make(kf_target arch, kf_target code) {
    if (code.kind == KF_CODE_PTX)
        return code.arch == arch.arch && code.suffix == arch.suffix;
    if (arch.suffix == KF_SUFFIX_EXACT && code.suffix != KF_SUFFIX_EXACT)
        return false;
    return code.arch >= arch.arch && (arch.suffix == KF_SUFFIX_NONE || code.arch / 10 == arch.arch / 10);
}

static kf_status add_codes(const request *asked, kf_target_list *list, kf_error *error) {
    char name[KF_TARGET_NAME_SIZE];
    if (!asked->codes.targets.count)
        return KF_FAIL(error, KF_ERROR_ARGUMENT, "nvcc needs code= after arch=%s", asked->arch);
    kf_target_name(asked->codes.targets.items[0], name);
    kf_target arch;
    if (kf_target_parse(asked->arch, &arch, NULL) != KF_OK || arch.kind == KF_CODE_SASS)
        return KF_FAIL(error, KF_ERROR_ARGUMENT,
                       "nvcc needs a virtual architecture, such as arch=compute_80, to make code=%s", name);
    for (size_t i = 0; i < asked->codes.targets.count; i++) {
        kf_target code = asked->codes.targets.items[i];
        if (!can_make(arch, code))
            return KF_FAIL(error, KF_ERROR_ARGUMENT, "nvcc cannot make %s from %s",
                           kf_target_name(code, name), asked->arch);
        code.suffix = code.suffix ? code.suffix : arch.suffix;
        KF_TRY(kf_target_list_add(list, code, code.kind, error));
    }
    return KF_OK;
}

/* -arch=sm_90a alone also gives compute_90a and compute_90. */
static kf_status add_arch_alone(const char *word, kf_target_list *list, kf_error *error) {
    if (kf_is_word(word, "all") || kf_is_word(word, "all-major") || kf_is_word(word, "native"))
        return kf_target_list_add_word(list, word, error);
    kf_target arch;
    KF_TRY(parse_target(word, &arch, error));
    KF_TRY(kf_target_list_add(list, arch, arch.kind, error));
    if (arch.kind == KF_CODE_LTO)
        return KF_OK;
    KF_TRY(kf_target_list_add(list, arch, KF_CODE_PTX, error));
    arch.suffix = KF_SUFFIX_NONE;
    return kf_target_list_add(list, arch, KF_CODE_PTX, error);
}

static kf_status end_gencode(flags *in, kf_error *error) {
    request *gencode = &in->gencode;
    if (gencode->arch[0] || gencode->codes.targets.count)
        KF_TRY(add_codes(gencode, in->list, error));
    gencode->arch[0] = '\0';
    gencode->codes.targets.count = 0;
    return KF_OK;
}

static kf_status take_value(flags *in, const char *word, kf_error *error) {
    const bool is_first = in->lacks_value;
    request *asked = in->open == ARCH || in->open == CODE ? &in->plain : &in->gencode;
    kf_target target;
    in->lacks_value = false;
    /* Any other word is a file, or the value of a flag that chooses no target. */
    const bool is_target =
        kf_target_parse(word, &target, NULL) == KF_OK ||
        (!strchr(word, '.') && (strncmp(word, "sm_", 3) == 0 || strncmp(word, "compute_", 8) == 0));
    if (in->open == FOR_TOOL || (!is_first && !is_target))
        return KF_OK;
    if (in->open == NO_FLAG)
        return kf_target_list_add_word(in->list, word, error);
    if (in->open == CODE || in->open == GENCODE_CODE) {
        KF_TRY(parse_target(word, &target, error));
        return kf_target_list_add(&asked->codes, target, target.kind, error);
    }
    if (in->open == GENCODE)
        return KF_FAIL(error, KF_ERROR_ARGUMENT, "-gencode takes arch=compute_80,code=sm_80, not '%s'", word);
    if (!is_first)
        return KF_FAIL(
            error, KF_ERROR_ARGUMENT,
            "nvcc takes one architecture after arch; use a -gencode for each, or write %s,%s alone",
            asked->arch, word);
    snprintf(asked->arch, sizeof asked->arch, "%s", word); /* the last -arch wins */
    return KF_OK;
}

static kf_status take_word(flags *in, const char *word, kf_error *error) {
    in->list->concatenates |= kf_is_word(word, "--concat") || kf_is_word(word, "-concat");
    in->list->compresses_with_zstd |= kf_find_word(word, "-compress-mode=size") != NULL;
    if (in->open == FOR_TOOL && in->lacks_value)
        return take_value(in, word, error);
    for (flag found; (found = flag_of(word, &word)) != NO_FLAG || word[0] == '-';) {
        if (found == OPTIONS_FILE)
            return KF_FAIL(error, KF_ERROR_ARGUMENT, "write the flags of nvcc's options file in its place");
        if (in->lacks_value && in->open != GENCODE)
            break;
        /* The flag itself may be left out before arch= and code=. */
        const bool goes_on = (found == GENCODE_ARCH && !in->gencode.arch[0]) ||
                             (found == GENCODE_CODE && !in->gencode.codes.targets.count);
        if (!goes_on)
            KF_TRY(end_gencode(in, error));
        in->open = found == NO_FLAG ? FOR_TOOL : found;
        in->lacks_value = found != NO_FLAG;
        if (found != GENCODE)
            break;
    }
    return *word ? take_value(in, word, error) : KF_OK;
}

static kf_status read_all(const char *text, flags *in, kf_error *error) {
    for (char word[KF_LIST_WORD_SIZE]; kf_next_list_word(&text, word);)
        KF_TRY(take_word(in, word, error));
    if (in->lacks_value)
        return KF_FAIL(error, KF_ERROR_ARGUMENT, "the last of nvcc's flags has no value");
    KF_TRY(end_gencode(in, error));
    if (in->plain.codes.targets.count)
        return add_codes(&in->plain, in->list, error);
    return in->plain.arch[0] ? add_arch_alone(in->plain.arch, in->list, error) : KF_OK;
}

kf_status kf_read_nvcc_flags(const char *text, kf_target_list *list, kf_error *error) {
    flags in = {.list = list};
    const kf_status status = read_all(text, &in, error);
    free(in.plain.codes.targets.items);
    free(in.gencode.codes.targets.items);
    return status;
}
