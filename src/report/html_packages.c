/* The part of check's page that goes by package, and shows each fix without a click. */
#include "report/html.h"

#include <stdlib.h>

enum { FILES_SHOWN = 4 };

static kf_verdict worst_of(const kf_survey *survey, const kf_file *file) {
    kf_verdict worst = KF_VERDICT_NONE;
    for (size_t s = 0; s < survey->setups.count; s++) {
        const kf_verdict verdict = file->rulings[s].expected_gap ? KF_VERDICT_NONE : file->rulings[s].verdict;
        worst = KF_MAX(worst, verdict);
    }
    return worst;
}

static int compare_rows(const void *left, const void *right) {
    const kf_page_row *a = left;
    const kf_page_row *b = right;
    if (a->package_verdict != b->package_verdict)
        return KF_COMPARE(b->package_verdict, a->package_verdict);
    if (a->package_rank != b->package_rank)
        return KF_COMPARE(a->package_rank, b->package_rank);
    if (a->file->package != b->file->package)
        return KF_COMPARE(a->file->package->index, b->file->package->index);
    return a->verdict != b->verdict ? KF_COMPARE(b->verdict, a->verdict) : KF_COMPARE(a->file, b->file);
}

kf_page_row *kf_page_rows(kf_pool *pool, const kf_survey *survey, size_t *count) {
    kf_page_row *rows = kf_pool_allocate(pool, survey->files.count * sizeof *rows);
    kf_verdict *by_package = kf_pool_allocate(pool, (survey->packages.count + 1) * sizeof *by_package);
    const uint64_t *ranks = kf_rank_packages(pool, survey);
    *count = 0;
    for (size_t i = 0; i < survey->files.count; i++) {
        const kf_file *file = &survey->files.items[i];
        if (!file->rulings)
            continue;
        const size_t package = kf_package_index(survey, file);
        rows[*count] = (kf_page_row){file, worst_of(survey, file), KF_VERDICT_NONE, ranks[package]};
        by_package[package] = KF_MAX(by_package[package], rows[*count].verdict);
        ++*count;
    }
    for (size_t i = 0; i < *count; i++)
        rows[i].package_verdict = by_package[kf_package_index(survey, rows[i].file)];
    if (*count)
        qsort(rows, *count, sizeof *rows, compare_rows);
    return rows;
}

/* A package's files that share a cause on one setup. */
typedef struct trouble {
    const kf_cause *cause;
    const kf_affected *files;
    size_t count;
} trouble;

static trouble trouble_of(const kf_cause *cause, const kf_package *package) {
    size_t first = 0;
    while (first < cause->count && cause->files[first].file->package != package)
        first++;
    const bool counts = first < cause->count && !cause->files->ruling->expected_gap;
    return (trouble){cause, &cause->files[counts ? first : 0],
                     counts ? kf_count_in_package(cause, first) : 0};
}

static void write_trouble(kf_text *out, const kf_check_report *report, size_t setup, trouble found) {
    const kf_affected *example = found.files;
    kf_text words = {0};
    kf_text_add(out, "<div class=trouble><p>");
    kf_html_add_badge(out, kf_verdict_name(example->ruling->verdict));
    kf_text_add(&words, " on ");
    kf_text_add_setup(&words, &report->survey->setups.items[setup]);
    kf_text_add(&words, ": %s.", kf_facts_of_reason(example->ruling->result->reason)->summary);
    kf_html_take_text(out, &words);
    kf_text_add(out, " <small>");
    for (size_t i = 0; i < KF_MIN(found.count, FILES_SHOWN); i++) {
        kf_text_add(out, "%s", i ? ", " : "");
        kf_html_add_text(out, kf_file_name(found.files[i].file->path));
    }
    if (found.count > FILES_SHOWN)
        kf_text_add(out, " and %zu more", found.count - FILES_SHOWN);
    kf_text_add(out, "</small>");
    kf_advice advice;
    for (size_t i = 0; (advice = kf_shown_advice(report, example->file, example->ruling, i)).text; i++)
        if (advice.kind == KF_ADVICE_FIX || advice.text == example->ruling->note.text ||
            (advice.kind == KF_ADVICE_CAUSE && !report->overview)) {
            kf_text_add(out, advice.kind == KF_ADVICE_FIX ? "<p class=fix>" : "<p>");
            kf_html_add_text(out, advice.text);
        }
    kf_text_add(out, "</div>\n");
}

static void write_heading(kf_text *out, const kf_check_report *report, const kf_page_row *first) {
    kf_text name = {0};
    if (first->file->package)
        kf_text_add_package(&name, first->file->package);
    else
        kf_text_add(&name, report->survey->packages.count ? "Files in no package" : "All files");
    kf_text_add(out, "<section class=package><h3>");
    kf_html_take_text(out, &name);
    kf_text_add(out, " ");
    kf_html_add_badge(out, kf_verdict_name(first->package_verdict));
    kf_text_add(out, "</h3>\n");
}

static void write_package(kf_text *out, const kf_check_report *report, const kf_causes *by_setup,
                          const kf_page_row *first) {
    size_t written = 0;
    for (size_t s = 0; s < report->survey->setups.count; s++)
        for (size_t c = 0; c < by_setup[s].list.count; c++) {
            const trouble found = trouble_of(&by_setup[s].list.items[c], first->file->package);
            if (!found.count || !kf_is_worth_fixing(report, s, found.cause->verdict, found.cause->jit_bytes))
                continue;
            if (written++ == 0)
                write_heading(out, report, first);
            write_trouble(out, report, s, found);
        }
    kf_text_add(out, "%s", written ? "</section>\n" : "");
}

void kf_html_write_packages(kf_text *out, const kf_check_report *report, const kf_page_row *rows,
                            size_t count) {
    const size_t setups = report->survey->setups.count;
    kf_pool scratch = {0};
    kf_causes *by_setup = kf_pool_allocate(&scratch, setups * sizeof *by_setup);
    for (size_t s = 0; s < setups; s++)
        by_setup[s] = kf_find_causes(&scratch, report, s);
    kf_text packages = {0};
    for (size_t i = 0; i < count && rows[i].package_verdict > KF_VERDICT_NATIVE; i++)
        if (i == 0 || rows[i - 1].file->package != rows[i].file->package)
            write_package(&packages, report, by_setup, &rows[i]);
    if (packages.size)
        kf_text_add(out, "<h2>What to fix, worst first</h2>\n%s", kf_text_string(&packages));
    kf_text_free(&packages);
    kf_pool_free(&scratch);
}
