#include "explain/reported_facts.h"

#include "base/words.h"
#include "packages/version.h"
#include "pasted/machine.h"
#include "target/gpu_facts.h"
#include "target/target.h"
#include "target/versions.h"

#include <stdio.h>
#include <string.h>

#define VERSION_LETTERS "0123456789abcdefghijklmnopqrstuvwxyz.+"

/* The version that follows `lead`, which starts a word; NULL when there is none. */
static const char *version_after(kf_pool *pool, const char *text, const char *lead) {
    for (const char *at = text; (at = kf_find_word(at, lead)); at++) {
        const char *rest = at + strlen(lead);
        rest += strspn(rest, " \t:='\"");
        size_t size = KF_MIN(strspn(rest, VERSION_LETTERS), KF_LISTED_WORD_SIZE);
        while (size && rest[size - 1] == '.')
            size--;
        if (kf_is_digit(*rest) && (at == text || !strchr(VERSION_LETTERS "-_", kf_lower(at[-1]))))
            return kf_pool_copy(pool, rest, size);
    }
    return NULL;
}

static const char *first_version(kf_pool *pool, const char *text, const char *const *leads) {
    const char *version = NULL;
    while (*leads && !version)
        version = version_after(pool, text, *leads++);
    return version;
}

static void add_gpu(kf_pool *pool, kf_reported *facts, kf_gpu gpu) {
    KF_APPEND(pool, facts->setups, (kf_setup){.gpu = gpu, .processor = kf_gpu_host_processor(&gpu)});
}

/* The longest run of words on one line that names a model, as in "it fails on my RTX 5090". */
static bool find_model(const char *text, kf_gpu *gpu) {
    enum { MOST_WORDS = 6, MOST_TRIED = 4096 };
    const char *const breaks = " \t\n,;:()[]'\"=.?!";
    size_t tried = 0;
    for (const char *start = text; *(start += strspn(start, breaks)) && tried++ < MOST_TRIED;
         start += strcspn(start, breaks)) {
        bool found = false;
        const char *end = start;
        for (int words = 0; words < MOST_WORDS && !kf_is_digit(*start) && (words == 0 || *end == ' ');
             words++) {
            char name[KF_LONGEST_GPU_NAME];
            kf_gpu each;
            end += words > 0;
            end += strcspn(end, breaks);
            snprintf(name, sizeof name, "%.*s", (int)KF_MIN((size_t)(end - start), sizeof name), start);
            /* A short name in lower case is more likely a variable in a traceback. */
            if ((strlen(name) > 3 || *name <= 'Z') && (words || strpbrk(name, "0123456789")) &&
                kf_find_model(name, &each)) {
                *gpu = each;
                found = true;
            }
        }
        if (found)
            return true;
    }
    return false;
}

/* PyTorch's warnings state the capability, which counts for more than a name. */
static void read_gpu(kf_pool *pool, const char *text, kf_reported *facts) {
    static const char *const leads[] = {"with cuda capability sm_", "is of cuda capability",
                                        "compute capability (cc)", "compatible with compute capability",
                                        NULL};
    const char *capability = first_version(pool, text, leads);
    kf_gpu stated;
    kf_gpu named;
    const bool has_name = !facts->setups.count && find_model(text, &named);
    if (capability && kf_gpu_parse(capability, &stated, NULL) == KF_OK) {
        stated = has_name && named.target.arch == stated.target.arch ? named : stated;
        if (facts->setups.count != 1 || facts->setups.items[0].gpu.target.arch != stated.target.arch) {
            facts->setups.count = 0;
            add_gpu(pool, facts, stated);
        }
    } else if (has_name) {
        add_gpu(pool, facts, named);
    }
}

static void read_machine(kf_pool *pool, const char *text, kf_reported *facts) {
    const kf_pasted pasted = kf_pasted_read(pool, text);
    for (size_t i = 0; i < pasted.setups.count; i++)
        KF_APPEND(pool, facts->setups, pasted.setups.items[i]);
    facts->driver = pasted.driver;
    facts->processor = pasted.processor;
    facts->unread_gpu = pasted.unread.status ? kf_pool_string(pool, pasted.unread.message) : NULL;
    if (!facts->unread_gpu || kf_find_word(text, "capability"))
        read_gpu(pool, text, facts);
    const char *driver = first_version(
        pool, text, (const char *const[]){"too old (found version", "driver version", "driver", NULL});
    kf_driver parsed;
    if (!facts->driver.cuda && driver && kf_version_part(driver, 0) >= 300 &&
        kf_driver_parse(driver, &parsed, NULL) == KF_OK)
        facts->driver = parsed;
}

static const char *add_target(kf_pool *pool, const char *list, const char *kind, int arch) {
    enum { LONGEST_LIST = 1024 };
    return list && strlen(list) > LONGEST_LIST
               ? list
               : kf_compose(pool, "%s%s%s_%d", list ? list : "", list ? "," : "", kind, arch);
}

