#include "github.h"

#include "command.h"
#include "report/check.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static bool append_summary(const char *path, const kf_check_report *report) {
    kf_text summary = {0};
    kf_check_write_job_summary(&summary, report);
    FILE *file = fopen(path, "ab");
    const bool written = file && fwrite(summary.data, 1, summary.size, file) == summary.size;
    const bool saved = file && fclose(file) == 0 && written;
    if (!saved)
        complain("cannot write the job summary %s: %s", path, strerror(errno));
    kf_text_free(&summary);
    return saved;
}

int print_for_github(kf_check_report report, bool quiet) {
    report.style = (kf_style){0};
    kf_text out = {0};
    if (!quiet || report.decision->answer != KF_PASSES)
        kf_check_write_annotations(&out, &report);
    const char *path = getenv("GITHUB_STEP_SUMMARY");
    const bool saved = !path || !*path || append_summary(path, &report);
    return finish(&out, saved ? (int)report.decision->answer : EXIT_TROUBLE);
}
