/* SHA-256, with the processor's instructions where it has them, and MD5. */
#ifndef KF_SUPPORT_HASH_H
#define KF_SUPPORT_HASH_H

#include <stddef.h>
#include <stdint.h>

enum { KF_SHA256_SIZE = 32, KF_SHA256_HEX_SIZE = 65, KF_MD5_SIZE = 16 };

typedef struct kf_sha256 {
    uint64_t state[16];
} kf_sha256;

typedef struct kf_sha256_sum {
    uint8_t bytes[KF_SHA256_SIZE];
    char hex[KF_SHA256_HEX_SIZE];
} kf_sha256_sum;

kf_sha256 kf_sha256_start(void);
void kf_sha256_add(kf_sha256 *hash, const void *bytes, size_t size);

/* Of what has been added so far. */
kf_sha256_sum kf_sha256_end(const kf_sha256 *hash);

kf_sha256_sum kf_sha256_of(const void *bytes, size_t size);

void kf_md5_of(const void *bytes, size_t size, uint8_t sum[KF_MD5_SIZE]);

#endif
