/* What is wrong with the machine, whatever is installed on it. */
#include "doctor/examination.h"

#include "advice/jetson.h"
#include "doctor/machine_faults.h"
#include "target/gpu_facts.h"
#include "target/target.h"
#include "verdict/version_bounds.h"

#include <string.h>

bool kf_driver_misses_gpu(kf_pool *pool, const kf_setup *setup, kf_finding *finding) {
    const kf_span drivers = {kf_gpu_first_driver(&setup->gpu),
                             kf_drivers_for_gpu(setup->gpu.target.arch).newest};
    const int driver = setup->driver.cuda;
    const bool is_too_old = driver < drivers.oldest;
    if (kf_target_vendor(setup->gpu.target) != KF_VENDOR_NVIDIA || !driver ||
        (!is_too_old && (!drivers.newest || driver <= drivers.newest)))
        return false;
    kf_text branch = {0};
    kf_text_add_driver_for(&branch, setup->gpu.target, is_too_old ? drivers.oldest : drivers.newest);
    *finding = (kf_finding){is_too_old ? KF_FINDING_DRIVER_TOO_OLD : KF_FINDING_MACHINE, true,
                            .message = is_too_old ? "The driver is older than the GPU."
                                                  : "The driver no longer supports this GPU."};
    finding->cure.fix =
        kf_compose(pool, is_too_old ? "Update the driver to %s or newer." : "Go back to driver %s.",
                   kf_pool_take(pool, &branch));
    return true;
}

/* This process has its own libcuda, so the probe cannot see that another has loaded the stub. */
static void check_running_driver(kf_examination *exam) {
    const kf_words *running = &exam->request->running;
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

void kf_check_machine(kf_examination *exam) {
    const kf_doctor_request *request = exam->request;
    const kf_machine *machine = request->machine;
    if (machine && (!request->setups.count || (*machine->cause && !machine->doubts))) {
        /* The cause of that state starts with the variable. */
        const bool is_hidden = machine->state == KF_MACHINE_HIDDEN;
        kf_add_finding(
            exam, NULL,
            (kf_finding){KF_FINDING_MACHINE, !request->setups.count,
                         kf_compose(exam->pool, "%s", machine->cause),
                         .cure = {*machine->fix ? kf_compose(exam->pool, "%s", machine->fix) : NULL,
                                  is_hidden ? kf_compose(exam->pool, "unset %.*s",
                                                         (int)strcspn(machine->cause, "="), machine->cause)
                                            : NULL}});
    }
    check_running_driver(exam);
    kf_finding finding;
    for (size_t i = 0; i < request->setups.count; i++)
        if (kf_driver_misses_gpu(exam->pool, &request->setups.items[i], &finding)) {
            kf_add_finding(exam, NULL, finding);
            break;
        }
}
