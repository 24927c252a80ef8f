/* A program that uses the driver as CUDA's runtime does. Its arguments are steps:
 *
 *     open:NAME       dlopen
 *     start           cuInit, and a context
 *     kernel:N:NAME   a kernel from module N of the library that was opened last
 *     heap:N:NAME     the same from a copy of that module
 *     launch:COUNT    that kernel, if there is one
 *     threads:COUNT   the same on each of four threads
 *     graph, wait, fork, kill
 *     check           exit 1 if a step has failed
 */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef int call();

static void *driver, *library, *kernel;
static int failed;

static call *exported(const char *name) {
    return (call *)dlsym(driver, name);
}

static call *looked_up(const char *name) {
    call *look_up = NULL;
    call *function = NULL;
    exported("cuGetProcAddress_v2")("cuGetProcAddress", &look_up);
    look_up(name, &function);
    return function;
}

static int start(void) {
    void *context;
    driver = dlopen("libcuda.so.1", RTLD_NOW);
    return !driver || looked_up("cuInit")(0) || exported("cuDevicePrimaryCtxRetain")(&context, 0) ||
           exported("cuCtxPushCurrent_v2")(context);
}

static int get_kernel(const char *words, int copies) {
    const void **image = (const void **)dlsym(library, "wrappers") + 3 * atoi(words);
    if (copies) {
        const size_t size = 16 + ((const size_t *)image[1])[1];
        image = memcpy(malloc(size), image[1], size);
    }
    void *code;
    const int error = looked_up("cuLibraryLoadData")(&code, image) ||
                      looked_up("cuLibraryGetKernel")(&kernel, code, strchr(words, ':') + 1);
    kernel = error ? NULL : kernel;
    return error;
}

static void *launch(void *count) {
    call *function = looked_up("cuLaunchKernel");
    for (int left = atoi(count); kernel && left > 0; left--) {
        unsigned sum = 0;
        if (function(kernel, 1, 2, 4, 8, 16, 32, 64, NULL, NULL, &sum))
            failed = 1;
        if (sum != 127)
            abort();
    }
    return NULL;
}

static void on_threads(char *count) {
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, launch, count);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

int main(int count, char **steps) {
    for (int i = 1; i < count; i++) {
        const char *step = strsep(&steps[i], ":");
        if (!strcmp(step, "open"))
            failed |= !(library = dlopen(steps[i], RTLD_NOW));
        else if (!strcmp(step, "start"))
            failed |= start();
        else if (!strcmp(step, "kernel") || !strcmp(step, "heap"))
            failed |= get_kernel(steps[i], *step == 'h');
        else if (!strcmp(step, "launch"))
            launch(steps[i]);
        else if (!strcmp(step, "threads"))
            on_threads(steps[i]);
        else if (!strcmp(step, "graph") || !strcmp(step, "wait"))
            failed |= looked_up(*step == 'g' ? "cuGraphLaunch" : "cuCtxSynchronize")();
        else if (!strcmp(step, "fork") && fork())
            wait(NULL);
        else if (!strcmp(step, "kill"))
            raise(SIGKILL);
        else if (!strcmp(step, "check") && failed)
            return 1;
    }
    return 0;
}
