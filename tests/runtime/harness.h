/* What the programs of this folder share. They exit on any failure of their own. */
#ifndef KF_TESTS_HARNESS_H
#define KF_TESTS_HARNESS_H

#include <kernfit/kernfit.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), exit(3)))

/* The value of an argument "name=value", "" for a bare "name", and NULL when there is neither. */
static inline const char *setting(char **arguments, const char *name) {
    const size_t size = strlen(name);
    for (; *arguments; arguments++)
        if (strncmp(*arguments, name, size) == 0 && ((*arguments)[size] == '=' || !(*arguments)[size]))
            return *arguments + size + ((*arguments)[size] == '=');
    return NULL;
}

static inline int number_setting(char **arguments, const char *name, int otherwise) {
    const char *text = setting(arguments, name);
    return text ? (int)strtol(text, NULL, 10) : otherwise;
}

/* A file in a block of exactly its size plus `shift`, which it starts at. */
static inline kf_offer read_file(const char *path, size_t shift) {
    FILE *file = fopen(path, "rb");
    REQUIRE(file && fseek(file, 0, SEEK_END) == 0);
    const size_t size = (size_t)ftell(file);
    char *block = malloc(size + shift);
    REQUIRE(block && fseek(file, 0, SEEK_SET) == 0 && fread(block + shift, 1, size, file) == size);
    fclose(file);
    return (kf_offer){block + shift, size};
}

typedef struct job {
    pthread_t thread;
    void (*work)(char **arguments, FILE *out);
    char **arguments;
    char *output;
    size_t output_size;
} job;

static inline void *run_job(void *context) {
    job *mine = context;
    FILE *out = open_memstream(&mine->output, &mine->output_size);
    REQUIRE(out);
    mine->work(mine->arguments, out);
    REQUIRE(fclose(out) == 0);
    return NULL;
}

/* Runs `work` in the number of threads that "threads=" gives. Each writes to a stream of its own, and the
 * streams are printed in turn at the end, because threads that share stdout mix their lines. */
static inline void run_in_threads(void (*work)(char **arguments, FILE *out), char **arguments) {
    job jobs[64];
    const int count = number_setting(arguments, "threads", 1);
    REQUIRE(count >= 1 && count <= 64);
    for (int i = 0; i < count; i++) {
        jobs[i] = (job){.work = work, .arguments = arguments};
        REQUIRE(i == 0 || pthread_create(&jobs[i].thread, NULL, run_job, &jobs[i]) == 0);
    }
    run_job(&jobs[0]);
    for (int i = 0; i < count; i++) {
        REQUIRE(i == 0 || pthread_join(jobs[i].thread, NULL) == 0);
        fputs(jobs[i].output, stdout);
        free(jobs[i].output);
    }
}

#endif
