#include "archive/squashfs_library.h"

#include "archive/compression.h"
#include "support/memory.h"

#include <dlfcn.h>
#include <pthread.h>

#ifdef _WIN32
#define LIBRARY_NAME "kernfit-squashfs.dll"
#define REMEDY "it must be beside kernfit.exe, so install kernfit again"
#else
#define LIBRARY_NAME "libsquashfs.so.1"
#define REMEDY "install squashfs-tools-ng, or unpack the image with unsquashfs"
#endif

kf_squashfs_library kf_sqfs;
static bool is_loaded;

static void load(void) {
    void *library = dlopen(LIBRARY_NAME, RTLD_LAZY);
    is_loaded = library;
#define FIND(name) is_loaded = is_loaded && (*(void **)&kf_sqfs.name = dlsym(library, "sqfs_" #name));
    KF_SQUASHFS_FUNCTIONS(FIND)
}

kf_status kf_squashfs_load(kf_error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return is_loaded ? KF_OK
                     : KF_FAIL(error, KF_ERROR_UNSUPPORTED,
                               "it is a squashfs image, and " LIBRARY_NAME " is not installed; " REMEDY);
}

static int read_at(sqfs_file_t *file, sqfs_u64 offset, void *out, size_t size) {
    const kf_range range = ((const kf_squashfs_file *)file)->range;
    return kf_read(range, offset, out, size, "data", NULL) == KF_OK ? 0 : SQFS_ERROR_OUT_OF_BOUNDS;
}

static sqfs_u64 size_of(const sqfs_file_t *file) {
    return ((const kf_squashfs_file *)file)->range.size;
}

kf_squashfs_file kf_squashfs_file_of(kf_range range) {
    return (kf_squashfs_file){{.read_at = read_at, .get_size = size_of}, range};
}

static sqfs_s32 decode_lzo(sqfs_compressor_t *self, const sqfs_u8 *block, sqfs_u32 size, sqfs_u8 *out,
                           sqfs_u32 room) {
    (void)self;
    size_t written = room;
    return kf_lzo_decode(block, size, out, &written) ? (sqfs_s32)written : SQFS_ERROR_COMPRESSOR;
}

static void keep(sqfs_object_t *object) {
    (void)object;
}

kf_status kf_squashfs_decoder_new(const sqfs_super_t *super, sqfs_compressor_t **decoder, kf_error *error) {
    static sqfs_compressor_t lzo = {.base.destroy = keep, .do_block = decode_lzo};
    *decoder = &lzo;
    if (super->compression_id == SQFS_COMP_LZO)
        return KF_OK;
    sqfs_compressor_config_t settings;
    KF_TRY(kf_squashfs_status(kf_sqfs.compressor_config_init(&settings, super->compression_id,
                                                             super->block_size, SQFS_COMP_FLAG_UNCOMPRESS),
                              error));
    return kf_squashfs_status(kf_sqfs.compressor_create(&settings, decoder), error);
}

kf_status kf_squashfs_status(int result, kf_error *error) {
    if (result >= 0)
        return KF_OK;
    if (result == SQFS_ERROR_ALLOC)
        kf_out_of_memory();
    if (result == SQFS_ERROR_UNSUPPORTED || result == SFQS_ERROR_SUPER_VERSION)
        return KF_FAIL(error, KF_ERROR_UNSUPPORTED,
                       "it is a squashfs image of a version or compression that kernfit does not read");
    return KF_FAIL(error, KF_ERROR_DAMAGED, "cut short or damaged: the squashfs image is not valid");
}
