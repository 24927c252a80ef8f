/* The layout is POSIX's for pax, with GNU's long names, wide numbers and sparse files. */
#include "rewrite/layers/tar_header.h"

#include "base/limits.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    NAME_SIZE = 100,
    MODE_AT = 100,
    OWNER_AT = 108,
    GROUP_AT = 116,
    SIZE_AT = 124,
    TIME_AT = 136,
    NUMBER_SIZE = 12
};
enum {
    SUM_AT = 148,
    SUM_SIZE = 8,
    TYPE_AT = 156,
    LINK_AT = 157,
    MAGIC_AT = 257,
    PREFIX_AT = 345,
    PREFIX_SIZE = 155
};
enum { MAP_FOLLOWS_HEADER_AT = 482, MAP_FOLLOWS_MAP_AT = 504, WIDE_MARK = 0x80 };

#define MOST_HEADER_BYTES (16 * KF_MIB)

static uint64_t read_number(const uint8_t *field, size_t size) {
    uint64_t number = 0;
    if (*field & WIDE_MARK) {
        for (size_t i = 1; i < size; i++)
            number = number >> 56 ? UINT64_MAX : number << 8 | field[i];
        return *field == WIDE_MARK ? number : UINT64_MAX;
    }
    char digits[NUMBER_SIZE + 1] = {0};
    memcpy(digits, field, size);
    return strtoull(digits, NULL, 8);
}

/* Old programs summed signed bytes. */
static long sum_of(const uint8_t *block, bool is_signed) {
    long sum = 0;
    for (size_t i = 0; i < KF_TAR_BLOCK; i++)
        sum += i >= SUM_AT && i < SUM_AT + SUM_SIZE ? ' ' : is_signed ? (int8_t)block[i] : block[i];
    return sum;
}

static const char *read_text(kf_pool *pool, const uint8_t *field, size_t size) {
    return kf_pool_copy(pool, (const char *)field, strnlen((const char *)field, size));
}

/* Each record is "LENGTH KEY=VALUE\n". `offset` is that of the text among the blocks. */
static kf_status read_pax(kf_pool *pool, char *text, size_t size, size_t offset, kf_tar_header *header,
                          kf_error *error) {
    for (char *at = text; at < text + size && *at;) {
        char *key;
        const size_t length = strtoul(at, &key, 10);
        char *end = at + KF_MIN(length, (size_t)(text + size - at));
        char *value = key < end ? memchr(key, '=', (size_t)(end - key)) : NULL;
        if (!value || *key++ != ' ' || end[-1] != '\n')
            return KF_DAMAGED(error, "a pax header is not valid");
        *value++ = end[-1] = '\0';
        if (strncmp(key, "GNU.sparse.", 11) == 0)
            header->kind = KF_TAR_SPARSE_FILE;
        if (*value && (strcmp(key, "GNU.sparse.name") == 0 ||
                       (strcmp(key, "path") == 0 && !(header->kind && header->name))))
            header->name = kf_pool_string(pool, value);
        if (*value && strcmp(key, "linkpath") == 0)
            header->link = kf_pool_string(pool, value);
        if (*value && strcmp(key, "size") == 0) {
            header->size = strtoull(value, NULL, 10);
            header->pax_size = offset + (size_t)(value - text);
            header->pax_digits = strlen(value);
        }
        at = end;
    }
    return KF_OK;
}

/* Reads the data of a block that only says more about the next entry. */
static kf_status read_extension(kf_pool *pool, kf_tar_take *take, void *context, const uint8_t *block,
                                kf_tar_header *header, kf_error *error) {
    const uint64_t size = read_number(block + SIZE_AT, NUMBER_SIZE);
    if (size > MOST_HEADER_BYTES || header->last_block > MOST_HEADER_BYTES)
        return KF_FAIL(error, KF_ERROR_LIMIT, "a header is past the limit of 16 MiB");
    const size_t padded = (size_t)kf_align(size, KF_TAR_BLOCK);
    char *text = kf_allocated(calloc(padded + 1, 1));
    kf_status status = take(context, text, padded, error);
    text[size] = '\0';
    if (status == KF_OK && block[TYPE_AT] == 'x')
        status = read_pax(pool, text, (size_t)size, header->last_block + KF_TAR_BLOCK, header, error);
    else if (status == KF_OK)
        *(block[TYPE_AT] == 'L' ? &header->name : &header->link) = kf_pool_string(pool, text);
    header->last_block += KF_TAR_BLOCK + padded;
    free(text);
    return status;
}

