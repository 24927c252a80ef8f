/* Targets that run whole commands in this process, down to their reports. */
#include "fuzz.h"

#include "../cli/commands.h"

#include <fcntl.h>
#include <getopt.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define GPUS " --gpu 6.1,8.0,9.0,gfx90a --driver 12.2"

enum { MAX_WORDS = 24, TAR_BLOCK = 512, TAR_CHECKSUM_AT = 148, TAR_MAGIC_AT = 257 };

static void expect_no_injected_markup(void) {
    FILE *page = fopen("page.html", "r");
    char *text = NULL;
    const ssize_t size = page ? getdelim(&text, &(size_t){0}, '\0', page) : 0;
    if (size > 0) {
        expect_harmless(text, (size_t)size);
        EXPECT(!strstr(text, "<script")); /* which the seeds have in their names */
    }
    free(text);
    EXPECT(!page || (fclose(page) == 0 && remove("page.html") == 0));
}

/* Runs a command line, whose words hold no spaces, with "input" as its standard input too. */
static void run(const char *line) {
    char *words[MAX_WORDS];
    int count = 0;
    char *copy = strdup(line);
    for (char *rest = copy; (words[count] = strsep(&rest, " ")); count++)
        if (strcmp(words[count], "DEMO") == 0)
            words[count] = KF_DEMO_BINARY;
    const int input = open("input", O_RDONLY);
    EXPECT(dup2(input, STDIN_FILENO) == STDIN_FILENO && close(input) == 0);
    FILE *const usual[] = {stdout, stderr};
    char *texts[2];
    size_t sizes[2];
    stdout = open_memstream(&texts[0], &sizes[0]);
    stderr = open_memstream(&texts[1], &sizes[1]);
    EXPECT(count > 0 && words[0]);
    optind = 0;
    const int status = run_command(count, words);
    fclose(stdout);
    fclose(stderr);
    stdout = usual[0];
    stderr = usual[1];

    EXPECT(status >= 0 && status <= 2 && sizes[0] + sizes[1] > 0);
    EXPECT(strncmp(texts[1], "kernfit: check does", 19) != 0);
    if (sizes[0] && strstr(line, "--json")) {
        json_t *report = json_loadb(texts[0], sizes[0], JSON_REJECT_DUPLICATES, NULL);
        EXPECT(report);
        json_decref(report);
    }
    for (int i = 0; i < 2; i++) {
        expect_harmless(texts[i], sizes[i]);
        free(texts[i]);
    }
    expect_no_injected_markup();
    free(copy);
}

static void run_each(const uint8_t *bytes, size_t size, const char *const *lines) {
    fuzz_write("input", bytes, size);
    while (*lines)
        run(*lines++);
}

#define RUN_EACH(bytes, size, ...) run_each(bytes, size, (const char *const[]){__VA_ARGS__, NULL})

/* A thin library would lead to files that are not the fuzzer's. */
static bool names_other_files(const uint8_t *bytes, size_t size) {
    return size > 8 && memcmp(bytes, "!<thin>", 7) == 0 &&
           (memmem(bytes, size, "..", 2) || memmem(bytes, size, "//", 2) || memmem(bytes, size, "#1/", 3));
}

void fuzz_pipeline(const uint8_t *bytes, size_t size) {
    if (!names_other_files(bytes, size))
        RUN_EACH(bytes, size, "check input --modules --html page.html" GPUS,
                 "check - --modules --json --kernel k*l" GPUS, "inspect input --images --kernels --deep",
                 size % 4 ? "check input --gpu 8.6 --strict" : "inspect input --images --kernels --json");
}

void fuzz_binary_and_pipeline(const uint8_t *bytes, size_t size) {
    fuzz_binary(bytes, size);
    if (!names_other_files(bytes, size))
        RUN_EACH(bytes, size, "check input --deep" GPUS, "check input --kernel t" GPUS,
                 "inspect input --kernels --deep", "inspect input --templates", "check input --max-size 200");
}

/* A mutation of a tar header would otherwise end at its checksum. */
static void mend_tar_checksums(char *bytes, size_t size) {
    for (char *header = bytes; header + TAR_BLOCK <= bytes + size; header += TAR_BLOCK) {
        if (memcmp(header + TAR_MAGIC_AT, "ustar", 5) != 0)
            continue;
        memset(header + TAR_CHECKSUM_AT, ' ', 8);
        unsigned sum = 0;
        for (size_t i = 0; i < TAR_BLOCK; i++)
            sum += (unsigned char)header[i];
        snprintf(header + TAR_CHECKSUM_AT, 7, "%06o", sum & 0777777);
    }
}

