/* What the fuzz targets share. README.md lists them. */
#ifndef KF_FUZZ_H
#define KF_FUZZ_H

#include "formats/reader.h"

#include <kernfit/verdict.h>

typedef void fuzz_target(const uint8_t *bytes, size_t size);

fuzz_target fuzz_binary, fuzz_offers, fuzz_lzo;
fuzz_target fuzz_binary_and_pipeline, fuzz_pipeline, fuzz_archive, fuzz_fleet, fuzz_baseline, fuzz_expect;
fuzz_target fuzz_doctor, fuzz_explain, fuzz_slim, fuzz_watch;
fuzz_target fuzz_lock, fuzz_requirements, fuzz_catalogue;
fuzz_target fuzz_names, fuzz_pasted, fuzz_demangle, fuzz_libraries, fuzz_packages;

/* Chooses the target that KERNFIT_FUZZ_TARGET names, and moves to an empty folder. */
int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

_Noreturn void fuzz_fail(const char *file, int line, const char *condition);

#define EXPECT(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))

/* Writes a file in that folder, and returns `name`. */
const char *fuzz_write(const char *name, const void *bytes, size_t size);

/* A copy with a NUL after it, which the caller frees. */
char *fuzz_text(const uint8_t *bytes, size_t size);

/* Fails unless the text is UTF-8 with no control character but the newline. */
void expect_harmless(const char *text, size_t size);

enum { FUZZ_SETUP_COUNT = 6 };

typedef struct fuzz_setup {
    kf_gpu gpu;
    kf_driver driver;
} fuzz_setup;

extern const fuzz_setup fuzz_setups[FUZZ_SETUP_COUNT];

#endif
