#include "doctor/machine_faults.h"

#include "doctor/checks.h"
#include "doctor/failures.h"
#include "machine/machine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NCCL takes tens of MiB for each pair of GPUs that talk through the host, and Docker gives 64 in all. */
enum { LEAST_SHARED_KIB = 256 * 1024 };

bool kf_machine_has_fault(kf_pool *pool, const kf_machine *machine, kf_finding *finding) {
    const bool is_error = machine->state != KF_MACHINE_OK || !machine->device_count;
    const bool is_hidden = machine->state == KF_MACHINE_HIDDEN;
    *finding = (kf_finding){
        KF_FINDING_MACHINE, is_error, kf_pool_string(pool, machine->cause),
        .cure = {*machine->fix ? kf_pool_string(pool, machine->fix) : NULL,
                 is_hidden ? kf_step_for(pool, KF_STEP_UNSET, kf_hiding_variable(machine)) : NULL}};
    return is_error || (*machine->cause && !machine->doubts);
}

/* "shm /dev/shm tmpfs rw,size=65536k 0 0". The last mount hides the others, and one with no size has half
 * of the memory. */
static long shared_kib(kf_pool *pool, const char *system_root) {
    /* A tree reads as many bytes as a file states, and those of /proc state none. */
    FILE *mounts = fopen(kf_compose(pool, "%s/proc/mounts", system_root ? system_root : ""), "r");
    if (!mounts)
        return 0;
    long kib = 0;
    for (char line[1024]; fgets(line, sizeof line, mounts);) {
        if (!strstr(line, " /dev/shm "))
            continue;
        const char *size = strstr(line, ",size=");
        char *unit = NULL;
        kib = size ? strtol(size + strlen(",size="), &unit, 10) : 0;
        kib = unit && *unit == 'k' ? kib : 0;
    }
    fclose(mounts);
    return kib;
}

bool kf_lacks_shared_memory(kf_pool *pool, const char *system_root, kf_finding *finding) {
    const long kib = shared_kib(pool, system_root);
    *finding = (kf_finding){
        KF_FINDING_MACHINE, false,
        kf_compose(pool, "/dev/shm holds only %ld MiB, which is too little for NCCL to connect several GPUs.",
                   kib / 1024),
        .cure.fix = "Start the container with --shm-size=1g or --ipc=host. In Kubernetes, mount an emptyDir "
                    "with medium: Memory there."};
    return kib > 0 && kib < LEAST_SHARED_KIB;
}

/* This process has its own libcuda, so the probe cannot see that another has loaded the stub. */
static void check_running_driver(kf_examination *exam) {
    const kf_words *running = &exam->location->running;
    for (size_t i = 0; i < running->count; i++)
        if (strstr(running->items[i], "/stubs/libcuda.so"))
            kf_add_finding(
                exam, NULL,
                (kf_finding){
                    KF_FINDING_MACHINE, true,
                    kf_compose(exam->pool,
                               "The process has loaded %s, the toolkit's stub, in place of the driver.",
                               running->items[i]),
                    .cure.fix = "Take that folder out of LD_LIBRARY_PATH, and start the process again."});
}

static bool uses_nccl(const kf_examination *exam) {
    for (size_t p = 0; p < exam->packages.count; p++) {
        const kf_examined *examined = &exam->packages.items[p];
        for (size_t i = 0; i < examined->linkage.links.count; i++)
            if (kf_list_matches("libnccl* librccl* libtorch_cuda.so",
                                kf_file_name(examined->linkage.links.items[i].name)))
                return true;
        for (size_t i = 0; i < examined->used.count; i++)
            if (kf_list_matches("nvidia_nccl* nccl", examined->used.items[i]->name))
                return true;
    }
    return false;
}

/* A root will run in a container with a /dev/shm of its own. */
static bool needs_shared_memory(const kf_examination *exam) {
    const kf_machine *machine = exam->request->machine;
    const char *disabled = kf_setting(exam, "NCCL_SHM_DISABLE");
    return machine && machine->device_count > 1 && !kf_is_root(kf_tree_of(exam)) &&
           !(disabled && strcmp(disabled, "1") == 0) && uses_nccl(exam);
}

void kf_check_machine(kf_examination *exam) {
    const kf_doctor_request *request = exam->request;
    kf_finding finding;
    if (request->machine && kf_machine_has_fault(exam->pool, request->machine, &finding))
        kf_add_finding(exam, NULL, finding);
    check_running_driver(exam);
    for (size_t i = 0; i < request->setups.count; i++)
        if (kf_driver_misses_gpu(exam->pool, &request->setups.items[i], &finding)) {
            kf_add_finding(exam, NULL, finding);
            break;
        }
    if (needs_shared_memory(exam) && kf_lacks_shared_memory(exam->pool, request->system_root, &finding))
        kf_add_finding(exam, NULL, finding);
}
