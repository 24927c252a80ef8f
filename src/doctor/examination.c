#include "doctor/examination.h"

#include "base/limits.h"
#include "doctor/other_build.h"
#include "fix/spelling.h"

#include <string.h>

void kf_remark(kf_examined *examined, kf_health health, const char *remark) {
    if (health > examined->health) {
        examined->health = health;
        examined->remark = remark;
    }
    examined->is_settled |= health >= KF_HEALTH_CPU_ONLY;
}

static kf_health health_after(const kf_finding *finding) {
    if (finding->kind == KF_FINDING_CPU_ONLY)
        return KF_HEALTH_CPU_ONLY;
    if (finding->is_error)
        return KF_HEALTH_BROKEN;
    const bool limits = finding->kind == KF_FINDING_OPTIONAL_CODE ||
                        finding->kind == KF_FINDING_COMPILER_TOO_OLD ||
                        finding->kind == KF_FINDING_COMPILER_TOO_NEW;
    return limits ? KF_HEALTH_LIMITED : KF_HEALTH_OK;
}

static bool has_same_cause(kf_pool *pool, const kf_finding *left, const kf_finding *right) {
    if (left->kind != right->kind || left->is_error < right->is_error)
        return false;
    const kf_installer any = {0};
    if (kf_has_command(left->cure.steps) && kf_has_command(right->cure.steps))
        return strcmp(kf_spell_steps(pool, left->cure.steps, &any, KF_SHELL_POSIX),
                      kf_spell_steps(pool, right->cure.steps, &any, KF_SHELL_POSIX)) == 0;
    /* All CPU-only builds get the same words, but each is a fault of its own. */
    return left->kind != KF_FINDING_CPU_ONLY && strcmp(left->message, right->message) == 0;
}

void kf_add_finding(kf_examination *exam, kf_examined *examined, kf_finding finding) {
    kf_finding_list *findings = &exam->diagnosis->findings;
    const char *remark = NULL;
    for (size_t i = 0; examined && !remark && i < findings->count; i++)
        if (findings->items[i].package && has_same_cause(exam->pool, &findings->items[i], &finding))
            remark = kf_compose(exam->pool, "It has the same problem as %s.", findings->items[i].package);
    if (examined) {
        finding.package = examined->package->title;
        examined->has_finding |= !remark;
        kf_remark(examined, health_after(&finding), remark);
    }
    if (!remark)
        KF_APPEND(exam->pool, *findings, finding);
}

kf_examined *kf_examined_as(const kf_examination *exam, const kf_package *package) {
    for (size_t i = 0; i < exam->packages.count; i++)
        if (exam->packages.items[i].package == package)
            return &exam->packages.items[i];
    return NULL;
}

const kf_examined *kf_torch_that_brought(const kf_examination *exam, const kf_examined *examined) {
    const bool came_along = kf_family_of(examined->package) == KF_FAMILY_TRITON &&
                            examined->package->is_required && !examined->was_named;
    return came_along ? kf_examined_as(exam, kf_package_named(&exam->inventory, "torch")) : NULL;
}

const char *kf_peek(const kf_examination *exam, const char *folder, const char *name) {
    return kf_tree_peek(exam->pool, kf_tree_of(exam), kf_pool_join(exam->pool, folder, name), KF_MIB);
}

const char *kf_label_of(kf_pool *pool, const kf_package *package) {
    return *package->version ? kf_compose(pool, "%s %s", package->title, package->version) : package->title;
}

const char *kf_pinned(kf_pool *pool, const kf_package *package) {
    return *package->version
               ? kf_compose(pool, "%s==%s", package->title, kf_public_version(pool, package->version))
               : package->title;
}

/* The line is `cuda = '12.8'`, or `cuda: Optional[str] = None`. */
const char *kf_version_stated_by_torch(const kf_examination *exam, const kf_package *torch,
                                       const char *name) {
    kf_pool *pool = exam->pool;
    const char *text = kf_peek(exam, torch->site, "torch/version.py");
    const char *line = strstr(kf_compose(pool, "\n%s", text), kf_compose(pool, "\n%s", name));
    const char *quote = line ? strpbrk(line + 1, "'\"\n") : NULL;
    const size_t size = quote && *quote != '\n' ? strspn(quote + 1, "0123456789.") : 0;
    return size ? kf_pool_copy(pool, quote + 1, size) : NULL;
}

int kf_cuda_major_beside(const kf_examination *exam, const kf_package *package) {
    for (size_t i = 0; i < exam->packages.count; i++) {
        const kf_examined *other = &exam->packages.items[i];
        const bool counts = other->package != package && other->package->links_with != package &&
                            other->health < KF_HEALTH_CPU_ONLY &&
                            kf_has_gpu_files(&exam->inventory, other->package);
        const int major = counts ? kf_cuda_major_of(&exam->inventory, other->package) : 0;
        if (major)
            return major;
    }
    return 0;
}
