#include "report/check.h"

#include "support/names.h"

#include "fleet/host_list.h"
#include "report/check_text.h"
#include "report/survey.h"

#include <string.h>

enum { LONGEST_LIST = 240, VERDICT_COLUMNS = 8, INDENT = VERDICT_COLUMNS + 1 };

void kf_text_add_some_hosts(kf_text *out, const kf_words *hosts, const char *option) {
    kf_text list = {0};
    kf_text_add_host_list(&list, hosts, false);
    const char *names = kf_text_string(&list);
    const char *cut = option && list.size > LONGEST_LIST ? strchr(names + LONGEST_LIST, ',') : NULL;
    kf_text_add_count(out, hosts->count, "machine");
    kf_text_add(out, ": %.*s", (int)(cut ? (size_t)(cut - names) : list.size), names);
    if (cut)
        kf_text_add(out, ", ... (%s lists all)", option);
    kf_text_free(&list);
}

void kf_text_add_hosts(kf_text *out, const kf_words *hosts, bool whole) {
    kf_text_add_some_hosts(out, hosts, whole ? NULL : "--verbose");
}

void kf_text_add_placement(kf_text *out, const kf_placement *placement) {
    kf_text_add(out, "%zu can run it, %zu cannot", placement->running.count,
                placement->excluded.count - placement->unjudged);
    if (placement->unjudged)
        kf_text_add(out, ", and %zu could not be judged", placement->unjudged);
    kf_text_add(out, ".");
}

static void write_hosts(kf_text *out, const kf_check_report *report, const kf_words *hosts) {
    kf_text_add(out, "%*s", INDENT, "");
    kf_text_add_hosts(out, hosts, report->verbose);
    kf_text_add(out, "\n");
}

/* That does not matter for a file that has no code for the GPU. */
static bool needs_newer_driver(const kf_affected *file, const kf_affected *other) {
    return kf_facts_of_reason(other->ruling->result->reason)->reason_class != KF_CLASS_NO_CODE &&
           file->ruling->result->oldest_driver > other->ruling->result->oldest_driver;
}

/* Of the files that give a setup its verdict, the example of the worst cause, unless another file of that
 * cause needs a newer driver. NULL if it just runs. */
static const kf_file *decisive_file(const kf_check_report *report, size_t setup, size_t *alike) {
    const kf_survey *survey = report->survey;
    const kf_verdict verdict = kf_setup_verdict(report, setup);
    *alike = 0;
    for (size_t i = 0; verdict > KF_VERDICT_NATIVE && i < survey->files.count; i++) {
        const kf_ruling *rulings = survey->files.items[i].rulings;
        *alike += rulings && kf_ruling_causes(&rulings[setup], verdict);
    }
    kf_pool scratch = {0};
    const kf_causes causes = *alike ? kf_find_causes(&scratch, report, setup) : (kf_causes){0};
    const kf_affected *found = NULL;
    for (size_t c = 0; !found && c < causes.list.count; c++)
        for (size_t i = 0; i < causes.list.items[c].count; i++) {
            const kf_affected *each = &causes.list.items[c].files[i];
            if (kf_ruling_causes(each->ruling, verdict) && (!found || needs_newer_driver(each, found)))
                found = each;
        }
    const kf_file *file = found ? found->file : NULL;
    kf_pool_free(&scratch);
    return file;
}

/* Setups are sorted, so those that differ only in the driver's minor version are neighbours. */
static bool has_same_advice(const kf_check_report *report, size_t setup, const kf_file *file) {
    const kf_survey *survey = report->survey;
    size_t alike;
    return setup && file && decisive_file(report, setup - 1, &alike) == file &&
           file->rulings[setup - 1].result->verdict == file->rulings[setup].result->verdict &&
           file->rulings[setup - 1].result->reasons == file->rulings[setup].result->reasons &&
           survey->setups.items[setup - 1].gpu.target.arch == survey->setups.items[setup].gpu.target.arch;
}

static void write_setup(kf_text *out, const kf_check_report *report, size_t setup) {
    const kf_survey *survey = report->survey;
    kf_text_add_verdict(out, report->style, kf_setup_verdict(report, setup), INDENT);
    kf_text_add_setup(out, &survey->setups.items[setup]);
    kf_text_add(out, "\n");
    write_hosts(out, report, &survey->setups.items[setup].hosts);
    size_t alike;
    const kf_file *file = decisive_file(report, setup, &alike);
    if (!file)
        return;
    kf_text_add(out, "%*s", INDENT, "");
    kf_text_add_printable(out, kf_file_name(file->path));
    if (file->package) {
        kf_text_add(out, " of ");
        kf_text_add_package(out, file->package);
    }
    if (alike > 1)
        kf_text_add(out, " and %zu more", alike - 1);
    const bool repeated = has_same_advice(report, setup, file);
    kf_text_add(out, ": %s%s.\n", kf_facts_of_reason(file->rulings[setup].result->reason)->summary,
                repeated ? ", as above" : "");
    if (!repeated && !report->verbose)
        kf_write_advice(out, report, INDENT, file, setup);
}

static void write_unjudged(kf_text *out, const kf_check_report *report, const kf_unjudged *group) {
    kf_text_add_verdict(out, report->style, group->broken ? KF_VERDICT_UNKNOWN : KF_VERDICT_NONE, INDENT);
    kf_text_add(out, "not judged: ");
    kf_text_add_printable(out, group->state);
    kf_text_add(out, "\n");
    write_hosts(out, report, &group->hosts);
    if (!*group->cause)
        return;
    kf_text_add(out, "%*s", INDENT, "");
    kf_text_add_printable(out, group->cause);
    kf_text_add(out, "\n");
}

void kf_fleet_write_text(kf_text *out, const kf_check_report *report) {
    const kf_placement *placement = report->placement;
    const kf_fleet *fleet = placement->fleet;
    const kf_survey *survey = report->survey;
    kf_text_add_printable(out, report->subject);
    kf_text_add(out, " on ");
    kf_text_add_count(out, fleet->hosts.count, "machine");
    kf_text_add(out, ": ");
    kf_text_add_verdict(out, report->style, report->decision->verdict, 0);
    kf_text_add(out, "\n  ");
    if (!survey->files.count)
        kf_write_no_device_code(out, survey);
    kf_text_add(out, "%s", survey->files.count ? "" : "  ");
    kf_text_add_placement(out, placement);
    kf_text_add(out, "\n\n");
    for (size_t s = 0; s < survey->setups.count; s++)
        write_setup(out, report, s);
    for (size_t i = 0; i < fleet->unjudged.count; i++)
        write_unjudged(out, report, &fleet->unjudged.items[i]);
    if (placement->running.count && placement->excluded.count)
        kf_text_add(out, "\nTo keep jobs off the others, add --for slurm or --for kubernetes.\n");
    if (kf_report_is_detailed(report) && survey->setups.count) {
        kf_text_add(out, "\n");
        kf_check_write_text(out, report);
        return;
    }
    if (report->preamble)
        kf_write_note(out, report->style, report->preamble);
    kf_write_survey_notes(out, report->style, survey);
}
