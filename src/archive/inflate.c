#include "archive/compression.h"

#include "base/array.h"

#include <dlfcn.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct kf_inflater {
    kf_stream *compressed;
    bool gzip, ended;
    uint64_t position; /* of `compressed`, after the last read */
    struct inflate_state state;
    uint8_t input[128 * 1024];
};

const size_t kf_inflater_saved_size = offsetof(kf_inflater, input);

static struct {
    __typeof__(isal_inflate_init) *start;
    __typeof__(isal_inflate) *inflate;
    __typeof__(crc32_gzip_refl) *crc32;
    __typeof__(isal_deflate_stateless_init) *start_deflate;
    __typeof__(isal_deflate_stateless) *deflate;
} isal;

static void load_isal(void) {
#ifdef KF_ISAL_IS_LINKED
    isal.start = isal_inflate_init;
    isal.inflate = isal_inflate;
    isal.crc32 = crc32_gzip_refl;
    isal.start_deflate = isal_deflate_stateless_init;
    isal.deflate = isal_deflate_stateless;
#else
    void *library = dlopen("libisal.so.2", RTLD_LAZY);
    if (!library)
        return;
    *(void **)&isal.start = dlsym(library, "isal_inflate_init");
    *(void **)&isal.inflate = dlsym(library, "isal_inflate");
    *(void **)&isal.crc32 = dlsym(library, "crc32_gzip_refl");
    *(void **)&isal.start_deflate = dlsym(library, "isal_deflate_stateless_init");
    *(void **)&isal.deflate = dlsym(library, "isal_deflate_stateless");
#endif
}

bool kf_can_inflate(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_isal);
    return isal.start && isal.inflate && isal.crc32 && isal.start_deflate && isal.deflate;
}

uint32_t kf_crc32(uint32_t so_far, const void *bytes, size_t size) {
    return isal.crc32(so_far, bytes, size);
}

/* What does not shrink is stored, with a few bytes for each 64 KiB. */
kf_view kf_deflate_quickly(const kf_view *bytes, bool is_last) {
    const size_t room = bytes->size + bytes->size / 1024 + 1024;
    uint8_t *packed = kf_allocated(malloc(room));
    struct isal_zstream *stream = kf_allocated(calloc(1, sizeof *stream + ISAL_DEF_LVL2_DEFAULT));
    isal.start_deflate(stream);
    stream->level = 2;
    stream->level_buf = (uint8_t *)(stream + 1);
    stream->level_buf_size = ISAL_DEF_LVL2_DEFAULT;
    stream->next_in = (uint8_t *)bytes->bytes;
    stream->avail_in = (uint32_t)bytes->size;
    stream->next_out = packed;
    stream->avail_out = (uint32_t)room;
    stream->end_of_stream = is_last;
    stream->flush = is_last ? NO_FLUSH : FULL_FLUSH;
    if (isal.deflate(stream) != COMP_OK)
        kf_out_of_memory();
    const size_t size = stream->total_out;
    free(stream);
    return (kf_view){packed, size, packed};
}

static void restart(kf_inflater *inflater, uint8_t *input, uint32_t size) {
    isal.start(&inflater->state);
    inflater->state.crc_flag = inflater->gzip ? ISAL_GZIP : ISAL_DEFLATE;
    inflater->state.next_in = input;
    inflater->state.avail_in = size;
}

kf_inflater *kf_inflater_new(kf_stream *compressed, bool gzip) {
    kf_inflater *inflater = kf_allocated(malloc(sizeof *inflater));
    inflater->compressed = compressed;
    inflater->gzip = gzip;
    inflater->ended = false;
    restart(inflater, inflater->input, 0);
    return inflater;
}

/* The state holds its own history, and points only into the input and the output of a call. */
void kf_inflater_restore(kf_inflater *inflater, const void *saved) {
    kf_stream *compressed = inflater->compressed;
    memcpy(inflater, saved, kf_inflater_saved_size);
    inflater->compressed = compressed;
    compressed->position = inflater->position - inflater->state.avail_in;
    inflater->state.avail_in = 0;
}

kf_status kf_pull_inflated(void *context, void *out, size_t size, size_t *got, kf_error *error) {
    kf_inflater *inflater = context;
    struct inflate_state *state = &inflater->state;
    for (*got = 0; *got == 0;) {
        if (state->avail_in == 0) {
            size_t filled;
            KF_TRY(kf_stream_read(inflater->compressed, inflater->input, sizeof inflater->input, &filled,
                                  error));
            inflater->position = inflater->compressed->position;
            state->next_in = inflater->input;
            state->avail_in = (uint32_t)filled;
        }
        const bool starved = state->avail_in == 0;
        if (state->block_state == ISAL_BLOCK_FINISH) {
            /* gzip files may be joined end to end. */
            inflater->ended = !inflater->gzip || starved || state->next_in[0] != KF_GZIP_MAGIC[0];
            if (inflater->ended)
                return KF_OK;
            restart(inflater, state->next_in, state->avail_in);
        }
        state->next_out = out;
        state->avail_out = (uint32_t)KF_MIN(size, INT32_MAX);
        const int result = isal.inflate(state);
        *got = (size_t)(state->next_out - (uint8_t *)out);
        if (result != ISAL_DECOMP_OK)
            return KF_DAMAGED(error, "%s",
                              result == ISAL_INCORRECT_CHECKSUM ? "its checksum is wrong"
                                                                : "its compressed data is not valid");
        if (*got == 0 && starved && state->block_state != ISAL_BLOCK_FINISH)
            return KF_FAIL(error, KF_ERROR_DAMAGED, "cut short: its compressed data ends early");
    }
    return KF_OK;
}

kf_status kf_read_gzip(kf_stream *stream, const kf_member_visitor *visitor, kf_error *error) {
    kf_inflater *inflater = kf_inflater_new(stream, true);
    const kf_status status = kf_visit_decoded(visitor, kf_pull_inflated, inflater, error);
    if (status == KF_OK && inflater->ended)
        kf_leave_rest(visitor, inflater->state.next_in, inflater->state.avail_in);
    free(inflater);
    return status;
}
