/* How a kf_machine is stored: one block with no pointers, so that it can pass through a pipe. */
#ifndef KF_MACHINE_MACHINE_H
#define KF_MACHINE_MACHINE_H

#include <kernfit/machine.h>

enum {
    KF_MAX_DEVICES = 128,
    KF_ATTRIBUTE_LIMIT = 512, /* CUDA 13.0 numbers its attributes up to 147 */
};

/* For printf, with the domain, bus and device. */
#define KF_PCI_FORMAT "%04x:%02x:%02x.0"

typedef struct kf_device_record {
    kf_device specs;
    int32_t attributes[KF_ATTRIBUTE_LIMIT];
    bool has_attribute[KF_ATTRIBUTE_LIMIT];
    int8_t peer_access[KF_MAX_DEVICES];
} kf_device_record;

typedef struct kf_machine_record {
    kf_machine summary;
    char amd_hider[sizeof "ROCR_VISIBLE_DEVICES"]; /* the variable that hides all of AMD's GPUs; may be empty
                                                    */
    kf_device_record devices[];
} kf_machine_record;

/* For a machine in the state KF_MACHINE_HIDDEN, the variable that hides its GPUs. */
static inline const char *kf_hiding_variable(const kf_machine *machine) {
    const char *of_amd = ((const kf_machine_record *)machine)->amd_hider;
    return *of_amd ? of_amd : "CUDA_VISIBLE_DEVICES";
}

static inline size_t kf_machine_record_size(size_t device_count) {
    return sizeof(kf_machine_record) + device_count * sizeof(kf_device_record);
}

/* kf_machine_probe without AMD's GPUs, so that a program which calls only this does not link their code. */
kf_status kf_machine_probe_nvidia(const kf_probe_options *options, kf_machine **machine, kf_error *error);

/* kf_machine_probe for a process that ends next, and so need not spend milliseconds shutting NVML down. */
kf_status kf_machine_probe_before_exit(const kf_probe_options *options, kf_machine **machine,
                                       kf_error *error);

/* Makes everything absent. */
void kf_device_clear(kf_device *device);

/* Adds a GPU, with no attributes yet, to a record that may move. */
kf_status kf_machine_add_device(kf_machine_record **machine, const kf_device *specs, kf_error *error);

#endif
