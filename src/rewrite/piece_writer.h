/* Puts pieces into files on disk. */
#ifndef KF_REWRITE_PIECE_WRITER_H
#define KF_REWRITE_PIECE_WRITER_H

#include "rewrite/plan/pieces.h"
#include "tree/staging.h"

/* Writes into a part of a file that is still empty. Long runs of zeros become holes. */
kf_status kf_write_pieces(int descriptor, uint64_t offset, const kf_pieces *pieces, kf_error *error);

/* A kf_storer, whose `context` is a kf_staged_file. It replaces what was stored before. */
kf_status kf_staged_store(void *context, const kf_pieces *pieces, kf_range *stored, kf_error *error);

#endif
