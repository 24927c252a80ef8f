/* Two distributions that list one file, of which only the later one's copy is there. */
#include "doctor/checks.h"

#include "doctor/cures.h"

#include <string.h>

static int64_t installed_at(const kf_examination *exam, const kf_package *package) {
    return package->metadata
               ? kf_tree_stat(kf_tree_of(exam), kf_pool_join(exam->pool, package->metadata, "RECORD")).changed
               : 0;
}

static bool has_overwritten(const kf_examination *exam, const kf_asset *winner, const kf_asset *loser) {
    if (strcmp(winner->path, loser->path) != 0 || winner->owner == loser->owner || !*winner->digest ||
        !*loser->digest || strcmp(winner->digest, loser->digest) == 0 || winner->listed_size != winner->size)
        return false;
    return loser->listed_size != loser->size ||
           installed_at(exam, winner->owner) >= installed_at(exam, loser->owner);
}

/* What the reports on one environment share. */
typedef struct search {
    kf_examined **first_users; /* by a package's index; NULL for one that no examined package uses */
    kf_map reported;           /* pairs of packages */
} search;

static kf_examined **first_users_of_all(const kf_examination *exam) {
    kf_examined **users =
        kf_pool_allocate(exam->pool, (exam->inventory.packages.count + 1) * sizeof(kf_examined *));
    for (size_t i = exam->packages.count; i-- > 0;)
        for (size_t u = 0; u < exam->packages.items[i].used.count; u++)
            users[exam->packages.items[i].used.items[u]->index] = &exam->packages.items[i];
    return users;
}

static kf_cure keep_only(kf_examination *exam, const kf_package *kept, const kf_package *other) {
    kf_pool *pool = exam->pool;
    return (kf_cure){
        kf_compose(
            pool,
            "Keep only %s. It must be installed again, since removing the other takes the shared files away.",
            kept->title),
        kf_then(pool, kf_step_for(pool, KF_STEP_UNINSTALL, other->title),
                kf_cure_by_reinstalling(exam, kept).steps)};
}

/* NVIDIA's wheels of cuDNN and NCCL for two major versions of CUDA share their paths. */
static void report_libraries(kf_examination *exam, const search *state, const kf_package *winner,
                             const kf_package *loser, const char *message) {
    kf_examined *user = state->first_users[loser->index];
    if (!user)
        return;
    const kf_cure cure = state->first_users[winner->index]
                             ? (kf_cure){"Both are needed here. Use builds for one major version of CUDA, or "
                                         "two environments.",
                                         NULL}
                             : keep_only(exam, loser, winner);
    const kf_link *provider = user->linkage.unbound.provider;
    const bool breaks_link = provider && provider->asset && provider->asset->owner == winner;
    kf_add_finding(exam, user,
                   (kf_finding){KF_FINDING_OVERWRITTEN_FILES, breaks_link, message, .cure = cure});
}

static void report_builds(kf_examination *exam, kf_package *winner, kf_package *loser, const char *message) {
    kf_examined *lost = kf_examined_as(exam, kf_whole_of(loser));
    kf_examined *won = kf_examined_as(exam, kf_whole_of(winner));
    /* Projects that only bundle the same library do no harm. */
    if (!(lost && won) && !(won && won->package->framework) && !(lost && lost->package->framework))
        return;
    const bool gpu_build_won = kf_whole_of(winner)->has_gpu_files;
    const bool is_harmless = gpu_build_won && (!lost || !loser->framework ||
                                               kf_list_matches(loser->framework->cpu_names, loser->name));
    kf_add_finding(
        exam, lost && (!is_harmless || !won) ? lost : won,
        (kf_finding){
            KF_FINDING_OVERWRITTEN_FILES, !is_harmless,
            gpu_build_won ? message : kf_compose(exam->pool, "%s That build cannot use the GPU.", message),
            .cure = gpu_build_won ? keep_only(exam, winner, loser) : keep_only(exam, loser, winner)});
    if (lost && won && lost != won && !gpu_build_won)
        kf_remark(won, KF_HEALTH_CPU_ONLY, kf_compose(exam->pool, "It has overwritten %s.", loser->title));
    if (lost && won && lost != won && is_harmless && loser->framework)
        kf_remark(lost, KF_HEALTH_CPU_ONLY,
                  kf_compose(exam->pool, "%s has replaced its files.", winner->title));
}

static void report(kf_examination *exam, const kf_asset *winner, const kf_asset *loser, search *state) {
    kf_pool *pool = exam->pool;
    if (!kf_map_add(pool, &state->reported,
                    kf_compose(pool, "%zu %zu", KF_MIN(winner->owner->index, loser->owner->index),
                               KF_MAX(winner->owner->index, loser->owner->index))))
        return;
    const char *message =
        kf_compose(pool, "%s has overwritten files of %s, such as %s.", kf_label_of(pool, winner->owner),
                   kf_label_of(pool, loser->owner), kf_file_name(winner->path));
    if (strcmp(winner->owner->name, loser->owner->name) == 0)
        kf_add_note(exam, kf_compose(pool, "%s is installed, and the metadata of %s is left over in %s.",
                                     kf_label_of(pool, winner->owner), loser->owner->version,
                                     loser->owner->metadata));
    else if (loser->owner->is_vendor && !kf_examined_as(exam, loser->owner))
        report_libraries(exam, state, winner->owner, loser->owner, message);
    else
        report_builds(exam, winner->owner, loser->owner, message);
}

void kf_check_overwritten_files(kf_examination *exam) {
    enum { MOST_OWNERS = 8 };
    const kf_assets *assets = &exam->inventory.assets;
    search state = {.first_users = first_users_of_all(exam)};
    /* The inventory is sorted by inode, so the owners of one file are neighbours. */
    for (size_t i = 0; i < assets->count; i++)
        for (size_t j = i + 1; j < KF_MIN(assets->count, i + MOST_OWNERS) && assets->items[i]->exists &&
                               assets->items[j]->inode == assets->items[i]->inode;
             j++) {
            if (has_overwritten(exam, assets->items[i], assets->items[j]))
                report(exam, assets->items[i], assets->items[j], &state);
            else if (has_overwritten(exam, assets->items[j], assets->items[i]))
                report(exam, assets->items[j], assets->items[i], &state);
        }
}
