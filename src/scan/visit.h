/* Sends each file or member to its reader. */
#ifndef KF_SCAN_VISIT_H
#define KF_SCAN_VISIT_H

#include "scan/scan_context.h"

/* Recognises and reads what `stream` holds. Trouble with it becomes a file with an error. So this fails only
 * when the archive around it is past the limit on unpacking. */
kf_visit_function kf_visit;

#endif
