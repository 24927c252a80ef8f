/* From what someone calls a GPU, or pastes about it, to its capability. */
#include "base/array.h"
#include "base/text.h"
#include "base/words.h"
#include "target/amd.h"
#include "target/chips.h"
#include "target/gpu_names.h"
#include "target/target.h"

#include <stdio.h>
#include <string.h>

#define TIMES_SIGN "\xc3\x97"
#define ELLIPSIS "..."

enum {
    /* A bare number below this range is a major version, and one above it is a model. */
    FIRST_BARE_CAPABILITY = 20,
    LAST_BARE_CAPABILITY = 199,
    FIRST_MODEL_NUMBER = 100, /* a smaller number before a name is a count */
};

static kf_status refuse(const char *text, const char *problem, kf_error *error) {
    kf_text quoted = {0};
    kf_text_add_printable(&quoted, text);
    kf_error_set(error, KF_ERROR_ARGUMENT, "'%s' %s", kf_text_string(&quoted), problem);
    kf_text_free(&quoted);
    return KF_ERROR_ARGUMENT;
}

static void trim_end(char *text, size_t size) {
    while (size && strchr(" \t\r\n", text[size - 1]))
        size--;
    text[size] = '\0';
}

static void cut_at(char *text, const char *lower_word) {
    const char *found = kf_find_word(text, lower_word);
    trim_end(text, found ? (size_t)(found - text) : strlen(text));
}

/* Steps over "GPU 0: ", "Marketing Name: ", lspci's "01:00.0 VGA compatible controller: ", or the processor
 * in "AMD Ryzen 7 7840U w/ Radeon 780M". */
static char *after_keys(char *text) {
    for (char *at = text; *at; at++)
        if ((*at == ':' || (*at == '/' && at > text && at[-1] == 'w')) && (at[1] == ' ' || at[1] == '\t'))
            text = at + 1 + strspn(at + 1, " \t");
    return text;
}

static bool skip_times(const char **text) {
    return kf_skip_word(text, "x") || kf_skip_word(text, "*") || kf_skip_word(text, TIMES_SIGN);
}

/* Steps over the count of "8x A100". */
static char *after_count(char *text) {
    const size_t digits = strspn(text, "0123456789");
    const char *rest = kf_skip_spaces(text + digits);
    return digits && digits < 4 && skip_times(&rest) && *kf_skip_spaces(rest)
               ? text + (kf_skip_spaces(rest) - text)
               : text;
}

/* Cuts the count off "A100 x8", "A100 (8x)" or "A100:8". */
static void cut_count(char *text) {
    for (char *at = text + (*text != '\0'); *at; at++) {
        const char *rest = at + strspn(at, " (");
        int count;
        const bool is_in_word = rest == at && !kf_is_digit(at[-1]); /* as the X of "RTX 6000" */
        const bool leads = kf_skip_word(&rest, ":") || (!is_in_word && skip_times(&rest));
        rest = kf_skip_spaces(rest);
        if (kf_skip_number(&rest, &count) && (leads || (strchr(" (", *at) && skip_times(&rest))) &&
            !rest[strspn(rest, ")")]) {
            *at = '\0';
            return;
        }
    }
}

/* Reads the target ID in "amdgcn-amd-amdhsa--gfx1031" or "AMD Instinct MI210 (gfx90a:sramecc+:xnack-)". The
 * name is kept only if it agrees, since HSA_OVERRIDE_GFX_VERSION changes the one and not the other. */
static bool parse_amd_target(const char *text, kf_gpu *gpu) {
    const char *found = kf_find_word(text, "gfx");
    if (!found)
        return false;
    char part[KF_LONGEST_GPU_NAME + 1];
    kf_target target;
    snprintf(part, sizeof part, "%.*s", (int)strcspn(found, ")]"), found);
    if (!kf_amd_target_parse(part, &target))
        return false;
    snprintf(part, sizeof part, "%.*s", (int)(found - text), text);
    if (found == text || !kf_find_model(part, gpu) || gpu->target.arch != target.arch)
        gpu->name[0] = '\0';
    gpu->target = target;
    return true;
}

