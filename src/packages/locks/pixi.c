/* pixi.lock lists the addresses of each environment's packages for each platform, and then describes them. */
#include "packages/locks/readers.h"

#include "base/words.h"
#include "packages/frameworks.h"
#include "packages/requirement.h"

#include <string.h>

/* Before version 6, a description has its address under "url". */
static const char *address_of(const json_t *entry) {
    static const char *const keys[] = {"conda", "pypi", "url", "path"};
    for (size_t i = 0; i < KF_COUNT(keys); i++)
        if (*kf_text_in(entry, keys[i]))
            return kf_text_in(entry, keys[i]);
    return "";
}

/* Its file is named NAME-VERSION-BUILD.conda, and only the name may hold dashes. */
static void add_conda(kf_lock *lock, const char *address, const json_t *described) {
    kf_pool *pool = lock->pool;
    char *name = (char *)kf_pool_string(pool, kf_file_name(address));
    const char *parts[2] = {"", ""};
    for (int i = 0; i < 2 && strchr(name, '-'); i++) {
        parts[i] = strrchr(name, '-') + 1;
        *strrchr(name, '-') = '\0';
    }
    kf_locked *package = kf_lock_add(lock, name, parts[1]);
    if (!package)
        return;
    char normal[KF_PYTHON_NAME_SIZE];
    kf_python_name_read(name, normal);
    package->conda_build = parts[0];
    package->purity = strstr(address, "/noarch/") ? KF_PURE_PYTHON : KF_COMPILED;
    package->is_vendor =
        kf_is_vendor_package(normal) &&
        (strstr(kf_text_in(described, "license"), "NVIDIA") || kf_list_matches("cuda_* nccl", normal));
    const json_t *depends = json_object_get(described, "depends");
    for (size_t i = 0; i < json_array_size(depends); i++) {
        const char *line = kf_text_of(json_array_get(depends, i));
        KF_APPEND(pool, package->requirements, kf_pool_copy(pool, line, strcspn(line, " <>=;")));
    }
    const char *minor = parts[1];
    if (strcmp(name, "python") == 0 && kf_skip_word(&minor, "3.") &&
        kf_skip_number(&minor, &lock->target.python))
        lock->is_python_assumed = false;
}

static void add_wheel(kf_lock *lock, const char *address, const json_t *described) {
    kf_locked *package = kf_lock_add(lock, kf_text_in(described, "name"), kf_text_in(described, "version"));
    const json_t *needs = json_object_get(described, "requires_dist");
    lock->is_incomplete |= !package;
    if (!package)
        return;
    /* An index gave most of these addresses, and the hash then shows whether it is the usual wheel. */
    kf_lock_take_address(lock, package, address);
    for (size_t i = 0; i < json_array_size(needs); i++)
        KF_APPEND(lock->pool, package->requirements,
                  kf_pool_string(lock->pool, kf_text_of(json_array_get(needs, i))));
}

static const json_t *chosen_environment(kf_lock *lock, json_t *environments) {
    const json_t *chosen = json_object_get(environments, "default");
    const char *name;
    json_t *environment;
    json_object_foreach (environments, name, environment) {
        if (kf_lock_offers_extra(lock, name))
            chosen = environment;
    }
    return chosen;
}

/* From version 7 on, a platform may have a name of its own, and says which of conda's it stands for. */
static const json_t *packages_for(const json_t *root, const json_t *environment, const char *subdir) {
    const json_t *by_platform = json_object_get(environment, "packages");
    const json_t *platforms = json_object_get(root, "platforms");
    const json_t *listed = json_object_get(by_platform, subdir);
    for (size_t i = 0; !listed && i < json_array_size(platforms); i++)
        if (strcmp(kf_text_in(json_array_get(platforms, i), "subdir"), subdir) == 0)
            listed = json_object_get(by_platform, kf_text_in(json_array_get(platforms, i), "name"));
    return listed;
}

kf_status kf_read_pixi_lock(kf_lock *lock, json_t *root, kf_error *error) {
    if (!json_is_object(json_object_get(root, "environments")))
        return KF_FAIL(error, KF_ERROR_UNSUPPORTED, "it has no environments; run pixi lock again");
    if (lock->target.extras.count > 1)
        return KF_FAIL(error, KF_ERROR_ARGUMENT, "its environments are separate, so name only one");
    const char *subdir = lock->target.is_windows                     ? "win-64"
                         : lock->target.processor == KF_HOST_AARCH64 ? "linux-aarch64"
                                                                     : "linux-64";
    const json_t *listed =
        packages_for(root, chosen_environment(lock, json_object_get(root, "environments")), subdir);
    if (!listed)
        return KF_FAIL(error, KF_ERROR_ARGUMENT, "that environment has no packages for %s", subdir);
    kf_map described = {0};
    const json_t *all = json_object_get(root, "packages");
    for (size_t i = 0; i < json_array_size(all); i++)
        *kf_map_at(lock->pool, &described, address_of(json_array_get(all, i))) = json_array_get(all, i);
    for (size_t i = 0; i < json_array_size(listed); i++) {
        const json_t *entry = json_array_get(listed, i);
        (json_object_get(entry, "conda") ? add_conda : add_wheel)(lock, address_of(entry),
                                                                  kf_map_get(&described, address_of(entry)));
    }
    kf_lock_settle_python(lock, "");
    return KF_OK;
}
