#include "rewrite/commit.h"

#include "rewrite/piece_writer.h"
#include "rewrite/relocation.h"
#include "rewrite/scratch.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const char *written_path(kf_pool *pool, const kf_task *task) {
    const kf_named_path *own = task->destination;
    return kf_compose(pool, "%s%s", own->draft ? own->draft : own->output, task->rest);
}

kf_staged_file kf_staged_file_for(kf_pool *pool, const kf_task *task) {
    const kf_named_path *own = task->destination;
    return (kf_staged_file){.path = own->output == own->input ? task->path : written_path(pool, task),
                            .is_direct = own->draft};
}

/* Another name of the file may fail alone. */
static void fail_unless_ok(kf_task *task, kf_status status, const kf_error *cause) {
    if (status != KF_OK)
        kf_change_fail(&task->change, cause->message);
}

static kf_status replace_all_names(kf_tasks *tasks, kf_task *task, const kf_source *input,
                                   kf_staged_file *staged, kf_error *error) {
    /* The owner of a link's target keeps that target. */
    const kf_likeness likeness = task->source == task->path ? KF_AS_REPLACEMENT : KF_AS_NEW_FILE;
    KF_TRY(kf_copy_file_attributes(input->descriptor, staged->source.descriptor, likeness, error));
    for (const kf_task *name = task; name; name = name->next_name)
        KF_TRY(kf_lists_can_follow(&tasks->lists, name->path, error));
    kf_take_turn(input->descriptor);
    for (kf_task *name = task->next_name; name; name = name->next_name) {
        kf_error cause;
        fail_unless_ok(name, kf_staged_link(staged, name->path, &task->stamp, &cause), &cause);
        name->is_new = name->change.fate != KF_FATE_FAILED;
    }
    KF_TRY(kf_staged_commit(staged, &task->stamp, true, error));
    task->is_new = true;
    return KF_OK;
}

/* A file that stays as it is may be one that a killed run had replaced, so its lists are checked too. */
kf_status kf_commit_in_place(kf_tasks *tasks, kf_task *task, const kf_source *input, kf_staged_file *staged,
                             kf_error *error) {
    const bool changes = task->change.fate == KF_FATE_REWRITTEN;
    if (!changes &&
        (task->change.fate != KF_FATE_UNCHANGED || task->change.is_unopened || task->source != task->path))
        return KF_OK;
    const kf_status status = changes ? replace_all_names(tasks, task, input, staged, error) : KF_OK;
    for (const kf_task *name = task; name; name = name->next_name)
        if (name->is_new || (!changes && kf_has_stamp(name->path, task->stamp)))
            KF_TRY(kf_lists_follow(&tasks->lists, name->path, changes, error));
    /* A list that fails here is tried again, and reported, at the end. */
    if (changes)
        kf_lists_save(&tasks->lists, NULL);
    return status;
}

static kf_relocation relocation_of(const kf_named_path *own) {
    return (kf_relocation){kf_place_in(own->tree, own->input), kf_place_in(own->output_tree, own->output)};
}

static kf_status store_own_bytes(kf_task *task, kf_range input, kf_staged_file *staged, kf_error *error) {
    const kf_relocation move = relocation_of(task->destination);
    kf_text text = {0};
    kf_status status = task->is_script ? kf_relocate_text(&move, input, &text, error) : KF_OK;
    const kf_source relocated = kf_source_of_memory(kf_text_string(&text), text.size);
    kf_range unused;
    task->is_new = text.size > 0;
    if (status == KF_OK)
        status = kf_store_range(kf_staged_store, staged, task->is_new ? kf_range_of(&relocated) : input,
                                &unused, error);
    kf_text_free(&text);
    return status;
}

