#include "commands.h"
#include "interruption.h"
#include "system.h"

int main(int argc, char **argv) {
    kf_exit_when_memory_runs_out();
    prepare_process(argc, argv);
    return run_guarded(run_command, argc - 1, argv + 1);
}
