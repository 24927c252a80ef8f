#ifndef KF_REPORT_FLAGS_H
#define KF_REPORT_FLAGS_H

#include "advice/flags.h"
#include "report/json.h"

/* "flags" holds the spelling for `tool`, and "for" that of every tool. */
json_t *kf_flags_json(const kf_flags *flags, kf_tool tool);

#endif
