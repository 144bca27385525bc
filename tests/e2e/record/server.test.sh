#!/usr/bin/env bash
# Servers keep serving while they are recorded, and when the recorder is killed.
source "$(dirname "$0")/../lib.sh"
source "$here/tracing.sh"
source "$here/../cache/servers.sh"
[[ ! -e /proc/sys/kernel/yama/ptrace_scope ]] || ((EUID == 0 || $(</proc/sys/kernel/yama/ptrace_scope) == 0)) ||
    skip "Yama forbids attaching"
compile_program blocking
compile_program workload

# A process that checks its own system calls, under recorders that end or are killed at any moment.
./blocking 0 &
checker_pid=$!
on_exit "kill -KILL $checker_pid 2>/dev/null"
for delay in 0 0.01 0.02 0.05 0.08 0.1 0.13 0.17 0.2 0.3; do
    "${recorder[@]}" --pid "$checker_pid" --duration 60 2>/dev/null &
    sleep "$delay"
    kill -KILL $!
    wait $! 2>/dev/null || (($? == 137))
    wait_until is_detached "$checker_pid"
done
touch stop
wait "$checker_pid"
[[ ! -e profile ]] || fail "a killed recorder wrote a profile"

# SIGINT ends a recording early, with a profile.
./workload short 100000000000 &
busy_pid=$!
on_exit "kill -KILL $busy_pid 2>/dev/null"
"${recorder[@]}" --pid "$busy_pid" --duration 600 2>messages &
wait_until grep -q 'recording by tracing' messages
sleep 0.5
kill -INT $!
wait $!
(($(get_call_count short_leaf) > 0)) || fail "no calls were recorded"
kill "$busy_pid"

# Debian's nginx has no line tables, so a preloaded library makes its workers recordable.
command -v nginx >/dev/null || skip "nginx is not installed"
cat >hook.c <<'END'
#include <sys/epoll.h>
__attribute__((noinline)) void hook_work(void) { for (volatile int i = 0; i < ROUNDS; i++) {} }
int epoll_wait(int fd, struct epoll_event *events, int count, int timeout)
{
    hook_work();
    return epoll_pwait(fd, events, count, timeout, 0);
}
END
compile_hook() { clang -O2 -gline-tables-only -fdebug-info-for-profiling -shared -fPIC "-DROUNDS=$1" hook.c -o hook.so; }
compile_hook 10
mkdir www
head -c 300000 /dev/urandom >www/data
port=$(find_free_port)
cat >nginx.conf <<END
daemon off; worker_processes 2; pid $PWD/nginx.pid; error_log $PWD/error.log info;
$( ((EUID)) || echo 'user root;')
events {}
http {
    access_log off;
    $(for use in client_body proxy fastcgi uwsgi scgi; do echo "${use}_temp_path $PWD/$use;"; done)
    server { listen 127.0.0.1:$port; root $PWD/www; }
}
END
nginx_command=(env "LD_PRELOAD=$PWD/hook.so" nginx -e stderr -c "$PWD/nginx.conf")

# request_data COUNT: each response must be the whole file. With 0, it goes on while ./load exists.
request_data() {
    python3 - "http://127.0.0.1:$port/data" "$1" <<'END'
import pathlib, sys, urllib.request
expected = pathlib.Path("www/data").read_bytes()
count, load = int(sys.argv[2]), pathlib.Path("load")
if not count:
    load.touch()
while count > 0 or load.exists():
    assert urllib.request.urlopen(sys.argv[1], timeout=30).read() == expected
    count -= 1
END
}

# As a command: the recorder relays SIGHUP, which replaces the workers, and SIGQUIT.
start_server "$port" "${recorder[@]}" -- "${nginx_command[@]}"
wait_until test -s nginx.pid
on_exit "kill -TERM $(<nginx.pid) 2>/dev/null"
request_data 50
kill -HUP "$server_pid"
request_data 50
kill -QUIT "$server_pid"
wait_until grep -q '^thinprof: next' "server-$port.log"
(($(get_call_count hook_work) >= 10)) || fail "hook_work has $(get_call_count hook_work) calls"
assert_has error.log 'reconfiguring'

# By --pid: the master's workers are found, and left running.
rm profile
compile_hook 5000000
start_server "$port" "${nginx_command[@]}"
on_exit "kill -TERM $server_pid && sleep 0.2"
has_both_workers() { workers=$(<"/proc/$server_pid/task/$server_pid/children") && [[ $workers == *\ *\  ]]; }
wait_until has_both_workers
request_data 0 &
wait_until test -e load
record_command --pid "$server_pid" --duration 1.5
rm load
wait $!
assert_has profile '^hook_work:'
request_data 1
assert_equal "$(<"/proc/$server_pid/task/$server_pid/children")" "$workers"
assert_lacks error.log '\[(alert|crit|emerg)\]|exited on signal'
