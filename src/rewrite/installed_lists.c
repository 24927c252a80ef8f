#include "rewrite/installed_lists.h"

#include "base/pattern.h"
#include "rewrite/record_text.h"
#include "tree/staging.h"

#include <stdlib.h>
#include <string.h>

typedef struct edit {
    const char *entry, *path;
    kf_digest digest;
    kf_stamp stamp; /* of the file that was hashed */
} edit;

typedef struct kf_installed_list {
    const char *path;
    kf_place base;       /* the folder that its entries count from */
    const char *package; /* NULL for conda's */
    KF_ARRAY(edit) edits;
    atomic_bool needs_following; /* conda lists a RECORD, with its hash, as it does any file */
} list;

typedef struct entry {
    list *list;
    const char *path, *digest; /* as they are listed */
    uint64_t size;             /* 0 where it says nothing of the installed file */
    const struct entry *next;
} entry;

static kf_place place_of(kf_pool *pool, const entry *listed) {
    const kf_place base = listed->list->base;
    return (kf_place){base.tree, kf_is_absolute(listed->path) ? listed->path
                                                              : kf_pool_join(pool, base.path, listed->path)};
}

static void index_as(kf_installed_lists *lists, const char *name, entry listed) {
    entry *kept = kf_pool_allocate(&lists->pool, sizeof *kept);
    void **first = kf_map_at(&lists->pool, &lists->by_name, name);
    *kept = listed;
    kept->next = *first;
    *first = kept;
}

/* The next step from a path on disk; NULL unless that is a link which leads somewhere. */
static const char *step_from(kf_pool *pool, const kf_tree *tree, const char *path) {
    const kf_place link = kf_place_in(tree, path);
    return kf_tree_stat_link(&kf_this_machine, path).kind == KF_NODE_LINK && kf_tree_has(tree, link.path)
               ? kf_next_on_disk(pool, link)
               : NULL;
}

/* A link is listed with the hash of its target, so it follows each file or link on its way. */
static void add_entry(kf_installed_lists *lists, entry listed, bool is_said_to_be_link) {
    kf_pool *pool = &lists->pool;
    const char *name = kf_file_name(listed.path);
    index_as(lists, name, listed);
    if (!*listed.digest || (!is_said_to_be_link && !kf_may_be_code_by_name(name)))
        return;
    const kf_place place = place_of(pool, &listed);
    if (kf_tree_stat_link(place.tree, place.path).kind != KF_NODE_LINK)
        return;
    for (const char *at = kf_name_on_disk(pool, place); at && (at = step_from(pool, place.tree, at));)
        if (strcmp(kf_file_name(at), name) != 0)
            index_as(lists, kf_file_name(at), listed);
}

static void add_conda_entries(kf_installed_lists *lists, list *own) {
    kf_pool scratch = {0};
    const kf_conda_lines lines =
        kf_conda_list_read(&lists->pool, kf_tree_peek(&scratch, &kf_this_machine, own->path, SIZE_MAX));
    for (const kf_conda_line *each = lines.items; each < lines.items + lines.count; each++)
        add_entry(lists, (entry){own, each->path, each->digest, 0, NULL}, each->is_link);
    kf_pool_free(&scratch);
}

void kf_lists_add(kf_installed_lists *lists, const kf_tree *tree, const char *path) {
    kf_pool *pool = &lists->pool;
    const bool is_record = kf_is_record(path);
    if ((!is_record && !kf_pattern_matches("*/conda-meta/*.json", path)) ||
        !kf_map_add(pool, &lists->seen, path))
        return;
    /* Nothing is written through a linked folder, and in a root a link may not be followed from outside. */
    const char *own_name = kf_name_on_disk(pool, kf_place_in(tree, path));
    if (!own_name || strcmp(own_name, path) != 0 ||
        !kf_is_same_file(kf_tree_stat(&kf_this_machine, path).identity,
                         kf_tree_stat(tree, kf_place_in(tree, path).path).identity))
        return;
    list *own = kf_pool_allocate(pool, sizeof *own);
    *own = (list){path, kf_place_in(tree, kf_pool_folder(pool, kf_pool_folder(pool, path))),
                  .package = is_record ? kf_record_package(pool, path) : NULL};
    KF_APPEND(pool, lists->all, own);
    const char *text = is_record ? kf_tree_peek(pool, &kf_this_machine, path, SIZE_MAX) : "";
    for (kf_record_line line; kf_record_next(pool, &text, &line);)
        add_entry(lists, (entry){own, line.path, line.digest, line.size, NULL}, false);
    if (!is_record)
        add_conda_entries(lists, own);
}

