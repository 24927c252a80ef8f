#include "doctor/builds.h"

#include "packages/version.h"
#include "target/versions.h"
#include "target/words.h"
#include "verdict/version_bounds.h"

#include <stdlib.h>
#include <string.h>

static const kf_build *torch_build_in_table(const char *version, int cuda) {
    size_t count;
    const kf_build *builds = kf_known_builds(&count);
    for (size_t i = 0; i < count; i++)
        if (builds[i].family == KF_FAMILY_TORCH && builds[i].cuda == cuda &&
            kf_build_has_release(&builds[i], version))
            return &builds[i];
    return NULL;
}

/* "7.5 8.0" from the {75, 80} that follows `key` before `end`; NULL when there is none. */
static const char *capabilities_after(kf_pool *pool, const char *start, const char *end, const char *key) {
    const char *rest = strstr(start, key);
    const char *list = NULL;
    if (!rest || rest >= end)
        return NULL;
    rest += strlen(key);
    for (int each, count = 0; count < 64 && (rest += strspn(rest, ":{, \n"), kf_skip_number(&rest, &each));
         count++)
        list = kf_compose(pool, "%s%s%d.%d", list ? list : "", list ? " " : "", each / 10, each % 10);
    return list;
}

/* Entries are `"12.6": {50, 60}`, or `"12.6": {"x86_64": {50, 60}, "aarch64": {80}}`. */
kf_builds kf_builds_stated_by_torch(kf_pool *pool, const char *source, const char *version) {
    kf_builds builds = {0};
    const char *entry = strstr(source, "\nPYTORCH_RELEASES_CODE_CC");
    const char *end = entry ? strstr(entry, "\n}") : NULL;
    for (const char *next; end && (entry = strstr(entry, "\n    \"")) && entry < end && builds.count < 32;
         entry = next) {
        int major = 0;
        int minor = 0;
        entry += strlen("\n    \"");
        next = strstr(entry, "\n    \"");
        next = next && next < end ? next : end;
        if (!kf_skip_number(&entry, &major) || !kf_skip_word(&entry, ".") || !kf_skip_number(&entry, &minor))
            continue;
        kf_build build = {KF_FAMILY_TORCH, kf_compose(pool, "cu%d%d", major, minor),
                          major * 1000 + minor * 10, .first = version, .last = version};
        const kf_build *known = torch_build_in_table(version, build.cuda);
        const char *flat = capabilities_after(pool, entry, next, "\"");
        /* The short form joins the lists of all processors, so the table is the more exact. */
        if (flat && known) {
            memcpy(build.targets, known->targets, sizeof build.targets);
        } else {
            build.targets[0] = flat ? flat : capabilities_after(pool, entry, next, "\"x86_64\"");
            build.targets[1] = capabilities_after(pool, entry, next, "\"aarch64\"");
        }
        build.on_pypi = known ? known->on_pypi : NULL;
        KF_APPEND(pool, builds, build);
    }
    return builds;
}

bool kf_build_has_release(const kf_build *build, const char *version) {
    return *version && kf_version_compare(build->first, version) <= 0 &&
           kf_version_compare(version, build->last) <= 0;
}

static bool is_on_pypi(const kf_build *build, const char *version) {
    return build->family != KF_FAMILY_TORCH || (build->on_pypi && kf_version_meets(version, build->on_pypi));
}

kf_result *kf_judge_targets(const char *targets, int cuda, const kf_setup *setup) {
    kf_binary *binary = NULL;
    kf_result *result = NULL;
    if (kf_binary_from_targets(targets, cuda, KF_COMPRESSION_NONE, &binary, NULL) == KF_OK)
        kf_check(binary, &setup->gpu, &setup->driver, NULL, &result, NULL);
    kf_binary_close(binary);
    return result;
}

/* What speaks against a build, most weighty first. */
enum {
    NEEDS_JIT,
    PREDATES_GPU,
    OTHER_RELEASE,
    IS_OLDER,
    OTHER_MAJOR,
    AHEAD_OF_DRIVER,
    DISTANCE,
    OFF_PYPI,
    CUDA,
    COSTS
};

