#include "scan/judging.h"

#include "base/limits.h"
#include "base/pattern.h"
#include "formats/binary.h"
#include "formats/stub.h"
#include "support/demangle.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Of images being read at once, so that memory does not grow with the cores. */
#define BYTES_AT_ONCE (96 * KF_MIB)

typedef struct listing {
    const kf_binary *binary;
    const char *pattern;
    struct image_rows *images;
    atomic_uint_least64_t name_bytes;
    pthread_mutex_t lock; /* of all below */
    pthread_cond_t room;
    uint64_t bytes_in_use;
    kf_map by_name; /* the file's totals */
    kf_pool scratch;
    kf_file *file;
} listing;

typedef struct image_rows {
    listing *list;
    KF_ARRAY(kf_kernel_row) rows;
} image_rows;

/* A name recurs for each target, and may be kilobytes long, so it is kept once. */
static kf_kernel_total *total_of(listing *list, const char *name, bool *is_new) {
    kf_kernel_total *total = kf_map_get(&list->by_name, name);
    *is_new = !total;
    if (total)
        return total;
    kf_pool *pool = &list->file->kernel_pool;
    total = kf_pool_allocate(pool, sizeof *total);
    total->name = kf_pool_string(pool, name);
    KF_APPEND(pool, list->file->kernel_totals, total);
    return *kf_map_at(&list->scratch, &list->by_name, total->name) = total;
}

static kf_status count_name(listing *list, const char *name, kf_error *error) {
    list->name_bytes += strlen(name);
    return list->name_bytes <= KF_MAX_TABLE_BYTES
               ? KF_OK
               : KF_FAIL(error, KF_ERROR_LIMIT, "its kernel names are past the limit for one table");
}

static kf_status add_row(void *context, const kf_kernel *kernel, kf_error *error) {
    image_rows *image = context;
    kf_kernel_row row = {.kernel = *kernel};
    bool is_new;
    pthread_mutex_lock(&image->list->lock);
    row.total = total_of(image->list, kernel->name, &is_new);
    row.total->code_bytes += kernel->code_bytes;
    pthread_mutex_unlock(&image->list->lock);
    KF_HEAP_APPEND(image->rows, row);
    return is_new ? count_name(image->list, kernel->name, error) : KF_OK;
}

static kf_status list_image(void *context, size_t index, kf_error *error) {
    listing *list = context;
    const kf_image *image = kf_binary_image(list->binary, index);
    const uint64_t bytes = image->size + image->stored_size;
    pthread_mutex_lock(&list->lock);
    while (list->bytes_in_use && list->bytes_in_use + bytes > BYTES_AT_ONCE)
        pthread_cond_wait(&list->room, &list->lock);
    list->bytes_in_use += bytes;
    pthread_mutex_unlock(&list->lock);

    list->images[index].list = list;
    const kf_status status = kf_binary_kernels(list->binary, index, add_row, &list->images[index], error);

    pthread_mutex_lock(&list->lock);
    list->bytes_in_use -= bytes;
    list->file->unlisted_images += status == KF_ERROR_UNSUPPORTED;
    pthread_cond_broadcast(&list->room);
    pthread_mutex_unlock(&list->lock);
    return status == KF_ERROR_UNSUPPORTED ? KF_OK : status;
}

static kf_status name_total(void *context, size_t index, kf_error *error) {
    listing *list = context;
    kf_kernel_total *total = list->file->kernel_totals.items[index];
    char *readable = kf_demangle(total->name);
    pthread_mutex_lock(&list->lock);
    total->readable = kf_pool_string(&list->file->kernel_pool, readable);
    pthread_mutex_unlock(&list->lock);
    free(readable);
    total->wanted = !list->pattern || kf_pattern_occurs(list->pattern, total->name) ||
                    (total->readable && kf_pattern_occurs(list->pattern, total->readable));
    KF_TRY(kf_demangle_status(error));
    return count_name(list, total->readable ? total->readable : "", error);
}

/* Looks at the rows of one module, from `first` on. */
static void mark_stubs(kf_file *file, size_t first, size_t module) {
    kf_kernel_row *rows = file->kernels.items;
    for (size_t i = first; i < file->kernels.count; i++)
        if (rows[i].kernel.body == KF_BODY_WORKS)
            rows[i].total->working_module = module + 1;
    for (size_t i = first; i < file->kernels.count; i++)
        rows[i].is_stub = kf_is_stub(rows[i].kernel.body, rows[i].total->working_module == module + 1);
}

static void join_rows(const listing *list) {
    const kf_contents *contents = &list->binary->contents;
    for (size_t m = 0; m < contents->modules.count; m++) {
        const kf_module *module = &contents->modules.items[m];
        const size_t first_row = list->file->kernels.count;
        for (size_t i = module->first_image; i < module->first_image + module->image_count; i++)
            for (size_t r = 0; r < list->images[i].rows.count; r++) {
                kf_kernel_row row = list->images[i].rows.items[r];
                row.kernel.name = row.total->name;
                row.target = contents->images.items[i].target;
                row.module = m;
                if (row.total->wanted)
                    KF_HEAP_APPEND(list->file->kernels, row);
            }
        mark_stubs(list->file, first_row, m);
    }
}

kf_status kf_list_kernel_rows(kf_workers *workers, const kf_binary *binary, const char *pattern,
                              kf_file *file, kf_error *error) {
    const size_t image_count = binary->contents.images.count;
    listing list = {.binary = binary,
                    .pattern = pattern,
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .room = PTHREAD_COND_INITIALIZER,
                    .file = file};
    list.images = kf_pool_allocate(&list.scratch, image_count * sizeof *list.images);
    kf_status status = kf_for_each(workers, image_count, list_image, &list, error);
    if (status == KF_OK)
        status = kf_for_each(workers, file->kernel_totals.count, name_total, &list, error);
    if (status == KF_OK)
        join_rows(&list);
    for (size_t i = 0; i < image_count; i++)
        free(list.images[i].rows.items);
    kf_pool_free(&list.scratch);
    return status;
}
