/* probe_in_process quick|as-needed|full|amd [THREADS]: uses the library as a program would. Each thread
 * prints one line: seconds, state, doubts, whether the driver was asked, and ORDINAL=UUID for each GPU. */
#include <kernfit/machine.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MAX_THREADS = 16 };

typedef struct job {
    pthread_t thread;
    kf_probe_options options;
    kf_machine *machine;
    kf_error error;
    double seconds;
} job;

static void *probe(void *argument) {
    job *work = argument;
    struct timespec start;
    struct timespec end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    kf_machine_probe(&work->options, &work->machine, &work->error);
    clock_gettime(CLOCK_MONOTONIC, &end);
    work->seconds = (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) / 1e9;
    return NULL;
}

static void print(const job *work) {
    const kf_machine *machine = work->machine;
    if (!machine) {
        puts(work->error.message);
        return;
    }
    printf("%.6f %s %u %d", work->seconds, kf_machine_state_name(machine->state), (unsigned)machine->doubts,
           machine->asked_driver);
    for (size_t i = 0; i < machine->device_count; i++)
        printf(" %d=%s", (int)kf_machine_device(machine, i)->ordinal, kf_machine_device(machine, i)->uuid);
    puts("");
}

int main(int argc, char **argv) {
    static job jobs[MAX_THREADS];
    const int count = argc > 2 ? atoi(argv[2]) : 1;
    if (argc < 2 || count < 1 || count > MAX_THREADS)
        return 2;
    for (int i = 0; i < count; i++) {
        jobs[i].options = (kf_probe_options){
            .struct_size = sizeof(kf_probe_options),
            .ask_driver_on = strcmp(argv[1], "as-needed") == 0 ? KF_DOUBT_ANY : 0,
            .full = strcmp(argv[1], "full") == 0,
            .system_root = getenv("KERNFIT_SYSTEM_ROOT"),
            .include_amd = strcmp(argv[1], "amd") == 0,
        };
        if (i > 0 && pthread_create(&jobs[i].thread, NULL, probe, &jobs[i]) != 0)
            return 2;
    }
    probe(&jobs[0]);
    for (int i = 0; i < count; i++) {
        if (i > 0)
            pthread_join(jobs[i].thread, NULL);
        print(&jobs[i]);
        kf_machine_free(jobs[i].machine);
    }
    return 0;
}
