#include "interruption.h"

#ifdef _WIN32

#include "base/windows.h"
#include "progress.h"
#include "tree/leftovers.h"

/* Windows calls this on a thread of its own, for Ctrl+C and a closed window, and then ends the process. */
static BOOL WINAPI clean_up(DWORD event) {
    (void)event;
    kf_remove_leftovers();
    end_progress();
    return FALSE;
}

void watch_for_interruption(void) {
    SetConsoleCtrlHandler(clean_up, TRUE);
}

void stop_watching(void) {
    SetConsoleCtrlHandler(clean_up, FALSE);
}

#endif
