/* What is wrong with the machine, whatever is installed on it. */
#include "doctor/checks.h"

#include "doctor/failures.h"
#include "machine/machine.h"

#include <string.h>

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

void kf_check_machine(kf_examination *exam) {
    const kf_doctor_request *request = exam->request;
    const kf_machine *machine = request->machine;
    if (machine && (!request->setups.count || (*machine->cause && !machine->doubts))) {
        const bool is_hidden = machine->state == KF_MACHINE_HIDDEN;
        kf_add_finding(
            exam, NULL,
            (kf_finding){
                KF_FINDING_MACHINE, !request->setups.count, kf_compose(exam->pool, "%s", machine->cause),
                .cure = {*machine->fix ? kf_compose(exam->pool, "%s", machine->fix) : NULL,
                         is_hidden ? kf_step_for(exam->pool, KF_STEP_UNSET, kf_hiding_variable(machine))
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
