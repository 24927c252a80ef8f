/* The processor of the machine that holds a GPU. */
#ifndef KF_TARGET_HOST_H
#define KF_TARGET_HOST_H

#include <stdint.h>

typedef enum kf_host_processor { KF_HOST_UNKNOWN, KF_HOST_X86_64, KF_HOST_AARCH64 } kf_host_processor;

/* Reads all of x86_64, x86-64, amd64, aarch64 or arm64. Anything else, and NULL, is KF_HOST_UNKNOWN. */
kf_host_processor kf_host_processor_parse(const char *text);

/* "x86_64" or "aarch64", as uname prints them; NULL when it is unknown. */
const char *kf_host_processor_name(kf_host_processor processor);

/* From the machine field of an ELF or a PE header, whose numbers do not overlap. */
kf_host_processor kf_processor_of_machine(uint16_t machine);

/* The one that this program was built for. */
kf_host_processor kf_this_host_processor(void);

#endif
