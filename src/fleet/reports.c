#include "fleet/reports.h"

#include "fleet/prefix.h"
#include "pasted/machine.h"

#include <stdio.h>
#include <string.h>

typedef struct kf_report {
    const char *host, *task; /* each may be NULL */
    size_t line;             /* 0 before its first clue */
    kf_shown shown;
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

static kf_status gather(const kf_report *report, kf_gatherer *gatherer) {
    const kf_origin origin = {.host = report->host,
                              .task = report->task,
                              .line = report->line,
                              .processor = report->shown.processor};
    kf_sighting seen = {.driver = report->shown.driver,
                        .cuda = report->shown.cuda,
                        .driver_is_optional = !report->shown.asks_driver,
                        .name_may_be_unknown = true};
    if (!report->shown.gpus.count && (report->shown.promises_gpus || report->shown.is_certain))
        return kf_gather_gpu(gatherer, &origin, &seen);
    if (!report->shown.gpus.count && report->line && (origin.host || origin.task))
        kf_gather_remark(gatherer, &origin, "");
    for (size_t i = 0; i < report->shown.gpus.count; i++) {
        seen.name = report->shown.gpus.items[i];
        if (!kf_shown_has_whole_name(&report->shown, seen.name))
            KF_TRY(kf_gather_gpu(gatherer, &origin, &seen));
    }
    return KF_OK;
}

static kf_status close_report(kf_reports *reports, kf_report *report, kf_gatherer *gatherer) {
    if (report->shown.driver[0] && !report->shown.gpus.count && !report->shown.is_certain)
        reports->unused_driver_line = report->line;
    const kf_status status = gather(report, gatherer);
    if (status != KF_OK)
        kf_error_prefix(gatherer->error, "the report from line %zu on", report->line);
    *report = (kf_report){.host = report->host, .task = report->task};
    return status;
}

/* Without a host's name, only a fact that comes again shows that the next machine has begun. */
static bool is_of_next_machine(const kf_report *report, const kf_clue *clue) {
    if (clue->driver[0] && report->shown.driver[0] && strcmp(clue->driver, report->shown.driver) != 0)
        return true;
    if (report->host || report->task)
        return false;
    return clue->starts_report
               ? report->shown.gpus.count || report->shown.promises_gpus || report->shown.asks_driver
               : clue->is_first_gpu && report->shown.gpus.count;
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
    kf_shown_add(&gatherer->scratch, &report->shown, clue);
    return kf_require_few_gpus(KF_MAX(report->shown.gpu_count, report->shown.gpus.count), gatherer->error);
}

bool kf_reports_are_open(const kf_reports *reports, const kf_origin *origin) {
    const kf_report *report = find(reports, origin);
    return report && report->shown.is_certain;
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
