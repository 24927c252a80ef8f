/* Puts what a rewriter made on disk: in place of its input, or in a copy. */
#ifndef KF_REWRITE_COMMIT_H
#define KF_REWRITE_COMMIT_H

#include "rewrite/tasks.h"
#include "support/workers.h"

/* Where a file's result is stored until it is committed. */
kf_staged_file kf_staged_file_for(kf_pool *pool, const kf_task *task);

/* In place: replaces the file under all its names if it changed, and brings its lists up to date. */
kf_status kf_commit_in_place(kf_tasks *tasks, kf_task *task, const kf_source *input, kf_staged_file *staged,
                             kf_error *error);

/* In a copy: commits the file's result, or else its own bytes. */
kf_status kf_commit_copy(kf_task *task, const kf_source *input, kf_staged_file *staged, kf_error *error);

/* A folder's copy is made in a staged folder, and gets its name when it is whole. The first call makes what a
 * task needs before files are written. The second copies a link, and the third a folder's attributes. */
kf_status kf_begin_copy(kf_pool *pool, kf_task *task, kf_error *error);
kf_status kf_copy_link(kf_pool *pool, kf_task *task, kf_error *error);
kf_status kf_end_copy(kf_pool *pool, kf_task *task, kf_error *error);

/* Removes the files whose fate that is, and brings the lists of the results up to date. */
kf_status kf_settle_in_place(kf_tasks *tasks, kf_error *error);
kf_status kf_settle_copies(kf_pool *pool, kf_tasks *tasks, kf_workers *workers, kf_error *error);

#endif
