/* The dynamic symbols that an ELF file defines and needs, with their GNU versions. */
#ifndef KF_LOADER_SYMBOLS_H
#define KF_LOADER_SYMBOLS_H

#include "formats/reader.h"
#include "support/pool.h"

typedef struct kf_import {
    const char *name;    /* NULL when only the version is needed */
    const char *version; /* NULL when any will do */
    const char *library; /* that should define the version; NULL with it */
    uint64_t hash;
    uint32_t index; /* in the file's table */
} kf_import;

typedef struct kf_symbols {
    bool is_known;               /* false when the file has no table that can be read */
    KF_ARRAY(kf_import) imports; /* without the weak ones; the versions come first */
    kf_words versions;           /* that it defines */
    /* Hashes stand for the definitions, since the names take tens of megabytes in a framework. */
    uint64_t *slots;
    size_t slot_count, count;
    bool *is_eager; /* by index: it is needed for more than calls. NULL until kf_symbols_find_eager */
} kf_symbols;

/* `symbols` starts as all zeros. */
void kf_symbols_read(kf_pool *pool, kf_range file, kf_symbols *symbols);

/* For a 64-bit file, whose calls have a table of relocations to themselves. */
void kf_symbols_find_eager(kf_pool *pool, kf_range file, kf_symbols *symbols);

/* Whether the loader would bind an import to this file. */
bool kf_symbols_provide(const kf_symbols *symbols, const kf_import *import);

/* A measure of the definitions that two files have in common. Each counts twice if its version agrees too. */
size_t kf_symbols_shared(const kf_symbols *left, const kf_symbols *right);

#endif
