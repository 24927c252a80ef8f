/* The reports of clues.h in a fleet file, each of which is one machine. The lines of several hosts may be
 * mixed. */
#ifndef KF_FLEET_REPORTS_H
#define KF_FLEET_REPORTS_H

#include "fleet/gather.h"
#include "pasted/clues.h"

/* All zeros before the first clue. It lives in the gatherer's scratch pool. */
typedef struct kf_reports {
    KF_ARRAY(struct kf_report *) open;
    kf_map by_prefix;
    size_t unused_driver_line; /* where a driver stood with no GPU, as in a table's title; 0 for nowhere */
} kf_reports;

kf_status kf_reports_add(kf_reports *reports, kf_gatherer *gatherer, const kf_origin *origin,
                         const kf_clue *clue);

/* Whether lines with this prefix are amid a report, most of which is of no interest. */
bool kf_reports_are_open(const kf_reports *reports, const kf_origin *origin);

/* Gathers the report whose lines have no prefix, since something else starts. */
kf_status kf_reports_interrupt(kf_reports *reports, kf_gatherer *gatherer);

kf_status kf_reports_finish(kf_reports *reports, kf_gatherer *gatherer);

#endif
