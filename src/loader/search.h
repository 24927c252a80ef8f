/* The search for one library, by the rules of each format. */
#ifndef KF_LOADER_SEARCH_H
#define KF_LOADER_SEARCH_H

#include "loader/loader.h"

/* Each fills in where `wanted->name` is for `wanted->needer`. */
void kf_search_for_elf(kf_process *process, kf_loaded *wanted);
void kf_search_for_dll(kf_process *process, kf_loaded *wanted);

/* The folders of a root's ld.so.conf, in order. */
kf_words kf_configured_folders(kf_pool *pool, const kf_system *root);

/* Takes the file at `path`, unless one was found before or the loader would pass over this one. */
void kf_search_try(kf_process *process, kf_loaded *wanted, const char *path, kf_route route);
void kf_search_try_in(kf_process *process, kf_loaded *wanted, const kf_words *folders, kf_route route);

#endif
