/* Targets for the binary formats. Each also holds one way to read a file against another. */
#include "fuzz.h"

#include "archive/compression.h"
#include "base/text.h"
#include "formats/binary.h"
#include "formats/hosts.h"

#include <kernfit/load.h>
#include <stdlib.h>
#include <string.h>

enum { IMAGES_READ = 16 };

/* Everything that the library says of a binary is written down, to be compared as text. */
static kf_status note_kernel(void *account, const kf_kernel *kernel, kf_error *error) {
    (void)error;
    kf_text_add(account, "%.64s %u %zu\n", kernel->name, kernel->registers, (size_t)kernel->code_bytes);
    return KF_OK;
}

static void note_image(const kf_binary *binary, size_t index, kf_text *account) {
    const kf_image *image = kf_binary_image(binary, index);
    char name[KF_TARGET_NAME_SIZE];
    char *bytes = malloc((size_t)image->size + 1);
    const kf_status read = kf_binary_read_image(binary, index, bytes, NULL);
    const kf_status listed = kf_binary_kernels(binary, index, note_kernel, account, NULL);
    kf_text_add(account, "%s %d %d\n", kf_target_name(image->target, name), read, listed);
    if (read == KF_OK)
        kf_text_add_bytes(account, bytes, (size_t)image->size);
    free(bytes);
}

static void note_verdict(kf_binary *binary, const fuzz_setup *setup, bool strict, kf_text *account) {
    const kf_check_options options = {.struct_size = sizeof options, .strict = strict};
    kf_result *result;
    if (kf_check(binary, &setup->gpu, &setup->driver, &options, &result, NULL) != KF_OK)
        return;
    kf_text_add(account, "%d %d %d\n", result->verdict, result->reason, result->cuda_error);
    for (size_t i = 0; kf_result_load(result, i); i++)
        kf_text_add(account, "%d ", kf_result_load(result, i)->image);
    for (size_t i = 0; kf_result_advice(result, i); i++)
        expect_harmless(kf_result_advice(result, i)->text, strlen(kf_result_advice(result, i)->text));
    kf_result_free(result);
}

static kf_text account_of(kf_binary *binary) {
    kf_text account = {0};
    if (binary && kf_binary_add_loose_cubins(binary, kf_range_of(&binary->source), NULL) == KF_OK) {
        for (size_t i = 0; i < FUZZ_SETUP_COUNT; i++)
            note_verdict(binary, &fuzz_setups[i], i % 2, &account);
        for (size_t i = 0; i < IMAGES_READ && kf_binary_image(binary, i); i++)
            note_image(binary, i, &account);
    }
    kf_binary_close(binary);
    return account;
}

void fuzz_binary(const uint8_t *bytes, size_t size) {
    kf_binary *in_memory;
    kf_binary *on_disk;
    EXPECT(kf_binary_from_memory(bytes, size, &in_memory, NULL) ==
           kf_binary_open(fuzz_write("input", bytes, size), &on_disk, NULL));
    kf_text first = account_of(in_memory);
    kf_text second = account_of(on_disk);
    EXPECT(first.size == second.size &&
           memcmp(kf_text_string(&first), kf_text_string(&second), first.size) == 0);
    kf_text_free(&first);
    kf_text_free(&second);
}

/* A block that decodes must need all the room that it filled. */
void fuzz_lzo(const uint8_t *bytes, size_t size) {
    size_t written = 64 * 1024;
    uint8_t *out = malloc(written);
    if (kf_lzo_decode(bytes, size, out, &written) && written)
        EXPECT(!kf_lzo_decode(bytes, size, out, &(size_t){written - 1}));
    free(out);
}

/* The first two bytes say where the second offer starts. */
void fuzz_offers(const uint8_t *bytes, size_t size) {
    if (size < 2)
        return;
    const size_t first = KF_MIN(kf_u16(bytes), size - 2);
    const kf_offer offers[] = {{bytes + 2, first}, {bytes + 2 + first, size - 2 - first}};
    const size_t count = offers[1].size ? 2 : 1;
    for (const fuzz_setup *setup = fuzz_setups; setup < fuzz_setups + FUZZ_SETUP_COUNT; setup++) {
        kf_pick pick;
        kf_error error = {0};
        const kf_status status = kf_pick_best(offers, count, &setup->gpu, &setup->driver, &pick, &error);
        EXPECT(status == KF_OK ? pick.offer < count : error.status == status && error.message[0]);
    }
}
