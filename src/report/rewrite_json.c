#include "report/rewrite.h"

#include "report/json.h"
#include "target/versions.h"

static json_t *text_or_null(const kf_text *text) {
    return kf_json_text(text->size ? kf_text_string(text) : NULL);
}

static json_t *cuda_or_null(int cuda) {
    return cuda ? json_sprintf(KF_CUDA_FORMAT, KF_CUDA_PARTS(cuda)) : json_null();
}

static json_t *change_json(const kf_change *change) {
    static const char *const fates[] = {[KF_FATE_NO_CODE] = "unchanged",
                                        [KF_FATE_UNCHANGED] = "unchanged",
                                        [KF_FATE_REWRITTEN] = "rewritten",
                                        [KF_FATE_REMOVED] = "removed"};
    json_t *members = json_array();
    for (size_t i = 0; i < change->members.count; i++)
        json_array_append_new(members, change_json(&change->members.items[i]));
    return json_pack("{so so so ss sI sI sI sI sI sI so so so so}", "path", kf_json_text(change->path),
                     "output", kf_json_text(change->fate == KF_FATE_REMOVED ? NULL : change->output),
                     "package", kf_json_text(change->package), "status", fates[change->fate], "bytes_before",
                     (json_int_t)change->bytes_before, "bytes_after", (json_int_t)change->bytes_after,
                     "hole_bytes", (json_int_t)change->hole_bytes, "deep_bytes",
                     (json_int_t)change->sums.deep_bytes, "ptx_bytes", (json_int_t)change->sums.ptx_bytes,
                     "compiled_modules", (json_int_t)change->sums.modules, "needs_cuda",
                     cuda_or_null(change->sums.driver), "reason", text_or_null(&change->reason), "warning",
                     text_or_null(&change->warning), "members", members);
}

json_t *kf_rewrite_json(const kf_rewrite_summary *summary) {
    const kf_rewrite_report *report = summary->report;
    json_t *root = json_pack("{si sb sb s[] s[] s[]}", "schema", KF_JSON_SCHEMA, "dry_run",
                             summary->options->dry_run, "runs", summary->all_run, "files", "errors", "notes");
    for (size_t i = 0; i < report->files.count; i++) {
        const kf_change *change = &report->files.items[i];
        if (change->fate == KF_FATE_FAILED)
            json_array_append_new(json_object_get(root, "errors"),
                                  json_pack("{so so}", "path", kf_json_text(change->path), "message",
                                            text_or_null(&change->reason)));
        else
            json_array_append_new(json_object_get(root, "files"), change_json(change));
    }
    json_object_set_new(root, "image",
                        kf_rewrite_image_json(report->files.count ? report->files.items[0].image : NULL));
    for (size_t i = 0; i < report->notes.count; i++)
        json_array_append_new(json_object_get(root, "notes"), kf_json_text(report->notes.items[i]));
    return root;
}
