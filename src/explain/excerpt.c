#include "explain/excerpt.h"

#include "base/limits.h"
#include "base/words.h"
#include "explain/codes.h"
#include "explain/messages.h"
#include "pasted/lines.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    BLOCK = 1 << 19,
    HEAD = 1 << 17, /* kept whole, as the next is */
    TAIL = 1 << 16,
    AROUND = 600,     /* kept on each side of a message */
    TABLE = 12 << 10, /* kept after the start of a table */
    ROOM = 1 << 19,   /* past this, only the first place of each anchor is kept */
    MOST_PLACES = 16, /* of one anchor */
    MOST_VISITS = 1 << 16,
    ALPHABET = 32,
    ESCAPE = 27,
};

/* A state of the automaton of Aho and Corasick, which finds all anchors in one pass. It sees only letters, so
 * that wrapping and most prefixes do not hide a message. Its column 0 is for all other bytes. */
typedef struct state {
    uint16_t shorter; /* the longest other anchor that ends here; 0 for none */
    uint16_t reach;   /* what to keep after it; 0 unless an anchor ends here */
    uint32_t places, visits;
} state;

typedef struct sieve {
    kf_pool pool;
    uint16_t *next;
    state *states;
    bool *is_wanted; /* of each state: an anchor that ends there has places left */
    size_t count;
    uint8_t columns[256];
    kf_map seen;
    unsigned at;
    char *block;
    size_t size, scanned, kept;
    kf_text *excerpt;
} sieve;

static void add_anchor(sieve *sift, const char *pattern, uint16_t reach) {
    char anchor[KF_ANCHOR_SIZE];
    kf_anchor_of(pattern, anchor);
    size_t at = 0;
    for (const char *each = anchor; *each; each++) {
        uint16_t *next = &sift->next[at * ALPHABET + sift->columns[(uint8_t)*each]];
        at = *next = *next ? *next : (uint16_t)sift->count++;
    }
    sift->states[at].reach = at ? KF_MAX(reach, sift->states[at].reach) : 0;
}

static void link_states(sieve *sift) {
    uint16_t *queue = kf_pool_allocate(&sift->pool, sift->count * sizeof *queue);
    uint16_t *fallbacks = kf_pool_allocate(&sift->pool, sift->count * sizeof *fallbacks);
    for (size_t first = 0, last = 1; first < last; first++) {
        const size_t at = queue[first];
        const size_t fallback = fallbacks[at];
        state *here = &sift->states[at];
        here->shorter = sift->states[fallback].reach ? (uint16_t)fallback : sift->states[fallback].shorter;
        sift->is_wanted[at] = here->reach || here->shorter;
        sift->next[at * ALPHABET] = (uint16_t)at;
        for (size_t column = 1; column < ESCAPE; column++) {
            uint16_t *next = &sift->next[at * ALPHABET + column];
            const uint16_t other = at ? sift->next[fallback * ALPHABET + column] : 0;
            if (*next)
                fallbacks[queue[last++] = *next] = other;
            else
                *next = other;
        }
    }
}

static void prepare(sieve *sift) {
    static const char *const tables[] = {"nvidia-smi",
                                         "pytorch version",
                                         "package version",
                                         "name version build",
                                         "hsa system attributes",
                                         "gpu models and configuration",
                                         "successfully installed",
                                         "versions of relevant libraries"};
    kf_words patterns = kf_message_patterns(&sift->pool);
    kf_add_code_patterns(&sift->pool, &patterns);
    const size_t most = KF_MIN((patterns.count + KF_COUNT(tables)) * KF_ANCHOR_SIZE, (size_t)UINT16_MAX + 1);
    sift->next = kf_pool_allocate(&sift->pool, most * ALPHABET * sizeof *sift->next);
    sift->states = kf_pool_allocate(&sift->pool, most * sizeof *sift->states);
    sift->is_wanted = kf_pool_allocate(&sift->pool, most);
    sift->count = 1;
    for (int i = 0; i < 26; i++)
        sift->columns['a' + i] = sift->columns['A' + i] = (uint8_t)(i + 1);
    sift->columns['\x1b'] = sift->columns['\\'] = ESCAPE;
    for (size_t i = 0; i < patterns.count; i++)
        add_anchor(sift, patterns.items[i], AROUND);
    for (size_t i = 0; i < KF_COUNT(tables); i++)
        add_anchor(sift, tables[i], TABLE);
    link_states(sift);
}

/* Keeps whole lines, unless they are very long. */
static void keep(sieve *sift, size_t from, size_t to) {
    for (size_t i = 0; i < AROUND && from && sift->block[from - 1] != '\n'; i++)
        from--;
    to = KF_MIN(to, sift->size);
    for (size_t i = 0; i < AROUND && to < sift->size && sift->block[to - 1] != '\n'; i++)
        to++;
    if (from > sift->kept)
        kf_text_add(sift->excerpt, "\n...\n");
    from = KF_MAX(from, sift->kept);
    if (to > from)
        kf_text_add_bytes(sift->excerpt, sift->block + from, to - from);
    sift->kept = KF_MAX(to, sift->kept);
}

