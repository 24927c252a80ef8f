#ifndef KF_SCAN_REPAIR_PATH_H
#define KF_SCAN_REPAIR_PATH_H

#include "base/text.h"
#include "scan/inputs.h"

/* Adds what to name to `kernfit repair` so that it reaches the binary at `path`: the folder that it was found
 * in, or else the file, or the wheel or static library that holds it. Adds nothing for a member of any other
 * archive. */
void kf_text_add_repair_path(kf_text *text, const kf_inputs *inputs, const char *path);

#endif
