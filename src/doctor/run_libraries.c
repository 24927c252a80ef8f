/* Libraries that a watched program did not find, or found in the wrong place. */
#include "doctor/run_findings.h"

#include "doctor/checks.h"
#include "loader/gpu_libraries.h"

#include <string.h>

/* The misses of one package, which one cure serves. */
typedef struct misses {
    kf_examined *examined;
    const kf_event *first;
    kf_words names, folders;
    kf_map stems;
    bool is_needed;
} misses;

typedef KF_ARRAY(misses) miss_groups;

static const kf_asset *copy_of(const kf_run_inquiry *in, const char *name) {
    const kf_asset *first = kf_map_get(&in->exam->inventory.assets_by_name, kf_file_name(name));
    const kf_asset *copy = first;
    for (size_t i = 0; copy && !copy->exists && i < KF_MOST_NAMESAKES; i++)
        copy = copy->same_name;
    return copy ? copy : first;
}

/* The file at which a search stopped, if the loader refused it. */
static void add_flaw(const kf_run_inquiry *in, const kf_event *search, kf_link *link) {
    KF_EACH_EVENT (event, &in->suspects->watched->log)
        if (event->facts.kind == KF_EVENT_FOUND && strcmp(event->name, search->name) == 0 &&
            (event->tally.lanes & search->tally.lanes)) {
            link->flaw = kf_loader_read(in->exam->inventory.loader, event->file)->flaw;
            link->path = link->flaw ? event->file : NULL;
            link->asset = link->flaw ? kf_asset_at(&in->exam->inventory, event->file) : NULL;
        }
}

static misses *group_for(kf_run_inquiry *in, miss_groups *groups, const kf_event *search,
                         const kf_asset *copy) {
    /* Python's own modules, such as ctypes, seek on behalf of some package. */
    const bool is_owned = kf_asset_at(&in->exam->inventory, search->caller);
    kf_examined *examined = kf_answering_for(in, copy && !is_owned ? copy->path : search->caller);
    for (size_t i = 0; i < groups->count; i++)
        if (groups->items[i].examined->package == examined->package)
            return &groups->items[i];
    examined->linkage = (kf_linkage_result){0};
    KF_APPEND(in->exam->pool, *groups, (misses){examined, .first = search});
    return &groups->items[groups->count - 1];
}

/* A program may try many versions of a name, and the first stands for them. */
static void add_miss(kf_run_inquiry *in, miss_groups *groups, const kf_event *search, bool is_needed) {
    kf_pool *pool = in->exam->pool;
    const char *name = kf_file_name(search->name);
    kf_link link = {name, .needed_by = search->caller, .unused = copy_of(in, name)};
    misses *group = group_for(in, groups, search, link.unused);
    if (!kf_map_add(pool, &group->stems, kf_pool_copy(pool, name, strcspn(name, "."))))
        return;
    add_flaw(in, search, &link);
    KF_APPEND(pool, group->examined->linkage.links, link);
    KF_APPEND(pool, group->names, name);
    group->examined->linkage.missing_count++;
    group->is_needed |= is_needed;
    if (link.unused && link.unused->exists)
        kf_pool_add_once(pool, &group->folders, kf_pool_folder(pool, link.unused->path));
}

static void report_misses(kf_run_inquiry *in, const misses *group) {
    kf_pool *pool = in->exam->pool;
    kf_examination *rehearsal = kf_rehearsal_of(in->exam);
    kf_check_libraries(rehearsal, group->examined);
    kf_finding finding = kf_rehearsed(rehearsal);
    const kf_link *first = group->examined->linkage.links.items;
    const char *more = "";
    if (finding.message && (first->flaw || (first->unused && !first->unused->machine)))
        more = kf_compose(pool, " %s", finding.message);
    else if (group->folders.count)
        more = kf_compose(pool, " %s in %s.", group->folders.count > 1 ? "Copies lie" : "A copy lies",
                          kf_pool_list(pool, &group->folders, 2));
    finding.kind = KF_FINDING_MISSING_LIBRARY;
    finding.is_error = in->suspects->is_idle || kf_has_failed(in->suspects->watched);
    finding.file = group->first->caller;
    finding.message =
        kf_compose(pool, "%s %s %s, which the loader did not find.%s%s", kf_file_in_words(in, finding.file),
                   group->is_needed ? "needs" : "sought", kf_pool_list(pool, &group->names, 6), more,
                   in->suspects->is_idle ? " The program never used the GPU." : "");
    kf_add_seen(in, group->examined, finding);
}

/* Whether the checks of files expect the seeker's package to do without the library. */
static bool is_known_optional(kf_run_inquiry *in, const kf_event *search) {
    const kf_linkage_result *linkage = &kf_answering_for(in, search->caller)->linkage;
    for (size_t i = 0; i < linkage->links.count; i++)
        if (strcmp(linkage->links.items[i].name, kf_file_name(search->name)) == 0)
            return linkage->links.items[i].is_optional;
    return false;
}