/* A list such as "sm_50 sm_60" or "['sm_80', 'compute_90']". */
static const char *listed_targets(kf_pool *pool, const char *text) {
    for (const char *at = text; (at = strstr(at, "sm_")); at++) {
        const char *list = "";
        int count = 0;
        kf_target target;
        for (const char *rest = at; count < 64; rest += strspn(rest, " \n,'\""), count++) {
            const size_t size =
                KF_MIN(strspn(rest, "abcdefghijklmnopqrstuvwxyz_0123456789"), KF_TARGET_NAME_SIZE);
            const char *word = kf_pool_copy(pool, rest, size);
            if (kf_target_parse(word, &target, NULL) != KF_OK)
                break;
            list = kf_compose(pool, "%s%s%s", list, count ? "," : "", word);
            rest += size;
        }
        if (count > 1 || (count && at - text > 13 && strncmp(at - 13, "capabilities ", 13) == 0))
            return list;
    }
    return NULL;
}

/* PyTorch's warning has "- 7.5 which supports hardware CC" for each target, or only "(7.0) - (12.0)". */
static const char *targets_in_warning(kf_pool *pool, const char *text) {
    const char *list = NULL;
    kf_target low = {0};
    kf_target high = {0};
    for (const char *at = text; (at = strstr(at, "- ")); at++) {
        const char *rest = at + 2;
        if (kf_skip_capability(&rest, &low) && kf_skip_word(&rest, " which supports hardware"))
            list = add_target(pool, list, "sm", low.arch);
    }
    const char *rest = list ? NULL : kf_find_word(text, "minimum and maximum cuda capability");
    rest = rest ? strchr(rest, '(') : NULL;
    if (!rest || !kf_skip_word(&rest, "(") || !kf_skip_capability(&rest, &low) ||
        !kf_skip_word(&rest, ") - (") || !kf_skip_capability(&rest, &high))
        return list;
    for (int arch = low.arch; arch <= KF_MIN(high.arch, 200); arch = arch / 10 * 10 + 10)
        list = kf_architecture_of(arch) && arch != 110 ? add_target(pool, list, "sm", arch) : list;
    return list;
}

static void read_torch(kf_pool *pool, const char *text, kf_reported *facts) {
    const char *version = first_version(pool, text,
                                        (const char *const[]){"pytorch version", "torch version",
                                                              "torch.__version__", "torch", "pytorch", NULL});
    const char *built_with = version_after(pool, text, "cuda used to build pytorch");
    const char *local = version ? strchr(version, '+') : NULL;
    if (version || kf_find_word(text, "torch"))
        facts->family = KF_FAMILY_TORCH;
    facts->name = facts->family ? "torch" : "";
    facts->version = version && strchr(version, '.') ? version : "";
    if (built_with || (local && kf_list_matches("+cu*", local)))
        kf_toolkit_parse(built_with ? built_with : local + 1, &facts->cuda, NULL);
    facts->is_cpu_only = (local && strcmp(local, "+cpu") == 0) ||
                         kf_find_word(text, "torch not compiled with cuda") ||
                         (kf_find_word(text, "cuda used to build pytorch: none") &&
                          !version_after(pool, text, "rocm used to build pytorch"));
    const kf_companion *companion;
    for (size_t i = 0; (companion = kf_companion_at(i)); i++) {
        const char *installed = version_after(pool, text, companion->name);
        if (installed)
            KF_APPEND(pool, facts->present.companions, (kf_present_companion){companion, installed});
    }
}

static void read_other_framework(kf_pool *pool, const char *text, kf_reported *facts) {
    static const struct {
        const char *name;
        kf_family family;
        int cuda_major;
        const char *twin;
    } distributions[] = {
#include "reported_distributions.rows"
    };
    for (size_t i = 0;
         i < KF_COUNT(distributions) && !*facts->version && !facts->targets && !facts->is_cpu_only; i++) {
        const char *version = version_after(pool, text, distributions[i].name);
        if (!version)
            continue;
        facts->family = distributions[i].family;
        facts->name = distributions[i].name;
        facts->version = version;
        facts->cuda = distributions[i].cuda_major * 1000;
        KF_APPEND(pool, facts->present.distributions, facts->name);
        if (distributions[i].twin)
            KF_APPEND(pool, facts->present.distributions, distributions[i].twin);
    }
}

kf_reported kf_read_reported(kf_pool *pool, const char *text) {
    kf_reported facts = {0};
    read_machine(pool, text, &facts);
    facts.targets = targets_in_warning(pool, text);
    facts.targets = facts.targets ? facts.targets : listed_targets(pool, text);
    read_torch(pool, text, &facts);
    read_other_framework(pool, text, &facts);
    const char *python = first_version(pool, text, (const char *const[]){"python version", "python", NULL});
    facts.python = python && kf_version_part(python, 0) == 3 ? (int)(kf_version_part(python, 1) % 100) : 0;
    facts.is_windows = kf_find_word(text, "os: microsoft windows") || kf_find_word(text, "\\site-packages\\");
    return facts;
}
