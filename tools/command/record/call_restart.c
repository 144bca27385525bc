#include "tools/command/record/call_restart.h"

#include "tools/command/record/blocking_call.h"

#include <errno.h>
#include <sys/syscall.h>

/* From the kernel's linux/errno.h, which user space does not get. */
enum {
    ERESTARTSYS = 512,
    ERESTARTNOHAND = 514, /* restart the call, unless a handler runs: then fail with EINTR */
    ERESTART_RESTARTBLOCK = 516
};

bool tp_call_result_is_restart_code(int64_t result)
{
    return result <= -ERESTARTSYS && result >= -ERESTART_RESTARTBLOCK;
}

static bool is_transferring(const struct tp_call_restart *restart)
{
    return restart->partial.result > 0;
}

/* EINTR means that the call has had no effect, except from close(). rt_sigreturn() only restores
 * the result of an earlier call. */
static bool is_interrupted(const struct tp_system_call *call)
{
    return call->result == -EINTR && call->number != SYS_close && call->number != SYS_rt_sigreturn;
}

static bool is_partial_transfer(pid_t tid, const struct tp_system_call *call)
{
    struct tp_system_call remainder;
    return call->result > 0 &&
           tp_blocking_call_get_remainder(tid, call, (uint64_t)call->result, &remainder) &&
           tp_blocking_call_would_have_waited(tid, call);
}

static void restart_call(struct tp_call_restart *restart, pid_t tid, struct tp_system_call call)
{
    call.result = -ERESTARTNOHAND;
    tp_system_call_write(tid, &call);
    restart->is_pending = true;
    restart->pending = call;
}

/* A pending call reads as an interrupted one. */
static bool read_call(const struct tp_call_restart *restart, pid_t tid, struct tp_system_call *call)
{
    if (!restart->is_pending)
        return tp_system_call_read(tid, call);
    *call = restart->pending;
    call->result = -EINTR;
    return true;
}

static void finish_call(struct tp_call_restart *restart, pid_t tid, struct tp_system_call call)
{
    tp_system_call_write(tid, &call);
    *restart = (struct tp_call_restart){.is_final = true};
}

/* Sets the deadline of `call`, and returns whether it has passed. A thread whose entry was not seen
 * was running a moment ago, so the call's own timeout is accurate. */
static bool update_deadline(struct tp_call_restart *restart, struct tp_call_timeout timeout,
                            int64_t now_ns)
{
    if (timeout.duration_ns < 0 || restart->entry_ns == 0)
        return false;
    restart->deadline_ns = restart->entry_ns + timeout.duration_ns;
    return now_ns >= restart->deadline_ns;
}

static void restart_wait(struct tp_call_restart *restart, pid_t tid, struct tp_system_call call,
                         int64_t now_ns)
{
    struct tp_call_timeout timeout = tp_blocking_call_get_timeout(tid, &call);
    call.result = timeout.result;
    if (update_deadline(restart, timeout, now_ns))
        finish_call(restart, tid, call);
    else
        restart_call(restart, tid, call);
}

static void transfer_remainder(struct tp_call_restart *restart, pid_t tid, int64_t now_ns)
{
    const struct tp_system_call *partial = &restart->partial;
    struct tp_system_call remainder;
    if (tp_blocking_call_get_remainder(tid, partial, (uint64_t)partial->result, &remainder) &&
        tp_blocking_call_would_have_waited(tid, partial) &&
        !update_deadline(restart, tp_blocking_call_get_timeout(tid, partial), now_ns))
        restart_call(restart, tid, remainder);
    else
        finish_call(restart, tid, *partial);
}

/* Adds the result of a remainder to the total. Returns false after an error or the end of file. */
static bool add_remainder_result(struct tp_call_restart *restart, int64_t result)
{
    if (result > 0)
        restart->partial.result += result;
    return result > 0 || result == -EINTR || tp_call_result_is_restart_code(result);
}

void tp_call_restart_enter(struct tp_call_restart *restart, int64_t now_ns)
{
    if (restart->is_pending)
        restart->is_pending = false;
    else
        *restart = (struct tp_call_restart){.entry_ns = now_ns};
}

bool tp_call_restart_exit(struct tp_call_restart *restart, pid_t tid,
                          const struct tp_system_call *call)
{
    if (is_transferring(restart) || is_interrupted(call) || is_partial_transfer(tid, call))
        return true;
    *restart = (struct tp_call_restart){.is_final = true};
    return false;
}

void tp_call_restart_resume(struct tp_call_restart *restart, pid_t tid, int64_t now_ns)
{
    struct tp_system_call call;
    bool has_expired = restart->deadline_ns != 0 && now_ns >= restart->deadline_ns;
    if ((restart->is_pending && !has_expired) || restart->is_final ||
        !read_call(restart, tid, &call))
        return;
    if (is_transferring(restart)) {
        if (add_remainder_result(restart, call.result))
            transfer_remainder(restart, tid, now_ns);
        else
            finish_call(restart, tid, restart->partial);
    } else if (is_interrupted(&call)) {
        restart_wait(restart, tid, call, now_ns);
    } else if (is_partial_transfer(tid, &call)) {
        restart->partial = call;
        transfer_remainder(restart, tid, now_ns);
    }
}

void tp_call_restart_cancel(struct tp_call_restart *restart, pid_t tid)
{
    struct tp_system_call call;
    if ((restart->is_pending || is_transferring(restart)) && read_call(restart, tid, &call)) {
        if (is_transferring(restart))
            add_remainder_result(restart, call.result);
        call.result = -EINTR;
        finish_call(restart, tid, is_transferring(restart) ? restart->partial : call);
    }
    *restart = (struct tp_call_restart){.is_final = true};
}

bool tp_call_restart_needs_tracer(const struct tp_call_restart *restart)
{
    return restart->deadline_ns != 0 || is_transferring(restart);
}
