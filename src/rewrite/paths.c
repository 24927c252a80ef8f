/* Takes files and folders through a rewriter, on all cores.
 *
 * In place, a file's line in RECORD changes just before the file does. The result depends only on the input,
 * so a second run after a kill between the two writes the very file that the line describes. */
#include "rewrite/rewriter.h"

#include "base/pattern.h"
#include "formats/identify.h"
#include "rewrite/destinations.h"

#include <stdlib.h>
#include <string.h>

typedef struct run {
    kf_rewriter *rewriter;
    bool copies, replaces; /* at most one of them */
    kf_tasks tasks;
    KF_ARRAY(kf_task *) files; /* each once, the largest first */
    kf_installed_records records;
} run;

static kf_status choose_rewriter(const kf_task *task, kf_range input, kf_file_rewriter **rewrite,
                                 kf_error *error) {
    uint8_t start[KF_IDENTIFY_SIZE];
    KF_TRY(kf_read_start(input, start, sizeof start, error));
    *rewrite = kf_rewriter_of(start, (size_t)KF_MIN(sizeof start, input.size));
    if (memcmp(start, "PK\3\4", 4) == 0 && (task->is_named || kf_pattern_matches("*.whl", task->node.path)))
        *rewrite = kf_rewrite_wheel;
    if (!*rewrite && task->is_named)
        return KF_FAIL(error, KF_ERROR_UNSUPPORTED, "%s",
                       input.size ? "it is no binary, static library or wheel; unpack any other archive first"
                                  : "it is empty");
    return KF_OK;
}

static kf_status update_records(run *state, const kf_task *task, const char *fields, kf_error *error) {
    KF_TRY(kf_records_update(&state->records, task->node.path, fields, error));
    return state->replaces ? kf_records_save(&state->records, error) : KF_OK;
}

static kf_status copy_unchanged(kf_range input, kf_staged_file *staged, kf_error *error) {
    kf_range unused;
    KF_TRY(kf_store_range(kf_staged_store, staged, input, &unused, error));
    /* Python holds a compiled module against the time of its source. */
    return kf_staged_commit(staged, input.source, KF_COMMIT_WITH_TIMES, error);
}

static kf_status rewrite_open_file(run *state, kf_task *task, kf_range input, kf_staged_file *staged,
                                   kf_error *error) {
    kf_change *change = &task->change;
    kf_file_rewriter *rewrite;
    kf_rewriting file = {state->rewriter, input, change->path, kf_staged_store, staged, .change = change};
    KF_TRY(choose_rewriter(task, input, &rewrite, error));
    change->bytes_before = change->bytes_after = input.size;
    if (rewrite)
        KF_TRY(kf_rewrite_or_leave(rewrite, &file, error));
    kf_rewriting_advance(&file, input.size);
    if (change->is_unreadable && task->is_named)
        return KF_FAIL(error, KF_ERROR_DAMAGED, "%s", kf_text_string(&change->reason));
    if (change->fate != KF_FATE_NO_CODE && !change->package)
        KF_TRY(kf_records_find_package(&state->records, task->node.path, &change->package, error));
    if (change->fate != KF_FATE_REWRITTEN || !state->rewriter->writes)
        return state->copies ? copy_unchanged(input, staged, error) : KF_OK;
    if (kf_records_will_be_saved(&state->records)) {
        KF_TRY(kf_record_fields(file.stored, task->fields, error));
        KF_TRY(update_records(state, task, task->fields, error));
    }
    return kf_staged_commit(staged, input.source, state->replaces ? KF_COMMIT_DURABLY : 0, error);
}

/* One file's failure goes into the report, and the others go on. */
static kf_status note_failure(kf_task *task, kf_status status, const kf_error *cause, kf_error *error) {
    if (status == KF_OK)
        return KF_OK;
    task->change.fate = KF_FATE_FAILED;
    kf_text_free(&task->change.reason);
    kf_text_add(&task->change.reason, "%s", cause->message);
    return status == KF_ERROR_MEMORY || task->change.reason.failed ? KF_FAIL_MEMORY(error) : KF_OK;
}

/* In place, a link that was named stays, and its target is replaced. */
static const char *destination_of(const run *state, const kf_task *task) {
    return state->copies ? task->change.output : task->node.path;
}

static kf_status rewrite_file(void *context, size_t index, kf_error *error) {
    run *state = context;
    kf_task *task = state->files.items[index];
    kf_staged_file staged = {.path = destination_of(state, task)};
    kf_source source;
    kf_error cause;
    kf_status status = kf_source_open(task->node.path, &source, &cause);
    if (status == KF_OK) {
        status = rewrite_open_file(state, task, kf_range_of(&source), &staged, &cause);
        kf_staged_close(&staged);
        kf_source_close(&source);
    }
    return note_failure(task, status, &cause, error);
}

static kf_status make_folder_of(const char *path, kf_error *error) {
    char *folder = strndup(path, (size_t)(kf_file_name(path) - path));
    const kf_status status = !folder   ? KF_FAIL_MEMORY(error)
                             : *folder ? kf_make_folders(folder, error)
                                       : KF_OK;
    free(folder);
    return status;
}

