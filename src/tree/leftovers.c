#include "tree/leftovers.h"

#include "support/memory.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct kf_leftover {
    kf_leftover *older, *newer;
    char path[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Going from the newest, a folder comes after what it holds. */
static kf_leftover *newest;

int kf_leftover_make(const char *path, kf_maker *make, const void *context, kf_leftover **made) {
    kf_leftover *own = kf_allocated(calloc(1, sizeof *own + strlen(path) + 1));
    memcpy(own->path, path, strlen(path) + 1);
    pthread_mutex_lock(&lock);
    const int result = make(path, context);
    const int problem = errno;
    if (result >= 0) {
        own->older = newest;
        if (newest)
            newest->newer = own;
        newest = own;
    }
    pthread_mutex_unlock(&lock);
    if (result < 0)
        free(own);
    else if (made)
        *made = own;
    errno = problem;
    return result;
}

int kf_while_leftovers_stay(const char *path, kf_maker *action, const void *context) {
    pthread_mutex_lock(&lock);
    const int result = action(path, context);
    pthread_mutex_unlock(&lock);
    return result;
}

const char *kf_leftover_path(const kf_leftover *leftover) {
    return leftover->path;
}

static void take_off(kf_leftover *leftover) {
    *(leftover->newer ? &leftover->newer->older : &newest) = leftover->older;
    if (leftover->older)
        leftover->older->newer = leftover->newer;
    free(leftover);
}

void kf_leftover_forget(kf_leftover *leftover) {
    pthread_mutex_lock(&lock);
    take_off(leftover);
    pthread_mutex_unlock(&lock);
}

static void remove_from_disk(const kf_leftover *leftover) {
    if (unlink(leftover->path) != 0 && errno != ENOENT)
        rmdir(leftover->path);
}

void kf_remove_leftovers_in(const char *folder) {
    const size_t size = strlen(folder);
    pthread_mutex_lock(&lock);
    for (kf_leftover *each = newest, *older; each; each = older) {
        older = each->older;
        if (strncmp(each->path, folder, size) == 0 && (!each->path[size] || each->path[size] == '/')) {
            remove_from_disk(each);
            take_off(each);
        }
    }
    pthread_mutex_unlock(&lock);
}

void kf_remove_leftovers(void) {
    pthread_mutex_lock(&lock);
    for (const kf_leftover *each = newest; each; each = each->older)
        remove_from_disk(each);
}
