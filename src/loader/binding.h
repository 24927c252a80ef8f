/* Whether each symbol of a loaded file has a definition. Any loaded file may give it, which is more than the
 * loader allows, so that a symbol found lacking here is surely lacking. */
#ifndef KF_LOADER_BINDING_H
#define KF_LOADER_BINDING_H

#include "loader/loader.h"

typedef struct kf_lacking_symbol {
    kf_import import;
    bool is_lazy; /* a program that is started with this file runs until it calls the function */
} kf_lacking_symbol;

typedef KF_ARRAY(kf_lacking_symbol) kf_lacking_symbols;

/* Those of the file at `index`, when no library is missing. The files at `others`, which may have been loaded
 * in some other way, also give symbols without a version. */
kf_lacking_symbols kf_symbols_lacked_by(kf_process *process, size_t index, const kf_words *others);

/* Whether dlopen refuses a file that asks for an executable stack, as glibc does from 2.41 on. */
bool kf_refuses_executable_stack(const kf_process *process);

/* Whether the file at `index` has hardly any of the symbols that the file at `model` defines. */
bool kf_lacks_most_of(const kf_process *process, size_t index, const char *model);

/* The symbols of the file at `path`, which are read once. Never NULL. */
const kf_symbols *kf_symbols_of_file(kf_dynamic_loader *loader, const char *path);

#endif
