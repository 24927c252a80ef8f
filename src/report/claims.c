#include "report/check.h"

#include "report/json.h"
#include "report/survey.h"
#include "target/versions.h"

#include <stdlib.h>

enum { FILES_SHOWN = 10 };

static void add_path(kf_text *text, const kf_file *file) {
    char *path = kf_allocated(strndup(file->path, kf_shipped_path_size(file)));
    kf_text_add_printable(text, path);
    free(path);
}

static void add_target(kf_text *text, kf_target target, size_t index, size_t count) {
    char name[KF_TARGET_NAME_SIZE];
    kf_text_add(text, "%s%s", kf_list_separator(index, count), kf_target_name(target, name));
}

static kf_verdict extent_of(const kf_shortfall *shortfall) {
    const kf_verdict verdict = shortfall->standing.verdict;
    return shortfall->is_in_file && verdict == KF_VERDICT_FAILS ? KF_VERDICT_PARTIAL : verdict;
}

/* One sentence on those of a file's shortfalls that have this extent. */
static void add_sentence(kf_text *text, const kf_shortfall *first, const kf_shortfall *end,
                         kf_verdict verdict) {
    const kf_file *file = first->file;
    size_t count = 0;
    kf_target example = {0};
    for (const kf_shortfall *each = first; each < end; each++)
        if (extent_of(each) == verdict && !count++)
            example = each->target;
    if (!count)
        return;
    kf_text_add(text, "%s%s", text->size ? " " : "", verdict == KF_VERDICT_PARTIAL ? "Some modules of " : "");
    if (file)
        add_path(text, file);
    kf_text_add(text, "%s",
                !file                           ? "No file that was read has "
                : verdict == KF_VERDICT_PARTIAL ? " lack "
                : verdict == KF_VERDICT_UNKNOWN ? " may lack "
                                                : " lacks ");
    size_t written = 0;
    for (const kf_shortfall *each = first; each < end; each++)
        if (extent_of(each) == verdict)
            add_target(text, each->target, written++, count);
    char gpu[KF_TARGET_NAME_SIZE];
    if (file && verdict != KF_VERDICT_FAILS) {
        kf_text_add(text, "; check it with --gpu %s for the details",
                    kf_gpu_capability(&(kf_gpu){.target = kf_gpu_of_claim(example)}, gpu));
    } else if (file && !file->member_size && file->targets.count) {
        kf_text_add(text, ". It holds ");
        kf_text_add_targets(text, &file->targets);
    }
    kf_text_add(text, ".");
}

static void write_paragraph(kf_text *out, kf_style style, kf_text *text) {
    kf_text_add_paragraph(out, style, 2, kf_text_string(text));
    kf_text_free(text);
}

static void write_shortfalls(kf_text *out, const kf_check_report *report) {
    const kf_shortfall *first = report->claims->shortfalls.items;
    const kf_shortfall *const last = first + report->claims->shortfalls.count;
    size_t files = 0;
    for (const kf_shortfall *end = first; first < last; first = end) {
        while (end < last && end->file == first->file)
            end++;
        if (first->file && ++files > FILES_SHOWN && !report->verbose)
            continue;
        kf_text text = {0};
        for (kf_verdict verdict = KF_VERDICT_FAILS; verdict >= KF_VERDICT_UNKNOWN; verdict--)
            add_sentence(&text, first, end, verdict);
        write_paragraph(out, report->style, &text);
    }
    if (files > FILES_SHOWN && !report->verbose)
        kf_text_add(out, "  --verbose lists %zu more.\n", files - FILES_SHOWN);
}

void kf_claims_write_text(kf_text *out, const kf_check_report *report) {
    const kf_claims *claims = report->claims;
    const kf_target_list *list = &claims->list;
    kf_verdict worst = KF_VERDICT_NONE;
    for (size_t i = 0; i < claims->shortfalls.count; i++)
        worst = KF_MAX(worst, claims->shortfalls.items[i].standing.verdict);
    kf_text_add_printable(out, report->subject);
    if (worst) {
        kf_text_add(out, " against the list of targets: ");
        kf_text_add_verdict(out, report->style, worst, 0);
        kf_text_add(out, "\n");
        write_shortfalls(out, report);
    } else {
        kf_text_add(out, " holds ");
        for (size_t i = 0; i < list->targets.count; i++)
            add_target(out, list->targets.items[i], i, list->targets.count);
        kf_text_add(out, "%s.\n", report->decision->is_unreadable ? ", in the files that could be read" : "");
    }
    if (list->depends_on_toolkit && !claims->toolkit)
        kf_text_add(out,
                    "  The list was read as CUDA " KF_CUDA_FORMAT " reads it; --toolkit names another.\n",
                    KF_CUDA_PARTS(list->toolkit));
    if (!report->survey->setups.count)
        kf_write_survey_notes(out, report->style, report->survey);
}

static json_t *shortfall_json(const kf_shortfall *shortfall) {
    char name[KF_TARGET_NAME_SIZE];
    const kf_file *file = shortfall->file;
    char *path = file ? kf_allocated(strndup(file->path, kf_shipped_path_size(file))) : NULL;
    json_t *entry = json_pack("{ss ss}", "target", kf_target_name(shortfall->target, name), "verdict",
                              kf_verdict_name(shortfall->standing.verdict));
    kf_json_set(entry, "path", kf_json_text(path));
    free(path);
    return entry;
}

json_t *kf_claims_json(const kf_claims *claims) {
    char name[KF_TARGET_NAME_SIZE];
    json_t *targets = json_array();
    json_t *missing = json_array();
    for (size_t i = 0; i < claims->list.targets.count; i++)
        kf_json_append(targets, json_string(kf_target_name(claims->list.targets.items[i], name)));
    for (size_t i = 0; i < claims->shortfalls.count; i++)
        kf_json_append(missing, shortfall_json(&claims->shortfalls.items[i]));
    json_t *root = json_object();
    kf_json_set(root, "targets", targets);
    kf_json_set(root, "missing", missing);
    return root;
}
