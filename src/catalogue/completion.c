#include "catalogue/completion.h"

#include "catalogue/origin.h"
#include "packages/requirement.h"

typedef struct known_names {
    const char *names;
    bool extends_torch;
} known_names;

static const known_names gpu_packages[] = {
#include "gpu_packages.rows"
};

static const known_names *known_by_name(const char *name) {
    for (size_t i = 0; i < KF_COUNT(gpu_packages); i++)
        if (kf_list_matches(gpu_packages[i].names, name))
            return &gpu_packages[i];
    return NULL;
}

/* The names of some libraries that are no vendor's start as those of conda's packages of CUDA do. */
static bool is_vendors_wheel(const char *name) {
    return kf_is_vendor_package(name) && strncmp(name, "lib", 3) != 0;
}

const kf_build *kf_build_of_locked(const kf_locked *package, kf_platform platform) {
    return package->is_foreign || package->conda_build
               ? NULL
               : kf_build_named(package->title, package->version, platform);
}

static const kf_build *read_build_of(const kf_lock *lock, const kf_locked *package) {
    const kf_build *build = kf_build_of_locked(package, kf_platform_of_lock(lock));
    return build && build->basis != KF_BASIS_LISTED ? build : NULL;
}

bool kf_is_unexamined(const kf_lock *lock, const kf_locked *package) {
    return !package->is_vendor && !read_build_of(lock, package) &&
           (package->may_use_gpu || package->purity != KF_PURE_PYTHON);
}

/* An index of a framework gives its own build, even for a version that is written without the local part. */
static void identify(kf_lock *lock, kf_locked *package) {
    const char *variant = package->conda_build ? "" : kf_variant_of_origin(lock, package);
    const char *plain = package->version;
    if (*variant && *plain && !strchr(plain, '+'))
        package->version = kf_compose(lock->pool, "%s+%s", plain, variant);
    const kf_build *build = kf_build_of_locked(package, kf_platform_of_lock(lock));
    kf_locked as_written = *package;
    as_written.version = plain;
    package->is_foreign |= build && !kf_origin_gives(lock, &as_written, build);
    if (build && !package->is_foreign)
        package->version = build->version;
}

static bool concerns_gpus(const char *name) {
    return kf_builds_of(name).count || is_vendors_wheel(name) || kf_framework_named(name) ||
           known_by_name(name);
}

static void bring_requirements(kf_lock *lock, const kf_locked *package) {
    const kf_build *build = read_build_of(lock, package);
    const kf_words lines = build ? kf_requirements_of_build(lock->pool, build) : (kf_words){0};
    for (size_t i = 0; i < lines.count; i++) {
        char name[KF_PYTHON_NAME_SIZE];
        kf_python_name_read(lines.items[i], name);
        if (concerns_gpus(name))
            kf_lock_require(lock, lines.items[i], package->extras);
    }
}

static bool fits(const kf_lock *lock, const kf_locked *package, const kf_build *build) {
    const char *variant = kf_variant_of_origin(lock, package);
    return !build->is_sample && kf_build_is_for(build, kf_platform_of_lock(lock)) &&
           (*variant ? !kf_build_is_on_pypi(build) && strcmp(build->variant, variant) == 0
                     : kf_build_is_on_pypi(build)) &&
           kf_version_meets(build->version, package->wanted);
}

static bool can_meet(const kf_lock *lock, const kf_locked *other, const char *clauses) {
    if (*other->version)
        return kf_version_meets(other->version, clauses);
    const kf_builds builds = kf_builds_of(other->title);
    bool has_any = false;
    for (size_t i = 0; i < builds.count; i++) {
        if (!fits(lock, other, &builds.items[i]))
            continue;
        if (kf_version_meets(builds.items[i].version, clauses))
            return true;
        has_any = true;
    }
    return !has_any;
}

static bool suits_the_others(kf_lock *lock, const kf_locked *package, const kf_build *build) {
    const kf_words lines = kf_requirements_of_build(lock->pool, build);
    for (size_t i = 0; i < lines.count; i++) {
        kf_requirement_parts parts;
        if (!kf_split_requirement(lock->pool, lines.items[i], &parts))
            continue;
        /* A framework's extra may name a plug-in that was never published. */
        const kf_locked plug_in = {parts.name, "", .wanted = ""};
        const kf_locked *other = kf_locked_named(lock, parts.name);
        other = other || !kf_is_part_of(parts.name, package->title) ? other : &plug_in;
        if (other && other != package && !can_meet(lock, other, parts.clauses) &&
            kf_lock_marker_holds(lock, parts.marker, package->extras))
            return false;
    }
    return true;
}

