/* PTX that a binary keeps as text, beside other code. */
#ifndef KF_VERDICT_TEXT_PTX_H
#define KF_VERDICT_TEXT_PTX_H

#include "verdict/judgement.h"

/* Libraries keep small helpers as text, such as an empty kernel that tests the GPU. Such PTX fits nearly
 * every GPU, and must not make a binary pass whose other kernels do not load. In that case, and unless the
 * text has one of those kernels, this sets the fate of the text to IGNORED. */
kf_status kf_ignore_unrelated_text_ptx(kf_judgement *judgement);

bool kf_is_text_ptx(const kf_judgement *judgement, size_t module);

/* Whether the binary keeps PTX as text that fits the GPU, and that only the driver can compile. */
kf_status kf_needs_text_ptx(const kf_judgement *judgement, bool *needs);

#endif
