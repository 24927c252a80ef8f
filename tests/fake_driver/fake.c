#include "fake.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_BYTES = 1 << 20, MAX_SETTINGS = 1 << 16 };

static char description[MAX_BYTES];
static struct {
    int gpu;
    const char *key, *value;
} settings[MAX_SETTINGS];
static int setting_count, gpu_count;

/* Read once, while the loader's lock is held, so that threads need no lock of their own. */
__attribute__((constructor)) static void read_description(void) {
    const char *path = getenv("FAKE_MACHINE");
    FILE *file = path ? fopen(path, "r") : NULL;
    if (!file)
        return;
    description[fread(description, 1, sizeof description - 1, file)] = '\0';
    fclose(file);
    char *line = description;
    for (char *end; setting_count < MAX_SETTINGS && (end = strchr(line, '\n')) != NULL; line = end + 1) {
        *end = '\0';
        char *tab = strchr(line, '\t');
        if (!tab)
            continue;
        *tab = '\0';
        gpu_count += strcmp(line, "gpu") == 0;
        settings[setting_count].gpu = gpu_count - 1;
        settings[setting_count].key = line;
        settings[setting_count++].value = tab + 1;
    }
    fake_enter("load");
}

int fake_gpu_count(void) {
    return gpu_count;
}

const char *fake_text(int gpu, const char *key) {
    for (int i = setting_count - 1; i >= 0; i--)
        if (settings[i].gpu == gpu && strcmp(settings[i].key, key) == 0)
            return settings[i].value;
    return NULL;
}

long long fake_number(int gpu, const char *key, long long otherwise) {
    const char *text = fake_text(gpu, key);
    char *end = NULL;
    const long long number = text ? strtoll(text, &end, 10) : 0;
    return text && end != text ? number : otherwise;
}

/* On Windows, abort only exits. */
static void crash(void) {
#ifdef _WIN32
    __builtin_trap();
#endif
    abort();
}

int fake_enter(const char *function) {
    const char *path = getenv("FAKE_LOG");
    FILE *log = path ? fopen(path, "a") : NULL;
    if (log) {
        fprintf(log, "%s\n", function);
        fclose(log);
    }
    const char *fault = fake_text(FAKE_MACHINE, function);
    if (!fault)
        return 0;
    if (strcmp(fault, "crash") == 0)
        crash();
    if (strcmp(fault, "exit") == 0)
        _Exit(7);
    if (strcmp(fault, "hang") == 0)
        sleep(600);
    if (strcmp(fault, "print") == 0) {
        puts("a word from the driver");
        fflush(stdout);
    }
    return (int)fake_number(FAKE_MACHINE, function, 0);
}
