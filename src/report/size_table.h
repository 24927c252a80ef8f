/* The columns of a table of sizes. Each starts with a space. */
#ifndef KF_REPORT_SIZE_TABLE_H
#define KF_REPORT_SIZE_TABLE_H

#include "base/text.h"

/* 12 columns wide. */
void kf_text_add_size_column(kf_text *out, uint64_t bytes);

/* A percentage, 5 columns wide. */
void kf_text_add_share_column(kf_text *out, uint64_t part, uint64_t whole);

#endif
