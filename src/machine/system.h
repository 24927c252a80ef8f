/* What the operating system shows without the driver's help. Each has its own system_*.c. `root` stands
 * for the root folder; "" for the real one. */
#ifndef KF_MACHINE_SYSTEM_H
#define KF_MACHINE_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>

typedef struct kf_platform {
    bool container, wsl, jetson, windows;
    bool has_nodes;          /* some device node of the driver exists */
    bool lacks_uvm;          /* the node that CUDA needs and NVML does not is missing */
    bool is_cut_off;         /* the device cgroup refuses the node that every user of a GPU gets */
    bool runs_mps;           /* an MPS daemon stands between CUDA and the GPUs */
    char denied_node[32];    /* a node that CUDA needs and this user cannot open; may be empty */
    char module_version[28]; /* empty when the kernel module is not loaded */
    char jetson_release[28]; /* "L4T 36.4.3"; may be empty */
    bool has_proprietary_module;
} kf_platform;

void kf_system_read(kf_platform *system, const char *root);

enum { KF_PCI_AMD = 0x1002, KF_PCI_NVIDIA = 0x10de };

typedef struct kf_pci_card {
    unsigned vendor, device;
    char address[24];
    char driver[32]; /* the kernel driver that holds it; may be empty */
} kf_pci_card;

/* No more than these are needed to explain a failure. */
typedef struct kf_pci_cards {
    kf_pci_card items[32];
    size_t count;
} kf_pci_cards;

/* The graphics and compute cards of NVIDIA and AMD. */
void kf_system_list_cards(kf_pci_cards *cards, const char *root);

#endif
