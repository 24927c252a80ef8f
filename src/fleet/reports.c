#include "fleet/reports.h"

#include "fleet/prefix.h"

#include <stdio.h>
#include <string.h>

/* What the lines of one machine have said so far. */
typedef struct kf_report {
    const char *host, *task; /* each may be NULL */
    size_t line;             /* 0 before its first clue */
    bool is_certain, promises_gpus, asks_driver;
    char driver[KF_CLUE_VERSION_SIZE], cuda[KF_CLUE_VERSION_SIZE];
    kf_host_processor processor;
    kf_words gpus;    /* each name once */
    size_t gpu_count; /* since the latest GPU 0 */
} kf_report;

typedef struct key {
    char text[sizeof(kf_prefix) + 1];
} key;

static key key_of(const kf_origin *origin) {
    key made;
    snprintf(made.text, sizeof made.text, "%s:%s",
             origin->host   ? ""
             : origin->task ? origin->task
                            : "",
             origin->host ? origin->host : "");
    return made;
}

static kf_report *find(const kf_reports *reports, const kf_origin *origin) {
    return kf_map_get(&reports->by_prefix, key_of(origin).text);
}

static kf_report *add_report(kf_pool *pool, kf_reports *reports, const kf_origin *origin) {
    kf_report *report = kf_pool_allocate(pool, sizeof *report);
    report->host = kf_pool_string(pool, origin->host);
    report->task = kf_pool_string(pool, origin->task);
    KF_APPEND(pool, reports->open, report);
    return *kf_map_at(pool, &reports->by_prefix, kf_pool_string(pool, key_of(origin).text)) = report;
}

/* Whether the machine also gave this name in full: nvidia-smi -L does for one that the table cut short, and
 * rocminfo gives "gfx90a:sramecc+:xnack-" after "gfx90a". */
static bool has_whole_name(const kf_report *report, const char *name) {
    const char *cut = strstr(name, "...");
    const size_t size = cut ? (size_t)(cut - name) : strlen(name);
    for (size_t i = 0; i < report->gpus.count; i++) {
        const char *other = report->gpus.items[i];
        if (strncmp(other, name, size) == 0 && (cut ? !strstr(other, "...") : other[size] == ':'))
            return true;
    }
    return false;
}

static kf_status gather(const kf_report *report, kf_gatherer *gatherer) {
    const kf_origin origin = {
        .host = report->host, .task = report->task, .line = report->line, .processor = report->processor};
    kf_sighting seen = {.driver = report->driver,
                        .cuda = report->cuda,
                        .driver_is_optional = !report->asks_driver,
                        .name_may_be_unknown = true};
    if (!report->gpus.count && (report->promises_gpus || report->is_certain))
        return kf_gather_gpu(gatherer, &origin, &seen);
    if (!report->gpus.count && report->line && (origin.host || origin.task))
        kf_gather_remark(gatherer, &origin, "");
    for (size_t i = 0; i < report->gpus.count; i++) {
        seen.name = report->gpus.items[i];
        if (!has_whole_name(report, seen.name))
            KF_TRY(kf_gather_gpu(gatherer, &origin, &seen));
    }
    return KF_OK;
}

static kf_status close_report(kf_reports *reports, kf_report *report, kf_gatherer *gatherer) {
    if (report->driver[0] && !report->gpus.count && !report->is_certain)
        reports->unused_driver_line = report->line;
    const kf_status status = gather(report, gatherer);
    if (status != KF_OK)
        kf_error_prefix(gatherer->error, "the report from line %zu on", report->line);
    *report = (kf_report){.host = report->host, .task = report->task};
    return status;
}

/* Without a host's name, only a fact that comes again shows that the next machine has begun. */
static bool is_of_next_machine(const kf_report *report, const kf_clue *clue) {
    if (clue->driver[0] && report->driver[0] && strcmp(clue->driver, report->driver) != 0)
        return true;
    if (report->host || report->task)
        return false;
    return clue->starts_report ? report->gpus.count || report->promises_gpus || report->asks_driver
                               : clue->is_first_gpu && report->gpus.count;
}

static kf_status add_gpu(kf_pool *pool, kf_report *report, const kf_clue *clue, kf_error *error) {
    report->gpu_count = clue->is_first_gpu ? 1 : report->gpu_count + !clue->lacks_features;
    KF_TRY(kf_require_few_gpus(KF_MAX(report->gpu_count, report->gpus.count), error));
    for (size_t i = 0; i < report->gpus.count; i++)
        if (strcmp(report->gpus.items[i], clue->gpu) == 0)
            return KF_OK;
    KF_APPEND(pool, report->gpus, kf_pool_string(pool, clue->gpu));
    return KF_OK;
}

kf_status kf_reports_add(kf_reports *reports, kf_gatherer *gatherer, const kf_origin *origin,
                         const kf_clue *clue) {
    kf_report *report = find(reports, origin);
    if (!report) {
        KF_TRY(kf_require_few_machines(reports->open.count + 1, gatherer->error));
        report = add_report(&gatherer->scratch, reports, origin);
    }
    if (is_of_next_machine(report, clue))
        KF_TRY(close_report(reports, report, gatherer));
    report->line = report->line ? report->line : origin->line;
    report->gpu_count = clue->starts_report ? 0 : report->gpu_count;
    report->is_certain |= clue->is_certain;
    report->promises_gpus |= clue->promises_gpus;
    report->asks_driver |= clue->asks_driver;
    report->processor = clue->processor ? clue->processor : report->processor;
    if (clue->driver[0])
        memcpy(report->driver, clue->driver, sizeof clue->driver);
    if (clue->cuda[0])
        memcpy(report->cuda, clue->cuda, sizeof clue->cuda);
    return clue->gpu[0] ? add_gpu(&gatherer->scratch, report, clue, gatherer->error) : KF_OK;
}

bool kf_reports_are_open(const kf_reports *reports, const kf_origin *origin) {
    const kf_report *report = find(reports, origin);
    return report && report->is_certain;
}

kf_status kf_reports_interrupt(kf_reports *reports, kf_gatherer *gatherer) {
    kf_report *report = find(reports, &(kf_origin){0});
    return report ? close_report(reports, report, gatherer) : KF_OK;
}

kf_status kf_reports_finish(kf_reports *reports, kf_gatherer *gatherer) {
    for (size_t i = 0; i < reports->open.count; i++)
        KF_TRY(close_report(reports, reports->open.items[i], gatherer));
    return KF_OK;
}
