/* Each request and each reply is one packet of JSON. A blob comes through a pipe that is sent with the reply.
 */
#include "image/skopeo.h"

#include "support/process.h"

#include <errno.h>
#include <jansson.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { LONGEST_PACKET = 32 * 1024 };

/* It serves one blob at a time, since it closes a pipe only in a call that holds up all others. */
typedef struct proxy {
    int socket;
    kf_running_program program;
    json_int_t image;
    struct proxy *next_idle;
} proxy;

struct kf_skopeo {
    const char *reference;
    pthread_mutex_t lock;
    proxy *idle;
};

typedef struct reply {
    json_int_t value, pipe_id;
    int pipe;
} reply;

kf_skopeo *kf_skopeo_new(kf_pool *pool, const char *reference) {
    kf_skopeo *skopeo = kf_pool_allocate(pool, sizeof *skopeo);
    *skopeo = (kf_skopeo){reference, PTHREAD_MUTEX_INITIALIZER, NULL};
    return skopeo;
}

static json_t *receive(int socket, int *pipe) {
    char text[LONGEST_PACKET];
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof *pipe)];
    struct msghdr message = {.msg_iov = &(struct iovec){text, sizeof text},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    const ssize_t size = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
    const struct cmsghdr *passed = size > 0 ? CMSG_FIRSTHDR(&message) : NULL;
    if (passed && passed->cmsg_type == SCM_RIGHTS)
        memcpy(pipe, CMSG_DATA(passed), sizeof *pipe);
    return size > 0 ? json_loadb(text, (size_t)size, 0, NULL) : NULL;
}

/* Takes `arguments` over. A failure shows when the reply is awaited. */
static void ask(const proxy *own, const char *method, json_t *arguments) {
    json_t *request = json_pack("{ssso?}", "method", method, "args", arguments);
    char *text = kf_allocated(json_dumps(request, 0));
    send(own->socket, text, strlen(text), MSG_NOSIGNAL);
    free(text);
    json_decref(request);
}

static kf_status await(const proxy *own, reply *answer, kf_error *error) {
    *answer = (reply){.pipe = -1};
    json_t *said = receive(own->socket, &answer->pipe);
    answer->value = json_integer_value(json_object_get(said, "value"));
    answer->pipe_id = json_integer_value(json_object_get(said, "pipeid"));
    const char *cause = json_string_value(json_object_get(said, "error"));
    const kf_status status = json_is_true(json_object_get(said, "success"))
                                 ? KF_OK
                                 : KF_FAIL(error, KF_ERROR_IO, "skopeo: %s",
                                           cause ? cause : "it ended, or is too old to stream a layer");
    json_decref(said);
    return status;
}

static kf_status start(proxy *own, const char *reference, kf_error *error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return KF_FAIL(error, KF_ERROR_IO, "cannot run skopeo: %s", strerror(errno));
    const kf_status status = kf_program_start((const char *[]){"skopeo", "experimental-image-proxy", NULL},
                                              ends[1], &own->program, error);
    close(ends[1]);
    if (status != KF_OK) {
        close(ends[0]);
        return status;
    }
    own->socket = ends[0];
    reply answer;
    ask(own, "Initialize", json_array());
    KF_TRY(await(own, &answer, error));
    ask(own, "OpenImage", json_pack("[s]", reference));
    KF_TRY(await(own, &answer, error));
    own->image = answer.value;
    return KF_OK;
}

static void stop(proxy *own) {
    if (own->socket >= 0) {
        close(own->socket);
        kf_program_finish(&own->program);
    }
    free(own);
}

/* A download that broke off is the cause of whatever the reader found wrong. */
static kf_status read_pipe(const proxy *own, kf_stream_reader *read, void *context, kf_error *error) {
    reply blob;
    KF_TRY(await(own, &blob, error));
    ask(own, "FinishPipe", json_pack("[I]", blob.pipe_id));
    kf_stream stream = {.pull = kf_pull_descriptor, .context = &blob.pipe};
    const kf_status status = read(context, &stream, error);
    size_t left = 0;
    kf_pull_descriptor(&blob.pipe, &(char){0}, 1, &left, NULL);
    close(blob.pipe);
    const kf_status finished = await(own, &blob, left ? NULL : error);
    return left || finished == KF_OK ? status : finished;
}

kf_status kf_skopeo_read_blob(kf_skopeo *skopeo, const char *digest, int64_t size, kf_stream_reader *read,
                              void *context, kf_error *error) {
    pthread_mutex_lock(&skopeo->lock);
    proxy *own = skopeo->idle;
    skopeo->idle = own ? own->next_idle : NULL;
    pthread_mutex_unlock(&skopeo->lock);
    if (!own) {
        own = kf_allocated(malloc(sizeof *own));
        *own = (proxy){.socket = -1};
        const kf_status started = start(own, skopeo->reference, error);
        if (started != KF_OK) {
            stop(own);
            return started;
        }
    }
    ask(own, "GetBlob", json_pack("[IsI]", own->image, digest, (json_int_t)size));
    const kf_status status = read_pipe(own, read, context, error);
    pthread_mutex_lock(&skopeo->lock);
    own->next_idle = skopeo->idle;
    skopeo->idle = own;
    pthread_mutex_unlock(&skopeo->lock);
    return status;
}

void kf_skopeo_close(kf_skopeo *skopeo) {
    for (proxy *each; (each = skopeo->idle); stop(each))
        skopeo->idle = each->next_idle;
}