static bool choose_release(kf_lock *lock, kf_locked *package) {
    const kf_builds builds = kf_builds_of(package->title);
    for (size_t i = builds.count; i-- && !package->is_direct;) {
        const kf_build *build = &builds.items[i];
        if (fits(lock, package, build) && kf_build_serves_python(build, lock->target.python) &&
            suits_the_others(lock, package, build)) {
            package->version = build->release;
            return package->is_assumed = true;
        }
    }
    return false;
}

/* An installer starts with what a person names, and those bound what they require. So extensions choose
 * before their framework, and that before its libraries. */
static int turn_of(const kf_locked *package) {
    char name[KF_PYTHON_NAME_SIZE];
    kf_python_name_read(package->title, name);
    return is_vendors_wheel(name) ? 3 : strcmp(name, "triton") == 0 ? 2 : strcmp(name, "torch") == 0;
}

static bool choose_one_release(kf_lock *lock) {
    for (int turn = 0; turn < 4; turn++)
        for (size_t i = 0; i < lock->packages.count; i++) {
            kf_locked *package = lock->packages.items[i];
            if (!*package->version && kf_builds_of(package->title).count && turn_of(package) == turn &&
                choose_release(lock, package))
                return true;
        }
    return false;
}

/* It never goes back on a choice. Where an installer would, a requirement is left unmet, and doctor says so.
 */
static void resolve(kf_lock *lock) {
    size_t before;
    do {
        before = lock->narrowings.count;
        for (size_t i = 0; i < lock->constraints.count; i++)
            if (kf_locked_named(lock, lock->constraints.items[i]))
                kf_lock_require(lock, lock->constraints.items[i], "");
        for (size_t i = 0; i < lock->packages.count; i++) {
            identify(lock, lock->packages.items[i]);
            bring_requirements(lock, lock->packages.items[i]);
        }
    } while (lock->narrowings.count != before || choose_one_release(lock));
}

static bool requires_one(const kf_lock *lock, const kf_locked *package, bool torch) {
    for (size_t i = 0; i < package->requirements.count; i++) {
        const char *line = package->requirements.items[i];
        const kf_locked *other = strstr(line, "extra") ? NULL : kf_locked_named(lock, line);
        if (other && (torch ? kf_list_matches("torch pytorch", other->title) : other->is_vendor))
            return true;
    }
    return false;
}

static bool may_use_gpu(const kf_lock *lock, const kf_locked *package, const char *name) {
    const kf_framework *framework = kf_framework_named(name);
    const char *local = package->version + strcspn(package->version, "+");
    if (package->conda_build)
        return kf_list_matches("*cuda* *rocm*", package->conda_build) || requires_one(lock, package, false);
    if (strcmp(local, "+cpu") == 0 || (framework && kf_list_matches(framework->cpu_names, name)))
        return false;
    /* Its extras would bring a plug-in. */
    if (framework && framework->needs_plug_in)
        return !kf_lock_is_whole(lock) && *package->extras;
    return framework || kf_builds_of(name).count || kf_list_matches("*cu* *rocm*", local) ||
           known_by_name(name) || requires_one(lock, package, false) ||
           (package->purity == KF_COMPILED && requires_one(lock, package, true));
}

static void describe(kf_lock *lock, kf_locked *package) {
    char name[KF_PYTHON_NAME_SIZE];
    kf_python_name_read(package->title, name);
    const kf_build *build = read_build_of(lock, package);
    const kf_words lines = build ? kf_requirements_of_build(lock->pool, build) : (kf_words){0};
    for (size_t i = 0; i < lines.count; i++)
        KF_APPEND(lock->pool, package->requirements, lines.items[i]);
    package->may_use_gpu =
        !package->is_vendor && (build ? *build->targets != '\0' : may_use_gpu(lock, package, name));
    /* A compiler has device code only for profiling, which says nothing of the CUDA in use. */
    package->cuda = build && kf_family_of_project(name) != KF_FAMILY_TRITON ? build->cuda : 0;
    const known_names *known = package->may_use_gpu ? known_by_name(name) : NULL;
    package->extends_torch = kf_companion_named(name) || (build && strstr(build->libraries, "torch")) ||
                             (package->may_use_gpu && !build &&
                              ((known && known->extends_torch) || requires_one(lock, package, true)));
}

void kf_complete_lock(kf_lock *lock) {
    const bool has_own_markers = lock->depends_on_python;
    if (!kf_lock_is_whole(lock))
        resolve(lock);
    lock->depends_on_python = has_own_markers;
    for (size_t i = 0; i < lock->packages.count; i++) {
        kf_locked *package = lock->packages.items[i];
        char name[KF_PYTHON_NAME_SIZE];
        kf_python_name_read(package->title, name);
        package->is_vendor |= !package->conda_build && is_vendors_wheel(name);
        if (kf_lock_is_whole(lock))
            identify(lock, package);
    }
    for (size_t i = 0; i < lock->packages.count; i++)
        describe(lock, lock->packages.items[i]);
}
