/* The messages of the dynamic loader, of the compilers and of the frameworks. */
#include "explain/explain.h"

#include "base/pattern.h"
#include "base/words.h"
#include "loader/gpu_libraries.h"
#include "packages/frameworks.h"
#include "packages/version.h"
#include "pasted/clues.h"

#include <string.h>

#define DOCTOR "Run kernfit doctor in that environment; it names the package, and the command that cures it."
#define DEVICES "Run kernfit devices on that machine; it names the cause."
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.+-"

static const struct {
    const char *patterns; /* in lower case, one to a line */
    kf_finding_kind kind;
    const char *meaning, *fix;
} messages[] = {
#include "messages.rows"
};

/* The last name of a shared library that starts before `end`; NULL when there is none. */
static const char *library_before(kf_pool *pool, const char *line, const char *end) {
    const char *name = NULL;
    for (const char *at = line; (at = strstr(at, "lib")) && at < end; at++) {
        size_t size = strspn(at, NAME_LETTERS);
        while (at[size - 1] == '.')
            size--;
        const char *each = kf_pool_copy(pool, at, size);
        if (strstr(each, ".so") && (at == line || !strchr(NAME_LETTERS, at[-1])))
            name = each;
    }
    return name;
}

static kf_finding missing_library(kf_pool *pool, const char *name) {
    const kf_cuda_library *library = kf_cuda_library_named(name);
    const kf_framework *framework = kf_framework_with_library(name);
    const int major = kf_cuda_major_of_library(name);
    const bool has_wheel = major >= KF_OLDEST_WHEEL_MAJOR && major <= KF_NEWEST_WHEEL_MAJOR;
    if (kf_is_driver_library(name))
        return (kf_finding){KF_FINDING_MACHINE, true,
                            kf_compose(pool,
                                       "%s comes with NVIDIA's driver, which is not installed, or was not "
                                       "passed into the container.",
                                       name),
                            .cure.fix = DEVICES};
    const char *whose =
        major ? kf_compose(pool, "It is part of CUDA %d, and no other major version will do.", major)
        : library && library->product
            ? kf_compose(pool, "It is part of %s %ld, and no other major version will do.", library->product,
                         kf_version_part(kf_library_version(name), 0))
        : library ? kf_compose(pool, "It is one of NVIDIA's libraries, which the wheel %s has for CUDA 12.",
                               kf_wheel_name(pool, library, 12))
        : kf_vendor_of_library(name) == KF_VENDOR_AMD
            ? "It is part of ROCm, which is missing or of another major version."
        : framework
            ? kf_compose(pool, "It is part of %s, which is missing, CPU-only, or was not imported first.",
                         framework->title)
            : "It is not installed, or its folder is not on LD_LIBRARY_PATH.";
    return (kf_finding){
        KF_FINDING_MISSING_LIBRARY, true, kf_compose(pool, "The loader cannot find %s. %s", name, whose),
        .cure = {has_wheel ? "Install a build of the package for the CUDA that you have, or "
                             "else the library. kernfit doctor tells which."
                           : DOCTOR,
                 has_wheel ? kf_step_for(pool, KF_STEP_INSTALL, kf_wheel_name(pool, library, major)) : NULL}};
}

static bool has_any(kf_pool *pool, const char *lower_line, const char *patterns) {
    for (; *patterns; patterns += strcspn(patterns, "\n"), patterns += *patterns == '\n')
        if (kf_pattern_occurs(kf_pool_copy(pool, patterns, strcspn(patterns, "\n")), lower_line))
            return true;
    return false;
}

static const char *missing_in(kf_pool *pool, const char *line, const char *lower) {
    const char *end = strstr(lower, "cannot open shared object file");
    if (!end && has_any(pool, lower,
                        "could not load*lib*.so\nunable to load any of\nlib*.so*not found in the system "
                        "path\nlibrary lib*.so*is not found\nlib*.so* => not found"))
        end = lower + strlen(lower);
    return end ? library_before(pool, line, line + (end - lower)) : NULL;
}

kf_finding kf_explain_message(kf_pool *pool, const char *line) {
    const kf_complaint *complaint = kf_complaint_in(kf_skip_spaces(line));
    if (complaint && complaint->meaning)
        return (kf_finding){KF_FINDING_MACHINE, true, complaint->meaning, .cure.fix = complaint->fix};
    kf_pool scratch = {0};
    char *lower = (char *)kf_compose(&scratch, "%s", line);
    for (char *each = lower; *each; each++)
        *each = kf_lower(*each);
    size_t found = 0;
    while (found < KF_COUNT(messages) && !has_any(&scratch, lower, messages[found].patterns))
        found++;
    const char *library = missing_in(&scratch, line, lower);
    kf_finding finding = {0};
    if (library && (found == KF_COUNT(messages) || messages[found].kind != KF_FINDING_MISSING_SYMBOL))
        finding = missing_library(pool, library);
    else if (found < KF_COUNT(messages))
        finding = (kf_finding){messages[found].kind, messages[found].kind != KF_FINDING_SLOW_START,
                               messages[found].meaning, .cure.fix = messages[found].fix};
    kf_pool_free(&scratch);
    return finding;
}