static bool weigh_setup(const kf_build *build, const char *targets, const kf_setup *setup,
                        long costs[COSTS]) {
    kf_result *result = kf_judge_targets(targets, build->cuda, setup);
    const kf_verdict verdict = result ? result->verdict : KF_VERDICT_FAILS;
    kf_result_free(result);
    const int driver = setup->driver.cuda;
    costs[NEEDS_JIT] |= verdict == KF_VERDICT_JIT;
    costs[PREDATES_GPU] |= build->cuda && build->cuda < kf_toolkits_for_gpu(setup->gpu.target.arch).oldest;
    costs[AHEAD_OF_DRIVER] |= driver && build->cuda > driver;
    /* A newer CUDA is better supported, but an older one asks less of a driver that is not known. */
    costs[CUDA] = driver && build->cuda <= driver ? -build->cuda : build->cuda;
    /* Toolkits from 12.8 on compress with zstd, which older drivers cannot read. */
    const bool is_unreadable = driver && driver < KF_CUDA_READS_ZSTD && build->cuda >= KF_CUDA_WRITES_ZSTD;
    return (verdict == KF_VERDICT_NATIVE || verdict == KF_VERDICT_JIT) && !is_unreadable;
}

static long place_of(const char *version) {
    return kf_version_part(version, 0) % 1000 * 1000 + kf_version_part(version, 1) % 1000;
}

static bool weigh(const kf_wish *wish, bool is_past_table, kf_suited_build *pick, long costs[COSTS]) {
    const kf_build *build = pick->build;
    const char *targets =
        build->targets[wish->is_windows && build->targets[2] ? 2 : wish->processor == KF_HOST_AARCH64];
    /* A release that is newer than the table is taken to have the builds of the last one in it. */
    const bool keeps = is_past_table || kf_build_has_release(build, wish->version);
    pick->version = keeps ? wish->version : build->last;
    /* PyPI's PyTorch for Arm has had CUDA since 2.11, and that for Windows can be CPU-only. */
    pick->is_on_pypi =
        is_on_pypi(build, pick->version) && !wish->is_windows &&
        (wish->processor != KF_HOST_AARCH64 || build->family != KF_FAMILY_TORCH || build->cuda >= 13000);
    if (!targets || (wish->is_windows && !build->cuda) ||
        (!keeps && wish->python && (wish->python < build->pythons[0] || wish->python > build->pythons[1])))
        return false;
    costs[OTHER_RELEASE] = !keeps;
    costs[IS_OLDER] = kf_version_compare(pick->version, wish->version) < 0;
    costs[DISTANCE] = labs(place_of(pick->version) - place_of(*wish->version ? wish->version : "999"));
    costs[OTHER_MAJOR] = wish->cuda_major && build->cuda / 1000 != wish->cuda_major;
    costs[OFF_PYPI] = !pick->is_on_pypi;
    bool suits = wish->setups->count || build->cuda;
    for (size_t i = 0; suits && i < wish->setups->count; i++)
        suits = weigh_setup(build, targets, &wish->setups->items[i], costs);
    return suits;
}

static bool costs_less(const long left[COSTS], const long right[COSTS]) {
    for (int i = 0; i < COSTS; i++)
        if (left[i] != right[i])
            return left[i] < right[i];
    return false;
}

kf_suited_build kf_choose_build(const kf_wish *wish) {
    size_t count;
    const kf_build *known = kf_known_builds(&count);
    const char *newest = "";
    for (size_t i = 0; i < count; i++)
        if (known[i].family == wish->family && kf_version_compare(known[i].last, newest) > 0)
            newest = known[i].last;
    kf_suited_build best = {0};
    long least[COSTS] = {0};
    for (size_t i = 0; i < wish->stated.count + count; i++) {
        const bool is_stated = i < wish->stated.count;
        kf_suited_build pick = {.build = is_stated ? &wish->stated.items[i] : &known[i - wish->stated.count]};
        const kf_build *build = pick.build;
        const bool is_replaced =
            !is_stated && wish->stated.count && build->cuda && kf_build_has_release(build, wish->version);
        /* Only JAX's plug-ins must be of the very release that is installed. */
        const bool is_past_table = wish->family == KF_FAMILY_JAX && strcmp(build->last, newest) == 0 &&
                                   kf_version_compare(wish->version, newest) > 0;
        long costs[COSTS] = {0};
        if (build->family == wish->family && !is_replaced && weigh(wish, is_past_table, &pick, costs) &&
            (!best.build || costs_less(costs, least))) {
            best = pick;
            memcpy(least, costs, sizeof least);
        }
    }
    return best;
}