/* Healthy programs look for libraries that they can do without. So a miss counts only where the library is
 * installed, or where it is one of CUDA's own and the program got no further. */
static bool counts(kf_run_inquiry *in, const kf_event *search) {
    const kf_suspects *suspects = in->suspects;
    const bool has_failed = kf_has_failed(suspects->watched);
    const bool is_cudas = kf_cuda_library_named(kf_file_name(search->name));
    if (suspects->start && !has_failed)
        return is_cudas && copy_of(in, search->name);
    if (copy_of(in, search->name))
        return suspects->is_idle || (has_failed && !search->launches_followed) ||
               !is_known_optional(in, search);
    if (!is_cudas || search->launches_followed || suspects->start)
        return false;
    return has_failed || (suspects->is_idle && !is_known_optional(in, search));
}

static bool was_opened(const kf_run_inquiry *in, const char *path, uint64_t lanes) {
    const kf_identity identity = kf_tree_stat(&kf_this_machine, path).identity;
    KF_EACH_EVENT (event, &in->suspects->watched->log)
        if (event->facts.kind == KF_EVENT_OPENED && (event->tally.lanes & lanes) &&
            strcmp(kf_file_name(event->file), kf_file_name(path)) == 0 &&
            kf_is_same_file(kf_tree_stat(&kf_this_machine, event->file).identity, identity))
            return true;
    return false;
}

/* The environment's own file in whose place one from outside was loaded; else NULL. */
static const kf_asset *displaced_by(kf_run_inquiry *in, const kf_event *found) {
    const kf_asset *own = copy_of(in, found->file);
    return own && !own->owner->is_folder && !kf_asset_at(&in->exam->inventory, found->file) &&
                   was_opened(in, found->file, found->tally.lanes) &&
                   !was_opened(in, own->path, found->tally.lanes) &&
                   kf_was_loaded(in, kf_answering_for(in, own->path)->package)
               ? own
               : NULL;
}

/* The program may have set a variable itself, which the person's own then does not show. */
static kf_finding cure_of_displacing(kf_run_inquiry *in, kf_examined *examined, const kf_event *found,
                                     const kf_asset *own) {
    kf_examination *rehearsal = kf_rehearsal_of(in->exam);
    const char *preloads = kf_setting(in->exam, "LD_PRELOAD");
    kf_link link = {kf_file_name(found->file), .needed_by = found->caller, .unused = own};
    if (preloads && strstr(preloads, found->name))
        link = (kf_link){found->name, .unused = own, .variable = "LD_PRELOAD"};
    else if (found->facts.detail == KF_FOUND_BY_VARIABLE)
        link.variable = "LD_LIBRARY_PATH";
    if (link.variable && own->exists && !kf_setting(in->exam, link.variable))
        return (kf_finding){.cure.fix =
                                "The program sets LD_LIBRARY_PATH itself. Take that folder out there."};
    if (link.variable && own->exists) {
        link.path = found->file;
        kf_report_shadowing(rehearsal, examined, &link, NULL);
    } else {
        examined->linkage = (kf_linkage_result){.missing_count = 1};
        KF_APPEND(in->exam->pool, examined->linkage.links, link);
        kf_check_libraries(rehearsal, examined);
    }
    return kf_rehearsed(rehearsal);
}

static void judge_outside(kf_run_inquiry *in) {
    kf_pool *pool = in->exam->pool;
    kf_map folders = {0};
    for (size_t i = 0; i < in->suspects->outside.count; i++) {
        const kf_event *found = in->suspects->outside.items[i];
        const kf_asset *own = displaced_by(in, found);
        if (!own || !kf_map_add(pool, &folders, kf_pool_folder(pool, found->file)))
            continue;
        kf_examined *examined = kf_answering_for(in, own->path);
        kf_finding finding = cure_of_displacing(in, examined, found, own);
        finding.kind = KF_FINDING_SHADOWED_LIBRARY;
        finding.is_error = false;
        finding.file = found->file;
        finding.message =
            kf_compose(pool, "%s got %s in place of the library of %s.", kf_file_in_words(in, found->caller),
                       found->file, kf_label_of(pool, own->owner));
        kf_add_seen(in, examined, finding);
    }
}

void kf_judge_libraries(kf_run_inquiry *in) {
    const kf_suspects *suspects = in->suspects;
    miss_groups groups = {0};
    for (size_t i = 0; i < suspects->needed.count; i++)
        add_miss(in, &groups, suspects->needed.items[i], true);
    for (size_t i = 0; i < suspects->sought.count; i++)
        if (counts(in, suspects->sought.items[i]))
            add_miss(in, &groups, suspects->sought.items[i], false);
    for (size_t i = 0; i < groups.count; i++)
        report_misses(in, &groups.items[i]);
    judge_outside(in);
}
