/* An entry of the cache is a cubin, and then the SHA-256 of its key and that cubin. */
#include "rewrite/repair/compilation.h"

#include "formats/binary.h"
#include "rewrite/piece_writer.h"
#include "rewrite/repair/system.h"
#include "support/hash.h"
#include "support/process.h"
#include "support/temporary_file.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { ENTRY_FORMAT = 2, MESSAGE_SHOWN = 600 };

static const char *usual_folder(kf_pool *pool, const kf_system *system) {
    static const char *const places[][2] = {
        {"KERNFIT_CACHE", ""},
        {"XDG_CACHE_HOME", "/kernfit"},
        {KF_ON_WINDOWS ? "LOCALAPPDATA" : "HOME", KF_ON_WINDOWS ? "/kernfit/cache" : "/.cache/kernfit"}};
    for (size_t i = 0; i < KF_COUNT(places); i++) {
        const char *base = kf_variable(system, places[i][0]);
        if (base && *base)
            return kf_compose(pool, "%s%s%s", *base == '-' ? "./" : "", base, places[i][1]);
    }
    return NULL;
}

kf_status kf_cache_open(kf_pool *pool, const kf_system *system, kf_cache *cache, kf_error *error) {
    *cache = (kf_cache){.folder = usual_folder(pool, system)};
    if (!cache->folder)
        return KF_FAIL(error, KF_ERROR_ARGUMENT,
                       "set KERNFIT_CACHE or HOME, so that there is a folder for compiled code");
    const char *open_place = kf_place_open_to_others(pool, cache->folder);
    if (!open_place)
        return KF_OK;
    const char *temporary = mkdtemp((char *)kf_compose(pool, "%s/kernfit-XXXXXX", kf_temporary_folder()));
    if (!temporary)
        return KF_FAIL(error, KF_ERROR_IO,
                       "another user can change %s; set KERNFIT_CACHE to a folder of your own", open_place);
    *cache = (kf_cache){temporary, open_place};
    return KF_OK;
}

void kf_cache_close(kf_pool *pool, const kf_cache *cache) {
    if (!cache->open_place)
        return;
    const kf_words entries = kf_tree_glob(pool, &kf_this_machine, cache->folder, "*");
    for (size_t i = 0; i < entries.count; i++)
        unlink(entries.items[i]);
    rmdir(cache->folder);
}

/* Whoever can write there decides what goes into the repaired files. */
static bool is_private(kf_pool *pool, const kf_cache *cache, const char *path) {
    return cache->open_place || !kf_place_open_to_others(pool, path);
}

static bool make_private_folders(kf_pool *pool, const char *path) {
    const char *above = kf_pool_folder(pool, path);
    return kf_tree_has(&kf_this_machine, path) ||
           (strcmp(above, path) != 0 && make_private_folders(pool, above) &&
            (mkdir(path, 0700) == 0 || errno == EEXIST));
}

kf_status kf_compilation_find_key(kf_compilation *job, const kf_toolchain *toolchain, kf_error *error) {
    kf_sha256 hash = kf_sha256_start();
    const uint64_t identity[] = {ENTRY_FORMAT, (uint64_t)toolchain->version, toolchain->size,
                                 job->command.count, job->input_count};
    kf_sha256_add(&hash, identity, sizeof identity);
    for (size_t i = 1; i < job->command.count; i++)
        kf_sha256_add(&hash, job->command.items[i], strlen(job->command.items[i]) + 1);
    for (size_t i = 0; i < job->input_count; i++) {
        kf_view bytes;
        KF_TRY(kf_view_open(job->inputs[i], 0, job->inputs[i].size, "an image", &bytes, error));
        kf_sha256_add(&hash, &job->inputs[i].size, sizeof job->inputs[i].size);
        kf_sha256_add(&hash, bytes.bytes, bytes.size);
        kf_view_close(&bytes);
    }
    memcpy(job->key, kf_sha256_end(&hash).hex, sizeof job->key);
    return KF_OK;
}

static const char *entry_path(kf_pool *pool, const kf_cache *cache, const char *key) {
    return kf_compose(pool, "%s/%s.cubin", cache->folder, key);
}

static void digest_of(const char *key, const kf_view *cubin, uint8_t digest[KF_SHA256_SIZE]) {
    kf_sha256 hash = kf_sha256_start();
    kf_sha256_add(&hash, key, KF_CACHE_KEY_SIZE);
    kf_sha256_add(&hash, cubin->bytes, cubin->size);
    memcpy(digest, kf_sha256_end(&hash).bytes, KF_SHA256_SIZE);
}

static kf_status read_file(const char *path, kf_view *bytes, kf_error *error) {
    kf_source source;
    KF_TRY(kf_tree_open(&kf_this_machine, path, &source, error));
    const kf_status status = kf_view_open(kf_range_of(&source), 0, source.size, "a cubin", bytes, error);
    kf_source_close(&source);
    return status;
}

