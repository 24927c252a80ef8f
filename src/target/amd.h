/* AMD's processors and target IDs. */
#ifndef KF_TARGET_AMD_H
#define KF_TARGET_AMD_H

#include <kernfit/target.h>

/* Reads all of "gfx90a:sramecc+:xnack-" or "gfx10-3-generic". */
bool kf_amd_target_parse(const char *text, kf_target *target);

void kf_amd_target_name(kf_target target, char name[KF_TARGET_NAME_SIZE]);

/* The processor behind the low byte of a code object's e_flags. False when the table lacks it. */
bool kf_amd_target_of_machine(unsigned machine, kf_target *target);

/* The `arch` of the generic target that covers processor `arch`; 0 when none does; -1 when the table lacks
 * the processor. */
int kf_amd_generic_of(int arch);

/* The table's first processor above `arch`; 0 when there is none. */
int kf_amd_next_processor(int arch);

/* gfx90a for 9.0.10, as the kernel and HSA_OVERRIDE_GFX_VERSION count; 0 for numbers that spell no processor.
 */
int kf_amd_processor_of_version(int major, int minor, int stepping);

/* For printf, as "%x.%d.%d". */
#define KF_AMD_VERSION_PARTS(arch) (unsigned)(arch) >> 8, (arch) >> 4 & 0xf, (arch)&0xf

/* Whether a processor has so nearly the instructions of `other` that it may run its code. AMD promises none
 * of it. */
bool kf_amd_may_pass_for(int arch, int other);

bool kf_amd_has_xnack(int arch);
bool kf_amd_has_sramecc(int arch);

/* Whether HSA_XNACK=1 is enough to turn xnack on. Others also need amdgpu.noretry=0. */
bool kf_amd_switches_xnack_per_process(int arch);

/* Whether it is the GPU inside a Ryzen or an older processor. */
bool kf_amd_is_integrated(int arch);

/* "CDNA 2"; NULL when the table lacks the processor. */
const char *kf_amd_generation(int arch);

#endif
