/* Before the first launch: can this program's own device code run here?
 *
 *     static const char here = 0;
 *     char why[512];
 *     int device = kf_usable_device(&here, why, sizeof why);
 *     if (device >= 0)
 *         cudaSetDevice(device);
 *     else
 *         fprintf(stderr, "Using the CPU. %s\n", why);
 *
 * An `address` is that of any function or static object in the executable or shared library to be judged.
 * On Windows, take it inside that binary, since another one may have a stub of its own for a function.
 * Its device code is read from memory, so the file may be stripped or gone. The calls keep no state, and any
 * thread may make them. With NULL for the address, expected gaps do not count.
 */
#ifndef KERNFIT_STARTUP_H
#define KERNFIT_STARTUP_H

#include <kernfit/machine.h>
#include <kernfit/verdict.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The CUDA ordinal of the first visible GPU on which the binary at `address` is native or jit; with NULL,
 * on which every loaded binary is. Otherwise -1, also when there is no device code to judge. `why`, which
 * may be NULL, receives the reason for -1, and else an empty string. Creates no context, and calls cuInit
 * only where the quick probe cannot decide. */
KF_API int kf_usable_device(const void *address, char *why, size_t why_size);

/* A static library shares its binary with the application's kernels. To ask only about its own, put
 * KF_MODULE_OF(solver); in a header that each of its CUDA files includes, and call
 *
 *     kf_usable_device_for(KF_MODULES(solver), why, sizeof why);
 *
 * That needs nvcc and an ELF system; otherwise the whole binary is judged. So is all the relocatable code of
 * a binary, if the library has any, since the driver loads that as one module. */
KF_API int kf_usable_device_for(const void *const *modules, size_t count, char *why, size_t why_size);

/* Names that end in an underscore are private. Each file adds its fatbin to a section that is named after the
 * library, and the linker gives the section's bounds. The constructor keeps it from being collected. */
#if defined(__ELF__) && !defined(__CUDA_ARCH__)
#define KF_MODULES(library) kf_first_##library##_, (size_t)(kf_end_##library##_ - kf_first_##library##_)
#define KF_BOUND_(name, symbol)                                                                              \
    extern const void *const name[] __asm__(symbol) __attribute__((visibility("hidden")))
#define KF_MODULE_OF(library)                                                                                \
    KF_ENTRY_(library)                                                                                       \
    KF_BOUND_(kf_first_##library##_, "__start_kernfit_" #library);                                           \
    KF_BOUND_(kf_end_##library##_, "__stop_kernfit_" #library)
#define KF_ENTRY_FOR_(library, fatbin)                                                                       \
    __attribute__((used, section("kernfit_" #library))) static const void *kf_entry_##library##_ = fatbin;   \
    __attribute__((constructor)) static void kf_keep_##library##_(void) {                                    \
        __asm__ volatile("" : : "r"(&kf_entry_##library##_));                                                \
    }
#if defined(__NVCC__) && defined(__CUDACC__)
extern const char kf_fatbin_[] __asm__("fatbinData") __attribute__((visibility("hidden")));
#define KF_ENTRY_(library) KF_ENTRY_FOR_(library, kf_fatbin_)
#elif defined(__CUDA__)
#define KF_ENTRY_(library) KF_ENTRY_FOR_(library, 0)
#else
#define KF_ENTRY_(library)
#endif
#else
#define KF_MODULES(library) kf_whole_##library##_, kf_count_##library##_
#define KF_MODULE_OF(library)                                                                                \
    static const void *const kf_whole_##library##_[1] = {0};                                                 \
    enum { kf_count_##library##_ = sizeof kf_whole_##library##_ / sizeof(void *) }
#endif

typedef struct kf_startup_options {
    size_t struct_size;
    const kf_check_options *check; /* to ask about one kernel, be strict, or accept gaps */
    const kf_machine *machine;     /* an earlier probe to start from, which must outlive the result */
    bool accept_partial;           /* usable although some kernels will not load */
    bool refuse_jit;               /* not usable if the driver must compile PTX */
    bool never_init;               /* do not call cuInit, even if the answer is then no */
    bool confirm;                  /* load the code on each GPU that passes, as kf_try_modules does */
    const void *const *modules;    /* with the next, KF_MODULES(library); the address is then not used */
    size_t module_count;
} kf_startup_options;

typedef struct kf_startup {
    int device;  /* as kf_usable_device; with never_init, also -1 if only cuInit can tell the ordinal */
    bool on_any; /* some visible GPU is usable */
    bool on_every;
    const char *why; /* why `device` is -1; empty when it is not */
    const kf_machine *machine;
} kf_startup;

/* The answer for one GPU. */
typedef struct kf_usability {
    const kf_device *device;
    bool usable; /* under the options' policy */
    kf_verdict verdict;
    int cuda_error;          /* that a launch would give, or that the trial load gave; else 0 */
    const char *why;         /* why it is not usable; empty when it is */
    const char *binary;      /* the path of the binary that fares worst; NULL when none has device code */
    const kf_result *result; /* that binary's; likewise NULL */
} kf_usability;

/* No driver, no GPU and no device code are results. An address in no loaded binary is an error. */
KF_API kf_status kf_startup_check(const void *address, const kf_startup_options *options,
                                  kf_startup **startup, kf_error *error);

/* Accepts NULL. */
KF_API void kf_startup_free(kf_startup *startup);

/* In the order of kf_machine_device; NULL past the last. */
KF_API const kf_usability *kf_startup_gpu(const kf_startup *startup, size_t index);

/* The distinct targets compiled into the binary at `address`, or with NULL into any. Writes up to
 * `capacity` of them, and sets `count` to how many there are. Needs no driver. */
KF_API kf_status kf_compiled_targets(const void *address, kf_target *targets, size_t capacity, size_t *count,
                                     kf_error *error);

/* The modules that the binary at `address` registers with the CUDA runtime. It must stay loaded until
 * kf_binary_close. Offsets count from its lowest address. */
KF_API kf_status kf_binary_from_address(const void *address, kf_binary **binary, kf_error *error);

#ifdef __cplusplus
}
#endif

#endif
