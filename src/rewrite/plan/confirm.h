/* Holds a written binary, read back like any other, against the plan that it came from. */
#ifndef KF_REWRITE_PLAN_CONFIRM_H
#define KF_REWRITE_PLAN_CONFIRM_H

#include "rewrite/elf/elf_tables.h"

/* The module of `written` that one of `plan` became; SIZE_MAX when there is none. */
size_t kf_written_module(const kf_plan *plan, size_t module, const kf_plan *written);

/* Each module has its role, and starts with the images that were to stay, in order and byte for byte. */
kf_status kf_confirm_images(const kf_plan *plan, const kf_plan *written, kf_error *error);

/* Each wrapper points to the module that it did. */
kf_status kf_confirm_wrappers(const kf_host_elf *old, const kf_host_elf *written, kf_error *error);

#endif