void kf_lists_add_above(kf_installed_lists *lists, const kf_tree *tree, const char *path) {
    static const char *const patterns[] = {"*.dist-info/RECORD", "conda-meta/*.json",
                                           "lib*/python*/*-packages/*.dist-info/RECORD"};
    kf_pool *pool = &lists->pool;
    for (const char *slash = path + strlen(tree->name); (slash = strchr(slash, '/')); slash++) {
        const char *folder = kf_pool_copy(pool, path, (size_t)(slash - path));
        if (!*folder || !kf_map_add(pool, &lists->seen, folder))
            continue;
        /* Of the files that a package has outside site-packages, only its programs can hold device code. */
        const bool is_prefix = kf_is_environment(&kf_this_machine, folder) || strncmp(slash, "/bin", 4) == 0;
        for (size_t p = 0; p < KF_COUNT(patterns) - !is_prefix; p++) {
            const kf_words found = kf_tree_glob(pool, &kf_this_machine, folder, patterns[p]);
            for (size_t i = 0; i < found.count; i++)
                kf_lists_add(lists, tree, found.items[i]);
        }
    }
}

static bool leads_to(const entry *listed, const char *path) {
    kf_pool scratch = {0};
    const kf_place place = place_of(&scratch, listed);
    const char *found = kf_name_on_disk(&scratch, place);
    while (found && strcmp(found, path) != 0)
        found = step_from(&scratch, place.tree, found);
    const bool leads = found;
    kf_pool_free(&scratch);
    return leads;
}

/* The file's entry that follows `last`, or its first one for NULL. */
static const entry *next_entry(const kf_installed_lists *lists, const char *path, const entry *last) {
    const entry *each = last ? last->next : kf_map_get(&lists->by_name, kf_file_name(path));
    while (each && !leads_to(each, path))
        each = each->next;
    return each;
}

bool kf_lists_have(const kf_installed_lists *lists, const char *path, const char **package) {
    const entry *first = next_entry(lists, path, NULL);
    for (const entry *each = first; package && each; each = next_entry(lists, path, each))
        *package = each->list->package ? each->list->package : *package;
    return first;
}

static kf_status stage_like(const kf_source *old, kf_staged_file *staged, kf_error *error) {
    KF_TRY(kf_staged_open(staged, error));
    return kf_copy_file_attributes(old->descriptor, staged->source.descriptor, KF_AS_REPLACEMENT, error);
}

kf_status kf_lists_can_follow(const kf_installed_lists *lists, const char *path, kf_error *error) {
    for (const entry *each = NULL; (each = next_entry(lists, path, each));) {
        kf_source old;
        kf_staged_file trial = {.path = each->list->path};
        kf_status status = kf_source_open(trial.path, &old, error);
        if (status == KF_OK)
            status = stage_like(&old, &trial, error);
        kf_staged_close(&trial);
        kf_source_close(&old);
        if (status != KF_OK) {
            kf_error_prefix(error, "it is listed in %s", trial.path);
            return status;
        }
    }
    return KF_OK;
}

static bool is_wrong(const entry *listed, const kf_digest *digest) {
    if (!listed->list->package)
        return *listed->digest && strcmp(listed->digest, digest->hex) != 0;
    return (listed->size && listed->size != digest->size) ||
           (kf_pattern_matches("sha256=*", listed->digest) &&
            strcmp(listed->digest, digest->for_record) != 0);
}

/* Gives whether an entry will change. */
static bool add_edits(kf_installed_lists *lists, edit change, bool is_new) {
    bool changes = false;
    pthread_mutex_lock(&lists->lock);
    for (const entry *each = NULL; (each = next_entry(lists, change.path, each));) {
        if (each->list->package && strcmp(each->list->path, change.path) != 0)
            each->list->needs_following = true;
        if (!is_new && !is_wrong(each, &change.digest))
            continue;
        change.entry = each->path;
        KF_APPEND(&lists->pool, each->list->edits, change);
        changes = true;
    }
    pthread_mutex_unlock(&lists->lock);
    return changes;
}

static kf_status follow(kf_installed_lists *lists, const char *path, bool is_new, bool *changes,
                        kf_error *error) {
    if (!kf_lists_have(lists, path, NULL))
        return KF_OK;
    edit change = {.path = path, .stamp = kf_stamp_of(path)};
    kf_source file;
    KF_TRY(kf_source_open(path, &file, error));
    const kf_status status = kf_digest_of(kf_range_of(&file), &change.digest, error);
    kf_source_close(&file);
    *changes |= status == KF_OK && add_edits(lists, change, is_new);
    return status;
}

