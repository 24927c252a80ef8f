/* The targets of an nvcc command line. */
#ifndef KF_TARGET_NVCC_FLAGS_H
#define KF_TARGET_NVCC_FLAGS_H

#include "target/target_list.h"

/* Whether the text has -arch, -code or -gencode, or the value of a -gencode. */
bool kf_has_nvcc_flags(const char *text);

/* Adds what nvcc would build, and refuses the targets that nvcc refuses. Other flags are passed over. */
kf_status kf_read_nvcc_flags(const char *text, kf_target_list *list, kf_error *error);

#endif
