#include "pasted/clues.h"

#include "base/array.h"
#include "base/words.h"
#include "target/amd.h"

#include <stdio.h>
#include <string.h>

#define SPACES " \t"

enum { LINE_SIZE = 400 }; /* what is of interest in a line comes before this */

static void copy_trimmed(char *to, size_t room, const char *from, size_t size) {
    while (size && strchr(SPACES, from[size - 1]))
        size--;
    snprintf(to, room, "%.*s", (int)size, from);
}

/* Steps over "KEY: " or "KEY     : ". */
static bool skip_key(const char **text, const char *lower_key) {
    const char *rest = *text;
    if (!kf_skip_word(&rest, lower_key))
        return false;
    rest += strspn(rest, SPACES);
    if (*rest != ':')
        return false;
    *text = rest + 1 + strspn(rest + 1, SPACES);
    return true;
}

/* Leaves `version` as it is for "N/A" or "Could not collect". */
static void copy_version(char version[KF_CLUE_VERSION_SIZE], const char *text) {
    size_t size = kf_is_digit(*text) ? strspn(text, "0123456789.") : 0;
    size -= size && text[size - 1] == '.';
    if (size)
        snprintf(version, KF_CLUE_VERSION_SIZE, "%.*s", (int)size, text);
}

static void copy_version_after(char version[KF_CLUE_VERSION_SIZE], const char *line, const char *lower_key) {
    const char *found = kf_find_word(line, lower_key);
    if (found && skip_key(&found, lower_key))
        copy_version(version, found);
}

/* "NVIDIA-SMI 610.43.02   KMD Version: 610.43.02   CUDA UMD Version: 13.3". The first number is only the
 * tool's, which differs on WSL2; but a Jetson may give no other. */
static bool read_heading(const char *line, kf_clue *clue) {
    if (!kf_skip_word(&line, "nvidia-smi ") || !kf_is_digit(*line))
        return false;
    *clue = (kf_clue){.is_certain = true, .starts_report = true, .promises_gpus = true, .asks_driver = true};
    copy_version(clue->driver, line);
    copy_version_after(clue->driver, line, "driver version");
    copy_version_after(clue->driver, line, "kmd version");
    copy_version_after(clue->cuda, line, "cuda version");
    copy_version_after(clue->cuda, line, "cuda umd version");
    return true;
}

/* "0  Tesla T4   Off  | 00000000:01:00.0 Off |". Rows of processes and of MIG devices have no such second
 * cell. */
static bool read_table_row(const char *row, kf_clue *clue) {
    static const char *const modes[] = {"on", "off", "n/a", "wddm", "tcc", "mcdm", "err!"};
    const char *end = strchr(row, '|');
    int index;
    if (!end || !kf_skip_number(&row, &index) || !strchr(SPACES, *row))
        return false;
    const char *address = kf_skip_spaces(end + 1);
    if (address[strspn(address, "0123456789abcdefABCDEF")] != ':' && !kf_skip_word(&address, "n/a "))
        return false;
    row = kf_skip_spaces(row);
    copy_trimmed(clue->gpu, sizeof clue->gpu, row, (size_t)(end - row));
    char *last = strrchr(clue->gpu, ' ');
    for (size_t i = 0; last && i < KF_COUNT(modes); i++)
        if (kf_is_word(last + 1, modes[i]))
            copy_trimmed(clue->gpu, sizeof clue->gpu, row, (size_t)(last - clue->gpu));
    clue->is_certain = true;
    clue->is_first_gpu = index == 0;
    return true;
}

/* "GPU 0: Tesla T4 (UUID: ...)", or "GPU 0,1: Tesla T4" from SGLang and OpenMMLab. The UUID is left out, so
 * that like GPUs have one name. */
static bool read_listed_gpu(const char *line, kf_clue *clue) {
    int index;
    if (!kf_skip_word(&line, "gpu ") || !kf_skip_number(&line, &index))
        return false;
    line += strspn(line, ",0123456789");
    if (!kf_skip_word(&line, ": "))
        return false;
    const char *uuid = kf_find_word(line, "(uuid");
    copy_trimmed(clue->gpu, sizeof clue->gpu, line, uuid ? (size_t)(uuid - line) : strlen(line));
    clue->is_certain = true;
    clue->is_first_gpu = index == 0;
    return true;
}