static kf_status prepare(run *state, kf_task *task, kf_error *error) {
    if (task->node.problem)
        return KF_FAIL(error, KF_ERROR_IO, "%s", strerror(task->node.problem));
    if (task->node.kind == KF_DISK_OTHER && (task->is_named || state->copies))
        return KF_FAIL(error, KF_ERROR_IO, "it is no regular file");
    if (state->copies && task->node.kind == KF_DISK_FOLDER)
        return kf_make_folders(task->change.output, error);
    if (state->copies && task->is_named)
        KF_TRY(make_folder_of(task->change.output, error));
    if (task->node.kind != KF_DISK_FILE || task->first_link)
        return KF_OK;
    state->rewriter->bytes_in_all += task->node.size;
    return KF_PUSH(state->files, task) ? KF_OK : KF_FAIL_MEMORY(error);
}

static kf_status link_again(run *state, const kf_task *task, kf_error *error) {
    const kf_task *first = task->first_link;
    const kf_fate fate = first->change.fate;
    if (fate == KF_FATE_FAILED || (!state->copies && fate != KF_FATE_REWRITTEN && fate != KF_FATE_REMOVED))
        return KF_OK;
    if (first->fields[0] || fate == KF_FATE_REMOVED)
        KF_TRY(update_records(state, task, first->fields[0] ? first->fields : NULL, error));
    return fate == KF_FATE_REMOVED
               ? kf_remove_file(destination_of(state, task), error)
               : kf_make_hard_link(destination_of(state, first), destination_of(state, task), error);
}

static kf_status finish_file(run *state, kf_task *task, kf_error *error) {
    if (task->first_link)
        return link_again(state, task, error);
    if (task->change.fate == KF_FATE_REMOVED)
        return kf_remove_file(destination_of(state, task), error);
    if (task->node.kind == KF_DISK_LINK && state->copies)
        return kf_copy_symbolic_link(task->node.path, task->change.output, error);
    return KF_OK;
}

static kf_status finish_folder(run *state, kf_task *task, kf_error *error) {
    return state->copies && task->node.kind == KF_DISK_FOLDER
               ? kf_copy_folder_attributes(task->node.path, task->change.output, error)
               : KF_OK;
}

typedef kf_status step(run *state, kf_task *task, kf_error *error);

static kf_status take_step(run *state, step *take, kf_error *error) {
    for (kf_task *task = state->tasks.items; task && task < state->tasks.items + state->tasks.count; task++) {
        kf_error cause;
        if (task->change.fate != KF_FATE_FAILED)
            KF_TRY(note_failure(task, take(state, task, &cause), &cause, error));
    }
    return KF_OK;
}

static kf_status find_removals(run *state, kf_error *error) {
    KF_ARRAY(kf_change *) changes = {0};
    if (!KF_RESERVE(changes, state->tasks.count + 1))
        return KF_FAIL_MEMORY(error);
    for (size_t i = 0; i < state->tasks.count; i++)
        if (!state->tasks.items[i].is_named)
            changes.items[changes.count++] = &state->tasks.items[i].change;
    kf_remove_unused_code_files(state->rewriter, changes.items, changes.count);
    free((void *)changes.items);
    for (size_t i = 0; i < state->tasks.count; i++)
        if (state->tasks.items[i].change.fate == KF_FATE_REMOVED)
            KF_TRY(kf_records_update(&state->records, state->tasks.items[i].node.path, NULL, error));
    return KF_OK;
}

static int compare_sizes(const void *left, const void *right) {
    const kf_task *a = *(kf_task *const *)left;
    const kf_task *b = *(kf_task *const *)right;
    return a->node.size != b->node.size ? (a->node.size < b->node.size ? 1 : -1) : (a > b) - (a < b);
}

static kf_status rewrite_all(run *state, kf_rewrite_report *report, kf_error *error) {
    KF_TRY(kf_list_tasks(state->rewriter->options, &state->tasks, &state->records, report, error));
    KF_TRY(take_step(state, prepare, error));
    if (state->files.items)
        qsort((void *)state->files.items, state->files.count, sizeof(kf_task *), compare_sizes);
    kf_rewriting_advance(&(kf_rewriting){.rewriter = state->rewriter}, 0);
    KF_TRY(kf_for_each(&state->rewriter->workers, state->files.count, rewrite_file, state, error));
    KF_TRY(find_removals(state, error));
    if (state->rewriter->writes) {
        KF_TRY(kf_records_save(&state->records, error));
        KF_TRY(take_step(state, finish_file, error));
        KF_TRY(kf_records_save(&state->records, error));
        KF_TRY(take_step(state, finish_folder, error));
    }
    for (size_t i = 0; i < state->tasks.count; i++) {
        kf_task *task = &state->tasks.items[i];
        if (task->change.fate == KF_FATE_NO_CODE && !(task->is_named && task->node.kind == KF_DISK_FILE))
            continue;
        if (!KF_PUSH(report->files, task->change))
            return KF_FAIL_MEMORY(error);
        task->change = (kf_change){0};
    }
    return KF_OK;
}

kf_status kf_rewrite_paths(kf_rewriter *rewriter, kf_rewrite_report *report, kf_error *error) {
    run state = {.rewriter = rewriter,
                 .copies = rewriter->writes && rewriter->options->output,
                 .replaces = rewriter->writes && !rewriter->options->output,
                 .records.lock = PTHREAD_MUTEX_INITIALIZER};
    rewriter->bytes_done = rewriter->bytes_in_all = 0;
    const kf_status status = rewrite_all(&state, report, error);
    kf_records_free(&state.records);
    kf_tasks_free(&state.tasks);
    free((void *)state.files.items);
    return status;
}