static bool has_bytes_of(const char *path, const kf_source *file) {
    enum { PART_SIZE = 64 * 1024 };
    uint8_t parts[2][PART_SIZE];
    kf_source other;
    bool same = kf_source_open(path, &other, NULL) == KF_OK && other.size == file->size;
    for (uint64_t at = 0; same && at < file->size; at += PART_SIZE) {
        const size_t size = (size_t)KF_MIN(file->size - at, PART_SIZE);
        same = kf_read(kf_range_of(file), at, parts[0], size, "it", NULL) == KF_OK &&
               kf_read(kf_range_of(&other), at, parts[1], size, "it", NULL) == KF_OK &&
               memcmp(parts[0], parts[1], size) == 0;
    }
    kf_source_close(&other);
    return same;
}

/* A file that is already the very result lets a command be run again. */
static kf_status commit_named_file(kf_task *task, kf_staged_file *staged, kf_error *error) {
    const kf_named_path *own = task->destination;
    const bool replaces = kf_tree_has(&kf_this_machine, own->output);
    if (kf_has_stamp(own->output, own->replaced)) {
        task->is_new |= replaces;
        return kf_staged_commit(staged, &own->replaced, replaces, error);
    }
    return has_bytes_of(own->output, &staged->source)
               ? KF_OK
               : KF_FAIL(error, KF_ERROR_IO, "%s exists; remove it, or name that very file with --output",
                         own->result);
}

kf_status kf_commit_copy(kf_task *task, const kf_source *input, kf_staged_file *staged, kf_error *error) {
    task->is_new = task->change.fate == KF_FATE_REWRITTEN;
    if (!task->is_new && task->node.kind == KF_NODE_LINK && *task->rest)
        return KF_OK;
    if (!task->is_new)
        KF_TRY(store_own_bytes(task, kf_range_of(input), staged, error));
    /* Python holds a compiled module against the time of its source. */
    KF_TRY(kf_copy_file_attributes(input->descriptor, staged->source.descriptor,
                                   task->is_new ? KF_AS_NEW_FILE : KF_AS_COPY, error));
    if (!staged->is_direct)
        return commit_named_file(task, staged, error);
    kf_pool scratch = {0};
    for (kf_task *name = task->next_name; name; name = name->next_name) {
        kf_error cause;
        fail_unless_ok(name, kf_staged_link(staged, written_path(&scratch, name), NULL, &cause), &cause);
        name->is_new = task->is_new;
    }
    kf_pool_free(&scratch);
    return kf_staged_commit(staged, NULL, false, error);
}

kf_status kf_begin_copy(kf_pool *pool, kf_task *task, kf_error *error) {
    kf_named_path *own = task->destination;
    if (task->node.kind == KF_NODE_SPECIAL)
        return KF_FAIL(error, KF_ERROR_IO, "it is no regular file");
    if (!*task->rest)
        KF_TRY(kf_make_folders(kf_pool_folder(pool, own->output), error));
    if (task->node.kind != KF_NODE_FOLDER)
        return KF_OK;
    if (*task->rest)
        return kf_stage_inner_folder(written_path(pool, task), error);
    KF_TRY(kf_staged_folder_open(pool, own->output, &own->stage, error));
    own->draft = own->stage.path;
    return KF_OK;
}

static int make_link(const char *path, const void *model_and_target) {
    const char *const *paths = model_and_target;
    return kf_make_link_like(paths[0], paths[1], path);
}

kf_status kf_copy_link(kf_pool *pool, kf_task *task, kf_error *error) {
    const kf_named_path *own = task->destination;
    if (task->node.kind != KF_NODE_LINK || !*task->rest || task->is_new)
        return KF_OK;
    const kf_relocation move = relocation_of(own);
    const char *paths[] = {task->path,
                           task->tree == own->tree ? kf_relocate_link(pool, &move, task->path) : NULL};
    return kf_leftover_make(written_path(pool, task), make_link, paths, NULL) == 0
               ? KF_OK
               : KF_FAIL(error, KF_ERROR_IO, "cannot write: %s", strerror(errno));
}

kf_status kf_end_copy(kf_pool *pool, kf_task *task, kf_error *error) {
    const kf_named_path *own = task->destination;
    if (task->node.kind != KF_NODE_FOLDER)
        return KF_OK;
    KF_TRY(kf_copy_folder_attributes(task->path, written_path(pool, task), error));
    return *task->rest ? KF_OK : kf_publish(own->draft, own->output, &(kf_stamp){0}, error);
}

