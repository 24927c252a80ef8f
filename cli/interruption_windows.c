#include "interruption.h"

#ifdef _WIN32

#include "base/windows.h"

static SRWLOCK lock = SRWLOCK_INIT;
static const interruption *watched;

/* Windows calls this on a thread of its own, for Ctrl+C and a closed window, and then ends the process. */
static BOOL WINAPI clean_up(DWORD event) {
    (void)event;
    AcquireSRWLockExclusive(&lock);
    if (watched)
        watched->clean_up(watched->context);
    return FALSE;
}

void catch_endings(interruption *watch) {
    watched = watch;
    SetConsoleCtrlHandler(clean_up, TRUE);
}

void release_endings(void) {
    AcquireSRWLockExclusive(&lock);
    watched = NULL;
    ReleaseSRWLockExclusive(&lock);
}

#endif
