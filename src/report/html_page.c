#include "report/html_page.h"

#include <string.h>

void kf_html_add_escaped(kf_text *out, const char *text) {
    while (*text) {
        const size_t plain = strcspn(text, "<>&\"'");
        kf_text_add_bytes(out, text, plain);
        text += plain;
        if (*text)
            kf_text_add(out, "&#%d;", *text++);
    }
}

void kf_html_add_text(kf_text *out, const char *untrusted) {
    kf_text printable = {0};
    kf_text_add_printable(&printable, untrusted);
    kf_html_add_escaped(out, kf_text_string(&printable));
    kf_text_free(&printable);
}

void kf_html_take_text(kf_text *out, kf_text *text) {
    kf_html_add_escaped(out, kf_text_string(text));
    kf_text_free(text);
}

void kf_html_add_badge(kf_text *out, const char *label) {
    kf_text_add(out, "<span class=\"verdict %s\">%s</span>", label, label);
}

void kf_html_add_bar(kf_text *out, const char *kind, uint64_t size, uint64_t largest) {
    const int permille = (int)(1000.0 * (double)size / (double)largest);
    kf_text_add(out, "<div class=\"bar %s\" style=\"width:%d.%d%%\"></div>", kind, permille / 10,
                permille % 10);
}

void kf_html_start(kf_text *out, const char *subject, const char *label) {
    kf_text_add(out, KF_HTML_START
                "\n<html lang=en>\n<meta charset=utf-8>\n"
                "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src "
                "'unsafe-inline'\">\n"
                "<meta name=viewport content=\"width=device-width,initial-scale=1\">\n<title>kernfit: ");
    kf_html_add_text(out, subject);
    kf_text_add(out, "</title>\n<style>\n%s</style>\n<h1>", kf_html_style);
    kf_html_add_text(out, subject);
    kf_text_add(out, " ");
    if (label)
        kf_html_add_badge(out, label);
    kf_text_add(out, "</h1>\n");
}

void kf_html_add_footer(kf_text *out) {
    kf_text_add(out, "<footer>Written by kernfit %s.</footer>\n", kf_version());
}
