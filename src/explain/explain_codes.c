/* Finds an error's name, message or number in a line. */
#include "explain/explain.h"

#include "base/words.h"
#include "doctor/error_codes.h"
#include "packages/frameworks.h"

#include <string.h>

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* How much of `text` spells `name`, whatever its case and underscores; 0 unless a word of it ends there. */
static size_t spelled_size(const char *text, const char *name) {
    const char *rest = text;
    for (; *name; name++, rest++) {
        rest += *rest == '_';
        if (kf_lower(*rest) != kf_lower(*name))
            return 0;
    }
    return !*rest || *rest == '_' || !strchr(NAME_LETTERS, *rest) ? (size_t)(rest - text) : 0;
}

/* cuDNN's statuses refine one another, so the longest name that starts the text wins. */
static const kf_error_code *code_named(kf_api api, const char *text) {
    size_t count;
    const kf_error_code *codes = kf_error_codes(&count);
    const kf_error_code *best = NULL;
    size_t longest = 0;
    for (size_t i = 0; i < count; i++) {
        const char *names = codes[i].api == api ? codes[i].names : NULL;
        for (char name[KF_LISTED_WORD_SIZE]; kf_next_listed(&names, name);) {
            const size_t size = spelled_size(text, name);
            if (size > longest && (api == KF_API_CUDNN || text[size] != '_')) {
                best = &codes[i];
                longest = size;
            }
        }
    }
    return best;
}

static const kf_error_code *code_by_name(const char *line, const char **name) {
    static const struct {
        const char *prefix;
        kf_api api;
    } prefixes[] = {{"cudaerror", KF_API_CUDA},        {"cuda_error_", KF_API_CUDA},
                    {"hiperror", KF_API_CUDA},         {"hip_error_", KF_API_CUDA},
                    {"cublas_status_", KF_API_CUBLAS}, {"hipblas_status_", KF_API_CUBLAS},
                    {"cudnn_status_", KF_API_CUDNN}};
    for (size_t i = 0; i < KF_COUNT(prefixes); i++)
        for (const char *at = line; (at = kf_find_word(at, prefixes[i].prefix)); at++) {
            const char *rest = at + strlen(prefixes[i].prefix);
            const kf_error_code *code = code_named(prefixes[i].api, rest);
            if (code || (!*name && *rest >= 'A' && *rest <= 'Z'))
                *name = at;
            if (code)
                return code;
        }
    return NULL;
}

static bool speaks_of_gpus(const char *line) {
    return kf_find_word(line, "cuda") || strstr(line, "HIP") || kf_find_word(line, "hip error") ||
           kf_find_word(line, "cuinit") || kf_find_word(line, "cublas") || kf_find_word(line, "cudnn");
}

/* Words such as "out of memory" are CUDA's only on a line that says so. */
static const kf_error_code *code_by_message(const char *line, bool is_alone) {
    enum { DISTINCT_SIZE = 24 };
    size_t count;
    const kf_error_code *codes = kf_error_codes(&count);
    const kf_error_code *best = NULL;
    const bool has_context = speaks_of_gpus(line);
    for (size_t i = 0; i < count; i++) {
        const char *message = codes[i].message;
        const bool is_credible =
            message && (has_context || strlen(message) >= DISTINCT_SIZE ||
                        (is_alone && strlen(line) < 2 * strlen(message) + 4 && !strchr(line, ':')));
        if (is_credible && kf_find_word(line, message) && (!best || strlen(message) > strlen(best->message)))
            best = &codes[i];
    }
    return best;
}

/* "209", "CUDA error 209", "error code: 209", "code=209" or "cudaGetDeviceCount returned 35"; else -1. */
static int number_in(const char *line, bool is_alone) {
    static const char *const leads[] = {"error", "code", "status", "returned",
                                        "cuda",  "hip",  "cublas", "cudnn"};
    int number;
    const char *rest = kf_skip_spaces(line);
    if (is_alone && kf_skip_number(&rest, &number) && !*kf_skip_spaces(rest))
        return number;
    for (size_t i = 0; i < (is_alone ? KF_COUNT(leads) : 4); i++)
        for (const char *at = line; (at = kf_find_word(at, leads[i])); at++) {
            rest = at + strlen(leads[i]);
            rest += strspn(rest, " :=(#");
            const bool is_bare = is_alone && at == kf_skip_spaces(line);
            if ((is_bare || (i < 4 && speaks_of_gpus(line))) && kf_skip_number(&rest, &number) && number &&
                !(*rest == '.' && kf_is_digit(rest[1])) && !kf_find_word(line, "exit") &&
                (i < 4 || !*kf_skip_spaces(rest)))
                return number;
        }
    return -1;
}

static const kf_error_code *code_by_number(const char *line, int number) {
    const kf_api api = kf_find_word(line, "cublas")                   ? KF_API_CUBLAS
                       : kf_find_word(line, "cudnn") || number > 1000 ? KF_API_CUDNN
                                                                      : KF_API_CUDA;
    size_t count;
    const kf_error_code *codes = kf_error_codes(&count);
    for (size_t i = 0; i < count; i++)
        if (codes[i].api == api && codes[i].number == number)
            return &codes[i];
    /* cuDNN numbers the kinds of its errors by the thousand. */
    return api == KF_API_CUDNN && number > 2000 && number % 1000 && number % 1000 < 20
               ? code_by_number(line, number / 1000 * 1000)
               : NULL;
}

static const char *full_name(kf_pool *pool, const kf_error_code *code) {
    kf_text text = {0};
    kf_text_add(&text, code->api == KF_API_CUDA ? "cuda%s" : "%s_STATUS",
                code->api == KF_API_CUDA     ? (code->number ? "Error" : "")
                : code->api == KF_API_CUBLAS ? "CUBLAS"
                                             : "CUDNN");
    for (const char *each = code->names; *each && *each != ' '; each++)
        if (code->api == KF_API_CUDA)
            kf_text_add(&text, "%c", *each);
        else
            kf_text_add(&text, "%s%c", *each <= 'Z' ? "_" : "", *each <= 'Z' ? *each : *each - 'a' + 'A');
    return kf_pool_take(pool, &text);
}

kf_finding kf_explain_code(kf_pool *pool, const char *line, bool is_alone, int *cuda_error) {
    const char *name = NULL;
    const kf_error_code *code = code_by_name(line, &name);
    if (!code && name)
        return (kf_finding){KF_FINDING_PROGRAM, true,
                            kf_compose(pool, "%.*s is an error that kernfit has no entry for.",
                                       (int)KF_MIN(strspn(name, NAME_LETTERS), KF_LISTED_WORD_SIZE), name),
                            .cure.fix = "The library's reference describes it. kernfit doctor can rule out a "
                                        "fault of the installation."};
    code = code ? code : code_by_message(line, is_alone);
    code = code ? code : code_by_number(line, number_in(line, is_alone));
    if (!code)
        return (kf_finding){0};
    if (code->api == KF_API_CUDA && *cuda_error < 0)
        *cuda_error = code->number;
    const bool is_hip = name && kf_lower(*name) == 'h';
    const char *title = is_hip ? kf_pool_copy(pool, name, strspn(name, NAME_LETTERS))
                        : !name && code->api == KF_API_CUDA && kf_find_word(line, "hip error")
                            ? kf_compose(pool, "HIP error %d", code->number)
                            : kf_compose(pool, "%s (%d)", full_name(pool, code), code->number);
    return (kf_finding){code->kind, code->number != 0, kf_compose(pool, "%s: %s", title, code->meaning),
                        .cure.fix = code->fix};
}
