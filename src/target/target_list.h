/* A list of targets, in any of the ways that build tools write one. */
#ifndef KF_TARGET_TARGET_LIST_H
#define KF_TARGET_TARGET_LIST_H

#include "base/array.h"
#include <kernfit/target.h>

enum { KF_LIST_WORD_SIZE = 96 };

typedef struct kf_target_list {
    KF_ARRAY(kf_target) targets; /* each once, in the order of the list */
    int toolkit;                 /* that `all` and Blackwell were read for */
    bool depends_on_toolkit;
    bool concatenates, compresses_with_zstd; /* what nvcc's other flags do to the images */
} kf_target_list;

/* A toolkit of 0 stands for the newest. Free `targets.items` in any case. */
kf_status kf_target_list_parse(const char *text, int toolkit, kf_target_list *list, kf_error *error);

/* The rest is in target_words.c, and also serves nvcc_flags.c. */

/* Steps over the next word. Quotes, brackets, commas and semicolons separate words, as spaces do. */
bool kf_next_list_word(const char **text, char word[KF_LIST_WORD_SIZE]);

kf_status kf_target_list_add(kf_target_list *list, kf_target target, kf_code_kind kind, kf_error *error);

/* Adds what one word stands for, such as sm_80, 8.6+PTX, 90-real, Ampere or all-major. */
kf_status kf_target_list_add_word(kf_target_list *list, const char *word, kf_error *error);

/* The targets of an nvcc command line. */

/* Whether the text has -arch, -code or -gencode, or the value of a -gencode. */
bool kf_has_nvcc_flags(const char *text);

/* Adds what nvcc would build, and refuses the targets that nvcc refuses. Other flags are passed over. */
kf_status kf_read_nvcc_flags(const char *text, kf_target_list *list, kf_error *error);

#endif
