/* A build from the system's libraries has Nettle loaded already, for libarchive. That is under the LGPL, so
 * the portable wheels link 7-Zip's hashes instead, which are in the public domain. */
#include "support/hash.h"

#include <stdio.h>

#ifdef KF_HASHES_OF_7ZIP
#include <7zip/Md5.h>
#include <7zip/Sha256.h>
#include <pthread.h>

typedef CSha256 library_state;

kf_sha256 kf_sha256_start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, Sha256Prepare);
    kf_sha256 hash;
    Sha256_Init((library_state *)&hash);
    return hash;
}

void kf_sha256_add(kf_sha256 *hash, const void *bytes, size_t size) {
    Sha256_Update((library_state *)hash, bytes, size);
}

static void finish(kf_sha256 hash, uint8_t sum[KF_SHA256_SIZE]) {
    Sha256_Final((library_state *)&hash, sum);
}

void kf_md5_of(const void *bytes, size_t size, uint8_t sum[KF_MD5_SIZE]) {
    CMd5 hash;
    Md5_Init(&hash);
    Md5_Update(&hash, bytes, size);
    Md5_Final(&hash, sum);
}
#else
#include <nettle/md5.h>
#include <nettle/sha2.h>

typedef struct sha256_ctx library_state;

kf_sha256 kf_sha256_start(void) {
    kf_sha256 hash = {0};
    sha256_init((library_state *)&hash);
    return hash;
}

void kf_sha256_add(kf_sha256 *hash, const void *bytes, size_t size) {
    sha256_update((library_state *)hash, size, bytes);
}

static void finish(kf_sha256 hash, uint8_t sum[KF_SHA256_SIZE]) {
    sha256_digest((library_state *)&hash, KF_SHA256_SIZE, sum);
}

void kf_md5_of(const void *bytes, size_t size, uint8_t sum[KF_MD5_SIZE]) {
    struct md5_ctx hash;
    md5_init(&hash);
    md5_update(&hash, size, bytes);
    md5_digest(&hash, KF_MD5_SIZE, sum);
}
#endif

_Static_assert(sizeof(library_state) <= sizeof(kf_sha256), "the library's state must fit");

kf_sha256_sum kf_sha256_end(const kf_sha256 *hash) {
    kf_sha256_sum sum;
    finish(*hash, sum.bytes);
    for (size_t i = 0; i < sizeof sum.bytes; i++)
        snprintf(sum.hex + 2 * i, sizeof sum.hex - 2 * i, "%02x", sum.bytes[i]);
    return sum;
}

kf_sha256_sum kf_sha256_of(const void *bytes, size_t size) {
    kf_sha256 hash = kf_sha256_start();
    kf_sha256_add(&hash, bytes, size);
    return kf_sha256_end(&hash);
}
