#include "doctor/builds.h"

#include "base/words.h"
#include "packages/version.h"
#include "target/versions.h"
#include "verdict/version_bounds.h"

#include <stdlib.h>
#include <string.h>

static const kf_build known[] = {
#include "builds.rows"
};

static bool has_release(const kf_build *build, const char *version) {
    return *version && kf_version_compare(build->first, version) <= 0 &&
           kf_version_compare(version, build->last) <= 0;
}

/* Empty for a family that the table lacks. */
static const char *newest_release(kf_family family) {
    const char *newest = "";
    for (size_t i = 0; i < KF_COUNT(known); i++)
        if (known[i].family == family && kf_version_compare(known[i].last, newest) > 0)
            newest = known[i].last;
    return newest;
}

static bool is_past_table(kf_family family, const char *version) {
    return *newest_release(family) && kf_version_compare(version, newest_release(family)) > 0;
}

const char *kf_past_builds_note(kf_pool *pool, kf_family family, const char *version) {
    if (!is_past_table(family, version))
        return NULL;
    return kf_compose(pool,
                      "kernfit's list of builds is from " KF_BUILDS_CHECKED
                      " and ends at release %s, so it knows nothing of yours.",
                      newest_release(family));
}

const kf_build *kf_published_build(kf_family family, const char *version, int cuda) {
    const char *local = strchr(version, '+');
    const bool is_rocm = local && kf_list_matches("+rocm*", local);
    const bool is_prerelease = strcspn(version, "ad") < strcspn(version, "+");
    if (is_prerelease || (local && !is_rocm && !kf_list_matches("+cu1??", local)))
        return NULL;
    for (const kf_build *build = known; build < known + KF_COUNT(known); build++) {
        const bool is_it = is_rocm ? strcmp(build->variant, local + 1) == 0
                           : family == KF_FAMILY_TORCH
                               ? cuda && build->cuda == cuda
                               : build->cuda && (!cuda || build->cuda / 1000 == cuda / 1000);
        if (build->family == family && is_it && has_release(build, version))
            return build;
    }
    return NULL;
}