void fuzz_archive(const uint8_t *bytes, size_t size) {
    char *mended = fuzz_text(bytes, size);
    mend_tar_checksums(mended, size);
    if (!names_other_files(bytes, size))
        RUN_EACH((uint8_t *)mended, size, "check input --gpu 8.0 --exclude skipped*",
                 "check - --gpu 9.0 --json", "doctor input --gpu 8.0 --driver 535 --json");
    free(mended);
}

void fuzz_fleet(const uint8_t *bytes, size_t size) {
    RUN_EACH(bytes, size, "check --targets sm_80 --fleet input --html page.html",
             "check --targets sm_80,compute_80 --toolkit 12.2 --fleet input --json");
}

void fuzz_baseline(const uint8_t *bytes, size_t size) {
    RUN_EACH(bytes, size, "check DEMO --baseline input --html page.html",
             "check DEMO --baseline input --json", "inspect DEMO --baseline input --html page.html");
}

void fuzz_expect(const uint8_t *bytes, size_t size) {
    RUN_EACH(bytes, size, "check DEMO --expect input --gpu 6.1,9.0 --html page.html");
}

void fuzz_explain(const uint8_t *bytes, size_t size) {
    RUN_EACH(bytes, size, "explain - --json", "explain - --gpu 6.1");
}

/* The input is PyTorch's library, its metadata, and its list of other builds. */
/* Its first bytes choose the reader, so that each spends its time on its own seeds. */
void fuzz_lock(const uint8_t *bytes, size_t size) {
    static const char *const kinds[][2] = {{"version =", "uv.lock"},
                                           {"version:", "pixi.lock"},
                                           {"lock-", "pylock.toml"},
                                           {"[project", "demo.toml"},
                                           {"", "poetry.lock"}};
    size_t kind = 0;
    while (size < strlen(kinds[kind][0]) ||
           (*kinds[kind][0] && memcmp(bytes, kinds[kind][0], strlen(kinds[kind][0])) != 0))
        kind++;
    char lines[2][80];
    snprintf(lines[0], sizeof *lines, "doctor %s --gpu 7.0 --driver 12.2 --json",
             fuzz_write(kinds[kind][1], bytes, size));
    snprintf(lines[1], sizeof *lines, "doctor %s --gpu 8.0 --extra gpu", kinds[kind][1]);
    RUN_EACH(bytes, size, lines[0], lines[1]);
    remove(kinds[kind][1]);
}

void fuzz_requirements(const uint8_t *bytes, size_t size) {
    RUN_EACH(bytes, size, "doctor - --gpu 7.0 --driver 12.2 --json");
}

void fuzz_catalogue(const uint8_t *bytes, size_t size) {
    static const char wanted[] = "torch\ntorchvision\njax[cuda12]\nsolver==1\n";
    fuzz_write("wanted.txt", wanted, strlen(wanted));
    setenv("KERNFIT_DATA", "input", 1);
    RUN_EACH(bytes, size, "doctor wanted.txt --gpu 7.0,8.0 --driver 12.2",
             "pick torch torchvision --gpu 6.1,12.0 --python-version 3.12 --json");
    unsetenv("KERNFIT_DATA");
}

void fuzz_doctor(const uint8_t *bytes, size_t size) {
    static const char record[] = "torch/libtorch_cuda.so,sha256=a,1\n";
    static const char *const folders[] = {"torch", "torch/cuda", "torch-2.9.0.dist-info"};
    static const char *const files[] = {"torch/libtorch_cuda.so", "torch/version.py",
                                        "torch/cuda/__init__.py", "torch-2.9.0.dist-info/METADATA"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
        mkdir(folders[i], 0700);
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        fuzz_write(files[i], bytes, size);
    fuzz_write("torch-2.9.0.dist-info/RECORD", record, strlen(record));
    if (!names_other_files(bytes, size))
        RUN_EACH(bytes, size, "doctor . --gpu 8.0 --json", "doctor torch --gpu 6.1 --driver 12.2");
}