/* Places that differ only in their numbers, such as times and ranks, count as one. */
static bool is_new_place(sieve *sift, unsigned anchor, size_t at) {
    enum { SEEN = 60 };
    uint64_t hash = anchor;
    for (size_t i = at; i + SEEN > at && i && sift->block[i] != '\n'; i--)
        hash = sift->columns[(uint8_t)sift->block[i]] ? hash * 131 + (uint8_t)sift->block[i] : hash;
    for (size_t i = at; i < at + SEEN && i < sift->size && sift->block[i] != '\n'; i++)
        hash = sift->columns[(uint8_t)sift->block[i]] ? hash * 131 + (uint8_t)sift->block[i] : hash;
    if (kf_map_get_bytes(&sift->seen, &hash, sizeof hash))
        return false;
    void *key = memcpy(kf_pool_allocate(&sift->pool, sizeof hash), &hash, sizeof hash);
    *kf_map_at_bytes(&sift->pool, &sift->seen, key, sizeof hash) = key;
    return true;
}

static void visit(sieve *sift, unsigned reached, size_t at) {
    sift->is_wanted[reached] = false;
    for (unsigned anchor = reached; anchor; anchor = sift->states[anchor].shorter) {
        state *each = &sift->states[anchor];
        if (!each->reach || each->visits >= MOST_VISITS ||
            each->places >= (sift->excerpt->size < ROOM ? MOST_PLACES : 1))
            continue;
        sift->is_wanted[reached] = true;
        each->visits++;
        if (is_new_place(sift, anchor, at)) {
            each->places++;
            keep(sift, at - KF_MIN(at, AROUND), at + each->reach);
        }
    }
}

static void scan(sieve *sift, size_t end) {
    const uint16_t *next = sift->next;
    const char *block = sift->block;
    unsigned at = sift->at;
    size_t i = sift->scanned;
    for (; i < end; i++) {
        const unsigned column = sift->columns[(uint8_t)block[i]];
        if (column == ESCAPE) {
            const size_t size = block[i] == '\\' && block[i + 1] != 'u' ? 0 : kf_control_size(block + i);
            i += size ? size - 1 : block[i + 1] == 'n';
            continue;
        }
        at = next[at * ALPHABET + column];
        if (sift->is_wanted[at] && column)
            visit(sift, at, i);
    }
    sift->at = at;
    sift->scanned = i;
}

/* Without its zeros, UTF-16 from PowerShell is the same text as far as any message goes. */
static size_t drop_zeros(char *bytes, size_t size) {
    char *out = memchr(bytes, '\0', size);
    for (const char *in = out; in && in < bytes + size; in++)
        if (*in && (uint8_t)*in < 0xfe)
            *out++ = *in;
    return out ? (size_t)(out - bytes) : size;
}

static kf_status check_start(sieve *sift, kf_error *error) {
    for (size_t i = 0; i < KF_MIN(sift->size, 16); i++)
        if (sift->block[i] > 0 && sift->block[i] < '\a')
            return KF_FAIL(error, KF_ERROR_UNSUPPORTED,
                           "it is not text; if it is compressed, unpack it first");
    sift->kept =
        sift->size >= 2 && (uint8_t)sift->block[0] >= 0xfe && (uint8_t)sift->block[1] >= 0xfe ? 2 : 0;
    keep(sift, 0, HEAD);
    return KF_OK;
}

static kf_status too_large(kf_error *error) {
    return KF_FAIL(error, KF_ERROR_LIMIT,
                   "it is larger than the limit of %d MiB; give its end, as tail prints it",
                   (int)(KF_MAX_PASTED_BYTES / KF_MIB));
}

static kf_status read_stream(sieve *sift, FILE *stream, kf_error *error) {
    for (uint64_t total = 0;;) {
        const size_t size = fread(sift->block + sift->size, 1, BLOCK, stream);
        if (ferror(stream))
            return KF_FAIL(error, KF_ERROR_IO, "%s", strerror(errno));
        sift->size += drop_zeros(sift->block + sift->size, size);
        sift->block[sift->size] = '\0';
        if (!total)
            KF_TRY(check_start(sift, error));
        if ((total += size) > KF_MAX_PASTED_BYTES)
            return too_large(error);
        const size_t end = sift->size - KF_MIN(sift->size, TAIL);
        if (!sift->next && end > sift->kept)
            prepare(sift);
        if (sift->next)
            scan(sift, end);
        if (feof(stream)) {
            keep(sift, end, sift->size);
            return KF_OK;
        }
        const size_t done = end - KF_MIN(end, 2 * AROUND);
        memmove(sift->block, sift->block + done, sift->size -= done);
        sift->scanned -= KF_MIN(sift->scanned, done);
        sift->kept -= KF_MIN(sift->kept, done);
    }
}

kf_status kf_read_excerpt(const char *path, kf_text *excerpt, kf_error *error) {
    FILE *stream = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");
    if (!stream)
        return KF_FAIL(error, KF_ERROR_IO, "%s", strerror(errno));
    sieve sift = {.excerpt = excerpt, .block = kf_allocated(malloc(BLOCK + TAIL + 2 * AROUND + 1))};
    struct stat facts;
    const kf_status status =
        fstat(fileno(stream), &facts) == 0 && (uint64_t)facts.st_size > KF_MAX_PASTED_BYTES
            ? too_large(error)
            : read_stream(&sift, stream, error);
    if (stream != stdin)
        fclose(stream);
    free(sift.block);
    kf_pool_free(&sift.pool);
    return status;
}
