/* Storage on a Redis server: each entry is the string at thinprof:KEY, without an expiry time.
 *
 * hiredis's blocking calls apply their timeout to each system call, so a server that sends a few
 * bytes at a time never exceeds it. The socket is therefore non-blocking, and each command has one
 * deadline. Cluster redirections are not followed, so credentials go only to the named host. */
#include "io/base/clock.h"
#include "io/cache/entry.h"
#include "io/cache/storage.h"

#include <fcntl.h>
#include <hiredis.h>
#include <poll.h>
#include <signal.h>

constexpr size_t MAX_ARGUMENT_COUNT = 3;

/* A firewall may drop an idle connection without notice, and using it would cost a timeout. */
constexpr int64_t MAX_IDLE_MS = 30'000;

/* The smallest value that a server's size limits can have. */
constexpr size_t MIN_SERVER_LIMIT_BYTES = 1 << 20;

struct redis_client {
    const struct tp_cache_settings *settings;
    redisContext *connection; /* or NULL */
    int64_t last_reply_ms;
    bool connection_lost; /* the last command failed with a socket error */
};

/* The command's name and arguments. Those whose `data` is NULL are omitted. */
struct redis_command {
    struct tp_span arguments[MAX_ARGUMENT_COUNT];
};

static void close_connection(void *self)
{
    struct redis_client *client = self;
    redisFree(client->connection);
    client->connection = nullptr;
}

/* hiredis calls write(), which raises SIGPIPE if the server has closed the connection. */
static int write_without_sigpipe(redisContext *connection, int *is_sent)
{
    sigset_t sigpipe, previous_mask;
    sigemptyset(&sigpipe);
    sigaddset(&sigpipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &sigpipe, &previous_mask);
    int result = redisBufferWrite(connection, is_sent);
    sigtimedwait(&sigpipe, nullptr, &(struct timespec){});
    pthread_sigmask(SIG_SETMASK, &previous_mask, nullptr);
    return result;
}

/* Writes or reads once, and returns false after a socket or protocol error. */
static bool transfer_bytes(redisContext *connection, int *is_sent, void **reply)
{
    if (*is_sent)
        return redisBufferRead(connection) == REDIS_OK &&
               redisGetReplyFromReader(connection, reply) == REDIS_OK;
    if (write_without_sigpipe(connection, is_sent) == REDIS_OK)
        return true;
    /* A server that rejects a request while receiving it replies before it disconnects. */
    int write_error = connection->err;
    connection->err = 0;
    if (redisBufferRead(connection) == REDIS_OK)
        redisGetReplyFromReader(connection, reply);
    connection->err = write_error;
    return *reply != nullptr;
}

static enum tp_status fail_connection(struct redis_client *client, size_t request_bytes,
                                      struct tp_error *err)
{
    client->connection_lost = true;
    return tp_fail(err, TP_IO, "%s: %s; check the server%s", client->settings->location,
                   client->connection->errstr,
                   request_bytes > MIN_SERVER_LIMIT_BYTES
                       ? ", and its proto-max-bulk-len and client-query-buffer-limit"
                       : "");
}

/* Sends the queued command, and waits for its reply. */
static enum tp_status wait_for_reply(struct redis_client *client, void **reply,
                                     struct tp_error *err)
{
    redisContext *connection = client->connection;
    size_t request_bytes = sdslen(connection->obuf);
    int64_t start_ms = tp_clock_get_monotonic_ms();
    for (int is_sent = 0; !*reply;) {
        size_t received_bytes = connection->reader->len;
        size_t transferred_bytes = request_bytes - sdslen(connection->obuf) + received_bytes;
        int64_t remaining_ms =
            tp_storage_get_remaining_ms(client->settings, start_ms, (int64_t)transferred_bytes);
        if (remaining_ms <= 0 || received_bytes > TP_CACHE_ENTRY_MAX_BYTES)
            return tp_storage_fail_timeout(client->settings, err);
        struct pollfd socket = {connection->fd, is_sent ? POLLIN : POLLOUT, 0};
        if (poll(&socket, 1, (int)remaining_ms) > 0 && !transfer_bytes(connection, &is_sent, reply))
            return fail_connection(client, request_bytes, err);
    }
    client->last_reply_ms = tp_clock_get_monotonic_ms();
    return TP_OK;
}

static const char *get_remedy(const struct tp_cache_settings *settings, struct tp_span code,
                              const char *reply)
{
    if (tp_span_equals(code, tp_span_from_string("MOVED")) ||
        tp_span_equals(code, tp_span_from_string("ASK")) || strcasestr(reply, "cluster"))
        return "Redis Cluster is not supported; use a standalone server or a cluster proxy";
    if (!strcasestr(reply, "AUTH") && !strstr(reply, "PASS") && !strstr(reply, "PERM"))
        return "check the server";
    if (settings->user && !settings->password)
        return "check THINPROF_CACHE_USER, and set THINPROF_CACHE_PASSWORD if it has a password";
    return "check THINPROF_CACHE_USER and THINPROF_CACHE_PASSWORD";
}

