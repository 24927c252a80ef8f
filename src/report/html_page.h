/* What all web pages share. Each is one file that needs no script. */
#ifndef KF_REPORT_HTML_PAGE_H
#define KF_REPORT_HTML_PAGE_H

#include "base/text.h"

#define KF_HTML_START "<!DOCTYPE html>"

/* Everything up to the end of the heading. `subject` is text from outside, and `label` may be NULL. */
void kf_html_start(kf_text *out, const char *subject, const char *label);
void kf_html_add_footer(kf_text *out);

/* A verdict or a package's status, in its colour. */
void kf_html_add_badge(kf_text *out, const char *label);

/* Text from outside, made printable and escaped for an element or a quoted attribute. */
void kf_html_add_text(kf_text *out, const char *untrusted);

/* The same for text that is printable already, whose line breaks stay. */
void kf_html_add_escaped(kf_text *out, const char *text);

/* Adds text that is printable already, and frees it. */
void kf_html_take_text(kf_text *out, kf_text *text);

/* A bar of a chart, in the colour of the CSS class `kind`. */
void kf_html_add_bar(kf_text *out, const char *kind, uint64_t size, uint64_t largest);

extern const char kf_html_style[];

#endif
