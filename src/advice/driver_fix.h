/* The change of driver that a GPU needs, as every command words it. Each text starts with a small letter. */
#ifndef KF_ADVICE_DRIVER_FIX_H
#define KF_ADVICE_DRIVER_FIX_H

#include "base/text.h"

#include <kernfit/target.h>

/* "update the driver to R560 (CUDA 12.6) or newer, ...", and how far one may go with this GPU. */
void kf_text_add_newer_driver(kf_text *text, kf_target gpu, int cuda);

/* "go back to driver R580 (CUDA 13.0)." */
void kf_text_add_older_driver(kf_text *text, kf_target gpu);

#endif
