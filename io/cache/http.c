/* Storage on an HTTP(S) server in Bazel's layout: the entry is at /cas/SHA-256, and an ActionResult
 * that refers to it is at /ac/KEY. Redirects are not followed, so credentials go only to the named
 * host.
 *
 * libcurl is loaded at the first request. It depends on about thirty libraries, and linking it
 * would add several milliseconds to every compile that goes through `thinprof cc`. */
#include "io/base/clock.h"
#include "io/cache/bazel_action_result.h"
#include "io/cache/entry.h"
#include "io/cache/storage.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/select.h>

struct http_client {
    struct tp_arena *arena;
    const struct tp_cache_settings *settings;
    struct {
        typeof(curl_easy_init) *init;
        typeof(curl_easy_setopt) *setopt;
        typeof(curl_easy_perform) *perform;
        typeof(curl_easy_getinfo) *getinfo;
        typeof(curl_easy_strerror) *strerror;
        typeof(curl_easy_cleanup) *cleanup;
    } curl;
    CURL *handle; /* keeps the connection between requests */
    size_t request_count;
    int64_t request_start_ms;
};

/* It grows through stdio, because a failed arena allocation must not unwind libcurl's frames. */
struct response_body {
    FILE *stream;
    char *data;
    size_t size, received_bytes;
};

static void release_body(void *resource)
{
    struct response_body *body = resource;
    (void)fclose(body->stream);
    free(body->data);
}

static struct response_body *create_body(struct tp_arena *arena)
{
    struct response_body *body = TP_NEW(arena, struct response_body, 1);
    body->stream = open_memstream(&body->data, &body->size);
    if (!body->stream)
        tp_arena_raise_no_memory(arena);
    tp_arena_defer(arena, release_body, body);
    return body;
}

static size_t append_to_body(const char *bytes, size_t, size_t size_bytes, void *context)
{
    struct response_body *body = context;
    body->received_bytes += size_bytes;
    if (body->received_bytes > TP_CACHE_ENTRY_MAX_BYTES)
        return 0;
    return fwrite(bytes, 1, size_bytes, body->stream);
}

static int has_timed_out(void *context, curl_off_t, curl_off_t received_bytes, curl_off_t,
                         curl_off_t sent_bytes)
{
    const struct http_client *client = context;
    return tp_storage_get_remaining_ms(client->settings, client->request_start_ms,
                                       received_bytes + sent_bytes) <= 0;
}