static kf_tar_kind kind_of(uint8_t type, const kf_tar_header *header) {
    switch (type) {
    case '\0':
    case '0':
    case '7':
        if (*header->name && header->name[strlen(header->name) - 1] == '/')
            return KF_TAR_FOLDER;
        return header->kind ? header->kind : KF_TAR_FILE;
    case '1': return KF_TAR_HARD_LINK;
    case '2': return KF_TAR_SYMBOLIC_LINK;
    case '5': return KF_TAR_FOLDER;
    case 'S': return KF_TAR_SPARSE_FILE;
    default: return KF_TAR_OTHER;
    }
}

/* Links, devices, folders and pipes have no data, whatever size they state. */
static void read_fields(kf_pool *pool, const uint8_t *block, kf_tar_header *header) {
    const uint8_t type = block[TYPE_AT];
    if (!header->name) {
        header->name = read_text(pool, block, NAME_SIZE);
        if (memcmp(block + MAGIC_AT, "ustar", sizeof "ustar") == 0 && block[PREFIX_AT])
            header->name = kf_pool_join(pool, read_text(pool, block + PREFIX_AT, PREFIX_SIZE), header->name);
    }
    header->link = header->link     ? header->link
                   : block[LINK_AT] ? read_text(pool, block + LINK_AT, NAME_SIZE)
                                    : "";
    header->kind = kind_of(type, header);
    if (type >= '1' && type <= '6')
        header->size = 0;
    else if (!header->pax_size)
        header->size = read_number(block + SIZE_AT, NUMBER_SIZE);
}

kf_status kf_tar_header_read(kf_pool *pool, kf_tar_take *take, void *context, kf_tar_header *header,
                             kf_error *error) {
    *header = (kf_tar_header){0};
    uint8_t block[KF_TAR_BLOCK];
    for (;;) {
        KF_TRY(take(context, block, sizeof block, error));
        const long sum = (long)read_number(block + SUM_AT, SUM_SIZE);
        if (!sum && sum_of(block, false) == SUM_SIZE * ' ' && !header->last_block)
            return KF_OK;
        if (sum != sum_of(block, false) && sum != sum_of(block, true))
            return KF_DAMAGED(error, "a header of its tar file is not valid");
        if (!block[TYPE_AT] || !strchr("xLK", block[TYPE_AT]))
            break;
        KF_TRY(read_extension(pool, take, context, block, header, error));
    }
    read_fields(pool, block, header);
    for (bool more = block[TYPE_AT] == 'S' && block[MAP_FOLLOWS_HEADER_AT]; more;
         more = block[MAP_FOLLOWS_MAP_AT])
        KF_TRY(take(context, block, sizeof block, error));
    KF_TRY(kf_require_short_name(header->name, error));
    KF_TRY(kf_require_short_name(header->link, error));
    return header->size >> 60 ? KF_DAMAGED(error, "a size in its tar file is not valid") : KF_OK;
}

static void put_size_and_sum(uint8_t *block, uint64_t size) {
    if (size >> 3 * (NUMBER_SIZE - 1)) {
        memset(block + SIZE_AT, 0, NUMBER_SIZE);
        block[SIZE_AT] = WIDE_MARK;
        for (size_t i = 0; i < sizeof size; i++)
            block[SIZE_AT + NUMBER_SIZE - 1 - i] = (uint8_t)(size >> 8 * i);
    } else {
        snprintf((char *)block + SIZE_AT, NUMBER_SIZE, "%011" PRIo64, size);
    }
    snprintf((char *)block + SUM_AT, SUM_SIZE - 1, "%06o", (unsigned)sum_of(block, false) & 0777777);
    block[SUM_AT + SUM_SIZE - 1] = ' ';
}

bool kf_tar_header_resize(const kf_tar_header *header, uint8_t *blocks, uint64_t size) {
    put_size_and_sum(blocks + header->last_block, size);
    for (size_t i = header->pax_digits; i--; size /= 10)
        blocks[header->pax_size + i] = (uint8_t)('0' + size % 10);
    return !header->pax_size || !size;
}

void kf_tar_header_make(const char *name, uint64_t size, uint8_t block[KF_TAR_BLOCK]) {
    const bool is_folder = name[strlen(name) - 1] == '/';
    snprintf((char *)block, NAME_SIZE, "%s", name);
    memcpy(block + MODE_AT, is_folder ? "0000755" : "0000644", 8);
    block[OWNER_AT] = block[GROUP_AT] = block[TIME_AT] = '0';
    block[TYPE_AT] = is_folder ? '5' : '0';
    memcpy(block + MAGIC_AT, "ustar\00000", sizeof "ustar\00000");
    put_size_and_sum(block, size);
}
