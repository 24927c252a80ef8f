#include "rewrite/repair/compile_cache.h"

#include "formats/binary.h"
#include "rewrite/piece_writer.h"
#include "support/process.h"

#include <sha2.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MESSAGE_SHOWN = 600 };

const char *kf_cache_folder(kf_pool *pool) {
    static const char *const places[][2] = {
        {"KERNFIT_CACHE", ""},
        {"XDG_CACHE_HOME", "/kernfit"},
        {KF_ON_WINDOWS ? "LOCALAPPDATA" : "HOME", KF_ON_WINDOWS ? "/kernfit/cache" : "/.cache/kernfit"}};
    for (size_t i = 0; i < KF_COUNT(places); i++) {
        const char *base = getenv(places[i][0]);
        if (base && *base)
            return kf_compose(pool, "%s%s%s", *base == '-' ? "./" : "", base, places[i][1]);
    }
    return NULL;
}

kf_status kf_compilation_find_key(kf_compilation *job, const kf_toolchain *toolchain, kf_error *error) {
    SHA2_CTX hash;
    SHA256Init(&hash);
    const uint64_t identity[] = {(uint64_t)toolchain->version, toolchain->size, job->command.count,
                                 job->input_count};
    SHA256Update(&hash, (const uint8_t *)identity, sizeof identity);
    for (size_t i = 1; i < job->command.count; i++)
        SHA256Update(&hash, (const uint8_t *)job->command.items[i], strlen(job->command.items[i]) + 1);
    for (size_t i = 0; i < job->input_count; i++) {
        kf_view bytes;
        KF_TRY(kf_view_open(job->inputs[i], 0, job->inputs[i].size, "an image", &bytes, error));
        SHA256Update(&hash, (const uint8_t *)&job->inputs[i].size, sizeof job->inputs[i].size);
        SHA256Update(&hash, bytes.bytes, bytes.size);
        kf_view_close(&bytes);
    }
    SHA256End(&hash, job->key);
    return KF_OK;
}

char *kf_cached_path(const char *folder, const char *key) {
    kf_text path = {0};
    kf_text_add(&path, "%s/%s.cubin", folder, key);
    return kf_text_take(&path);
}

static bool is_cubin(const char *path) {
    kf_binary *binary = NULL;
    const bool is_whole = path && kf_binary_open(path, &binary, NULL) == KF_OK &&
                          binary->contents.info.format == KF_FORMAT_CUBIN;
    kf_binary_close(binary);
    return is_whole;
}

bool kf_is_cached(const char *folder, const char *key) {
    char *path = kf_cached_path(folder, key);
    const bool found = is_cubin(path);
    free(path);
    return found;
}

/* The program's messages on one line, without the names of our temporary files. */
static kf_status refuse_with_messages(const char *program, const char *stem, const char *messages,
                                      int exit_status, kf_error *error) {
    kf_text shown = {0};
    while (*messages && shown.size < MESSAGE_SHOWN) {
        const char *name = strstr(messages, stem);
        const size_t line = strcspn(messages, "\n");
        const size_t skipped =
            name && name < messages + line ? (size_t)(name - messages) + strcspn(name, " \n") : 0;
        const char *start = messages + skipped + strspn(messages + skipped, " ");
        kf_text_add(&shown, "%s%.*s", shown.size ? " | " : ": ",
                    (int)KF_MIN(strcspn(start, "\n"), MESSAGE_SHOWN), start);
        messages += line + strspn(messages + line, "\n");
    }
    const kf_status status =
        shown.failed      ? KF_FAIL_MEMORY(error)
        : exit_status < 0 ? KF_REFUSE(error, "%s was ended by signal %d%s", kf_file_name(program),
                                      -exit_status, kf_text_string(&shown))
                          : KF_REFUSE(error, "%s failed%s", kf_file_name(program), kf_text_string(&shown));
    kf_text_free(&shown);
    return status;
}

/* The inputs and the output are staged files, so that an interruption removes them. */
static kf_status run(kf_pool *pool, const kf_compilation *job, const char *folder, kf_staged_file *files,
                     kf_error *error) {
    static atomic_uint serial;
    const char *stem = kf_compose(pool, "work-%.8s-%ld-%u", job->key, (long)getpid(), serial++);
    kf_words arguments = {0};
    for (size_t i = 0; i < job->command.count; i++)
        KF_APPEND(pool, arguments, job->command.items[i]);
    for (size_t i = 0; i <= job->input_count; i++) {
        const bool is_output = i == job->input_count;
        kf_range unused;
        files[i].path =
            kf_compose(pool, "%s/%s-%zu%s", folder, stem, i, is_output ? ".cubin" : job->input_suffix);
        files[i].is_direct = true;
        KF_TRY(kf_store_range(kf_staged_store, &files[i], is_output ? (kf_range){0} : job->inputs[i], &unused,
                              error));
        if (is_output)
            KF_APPEND(pool, arguments, "-o");
        KF_APPEND(pool, arguments, files[i].path);
    }
    KF_APPEND(pool, arguments, NULL);
    char *cached = kf_cached_path(folder, job->key);
    const char *output = files[job->input_count].path;
    kf_text messages = {0};
    int exit_status = 0;
    kf_status status = cached ? kf_run_program(arguments.items, true, &messages, &exit_status, error)
                              : KF_FAIL_MEMORY(error);
    if (status == KF_OK && (exit_status || !is_cubin(output)))
        status =
            refuse_with_messages(job->command.items[0], stem, kf_text_string(&messages), exit_status, error);
    if (status == KF_OK)
        status = kf_publish(output, cached, NULL, error);
    kf_text_free(&messages);
    free(cached);
    return status;
}

kf_status kf_compilation_run(const kf_compilation *job, const char *folder, kf_error *error) {
    kf_pool pool = {0};
    kf_staged_file *files = kf_pool_allocate(&pool, (job->input_count + 1) * sizeof *files);
    kf_status status = files ? kf_make_folders(folder, error) : KF_FAIL_MEMORY(error);
    if (status == KF_OK)
        status = run(&pool, job, folder, files, error);
    if (status == KF_ERROR_IO)
        kf_error_prefix(error, "in the cache %s, which KERNFIT_CACHE moves", folder);
    for (size_t i = 0; files && i <= job->input_count; i++)
        kf_staged_close(&files[i]);
    kf_pool_free(&pool);
    return status;
}
