#include "rewrite/rewriter.h"

#include "formats/identify.h"

#include <stdlib.h>
#include <string.h>

kf_file_rewriter *kf_rewriter_of(const uint8_t *start, size_t size) {
    if (size >= 8 && (memcmp(start, "!<arch>\n", 8) == 0 || memcmp(start, "!<thin>\n", 8) == 0))
        return kf_rewrite_static_library;
    return kf_identify(start, size) == KF_FORMAT_UNKNOWN ? NULL : kf_rewrite_binary;
}

kf_status kf_rewrite_or_leave(kf_file_rewriter *rewrite, kf_rewriting *file, kf_error *error) {
    kf_change *change = file->change;
    change->bytes_before = change->bytes_after = file->input.size;
    kf_error cause;
    const kf_status status = rewrite(file, &cause);
    if (status == KF_ERROR_MEMORY || status == KF_ERROR_IO)
        return KF_FAIL(error, status, "%s", cause.message);
    if (status != KF_OK) {
        change->is_unreadable = change->fate == KF_FATE_NO_CODE;
        change->fate = KF_FATE_UNCHANGED;
        change->bytes_after = change->bytes_before;
        change->hole_bytes = 0;
        change->sums = (kf_change_sums){0};
        kf_text_free(&change->reason);
        kf_text_free(&change->warning);
        kf_text_add(&change->reason, "%s", cause.message);
        for (; change->members.count; change->members.count--)
            kf_change_free(&change->members.items[change->members.count - 1]);
    }
    return change->reason.failed || change->warning.failed ? KF_FAIL_MEMORY(error) : KF_OK;
}

void kf_rewriting_advance(kf_rewriting *file, uint64_t bytes) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    kf_rewriter *rewriter = file->rewriter;
    if (!rewriter->options->progress)
        return;
    pthread_mutex_lock(&lock);
    bytes = KF_MIN(bytes, file->input.size - file->bytes_done);
    file->bytes_done += bytes;
    rewriter->bytes_done += bytes;
    rewriter->options->progress(rewriter->activity, rewriter->bytes_done,
                                KF_MAX(rewriter->bytes_done, rewriter->bytes_in_all));
    pthread_mutex_unlock(&lock);
}

kf_status kf_rewriting_finish(kf_rewriting *file, const kf_pieces *output, kf_error *error) {
    if (output->failed)
        return KF_FAIL_MEMORY(error);
    file->change->fate = KF_FATE_REWRITTEN;
    file->change->bytes_after = output->size;
    file->change->hole_bytes = kf_pieces_hole_bytes(output);
    return file->rewriter->writes ? file->store(file->store_context, output, &file->stored, error) : KF_OK;
}

void kf_change_absorb(kf_change *archive, const kf_change *member) {
    if (member->fate != KF_FATE_NO_CODE && archive->fate == KF_FATE_NO_CODE)
        archive->fate = KF_FATE_UNCHANGED;
    archive->sums.deep_bytes += member->sums.deep_bytes;
    archive->sums.ptx_bytes += member->sums.ptx_bytes;
    archive->sums.modules += member->sums.modules;
    archive->may_not_run |= member->may_not_run;
    archive->was_not_repaired |= member->was_not_repaired;
}

/* The length of the path of the folder above the file's own, with its slash. */
static size_t neighbourhood_size(const char *path) {
    size_t size = (size_t)(kf_file_name(path) - path);
    for (size -= size > 0; size && path[size - 1] != '/';)
        size--;
    return size;
}

static bool loads_near(kf_change *const *changes, size_t count, const char *path, size_t size) {
    for (size_t i = 0; i < count; i++)
        if (changes[i]->is_loose_code && !changes[i]->nothing_loads &&
            strncmp(changes[i]->path, path, size) == 0)
            return true;
    return false;
}

/* rocBLAS keeps the files of all GPUs in one folder, and AITER has a folder for each. */
void kf_remove_unused_code_files(const kf_rewriter *rewriter, kf_change *const *changes, size_t count) {
    const char *asked = NULL;
    bool has_alternative = false;
    for (size_t i = 0; i < count; i++) {
        kf_change *change = changes[i];
        if (!rewriter->drops_code || !change->is_loose_code || !change->nothing_loads ||
            change->fate != KF_FATE_UNCHANGED)
            continue;
        const size_t size = neighbourhood_size(change->path);
        if (!asked || neighbourhood_size(asked) != size || strncmp(asked, change->path, size) != 0)
            has_alternative = loads_near(changes, count, change->path, size);
        asked = change->path;
        if (!has_alternative)
            continue;
        kf_text_free(&change->reason);
        change->may_not_run = false;
        if (rewriter->options->deep) {
            change->fate = KF_FATE_REMOVED;
            change->bytes_after = 0;
        } else {
            change->sums.deep_bytes = change->bytes_before;
        }
    }
}

kf_status kf_rewrite_add_note(kf_rewrite_report *report, kf_text *text, kf_error *error) {
    char *note = kf_text_take(text);
    if (note && KF_PUSH(report->notes, note))
        return KF_OK;
    free(note);
    return KF_FAIL_MEMORY(error);
}

void kf_change_free(kf_change *change) {
    for (size_t i = 0; i < change->members.count; i++)
        kf_change_free(&change->members.items[i]);
    free(change->members.items);
    free(change->path);
    free(change->output);
    free(change->package);
    kf_text_free(&change->reason);
    kf_text_free(&change->warning);
    *change = (kf_change){0};
}

void kf_rewrite_report_free(kf_rewrite_report *report) {
    for (size_t i = 0; i < report->files.count; i++)
        kf_change_free(&report->files.items[i]);
    for (size_t i = 0; i < report->results.count; i++)
        free(report->results.items[i]);
    free(report->files.items);
    free(report->results.items);
    for (size_t i = 0; i < report->notes.count; i++)
        free(report->notes.items[i]);
    free(report->notes.items);
}