static void remove_if_marked(kf_task *task, const char *path) {
    if (task->change.fate == KF_FATE_REMOVED && unlink(path) != 0 && errno != ENOENT)
        kf_change_fail(&task->change, strerror(errno));
}

/* A file leaves its lists before it goes, so that no list ever names a missing file. */
kf_status kf_settle_in_place(kf_tasks *tasks, kf_error *error) {
    for (size_t i = 0; i < tasks->all.count; i++) {
        kf_task *task = &tasks->all.items[i];
        kf_error cause;
        if (task->change.fate == KF_FATE_REMOVED)
            fail_unless_ok(task, kf_require_stamp(task->path, task->stamp, &cause), &cause);
        if (task->change.fate == KF_FATE_REMOVED)
            fail_unless_ok(task, kf_lists_can_follow(&tasks->lists, task->path, &cause), &cause);
        if (task->change.fate == KF_FATE_REMOVED)
            kf_lists_drop(&tasks->lists, task->path);
    }
    const kf_status status = kf_lists_save(&tasks->lists, error);
    for (size_t i = 0; i < tasks->all.count; i++) {
        kf_task *task = &tasks->all.items[i];
        kf_error cause;
        if (task->change.fate == KF_FATE_REMOVED)
            fail_unless_ok(task, status == KF_OK ? kf_require_stamp(task->path, task->stamp, &cause) : status,
                           status == KF_OK ? &cause : error);
        remove_if_marked(task, task->path);
    }
    return status;
}

typedef struct copy {
    const char *path;
    bool is_new;
} copy;

typedef struct copies {
    kf_installed_lists lists;
    KF_ARRAY(copy) to_follow;
} copies;

static kf_status follow_copy(void *context, size_t index, kf_error *error) {
    copies *made = context;
    const copy file = made->to_follow.items[index];
    return kf_lists_follow(&made->lists, file.path, file.is_new, error);
}

static void note_copy(kf_pool *pool, const kf_task *task, copies *made) {
    const kf_named_path *own = task->destination;
    const char *path = written_path(pool, task);
    if (own->draft)
        kf_lists_add(&made->lists, &kf_this_machine, path);
    else if (own->replaced.identity.inode)
        kf_lists_add_above(&made->lists, own->output_tree, path);
    /* The original's lists may be wrong, as while another run is changing it. */
    const kf_change *first = &(task->first_name ? task->first_name : task)->change;
    const bool is_checked = first->fate == KF_FATE_UNCHANGED && !first->is_unopened &&
                            (task->node.kind == KF_NODE_FILE || !kf_is_root(task->tree));
    if ((task->is_new || is_checked) && task->change.fate != KF_FATE_FAILED &&
        task->change.fate != KF_FATE_REMOVED)
        KF_APPEND(pool, made->to_follow, (copy){path, task->is_new});
}

kf_status kf_settle_copies(kf_pool *pool, kf_tasks *tasks, kf_workers *workers, kf_error *error) {
    copies made = {.lists.lock = PTHREAD_MUTEX_INITIALIZER};
    for (size_t i = 0; i < tasks->all.count; i++)
        if (!tasks->all.items[i].destination->refusal)
            note_copy(pool, &tasks->all.items[i], &made);
    kf_status status = kf_for_each(workers, made.to_follow.count, follow_copy, &made, error);
    for (size_t i = 0; i < tasks->all.count; i++) {
        kf_task *task = &tasks->all.items[i];
        if (task->change.fate != KF_FATE_REMOVED)
            continue;
        const char *path = written_path(pool, task);
        kf_lists_drop(&made.lists, path);
        remove_if_marked(task, path);
    }
    if (status == KF_OK)
        status = kf_lists_save(&made.lists, error);
    kf_pool_free(&made.lists.pool);
    return status;
}
