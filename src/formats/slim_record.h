/* What `kernfit slim` leaves in a file: the GPUs that it was slimmed for, and those that lost code. The
 * record lies among the device code, just before a module's first image, so it survives strip and linking. */
#ifndef KF_FORMATS_SLIM_RECORD_H
#define KF_FORMATS_SLIM_RECORD_H

#include "formats/reader.h"

#include <kernfit/target.h>

enum { KF_SLIM_RECORD_SIZE = 128, KF_SLIM_RECORD_GPUS = 60 };

/* Stands for every NVIDIA GPU that is newer than the tables. */
enum { KF_FUTURE_CAPABILITY = 990 };

typedef struct kf_slim_gpu {
    uint16_t arch; /* as in kf_target */
    bool lost_code;
    bool ran; /* it was named and ran the whole file, so a module that it cannot load is for other GPUs */
} kf_slim_gpu;

/* All zeros is a file that was never slimmed. */
typedef struct kf_slim_record {
    size_t count;
    kf_slim_gpu gpus[KF_SLIM_RECORD_GPUS];
} kf_slim_record;

struct kf_contents;

/* Adds a GPU. One that has lost code stays so. */
void kf_slim_record_add(kf_slim_record *record, kf_slim_gpu gpu);
void kf_slim_record_merge(kf_slim_record *record, const kf_slim_record *more);

/* NULL when the record does not name the GPU. */
const kf_slim_gpu *kf_slim_record_find(const kf_slim_record *record, int arch);

kf_target kf_slim_gpu_target(kf_slim_gpu gpu);

void kf_slim_record_encode(const kf_slim_record *record, uint8_t bytes[KF_SLIM_RECORD_SIZE]);

/* Merges the records of all modules into `contents->slimmed`. */
kf_status kf_slim_record_read(const kf_source *source, struct kf_contents *contents, kf_error *error);

#endif
