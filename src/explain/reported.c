#include "explain/reported.h"

#include "base/words.h"
#include "explain/listed_packages.h"
#include "loader/gpu_libraries.h"
#include "packages/version.h"
#include "pasted/lines.h"
#include "pasted/machine.h"
#include "target/amd.h"
#include "target/gpu_facts.h"
#include "target/target.h"
#include "target/versions.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *sets, *pattern;
} signs[] = {
#include "signs.rows"
};

void kf_add_sign_patterns(kf_pool *pool, kf_words *patterns) {
    for (size_t i = 0; i < KF_COUNT(signs); i++)
        KF_APPEND(pool, *patterns, signs[i].pattern);
}

static void read_signs(kf_reported *report) {
    for (size_t i = 0; i < KF_COUNT(signs); i++) {
        kf_match match = {0};
        if (!kf_find_next(&report->text, signs[i].pattern, &match))
            continue;
        kf_facts_capture(&report->facts, &report->text, &match);
        const char *names = signs[i].sets;
        for (char name[KF_LISTED_WORD_SIZE]; kf_next_listed(&names, name);)
            kf_fact_add(&report->facts, name, "");
    }
}

#define BREAKS " ,;:()[]'=.?!"

/* A brand, or a word such as H100. A short one in lower case is more likely a variable in a traceback. */
static bool may_start_model(const char *word, size_t size) {
    static const char *const brands[] = {"nvidia ", "geforce ",  "rtx",    "gtx",  "gt ",
                                         "tesla ",  "quadro ",   "titan ", "amd ", "rx",
                                         "radeon ", "instinct ", "jetson "};
    for (size_t i = 0; i < KF_COUNT(brands); i++)
        if (kf_lower(*word) == *brands[i] && kf_skip_word(&(const char *){word}, brands[i]))
            return true;
    const size_t letters = strspn(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz");
    return letters && letters <= 3 && kf_is_digit(word[letters]) && (size > 3 || *word <= 'Z');
}

/* The longest run of words from `start` that names a model. */
static bool read_model(const char *start, kf_gpu *gpu) {
    enum { MOST_WORDS = 6 };
    bool found = false;
    const char *end = start;
    for (int words = 0; words < MOST_WORDS && (words == 0 || *end == ' '); words++) {
        char name[KF_LONGEST_GPU_NAME];
        kf_gpu each;
        end += words > 0;
        end += strcspn(end, BREAKS);
        snprintf(name, sizeof name, "%.*s", (int)KF_MIN((size_t)(end - start), sizeof name - 1), start);
        if ((words || strpbrk(name, "0123456789")) && kf_find_model(name, &each)) {
            *gpu = each;
            found = true;
        }
    }
    return found;
}

/* As in "it fails on my RTX 5090". A log repeats its words, so each start is tried once. */
static bool find_model(kf_pool *pool, const char *text, kf_gpu *gpu) {
    enum { MOST_TRIED = 200, TELLING_SIZE = 24 };
    kf_map tried = {0};
    for (size_t size; *(text += strspn(text, BREAKS)) && tried.count < MOST_TRIED; text += size) {
        size = strcspn(text, BREAKS);
        if (!may_start_model(text, size))
            continue;
        const bool has_number = strcspn(text, "0123456789" BREAKS) < size;
        const char *key = kf_compose(pool, "%.*s", (int)(has_number ? size : TELLING_SIZE), text);
        if (kf_map_add(pool, &tried, key) && read_model(text, gpu))
            return true;
    }
    return false;
}

static void set_gpu(kf_pool *pool, kf_reported *report, kf_gpu gpu) {
    report->setups.count = 0;
    KF_APPEND(pool, report->setups, (kf_setup){.gpu = gpu, .processor = kf_gpu_host_processor(&gpu)});
}

/* A capability that the failing program states counts for more than a name, or than a list of all GPUs. */
static void read_gpu(kf_pool *pool, kf_reported *report) {
    const char *capability = kf_fact(&report->facts, "stated_gpu");
    kf_gpu stated;
    kf_gpu named;
    const bool has_name = !report->setups.count && find_model(pool, report->text.flow, &named);
    if (capability && kf_gpu_parse(capability, &stated, NULL) == KF_OK) {
        stated = has_name && named.target.arch == stated.target.arch ? named : stated;
        if (report->setups.count != 1 || report->setups.items[0].gpu.target.arch != stated.target.arch)
            set_gpu(pool, report, stated);
    } else if (has_name && !report->unread_gpu) {
        set_gpu(pool, report, named);
    }
}

static void read_machine(kf_pool *pool, const char *lines, kf_reported *report) {
    const kf_pasted pasted = kf_pasted_read(pool, lines);
    report->setups = pasted.setups;
    report->driver = pasted.driver;
    report->processor = pasted.processor                     ? pasted.processor
                        : kf_fact(&report->facts, "aarch64") ? KF_HOST_AARCH64
                                                             : KF_HOST_UNKNOWN;
    report->unread_gpu = pasted.unread.status ? kf_pool_string(pool, pasted.unread.message) : NULL;
    read_gpu(pool, report);
    const char *number = kf_fact(&report->facts, "driver_number");
    const char *cuda = kf_fact(&report->facts, "driver_cuda_number");
    kf_driver parsed;
    if (!report->driver.cuda &&
        ((number && kf_version_part(number, 0) >= 300 && kf_driver_parse(number, &parsed, NULL) == KF_OK) ||
         (cuda && kf_driver_parse(cuda, &parsed, NULL) == KF_OK)))
        report->driver = parsed;
}

static const char *add_target(kf_pool *pool, const char *list, const char *kind, int arch) {
    enum { LONGEST_LIST = 1024 };
    return list && strlen(list) > LONGEST_LIST
               ? list
               : kf_compose(pool, "%s%s%s_%d", list ? list : "", list ? "," : "", kind, arch);
}

/* A list such as "sm_50 sm_60" or "['sm_80', 'compute_90']". Those in a compiler's options are not PyTorch's.
 */
static const char *listed_targets(kf_pool *pool, const char *text) {
    for (const char *at = text; (at = strstr(at, "sm_")); at++) {
        const bool is_stated = at - text >= 13 && strncmp(at - 13, "capabilities ", 13) == 0;
        if (!is_stated && !(at - text >= 2 && strncmp(at - 2, "['", 2) == 0) && !(at > text && at[-1] == ' '))
            continue;
        const char *list = "";
        int count = 0;
        kf_target target;
        for (const char *rest = at; count < 64; rest += strspn(rest, " ,'"), count++) {
            const size_t size =
                KF_MIN(strspn(rest, "abcdefghijklmnopqrstuvwxyz_0123456789"), KF_TARGET_NAME_SIZE);
            const char *word = kf_pool_copy(pool, rest, size);
            if (!strchr(word, '_') || kf_target_parse(word, &target, NULL) != KF_OK)
                break;
            list = kf_compose(pool, "%s%s%s", list, count ? "," : "", word);
            rest += size;
        }
        if (count > 2 || (count && is_stated) || (count > 1 && at[-1] == '\''))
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

static void read_torch_build(kf_reported *report) {
    const kf_facts *facts = &report->facts;
    const char *version = kf_fact(facts, "torch");
    const char *local = version ? strchr(version, '+') : NULL;
    const char *cuda =
        local && kf_list_matches("+cu*", local) ? local + 1 : kf_fact(facts, "torch_built_with");
    /* PyPI's build says no more of itself than the runtime that it has brought. */
    for (int major = KF_NEWEST_WHEEL_MAJOR; version && !local && !cuda && major >= KF_OLDEST_WHEEL_MAJOR;
         major--)
        cuda = kf_fact(facts, kf_wheel_name(facts->pool, kf_cuda_library_named("libcudart.so"), major));
    if (cuda && kf_toolkit_parse(cuda, &report->torch_cuda, NULL) != KF_OK)
        report->torch_cuda = 0;
    report->torch_is_cpu_only = (local && strcmp(local, "+cpu") == 0) || kf_fact(facts, "torch_for_cpu") ||
                                (kf_fact(facts, "torch_without_cuda") && !kf_fact(facts, "amd"));
}

static const char *amd_override(kf_pool *pool, int arch) {
    static const int usual[] = {0x1030, 0x1100, 0x900};
    for (size_t i = 0; i < KF_COUNT(usual); i++)
        if (arch != usual[i] && kf_amd_may_pass_for(arch, usual[i]))
            return kf_compose(pool, "%x.%d.%d", KF_AMD_VERSION_PARTS(usual[i]));
    return NULL;
}

static void state_gpu(kf_facts *facts, const kf_gpu *gpu) {
    kf_pool *pool = facts->pool;
    kf_fact_add(facts, "gpu", kf_gpu_capability(gpu, kf_pool_allocate(pool, KF_TARGET_NAME_SIZE)));
    if (gpu->target.kind == KF_CODE_AMD) {
        kf_fact_add(facts, "amd", "");
        kf_fact_add(facts, "amd_override", amd_override(pool, gpu->target.arch));
        return;
    }
    const kf_architecture *architecture = kf_architecture_of(gpu->target.arch);
    kf_fact_add(facts, "capability", kf_fact(facts, "gpu"));
    kf_fact_add(facts, "sm", kf_compose(pool, "%d", gpu->target.arch));
    kf_fact_add(facts, "jetson", architecture && architecture->jetson ? "" : NULL);
    kf_fact_add_cuda(facts, "gpu_cuda", architecture ? architecture->first_toolkit : 0);
}

/* Makes what the model holds known to the rows. */
static void state_model(kf_reported *report) {
    kf_facts *facts = &report->facts;
    if (report->setups.count)
        state_gpu(facts, &report->setups.items[0].gpu);
    kf_fact_add_cuda(facts, "driver_cuda", report->driver.cuda);
    kf_fact_add_cuda(facts, "torch_cuda", report->torch_cuda);
    const int cuda = report->torch_cuda ? report->torch_cuda : KF_MIN(report->driver.cuda, 12000);
    if (cuda >= KF_OLDEST_WHEEL_MAJOR * 1000)
        kf_fact_add(facts, "cuda_major", kf_compose(facts->pool, "%d", cuda / 1000));
}

void kf_read_reported(kf_pool *pool, const char *pasted, const kf_setups *gpus, const kf_driver *driver,
                      kf_reported *report) {
    const char *lines = kf_plain_lines(pool, pasted);
    *report = (kf_reported){.text = kf_searched_of(pool, lines), .inventory.pool = pool};
    report->facts = (kf_facts){pool, .inventory = &report->inventory};
    read_signs(report);
    /* A report from WSL2 or from a container often names Windows too. */
    const kf_facts *facts = &report->facts;
    report->inventory.is_windows =
        !kf_fact(facts, "linux") &&
        (kf_fact(facts, "windows_path") || (kf_fact(facts, "windows_named") && !kf_fact(facts, "wsl")));
    kf_fact_add(&report->facts, "windows", report->inventory.is_windows ? "" : NULL);
    kf_read_listed_packages(&report->text, &report->inventory, &report->facts);
    read_machine(pool, lines, report);
    report->driver = driver ? *driver : report->driver;
    const kf_setups known = gpus->count ? *gpus : report->setups;
    report->setups = (kf_setups){0};
    for (size_t i = 0; i < known.count; i++) {
        kf_setup setup = known.items[i];
        setup.driver = setup.gpu.target.kind == KF_CODE_AMD ? (kf_driver){0} : report->driver;
        report->processor = setup.processor = setup.processor ? setup.processor : report->processor;
        KF_APPEND(pool, report->setups, setup);
    }
    report->targets = targets_in_warning(pool, report->text.flow);
    report->targets = report->targets ? report->targets : listed_targets(pool, report->text.flow);
    const char *python = kf_fact(&report->facts, "python_minor");
    report->python = python ? (int)(kf_version_part(python, 0) % 100) : 0;
    read_torch_build(report);
    state_model(report);
}
