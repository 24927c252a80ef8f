/* The calls by which CUDA's runtime reaches the driver. As in the real one, a library loads only when one of
 * its kernels is wanted. A machine's "jit_milliseconds" is the time that PTX then takes. */
#include "fake.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

FAKE_API int cuInit(unsigned flags);
FAKE_API int cuDriverGetVersion(int *version);
FAKE_API int cuModuleLoadData(void **module, const void *bytes);

enum { FATBIN_WRAPPER = 0x466243b1, NOT_FOUND = 500 };

static int load_library(const void **library, const void *const *image) {
    uint32_t magic;
    memcpy(&magic, (const void *)image, sizeof magic);
    *library = magic == FATBIN_WRAPPER ? image[1] : (const void *)image;
    return fake_enter("cuLibraryLoadData");
}

static int get_kernel(void **kernel, const void *library) {
    static _Atomic uintptr_t kernels;
    void *module;
    const int error = cuModuleLoadData(&module, library);
    if (!error)
        usleep((useconds_t)fake_number(FAKE_MACHINE, "jit_milliseconds", 0) * 1000);
    *kernel = (void *)(16 * ++kernels); /* NOLINT(performance-no-int-to-ptr) */
    return error;
}

/* It writes the sum of its sizes to its last argument, which shows that all eleven arrived. */
static int launch(void *kernel, unsigned a, unsigned b, unsigned c, unsigned d, unsigned e, unsigned f,
                  unsigned g, void *stream, void **parameters, unsigned *sum) {
    (void)kernel, (void)stream, (void)parameters;
    *sum = a + b + c + d + e + f + g;
    return (int)fake_number(FAKE_MACHINE, "cuLaunchKernel", 0);
}

static int launch_graph(void) {
    return fake_enter("cuGraphLaunch");
}

static int wait_for_all(void) {
    return fake_enter("cuCtxSynchronize");
}

FAKE_API int cuGetProcAddress_v2(const char *name, void (**function)(void)) {
    static const struct {
        const char *name;
        void (*function)(void);
    } all[] = {
        {"cuGetProcAddress", (void (*)(void))cuGetProcAddress_v2},
        {"cuDriverGetVersion", (void (*)(void))cuDriverGetVersion},
        {"cuInit", (void (*)(void))cuInit},
        {"cuLibraryLoadData", (void (*)(void))load_library},
        {"cuLibraryGetKernel", (void (*)(void))get_kernel},
        {"cuLaunchKernel", (void (*)(void))launch},
        {"cuGraphLaunch", (void (*)(void))launch_graph},
        {"cuCtxSynchronize", (void (*)(void))wait_for_all},
    };
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        if (strcmp(name, all[i].name) == 0) {
            *function = all[i].function;
            return 0;
        }
    return NOT_FOUND;
}
