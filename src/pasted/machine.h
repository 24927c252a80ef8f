/* The machine that the reports of clues.h show, in a bug report or in a fleet file. */
#ifndef KF_PASTED_MACHINE_H
#define KF_PASTED_MACHINE_H

#include "pasted/clues.h"
#include "survey/setups.h"

/* What the lines of one machine have said so far. All zeros before the first. */
typedef struct kf_shown {
    bool is_certain, promises_gpus, asks_driver;
    bool has_certain_driver; /* a tool gave it, and not a person */
    char driver[KF_CLUE_VERSION_SIZE], cuda[KF_CLUE_VERSION_SIZE];
    kf_host_processor processor;
    kf_words gpus;    /* each name once, up to one more than a machine can have */
    size_t gpu_count; /* since the latest GPU 0 */
} kf_shown;

void kf_shown_add(kf_pool *pool, kf_shown *shown, const kf_clue *clue);

/* Whether the machine also gave this name in full: nvidia-smi -L does for one that the table cut short, and
 * rocminfo gives "gfx90a:sramecc+:xnack-" after "gfx90a". */
bool kf_shown_has_whole_name(const kf_shown *shown, const char *name);

typedef struct kf_pasted {
    kf_setups setups; /* each model once, in the order of the text, with the driver and the processor */
    kf_driver driver; /* all zeros when the text gives none; it may give one without any GPU */
    kf_host_processor processor;
    kf_error unread; /* why a GPU's name could not be read, if it is not among `setups`; else KF_OK */
} kf_pasted;

/* Takes all the reports in the result of kf_plain_lines for one machine, whatever stands around them. */
kf_pasted kf_pasted_read(kf_pool *pool, const char *lines);

#endif
