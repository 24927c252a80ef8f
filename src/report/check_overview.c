/* The report for every type of GPU. */
#include "report/check_text.h"

#include "verdict/fit.h"

#include <string.h>

enum { GPU_COLUMNS = 20, GENERATION_COLUMNS = 24, VERDICT_COLUMNS = 8 };

/* GPUs that follow each other, and fare alike. */
typedef struct range {
    const kf_gpu *first, *last;
    kf_verdict verdict;
    const char *summary; /* may be NULL */
    const kf_file *example;
    bool has_others;
    size_t first_setup, last_setup;
} range;

static bool is_jetson(const kf_gpu *gpu) {
    return gpu->target.kind == KF_CODE_SASS && kf_is_jetson(gpu->target.arch);
}

static const char *summary_of(const kf_cause *cause, const kf_driver *driver) {
    if (kf_ruling_is_optional(cause->files->ruling))
        return "code that is probably optional";
    if (cause->reason->reason == KF_REASON_CANNOT_RELINK)
        return kf_facts_of_reason(KF_REASON_NO_IMAGE)->summary;
    if (cause->reason->reason == KF_REASON_DRIVER_TOO_OLD && !driver->cuda)
        return "its last driver is too old for the CUDA runtime";
    return cause->reason->summary;
}

static range range_of(const kf_check_report *report, size_t setup) {
    const kf_gpu *gpu = &report->survey->setups.items[setup].gpu;
    range one = {gpu, gpu, kf_setup_verdict(report, setup), NULL, NULL, false, setup, setup};
    kf_pool scratch = {0};
    const kf_causes causes = kf_find_causes(&scratch, report, setup);
    const kf_cause *worst = causes.list.items;
    if (causes.is_trivial_jit) {
        one.verdict = KF_VERDICT_NATIVE;
        one.summary = KF_TRIVIAL_JIT_WORDS;
    } else if (worst && !worst->files->ruling->expected_gap) {
        one.summary = summary_of(worst, &report->survey->setups.items[setup].driver);
        one.example = worst->files->file;
        one.has_others = worst->count > (one.example->package ? kf_count_in_package(worst, 0) : 1);
    }
    kf_pool_free(&scratch);
    return one;
}

static void add_ends(kf_text *out, int columns, const char *start, const char *first, const char *last) {
    const size_t before = out->size;
    kf_text_add(out, "%s%s", start, first ? first : "");
    if (first && last && strcmp(first, last) != 0)
        kf_text_add(out, " to %s", last);
    kf_text_add(out, "%*s", KF_MAX(columns - (int)(out->size - before), 1), "");
}

/* AMD's numbers go back and forth between its families, such as CDNA and RDNA, and some have no name. The
 * ends of such a range do not say what it spans, so this lists the families. NULL where the ends do. */
static const char *amd_families(kf_pool *pool, const kf_survey *survey, const range *gpus) {
    const char *list = "";
    size_t families = 0;
    bool has_unnamed = false;
    for (size_t s = gpus->first_setup; s <= gpus->last_setup; s++) {
        const char *name = kf_gpu_generation(&survey->setups.items[s].gpu);
        const char *family = name ? kf_compose(pool, "%.*s", (int)strcspn(name, " "), name) : NULL;
        has_unnamed |= !family;
        if (family && !strstr(list, family))
            list = kf_compose(pool, "%s%s%s", list, families++ ? ", " : "", family);
    }
    if (families && has_unnamed)
        return kf_compose(pool, "%s, others", list);
    return families > 1 ? list : NULL;
}

static void add_generations(kf_text *out, const kf_survey *survey, const range *gpus) {
    kf_pool scratch = {0};
    const char *families =
        gpus->first->target.kind == KF_CODE_AMD ? amd_families(&scratch, survey, gpus) : NULL;
    if (families)
        add_ends(out, GENERATION_COLUMNS + 2, families, NULL, NULL);
    else
        add_ends(out, GENERATION_COLUMNS + 2, is_jetson(gpus->first) ? "Jetson " : "",
                 kf_gpu_generation(gpus->first), kf_gpu_generation(gpus->last));
    kf_pool_free(&scratch);
}

static void write_range(kf_text *out, const kf_check_report *report, const range *gpus) {
    char first[KF_TARGET_NAME_SIZE];
    char last[KF_TARGET_NAME_SIZE];
    kf_text_add(out, "  ");
    add_ends(out, GPU_COLUMNS, "", kf_gpu_capability(gpus->first, first),
             kf_gpu_capability(gpus->last, last));
    add_generations(out, report->survey, gpus);
    kf_text_add_verdict(out, report->style, gpus->verdict, gpus->summary ? VERDICT_COLUMNS : 0);
    if (gpus->summary)
        kf_text_add(out, " %s", gpus->summary);
    if (gpus->example && report->survey->files.count > 1) {
        const kf_package *package = gpus->example->package;
        kf_text_add(out, " (");
        kf_text_add_printable(out, package ? package->label : kf_file_name(gpus->example->path));
        kf_text_add(out, "%s)", gpus->has_others ? " and others" : "");
    }
    kf_text_add(out, "\n");
}

static bool continues(const range *so_far, const range *next) {
    const kf_file *a = so_far->example;
    const kf_file *b = next->example;
    const bool same_example = a == b || (a && b && a->package && a->package == b->package);
    return so_far->verdict == next->verdict && so_far->summary == next->summary &&
           so_far->first->target.kind == next->first->target.kind &&
           (same_example || (so_far->has_others && next->has_others));
}

/* Jetsons come last, since they share no machine code with the GPUs of neighbouring numbers. */
static void write_ranges(kf_text *out, const kf_check_report *report, bool of_jetsons) {
    const kf_survey *survey = report->survey;
    /* Someone who asks about a list of targets wants to look each GPU up. */
    const bool merges = survey->files.items->contents.info.format != KF_FORMAT_TARGETS;
    range so_far = {0};
    for (size_t s = 0; s < survey->setups.count; s++) {
        if (is_jetson(&survey->setups.items[s].gpu) != of_jetsons)
            continue;
        const range next = range_of(report, s);
        if (so_far.first && merges && continues(&so_far, &next)) {
            so_far.last = next.last;
            so_far.last_setup = s;
            so_far.has_others |= next.has_others;
            continue;
        }
        if (so_far.first)
            write_range(out, report, &so_far);
        so_far = next;
    }
    if (so_far.first)
        write_range(out, report, &so_far);
}

void kf_write_overview(kf_text *out, const kf_check_report *report) {
    kf_text_add_printable(out, report->subject);
    kf_text_add(out, " on each type of GPU:\n");
    write_ranges(out, report, false);
    write_ranges(out, report, true);
    kf_text_add(out, "Name a GPU with --gpu to see the cause and the fix.\n");
}
