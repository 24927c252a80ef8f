#include "interruption.h"

#include "base/array.h"
#include "progress.h"
#include "tree/leftovers.h"

#include <pthread.h>
#include <signal.h>

/* Ends the watch. pthread_cancel would load libgcc, and abort if it cannot. */
#define WAKE_UP SIGUSR1

static sigset_t signals;
static pthread_t thread;
static bool watched;

static void *wait_for_signal(void *unused) {
    (void)unused;
    int number;
    sigwait(&signals, &number);
    if (number == WAKE_UP)
        return NULL;
    kf_remove_leftovers();
    end_progress();
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
    raise(number);
    return NULL;
}

void watch_for_interruption(void) {
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    sigemptyset(&signals);
    sigaddset(&signals, WAKE_UP);
    for (size_t i = 0; i < KF_COUNT(endings); i++) {
        struct sigaction action;
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) /* as under nohup */
            sigaddset(&signals, endings[i]);
    }
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    watched = pthread_create(&thread, NULL, wait_for_signal, NULL) == 0;
    if (!watched)
        pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
}

void stop_watching(void) {
    if (watched) {
        pthread_kill(thread, WAKE_UP);
        pthread_join(thread, NULL);
    }
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
}
