#include "report/run.h"

#include "report/diagnosis.h"
#include "report/json.h"

void kf_run_write_text(kf_text *out, kf_style style, const kf_run_report *report, bool is_verbose) {
    const kf_log *log = &report->suspects->watched->log;
    for (size_t i = 0; i < report->findings.count; i++) {
        const kf_finding *finding = &report->findings.items[i];
        kf_finding_write_headed(out, style, finding, finding->is_error ? "kernfit: " : "kernfit: Warning: ");
    }
    for (size_t i = 0; i < report->notes.count; i++)
        kf_finding_write_headed(out, style, &(kf_finding){.message = report->notes.items[i]}, "kernfit: ");
    if (!is_verbose || report->findings.count || report->notes.count)
        return;
    const unsigned long long launches = log->launches + log->graphs;
    kf_text_add(out, "kernfit: No fault of the GPU or its libraries showed in %llu launch%s.\n", launches,
                launches == 1 ? "" : "es");
}

static json_t *libraries_json(const kf_log *log) {
    json_t *all = json_array();
    KF_EACH_EVENT (event, log)
        if (event->facts.kind == KF_EVENT_OPENED)
            kf_json_append(all, kf_json_text(event->file));
    return all;
}

json_t *kf_run_json(const kf_run_report *report, bool with_libraries) {
    const kf_watched *watched = report->suspects->watched;
    json_t *findings = kf_findings_json(&report->findings);
    for (size_t i = 0; i < report->findings.count; i++) {
        const kf_finding *finding = &report->findings.items[i];
        json_t *object = json_array_get(findings, i);
        kf_json_set(object, "file", kf_json_text(finding->file && *finding->file ? finding->file : NULL));
        kf_json_set(object, "kernel", kf_json_text(finding->kernel));
        kf_json_set(object, "cuda_error",
                    finding->cuda_error ? json_integer(finding->cuda_error) : json_null());
    }
    json_t *notes = json_array();
    for (size_t i = 0; i < report->notes.count; i++)
        kf_json_append(notes, kf_json_text(report->notes.items[i]));
    kf_text text = {0};
    kf_run_write_text(&text, (kf_style){0}, report, true);
    json_t *root = json_pack(
        "{si si sb sI sI so so ss}", "schema", KF_JSON_SCHEMA, "exit_status", watched->exit_status, "watched",
        !report->suspects->blind_spot, "launches", (json_int_t)watched->log.launches, "graph_launches",
        (json_int_t)watched->log.graphs, "findings", findings, "notes", notes, "text", kf_text_string(&text));
    kf_text_free(&text);
    if (with_libraries)
        kf_json_set(root, "libraries", libraries_json(&watched->log));
    return root;
}
