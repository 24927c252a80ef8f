#include "report/diagnosis.h"

#include "fix/spelling.h"
#include "report/check.h"
#include "report/html_page.h"

static void write_paragraph(kf_text *out, const char *start, const char *untrusted) {
    kf_text_add(out, "%s", start);
    kf_html_add_text(out, untrusted);
}

static void write_command(kf_text *out, const char *start, kf_spelled cure) {
    if (!cure.command)
        return;
    kf_text_add(out, "%s<pre class=command>", start);
    kf_text printable = {0};
    kf_text_add_command(&printable, cure);
    kf_html_take_text(out, &printable);
    kf_text_add(out, "</pre>");
}

static void write_finding(kf_text *out, const kf_finding *finding) {
    kf_pool pool = {0};
    const kf_spelled cure = kf_spell_cure(&pool, &finding->cure, &finding->installer);
    const kf_spelled alternative = kf_spell_cure(&pool, &finding->alternative, &finding->installer);
    write_paragraph(out, finding->is_error ? "<div class=trouble><p>" : "<div class=trouble><p>Warning: ",
                    finding->message);
    if (finding->machines)
        write_paragraph(out, "<p>On ", kf_machines_in_words(&pool, finding->machines));
    if (cure.fix)
        write_paragraph(out, "<p class=fix>Fix: ", cure.fix);
    write_command(out, "", cure);
    write_command(out, "<p>In PowerShell:", (kf_spelled){.command = cure.powershell});
    if (alternative.command)
        write_paragraph(out, "<p class=fix>", alternative.fix);
    write_command(out, "", alternative);
    kf_text_add(out, "</div>\n");
    kf_pool_free(&pool);
}

static void write_section(kf_text *out, const kf_package_health *package, const kf_finding_group *findings) {
    write_paragraph(out, "<section class=package><h3>", package->name);
    write_paragraph(out, " ", package->version);
    kf_text_add(out, " ");
    kf_html_add_badge(out, kf_health_name(package->health));
    kf_text_add(out, "</h3>\n");
    if (package->environment)
        write_paragraph(out, "<p>In the root's ", package->environment);
    if (package->remark)
        write_paragraph(out, "<p>", package->remark);
    for (size_t i = 0; i < findings->count; i++)
        write_finding(out, findings->items[i]);
    kf_text_add(out, "</section>\n");
}

static void write_overview(kf_text *out, kf_pool *pool, const kf_diagnosis *diagnosis) {
    if (diagnosis->fleet) {
        write_paragraph(out, "<p>On ", kf_fleet_in_words(pool, diagnosis->fleet));
        const kf_words unjudged = kf_unjudged_in_words(pool, diagnosis->fleet);
        for (size_t i = 0; i < unjudged.count; i++)
            write_paragraph(out, "<p>", unjudged.items[i]);
    }
    const char *words = kf_plan_in_words(pool, diagnosis);
    if (!words)
        return;
    const kf_spelled plan = kf_spell_plans(pool, &diagnosis->plans);
    write_paragraph(out, "<p class=fix>", words);
    write_command(out, "", plan);
    write_command(out, "<p>In PowerShell:", (kf_spelled){.command = plan.powershell});
}

void kf_diagnosis_write_html(kf_text *out, const kf_diagnosis *diagnosis) {
    static const char *const labels[] = {"ok", "broken", "unknown"};
    kf_html_start(out, diagnosis->subject, labels[kf_diagnosis_exit_status(diagnosis)]);
    for (size_t i = 0; !diagnosis->fleet && i < diagnosis->setups.count; i++) {
        kf_text machine = {0};
        kf_text_add_setup(&machine, &diagnosis->setups.items[i]);
        kf_text_add(out, "<p>On ");
        kf_html_take_text(out, &machine);
    }
    kf_pool pool = {0};
    write_overview(out, &pool, diagnosis);
    const kf_finding_group *groups = kf_group_findings(&pool, diagnosis);
    const kf_finding_group *machine = &groups[diagnosis->packages.count];
    if (machine->count)
        write_section(
            out,
            &(kf_package_health){"This machine", "",
                                 .health = machine->items[0]->is_error ? KF_HEALTH_BROKEN : KF_HEALTH_OK},
            machine);
    for (int health = KF_HEALTH_BROKEN; health >= KF_HEALTH_OK; health--)
        for (size_t i = 0; i < diagnosis->packages.count; i++) {
            const kf_package_health *package = &diagnosis->packages.items[i];
            if ((int)package->health == health)
                write_section(out, package, &groups[i]);
        }
    kf_pool_free(&pool);
    for (size_t i = 0; i < diagnosis->notes.count; i++)
        write_paragraph(out, "<p>", diagnosis->notes.items[i]);
    kf_html_add_footer(out);
}