/* Shows only the error's code, because its text may quote the command, including a password. */
static enum tp_status fail_reply(const struct tp_cache_settings *settings,
                                 const struct redis_command *command, const char *reply,
                                 struct tp_error *err)
{
    if (strstr(reply, "invalid bulk length"))
        return tp_fail(err, TP_TOO_LARGE,
                       "%s: an entry of %zu bytes exceeds the server's limit, 512 MB by default; "
                       "raise its proto-max-bulk-len",
                       settings->location, command->arguments[2].size);
    struct tp_span code = {reply, strspn(reply, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")};
    return tp_fail(err, TP_IO, "%s: %.*s for %.*s; %s", settings->location, TP_SPAN_ARGS(code),
                   TP_SPAN_ARGS(command->arguments[0]), get_remedy(settings, code, reply));
}

static void queue_command(redisContext *connection, struct tp_arena *arena,
                          const struct redis_command *command)
{
    const char *data[MAX_ARGUMENT_COUNT];
    size_t sizes[MAX_ARGUMENT_COUNT];
    int count = 0;
    for (size_t i = 0; i < MAX_ARGUMENT_COUNT; i++) {
        data[count] = command->arguments[i].data;
        sizes[count] = command->arguments[i].size;
        count += command->arguments[i].data != nullptr;
    }
    if (redisAppendCommandArgv(connection, count, data, sizes) != REDIS_OK)
        tp_arena_raise_no_memory(arena);
}

/* `*result` lives as long as `arena`. Its `data` is NULL for a nil reply. */
static enum tp_status send_command(struct redis_client *client, struct tp_arena *arena,
                                   const struct redis_command *command, struct tp_span *result,
                                   struct tp_error *err)
{
    queue_command(client->connection, arena, command);
    void *reply_object = nullptr;
    enum tp_status status = wait_for_reply(client, &reply_object, err);
    if (status != TP_OK)
        return status;
    tp_arena_defer(arena, freeReplyObject, reply_object);
    const redisReply *reply = reply_object;
    if (reply->type == REDIS_REPLY_ERROR)
        return fail_reply(client->settings, command, reply->str, err);
    *result = (struct tp_span){reply->str, reply->len};
    return TP_OK;
}

static struct tp_span make_optional_argument(const char *string)
{
    return string ? tp_span_from_string(string) : (struct tp_span){};
}

/* AUTH requires a password, and a user that was declared `nopass` accepts any. */
static enum tp_status start_session(struct redis_client *client, struct tp_arena *arena,
                                    struct tp_error *err)
{
    const struct tp_cache_settings *settings = client->settings;
    struct redis_command auth = {
        {tp_span_from_string("AUTH"), make_optional_argument(settings->user),
         tp_span_from_string(settings->password ? settings->password : "")}};
    struct redis_command select = {
        {tp_span_from_string("SELECT"), make_optional_argument(settings->redis.database)}};
    struct tp_span ignored;
    enum tp_status status = TP_OK;
    if (settings->user || settings->password)
        status = send_command(client, arena, &auth, &ignored, err);
    if (status == TP_OK && settings->redis.database)
        status = send_command(client, arena, &select, &ignored, err);
    return status;
}

static enum tp_status open_connection(struct redis_client *client, struct tp_arena *arena,
                                      struct tp_error *err)
{
    const struct tp_cache_settings *settings = client->settings;
    client->connection = redisConnectNonBlock(settings->redis.host, settings->redis.port);
    if (!client->connection)
        tp_arena_raise_no_memory(arena);
    if (client->connection->err)
        return fail_connection(client, 0, err);
    fcntl(client->connection->fd, F_SETFD, FD_CLOEXEC);
    return start_session(client, arena, err);
}

/* A failure closes the connection, whose position in the protocol is then unknown. */
static enum tp_status try_command(struct redis_client *client, struct tp_arena *arena,
                                  const struct redis_command *command, struct tp_span *result,
                                  struct tp_error *err)
{
    client->connection_lost = false;
    enum tp_status status = client->connection ? TP_OK : open_connection(client, arena, err);
    if (status == TP_OK)
        status = send_command(client, arena, command, result, err);
    if (status != TP_OK)
        close_connection(client);
    return status;
}

/* The server may have closed a reused connection, so the command is then repeated on a new one. */
static enum tp_status run_command(struct redis_client *client, struct tp_arena *arena,
                                  const struct redis_command *command, struct tp_span *result,
                                  struct tp_error *err)
{
    if (tp_clock_get_monotonic_ms() - client->last_reply_ms > MAX_IDLE_MS)
        close_connection(client);
    bool is_reused = client->connection != nullptr;
    enum tp_status status = try_command(client, arena, command, result, err);
    if (is_reused && client->connection_lost)
        status = try_command(client, arena, command, result, err);
    return status;
}

static struct tp_span format_key(struct tp_arena *arena, struct tp_digest key)
{
    return tp_span_from_string(
        tp_arena_printf(arena, "thinprof:%s", tp_digest_format_hex(arena, key)));
}

static enum tp_status get_entry(void *self, struct tp_arena *arena, struct tp_digest key,
                                struct tp_span *entry, struct tp_error *err)
{
    struct redis_command command = {{tp_span_from_string("GET"), format_key(arena, key)}};
    *entry = (struct tp_span){};
    enum tp_status status = run_command(self, arena, &command, entry, err);
    return status == TP_OK && !entry->data ? TP_NOT_FOUND : status;
}

static enum tp_status put_entry(void *self, struct tp_arena *arena, struct tp_digest key,
                                struct tp_span entry, struct tp_error *err)
{
    struct redis_command command = {{tp_span_from_string("SET"), format_key(arena, key), entry}};
    struct tp_span ignored;
    return run_command(self, arena, &command, &ignored, err);
}

struct tp_storage tp_redis_storage_create(struct tp_arena *arena,
                                          const struct tp_cache_settings *settings)
{
    struct redis_client *client = TP_NEW(arena, struct redis_client, 1);
    client->settings = settings;
    tp_arena_defer(arena, close_connection, client);
    return (struct tp_storage){client, get_entry, put_entry};
}
