/* The format is described in Linux's Documentation/staging/lzo.rst. */
#include "archive/compression.h"

#include <string.h>

enum { FAR_DISTANCE = 16384, LONG_RUN = 4, FIRST_BYTE_BIAS = 17 };

typedef struct decoder {
    const uint8_t *in, *in_end;
    uint8_t *out;
    size_t written, room;
    bool failed;
} decoder;

static size_t next_byte(decoder *lzo) {
    lzo->failed |= lzo->in == lzo->in_end;
    return lzo->failed ? 1 : *lzo->in++;
}

/* The bits of `mask`. When they are zero, the length goes on in the bytes that follow. */
static size_t next_length(decoder *lzo, size_t instruction, size_t mask) {
    if (instruction & mask)
        return instruction & mask;
    size_t length = mask;
    size_t byte;
    while ((byte = next_byte(lzo)) == 0)
        length += 255;
    return length + byte;
}

static void copy_literals(decoder *lzo, size_t count) {
    lzo->failed |= count > (size_t)(lzo->in_end - lzo->in) || count > lzo->room - lzo->written;
    if (lzo->failed)
        return;
    memcpy(lzo->out + lzo->written, lzo->in, count);
    lzo->in += count;
    lzo->written += count;
}

static void copy_match(decoder *lzo, size_t distance, size_t length) {
    lzo->failed |= distance > lzo->written || length > lzo->room - lzo->written;
    if (lzo->failed)
        return;
    uint8_t *to = lzo->out + lzo->written;
    const uint8_t *from = to - distance;
    for (size_t i = 0; i < length; i++)
        to[i] = from[i];
    lzo->written += length;
}

static void copy_short_match(decoder *lzo, size_t instruction, bool follows_long_run) {
    const size_t distance = (next_byte(lzo) << 2) + (instruction >> 2);
    copy_match(lzo, distance + (follows_long_run ? 2049 : 1), follows_long_run ? 3 : 2);
}

bool kf_lzo_decode(const uint8_t *block, size_t block_size, uint8_t *out, size_t *size) {
    decoder lzo = {.in = block, .in_end = block + block_size, .room = *size};
    lzo.out = out;
    size_t literals = 0; /* how many the last instruction copied, which changes what the next one means */
    if (block_size && *block > FIRST_BYTE_BIAS) {
        literals = next_byte(&lzo) - FIRST_BYTE_BIAS;
        copy_literals(&lzo, literals);
    }
    while (!lzo.failed) {
        const size_t instruction = next_byte(&lzo);
        if (instruction < 16 && literals == 0) {
            literals = 3 + next_length(&lzo, instruction, 15);
        } else if (instruction < 16) {
            copy_short_match(&lzo, instruction, literals >= LONG_RUN);
            literals = instruction & 3;
        } else if (instruction >= 64) {
            copy_match(&lzo, (next_byte(&lzo) << 3) + (instruction >> 2 & 7) + 1, (instruction >> 5) + 1);
            literals = instruction & 3;
        } else {
            const bool is_far = instruction < 32;
            const size_t length = 2 + next_length(&lzo, instruction, is_far ? 7 : 31);
            const size_t low = next_byte(&lzo);
            const size_t distance =
                (next_byte(&lzo) << 6) + (low >> 2) + (is_far ? FAR_DISTANCE + ((instruction & 8) << 11) : 1);
            if (is_far && distance == FAR_DISTANCE)
                break;
            copy_match(&lzo, distance, length);
            literals = low & 3;
        }
        copy_literals(&lzo, literals);
    }
    *size = lzo.written;
    return !lzo.failed && lzo.in == lzo.in_end;
}
