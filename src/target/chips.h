/* GPUs as the PCI bus and lspci know them: by chip and by device ID. */
#ifndef KF_TARGET_CHIPS_H
#define KF_TARGET_CHIPS_H

#include <kernfit/target.h>

/* Reads "NVIDIA Corporation GA102 [GeForce RTX 3090] (rev a1)" or "Navi 21 [Radeon RX 6800/6800 XT]". The
 * chip decides, since one name may cover several. */
bool kf_parse_lspci_name(const char *text, kf_gpu *gpu);

/* The capability behind one of NVIDIA's PCI device IDs, from Turing on; 0 when it is not known. */
int kf_capability_of_pci_device(unsigned device);

/* The processor of one of AMD's chips, as lspci or the kernel names it; 0 when it is not known. */
int kf_amd_processor_of_chip(const char *name);

/* "MI210" for one of AMD's PCI device IDs; NULL for what is no Instinct that the table has. */
const char *kf_instinct_of_pci_device(unsigned device);

/* That name, or else the GPU's processor, such as "gfx1100"; NULL when neither is known. */
const char *kf_amd_gpu_of_pci_device(unsigned device);

#endif
