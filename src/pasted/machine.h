/* The machine that a bug report shows. */
#ifndef KF_PASTED_MACHINE_H
#define KF_PASTED_MACHINE_H

#include "pasted/clues.h"
#include "survey/setups.h"

typedef struct kf_pasted {
    kf_setups setups; /* each model once, in the order of the text, with the driver and the processor */
    kf_driver driver; /* all zeros when the text gives none; it may give one without any GPU */
    kf_host_processor processor;
    kf_error unread;   /* why a GPU's name could not be read, if it is not among `setups`; else KF_OK */
    const char *state; /* from a complaint of nvidia-smi, as kf_machine_state_name spells it; may be NULL */
} kf_pasted;

/* Finds the reports of the tools in clues.h, whatever stands around them, and takes them all for one machine.
 */
kf_pasted kf_pasted_read(kf_pool *pool, const char *text);

#endif
