/* The steps of one probe, and the evidence that they share. */
#ifndef KF_MACHINE_PROBE_H
#define KF_MACHINE_PROBE_H

#include "machine/libcuda.h"
#include "machine/machine.h"
#include "machine/nvml.h"
#include "machine/system.h"

#include <string.h>

typedef struct kf_probe {
    kf_probe_options options;    /* system_root is never NULL */
    const char *visible_devices; /* the variable; NULL when it is not set */
    bool exiting;
    kf_platform system;
    kf_pci_cards cards; /* read only where they can matter */
    kf_libcuda cuda;
    char link_name_stub[KF_PATH_SIZE]; /* a stub that is found as libcuda.so beside a true driver; may be
                                          empty */
    kf_nvml_view nvml;
    kf_machine_record *machine;
} kf_probe;

/* Each sets the state and the GPUs: the first from NVML's view, the second by calling cuInit. */
kf_status kf_probe_predict(kf_probe *probe, kf_error *error);
kf_status kf_probe_ask_driver(kf_probe *probe, kf_error *error);

/* Reads every attribute of the driver's `device`, and the specs that follow from them. */
void kf_probe_read_specs(const kf_libcuda *cuda, int device, kf_device_record *record);

/* Writes the cause and the fix of the state. */
void kf_probe_diagnose(kf_probe *probe);

/* Writes them on WSL2, a Jetson or Windows. False where those of a desktop Linux will do. */
bool kf_probe_explain_platform(kf_probe *probe);

/* Comes last, since it may replace the state, the cause and the fix. */
kf_status kf_probe_add_amd(kf_probe *probe, kf_error *error);

/* A card of this vendor; NULL when there is none. One that NVIDIA's driver does not hold is preferred. */
static inline const kf_pci_card *kf_probe_find_card(const kf_probe *probe, unsigned vendor) {
    const kf_pci_card *found = NULL;
    for (const kf_pci_card *card = probe->cards.items; card < probe->cards.items + probe->cards.count; card++)
        if (card->vendor == vendor && (!found || strcmp(found->driver, "nvidia") == 0))
            found = card;
    return found;
}

/* Whether libcuda sits in a folder of the forward-compatibility package. */
static inline bool kf_probe_has_compat_library(const kf_probe *probe) {
    return strstr(probe->cuda.library.path, "/compat") != NULL;
}

#endif
