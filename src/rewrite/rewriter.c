#include "rewrite/rewriter.h"

#include <pthread.h>

kf_status kf_rewrite_or_leave(kf_file_rewriter *rewrite, kf_rewriting *file, kf_error *error) {
    kf_change *change = file->change;
    change->bytes_before = change->bytes_after = file->input.size;
    kf_error cause;
    const kf_status status = rewrite(file, &cause);
    if (status == KF_ERROR_IO)
        return KF_FAIL(error, status, "%s", cause.message);
    if (status != KF_OK) {
        change->is_unreadable = change->fate == KF_FATE_NO_CODE;
        kf_change_leave(change, cause.message);
    }
    return KF_OK;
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

void kf_rewrite_add_note(kf_rewrite_report *report, kf_text *text) {
    KF_APPEND(&report->pool, report->notes, kf_pool_take(&report->pool, text));
}

static void forget_details(kf_change *change) {
    for (; change->members.count; change->members.count--)
        kf_change_free(&change->members.items[change->members.count - 1]);
    kf_text_free(&change->reason);
    kf_text_free(&change->warning);
}

void kf_change_leave(kf_change *change, const char *reason) {
    forget_details(change);
    change->fate = KF_FATE_UNCHANGED;
    change->bytes_after = change->bytes_before;
    change->hole_bytes = 0;
    change->sums = (kf_change_sums){0};
    kf_text_add(&change->reason, "%s", reason);
}

void kf_change_fail(kf_change *change, const char *message) {
    kf_change_leave(change, message);
    change->fate = KF_FATE_FAILED;
}

void kf_change_free(kf_change *change) {
    forget_details(change);
    kf_pool_free(&change->pool);
    *change = (kf_change){0};
}

void kf_rewrite_report_free(kf_rewrite_report *report) {
    for (size_t i = 0; i < report->files.count; i++)
        kf_change_free(&report->files.items[i]);
    kf_pool_free(&report->pool);
}
