#include "fuzz.h"

#include "base/array.h"
#include "support/memory.h"

#include <ftw.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

static const struct {
    const char *name;
    fuzz_target *run;
} targets[] = {
    {"archive", fuzz_archive},
    {"baseline", fuzz_baseline},
    {"binary", fuzz_binary},
    {"catalogue", fuzz_catalogue},
    {"demangle", fuzz_demangle},
    {"doctor", fuzz_doctor},
    {"embedded", fuzz_binary_and_pipeline},
    {"entries", fuzz_binary_and_pipeline},
    {"expect", fuzz_expect},
    {"explain", fuzz_explain},
    {"fleet", fuzz_fleet},
    {"kpack", fuzz_binary},
    {"libraries", fuzz_libraries},
    {"lock", fuzz_lock},
    {"lzo", fuzz_lzo},
    {"names", fuzz_names},
    {"offers", fuzz_offers},
    {"packages", fuzz_packages},
    {"pasted", fuzz_pasted},
    {"payload", fuzz_archive},
    {"pipeline", fuzz_pipeline},
    {"requirements", fuzz_requirements},
    {"slim", fuzz_slim},
    {"squashfs", fuzz_archive},
    {"watch", fuzz_watch},
};

const fuzz_setup fuzz_setups[FUZZ_SETUP_COUNT] = {
    {.gpu.target = {.kind = KF_CODE_SASS, .arch = 61}, .driver.cuda = 11040},
    {.gpu.target = {.kind = KF_CODE_SASS, .arch = 80}},
    {.gpu.target = {.kind = KF_CODE_SASS, .arch = 86}, .driver = {.cuda = 12040, .force_jit = true}},
    {.gpu.target = {.kind = KF_CODE_SASS, .arch = 90}, .driver.cuda = 12020},
    {.gpu.target = {.kind = KF_CODE_SASS, .arch = 120}, .driver.cuda = 13000},
    {.gpu.target = {.kind = KF_CODE_AMD, .arch = 0x90a}},
};

static fuzz_target *chosen;
static char folder[4096];
static locale_t utf8;

void fuzz_fail(const char *file, int line, const char *condition) {
    dprintf(STDERR_FILENO, "%s:%d: expected %s\n", file, line, condition);
    abort();
}

const char *fuzz_write(const char *name, const void *bytes, size_t size) {
    FILE *file = fopen(name, "wb");
    EXPECT(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
    return name;
}

char *fuzz_text(const uint8_t *bytes, size_t size) {
    char *text = calloc(size + 1, 1);
    EXPECT(text);
    return memcpy(text, bytes, size);
}

/* By libc's decoder, since ours is under test. */
void expect_harmless(const char *text, size_t size) {
    const locale_t before = uselocale(utf8);
    for (size_t at = 0, length; at < size; at += length) {
        wchar_t code = (unsigned char)text[at];
        length = code < 0x80 ? 1 : mbrtowc(&code, text + at, size - at, &(mbstate_t){0});
        EXPECT(length <= 4 && (code == '\n' || !iswcntrl((wint_t)code)));
    }
    uselocale(before);
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *where) {
    (void)about, (void)kind, (void)where;
    return remove(path);
}

static void remove_folder(void) {
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

int LLVMFuzzerInitialize(int *count, char ***arguments) {
    (void)count, (void)arguments;
    const char *name = getenv("KERNFIT_FUZZ_TARGET");
    for (size_t i = 0; i < KF_COUNT(targets); i++)
        if (!name)
            puts(targets[i].name);
        else if (strcmp(name, targets[i].name) == 0)
            chosen = targets[i].run;
    if (!chosen)
        exit(name ? EXIT_FAILURE : EXIT_SUCCESS);
    snprintf(folder, sizeof folder, "%s/kernfit-fuzz-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    kf_exit_when_memory_runs_out();
    utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    EXPECT(utf8 && mkdtemp(folder) && chdir(folder) == 0 && atexit(remove_folder) == 0);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    chosen(bytes, size);
    return 0;
}
