/* Colour, line breaks and columns, for a terminal. A style of all zeros is plain text with whole lines. */
#ifndef KF_REPORT_STYLE_H
#define KF_REPORT_STYLE_H

#include "base/text.h"
#include <kernfit/verdict.h>

typedef struct kf_style {
    bool colour;
    size_t width; /* columns; 0 for no line breaks */
} kf_style;

/* The verdict's name, padded to `columns`. */
void kf_text_add_verdict(kf_text *out, kf_style style, kf_verdict verdict, int columns);

/* An indented line of printable text, broken at spaces where the style has a width. */
void kf_text_add_paragraph(kf_text *out, kf_style style, int indent, const char *text);

/* The columns of a table of sizes. Each starts with a space. */

/* 12 columns wide. */
void kf_text_add_size_column(kf_text *out, uint64_t bytes);

/* A percentage, 5 columns wide. */
void kf_text_add_share_column(kf_text *out, uint64_t part, uint64_t whole);

#endif