static curl_socket_t open_socket(void *, curlsocktype, struct curl_sockaddr *address)
{
    return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

static void configure_credentials(struct http_client *client)
{
    const struct tp_cache_settings *settings = client->settings;
    auto set_option = client->curl.setopt;
    if (settings->ca_file)
        set_option(client->handle, CURLOPT_CAINFO, settings->ca_file);
    if (settings->token) {
        set_option(client->handle, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        set_option(client->handle, CURLOPT_XOAUTH2_BEARER, settings->token);
    } else {
        set_option(client->handle, CURLOPT_USERNAME, settings->user);
        set_option(client->handle, CURLOPT_PASSWORD, settings->password);
    }
}

static void configure_transfers(struct http_client *client)
{
    static struct curl_slist no_continue = {"Expect:", nullptr};
    static struct curl_slist headers = {"Content-Type: application/octet-stream", &no_continue};
    auto set_option = client->curl.setopt;
    CURL *handle = client->handle;
    set_option(handle, CURLOPT_USERAGENT, "thinprof/" TP_VERSION);
    set_option(handle, CURLOPT_HTTPHEADER, &headers);
    set_option(handle, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    set_option(handle, CURLOPT_WRITEFUNCTION, append_to_body);
    set_option(handle, CURLOPT_NOSIGNAL, 1L);
    set_option(handle, CURLOPT_QUICK_EXIT, 1L); /* do not wait for a name lookup that hangs */
    set_option(handle, CURLOPT_CONNECTTIMEOUT_MS, (long)client->settings->timeout_ms);
    set_option(handle, CURLOPT_NOPROGRESS, 0L);
    set_option(handle, CURLOPT_XFERINFOFUNCTION, has_timed_out);
    set_option(handle, CURLOPT_XFERINFODATA, client);
}

static void release_handle(void *resource)
{
    struct http_client *client = resource;
    client->curl.cleanup(client->handle);
}

static enum tp_status create_handle(struct http_client *client, struct tp_error *err)
{
    void *library = dlopen("libcurl.so.4", RTLD_LAZY);
    if (!library)
        return tp_fail(err, TP_IO, "%s; install libcurl", dlerror());
    *(void **)&client->curl.init = dlsym(library, "curl_easy_init");
    *(void **)&client->curl.setopt = dlsym(library, "curl_easy_setopt");
    *(void **)&client->curl.perform = dlsym(library, "curl_easy_perform");
    *(void **)&client->curl.getinfo = dlsym(library, "curl_easy_getinfo");
    *(void **)&client->curl.strerror = dlsym(library, "curl_easy_strerror");
    *(void **)&client->curl.cleanup = dlsym(library, "curl_easy_cleanup");
    client->handle = client->curl.init();
    if (!client->handle)
        tp_arena_raise_no_memory(client->arena);
    tp_arena_defer(client->arena, release_handle, client);
    configure_transfers(client);
    configure_credentials(client);
    return TP_OK;
}

/* During a handle's first transfer, libcurl 7 opens an internal socket pair that child programs
 * would inherit. Descriptors that were open before, such as a jobserver's, must stay inheritable.
 */
static CURLcode perform_first_transfer(struct http_client *client)
{
    bool was_inheritable[FD_SETSIZE];
    for (int descriptor = 0; descriptor < FD_SETSIZE; descriptor++)
        was_inheritable[descriptor] = fcntl(descriptor, F_GETFD) == 0;
    CURLcode result = client->curl.perform(client->handle);
    for (int descriptor = 0; descriptor < FD_SETSIZE; descriptor++)
        if (!was_inheritable[descriptor])
            fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    return result;
}

static enum tp_status check_transfer(const struct http_client *client, CURLcode result,
                                     struct tp_error *err)
{
    if (result == CURLE_OK)
        return TP_OK;
    if (result == CURLE_ABORTED_BY_CALLBACK || result == CURLE_OPERATION_TIMEDOUT)
        return tp_storage_fail_timeout(client->settings, err);
    return tp_fail(
        err, TP_IO, "%s: %s; check %s", client->settings->location, client->curl.strerror(result),
        result == CURLE_PEER_FAILED_VERIFICATION ? "THINPROF_CACHE_CA_FILE" : "the server");
}

/* `upload` is NULL for a GET. As in Bazel's client, 204 No Content is a miss. */
static enum tp_status check_response(const struct http_client *client, const struct tp_span *upload,
                                     struct tp_error *err)
{
    const char *location = client->settings->location;
    long code = 0;
    client->curl.getinfo(client->handle, CURLINFO_RESPONSE_CODE, &code);
    if (!upload && (code == 204 || code == 404 || code == 410))
        return TP_NOT_FOUND;
    if (code / 100 == 2)
        return TP_OK;
    if (upload && code == 413)
        return tp_fail(err, TP_TOO_LARGE,
                       "%s: HTTP status 413 for a PUT of %zu bytes; raise the server's size limit",
                       location, upload->size);
    return tp_fail(err, TP_IO, "%s: HTTP status %ld for %s; check %s", location, code,
                   upload ? "PUT" : "GET",
                   code == 401 || code == 403
                       ? "THINPROF_CACHE_USER and THINPROF_CACHE_PASSWORD, or THINPROF_CACHE_TOKEN"
                       : "the server");
}

static void prepare_request(struct http_client *client, const char *url,
                            const struct tp_span *upload, struct response_body *body)
{
    auto set_option = client->curl.setopt;
    set_option(client->handle, CURLOPT_URL, url);
    set_option(client->handle, CURLOPT_CUSTOMREQUEST, upload ? "PUT" : "GET");
    set_option(client->handle, CURLOPT_WRITEDATA, body);
    if (upload) {
        set_option(client->handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)upload->size);
        set_option(client->handle, CURLOPT_POSTFIELDS, upload->data);
    } else {
        set_option(client->handle, CURLOPT_HTTPGET, 1L);
    }
}

/* Sends a PUT of `upload`, or a GET if that is NULL. `*response` lives as long as `arena`. */
static enum tp_status send_request(struct http_client *client, struct tp_arena *arena,
                                   const char *path, const struct tp_span *upload,
                                   struct tp_span *response, struct tp_error *err)
{
    enum tp_status status = client->handle ? TP_OK : create_handle(client, err);
    if (status != TP_OK)
        return status;
    struct response_body *body = create_body(arena);
    prepare_request(client, tp_arena_printf(arena, "%s/%s", client->settings->location, path),
                    upload, body);
    client->request_start_ms = tp_clock_get_monotonic_ms();
    CURLcode result = client->request_count++ ? client->curl.perform(client->handle)
                                              : perform_first_transfer(client);
    if (fflush(body->stream))
        tp_arena_raise_no_memory(arena);
    *response = (struct tp_span){body->data, body->size};
    status = check_transfer(client, result, err);
    return status == TP_OK ? check_response(client, upload, err) : status;
}

static const char *format_action_path(struct tp_arena *arena, struct tp_digest key)
{
    return tp_arena_printf(arena, "ac/%s", tp_digest_format_hex(arena, key));
}

static const char *format_blob_path(struct tp_arena *arena, struct tp_span hash)
{
    return tp_arena_printf(arena, "cas/%.*s", TP_SPAN_ARGS(hash));
}

static enum tp_status get_entry(void *self, struct tp_arena *arena, struct tp_digest key,
                                struct tp_span *entry, struct tp_error *err)
{
    struct tp_span action = {}, hash;
    enum tp_status status =
        send_request(self, arena, format_action_path(arena, key), nullptr, &action, err);
    if (status != TP_OK)
        return status;
    if (!tp_action_result_decode(action, &hash))
        return TP_CORRUPT;
    return send_request(self, arena, format_blob_path(arena, hash), nullptr, entry, err);
}

/* The blob is sent first, so an interrupted writer leaves no ActionResult without its blob. */
static enum tp_status put_entry(void *self, struct tp_arena *arena, struct tp_digest key,
                                struct tp_span entry, struct tp_error *err)
{
    const char *hash = tp_digest_format_hex(arena, tp_digest_compute(entry));
    const char *blob_path = format_blob_path(arena, tp_span_from_string(hash));
    struct tp_span action = tp_action_result_encode(arena, hash, entry.size), ignored;
    enum tp_status status = send_request(self, arena, blob_path, &entry, &ignored, err);
    if (status != TP_OK)
        return status;
    return send_request(self, arena, format_action_path(arena, key), &action, &ignored, err);
}

struct tp_storage tp_http_storage_create(struct tp_arena *arena,
                                         const struct tp_cache_settings *settings)
{
    struct http_client *client = TP_NEW(arena, struct http_client, 1);
    *client = (struct http_client){.arena = arena, .settings = settings};
    return (struct tp_storage){client, get_entry, put_entry};
}