/* Reads all of 8.6, 86, 9.0a, sm_86, compute_86 or "compute capability 8.6". */
static bool parse_capability(const char *text, int *capability) {
    static const char *const prefixes[] = {"sm", "cc", "compute", "capability"};
    for (size_t i = 0; i < KF_COUNT(prefixes); i++)
        if (kf_skip_word(&text, prefixes[i]))
            text += strspn(text, " _-");
    kf_target target = {0};
    const bool whole = kf_skip_capability(&text, &target) && !*kf_skip_spaces(text);
    *capability = target.arch;
    return whole;
}

/* nvidia-smi's table cuts a long name short: "Tesla V100-SXM2...", "GeForce RTX 208...". */
static kf_status parse_cut_name(const char *text, kf_gpu *gpu, kf_error *error) {
    char start[KF_LONGEST_GPU_NAME + 1];
    size_t size = strlen(text) - strlen(ELLIPSIS);
    snprintf(start, sizeof start, "%.*s", (int)size, text);
    while (size && !strchr(" -", start[size - 1]))
        size--;
    const bool has_whole_number = strcspn(start, "0123456789") < size;
    if (has_whole_number)
        start[size] = '\0';
    if (has_whole_number && kf_find_model(start, gpu))
        return KF_OK;
    if (!kf_target_of_name_start(start, &gpu->target))
        return refuse(text, "is cut too short to tell the GPU; nvidia-smi -L gives the whole name", error);
    snprintf(gpu->name, sizeof gpu->name, "%.*s", (int)sizeof gpu->name - 1, text);
    return KF_OK;
}

static kf_status parse_bare(char *text, kf_gpu *gpu, kf_error *error) {
    if (parse_amd_target(text, gpu))
        return gpu->target.suffix == KF_SUFFIX_GENERIC
                   ? refuse(text, "is a target for several GPUs, not one GPU", error)
                   : KF_OK;
    const char *rest = text;
    int number = 0;
    if (kf_skip_number(&rest, &number) && !*rest && number > 0 && number < FIRST_BARE_CAPABILITY)
        return KF_FAIL(error, KF_ERROR_ARGUMENT,
                       "'%d' lacks its minor version: type %d.0, or whichever %d.x you mean", number, number,
                       number);
    int capability;
    if (number <= LAST_BARE_CAPABILITY && parse_capability(text, &capability)) {
        gpu->target = (kf_target){.kind = KF_CODE_SASS, .arch = capability};
        return KF_OK;
    }
    if (kf_parse_lspci_name(text, gpu))
        return KF_OK;
    const size_t size = strlen(text);
    if (size > strlen(ELLIPSIS) && strcmp(text + size - strlen(ELLIPSIS), ELLIPSIS) == 0)
        return parse_cut_name(text, gpu, error);
    /* The X2 of "Tegra X2" is no count. */
    if (kf_find_model(text, gpu))
        return KF_OK;
    /* "8 H100 GPUs" */
    if (kf_is_digit(*text) && *rest == ' ' && number < FIRST_MODEL_NUMBER && kf_find_model(rest, gpu))
        return KF_OK;
    cut_count(text);
    return kf_parse_gpu_name(text, gpu, error);
}

/* Two lines of nvidia-smi -L that have been joined. */
static bool lists_several(const char *text) {
    int count = 0;
    for (int index; (text = kf_find_word(text, "gpu "));) {
        text += strlen("gpu ");
        count += kf_skip_number(&text, &index) && *text == ':';
    }
    return count > 1;
}

kf_status kf_gpu_parse(const char *text, kf_gpu *gpu, kf_error *error) {
    *gpu = (kf_gpu){0};
    char line[KF_LONGEST_GPU_NAME + 1];
    text = kf_skip_spaces(text);
    if (strlen(text) > KF_LONGEST_GPU_NAME)
        return KF_FAIL(error, KF_ERROR_LIMIT, "a GPU's name has at most %d bytes", KF_LONGEST_GPU_NAME);
    if (lists_several(text))
        return refuse(text, "names several GPUs; give each on its own", error);
    snprintf(line, sizeof line, "%s", text);
    cut_at(line, "(uuid");
    cut_at(line, "nogcnarchname"); /* collect_env writes it where PyTorch gives no target ID */
    kf_gpu found = {0};
    KF_TRY(parse_bare(after_count(after_keys(line)), &found, error));
    *gpu = found;
    return KF_OK;
}
