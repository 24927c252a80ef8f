/* Reduces the many spellings of a GPU's name to one that can be compared. */
#ifndef KF_TARGET_GPU_SPELLING_H
#define KF_TARGET_GPU_SPELLING_H

#include <stdbool.h>
#include <stdint.h>

enum { KF_SPELLING_SIZE = 32 };

/* "NVIDIA-GeForce-RTX-3080-Ti-12GB" has the core "3080ti" and the labels NVIDIA, GeForce and RTX. */
typedef struct kf_spelling {
    char core[KF_SPELLING_SIZE];   /* what tells one model from the next; all of it must match */
    char number[KF_SPELLING_SIZE]; /* the first run of digits in the core, which every spelling shares */
    uint64_t labels;               /* a bit for each brand or generation, which people may leave out */
    bool laptop;
} kf_spelling;

/* A core that is too long is cut short, and then equals no model's. */
kf_spelling kf_spelling_of(const char *text);

/* Steps over "80GB", "11.9 GiB" or "24576 MiB". */
bool kf_skip_memory_size(const char **text);

/* The fewest insertions, deletions and replacements that turn one core into the other. */
int kf_spelling_distance(const kf_spelling *a, const kf_spelling *b);

#endif