static bool read_gpu_field(const char *line, kf_clue *clue) {
    kf_target target;
    if (skip_key(&line, "gpu models and configuration")) {
        clue->starts_report = clue->promises_gpus = true;
        if (read_listed_gpu(line, clue) || kf_is_word(line, "could not collect") ||
            kf_is_word(line, "no cuda"))
            line = "";
    } else if (!skip_key(&line, "name")) {
        return false;
    } else if (kf_skip_word(&line, "amdgcn-amd-amdhsa--")) {
        /* rocminfo also lists the generic target that covers the GPU. */
        if (kf_amd_target_parse(line, &target) && target.suffix == KF_SUFFIX_GENERIC)
            line = "";
    } else {
        /* An agent's own name is all that a shortened paste may keep of it. */
        clue->lacks_features = kf_amd_target_parse(line, &target);
        if (!clue->lacks_features)
            return false;
    }
    if (*line)
        copy_trimmed(clue->gpu, sizeof clue->gpu, line, strlen(line));
    return clue->is_certain = true;
}

/* nvidia-smi -q puts its colons in a column, as a person does not. */
static bool skip_aligned_key(const char **text, const char *lower_key) {
    const char *rest = *text;
    return kf_skip_word(&rest, lower_key) && *rest == ' ' && skip_key(text, lower_key);
}

static bool read_query_field(const char *line, kf_clue *clue) {
    if (skip_aligned_key(&line, "product name")) {
        /* A vGPU's licence has a product name too, such as "NVIDIA Virtual Compute Server". */
        if (!kf_find_word(line, "virtual") && !kf_find_word(line, "gaming"))
            copy_trimmed(clue->gpu, sizeof clue->gpu, line, strlen(line));
        return clue->is_certain = true;
    }
    /* In a person's words "CUDA version" is as likely the toolkit's. */
    if (skip_key(&line, "cuda umd version") ||
        (strncmp(line, "CUDA Version  ", 14) == 0 && skip_key(&line, "cuda version"))) {
        copy_version(clue->cuda, line);
        return true;
    }
    if (!skip_key(&line, "nvidia driver version") && !skip_key(&line, "driver version") &&
        !skip_key(&line, "kmd version") && !skip_key(&line, "cuda driver version"))
        return false;
    kf_driver driver;
    copy_version(clue->driver, line);
    /* amd-smi and other tools have a driver version too. */
    if (kf_driver_parse(clue->driver, &driver, NULL) != KF_OK || !driver.version[0])
        clue->driver[0] = '\0';
    return clue->asks_driver = true;
}

static bool read_system_field(const char *line, kf_clue *clue) {
    if (skip_key(&line, "architecture"))
        return (clue->processor = kf_host_processor_parse(line)) != KF_HOST_UNKNOWN;
    char word[16];
    const char *bracket = strrchr(line, '(');
    if (bracket && skip_key(&line, "os")) {
        snprintf(word, sizeof word, "%.*s", (int)strcspn(bracket + 1, ")"), bracket + 1);
        clue->processor = kf_host_processor_parse(word);
    }
    line += strspn(line, "=");
    clue->promises_gpus = kf_skip_word(&line, "nvsmi log") || kf_skip_word(&line, "hsa system attributes");
    clue->starts_report = clue->promises_gpus || clue->processor ||
                          kf_skip_word(&line, "collecting environment information") ||
                          kf_skip_word(&line, "rock module") || skip_key(&line, "pytorch version");
    return clue->is_certain = clue->starts_report;
}

bool kf_read_clue(const char *line, kf_clue *clue) {
    *clue = (kf_clue){0};
    char copy[LINE_SIZE];
    size_t size = 0;
    for (; line[size] && line[size] != '\n' && size + 1 < sizeof copy; size++)
        copy[size] = line[size];
    copy[size] = '\0';
    char *text = copy + strspn(copy, SPACES "`");
    const bool is_boxed = *text == '|';
    text += is_boxed ? 1 + strspn(text + 1, SPACES) : 0;
    text[strcspn(text, "`")] = '\0';
    if (is_boxed)
        return read_heading(text, clue) || read_table_row(text, clue);
    return read_heading(text, clue) || read_listed_gpu(text, clue) || read_gpu_field(text, clue) ||
           read_query_field(text, clue) || read_system_field(text, clue);
}

bool kf_is_report_decoration(const char *line) {
    char start[40];
    int size = 0;
    snprintf(start, sizeof start, "%.*s", (int)KF_MIN(strcspn(line, "\n"), sizeof start), line);
    if (*start == '+')
        return !start[strspn(start, "+-= ")];
    return strlen(start) > 3 && start[3] == ' ' &&
           sscanf(start, "%*3[A-Za-z] %*3[A-Za-z] %*2[0-9] %*8[0-9:] %*4[0-9] %n", &size) == 0 && size &&
           !start[size];
}

static const struct {
    const char *start, *state;
} complaints[] = {
#include "nvidia_smi_errors.rows"
};

const char *kf_state_of_complaint(const char *line) {
    for (size_t i = 0; i < KF_COUNT(complaints); i++)
        if (strncmp(line, complaints[i].start, strlen(complaints[i].start)) == 0)
            return complaints[i].state;
    return NULL;
}
