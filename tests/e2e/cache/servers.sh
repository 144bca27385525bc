# shellcheck shell=bash
# Real cache servers on loopback, which stop when the test ends. Source it after lib.sh.
export no_proxy='*' PATH=$PATH:/usr/sbin

find_free_port() {
    python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

# start_server PORT COMMAND...: starts a server, sets server_pid, and waits until it listens.
start_server() {
    local attempt
    # A subshell starts it, so that `wait` in a test does not wait for it.
    server_pid=$("${@:2}" >"server-$1.log" 2>&1 & echo $!)
    on_exit "kill -KILL $server_pid 2>/dev/null"
    for ((attempt = 0; attempt < 600; attempt++)); do
        if (: <"/dev/tcp/127.0.0.1/$1") 2>/dev/null; then return; fi
        sleep 0.05
    done
    fail "$2 did not start: $(cat "server-$1.log")"
}

# start_nginx [CONFIGURATION] [LISTEN-OPTION]: a WebDAV server for ./www. Sets url and server_pid.
start_nginx() {
    command -v nginx >/dev/null || skip "nginx is not installed"
    local port
    port=$(find_free_port)
    mkdir -p www
    cat >"nginx-$port.conf" <<END
daemon off; master_process off; pid $PWD/nginx-$port.pid; error_log stderr;
$( ((EUID)) || echo 'user root;')
events {}
http {
    access_log $PWD/access.log;
    $(for use in client_body proxy fastcgi uwsgi scgi; do echo "${use}_temp_path $PWD/$use;"; done)
    server {
        listen 127.0.0.1:$port ${2-};
        root $PWD/www;
        dav_methods PUT;
        create_full_put_path on;
        client_max_body_size 0;
        ${1-}
    }
}
END
    start_server "$port" nginx -e stderr -c "$PWD/nginx-$port.conf"
    export url=http${2:+s}://127.0.0.1:$port
}

# start_redis [OPTION...]: sets url, redis_port and server_pid.
start_redis() {
    command -v redis-server >/dev/null || skip "redis-server is not installed"
    redis_port=$(find_free_port)
    start_server "$redis_port" redis-server --bind 127.0.0.1 --port "$redis_port" --save '' "$@"
    export url=redis://127.0.0.1:$redis_port
}
