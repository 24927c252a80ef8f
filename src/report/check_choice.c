/* Which of the text reports of `check` a call gets. */
#include "report/check.h"

void kf_report_write_text(kf_text *out, const kf_check_report *report) {
    if (report->comparison)
        kf_comparison_write_text(out, report);
    else if (report->placement)
        kf_fleet_write_text(out, report);
    else if (report->survey->setups.count || (!report->claims && !report->decision->size.limit))
        kf_check_write_text(out, report);
    if (report->claims)
        kf_claims_write_text(out, report);
    if (report->decision->size.limit)
        kf_size_check_write_text(out, report);
}
