/* libsquashfs, opened with dlopen when the first image is met. It is under the LGPL, so it is never linked.
 */
#ifndef KF_ARCHIVE_SQUASHFS_LIBRARY_H
#define KF_ARCHIVE_SQUASHFS_LIBRARY_H

#include "formats/reader.h"

#include <sqfs/block.h>
#include <sqfs/compressor.h>
#include <sqfs/dir.h>
#include <sqfs/dir_reader.h>
#include <sqfs/error.h>
#include <sqfs/frag_table.h>
#include <sqfs/inode.h>
#include <sqfs/io.h>

#define KF_SQUASHFS_FUNCTIONS(each)                                                                          \
    each(free) each(super_read) each(compressor_config_init) each(compressor_create) each(dir_reader_create) \
        each(dir_reader_get_root_inode) each(dir_reader_open_dir) each(dir_reader_read)                      \
            each(dir_reader_get_inode) each(frag_table_create) each(frag_table_read) each(frag_table_lookup) \
                each(inode_get_file_size) each(inode_get_file_block_start) each(inode_get_frag_location)

#define KF_SQUASHFS_MEMBER(name) __typeof__(sqfs_##name) *name; /* NOLINT(bugprone-macro-parentheses) */

typedef struct kf_squashfs_library {
    KF_SQUASHFS_FUNCTIONS(KF_SQUASHFS_MEMBER)
} kf_squashfs_library;

/* It may be used once kf_squashfs_load has succeeded. */
extern kf_squashfs_library kf_sqfs;

kf_status kf_squashfs_load(kf_error *error);

/* A range, in the form that the library reads. */
typedef struct kf_squashfs_file {
    sqfs_file_t base;
    kf_range range;
} kf_squashfs_file;

kf_squashfs_file kf_squashfs_file_of(kf_range range);

/* A decoder for the blocks of an image, for one thread. Release it with sqfs_destroy. */
kf_status kf_squashfs_decoder_new(const sqfs_super_t *super, sqfs_compressor_t **decoder, kf_error *error);

/* Turns a result of the library into a status. Only a negative one is a failure. */
kf_status kf_squashfs_status(int result, kf_error *error);

#endif