bool kf_cache_read(const kf_cache *cache, const char *key, kf_view *cubin) {
    *cubin = (kf_view){0};
    kf_pool pool = {0};
    const char *path = entry_path(&pool, cache, key);
    /* A file that is there cannot be replaced by others once its path is found private. */
    const bool was_read = kf_tree_has(&kf_this_machine, path) && is_private(&pool, cache, path) &&
                          read_file(path, cubin, NULL) == KF_OK;
    kf_pool_free(&pool);
    uint8_t digest[KF_SHA256_SIZE];
    if (!was_read || cubin->size < sizeof digest)
        return false;
    cubin->size -= sizeof digest;
    digest_of(key, cubin, digest);
    return memcmp(digest, cubin->bytes + cubin->size, sizeof digest) == 0;
}

static kf_status write_entry(kf_staged_file *entry, const char *key, const kf_view *cubin, kf_error *error) {
    uint8_t digest[KF_SHA256_SIZE];
    digest_of(key, cubin, digest);
    KF_TRY(kf_staged_open(entry, error));
    KF_TRY(kf_staged_append(entry, cubin->bytes, cubin->size, error));
    KF_TRY(kf_staged_append(entry, digest, sizeof digest, error));
    return kf_staged_commit(entry, NULL, true, error);
}

static kf_status store(kf_pool *pool, const kf_cache *cache, const char *key, const char *output,
                       kf_error *error) {
    kf_view cubin;
    KF_TRY(read_file(output, &cubin, error));
    kf_staged_file entry = {.path = entry_path(pool, cache, key)};
    const kf_status status = write_entry(&entry, key, &cubin, error);
    kf_staged_close(&entry);
    kf_view_close(&cubin);
    return status;
}

static bool is_cubin(const char *path) {
    kf_binary *binary = NULL;
    const bool is_whole =
        kf_binary_open(path, &binary, NULL) == KF_OK && binary->contents.info.format == KF_FORMAT_CUBIN;
    kf_binary_close(binary);
    return is_whole;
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
        exit_status < 0 ? KF_REFUSE(error, "%s was ended by signal %d%s", kf_file_name(program), -exit_status,
                                    kf_text_string(&shown))
                        : KF_REFUSE(error, "%s failed%s", kf_file_name(program), kf_text_string(&shown));
    kf_text_free(&shown);
    return status;
}

/* The inputs and the output are staged files, so that an interruption removes them. */
static kf_status run(kf_pool *pool, const kf_compilation *job, const kf_cache *cache, kf_staged_file *files,
                     kf_error *error) {
    static atomic_uint serial;
    if (!make_private_folders(pool, cache->folder))
        return KF_FAIL(error, KF_ERROR_IO, "cannot write: %s", strerror(errno));
    if (!is_private(pool, cache, cache->folder))
        return KF_FAIL(error, KF_ERROR_IO, "another user can write there");
    /* Containers that share a cache may have the same process number. */
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const char *stem = kf_compose(pool, "work-%ld-%ld-%u", (long)getpid(), (long)now.tv_nsec, serial++);
    kf_words arguments = {0};
    for (size_t i = 0; i < job->command.count; i++)
        KF_APPEND(pool, arguments, job->command.items[i]);
    for (size_t i = 0; i <= job->input_count; i++) {
        const bool is_output = i == job->input_count;
        kf_range unused;
        files[i].path =
            kf_compose(pool, "%s/%s-%zu%s", cache->folder, stem, i, is_output ? ".cubin" : job->input_suffix);
        files[i].is_direct = true;
        KF_TRY(kf_store_range(kf_staged_store, &files[i], is_output ? (kf_range){0} : job->inputs[i], &unused,
                              error));
        if (is_output)
            KF_APPEND(pool, arguments, "-o");
        KF_APPEND(pool, arguments, files[i].path);
    }
    KF_APPEND(pool, arguments, NULL);
    const char *output = files[job->input_count].path;
    kf_text text = {0};
    int exit_status = 0;
    const kf_status status = kf_run_program(arguments.items, true, &text, &exit_status, error);
    const char *messages = kf_pool_take(pool, &text);
    KF_TRY(status);
    return exit_status || !is_cubin(output)
               ? refuse_with_messages(job->command.items[0], stem, messages, exit_status, error)
               : store(pool, cache, job->key, output, error);
}

kf_status kf_compilation_run(const kf_compilation *job, const kf_cache *cache, kf_error *error) {
    kf_pool pool = {0};
    kf_staged_file *files = kf_pool_allocate(&pool, (job->input_count + 1) * sizeof *files);
    const kf_status status = run(&pool, job, cache, files, error);
    if (status == KF_ERROR_IO)
        kf_error_prefix(error, "in the cache %s, which KERNFIT_CACHE moves", cache->folder);
    for (size_t i = 0; i <= job->input_count; i++)
        kf_staged_close(&files[i]);
    kf_pool_free(&pool);
    return status;
}