/* Whether the newest PyTorch in the table has only builds for later versions of CUDA. */
static bool has_torch_left(int cuda) {
    const char *newest = newest_release(KF_FAMILY_TORCH);
    for (size_t i = 0; i < KF_COUNT(known); i++)
        if (known[i].family == KF_FAMILY_TORCH && known[i].cuda && known[i].cuda <= cuda &&
            has_release(&known[i], newest))
            return false;
    return true;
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

/* Entries are `"12.6": {"x86_64": {50, 60}, "aarch64": {80}}`. */
kf_builds kf_builds_stated_by_torch(kf_pool *pool, const char *source, const char *version) {
    kf_builds builds = {0};
    const char *entry = strstr(source, "\nPYTORCH_RELEASES_CODE_CC");
    const char *end = entry && is_past_table(KF_FAMILY_TORCH, version) ? strstr(entry, "\n}") : NULL;
    for (const char *next; end && (entry = strstr(entry, "\n    \"")) && entry < end && builds.count < 32;
         entry = next) {
        int major = 0;
        int minor = 0;
        entry += strlen("\n    \"");
        next = strstr(entry, "\n    \"");
        next = next && next < end ? next : end;
        if (!kf_skip_number(&entry, &major) || !kf_skip_word(&entry, ".") || !kf_skip_number(&entry, &minor))
            continue;
        const kf_build build = {KF_FAMILY_TORCH,
                                major % 100 * 1000 + minor % 100 * 10,
                                kf_compose(pool, "cu%d%d", major, minor),
                                .first = version,
                                .last = version,
                                .x86_64 = capabilities_after(pool, entry, next, "\"x86_64\""),
                                .aarch64 = capabilities_after(pool, entry, next, "\"aarch64\"")};
        if (!has_torch_left(build.cuda))
            KF_APPEND(pool, builds, build);
    }
    return builds;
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

static const char *targets_of(const kf_build *build, kf_host_processor processor, bool is_windows) {
    if (is_windows)
        return !build->cuda ? NULL : build->windows ? build->windows : build->x86_64;
    return processor == KF_HOST_AARCH64 ? build->aarch64 : build->x86_64;
}

static bool runs(const kf_result *result) {
    return result && (result->verdict == KF_VERDICT_NATIVE || result->verdict == KF_VERDICT_JIT);
}

kf_result *kf_judge_build(const kf_build *build, kf_host_processor processor, bool is_windows,
                          const kf_setup *setup) {
    const char *targets = targets_of(build, processor, is_windows);
    kf_result *result = targets ? kf_judge_targets(targets, build->cuda, setup) : NULL;
    kf_result *further =
        build->perhaps && !runs(result) ? kf_judge_targets(build->perhaps, build->cuda, setup) : NULL;
    if (runs(further)) {
        kf_result_free(result);
        result = NULL;
    }
    kf_result_free(further);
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

static bool weigh_setup(const kf_wish *wish, const kf_build *build, const kf_setup *setup,
                        long costs[COSTS]) {
    kf_result *result = kf_judge_build(build, wish->processor, wish->is_windows, setup);
    const bool does_run = runs(result);
    costs[NEEDS_JIT] |= does_run && result->verdict == KF_VERDICT_JIT;
    kf_result_free(result);
    const int driver = setup->driver.cuda;
    costs[PREDATES_GPU] |= build->cuda && build->cuda < kf_toolkits_for_gpu(setup->gpu.target.arch).oldest;
    costs[AHEAD_OF_DRIVER] |= driver && build->cuda > driver;
    /* A newer CUDA is better supported, but an older one asks less of a driver that is not known. */
    costs[CUDA] = driver && build->cuda <= driver ? -build->cuda : build->cuda;
    /* Toolkits from 12.8 on may compress with zstd, which older drivers cannot read. */
    const bool is_unreadable = driver && driver < KF_CUDA_READS_ZSTD && build->cuda >= KF_CUDA_WRITES_ZSTD;
    return does_run && !is_unreadable;
}

static long place_of(const char *version) {
    return kf_version_part(version, 0) % 1000 * 1000 + kf_version_part(version, 1) % 1000;
}

static bool weigh(const kf_wish *wish, kf_suited_build *pick, long costs[COSTS]) {
    const kf_build *build = pick->build;
    /* JAX's plug-ins must be of the very release that is installed, so one that is newer than the table is
     * taken to have the builds of the last one in it. */
    const bool keeps = has_release(build, wish->version) ||
                       (wish->family == KF_FAMILY_JAX && is_past_table(wish->family, wish->version) &&
                        has_release(build, newest_release(wish->family)));
    pick->version = keeps ? wish->version : build->last;
    /* PyPI's PyTorch for Arm has had CUDA since 2.11, and that for Windows can be CPU-only. */
    pick->is_on_pypi =
        is_on_pypi(build, pick->version) && !wish->is_windows &&
        (wish->processor != KF_HOST_AARCH64 || build->family != KF_FAMILY_TORCH || build->cuda >= 13000);
    if (!targets_of(build, wish->processor, wish->is_windows) ||
        kf_list_matches(wish->unwanted, build->variant) ||
        (!keeps && wish->python && (wish->python < build->pythons[0] || wish->python > build->pythons[1])))
        return false;
    costs[OTHER_RELEASE] = !keeps;
    costs[IS_OLDER] = kf_version_compare(pick->version, wish->version) < 0;
    costs[DISTANCE] = labs(place_of(pick->version) - place_of(*wish->version ? wish->version : "999"));
    costs[OTHER_MAJOR] = wish->cuda_major && build->cuda / 1000 != wish->cuda_major;
    costs[OFF_PYPI] = !pick->is_on_pypi;
    bool suits = wish->setups->count || build->cuda;
    for (size_t i = 0; suits && i < wish->setups->count; i++)
        suits = weigh_setup(wish, build, &wish->setups->items[i], costs);
    return suits;
}

static bool costs_less(const long left[COSTS], const long right[COSTS]) {
    for (int i = 0; i < COSTS; i++)
        if (left[i] != right[i])
            return left[i] < right[i];
    return false;
}

kf_suited_build kf_choose_build(const kf_wish *wish) {
    kf_suited_build best = {0};
    long least[COSTS] = {0};
    for (size_t i = 0; i < wish->stated.count + KF_COUNT(known); i++) {
        kf_suited_build pick = {.build = i < wish->stated.count ? &wish->stated.items[i]
                                                                : &known[i - wish->stated.count]};
        long costs[COSTS] = {0};
        if (pick.build->family == wish->family && weigh(wish, &pick, costs) &&
            (!best.build || costs_less(costs, least))) {
            best = pick;
            memcpy(least, costs, sizeof least);
        }
    }
    return best;
}
