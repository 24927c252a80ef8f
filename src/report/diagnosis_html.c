#include "report/diagnosis.h"

#include "report/check.h"
#include "report/html_page.h"

static void write_paragraph(kf_text *out, const char *start, const char *untrusted) {
    kf_text_add(out, "%s", start);
    kf_html_add_text(out, untrusted);
}

static void write_section(kf_text *out, const kf_diagnosis *diagnosis, const kf_package_health *package,
                          const char *owner) {
    write_paragraph(out, "<section class=package><h3>", package->name);
    write_paragraph(out, " ", package->version);
    kf_text_add(out, " ");
    kf_html_add_badge(out, kf_health_name(package->health));
    kf_text_add(out, "</h3>\n");
    if (package->remark)
        write_paragraph(out, "<p>", package->remark);
    for (size_t i = 0; i < diagnosis->findings.count; i++) {
        const kf_finding *finding = &diagnosis->findings.items[i];
        if (finding->package != owner)
            continue;
        write_paragraph(out, finding->is_error ? "<div class=trouble><p>" : "<div class=trouble><p>Warning: ",
                        finding->message);
        if (finding->cure.fix)
            write_paragraph(out, "<p class=fix>Fix: ", finding->cure.fix);
        if (finding->cure.command) {
            write_paragraph(out, "<pre class=command>", finding->cure.command);
            kf_text_add(out, "</pre>");
        }
        if (finding->powershell) {
            write_paragraph(out, "<p>In PowerShell:<pre class=command>", finding->powershell);
            kf_text_add(out, "</pre>");
        }
        kf_text_add(out, "</div>\n");
    }
    kf_text_add(out, "</section>\n");
}

void kf_diagnosis_write_html(kf_text *out, const kf_diagnosis *diagnosis) {
    static const char *const labels[] = {"ok", "broken", "unknown"};
    kf_html_start(out, diagnosis->subject, labels[kf_diagnosis_exit_status(diagnosis)]);
    for (size_t i = 0; i < diagnosis->setups.count; i++) {
        kf_text machine = {0};
        kf_text_add_setup(&machine, &diagnosis->setups.items[i]);
        kf_text_add(out, "<p>On ");
        kf_html_take_text(out, &machine);
    }
    const kf_finding *first = diagnosis->findings.items;
    if (diagnosis->findings.count && !first->package)
        write_section(
            out, diagnosis,
            &(kf_package_health){"This machine", "", first->is_error ? KF_HEALTH_BROKEN : KF_HEALTH_OK, NULL},
            NULL);
    for (int health = KF_HEALTH_BROKEN; health >= KF_HEALTH_OK; health--)
        for (size_t i = 0; i < diagnosis->packages.count; i++) {
            const kf_package_health *package = &diagnosis->packages.items[i];
            if ((int)package->health == health)
                write_section(out, diagnosis, package, package->name);
        }
    for (size_t i = 0; i < diagnosis->notes.count; i++)
        write_paragraph(out, "<p>", diagnosis->notes.items[i]);
    kf_html_add_footer(out);
}