/* pip and uv write INSTALLER after a package's files, so an older one has not been replaced since. */
static bool is_as_installed(const kf_installed_lists *lists, const char *path) {
    const kf_stamp file = kf_stamp_of(path);
    kf_pool scratch = {0};
    bool is_older = true;
    for (const entry *each = NULL; is_older && (each = next_entry(lists, path, each));) {
        const char *folder = kf_pool_folder(&scratch, each->list->path);
        is_older = each->size == file.size &&
                   file.written < kf_stamp_of(kf_pool_join(&scratch, folder, "INSTALLER")).written;
    }
    kf_pool_free(&scratch);
    return is_older;
}

kf_status kf_lists_follow(kf_installed_lists *lists, const char *path, bool is_new, kf_error *error) {
    if (!is_new && is_as_installed(lists, path))
        return KF_OK;
    bool changes = false;
    KF_TRY(follow(lists, path, is_new, &changes, error));
    lists->mended += changes && !is_new;
    return KF_OK;
}

void kf_lists_drop(kf_installed_lists *lists, const char *path) {
    add_edits(lists, (edit){.path = path}, true);
}

static kf_status edit_text(kf_pool *pool, const list *own, kf_range old, const char **text, kf_error *error) {
    kf_map edits = {0};
    for (edit *each = own->edits.items; each < own->edits.items + own->edits.count; each++)
        if (!*each->digest.hex || kf_has_stamp(each->path, each->stamp))
            *kf_map_at(pool, &edits, each->entry) = &each->digest;
    char *bytes = kf_pool_allocate(pool, (size_t)old.size + 1);
    KF_TRY(kf_read(old, 0, bytes, (size_t)old.size, "it", error));
    *text = (own->package ? kf_record_edited : kf_conda_list_edited)(pool, bytes, &edits);
    return strlen(bytes) == old.size ? KF_OK : KF_FAIL(error, KF_ERROR_DAMAGED, "it is not text");
}

static kf_status replace(const list *own, const kf_source *old, kf_stamp stamp, kf_error *error) {
    kf_pool scratch = {0};
    kf_staged_file staged = {.path = own->path};
    const char *text = "";
    kf_status status = kf_require_stamp(own->path, stamp, error);
    if (status == KF_OK)
        status = edit_text(&scratch, own, kf_range_of(old), &text, error);
    if (status == KF_OK)
        status = stage_like(old, &staged, error);
    if (status == KF_OK)
        status = kf_staged_append(&staged, text, strlen(text), error);
    if (status == KF_OK)
        status = kf_staged_commit(&staged, &stamp, true, error);
    kf_staged_close(&staged);
    kf_pool_free(&scratch);
    return status;
}

/* Starts again whenever someone else was first. A package that is gone needs no list. */
static kf_status save(const list *own, kf_error *error) {
    enum { MOST_ATTEMPTS = 1000 };
    kf_status status = KF_OK;
    for (int i = 0; i < MOST_ATTEMPTS; i++) {
        if (!kf_tree_has(&kf_this_machine, own->path))
            return KF_OK;
        const kf_stamp stamp = kf_stamp_of(own->path);
        kf_source old;
        KF_TRY(kf_source_open(own->path, &old, error));
        kf_take_turn(old.descriptor);
        status = replace(own, &old, stamp, error);
        kf_source_close(&old);
        if (status == KF_OK || kf_has_stamp(own->path, stamp))
            break;
    }
    return status;
}

static kf_status save_edited(kf_installed_lists *lists, kf_error *error) {
    kf_status status = KF_OK;
    pthread_mutex_lock(&lists->lock);
    for (size_t i = 0; i < lists->all.count; i++) {
        list *own = lists->all.items[i];
        kf_error cause;
        if (own->edits.count && save(own, &cause) != KF_OK) {
            status = KF_FAIL(error, KF_ERROR_IO, "%s is out of date until this is run again: %s", own->path,
                             cause.message);
        } else if (own->edits.count) {
            own->needs_following = own->package != NULL;
            own->edits.count = 0;
        }
    }
    pthread_mutex_unlock(&lists->lock);
    return status;
}

/* Gives whether a list that has one of the RECORDs will change. */
static bool follow_records(kf_installed_lists *lists) {
    bool changes = false;
    for (size_t i = 0; i < lists->all.count; i++)
        if (atomic_exchange(&lists->all.items[i]->needs_following, false))
            follow(lists, lists->all.items[i]->path, false, &changes, NULL);
    return changes;
}

/* A conda package may hold a Python package, which may vendor another. */
kf_status kf_lists_save(kf_installed_lists *lists, kf_error *error) {
    enum { DEEPEST_NESTING = 3 };
    kf_status status = save_edited(lists, error);
    for (int depth = 1; depth < DEEPEST_NESTING && follow_records(lists); depth++)
        status = save_edited(lists, error);
    return status;
}
